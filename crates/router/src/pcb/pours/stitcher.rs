//! Ties the pours of a net together across layers, in the room that routing has left.

use tracelane_board::geometry::{BoxIndex, ring_edges};
use tracelane_board::{
    Kind, LayerId, LayerSet, NetId, NetPath, Nm, Pad, PadId, PathMeasure, Point, Rect, Shape,
    Transform, UM, ViaStyleId,
};
use tracelane_check::{Group, Thing};
use tracelane_circuit::Role;
use tracelane_fill::Island;

use crate::engine::JobId;
use crate::pcb::db::SoftRules;
use crate::pcb::job::Job;
use crate::pcb::piece::Piece;
use crate::pcb::plan::planes::{area, board_area};
use crate::pcb::route::{Corner, End, Route, Step, Wire};
use crate::pcb::view::BoardView;
use crate::tuning::{
    LEAST_ISLAND, LONGEST_DOGBONE, PAD_VIA_REACH, PLANE_WEB, RETURN_REACH, STITCH_INSET,
    STITCH_PITCH, STITCHES_ACROSS,
};
use crate::{Angles, Stitching};

/// How far apart the places are that are tried: beside a pad, and elsewhere.
const STRIDES: [Nm; 2] = [150 * UM, 250 * UM];

/// The job's route with its stitches, given the board's fill and the `groups` that it makes of the net.
pub(super) fn stitched(
    view: &BoardView,
    id: JobId,
    islands: &[Island],
    groups: &[Group],
) -> Option<Route> {
    let (board, job) = (view.board, &view.jobs[id]);
    let (net, style) = (job.owner.net, *job.sizes.vias.first()?);
    let main = groups.iter().max_by_key(|group| group.pads.len())?;
    let own = islands.iter().zip(0..).filter(|(island, _)| {
        island.net == net && board.rules.via_style(style).layers.contains(island.layer)
    });
    let pads = board.pads.iter().filter(|pad| pad.net == Some(net));
    let holes = pads.filter(|pad| pad.kind() == Kind::ThroughPad).map(|pad| pad.centre);
    let mut stitcher = Stitcher {
        view,
        job,
        own: own
            .map(|(island, index)| (island, main.members.contains(&Thing::Island(index))))
            .collect(),
        foreign: islands
            .iter()
            .filter(|island| island.net != net && area(&island.rings) >= LEAST_ISLAND)
            .collect(),
        holes: ByPlace::new(),
        vias: ByPlace::new(),
        most_vias: most_vias(view, id),
        route: view.route(id).clone(),
    };
    holes.for_each(|at| stitcher.holes.push(at, at));
    for via in board.existing.vias.iter().filter(|via| via.net == Some(net)) {
        stitcher.holes.push(via.at, via.at);
        stitcher.vias.push(via.at, job.owner.via(board, via.style, via.at));
    }
    view.route(id).wires.iter().for_each(|wire| stitcher.note_vias(wire));
    match view.options.stitching {
        _ if !view.options.lost_vias.is_empty() => {
            let lost = view.options.lost_vias.iter().filter(|(own, _)| *own == net);
            lost.for_each(|&(_, place)| stitcher.replace_via(place));
        }
        Stitching::Pitch(pitch) => stitcher.everywhere(pitch),
        _ if view.options.pads.is_some() => {
            let stripped = view.options.stripped_pads.iter();
            stripped
                .filter(|pad| board.pads[pad.index()].net == Some(net))
                .for_each(|&pad| stitcher.drop_from(pad));
        }
        _ => {
            stitcher.everywhere(STITCH_PITCH.max(board_area(board).sqrt() as Nm / STITCHES_ACROSS))
        }
    }
    (stitcher.route != *view.route(id)).then_some(stitcher.route)
}

/// What the rules on the number of vias leave to the job and the board's own vias.
fn most_vias(view: &BoardView, id: JobId) -> usize {
    let (board, net) = (view.board, view.jobs[id].owner.net);
    let rules = board.constraints.paths.iter().filter(|rule| {
        rule.measure == PathMeasure::ViaCount && rule.paths.contains(&NetPath::whole(net))
    });
    let Some(most) = rules.filter_map(|rule| rule.limits.max).min() else { return usize::MAX };
    let others = view.jobs.iter().filter(|job| job.id != id && job.owner.net == net);
    let taken: usize = others.map(|job| view.route(job.id).vias().len()).sum();
    (most as usize).saturating_sub(taken)
}

pub(super) struct Stitcher<'a> {
    pub view: &'a BoardView<'a>,
    pub job: &'a Job,
    /// The net's islands, each with whether it is joined to the net's pads.
    pub own: Vec<(&'a Island, bool)>,
    foreign: Vec<&'a Island>,
    /// Where the net changes layer already.
    pub holes: ByPlace<Point>,
    vias: ByPlace<Piece>,
    /// How many `vias` the rules allow.
    most_vias: usize,
    pub route: Route,
}

