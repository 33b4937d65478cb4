//! Taps for a pin in a pocket. A macro's obstructions often leave a pin only a lane as wide as a
//! wire, which no track need follow: the wire runs straight out, and only then steps onto a track.

use tracelane_board::{Nm, Point};

use super::grid::{Grid, Spot, by_axis};
use super::shadow::Placed;
use super::taps::Tap;
use super::tuning::{DEEPEST_POCKET, POCKET_EXITS};

/// The shortest few legal runs out of each side of `shape`, to the tracks on either hand.
pub(super) fn pocket_taps(
    grid: &Grid,
    shape: &Placed,
    mut is_legal: impl FnMut(&Tap) -> bool,
) -> Vec<Tap> {
    let (plane, rect) = (&grid.planes[usize::from(shape.layer)], shape.piece.rect);
    let mut taps = Vec::new();
    for axis in [0, 1] {
        let (stops, tracks) = (&plane.axes[axis], &plane.axes[1 - axis]);
        let (low, high) = (by_axis(rect.min)[axis], by_axis(rect.max)[axis]);
        let inset = (plane.metal.width / 2).min((high - low) / 2);
        let middle = grid.snapped(by_axis(rect.centre())[1 - axis]);
        let depth = DEEPEST_POCKET * grid.pitch;
        let sides: [(Nm, Vec<usize>); 2] = [
            (low + inset, stops.around(low - depth, low, 0).rev().collect()),
            (high - inset, stops.around(high, high + depth, 0).collect()),
        ];
        for (start, stops) in sides {
            let [x, y] = in_order(axis, grid.snapped(start), middle);
            for track in tracks.beside(middle) {
                let runs = stops.iter().map(|&stop| Tap {
                    runs_first: axis == plane.along(),
                    ..Tap::new(
                        Point::new(x, y),
                        Spot { layer: shape.layer, at: in_order(axis, stop as u32, track as u32) },
                    )
                });
                taps.extend(runs.filter(&mut is_legal).take(POCKET_EXITS));
            }
        }
    }
    taps
}

/// As x and y: `ahead` on `axis`, and `aside` on the other.
fn in_order<T>(axis: usize, ahead: T, aside: T) -> [T; 2] {
    if axis == 0 { [ahead, aside] } else { [aside, ahead] }
}
