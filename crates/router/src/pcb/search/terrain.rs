//! One search: the cost map as a terrain for the wavefront, and the path that comes of it.

use tracelane_board::{LayerId, LayerSet, Nm, Point, Rect};
use tracelane_maze::{Cost, Node, Reached, Terrain, Wave};

use super::access::Access;
use super::context::SearchContext;
use super::cost_map::{BLOCKED, CostMap, OUTSIDE, PLAIN, UNLINKED, VIA_LINK};
use super::heuristic::Heuristic;
use super::landing::{Landing, On};
use crate::Angles;
use crate::pcb::grid::{AREA, SIDE, STEPS, TileAt};
use crate::pcb::grid::{Sheet, VIA_SHEET, is_via_sheet};
use crate::pcb::job::{Face, is_large};
use crate::pcb::route::{Corner, Step, reverse};
use crate::tuning::{
    BUCKET_SHIFT, MEETING_PATIENCE, PARTIAL_VIA_FACTOR, UNITS_PER_PITCH, VIA_TOLL_LENGTH,
};

/// The tag of a node that was not reached by a step; steps are tagged with their direction.
const NO_DIRECTION: u8 = 8;
/// Set in the tag of a step at neck width.
const NECKED: u8 = 16;

/// By node of a tile and direction: the link to follow, and the node that is reached there.
static NEIGHBOURS: [[(u8, u8); 8]; AREA] = {
    let mut table = [[(0, 0); 8]; AREA];
    let mut entry = 0;
    while entry < AREA * 8 {
        let (node, (right, up), side) = (entry / 8, STEPS[entry % 8], SIDE as i32);
        let (x, y) = (node as i32 % side + right + side, node as i32 / side + up + side);
        table[node][entry % 8] =
            ((y / side * 3 + x / side) as u8, (y % side * side + x % side) as u8);
        entry += 1;
    }
    table
};

/// What a search is to do.
pub(super) struct Query<'a> {
    pub sources: &'a [Landing<'a>],
    pub targets: &'a [Landing<'a>],
    pub window: Rect,
    /// Paths that cost more, as a length, are of no interest.
    pub ceiling: f64,
    pub budget: u64,
    /// The weight on the estimate. Above 1, searches are quicker and paths a little worse.
    pub inflation: f32,
    /// If there is one, a path may also end anywhere outside this.
    pub enclosure: Option<Rect>,
    /// The seeds of the map's opposite wave, if it has one. A path may also end by meeting that.
    pub opposite_seeds: &'a [Access],
}

/// A path from a source to a target, without the stubs at its ends.
pub(super) struct Path {
    pub corners: Vec<Corner>,
    pub start: Access,
    /// `None` if it only leads out of the enclosure.
    pub end: Option<Access>,
    /// Whether `end` is a seed of the opposite wave, rather than a target.
    pub has_met: bool,
}

/// Why there is no path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Failure {
    /// The wave died out by itself.
    Enclosed,
    /// The wave died out, but had met the edge of the window.
    Confined,
    OverBudget,
}

/// One kind of via that a search may place.
#[derive(Clone, Copy)]
struct ViaChoice {
    /// The layers that it joins, and those of them that it may lead to.
    span: LayerSet,
    useful: LayerSet,
    cost: Cost,
}

pub(super) struct Search<'a> {
    map: &'a mut CostMap,
    context: &'a SearchContext<'a>,
    query: &'a Query<'a>,
    heuristic: Heuristic,
    /// By layer and direction.
    step_costs: Vec<[Cost; 8]>,
    /// By the tag of the last step, and direction.
    turn_costs: [[Cost; 8]; 16],
    /// By the tag of the last step: a bit for each direction that may follow.
    onward: [[u8; 16]; 2],
    /// By sheet, from the last: the through via, and then the others.
    vias: Vec<ViaChoice>,
    /// How far apart two vias of one path must stand, if anything could draw them together.
    via_spacing: Option<f64>,
    graze_toll: Option<Cost>,
    inflation: Cost,
    ceiling: Cost,
    met_window: bool,
}

