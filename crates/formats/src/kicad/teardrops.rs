//! Writes teardrops. When KiCad refills a board it makes them all anew, at the pads and vias that
//! ask for one, so those are made to ask.

use std::collections::BTreeSet;

use tracelane_board::{Anchor, Board, Point, Teardrop};

use super::lexer::pair;
use super::lexer::quoted;
use super::{Document, Edit};
use crate::sexpr::Node;

const FIRST_WITH_TEARDROPS: u32 = 20211226;
/// From this version on, each pad and via has its own teardrop settings.
const FIRST_WITH_SETTINGS: u32 = 20230517;
/// KiCad gives its own teardrops the priorities from this one up.
const PRIORITY: usize = 30_000;
const SETTINGS: &str =
    " (teardrops (enabled yes) (allow_two_segments yes) (prefer_zone_connections yes))";

/// The edit that makes `pad` ask for teardrops.
pub(super) fn switch_on(pad: Node) -> Edit {
    let end = pad.span().end - 1;
    match pad.find("teardrops").and_then(|settings| settings.find("enabled")) {
        Some(switch) => (switch.span(), "(enabled yes)".to_owned()),
        None => (end..end, SETTINGS.to_owned()),
    }
}

impl Document {
    /// Whether its format has teardrops.
    pub fn takes_teardrops(&self) -> bool {
        self.version >= FIRST_WITH_TEARDROPS
    }

    /// The pads and vias that are to ask for `teardrops`.
    pub(super) fn anchors(&self, teardrops: &[Teardrop]) -> BTreeSet<Anchor> {
        let anchors = teardrops.iter().map(|teardrop| teardrop.anchor);
        anchors.filter(|_| self.version >= FIRST_WITH_SETTINGS).collect()
    }

    pub(super) fn pad_edits(&self, anchors: &BTreeSet<Anchor>) -> Vec<Edit> {
        let asking =
            self.teardrop_switches.iter().filter(|(pad, _)| anchors.contains(&Anchor::Pad(*pad)));
        asking.map(|(_, edit)| edit.clone()).collect()
    }

    /// The zone of the teardrop that is `number` among the new ones.
    pub(super) fn teardrop(&self, board: &Board, teardrop: &Teardrop, number: usize) -> String {
        let corner = |&at: &Point| format!(" (xy {})", pair(at));
        let corners: String = teardrop.corners.iter().map(corner).collect();
        let layer = quoted(&board.layers[teardrop.layer.index()].name);
        let net = self.net(board, Some(teardrop.net));
        // Where nets have numbers, a zone gives the name as well.
        let name = self.net_codes[teardrop.net.index()].map_or_else(String::new, |_| {
            format!(" (net_name {})", quoted(&board.nets[teardrop.net.index()].name))
        });
        format!(
            "(zone (layer {layer}) (polygon (pts{corners})) (net {net}){name} \
             (name \"$teardrop_padvia$\") (hatch none 0.1) (priority {}) \
             (attr (teardrop (type padvia))) (connect_pads yes (clearance 0)) \
             (min_thickness 0.0254) (filled_areas_thickness no) (fill yes) \
             (filled_polygon (layer {layer}) (pts{corners})))",
            PRIORITY + number
        )
    }
}

/// What the via at `place` says of teardrops.
pub(super) fn via_settings(anchors: &BTreeSet<Anchor>, place: Point) -> &'static str {
    if anchors.contains(&Anchor::Via(place)) { SETTINGS } else { "" }
}
