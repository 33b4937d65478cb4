//! Grows one net's tree over the gcells, from pin to nearest pin.

use tracelane_board::{Point, Rect};
use tracelane_maze::{Cost, Node, Reached, Terrain, Wave};

use super::graph::{Edge, Gcell, GcellGraph};
use crate::boxes::Boxes;
use crate::frontier::Frontier;
use crate::tuning::{GLOBAL_BLOCKED, GLOBAL_ESTIMATE, GLOBAL_FULL, GLOBAL_STEP, SPARE_SHARE};

#[derive(Clone, Default)]
pub(crate) struct GlobalRoute {
    pub nodes: Vec<Node>,
    /// The edges that it takes a track of, in order.
    pub edges: Vec<Node>,
    /// Overflow that cannot be settled here is left to detailed routing.
    pub may_overflow: bool,
}

fn point(gcell: Gcell) -> Point {
    Point::new(gcell.at[0].into(), gcell.at[1].into())
}

fn distance(a: Gcell, b: Gcell) -> Cost {
    a.at[0].abs_diff(b.at[0]) + a.at[1].abs_diff(b.at[1])
}

/// `own` are the edges that the net has now, and `price` that of each track too many on one.
pub(crate) fn tree(
    graph: &GcellGraph,
    pins: &[Gcell],
    own: &[Node],
    price: Cost,
    wave: &mut Wave,
) -> GlobalRoute {
    let mut route = GlobalRoute::default();
    let Some(&first) = pins.first() else { return route };
    let (mut tree, mut boxes) = (vec![first], Boxes::new(vec![Rect::at(point(first))]));
    let mut frontier = Frontier::new(pins.iter().map(|&pin| point(pin)).zip(0..).collect());
    while let Some(nearest) = frontier.nearest() {
        let (goal, slack) = (pins[nearest.part], 2 * nearest.distance + 2);
        frontier.join(nearest.part);
        let mut terrain = GcellTerrain { graph, own, goal, price };
        wave.restart(0);
        boxes.for_each(Rect::at(nearest.point).grown(slack), |place| {
            if i64::from(distance(tree[place], goal)) <= slack {
                wave.seed(graph.node(tree[place]), 0, 0, terrain.estimate(tree[place]));
            }
        });
        let Some(found) = wave.spread(&mut terrain, u64::MAX) else {
            tree.push(goal);
            boxes.push(Rect::at(nearest.point));
            continue;
        };
        for step in wave.trace_back(found.node).windows(2) {
            let [from, to] = [step[0].node, step[1].node].map(|node| graph.gcell(node));
            let along = graph.layers[usize::from(to.layer)].along;
            route
                .edges
                .extend((from.at[along] != to.at[along]).then_some(step[0].node.min(step[1].node)));
            tree.push(to);
            boxes.push(Rect::at(point(to)));
            if from.at != to.at {
                frontier.reach(point(to));
            }
        }
    }
    route.nodes = tree.into_iter().map(|gcell| graph.node(gcell)).collect();
    route.edges.sort_unstable();
    route
}

struct GcellTerrain<'a> {
    graph: &'a GcellGraph,
    own: &'a [Node],
    goal: Gcell,
    price: Cost,
}

impl GcellTerrain<'_> {
    #[inline]
    fn estimate(&self, from: Gcell) -> Cost {
        distance(from, self.goal) * GLOBAL_ESTIMATE
            + Cost::from(from.layer.abs_diff(self.goal.layer)) * self.graph.via_cost
    }

    /// An edge grows dearer as it fills, which spreads the wires before any overflows.
    #[inline]
    fn congestion_cost(&self, edge: Node) -> Cost {
        let Edge { capacity, demand, history } = self.graph.edges[edge as usize];
        let spare = capacity as f32 * SPARE_SHARE;
        if capacity == 0 {
            return GLOBAL_BLOCKED;
        } else if (demand as f32) < spare {
            return history as Cost;
        }
        let demand = demand + u32::from(self.own.binary_search(&edge).is_err());
        let fullness = (demand.min(capacity) as f32 - spare) / (capacity as f32 - spare);
        let overflow = (self.price * demand.saturating_sub(capacity)).min(GLOBAL_BLOCKED);
        (fullness * GLOBAL_FULL + history) as Cost + overflow
    }
}

impl Terrain for GcellTerrain<'_> {
    fn expand(&mut self, from: Reached, wave: &mut Wave) {
        let (graph, here) = (self.graph, self.graph.gcell(from.node));
        let layer = &graph.layers[usize::from(here.layer)];
        let mut offer = |to: Gcell, cost: Cost| {
            let step = Reached { node: graph.node(to), cost: from.cost + cost, tag: 0 };
            wave.offer(from.node, step, || self.estimate(to));
        };
        if layer.has_via_up {
            offer(Gcell { layer: here.layer + 1, ..here }, graph.via_cost);
        }
        if here.layer > 0 && graph.layers[usize::from(here.layer - 1)].has_via_up {
            offer(Gcell { layer: here.layer - 1, ..here }, graph.via_cost);
        }
        for (axis, by) in [(0, -1), (0, 1), (1, -1), (1, 1)].into_iter().filter(|_| layer.step > 0)
        {
            let mut to = here;
            to.at[axis] = here.at[axis].wrapping_add_signed(by);
            if to.at[axis] >= graph.counts[axis] {
            } else if axis == layer.along {
                offer(to, layer.step + self.congestion_cost(from.node.min(graph.node(to))));
            } else {
                offer(to, GLOBAL_STEP + GLOBAL_BLOCKED);
            }
        }
    }

    fn finish(&self, at: Reached) -> Option<Cost> {
        (at.node == self.graph.node(self.goal)).then_some(0)
    }
}
