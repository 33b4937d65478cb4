//! Gives each bus, and each ring of a ball grid, the layer that it should run on.
//!
//! The nets of a bus whose order agrees at both ends run as a ribbon on the layer of their pads. The
//! others change layer anyway, which lets them change order, and so all take one other layer.

use tracelane_board::geometry::segment_distance;
use tracelane_board::{Board, LayerId, LayerSet, NetId, Nm, PadId, Point, Rect};
use tracelane_circuit::{BallGrid, Bus, Circuit, Role};

use super::planes::Planes;
use crate::tuning::{RINGS_PER_LAYER, SHORTEST_RIBBON, SURFACE_RINGS};

/// One net of a bus.
#[derive(Clone, Copy)]
struct Member {
    net: NetId,
    ends: [Point; 2],
    /// Its place round each of the two parts, both counted from the same side.
    places: [Nm; 2],
    /// The layers on which it needs no via.
    direct: LayerSet,
}

/// A straight line that stands for a net on its layer.
struct Line {
    ends: [Point; 2],
    layer: LayerId,
}

/// By net: the layer that it should keep to, if any.
pub(super) fn home_layers(
    board: &Board,
    circuit: &Circuit,
    planes: &Planes,
    buses: &[Bus],
    grids: &[BallGrid],
) -> Vec<Option<LayerId>> {
    let mut homes = vec![None; board.nets.len()];
    if planes.signal.len() < 2 {
        return homes;
    }
    let mut inner_balls = Vec::new();
    for grid in grids {
        let mut below: Vec<LayerId> =
            planes.signal.without(LayerSet::only(grid.layer)).iter().collect();
        below.sort_by_key(|layer| layer.0.abs_diff(grid.layer.0));
        for (&place, &ball) in
            grid.balls.iter().filter(|(place, _)| grid.ring(**place) >= SURFACE_RINGS)
        {
            let depth = ((grid.ring(place) - SURFACE_RINGS) / RINGS_PER_LAYER) as usize;
            if let Some(net) = board.pads[ball.index()]
                .net
                .filter(|&net| circuit.role(net) == Role::Signal && below.len() > 1)
            {
                homes[net.index()] = Some(below[depth % below.len()]);
            }
            inner_balls.push(ball);
        }
    }
    inner_balls.sort_unstable();

    let mut buses: Vec<Vec<Member>> =
        buses.iter().map(|bus| members(board, bus, &inner_balls)).collect();
    buses.sort_by_key(|members| std::cmp::Reverse(members.len()));
    let mut lines: Vec<Line> = Vec::new();
    for members in buses {
        for (layer, ribbon) in ribbons(board, planes.signal, members, &lines) {
            for Member { net, ends, .. } in ribbon {
                homes[net.index()] = Some(layer);
                lines.push(Line { ends, layer });
            }
        }
    }
    homes
}

fn members(board: &Board, bus: &Bus, inner_balls: &[PadId]) -> Vec<Member> {
    let pad = |id: PadId| &board.pads[id.index()];
    let ends = |side: usize| bus.members.iter().map(move |(_, pads)| pad(pads[side]).centre);
    let middles = [0, 1].map(|side| Rect::around(ends(side)).unwrap_or_default().centre());
    let (axis, length) = (middles[1] - middles[0], middles[0].distance(middles[1]).max(1.0));
    // A track from a pad further back must go round those in front of it.
    let place = |side: usize, at: Point| {
        let ahead = |at: Point| axis.dot(at - middles[side]) / length * [1.0, -1.0][side];
        let (left, front) = (
            axis.cross(at - middles[side]) / length,
            ends(side).map(ahead).fold(f64::MIN, f64::max),
        );
        (left + (front - ahead(at)).copysign(left)) as Nm
    };
    let member = |&(net, pads): &(NetId, [PadId; 2])| {
        let is_buried = pads.iter().any(|pad| inner_balls.binary_search(pad).is_ok());
        let ends = pads.map(|id| pad(id).centre);
        let direct =
            if is_buried { LayerSet::NONE } else { pad(pads[0]).layers() & pad(pads[1]).layers() };
        Member { net, ends, places: [0, 1].map(|side| place(side, ends[side])), direct }
    };
    bus.members.iter().map(member).collect()
}

