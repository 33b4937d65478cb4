//! The last step: the exact check has the final word, and the outcome is put together.

use std::collections::HashSet;

use tracelane_board::{Board, NetId, Nm, Point, Routing, Track};
use tracelane_check::{FaultKind, Group, Thing};
use tracelane_fill::Island;

use super::fabric::{Pcb, PcbEngine};
use super::view::BoardView;
use super::{explain, optimize, pours};
use crate::engine::Fabric;
use crate::{Neck, Outcome, PairOutcome, SmallVia, Uncoupled};

/// `islands` is the fill that the routes leave.
pub(super) fn outcome(engine: &PcbEngine, mut islands: Vec<Island>) -> Outcome {
    let (view, survey) = (engine.fabric.view(), engine.fabric.survey());
    let board = view.board;
    let mut routing = engine.fabric.routing();
    // Copper that the checker faults is never handed on, whatever the router believes.
    let faults = tracelane_check::new_faults(board, &routing);
    faults.iter().for_each(|fault| tracing::debug!("dropping copper: {fault:?}"));
    let faulty = faults.iter().map(|fault| fault.thing).collect();
    let dropped = remove(&mut routing, faulty);
    if dropped > 0 {
        islands = tracelane_fill::fill(board, &routing);
    }
    if !board.pours.is_empty() {
        let loose = loose_copper(&tracelane_check::groups(board, &routing, &islands));
        remove(&mut routing, loose);
    }
    if view.options.round_corners {
        round_corners(board, &survey.pairs, &mut routing, &mut islands, &|_| true);
    }
    meet_rules_of_form(board, &survey.pairs, &mut routing, &mut islands);
    let groups = feed_thermals(&view, &mut routing, &mut islands);
    let stopped = engine.observer.should_stop();
    let open = explain::opens(engine, tracelane_check::missing(board, &groups), stopped);
    let is_supply = |net: &NetId| survey.circuit.is_supply(*net);
    Outcome {
        necks: necks(board, &routing, &survey.pairs),
        small_vias: small_vias(board, &routing),
        planes: survey.planes.reference,
        supplies: survey.nets.iter().copied().filter(is_supply).collect(),
        pairs: survey
            .pairs
            .iter()
            .map(|&nets| pair_outcome(&engine.fabric, &routing, nets))
            .collect(),
        routing,
        islands,
        open,
        congestion: view.history.hot_spots(),
        guides: Vec::new(),
        diodes: Vec::new(),
        expansions: engine.work(),
        dropped,
        stopped,
    }
}

/// Feeds starved pads, unless that cuts another net's pour. Returns what is joined afterwards.
fn feed_thermals(
    view: &BoardView,
    routing: &mut Routing,
    islands: &mut Vec<Island>,
) -> Vec<Vec<Group>> {
    let (board, unfed) = (view.board, routing.tracks.len());
    let groups = tracelane_check::groups(board, routing, islands);
    pours::feed_starved(
        board,
        routing,
        islands,
        &groups,
        (view.options.nets.as_deref(), view.planes.ever_usable()),
    );
    let shares_a_layer = |track: &Track| {
        board.pours.iter().any(|pour| pour.layer == track.layer && pour.net != track.net)
    };
    if !routing.tracks[unfed..].iter().any(shares_a_layer) {
        return groups;
    }
    let refilled = view.survey.fills.fill(board, routing);
    let regrouped = tracelane_check::groups(board, routing, &refilled);
    if tracelane_check::missing(board, &regrouped).len()
        > tracelane_check::missing(board, &groups).len()
    {
        routing.tracks.truncate(unfed);
        return groups;
    }
    *islands = refilled;
    regrouped
}

/// Takes out segments that are too short, rounds bends that are too sharp, and cuts up long segments.
fn meet_rules_of_form(
    board: &Board,
    pairs: &[[NetId; 2]],
    routing: &mut Routing,
    islands: &mut Vec<Island>,
) {
    let mut merged = routing.clone();
    if optimize::merge_short(board, &mut merged, islands) {
        let fill = tracelane_fill::fill(board, &merged);
        if pours::open_count(board, &merged, &fill) <= pours::open_count(board, routing, islands) {
            (*routing, *islands) = (merged, fill);
        }
    }
    optimize::split_long(board, routing);
    let faults = tracelane_check::form_faults(board, routing).into_iter();
    let sharp: HashSet<Point> =
        faults.filter(|fault| fault.kind == FaultKind::Angle).map(|fault| fault.place).collect();
    if !sharp.is_empty() {
        round_corners(board, pairs, routing, islands, &|at| sharp.contains(&at));
    }
}

