//! The fills that a file stores. They are plotted as they are, so they must be right as saved.

use rayon::prelude::*;
use tracelane_board::geometry::{Area, BoxIndex, CURVE_TOLERANCE};
use tracelane_board::{
    Board, Item, Kind, Nm, Origin, PadJoin, Point, Pour, Routing, Shape, StoredPiece, Tags,
    Transform, UM,
};

use crate::connectivity::groups_of;
use crate::scene::Scene;
use crate::{Fault, FaultKind, Group, Island, Thing};

/// Drawn curves are taken up to this much larger than they are.
const SLACK: Nm = 2 * CURVE_TOLERANCE;
/// How far a stored fill may pass its outline, as it does at a rounded corner or a seam.
const OVERHANG: Nm = 50 * UM;

/// What the stored fills are too near, with `routing` added.
pub fn stored_fill_faults(board: &Board, routing: &Routing) -> Vec<Fault> {
    if board.stored_fills.pieces.is_empty() {
        return Vec::new();
    }
    let mut faults = Saved::new(board, routing).faults(&|_| true);
    // A fill that is in pieces is at fault once with each thing.
    let pour = |thing| match thing {
        Thing::StoredFill(piece) => {
            Thing::Island(board.stored_fills.pieces[piece as usize].pour as u32)
        }
        _ => thing,
    };
    faults
        .sort_by_key(|fault| (pour(fault.thing), fault.other.map(pour), fault.kind, fault.actual));
    faults.dedup_by_key(|fault| (pour(fault.thing), fault.other.map(pour)));
    faults
}

/// For each pour, whether its stored fill no longer fits the board with `routing` added. `groups` are
/// what a new fill would join.
pub fn stale_pours(board: &Board, routing: &Routing, groups: &[Vec<Group>]) -> Vec<bool> {
    if board.pours.is_empty() {
        return Vec::new();
    }
    let mut stale = board.pours_near(&board.routed_items(routing));
    let pieces = &board.stored_fills.pieces;
    if pieces.iter().all(|piece| stale[piece.pour]) {
        return stale;
    }
    let saved = Saved::new(board, routing);
    let faults = saved.faults(&|pour| !stale[pour]);
    for thing in faults.iter().flat_map(|fault| [Some(fault.thing), fault.other]) {
        if let Some(Thing::StoredFill(piece)) = thing {
            stale[pieces[piece as usize].pour] = true;
        }
    }
    let outlines: Vec<Area> = board.pours.iter().map(|pour| Area::new(&pour.outline)).collect();
    for (piece, area) in pieces.iter().zip(&saved.areas) {
        let (pour, outline) = (&board.pours[piece.pour], &outlines[piece.pour]);
        let is_outside =
            |&at: &Point| !outline.is_near(&Shape::disc(at, 0), OVERHANG + pour.min_width);
        stale[piece.pour] = stale[piece.pour]
            || piece.ring.iter().any(is_outside)
            || saved.floods_a_relief(pour, area);
    }
    let islands: Vec<Island> =
        pieces.iter().filter_map(|piece| Island::stored(board, piece)).collect();
    let as_saved = groups_of(&saved.scene, &islands);
    let parts = |groups: &[Group]| groups.iter().filter(|group| !group.pads.is_empty()).count();
    for (pour, is_stale) in board.pours.iter().zip(&mut stale) {
        *is_stale |=
            pour.net.is_some_and(|net| parts(&as_saved[net.index()]) > parts(&groups[net.index()]));
    }
    stale
}

/// The board as its file would be plotted.
struct Saved<'a> {
    scene: Scene<'a>,
    index: BoxIndex,
    /// By piece.
    areas: Vec<Area>,
}

impl<'a> Saved<'a> {
    fn new(board: &'a Board, routing: &'a Routing) -> Self {
        let scene = Scene::as_saved(board, routing);
        let reach = |item: &Item| item.shape.bounds().grown(item.party.clearance.unwrap_or(0));
        let pieces = board.stored_fills.pieces.par_iter();
        Self {
            index: BoxIndex::new(scene.items.iter().map(reach)),
            areas: pieces.map(|piece| Area::new(std::slice::from_ref(&piece.ring))).collect(),
            scene,
        }
    }

    fn faults(&self, is_wanted: &(dyn Fn(usize) -> bool + Sync)) -> Vec<Fault> {
        let (board, largest_gap) = (self.scene.board, self.scene.board.rules.largest_gap());
        let pieces = &board.stored_fills.pieces;
        let reach = |id: usize| {
            let gap = largest_gap.max(board.pours[pieces[id].pour].clearance);
            self.areas[id].bounds.grown(gap + pieces[id].radius)
        };
        let piece_index = BoxIndex::new((0..pieces.len()).map(reach));
        let of_piece = |id: usize| {
            let mut found = Vec::new();
            self.index.for_each(reach(id), |item| found.extend(self.against_item(id, item)));
            piece_index.for_each(self.areas[id].bounds, |other| {
                if other < id || !is_wanted(pieces[other].pour) {
                    found.extend(self.against_piece(id, other));
                }
            });
            found
        };
        let wanted = (0..pieces.len()).into_par_iter().filter(|&id| is_wanted(pieces[id].pour));
        wanted.flat_map_iter(of_piece).collect()
    }

