//! The terms on which a job sees the grid.

use std::cmp::Ordering;

use tracelane_board::{LayerId, LayerSet, Nm, Point, ViaStyleId};
use tracelane_circuit::Priority;

use crate::engine::{JobId, Overlap};
use crate::pcb::db::SoftRules;
use crate::pcb::grid::{Grid, Sheet, VIA_SHEET};
use crate::pcb::job::Job;
use crate::pcb::piece::Aperture;
use crate::pcb::view::BoardView;
use crate::tuning::{
    CROWDED_PAIR_FACTOR, LEAD_READINESS, NECK_FACTOR, PRIORITY, RELAXED_SURCHARGE,
};

/// The widths that a search chooses between.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Widths {
    /// The width that the job reserves at first, or else its own.
    Widest,
    /// The job's reserved width, or else its own.
    Wide,
    Full,
    /// The job's own, or a neck of half that.
    Necked,
    /// The job's own, or the narrowest neck that is any use.
    Narrowest,
}

/// How hard a search tries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SearchMode {
    /// The grid's level.
    pub level: u8,
    pub widths: Widths,
    pub soft_rules: SoftRules,
    /// Whether vias are the smallest that the job may have, rather than its class's.
    pub small_vias: bool,
    /// The reference planes that may take tracks.
    pub planes: LayerSet,
    /// Whether it pays no surcharges.
    pub plain_costs: bool,
}

impl SearchMode {
    /// Full sizes, and every preference kept.
    pub const fn plain(level: u8) -> Self {
        Self {
            level,
            widths: Widths::Full,
            soft_rules: SoftRules::Kept,
            small_vias: false,
            planes: LayerSet::NONE,
            plain_costs: false,
        }
    }

    /// This mode, less what the user or the rules forbid, and what would change nothing for `job`.
    pub fn permitted(self, view: &BoardView, job: &Job) -> Self {
        let class = view.class(job);
        let narrows = |below: Nm| {
            job.layers.iter().any(|layer| {
                job.sizes.least_width(class, layer) < job.sizes.width(class, layer) / below
            })
        };
        let most = if view.options.no_neck_down || !narrows(1) {
            Widths::Full
        } else if narrows(2) {
            Widths::Narrowest
        } else {
            Widths::Necked
        };
        let least = match job.sizes.reserved {
            Some(reserved) if reserved.first_width > reserved.width => Widths::Widest,
            Some(_) => Widths::Wide,
            None => Widths::Full,
        };
        Self {
            widths: self.widths.clamp(least, most),
            small_vias: self.small_vias && job.sizes.vias.len() > 1,
            planes: self.planes & view.planes.ever_usable().without(view.planes.signal),
            ..self
        }
    }

    pub(super) fn at_least(self, other: Self) -> Self {
        Self {
            level: self.level.max(other.level),
            widths: self.widths.max(other.widths),
            soft_rules: self.soft_rules.max(other.soft_rules),
            small_vias: self.small_vias || other.small_vias,
            planes: self.planes | other.planes,
            plain_costs: self.plain_costs || other.plain_costs,
        }
    }

    /// One, or two if there is a choice.
    #[inline]
    pub(super) fn width_count(self) -> usize {
        1 + usize::from(self.widths != Widths::Full)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct SearchContext<'a> {
    pub view: &'a BoardView<'a>,
    pub job: &'a Job,
    pub grid: Grid,
    pub mode: SearchMode,
    pub overlap: Overlap,
    /// By layer, the wider and the narrower, if something other than the job's own track is searched for.
    apertures: &'a [[Aperture; 2]],
}

impl<'a> SearchContext<'a> {
    pub fn new(view: &'a BoardView<'a>, job: &'a Job, mode: SearchMode, overlap: Overlap) -> Self {
        Self { view, job, grid: view.grid.at_level(mode.level), mode, overlap, apertures: &[] }
    }

    /// The same for a track of these `apertures`, by layer: the one that it prefers, and the least.
    pub fn with_apertures(self, apertures: &'a [[Aperture; 2]]) -> Self {
        Self { apertures, mode: SearchMode { widths: Widths::Wide, ..self.mode }, ..self }
    }

    /// The factor on length at the narrower of its widths.
    pub(super) fn narrower_factor(&self) -> f64 {
        match self.job.sizes.reserved.filter(|_| self.mode.widths <= Widths::Wide) {
            _ if !self.apertures.is_empty() => CROWDED_PAIR_FACTOR,
            Some(reserved) => reserved.thin_factor,
            None => NECK_FACTOR,
        }
    }

