//! What copper costs, as a length of plain track.

use tracelane_board::{Board, LayerId, Nm, Point};

use super::grid::Grid;
use super::job::Job;
use super::plan::planes::Planes;
use super::route::{Corner, Route, Wire};
use crate::tuning::{
    ALTERNATING_VIA_SHARE, CORNER_COST, CROSSWISE_FACTOR, NECK_FACTOR, OFF_LAYER_FACTOR,
    PAIR_VIA_SHARE, PLANE_FACTORS, VIA_COST,
};
use crate::{Axis, Options};

/// The directions that layers prefer while a board is negotiated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Directions {
    /// Any direction on any layer, which gives the shortest copper and the fewest vias.
    Free,
    /// Layers take turns at one direction, and vias are cheap. It costs
    /// more of both, but tracks no longer wall each other in, so it finishes crowded boards.
    Alternating,
}

/// The prices that searches and tidying both go by.
#[derive(Clone)]
pub(crate) struct CostModel {
    pub directions: Directions,
    via: f64,
    free_via: f64,
    /// The via's cost against the usual one, if that is more.
    via_excess: f32,
    pub corner: f64,
    /// By layer: the factor on length along x, and along y.
    factors: Vec<[f64; 2]>,
}

impl CostModel {
    pub fn new(
        board: &Board,
        options: &Options,
        grid: &Grid,
        planes: &Planes,
        directions: Directions,
    ) -> Self {
        let mut axes = [Axis::Horizontal, Axis::Vertical].into_iter().cycle();
        let factor = |layer: LayerId| {
            let is_preferred =
                options.preferred_layers.is_empty() || options.preferred_layers.contains(layer);
            match planes.reference.without(planes.signal).contains(layer) {
                true => PLANE_FACTORS[usize::from(planes.ground.contains(layer))],
                false if is_preferred => 1.0,
                false => OFF_LAYER_FACTOR,
            }
        };
        let factors = board.all_layers().iter().map(|layer| {
            let is_alternating = planes.signal.contains(layer) && directions != Directions::Free;
            let in_turn = if is_alternating { axes.next() } else { None };
            let asked =
                options.preferred_axes.iter().rfind(|(on, _)| *on == layer).map(|(_, axis)| *axis);
            let (along, across) = (factor(layer), factor(layer) * CROSSWISE_FACTOR);
            match asked.or(in_turn) {
                Some(Axis::Horizontal) => [along, across],
                Some(Axis::Vertical) => [across, along],
                None => [along; 2],
            }
        });
        // A via is worth a length of track, whatever grid the user has asked for.
        let usual_via = VIA_COST * grid.natural_pitch as f64;
        let free_via = options.via_cost.map_or(usual_via, |cost| cost as f64);
        let via =
            free_via * if directions == Directions::Free { 1.0 } else { ALTERNATING_VIA_SHARE };
        Self {
            directions,
            via,
            free_via,
            via_excess: (via / usual_via).max(1.0) as f32,
            corner: grid.pitch as f64 * CORNER_COST,
            factors: factors.collect(),
        }
    }

    /// Pairs keep to no direction, so their vias are never cheap.
    pub fn pair_via(&self) -> f64 {
        self.free_via * PAIR_VIA_SHARE
    }

    /// A pair's centre line that runs by `offset`.
    pub fn pair_track(&self, layer: LayerId, offset: Point) -> f64 {
        let [across, down] = self.factors[layer.index()];
        offset.length() * across.min(down)
    }

    /// The factor on the length of one of the job's tracks, for being as narrow as it is.
    pub fn width_factor(&self, board: &Board, job: &Job, layer: LayerId, width: Nm) -> f64 {
        if width < job.sizes.width(board.rules.class(job.owner.class), layer) {
            NECK_FACTOR
        } else {
            job.sizes
                .reserved
                .filter(|reserved| width < reserved.first_width)
                .map_or(1.0, |reserved| reserved.thin_factor)
        }
    }

    pub fn via(&self, job: &Job) -> f64 {
        self.via * job.via_share
    }

    /// The engine's prices suit the usual via. An overlap must outweigh a dearer one too.
    pub fn overlap_price(&self, price: f32) -> f32 {
        price * self.via_excess
    }

    /// What a diagonal step costs beyond a straight one, at the least.
    pub fn diagonal_extra(&self) -> f32 {
        if self.directions == Directions::Free { 0.41 } else { 1.0 }
    }

    /// A full-width track that runs by `offset`.
    #[inline]
    pub fn track(&self, layer: LayerId, offset: Point) -> f64 {
        let [across, down] = self.factors[layer.index()];
        let (x, y) = (offset.x as f64 * across, offset.y as f64 * down);
        (x * x + y * y).sqrt()
    }

    /// A run of corners, each step counting as a corner too.
    pub fn run(&self, board: &Board, job: &Job, corners: &[Corner]) -> f64 {
        let step = |pair: &[Corner]| {
            let (from, to) = (pair[0], pair[1]);
            if from.layer != to.layer {
                return self.via(job);
            }
            let factor = self.width_factor(board, job, to.layer, to.width());
            self.track(to.layer, to.at - from.at) * factor + self.corner
        };
        corners.windows(2).map(step).sum()
    }

    /// A whole route, counting once a via that several wires share.
    pub fn route(&self, board: &Board, job: &Job, route: &Route) -> f64 {
        let vias = route.wires.iter().flat_map(Wire::vias).count();
        let shared = if vias > 1 { vias - route.vias().len() } else { 0 };
        let wires: f64 = route.wires.iter().map(|wire| self.run(board, job, &wire.corners)).sum();
        wires - shared as f64 * self.via(job)
    }
}
