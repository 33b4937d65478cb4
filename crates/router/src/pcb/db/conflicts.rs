//! The rules that routes break. Those of the routes in place are kept up to date, piece by piece.

use std::sync::OnceLock;

use tracelane_board::Point;

use super::{CopperDb, Routed, SoftRules};
use crate::engine::{Conflict, JobId};
use crate::pcb::piece::Piece;
use crate::pcb::route::{Route, Step};

/// A place where a routed piece breaks a rule.
#[derive(Clone, Copy)]
struct Marker {
    own: Routed,
    /// `None` for something fixed.
    rival: Option<PieceId>,
    place: Point,
}

#[derive(Clone, Copy)]
struct PieceId {
    job: JobId,
    id: u32,
}

/// What is known of one job's conflicts.
#[derive(Clone, Default)]
pub(super) struct Markers {
    with_others: Vec<Marker>,
    /// Worked out when they are first asked for.
    own_faults: OnceLock<Vec<Conflict>>,
}

impl Markers {
    pub fn forget_own_faults(&mut self) {
        self.own_faults.take();
    }
}

impl CopperDb<'_> {
    /// Files a piece, and marks its conflicts on both sides.
    pub(super) fn insert(&mut self, job: JobId, piece: Piece) {
        let own = self.routed.insert(job, piece);
        let id = |routed: Routed| PieceId { job: routed.job as JobId, id: routed.id };
        let mut markers: Vec<Marker> =
            self.fixed_faults(piece).map(|place| Marker { own, rival: None, place }).collect();
        let mut rivals: Vec<Routed> = Vec::new();
        self.routed_against(job, piece, |rival| {
            if rivals.iter().all(|known| known.id != rival.id) {
                rivals.push(*rival);
            }
        });
        for rival in rivals {
            markers.push(Marker {
                own,
                rival: Some(id(rival)),
                place: piece.nearest_to(&rival.piece),
            });
            let mirrored =
                Marker { own: rival, rival: Some(id(own)), place: rival.piece.nearest_to(&piece) };
            self.markers[rival.job as JobId].with_others.push(mirrored);
        }
        self.markers[job].with_others.extend(markers);
    }

    /// Takes out one copy of a piece, and its markers.
    pub(super) fn remove(&mut self, job: JobId, piece: &Piece) {
        let Some(id) = self.routed.remove(job, piece) else { return };
        let gone = self.markers[job].with_others.extract_if(.., |marker| marker.own.id == id);
        let rivals: Vec<PieceId> = gone.filter_map(|marker| marker.rival).collect();
        for rival in rivals {
            self.markers[rival.job]
                .with_others
                .retain(|marker| marker.rival.is_none_or(|other| other.id != id));
        }
    }

    /// Every rule that the job's present route breaks.
    pub fn conflicts(&self, job: JobId) -> Vec<Conflict> {
        let (Some(markers), route) = (self.markers.get(job), self.route(job)) else {
            return Vec::new();
        };
        let mut conflicts = Vec::new();
        if !markers.with_others.is_empty() {
            let mut sorted: Vec<&Marker> = markers.with_others.iter().collect();
            sorted.sort_unstable_by_key(|marker| {
                (marker.own.piece.from, marker.rival.map(|rival| rival.job), marker.place)
            });
            for (part, piece) in route.pieces(self.board) {
                let first = sorted.partition_point(|marker| marker.own.piece.from < piece.from);
                let here =
                    sorted[first..].iter().take_while(|marker| marker.own.piece.from == piece.from);
                let own = here.filter(|marker| marker.own.piece == piece);
                conflicts.extend(own.map(|marker| {
                    conflict(marker.rival.map(|rival| rival.job), marker.place, part, &piece)
                }));
            }
            conflicts.dedup();
        }
        conflicts.extend(markers.own_faults.get_or_init(|| self.own_faults(route)));
        conflicts
    }

    /// Every rule that `route` would break in place of the job's present one.
    pub fn conflicts_of(&self, job: JobId, route: &Route) -> Vec<Conflict> {
        let mut conflicts = Vec::new();
        for (part, piece) in route.pieces(self.board) {
            conflicts
                .extend(self.fixed_faults(piece).map(|place| conflict(None, place, part, &piece)));
            self.routed_against(job, piece, |rival| {
                conflicts.push(conflict(
                    Some(rival.job as JobId),
                    piece.nearest_to(&rival.piece),
                    part,
                    &piece,
                ));
            });
        }
        conflicts.extend(self.own_faults(route));
        conflicts
    }

    /// Where `route` breaks a rule with no rival that could give way.
    pub fn first_fault(&self, route: &Route) -> Option<Point> {
        let against_fixed =
            route.pieces(self.board).find_map(|(_, piece)| self.fixed_faults(piece).next());
        against_fixed.or_else(|| Some(self.own_faults(route).first()?.place))
    }

    /// Where `piece` is too near something fixed, or of a size that its place does not allow.
    fn fixed_faults(&self, piece: Piece) -> impl Iterator<Item = Point> {
        let places = self
            .fixed_against(piece, SoftRules::Waived)
            .map(move |fixed| fixed.solid.nearest_along(piece.from, piece.to));
        places.chain((!self.allows(&piece)).then(|| piece.from.towards(piece.to, 0.5)))
    }

    /// The rules that `route` breaks by itself: between a pair's two nets, and between its vias.
    fn own_faults(&self, route: &Route) -> Vec<Conflict> {
        let mut faults: Vec<Conflict> = self.short_vias(route).collect();
        let (mut vias, mut earlier): (Vec<Piece>, Vec<Piece>) = (Vec::new(), Vec::new());
        let has_several_nets =
            route.wires.windows(2).any(|two| two[0].owner.net != two[1].owner.net);
        for (part, piece) in route.pieces(self.board) {
            let is_foreign = |other: &&Piece| other.aperture.net != piece.aperture.net;
            if let Some(other) =
                earlier.iter().filter(is_foreign).find(|other| self.too_near(other, &piece))
            {
                faults.push(conflict(None, piece.nearest_to(other), part, &piece));
            }
            if has_several_nets {
                earlier.push(piece);
            }
            if piece.aperture.is_via() {
                let is_another = |via: &&Piece| {
                    via.from != piece.from || via.aperture.layers != piece.aperture.layers
                };
                if vias
                    .iter()
                    .filter(is_another)
                    .any(|via| via.from == piece.from || self.too_near(via, &piece))
                {
                    faults.push(conflict(None, piece.from, part, &piece));
                }
                vias.push(piece);
            }
        }
        faults
    }

    /// The vias that do not reach both the layers that their wires change between.
    fn short_vias<'s>(&'s self, route: &'s Route) -> impl Iterator<Item = Conflict> + 's {
        let steps = route
            .wires
            .iter()
            .zip(0..)
            .flat_map(|(wire, part)| wire.steps().map(move |step| (step, part)));
        steps.filter_map(|((from, to), part)| {
            let Step::Via(style) = to.step else { return None };
            let span = self.rules.via_style(style).layers;
            let conflict =
                Conflict { rival: None, place: to.at, layer: to.layer, part, at_via: true };
            (!span.contains(from.layer) || !span.contains(to.layer)).then_some(conflict)
        })
    }
}

fn conflict(rival: Option<JobId>, place: Point, part: u32, piece: &Piece) -> Conflict {
    Conflict {
        rival,
        place,
        layer: piece.aperture.first_layer(),
        part,
        at_via: piece.aperture.is_via(),
    }
}