/// A growing list whose items are found by where they stand.
pub(super) struct ByPlace<T> {
    pub items: Vec<T>,
    index: BoxIndex,
}

impl<T> ByPlace<T> {
    fn new() -> Self {
        Self { items: Vec::new(), index: BoxIndex::default() }
    }

    fn push(&mut self, at: Point, item: T) {
        self.index.push(Rect::at(at));
        self.items.push(item);
    }

    fn any_in(&self, window: Rect, mut test: impl FnMut(&T) -> bool) -> bool {
        self.index.any(window, |id| test(&self.items[id]))
    }
}

/// Places round `centre`, the nearest first, out to `reach`.
pub(super) fn around(centre: Point, reach: Nm, stride: Nm) -> impl Iterator<Item = Point> {
    let rings = (1..=reach / stride).flat_map(move |ring| {
        let count = if ring < 5 { 8 } else { 16 };
        (0..count).map(move |turn| {
            centre
                + Transform::rotation(f64::from(turn) * 360.0 / f64::from(count))
                    .apply(Point::new(ring * stride, 0))
        })
    });
    [centre].into_iter().chain(rings)
}

/// Where a stub that goes straight out of its `pad` turns towards its `via`.
fn knee(pad: Point, via: Point, angles: Angles) -> Point {
    let Point { x, y } = via - pad;
    let diagonal = if angles == Angles::Square { 0 } else { x.abs().min(y.abs()) };
    if x.abs() >= y.abs() {
        Point::new(via.x - diagonal * x.signum(), pad.y)
    } else {
        Point::new(pad.x, via.y - diagonal * y.signum())
    }
}

