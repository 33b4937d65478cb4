//! A circuit board as a fabric for the engine.

use std::sync::Arc;

use tracelane_board::{Board, Nm, Routing, Track, Via};
use tracelane_check::{Group, Island};

use super::grid::Grid;
use super::history::{History, VIA_PLANE};
use super::net::{NetJob, Terminal, equivalent_classes};
use super::route::Route;
use super::runway::Runway;
use super::search::{Atlas, Field, Grower, Plan, Quest, parts};
use super::space::{Manners, Piece, Space};
use super::tariff::{Regime, Tariff};
use crate::engine::{Conflict, Fabric, Job, Turn, Worker};
use crate::{Observer, Options, tuning};

/// A board, the nets to route on it, and their routes so far.
pub(crate) struct Pcb<'a> {
    pub board: &'a Board,
    pub options: &'a Options,
    pub observer: &'a dyn Observer,
    pub grid: Grid,
    pub space: Space<'a>,
    pub atlas: Atlas,
    pub history: History,
    pub tariff: Tariff,
    /// The width of the narrowest class.
    pub narrowest: Nm,
    pub jobs: Vec<NetJob>,
    pub routes: Vec<Route>,
}

impl<'a> Pcb<'a> {
    /// Makes a job of each chosen net whose `groups` of copper have something to join.
    pub fn new(
        board: &'a Board,
        options: &'a Options,
        observer: &'a dyn Observer,
        groups: &[Vec<Group>],
        islands: &[Arc<Island>],
    ) -> Self {
        let grid = Grid::for_board(board, options);
        let space = Space::new(board, grid.area, grid.tile_size(), 2 * grid.at_level(0).pitch);
        let classes = equivalent_classes(board);
        let mut nets = options.nets.clone().unwrap_or_else(|| board.net_ids().collect());
        nets.sort_unstable();
        nets.dedup();
        nets.retain(|net| {
            groups[net.index()].iter().map(|group| group.pads.len().max(1)).sum::<usize>() > 1
        });
        let jobs: Vec<NetJob> = nets
            .into_iter()
            .map(|net| {
                let mut job = NetJob::new(
                    board,
                    options,
                    net,
                    classes[board.nets[net.index()].class.index()],
                );
                job.set_terminals(board, &space, &groups[net.index()], islands);
                let pads = groups[net.index()].iter().flat_map(|group| &group.pads);
                let extent = job.extent();
                job.weight = (((extent.width() + extent.height()) / grid.pitch) as f64
                    * (job.terminals.len() as f64).sqrt()) as u64
                    + 1;
                job.runways = pads
                    .filter_map(|pad| {
                        Runway::of(&board.pads[pad.index()], board.class_of(net), &space)
                    })
                    .collect();
                job
            })
            .collect();
        Self {
            board,
            options,
            observer,
            grid,
            space,
            atlas: Atlas::new(grid),
            history: History::new(grid),
            tariff: Tariff::new(board, options, grid.pitch, Regime::Free),
            narrowest: board.rules.classes.iter().map(|class| class.width).min().unwrap_or(0),
            routes: vec![Route::default(); jobs.len()],
            jobs,
        }
    }

    /// `plan`, less the necks that the user or the rules forbid.
    pub fn permitted(&self, job: &NetJob, plan: Plan) -> Plan {
        let class = self.board.rules.class(job.class);
        let narrows = |below: Nm| {
            job.layers.iter().any(|layer| class.min_width_on(layer) < class.width_on(layer) / below)
        };
        let most =
            if self.options.no_neck_down { 0 } else { u8::from(narrows(1)) + u8::from(narrows(2)) };
        Plan { neck: plan.neck.min(most), ..plan }
    }

    /// How many connections of `jobs` are open.
    pub fn total_open(&self, jobs: impl IntoIterator<Item = Job>) -> usize {
        jobs.into_iter().map(|job| self.open_count(job, &self.routes[job])).sum()
    }

    /// How many connections the net's route leaves open.
    pub fn open_count(&self, job: Job, route: &Route) -> usize {
        let parts = parts(&self.jobs[job], route);
        let required = parts
            .iter()
            .zip(&self.jobs[job].terminals)
            .filter(|(_, terminal)| **terminal != Terminal::Pour);
        let mut parts: Vec<u32> = required.map(|(part, _)| *part).collect();
        parts.sort_unstable();
        parts.dedup();
        parts.len().saturating_sub(1)
    }

    /// Whether the net has a connection open that only other nets are in the way of.
    pub fn is_beaten(&self, job: Job) -> bool {
        self.open_count(job, &self.routes[job]) > self.routes[job].walled_in.len()
    }

    /// Puts back the routes of all nets.
    pub fn restore(&mut self, routes: Vec<Route>) {
        for (job, route) in routes.into_iter().enumerate() {
            if route != self.routes[job] {
                self.commit(job, route);
            }
        }
    }