    fn piece(&self, id: usize) -> (&'a StoredPiece, &'a Pour) {
        let piece = &self.scene.board.stored_fills.pieces[id];
        (piece, &self.scene.board.pours[piece.pour])
    }

    /// KiCad fills a pour as if it were in no rule area, so the smaller of the two gaps is asked.
    fn gap(&self, pour: &Pour, other: &tracelane_board::Party) -> Option<Nm> {
        let (board, fill) = (self.scene.board, self.scene.board.fill_party(pour));
        let anywhere =
            board.rules.regions.iter().fold(fill, |fill, region| fill.tagged(region.tag));
        let gap = |fill| board.rules.checked_fill_gap(pour, &fill, other);
        gap(fill).min(gap(anywhere))
    }

    fn against_item(&self, id: usize, item_id: usize) -> Option<Fault> {
        let ((piece, pour), item) = (self.piece(id), &self.scene.items[item_id]);
        let party = &item.party;
        // These stand for more than the copper that is there, or for what KiCad lets a fill touch.
        let is_loose =
            party.tags.intersects(Tags::TEXT | Tags::TEXT_BOX | Tags::TIE_GUARD | Tags::OF_PAD)
                || (party.kind == Kind::Graphic && party.tie.is_some())
                || (matches!(party.kind, Kind::Keepout(_)) && party.clearance.is_none());
        if is_loose || !item.layers.contains(pour.layer) {
            return None;
        }
        let required = self.gap(pour, party)?;
        let is_exact = matches!(item.origin, Origin::Track(_) | Origin::Via(_));
        let reach = required + piece.radius
            - self.scene.board.rules.tolerance
            - if is_exact { 2 } else { SLACK };
        let (distance, place) = self.areas[id].nearest_within(&item.shape, reach)?;
        let actual = (distance as Nm - piece.radius).max(0);
        let kind = match party.kind {
            Kind::Edge => FaultKind::Edge,
            Kind::Keepout(_) => FaultKind::Keepout,
            Kind::PlatedHole | Kind::BareHole => FaultKind::Hole,
            _ if actual == 0 => FaultKind::Short,
            _ => FaultKind::Clearance,
        };
        let (thing, other) = (self.scene.thing(item_id), Some(Thing::StoredFill(id as u32)));
        let (net, other_net, layer) = (party.net, pour.net, pour.layer);
        Some(Fault {
            kind,
            thing,
            net,
            other,
            other_net,
            layer,
            place,
            required,
            actual,
            rule: None,
        })
    }

    fn against_piece(&self, id: usize, other_id: usize) -> Option<Fault> {
        let ((piece, pour), (other, other_pour)) = (self.piece(id), self.piece(other_id));
        if pour.layer != other_pour.layer || pour.net == other_pour.net {
            return None;
        }
        let required = self.gap(pour, &self.scene.board.fill_party(other_pour))?;
        let [small, large] =
            if piece.ring.len() < other.ring.len() { [id, other_id] } else { [other_id, id] };
        let radii = piece.radius + other.radius;
        let sides = tracelane_board::geometry::ring_edges(&self.piece(small).0.ring);
        let near = sides.filter_map(|(from, to)| {
            self.areas[large]
                .nearest_within(&Shape::Stroke { from, to, radius: 0 }, required + radii - SLACK)
        });
        let inside = self.piece(large).0.ring.first().filter(|&&at| self.areas[small].contains(at));
        let (distance, place) =
            near.chain(inside.map(|&at| (0.0, at))).min_by(|a, b| a.0.total_cmp(&b.0))?;
        let actual = (distance as Nm - radii).max(0);
        Some(Fault {
            kind: if actual == 0 { FaultKind::Short } else { FaultKind::Clearance },
            thing: Thing::StoredFill(id as u32),
            net: pour.net,
            other: Some(Thing::StoredFill(other_id as u32)),
            other_net: other_pour.net,
            layer: pour.layer,
            place,
            required,
            actual,
            rule: None,
        })
    }

    /// Whether a pad that should have a thermal gap has copper all round it, as one that has moved does.
    fn floods_a_relief(&self, pour: &Pour, area: &Area) -> bool {
        const DIRECTIONS: u32 = 16;
        let board = self.scene.board;
        self.index.any(area.bounds, |id| {
            let item = &self.scene.items[id];
            let Thing::Pad(pad) = self.scene.thing(id) else { return false };
            if item.party.net != pour.net
                || !item.party.kind.is_copper()
                || !item.layers.contains(pour.layer)
            {
                return false;
            }
            let PadJoin::Thermal { gap, .. } = board.join_of(pour, &board.pads[pad.index()]) else {
                return false;
            };
            let bounds = item.shape.bounds();
            let in_gap = |step: u32| {
                let turn = Transform::rotation(360.0 * f64::from(step) / f64::from(DIRECTIONS));
                let far =
                    bounds.centre() + turn.apply(Point::new(bounds.width() + bounds.height(), 0));
                let rim = item.shape.nearest_on_core(far);
                rim.towards(far, (item.shape.radius() + gap / 2) as f64 / rim.distance(far))
            };
            gap > 2 * SLACK && (0..DIRECTIONS).all(|step| area.contains(in_gap(step)))
        })
    }
}
