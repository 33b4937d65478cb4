//! Finds where a supply's drop arises, and lays a second path round that place.
//!
//! The flow gives the drop all over the net's copper. A bypass joins copper near the source to
//! copper near the worst load, as widely as there is room for.

use std::collections::BTreeMap;

use rayon::prelude::*;
use tracelane_board::{Board, LayerId, LayerSet, NetId, Nm, PadId, Point, Rect, Routing};
use tracelane_check::Thing;
use tracelane_circuit::Scene;
use tracelane_circuit::supply::Flow;
use tracelane_fill::Island;

use super::unless_it_cuts;
use crate::Widening;
use crate::engine::{Fabric, JobId, Worker};
use crate::pcb::fabric::PcbEngine;
use crate::pcb::grid::{Payers, Surcharges};
use crate::pcb::job::{Face, Job, JobKind, Site, Sizes, Terminal};
use crate::pcb::optimize;
use crate::pcb::route::{End, Route, Step, Wire};
use crate::pcb::search::{Aim, CostMap, Request, SearchMode, TreeBuilder, Widths};
use crate::pcb::view::BoardView;
use crate::tuning::{BYPASS, HOME_LEVEL, POLISH_MARGIN, REPAIR_INFLATION, TRUNK};

/// Of 35 um copper, in milliohms: a square of track, and a via.
const SQUARE: f64 = 0.5;
const VIA: f64 = 1.5;

/// Adds bypasses to a board whose fill is `islands`, and returns the new fill.
pub(crate) fn bypass_necks(engine: &mut PcbEngine, mut islands: Vec<Island>) -> Vec<Island> {
    let mut nets = weak_candidates(&engine.fabric.view());
    for _ in 0..BYPASS.rounds {
        if nets.is_empty() || engine.observer.should_stop() {
            break;
        }
        let (view, routing) = (engine.fabric.view(), engine.fabric.routing());
        let scene = Scene::new(view.board, &view.survey.circuit, &routing, &islands);
        let flows: Vec<Flow> = nets
            .par_iter()
            .filter_map(|&net| {
                Flow::of(&scene, net, false).filter(|flow| has_neck(view.board, flow))
            })
            .collect();
        let plans: Vec<(Job, f64)> = flows
            .iter()
            .filter_map(|flow| Some((job_for(&view, &routing, flow)?, flow.milliohms)))
            .collect();
        nets.clear();
        islands = unless_it_cuts(engine, islands, |engine, _| {
            nets.extend(
                plans.into_iter().filter_map(|(job, milliohms)| lay(engine, job, milliohms)),
            );
        });
    }
    islands
}

/// Whether the drop is worth lowering, and well above that of a straight trunk at its widest.
fn has_neck(board: &Board, flow: &Flow) -> bool {
    let [source, load] = [flow.source, flow.farthest].map(|pad| board.pads[pad.index()].centre);
    let straight = SQUARE * source.distance(load) / TRUNK.widest as f64;
    flow.milliohms > BYPASS.least_milliohms.max(BYPASS.neck_ratio * straight)
}

/// The supplies that this run has routed and may widen, but for those that have a plane to themselves.
fn weak_candidates(view: &BoardView) -> Vec<NetId> {
    let BoardView { board, options, survey, .. } = *view;
    let steps = view.jobs.iter().flat_map(|job| &view.route(job.id).wires).flat_map(Wire::steps);
    let cut: LayerSet =
        steps.filter(|(from, to)| from.at != to.at).map(|(_, to)| to.layer).collect();
    let whole = survey.planes.ground.without(cut);
    let is_candidate = |&net: &NetId| {
        let is_fresh = || board.existing.lengths().all(|(own, _)| own != Some(net));
        survey.supplies[net.index()].is_some()
            && !board.class_of(net).width_is_exact
            && !board.pours.iter().any(|pour| pour.net == Some(net) && whole.contains(pour.layer))
            && !board
                .constraints
                .paths
                .iter()
                .flat_map(|rule| &rule.paths)
                .any(|path| path.net == net)
            && view
                .jobs
                .iter()
                .any(|job| job.owner.net == net && !view.route(job.id).wires.is_empty())
            && is_fresh()
    };
    let may_add = options.widening != Widening::Off
        && options.pads.is_none()
        && options.region.is_none()
        && board.constraints.links.is_empty()
        && board.constraints.angles.is_empty();
    survey.nets.iter().copied().filter(|_| may_add).filter(is_candidate).collect()
}

