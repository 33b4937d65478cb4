//! Starved thermals, as KiCad counts them.
//!
//! A spoke is a stretch of fill across the middle of a pad's gap. Most pads have enough in the islands,
//! which err towards less copper. The others are counted again on their exact [`Relief`].

use std::collections::{BTreeMap, BTreeSet};

use tracelane_board::geometry::{BoxIndex, Sets};
use tracelane_board::{
    Board, Item, Kind, LayerId, MM, Nm, Origin, PadId, PadJoin, Point, Pour, Rect, Routing, Shape,
    Tags,
};
use tracelane_fill::{Piece, Reading, Relief};

use crate::connectivity::touch;
use crate::scene::Scene;
use crate::{Fault, FaultKind, Group, Island, Thing, kept_islands};

/// No pad further than this from an island is looked at for a spoke to it.
const WIDEST_GAP: Nm = 3 * MM;

/// A pad that a pour joins by too few spokes.
///
/// One straight track from inside the pad to a point inside one of `islands` counts as a spoke more.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Starved {
    /// The pad.
    pub pad: PadId,
    /// The pour's layer.
    pub layer: LayerId,
    /// The spokes that count.
    pub spokes: usize,
    /// The fewest that it may have.
    pub needed: usize,
    /// The pour's islands that stay after a refill, and then any others that KiCad's spokes may lead to.
    pub islands: Vec<usize>,
    /// Where its spokes end, even those that only KiCad's own fill has.
    pub tips: Vec<Point>,
}

impl Starved {
    /// The same as a fault. It is the pad's own if `is_new` is false, and else the new fill's.
    pub fn fault(&self, board: &Board, is_new: bool) -> Fault {
        let pad = &board.pads[self.pad.index()];
        let (of_pad, of_fill) = (Thing::Pad(self.pad), Thing::Island(self.islands[0] as u32));
        Fault {
            kind: FaultKind::StarvedThermal,
            thing: if is_new { of_fill } else { of_pad },
            net: pad.net,
            other: Some(if is_new { of_pad } else { of_fill }),
            other_net: pad.net,
            layer: self.layer,
            place: pad.centre,
            required: self.needed as Nm,
            actual: self.spokes as Nm,
            rule: None,
        }
    }
}

/// The pads that are starved in any of `readings`, by pour and pad. `groups` are those of `routing`
/// and its `islands`.
pub fn starved(
    board: &Board,
    routing: &Routing,
    (islands, groups): (&[Island], &[Vec<Group>]),
    readings: &[Reading],
) -> Vec<Starved> {
    // A pad with no spoke at all is a matter of connection, so one is always enough.
    if (board.rules.min_spokes < 2 && board.rules.join_rules.is_empty()) || islands.is_empty() {
        return Vec::new();
    }
    let scene = Scene::new(board, routing);
    let stays = kept_islands(board, islands, groups);
    let kept: Vec<usize> = (0..islands.len()).filter(|&id| stays[id]).collect();
    let mut fills = vec![Vec::new(); board.pours.len()];
    kept.iter().for_each(|&id| fills[islands[id].pour].push(id));
    let mut counter = SpokeCounter {
        index: BoxIndex::new(scene.items.iter().map(|item| item.shape.bounds())),
        scene,
        islands,
        fills,
        kept_index: BoxIndex::new(kept.iter().map(|&id| islands[id].bounds())),
        kept,
        spoked: BTreeSet::new(),
    };
    let doubtful: Vec<_> = (0..board.pours.len()).flat_map(|pour| counter.doubtful(pour)).collect();
    let reliefs = tracelane_fill::reliefs(board, routing, islands, &doubtful, readings);
    let mut beyond = counter.pads_at_dead_ends(reliefs.iter().flatten());
    beyond.retain(|asked| !doubtful.contains(asked));
    let further = tracelane_fill::reliefs(board, routing, islands, &beyond, readings);
    for (&(_, pad), reliefs) in doubtful.iter().zip(&reliefs).chain(beyond.iter().zip(&further)) {
        for relief in reliefs {
            let spoked = spoked_islands(relief).map(|island| (island, relief.reading, pad));
            counter.spoked.extend(spoked);
        }
    }
    let starved = |(&(pour, pad), reliefs): (&(usize, PadId), Vec<Relief>)| {
        let least = board.min_spokes(&board.pours[pour], &board.pads[pad.index()]);
        let counts = Vec::from_iter(reliefs.iter().map(|relief| counter.count(pour, pad, relief)));
        // Between a reading with no spoke and one with enough, rounding may leave a single one.
        let is_in_doubt =
            readings.contains(&Reading::Generous) && counts.iter().any(|count| count.all == 0);
        let if_single = counts.iter().filter(|count| is_in_doubt && count.all > 0);
        let all =
            counts.iter().map(|count| count.all).chain(if_single.map(|count| 1 + count.tracks));
        let spokes = all.filter(|spokes| (1..least).contains(spokes)).min()?;
        let mut islands = counter.fills[pour].clone();
        let reached = BTreeSet::from_iter(reliefs.iter().flat_map(spoked_islands));
        islands.extend(reached.into_iter().filter(|&island| !stays[island]));
        Some(Starved {
            pad,
            layer: board.pours[pour].layer,
            spokes,
            needed: least,
            islands,
            tips: reliefs.into_iter().flat_map(|relief| relief.tips).collect(),
        })
    };
    doubtful.iter().zip(reliefs).filter_map(starved).collect()
}

