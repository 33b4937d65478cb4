//! Turns a route's links into wires, vias and patches.

use rustc_hash::FxHashMap;
use tracelane_board::{LayerId, NetRule, Point, Rect, Routing, Track, Via};
use tracelane_check::chip::{Piece, Placed, Role, via_flaws, wiring_pieces};

use super::axis::UP;
use super::grid::Grid;
use super::net::ChipNet;
use super::patches::{PatchTools, Patcher};
use super::runs::{Run, Runs};
use super::store::Store;
use super::tile::Stored;
use super::tree::Link;

/// Each round mends one flaw on either side of a cut, such as one of two short ends.
const VIA_PATCH_ROUNDS: usize = 4;

/// A place on a metal, or on the cuts above it.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    pub layer: u8,
    pub is_cut: bool,
    pub place: Rect,
}

/// A net's new copper, and what the rules make of it.
pub(super) struct Drawing {
    pub copper: Routing,
    /// Its cuts and its merged metal, in [`Stored::order`].
    pub pieces: Vec<Stored>,
    /// Where it breaks a rule on its own.
    pub flaws: Vec<Spot>,
}

/// The copper of one link.
pub(super) fn draw_link(grid: &Grid, net: &ChipNet, link: Link, routing: &mut Routing) {
    let Link::Step(vertex, way) = link else {
        return link
            .access(&net.terminals)
            .into_iter()
            .for_each(|access| access.draw(grid, net.id, routing));
    };
    if usize::from(way) == UP {
        let (via, at) = (grid.via(vertex.layer.into(), grid.rule_of(net.id)), grid.point(vertex));
        routing.vias.extend(via.map(|via| Via {
            net: Some(net.id),
            at,
            style: via.style,
            locked: false,
        }));
    } else {
        let ends = [vertex, grid.beyond(vertex, way.into())].map(|end| grid.point(end));
        routing.tracks.push(grid.wire(net.id, vertex.layer, ends, false));
    }
}

/// A wire is drawn whole, unless its net's rule may taper it from step to step.
fn draw_run(grid: &Grid, net: &ChipNet, run: &Run, routing: &mut Routing) {
    match run.ends().filter(|_| grid.rule_of(net.id).is_none()) {
        Some(ends) => routing.tracks.push(grid.wire(
            net.id,
            ends[0].layer,
            ends.map(|end| grid.point(end)),
            false,
        )),
        None => run.links().for_each(|link| draw_link(grid, net, link, routing)),
    }
}

/// Its lists are reused from one net to the next.
#[derive(Default)]
pub(super) struct Drafter {
    pub tools: PatchTools,
    /// The net's metal, by layer.
    metal: Vec<Vec<Piece>>,
    /// Its cuts, its merged metal and its fixed pieces.
    placed: Vec<Placed>,
}

impl Drafter {
    /// All the copper of a route.
    pub fn draw(&mut self, store: &Store, net: &ChipNet, runs: &Runs) -> Drawing {
        let mut copper = Routing::default();
        runs.iter().for_each(|run| draw_run(store.grid, net, run, &mut copper));
        join_straight_runs(&mut copper.tracks, store.grid.rule_of(net.id));
        copper.vias.sort_unstable_by_key(|via| (via.at, via.style));
        copper.vias.dedup();
        if store.grid.extends_wires {
            extend_past_vias(store.grid, &mut copper);
        }
        self.settle(store, net, copper, true)
    }

    /// Holds `copper` to the rules about one net, and mends it if it `may_patch`.
    pub fn settle(
        &mut self,
        store: &Store,
        net: &ChipNet,
        mut copper: Routing,
        may_patch: bool,
    ) -> Drawing {
        let technology = store.grid.technology;
        let mut flaws = Vec::new();
        for rounds_left in (0..=if may_patch { VIA_PATCH_ROUNDS } else { 0 }).rev() {
            flaws = self.merge(store, net, &mut copper, may_patch);
            if !store.grid.has_via_rules {
                break;
            }
            let (found, tracks) =
                (via_flaws(technology, &copper, &self.placed), copper.tracks.len());
            for found in found {
                flaws.push(Spot { layer: found.below, is_cut: true, place: found.flaw.place });
                let patch = found
                    .patch
                    .filter(|_| rounds_left > 0)
                    .map(|rect| store.grid.snapped_outwards(rect));
                copper.tracks.extend(
                    patch.map(|rect| Track::filling(rect, Some(net.id), LayerId(found.layer))),
                );
            }
            if copper.tracks.len() == tracks {
                break;
            }
        }
        let wiring = self.placed.iter().filter(|placed| placed.piece.role == Role::Wiring);
        let mut pieces = Vec::with_capacity(wiring.clone().count());
        pieces.extend(wiring.map(|placed| Stored::new(technology, placed)));
        pieces.sort_unstable_by_key(Stored::order);
        copper.tracks.shrink_to_fit();
        copper.vias.shrink_to_fit();
        Drawing { copper, pieces, flaws }
    }

