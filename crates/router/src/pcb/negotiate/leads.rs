//! Lets the end of a link part into single tracks, which get through where a pair cannot.

use std::sync::Arc;

use crate::engine::JobId;
use crate::pcb::fabric::PcbEngine;
use crate::pcb::job::JobKind;
use crate::pcb::pair::cross_sections;
use crate::pcb::pair_link::{Leads, PairLink, Port};
use crate::pcb::route::{Route, Wire};
use crate::tuning::{LEAD_MARGIN, SHORTEST_LINK};

/// Gives the link `id` leads at one `end`, which reach further than `reach` from its port. Returns
/// the jobs that must now find them, unless too little would be left coupled.
pub(crate) fn loosen(
    engine: &mut PcbEngine,
    id: JobId,
    end: usize,
    reach: f64,
) -> Option<[JobId; 2]> {
    let view = engine.fabric.view();
    let JobKind::Pair(link) = view.jobs[id].kind.clone() else { return None };
    let mut wires: [Wire; 2] = view.route(id).wires.clone().try_into().ok()?;
    let outwards = |wire: &mut Wire| {
        if end == 1 {
            wire.reverse()
        }
    };
    wires.iter_mut().for_each(outwards);
    let [near, far] = [end, 1 - end].map(|end| link.ports[end].middle());
    let section = cross_sections(&view, &wires).find(|section| {
        section.centres[0].distance(near) > reach + LEAD_MARGIN as f64
            && section.centres[0].distance(far) > 2.0 * SHORTEST_LINK as f64
    })?;

    let first_new = view.jobs.len();
    let old = link.ports[end];
    let jobs = old.leads.map_or([first_new, first_new + 1], |leads| leads.jobs);
    let (layer, centres) = (section.layer, section.centres);
    let mut ports = link.ports;
    ports[end] =
        Port { centres, leads: Some(Leads { jobs, layer, heading: section.heading }), ..old };
    let loosened = PairLink { ports, gateways: Default::default(), owners: link.owners };
    let mut job = view.jobs[id].clone();
    job.kind = JobKind::Pair(Arc::new(loosened));
    engine.fabric.replace_job(job);

    for (half, wire) in wires.iter_mut().enumerate() {
        let (step, at) = (section.steps[half], centres[half]);
        wire.corners.drain(..step);
        wire.corners[0].at = at;
        outwards(wire);
        let pcb = &engine.fabric;
        let lead = pcb.job_list().lead(
            pcb.view().jobs,
            jobs[half],
            (link.owners[half].net, old.pads[half]),
            (at, layer),
        );
        engine.add_job(lead);
    }
    engine.commit(id, Route { wires: wires.into(), ..Route::default() });
    Some(jobs)
}
