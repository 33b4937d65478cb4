//! The gcells of every layer, and how many tracks join each to the next.

use tracelane_maze::{Cost, Node};

/// A gcell on one layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Gcell {
    pub layer: u8,
    /// Its column and row.
    pub at: [u32; 2],
}

/// From a gcell to the next in its layer's preferred direction. It has the number of the first.
#[derive(Clone, Copy, Default)]
pub(crate) struct Edge {
    pub capacity: u32,
    pub demand: u32,
    pub history: f32,
}

pub(crate) struct GlobalLayer {
    /// The axis of the preferred direction.
    pub along: usize,
    /// The cost of an edge; zero if the layer takes no wires.
    pub step: Cost,
    pub has_via_up: bool,
}

pub(crate) struct GcellGraph {
    pub counts: [u32; 2],
    pub layers: Vec<GlobalLayer>,
    pub via_cost: Cost,
    pub edges: Vec<Edge>,
}

impl GcellGraph {
    #[inline]
    pub fn node(&self, Gcell { layer, at: [column, row] }: Gcell) -> Node {
        (Node::from(layer) * self.counts[1] + row) * self.counts[0] + column
    }

    #[inline]
    pub fn gcell(&self, node: Node) -> Gcell {
        let (line, column) = (node / self.counts[0], node % self.counts[0]);
        Gcell { layer: (line / self.counts[1]) as u8, at: [column, line % self.counts[1]] }
    }
}
