//! Global routing: the gcells and layers that each net should pass through, so that no layer of a
//! region gets more wires than it has free tracks. It is negotiated by the same engine as the rest.

mod graph;
mod search;

pub(crate) use graph::{Edge, Gcell, GcellGraph, GlobalLayer};
pub(crate) use search::GlobalRoute;
use tracelane_board::{LayerId, Point, Routing};
use tracelane_maze::Cost;

use crate::Observer;
use crate::engine::{Conflict, Engine, Fabric, JobId, Negotiation, Turn, Worker};
use crate::tuning::{GLOBAL_BLOCKED, GLOBAL_HISTORY, GLOBAL_PRICES, GLOBAL_STALL, GLOBAL_STEP};

/// Routes each net between the gcells of its `pins`. Returns the graph with its demands, and the routes.
pub(crate) fn route(
    graph: GcellGraph,
    pins: &[Vec<Gcell>],
    order: &[JobId],
    observer: &dyn Observer,
) -> (GcellGraph, Vec<GlobalRoute>) {
    let routes = vec![GlobalRoute::default(); pins.len()];
    let silent = Silent(observer);
    let mut engine = Engine::new(GlobalRouter { graph, pins, routes }, pins.len(), &silent);
    let mut negotiation = Negotiation::new(&mut engine, order, GLOBAL_PRICES);
    negotiation.admit(order.iter().copied());
    let mut overflow = usize::MAX;
    while !negotiation.is_over(&engine) {
        negotiation.play_round(&mut engine, |_, _| Vec::new());
        let before = std::mem::replace(&mut overflow, negotiation.latest().clashes);
        if overflow as f32 > before as f32 * GLOBAL_STALL {
            break;
        }
    }
    negotiation.finish(&mut engine);
    let GlobalRouter { graph, routes, .. } = engine.fabric;
    (graph, routes)
}

/// Passes on a request to stop, but no progress: there is no metal to show yet.
struct Silent<'a>(&'a dyn Observer);

impl Observer for Silent<'_> {
    fn should_stop(&self) -> bool {
        self.0.should_stop()
    }
}

struct GlobalRouter<'a> {
    graph: GcellGraph,
    pins: &'a [Vec<Gcell>],
    routes: Vec<GlobalRoute>,
}

impl Fabric for GlobalRouter<'_> {
    type Route = GlobalRoute;
    type Scratch = ();
    type State = ();

    fn state(&self) {}

    fn restore(&mut self, (): ()) {}

    fn search(&self, worker: &mut Worker<()>, job: JobId, turn: Turn) -> GlobalRoute {
        let price = (turn.overlap.price().unwrap_or(0.0) * GLOBAL_STEP as f32) as Cost;
        search::tree(&self.graph, &self.pins[job], &self.routes[job].edges, price, &mut worker.wave)
    }

    fn commit(&mut self, job: JobId, route: GlobalRoute) -> GlobalRoute {
        self.routes[job].edges.iter().for_each(|&edge| self.graph.edges[edge as usize].demand -= 1);
        route.edges.iter().for_each(|&edge| self.graph.edges[edge as usize].demand += 1);
        std::mem::replace(&mut self.routes[job], route)
    }

    /// Of the nets on a full edge, only as many should leave as are too many.
    fn lanes(&self, _: JobId, conflicts: &[Conflict]) -> Vec<u32> {
        conflicts.iter().map(|conflict| conflict.part).collect()
    }

    fn conflicts(&self, job: JobId) -> Vec<Conflict> {
        let route = &self.routes[job];
        let overflowing = route.edges.iter().filter(|&&edge| {
            let edge = self.graph.edges[edge as usize];
            !route.may_overflow && edge.capacity > 0 && edge.demand > edge.capacity
        });
        let conflict = |&part| Conflict {
            rival: None,
            place: Point::default(),
            layer: LayerId(0),
            part,
            at_via: false,
        };
        overflowing.map(conflict).collect()
    }

    fn remember(&mut self, _: JobId, conflicts: &[Conflict]) {
        for conflict in conflicts {
            let edge = &mut self.graph.edges[conflict.part as usize];
            // Every net on the edge reports it.
            edge.history =
                (edge.history + GLOBAL_HISTORY / edge.demand as f32).min(GLOBAL_BLOCKED as f32);
        }
    }

    fn without(&self, job: JobId, _: &[Conflict]) -> GlobalRoute {
        GlobalRoute { may_overflow: true, ..self.routes[job].clone() }
    }

    fn routing(&self) -> Routing {
        Routing::default()
    }
}
