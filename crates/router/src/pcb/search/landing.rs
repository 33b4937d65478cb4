//! The copper that a net already has, fixed or routed, sorted into its connected parts.

use tracelane_board::{Board, Kind, LayerSet, Nm, Point, Rect};

use tracelane_check::Thing;

use crate::pcb::job::{Face, Job, is_large};
use crate::pcb::route::{End, Route};
use crate::pcb::view::BoardView;
use crate::tuning::TRUNK;

/// Something that a new wire may start or end on.
#[derive(Clone, Copy)]
pub(super) struct Landing<'a> {
    /// The connected part that it belongs to, named by its first terminal.
    pub part: u32,
    pub layers: LayerSet,
    pub bounds: Rect,
    pub on: On<'a>,
    /// What it costs to end here, as a length.
    pub toll: f64,
}

#[derive(Clone, Copy)]
pub(super) enum On<'a> {
    Site(u32, &'a Face),
    Wire { wire: u32, step: u32, from: Point, to: Point },
}

impl Landing<'_> {
    /// The centre line, if it is a track or via.
    pub fn line(&self) -> Option<(Point, Point)> {
        match self.on {
            On::Wire { from, to, .. } | On::Site(_, &Face::Line(from, to)) => Some((from, to)),
            On::Site(..) => None,
        }
    }

    pub fn is_island(&self) -> bool {
        matches!(self.on, On::Site(_, Face::Island(_)))
    }

    /// The point of it that a wire from `point` would head for.
    #[inline]
    pub fn nearest(&self, point: Point) -> Point {
        match (self.line(), self.on) {
            (Some((from, to)), _) => tracelane_board::geometry::nearest_on_segment(point, from, to),
            (_, On::Site(_, Face::Island(_))) => self.bounds.nearest(point),
            (_, On::Site(_, Face::Pad { solid, .. })) if is_large(self.bounds) => {
                solid.nearest(point)
            }
            _ => self.bounds.centre(),
        }
    }
}

/// Every landing of the net, given its [`Job::parts`].
pub(super) fn landings<'a>(
    board: &Board,
    job: &'a Job,
    route: &Route,
    parts: &[u32],
) -> Vec<Landing<'a>> {
    let sites = job.sites.iter().zip(0..).map(|(site, index)| Landing {
        part: parts[site.terminal as usize],
        layers: site.layers,
        bounds: site.bounds,
        on: On::Site(index, &site.face),
        toll: 0.0,
    });
    // A stitch belongs to its pour, and asks for no wire.
    let may_branch = !forbids_branches(board, job);
    let wires = route
        .wires
        .iter()
        .zip(0..)
        .filter(|(wire, _)| may_branch && wire.ends != [End::Fixed; 2])
        .flat_map(|(wire, index)| {
            wire.steps().zip(0..).map(move |((from, to), step)| Landing {
                part: parts[job.terminals.len() + index as usize],
                layers: wire.piece(board, from, to).aperture.layers,
                bounds: Rect::spanning(from.at, to.at),
                on: On::Wire { wire: index, step, from: from.at, to: to.at },
                toll: 0.0,
            })
        });
    sites.chain(wires).collect()
}