impl<'a> Search<'a> {
    pub fn new(map: &'a mut CostMap, context: &'a SearchContext<'a>, query: &'a Query<'a>) -> Self {
        let SearchContext { view, job, grid, .. } = context;
        let units = |length: f64| (length * UNITS_PER_PITCH / view.grid.pitch as f64 + 0.5) as Cost;
        let step = |(right, up): (i32, i32)| {
            Point::new(Nm::from(right) * grid.pitch, Nm::from(up) * grid.pitch)
        };
        let step_costs = view
            .board
            .all_layers()
            .iter()
            .map(|layer| STEPS.map(|to| units(view.costs.track(layer, step(to)))));
        let eighths = |last: usize, next: usize| {
            if last < 8 { last.abs_diff(next).min(8 - last.abs_diff(next)) } else { 0 }
        };
        let turn_cost = |eighths: usize| units(view.costs.corner * [0.0, 1.0, 3.0][eighths.min(2)]);
        let allowed = if view.options.angles == Angles::Square { 0b0101_0101 } else { u8::MAX };
        let onward = |last: usize, sharpest: usize| {
            (0..8)
                .filter(|&next| eighths(last, next) <= sharpest)
                .map(|next| 1_u8 << next)
                .sum::<u8>()
        };
        let islands = query.targets.iter().chain(query.sources).filter(|end| end.is_island());
        let reachable = islands.fold(context.layers(), |layers, island| layers | island.layers);
        let styles = || context.via().into_iter().chain(job.sizes.partial_vias.iter().copied());
        let choice = |(index, style)| {
            let layers = job.owner.via_aperture(view.board, style).layers;
            let span = if (layers & reachable).len() > 1 { layers } else { LayerSet::NONE };
            let cost = view.costs.via(job) * if index == 0 { 1.0 } else { PARTIAL_VIA_FACTOR };
            ViaChoice { span, useful: span & reachable, cost: units(cost) }
        };
        let has_spans = !job.sizes.partial_vias.is_empty();
        let via = context.via().map(|style| job.owner.via_aperture(view.board, style));
        map.search += 1;
        Self {
            map,
            context,
            query,
            heuristic: Heuristic::new(query.targets, view.grid.pitch, units(view.costs.via(job))),
            step_costs: step_costs.collect(),
            turn_costs: std::array::from_fn(|last| {
                std::array::from_fn(|next| turn_cost(eighths(last, next)))
            }),
            onward: [if allowed == u8::MAX { 1 } else { 2 }, 2]
                .map(|sharpest| std::array::from_fn(|last| onward(last, sharpest) & allowed)),
            vias: styles().enumerate().map(choice).collect(),
            via_spacing: via
                .filter(|_| has_spans || !view.board.rules.floors.physical.is_empty())
                .and_then(|via| Some((view.copper.spacing_between(&via, &via)?, via.radius)))
                .filter(|&(spacing, radius)| has_spans || spacing > 2 * Nm::from(radius))
                .map(|(spacing, _)| spacing as f64),
            graze_toll: context.overlap.price().map(|price| (price * f32::from(PLAIN)) as Cost),
            inflation: (query.inflation * 16.0) as Cost,
            ceiling: units(query.ceiling).min(Cost::MAX / 2),
            met_window: false,
        }
    }

    /// Fills in the wave's `seeds`, which are of use even if it fails.
    pub fn run(mut self, wave: &mut Wave, seeds: &mut Vec<Access>) -> Result<Path, Failure> {
        wave.restart(BUCKET_SHIFT);
        let starts = self.starts();
        for start in starts {
            let cost = start.cost + self.entry_cost(start.node);
            if wave.cost_of(start.node).is_none_or(|known| cost < known) {
                wave.seed(
                    start.node,
                    cost,
                    NO_DIRECTION,
                    self.weighted(self.map.cells[0][start.node as usize].estimate),
                );
                seeds.push(start);
            }
        }
        let (before, budget) = (wave.expansions(), self.query.budget);
        let Some(found) = wave.spread(&mut self, budget) else {
            return Err(match (wave.expansions() - before > budget, self.met_window) {
                (true, _) => Failure::OverBudget,
                (false, true) => Failure::Confined,
                (false, false) => Failure::Enclosed,
            });
        };
        let half = |wave: &Wave, seeds: &[Access]| {
            let steps = wave.trace_back(found.node);
            let seed = seeds.iter().rfind(|seed| seed.node == steps[0].node);
            Ok((corners(self.context, self.map, &steps), *seed.ok_or(Failure::Enclosed)?))
        };
        let (mut corners, start) = half(wave, seeds)?;
        let end = self.goal_at(found.node).copied();
        if end.is_some() || self.opposite_cost(found.node).is_none() {
            return Ok(Path { corners, start, end, has_met: false });
        }
        let (mut rest, end) = half(&self.map.opposite, self.query.opposite_seeds)?;
        reverse(&mut rest);
        corners.extend(&rest[1..]);
        Ok(Path { corners, start, end: Some(end), has_met: true })
    }

