//! Gathers the tracks of each bundle into ribbons: evenly spaced, with corners that turn together.
//!
//! The longest track leads. Each of its neighbours is laid along it, offset by one pitch, and then
//! leads its own neighbours in turn.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use tracelane_board::geometry::nearest_on_segment;
use tracelane_board::{LayerId, NetId, Nm, Point, Rect};
use tracelane_gridless::Surroundings;

use super::lanes::{Lane, Lanes};
use super::runs::{Run, RunGraph, RunSurroundings};
use crate::engine::JobId;
use crate::pcb::fabric::PcbEngine;
use crate::pcb::pair::offset;
use crate::pcb::piece::{Aperture, Owner};
use crate::pcb::plan::survey::lines_of;
use crate::pcb::route::Route;
use crate::pcb::view::BoardView;
use crate::tuning::{LONE_HALF_SURCHARGE, RIBBON, STRAY_SURCHARGE};

/// A run of track that others may be laid along.
struct Leader {
    layer: LayerId,
    points: Vec<Point>,
    aperture: Aperture,
}

pub(crate) fn gather_ribbons(engine: &mut PcbEngine) {
    let view = engine.fabric.view();
    // A net whose length is ruled needs the room beside it for meanders.
    let ruled: BTreeSet<NetId> = view
        .board
        .constraints
        .paths
        .iter()
        .flat_map(|rule| &rule.paths)
        .map(|path| path.net)
        .collect();
    let mut bundles: BTreeMap<usize, Vec<JobId>> = BTreeMap::new();
    for job in view.jobs.iter().filter(|job| !view.route(job.id).wires.is_empty()) {
        if let Some(bundle) =
            job.bundle.filter(|_| job.is_paired || !ruled.contains(&job.owner.net))
        {
            bundles.entry(bundle).or_default().push(job.id);
        }
    }
    bundles.into_values().for_each(|bundle| gather(engine, bundle));
    let survey = engine.fabric.survey();
    for (&net, &other) in &survey.routed_halves {
        let board = engine.fabric.board();
        let owner = Owner { net: other, class: board.nets[other.index()].class };
        let width = |layer: LayerId| {
            board
                .existing
                .tracks
                .iter()
                .filter(|track| track.net == Some(other) && track.layer == layer)
                .map(|track| track.width)
                .max()
        };
        let leader = |(layer, points): (LayerId, Vec<Point>)| Leader {
            layer,
            points,
            aperture: owner.track_aperture(layer, width(layer).unwrap_or(0)),
        };
        let leaders: Vec<Leader> = lines_of(board, other).into_iter().map(leader).collect();
        engine.improve(&Vec::from_iter(survey.job_of(net)), |pcb, _, job| {
            beside(&pcb.view(), job, &leaders, 0)
        });
    }
}

fn gather(engine: &mut PcbEngine, mut waiting: Vec<JobId>) {
    let view = engine.fabric.view();
    waiting.sort_by_cached_key(|&job| view.route(job).length() as Nm);
    let (mut placed, mut next) = (Vec::new(), VecDeque::new());
    while let Some(leader) = next.pop_front().or_else(|| waiting.pop()) {
        let newest = placed.len();
        placed.extend(leaders(engine.fabric.view().route(leader)));
        let joined =
            engine.improve(&waiting, |pcb, _, job| beside(&pcb.view(), job, &placed, newest));
        waiting.retain(|job| !joined.contains(job));
        next.extend(joined);
    }
}

fn leaders(route: &Route) -> impl Iterator<Item = Leader> {
    route.wires.iter().flat_map(|wire| {
        wire.corners.chunk_by(|a, b| a.layer == b.layer).filter_map(|run| {
            let (layer, widest) =
                (run[0].layer, run[1..].iter().map(|corner| corner.width()).max()?);
            Some(Leader {
                layer,
                points: run.iter().map(|corner| corner.at).collect(),
                aperture: wire.owner.track_aperture(layer, widest),
            })
        })
    })
}

