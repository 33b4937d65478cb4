//! The course of a negotiation on a chip.

use super::state::Chip;
use super::tuning::ANTENNA_ROUNDS;
use crate::engine::{Engine, JobId, Negotiation, PriceSchedule};

/// What every negotiation of a run goes by.
#[derive(Clone, Copy)]
pub(super) struct Terms<'a> {
    /// All nets, in the order of their turns.
    pub order: &'a [JobId],
    pub schedule: PriceSchedule,
}

/// Negotiates `jobs`, and then once more all nets that are left in pieces, with every access point
/// that they can have. Returns the nets that fixed metal alone keeps in pieces.
pub(super) fn negotiate(engine: &mut Engine<Chip>, jobs: &[JobId], terms: Terms) -> Vec<JobId> {
    negotiate_once(engine, jobs, terms);
    let open = engine.fabric.reopen(terms.order);
    let schedule = PriceSchedule { budget: terms.schedule.budget / 4, ..terms.schedule };
    let losers = negotiate_once(engine, &open, Terms { schedule, ..terms });
    let mut open = engine.fabric.reopen(terms.order);
    engine.route_in_order(&open);
    open.retain(|job| !losers.contains(job));
    open
}

/// Lets the nets that have an antenna push others aside, to make room for their jumpers.
pub(super) fn mend_antennas(engine: &mut Engine<Chip>, terms: Terms) {
    for _ in 0..ANTENNA_ROUNDS {
        let mut jobs = terms.order.to_vec();
        jobs.retain(|&job| engine.fabric.routes[job].score.has_antenna);
        if jobs.is_empty() || engine.observer.should_stop() {
            return;
        }
        let pieces =
            |chip: &Chip| chip.routes.iter().map(|route| route.score.pieces).sum::<usize>();
        let (before, trial) = (pieces(&engine.fabric), engine.begin());
        engine.rip_ups.fill(0);
        negotiate_once(engine, &jobs, terms);
        // A diode can mend an antenna, but nothing an open net.
        let is_as_whole = pieces(&engine.fabric) <= before;
        engine.end(trial, is_as_whole);
    }
}

/// One negotiation. Returns the nets that lost wiring at its end.
pub(super) fn negotiate_once(
    engine: &mut Engine<Chip>,
    jobs: &[JobId],
    terms: Terms,
) -> Vec<JobId> {
    let mut negotiation = Negotiation::new(engine, terms.order, terms.schedule);
    negotiation.admit(jobs.iter().copied());
    while !negotiation.is_over(engine) {
        negotiation.play_round(engine, |_, _| Vec::new());
        engine.fabric.exhaust_difficult_pins(&negotiation.latest().contested);
    }
    negotiation.finish(engine)
}