    /// Patches each layer and lists the pieces. Returns the flaws of the shapes.
    fn merge(
        &mut self,
        store: &Store,
        net: &ChipNet,
        copper: &mut Routing,
        may_patch: bool,
    ) -> Vec<Spot> {
        let technology = store.grid.technology;
        let Self { tools, metal, placed } = self;
        metal.resize(store.grid.layers.len(), Vec::new());
        metal.iter_mut().for_each(Vec::clear);
        placed.clear();
        if net.has_more_metal {
            for new in wiring_pieces(technology, copper) {
                store.on(new.layer).for_near(new.is_cut, new.halo(technology), |&piece| {
                    if (piece.net, piece.role) == (Some(net.id), Role::Fixed) {
                        placed.push(Placed { piece, ..new });
                    }
                });
            }
            placed.sort_unstable_by_key(|own| {
                (own.layer, own.is_cut, own.piece.rect, own.piece.spacing)
            });
            placed.dedup();
        } else {
            placed.extend(net.terminals.iter().flat_map(|terminal| &terminal.shapes));
        }
        let fixed = placed.len();
        for new in wiring_pieces(technology, copper) {
            if new.is_cut {
                placed.push(new)
            } else {
                metal[usize::from(new.layer)].push(new.piece)
            }
        }
        for pin in placed[..fixed].iter().filter(|pin| !pin.is_cut) {
            let pieces = &mut metal[usize::from(pin.layer)];
            pieces.extend((!pieces.is_empty()).then_some(pin.piece));
        }
        let mut flaws = Vec::new();
        for (pieces, layer) in metal.iter_mut().zip(0..).filter(|(pieces, _)| !pieces.is_empty()) {
            let first_patch = pieces.len();
            let mut patcher = Patcher { store, tools, net: net.id, layer, pieces };
            let mut left = patcher.patch_rounded_pins(may_patch);
            left.extend(patcher.patch_all(may_patch));
            flaws.extend(left.iter().map(|flaw| Spot { layer, is_cut: false, place: flaw.place }));
            let patches = pieces[first_patch..].iter();
            copper.tracks.extend(
                patches.map(|patch| Track::filling(patch.rect, Some(net.id), LayerId(layer))),
            );
            placed.extend(tools.merged.iter().map(|&piece| Placed { layer, is_cut: false, piece }));
        }
        flaws
    }
}

/// Carries each wire that ends at a via on past it, as far as the rules ask.
fn extend_past_vias(grid: &Grid, copper: &mut Routing) {
    let mut vias: FxHashMap<LayerId, Vec<Point>> = FxHashMap::default();
    for via in &copper.vias {
        let pads = &grid.technology.vias[via.style.0 as usize].metal;
        pads.iter().for_each(|&(layer, _)| vias.entry(layer).or_default().push(via.at));
    }
    for track in &mut copper.tracks {
        let more = grid.technology.wire_extension(track.net, track.layer) - track.width / 2;
        let Some(vias) = vias.get(&track.layer).filter(|_| more > 0) else { continue };
        let more = -grid.snapped(-more);
        let past =
            if track.from.y == track.to.y { Point::new(more, 0) } else { Point::new(0, more) };
        if vias.binary_search(&track.from).is_ok() {
            track.from = track.from - past;
        }
        if vias.binary_search(&track.to).is_ok() {
            track.to = track.to + past;
        }
    }
}

fn join_straight_runs(tracks: &mut Vec<Track>, rule: Option<&NetRule>) {
    for track in tracks.iter_mut() {
        (track.from, track.to) = (track.from.min(track.to), track.from.max(track.to));
    }
    let line = |track: &Track| {
        let level = track.from.y == track.to.y;
        let is_tapered = rule.is_some_and(|rule| rule.is_tapered(track.rect()));
        (
            track.layer,
            level,
            if level { track.from.y } else { track.from.x },
            track.width,
            is_tapered,
        )
    };
    tracks.sort_unstable_by_key(|track| (line(track), track.from, track.to));
    tracks.dedup_by(|next, run| {
        let joins = line(next) == line(run) && next.from <= run.to;
        if joins {
            run.to = run.to.max(next.to);
        }
        joins
    });
}
