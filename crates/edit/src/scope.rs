//! The part of a board that a run is confined to.

use std::collections::BTreeSet;

use tracelane_board::{Board, NetId, PadId, Rect};

use crate::piece::{Piece, remove};

/// What a run may touch. Each of its parts narrows it.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// The nets, in order.
    pub nets: Option<Vec<NetId>>,
    /// The pads whose connections are meant, in order.
    pub pads: Option<Vec<PadId>>,
    /// The area.
    pub region: Option<Rect>,
    /// The pads in it whose copper is being laid anew, in order.
    pub stripped_pads: Vec<PadId>,
}

impl Scope {
    pub(crate) fn has_net(&self, net: NetId) -> bool {
        self.nets.as_ref().is_none_or(|nets| nets.binary_search(&net).is_ok())
    }

    /// Whether `piece` is unlocked and of a chosen net.
    pub(crate) fn may_change(&self, piece: Piece) -> bool {
        !piece.is_locked() && piece.net().is_some_and(|net| self.has_net(net))
    }

    pub(crate) fn covers(&self, board: &Board, piece: Piece) -> bool {
        self.region.is_none_or(|region| region.covers(piece.bounds(board)))
    }

    /// Removes `pieces`, and widens the scope to all that it takes to make up for them.
    pub(crate) fn take_up(&mut self, board: &mut Board, pieces: &[Piece]) {
        let nets: BTreeSet<NetId> = pieces.iter().filter_map(|piece| piece.net()).collect();
        if let Some(pads) = &mut self.pads {
            let broken = board
                .pads
                .iter()
                .zip(0..)
                .filter(|(pad, _)| pad.net.is_some_and(|net| nets.contains(&net)));
            pads.extend(broken.map(|(_, id)| PadId(id)));
            pads.sort_unstable();
            pads.dedup();
        }
        self.region = self
            .region
            .map(|region| pieces.iter().map(|piece| piece.bounds(board)).fold(region, Rect::union));
        remove(board, pieces);
    }

    /// The chosen nets that the pads are on and that reach into the region; `None` for all.
    pub fn nets_to_route(&self, board: &Board) -> Option<Vec<NetId>> {
        let mut nets: Vec<NetId> = match (&self.pads, self.region) {
            (Some(pads), _) => pads.iter().filter_map(|pad| board.pads[pad.index()].net).collect(),
            (None, Some(region)) => {
                let pads = board.pads.iter().filter(|pad| region.contains(pad.centre));
                let copper = Piece::all(&board.existing)
                    .filter(|piece| region.intersects(piece.bounds(board)));
                pads.map(|pad| pad.net).chain(copper.map(Piece::net)).flatten().collect()
            }
            (None, None) => return self.nets.clone(),
        };
        nets.retain(|&net| self.has_net(net));
        nets.sort_unstable();
        nets.dedup();
        Some(nets)
    }
}
