//! A job: a set of connections that is searched and ripped up as one.
//!
//! Most nets are one job. A pair's long links, a plane's pads and the slices of a large net are
//! jobs of their own, and the net's job takes what they join as joined.

mod drops;
mod links;
mod list;
mod scope;
mod site;
mod sizes;
mod slices;

use std::sync::Arc;

pub(crate) use list::JobList;
use rustc_hash::FxHashMap;
pub(crate) use scope::fenced;
pub(crate) use site::{Face, Site, Terminal, is_large};
pub(crate) use sizes::{Reservation, Sizes};
use tracelane_board::geometry::Sets;
use tracelane_board::{Board, LayerId, LayerSet, NetId, PadId, Rect, Shape};
use tracelane_check::{Group, Thing};
use tracelane_circuit::Priority;
use tracelane_fill::Island;

use super::db::CopperDb;
use super::grid::{EscapeLine, Payer, Sheet, is_via_sheet};
use super::pair_link::PairLink;
use super::piece::Owner;
use super::route::{End, Route, Wire};
use crate::engine::JobId;
use crate::tuning::{LONE_HALF_SURCHARGE, OFF_HOME_SURCHARGE, STRAY_SURCHARGE};

#[derive(Clone)]
pub(crate) enum JobKind {
    /// Whatever of its net no other job joins.
    Net,
    /// Some neighbouring terminals of a large net, a link that the input prescribes, or the lead from a pad to a pair's wire.
    Slice,
    /// The direct way from a capacitor, a shunt or a transistor to the pins that it serves.
    Link,
    /// Neighbouring surface pads, each to get a via to the pour that is the last terminal.
    /// A thermal pad starts with these wires, its array of vias.
    Drops(Vec<Wire>),
    /// Both nets of a pair, from two pads to two others. It has no terminals.
    Pair(Arc<PairLink>),
    /// Its connections have gone back to its net's job.
    Retired,
}

#[derive(Clone)]
pub(crate) struct Job {
    pub id: JobId,
    pub kind: JobKind,
    /// For a pair, the positive net.
    pub owner: Owner,
    /// The layers that its class allows.
    pub layers: LayerSet,
    pub sizes: Sizes,
    pub terminals: Vec<Terminal>,
    pub sites: Vec<Site>,
    /// Centre lines out of its fine-pitch pads, onto which the grid is drawn.
    pub escape_lines: Vec<EscapeLine>,
    /// A guess at its length, in pitches.
    pub weight: u64,
    /// Whether it has a pour, which makes its vias stitches and not detours.
    pub is_poured: bool,
    /// Whether its net is half of a pair, so that a detour is skew too.
    pub is_paired: bool,
    /// What a via costs it, against the usual.
    pub via_share: f64,
    pub priority: Priority,
    /// Jobs with the same number here should run side by side.
    pub bundle: Option<usize>,
    /// The layer that its ribbon, or its ring of balls, runs on.
    pub home_layer: Option<LayerId>,
    /// The planes that it may always run on.
    pub own_planes: LayerSet,
    /// What its tracks pay away from the way that is meant for them: a drawn line, a routed half or its own pour.
    pub off_course: f32,
}

impl Job {
    /// Makes terminals of `groups`. Routes to the old terminals need [`Job::refit`].
    pub fn set_terminals(
        &mut self,
        board: &Board,
        copper: &CopperDb,
        groups: &[Group],
        islands: &[Arc<Island>],
    ) {
        let mut terminals = Terminal::of_each(groups, islands, self.is_poured);
        if let (JobKind::Drops(_), Some(pour)) = (&self.kind, terminals.last_mut()) {
            *pour = Some(Terminal::Plane);
        }
        self.terminals.clear();
        self.sites.clear();
        for (group, terminal) in groups.iter().zip(terminals) {
            let Some(terminal) = terminal else { continue };
            self.sites.extend(site::sites(
                board,
                copper,
                islands,
                group,
                self.terminals.len() as u32,
            ));
            self.terminals.push(terminal);
        }
        let pads = groups.iter().flat_map(|group| &group.pads).map(|pad| &board.pads[pad.index()]);
        let class = board.rules.class(self.owner.class);
        self.escape_lines = pads.filter_map(|pad| EscapeLine::of(pad, class, copper)).collect();
    }

    pub fn is_pair(&self) -> bool {
        matches!(self.kind, JobKind::Pair(_))
    }

