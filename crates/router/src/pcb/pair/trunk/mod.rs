//! Searches a pair's centre line as one wide track, with its heading and its hand in the node.

mod ends;
mod layer_changes;
mod trail;

use rustc_hash::FxHashMap;
use tracelane_board::{LayerId, LayerSet, Nm, Point, Rect, ViaStyleId};
use tracelane_maze::{Cost, Node, Reached, Terrain, Wave};
use trail::Trail;

use crate::pcb::grid::{AREA, SIDE, STEPS};
use crate::pcb::pair_link::drafter::{BEND_SHORTENING, Drafter, Legs, along};
use crate::pcb::pair_link::gateway::Gateway;
use crate::pcb::piece::Piece;
use crate::pcb::search::{BLOCKED, CostMap, PLAIN, SearchContext};
use crate::tuning::{
    BUCKET_SHIFT, PAIR_BUDGET, PAIR_CORNER, PAIR_INFLATION, PAIR_VIA_FACTOR, UNITS_PER_PITCH,
};

/// States for each node of the cost map: eight headings and two hands.
const STATES: u32 = 16;
/// Set in the tag of a state that was reached through vias. The rest is the layer that it came from.
const CHANGED_LAYER: u8 = 128;
/// The state that all ways into a gateway lead to. No tile has it.
const ARRIVED: Node = 0;
/// Layer changes are tried at every so many nodes each way.
const CHANGE_STRIDE: i32 = 3;

/// A centre line from one gateway to another.
pub(super) struct Trunk {
    pub gateways: [usize; 2],
    /// The stretches between layer changes: the layer, and the nodes along it.
    pub stretches: Vec<(LayerId, Vec<Point>)>,
    /// The place and heading of each layer change.
    pub changes: Vec<(Point, usize)>,
}

#[derive(Clone, Copy)]
struct State {
    node: Node,
    heading: usize,
    positive_left: bool,
}

impl State {
    fn of(id: Node) -> Self {
        Self { node: id / STATES, heading: id as usize % 8, positive_left: id & 8 != 0 }
    }

    fn id(self) -> Node {
        self.node * STATES + self.heading as u32 + 8 * u32::from(self.positive_left)
    }
}

pub(super) struct TrunkSearch<'a> {
    context: &'a SearchContext<'a>,
    drafter: &'a Drafter<'a>,
    map: &'a mut CostMap,
    window: Rect,
    layers: LayerSet,
    via: Option<ViaStyleId>,
    gateways: [&'a [Gateway]; 2],
    trail: Trail<'a>,
    /// By state: the gateways that it leads into.
    goals: FxHashMap<Node, Vec<(Cost, usize)>>,
    target: Point,
    /// The expansions that are left for all its runs.
    budget: u64,
    /// By layer and hand: the least that the end costs, beyond the distance to `target`.
    least_ends: Vec<[Cost; 2]>,
    step_costs: Vec<[Cost; 8]>,
    /// How far a layer change reaches along the trunk on each side, and its vias across it.
    change_extent: (f64, f64),
    /// Gateways share most of their pieces.
    piece_costs: FxHashMap<Piece, Option<f64>>,
}

