//! A route seen as runs, each of one layer and width, that meet at joints.

use tracelane_board::{LayerId, Nm, Point, Rect};
use tracelane_gridless::{Bearings, Lane, Style};

use crate::Angles;
use crate::pcb::fabric::Pcb;
use crate::pcb::net::{Face, NetJob};
use crate::pcb::route::{Corner, End, Route, Wire};
use crate::pcb::space::Manners;
use crate::tuning::{
    ACUTE_BRANCH, NECK_FACTOR, OVERLAID_BRANCH, SLANTED_PAD_EXIT, TIDY_CORNER, TINY_SEGMENT,
};

/// Tracks of one layer and width. A single point is a run too: one side of a via.
pub(super) struct Run {
    pub points: Vec<Point>,
    pub layer: LayerId,
    pub width: Nm,
    wire: usize,
    /// The joints at its first and last point.
    pub joints: [usize; 2],
    /// Nothing near it has changed since it was last pulled.
    pub taut: bool,
}

impl Run {
    /// The point that is `steps` from its first (side 0) or last (side 1).
    pub fn point_from(&self, side: usize, steps: usize) -> Option<Point> {
        let index = if side == 0 { steps } else { self.points.len().checked_sub(steps + 1)? };
        self.points.get(index).copied()
    }
}

/// A place where runs end: a pad, a via, a junction or a change of width.
pub(super) struct Joint {
    pub at: Point,
    /// Each run that ends here, and with which side.
    pub arms: Vec<(usize, usize)>,
    /// The fixed sites that wires end on here.
    pub sites: Vec<u32>,
    /// The box of the pad that it lies on, if tracks should leave that squarely.
    pub flat_pad: Option<Rect>,
    pub has_via: bool,
    /// Nothing near it has changed since it was last placed.
    pub settled: bool,
}

/// A route being tidied.
pub(super) struct Sketch<'a> {
    pub pcb: &'a Pcb<'a>,
    pub job: &'a NetJob,
    pub style: Style,
    pub runs: Vec<Run>,
    pub joints: Vec<Joint>,
    /// The best that the route keeps now, which tidying keeps too.
    pub manners: Manners,
    route: &'a Route,
}

impl<'a> Sketch<'a> {
    pub fn new(pcb: &'a Pcb<'a>, job: &'a NetJob, route: &'a Route) -> Self {
        let mut runs: Vec<Run> = Vec::new();
        for (index, wire) in route.wires.iter().enumerate() {
            let run = |points, Corner { layer, width, .. }| Run {
                points,
                layer,
                width,
                wire: index,
                joints: [0; 2],
                taut: false,
            };
            let mut open = run(vec![wire.corners[0].at], wire.corners[0]);
            for (from, to) in wire.steps() {
                if from.layer != to.layer {
                    runs.push(std::mem::replace(&mut open, run(vec![to.at], to)));
                } else if open.points.len() > 1 && open.width != to.width {
                    runs.push(std::mem::replace(&mut open, run(vec![from.at, to.at], to)));
                } else {
                    open.points.push(to.at);
                    open.width = to.width;
                }
            }
            runs.push(open);
        }
        let joints = joints(job, route, &mut runs);
        let bearings = match pcb.options.angles {
            Angles::Diagonal => Bearings::Diagonal,
            Angles::Square => Bearings::Square,
            Angles::Any => Bearings::Any,
        };
        let pitch = pcb.grid.pitch as f64;
        let style = Style { bearings, corner: pitch * TIDY_CORNER, tiny: pitch * TINY_SEGMENT };
        let mut tracks = job
            .pieces(pcb.board, route)
            .map(|(_, piece)| piece)
            .filter(|piece| !piece.pen.is_via());
        let hugs_edge =
            tracks.any(|track| pcb.space.fixed_against(track, Manners::Kept).next().is_some());
        let manners = if hugs_edge { Manners::Bent } else { Manners::Kept };
        Self { pcb, job, style, runs, joints, manners, route }
    }

    pub fn into_route(self) -> Route {
        let empty = |wire: &Wire| Wire { corners: Vec::new(), ends: wire.ends };
        let mut wires: Vec<Wire> = self.route.wires.iter().map(empty).collect();
        for Run { points, layer, width, wire, .. } in self.runs {
            wires[wire].corners.extend(points.into_iter().map(|at| Corner { at, layer, width }));
        }
        wires.iter_mut().for_each(Wire::simplify);
        Route { wires, walled_in: self.route.walled_in.clone() }
    }

    /// Pulls each run tight between its joints; says whether any changed.
    pub fn pull_runs(&mut self) -> bool {
        let mut changed = false;
        for index in 0..self.runs.len() {
            if std::mem::replace(&mut self.runs[index].taut, true) {
                continue;
            }
            if let Some(points) = self.style.pull_tight(&self.lane(index), &self.runs[index].points)
            {
                self.runs[index].points = points;
                self.runs[index]
                    .joints
                    .into_iter()
                    .for_each(|joint| self.joints[joint].settled = false);
                changed = true;
            }
        }
        changed
    }