/// Parts a bus into ribbons, each with its layer among `layers`, that cross the fewest of `lines`.
fn ribbons(
    board: &Board,
    layers: LayerSet,
    mut members: Vec<Member>,
    lines: &[Line],
) -> Vec<(LayerId, Vec<Member>)> {
    let mut layers: Vec<LayerId> = layers.iter().collect();
    layers.sort_by_cached_key(|&layer| obstacles(board, &members, layer, lines));
    members.sort_by_key(|member| member.places);
    let mut ribbons = Vec::new();
    for &layer in &layers {
        let ribbon = longest_in_order(&Vec::from_iter(
            members.iter().copied().filter(|member| member.direct.contains(layer)),
        ));
        if ribbon.len() >= SHORTEST_RIBBON {
            members.retain(|member| ribbon.iter().all(|taken| taken.net != member.net));
            ribbons.push((layer, ribbon));
        }
    }
    let free = layers.into_iter().find(|layer| ribbons.iter().all(|(taken, _)| taken != layer));
    ribbons.extend(free.filter(|_| members.len() >= SHORTEST_RIBBON).map(|layer| (layer, members)));
    ribbons
}

/// How often straight tracks of `members` on `layer` would meet one of `lines`, or another net's pad.
fn obstacles(board: &Board, members: &[Member], layer: LayerId, lines: &[Line]) -> usize {
    let met = |&Member { net, ends: [a, b], .. }: &Member| {
        let crossed = lines.iter().filter(|line| {
            line.layer == layer && segment_distance(a, b, line.ends[0], line.ends[1]) == 0.0
        });
        let near = board.pads.iter().filter(|pad| {
            pad.net != Some(net)
                && Rect::spanning(a, b).grown(tracelane_board::MM).contains(pad.centre)
        });
        crossed.count()
            + near
                .filter(|pad| pad.copper_on(layer).any(|shape| shape.gap_to_segment(a, b) <= 0.0))
                .count()
    };
    members.iter().map(met).sum()
}

/// The most of `members`, which are in order at their first end, that are in order at the second too.
fn longest_in_order(members: &[Member]) -> Vec<Member> {
    // For each: the length of the longest such run that ends with it, and the member before it there.
    let mut runs: Vec<(usize, Option<usize>)> = Vec::new();
    for (index, member) in members.iter().enumerate() {
        let before = (0..index)
            .filter(|&other| members[other].places[1] < member.places[1])
            .max_by_key(|&other| runs[other].0);
        runs.push((before.map_or(1, |other| runs[other].0 + 1), before));
    }
    let last = (0..runs.len()).max_by_key(|&index| runs[index].0);
    std::iter::successors(last, |&index| runs[index].1).map(|index| members[index]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nets_that_keep_their_order_stay_on_the_surface_and_the_rest_share_another_layer() {
        let member = |(index, place): (usize, &Nm)| Member {
            net: NetId(index as u32),
            ends: Default::default(),
            places: [index as Nm, *place],
            direct: LayerSet::only(LayerId(0)),
        };
        let members = [0, 6, 1, 5, 2, 4, 3, 7].iter().enumerate().map(member).collect();
        let ribbons = ribbons(&Board::default(), LayerSet::first(2), members, &[]);
        let places = |(layer, ribbon): &(LayerId, Vec<Member>)| {
            (layer.0, Vec::from_iter(ribbon.iter().map(|member| member.places[1])))
        };
        assert_eq!(
            Vec::from_iter(ribbons.iter().map(places)),
            [(0, vec![7, 3, 2, 1, 0]), (1, vec![6, 5, 4])]
        );
    }
}
