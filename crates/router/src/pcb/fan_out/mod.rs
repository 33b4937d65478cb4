//! Lays the escapes of packages: as the first draft of a whole run, or as all that a run does.

mod balls;
mod rows;

use tracelane_board::PadId;
use tracelane_circuit::Role;

use super::fabric::PcbEngine;
use super::job::JobKind;
use super::route::Wire;
use super::view::BoardView;
use crate::engine::{Fabric, JobId};
use crate::tuning::NEAR_PAD;

/// Gives the inner balls their dog-bones, and a row of vias to each bus that must change layer.
pub(super) fn draft(engine: &mut PcbEngine) {
    for (job, wire) in
        balls::escapes(&engine.fabric.view(), &engine.fabric.survey().ball_grids, false)
    {
        add(engine, job, wire);
    }
    for pad in rows::pads(&engine.fabric.view()) {
        let view = engine.fabric.view();
        if view.jobs[pad.job].bundle.is_some()
            && must_change_layer(&view, pad.job, pad.pad)
            && let Some(wire) = pad.escape(&view)
        {
            add(engine, pad.job, wire);
        }
    }
}

/// Lays every escape that fits, and the vias to planes.
pub(super) fn lay_alone(engine: &mut PcbEngine) {
    for (job, wire) in
        balls::escapes(&engine.fabric.view(), &engine.fabric.survey().ball_grids, true)
    {
        let trial = engine.begin();
        add(engine, job, wire);
        let is_good = engine.fabric.conflicts(job).is_empty();
        engine.end(trial, is_good);
    }
    let jobs = engine
        .fabric
        .view()
        .jobs
        .iter()
        .filter(|job| matches!(job.kind, JobKind::Drops(_) | JobKind::Link));
    let local: Vec<JobId> = jobs.map(|job| job.id).collect();
    engine.route_in_order(&local);
    super::optimize::tidy(engine, &local);
    for pad in rows::pads(&engine.fabric.view()) {
        let view = engine.fabric.view();
        if leaves_its_part(&view, pad.pad)
            && let Some(wire) = pad.escape(&view)
        {
            add(engine, pad.job, wire);
        }
    }
}

/// A job that has had no turn still has its drafts, which lead nowhere.
pub(super) fn drop_unused(engine: &mut PcbEngine) {
    for job in 0..engine.fabric.view().jobs.len() {
        engine.commit(job, engine.fabric.view().route(job).without(|_| false));
    }
}

fn add(engine: &mut PcbEngine, job: JobId, wire: Wire) {
    let mut route = engine.fabric.view().route(job).clone();
    route.wires.push(wire);
    engine.commit(job, route);
}

/// Whether the job's other end lies on another layer than `pad`, with the escapes that it has so far.
fn must_change_layer(view: &BoardView, job: JobId, pad: PadId) -> bool {
    let own = view.board.pads[pad.index()].layers();
    let is_same_side = view.jobs[job].sites.iter().all(|site| site.layers.intersects(own));
    let is_surface = view.jobs[job].sites.iter().all(|site| site.layers.len() == 1);
    is_surface && is_same_side != view.route(job).wires.is_empty()
}

/// Whether `pad` is of a signal that goes further than a part beside it on its own layer.
fn leaves_its_part(view: &BoardView, pad: PadId) -> bool {
    let (circuit, own) = (&view.survey.circuit, &view.board.pads[pad.index()]);
    let is_far = |other: &PadId| {
        let other = &view.board.pads[other.index()];
        !other.layers().intersects(own.layers())
            || other.centre.distance(own.centre) > NEAR_PAD as f64
    };
    own.net.is_some_and(|net| {
        matches!(circuit.role(net), Role::Signal | Role::Rail)
            && circuit.pads(net).iter().any(is_far)
    })
}
