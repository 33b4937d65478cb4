//! The dog-bones of ball grids: a via beside each ball, outwards by quadrant.
//!
//! They are laid as the first draft of each route, so a search starts from them for nothing, and
//! may drop them like any other wire.

use rustc_hash::FxHashMap;
use tracelane_board::{LayerId, PadId, Point, ViaStyleId};
use tracelane_check::Thing;
use tracelane_circuit::BallGrid;

use crate::engine::JobId;
use crate::pcb::db::SoftRules;
use crate::pcb::job::{Face, Job, JobKind};
use crate::pcb::plan::survey::has_via_sites;
use crate::pcb::route::{Corner, End, Step, Wire};
use crate::pcb::view::BoardView;
use crate::tuning::SURFACE_RINGS;

/// Each escape that is clear of all that is fixed, with its job. Pairs get one only `with_pairs`, since
/// the search for a pair chooses its own.
pub(crate) fn escapes(
    view: &BoardView,
    grids: &[BallGrid],
    with_pairs: bool,
) -> Vec<(JobId, Wire)> {
    let mut sites: FxHashMap<PadId, (&Job, u32)> = FxHashMap::default();
    for job in
        view.jobs.iter().filter(|job| job.terminals.len() > 1 && (with_pairs || !job.is_paired))
    {
        let is_bare = |terminal: u32| {
            job.sites.iter().filter(|site| site.terminal == terminal).nth(1).is_none()
        };
        for (site, index) in job.sites.iter().zip(0..).filter(|_| !grids.is_empty()) {
            if let Thing::Pad(pad) = site.thing
                && is_bare(site.terminal)
            {
                sites.insert(pad, (job, index));
            }
        }
    }
    let escape = |grid: &BallGrid, place: [i32; 2], pad: PadId| {
        let &(job, site) = sites.get(&pad)?;
        let ball = Ball {
            view,
            job,
            site,
            centre: view.board.pads[pad.index()].centre,
            layer: grid.layer,
        };
        let is_drop = matches!(job.kind, JobKind::Drops(_));
        let between_balls = || {
            let needs_via = is_drop || grid.ring(place) >= SURFACE_RINGS && !job.is_poured;
            job.sizes
                .all_vias()
                .into_iter()
                .filter(|_| needs_via)
                .find_map(|style| ball.escape(grid.outward_site(place), style))
        };
        let in_pad = || {
            let needs_via = view.options.via_in_pad
                && (is_drop || grid.ring(place) > 0)
                && !has_via_sites(view.board, grid);
            job.sizes
                .partial_vias
                .iter()
                .filter(|_| needs_via)
                .find_map(|&style| ball.escape(ball.centre, style))
        };
        Some((job.id, between_balls().or_else(in_pad)?))
    };
    grids
        .iter()
        .flat_map(|grid| {
            grid.balls.iter().filter_map(move |(&place, &pad)| escape(grid, place, pad))
        })
        .collect()
}

struct Ball<'a> {
    view: &'a BoardView<'a>,
    job: &'a Job,
    site: u32,
    centre: Point,
    layer: LayerId,
}

impl Ball<'_> {
    /// A wire to a via at `at`, which ends on the job's plane if it has one there, and is loose if not.
    fn escape(&self, at: Point, style: ViaStyleId) -> Option<Wire> {
        let Self { view, job, .. } = *self;
        let span = view.board.rules.via_style(style).layers & view.board.all_layers();
        let plane = job.sites.iter().zip(0..).find_map(|(site, index)| match &site.face {
            Face::Island(island) if span.contains(island.layer) && island.contains(at) => {
                Some((island.layer, End::Site(index)))
            }
            _ => None,
        });
        let loose = || {
            span.iter()
                .filter(|&layer| layer != self.layer)
                .last()
                .map(|layer| (layer, End::Junction))
        };
        let (below, end) =
            plane.filter(|_| matches!(job.kind, JobKind::Drops(_))).or_else(loose)?;
        let width = job.sizes.width(view.class(job), self.layer);
        let corners = vec![
            Corner::line(self.centre, self.layer, width),
            Corner::line(at, self.layer, width),
            Corner { at, layer: below, step: Step::Via(style) },
        ];
        let mut wire =
            Wire { corners, ends: [End::Site(self.site), end], owner: job.owner, kept: false };
        wire.simplify();
        let is_clear = wire
            .pieces(view.board)
            .all(|piece| view.copper.is_clear_of_fixed(piece, SoftRules::Relaxed));
        (is_clear && span.contains(self.layer) && below != self.layer).then_some(wire)
    }
}