/// Rounds the wanted bends of all layers or, if an arc would cut a pour in two, of those without pours.
fn round_corners(
    board: &Board,
    pairs: &[[NetId; 2]],
    routing: &mut Routing,
    islands: &mut Vec<Island>,
    is_wanted: &dyn Fn(Point) -> bool,
) {
    let open = |routing: &Routing, islands: &[Island]| pours::open_count(board, routing, islands);
    let (before, poured) =
        (open(routing, islands), board.pours.iter().map(|pour| pour.layer).collect());
    for layers in [board.all_layers(), board.all_layers().without(poured)] {
        let round = optimize::rounded(board, routing, pairs, &|on, at| {
            layers.contains(on) && is_wanted(at)
        });
        let fill = tracelane_fill::fill(board, &round);
        if open(&round, &fill) <= before {
            (*routing, *islands) = (round, fill);
            return;
        }
    }
}

fn pair_outcome(pcb: &Pcb, routing: &Routing, nets: [NetId; 2]) -> PairOutcome {
    /// A half that was laid beside the other is reported if less of the two runs side by side.
    const HALF_COUPLED: f64 = 0.5;
    let coupled_share =
        || tracelane_check::Ruler::new(pcb.board(), routing).coupled_shares(&[nets])[0];
    let own = pcb.uncoupled().filter(|(positive, ..)| *positive == nets[0]);
    let mut uncoupled: Vec<_> = own.map(|(_, place, why)| (place, why)).collect();
    let groups = nets.map(|net| &pcb.survey().groups[net.index()]);
    let is_open =
        groups.map(|groups| groups.iter().filter(|group| !group.pads.is_empty()).count() > 1);
    if is_open[0] != is_open[1] && coupled_share() < HALF_COUPLED {
        let pad = groups[usize::from(is_open[1])][0].pads[0];
        uncoupled.push((pcb.view().board.pads[pad.index()].centre, Uncoupled::HalfRouted));
    }
    PairOutcome { nets, uncoupled }
}

fn small_vias(board: &Board, routing: &Routing) -> Vec<SmallVia> {
    let small = routing.vias.iter().filter_map(|via| {
        let net = via.net.filter(|&net| board.class_of(net).via != Some(via.style))?;
        Some(SmallVia { net, place: via.at, style: via.style })
    });
    small.collect()
}

/// The new tracks and vias that reach nothing but pieces of a pour, such as a stitch that the last
/// fill has cut off. They would keep those pieces on the board.
fn loose_copper(groups: &[Vec<Group>]) -> Vec<Thing> {
    let is_new =
        |member: &Thing| matches!(member, Thing::NewTrack(_) | Thing::NewVia(_) | Thing::Island(_));
    let loose = groups
        .iter()
        .flatten()
        .filter(|group| group.pads.is_empty() && group.members.iter().all(is_new));
    loose.flat_map(|group| group.members.iter().copied()).collect()
}

/// Takes the tracks and vias among `things` out of `routing`, and counts them.
fn remove(routing: &mut Routing, mut things: Vec<Thing>) -> usize {
    let before = routing.tracks.len() + routing.vias.len();
    things.sort_unstable();
    let (mut tracks, mut vias) = ((0..).map(Thing::NewTrack), (0..).map(Thing::NewVia));
    routing
        .tracks
        .retain(|_| tracks.next().is_some_and(|thing| things.binary_search(&thing).is_err()));
    routing.vias.retain(|_| vias.next().is_some_and(|thing| things.binary_search(&thing).is_err()));
    before - routing.tracks.len() - routing.vias.len()
}

/// The stretches of track that are narrower than their class.
fn necks(board: &Board, routing: &Routing, pairs: &[[NetId; 2]]) -> Vec<Neck> {
    let mut necks: Vec<Neck> = Vec::new();
    let mut last_end = None;
    let full = |net: NetId, layer| {
        let (class, is_paired) =
            (board.class_of(net), pairs.iter().any(|pair| pair.contains(&net)));
        class.width_on(layer).min(if is_paired { class.pair_on(layer).width } else { Nm::MAX })
    };
    for track in &routing.tracks {
        let Some(net) = track.net.filter(|&net| track.width < full(net, track.layer)) else {
            continue;
        };
        let length = track.length() as Nm;
        match necks.last_mut().filter(|_| last_end == Some((net, track.layer, track.from))) {
            Some(neck) => {
                (neck.width, neck.length) = (neck.width.min(track.width), neck.length + length)
            }
            None => necks.push(Neck {
                net,
                layer: track.layer,
                place: track.from,
                width: track.width,
                length,
            }),
        }
        last_end = Some((net, track.layer, track.to));
    }
    necks
}
