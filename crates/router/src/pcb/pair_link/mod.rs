//! The links of a pair: from two pads side by side to two others.

pub(crate) mod drafter;
pub(crate) mod gateway;
mod loose_ends;

use std::sync::OnceLock;

use tracelane_board::geometry::{segment_distance, spanning_tree};
use tracelane_board::{Board, LayerId, LayerSet, NetId, PadId, Point, Routing};
use tracelane_check::{Group, Thing};

use crate::engine::JobId;
use crate::pcb::piece::Owner;
use crate::pcb::plan::survey::group_with;
use crate::tuning::{LONGEST_DOGBONE, LONGEST_PATCH, SHORTEST_LINK, WIDEST_PORT};
use gateway::Gateway;
use loose_ends::loose_ends;

/// A pad of each net, the positive first, side by side.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Port {
    pub pads: [PadId; 2],
    /// Where the coupled wires end: on the pads or their fan-out, unless there are `leads`.
    pub centres: [Point; 2],
    /// The layers on which wires may leave the pads or their fan-out.
    pub layers: LayerSet,
    pub leads: Option<Leads>,
}

/// Two single tracks that bring a port out to where there is room for the pair.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Leads {
    pub jobs: [JobId; 2],
    /// The layer and heading on which the pair takes over.
    pub layer: LayerId,
    pub heading: usize,
}

impl Port {
    pub fn middle(&self) -> Point {
        self.centres[0].towards(self.centres[1], 0.5)
    }

    fn width(&self) -> f64 {
        self.centres[0].distance(self.centres[1])
    }

    fn is_usable(&self) -> bool {
        !self.layers.is_empty() && self.width() > 0.0 && self.width() <= WIDEST_PORT as f64
    }

    /// The port at the loose ends of its pads' copper that are nearest to `far`, if it has any.
    fn after_fan_out(self, board: &Board, groups: &[Vec<Group>; 2], far: Point) -> Self {
        let own = |half: usize| Some(&groups[half][group_with(&groups[half], self.pads[half])?]);
        let (Some(positive), Some(negative)) = (own(0), own(1)) else { return self };
        let [positive_ends, negative_ends] = [positive, negative].map(|own| loose_ends(board, own));
        let both = positive_ends.iter().flat_map(|a| negative_ends.iter().map(move |b| (a, b)));
        let ports =
            both.map(|(a, b)| Self { centres: [a.at, b.at], layers: a.layers & b.layers, ..self });
        // Further back, the ends may be those of another link of the chain.
        let is_on_the_way = |port: &Self| {
            positive.pads.len() == 1
                || port.middle().distance(far)
                    <= self.middle().distance(far) + LONGEST_DOGBONE as f64
        };
        let usable = ports.filter(|port| port.is_usable() && is_on_the_way(port));
        usable
            .min_by_key(|port| (port.middle().distance(far) + port.width()) as i64)
            .unwrap_or(self)
    }
}

pub(crate) struct PairLink {
    pub owners: [Owner; 2],
    pub ports: [Port; 2],
    /// At the class's size and at the tight one: the ways out of each port that fixed things allow.
    pub(crate) gateways: [OnceLock<[Vec<Gateway>; 2]>; 2],
}

impl PairLink {
    /// The links that are still to make between the two nets' `groups`, and long enough to couple.
    pub fn all(board: &Board, owners: [Owner; 2], groups: &[Vec<Group>; 2]) -> Vec<Self> {
        let candidates = candidates(board, groups);
        let ports = matched(&candidates);
        let is_to_make = |[a, b]: &[Port; 2]| {
            let group = |port: &Port, half: usize| group_with(&groups[half], port.pads[half]);
            let is_patch =
                |half: usize| is_nearly_joined(board, &groups[half], [a.pads[half], b.pads[half]]);
            (0..2).all(|half| group(a, half) != group(b, half)) && !(0..2).all(is_patch)
        };
        let link = |[a, b]: [Port; 2]| {
            let a = a.after_fan_out(board, groups, b.middle());
            let b = b.after_fan_out(board, groups, a.middle());
            Self { owners, ports: [a, b], gateways: Default::default() }
        };
        let middles: Vec<(Point, usize)> = ports.iter().map(Port::middle).zip(0..).collect();
        spanning_tree(&middles)
            .into_iter()
            .map(|ends| untwisted(board, ends.map(|end| ports[end]), &candidates))
            .filter(is_to_make)
            .map(link)
            .filter(Self::is_long_enough)
            .collect()
    }