/// The job's route laid along the `leaders` from the `newest` on, if that is a gain.
fn beside(view: &BoardView, id: JobId, leaders: &[Leader], newest: usize) -> Option<Route> {
    let mut graph = RunGraph::new(view, &view.jobs[id], view.route(id));
    let offered = lanes(&graph, &leaders[newest..]);
    if offered.is_empty() {
        return None;
    }
    let surcharge =
        f64::from(if graph.job.is_paired { LONE_HALF_SURCHARGE } else { STRAY_SURCHARGE });
    graph.lanes = Some(Lanes::new(&lanes(&graph, leaders), surcharge));
    let mut has_joined = false;
    for run in 0..graph.runs.len() {
        let (own, surroundings) = (&graph.runs[run], graph.surroundings(run));
        let cost = |points: &Vec<Point>| graph.style.cost(&surroundings, points);
        let usable = offered
            .iter()
            .filter(|lane| lane.layer == own.layer && !own.kept && own.points.len() > 1);
        let best = usable
            .filter_map(|lane| through(&graph, run, &surroundings, &lane.points))
            .min_by(|a, b| cost(a).total_cmp(&cost(b)));
        if let Some(points) =
            best.filter(|points| cost(points) < cost(&own.points) - graph.style.corner)
        {
            graph.runs[run].points = points;
            has_joined = true;
        }
    }
    has_joined.then(|| {
        graph.pull_runs();
        graph.move_joints();
        graph.into_route()
    })
}

/// The lanes on both sides of each of `leaders` that comes near a run of `graph`.
fn lanes(graph: &RunGraph, leaders: &[Leader]) -> Vec<Lane> {
    let (view, job, mut lanes) = (graph.view, graph.job, Vec::new());
    for &Leader { layer, ref points, aperture } in leaders {
        let reach = Rect::around(points.iter().copied()).unwrap_or_default().grown(RIBBON.reach);
        let is_near = |run: &&Run| {
            run.layer == layer
                && run.points.len() > 1
                && Rect::around(run.points.iter().copied()).is_some_and(|own| own.intersects(reach))
        };
        let Some(own) =
            graph.runs.iter().find(is_near).map(|run| job.owner.track_aperture(layer, run.width))
        else {
            continue;
        };
        let Some(least) =
            view.copper.spacing_between(&own, &aperture).map(|least| least as f64 + RIBBON.spare)
        else {
            continue;
        };
        let coupled =
            (Nm::from(own.radius + aperture.radius) + view.class(job).pair_on(layer).gap) as f64;
        let pitches = if job.is_paired {
            vec![(coupled.max(least), false)]
        } else {
            vec![(least * RIBBON.roomy_pitch, false), (least, true)]
        };
        for (pitch, is_tight) in pitches {
            lanes.extend([pitch, -pitch].map(|left| Lane {
                layer,
                points: offset(points, left),
                is_tight,
            }));
        }
    }
    lanes
}

/// The cheapest way between the ends of a run that passes along part of `lane`.
fn through(
    graph: &RunGraph,
    run: usize,
    surroundings: &RunSurroundings,
    lane: &[Point],
) -> Option<Vec<Point>> {
    let own = &graph.runs[run].points;
    let mut stations: Vec<Point> = lane
        .windows(2)
        .flat_map(|two| [two[0], on_line(graph, two[0], two[1])])
        .chain(lane.last().copied())
        .collect();
    let [start, end] = [own[0], own[own.len() - 1]];
    let nearest =
        |at: Point| (0..stations.len()).min_by_key(|&station| stations[station].distance(at) as Nm);
    if nearest(start) > nearest(end) {
        stations.reverse();
    }
    let is_open: Vec<bool> = stations.iter().map(|&at| surroundings.is_clear(at, at)).collect();
    let [forwards, backwards] = [own.clone(), own.iter().rev().copied().collect()]
        .map(|points| CostedPath::new(graph, surroundings, points));
    let reach = |path: &CostedPath, station: usize, onward: Option<&Point>| {
        is_open[station]
            .then(|| path.approach(graph, surroundings, stations[station], onward.copied()))
            .flatten()
    };
    let heads: Vec<_> = (0..stations.len())
        .map(|station| reach(&forwards, station, stations.get(station + 1)))
        .collect();
    let tails: Vec<_> = (0..stations.len())
        .map(|station| {
            reach(&backwards, station, station.checked_sub(1).map(|before| &stations[before]))
        })
        .collect();
    let is_clear: Vec<bool> =
        stations.windows(2).map(|two| surroundings.is_clear(two[0], two[1])).collect();
    let lane = CostedPath::new(graph, surroundings, stations.clone());
    let mut ways: Vec<(f64, [usize; 2], [&Approach; 2])> = Vec::new();
    for (first, head) in heads.iter().enumerate() {
        let Some(head) = head else { continue };
        let last_reached = first + is_clear[first..].iter().take_while(|clear| **clear).count();
        for (last, tail) in tails.iter().enumerate().take(last_reached + 1).skip(first) {
            let Some(tail) = tail else { continue };
            ways.push((
                head.cost + lane.costs[last] - lane.costs[first] + tail.cost,
                [first, last],
                [head, tail],
            ));
        }
    }
    ways.sort_by(|a, b| a.0.total_cmp(&b.0));
    let path = |(_, [first, last], [head, tail]): (f64, [usize; 2], [&Approach; 2])| {
        let path = straightened(
            head.points
                .iter()
                .chain(&stations[first..=last])
                .chain(tail.points.iter().rev())
                .copied(),
        );
        (graph.style.cost(surroundings, &path), path)
    };
    ways.into_iter()
        .take(RIBBON.tries)
        .map(path)
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, path)| path)
}

