//! Grows a net into one tree. The smallest part reaches for whichever other is cheapest to join.

use std::collections::{BTreeSet, VecDeque};

use tracelane_board::{LayerSet, Nm, Point, Rect, Shape};

use super::access::Access;
use super::context::{SearchContext, SearchMode, Widths};
use super::cost_map::CostMap;
use super::landing::{
    Landing, On, keep_within, landings, nearest_pair, smallest_part, toll_by_depth,
};
use super::terrain::{Failure, Path, Query, Search};
use crate::engine::{Overlap, Worker};
use crate::pcb::db::SoftRules;
use crate::pcb::job::{Face, Job};
use crate::pcb::route::{Corner, End, Route, Wire};
use crate::pcb::view::BoardView;
use crate::tuning::{
    BASE_LEVEL, FINE_ESCAPE_REACH, FINE_ESCAPES, FLOOD_INFLATION, HOME_LEVEL, LARGEST_SEARCH,
    MOST_OVERVIEW_NODES, POLISH_BUDGET, REPAIR_INFLATION, RESORTS_AMONG_WALLS, TRUNK, TURN_BUDGETS,
    WALLED_SEARCH_BUDGET, WINDOW_SHARE,
};

/// What a job is being joined up for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Aim {
    /// To connect it, overlapping other jobs at this price.
    Negotiate(f32),
    /// To connect it round other jobs.
    Avoid,
    /// To find wires round other jobs that cost no more than this. The first failure is final.
    Improve(f64),
    /// To add a second path round other jobs, if one is found with no last resort.
    Reinforce,
}

/// The terms on which a job is joined up.
#[derive(Clone, Copy)]
pub(crate) struct Request {
    pub mode: SearchMode,
    pub aim: Aim,
    /// How far past the two ends a search may look.
    pub margin: Nm,
    /// The weight on the estimate. Above 1, searches are quicker and paths a little worse.
    pub inflation: f32,
    /// Whether each part must reach a pour by itself, rather than by way of another.
    pub own_vias: bool,
}

/// A part of a net from which no path was found.
struct Stuck {
    part: u32,
    why: Failure,
}

/// What is tried, in order, when there is no path at all.
const LAST_RESORTS: [SearchMode; 6] = {
    const fn resort(finer: u8, widths: Widths, soft_rules: SoftRules) -> SearchMode {
        let planes =
            if matches!(soft_rules, SoftRules::Kept) { LayerSet::NONE } else { LayerSet::ALL };
        SearchMode {
            level: BASE_LEVEL + finer,
            widths,
            soft_rules,
            small_vias: finer > 1,
            planes,
            plain_costs: false,
        }
    }
    [
        resort(1, Widths::Full, SoftRules::Kept),
        resort(2, Widths::Full, SoftRules::Kept),
        resort(2, Widths::Necked, SoftRules::Kept),
        resort(2, Widths::Narrowest, SoftRules::Relaxed),
        resort(3, Widths::Narrowest, SoftRules::Relaxed),
        resort(3, Widths::Narrowest, SoftRules::Waived),
    ]
};

/// Joins up one net on a frozen board.
pub(crate) struct TreeBuilder<'a> {
    view: &'a BoardView<'a>,
    job: &'a Job,
    worker: &'a mut Worker<CostMap>,
    /// What the worker's map is priced for.
    priced: Option<(SearchMode, Overlap)>,
    /// How many ways out of a tight place have been laid since two parts were last joined.
    escapes: u32,
    /// Where the map's opposite wave began, if the last search ran out of budget.
    opposite: Option<Opposite<'a>>,
}

struct Opposite<'a> {
    sources: Vec<Landing<'a>>,
    seeds: Vec<Access>,
}

/// A path, and the landings at its ends. One that only leads out of a tight place has no second.
type Link<'a> = (Path, [Option<Landing<'a>>; 2], SearchContext<'a>);

/// Where one search looks, and for how long.
#[derive(Clone, Copy)]
struct Scope {
    window: Rect,
    /// The place that it is enough to get out of.
    enclosure: Option<Rect>,
    budget: u64,
}

impl<'a> TreeBuilder<'a> {
    pub fn new(view: &'a BoardView<'a>, job: &'a Job, worker: &'a mut Worker<CostMap>) -> Self {
        Self { view, job, worker, priced: None, escapes: 0, opposite: None }
    }

