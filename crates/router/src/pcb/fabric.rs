//! A circuit board as a fabric for the engine.

use std::collections::BTreeSet;
use std::sync::Arc;

use tracelane_board::{Board, NetClass, NetId, Nm, Point, Rect, Routing};

use super::cost::{CostModel, Directions};
use super::db::CopperDb;
use super::grid::{Grid, History, Surcharges, TileCache, VIA_SHEET};
use super::job::{Job, JobKind, JobList, Sizes};
use super::plan::survey::{Survey, has_via_sites};
use super::plan::{shadows, zones};
use super::route::Route;
use super::search::CostMap;
use super::turn::{self, Concessions, LONG_ENDGAME};
use super::view::BoardView;
use crate::engine::{Conflict, Engine, Fabric, JobId, Overlap, Turn, Worker};
use crate::{Observer, Options, Uncoupled, Widening, tuning};

pub(crate) type PcbEngine<'a> = Engine<'a, Pcb<'a>>;

/// A board, the jobs to do on it, and their routes so far. Others read it through [`Pcb::view`].
#[derive(Clone)]
pub(crate) struct Pcb<'a> {
    board: &'a Board,
    options: &'a Options,
    observer: &'a dyn Observer,
    survey: &'a Survey,
    grid: Grid,
    tiles: Arc<TileCache>,
    copper: CopperDb<'a>,
    costs: CostModel,
    /// Those of the bare board, and those with the shadows of the copper so far.
    zones: Arc<Surcharges>,
    surcharges: Arc<Surcharges>,
    state: State,
    /// The jobs of the pairs' links, as they were before any was parted.
    whole_links: Arc<[Job]>,
    /// A job that keeps its route whatever it overlaps, so that others make way.
    pub pinned: Option<JobId>,
    pub focus: Option<Focus>,
}

/// Hides the conflicts that are another window's affair.
#[derive(Clone)]
pub(crate) struct Focus {
    pub area: Rect,
    /// Each job that is in conflict outside the area, with its rival there.
    pub excused: BTreeSet<(JobId, Option<JobId>)>,
}

/// All that a trial may change besides the copper. What is large is shared until it is changed.
#[derive(Clone)]
pub(crate) struct State {
    jobs: Arc<Vec<Job>>,
    history: Arc<History>,
    /// The links of pairs that have at some time gone back to their nets, and why.
    uncoupled: Vec<(JobId, Uncoupled)>,
    concessions: Concessions,
}

impl State {
    pub fn has_same_jobs(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.jobs, &other.jobs)
    }
}

impl<'a> Pcb<'a> {
    /// With `narrow`, tracks are routed at the narrowest width that the project lists.
    pub fn new(
        board: &'a Board,
        options: &'a Options,
        observer: &'a dyn Observer,
        survey: &'a Survey,
        narrow: bool,
    ) -> Self {
        let listed =
            |class: &NetClass| Sizes::narrowest_listed(board, options, class).filter(|_| narrow);
        let grid = Grid::for_board(board, options, |class| listed(class).unwrap_or(class.width));
        let widest_supply = if let Widening::To(width) = options.widening {
            width
        } else {
            tuning::TRUNK.widest_reserved
        };
        let pairs = survey.pairs.iter().flat_map(|pair| &board.class_of(pair[0]).pair_sizes);
        let widest = pairs
            .map(|size| 2 * (1 + tuning::PAIR_HALO) * size.width + 5 * size.gap / 4)
            .chain(options.wanted_widths.iter().map(|entry| entry.1))
            .chain(board.constraints.paths.first().map(|_| tuning::WIDEST_BAND))
            .fold(widest_supply, Nm::max);
        let mut copper = CopperDb::new(
            board,
            grid.area,
            grid.tile_size(),
            2 * grid.at_level(tuning::BASE_LEVEL).pitch,
            widest,
        );
        if !options.via_in_pad {
            copper.via_free_pads = super::via_in_pad::small_pads(board);
        }
        copper.has_partial_vias_in_pads = options.via_in_pad;
        let grids = survey.ball_grids.iter().filter(|grid| has_via_sites(board, grid));
        copper.ball_grids = grids.map(|grid| (grid.bounds(), grid)).collect();
        let zones = Arc::new(zones::draw(board, options, survey, &grid));
        let jobs = JobList { board, options, survey, copper: &copper }.jobs(grid.pitch, narrow);
        Self {
            board,
            options,
            observer,
            survey,
            grid,
            tiles: Arc::new(TileCache::new(grid)),
            costs: CostModel::new(board, options, &grid, &survey.planes, Directions::Free),
            surcharges: zones.clone(),
            zones,
            whole_links: jobs.iter().filter(|job| job.is_pair()).cloned().collect(),
            copper,
            state: State {
                jobs: Arc::new(jobs),
                history: Arc::new(History::new(grid)),
                uncoupled: Vec::new(),
                concessions: Concessions { small_sizes: narrow, ..Concessions::default() },
            },
            pinned: None,
            focus: None,
        }
    }

