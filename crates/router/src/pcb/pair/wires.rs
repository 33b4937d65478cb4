//! Makes a pair's two wires: finds a trunk, pulls it tight, and offsets it to either side.

use tracelane_board::{LayerId, Nm, Point, Rect};

use super::repair::Cuts;
use super::stretch::Stretch;
use super::trunk::{Trunk, TrunkSearch};
use crate::engine::{Overlap, Worker};
use crate::pcb::job::Job;
use crate::pcb::pair_link::PairLink;
use crate::pcb::pair_link::drafter::{Drafter, Legs, along};
use crate::pcb::pair_link::gateway::Gateway;
use crate::pcb::piece::Aperture;
use crate::pcb::route::{Corner, End, Route, Wire, acute_corners};
use crate::pcb::search::{CostMap, SearchContext, SearchMode};
use crate::pcb::view::BoardView;
use crate::tuning::{PAIR_TRIES, WINDOW_SHARE};

/// The link between its `cuts` as two coupled wires, or no wires if there is no way. If `tight`,
/// the pair gives up its class's sizes for the smallest that it may have.
pub(crate) fn coupled_route(
    view: &BoardView,
    worker: &mut Worker<CostMap>,
    (job, link, cuts): (&Job, &PairLink, Cuts),
    (mode, overlap): (SearchMode, Overlap),
    margin: Nm,
    tight: bool,
) -> Route {
    let board = view.board;
    let narrow = tight.then(|| job.sizes.width(view.class(job), LayerId(0)));
    let sections = Drafter::sections(board, link.owners, narrow, !view.options.no_neck_down);
    let drafter = Drafter {
        board,
        copper: view.copper,
        owners: link.owners,
        sections,
        vias: &job.sizes.all_vias(),
    };
    let at_ports = link.gateways[usize::from(tight)].get_or_init(|| {
        link.ports.map(|port| {
            if let Some(leads) = port.leads {
                return drafter.gateways_after(port.centres, leads.layer, leads.heading);
            }
            drafter.gateways(port.centres, port.layers, job.layers & view.planes.ever_usable())
        })
    });
    let at_cuts =
        cuts.map(|cut| cut.map(|cut| drafter.gateways_after(cut.centres, cut.layer, cut.heading)));
    let gateways = [0, 1].map(|end| at_cuts[end].as_deref().unwrap_or(&at_ports[end]));
    let trunks: Vec<[Aperture; 2]> = board
        .all_layers()
        .iter()
        .map(|layer| [drafter.roomy_trunk(layer), drafter.trunk(layer)])
        .collect();
    let context = SearchContext::new(view, job, mode, overlap).with_apertures(&trunks);
    worker.scratch.clear(&context);
    let [from, to] = [0, 1].map(|end| {
        let [a, b] = cuts[end].map_or(link.ports[end].centres, |cut| cut.centres);
        a.towards(b, 0.5)
    });
    let window = Rect::spanning(from, to).grown(margin + (from.distance(to) * WINDOW_SHARE) as Nm);
    let mut search =
        TrunkSearch::new(&context, &drafter, gateways, &mut worker.scratch, window, to);

    let mut fallback = Route::default();
    let mut failed: Vec<(usize, usize)> = Vec::new();
    for attempt in 0..PAIR_TRIES {
        let Some(trunk) =
            search.run(&mut worker.wave, |end, index| !failed.contains(&(end, index)))
        else {
            break;
        };
        let ends = [0, 1].map(|end| &gateways[end][trunk.gateways[end]]);
        let drafts = [true, false].map(|pulled| wires(&context, &drafter, &trunk, ends, pulled));
        let mut blemish = from;
        for route in drafts {
            let fault = view.copper.first_fault(&route);
            let Some(place) = fault.or(first_acute_corner(&route)) else { return route };
            blemish = place;
            if fault.is_none() && fallback.wires.is_empty() {
                fallback = route;
            }
        }
        // The step from a gateway to the grid is the one thing that the search has not tested.
        let nearer = usize::from(blemish.distance(to) < blemish.distance(from));
        let end = if attempt < PAIR_TRIES / 2 { nearer } else { attempt % 2 };
        failed.push((end, trunk.gateways[end]));
    }
    fallback
}

pub(super) fn first_acute_corner(route: &Route) -> Option<Point> {
    route.wires.iter().flat_map(|wire| acute_corners(&wire.corners)).next()
}

