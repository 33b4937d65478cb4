//! How wide each branch of a supply should be.
//!
//! A supply is a tree from its source to its loads, which are taken to draw equal shares. Its trunk
//! is made wide enough to keep the resistance to the furthest load low.

use std::collections::{BTreeMap, VecDeque};

use tracelane_board::geometry::spanning_tree;
use tracelane_board::{Board, NetId, Nm, PadId, Point};
use tracelane_check::Group;
use tracelane_circuit::supply::Terminals;

use crate::tuning::{SUPPLY_AIM, SUPPLY_WIDTH_STEP, TRUNK};

/// The pads at which a supply's current enters, and those that draw it.
pub(crate) struct Supply {
    source: Vec<PadId>,
    loads: Vec<PadId>,
}

/// One edge of a tree.
pub(crate) struct Branch {
    pub ends: [usize; 2],
    pub length: f64,
}

/// How current spreads over a tree.
pub(crate) struct Spread {
    /// By branch: its share of the current.
    pub shares: Vec<f64>,
    /// The greatest sum, from the source to a load, of each branch's length times its share.
    pub loaded_length: f64,
    /// For each node that the source reaches: the length of the way there.
    pub depths: BTreeMap<usize, f64>,
    /// By branch: its nodes.
    pub ends: Vec<[usize; 2]>,
}

impl Supply {
    pub fn new(Terminals { source, mut loads }: Terminals) -> Self {
        loads.sort_unstable();
        Self { source, loads }
    }

    pub fn is_source(&self, pad: PadId) -> bool {
        self.source.contains(&pad)
    }

    pub fn is_load(&self, pad: PadId) -> bool {
        self.loads.binary_search(&pad).is_ok()
    }

    /// The share of the current that `pads` draw.
    pub fn share_of(&self, pads: impl Iterator<Item = PadId>) -> f64 {
        pads.filter(|&pad| self.is_load(pad)).count() as f64 / self.loads.len().max(1) as f64
    }

    /// The spread over `branches`, between nodes of which some hold `pads`.
    pub fn spread(
        &self,
        pads: impl Iterator<Item = (PadId, usize)>,
        branches: &[Branch],
    ) -> Spread {
        let (mut source, mut loads) = (None, BTreeMap::<usize, f64>::new());
        for (pad, node) in pads.collect::<BTreeMap<_, _>>() {
            source = source.or(self.is_source(pad).then_some(node));
            *loads.entry(node).or_default() +=
                f64::from(self.is_load(pad)) / self.loads.len() as f64;
        }
        let mut around: BTreeMap<usize, Vec<(usize, usize)>> = BTreeMap::new();
        for (index, Branch { ends: [a, b], .. }) in branches.iter().enumerate() {
            around.entry(*a).or_default().push((*b, index));
            around.entry(*b).or_default().push((*a, index));
        }
        // Each step is a parent, a child and the branch between them, from the source outwards.
        let (mut steps, mut waiting) = (Vec::new(), VecDeque::from_iter(source));
        let mut reached: BTreeMap<usize, f64> = waiting.iter().map(|&node| (node, 0.0)).collect();
        while let Some(parent) = waiting.pop_front() {
            for &(child, branch) in around.get(&parent).into_iter().flatten() {
                if reached.insert(child, 0.0).is_none() {
                    steps.push((parent, child, branch));
                    waiting.push_back(child);
                }
            }
        }
        let mut shares = vec![0.0; branches.len()];
        for &(parent, child, branch) in steps.iter().rev() {
            shares[branch] = loads.get(&child).copied().unwrap_or(0.0);
            *loads.entry(parent).or_default() += shares[branch];
        }
        let mut depths = reached.clone();
        for &(parent, child, branch) in &steps {
            depths.insert(child, depths[&parent] + branches[branch].length);
            reached.insert(child, reached[&parent] + shares[branch] * branches[branch].length);
        }
        let ends = branches.iter().map(|branch| branch.ends).collect();
        Spread { shares, depths, ends, loaded_length: reached.into_values().fold(0.0, f64::max) }
    }

    /// The loaded length of the shortest tree that joins `groups`.
    pub fn loaded_length(&self, board: &Board, groups: &[Group]) -> f64 {
        let pads = || {
            groups
                .iter()
                .enumerate()
                .flat_map(|(node, group)| group.pads.iter().map(move |&pad| (pad, node)))
        };
        let places: Vec<(Point, usize)> =
            pads().map(|(pad, node)| (board.pads[pad.index()].centre, node)).collect();
        let branch = |ends: [usize; 2]| Branch {
            ends: ends.map(|end| places[end].1),
            length: places[ends[0]].0.distance(places[ends[1]].0),
        };
        self.spread(pads(), &Vec::from_iter(spanning_tree(&places).into_iter().map(branch)))
            .loaded_length
    }
}

/// The width of a supply's branches that carry little.
pub(crate) fn usual_width(board: &Board, net: NetId) -> Nm {
    (4 * board.class_of(net).width).clamp(SUPPLY_AIM.least, SUPPLY_AIM.most)
}

/// The width of a trunk that carries all the current over `loaded_length`.
pub(crate) fn trunk_width(loaded_length: f64) -> Nm {
    ((loaded_length / TRUNK.squares) as Nm).min(TRUNK.widest)
}

/// The few widths above its class's and up to `aim` that a supply may take, narrowest first. They are
/// the project's own where it lists some, and round ones between.
pub(crate) fn widths(board: &Board, net: NetId, aim: Nm) -> Vec<Nm> {
    let own = board.class_of(net).width;
    let listed_near = |width: Nm| {
        board
            .rules
            .listed_widths
            .iter()
            .rev()
            .copied()
            .find(|&listed| listed <= width && 5 * listed > 4 * width)
    };
    let next = |&width: &Nm| {
        let narrower = width * 2 / 3;
        Some(listed_near(narrower).unwrap_or(narrower / SUPPLY_WIDTH_STEP * SUPPLY_WIDTH_STEP))
    };
    let steps = std::iter::successors(Some(aim), next);
    let mut widths: Vec<Nm> =
        steps.take_while(|&width| 8 * width >= 9 * own || width == aim && aim > own).collect();
    widths.reverse();
    widths
}

/// A width near `aim` that looks chosen: one of the project's, or a round one.
pub(crate) fn rounded(board: &Board, aim: Nm) -> Nm {
    let listed = board
        .rules
        .listed_widths
        .iter()
        .rev()
        .find(|&&listed| listed <= aim && 3 * listed >= 2 * aim);
    listed.copied().unwrap_or(aim / SUPPLY_WIDTH_STEP * SUPPLY_WIDTH_STEP)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trunk_carries_every_load_beyond_it() {
        let supply =
            Supply::new(Terminals { source: vec![PadId(0)], loads: vec![PadId(2), PadId(3)] });
        let branches = [([1, 0], 10.0), ([1, 2], 4.0), ([3, 1], 6.0), ([3, 4], 50.0)]
            .map(|(ends, length)| Branch { ends, length });
        let spread = supply.spread((0..5).map(|node| (PadId(node as u32), node)), &branches);
        assert_eq!((spread.shares, spread.loaded_length), (vec![1.0, 0.5, 0.5, 0.0], 13.0));
    }
}
