//! What one job's copper does to the nodes and steps of a tile.

use std::ops::Range;

use tracelane_board::{Nm, Point, Rect};

use super::Grid;
use super::tile::{RIMMED_AREA, RIMMED_SIDE, Spots, lines, neighbour};
use crate::engine::JobId;
use crate::pcb::db::{CopperDb, Routed};
use crate::pcb::piece::Aperture;
use crate::tuning::{BUNDLE_BAND, CROSSING_LENGTH, HOME_LEVEL, TRACK_NUDGE, VIA_NUDGE};

/// Penalties are kept in whole parts of this many.
const PENALTY_PARTS: f32 = 1024.0;
/// What single precision may lose over the length of a board, in nanometres.
const PRECISION: f32 = 24.0;
/// In steps: no path crosses a line without a node this near it.
const CROSSING_BAND: f32 = 0.75;
/// Nodes measured at once: one vector on any x86-64 or Arm machine.
const LANES: usize = 4;

/// A piece of another net, measured from the tile's corner.
#[derive(Clone, Copy)]
struct Stroke {
    ends: [[f32; 2]; 2],
    /// How far centre lines must stay from it.
    reach: f32,
}

impl Stroke {
    fn is_via(&self) -> bool {
        self.ends[0] == self.ends[1]
    }

    /// Raises the `penalties` of the nodes within its reach, and returns their rows.
    fn cover(
        &self,
        penalties: &mut [f32; RIMMED_AREA],
        spots: &Spots,
        pitch: f32,
        penalty: Penalty,
    ) -> Range<usize> {
        let [a, b] = self.ends;
        let bound = self.reach + pitch * VIA_NUDGE as f32;
        let span =
            |axis: usize| lines(a[axis].min(b[axis]) - bound, a[axis].max(b[axis]) + bound, pitch);
        let (columns, rows) = (span(0), span(1));
        let along = [b[0] - a[0], b[1] - a[1]];
        let scale = 1.0 / (along[0] * along[0] + along[1] * along[1]).max(1.0);
        let per_squared_reach = 1.0 / (self.reach * self.reach);
        let on_line =
            (1.0 - CROSSING_BAND * CROSSING_BAND * pitch * pitch * per_squared_reach).max(0.0);
        let (penalties, xs, ys) = (
            penalties.as_chunks_mut::<LANES>().0,
            spots.x.as_chunks::<LANES>().0,
            spots.y.as_chunks::<LANES>().0,
        );
        // A slanting stroke passes only a few of the nodes in each row of its box.
        let is_slanting = along[0].abs().min(along[1].abs()) > 2.0 * pitch;
        let (slope, aside) = (along[0] / along[1], bound / (scale.sqrt() * along[1].abs()));
        for row in rows.clone() {
            let (first, mut columns) = (row * RIMMED_SIDE, columns.clone());
            if is_slanting {
                let middle = a[0] + slope * ((row as f32 - 1.0) * pitch - a[1]);
                let passed = lines(middle - aside, middle + aside, pitch);
                columns = columns.start.max(passed.start)..columns.end.min(passed.end);
            }
            for chunk in (first + columns.start) / LANES..(first + columns.end).div_ceil(LANES) {
                let (mut known, x, y) = (penalties[chunk], xs[chunk], ys[chunk]);
                for lane in 0..LANES {
                    // From 0 at the rim of the room that the stroke needs to 1 on its line.
                    let depth = 1.0
                        - squared_distance([x[lane] - a[0], y[lane] - a[1]], along, scale)
                            * per_squared_reach;
                    let overlap = if depth > 0.0 { penalty.least + depth } else { 0.0 };
                    let own = overlap + if depth > on_line { penalty.crossing } else { 0.0 };
                    known[lane] = if own > known[lane] { own } else { known[lane] };
                }
                penalties[chunk] = known;
            }
        }
        rows
    }
}

/// What it costs to overlap a stroke, as factors on the price and the length of a step.
#[derive(Clone, Copy)]
struct Penalty {
    /// At the rim of the room that it needs. Up to 1 is added towards its centre line.
    least: f32,
    /// Added on its centre line. A track beside another can shove it, but one across it cannot.
    crossing: f32,
}

