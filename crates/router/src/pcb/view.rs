//! The board as searches and passes see it: frozen, so that any number of threads may look.

use std::collections::BTreeMap;

use tracelane_board::{Board, NetClass, Point};
use tracelane_gridless::Bearings;

use super::cost::CostModel;
use super::db::CopperDb;
use super::grid::{Grid, History, Surcharges, TileCache, VIA_SHEET};
use super::job::{Job, JobKind};
use super::plan::planes::Planes;
use super::plan::supplies::{Branch, Spread};
use super::plan::survey::Survey;
use super::route::{Corner, End, Route, Wire};
use crate::engine::JobId;
use crate::tuning::VIA_TOLL_LENGTH;
use crate::{Angles, Observer, Options};

#[derive(Clone, Copy)]
pub(crate) struct BoardView<'a> {
    pub board: &'a Board,
    pub options: &'a Options,
    pub observer: &'a dyn Observer,
    pub grid: &'a Grid,
    pub tiles: &'a TileCache,
    pub copper: &'a CopperDb<'a>,
    pub costs: &'a CostModel,
    pub history: &'a History,
    pub surcharges: &'a Surcharges,
    pub survey: &'a Survey,
    pub planes: &'a Planes,
    pub jobs: &'a [Job],
}

impl<'a> BoardView<'a> {
    pub fn route(&self, job: JobId) -> &'a Route {
        self.copper.route(job)
    }

    /// The directions that tidy tracks take.
    pub fn bearings(&self) -> Bearings {
        match self.options.angles {
            Angles::Diagonal => Bearings::Diagonal,
            Angles::Square => Bearings::Square,
            Angles::Any => Bearings::Any,
        }
    }

    pub fn class(&self, job: &Job) -> &'a NetClass {
        self.board.rules.class(job.owner.class)
    }

    /// What `route` costs, as a length of plain track.
    pub fn cost(&self, job: JobId, route: &Route) -> f64 {
        let job = &self.jobs[job];
        self.costs.route(self.board, job, route)
            + route.wires.iter().map(|wire| self.surcharge(job, wire)).sum::<f64>()
    }

    /// How the current of a supply's own job spreads over the wires of `route`.
    pub fn spread(&self, job: &Job, route: &Route) -> Option<Spread> {
        let supply = self.survey.supplies[job.owner.net.index()]
            .as_ref()
            .filter(|_| matches!(job.kind, JobKind::Net))?;
        let mut junctions = BTreeMap::new();
        let mut node = |wire: &Wire, side: usize| match wire.ends[side] {
            End::Site(site) => job.sites[site as usize].terminal as usize,
            End::Junction | End::Fixed => {
                let fresh = job.terminals.len() + junctions.len();
                *junctions.entry(wire.tip(side).place()).or_insert(fresh)
            }
        };
        let branch = |wire: &Wire| Branch {
            ends: [0, 1].map(|side| node(wire, side)),
            length: wire.length(),
        };
        let branches: Vec<Branch> = route.wires.iter().map(branch).collect();
        Some(supply.spread(job.pads().map(|(pad, site)| (pad, site.terminal as usize)), &branches))
    }

    /// What the job pays for where `wire` runs.
    pub fn surcharge(&self, job: &Job, wire: &Wire) -> f64 {
        let step = |(from, to): (Corner, Corner)| match from.layer == to.layer {
            true => self.surcharges.along(job.payer(to.layer.0), to.layer.0, from.at, to.at),
            false => self.via_surcharge(job, to.at),
        };
        wire.steps().map(step).sum()
    }

    pub fn via_surcharge(&self, job: &Job, at: Point) -> f64 {
        self.surcharges.at(job.payer(VIA_SHEET), VIA_SHEET, at)
            * VIA_TOLL_LENGTH
            * self.grid.pitch as f64
    }

    /// How many connections of `jobs` are open.
    pub fn total_open(&self, jobs: impl IntoIterator<Item = JobId>) -> usize {
        jobs.into_iter().map(|job| self.open_count(job)).sum()
    }

    /// The open connections: first those that a net needs, and then those of pads' own vias too.
    pub fn shortfall(&self) -> (usize, usize) {
        let needed = self.jobs.iter().filter(|job| !matches!(job.kind, JobKind::Drops(_)));
        (self.total_open(needed.map(|job| job.id)), self.all_open())
    }

    pub fn all_open(&self) -> usize {
        self.total_open(0..self.jobs.len())
    }

    pub fn open_count(&self, job: JobId) -> usize {
        self.jobs[job].open_count(self.route(job))
    }

    /// Whether the job has a connection open that only other nets are in the way of.
    pub fn is_blocked(&self, job: JobId) -> bool {
        self.open_count(job) > self.route(job).walled_in.len() && !self.route(job).is_too_far
    }
}
