//! Settles a conflict without a search, by pushing the copper round it aside.
//!
//! Most late conflicts are no crossings: two things are a little too near, and there is room a few
//! tracks further on. The copper near one is taken as a `mesh` of short links, and links that are
//! too near are moved apart, over and over, until all are clear (`relax`).

mod mesh;
mod relax;

use std::collections::{BTreeMap, VecDeque};

use mesh::Mesh;
use tracelane_board::{Nm, Point, Rect};

use super::fabric::PcbEngine;
use super::piece::Piece;
use super::route::{Route, Wire};
use super::view::BoardView;
use crate::Angles;
use crate::engine::{Conflict, Fabric, JobId};
use crate::tuning::{FURTHEST_SHOVE, SHOVE_BATCH, SHOVE_REACHES};

/// A wire of a job, as it was and as it should be.
struct Displacement {
    job: JobId,
    before: Wire,
    after: Wire,
}

/// Shoves wherever one of `jobs` meets a rival, and returns the jobs that have moved.
pub(super) fn settle(engine: &mut PcbEngine, jobs: &[JobId]) -> Vec<JobId> {
    if engine.fabric.view().options.angles == Angles::Square {
        return Vec::new();
    }
    let mut waiting = VecDeque::from(meetings(engine, jobs));
    let mut moved = Vec::new();

    while !waiting.is_empty() && !engine.observer.should_stop() {
        let batch =
            apart(&mut waiting, 2 * SHOVE_REACHES[1] * engine.fabric.view().grid.natural_pitch);
        let shoves = engine.in_parallel(&batch, |pcb, worker, &Meeting { rivals, place }| {
            let (displacements, work) = shove(&pcb.view(), rivals, place);
            worker.wave.charge(work);
            displacements
        });
        for (meeting, displacements) in batch.into_iter().zip(shoves) {
            let Some(displacements) = displacements else { continue };
            let Some(routes) = displaced(&engine.fabric.view(), displacements) else {
                waiting.push_back(meeting);
                continue;
            };

            for (job, route) in routes {
                engine.commit(job, route);
                moved.push(job);
            }
        }
    }
    moved
}

/// A place where two jobs are too near.
#[derive(Clone, Copy)]
struct Meeting {
    rivals: [JobId; 2],
    place: Point,
}

/// Where `jobs` meet others, each place once.
fn meetings(engine: &PcbEngine, jobs: &[JobId]) -> Vec<Meeting> {
    let found = engine.in_parallel(jobs, |pcb, _, &job| pcb.conflicts(job));
    let same = (2 * FURTHEST_SHOVE * engine.fabric.view().grid.natural_pitch) as f64;
    let mut places: BTreeMap<[JobId; 2], Vec<Meeting>> = BTreeMap::new();
    for (&job, conflicts) in jobs.iter().zip(found) {
        for Conflict { rival, place, .. } in conflicts {
            let Some(rival) = rival else { continue };
            let known = places.entry([job.min(rival), job.max(rival)]).or_default();
            if known.iter().all(|known| known.place.distance(place) > same) {
                known.push(Meeting { rivals: [job, rival], place });
            }
        }
    }
    places.into_values().flatten().collect()
}

/// Takes meetings off `waiting` that are more than `distance` from one another.
fn apart(waiting: &mut VecDeque<Meeting>, distance: Nm) -> Vec<Meeting> {
    let mut batch: Vec<Meeting> = Vec::new();
    waiting.retain(|meeting| {
        let zone = Rect::at(meeting.place).grown(distance);
        let stays =
            batch.len() == SHOVE_BATCH || batch.iter().any(|other| zone.contains(other.place));
        batch.extend((!stays).then_some(*meeting));
        stays
    });
    batch
}

/// The moves that part two `rivals` near `place`, if any do, and the work that it took.
fn shove(view: &BoardView, rivals: [JobId; 2], place: Point) -> (Option<Vec<Displacement>>, u64) {
    if cross_at(view, rivals, place) {
        return (None, 0);
    }
    let mut work = 0;
    // Most need only their next neighbours to move.
    let moves = SHOVE_REACHES.into_iter().find_map(|reach| {
        let mut mesh = Mesh::new(view, Rect::at(place).grown(reach * view.grid.natural_pitch));
        let (is_clear, spent) = relax::relax(view, &mut mesh, rivals, place);
        work += spent;
        is_clear.then(|| mesh.displacements(view)).flatten()
    });
    (moves, work)
}

/// Whether tracks of the two cross near `place`, which no push can mend.
fn cross_at(view: &BoardView, rivals: [JobId; 2], place: Point) -> bool {
    let zone = Rect::at(place).grown(FURTHEST_SHOVE * view.grid.natural_pitch);
    let mut tracks: [Vec<Piece>; 2] = Default::default();
    view.copper.routed_within(zone, |routed| {
        if let Some(side) = rivals.iter().position(|&job| job == routed.job as JobId)
            && !routed.piece.aperture.is_via()
        {
            tracks[side].push(routed.piece);
        }
    });
    let cross = |a: &Piece, b: &Piece| {
        a.aperture.layers == b.aperture.layers
            && a.distance(b) == 0.0
            && zone.contains(a.nearest_to(b))
    };
    tracks[0].iter().any(|a| tracks[1].iter().any(|b| cross(a, b)))
}

/// The routes that `displacements` lead to, unless one of their wires has changed since.
fn displaced(view: &BoardView, displacements: Vec<Displacement>) -> Option<Vec<(JobId, Route)>> {
    let mut routes: Vec<(JobId, Route)> = Vec::new();
    for Displacement { job, before, after } in displacements {
        if routes.last().is_none_or(|last| last.0 != job) {
            routes.push((job, view.route(job).clone()));
        }
        *routes.last_mut()?.1.wires.iter_mut().find(|wire| **wire == before)? = after;
    }
    Some(routes)
}