    pub fn cost(&self, job: Job, route: &Route) -> f64 {
        self.tariff.route(self.board, &self.jobs[job], route)
    }

    /// Every rule that `route` would break in place of the net's present one.
    pub fn conflicts_of(&self, job: Job, route: &Route) -> Vec<Conflict> {
        let mut conflicts = Vec::new();
        let mut vias: Vec<Piece> = Vec::new();
        for (part, piece) in self.jobs[job].pieces(self.board, route) {
            let (layer, at_via) = (piece.pen.first_layer(), piece.pen.is_via());
            let first = conflicts.len();
            let mut add = |rival: Option<Job>, place| {
                if !conflicts[first..]
                    .iter()
                    .any(|known: &Conflict| (known.rival, known.place) == (rival, place))
                {
                    conflicts.push(Conflict { rival, place, layer, part, at_via });
                }
            };
            for fixed in self.space.fixed_against(piece, Manners::Waived) {
                add(None, fixed.solid.nearest_along(piece.from, piece.to));
            }
            for routed in self.space.routed_against(piece) {
                add(Some(routed.job as Job), piece.nearest_to(&routed.piece));
            }
            if at_via {
                if vias.iter().any(|via| via.from != piece.from && self.space.too_near(via, &piece))
                {
                    add(None, piece.from);
                }
                vias.push(piece);
            }
        }
        conflicts
    }
}

impl Fabric for Pcb<'_> {
    type Route = Route;
    type Scratch = Field;

    fn search(&self, worker: &mut Worker<Field>, job: Job, turn: Turn) -> Route {
        let plan = tuning::plan_after(turn.rip_ups, self.tariff.regime);
        let places = |wire: usize| {
            let on_wire = turn.conflicts.iter().filter(|conflict| conflict.part as usize == wire);
            on_wire.map(|conflict| conflict.place).collect()
        };
        let mut route = self.routes[job]
            .cut(tuning::cut_after(turn.rip_ups, plan.level) * self.grid.pitch, places);

        let quest = Quest {
            plan: self.permitted(&self.jobs[job], plan),
            price: turn.price.map(|price| self.tariff.overlap_price(price, self.grid.pitch)),
            margin: tuning::margin_after(turn.rip_ups, plan.level) * self.grid.pitch,
            greed: tuning::GREED,
            ceiling: None,
        };
        Grower::new(self, &self.jobs[job], worker).join_up(&mut route, quest);
        route.prune();
        route
    }

    fn weight(&self, job: Job) -> u64 {
        self.jobs[job].weight
    }

    fn commit(&mut self, job: Job, route: Route) -> Route {
        let (net, old) = (&self.jobs[job], &self.routes[job]);
        let pieces = |route: &Route| {
            let mut pieces: Vec<Piece> =
                net.pieces(self.board, route).map(|(_, piece)| piece).collect();
            let mut seen = rustc_hash::FxHashSet::default();
            pieces.retain(|piece| seen.insert(*piece));
            (pieces, seen)
        };
        let ((before, had), (after, has)) = (pieces(old), pieces(&route));
        before
            .iter()
            .filter(|piece| !has.contains(piece))
            .for_each(|piece| self.space.remove(job as u32, piece));
        after
            .iter()
            .filter(|piece| !had.contains(piece))
            .for_each(|piece| self.space.add(job as u32, *piece));
        std::mem::replace(&mut self.routes[job], route)
    }

    fn conflicts(&self, job: Job) -> Vec<Conflict> {
        self.conflicts_of(job, &self.routes[job])
    }

    fn remember(&mut self, _: Job, conflicts: &[Conflict]) {
        let radius = (self.grid.pitch as f64 * tuning::HISTORY_RADIUS) as Nm;
        for conflict in conflicts {
            let plane = if conflict.at_via { VIA_PLANE } else { conflict.layer.0 };
            self.history.add(plane, conflict.place, radius);
        }
    }

    fn without(&self, job: Job, conflicts: &[Conflict]) -> Route {
        self.routes[job]
            .without(|wire| conflicts.iter().any(|conflict| conflict.part as usize == wire))
    }

    fn routing(&self) -> Routing {
        let mut routing = Routing::default();
        for (job, route) in self.jobs.iter().zip(&self.routes) {
            let net = Some(job.net);
            let steps = route.wires.iter().flat_map(|wire| wire.steps());
            routing.tracks.extend(steps.filter(|(from, to)| from.at != to.at).map(|(from, to)| {
                Track {
                    net,
                    layer: to.layer,
                    from: from.at,
                    to: to.at,
                    width: to.width,
                    locked: false,
                }
            }));
            if let Some(style) = self.board.class_of(job.net).via {
                routing.vias.extend(route.vias().into_iter().map(|at| Via {
                    net,
                    at,
                    style,
                    locked: false,
                }));
            }
        }
        routing
    }
}
