//! The places at which a routed link can be cut across.

use tracelane_board::geometry::nearest_on_segment;
use tracelane_board::{LayerId, Point};
use tracelane_gridless::COMPASS;

use super::is_coupled_at;
use crate::pcb::route::Wire;
use crate::pcb::view::BoardView;

/// A place where both wires run straight, side by side.
#[derive(Clone, Copy)]
pub(crate) struct CrossSection {
    /// For each wire: the step, and the point on it.
    pub steps: [usize; 2],
    pub centres: [Point; 2],
    pub layer: LayerId,
    pub heading: usize,
}

/// Those along `wires`, from their start on.
pub(crate) fn cross_sections<'a>(
    view: &'a BoardView,
    wires: &'a [Wire; 2],
) -> impl Iterator<Item = CrossSection> + 'a {
    let stride = 2.0 * view.grid.natural_pitch as f64;
    let points = wires[0].steps().enumerate().flat_map(move |(step, (from, to))| {
        let count = (from.at.distance(to.at) / stride) as usize;
        // The pair needs a straight run to take over on.
        (1..count.saturating_sub(1))
            .map(move |index| (step, from.at.towards(to.at, index as f64 / count as f64), to))
    });
    points.filter_map(|(step, at, to)| {
        let is_along = |direction: Point, run: Point| {
            direction.dot(run) > 0.9999 * direction.length() * run.length()
        };
        let heading = (0..8).find(|&heading| is_along(COMPASS[heading], to.at - at))?;
        let (other_step, foot) =
            wires[1].steps().enumerate().find_map(|(step, (from, next))| {
                let foot = nearest_on_segment(at, from.at, next.at);
                let is_abreast = next.layer == to.layer
                    && is_along(COMPASS[heading], next.at - from.at)
                    && foot != from.at
                    && foot != next.at;
                is_abreast.then_some((step, foot))
            })?;
        is_coupled_at(view, &wires[1], (at, to.layer)).then_some(CrossSection {
            steps: [step, other_step],
            centres: [at, foot],
            layer: to.layer,
            heading,
        })
    })
}
