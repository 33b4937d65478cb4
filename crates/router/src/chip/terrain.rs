//! The tracks as the wave sees them: which steps there are, and what they cost.

use tracelane_maze::{Cost, Node, Reached, Terrain, Wave};

use super::axis::{DOWN, EAST, NO_LINE, NORTH, UP};
use super::corridor::Corridor;
use super::grid::Vertex;
use super::occupancy::Steps;
use super::store::Store;
use super::target::Target;
use super::tile::TILE_SIDE;
use super::tuning::{HISTORY, PITCH, PLAIN};
use super::window::Window;
use crate::Observer;

/// [`Steps::mark`]: the node is in the growing tree, in another part of the net, or at a goal's
/// access point.
pub(super) const IN_TREE: u8 = 1;
pub(super) const IN_OTHER_PART: u8 = 2;
pub(super) const AT_ACCESS_POINT: u8 = 4;

/// A label's tag says that the last via led up or down, and in its other bits how much further the
/// path must run before a via may lead back: the two cuts need their spacing.
const CAME_UP: u8 = 0x80;
const RUN_UNIT: Cost = PITCH / 16;

/// The wave's number for a node of the window. The next number stands for the vias from that node.
/// Most are never taken, so the layers that they lead to are not looked at until their turn has come.
#[inline(always)]
pub(super) fn label_of(node: Node) -> Node {
    2 * node
}

#[inline(always)]
pub(super) fn node_of(label: Node) -> Node {
    label / 2
}

/// What other nets' wiring and past conflicts cost.
#[derive(Clone, Copy)]
pub(super) struct Penalties {
    /// For each piece that a step comes too close to; `None` forbids the step.
    pub overlap: Option<Cost>,
    pub history: Cost,
}

impl Penalties {
    pub fn at_price(price: Option<f32>) -> Self {
        Self {
            overlap: price.map(|price| (price * PITCH as f32) as Cost),
            history: price.map_or(0, |_| HISTORY),
        }
    }

    #[inline]
    pub fn of(self, taken: bool, history: u8) -> Option<Cost> {
        let past = self.history * Cost::from(history);
        if taken { self.overlap.map(|price| price + 2 * past) } else { Some(past) }
    }
}

pub(super) struct Tracks<'a, 'b> {
    pub store: &'a Store<'b>,
    pub window: &'a mut Window,
    pub corridor: &'a Corridor,
    pub penalties: Penalties,
    pub target: Target,
    /// The nodes marked [`AT_ACCESS_POINT`], and what it costs to finish at each.
    pub access_points: &'a [(Node, Cost)],
    pub observer: &'a dyn Observer,
}

impl Tracks<'_, '_> {
    #[inline(always)]
    fn penalty(&self, steps: &Steps, way: usize) -> Option<Cost> {
        let occupancy = steps.occupancy[way];
        if occupancy.is_blocked() {
            None
        } else {
            self.penalties.of(occupancy.is_taken(), steps.history[way])
        }
    }

    #[inline(always)]
    fn offer_wires(
        &mut self,
        from: Reached,
        vertex: Vertex,
        scaled: [Cost; 2],
        axis: usize,
        factor: Cost,
        wave: &mut Wave,
    ) {
        let grid_layer = self.store.grid.layer_of(vertex);
        let (lines, line) = (&grid_layer.axes[axis].lines, vertex.at[axis]);
        let stride = [1, TILE_SIDE as Node][axis];
        for forwards in [false, true] {
            let next = if forwards { line + 1 } else { line.wrapping_sub(1) };
            let Some(reached) = lines.get(next as usize) else { continue };
            let node = if (next ^ line) >= TILE_SIDE as u32 {
                let mut beyond = vertex;
                beyond.at[axis] = next;
                self.window.node(self.store, beyond)
            } else if forwards {
                from.node + stride
            } else {
                from.node - stride
            };
            let lower_end = if forwards { from.node } else { node };
            let Some(penalty) = self.penalty(&self.window.steps[lower_end as usize], axis) else {
                continue;
            };
            let length = reached.scaled.abs_diff(scaled[axis]);
            let run = Cost::from(from.tag & !CAME_UP).saturating_sub(length / RUN_UNIT) as u8;
            let step = Reached {
                node: label_of(node),
                cost: from.cost + length * factor / PLAIN + penalty,
                tag: from.tag & CAME_UP | run,
            };
            wave.offer(label_of(from.node), step, || {
                let mut at = scaled;
                at[axis] = reached.scaled;
                self.target.estimate(at, vertex.layer, grid_layer.along())
            });
        }
    }

