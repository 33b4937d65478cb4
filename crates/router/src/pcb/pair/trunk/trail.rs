//! The legs and vias that each state of a trunk's search has behind it, and must not run into.

use tracelane_maze::Node;

use crate::pcb::pair_link::drafter::Legs;
use crate::pcb::pair_link::gateway::Gateway;

/// The last thing that a path has come through.
#[derive(Clone, Copy)]
enum Mark {
    Gateway(u32),
    LayerChange(u32),
}

pub(super) struct Trail<'a> {
    gateways: &'a [Gateway],
    /// Each with what came before it.
    layer_changes: Vec<(Legs, Mark)>,
    /// By state.
    marks: Vec<Mark>,
}

impl<'a> Trail<'a> {
    pub fn new(gateways: &'a [Gateway]) -> Self {
        Self { gateways, layer_changes: Vec::new(), marks: Vec::new() }
    }

    pub fn start(&mut self, state: Node, gateway: usize) {
        self.set(state, Mark::Gateway(gateway as u32));
    }

    #[inline]
    pub fn follow(&mut self, parent: Node, state: Node) {
        self.set(state, self.marks[parent as usize]);
    }

    pub fn change_layer(&mut self, state: Node, legs: Legs) {
        self.layer_changes.push((legs, self.marks[state as usize]));
        self.set(state, Mark::LayerChange(self.layer_changes.len() as u32 - 1));
    }

    /// The gateway that the path to `state` began at.
    pub fn gateway(&self, state: Node) -> usize {
        match self.marks_behind(state).last() {
            Some(Mark::Gateway(index)) => index as usize,
            _ => unreachable!("every path begins at a gateway"),
        }
    }

    #[inline]
    pub fn legs_behind(&self, state: Node) -> impl Iterator<Item = &Legs> {
        self.marks_behind(state).map(|mark| match mark {
            Mark::Gateway(index) => &self.gateways[index as usize].legs,
            Mark::LayerChange(index) => &self.layer_changes[index as usize].0,
        })
    }

    #[inline]
    fn marks_behind(&self, state: Node) -> impl Iterator<Item = Mark> {
        std::iter::successors(Some(self.marks[state as usize]), |mark| match *mark {
            Mark::Gateway(_) => None,
            Mark::LayerChange(index) => Some(self.layer_changes[index as usize].1),
        })
    }

    #[inline]
    fn set(&mut self, state: Node, mark: Mark) {
        if state as usize >= self.marks.len() {
            self.marks.resize(state as usize + 1, mark);
        }
        self.marks[state as usize] = mark;
    }
}