    /// What the opposite wave has paid to get to `node`, which is the true cost of the rest of the way.
    #[inline(always)]
    fn opposite_cost(&self, node: Node) -> Option<Cost> {
        self.query.opposite_seeds.first()?;
        self.map.opposite.cost_of(node)
    }

    fn starts(&mut self) -> Vec<Access> {
        let (mut starts, grid, query) = (Vec::new(), self.context.grid, self.query);
        for (source, index) in query.sources.iter().zip(0..) {
            let Some(zone) = source.bounds.grown(grid.pitch * 2).intersection(query.window) else {
                continue;
            };
            let layers = source.layers
                & if source.is_island() { LayerSet::ALL } else { self.context.layers() };
            for at in grid.tiles_over(zone) {
                let middle = grid.extent(at).centre();
                if source.line().is_some()
                    && source.nearest(middle).distance(middle) > grid.tile_size() as f64 * 0.75
                {
                    continue;
                }
                if self.is_idle_part_of(source, grid.extent(at)) {
                    continue;
                }
                for layer in layers.iter() {
                    let slot = self.open(at, layer.0);
                    self.map.find_access(self.context, slot, (index, source), &mut starts);
                }
            }
        }
        starts
    }

    /// Whether `source` is a large pad from which no path need start in `tile`. Paths start at its rim,
    /// or above a target, so its size costs nothing.
    fn is_idle_part_of(&self, source: &Landing, tile: Rect) -> bool {
        let (On::Site(_, Face::Pad { solid, .. }), true) = (source.on, is_large(source.bounds))
        else {
            return false;
        };
        let (middle, size) = (tile.centre(), self.context.grid.tile_size());
        let (targets, near) = (self.query.targets.iter(), 2.0 * size as f64);
        let distance = |target: &Landing| middle.distance(target.nearest(middle));
        let is_above_target = targets.clone().any(|target| {
            !target.is_island() && !is_large(target.bounds) && distance(target) < near
        });
        let is_in_reach =
            targets.clone().any(|target| target.bounds.distance(tile) - near < self.query.ceiling);
        let is_inside =
            tile.grown(size).corners().into_iter().all(|corner| solid.gap_to_point(corner) <= 0.0);
        !is_in_reach || solid.gap_to_point(middle) > size as f64 || is_inside && !is_above_target
    }

    /// The slot of a tile, made ready for this search.
    fn open(&mut self, at: TileAt, sheet: Sheet) -> u32 {
        let slot = self.map.slot(self.context, at, sheet);
        let entry = &mut self.map.slots[slot as usize];
        if entry.search != self.map.search {
            entry.search = self.map.search;
            entry.links = [UNLINKED; 10];
            entry.links[4] = slot;
            if !is_via_sheet(sheet) {
                self.heuristic.estimate(self.context, self.map, slot);
                self.mark_goals(slot);
            }
        }
        slot
    }

    #[cold]
    fn link(&mut self, slot: usize, link: usize) -> u32 {
        let (from, sheet) = (self.map.slots[slot].at, self.map.slots[slot].sheet);
        let at = (from.0 + link as i32 % 3 - 1, from.1 + link as i32 / 3 - 1);
        let (grid, window) = (&self.context.grid, self.query.window);
        let next = if link == VIA_LINK {
            self.open(from, VIA_SHEET)
        } else if !grid.extent(at).intersects(grid.area) {
            OUTSIDE
        } else if !grid.extent(at).intersects(window) {
            self.met_window = true;
            OUTSIDE
        } else {
            self.open(at, sheet)
        };
        self.map.slots[slot].links[link] = next;
        next
    }

