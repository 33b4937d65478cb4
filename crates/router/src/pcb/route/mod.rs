//! A job's new copper, as a tree of wires between terminals and junctions.

mod wire;

use tracelane_board::{Board, LayerId, Nm, Point, Routing, Track, Via, ViaStyleId};
pub(crate) use wire::{Corner, End, Step, Wire, acute_corners, reverse};

use super::piece::Piece;

/// All the new copper of one job.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Route {
    pub wires: Vec<Wire>,
    /// Terminals that no search could leave, even with no other net in the way.
    pub walled_in: Vec<u32>,
    /// Whether a search on its last turn ran out of budget, even with leave to overlap others.
    pub is_too_far: bool,
}

/// One end of one wire, at a junction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Arm {
    pub place: (Point, LayerId),
    pub wire: usize,
    pub side: usize,
}

impl Route {
    /// Its vias in order of place, each once.
    pub fn vias(&self) -> Vec<(Point, ViaStyleId)> {
        let mut vias: Vec<_> = self.wires.iter().flat_map(Wire::vias).collect();
        vias.sort_unstable();
        vias.dedup_by_key(|(at, _)| *at);
        vias
    }

    /// The length of its tracks.
    pub fn length(&self) -> f64 {
        self.wires.iter().map(Wire::length).sum()
    }

    /// Every track and via, with the index of its wire.
    pub fn pieces<'a>(&'a self, board: &'a Board) -> impl Iterator<Item = (u32, Piece)> + 'a {
        self.wires
            .iter()
            .zip(0..)
            .flat_map(move |(wire, index)| wire.pieces(board).map(move |piece| (index, piece)))
    }

    /// Adds its tracks and vias to `routing`.
    pub fn add_to(&self, routing: &mut Routing) {
        let mut vias = Vec::new();
        for wire in &self.wires {
            let (net, locked) = (Some(wire.owner.net), false);
            for (from, Corner { at, layer, step }) in wire.steps() {
                match step {
                    Step::Line(_) if from.at == at => {}
                    Step::Line(width) => routing.tracks.push(Track {
                        net,
                        layer,
                        from: from.at,
                        to: at,
                        width,
                        locked,
                    }),
                    Step::Via(style) => vias.push(Via { net, at, style, locked }),
                }
            }
        }
        vias.sort_unstable_by_key(|via| (via.at, via.style));
        vias.dedup_by_key(|via| via.at);
        routing.vias.extend(vias);
    }

    /// The wire ends at junctions, with those of one junction next to each other.
    pub fn arms(&self) -> Vec<Arm> {
        let mut arms = Vec::new();
        for (index, wire) in self.wires.iter().enumerate() {
            for side in (0..2).filter(|&side| wire.ends[side] == End::Junction) {
                arms.push(Arm { place: wire.tip(side).place(), wire: index, side });
            }
        }
        arms.sort_unstable();
        arms
    }

    /// This route less the wires that `unwanted` picks by index, and less what then dangles.
    pub fn without(&self, unwanted: impl Fn(usize) -> bool) -> Self {
        let kept = self.wires.iter().enumerate().filter(|(index, _)| !unwanted(*index));
        let wires = kept.map(|(_, wire)| wire.clone()).collect();
        let mut route = Self { wires, walled_in: self.walled_in.clone(), ..*self };
        route.prune();
        route
    }

    /// This route less, on each wire, what lies within `radius` of the places given for it.
    /// The loose ends stay, for new wires to pick up; [`Route::prune`] clears what is left of them.
    pub fn cut(&self, radius: Nm, places: impl Fn(usize) -> Vec<Point>) -> Self {
        let wires = self
            .wires
            .iter()
            .enumerate()
            .flat_map(|(index, wire)| wire.cut(&places(index), radius));
        Self { wires: wires.collect(), walled_in: self.walled_in.clone(), ..*self }
    }

    /// Removes dead ends, and fuses the two wires at any junction that has only two.
    pub fn prune(&mut self) {
        loop {
            let mut touched = vec![false; self.wires.len()];
            for junction in self.arms().chunk_by(|a, b| a.place == b.place) {
                let keeps_apart = matches!(*junction, [a, b] if self.wires[a.wire].kept != self.wires[b.wire].kept);
                if junction.len() > 2 || keeps_apart || junction.iter().any(|arm| touched[arm.wire])
                {
                    continue;
                }
                junction.iter().for_each(|arm| touched[arm.wire] = true);
                match *junction {
                    [first, second] if first.wire != second.wire => self.fuse(first, second),
                    _ => self.wires[junction[0].wire].corners.clear(),
                }
            }
            if !touched.contains(&true) {
                return;
            }
            self.wires.retain(|wire| !wire.corners.is_empty());
        }
    }

    fn fuse(&mut self, first: Arm, second: Arm) {
        if first.side == 0 {
            self.wires[first.wire].reverse();
        }
        if second.side == 1 {
            self.wires[second.wire].reverse();
        }
        let tail = std::mem::take(&mut self.wires[second.wire].corners);
        let end = self.wires[second.wire].ends[1];
        let wire = &mut self.wires[first.wire];
        wire.corners.extend(&tail[1..]);
        wire.ends[1] = end;
        wire.simplify();
    }

    /// Makes a place for a new wire to end at `at`, on the step after corner `step` of a wire.
    /// The part beyond becomes a new wire at the end of the list.
    pub fn branch(&mut self, wire: usize, step: usize, at: Point) -> End {
        let host = &mut self.wires[wire];
        let joint =
            Corner { at, layer: host.corners[step].layer, step: host.corners[step + 1].step };
        if let Some(side) = (0..2).find(|&side| host.tip(side).place() == joint.place()) {
            return host.ends[side];
        }
        let mut beyond =
            Wire { corners: vec![joint], ends: [End::Junction, host.ends[1]], ..*host };
        beyond.corners.extend(host.corners.drain(step + 1..));
        host.corners.push(joint);
        host.ends[1] = End::Junction;
        for part in [&mut *host, &mut beyond] {
            part.corners.dedup_by_key(|corner| corner.place());
        }
        self.wires.push(beyond);
        End::Junction
    }
}
