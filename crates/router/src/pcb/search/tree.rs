//! Grows a net into one tree. The smallest part reaches for whichever other is cheapest to join.

use std::collections::VecDeque;

use tracelane_board::{Nm, Rect, Shape};

use super::access::Access;
use super::field::{Field, Outlook, Plan};
use super::landing::{Landing, On, landings, nearest_pair, parts, smallest_part};
use super::terrain::{Errand, Failure, Path, Search};
use crate::engine::Worker;
use crate::pcb::fabric::Pcb;
use crate::pcb::net::{Face, NetJob};
use crate::pcb::route::{Corner, End, Route, Wire};
use crate::pcb::space::Manners;
use crate::tuning::{
    FLOOD_GREED, HOME_LEVEL, LARGEST_SEARCH, LAST_RESORTS, POLISH_BUDGET, RESORTS_AMONG_WALLS,
    TURN_BUDGETS, WALLED_SEARCH_BUDGET, WINDOW_SHARE,
};

/// The terms on which a net is joined up.
#[derive(Clone, Copy)]
pub(crate) struct Quest {
    pub plan: Plan,
    /// What it costs to overlap another net; `None` makes other nets walls.
    pub price: Option<f32>,
    /// How far past the two ends a search may look.
    pub margin: Nm,
    pub greed: f32,
    /// If set, the most that the new wires may cost, and the first failure is final.
    pub ceiling: Option<f64>,
}

/// Joins up one net on a frozen board.
pub(crate) struct Grower<'a> {
    pcb: &'a Pcb<'a>,
    job: &'a NetJob,
    worker: &'a mut Worker<Field>,
    /// What the worker's field is priced for.
    priced: Option<(Plan, Option<f32>)>,
}

/// A path, and the landings at its ends.
type Link<'a> = (Path, [Landing<'a>; 2], Outlook<'a>);

impl<'a> Grower<'a> {
    pub fn new(pcb: &'a Pcb<'a>, job: &'a NetJob, worker: &'a mut Worker<Field>) -> Self {
        Self { pcb, job, worker, priced: None }
    }

    /// Adds wires to `route` until no more parts can be joined; says whether none was given up.
    pub fn join_up(&mut self, route: &mut Route, mut quest: Quest) -> bool {
        let mut given_up = route.walled_in.clone();
        loop {
            let parts = parts(self.job, route);
            let mut landings = landings(self.pcb.board, self.job, route, &parts);
            landings.retain(|landing| {
                !given_up.iter().any(|&terminal| parts[terminal as usize] == landing.part)
            });
            let Some(smallest) = smallest_part(&landings, parts.len()) else {
                return given_up.len() == route.walled_in.len();
            };
            if self.pcb.observer.should_stop() {
                return false;
            }
            match self.reach_out(&landings, smallest, &quest) {
                Ok(link) => {
                    let wire = self.lay(route, link);
                    if let Some(ceiling) = &mut quest.ceiling {
                        *ceiling -= self.pcb.tariff.run(self.pcb.board, self.job, &wire.corners);
                    }
                    route.wires.push(wire);
                }
                Err(_) if quest.ceiling.is_some() => return false,
                Err(part) => {
                    given_up.push(part);
                    let is_terminal = (part as usize) < self.job.terminals.len();
                    if is_terminal && quest.price.is_some() && !self.pcb.observer.should_stop() {
                        route.walled_in.push(part);
                    }
                }
            }
        }
    }

    /// The plans to try in turn, until one finds a path.
    fn plans(&self, quest: &Quest) -> VecDeque<Plan> {
        let resorts = match (quest.ceiling, quest.price) {
            (Some(_), _) => &[],
            (None, None) => &LAST_RESORTS[..RESORTS_AMONG_WALLS],
            (None, Some(_)) => &LAST_RESORTS[..],
        };
        let mut plans = vec![quest.plan];
        plans.extend(
            resorts.iter().map(|resort| self.pcb.permitted(self.job, resort.at_least(quest.plan))),
        );
        plans.dedup();
        plans.into()
    }

