//! Says why each connection that is open stayed so.

mod bottleneck;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use tracelane_board::geometry::segment_distance;
use tracelane_board::{Board, Kind, NetId, Nm, Origin, PadId, Point};
use tracelane_check::Missing;

use super::db::Fixed;
use super::fabric::PcbEngine;
use super::job::{Job, Terminal};
use super::route::Route;
use super::view::BoardView;
use crate::engine::{Conflict, Fabric, JobId, Overlap, Turn};
use crate::tuning::EXPLAINING_PRICE;
use crate::{Cause, Open};

/// How many walls are named for a pad that is walled in.
const WALLS_NAMED: usize = 3;

/// Those of `missing` that the run answers for, each with its cause.
pub(super) fn opens(engine: &PcbEngine, mut missing: Vec<Missing>, stopped: bool) -> Vec<Open> {
    let (view, survey) = (engine.fabric.view(), engine.fabric.survey());

    // Of a net that was not chosen, only what the new copper has cut from its pour is reported.
    let is_confined = view.options.pads.is_some() || view.options.region.is_some();
    let not_asked = |net: NetId| {
        let open_before = survey.groups[net.index()]
            .iter()
            .filter(|group| !group.pads.is_empty())
            .count()
            .saturating_sub(1);
        match survey.job_of(net) {
            Some(_) if view.options.fan_out_only => open_before,
            Some(_) if is_confined => {
                open_before.saturating_sub(engine.fabric.job_list().connections_in_scope(net))
            }
            Some(_) => 0,
            None => open_before,
        }
    };
    let is_asked = |pad: &PadId| {
        view.options.pads.as_ref().is_none_or(|chosen| chosen.contains(pad))
            && view
                .options
                .region
                .is_none_or(|region| region.contains(view.board.pads[pad.index()].centre))
    };
    missing.sort_by_key(|link| {
        (link.net, Reverse(link.pads.iter().filter(|pad| is_asked(pad)).count()))
    });
    let by_net = missing
        .chunk_by(|a, b| a.net == b.net)
        .map(|links| &links[..links.len().saturating_sub(not_asked(links[0].net))]);
    let by_net: Vec<&[Missing]> = by_net.filter(|links| !links.is_empty()).collect();

    let open: Vec<Vec<Open>> = engine.in_parallel(&by_net, |fabric, worker, links| {
        let Some(own_job) = survey.job_of(links[0].net) else {
            return links.iter().map(|link| cut_pour(&view, link)).collect();
        };
        let mut ideals = BTreeMap::new();
        let explained = links.iter().map(|link| {
            let joins = |job: &&Job| {
                link.pads.iter().any(|&pad| job.terminals.contains(&Terminal::Pad(pad)))
            };
            let job = view
                .jobs
                .iter()
                .filter(joins)
                .find(|job| view.open_count(job.id) > 0)
                .map_or(own_job, |job| job.id);
            // The route that the job would take if it could overlap others shows who is in its way.
            let (ideal, conflicts) = ideals.entry(job).or_insert_with(|| {
                let turn =
                    Turn { overlap: Overlap::Priced(EXPLAINING_PRICE), conflicts: &[], rip_ups: 0 };
                let ideal = if stopped || view.route(job).is_too_far {
                    view.route(job).clone()
                } else {
                    fabric.search(worker, job, turn)
                };
                let conflicts = view.copper.conflicts_of(job, &ideal);
                (ideal, conflicts)
            });
            explain(&view, job, link, ideal, conflicts, stopped)
        });
        explained.collect()
    });
    open.concat()
}

