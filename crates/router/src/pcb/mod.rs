//! The router for circuit boards. [`route_once`] shows the whole pipeline.

mod cost;
mod db;
mod explain;
mod fabric;
mod fan_out;
mod finish;
mod forecast;
mod grid;
mod job;
mod negotiate;
mod optimize;
mod pair;
mod pair_link;
mod piece;
mod plan;
mod pours;
mod route;
mod search;
mod shove;
#[cfg(test)]
mod tests;
mod tune;
mod turn;
mod via_in_pad;
mod view;

use cost::Directions;
use fabric::{Pcb, PcbEngine};
use forecast::Forecast;
use negotiate::{displace, order, recouple};
use plan::survey::Survey;
use tracelane_board::{Board, NetId, Routing};

use tracelane_fill::Island;
pub use via_in_pad::{drilled_pads, gain_of_vias_in_pads};

use crate::engine::{Fabric, JobId};
use crate::progress::{Unseen, timed};
use crate::{Effort, Observer, Options, Outcome, Stitching, Strategy, tuning};

pub(crate) fn route(board: &Board, options: &Options, observer: &dyn Observer) -> Outcome {
    if options.fan_out_only {
        return fan_out(board, options, observer);
    }
    let mut outcome = route_once(board, options, observer);
    if matches!(options.stitching, Stitching::Pitch(_)) {
        restitch(board, options, observer, &mut outcome);
    }
    outcome
}

fn fan_out(board: &Board, options: &Options, observer: &dyn Observer) -> Outcome {
    let board = &*job::fenced(board, options);
    let survey = Survey::of(board, options, tracelane_fill::fill(board, &Routing::default()));
    let mut engine = Pcb::new(board, options, observer, &survey, false).into_engine();
    fan_out::lay_alone(&mut engine);
    let islands = tracelane_fill::fill(board, &engine.fabric.routing());
    Outcome { pairs: Vec::new(), ..finish::outcome(&engine, islands) }
}

/// Stitches change the fill, which may make room for more. Those are added now, so that a second run
/// finds nothing to do.
fn restitch(board: &Board, options: &Options, observer: &dyn Observer, outcome: &mut Outcome) {
    let is_finished = |net: &NetId| {
        options.nets.as_ref().is_none_or(|nets| nets.contains(net))
            && outcome.open.iter().all(|open| open.net != *net)
    };
    let nets = Some(board.pours.iter().filter_map(|pour| pour.net).filter(is_finished).collect());
    let options = Options { nets, stripped_pads: Vec::new(), ..options.clone() };
    for _ in 0..tuning::RESTITCHINGS {
        if outcome.routing.vias.is_empty() || observer.should_stop() {
            return;
        }
        let mut stitched = board.clone();
        stitched.existing.extend(&outcome.routing);
        let more = route_once(&stitched, &options, &Unseen(observer));
        if more.routing == Routing::default() || more.stopped || !more.open.is_empty() {
            return;
        }
        outcome.routing.extend(&more.routing);
        outcome.necks.extend(more.necks);
        outcome.small_vias.extend(more.small_vias);
        outcome.islands = more.islands;
    }
}

fn route_once(board: &Board, options: &Options, observer: &dyn Observer) -> Outcome {
    let board = &*job::fenced(board, options);
    let survey = timed!(
        "survey",
        Survey::of(board, options, tracelane_fill::fill(board, &Routing::default()))
    );
    let mut engine = Pcb::new(board, options, observer, &survey, false).into_engine();
    if options.strategy == Strategy::Lee {
        negotiate::route_in_order(&mut engine);
    } else {
        let forecast = timed!("forecast", Forecast::of(&engine.fabric.view()));
        if forecast.narrow_tracks {
            engine = Pcb::new(board, options, observer, &survey, true).into_engine();
        }
        timed!("negotiate", negotiate::negotiate(&mut engine, forecast));
    }
    let view = engine.fabric.view();
    let (order, negotiated) = (order::order(&view), view.costs.directions);
    engine.fabric.set_directions(Directions::Free);
    engine.fabric.draw_shadows();
    pours::release_open_links(&mut engine);
    if options.strategy == Strategy::Negotiate && options.effort != Effort::Fast {
        timed!("straighten pairs", displace::straighten_pairs(&mut engine));
    }
    for _ in 0..tuning::polish_passes(options.effort) {
        timed!("polish", optimize::polish(&mut engine, &order));
    }

    timed!("tidy", optimize::tidy(&mut engine, &order));
    if options.strategy == Strategy::Negotiate {
        // Tight copper may have left room for what did not fit before.
        let view = engine.fabric.view();
        let blocked: Vec<JobId> =
            order.iter().copied().filter(|&job| view.is_blocked(job)).collect();
        engine.route_in_order(&blocked);
        optimize::tidy(&mut engine, &blocked);
        timed!("recouple pairs", recouple::recouple(&mut engine));
        timed!("polish pairs", displace::polish_pairs(&mut engine));
    }
    timed!("ribbons", optimize::gather_ribbons(&mut engine));

    let islands = tune_and_mend(&mut engine, &order, negotiated);
    // Mending may have moved a net that was tuned.
    let islands = timed!(
        "match lengths again",
        pours::unless_it_cuts(&mut engine, islands, |engine, _| tune::retune(engine))
    );
    let islands = timed!("stitch", pours::stitch(&mut engine, islands));
    let islands = timed!("bypass necks", pours::bypass_necks(&mut engine, islands));
    timed!("check", finish::outcome(&engine, islands))
}

/// Meanders may cut a pour beyond mending. The board then goes without them, if that connects more.
/// Returns the fill.
fn tune_and_mend(engine: &mut PcbEngine, order: &[JobId], directions: Directions) -> Vec<Island> {
    let board = engine.fabric.board();
    let mend = |engine: &mut PcbEngine| {
        timed!("widen", optimize::enlarge(engine, order));
        let islands = timed!("mend pours", pours::mend(engine, directions))
            .unwrap_or_else(|| engine.fabric.survey().fills.fill(board, &engine.fabric.routing()));
        (islands, engine.fabric.view().all_open())
    };
    let was_open = engine.fabric.view().shortfall().0;
    let tuning = engine.begin();
    timed!("match lengths", tune::tune(engine));
    let (islands, open) = mend(engine);
    if open <= was_open || board.constraints.paths.is_empty() || engine.observer.should_stop() {
        engine.keep(tuning);
        return islands;
    }
    let tuned = engine.roll_back(tuning);
    let untuned = engine.begin();
    let (untuned_islands, untuned_open) = mend(engine);
    if untuned_open < open && !engine.observer.should_stop() {
        engine.keep(untuned);
        return untuned_islands;
    }
    engine.roll_back(untuned);
    engine.redo(tuned);
    islands
}

pub(crate) fn draw_whole_grid(board: &Board, options: &Options) -> usize {
    let survey = Survey::of(board, options, Vec::new());
    let pcb = Pcb::new(board, options, &(), &survey, false);
    let view = pcb.view();
    view.jobs.first().map_or(0, |job| search::CostMap::default().draw_all(&view, job))
}
