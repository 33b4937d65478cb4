//! Adds the vias that no connection needs: stitches, and more vias for wide tracks.

use tracelane_board::{Board, Shape};
use tracelane_check::{Group, Thing};
use tracelane_fill::Island;

use super::refill;
use super::stitcher::stitched;
use crate::engine::{Fabric, JobId};
use crate::pcb::fabric::PcbEngine;
use crate::pcb::optimize::with_parallel_vias;
use crate::pcb::route::{Route, Wire};
use crate::tuning::{CUTTING_REACH, STITCH_FILLS};

/// Adds them to a board whose fill is `islands`, and returns the new fill. Where they cut pads from
/// a pour, those round the cut are taken out again.
pub(crate) fn stitch(engine: &mut PcbEngine, islands: Vec<Island>) -> Vec<Island> {
    let board = engine.fabric.board();
    let before = tracelane_check::groups(board, &engine.fabric.routing(), &islands);
    let trial = engine.begin();
    add_vias(engine, &islands, &before);
    let bare: Vec<(JobId, Route)> =
        engine.replaced_in(&trial).into_iter().map(|(job, route)| (job, route.clone())).collect();
    if board.pours.is_empty() || bare.is_empty() {
        engine.keep(trial);
        return islands;
    }
    for _ in 0..STITCH_FILLS {
        let Some(refilled) = refill(engine) else { break };
        let after = tracelane_check::groups(board, &engine.fabric.routing(), &refilled);
        let cut_off: Vec<&Group> =
            before.iter().zip(&after).flat_map(|(before, after)| cut_off(before, after)).collect();
        if cut_off.is_empty() {
            engine.keep(trial);
            return refilled;
        }
        let is_at_cut = |wire: &Wire| {
            let mut near = wire.corners.iter().map(|corner| Shape::disc(corner.at, CUTTING_REACH));
            near.any(|near| cut_off.iter().any(|group| meets(board, &refilled, group, &near)))
        };
        for (job, bare) in &bare {
            let mut route = engine.fabric.view().route(*job).clone();
            route.wires.retain(|wire| !is_at_cut(wire) || bare.wires.contains(wire));
            engine.commit(*job, route);
        }
    }
    engine.roll_back(trial);
    islands
}

/// The pieces of a net other than its largest, if it has more of them than `before`.
fn cut_off<'a>(before: &[Group], after: &'a [Group]) -> Vec<&'a Group> {
    let has_pads = |group: &&Group| !group.pads.is_empty();
    let mut pieces: Vec<&Group> = after.iter().filter(has_pads).collect();
    if pieces.len() <= before.iter().filter(has_pads).count() {
        return Vec::new();
    }
    pieces.sort_by_key(|group| group.pads.len());
    pieces.pop();
    pieces
}

/// Whether `shape` meets a pad or an island of `group`.
fn meets(board: &Board, islands: &[Island], group: &Group, shape: &Shape) -> bool {
    let mut pads = group.pads.iter().flat_map(|pad| &board.pads[pad.index()].shapes);
    pads.any(|(_, pad)| pad.gap(shape) <= 0.0)
        || group.members.iter().any(|member| {
            matches!(*member, Thing::Island(index) if islands[index as usize].touches(shape))
        })
}

/// `groups` are what the routes and their `islands` join, by net.
fn add_vias(engine: &mut PcbEngine, islands: &[Island], groups: &[Vec<Group>]) {
    let survey = engine.fabric.survey();
    let jobs: Vec<JobId> = (0..survey.nets.len()).collect();
    engine.improve(&jobs, |pcb, _, job| with_parallel_vias(&pcb.view(), job));
    for (job, net) in survey.nets.iter().enumerate() {
        let has_lost_vias =
            engine.fabric.view().options.lost_vias.iter().any(|lost| lost.0 == *net);
        if (survey.stitched[net.index()] || has_lost_vias)
            && !engine.observer.should_stop()
            && let Some(route) = stitched(&engine.fabric.view(), job, islands, &groups[net.index()])
        {
            engine.commit(job, route);
        }
    }
}
