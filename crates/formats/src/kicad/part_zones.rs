//! The copper zones of footprints, which KiCad never refills.

use std::sync::Arc;

use tracelane_board::{Board, Kind, LayerSet, Obstacle, Shape};

use super::Document;

impl Document {
    /// Makes the stored fill of each footprint's zone fixed copper of `board`, for a result that
    /// KiCad will refill itself.
    pub fn fix_part_zones(&mut self, board: &mut Board) {
        let first = self.first_part_pour;
        for piece in Arc::make_mut(&mut board.stored_fills)
            .pieces
            .extract_if(.., |piece| piece.pour >= first)
        {
            let pour = &board.pours[piece.pour];
            let Some(shape) = Shape::polygon(piece.ring, piece.radius) else { continue };
            let copper = Obstacle {
                name: "a footprint's zone".to_owned(),
                net: pour.net,
                ..Obstacle::new(Kind::Graphic, shape, LayerSet::only(pour.layer))
            };
            // A clearance of its own replaces the classes', and here the larger must hold.
            board
                .obstacles
                .extend([Obstacle { clearance: Some(pour.clearance), ..copper.clone() }, copper]);
        }
        board.pours.truncate(first);
        board.rules.kept_islands.retain(|&pour, _| pour < first);
        board.rules.hatches.retain(|&pour, _| pour < first);
        self.zones.retain(|zone| zone.pours.start < first);
    }
}
