//! Which nodes and steps of a tile come too near other nets' routes.

use tracelane_board::{Nm, Point, Rect};

use super::tile::{RIMMED_AREA, RIMMED_SIDE, Spots, lines, neighbour};
use crate::pcb::space::{Pen, Space};
use crate::tuning::TRACK_NUDGE;

/// What single precision may lose over the length of a board, in nanometres.
const PRECISION: f32 = 24.0;

/// Other nets, as one pen sees them in one tile.
pub(super) struct Crowd {
    /// A bit for each net that is too near the node. Nets may share a bit.
    pub nets: [u32; RIMMED_AREA],
    /// How deep the node lies in the zone that another net needs: 0 at its rim, 1 on its line.
    pub depth: [f32; RIMMED_AREA],
    /// A bit for each step that clips a corner of a route, although its ends may be clear.
    pub grazed: [u8; RIMMED_AREA],
}

impl Crowd {
    /// `None` if no other net is near `extent`, the box around the tile's nodes.
    pub fn survey(
        space: &Space,
        pen: &Pen,
        extent: Rect,
        pitch: Nm,
        spots: &Spots,
    ) -> Option<Self> {
        let mut crowd: Option<Self> = None;
        let local =
            |point: Point| [(point.x - extent.min.x) as f32, (point.y - extent.min.y) as f32];
        let mut last_end = None;
        for routed in space.routed_over(extent) {
            let other = &routed.piece;
            if !other.pen.layers.intersects(pen.layers) || other.pen.net == pen.net {
                continue;
            }
            let Some(spacing) = pen.spacing_to(space.rules, &other.pen) else { continue };
            let zone = extent.grown(spacing + 2 * pitch);
            if !zone.intersects(other.span()) {
                continue;
            }
            let crowd = crowd.get_or_insert_with(|| Self {
                nets: [0; RIMMED_AREA],
                depth: [0.0; RIMMED_AREA],
                grazed: [0; RIMMED_AREA],
            });
            let reach = spacing as f32 - PRECISION;
            crowd.cover(
                spots,
                pitch as f32,
                [local(other.from), local(other.to)],
                reach,
                1 << (routed.job % 32),
            );
            for end in [other.from, other.to] {
                if !pen.is_via() && zone.contains(end) && last_end != Some((end, spacing)) {
                    crowd.graze(spots, pitch as f32, local(end), reach);
                }
                last_end = Some((end, spacing));
            }
        }
        crowd
    }

    fn cover(&mut self, spots: &Spots, pitch: f32, [a, b]: [[f32; 2]; 2], reach: f32, bit: u32) {
        let rows = lines(a[1].min(b[1]) - reach - pitch, a[1].max(b[1]) + reach + pitch, pitch);
        let range = rows.start * RIMMED_SIDE..rows.end * RIMMED_SIDE;
        let along = [b[0] - a[0], b[1] - a[1]];
        let scale = 1.0 / (along[0] * along[0] + along[1] * along[1]).max(1.0);
        let places = spots.x[range.clone()].iter().zip(&spots.y[range.clone()]);
        let per_squared_reach = 1.0 / (reach * reach);
        for ((nets, deepest), (x, y)) in
            self.nets[range.clone()].iter_mut().zip(&mut self.depth[range]).zip(places)
        {
            let depth =
                1.0 - squared_distance([x - a[0], y - a[1]], along, scale) * per_squared_reach;
            *nets |= if depth > 0.0 { bit } else { 0 };
            *deepest = if depth > *deepest { depth } else { *deepest };
        }
    }

    /// Two segments that do not cross are nearest at an end of one. `cover` has dealt with the ends
    /// of steps, and this deals with an end of the other.
    fn graze(&mut self, spots: &Spots, pitch: f32, end: [f32; 2], reach: f32) {
        let half_step = pitch * (std::f32::consts::FRAC_1_SQRT_2 + TRACK_NUDGE as f32 / 2.0);
        let ring = reach * reach..reach * reach + half_step * half_step;
        let bound = ring.end.sqrt() + pitch * TRACK_NUDGE as f32;
        let columns = lines(end[0] - bound, end[0] + bound, pitch);
        for row in lines(end[1] - bound, end[1] + bound, pitch) {
            for index in row * RIMMED_SIDE + columns.start..row * RIMMED_SIDE + columns.end {
                let to_end = [end[0] - spots.x[index], end[1] - spots.y[index]];
                if self.nets[index] != 0
                    || !ring.contains(&(to_end[0] * to_end[0] + to_end[1] * to_end[1]))
                {
                    continue;
                }
                for direction in 0..8 {
                    let Some(next) =
                        neighbour(index, direction).filter(|&next| self.nets[next] == 0)
                    else {
                        continue;
                    };
                    let along = [spots.x[next] - spots.x[index], spots.y[next] - spots.y[index]];
                    let scale = 1.0 / (along[0] * along[0] + along[1] * along[1]).max(1.0);
                    if squared_distance(to_end, along, scale) < ring.start {
                        self.grazed[index] |= 1 << direction;
                        self.grazed[next] |= 1 << ((direction + 4) % 8);
                    }
                }
            }
        }
    }
}

/// From `point` to the segment from the origin to `along`; `scale` is one over its squared length.
#[inline(always)]
fn squared_distance(point: [f32; 2], along: [f32; 2], scale: f32) -> f32 {
    let share = ((point[0] * along[0] + point[1] * along[1]) * scale).clamp(0.0, 1.0);
    let (x, y) = (point[0] - along[0] * share, point[1] - along[1] * share);
    x * x + y * y
}
