//! Finds the rules that a net's route breaks, by exact geometry, and the links to blame.

use tracelane_board::{LayerId, Nm, Routing};
use tracelane_check::chip::{
    Breach, Piece, Placed, Role, cut_breaches, metal_breaches, wiring_pieces,
};

use super::runs::Run;
use super::state::Chip;
use super::wiring::{Spot, draw_link};
use crate::boxes::Boxes;
use crate::engine::{Conflict, JobId};

/// A place where a net breaks a rule.
pub(super) struct Violation {
    /// The gap, or the flaw.
    pub spot: Spot,
    rival: Option<JobId>,
}

/// A wire of a route, or a rectangle of one of its other links.
struct Suspect<'a> {
    run: &'a Run,
    spot: Spot,
}

impl Chip<'_> {
    /// Blames the links whose own metal is too close, or for a patch the nearest link.
    pub fn find_conflicts(&self, job: JobId) -> Vec<Conflict> {
        // Room that is only reserved is nobody's conflict.
        if self.routes[job].runs.0.is_empty() {
            return Vec::new();
        }
        let violations = self.violations(job);
        if violations.is_empty() {
            return Vec::new();
        }
        let suspects = self.suspects(job);
        let boxes = Boxes::new(suspects.iter().map(|suspect| suspect.spot.place).collect());
        let (grid, net) = (self.store.grid, self.nets[job].id);
        let (mut conflicts, mut distances) = (Vec::new(), Vec::new());
        for Violation { spot: Spot { layer, is_cut, place }, rival } in violations {
            // A patch may lie well away from any link.
            let mut margin = grid.layers[usize::from(layer)].metal.width;
            while distances.is_empty() && margin <= 4 * grid.die.long_side() {
                let zone = place.grown(margin);
                boxes.for_each(zone, |found| {
                    let Suspect { run, spot } = suspects[found];
                    if (spot.layer, spot.is_cut) != (layer, is_cut) && margin < grid.die.long_side()
                    {
                    } else if let Some((mut from, axis)) = run.as_wire() {
                        let steps = run.steps_beside(grid, zone);
                        from.at[axis] += steps.start;
                        for step in steps {
                            let to = grid.beyond(from, axis);
                            let wire = grid.wire(
                                net,
                                from.layer,
                                [from, to].map(|end| grid.point(end)),
                                false,
                            );
                            distances.push((wire.rect().distance(place) as Nm, run.number + step));
                            from = to;
                        }
                    } else {
                        distances.push((spot.place.distance(place) as Nm, run.number));
                    }
                });
                margin *= 4;
            }
            let least = distances.iter().min().map_or(0, |nearest| nearest.0);
            let nearest = distances.drain(..).filter(|&(distance, _)| distance == least);
            let (place, layer) = (place.centre(), LayerId(layer));
            conflicts.extend(nearest.map(|(_, part)| Conflict {
                rival,
                place,
                layer,
                part,
                at_via: is_cut,
            }));
        }
        conflicts.sort_unstable_by_key(|conflict| (conflict.part, conflict.rival, conflict.place));
        conflicts.dedup_by_key(|conflict| (conflict.part, conflict.rival));
        conflicts.shrink_to_fit();
        conflicts
    }

    pub fn violations(&self, job: JobId) -> Vec<Violation> {
        let route = &self.routes[job];
        let mut found =
            Vec::from_iter(route.flaws.iter().map(|&spot| Violation { spot, rival: None }));
        let mut near: Vec<Piece> = Vec::new();
        for stored in &route.pieces {
            let Placed { layer, is_cut, piece } = stored.placed();
            let metal = self.store.grid.layers[usize::from(layer)].metal;
            near.clear();
            self.store.on(layer).for_near(is_cut, stored.packed.halo(), |other| near.push(*other));
            let report = |other: usize, breach: Breach| {
                let Piece { net, role, .. } = near[other];
                let rival = self.job_of(net.filter(|_| role == Role::Wiring && net != piece.net));
                found.push(Violation { spot: Spot { layer, is_cut, place: breach.gap }, rival });
            };
            if is_cut {
                cut_breaches(&metal.cut, &piece, &near, report);
            } else {
                metal_breaches(metal, &piece, &near, report);
            }
        }
        found
    }

    fn suspects(&self, job: JobId) -> Vec<Suspect<'_>> {
        let (grid, net) = (self.store.grid, &self.nets[job]);
        let (mut suspects, mut scratch) = (Vec::new(), Routing::default());
        for run in self.routes[job].runs.iter() {
            scratch.tracks.clear();
            scratch.vias.clear();
            match run.ends() {
                Some(ends) => scratch.tracks.push(grid.wire(
                    net.id,
                    ends[0].layer,
                    ends.map(|end| grid.point(end)),
                    false,
                )),
                None => draw_link(grid, net, run.first, &mut scratch),
            }
            suspects.extend(wiring_pieces(grid.technology, &scratch).map(
                |Placed { layer, is_cut, piece }| Suspect {
                    run,
                    spot: Spot { layer, is_cut, place: piece.rect },
                },
            ));
        }
        suspects
    }
}
