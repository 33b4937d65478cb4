//! The fills that zones store, and their replacement by those that fit the new copper.

use std::fmt::Write;
use std::ops::Range;

use rayon::prelude::*;
use tracelane_board::geometry::BoxIndex;
use tracelane_board::{Board, LayerSet, Point, Rect, Routing, StoredPiece, Transform, to_mm};
use tracelane_fill::{Form, Island};

use super::Reader;
use super::drawing::Path;
use super::lexer::quoted;
use super::{Document, Edit};
use crate::Result;
use crate::keyhole::keyhole;
use crate::sexpr::Node;

/// Before this version a zone has one layer, which its polygons do not name.
const FIRST_WITH_LAYERED_FILLS: u32 = 20200625;
/// From this version on a fill is never drawn with a pen, and flags take `yes`.
const FIRST_WITHOUT_STROKED_FILLS: u32 = 20250210;
const POINTS_A_LINE: usize = 6;

/// The fill to write.
#[derive(Clone, Debug, Default)]
pub struct Fill {
    /// All islands, in the order of their pours.
    pub islands: Vec<Island>,
    /// For each, whether it stays.
    pub kept: Vec<bool>,
    /// For each, whether a pad's copper leads to it.
    pub joined: Vec<bool>,
    /// For each pour, whether its stored fill is known not to fit the board.
    pub stale: Vec<bool>,
}

/// Where a zone and its fill stand in the text.
#[derive(Clone, Debug)]
pub(super) struct StoredZone {
    /// Its places among the board's pours, one a layer.
    pub pours: Range<usize>,
    id: Option<String>,
    polygons: Vec<Range<usize>>,
    /// What marks it as filled, unless it is so marked.
    mark: Option<Edit>,
    /// Where its last list ends.
    end: usize,
    form: Form,
}

impl Reader {
    pub(super) fn note_zone(&mut self, zone: Node, pours: Range<usize>) -> Result<()> {
        let is_copper =
            |list: &Node| list.find("layer").is_none_or(|layer| !self.layers.set(layer).is_empty());
        let polygons = zone
            .lists()
            .filter(|list| list.is_any(&["filled_polygon", "fill_segments"]))
            .filter(is_copper);
        let end = zone.children().last().unwrap_or(zone).span().end;
        let mark = match zone
            .find("fill")
            .map(|fill| (fill.children().next().unwrap_or(fill).span().end, fill.atoms().next()))
        {
            Some((_, Some(word))) => {
                (word.text() != "yes").then(|| (word.span(), "yes".to_owned()))
            }
            Some((after, None)) => Some((after..after, " yes".to_owned())),
            None => Some((end..end, " (fill yes)".to_owned())),
        };
        let is_exact = self.version >= FIRST_WITHOUT_STROKED_FILLS
            || zone.value("filled_areas_thickness") == Some("no");
        for stored in polygons.clone().filter(|list| list.is("filled_polygon")) {
            let layers = stored.find("layer").map_or(LayerSet::ALL, |layer| self.layers.set(layer));
            let pour = pours.clone().find(|&pour| layers.contains(self.board.pours[pour].layer));
            let ring = Path::listed(stored, &Transform::IDENTITY)?.points();
            self.stored_pieces.extend(pour.filter(|_| ring.len() > 2).map(|pour| {
                let radius = if is_exact { 0 } else { self.board.pours[pour].min_width / 2 };
                StoredPiece { pour, ring, radius }
            }));
        }
        self.zones.extend((!pours.is_empty()).then(|| StoredZone {
            pours,
            id: super::fields::id(zone).filter(|id| id.contains('-')).map(str::to_lowercase),
            polygons: polygons.map(Node::span).collect(),
            mark,
            end,
            form: if is_exact { Form::Exact } else { Form::Stroked },
        }));
        Ok(())
    }

    /// Of two zones of equal priority, KiCad fills the one with the greater id first. Zones of one
    /// net stay equal.
    pub(super) fn rank_pours(&mut self) {
        if self.zones.iter().any(|zone| zone.id.is_none()) {
            return;
        }
        let pours = &mut self.board.pours;
        let mut order: Vec<_> = self
            .zones
            .iter()
            .map(|zone| {
                (pours[zone.pours.start].priority, &zone.id, pours[zone.pours.start].net, zone)
            })
            .collect();
        order.sort_by_key(|&(priority, id, ..)| (priority, id));
        for (equals, rank) in order.chunk_by(|a, b| (a.0, a.2) == (b.0, b.2)).zip(0..) {
            equals
                .iter()
                .flat_map(|entry| entry.3.pours.clone())
                .for_each(|pour| pours[pour].priority = rank);
        }
    }
}

impl StoredZone {
    fn layers(&self, board: &Board) -> LayerSet {
        board.pours[self.pours.clone()].iter().map(|pour| pour.layer).collect()
    }
}