/// A tile, and the track or via that is to be placed on its nodes.
#[derive(Clone, Copy)]
pub(crate) struct Canvas<'a> {
    pub grid: &'a Grid,
    /// The box round the nodes.
    pub extent: Rect,
    pub spots: &'a Spots,
    pub aperture: Aperture,
}

/// One job's part in the cost of a tile. It holds for any price, and for any net but those related to the job's.
pub(crate) struct Footprint {
    pub job: JobId,
    /// The sum of the stamps of the pieces that it was drawn from.
    pub stamp: u64,
    strokes: Box<[Stroke]>,
    /// What the slightest overlap with it pays.
    least: f32,
    /// Each node that is too near, with its penalty.
    covered: Box<[(u16, u16)]>,
    /// Each step that clips a corner although its ends are clear: a node and a direction.
    grazes: Box<[(u16, u8)]>,
}

impl Footprint {
    /// `pieces` are one job's. The slightest overlap with them pays `least`.
    pub fn draw(
        copper: &CopperDb,
        canvas: Canvas,
        (job, stamp): (JobId, u64),
        pieces: &[&Routed],
        least: f32,
    ) -> Self {
        let strokes = pieces.iter().filter_map(|routed| stroke(copper, canvas, routed)).collect();
        Self::of_strokes(canvas, (job, stamp), strokes, least)
    }

    /// The same copper on a `canvas` whose nodes differ within the `moved` box, if that could change anything.
    pub fn redrawn(&self, canvas: Canvas, moved: [[f32; 2]; 2]) -> Option<Self> {
        let margin = canvas.grid.pitch as f32;
        let is_near = |Stroke { ends: [a, b], reach }: &Stroke| {
            (0..2).all(|axis| {
                a[axis].min(b[axis]) - reach - margin < moved[1][axis]
                    && a[axis].max(b[axis]) + reach + margin > moved[0][axis]
            })
        };
        self.strokes.iter().any(is_near).then(|| {
            Self::of_strokes(canvas, (self.job, self.stamp), self.strokes.clone(), self.least)
        })
    }

    fn of_strokes(
        canvas: Canvas,
        (job, stamp): (JobId, u64),
        strokes: Box<[Stroke]>,
        least: f32,
    ) -> Self {
        let Canvas { grid, spots, aperture, .. } = canvas;
        if strokes.is_empty() {
            return Self {
                job,
                stamp,
                strokes,
                least,
                covered: Box::default(),
                grazes: Box::default(),
            };
        }
        let pitch = grid.pitch as f32;
        let crossing = CROSSING_LENGTH * grid.at_level(HOME_LEVEL).pitch as f32 / pitch;
        let (mut penalties, mut first, mut end) = ([0.0; RIMMED_AREA], RIMMED_SIDE, 0);
        for stroke in &strokes {
            let is_crossable = !aperture.is_via() && !stroke.is_via();
            let rows = stroke.cover(
                &mut penalties,
                spots,
                pitch,
                Penalty { least, crossing: if is_crossable { crossing } else { 0.0 } },
            );
            (first, end) = (first.min(rows.start), end.max(rows.end));
        }
        let (mut covered, mut count) = ([(0, 0); RIMMED_AREA], 0);
        for (node, &penalty) in
            penalties.iter().enumerate().take(end * RIMMED_SIDE).skip(first * RIMMED_SIDE)
        {
            covered[count] = (node as u16, (penalty * PENALTY_PARTS) as u16);
            count += usize::from(penalty > 0.0);
        }
        let mut grazes = Vec::new();
        let mut last: Option<&Stroke> = None;
        for stroke in strokes.iter().filter(|_| !aperture.is_via()) {
            let continues = last
                .is_some_and(|last| (last.ends[1], last.reach) == (stroke.ends[0], stroke.reach));
            for &end in &stroke.ends[usize::from(continues || stroke.is_via())..] {
                graze(&mut grazes, &penalties, spots, pitch, end, stroke.reach);
            }
            last = Some(stroke);
        }
        Self { job, stamp, strokes, least, covered: covered[..count].into(), grazes: grazes.into() }
    }

    pub fn stroke_count(&self) -> usize {
        self.strokes.len()
    }

    /// Adds what overlapping it costs at this `price`.
    #[inline]
    pub fn add_penalties(&self, penalties: &mut [f32; RIMMED_AREA], price: f32) {
        let price = price / PENALTY_PARTS;
        for &(node, parts) in &self.covered {
            penalties[usize::from(node)] += price * f32::from(parts);
        }
    }

