//! How a wire gets from the grid to copper that lies off it.

use tracelane_board::geometry::nearest_on_segment;
use tracelane_board::{LayerId, Nm, Point};
use tracelane_maze::{Cost, Node};

use super::context::SearchContext;
use super::cost_map::{BLOCKED, CostMap};
use super::landing::{Landing, On};
use crate::pcb::db::SoftRules;
use crate::pcb::grid::tile::lines;
use crate::pcb::grid::{AREA, SIDE};
use crate::pcb::job::Face;
use crate::tuning::{STUB_REACH, UNITS_PER_PITCH};

/// A node from which a landing is reached.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub node: Node,
    /// The landing's place in the list that was searched.
    pub landing: u32,
    /// Where on the landing the wire ends.
    pub anchor: Point,
    pub cost: Cost,
    /// The node is on the copper already, so the stub to `anchor` is only for looks.
    pub stub_optional: bool,
}

impl CostMap {
    /// Adds every way of reaching `landing` from the nodes of `slot`.
    pub(super) fn find_access(
        &self,
        context: &SearchContext,
        slot: u32,
        (index, landing): (u32, &Landing),
        found: &mut Vec<Access>,
    ) {
        let grid = &context.grid;
        let layer = LayerId(self.slots[slot as usize].sheet);
        if !landing.layers.contains(layer)
            || !(context.layers().contains(layer) || landing.is_island())
        {
            return;
        }
        let corner = grid.corner(self.slots[slot as usize].at);
        let zone = landing.bounds.grown(grid.pitch + grid.pitch / 4);
        let span = |low: Nm, high: Nm| {
            let rimmed = lines(low as f32, high as f32, grid.pitch as f32);
            rimmed.start.max(1) - 1..rimmed.end.clamp(1, SIDE + 1) - 1
        };
        let columns = span(zone.min.x - corner.x, zone.max.x - corner.x);
        let on_island = match landing.on {
            On::Site(_, Face::Island(island)) => {
                Some(island.within(grid.extent(self.slots[slot as usize].at).grown(grid.pitch)))
            }
            _ => None,
        };
        let units_per_nm = UNITS_PER_PITCH / context.view.grid.pitch as f64;
        for row in span(zone.min.y - corner.y, zone.max.y - corner.y) {
            for column in columns.clone() {
                let node = slot * AREA as u32 + (row * SIDE + column) as u32;
                if self.toll(node) == BLOCKED {
                    continue;
                }
                let at = self.position(grid, node);
                if on_island.as_ref().is_some_and(|contains| !contains(at)) {
                    continue;
                }
                let Some((anchor, stub_optional)) = anchor(context, landing, layer, at) else {
                    continue;
                };
                let stub =
                    if stub_optional { Some(0.0) } else { stub_toll(context, layer, at, anchor) };
                if let Some(toll) = stub {
                    let cost = ((at.distance(anchor) + landing.toll) * units_per_nm
                        + toll * UNITS_PER_PITCH) as Cost;
                    found.push(Access { node, landing: index, anchor, cost, stub_optional });
                }
            }
        }
    }
}

/// Where a wire from `at` ends on `landing`, and whether it could as well end at `at`.
/// For an island, `at` must lie within it.
#[inline]
fn anchor(
    context: &SearchContext,
    landing: &Landing,
    layer: LayerId,
    at: Point,
) -> Option<(Point, bool)> {
    let reach = context.grid.pitch as f64 * STUB_REACH;
    match landing.on {
        On::Site(_, Face::Pad { solid, centre, overhangs }) => {
            let inside = solid.surely_contains(at);
            let narrow =
                landing.bounds.width().min(landing.bounds.height()) < 2 * context.grid.pitch;
            // Where no track fits on the pad, the last resort is one whose round end laps well over it.
            let laps = || solid.gap_to_point(at) <= context.width(layer, true) as f64 / 4.0;
            let (anchor, inside) = if inside {
                (centre.unwrap_or(at), true)
            } else if context.mode.soft_rules == SoftRules::Waived && laps() {
                (at, true)
            } else {
                (centre.filter(|_| narrow && solid.gap_to_point(at) <= reach)?, false)
            };
            (!overhangs || context.view.board.contains(at)).then_some((anchor, inside))
        }
        On::Site(_, Face::Island(_)) => Some((at, true)),
        On::Site(_, &Face::Line(from, to)) | On::Wire { from, to, .. } => {
            let anchor = nearest_on_segment(at, from, to);
            let reach = if from == to { reach } else { reach * 0.7 };
            ((anchor - at).dot(anchor - at) <= reach * reach).then_some((anchor, false))
        }
    }
}

/// The extra price of the stub from `at` to `anchor`, or `None` if it may not be laid.
fn stub_toll(context: &SearchContext, layer: LayerId, at: Point, anchor: Point) -> Option<f64> {
    if at == anchor {
        return Some(0.0);
    }
    let copper = context.view.copper;
    let stub =
        context.job.owner.track(context.view.board, layer, context.width(layer, true), at, anchor);
    if copper.fixed_against(stub, context.mode.soft_rules).next().is_some() {
        None
    } else if copper.meets_routed(context.job.id, stub) {
        context.overlap.price().map(|price| 2.0 * f64::from(price))
    } else {
        Some(0.0)
    }
}