/// A job from the copper that has little drop to that which has most.
fn job_for(view: &BoardView, routing: &Routing, flow: &Flow) -> Option<Job> {
    let (board, net_job) = (view.board, &view.jobs[view.survey.job_of(flow.net)?]);
    let (source, load) =
        (board.pads[flow.source.index()].centre, board.pads[flow.farthest.index()].centre);
    let end_of = |drop: f64| match drop / flow.milliohms {
        share if share <= BYPASS.near_share => Some(0),
        share if share >= 1.0 - BYPASS.near_share => Some(1),
        _ => None,
    };
    // One place for each end, layer and square will do.
    let mut places: BTreeMap<(u32, LayerId, Nm, Nm), Point> = BTreeMap::new();
    let anchors = Anchors::of(board, routing, flow.net);
    for (layer, at, drop) in flow.drops() {
        if let Some(end) = end_of(drop) {
            let at = anchors.nearest(layer, at);
            places.entry((end, layer, at.x / BYPASS.square, at.y / BYPASS.square)).or_insert(at);
        }
    }
    let site = |((terminal, layer, ..), at): ((u32, LayerId, Nm, Nm), Point)| Site {
        thing: Thing::Pad(flow.source),
        terminal,
        layers: LayerSet::only(layer),
        bounds: Rect::at(at),
        face: Face::Line(at, at),
    };
    let mut sites: Vec<Site> = places.into_iter().map(site).collect();
    sites.sort_by_key(|site| {
        (
            site.terminal,
            site.bounds.min.distance(if site.terminal == 0 { load } else { source }) as Nm,
        )
    });
    let sites = sites
        .chunk_by(|a, b| a.terminal == b.terminal)
        .flat_map(|end| end.iter().take(BYPASS.most_places).cloned());
    let mut sizes = Sizes::of(board, view.options, flow.net, false);
    sizes.widen(board, view.options, flow.net, Some(source.distance(load)));
    let terminals = [flow.source, flow.farthest].map(|pad: PadId| Terminal::Pad(pad)).into();
    // What a rail gains through the only ground, the way back loses.
    let ground = view.survey.only_ground(board).filter(|pour| pour.net != Some(flow.net));
    Some(Job {
        kind: JobKind::Slice,
        layers: net_job.layers.without(ground.map(|pour| pour.layer).into_iter().collect()),
        sizes,
        terminals,
        sites: sites.collect(),
        escape_lines: Vec::new(),
        via_share: BYPASS.via_share,
        ..net_job.clone()
    })
}

/// The centre lines and centres that a new track should end on, rather than beside.
struct Anchors(Vec<(LayerSet, tracelane_board::Shape, [Point; 2])>);

impl Anchors {
    fn of(board: &Board, routing: &Routing, net: NetId) -> Self {
        let pads = board.pads.iter().filter(|pad| pad.net == Some(net));
        let pads = pads.flat_map(|pad| {
            pad.shapes
                .iter()
                .filter(|(_, shape)| shape.contains(pad.centre))
                .map(|(layers, shape)| (*layers, shape.clone(), [pad.centre; 2]))
        });
        let vias = routing.vias.iter().filter(|via| via.net == Some(net)).map(|via| {
            let style = board.rules.via_style(via.style);
            (style.layers, tracelane_board::Shape::disc(via.at, style.diameter / 2), [via.at; 2])
        });
        let tracks = routing.tracks.iter().filter(|track| track.net == Some(net));
        let tracks = tracks
            .map(|track| (LayerSet::only(track.layer), track.shape(), [track.from, track.to]));
        Self(pads.chain(vias).chain(tracks).collect())
    }