    fn mark_goals(&mut self, slot: u32) {
        let mut goals = std::mem::take(&mut self.map.slots[slot as usize].goals);
        goals.clear();
        let zone = self
            .context
            .grid
            .extent(self.map.slots[slot as usize].at)
            .grown(2 * self.context.grid.pitch);
        for (target, index) in self.query.targets.iter().zip(0..) {
            if target.bounds.intersects(zone) {
                self.map.find_access(self.context, slot, (index, target), &mut goals);
            }
        }
        let entry = &mut self.map.slots[slot as usize];
        entry.is_goal.fill(0);
        for local in goals.iter().map(|goal| goal.node as usize % AREA) {
            entry.is_goal[local / 64] |= 1 << (local % 64);
        }
        entry.goals = goals;
    }

    fn goal_at(&self, node: Node) -> Option<&Access> {
        let goals = &self.map.slots[node as usize / AREA].goals;
        goals.iter().filter(|goal| goal.node == node).min_by_key(|goal| goal.cost)
    }

    #[inline(always)]
    fn weighted(&self, estimate: Cost) -> Cost {
        ((u64::from(estimate) * u64::from(self.inflation)) >> 4) as Cost
    }

    /// What it costs, beyond length, to start at a node or arrive there by a via.
    fn entry_cost(&self, node: Node) -> Cost {
        Cost::from(self.map.toll(node) - PLAIN) * self.step_costs[0][0] / Cost::from(PLAIN)
    }

    #[inline(always)]
    fn linked(&mut self, slot: usize, link: usize) -> u32 {
        match self.map.slots[slot].links[link] {
            UNLINKED => self.link(slot, link),
            next => next,
        }
    }

    #[inline(always)]
    fn step<const WIDTH: usize>(&mut self, from: Reached, sheet: Sheet, wave: &mut Wave) {
        let (slot, local) = (from.node as usize / AREA, from.node as usize % AREA);
        let cell = self.map.cells[WIDTH][from.node as usize];
        let last = usize::from(from.tag % NECKED);
        // In the open a diagonal always beats a right angle, so those are not tried.
        let cramped = (cell.moves != u8::MAX) | (cell.grazed != 0);
        let mut moves = cell.moves & self.onward[usize::from(cramped)][last];
        if self.graze_toll.is_none() {
            moves &= !cell.grazed;
        }
        let (steps, turns) = (self.step_costs[usize::from(sheet)], self.turn_costs[last]);
        let graze_toll = self.graze_toll.unwrap_or(0);
        while moves != 0 {
            let direction = moves.trailing_zeros() as usize % 8;
            moves &= moves - 1;
            let (link, next) = NEIGHBOURS[local][direction];
            let node = self.linked(slot, link.into()) * AREA as u32 + u32::from(next);
            let toll = self.map.cells[WIDTH][node as usize].toll;
            if toll == BLOCKED {
                continue;
            }
            let toll = Cost::from(toll) + Cost::from(cell.grazed >> direction & 1) * graze_toll;
            let cost = from.cost + toll * steps[direction] / Cost::from(PLAIN) + turns[direction];
            let tag = direction as u8 | (WIDTH as u8 * NECKED);
            wave.offer(from.node, Reached { node, cost, tag }, || {
                self.weighted(self.map.cells[0][node as usize].estimate)
            });
        }
    }

    /// Whether the path to `node` has a via within `spacing` of it.
    #[cold]
    fn follows_via(&self, node: Node, spacing: f64, wave: &Wave) -> bool {
        let place = |node: Node| self.map.position(&self.context.grid, node);
        let earlier = |&node: &Node| Some(wave.parent_of(node)).filter(|&parent| parent != node);
        // A via may be nudged by up to a pitch.
        let reach = spacing + 2.0 * self.context.grid.pitch as f64;
        let mut near = std::iter::successors(Some(node), earlier)
            .take_while(|&other| place(other).distance(place(node)) < reach);
        near.any(|other| is_via_sheet(self.map.slots[other as usize / AREA].sheet))
    }

    /// A via is a node of its own, so that its tile and the other layers are only looked at once
    /// the wave has found nothing cheaper.
    fn cross_via(&mut self, from: Reached, wave: &mut Wave) {
        let slot = from.node / AREA as u32;
        let Some(toll) = self.map.via_toll(self.context, from.node) else {
            return;
        };
        let extra = Cost::from(toll - PLAIN) * (VIA_TOLL_LENGTH * UNITS_PER_PITCH) as Cost
            / Cost::from(PLAIN);
        let choice = self.vias[usize::from(VIA_SHEET - self.map.slots[slot as usize].sheet)];
        for layer in choice.useful.without(LayerSet::only(LayerId(from.tag))).iter() {
            let node = self.open(self.map.slots[slot as usize].at, layer.0) * AREA as u32
                + from.node % AREA as u32;
            if self.map.toll(node) != BLOCKED {
                let step = Reached {
                    node,
                    cost: from.cost + extra + self.entry_cost(node),
                    tag: NO_DIRECTION,
                };
                wave.offer(from.node, step, || {
                    self.weighted(self.map.cells[0][node as usize].estimate)
                });
            }
        }
    }
}