impl Document {
    /// How many zones are left for KiCad to fill, since a rule that might shape them is not honoured.
    pub fn unfilled_zones(&self, board: &Board, fill: &Fill) -> usize {
        if self.leaves_fills_in_doubt { self.stale_zones(board, fill).len() } else { 0 }
    }

    /// The zones that have no fill or a stale one, and those that yield to them.
    fn stale_zones(&self, board: &Board, fill: &Fill) -> Vec<&StoredZone> {
        let has_lost_copper = board.pours_near(&board.routed_items(&self.removed(board)));
        let (rings, gap) = (self.changed_rings(board), board.rules.largest_gap());
        let mut is_filled: Vec<bool> = board.pours.iter().map(|pour| pour.net.is_none()).collect();
        fill.islands
            .iter()
            .zip(&fill.kept)
            .for_each(|(island, kept)| is_filled[island.pour] |= kept);

        let mut zones: Vec<&StoredZone> = self.zones.iter().collect();
        zones.sort_by_key(|zone| std::cmp::Reverse(board.pours[zone.pours.start].priority));
        let reaches = zones.iter().map(|zone| &board.pours[zone.pours.start]);
        let reaches: Vec<Rect> =
            reaches.map(|pour| pour.bounds().grown(pour.clearance.max(gap))).collect();
        let index = BoxIndex::new(reaches.iter().copied());
        // For each zone so far, whether its copper changes.
        let mut changes: Vec<bool> = Vec::new();
        let mut stale = Vec::new();
        for (&zone, &reach) in zones.iter().zip(&reaches) {
            let layers = zone.layers(board);
            let is_stale = zone.polygons.is_empty()
                || zone.pours.clone().any(|pour| fill.stale[pour] || has_lost_copper[pour])
                || rings.iter().any(|&(at, on)| on.intersects(layers) && reach.contains(at))
                || index.any(reach, |other| {
                    changes.get(other) == Some(&true)
                        && zones[other].layers(board).intersects(layers)
                });
            changes.push(
                is_stale
                    && (!zone.polygons.is_empty()
                        || zone.pours.clone().any(|pour| is_filled[pour])),
            );
            stale.extend(is_stale.then_some(zone));
        }
        stale
    }

    /// The edits that replace each stale fill. `line` starts a line of an item.
    pub(super) fn fill_edits(
        &self,
        board: &Board,
        routing: &Routing,
        fill: &Fill,
        line: &str,
    ) -> Vec<Edit> {
        let edits = |zone: &StoredZone| {
            let mut edits: Vec<Edit> =
                zone.polygons.iter().map(|span| (span.clone(), String::new())).collect();
            if !self.leaves_fills_in_doubt {
                let layers = zone.pours.clone().into_par_iter();
                let text: String = layers
                    .map(|pour| self.polygons(board, routing, fill, (pour, zone.form), line))
                    .collect();
                edits.extend(zone.mark.clone().filter(|_| !text.is_empty()));
                edits.extend((!text.is_empty()).then_some((zone.end..zone.end, text)));
            }
            edits
        };
        let zones = self.stale_zones(board, fill).into_par_iter().flat_map_iter(edits);
        zones.chain(self.ring_edits(board)).collect()
    }

    fn polygons(
        &self,
        board: &Board,
        routing: &Routing,
        fill: &Fill,
        (pour, form): (usize, Form),
        line: &str,
    ) -> String {
        let layer = quoted(&board.layers[board.pours[pour].layer.index()].name);
        let layer = if self.version < FIRST_WITH_LAYERED_FILLS {
            String::new()
        } else {
            format!(" (layer {layer})")
        };
        let isolated = match self.version {
            ..FIRST_WITH_LAYERED_FILLS => "",
            FIRST_WITHOUT_STROKED_FILLS.. => " (island yes)",
            _ => " (island)",
        };
        let first_of = |pour: usize| fill.islands.partition_point(|island| island.pour < pour);
        let mut text = String::new();
        for (is_joined, mark) in [(true, ""), (false, isolated)] {
            let own = first_of(pour)..first_of(pour + 1);
            let wanted = own.filter(|&id| fill.kept[id] && fill.joined[id] == is_joined);
            let islands: Vec<&Island> = wanted.map(|id| &fill.islands[id]).collect();
            if islands.is_empty() && (board.pours[pour].net.is_some() || is_joined) {
                continue;
            }
            for mut rings in tracelane_fill::polygons(board, routing, pour, &islands, form) {
                let _ = write!(text, "{line}(filled_polygon{layer}{mark} (pts");
                for row in keyhole(rings.remove(0), rings).chunks(POINTS_A_LINE) {
                    text += line;
                    row.iter().for_each(|&Point { x, y }| {
                        _ = write!(text, " (xy {} {})", to_mm(x), to_mm(y))
                    });
                }
                text += "))";
            }
        }
        text
    }
}
