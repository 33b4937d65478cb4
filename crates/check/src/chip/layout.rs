//! A chip's rectangles, read where they lie. There are too many to copy into a list of items.

use tracelane_board::{Board, Kind, LayerId, PadId, Routing, Tags, Technology};

use super::piece::{Piece, Placed, Role};
use crate::{Fault, FaultKind, Thing};

/// One rectangle of a thing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Part {
    /// The thing.
    pub thing: Thing,
    /// Its place among a pad's shapes, or among a via's metal and then its cuts.
    shape: u32,
}

/// A chip with some new wiring.
#[derive(Clone, Copy)]
pub struct Layout<'a> {
    pub(super) board: &'a Board,
    pub(super) technology: &'a Technology,
    pub(super) routing: &'a Routing,
    /// Whether the input's wiring is under test too, and not taken as given.
    pub(super) tests_existing: bool,
    /// Whether shapes that were rounded outwards are taken as rounded inwards.
    pub(super) rounds_inwards: bool,
}

impl<'a> Layout<'a> {
    /// Only `routing` counts as wiring.
    pub fn new(board: &'a Board, technology: &'a Technology, routing: &'a Routing) -> Self {
        Self { board, technology, routing, tests_existing: false, rounds_inwards: false }
    }

    /// The same, with the input's wiring under test too if `tests_existing`.
    pub(crate) fn testing_existing(self, tests_existing: bool) -> Self {
        Self { tests_existing, ..self }
    }

    /// Calls `visit` with every rectangle, in the order of their things.
    pub fn for_each(&self, mut visit: impl FnMut(Part, Placed)) {
        let mut each = |thing: Thing, shapes: usize| {
            (0..shapes as u32)
                .map(|shape| Part { thing, shape })
                .for_each(|part| visit(part, self.placed(part)))
        };
        self.board
            .pads
            .iter()
            .zip(0..)
            .for_each(|(pad, id)| each(Thing::Pad(PadId(id)), pad.shapes.len()));
        (0..self.board.obstacles.len() as u32).for_each(|id| each(Thing::Obstacle(id), 1));
        let old: [fn(u32) -> Thing; 2] = [Thing::ExistingTrack, Thing::ExistingVia];
        for (copper, [track, via]) in
            [(&self.board.existing, old), (self.routing, [Thing::NewTrack, Thing::NewVia])]
        {
            (0..copper.tracks.len() as u32).for_each(|id| each(track(id), 1));
            for (placed, id) in copper.vias.iter().zip(0..) {
                let shapes = &self.technology.vias[placed.style.0 as usize];
                each(via(id), shapes.metal.len() + shapes.cuts.len());
            }
        }
    }

    /// The copper that a track or via is in.
    pub(super) fn copper_of(&self, thing: Thing) -> &'a Routing {
        if thing.is_new() { self.routing } else { &self.board.existing }
    }

    pub(super) fn is_tested(&self, thing: Thing) -> bool {
        thing >= if self.tests_existing { Thing::ExistingTrack(0) } else { Thing::NewTrack(0) }
    }

    #[inline]
    pub(super) fn placed(&self, part: Part) -> Placed {
        let mut placed = self.as_read(part);
        if self.rounds_inwards && !part.thing.is_new() {
            placed.piece.rect = self.technology.inner_rect(placed.piece.rect);
        }
        placed
    }

    #[inline]
    fn as_read(&self, Part { thing, shape }: Part) -> Placed {
        let fixed = |rect, net| Piece { rect, net, role: Role::Fixed, spacing: 0 };
        let (net, wiring @ (layer, is_cut, _)) = match thing {
            Thing::Pad(pad) => {
                let pad = &self.board.pads[pad.index()];
                let (layers, shape) = &pad.shapes[shape as usize];
                let layer = layers.iter().next().unwrap_or_default().0;
                return Placed { layer, is_cut: false, piece: fixed(shape.bounds(), pad.net) };
            }
            Thing::Obstacle(id) => return Placed::of_obstacle(&self.board.obstacles[id as usize]),
            Thing::ExistingTrack(id) | Thing::NewTrack(id) => {
                let track = &self.copper_of(thing).tracks[id as usize];
                (track.net, (track.layer, false, track.rect()))
            }
            Thing::ExistingVia(id) | Thing::NewVia(id) => {
                let via = &self.copper_of(thing).vias[id as usize];
                let shapes = &self.technology.vias[via.style.0 as usize];
                let cut = (shape as usize).checked_sub(shapes.metal.len());
                let (layer, rect) =
                    cut.map_or_else(|| shapes.metal[shape as usize], |cut| shapes.cuts[cut]);
                (via.net, (layer, cut.is_some(), rect.shifted(via.at)))
            }
            _ => unreachable!("only `for_each` makes parts"),
        };
        let role = if self.is_tested(thing) { Role::Wiring } else { Role::Fixed };
        Placed {
            layer: layer.0,
            is_cut,
            piece: Piece { role, ..Piece::wiring(self.technology, net, wiring) },
        }
    }

    /// Whether `part` joins what it touches of its net.
    pub(super) fn conducts(&self, part: Part) -> bool {
        let Thing::Obstacle(id) = part.thing else { return true };
        let obstacle = &self.board.obstacles[id as usize];
        !matches!(obstacle.kind, Kind::Keepout(_)) && !obstacle.tags.intersects(Tags::NOT_JOINING)
    }

    /// The parts of each net that is `wanted`, by net.
    pub(super) fn by_net(&self, wanted: &[bool]) -> Vec<Vec<Part>> {
        let mut nets = vec![Vec::new(); wanted.len()];
        self.for_each(|part, placed| {
            if let Some(net) = placed.piece.net.filter(|net| wanted[net.index()]) {
                nets[net.index()].push(part);
            }
        });
        nets
    }

    /// A fault of `part` by itself.
    pub(super) fn fault(&self, part: Part, kind: FaultKind) -> Fault {
        let Placed { layer, piece, .. } = self.placed(part);
        Fault {
            kind,
            thing: part.thing,
            net: piece.net,
            other: None,
            other_net: None,
            layer: LayerId(layer),
            place: piece.rect.centre(),
            required: 0,
            actual: 0,
            rule: None,
        }
    }
}