    pub fn into_engine(self) -> PcbEngine<'a> {
        let (jobs, observer) = (self.state.jobs.len(), self.observer);
        Engine::new(self, jobs, observer)
    }

    pub fn view(&self) -> BoardView<'_> {
        BoardView {
            board: self.board,
            options: self.options,
            observer: self.observer,
            survey: self.survey,
            planes: &self.survey.planes,
            grid: &self.grid,
            tiles: &self.tiles,
            copper: &self.copper,
            costs: &self.costs,
            surcharges: &self.surcharges,
            history: &self.state.history,
            jobs: &self.state.jobs,
        }
    }

    pub fn concessions(&self) -> Concessions {
        self.state.concessions
    }

    pub fn concessions_mut(&mut self) -> &mut Concessions {
        &mut self.state.concessions
    }

    pub fn board(&self) -> &'a Board {
        self.board
    }

    pub fn survey(&self) -> &'a Survey {
        self.survey
    }

    pub fn job_list(&self) -> JobList<'_> {
        JobList {
            board: self.board,
            options: self.options,
            survey: self.survey,
            copper: &self.copper,
        }
    }

    /// The links that are not coupled: the positive net, the place and the reason.
    pub fn uncoupled(&self) -> impl Iterator<Item = (NetId, Point, Uncoupled)> {
        let apart = self.state.uncoupled.iter().filter(|(id, _)| !self.state.jobs[*id].is_pair());
        apart.filter_map(|&(id, why)| {
            let whole = self.whole_links.iter().find(|whole| whole.id == id)?;
            let JobKind::Pair(link) = &whole.kind else { return None };
            Some((link.owners[0].net, link.middle(), why))
        })
    }

    /// As they were whole: the links that congestion has uncoupled, and then those that have leads.
    pub fn parted_links(&self) -> Vec<Job> {
        let is_parted = |whole: &&Job| match &self.state.jobs[whole.id].kind {
            JobKind::Pair(link) => link.lead_jobs().next().is_some(),
            _ => self.state.uncoupled.contains(&(whole.id, Uncoupled::Congestion)),
        };
        let mut links: Vec<Job> = self.whole_links.iter().filter(is_parted).cloned().collect();
        links.sort_by_key(|link| self.state.jobs[link.id].is_pair());
        links
    }

    pub fn set_directions(&mut self, directions: Directions) {
        self.costs =
            CostModel::new(self.board, self.options, &self.grid, &self.survey.planes, directions);
    }

    /// Makes other nets keep clear of the pairs and the noisy and sensitive nets, where those now lie.
    pub fn draw_shadows(&mut self) {
        let routing = self.routing();
        self.surcharges = Arc::clone(&self.zones);
        shadows::draw(self.board, self.survey, &routing, Arc::make_mut(&mut self.surcharges));
    }

    pub fn history_mut(&mut self) -> &mut History {
        Arc::make_mut(&mut self.state.history)
    }

    /// Gives a job other terminals. Its route then needs [`Job::refit`].
    pub fn replace_job(&mut self, job: Job) {
        let id = job.id;
        Arc::make_mut(&mut self.state.jobs)[id] = job;
    }

    /// The route that the job would take afresh if no place had a history, and overlaps cost `price`.
    pub fn ideal_route(&self, worker: &mut Worker<CostMap>, job: JobId, price: f32) -> Route {
        self.afresh(worker, job, Overlap::Priced(self.costs.overlap_price(price)))
    }

    /// The same on any terms of `overlap`.
    pub fn afresh(&self, worker: &mut Worker<CostMap>, job: JobId, overlap: Overlap) -> Route {
        let view = BoardView { history: &History::new(self.grid), ..self.view() };
        let concessions = Concessions {
            congested: false,
            endgame_rounds: LONG_ENDGAME,
            ..self.state.concessions
        };
        // Among walls only the home grid finds the gaps.
        let rip_ups =
            if overlap == Overlap::Forbidden { tuning::FINER_GRID_TURNS[0] + 1 } else { 0 };
        let turn = Turn { overlap, conflicts: &[], rip_ups };
        turn::take(&view, worker, (&self.state.jobs[job], &Route::default()), turn, concessions)
    }
}

