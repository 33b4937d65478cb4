//! Adds vias beside one that a wide track changes layer by, until they carry what the track does.

use tracelane_board::geometry::nearest_on_segment;
use tracelane_board::{Nm, Point, ViaStyleId};
use tracelane_gridless::COMPASS;

use crate::engine::JobId;
use crate::pcb::db::SoftRules;
use crate::pcb::job::Job;
use crate::pcb::route::{Corner, End, Route, Step, Wire};
use crate::pcb::view::BoardView;
use crate::tuning::{MOST_PARALLEL_VIAS, UNASKED_PARALLEL_VIAS, WIDTH_PER_DRILL};

/// The job's route with more vias, if it needs any and there is room.
pub(crate) fn with_parallel_vias(view: &BoardView, id: JobId) -> Option<Route> {
    let (job, present) = (&view.jobs[id], view.route(id));
    let is_asked = view.options.wanted_width(job.owner.net).is_some();
    let is_wide = is_asked || job.sizes.wider.last() > Some(&view.class(job).width);
    let mut route = is_wide.then(|| present.clone())?;
    for wire in &present.wires {
        for (index, (above, below)) in wire.steps().enumerate() {
            let Step::Via(style) = below.step else { continue };
            // A side with no track of this wire lies in a pour, on a pad or at a junction.
            let before =
                index.checked_sub(1).map(|before| (wire.corners[before].at, above.width()));
            let after = wire.corners.get(index + 2).map(|after| (after.at, after.width()));
            let tracks = [before, after];
            let widths = tracks.iter().flatten().map(|track| track.1);
            let Some(width) =
                (if is_asked { widths.max() } else { before.and(after).and(widths.min()) })
            else {
                continue;
            };
            let vias =
                width as f64 / (WIDTH_PER_DRILL * view.board.rules.via_style(style).drill as f64);
            let count = if is_asked { vias.ceil() } else { vias.round().min(UNASKED_PARALLEL_VIAS) }
                as usize;
            let change = LayerChange { view, job, ends: [above, below], style, tracks, width };
            let mut extras = change.places();
            for _ in 1..count.min(MOST_PARALLEL_VIAS) {
                let extra = extras.find_map(|at| change.beside(at, &route));
                route.wires.extend(extra);
            }
        }
    }
    (route != *present).then_some(route)
}

struct LayerChange<'a> {
    view: &'a BoardView<'a>,
    job: &'a Job,
    /// The via's corners on its two layers.
    ends: [Corner; 2],
    style: ViaStyleId,
    /// On each layer: the far end and the width of the track that meets it.
    tracks: [Option<(Point, Nm)>; 2],
    width: Nm,
}

impl LayerChange<'_> {
    /// Where further vias could stand: on the tracks first, and then all round.
    fn places(&self) -> impl Iterator<Item = Point> {
        let (rules, centre) = (&self.view.board.rules, self.ends[0].at);
        let via = rules.via_style(self.style);
        let pitch = via.diameter.max(via.drill + rules.hole_to_hole) + rules.imprecision + 10;
        let along = self.tracks.into_iter().flatten().map(move |(far, _)| far - centre);
        let headings = along.chain([0, 2, 4, 6, 1, 3, 5, 7].map(|heading| COMPASS[heading]));
        let longer_side = |heading: Point| heading.x.abs().max(heading.y.abs()).max(1) as f64;
        headings.map(move |heading| centre + heading.scaled(pitch as f64 / longer_side(heading)))
    }

    /// A via at `at`, with a track to the first on each layer that has none there, if all is legal.
    fn beside(&self, at: Point, route: &Route) -> Option<Wire> {
        let (board, copper, centre) = (self.view.board, self.view.copper, self.ends[0].at);
        let width = self.width;
        let stub = |side: usize| {
            let is_on_track = self.tracks[side]
                .is_some_and(|(far, _)| nearest_on_segment(at, centre, far).distance(at) < 4.0);
            let is_in_plane = self.tracks[side].is_none()
                && !self.view.planes.signal.contains(self.ends[side].layer);
            (!is_on_track && !is_in_plane)
                .then(|| Corner::line(centre, self.ends[side].layer, width))
        };
        let via = [Corner::line(at, self.ends[0].layer, width), Corner { at, ..self.ends[1] }];
        let corners = stub(0).into_iter().chain(via).chain(stub(1)).collect();
        let wire = Wire { corners, ends: [End::Fixed; 2], owner: self.job.owner, kept: true };
        let new = self.job.owner.via(board, self.style, at);
        let mut others =
            route.pieces(board).map(|(_, piece)| piece).filter(|piece| piece.aperture.is_via());
        let crowds = others.any(|other| {
            other.from.distance(at) < 2.0 * f64::from(new.aperture.radius)
                || copper.too_near(&new, &other)
        });
        (!crowds
            && wire.pieces(board).all(|piece| copper.admits(self.job.id, piece, SoftRules::Kept)))
        .then_some(wire)
    }
}