/// The middle of a lane's segment, exactly in its direction.
fn on_line(graph: &RunGraph, from: Point, to: Point) -> Point {
    let half = (to - from).scaled(0.5);
    let is_diagonal = graph.style.allows(to - from) && half.x.abs().min(half.y.abs()) > 2;
    from + if is_diagonal { Point::new(half.x, half.x.abs() * half.y.signum()) } else { half }
}

/// Corners, each with the cost of the way to it from the first.
struct CostedPath {
    points: Vec<Point>,
    costs: Vec<f64>,
}

/// The way to a station of a lane. It ends just before that.
struct Approach {
    points: Vec<Point>,
    cost: f64,
}

impl CostedPath {
    fn new(graph: &RunGraph, surroundings: &RunSurroundings, points: Vec<Point>) -> Self {
        let mut costs = vec![0.0];
        for (index, two) in points.windows(2).enumerate() {
            let turn = index.checked_sub(1).map_or(0.0, |before| {
                graph.style.turn_cost(two[0] - points[before], two[1] - two[0])
            });
            costs.push(costs[index] + turn + graph.style.inner_cost(surroundings, two));
        }
        Self { points, costs }
    }

    /// The cheapest clear way that follows it from its start, leaves it for `station` and could go `onward`.
    fn approach(
        &self,
        graph: &RunGraph,
        surroundings: &RunSurroundings,
        station: Point,
        onward: Option<Point>,
    ) -> Option<Approach> {
        let (points, style) = (&self.points, &graph.style);
        let nearest = (0..points.len() - 1).min_by_key(|&step| {
            nearest_on_segment(station, points[step], points[step + 1]).distance(station) as Nm
        })?;
        let mut ways: Vec<(f64, usize, Point)> = Vec::new();
        for corner in nearest.saturating_sub(RIBBON.corners_back)..=nearest {
            for knee in style.knees(points[corner], station).unwrap_or([points[corner]; 2]) {
                let way = straightened([points[corner], knee, station].into_iter());
                let before = corner.checked_sub(1).map(|before| points[before]);
                let around =
                    Vec::from_iter(before.into_iter().chain(way.iter().copied()).chain(onward));
                let turn =
                    |three: &[Point]| style.turn_cost(three[1] - three[0], three[2] - three[1]);
                let turns: f64 = around.windows(3).map(turn).sum();
                let steps: f64 =
                    way.windows(2).map(|two| style.inner_cost(surroundings, two)).sum();
                ways.push((self.costs[corner] + turns + steps, corner, knee));
            }
        }
        ways.sort_by(|a, b| a.0.total_cmp(&b.0));
        let is_clear = |&(_, corner, knee): &(f64, usize, Point)| {
            surroundings.is_clear(points[corner], knee) && surroundings.is_clear(knee, station)
        };
        let (cost, corner, knee) = ways.into_iter().take(RIBBON.tries).find(is_clear)?;
        Some(Approach { points: points[..=corner].iter().copied().chain([knee]).collect(), cost })
    }
}

/// `points` without those at which the way goes straight on.
fn straightened(points: impl Iterator<Item = Point>) -> Vec<Point> {
    let mut kept: Vec<Point> = Vec::new();
    for next in points {
        if let [.., before, last] = kept[..]
            && (last - before).cross(next - before).abs() <= 2.0 * before.distance(next)
            && (last - before).dot(next - last) >= 0.0
        {
            kept.pop();
        }
        if kept.last() != Some(&next) {
            kept.push(next);
        }
    }
    kept
}
