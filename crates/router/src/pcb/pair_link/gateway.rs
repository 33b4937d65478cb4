//! The ways in which two tracks leave two pads and come together.
//!
//! A gateway has a leg from each pad, on the pad's layer or through a via, and ends with the two
//! side by side at their gap. Where a pair is crossed, a gateway of the other hand untwists it.

use tracelane_board::{LayerId, LayerSet, Point, ViaStyleId};

use super::drafter::{BEND_SHORTENING, Drafter, Legs, Section, along, resolved};
use crate::pcb::piece::Piece;
use crate::pcb::route::{Corner, Step};
use crate::tuning::{GATEWAYS_ALIKE, LONGEST_DOGBONE, LONGEST_LEAD};

#[derive(Clone, Debug)]
pub(crate) struct Gateway {
    /// From each pad to the pair's first coupled point.
    pub legs: Legs,
    /// The centre line at the legs' ends.
    pub start: Point,
    /// The centre line a little further on, from where it may bend.
    pub at: Point,
    pub layer: LayerId,
    pub heading: usize,
    /// Whether the positive track is on the left, going away from the pads.
    pub positive_left: bool,
}

impl Gateway {
    /// Where the centre line bends by 45 degrees, so as to arrive at `node` along `heading`. There
    /// is no such place if that leaves no room for a further bend at `node`, at this `offset`.
    pub fn elbow(&self, node: Point, heading: usize, offset: f64) -> Option<Point> {
        let (ahead, left) = resolved(self.heading, node - self.at);
        let straight = ahead - left.abs();
        if heading == self.heading {
            return (straight >= 0.0).then(|| self.at + along(heading, left.abs(), left));
        }
        let slant = resolved(heading, along(self.heading, left.abs(), left)).0;
        (straight >= 0.0 && slant >= BEND_SHORTENING * offset)
            .then(|| self.at + along(self.heading, straight, 0.0))
    }
}

