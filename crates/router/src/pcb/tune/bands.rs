//! Reserves room for meanders: a net that stays short is negotiated as a wide band.

use std::collections::BTreeMap;

use tracelane_board::{Kind, LayerId, LayerSet, Nm, Size};

use super::meander::{Meander, Room};
use super::needs::{self, Need, Purpose};
use crate::engine::JobId;
use crate::pcb::fabric::PcbEngine;
use crate::pcb::job::{JobKind, Reservation};
use crate::pcb::negotiate::displace;
use crate::pcb::negotiate::{Renegotiation, renegotiate};
use crate::pcb::optimize;
use crate::pcb::route::{Route, Step};
use crate::pcb::view::BoardView;
use crate::tuning::{
    BAND_PATIENCE, BAND_SHARE, EARLY_TURNS, NO_BAND_FACTOR, TUNING_BUDGET, WIDEST_BAND,
};

/// The jobs that have a band, each with how often it has asked for one.
#[derive(Default)]
pub(super) struct Bands {
    requests: BTreeMap<JobId, u32>,
}

impl Bands {
    /// Reroutes the nets whose needs were left `unmet`, each wider than last time. Says whether there were any.
    pub fn reserve(&mut self, engine: &mut PcbEngine, unmet: &[Need]) -> bool {
        let (view, needs) = (engine.fabric.view(), needs::of(&engine.fabric));
        let is_unmet = |need: &&Need| {
            need.purpose == Purpose::Length && unmet.iter().any(|other| other.path == need.path)
        };
        let mut banded = Vec::new();
        for need in needs.iter().filter(is_unmet) {
            let is_whole_net = |&job: &JobId| {
                matches!(view.jobs[job].kind, JobKind::Net)
                    && view.jobs[job].sizes.reserved.is_none()
            };
            let Some(id) = need.jobs(&view).into_iter().find(is_whole_net) else { continue };
            let requests = self.requests.entry(id).and_modify(|count| *count += 1).or_insert(1);
            let mut job = view.jobs[id].clone();
            job.sizes.reserved = Some(reservation(&view, id, need.length, *requests));
            banded.push(job);
        }
        let jobs: Vec<JobId> = banded.iter().map(|job| job.id).collect();

        let trial = engine.begin();
        engine.rip_ups.fill(EARLY_TURNS);
        engine.fabric.concessions_mut().congested = false;
        for job in banded {
            engine.rip_ups[job.id] = 0;
            engine.commit(job.id, Route::default());
            engine.fabric.replace_job(job);
        }
        let terms =
            Renegotiation { price_factor: 1.0, patience: BAND_PATIENCE, budget: TUNING_BUDGET / 6 };
        let stripped = renegotiate(engine, &jobs, terms).finish(engine);
        engine.route_in_order(&stripped);
        let moved = engine.changed_in(&trial);
        optimize::tidy(engine, &moved);
        for &id in &jobs {
            let mut job = engine.fabric.view().jobs[id].clone();
            job.sizes.reserved = None;
            engine.fabric.replace_job(job);
        }
        let is_as_connected = displace::is_as_connected(engine, &trial);
        engine.end(trial, is_as_connected);
        !jobs.is_empty()
    }

    /// Turns each band into a track, and its meander, before a neighbour's can take the room.
    pub fn fill(&self, engine: &mut PcbEngine) {
        let needs = needs::of(&engine.fabric);
        for &id in self.requests.keys() {
            engine.commit(id, narrowed(&engine.fabric.view(), id));
            let view = engine.fabric.view();
            let need = needs.iter().find(|need| need.path.net == view.jobs[id].owner.net);
            let folded = need.and_then(|need| Meander::lay(&view, id, need, Room::Free, 0));
            if let Some((route, _)) =
                folded.filter(|(route, _)| view.copper.conflicts_of(id, route).is_empty())
            {
                engine.commit(id, route);
            }
        }
    }
}

/// A band in which the job can gain `lack`, and more with each of its `requests`.
fn reservation(view: &BoardView, id: JobId, lack: f64, requests: u32) -> Reservation {
    let (job, class) = (&view.jobs[id], view.class(&view.jobs[id]));
    let width = job.sizes.width(class, LayerId(0));
    let length = view.route(id).length();
    let pitch = (width + class.clearance) as f64;
    let growth = 1.0 + f64::from(requests - 1) / 2.0;
    let swing = (1.0 + lack / (BAND_SHARE * length.max(1.0))) * pitch * growth;
    // Few widths, so that nets share their tiles.
    let width = (width + (swing / pitch * 2.0).ceil() as Nm * pitch as Nm / 2).min(WIDEST_BAND);
    // A band is checked as a track.
    let party = view.board.party(Kind::Track, Some(job.owner.net));
    let width = view
        .board
        .rules
        .limits(Size::TrackWidth, &party, LayerSet::ALL)
        .max
        .map_or(width, |most| most.min(width));
    Reservation { width, first_width: width, thin_factor: NO_BAND_FACTOR * growth }
}

fn narrowed(view: &BoardView, id: JobId) -> Route {
    let (job, mut route) = (&view.jobs[id], view.route(id).clone());
    for wire in &mut route.wires {
        for corner in wire.corners.iter_mut().filter(|corner| matches!(corner.step, Step::Line(_)))
        {
            corner.step =
                Step::Line(corner.width().min(job.sizes.width(view.class(job), corner.layer)));
        }
        wire.simplify();
    }
    route
}
