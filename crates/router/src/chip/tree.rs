//! A net's route as a graph of steps and taps.

use tracelane_maze::Cost;

use super::grid::{Grid, Spot, UP};
use super::taps::{Tap, Terminal};

/// One edge of a route.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Link {
    /// From a node to the east, to the north or upwards.
    Step(Spot, u8),
    /// A terminal of the net, and one of its taps.
    Tap(u32, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Vertex {
    Terminal(u32),
    Node(Spot),
}

/// Terminals and nodes that links join.
#[derive(Default)]
pub(super) struct Part {
    pub terminals: Vec<u32>,
    pub nodes: Vec<Spot>,
}

impl Link {
    /// The step between two neighbouring nodes.
    pub fn between(a: Spot, b: Spot) -> Self {
        let way = if a.layer == b.layer { usize::from(a.at[0] == b.at[0]) } else { UP };
        Self::Step(a.min(b), way as u8)
    }

    pub fn tap(self, terminals: &[Terminal]) -> Option<&Tap> {
        let Self::Tap(terminal, tap) = self else { return None };
        Some(&terminals[terminal as usize].taps[tap as usize])
    }

    /// Its true cost, with no regard for other nets.
    pub fn cost(self, grid: &Grid, terminals: &[Terminal]) -> Cost {
        match self {
            Self::Step(_, way) if usize::from(way) == UP => grid.via_cost,
            Self::Step(spot, way) => {
                let [from, to] = [spot, grid.beyond(spot, way.into())]
                    .map(|end| grid.lines_at(end)[usize::from(way)]);
                (to.scaled - from.scaled) * grid.plane(spot).factors[usize::from(way)]
                    / super::tuning::PLAIN
            }
            Self::Tap(..) => self.tap(terminals).map_or(0, |tap| tap.cost(grid)),
        }
    }

    fn ends(self, grid: &Grid, terminals: &[Terminal]) -> [Vertex; 2] {
        match self {
            Self::Step(spot, way) => [spot, grid.beyond(spot, way.into())].map(Vertex::Node),
            Self::Tap(terminal, tap) => [
                Vertex::Terminal(terminal),
                Vertex::Node(terminals[terminal as usize].taps[tap as usize].spot),
            ],
        }
    }
}

/// Drops the links that lead to no terminal, and returns the parts that the rest make. Every
/// terminal is in one part.
pub(super) fn prune(grid: &Grid, terminals: &[Terminal], links: &mut Vec<Link>) -> Vec<Part> {
    let ends: Vec<[Vertex; 2]> = links.iter().map(|link| link.ends(grid, terminals)).collect();
    let mut sockets: Vec<(Vertex, usize)> =
        ends.iter().zip(0..).flat_map(|(ends, link)| ends.map(|end| (end, link))).collect();
    sockets.sort_unstable();
    let mut seen = vec![false; links.len()];
    let mut needed = vec![false; links.len()];
    let mut reached = vec![false; terminals.len()];
    let mut parts = Vec::new();
    for root in 0..terminals.len() as u32 {
        if reached[root as usize] {
            continue;
        }
        // Each vertex, the link that led to it, and its parent's place in this list.
        let mut order = vec![(Vertex::Terminal(root), usize::MAX, 0)];
        let mut next = 0;
        while let Some(&(vertex, ..)) = order.get(next) {
            let first = sockets.partition_point(|socket| socket.0 < vertex);
            for &(_, link) in sockets[first..].iter().take_while(|socket| socket.0 == vertex) {
                if !std::mem::replace(&mut seen[link], true) {
                    order.push((ends[link][usize::from(ends[link][0] == vertex)], link, next));
                }
            }
            next += 1;
        }
        let mut part = Part::default();
        let mut leads_on = vec![false; order.len()];
        for (place, &(vertex, link, parent)) in order.iter().enumerate().rev() {
            match vertex {
                Vertex::Terminal(terminal) => {
                    reached[terminal as usize] = true;
                    part.terminals.push(terminal);
                }
                Vertex::Node(spot) if leads_on[place] => part.nodes.push(spot),
                Vertex::Node(_) => continue,
            }
            leads_on[parent] = true;
            needed.get_mut(link).into_iter().for_each(|needed| *needed = true);
        }
        parts.push(part);
    }
    let mut needed = needed.into_iter();
    links.retain(|_| needed.next() == Some(true));
    parts
}