impl Drafter<'_> {
    /// Every way out of two pads, at `centres` on `pad_layers`, onto `layers`.
    pub fn gateways(
        &self,
        centres: [Point; 2],
        pad_layers: LayerSet,
        layers: LayerSet,
    ) -> Vec<Gateway> {
        let mut gateways = Vec::new();
        for layer in (pad_layers & layers).iter() {
            let pads = centres.map(|at| vec![Corner::line(at, layer, 0)]);
            self.add_gateways(&pads, &mut gateways);
            if pad_layers.len() > 1 {
                continue;
            }
            for (legs, style) in self.dogbones(&pads) {
                for below in
                    (layers & self.board.rules.via_style(style).layers).without(pad_layers).iter()
                {
                    let mut legs = legs.clone();
                    legs.iter_mut()
                        .filter_map(|leg| leg.last_mut())
                        .for_each(|via| via.layer = below);
                    self.add_gateways(&legs, &mut gateways);
                }
            }
        }
        let kind = |gateway: &Gateway| (gateway.layer, gateway.heading, gateway.positive_left);
        let length = |gateway: &Gateway| {
            gateway
                .legs
                .halves
                .iter()
                .flat_map(|leg| leg.windows(2))
                .map(|two| two[0].at.distance(two[1].at))
                .sum::<f64>()
        };
        gateways.sort_by_cached_key(|gateway| (kind(gateway), length(gateway) as i64));
        gateways
            .chunk_by(|a, b| kind(a) == kind(b))
            .flat_map(|alike| alike.iter().take(GATEWAYS_ALIKE))
            .cloned()
            .collect()
    }

    /// The ways on from two tracks that end at `tips`, along `heading`.
    pub fn gateways_after(&self, tips: [Point; 2], layer: LayerId, heading: usize) -> Vec<Gateway> {
        let mut gateways = Vec::new();
        self.add_gateways(&tips.map(|at| vec![Corner::line(at, layer, 0)]), &mut gateways);
        gateways.retain(|gateway| gateway.heading == heading);
        gateways
    }

    /// Adds the shortest gateways that go on from the ends of `stems`, for each heading and course.
    fn add_gateways(&self, stems: &[Vec<Corner>; 2], found: &mut Vec<Gateway>) {
        let [a, b] = stems.each_ref().map(|stem| stem[stem.len() - 1]);
        let Section { offset, .. } = self.sections[a.layer.index()];
        let via_room = self.vias.last().map(|&style| self.via_pitch(style));
        let clear_of_stem = a.at.distance(b.at) / 2.0;
        for heading in 0..8 {
            let (ahead, left) = resolved(heading, b.at - a.at);
            let mut courses: Vec<(bool, f64, [f64; 2])> = Vec::new();
            if left.abs() > offset {
                // Midway, or straight on from either.
                let side = offset.copysign(left);
                courses.extend(
                    [left / 2.0, side, left - side].map(|centre| (left < 0.0, centre, [0.0; 2])),
                );
                courses.dedup_by(|one, other| (one.1 - other.1).abs() < offset / 2.0);
            } else {
                // One behind the other: the rear one goes round, on either side.
                for side in [1.0, -1.0] {
                    let round = side * clear_of_stem.min(4.0 * offset).max(2.0 * offset);
                    let (shifts, centre) = if ahead > 0.0 {
                        ([round, 0.0], left + side * offset)
                    } else {
                        ([0.0, round], side * offset)
                    };
                    for stretch in [1.0, 1.5] {
                        courses.push((
                            (side > 0.0) == (ahead > 0.0),
                            centre,
                            shifts.map(|shift| shift * stretch),
                        ));
                    }
                }
            }
            for (positive_left, centre, shifts) in courses {
                let side = if positive_left { offset } else { -offset };
                let sides = [centre + side, centre - side];
                let first = stems.each_ref().map(|stem| stem.len() - 1);
                let legal = |(legs, ahead): ([Vec<Corner>; 2], f64)| {
                    let [start, at] =
                        [ahead, ahead + offset].map(|ahead| a.at + along(heading, ahead, centre));
                    let trunk = Piece::new(&self.board.rules, self.trunk(a.layer), at, at);
                    if !self.has_room_for(trunk) || !self.are_legal(&legs, first) {
                        return None;
                    }
                    let (legs, layer) = (self.legs(legs), a.layer);
                    Some((ahead, Gateway { legs, start, at, layer, heading, positive_left }))
                };
                let candidates = || self.converging(stems, heading, sides, shifts);
                let Some((nearest, gateway)) = candidates().find_map(legal) else { continue };
                found.push(gateway);
                // A pad between the two, most often ground, may need room for its via.
                if let Some(room) =
                    via_room.filter(|&room| first == [0; 2] && left.abs() > 1.5 * room)
                {
                    for lead in [0.7 * room, 1.2 * room] {
                        found.extend(
                            candidates()
                                .filter(|(_, ahead)| *ahead >= nearest + lead)
                                .find_map(legal)
                                .map(|entry| entry.1),
                        );
                    }
                }
            }
        }
    }

    /// Legs that go on from `stems` along `heading` and end abreast, at `sides` to the left of the
    /// first stem's end; each with how far ahead of that it ends. They come ever longer, and each
    /// first at full width. A leg starts with a diagonal step of its `shifts` to the left.
    fn converging<'s>(
        &'s self,
        stems: &'s [Vec<Corner>; 2],
        heading: usize,
        sides: [f64; 2],
        shifts: [f64; 2],
    ) -> impl Iterator<Item = ([Vec<Corner>; 2], f64)> + 's {
        let Corner { at: origin, layer, .. } = stems[0][stems[0].len() - 1];
        let Section { width, least_width, offset } = self.sections[layer.index()];
        let starts = [0, 1].map(|half| {
            let (ahead, left) = resolved(heading, stems[half][stems[half].len() - 1].at - origin);
            (ahead + shifts[half].abs(), left + shifts[half])
        });
        let nearest = (0..2)
            .map(|half| starts[half].0 + (sides[half] - starts[half].1).abs())
            .fold(f64::MIN, f64::max);
        let leads = (0..)
            .map(move |step| f64::from(step) * (1.0 + f64::from(step) / 8.0) * offset)
            .take_while(|&lead| lead <= LONGEST_LEAD as f64);
        let widths = [width].into_iter().chain((least_width < width).then_some(least_width));
        widths.flat_map(move |width| {
            leads.clone().map(move |lead| {
                let legs = [0, 1].map(|half| {
                    let (start, aside) = (starts[half], (sides[half] - starts[half].1).abs());
                    // Tracks come together as soon as they can, and part as late.
                    let course =
                        [start, (nearest + lead - aside, start.1), (nearest + lead, sides[half])];
                    let mut leg = stems[half].clone();
                    for at in course.map(|(ahead, left)| origin + along(heading, ahead, left)) {
                        if leg[leg.len() - 1].at.distance(at) > 4.0 {
                            leg.push(Corner::line(at, layer, width));
                        }
                    }
                    leg
                });
                (legs, nearest + lead)
            })
        })
    }

    /// Legs from two surface pads to two vias near each other. Each ends with its via, whose far
    /// layer is still to be chosen.
    fn dogbones(&self, pads: &[Vec<Corner>; 2]) -> Vec<([Vec<Corner>; 2], ViaStyleId)> {
        let [a, b] = [pads[0][0], pads[1][0]];
        let Section { width, least_width, .. } = self.sections[a.layer.index()];
        let with_vias = |legs: [Vec<Corner>; 2], style: ViaStyleId| {
            let legs = legs.map(|mut leg| {
                leg.push(Corner { step: Step::Via(style), ..leg[leg.len() - 1] });
                leg
            });
            self.are_legal(&legs, [0; 2]).then_some((legs, style))
        };
        let mut found = Vec::new();
        for heading in 0..8 {
            let (ahead, left) = resolved(heading, b.at - a.at);
            let straight = |style: ViaStyleId, headings: [usize; 2], stagger: [f64; 2]| {
                // The finest steps must hit the middle of four balls.
                let between_balls = a.at.distance(b.at) * std::f64::consts::FRAC_1_SQRT_2;
                let stride = between_balls / (between_balls / 1.2e5).ceil();
                let reaches = (2..)
                    .map(|step| f64::from(step) * stride)
                    .take_while(|&reach| reach <= LONGEST_DOGBONE as f64);
                [width, least_width]
                    .into_iter()
                    .take(1 + usize::from(least_width < width))
                    .find_map(|width| {
                        reaches.clone().find_map(|reach| {
                            let leg = |half: usize| {
                                vec![
                                    pads[half][0],
                                    Corner::line(
                                        pads[half][0].at
                                            + along(headings[half], reach + stagger[half], 0.0),
                                        a.layer,
                                        width,
                                    ),
                                ]
                            };
                            with_vias([leg(0), leg(1)], style)
                        })
                    })
            };
            let abreast = |style: ViaStyleId| {
                let half = (self.via_pitch(style) / 2.0).copysign(left);
                let mut legs = self.converging(
                    pads,
                    heading,
                    [left / 2.0 - half, left / 2.0 + half],
                    [0.0; 2],
                );
                legs.find_map(|(legs, _)| with_vias(legs, style))
            };
            let largest =
                |dogbone: &dyn Fn(ViaStyleId) -> Option<([Vec<Corner>; 2], ViaStyleId)>| {
                    self.vias.iter().find_map(|&style| dogbone(style))
                };
            found.extend(largest(&|style| straight(style, [heading; 2], [0.0; 2])));
            if left.abs() > ahead.abs() * 2.0 {
                found.extend(largest(&abreast));
                for stagger in [[1.0, 0.0], [0.0, 1.0]] {
                    found.extend(largest(&|style| {
                        straight(
                            style,
                            [heading; 2],
                            stagger.map(|share| share * self.via_pitch(style)),
                        )
                    }));
                }
            } else if heading % 2 == 1 {
                // From balls side by side, each to its own side.
                for turn in [2, 6] {
                    found.extend(largest(&|style| {
                        straight(style, [heading, heading + turn], [0.0; 2])
                    }));
                }
            }
        }
        found
    }
}