fn wires(
    context: &SearchContext,
    drafter: &Drafter,
    trunk: &Trunk,
    ends: [&Gateway; 2],
    pulled: bool,
) -> Route {
    let mut halves = ends[0].legs.halves.clone();
    let positive_left = ends[0].positive_left;
    let change = |(index, &(at, heading)): (usize, &(Point, usize))| {
        let layers = [index, index + 1].map(|stretch| trunk.stretches[stretch].0);
        let (legs, reach) =
            drafter.layer_change(at, heading, positive_left, layers, context.via()?);
        let side = |sign: f64, layer: LayerId| {
            let centre = |ahead: f64| at + along(heading, sign * ahead, 0.0);
            (centre(reach), centre(reach + drafter.sections[layer.index()].offset))
        };
        Some((drafter.legs(legs), [side(-1.0, layers[0]), side(1.0, layers[1])]))
    };
    let changes: Vec<_> = trunk.changes.iter().enumerate().filter_map(change).collect();
    let legs: Vec<&Legs> =
        ends.iter().map(|end| &end.legs).chain(changes.iter().map(|change| &change.0)).collect();
    let mut entry = (ends[0].start, ends[0].at);
    for (index, (layer, nodes)) in trunk.stretches.iter().enumerate() {
        let section = drafter.sections[layer.index()];
        let change = changes.get(index);
        let exit = change.map_or((ends[1].start, ends[1].at), |(_, sides)| sides[0]);
        let mut line: Vec<Point> =
            [entry.1].into_iter().chain(nodes.iter().copied()).chain([exit.1]).collect();
        line = straightened(line);
        if pulled {
            let leaving = [entry.1 - entry.0, exit.1 - exit.0];
            line = Stretch::new(context, drafter, (*layer, positive_left), &legs, &line, leaving)
                .pulled(line);
        }
        let line = straightened([entry.0].into_iter().chain(line).chain([exit.0]).collect());
        for (half, corners) in halves.iter_mut().enumerate() {
            let left = if positive_left == (half == 0) { section.offset } else { -section.offset };
            corners.extend(
                offset(&line, left).into_iter().map(|at| Corner::line(at, *layer, section.width)),
            );
            corners.extend(change.iter().flat_map(|(legs, _)| &legs.halves[half]));
        }
        entry = change.map_or(entry, |(_, sides)| sides[1]);
    }
    let wires = halves.into_iter().enumerate().map(|(half, mut corners)| {
        let wire = |corners| Wire {
            corners,
            ends: [End::Fixed; 2],
            owner: drafter.owners[half],
            kept: true,
        };
        let mut last_leg = wire(ends[1].legs.halves[half].clone());
        last_leg.reverse();
        corners.extend(&last_leg.corners[1..]);
        let mut wire = wire(corners);
        wire.smooth_joins();
        wire
    });
    Route { wires: wires.collect(), ..Route::default() }
}

/// `line` without the points at which it goes straight on, to within rounding.
fn straightened(line: Vec<Point>) -> Vec<Point> {
    let mut kept: Vec<Point> = Vec::with_capacity(line.len());
    for next in line {
        if let [.., before, last] = kept[..]
            && (last - before).cross(next - before).abs() <= 3.0 * before.distance(next)
        {
            kept.pop();
        }
        if kept.last().is_none_or(|last| last.distance(next) > 3.0) {
            kept.push(next);
        }
    }
    kept
}

/// The line that runs `left` of `line`, with mitred corners.
pub(crate) fn offset(line: &[Point], left: f64) -> Vec<Point> {
    let normal = |a: Point, b: Point| {
        [(a.y - b.y) as f64, (b.x - a.x) as f64].map(|part| part / a.distance(b).max(1.0))
    };
    let moved = |index: usize| {
        let (before, after) =
            (index.saturating_sub(1).min(line.len() - 2), index.min(line.len() - 2));
        let ([ax, ay], [bx, by]) =
            (normal(line[before], line[before + 1]), normal(line[after], line[after + 1]));
        let scale = left / (1.0 + ax * bx + ay * by).max(0.25);
        line[index] + Point::rounded((ax + bx) * scale, (ay + by) * scale)
    };
    if line.len() < 2 { line.to_vec() } else { (0..line.len()).map(moved).collect() }
}