    pub fn lane(&self, run: usize) -> RunLane<'_> {
        let Run { layer, width, .. } = self.runs[run];
        let necked = width < self.pcb.board.rules.class(self.job.class).width_on(layer);
        let pads = self.runs[run].joints.map(|joint| self.joints[joint].flat_pad);
        RunLane { sketch: self, run, pads, factor: if necked { NECK_FACTOR } else { 1.0 } }
    }

    /// The layer and direction in which a run leaves one of its ends.
    pub fn ray(&self, (run, side): (usize, usize)) -> Option<(LayerId, Point)> {
        let run = &self.runs[run];
        Some((run.layer, run.point_from(side, 1)? - run.point_from(side, 0)?))
    }

    /// What it costs for `ray` to leave `joint` beside `others`.
    pub fn leaving_cost(
        &self,
        joint: &Joint,
        (layer, ray): (LayerId, Point),
        others: impl Iterator<Item = (LayerId, Point)> + Clone,
    ) -> f64 {
        let others = others.filter(|other| other.0 == layer).map(|other| other.1);
        let covered = joint.has_via || !joint.sites.is_empty();
        let is_corner = !covered && others.clone().count() == 1;
        let beside = |other: Point| {
            let (along, across) = (ray.dot(other), ray.cross(other).abs());
            if is_corner {
                self.style.turn_cost(Point::default() - other, ray) / self.style.corner
            } else if along > 4.0 * across {
                OVERLAID_BRANCH
            } else if along > 0.1 * across {
                ACUTE_BRANCH
            } else {
                0.0
            }
        };
        others.map(beside).sum::<f64>() * self.style.corner
    }
}

/// Groups the ends of `runs` by place.
fn joints(job: &NetJob, route: &Route, runs: &mut [Run]) -> Vec<Joint> {
    let mut ends: Vec<(Point, usize, usize)> = Vec::with_capacity(2 * runs.len());
    for (index, run) in runs.iter().enumerate() {
        ends.extend([(run.points[0], index, 0), (run.points[run.points.len() - 1], index, 1)]);
    }
    ends.sort_unstable();
    let vias = route.vias();
    let mut joints = Vec::new();
    for group in ends.chunk_by(|a, b| a.0 == b.0) {
        let arms: Vec<(usize, usize)> = group.iter().map(|&(_, run, side)| (run, side)).collect();
        let sites = arms.iter().filter_map(|&(run, side)| {
            let beyond = if side == 0 { run.checked_sub(1) } else { Some(run + 1) };
            let is_wire_end = beyond
                .and_then(|next| runs.get(next))
                .is_none_or(|next| next.wire != runs[run].wire);
            match route.wires[runs[run].wire].ends[side] {
                End::Site(site) if is_wire_end => Some(site),
                _ => None,
            }
        });
        let (at, sites): (Point, Vec<u32>) = (group[0].0, sites.collect());
        let flat_pad = sites.iter().map(|&site| &job.sites[site as usize]).find_map(|site| {
            matches!(&site.face, Face::Pad { solid, .. } if solid.has_flat_sides())
                .then_some(site.bounds)
        });
        arms.iter().for_each(|&(run, side)| runs[run].joints[side] = joints.len());
        joints.push(Joint {
            at,
            arms,
            sites,
            flat_pad,
            has_via: vias.binary_search(&at).is_ok(),
            settled: false,
        });
    }
    joints
}

/// The surroundings of one run.
pub(super) struct RunLane<'a> {
    sketch: &'a Sketch<'a>,
    run: usize,
    pads: [Option<Rect>; 2],
    factor: f64,
}

impl Lane for RunLane<'_> {
    #[inline]
    fn is_clear(&self, from: Point, to: Point) -> bool {
        let Run { layer, width, .. } = self.sketch.runs[self.run];
        let space = &self.sketch.pcb.space;
        let piece = self.sketch.job.track(layer, width, from, to);
        space.admits(piece, self.sketch.manners)
    }

    #[inline]
    fn cost(&self, from: Point, to: Point) -> f64 {
        let (sketch, offset) = (self.sketch, to - from);
        let slanted = offset.x.abs().min(offset.y.abs()) * 8 > offset.x.abs().max(offset.y.abs());
        let leaves = |pad: &Rect| pad.contains(from) != pad.contains(to);
        let exit =
            if slanted && self.pads.iter().flatten().any(leaves) { SLANTED_PAD_EXIT } else { 0.0 };
        sketch.pcb.tariff.track(sketch.runs[self.run].layer, offset) * self.factor
            + exit * sketch.style.corner
    }

    /// Just off the two sides of a pad that face the rest of the run.
    fn waypoints(&self, side: usize, towards: Point) -> Vec<Point> {
        let run = &self.sketch.runs[self.run];
        let (Some(pad), Some(end)) = (self.pads[side], run.point_from(side, 0)) else {
            return Vec::new();
        };
        let beyond = pad.grown(run.width / 2).nearest(end + (towards - end).scaled(1000.0));
        vec![Point::new(beyond.x, end.y), Point::new(end.x, beyond.y)]
    }

    fn end_cost(&self, side: usize, ray: Point) -> f64 {
        let (sketch, run) = (self.sketch, &self.sketch.runs[self.run]);
        let joint = &sketch.joints[run.joints[side]];
        let others = joint
            .arms
            .iter()
            .filter(|&&arm| arm != (self.run, side))
            .filter_map(|&arm| sketch.ray(arm));
        sketch.leaving_cost(joint, (run.layer, ray), others)
    }
}