fn explain(
    view: &BoardView,
    job: JobId,
    link: &Missing,
    ideal: &Route,
    conflicts: &[Conflict],
    stopped: bool,
) -> Open {
    let (board, net) = (view.board, &view.jobs[job]);
    let centre = |pad: PadId| board.pads[pad.index()].centre;
    let open = |cause: Cause, place: Point| Open { net: link.net, pads: link.pads, cause, place };
    for pad in link.pads {
        if !board.contains(centre(pad)) {
            return open(Cause::OffBoard(pad), centre(pad));
        }
        if !board.pads[pad.index()].layers().intersects(net.layers & view.planes.ever_usable()) {
            return open(Cause::NoLayer(pad), centre(pad));
        }
    }
    let middle = centre(link.pads[0]).towards(centre(link.pads[1]), 0.5);
    if stopped {
        return open(Cause::Stopped, middle);
    }
    let parts = net.parts(ideal);
    let is_walled_in = |pad: &PadId| {
        let terminal = net.terminals.iter().position(|first| *first == Terminal::Pad(*pad));
        terminal.is_some_and(|terminal| {
            ideal.walled_in.iter().any(|&stuck| parts[stuck as usize] == parts[terminal])
        })
    };
    let rivalries = conflicts.iter().filter(|conflict| conflict.rival.is_some());
    let nearest = rivalries.min_by_key(|conflict| conflict.place.distance(middle) as Nm);
    match (link.pads.into_iter().find(is_walled_in), nearest) {
        (None, Some(nearest)) => {
            let on_that_wire = conflicts.iter().filter(|conflict| conflict.part == nearest.part);
            let mut rivals: Vec<NetId> = on_that_wire
                .filter_map(|conflict| Some(view.jobs[conflict.rival?].owner.net))
                .collect();
            rivals.sort_unstable();
            rivals.dedup();
            let on_that_wire = conflicts.iter().filter(|conflict| conflict.part == nearest.part);
            match bottleneck::narrowest(view, net, on_that_wire) {
                Some((place, bottleneck)) => open(Cause::Bottleneck(bottleneck), place),
                None => open(Cause::Congestion(rivals), nearest.place),
            }
        }
        (None, None) if net.open_count(ideal) > ideal.walled_in.len() => {
            open(Cause::SearchLimit, middle)
        }
        (None, None) if ideal.walled_in.is_empty() => open(Cause::Congestion(Vec::new()), middle),
        (pad, _) => {
            let pad = pad.unwrap_or(link.pads[0]);
            open(Cause::WalledIn { pad, walls: walls(view, job, pad) }, centre(pad))
        }
    }
}

/// Blames the nets whose tracks cross the line between the two pads.
fn cut_pour(view: &BoardView, link: &Missing) -> Open {
    let [a, b] = link.pads.map(|pad| view.board.pads[pad.index()].centre);
    let pieces = view.jobs.iter().flat_map(|job| view.route(job.id).pieces(view.board));
    let crossing = pieces.filter(|(_, piece)| segment_distance(a, b, piece.from, piece.to) == 0.0);
    let mut rivals: Vec<NetId> = crossing.filter_map(|(_, piece)| piece.aperture.net).collect();
    rivals.sort_unstable();
    rivals.dedup();
    Open {
        net: link.net,
        pads: link.pads,
        cause: Cause::Congestion(rivals),
        place: a.towards(b, 0.5),
    }
}

fn walls(view: &BoardView, job: JobId, pad: PadId) -> Vec<String> {
    let pad = &view.board.pads[pad.index()];
    let mut names = Vec::new();
    for fixed in view.copper.fixed_around(pad.centre) {
        let in_the_way = fixed.party.net != Some(view.jobs[job].owner.net)
            && fixed.layers.intersects(pad.layers());
        let name = name(view.board, fixed);
        if in_the_way && !names.contains(&name) && names.len() < WALLS_NAMED {
            names.push(name);
        }
    }
    names
}

fn name(board: &Board, fixed: &Fixed) -> String {
    let of_net = || {
        fixed.party.net.map_or(String::new(), |net| format!(" of {}", board.nets[net.index()].name))
    };
    match fixed.origin {
        Origin::Pad(pad) => format!("pad {}", board.pads[pad.index()].name),
        Origin::Track(_) | Origin::Arc(_) => format!("an existing track{}", of_net()),
        Origin::Via(_) => format!("an existing via{}", of_net()),
        Origin::Outline => "the board edge".to_owned(),
        Origin::Obstacle(index) => {
            let kind = match fixed.party.kind {
                Kind::Keepout(_) => "a keepout",
                Kind::BareHole => "a hole",
                Kind::Edge => "the board edge",
                Kind::MaskOpening => "a solder-mask opening",
                _ => "copper artwork",
            };
            match board.obstacles[index as usize].name.as_str() {
                "" => kind.to_owned(),
                name => format!("{kind} ({name})"),
            }
        }
    }
}
