//! The estimate that directs a search: how far each node is from the nearest target.

use tracelane_board::{LayerId, LayerSet, Nm, Rect};
use tracelane_maze::Cost;

use super::context::SearchContext;
use super::cost_map::{CostMap, whole};
use super::landing::{Landing, On};
use crate::Angles;
use crate::pcb::grid::{AREA, SIDE};
use crate::pcb::job::Face;
use crate::tuning::UNITS_PER_PITCH;

/// Boxes that stand for the targets of a search.
pub(super) struct Heuristic {
    boxes: Vec<(Rect, LayerSet)>,
    /// From each to the tile at hand.
    distances: Vec<f32>,
    via_cost: Cost,
}

impl Heuristic {
    pub fn new(targets: &[Landing], pitch: Nm, via_cost: Cost) -> Self {
        Self { boxes: boxes(targets, 4 * pitch), distances: Vec::new(), via_cost }
    }

    /// Fills in the octilinear distance from each node to the nearest target.
    pub fn estimate(&mut self, context: &SearchContext, map: &mut CostMap, slot: u32) {
        let (grid, entry) = (&context.grid, &mut map.slots[slot as usize]);
        let extent = grid.extent(entry.at);
        let scale = (UNITS_PER_PITCH / context.view.grid.pitch as f64) as f32;
        let diagonal = if context.view.options.angles == Angles::Square {
            1.0
        } else {
            context.view.costs.diagonal_extra()
        };
        let octile =
            |x: f32, y: f32| (if x > y { x } else { y }) * (1.0 - diagonal) + (x + y) * diagonal;
        let via_left = |layers: LayerSet| {
            if layers.contains(LayerId(entry.sheet)) { 0 } else { self.via_cost }
        };
        let from_middle = |(area, layers): &(Rect, LayerSet)| {
            let offset = area.nearest(extent.centre()) - extent.centre();
            octile(offset.x.abs() as f32, offset.y.abs() as f32) * scale + via_left(*layers) as f32
        };
        self.distances.clear();
        self.distances.extend(self.boxes.iter().map(from_middle));
        let ranked = self.distances.iter().copied().zip(&self.boxes);
        let Some((least, nearest)) = ranked.clone().min_by(|a, b| a.0.total_cmp(&b.0)) else {
            return;
        };
        // Far away the boxes of one target all look alike, and the nearest few will do.
        let side = extent.width() as f32 * scale;
        let spread = side * (2.0 * side / least.max(1.0)).min(1.0);
        let mut estimates = [(1 << 23) as f32; AREA];
        for (_, (area, layers)) in ranked.filter(|(distance, _)| *distance <= least + spread) {
            let apart = |first: Nm, low: Nm, high: Nm| -> [f32; SIDE] {
                let (low, high, pitch) =
                    ((low - first) as f32, (high - first) as f32, grid.pitch as f32);
                let mut distances = [0.0; SIDE];
                for (line, distance) in distances.iter_mut().enumerate() {
                    *distance =
                        (low - line as f32 * pitch).max(line as f32 * pitch - high).max(0.0)
                            * scale;
                }
                distances
            };
            let across = apart(extent.min.x, area.min.x, area.max.x);
            let extra = via_left(*layers) as f32;
            for (row, y) in
                estimates.chunks_exact_mut(SIDE).zip(apart(extent.min.y, area.min.y, area.max.y))
            {
                for (estimate, x) in row.iter_mut().zip(across) {
                    let distance = octile(x, y) + extra;
                    *estimate = if distance < *estimate { distance } else { *estimate };
                }
            }
        }
        let via_left = via_left(nearest.1);
        entry.via_left = via_left;
        let cells = &mut map.cells[0][slot as usize * AREA..][..AREA];
        cells
            .iter_mut()
            .zip(estimates)
            .for_each(|(cell, estimate)| cell.estimate = whole(estimate));
    }
}

/// Boxes that hug the targets: a slanted line is cut into stretches of about `stretch`.
fn boxes(targets: &[Landing], stretch: Nm) -> Vec<(Rect, LayerSet)> {
    let mut boxes = Vec::with_capacity(targets.len());
    for target in targets {
        if let Some((from, to)) = target.line() {
            let count = (target.bounds.width().min(target.bounds.height()) / stretch).min(15) + 1;
            let at = |index: Nm| from.towards(to, index as f64 / count as f64);
            boxes.extend(
                (0..count).map(|index| (Rect::spanning(at(index), at(index + 1)), target.layers)),
            );
        } else if let On::Site(_, Face::Pad { centre: Some(centre), .. }) = target.on {
            boxes.push((Rect::at(*centre), target.layers));
        } else {
            boxes.push((target.bounds, target.layers));
        }
    }
    boxes
}