impl Stitcher<'_> {
    fn everywhere(&mut self, pitch: Nm) {
        let net = self.job.owner.net;
        for &pad in self.view.survey.circuit.pads(net) {
            self.drop_from(pad);
        }
        self.add_arrays();
        if self.view.survey.circuit.role(net) == Role::Ground {
            self.beside_signal_vias(net);
        }
        self.along_edge(pitch);
        self.on_grid(pitch);
        self.in_lone_islands();
    }

    /// Lays a via for one that stood at `place`: for the pad beside that, or else in the pours.
    fn replace_via(&mut self, place: Point) {
        let (board, net) = (self.view.board, self.job.owner.net);
        let pads = self.view.survey.circuit.pads(net).iter().map(|id| &board.pads[id.index()]);
        let gap = |pad: &&Pad| pad.bounds().nearest(place).distance(place) as Nm;
        let served = pads
            .filter(|pad| pad.kind() == Kind::SurfacePad && gap(pad) < LONGEST_DOGBONE)
            .min_by_key(gap);
        let has_dropped = served.is_some_and(|pad| {
            let reach = LONGEST_DOGBONE + pad.bounds().short_side() / 2;
            pad.layers().iter().any(|layer| self.drop_within(pad, layer, reach))
        });
        if !has_dropped {
            self.stitch_near(place, RETURN_REACH, STRIDES[0]);
        }
    }

    fn has_hole_within(&self, at: Point, reach: f64) -> bool {
        let window = Rect::at(at).grown(reach.ceil() as Nm);
        self.holes.any_in(window, |&hole| (hole - at).dot(hole - at) < reach * reach)
    }

    /// The own islands at `at`, if one of them is joined to the net.
    pub(super) fn islands_at(&self, at: Point) -> Vec<usize> {
        let here: Vec<usize> =
            (0..self.own.len()).filter(|&index| self.own[index].0.contains(at)).collect();
        if here.iter().any(|&index| self.own[index].1) { here } else { Vec::new() }
    }

    pub(super) fn has_room(&self, at: Point, style: ViaStyleId) -> bool {
        let via = self.job.owner.via(self.view.board, style, at);
        let apart = 2.0 * f64::from(via.aperture.radius);
        let window = via.span().grown(4 * Nm::from(via.aperture.radius) + PLANE_WEB);
        self.vias.items.len() < self.most_vias
            && !self.view.copper.is_off_site(at)
            && self.view.copper.admits(self.job.id, via, SoftRules::Kept)
            && !self.vias.any_in(window, |other| {
                other.from.distance(at) < apart || self.view.copper.too_near(&via, other)
            })
    }

    /// Whether `at` is a place that vias should avoid, such as a narrow part of a local pour.
    pub(super) fn is_unwelcome(&self, at: Point) -> bool {
        self.view.via_surcharge(self.job, at) > self.view.costs.via(self.job)
    }

    /// Whether a via at `at` would narrow a neck of another net's pour.
    fn pinches(&self, at: Point, style: ViaStyleId) -> bool {
        let radius = self.view.board.rules.via_style(style).diameter / 2;
        let near = Shape::disc(at, radius + PLANE_WEB / 2);
        self.is_unwelcome(at)
            || self
                .foreign
                .iter()
                .filter(|island| island.bounds().intersects(near.bounds()) && island.touches(&near))
                .any(|island| {
                    let ring = around(at, radius + PLANE_WEB, radius + PLANE_WEB).skip(1);
                    ring.filter(|&point| island.contains(point)).count() < 6
                })
    }

    fn note_vias(&mut self, wire: &Wire) {
        for via in wire.pieces(self.view.board).filter(|piece| piece.aperture.is_via()) {
            self.holes.push(via.from, via.from);
            self.vias.push(via.from, via);
        }
    }

    pub(super) fn lay(&mut self, corners: Vec<Corner>, islands: &[usize]) {
        let wire = Wire { corners, ends: [End::Fixed; 2], owner: self.job.owner, kept: true };
        self.note_vias(&wire);
        islands.iter().for_each(|&index| self.own[index].1 = true);
        self.route.wires.push(wire);
    }

    /// Lays a via at `at` if it joins two layers there, and says whether it did.
    fn stitch_at(&mut self, at: Point) -> bool {
        self.stitch_with(at, self.job.sizes.vias[0])
    }

    pub(super) fn stitch_with(&mut self, at: Point, style: ViaStyleId) -> bool {
        if !self.has_room(at, style) {
            return false;
        }
        let islands = self.islands_at(at);
        let layers: LayerSet = islands.iter().map(|&index| self.own[index].0.layer).collect();
        let (Some(top), Some(bottom)) = (layers.iter().next(), layers.iter().skip(1).last()) else {
            return false;
        };
        let is_harmless = !self.pinches(at, style);
        if is_harmless {
            self.lay(
                vec![
                    Corner::line(at, top, 0),
                    Corner { at, layer: bottom, step: Step::Via(style) },
                ],
                &islands,
            );
        }
        is_harmless
    }

    fn stitch_near(&mut self, centre: Point, reach: Nm, stride: Nm) {
        around(centre, reach, stride).any(|at| self.stitch_at(at));
    }

    /// Gives a surface pad a via to its pour, if it has none near and there is room for one.
    fn drop_from(&mut self, id: PadId) {
        let pad = &self.view.board.pads[id.index()];
        let (Some((_, shape)), Some(layer)) = (pad.shapes.first(), pad.layers().iter().next())
        else {
            return;
        };
        let bounds = shape.bounds();
        let is_below = |(island, _): &(&Island, bool)| {
            island.layer != layer && island.bounds().contains(pad.centre)
        };
        let is_near = |hole: &Point| shape.gap_to_point(*hole) < PAD_VIA_REACH as f64;
        if pad.kind() != Kind::SurfacePad
            || !self.own.iter().any(is_below)
            || self.view.survey.is_tap(self.job.owner.net, id)
            || self.holes.any_in(bounds.grown(PAD_VIA_REACH), is_near)
            || !shape.contains(pad.centre)
            || !(self.job.layers & self.view.planes.signal).contains(layer)
        {
            return;
        }
        // A via is worth its room only if it is clearly nearer than the nearest hole.
        let mut reach = LONGEST_DOGBONE + bounds.width().min(bounds.height()) / 2;
        self.holes.index.for_each(Rect::at(pad.centre).grown(2 * reach), |hole| {
            reach = reach.min((self.holes.items[hole].distance(pad.centre) * 0.7) as Nm);
        });
        self.drop_within(pad, layer, reach);
    }

    /// Gives `pad` a via to its pour, no further off than `reach`, and says whether there was room.
    pub(super) fn drop_within(&mut self, pad: &Pad, layer: LayerId, reach: Nm) -> bool {
        let (board, bounds) = (self.view.board, pad.bounds());
        let full = self.view.class(self.job).width_on(layer);
        let wider = self
            .job
            .sizes
            .wider
            .iter()
            .rev()
            .copied()
            .filter(|&width| width > full && width <= bounds.width().min(bounds.height()));
        let widths: Vec<Nm> = wider.chain([full]).collect();
        for at in around(pad.centre, reach, STRIDES[0]).skip(1) {
            let Some(style) =
                self.job.sizes.vias.first().copied().filter(|&style| self.has_room(at, style))
            else {
                continue;
            };
            let islands = self.islands_at(at);
            let Some(below) =
                islands.iter().map(|&index| self.own[index].0.layer).find(|&other| other != layer)
            else {
                continue;
            };
            let knee = knee(pad.centre, at, self.view.options.angles);
            let fits = |&width: &Nm| {
                [(pad.centre, knee), (knee, at)].into_iter().all(|(a, b)| {
                    self.view.copper.admits(
                        self.job.id,
                        self.job.owner.track(board, layer, width, a, b),
                        SoftRules::Kept,
                    )
                })
            };
            if let Some(width) =
                widths.iter().copied().find(fits).filter(|_| !self.pinches(at, style))
            {
                let mut corners =
                    [pad.centre, knee, at].map(|at| Corner::line(at, layer, width)).to_vec();
                corners.dedup_by(|next, last| next.at.distance(last.at) < 4.0);
                let at = corners[corners.len() - 1].at;
                corners.push(Corner { at, layer: below, step: Step::Via(style) });
                self.lay(corners, &islands);
                return true;
            }
        }
        false
    }

    /// Where a signal changes its reference plane, its return current needs a via too.
    fn beside_signal_vias(&mut self, ground: NetId) {
        let view = self.view;
        let reference = |layer: LayerId| {
            view.planes
                .reference
                .iter()
                .filter(|&plane| plane != layer)
                .min_by_key(|plane| plane.0.abs_diff(layer.0))
        };
        let mut jobs: Vec<&Job> =
            view.jobs.iter().filter(|job| !job.is_poured && job.owner.net != ground).collect();
        jobs.sort_by_key(|job| !job.is_pair());
        for job in jobs {
            let steps = view.route(job.id).wires.iter().flat_map(Wire::steps);
            for (_, to) in steps.filter(|(from, to)| reference(from.layer) != reference(to.layer)) {
                let enough = RETURN_REACH as f64 * if job.is_pair() { 0.8 } else { 1.5 };
                if !self.has_hole_within(to.at, enough) {
                    self.stitch_near(to.at, RETURN_REACH, STRIDES[1]);
                }
            }
        }
    }

    fn along_edge(&mut self, pitch: Nm) {
        for ring in &self.view.board.outline {
            let mut until_next = 0.0;
            for (a, b) in ring_edges(ring) {
                let length = a.distance(b);
                while until_next < length {
                    let (on_edge, side) = (a.towards(b, until_next / length), b - a);
                    let inward = Point::new(-side.y, side.x).scaled(STITCH_INSET as f64 / length);
                    for at in [on_edge + inward, on_edge - inward] {
                        if !self.has_hole_within(at, pitch as f64 / 2.0) {
                            self.stitch_at(at);
                        }
                    }
                    until_next += pitch as f64;
                }
                until_next -= length;
            }
        }
    }

    fn on_grid(&mut self, pitch: Nm) {
        let layers: LayerSet = self.own.iter().map(|(island, _)| island.layer).collect();
        let Some(area) = self
            .own
            .iter()
            .map(|(island, _)| island.bounds())
            .reduce(Rect::union)
            .filter(|_| layers.len() > 1)
        else {
            return;
        };
        let lines = |centre: Nm, length: Nm| {
            (-length / 2 / pitch..=length / 2 / pitch).map(move |line| centre + line * pitch)
        };
        let places: Vec<Point> = lines(area.centre().y, area.height())
            .flat_map(|y| lines(area.centre().x, area.width()).map(move |x| Point::new(x, y)))
            .collect();
        for &at in places.iter().take_while(|_| !self.view.observer.should_stop()) {
            if !self.has_hole_within(at, pitch as f64 * 0.6) {
                self.stitch_at(at);
            }
        }
        // Where the grid's own place is taken and nothing is near, one beside it will do.
        for at in places.into_iter().take_while(|_| !self.view.observer.should_stop()) {
            if !self.has_hole_within(at, pitch as f64 * 0.75) {
                self.stitch_near(at, pitch / 3, pitch / 9);
            }
        }
    }

    /// Joins the pieces that nothing joins yet, which would otherwise be left without copper.
    fn in_lone_islands(&mut self) {
        for index in 0..self.own.len() {
            let (island, is_joined) = self.own[index];
            if !is_joined && area(&island.rings) >= LEAST_ISLAND {
                let bounds = island.bounds();
                let reach = bounds.width().max(bounds.height()) / 2;
                around(bounds.centre(), reach, (reach / 12).max(STRIDES[1]))
                    .filter(|&at| island.contains(at))
                    .any(|at| self.stitch_at(at));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stub_leaves_straight_and_turns_by_the_angles_that_are_asked_for() {
        let pad = Point::new(10, 20);
        for (via, diagonal, square) in [
            ((15, 22), (13, 20), (15, 20)),
            ((8, 15), (10, 17), (10, 15)),
            ((7, 23), (10, 20), (7, 20)),
            ((10, 25), (10, 25), (10, 25)),
        ] {
            let [via, diagonal, square] = [via, diagonal, square].map(|(x, y)| Point::new(x, y));
            assert_eq!(knee(pad, via, Angles::Diagonal), diagonal);
            assert_eq!(knee(pad, via, Angles::Square), square);
        }
    }
}