    /// Lays a supply's trunks: from its source to the load that is furthest from all that it reaches so
    /// far, and so on while that is far. Joining the nearest first would string the loads in a chain.
    pub fn lay_trunks(&mut self, route: &mut Route, request: Request) {
        let Some(supply) = &self.view.survey.supplies[self.job.owner.net.index()] else { return };
        let Some((_, source)) = self.job.pads().find(|(pad, _)| supply.is_source(*pad)) else {
            return;
        };
        for _ in 0..TRUNK.most {
            let parts = self.job.parts(route);
            let (fed, mut landings) = (
                parts[source.terminal as usize],
                landings(self.view.board, self.job, route, &parts),
            );
            let distance = |part: u32| {
                let of = |part: u32| landings.iter().filter(move |landing| landing.part == part);
                let gaps = of(part)
                    .flat_map(|own| of(fed).map(|other| own.bounds.distance(other.bounds) as Nm));
                (gaps.min().unwrap_or(0), part)
            };
            let loads = self
                .job
                .pads()
                .filter(|(pad, _)| supply.is_load(*pad))
                .map(|(_, site)| parts[site.terminal as usize]);
            let unfed: BTreeSet<u32> = loads.filter(|&part| part != fed).collect();
            let furthest = unfed
                .iter()
                .copied()
                .map(distance)
                .max()
                .filter(|far| unfed.len() > 1 && far.0 > TRUNK.shortest);
            let Some((_, part)) = furthest else { return };
            landings.retain(|landing| [fed, part].contains(&landing.part));
            let Ok(link) = self.reach_out(&landings, part, &request) else { return };
            let wire = self.lay(route, link);
            route.wires.push(wire);
        }
    }

    /// Adds wires to `route` until no more parts can be joined; says whether none was given up.
    pub fn join_up(&mut self, route: &mut Route, mut request: Request) -> bool {
        let mut given_up = route.walled_in.clone();
        let may_overlap = matches!(request.aim, Aim::Negotiate(_));
        route.is_too_far &= !may_overlap;
        loop {
            let parts = self.job.parts(route);
            let mut landings = landings(self.view.board, self.job, route, &parts);
            landings.retain(|landing| {
                !given_up.iter().any(|&terminal| parts[terminal as usize] == landing.part)
            });
            let Some(smallest) = smallest_part(&landings, parts.len()) else {
                return given_up.len() == route.walled_in.len();
            };
            if self.view.observer.should_stop() {
                return false;
            }
            if request.own_vias {
                landings.retain(|landing| landing.part == smallest || landing.is_island());
            }
            if may_overlap {
                toll_by_depth(self.view, self.job, route, &mut landings, smallest);
            }
            match self.reach_out(&landings, smallest, &request) {
                Ok(link) => {
                    let wire = self.lay(route, link);
                    if let Aim::Improve(ceiling) = &mut request.aim {
                        *ceiling -= self.view.costs.run(self.view.board, self.job, &wire.corners)
                            + self.view.surcharge(self.job, &wire);
                    }
                    route.wires.push(wire);
                }
                Err(_) if matches!(request.aim, Aim::Improve(_) | Aim::Reinforce) => return false,
                Err(Stuck { part, why }) => {
                    given_up.push(part);
                    let is_terminal = (part as usize) < self.job.terminals.len();
                    let is_final = may_overlap && !self.view.observer.should_stop();
                    route.is_too_far |= is_final && why == Failure::OverBudget;
                    if is_terminal && is_final && why == Failure::Enclosed {
                        route.walled_in.push(part);
                    }
                }
            }
        }
    }

    /// The modes to try in turn, until one finds a path.
    fn modes(&self, request: &Request) -> VecDeque<SearchMode> {
        let resorts = match request.aim {
            Aim::Improve(_) | Aim::Reinforce => &[],
            Aim::Avoid => &LAST_RESORTS[..RESORTS_AMONG_WALLS],
            Aim::Negotiate(_) => &LAST_RESORTS[..],
        };
        let mut modes = vec![request.mode];
        modes.extend(
            resorts
                .iter()
                .map(|resort| resort.at_least(request.mode).permitted(self.view, self.job)),
        );
        modes.dedup();
        modes.into()
    }