    /// What surcharges go by, on `sheet`.
    #[inline]
    pub fn payer(&self, sheet: Sheet) -> Payer {
        let base = match self.home_layer {
            _ if is_via_sheet(sheet) => 0.0,
            Some(home) if home.0 != sheet => self.off_course + OFF_HOME_SURCHARGE,
            _ => self.off_course,
        };
        Payer { net: self.owner.net, is_paired: self.is_paired, base }
    }

    /// What it pays where it does not run beside another job of its bundle.
    #[inline]
    pub fn stray_surcharge(&self) -> f32 {
        match self.bundle {
            None => 0.0,
            Some(_) if self.is_paired => LONE_HALF_SURCHARGE,
            Some(_) => STRAY_SURCHARGE,
        }
    }

    /// The two nets of a pair, or its own net twice.
    pub fn nets(&self) -> [NetId; 2] {
        match &self.kind {
            JobKind::Pair(link) => link.owners.map(|owner| owner.net),
            _ => [self.owner.net; 2],
        }
    }

    /// Leaves it nothing to do.
    pub fn retired(&self) -> Self {
        Self { kind: JobKind::Retired, terminals: Vec::new(), sites: Vec::new(), ..self.clone() }
    }

    /// Points the ends of `route`, which are among `old_sites`, at the present sites. An end on a
    /// pour that has drawn back is left loose.
    pub fn refit(&self, route: &mut Route, old_sites: &[Site]) {
        let sites = || self.sites.iter().zip(0..);
        let islands: Vec<_> =
            sites().filter(|(site, _)| matches!(site.face, Face::Island(_))).collect();
        let by_identity: FxHashMap<(Thing, LayerSet, Rect), u32> =
            sites().map(|(site, index)| ((site.thing, site.layers, site.bounds), index)).collect();
        for wire in &mut route.wires {
            for side in 0..2 {
                let End::Site(old) = wire.ends[side] else { continue };
                let (old, tip) = (&old_sites[old as usize], wire.tip(side));
                let holds_tip = |(site, _): &&(&Site, u32)| matches!(&site.face, Face::Island(island) if island.layer == tip.layer && site.bounds.contains(tip.at) && island.touches(&Shape::disc(tip.at, 0)));
                let new = match old.face {
                    Face::Island(_) => islands.iter().find(holds_tip).map(|(_, index)| *index),
                    _ => by_identity.get(&(old.thing, old.layers, old.bounds)).copied(),
                };
                wire.ends[side] = new.map_or(End::Junction, End::Site);
            }
        }
        route.walled_in.clear();
        route.is_too_far = false;
    }

    /// Its sites on pads.
    pub fn pads(&self) -> impl Iterator<Item = (PadId, &Site)> {
        self.sites.iter().filter_map(|site| match site.thing {
            Thing::Pad(pad) => Some((pad, site)),
            _ => None,
        })
    }

    /// The box around the net's pads.
    pub fn extent(&self) -> Rect {
        let pads = self.sites.iter().filter(|site| matches!(site.face, Face::Pad { .. }));
        pads.map(|site| site.bounds).reduce(Rect::union).unwrap_or_default()
    }

    /// The part that each terminal, and then each wire of `route`, belongs to.
    pub fn parts(&self, route: &Route) -> Vec<u32> {
        let first_wire = self.terminals.len();
        let mut sets = Sets::new(first_wire + route.wires.len());
        for (index, wire) in route.wires.iter().enumerate() {
            for end in wire.ends {
                if let End::Site(site) = end {
                    sets.join(first_wire + index, self.sites[site as usize].terminal as usize);
                }
            }
        }
        for pair in route.arms().windows(2).filter(|pair| pair[0].place == pair[1].place) {
            sets.join(first_wire + pair[0].wire, first_wire + pair[1].wire);
        }
        (0..first_wire + route.wires.len()).map(|member| sets.find(member) as u32).collect()
    }

    /// How many connections `route` leaves open.
    pub fn open_count(&self, route: &Route) -> usize {
        if let JobKind::Pair(_) = self.kind {
            return 2 - route.wires.len().min(2);
        }
        let parts = self.parts(route);
        let required =
            parts.iter().zip(&self.terminals).filter(|(_, terminal)| **terminal != Terminal::Pour);
        let mut parts: Vec<u32> = required.map(|(part, _)| *part).collect();
        parts.sort_unstable();
        parts.dedup();
        parts.len().saturating_sub(1)
    }
}