/// The islands that the spokes of a relief lead to.
fn spoked_islands(relief: &Relief) -> impl Iterator<Item = usize> {
    let pieces = relief.pieces.iter().filter(|piece| piece.spokes > 0);
    pieces.flat_map(|piece| piece.islands.iter().copied())
}

/// What counts as a pad's spokes in one reading.
struct Count {
    all: usize,
    /// Those that are tracks into the fill.
    tracks: usize,
}

struct SpokeCounter<'a> {
    scene: Scene<'a>,
    index: BoxIndex,
    islands: &'a [Island],
    /// For each pour, its islands that stay.
    fills: Vec<Vec<usize>>,
    /// All of those, and an index of them.
    kept: Vec<usize>,
    kept_index: BoxIndex,
    /// The pads that the reliefs join to each island. The islands lack spokes that are in doubt.
    spoked: BTreeSet<(usize, Reading, PadId)>,
}

impl SpokeCounter<'_> {
    /// The thermal pads at a pour that are not sure to have enough spokes.
    fn doubtful(&self, id: usize) -> Vec<(usize, PadId)> {
        let (board, fill) = (self.scene.board, &self.fills[id]);
        let pour = &board.pours[id];
        if fill.is_empty() || pour.settings_guessed {
            return Vec::new();
        }
        let mut sure: BTreeMap<PadId, usize> = BTreeMap::new();
        for (&island, own) in fill.iter().map(|id| (id, &self.islands[*id])) {
            if !own.crossings.is_empty() && self.contacts(island).len() > 1 {
                own.crossings.iter().for_each(|&pad| *sure.entry(pad).or_default() += 1);
            }
        }
        let bounds = pour.bounds();
        let near = self.index.sorted(bounds).into_iter().map(|id| &self.scene.items[id]);
        let own = near.filter_map(|item| match item.origin {
            Origin::Pad(pad) if item.party.net == pour.net => Some(pad),
            _ => None,
        });
        let mut own: Vec<PadId> = own.collect();
        own.dedup();
        let pads = own.into_iter().map(|pad| (&board.pads[pad.index()], pad));
        let doubtful = pads.filter(|&(pad, pad_id)| {
            let PadJoin::Thermal { gap, .. } = board.join_of(pour, pad) else { return false };
            let least = board.min_spokes(pour, pad);
            let spokes = sure.get(&pad_id).copied().unwrap_or(0);
            let is_inside = |at: Point| {
                pad.copper_on(pour.layer).any(|shape| shape.gap_to_point(at) <= (gap / 2) as f64)
            };
            let is_filled = |at: Point| {
                let mut bodies =
                    fill.iter().map(|&id| &self.islands[id]).filter(|own| !own.is_spoke);
                bodies.any(|body| body.touches(&Shape::disc(at, 0)))
            };
            least > 1
                && spokes < least
                && pad.copper_on(pour.layer).any(|shape| shape.bounds().intersects(bounds))
                && spokes + self.tracks_into(pad_id, is_inside, is_filled) < least
        });
        doubtful.map(|(_, pad)| (id, pad)).collect()
    }

    /// The pads near those islands of `reliefs` that seem to lead nowhere, each with the pour, in order.
    fn pads_at_dead_ends<'r>(
        &self,
        reliefs: impl Iterator<Item = &'r Relief>,
    ) -> Vec<(usize, PadId)> {
        let (board, mut pads) = (self.scene.board, BTreeSet::new());
        let islands: BTreeSet<usize> = reliefs.flat_map(spoked_islands).collect();
        for island in islands.into_iter().filter(|&island| self.contacts(island).len() < 2) {
            let island = &self.islands[island];
            let pour = &board.pours[island.pour];
            self.index.for_each(island.bounds().grown(WIDEST_GAP), |id| {
                let item = &self.scene.items[id];
                if let Origin::Pad(pad) = item.origin
                    && is_of(pour, item)
                    && let PadJoin::Thermal { gap, .. } =
                        board.join_of(pour, &board.pads[pad.index()])
                    && item.shape.bounds().grown(gap + pour.min_width).intersects(island.bounds())
                {
                    pads.insert((island.pour, pad));
                }
            });
        }
        pads.into_iter().collect()
    }

    /// Spokes to a piece of fill that touches nothing else count only if there are no others.
    fn count(&self, pour: usize, pad: PadId, relief: &Relief) -> Count {
        let pieces = &relief.pieces;
        let mut joined = Sets::new(pieces.len());
        for (a, b) in (0..pieces.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            joined.join_if(a, b, || {
                pieces[a].islands.iter().any(|id| pieces[b].islands.contains(id))
            });
        }
        let mut wholes: BTreeMap<usize, Vec<&Piece>> = BTreeMap::new();
        (0..)
            .zip(pieces)
            .for_each(|(id, piece)| wholes.entry(joined.find(id)).or_default().push(piece));
        let (mut useful, mut dead_ends, mut staying) = (0, 0, Vec::new());
        for whole in wholes.into_values() {
            let contacts: BTreeSet<Thing> = whole
                .iter()
                .flat_map(|piece| self.contacts_of_piece(pour, piece, relief.reading))
                .collect();
            let spokes: usize = whole.iter().map(|piece| piece.spokes).sum();
            let mut islands = whole.iter().flat_map(|piece| &piece.islands);
            match contacts.len() {
                0 if !islands.any(|island| self.fills[pour].contains(island)) => continue,
                1 => dead_ends += spokes,
                _ => useful += spokes,
            }
            staying.extend(whole);
        }
        if useful + dead_ends == 0 {
            return Count { all: 0, tracks: 0 };
        }
        let is_filled = |at: Point| match relief.window.contains(at) {
            true => staying.iter().any(|piece| piece.holds(at, relief.reading)),
            false => self.is_filled(pour, at),
        };
        let tracks = self.tracks_into(pad, |at| relief.inside.contains(at), is_filled);
        Count { all: if useful + tracks == 0 { dead_ends } else { useful + tracks }, tracks }
    }

    fn contacts_of_piece(&self, id: usize, piece: &Piece, reading: Reading) -> Vec<Thing> {
        let (pour, copper) = (&self.scene.board.pours[id], &piece.copper);
        let mut found = Vec::new();
        self.index.for_each(copper.bounds, |near| {
            let item = &self.scene.items[near];
            if is_of(pour, item) && copper.is_near(&item.shape, 0) {
                found.push(self.scene.thing(near));
            }
        });
        let others = self.neighbours(pour, copper.bounds).filter(|&other| {
            self.islands[other].pour != id && self.islands[other].touches_area(copper)
        });
        found.extend(others.map(|other| Thing::Island(other as u32)));
        for &island in &piece.islands {
            let spoked = (island, reading, PadId(0))..=(island, reading, PadId(u32::MAX));
            found.extend(self.spoked.range(spoked).map(|&(.., pad)| Thing::Pad(pad)));
            found.extend(self.contacts(island));
        }
        found
    }

    /// What an island is sure to touch, with those of its pour that run into it. Two are enough to know.
    fn contacts(&self, first: usize) -> BTreeSet<Thing> {
        let (mut found, mut reached) = (BTreeSet::new(), vec![first]);
        let mut next = 0;
        while let Some(island) = reached.get(next).map(|&id| &self.islands[id]) {
            let pour = &self.scene.board.pours[island.pour];
            found.extend(island.spoked_pads.iter().take(2).map(|&pad| Thing::Pad(pad)));
            // A spoke stops at its pad's hole, so it misses a track that only meets it there.
            let is_drilled = |spoke: &Shape| {
                self.index.any(spoke.bounds(), |id| {
                    let item = &self.scene.items[id];
                    item.party.tags.contains(Tags::PAD_HOLE) && item.shape.gap(spoke) < 0.0
                })
            };
            // KiCad's spoke ends in the middle of its pad, as the core does, and not a radius past it.
            let core = |ring: &[Point]| Shape::polygon(ring.to_vec(), 0);
            let own = island.is_spoke.then(|| core(&island.rings[0])).flatten();
            let spokes = island.spokes.iter().filter_map(|spoke| spoke.with_core(core)).chain(own);
            let spokes: Vec<Shape> = spokes.filter(|spoke| !is_drilled(spoke)).collect();
            let reach = island.spokes.iter().map(Shape::bounds).fold(island.bounds(), Rect::union);
            let is_enough = found.len() > 1
                || self.index.any(reach, |id| {
                    let item = &self.scene.items[id];
                    let meets = |spoke: &Shape| spoke.gap(&item.shape) <= 0.0;
                    if is_of(pour, item)
                        && ((!island.is_spoke && island.touches(&item.shape))
                            || spokes.iter().any(meets))
                    {
                        found.insert(self.scene.thing(id));
                    }
                    found.len() > 1
                });
            if is_enough {
                break;
            }
            for other in self.neighbours(pour, island.bounds()) {
                if !reached.contains(&other) && self.islands[other].touches_island(island) {
                    if self.islands[other].pour == island.pour {
                        reached.push(other);
                    } else {
                        found.insert(Thing::Island(other as u32));
                    }
                }
            }
            next += 1;
        }
        found
    }

    /// The islands of a pour's net and layer that stay, near `bounds`.
    fn neighbours(&self, pour: &Pour, bounds: Rect) -> impl Iterator<Item = usize> {
        let near = self.kept_index.sorted(bounds).into_iter().map(|place| self.kept[place]);
        near.filter(|&id| {
            (Some(self.islands[id].net), self.islands[id].layer) == (pour.net, pour.layer)
        })
    }

    fn is_filled(&self, pour: usize, at: Point) -> bool {
        let is_pad_hole =
            |item: &Item| item.party.tags.contains(Tags::PAD_HOLE) && item.shape.contains(at);
        // KiCad's spoke starts in the middle of its pad, as the core does, and not a radius before.
        let is_in_core =
            |ring: &[Point]| Shape::polygon(ring.to_vec(), 0).is_some_and(|core| core.contains(at));
        let holds = |island: &Island| {
            let is_in_body = island.touches(&Shape::disc(at, 0))
                && (!island.is_spoke || is_in_core(&island.rings[0]));
            is_in_body
                || island
                    .spokes
                    .iter()
                    .any(|spoke| spoke.contains(at) && spoke.with_core(is_in_core))
        };
        !self.index.any(Rect::at(at), |id| is_pad_hole(&self.scene.items[id]))
            && self.fills[pour].iter().any(|&id| holds(&self.islands[id]))
    }

    /// The tracks and vias on a pad that have one end inside the middle of its gap, and the other in the fill.
    fn tracks_into(
        &self,
        id: PadId,
        is_near: impl Fn(Point) -> bool,
        is_filled: impl Fn(Point) -> bool,
    ) -> usize {
        let board = self.scene.board;
        let pad = &board.pads[id.index()];
        let mut counted = Vec::new();
        for (layers, shape) in &pad.shapes {
            let own = Item {
                shape: shape.clone(),
                layers: *layers,
                party: board.party(pad.kind(), pad.net),
                origin: Origin::Pad(id),
            };
            self.index.for_each(shape.bounds(), |near| {
                let item = &self.scene.items[near];
                let (from, to) = match (item.origin, &item.shape) {
                    (Origin::Arc(arc), _) => {
                        let arc = &self.scene.copper_of(near).arcs[arc as usize];
                        (arc.from, arc.to)
                    }
                    (_, &Shape::Stroke { from, to, .. })
                        if matches!(item.party.kind, Kind::Track | Kind::Via) =>
                    {
                        (from, to)
                    }
                    _ => return,
                };
                let leads_in =
                    || if is_near(from) { is_filled(to) } else { is_near(to) && is_filled(from) };
                counted.extend(
                    (item.party.net == pad.net && touch(item, &own) && leads_in())
                        .then(|| self.scene.thing(near)),
                );
            });
        }
        counted.sort_unstable();
        counted.dedup();
        counted.len()
    }
}

/// Whether `item` is copper that the fill of `pour` could join.
fn is_of(pour: &Pour, item: &Item) -> bool {
    item.party.net == pour.net && item.party.kind.is_copper() && item.layers.contains(pour.layer)
}