    /// Finds a path out of `part` or its nearest neighbour, or else names the one that is stuck.
    fn reach_out(
        &mut self,
        landings: &[Landing<'a>],
        mut part: u32,
        request: &Request,
    ) -> Result<Link<'a>, Stuck> {
        let mut modes = self.modes(request);
        self.opposite = None;
        while let Some(mode) = modes.pop_front() {
            let mut turns = 0;
            let mut margin = request.margin;
            loop {
                let (near, far, rival) =
                    nearest_pair(landings, part).ok_or(Stuck { part, why: Failure::Enclosed })?;
                let window = Rect::spanning(near, far)
                    .grown(margin + (near.distance(far) * WINDOW_SHARE) as Nm);
                let budget = request.budget(mode, turns);
                let flooded = turns == TURN_BUDGETS.len();
                let inflation = request.inflation + if flooded { FLOOD_INFLATION } else { 0.0 };
                let enclosure = self
                    .enclosure(near, request)
                    .filter(|_| mode.level > request.mode.level && turns.is_multiple_of(2));
                let scope = Scope { window, enclosure, budget };
                match self.search(landings, part, scope, &Request { mode, inflation, ..*request }) {
                    Ok(link) => {
                        self.escapes = if link.0.end.is_some() { 0 } else { self.escapes + 1 };
                        return Ok(link);
                    }
                    Err(why)
                        if matches!(request.aim, Aim::Improve(_) | Aim::Reinforce)
                            || self.view.observer.should_stop() =>
                    {
                        return Err(Stuck { part, why });
                    }
                    Err(why @ Failure::OverBudget) if flooded => {
                        return self
                            .search_coarsely(landings, part, &Request { mode, ..*request })
                            .ok_or(Stuck { part, why });
                    }
                    // A wave that floods is most often heading for something fenced in, from where
                    // the way out is quickly found, or quickly known not to exist.
                    Err(Failure::OverBudget) => {
                        let can_start = landings
                            .iter()
                            .any(|landing| landing.part == rival && !landing.is_island());
                        (part, turns) = (if can_start { rival } else { part }, turns + 1);
                    }
                    Err(Failure::Confined) => {
                        margin = 4 * margin + window.width().max(window.height())
                    }
                    // Both ends lie in wide regions, where a finer grid costs much and opens nothing.
                    Err(Failure::Enclosed) if flooded => {
                        let last =
                            modes.pop_back().map(|last| SearchMode { level: HOME_LEVEL, ..last });
                        modes = last.filter(|last| *last != mode).into_iter().collect();
                        break;
                    }
                    Err(Failure::Enclosed) => break,
                }
            }
        }
        Err(Stuck { part, why: Failure::Enclosed })
    }

    /// A finer grid is most often needed only to get away from a pad. This is how far it is used for that.
    fn enclosure(&self, start: Point, request: &Request) -> Option<Rect> {
        let may_escape = matches!(request.aim, Aim::Negotiate(_)) && self.escapes < FINE_ESCAPES;
        may_escape.then(|| {
            Rect::at(start)
                .grown((FINE_ESCAPE_REACH * self.view.grid.natural_pitch) << self.escapes)
        })
    }

    /// Looks over the whole board, on a grid coarse enough for that.
    fn search_coarsely(
        &mut self,
        landings: &[Landing<'a>],
        part: u32,
        request: &Request,
    ) -> Option<Link<'a>> {
        let (area, budget) = (self.view.grid.area, LARGEST_SEARCH);
        let extent = area.width() as f64 * area.height() as f64 * self.job.layers.len() as f64;
        let is_small = |&level: &u8| {
            extent / (self.view.grid.at_level(level).pitch as f64).powi(2) <= MOST_OVERVIEW_NODES
        };
        let mode = SearchMode {
            level: (0..request.mode.level).rev().find(is_small).unwrap_or(0),
            ..request.mode
        };
        self.search(
            landings,
            part,
            Scope { window: area, enclosure: None, budget },
            &Request { mode, ..*request },
        )
        .ok()
    }