    fn is_long_enough(&self) -> bool {
        let [a, b] = &self.ports;
        self.length() >= SHORTEST_LINK as f64 + (a.width() + b.width()) / 2.0
    }

    /// The straight distance between its ends.
    pub fn length(&self) -> f64 {
        self.ports[0].middle().distance(self.ports[1].middle())
    }

    pub fn middle(&self) -> Point {
        self.ports[0].middle().towards(self.ports[1].middle(), 0.5)
    }

    pub fn lead_jobs(&self) -> impl Iterator<Item = JobId> + use<> {
        self.ports.into_iter().filter_map(|port| port.leads).flat_map(|leads| leads.jobs)
    }

    /// The two pads of `net` that it joins, if that is one of its nets.
    pub fn pads_of(&self, net: NetId) -> Option<[PadId; 2]> {
        let half = self.owners.iter().position(|owner| owner.net == net)?;
        Some(self.ports.map(|port| port.pads[half]))
    }
}

/// Every two pads that could be a port: the nearest first, and those of one part before others.
fn candidates(board: &Board, groups: &[Vec<Group>; 2]) -> Vec<Port> {
    let [positive, negative] =
        groups.each_ref().map(|groups| groups.iter().flat_map(|group| &group.pads));
    let mut candidates: Vec<(i64, Port)> = Vec::new();
    for (&a, &b) in positive.flat_map(|a| negative.clone().map(move |b| (a, b))) {
        let [first, second] = [a, b].map(|pad| &board.pads[pad.index()]);
        let (centres, layers) = ([first.centre, second.centre], first.layers() & second.layers());
        let port = Port { pads: [a, b], centres, layers, leads: None };
        if port.is_usable() {
            // Of doubled pads at one pitch, the outer two must not be left for each other.
            let rank =
                (port.width() / 2e4).round() as i64 * if first.part == second.part { 1 } else { 3 };
            candidates.push((rank, port));
        }
    }
    candidates.sort_by_key(|(rank, port)| (*rank, port.middle()));
    candidates.into_iter().map(|(_, port)| port).collect()
}

/// The first of `candidates` that share no pad.
fn matched(candidates: &[Port]) -> Vec<Port> {
    let mut ports: Vec<Port> = Vec::new();
    for &port in candidates {
        if ports.iter().all(|known| known.pads[0] != port.pads[0] && known.pads[1] != port.pads[1])
        {
            ports.push(port);
        }
    }
    ports
}

/// Whether straight tracks between the two would cross.
fn are_crossed([a, b]: [Port; 2]) -> bool {
    segment_distance(a.centres[0], b.centres[0], a.centres[1], b.centres[1]) == 0.0
}

/// `ports`, unless they are crossed and a row of doubled pads, as in USB-C, has two of the other polarity.
fn untwisted(board: &Board, ports: [Port; 2], candidates: &[Port]) -> [Port; 2] {
    let parts = |port: &Port| port.pads.map(|pad| board.pads[pad.index()].part);
    let is_alike = |port: &Port, other: &Port| {
        parts(port) == parts(other)
            && (port.width() - other.width()).abs() < 2e4
            && (0..2).any(|half| port.pads[half] == other.pads[half])
    };
    let with_another = |end: usize| {
        let others = candidates.iter().filter(move |other| is_alike(&ports[end], other));
        others.map(move |&other| if end == 0 { [other, ports[1]] } else { [ports[0], other] })
    };
    [ports]
        .into_iter()
        .chain((0..2).flat_map(with_another))
        .find(|&ports| !are_crossed(ports))
        .unwrap_or(ports)
}

/// Whether the existing tracks of either pad's group end near the other pad, or near its tracks.
fn is_nearly_joined(board: &Board, groups: &[Group], pads: [PadId; 2]) -> bool {
    let Routing { tracks, arcs, .. } = &board.existing;
    let ends_of = |member: &Thing| match *member {
        Thing::ExistingTrack(id) => tracks.get(id as usize).map(|track| [track.from, track.to]),
        Thing::ExistingArc(id) => arcs.get(id as usize).map(|arc| [arc.from, arc.to]),
        _ => None,
    };
    let ends = pads.map(|pad| {
        let own = groups.iter().filter(|group| group.pads.contains(&pad));
        own.flat_map(|group| &group.members).filter_map(ends_of).flatten().collect::<Vec<_>>()
    });
    (0..2).any(|side| {
        let others = ends[1 - side].iter().chain([&board.pads[pads[1 - side].index()].centre]);
        let is_near =
            |end: &Point| others.clone().any(|at| end.distance(*at) < LONGEST_PATCH as f64);
        ends[side].iter().any(is_near)
    })
}