impl Terrain for Search<'_> {
    #[inline(always)]
    fn expand(&mut self, from: Reached, wave: &mut Wave) {
        let slot = from.node as usize / AREA;
        let (sheet, via_left) = (self.map.slots[slot].sheet, self.map.slots[slot].via_left);
        if is_via_sheet(sheet) {
            return self.cross_via(from, wave);
        }
        let estimate = self.map.cells[0][from.node as usize].estimate;
        if from.cost + estimate > self.ceiling {
            return;
        }
        self.step::<0>(from, sheet, wave);
        if self.context.mode.width_count() > 1 {
            self.step::<1>(from, sheet, wave);
        }
        let estimate = estimate.saturating_sub(via_left);
        for index in 0..self.vias.len() {
            let (ViaChoice { span, .. }, cost) =
                (self.vias[index], from.cost + self.vias[index].cost);
            if cost + estimate <= self.ceiling
                && span.contains(LayerId(sheet))
                && self
                    .via_spacing
                    .is_none_or(|spacing| !self.follows_via(from.node, spacing, wave))
            {
                let vias = match index {
                    0 => self.linked(slot, VIA_LINK),
                    _ => self.open(self.map.slots[slot].at, VIA_SHEET - index as Sheet),
                };
                let node = vias * AREA as u32 + from.node % AREA as u32;
                if self.map.cells[0][node as usize].toll != BLOCKED {
                    wave.offer(from.node, Reached { node, cost, tag: sheet }, || {
                        self.weighted(estimate)
                    });
                }
            }
        }
    }

    #[inline(always)]
    fn finish(&self, at: Reached) -> Option<Cost> {
        let (slot, local) = (&self.map.slots[at.node as usize / AREA], at.node as usize % AREA);
        let is_goal = slot.is_goal[local / 64] >> (local % 64) & 1 == 1;
        if is_goal {
            return self.goal_at(at.node).map(|goal| goal.cost);
        }
        if at.tag == NO_DIRECTION || is_via_sheet(slot.sheet) {
            return None;
        }
        self.opposite_cost(at.node).or_else(|| {
            let place = || self.map.position(&self.context.grid, at.node);
            self.query.enclosure.filter(|enclosure| !enclosure.contains(place()))?;
            Some(self.weighted(self.map.cells[0][at.node as usize].estimate))
        })
    }

    fn patience(&self) -> u64 {
        if self.query.opposite_seeds.is_empty() { u64::MAX } else { MEETING_PATIENCE }
    }

    fn cancelled(&self) -> bool {
        self.context.view.observer.should_stop()
    }
}

/// The nodes of a path as the corners of a wire.
fn corners(context: &SearchContext, map: &CostMap, steps: &[Reached]) -> Vec<Corner> {
    let sheet = |step: &Reached| map.slots[step.node as usize / AREA].sheet;
    let mut corners: Vec<Corner> = Vec::with_capacity(steps.len() + 2);
    for (index, step) in steps.iter().enumerate() {
        let at = map.position(&context.grid, step.node);
        let corner = |on: &Reached| {
            let layer = LayerId(sheet(on));
            let stepped = on.tag != NO_DIRECTION;
            let toll = |width: usize| {
                map.cells[width].get(on.node as usize).map_or(BLOCKED, |cell| cell.toll)
            };
            let necked = if stepped { on.tag >= NECKED } else { toll(1) < toll(0) };
            Corner::line(at, layer, context.width(layer, necked))
        };
        if let Some(style) = map.slots[step.node as usize / AREA].via {
            let beyond = Corner { step: Step::Via(style), ..corner(&steps[index + 1]) };
            corners.extend([corner(&steps[index - 1]), beyond]);
        } else {
            corners.push(corner(step));
        }
    }
    corners
}