    fn search(
        &mut self,
        landings: &[Landing<'a>],
        part: u32,
        Scope { window, enclosure, budget }: Scope,
        request: &Request,
    ) -> Result<Link<'a>, Failure> {
        let overlap = if let Aim::Negotiate(price) = request.aim {
            Overlap::Priced(price)
        } else {
            Overlap::Forbidden
        };
        let context = SearchContext::new(self.view, self.job, request.mode, overlap);
        if self.priced.replace((request.mode, overlap)) != Some((request.mode, overlap)) {
            self.worker.scratch.clear(&context);
            self.opposite = None;
        }
        // Where two waves first meet is not always best, which only a repair can afford.
        let opposite = self.opposite.take().filter(|opposite| {
            request.inflation >= REPAIR_INFLATION
                && opposite.sources.first().is_some_and(|source| source.part != part)
        });
        let seen = landings.iter().filter(|landing| landing.bounds.intersects(window));
        let (mut sources, mut targets): (Vec<Landing>, Vec<Landing>) =
            seen.partition(|landing| landing.part == part);
        for side in [&mut sources, &mut targets] {
            let least = side
                .iter()
                .map(|landing| landing.toll)
                .filter(|&toll| toll > 0.0)
                .fold(f64::MAX, f64::min);
            side.iter_mut().for_each(|landing| landing.toll = (landing.toll - least).max(0.0));
        }
        let mut ceiling = f64::MAX;
        if let Aim::Improve(most) = request.aim {
            ceiling = most;
            keep_within(&mut sources, &targets, ceiling);
            keep_within(&mut targets, &sources, ceiling);
        }
        let query = Query {
            sources: &sources,
            targets: &targets,
            window,
            ceiling,
            budget,
            inflation: request.inflation,
            enclosure,
            opposite_seeds: opposite.as_ref().map_or(&[], |opposite| &opposite.seeds),
        };
        let mut seeds = Vec::new();

        let outcome = Search::new(&mut self.worker.scratch, &context, &query)
            .run(&mut self.worker.wave, &mut seeds);

        if matches!(outcome, Err(Failure::OverBudget)) {
            self.worker.wave.swap_search(&mut self.worker.scratch.opposite);
            self.opposite = Some(Opposite { sources, seeds });
            return Err(Failure::OverBudget);
        }
        let unseen = || {
            landings
                .iter()
                .any(|landing| landing.part == part && !landing.bounds.intersects(window))
        };
        let path = outcome.map_err(|failure| {
            if failure == Failure::Enclosed && unseen() { Failure::Confined } else { failure }
        })?;
        let targets = opposite.filter(|_| path.has_met).map_or(targets, |met| met.sources);
        let ends = [
            Some(sources[path.start.landing as usize]),
            path.end.map(|end| targets[end.landing as usize]),
        ];
        Ok((path, ends, context))
    }

    /// Turns a path into a wire, and splits the wires of `route` that it ends on.
    fn lay(&self, route: &mut Route, (path, landings, context): Link) -> Wire {
        let mut wire = Wire {
            corners: path.corners,
            ends: [End::Junction; 2],
            owner: self.job.owner,
            kept: false,
        };
        for side in [1, 0] {
            let (Some(access), Some(landing)) =
                ([Some(path.start), path.end][side], landings[side])
            else {
                wire.reverse();
                continue;
            };
            // A nudged via reaches a pour by itself, with no track to the node beside it.
            if let ([.., above, below, _], On::Site(_, Face::Island(island))) =
                (&wire.corners[..], landing.on)
                && above.layer != below.layer
                && island.touches(&Shape::disc(below.at, 0))
            {
                wire.corners.pop();
            }
            let last = wire.tip(1);
            if !landing.is_island() {
                wire.corners.extend(self.stub(&context, last, &access));
            }
            wire.ends[1] = match landing.on {
                On::Site(site, _) => End::Site(site),
                On::Wire { wire: host, step, .. } => {
                    // A via is met on any of its layers, and passed to reach the host's own.
                    let [from, to] = [step, step + 1]
                        .map(|corner| route.wires[host as usize].corners[corner as usize]);
                    wire.corners.push(Corner {
                        at: access.anchor,
                        layer: from.layer,
                        step: to.step,
                    });
                    route.branch(host as usize, step as usize, access.anchor)
                }
            };
            wire.reverse();
        }
        wire.simplify();
        wire
    }

    /// The end of the stub from the last node of a path to its anchor, as wide as fits.
    fn stub(&self, context: &SearchContext, last: Corner, access: &Access) -> Option<Corner> {
        let [full, neck] = [false, true].map(|necked| context.width(last.layer, necked));
        let fits = |width: &Nm| {
            self.view.copper.admits(
                self.job.id,
                self.job.owner.track(self.view.board, last.layer, *width, last.at, access.anchor),
                SoftRules::Waived,
            )
        };
        let width =
            [full, neck].into_iter().find(fits).or((!access.stub_optional).then_some(neck))?;
        Some(Corner::line(access.anchor, last.layer, width))
    }
}

impl Request {
    /// The expansions that a search may spend, after it has changed ends `turns` times.
    fn budget(&self, mode: SearchMode, turns: usize) -> u64 {
        let for_turn = TURN_BUDGETS
            .get(turns)
            .map_or(LARGEST_SEARCH, |budget| budget << (2 * mode.level) >> (2 * HOME_LEVEL));
        match self.aim {
            Aim::Improve(_) => POLISH_BUDGET,
            Aim::Reinforce => WALLED_SEARCH_BUDGET,
            Aim::Avoid if mode.level > BASE_LEVEL => for_turn.min(WALLED_SEARCH_BUDGET),
            Aim::Avoid | Aim::Negotiate(_) => for_turn,
        }
    }
}