    /// Finds a path out of `part` or its nearest neighbour, or else names the one that is stuck.
    fn reach_out(
        &mut self,
        landings: &[Landing<'a>],
        mut part: u32,
        quest: &Quest,
    ) -> Result<Link<'a>, u32> {
        let mut plans = self.plans(quest);
        while let Some(plan) = plans.pop_front() {
            let mut turns = 0;
            let mut margin = quest.margin;
            loop {
                let (near, far, rival) = nearest_pair(landings, part).ok_or(part)?;
                let window = Rect::spanning(near, far)
                    .grown(margin + (near.distance(far) * WINDOW_SHARE) as Nm);
                let budget = quest.budget(plan, turns);
                let flooded = turns == TURN_BUDGETS.len();
                let greed = quest.greed + if flooded { FLOOD_GREED } else { 0.0 };
                match self.search(landings, part, window, budget, &Quest { plan, greed, ..*quest })
                {
                    Ok(link) => return Ok(link),
                    Err(_) if quest.ceiling.is_some() || self.pcb.observer.should_stop() => {
                        return Err(part);
                    }
                    Err(Failure::OverBudget) if flooded => return Err(part),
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
                        let last = plans.pop_back().map(|last| Plan { level: HOME_LEVEL, ..last });
                        plans = last.filter(|last| *last != plan).into_iter().collect();
                        break;
                    }
                    Err(Failure::Enclosed) => break,
                }
            }
        }
        Err(part)
    }

    fn search(
        &mut self,
        landings: &[Landing<'a>],
        part: u32,
        window: Rect,
        budget: u64,
        quest: &Quest,
    ) -> Result<Link<'a>, Failure> {
        let grid = self.pcb.grid.at_level(quest.plan.level);
        let outlook =
            Outlook { pcb: self.pcb, job: self.job, grid, plan: quest.plan, price: quest.price };
        if self.priced.replace((quest.plan, quest.price)) != Some((quest.plan, quest.price)) {
            self.worker.scratch.clear(&outlook);
        }
        let seen = landings.iter().filter(|landing| landing.bounds.intersects(window));
        let (sources, targets): (Vec<Landing>, Vec<Landing>) =
            seen.partition(|landing| landing.part == part);
        let ceiling = quest.ceiling.unwrap_or(f64::MAX);
        let errand = Errand {
            sources: &sources,
            targets: &targets,
            window,
            ceiling,
            budget,
            greed: quest.greed,
        };

        let outcome =
            Search::new(&mut self.worker.scratch, &outlook, &errand).run(&mut self.worker.wave);

        let unseen = || {
            landings
                .iter()
                .any(|landing| landing.part == part && !landing.bounds.intersects(window))
        };
        let path = outcome.map_err(|failure| {
            if failure == Failure::Enclosed && unseen() { Failure::Confined } else { failure }
        })?;
        let ends = [sources[path.ends[0].landing as usize], targets[path.ends[1].landing as usize]];
        Ok((path, ends, outlook))
    }

    /// Turns a path into a wire, and splits the wires of `route` that it ends on.
    fn lay(&self, route: &mut Route, (path, landings, outlook): Link) -> Wire {
        let mut wire = Wire { corners: path.corners, ends: [End::Junction; 2] };
        for side in [1, 0] {
            let access = path.ends[side];
            // A nudged via reaches a pour by itself, with no track to the node beside it.
            if let ([.., above, below, _], On::Site(_, Face::Island(island))) =
                (&wire.corners[..], landings[side].on)
                && above.layer != below.layer
                && island.touches(&Shape::disc(below.at, 0))
            {
                wire.corners.pop();
            }
            let last = wire.tip(1);
            if !landings[side].is_island() {
                wire.corners.extend(self.stub(&outlook, last, &access));
            }
            wire.ends[1] = match landings[side].on {
                On::Site(site, _) => End::Site(site),
                On::Wire { wire: host, step, .. } => {
                    let layer = route.wires[host as usize].corners[step as usize].layer;
                    wire.corners.push(Corner { at: access.anchor, layer, ..last });
                    route.branch(host as usize, step as usize, access.anchor)
                }
            };
            wire.reverse();
        }
        wire.simplify();
        wire
    }

    /// The end of the stub from the last node of a path to its anchor, as wide as fits.
    fn stub(&self, outlook: &Outlook, last: Corner, access: &Access) -> Option<Corner> {
        let [full, neck] = [false, true].map(|necked| outlook.width(last.layer, necked));
        let fits = |width: &Nm| {
            self.pcb
                .space
                .admits(self.job.track(last.layer, *width, last.at, access.anchor), Manners::Waived)
        };
        let width =
            [full, neck].into_iter().find(fits).or((!access.stub_optional).then_some(neck))?;
        Some(Corner { at: access.anchor, layer: last.layer, width })
    }
}

impl Quest {
    /// The expansions that a search may spend, after it has changed ends `turns` times.
    fn budget(&self, plan: Plan, turns: usize) -> u64 {
        let for_turn = TURN_BUDGETS
            .get(turns)
            .map_or(LARGEST_SEARCH, |budget| budget << (2 * plan.level) >> (2 * HOME_LEVEL));
        match (self.ceiling, self.price) {
            (Some(_), _) => POLISH_BUDGET,
            (None, None) if plan.level > 0 => for_turn.min(WALLED_SEARCH_BUDGET),
            (None, _) => for_turn,
        }
    }
}

impl Plan {
    fn at_least(&self, other: Plan) -> Plan {
        Plan {
            level: self.level.max(other.level),
            neck: self.neck.max(other.neck),
            manners: self.manners.max(other.manners),
        }
    }
}