    /// The layers that may take tracks.
    #[inline]
    pub fn layers(&self) -> LayerSet {
        let planes = self.view.planes;
        let spare =
            if self.mode.soft_rules == SoftRules::Kept { LayerSet::NONE } else { planes.spare };
        // A track that is widened later would cut a wide slot in a ground plane.
        let is_wide = self.job.sizes.reserved.is_some() && self.mode.widths < Widths::Necked;
        let conceded =
            self.mode.planes.without(if is_wide { planes.ground } else { LayerSet::NONE });
        self.job.layers & (planes.signal | conceded | self.job.own_planes | spare)
    }

    /// The wider or the narrower of the widths on `layer`.
    pub fn width(&self, layer: LayerId, narrower: bool) -> Nm {
        let (class, sizes) = (self.view.class(self.job), &self.job.sizes);
        let full = sizes.width(class, layer);
        match (self.mode.widths, narrower) {
            (Widths::Wide, false) => {
                sizes.reserved.map_or(full, |reserved| reserved.width.max(full))
            }
            (Widths::Widest, false) => {
                sizes.reserved.map_or(full, |reserved| reserved.first_width.max(full))
            }
            (Widths::Widest | Widths::Wide | Widths::Full, _) | (_, false) => full,
            (Widths::Necked, true) => {
                sizes.least_width(class, layer).max(class.width_on(layer) / 2).min(full)
            }
            // Some boards state a minimum far below what is any use, or what a maker can etch.
            (Widths::Narrowest, true) => {
                let useful = class.clearance.min(self.view.copper.narrowest_class / 2);
                sizes.least_width(class, layer).max(useful).min(full)
            }
        }
    }

    pub(super) fn aperture(&self, layer: LayerId, narrower: bool) -> Aperture {
        let own = || self.job.owner.track_aperture(layer, self.width(layer, narrower));
        self.apertures.get(layer.index()).map_or_else(own, |both| both[usize::from(narrower)])
    }

    /// The share of the usual price that conflicts cost the job, and so how readily it goes round.
    pub(super) fn readiness(&self) -> f32 {
        match self.job {
            job if job.is_pair() => 1.0,
            job if job.is_paired => LEAD_READINESS,
            job if job.priority > Priority::Normal && self.mode.soft_rules == SoftRules::Kept => {
                PRIORITY.readiness
            }
            _ => 1.0,
        }
    }

    /// The share of the surcharges that it pays. A job that has long been in conflict puts finishing first.
    pub(super) fn care(&self) -> f32 {
        match self.mode {
            _ if self.job.is_pair() => 1.0,
            SearchMode { plain_costs: true, .. } => 0.0,
            SearchMode { soft_rules: SoftRules::Kept, .. } => 1.0,
            _ => RELAXED_SURCHARGE,
        }
    }

    /// What it costs to overlap `rival`, as a factor on the length of a step.
    #[inline]
    pub(super) fn overlap_price(&self, rival: JobId) -> f32 {
        let Overlap::Priced(price) = self.overlap else {
            // Any overlap takes the toll past what a cell can hold.
            return f32::from(u16::MAX);
        };
        let rival = &self.view.jobs[rival];
        let rank = match rival.priority.cmp(&self.job.priority) {
            _ if rival.is_paired => PRIORITY.overlap,
            Ordering::Greater => PRIORITY.overlap,
            Ordering::Less if self.job.priority == Priority::Critical => 1.0 / PRIORITY.overlap,
            Ordering::Less | Ordering::Equal => 1.0,
        };
        price * self.readiness() * rank
    }

    /// Whether the rules on sizes allow the job such a via at `at`.
    pub(super) fn allows_via(&self, style: ViaStyleId, at: Point) -> bool {
        self.view.copper.allows(&self.job.owner.via(self.view.board, style, at))
    }

    /// The via that is placed on a via sheet.
    pub(super) fn via_on(&self, sheet: Sheet) -> Option<ViaStyleId> {
        match usize::from(VIA_SHEET - sheet).checked_sub(1) {
            Some(span) => self.job.sizes.partial_vias.get(span).copied(),
            None => self.via(),
        }
    }

    /// The via to change layer by outside special areas, if the net may have any.
    pub fn via(&self) -> Option<ViaStyleId> {
        let vias = &self.job.sizes.vias;
        if self.mode.small_vias { vias.last() } else { vias.first() }.copied()
    }
}
