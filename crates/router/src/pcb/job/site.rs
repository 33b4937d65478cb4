//! Terminals, which are what a job has to join, and the sites on them where wires may end.

use std::sync::Arc;

use tracelane_board::{Board, Kind, LayerSet, PadId, Point, Rect, Shape};
use tracelane_check::{Group, Thing};
use tracelane_fill::Island;

use crate::pcb::db::{CopperDb, Solid};
use crate::tuning::LARGE_PAD;

/// Fixed copper that is all joined already.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Terminal {
    /// This pad, and perhaps more.
    Pad(PadId),
    /// Tracks or vias of a half-routed board that reach no pad yet. CAD tools want them joined.
    Stray,
    /// A pour that no pad reaches yet. It is worth joining, but no loss if it is not.
    Pour,
    /// The pour that a job's pads must each reach.
    Plane,
}

/// A piece of fixed copper on which a wire may end.
#[derive(Clone)]
pub(crate) struct Site {
    pub thing: Thing,
    pub terminal: u32,
    pub layers: LayerSet,
    pub bounds: Rect,
    pub face: Face,
}

/// The shape of a site.
#[derive(Clone)]
pub(crate) enum Face {
    Pad {
        solid: Solid,
        /// Where tracks should end, if that lies on this shape.
        centre: Option<Point>,
        /// Whether part of it may lie off the board.
        overhangs: bool,
    },
    /// The centre line of a track, or the centre of a via.
    Line(Point, Point),
    Island(Arc<Island>),
}

impl Terminal {
    /// What each of a net's `groups` is, if it is worth joining. Of the islands that reach no pad,
    /// only each pour's largest is.
    pub(super) fn of_each(
        groups: &[Group],
        islands: &[Arc<Island>],
        is_poured: bool,
    ) -> Vec<Option<Self>> {
        let is_largest = |member: &Thing| matches!(*member, Thing::Island(index) if is_largest_island(islands, index as usize));
        let is_open = groups.iter().filter(|group| !group.pads.is_empty()).count() > 1;
        let terminal = |group: &Group| {
            let has = |test: fn(&Thing) -> bool| group.members.iter().any(test);
            let is_stray = || {
                !has(|member| matches!(member, Thing::Island(_)))
                    && (has(|member| {
                        matches!(member, Thing::ExistingTrack(_) | Thing::ExistingArc(_))
                    }) || (!is_poured && has(|member| matches!(member, Thing::ExistingVia(_)))))
            };
            match group.pads.first() {
                Some(&pad) => Some(Self::Pad(pad)),
                None if is_open && group.members.iter().any(is_largest) => Some(Self::Pour),
                None => is_stray().then_some(Self::Stray),
            }
        };
        groups.iter().map(terminal).collect()
    }
}

/// Whether a pad within `bounds` is too large to be searched whole.
pub(crate) fn is_large(bounds: Rect) -> bool {
    bounds.width().min(bounds.height()) >= LARGE_PAD
}

fn is_largest_island(islands: &[Arc<Island>], index: usize) -> bool {
    let area = |island: &Island| island.bounds().width() as f64 * island.bounds().height() as f64;
    let mut siblings = islands.iter().filter(|other| other.pour == islands[index].pour);
    siblings.all(|other| area(other) <= area(&islands[index]))
}

/// The sites of `group`, which is the job's `terminal`.
pub(super) fn sites(
    board: &Board,
    copper: &CopperDb,
    islands: &[Arc<Island>],
    group: &Group,
    terminal: u32,
) -> Vec<Site> {
    let mut sites = Vec::new();
    let mut add =
        |thing, layers, bounds, face| sites.push(Site { thing, terminal, layers, bounds, face });
    for &id in &group.pads {
        let pad = &board.pads[id.index()];
        let anchor = pad.anchor_radius.map(|radius| Shape::disc(pad.centre, radius));
        for (layers, shape) in &pad.shapes {
            let shape = anchor.as_ref().unwrap_or(shape);
            let bounds = shape.bounds();
            let centre = [pad.centre, bounds.centre()]
                .into_iter()
                .find(|&at| !is_large(bounds) && shape.contains(at));
            let mut edges =
                copper.fixed_over(bounds).filter(|fixed| fixed.party.kind == Kind::Edge);
            let overhangs = edges.any(|edge| edge.solid.bounds().intersects(bounds));
            if overhangs || board.contains(bounds.centre()) {
                add(
                    Thing::Pad(id),
                    *layers,
                    bounds,
                    Face::Pad { solid: Solid::new(shape), centre, overhangs },
                );
            }
        }
    }
    for member in &group.members {
        match *member {
            Thing::ExistingTrack(index) => {
                let track = &board.existing.tracks[index as usize];
                let bounds = Rect::spanning(track.from, track.to);
                add(*member, LayerSet::only(track.layer), bounds, Face::Line(track.from, track.to));
            }
            Thing::ExistingArc(index) => {
                let arc = &board.existing.arcs[index as usize];
                for end in [arc.from, arc.to] {
                    add(*member, LayerSet::only(arc.layer), Rect::at(end), Face::Line(end, end));
                }
            }
            Thing::ExistingVia(index) => {
                let via = &board.existing.vias[index as usize];
                add(
                    *member,
                    board.rules.via_style(via.style).layers,
                    Rect::at(via.at),
                    Face::Line(via.at, via.at),
                );
            }
            Thing::Island(index) => {
                let island = &islands[index as usize];
                add(
                    *member,
                    LayerSet::only(island.layer),
                    island.bounds(),
                    Face::Island(Arc::clone(island)),
                );
            }
            _ => {}
        }
    }

    sites
}

/// `groups`, with each two of `joins` made one.
pub(super) fn merged(groups: &[Group], joins: impl IntoIterator<Item = [usize; 2]>) -> Vec<Group> {
    let mut sets = tracelane_board::geometry::Sets::new(groups.len());
    for [a, b] in joins {
        sets.join(a, b);
    }
    let mut merged = vec![Group::default(); groups.len()];
    for (index, group) in groups.iter().enumerate() {
        let into = &mut merged[sets.find(index)];
        into.pads.extend(&group.pads);
        into.members.extend(&group.members);
    }
    merged.retain(|group| *group != Group::default());
    merged
}
