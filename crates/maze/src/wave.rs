//! The wavefront and the back-trace.

use crate::queue::BucketQueue;

/// A terrain's number for a place. Labels are a flat array, so keep the numbers dense.
pub type Node = u32;
/// The price of a step or a path.
pub type Cost = u32;

/// How many expansions pass between two calls of [`Terrain::cancelled`].
const POLL_INTERVAL: u64 = 1 << 14;

/// A node that the wave has settled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reached {
    /// The node.
    pub node: Node,
    /// The cost of the best path to it.
    pub cost: Cost,
    /// Whatever the terrain attached to the last step, such as its direction.
    pub tag: u8,
}

/// What a wave spreads over.
pub trait Terrain {
    /// Calls [`Wave::offer`] for each step out of `from`.
    fn expand(&mut self, from: Reached, wave: &mut Wave);

    /// What it costs to finish at this node, if it is a goal.
    fn finish(&self, at: Reached) -> Option<Cost>;

    /// How many more nodes may be expanded for a better goal, once one is known.
    fn patience(&self) -> u64 {
        u64::MAX
    }

    /// Polled now and then; true abandons the search.
    fn cancelled(&self) -> bool {
        false
    }
}

/// The goal that a search chose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Found {
    /// The goal.
    pub node: Node,
    /// The cost of the whole path, finish included.
    pub cost: Cost,
}

#[derive(Clone, Copy, Default)]
struct Label {
    cost: Cost,
    parent: Node,
    generation: u16,
    tag: u8,
    settled: bool,
}

/// The state of a search, kept from one to the next so that nothing is allocated or cleared.
#[derive(Default)]
pub struct Wave {
    labels: Vec<Label>,
    queue: BucketQueue,
    generation: u16,
    bucket_shift: u32,
    expansions: u64,
}

impl Wave {
    /// Forgets the last search. Priorities within `1 << bucket_shift` of each other count as equal.
    pub fn restart(&mut self, bucket_shift: u32) {
        if self.generation == u16::MAX {
            self.labels.clear();
            self.generation = 0;
        }
        self.generation += 1;
        self.bucket_shift = bucket_shift;
        self.queue.clear();
    }

    /// Starts the wave at `node`, which is `estimate` from a goal.
    pub fn seed(&mut self, node: Node, cost: Cost, tag: u8, estimate: Cost) {
        self.offer(node, Reached { node, cost, tag }, || estimate);
    }

    /// Labels `step.node` as reached from `parent`, unless it has a label as good.
    ///
    /// `estimate` gives the cost left to a goal. Zero is Lee's plain wave; the path is a cheapest
    /// one as long as the estimate never falls by more than a step costs.
    #[inline(always)]
    pub fn offer(&mut self, parent: Node, step: Reached, estimate: impl FnOnce() -> Cost) {
        let Reached { node, cost, tag } = step;
        if node as usize >= self.labels.len() {
            self.grow(node);
        }
        let label = &mut self.labels[node as usize];
        if label.generation == self.generation && (label.settled | (label.cost <= cost)) {
            return;
        }
        *label = Label { cost, parent, generation: self.generation, tag, settled: false };
        self.queue.push((cost.saturating_add(estimate()) >> self.bucket_shift) as usize, node);
    }

    #[cold]
    fn grow(&mut self, node: Node) {
        self.labels.resize((node as usize + 1).next_multiple_of(4096), Label::default());
    }

    /// Spreads until the cheapest goal is known, the front dies out or `budget` nodes are settled.
    #[inline]
    pub fn spread(&mut self, terrain: &mut impl Terrain, budget: u64) -> Option<Found> {
        let mut last = self.expansions.saturating_add(budget);
        let mut best: Option<Found> = None;
        while let Some((bucket, node)) = self.queue.pop() {
            let label = &mut self.labels[node as usize];
            if label.settled {
                continue;
            }
            label.settled = true;
            let reached = Reached { node, cost: label.cost, tag: label.tag };
            if let Some(finish) = terrain.finish(reached) {
                last = last.min(self.expansions.saturating_add(terrain.patience()));
                let cost = reached.cost.saturating_add(finish);
                best = best.filter(|best| best.cost <= cost).or(Some(Found { node, cost }));
            }
            if best.is_some_and(|best| (best.cost >> self.bucket_shift) as usize <= bucket) {
                break;
            }
            self.expansions += 1;
            let polled = self.expansions.is_multiple_of(POLL_INTERVAL);
            if self.expansions > last || (polled && terrain.cancelled()) {
                break;
            }
            terrain.expand(reached, self);
        }
        best
    }

    /// The path from a seed to `goal`, which must have a label.
    pub fn trace_back(&self, goal: Node) -> Vec<Reached> {
        let mut path = Vec::new();
        let mut node = goal;
        loop {
            let label = self.labels[node as usize];
            path.push(Reached { node, cost: label.cost, tag: label.tag });
            if label.parent == node {
                path.reverse();
                return path;
            }
            node = label.parent;
        }
    }

    /// The node from which the wave came to `node`, which must have a label. A seed is its own.
    #[inline]
    pub fn parent_of(&self, node: Node) -> Node {
        self.labels[node as usize].parent
    }

    /// The cost at which this search reached `node`, if it did.
    #[inline]
    pub fn cost_of(&self, node: Node) -> Option<Cost> {
        let label = self.labels.get(node as usize)?;
        (label.generation == self.generation).then_some(label.cost)
    }

    /// Swaps this search for the one in `other`. Each wave keeps its count of expansions.
    pub fn swap_search(&mut self, other: &mut Self) {
        std::mem::swap(self, other);
        std::mem::swap(&mut self.expansions, &mut other.expansions);
    }

    /// Counts other work that a search has caused as so many expansions.
    pub fn charge(&mut self, expansions: u64) {
        self.expansions += expansions;
    }

    /// How many nodes all searches so far have expanded.
    pub fn expansions(&self) -> u64 {
        self.expansions
    }
}