    /// How many vias that count towards a stack the path to `node` has just taken.
    #[cold]
    fn stack_at(&self, mut node: Node, wave: &Wave) -> usize {
        for height in 0.. {
            let parent = node_of(wave.parent_of(label_of(node)));
            let [from, to] = [parent, node].map(|node| self.window.vertex(node).layer);
            if from == to
                || self.store.grid.layers[usize::from(from.min(to))].tallest_stack.is_none()
            {
                return height;
            }
            node = parent;
        }
        0
    }

    #[inline(always)]
    fn offer_via(
        &mut self,
        from: Reached,
        to: Vertex,
        scaled: [Cost; 2],
        upwards: bool,
        wave: &mut Wave,
    ) {
        let (own, other) = if upwards { (UP, DOWN) } else { (DOWN, UP) };
        let here = self.window.steps[from.node as usize];
        let leads_back = from.tag & !CAME_UP > 0 && (from.tag & CAME_UP == 0) == upwards;
        if to.at.contains(&NO_LINE) || here.occupancy[own].is_blocked() || leads_back {
            return;
        }
        let node = self.window.node(self.store, to);
        let there = &self.window.steps[node as usize];
        let history = if upwards { here.history[UP] } else { there.history[UP] };
        let penalty = self
            .penalties
            .of(here.occupancy[own].is_taken() | there.occupancy[other].is_taken(), history);
        let Some(penalty) = penalty.filter(|_| !there.occupancy[other].is_blocked()) else {
            return;
        };
        let grid = self.store.grid;
        let below = &grid.layers[usize::from(to.layer - u8::from(upwards))];
        if below.tallest_stack.is_some_and(|most| self.stack_at(from.node, wave) >= most) {
            return;
        }
        let run = below.cut_pitch.div_ceil(RUN_UNIT);
        let tag = run.min((!CAME_UP).into()) as u8 | if upwards { CAME_UP } else { 0 };
        let step =
            Reached { node: label_of(node), cost: from.cost + self.target.via_cost + penalty, tag };
        wave.offer(label_of(from.node), step, || {
            self.target.estimate(scaled, to.layer, grid.layer_of(to).along())
        });
    }
}

impl Terrain for Tracks<'_, '_> {
    #[inline]
    fn expand(&mut self, from: Reached, wave: &mut Wave) {
        let (label, from) = (from.node, Reached { node: node_of(from.node), ..from });
        let vertex = self.window.vertex(from.node);
        let grid = self.store.grid;
        let (grid_layer, [x, y]) = (grid.layer_of(vertex), grid.lines_at(vertex));
        let scaled = [x.scaled, y.scaled];
        let beyond = |side: usize| Vertex {
            layer: if side == 0 { vertex.layer + 1 } else { vertex.layer.wrapping_sub(1) },
            at: [x.through[side], y.through[side]],
        };
        if label != label_of(from.node) {
            self.offer_via(from, beyond(0), scaled, true, wave);
            return self.offer_via(from, beyond(1), scaled, false, wave);
        }
        let Some(here) = self.corridor.factor(x.cell, y.cell, vertex.layer) else { return };
        let occupancy = self.window.steps[from.node as usize].occupancy;
        let by_via = |to: Vertex, way: usize| {
            let is_open = !to.at.contains(&NO_LINE) && !occupancy[way].is_blocked();
            if is_open {
                self.target.estimate(scaled, to.layer, grid.layer_of(to).along())
            } else {
                Cost::MAX
            }
        };
        let least = by_via(beyond(0), UP).min(by_via(beyond(1), DOWN));
        if least < Cost::MAX {
            wave.offer(label, Reached { node: label + 1, ..from }, || self.target.via_cost + least);
        }
        let factor = |axis: usize| grid_layer.factors[axis] * here / PLAIN;
        if factor(EAST) > 0 {
            self.offer_wires(from, vertex, scaled, EAST, factor(EAST), wave);
        }
        if factor(NORTH) > 0 {
            self.offer_wires(from, vertex, scaled, NORTH, factor(NORTH), wave);
        }
    }

    #[inline]
    fn finish(&self, at: Reached) -> Option<Cost> {
        let node = Some(node_of(at.node)).filter(|&node| label_of(node) == at.node)?;
        match self.window.steps[node as usize].mark {
            mark if mark & IN_OTHER_PART != 0 => Some(0),
            mark if mark & AT_ACCESS_POINT != 0 => self
                .access_points
                .iter()
                .filter(|access| access.0 == node)
                .map(|access| access.1)
                .min(),
            _ => None,
        }
    }

    fn cancelled(&self) -> bool {
        self.observer.should_stop()
    }
}
