//! The steps of the grid that a piece of metal rules out for other nets.

use std::ops::Range;

use tracelane_board::{Metal, Nm, Point, Rect};
use tracelane_check::chip::{Piece, Role};

use super::grid::{Axis, DOWN, EAST, Grid, NORTH, UP};

/// A piece, and the layer that it is on or whose cut it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Placed {
    pub layer: u8,
    pub is_cut: bool,
    pub piece: Piece,
}

impl Placed {
    /// Two pieces bear on each other only if their halos meet.
    #[inline]
    pub fn halo(&self, grid: &Grid) -> Rect {
        let metal = grid.planes[usize::from(self.layer)].metal;
        if self.is_cut { self.piece.rect.grown(metal.cut_spacing) } else { self.piece.halo(metal) }
    }

    /// Calls `visit` with a way, a row among `rows`, and the columns whose steps that way are too
    /// close to the piece.
    pub fn shadow(
        &self,
        grid: &Grid,
        rows: Range<usize>,
        mut visit: impl FnMut(usize, usize, Range<usize>),
    ) {
        let layer = usize::from(self.layer);
        let (plane, rect) = (&grid.planes[layer], self.piece.rect);
        let [xs, ys] = &plane.axes;
        for (way, shape) in step_shapes(grid, layer, self.is_cut).into_iter().enumerate() {
            let Some(shape) = shape else { continue };
            let gaps = if self.is_cut {
                Gaps::plain(plane.metal.cut_spacing)
            } else {
                Gaps::new(plane.metal, &self.piece, shape, way)
            };
            let [wide, tall] = [EAST, NORTH].map(|axis| usize::from(way == axis));
            let near = within(
                ys,
                rect.min.y - shape.max.y,
                rect.max.y - shape.min.y,
                gaps.farthest(),
                tall,
            );
            let mut known = (Nm::MIN, 0..0);
            for row in near.start.max(rows.start)..near.end.min(rows.end) {
                let (low, high) = (ys.at[row] + shape.min.y, ys.at[row + tall] + shape.max.y);
                let apart = (low - rect.max.y).max(rect.min.y - high).max(-1);
                if apart != known.0 {
                    let gap = gaps.along_x(apart);
                    known = (
                        apart,
                        within(xs, rect.min.x - shape.max.x, rect.max.x - shape.min.x, gap, wide),
                    );
                }
                visit(way, row, known.1.clone());
            }
        }
    }
}

/// The shape of each way about its node; that of a wire also stretches to the next node.
pub(super) fn step_shapes(grid: &Grid, layer: usize, is_cut: bool) -> [Option<Rect>; 4] {
    let plane = &grid.planes[layer];
    let mut shapes = [None; 4];
    shapes[UP] = plane.vias.first().map(|via| if is_cut { via.cut } else { via.below });
    if !is_cut {
        let end = Rect::at(Point::default()).grown((plane.metal.width + 1) / 2);
        shapes[..UP].fill(plane.takes_wires().then_some(end));
        shapes[DOWN] =
            layer.checked_sub(1).and_then(|below| Some(grid.planes[below].vias.first()?.above));
    }
    shapes
}

/// The lines whose steps, `length` lines long, come closer than `gap` to the stretch `low` to `high`.
#[inline]
fn within(axis: &Axis, low: Nm, high: Nm, gap: Nm, length: usize) -> Range<usize> {
    axis.below(low - gap + 1).saturating_sub(length)
        ..axis.below(high + gap).min(axis.at.len() - length)
}

/// The room that a piece and a step need between them.
struct Gaps {
    /// Corner to corner.
    round: Nm,
    /// Boxes to stay out of, as the gaps along x and y.
    boxes: [[Nm; 2]; 4],
}

impl Gaps {
    fn plain(spacing: Nm) -> Self {
        Self { round: spacing.max(1), boxes: [[0; 2]; 4] }
    }

    /// A wire may go on for any length and has no known end; a via's metal may be a line end.
    fn new(metal: &Metal, piece: &Piece, shape: Rect, way: usize) -> Self {
        let width = piece.width().max(shape.width().min(shape.height()));
        let mut gaps = Self::plain(metal.spacing_for(width, 0));
        let sizes = |rect: Rect| [rect.width(), rect.height()];
        for (axis, other) in [(EAST, NORTH), (NORTH, EAST)] {
            let (size, own_size) = (sizes(piece.rect)[other], sizes(shape)[other]);
            gaps.boxes[axis][axis] =
                metal.spacing_for(width, if way == other { size } else { size.min(own_size) });
            for rule in &metal.end_of_line {
                if (size < rule.width && piece.role != Role::Obstruction)
                    || (way >= UP && own_size < rule.width)
                {
                    let ahead = &mut gaps.boxes[2 + axis];
                    (ahead[axis], ahead[other]) =
                        (ahead[axis].max(rule.spacing), ahead[other].max(rule.within));
                }
            }
        }
        gaps
    }

    fn farthest(&self) -> Nm {
        self.boxes.iter().fold(self.round, |gap, [_, y]| gap.max(*y))
    }

    /// The gap needed along x by shapes that are `apart` along y, which is negative if they overlap.
    #[inline]
    fn along_x(&self, apart: Nm) -> Nm {
        let squared = self.round * self.round - apart.max(0).pow(2);
        let round = if squared > 0 { (squared as f64).sqrt().ceil() as Nm } else { 0 };
        self.boxes.iter().filter(|[_, y]| apart < *y).fold(round, |gap, [x, _]| gap.max(*x))
    }
}
