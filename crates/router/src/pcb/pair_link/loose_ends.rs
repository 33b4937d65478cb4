//! Where the copper that a pair came with stops, as at the end of a designer's fan-out.

use tracelane_board::geometry::nearest_on_segment;
use tracelane_board::{Board, LayerSet, Point, Track, Via};
use tracelane_check::{Group, Thing};

/// The free end of a track, or a via that only one layer joins.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LooseEnd {
    pub at: Point,
    /// The layers on which a wire may go on from it.
    pub layers: LayerSet,
}

/// Every loose end of `group`'s existing copper.
pub(crate) fn loose_ends(board: &Board, group: &Group) -> Vec<LooseEnd> {
    let (mut tracks, mut vias): (Vec<Track>, Vec<&Via>) = (Vec::new(), Vec::new());
    for member in &group.members {
        match *member {
            Thing::ExistingTrack(id) => tracks.push(board.existing.tracks[id as usize]),
            Thing::ExistingArc(id) => tracks.extend(board.existing.arcs[id as usize].chords()),
            Thing::ExistingVia(id) => vias.push(&board.existing.vias[id as usize]),
            _ => {}
        }
    }
    let pad_layers_at = |at: Point| {
        let shapes = group.pads.iter().flat_map(|pad| &board.pads[pad.index()].shapes);
        let under = shapes.filter(|(_, shape)| shape.contains(at));
        under.fold(LayerSet::NONE, |all, (layers, _)| all | *layers)
    };
    let is_on_via = |via: &Via, at: Point| {
        via.at.distance(at) <= board.rules.via_style(via.style).diameter as f64 / 2.0
    };

    let mut ends = Vec::new();
    for via in &vias {
        let joins =
            |track: &&Track| is_on_via(via, nearest_on_segment(via.at, track.from, track.to));
        let joined = tracks.iter().filter(joins).map(|track| LayerSet::only(track.layer));
        let joined = joined.fold(pad_layers_at(via.at), |all, layer| all | layer);
        if joined.len() == 1 {
            let layers = board.rules.via_style(via.style).layers.without(joined);
            ends.push(LooseEnd { at: via.at, layers });
        }
    }
    for (index, track) in tracks.iter().enumerate() {
        for at in [track.from, track.to] {
            let goes_on = tracks.iter().enumerate().any(|(other, next)| {
                other != index && next.layer == track.layer && next.shape().contains(at)
            });
            let is_held = pad_layers_at(at).contains(track.layer)
                || vias.iter().any(|via| is_on_via(via, at));
            if !goes_on && !is_held {
                ends.push(LooseEnd { at, layers: LayerSet::only(track.layer) });
            }
        }
    }
    ends
}