impl PcbEngine<'_> {
    /// Puts in a job with no copper yet, after the last or in place of the one with its id.
    pub fn add_job(&mut self, job: Job) {
        let id = job.id;
        let jobs = Arc::make_mut(&mut self.fabric.state.jobs);
        jobs.resize(jobs.len().max(id + 1), job.clone());
        self.fabric.replace_job(job);
        self.rip_ups.resize(self.fabric.state.jobs.len(), 0);
        self.commit(id, Route::default());
    }

    /// Takes over the jobs of a copy, whose routes must follow.
    pub fn adopt_jobs(&mut self, copy: State) {
        (self.fabric.state.jobs, self.fabric.state.uncoupled) = (copy.jobs, copy.uncoupled);
        self.rip_ups.resize(self.fabric.state.jobs.len(), 0);
    }

    /// Puts a `whole` link back, with no copper yet. Returns the jobs of its nets that must start again.
    pub fn recouple(&mut self, whole: &Job) -> Vec<JobId> {
        let present = self.fabric.state.jobs[whole.id].kind.clone();
        self.add_job(whole.clone());
        if let JobKind::Pair(link) = present {
            link.lead_jobs().for_each(|lead| self.add_job(self.fabric.state.jobs[lead].retired()));
            return Vec::new();
        }
        let nets = whole.nets().map(|net| self.fabric.survey.job_of(net));
        for &net in nets.iter().flatten() {
            self.add_job(
                self.fabric
                    .job_list()
                    .refreshed(&self.fabric.state.jobs[net], &self.fabric.state.jobs),
            );
        }
        nets.into_iter().flatten().collect()
    }

    /// Hands the links of these pair jobs back to their nets, and returns the nets' jobs.
    pub fn uncouple(&mut self, jobs: &[JobId], why: Uncoupled) -> Vec<JobId> {
        let mut nets = Vec::new();
        for &id in jobs {
            let JobKind::Pair(link) = self.fabric.state.jobs[id].kind.clone() else { continue };
            tracing::debug!(
                "uncoupling {}: {why:?}",
                self.fabric.board.nets[link.owners[0].net.index()].name
            );
            self.fabric.state.uncoupled.push((id, why));
            for job in link.lead_jobs().chain([id]) {
                self.add_job(self.fabric.state.jobs[job].retired());
            }
            for net in link.owners.iter().filter_map(|owner| self.fabric.survey.job_of(owner.net)) {
                let (old, mut route) =
                    (&self.fabric.state.jobs[net], self.fabric.copper.route(net).clone());
                let job = self.fabric.job_list().refreshed(old, &self.fabric.state.jobs);
                job.refit(&mut route, &old.sites);
                self.fabric.replace_job(job);
                self.commit(net, route);
                nets.push(net);
            }
        }
        nets.sort_unstable();
        nets.dedup();
        nets
    }
}

impl Fabric for Pcb<'_> {
    type Route = Route;
    type Scratch = CostMap;
    type State = State;

    fn state(&self) -> State {
        self.state.clone()
    }

    fn restore(&mut self, state: State) {
        self.state = state;
    }

    fn search(&self, worker: &mut Worker<CostMap>, id: JobId, turn: Turn) -> Route {
        if self.pinned == Some(id) {
            return self.copper.route(id).clone();
        }
        let priced = |price: f32| {
            Overlap::Priced(self.costs.overlap_price(self.state.concessions.capped(price)))
        };
        let overlap = turn.overlap.price().map_or(Overlap::Forbidden, priced);
        let job = (&self.state.jobs[id], self.copper.route(id));
        turn::take(&self.view(), worker, job, Turn { overlap, ..turn }, self.state.concessions)
    }

    fn is_expendable(&self, job: JobId) -> bool {
        matches!(self.state.jobs[job].kind, JobKind::Drops(_))
    }

    fn weight(&self, job: JobId) -> u64 {
        self.state.jobs[job].weight
    }

    /// The nets of a bundle follow one another, which they cannot if they search at once.
    fn lanes(&self, job: JobId, conflicts: &[Conflict]) -> Vec<u32> {
        self.state.jobs[job]
            .bundle
            .filter(|_| conflicts.is_empty())
            .map(|bundle| bundle as u32)
            .into_iter()
            .collect()
    }

    fn commit(&mut self, job: JobId, route: Route) -> Route {
        self.copper.replace(job, route)
    }

    fn conflicts(&self, job: JobId) -> Vec<Conflict> {
        let mut conflicts = self.copper.conflicts(job);
        if let Some(Focus { area, excused }) = &self.focus {
            conflicts.retain(|conflict| {
                area.contains(conflict.place) || !excused.contains(&(job, conflict.rival))
            });
        }
        conflicts
    }

    fn remember(&mut self, _: JobId, conflicts: &[Conflict]) {
        let radius = (self.grid.pitch as f64 * tuning::HISTORY_RADIUS) as Nm;
        let weight = 1 + u8::from(self.state.concessions.congested);
        for conflict in conflicts {
            let sheet = if conflict.at_via { VIA_SHEET } else { conflict.layer.0 };
            self.history_mut().add(sheet, conflict.place, radius, weight);
        }
    }

    fn without(&self, job: JobId, conflicts: &[Conflict]) -> Route {
        self.copper.route(job).without(|wire| {
            self.state.jobs[job].is_pair()
                || conflicts.iter().any(|conflict| conflict.part as usize == wire)
        })
    }

    fn routing(&self) -> Routing {
        let mut routing = Routing::default();
        for job in self.state.jobs.iter() {
            self.copper.route(job.id).add_to(&mut routing);
        }
        routing
    }
}
