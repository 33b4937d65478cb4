//! The pads, drawings, zones and parts of a file, each with what it became on the board.

use std::collections::HashMap;
use std::ops::Range;

use tracelane_board::{Board, Tags};

use super::case::{self, Types};
use crate::kicad::fields::id;
use crate::kicad::lexer::string;
use crate::sexpr::Node;

/// How much a board holds at some moment of its reading.
#[derive(Clone, Copy)]
pub(in crate::kicad) struct Counts {
    pub pads: usize,
    pub obstacles: usize,
    pub pours: usize,
}

impl Counts {
    pub fn of(board: &Board) -> Self {
        Self { pads: board.pads.len(), obstacles: board.obstacles.len(), pours: board.pours.len() }
    }
}

/// One list of the file.
pub(in crate::kicad) struct Placed<'a> {
    pub node: Node<'a>,
    /// Its place in [`Inventory::parts`].
    pub part: Option<usize>,
    pads: Range<usize>,
    obstacles: Range<usize>,
    pours: Range<usize>,
}

pub(in crate::kicad) struct Footprint<'a> {
    pub node: Node<'a>,
    /// Its component classes.
    pub classes: Vec<String>,
}

pub(in crate::kicad) struct Inventory<'a> {
    pub items: Vec<Placed<'a>>,
    /// In the order of the board's parts.
    pub parts: Vec<Footprint<'a>>,
    /// By the id of each member.
    groups: HashMap<&'a str, Node<'a>>,
}

impl<'a> Inventory<'a> {
    pub fn new(root: Node<'a>) -> Self {
        let groups = root.all("group").chain(root.all("generated")).flat_map(|group| {
            group.all("members").flat_map(Node::atoms).map(move |member| (member.text(), group))
        });
        Self { items: Vec::new(), parts: Vec::new(), groups: groups.collect() }
    }

    pub fn add_part(&mut self, node: Node<'a>) -> usize {
        let names = node.all("component_classes").flat_map(Node::lists).flat_map(Node::atoms);
        self.parts
            .push(Footprint { node, classes: names.map(|name| string(name).into()).collect() });
        self.parts.len() - 1
    }

    /// Notes that `node` made all that `board` has gained since `before`.
    pub fn add(&mut self, node: Node<'a>, part: Option<usize>, before: Counts, board: &Board) {
        let now = Counts::of(board);
        let (pads, pours) = (before.pads..now.pads, before.pours..now.pours);
        let obstacles = before.obstacles..now.obstacles;
        if !(pads.is_empty() && obstacles.is_empty() && pours.is_empty()) {
            self.items.push(Placed { node, part, pads, obstacles, pours });
        }
    }

    /// The names of the groups that hold the item with this id, at any depth.
    pub fn groups_of(&self, member: &str) -> impl Iterator<Item = String> {
        let outer = |group: &Node| self.groups.get(id(*group)?).copied();
        let groups = std::iter::successors(self.groups.get(member).copied(), outer);
        // A damaged file may put a group inside itself.
        let names = groups.take(self.groups.len()).filter_map(|group| group.atoms().next());
        names.map(|name| string(name).into())
    }

    /// The ids of all that is in a group.
    pub fn grouped(&self) -> impl Iterator<Item = &'a str> {
        self.groups.keys().copied()
    }
}

impl Placed<'_> {
    pub fn tag(&self, tag: Tags, board: &mut Board) {
        let pads = board.pads[self.pads.clone()].iter_mut().map(|pad| &mut pad.tags);
        let others = board.obstacles[self.obstacles.clone()].iter_mut().map(|one| &mut one.tags);
        let pours = board.pours[self.pours.clone()].iter_mut().map(|pour| &mut pour.tags);
        pads.chain(others).chain(pours).for_each(|tags| *tags = *tags | tag);
    }

    pub fn types(&self) -> Types {
        let node = self.node;
        match (node.keyword(), node.atoms().nth(1).map(Node::text)) {
            ("pad", Some("thru_hole")) => case::PLATED_PAD,
            ("pad", Some("np_thru_hole")) => case::BARE_PAD,
            ("pad", Some("connect")) => case::CONNECTOR_PAD,
            ("pad", _) => case::SURFACE_PAD,
            ("zone", _) => case::ZONE,
            ("footprint" | "module", _) => case::COURTYARD,
            _ if node.value("layer") == Some("Margin") => case::EDGE,
            _ if crate::kicad::lettering::is_netless(node) => case::TEXT,
            _ => case::GRAPHIC,
        }
    }
}