impl<'a> TrunkSearch<'a> {
    pub fn new(
        context: &'a SearchContext<'a>,
        drafter: &'a Drafter<'a>,
        gateways: [&'a [Gateway]; 2],
        map: &'a mut CostMap,
        window: Rect,
        target: Point,
    ) -> Self {
        let mut search = Self {
            context,
            drafter,
            map,
            window,
            target,
            budget: PAIR_BUDGET,
            layers: context.layers(),
            via: context.via(),
            gateways,
            trail: Trail::new(gateways[0]),
            goals: FxHashMap::default(),
            least_ends: vec![[Cost::MAX / 4; 2]; context.view.board.layers.len()],
            step_costs: Vec::new(),
            change_extent: context
                .via()
                .map_or((0.0, 0.0), |style| drafter.change_extent(context.layers(), style)),
            piece_costs: FxHashMap::default(),
        };
        let step = |(right, up): (i32, i32)| {
            Point::new(Nm::from(right) * context.grid.pitch, Nm::from(up) * context.grid.pitch)
        };
        let costs =
            |layer| STEPS.map(|to| search.units(context.view.costs.pair_track(layer, step(to))));
        search.step_costs = context.view.board.all_layers().iter().map(costs).collect();
        search
    }

    /// The cheapest trunk between the gateways of the two ends that `is_usable` picks.
    pub fn run(
        &mut self,
        wave: &mut Wave,
        is_usable: impl Fn(usize, usize) -> bool,
    ) -> Option<Trunk> {
        let gateways = self.gateways;
        wave.restart(BUCKET_SHIFT);
        self.goals.clear();
        for (index, gateway) in
            gateways[1].iter().enumerate().filter(|(index, _)| is_usable(1, *index))
        {
            for (state, cost) in self.entries(gateway) {
                // The trunk arrives against the gateway's heading, and so with the other hand.
                let arriving = State {
                    heading: (state.heading + 4) % 8,
                    positive_left: !state.positive_left,
                    ..state
                };
                self.goals.entry(arriving.id()).or_default().push((cost, index));
                let beyond = cost.saturating_sub(self.distance_left(state.node));
                let least = &mut self.least_ends[gateway.layer.index()]
                    [usize::from(arriving.positive_left)];
                *least = beyond.min(*least);
            }
        }
        let change = self.via_cost();
        let anywhere =
            [0, 1].map(|hand| self.least_ends.iter().map(|ends| ends[hand]).min().unwrap_or(0));
        self.least_ends
            .iter_mut()
            .for_each(|ends| *ends = [0, 1].map(|hand| ends[hand].min(anywhere[hand] + change)));

        for (index, gateway) in
            gateways[0].iter().enumerate().filter(|(index, _)| is_usable(0, *index))
        {
            for (state, cost) in self.entries(gateway) {
                if anywhere[usize::from(state.positive_left)] < Cost::MAX / 4
                    && wave.cost_of(state.id()).is_none_or(|known| cost < known)
                {
                    wave.seed(state.id(), cost, 0, self.estimate(state));
                    self.trail.start(state.id(), index);
                }
            }
        }
        let before = wave.expansions();
        let found = wave.spread(self, self.budget);
        self.budget = self.budget.saturating_sub(wave.expansions() - before);
        let steps = wave.trace_back(wave.parent_of(found?.node));
        let mut trunk = Trunk {
            gateways: [self.trail.gateway(steps[0].node), self.arrival(&steps)?.1],
            stretches: Vec::new(),
            changes: Vec::new(),
        };
        let mut last = Point::default();
        for step in &steps {
            let state = State::of(step.node);
            let at = self.map.position(&self.context.grid, state.node);
            if step.tag >= CHANGED_LAYER {
                trunk.changes.push((last.towards(at, 0.5), state.heading));
            }
            match trunk.stretches.last_mut().filter(|_| step.tag < CHANGED_LAYER) {
                Some((_, points)) => points.push(at),
                None => trunk.stretches.push((self.layer_of(state.node), vec![at])),
            }
            last = at;
        }
        let elbow = |end: usize, step: &Reached| {
            let (state, gateway) = (State::of(step.node), &gateways[end][trunk.gateways[end]]);
            let (at, heading) =
                (self.map.position(&self.context.grid, state.node), (state.heading + 4 * end) % 8);
            gateway.elbow(at, heading, self.drafter.sections[gateway.layer.index()].offset)
        };
        let elbows = [elbow(0, steps.first()?)?, elbow(1, steps.last()?)?];
        trunk.stretches.first_mut()?.1.insert(0, elbows[0]);
        trunk.stretches.last_mut()?.1.push(elbows[1]);
        Some(trunk)
    }

    /// Whether each track at `state` keeps its distance from the other net's half of `legs`.
    #[inline]
    fn clears(&self, state: State, legs: &Legs) -> bool {
        let at = self.map.position(&self.context.grid, state.node);
        !legs.bounds.contains(at) || {
            let layer = self.layer_of(state.node);
            let aside =
                along(state.heading, 0.0, self.drafter.positive_offset(layer, state.positive_left));
            self.drafter.passes(legs, [at; 2], aside, layer)
        }
    }

    fn is_apart_from_trail(&self, state: Node, legs: &Legs) -> bool {
        let mut near =
            self.trail.legs_behind(state).filter(|behind| behind.bounds.intersects(legs.bounds));
        near.all(|behind| self.drafter.can_coexist(legs, behind))
    }

    fn units(&self, length: f64) -> Cost {
        (length * UNITS_PER_PITCH / self.context.view.grid.pitch as f64 + 0.5) as Cost
    }

    fn via_cost(&self) -> Cost {
        self.units(PAIR_VIA_FACTOR * self.context.view.costs.pair_via())
    }

    fn layer_of(&self, node: Node) -> LayerId {
        LayerId(self.map.slots[node as usize / AREA].sheet)
    }

    /// The column and row of a node, over the whole grid.
    #[inline]
    fn lines_of(&self, node: Node) -> (i32, i32) {
        let (tile, local) = (self.map.slots[node as usize / AREA].at, node as usize % AREA);
        (tile.0 * SIDE as i32 + (local % SIDE) as i32, tile.1 * SIDE as i32 + (local / SIDE) as i32)
    }

    /// The node at a column and row, unless it is blocked or beyond the window.
    fn node_at(&mut self, (column, row): (i32, i32), layer: LayerId) -> Option<Node> {
        let (side, grid) = (SIDE as i32, &self.context.grid);
        let tile = (column.div_euclid(side), row.div_euclid(side));
        if column < 0
            || row < 0
            || !grid.extent(tile).intersects(self.window)
            || !grid.extent(tile).intersects(grid.area)
        {
            return None;
        }
        let node = self.map.slot(self.context, tile, layer.0) * AREA as u32
            + (row % side * side + column % side) as u32;
        (self.map.toll(node) != BLOCKED).then_some(node)
    }

    #[inline]
    fn distance_left(&self, node: Node) -> Cost {
        let (grid, (column, row)) = (&self.context.grid, self.lines_of(node));
        let offset = grid.area.min
            + Point::new(Nm::from(column) * grid.pitch, Nm::from(row) * grid.pitch)
            - self.target;
        let (x, y) = (offset.x.abs(), offset.y.abs());
        self.units(x.max(y) as f64 + 0.41 * x.min(y) as f64)
    }

    #[inline]
    fn estimate(&self, state: State) -> Cost {
        let end =
            self.least_ends[self.layer_of(state.node).index()][usize::from(state.positive_left)];
        (self.distance_left(state.node) as f32 * PAIR_INFLATION) as Cost + end
    }

    /// The node one step along `heading` from `from`, and what the step costs.
    #[inline(always)]
    fn step(&mut self, from: Node, layer: LayerId, heading: usize) -> Option<(Node, Cost)> {
        let cell = self.map.cells[1][from as usize];
        if cell.moves >> heading & 1 == 0 {
            return None;
        }
        let graze =
            if cell.grazed >> heading & 1 == 1 { self.context.overlap.price()? } else { 0.0 };
        let ((column, row), (right, up)) = (self.lines_of(from), STEPS[heading]);
        let (across, down) = (column % SIDE as i32 + right, row % SIDE as i32 + up);
        let node = if (0..SIDE as i32).contains(&across) && (0..SIDE as i32).contains(&down) {
            Some(from.wrapping_add_signed(up * SIDE as i32 + right))
                .filter(|&node| self.map.toll(node) != BLOCKED)
        } else {
            self.node_at((column + right, row + up), layer)
        }?;
        let toll = Cost::from(self.map.toll(node)) + (graze * f32::from(PLAIN)) as Cost;
        Some((node, toll * self.step_costs[layer.index()][heading] / Cost::from(PLAIN)))
    }

    /// A bend is followed by as many steps as its inner track needs before the next.
    fn offer_steps(&mut self, from: Reached, wave: &mut Wave) {
        let (state, grid) = (State::of(from.node), self.context.grid);
        let layer = self.layer_of(state.node);
        let corner = self.units(PAIR_CORNER * grid.natural_pitch as f64);
        let after_bend =
            (BEND_SHORTENING * self.drafter.sections[layer.index()].offset) as Nm / grid.pitch + 1;
        for (turn, steps, extra) in [(0, 1, 0), (1, after_bend, corner), (7, after_bend, corner)] {
            let heading = (state.heading + turn) % 8;
            let walked = (0..steps).try_fold((state.node, from.cost + extra), |(node, cost), _| {
                self.step(node, layer, heading).map(|(next, step)| (next, cost + step))
            });
            let Some((node, cost)) = walked else { continue };
            let next = State { node, heading, ..state };
            wave.offer(from.node, Reached { node: next.id(), cost, tag: 0 }, || {
                self.estimate(next)
            });
        }
    }
}

impl Terrain for TrunkSearch<'_> {
    fn expand(&mut self, from: Reached, wave: &mut Wave) {
        let (state, has_changed_layer) = (State::of(from.node), from.tag >= CHANGED_LAYER);
        self.trail.follow(wave.parent_of(from.node), from.node);
        if !self.trail.legs_behind(from.node).all(|legs| self.clears(state, legs)) {
            return;
        }
        if has_changed_layer {
            let Some(legs) = self.sound_change(from, wave) else { return };
            self.trail.change_layer(from.node, legs);
        }
        if !has_changed_layer
            && self.goals.contains_key(&from.node)
            && let Some((cost, _)) = self.arrival(&wave.trace_back(from.node))
        {
            wave.offer(from.node, Reached { node: ARRIVED, cost: from.cost + cost, tag: 0 }, || 0);
        }
        self.map.work += 1;
        self.offer_steps(from, wave);
        let (column, row) = self.lines_of(state.node);
        if let Some(style) = self.via.filter(|_| {
            column % CHANGE_STRIDE == 0 && row % CHANGE_STRIDE == 0 && !has_changed_layer
        }) {
            self.offer_layer_changes(from, style, wave);
        }
    }

    fn finish(&self, at: Reached) -> Option<Cost> {
        (at.node == ARRIVED).then_some(0)
    }

    fn cancelled(&self) -> bool {
        self.context.view.observer.should_stop()
    }
}
