//! The `zone_layer_connections` of pads and vias, which say on which layers a fill gives them a ring.

use std::collections::HashSet;
use std::ops::Range;

use tracelane_board::{Board, LayerSet, NetId, Point};

use super::Reader;
use super::lexer::quoted;
use super::{Document, Edit};
use crate::sexpr::Node;

const FIRST_WITH_LISTS: u32 = 20221018;

/// A pad or via that has a ring on some layers only if something joins it there.
#[derive(Clone, Debug)]
pub(super) struct RingList {
    /// The middle of its hole.
    pub at: Point,
    net: Option<NetId>,
    is_via: bool,
    optional: LayerSet,
    /// Those of them that the file lists.
    pub listed: LayerSet,
    /// Where the list stands, or would.
    span: Range<usize>,
}

impl Reader {
    pub(super) fn note_rings(
        &mut self,
        node: Node,
        at: Point,
        net: Option<NetId>,
        optional: LayerSet,
    ) {
        if optional.is_empty() || self.version < FIRST_WITH_LISTS {
            return;
        }
        let (list, end) = (node.find("zone_layer_connections"), node.span().end - 1);
        self.ring_lists.push(RingList {
            at,
            net,
            is_via: node.is("via"),
            optional,
            listed: list.map_or(LayerSet::NONE, |list| self.layers.set(list) & optional),
            span: list.map_or(end..end, Node::span),
        });
    }
}

impl Document {
    /// Each list that the pours no longer bear out, with the layers that it should name.
    fn wrong_ring_lists<'a>(
        &'a self,
        board: &'a Board,
    ) -> impl Iterator<Item = (&'a RingList, LayerSet)> {
        let vias: HashSet<Point> = board.existing.vias.iter().map(|via| via.at).collect();
        let kept =
            self.ring_lists.iter().filter(move |list| !list.is_via || vias.contains(&list.at));
        let lists = kept.map(|list| (list, board.rings_in_pours(list.net, list.at, list.optional)));
        lists.filter(|(list, right)| list.listed != *right)
    }

    /// The places and layers of the rings that come or go when the lists are put right.
    pub(super) fn changed_rings(&self, board: &Board) -> Vec<(Point, LayerSet)> {
        let changed = |(list, right): (&RingList, LayerSet)| {
            (list.at, (list.listed | right).without(list.listed & right))
        };
        self.wrong_ring_lists(board).map(changed).collect()
    }

    pub(super) fn ring_edits(&self, board: &Board) -> Vec<Edit> {
        let edit = |(list, right): (&RingList, LayerSet)| {
            let names =
                right.iter().map(|layer| format!(" {}", quoted(&board.layers[layer.index()].name)));
            let space = if list.span.is_empty() { " " } else { "" };
            (
                list.span.clone(),
                format!("{space}(zone_layer_connections{})", names.collect::<String>()),
            )
        };
        self.wrong_ring_lists(board).map(edit).collect()
    }
}