    /// Sets a bit for each step that clips it, and whose ends have none of the `penalties`.
    #[inline]
    pub fn add_grazes(&self, grazed: &mut [u8; RIMMED_AREA], penalties: &[f32; RIMMED_AREA]) {
        for &(node, direction) in &self.grazes {
            let node = usize::from(node);
            if let Some(next) = neighbour(node, direction.into())
                && penalties[node] + penalties[next] == 0.0
            {
                grazed[node] |= 1 << direction;
                grazed[next] |= 1 << ((direction + 4) % 8);
            }
        }
    }

    /// Raises above zero each node of `beside` on which a track would run beside one of its own.
    pub fn add_band(&self, beside: &mut [f32; RIMMED_AREA], Canvas { grid, spots, .. }: Canvas) {
        for track in self.strokes.iter().filter(|stroke| !stroke.is_via()) {
            let band =
                Stroke { reach: track.reach + BUNDLE_BAND * grid.natural_pitch as f32, ..*track };
            band.cover(beside, spots, grid.pitch as f32, Penalty { least: 1.0, crossing: 0.0 });
        }
    }
}

/// `None` if the piece is too far from the canvas to matter.
#[inline]
fn stroke(copper: &CopperDb, canvas: Canvas, Routed { piece, .. }: &Routed) -> Option<Stroke> {
    let Canvas { grid, extent, aperture, .. } = canvas;
    let spacing: Nm =
        copper.spacing_between(&aperture.within(piece.aperture.place), &piece.aperture)?;
    let local = |point: Point| [(point.x - extent.min.x) as f32, (point.y - extent.min.y) as f32];
    let matters = extent.grown(spacing + 2 * grid.pitch).intersects(piece.span());
    matters.then(|| Stroke {
        ends: [local(piece.from), local(piece.to)],
        reach: spacing as f32 - PRECISION,
    })
}

/// Two segments that do not cross are nearest at an end of one. `cover` has dealt with the ends of
/// steps, and this deals with an `end` of the other.
fn graze(
    grazes: &mut Vec<(u16, u8)>,
    penalties: &[f32; RIMMED_AREA],
    spots: &Spots,
    pitch: f32,
    end: [f32; 2],
    reach: f32,
) {
    let half_step = pitch * (std::f32::consts::FRAC_1_SQRT_2 + TRACK_NUDGE as f32 / 2.0);
    let ring = reach * reach + half_step * half_step;
    let bound = ring.sqrt() + pitch * TRACK_NUDGE as f32;
    let columns = lines(end[0] - bound, end[0] + bound, pitch);
    for row in lines(end[1] - bound, end[1] + bound, pitch) {
        for index in row * RIMMED_SIDE + columns.start..row * RIMMED_SIDE + columns.end {
            let to_end = [end[0] - spots.x[index], end[1] - spots.y[index]];
            if (to_end[0] * to_end[0] + to_end[1] * to_end[1] >= ring) | (penalties[index] > 0.0) {
                continue;
            }
            for direction in 0..8 {
                let Some(next) = neighbour(index, direction) else { continue };
                let along = [spots.x[next] - spots.x[index], spots.y[next] - spots.y[index]];
                let squared = along[0] * along[0] + along[1] * along[1];
                let ahead = to_end[0] * along[0] + to_end[1] * along[1];
                let aside = to_end[0] * along[1] - to_end[1] * along[0];
                let clips =
                    (ahead > 0.0) & (ahead < squared) & (aside * aside < reach * reach * squared);
                if clips & (penalties[next] == 0.0) {
                    grazes.push((index as u16, direction as u8));
                }
            }
        }
    }
}

/// From `point` to the segment from the origin to `along`; `scale` is one over its squared length.
#[inline(always)]
fn squared_distance(point: [f32; 2], along: [f32; 2], scale: f32) -> f32 {
    let share = (point[0] * along[0] + point[1] * along[1]) * scale;
    let share = if share > 0.0 { share } else { 0.0 };
    let share = if share < 1.0 { share } else { 1.0 };
    let (x, y) = (point[0] - along[0] * share, point[1] - along[1] * share);
    x * x + y * y
}
