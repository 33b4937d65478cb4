//! Which nodes and steps of a tile come too near other jobs' routes.
//!
//! That is the sum of their footprints, which are kept from one search to the next. Only those of jobs
//! whose copper in the tile has changed are drawn again.

use super::context::SearchContext;
use crate::engine::JobId;
use crate::pcb::db::Routed;
use crate::pcb::grid::tile::{RIMMED_AREA, Spots};
use crate::pcb::grid::{Canvas, Footprint};
use crate::pcb::piece::Aperture;
use crate::tuning::LEAST_OVERLAP;

/// A net's own tile, and the shared one on which footprints are kept.
#[derive(Clone, Copy)]
pub(super) struct Canvases<'a> {
    pub own: Canvas<'a>,
    pub shared: &'a Spots,
    /// The box round the nodes that differ.
    pub moved: Option<[[f32; 2]; 2]>,
}

/// Other jobs, as one aperture sees them in one tile.
pub(super) struct Occupancy {
    /// The sum of the penalties at each node.
    pub penalty: [f32; RIMMED_AREA],
    /// A bit for each step that clips a corner of a route, although its ends are clear.
    pub grazed: [u8; RIMMED_AREA],
    /// Above zero at each node that lies beside a track of the job's bundle.
    pub beside_bundle: [f32; RIMMED_AREA],
    /// How many pieces it stands for, whether their footprints were kept or not.
    pub strokes: u64,
    /// The jobs in the tile.
    rivals: Vec<JobId>,
    /// By job: the stamp of a footprint that is still to be found, or zero.
    stamps: Vec<u64>,
}

impl Default for Occupancy {
    fn default() -> Self {
        Self {
            penalty: [0.0; RIMMED_AREA],
            grazed: [0; RIMMED_AREA],
            beside_bundle: [0.0; RIMMED_AREA],
            strokes: 0,
            rivals: Vec::new(),
            stamps: Vec::new(),
        }
    }
}

impl Occupancy {
    /// Works it out for one tile, whose `kept` footprints are brought up to date.
    pub fn survey(
        &mut self,
        context: &SearchContext,
        canvases: Canvases,
        kept: &mut Vec<Footprint>,
    ) {
        let (view, job, canvas) = (context.view, context.job, canvases.own);
        self.find_rivals(context, canvas);
        let partner = canvas.aperture.net.and_then(|net| view.board.rules.partner(net));
        let is_related = |rival: JobId| {
            view.jobs[rival]
                .nets()
                .iter()
                .any(|&net| [canvas.aperture.net, partner].contains(&Some(net)))
        };
        let is_shared = |rival: JobId| rival != job.id && !is_related(rival);
        kept.retain(|footprint| {
            let is_current = self.stamps.get(footprint.job) == Some(&footprint.stamp);
            if is_current && is_shared(footprint.job) {
                self.stamps[footprint.job] = 0;
            }
            is_current
        });
        if let Some(own) = self.stamps.get_mut(job.id) {
            *own = 0;
        }
        let mut own = self.draw_missing(context, canvases, is_related, kept);
        let mut footprints: Vec<&Footprint> = Vec::with_capacity(kept.len() + own.len());
        for footprint in kept.iter().filter(|footprint| is_shared(footprint.job)) {
            match canvases.moved.and_then(|moved| footprint.redrawn(canvas, moved)) {
                Some(redrawn) => own.push(redrawn),
                None => footprints.push(footprint),
            }
        }
        footprints.extend(&own);

        (self.penalty, self.grazed, self.beside_bundle) =
            ([0.0; RIMMED_AREA], [0; RIMMED_AREA], [0.0; RIMMED_AREA]);
        self.strokes = 0;
        for footprint in &footprints {
            footprint.add_penalties(&mut self.penalty, context.overlap_price(footprint.job));
            self.strokes += footprint.stroke_count() as u64;
        }
        for footprint in footprints.into_iter().filter(|_| !canvas.aperture.is_via()) {
            footprint.add_grazes(&mut self.grazed, &self.penalty);
            if job.bundle.is_some() && view.jobs[footprint.job].bundle == job.bundle {
                footprint.add_band(&mut self.beside_bundle, canvas);
            }
        }
    }

    fn find_rivals(&mut self, context: &SearchContext, canvas: Canvas) {
        self.rivals.drain(..).for_each(|rival| self.stamps[rival] = 0);
        self.stamps.resize(self.stamps.len().max(context.view.jobs.len()), 0);
        let area = canvas.extent.grown(2 * canvas.grid.pitch);
        context.view.copper.stamps_over(&canvas.aperture, area, |rival, stamp| {
            if self.stamps[rival] == 0 {
                self.rivals.push(rival);
            }
            self.stamps[rival] = self.stamps[rival].wrapping_add(stamp);
        });
    }

    /// Adds the missing footprints to `kept`, in order of job. Those of related nets hold for this job
    /// alone, and are returned instead.
    fn draw_missing(
        &self,
        context: &SearchContext,
        Canvases { own: canvas, shared, .. }: Canvases,
        is_related: impl Fn(JobId) -> bool,
        kept: &mut Vec<Footprint>,
    ) -> Vec<Footprint> {
        let (view, mut related) = (context.view, Vec::new());
        let is_missing = |rival: JobId| self.stamps[rival] != 0;
        if !self.rivals.iter().any(|&rival| is_missing(rival)) {
            return related;
        }
        let netless =
            Canvas { aperture: Aperture { net: None, ..canvas.aperture }, spots: shared, ..canvas };
        let area = canvas.extent.grown(2 * canvas.grid.pitch);
        let pieces: Vec<&Routed> = view.copper.pieces_over(&canvas.aperture, area, is_missing);
        for pieces in pieces.chunk_by(|a, b| a.job == b.job) {
            let rival = pieces[0].job as JobId;
            let (list, canvas) =
                if is_related(rival) { (&mut related, canvas) } else { (&mut *kept, netless) };
            let least = LEAST_OVERLAP[usize::from(view.jobs[rival].is_pair())];
            list.push(Footprint::draw(
                view.copper,
                canvas,
                (rival, self.stamps[rival]),
                pieces,
                least,
            ));
        }
        kept.sort_unstable_by_key(|footprint| footprint.job);
        related
    }
}