/// Makes `part` of a supply pay for how far its current has come already, wherever it joins what the
/// source feeds. Otherwise a trunk that has been cut would be hung on the nearest twig.
pub(super) fn toll_by_depth(
    view: &BoardView,
    job: &Job,
    route: &Route,
    landings: &mut [Landing],
    part: u32,
) {
    let Some(supply) = &view.survey.supplies[job.owner.net.index()] else { return };
    let pad = |landing: &Landing| match landing.on {
        On::Site(site, _) => match job.sites[site as usize].thing {
            Thing::Pad(pad) => Some((pad, landing.part)),
            _ => None,
        },
        On::Wire { .. } => None,
    };
    let pads = || landings.iter().filter_map(pad);
    let share_of = |part: u32| supply.share_of(pads().filter(|pad| pad.1 == part).map(|pad| pad.0));
    let is_fed = pads().any(|pad| pad.1 == part && supply.is_source(pad.0));
    // The part that is joined to the source's is then most often the nearest.
    let share = if is_fed {
        nearest_pair(landings, part).map_or(0.0, |nearest| share_of(nearest.2))
    } else {
        share_of(part)
    };
    let Some(spread) = (share >= TRUNK.least_share).then(|| view.spread(job, route)).flatten()
    else {
        return;
    };
    for landing in landings {
        let depth = match landing.on {
            On::Site(site, _) => {
                spread.depths.get(&(job.sites[site as usize].terminal as usize)).copied()
            }
            On::Wire { wire, step, .. } => {
                let depths = spread.ends[wire as usize].map(|node| spread.depths.get(&node));
                let wire = &route.wires[wire as usize];
                let passed: f64 = wire
                    .steps()
                    .take(step as usize)
                    .map(|(from, to)| from.at.distance(to.at))
                    .sum();
                depths[0]
                    .zip(depths[1])
                    .map(|(start, end)| if start < end { start + passed } else { start - passed })
            }
        };
        landing.toll = TRUNK.depth_factor * share * depth.unwrap_or(0.0);
    }
}

/// A branch leaves its track at half a right angle, or a whole one. Under a rule that asks for more,
/// wires meet only in pads.
fn forbids_branches(board: &Board, job: &Job) -> bool {
    let track = board.party(Kind::Track, Some(job.owner.net));
    let least = |layer| tracelane_check::angle_limits(board, &[track; 2], layer).min;
    !board.constraints.angles.is_empty()
        && board.all_layers().iter().any(|layer| least(layer) > Some(45))
}

/// The part with the fewest landings, unless there is only one part.
pub(super) fn smallest_part(landings: &[Landing], parts: usize) -> Option<u32> {
    const ISLAND_WEIGHT: u32 = 64;
    let mut sizes = vec![0_u32; parts];
    for landing in landings {
        sizes[landing.part as usize] += if landing.is_island() { ISLAND_WEIGHT } else { 1 };
    }
    let present = sizes.iter().zip(0..).filter(|(size, _)| **size > 0);
    present.clone().nth(1).and(present.min().map(|(_, part)| part))
}

/// Keeps the `landings` that may be within `reach` of any of `others`.
pub(super) fn keep_within(landings: &mut Vec<Landing>, others: &[Landing], reach: f64) {
    landings.retain(|own| others.iter().any(|other| own.bounds.distance(other.bounds) <= reach));
}

/// The nearest points of `part` and of any other, and that other part.
pub(super) fn nearest_pair(landings: &[Landing], part: u32) -> Option<(Point, Point, u32)> {
    // Landings that follow one another mostly lie together, so whole runs of them can be skipped.
    const RUN: usize = 12;
    let others: Vec<&Landing> = landings.iter().filter(|landing| landing.part != part).collect();
    let bounds = |run: &[&Landing]| run.iter().map(|landing| landing.bounds).reduce(Rect::union);
    let runs: Vec<(Rect, &[&Landing])> =
        others.chunks(RUN).filter_map(|run| Some((bounds(run)?, run))).collect();
    let (mut best, mut least) = (None, Nm::MAX / 4);
    for own in landings.iter().filter(|landing| landing.part == part && !landing.is_island()) {
        let mut zone = own.bounds.grown(least);
        for (bounds, run) in &runs {
            for other in if bounds.intersects(zone) { *run } else { &[] } {
                if other.bounds.intersects(zone) {
                    let near = own.nearest(other.nearest(own.bounds.centre()));
                    let far = other.nearest(near);
                    if (near.distance(far) as Nm) < least {
                        (best, least) = (Some((near, far, other.part)), near.distance(far) as Nm);
                        zone = own.bounds.grown(least);
                    }
                }
            }
        }
    }
    best
}
