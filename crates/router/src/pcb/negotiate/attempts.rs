//! Routes a whole board, and starts afresh on other terms where that could finish it.

use tracelane_board::geometry::segment_distance;
use tracelane_board::{Board, LayerSet, Point, Rect};
use tracelane_check::{BoxIndex, spanning_tree};
use tracelane_circuit::Role;

use super::{Ending, Patience, negotiate, route_in_order};
use crate::pcb::cost::Directions;
use crate::pcb::fabric::{Pcb, PcbEngine};
use crate::pcb::forecast::Forecast;
use crate::pcb::job::{Job, JobKind, Sizes};
use crate::pcb::plan::survey::Survey;
use crate::pcb::view::BoardView;
use crate::progress::timed;
use crate::tuning::{LEAST_TANGLE, TANGLED_CROSSINGS};
use crate::{Axis, Effort, Observer, Options, Strategy};

/// Routes every job, and returns the attempt that left the fewest connections open.
pub(crate) fn route_board<'a>(
    board: &'a Board,
    options: &'a Options,
    observer: &'a dyn Observer,
    survey: &'a Survey,
) -> PcbEngine<'a> {
    let begin = |narrow: bool| Pcb::new(board, options, observer, survey, narrow).into_engine();
    let mut engine = begin(false);
    if options.strategy == Strategy::Lee {
        route_in_order(&mut engine);
        return engine;
    }
    let (connections, crossings) = tangle(&engine.fabric.view());
    let layers = survey.planes.signal.len();
    let mut courses = courses(options.effort, layers, connections, crossings).into_iter();
    let first = courses.next().unwrap_or(Directions::Free);
    let mut classes = survey.nets.iter().map(|&net| board.class_of(net));
    let can_narrow = classes.any(|class| Sizes::narrowest_listed(board, options, class).is_some());
    let forecast = timed!("forecast", Forecast::of(&engine.fabric.view(), connections));
    let may_restart = can_narrow && forecast == Forecast::Roomy;
    if can_narrow && !may_restart {
        engine = begin(true);
    }
    let patience = if may_restart { Patience::MayGiveUp } else { Patience::ToTheEnd };
    heed(&mut engine, forecast);
    let mut ending = negotiate(&mut engine, first, connections, patience);

    for directions in may_restart.then_some(first).into_iter().chain(courses) {
        let is_given_up = ending == Ending::GivenUp;
        if observer.should_stop() || !(is_given_up || engine.fabric.view().has_blocked_nets()) {
            break;
        }
        let mut next = begin(can_narrow);
        heed(&mut next, forecast);
        ending = negotiate(&mut next, directions, connections, Patience::ToTheEnd);
        let work = engine.work() + next.work();
        if (is_given_up && !observer.should_stop())
            || next.fabric.view().shortfall() < engine.fabric.view().shortfall()
        {
            engine = next;
        }
        engine.count_work_as(work);
    }
    engine
}

/// A crowded board starts with its small vias. On an overfull one, rails may run on the power planes.
fn heed(engine: &mut PcbEngine, forecast: Forecast) {
    engine.fabric.concessions_mut().small_sizes |= forecast >= Forecast::Crowded;
    if forecast == Forecast::Overfull {
        let view = engine.fabric.view();
        let power = view
            .planes
            .expendable
            .iter()
            .copied()
            .collect::<LayerSet>()
            .without(view.planes.ground);
        let is_rail = |job: &&Job| {
            matches!(job.kind, JobKind::Net)
                && view.survey.circuit.role(job.owner.net) == Role::Rail
        };
        let rails: Vec<Job> = view
            .jobs
            .iter()
            .filter(is_rail)
            .map(|job| Job { own_planes: power, ..job.clone() })
            .collect();
        rails.into_iter().for_each(|job| engine.fabric.replace_job(job));
    }
}

/// The directions to try in turn, for as long as connections stay open.
fn courses(effort: Effort, layers: usize, connections: usize, crossings: usize) -> Vec<Directions> {
    let [alternating, crossed] = [Axis::Horizontal, Axis::Vertical].map(Directions::Alternating);
    match (effort, crossings > (TANGLED_CROSSINGS * connections).max(LEAST_TANGLE) * layers) {
        _ if layers < 2 => vec![Directions::Free],
        (Effort::Fast | Effort::Normal, false) => vec![Directions::Free],
        (Effort::Fast | Effort::Normal, true) => vec![alternating],
        (Effort::Max, false) => vec![Directions::Free, alternating, crossed],
        (Effort::Max, true) => vec![alternating, crossed],
    }
}

/// The number of connections, and how often one would cross another if all were straight.
fn tangle(view: &BoardView) -> (usize, usize) {
    let mut links: Vec<[Point; 2]> = Vec::new();
    for job in view.jobs.iter().filter(|job| !job.is_poured && job.terminals.len() > 1) {
        let sites: Vec<(Point, usize)> =
            job.sites.iter().map(|site| (site.bounds.centre(), site.terminal as usize)).collect();
        links.extend(spanning_tree(&sites).into_iter().map(|link| link.map(|site| sites[site].0)));
    }
    let index = BoxIndex::new(links.iter().map(|&[a, b]| Rect::spanning(a, b)));
    let mut crossings = 0;
    for &[a, b] in &links {
        index.for_each(Rect::spanning(a, b), |other| {
            let [c, d] = links[other];
            let is_neighbour = [c, d].iter().any(|end| [a, b].contains(end));
            crossings += usize::from(!is_neighbour && segment_distance(a, b, c, d) == 0.0);
        });
    }
    (links.len(), crossings)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_greatest_effort_goes_on_to_alternating_layers() {
        let [alternating, crossed] =
            [Axis::Horizontal, Axis::Vertical].map(Directions::Alternating);
        assert_eq!(courses(Effort::Normal, 2, 5, 0), [Directions::Free]);
        assert_eq!(courses(Effort::Max, 2, 5, 0), [Directions::Free, alternating, crossed]);
        assert_eq!(courses(Effort::Max, 1, 5, 0), [Directions::Free]);
    }
}