    /// The anchor of the copper at `at`, or `at` itself if that lies only in a pour.
    fn nearest(&self, layer: LayerId, at: Point) -> Point {
        let holder = self.0.iter().find(|(layers, shape, _)| {
            layers.contains(layer) && shape.bounds().contains(at) && shape.contains(at)
        });
        holder.map_or(at, |&(.., [from, to])| {
            tracelane_board::geometry::nearest_on_segment(at, from, to)
        })
    }
}

/// Lays the bypass of `job` if it takes a fair share off a drop of so many `milliohms`, and returns its net then.
fn lay(engine: &mut PcbEngine, mut job: Job, milliohms: f64) -> Option<NetId> {
    let (id, net) = (engine.fabric.view().jobs.len(), job.owner.net);
    job.id = id;
    let retired = job.retired();
    let trial = engine.begin();
    engine.add_job(job);
    let found = engine.in_parallel(&[id], |pcb, worker, &id| search(&pcb.view(), worker, id));
    if let Some(Some(route)) = found.into_iter().next() {
        engine.improve(&[id], |_, _, _| Some(route.clone()));
        optimize::tidy(engine, &[id]);
        optimize::enlarge(engine, &[id]);
        engine.improve(&[id], |pcb, _, id| optimize::with_parallel_vias(&pcb.view(), id));
    }
    let mut route = engine.fabric.view().route(id).clone();
    let resistance = route.wires.first().map(resistance);
    let is_gain = resistance.is_some_and(|own| own < BYPASS.worst_ratio * milliohms);
    engine.fabric.replace_job(retired);
    if is_gain {
        route.wires.iter_mut().for_each(|wire| (wire.ends, wire.kept) = ([End::Fixed; 2], true));
        engine.commit(id, route);
    }
    engine.end(trial, is_gain).then_some(net)
}

/// A way for the job `id` that keeps off the tracks which its net has already.
fn search(view: &BoardView, worker: &mut Worker<CostMap>, id: JobId) -> Option<Route> {
    let job = &view.jobs[id];
    let mut surcharges: Surcharges = view.surcharges.clone();
    let zone = surcharges.add_zone(Payers::Only(vec![job.owner.net]));
    let own = view
        .jobs
        .iter()
        .filter(|other| other.owner.net == job.owner.net)
        .flat_map(|other| &view.route(other.id).wires);
    for (from, to) in own.flat_map(Wire::steps).filter(|(from, to)| from.at != to.at) {
        surcharges.paint_line(
            zone,
            to.layer.0,
            [from.at, to.at],
            to.width() / 2 + job.sizes.twig,
            BYPASS.overlap_surcharge,
        );
    }
    let view = BoardView { surcharges: &surcharges, ..*view };
    let mode = SearchMode { widths: Widths::Wide, ..SearchMode::plain(HOME_LEVEL - 1) };
    let request = Request {
        mode: mode.permitted(&view, job),
        aim: Aim::Reinforce,
        margin: 2 * POLISH_MARGIN * view.grid.natural_pitch,
        inflation: REPAIR_INFLATION,
        own_vias: false,
    };
    let mut route = Route::default();
    let is_joined = TreeBuilder::new(&view, job, worker).join_up(&mut route, request);
    worker.wave.charge(std::mem::take(&mut worker.scratch.work));
    Some(route).filter(|_| is_joined)
}

/// About, in milliohms.
fn resistance(wire: &Wire) -> f64 {
    let step = |(from, to): (crate::pcb::route::Corner, crate::pcb::route::Corner)| match to.step {
        Step::Line(width) => SQUARE * from.at.distance(to.at) / width as f64,
        Step::Via(_) => VIA,
    };
    wire.steps().map(step).sum()
}
