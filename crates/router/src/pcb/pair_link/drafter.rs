//! A pair's sizes, and the geometry that its parts share.

use tracelane_board::{Board, Kind, LayerId, LayerSet, Nm, Party, Point, Rect, ViaStyleId};
use tracelane_gridless::COMPASS;

use crate::pcb::db::{CopperDb, SoftRules};
use crate::pcb::piece::{Aperture, Owner, Piece};
use crate::pcb::route::{Corner, Step};
use crate::tuning::{PAIR_HALO, PAIR_SPARE};

/// The two tracks of a pair on one layer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Section {
    pub width: Nm,
    /// From the pair's centre line to each track's.
    pub offset: f64,
    /// The narrowest that a leg may be.
    pub least_width: Nm,
}

/// What the inner track of a 45-degree bend is shorter than the centre line, in offsets.
pub(crate) const BEND_SHORTENING: f64 = 2.0 * (std::f64::consts::SQRT_2 - 1.0);

/// A stretch of both tracks that is drawn apart from the centre line.
#[derive(Clone, Debug)]
pub(crate) struct Legs {
    /// The positive net first.
    pub halves: [Vec<Corner>; 2],
    /// A centre line outside this is clear of them.
    pub bounds: Rect,
}

impl Legs {
    /// How much longer the positive is.
    pub fn skew(&self) -> f64 {
        let length =
            |leg: &[Corner]| leg.windows(2).map(|two| two[0].at.distance(two[1].at)).sum::<f64>();
        length(&self.halves[0]) - length(&self.halves[1])
    }
}

/// The offset that is `ahead` along `heading` and `left` of it.
#[inline]
pub(crate) fn along(heading: usize, ahead: f64, left: f64) -> Point {
    let unit = COMPASS[heading % 8];
    let scale = if heading % 2 == 1 { std::f64::consts::FRAC_1_SQRT_2 } else { 1.0 };
    let (x, y) = (unit.x as f64 * scale, unit.y as f64 * scale);
    Point::rounded(ahead * x - left * y, ahead * y + left * x)
}

/// How far `offset` goes along `heading`, and to the left of it.
pub(crate) fn resolved(heading: usize, offset: Point) -> (f64, f64) {
    let unit = COMPASS[heading % 8];
    (unit.dot(offset) / unit.length(), unit.cross(offset) / unit.length())
}

/// A pair's sizes on a board, and the tests of what it may lay there.
pub(crate) struct Drafter<'a> {
    pub board: &'a Board,
    pub copper: &'a CopperDb<'a>,
    pub owners: [Owner; 2],
    /// By layer.
    pub sections: Vec<Section>,
    /// The largest first.
    pub vias: &'a [ViaStyleId],
}

impl Drafter<'_> {
    /// The class's sizes for a pair or, if `tight`, its single track at the least gap.
    pub fn sections(
        board: &Board,
        owners: [Owner; 2],
        tight: Option<Nm>,
        may_neck: bool,
    ) -> Vec<Section> {
        let (rules, class) = (&board.rules, board.class_of(owners[0].net));
        let [positive, negative] =
            owners.map(|owner| Party::new(Kind::Track, Some(owner.net), owner.class));
        let section = |layer: LayerId| {
            let (size, least_gap) = (
                class.pair_on(layer),
                rules.gap(&positive, &negative, layer).unwrap_or(0) + rules.imprecision,
            );
            let floor = class.min_width_on(layer).max(rules.min_connection);
            let (width, gap) =
                tight.map_or((size.width, size.gap), |width| (size.width.min(width), 0));
            let width = width.max(class.stated_min_width(layer).unwrap_or(0));
            let least_width = if may_neck {
                floor.max(width / 2).min(width)
            } else {
                width.min(class.width_on(layer))
            };
            Section {
                width,
                offset: (width + gap.max(least_gap) + PAIR_SPARE) as f64 / 2.0,
                least_width,
            }
        };
        board.all_layers().iter().map(section).collect()
    }

    /// Both tracks as one, with room for the outer one's corners. Its own pads are in its way.
    pub fn trunk(&self, layer: LayerId) -> Aperture {
        const MITRE: f64 = 1.0824;
        let Section { width, offset, .. } = self.sections[layer.index()];
        Aperture {
            net: None,
            ..self.owners[0]
                .track_aperture(layer, width + (2.0 * MITRE * offset) as Nm + PAIR_SPARE)
        }
    }

    /// Whether fixed things leave room for a piece of the trunk. It is no track, so no rule on widths binds it.
    pub fn has_room_for(&self, trunk: Piece) -> bool {
        self.copper.fixed_against(trunk, SoftRules::Relaxed).next().is_none()
    }

    /// The trunk with the room that it likes to keep from other nets.
    pub fn roomy_trunk(&self, layer: LayerId) -> Aperture {
        let trunk = self.trunk(layer);
        Aperture {
            radius: trunk.radius + (PAIR_HALO * self.sections[layer.index()].width) as i32,
            ..trunk
        }
    }

    /// From the centre of one of two vias side by side to the other's.
    pub fn via_pitch(&self, style: ViaStyleId) -> f64 {
        let [a, b] = self.owners.map(|owner| owner.via_aperture(self.board, style));
        let asked = self
            .board
            .class_of(self.owners[0].net)
            .pair_sizes
            .first()
            .map_or(0, |size| size.via_gap);
        (a.spacing_to(&self.board.rules, &b).unwrap_or(0).max(2 * Nm::from(a.radius) + asked)
            + PAIR_SPARE) as f64
    }

    pub fn pieces<'s>(
        &'s self,
        half: usize,
        leg: &'s [Corner],
    ) -> impl Iterator<Item = Piece> + 's {
        leg.windows(2).map(move |two| two[1].piece_from(two[0].at, self.owners[half], self.board))
    }

    /// Whether the two legs, from their corners `first` on, clear all that is fixed, and each other.
    pub fn are_legal(&self, legs: &[Vec<Corner>; 2], first: [usize; 2]) -> bool {
        let new = [0, 1].map(|half| &legs[half][first[half]..]);
        self.are_apart(&new, legs)
            && (0..2)
                .flat_map(|half| self.pieces(half, new[half]))
                .all(|piece| self.copper.is_clear_of_fixed(piece, SoftRules::Relaxed))
    }

    pub fn legs(&self, halves: [Vec<Corner>; 2]) -> Legs {
        let reach = |corner: &Corner| match corner.step {
            Step::Via(style) => self.via_pitch(style) + self.sections[corner.layer.index()].offset,
            Step::Line(_) => 3.0 * self.sections[corner.layer.index()].offset,
        };
        let around =
            halves.iter().flatten().map(|corner| Rect::at(corner.at).grown(reach(corner) as Nm));
        Legs { bounds: around.reduce(Rect::union).unwrap_or_default(), halves }
    }

    /// Whether each of `ours` keeps its distance from the other net's part of `theirs`.
    fn are_apart(&self, ours: &[impl AsRef<[Corner]>; 2], theirs: &[Vec<Corner>; 2]) -> bool {
        (0..2).all(|half| {
            self.pieces(half, ours[half].as_ref()).all(|piece| {
                self.pieces(1 - half, &theirs[1 - half])
                    .all(|other| !self.copper.too_near(&piece, &other))
            })
        })
    }

    /// Whether the two break no rule between them, such as that between two holes of one net.
    pub fn can_coexist(&self, ours: &Legs, theirs: &Legs) -> bool {
        let others = || (0..2).flat_map(|half| self.pieces(half, &theirs.halves[half]));
        let mut pieces = (0..2).flat_map(|half| self.pieces(half, &ours.halves[half]));
        pieces.all(|piece| others().all(|other| !self.copper.too_near(&piece, &other)))
    }

    /// Whether each track keeps its distance from the other net's half of `legs`, along a straight
    /// `centre` line from which the positive runs by `aside`.
    pub fn passes(&self, legs: &Legs, centre: [Point; 2], aside: Point, layer: LayerId) -> bool {
        let width = self.sections[layer.index()].width;
        let track = |aside: Point| centre.map(|at| Corner::line(at + aside, layer, width));
        self.are_apart(&[track(aside), track(Point::default() - aside)], &legs.halves)
    }

    /// How far to the left of the centre line the positive track runs.
    pub fn positive_offset(&self, layer: LayerId, positive_left: bool) -> f64 {
        self.sections[layer.index()].offset * if positive_left { 1.0 } else { -1.0 }
    }

    /// How far a layer change between any of `layers` reaches each way along the trunk, with room
    /// for a bend, and how far its vias stand to the side.
    pub fn change_extent(&self, layers: LayerSet, style: ViaStyleId) -> (f64, f64) {
        let reach = |layer: LayerId| {
            self.layer_change(Point::default(), 0, true, [layer; 2], style).1
                + self.sections[layer.index()].offset
        };
        (layers.iter().map(reach).fold(0.0, f64::max), self.via_pitch(style) / 2.0)
    }

    /// The legs by which the pair, coming along `heading` on `layers[0]`, passes through two vias
    /// abreast of `at` and goes on along `layers[1]`. With them, how far from `at` they reach.
    pub fn layer_change(
        &self,
        at: Point,
        heading: usize,
        positive_left: bool,
        layers: [LayerId; 2],
        style: ViaStyleId,
    ) -> ([Vec<Corner>; 2], f64) {
        let [before, after] = layers.map(|layer| self.sections[layer.index()]);
        let half = (self.via_pitch(style) / 2.0).max(before.offset).max(after.offset);
        // The tracks must have parted before either comes near the other's via.
        let level = (half - before.offset.min(after.offset)) * 0.5;
        let reach = |section: Section| level + half - section.offset;
        let legs = [positive_left, !positive_left].map(|is_left| {
            let point = |ahead: f64, left: f64| {
                at + along(heading, ahead, if is_left { left } else { -left })
            };
            vec![
                Corner::line(point(-reach(before), before.offset), layers[0], before.width),
                Corner::line(point(-level, half), layers[0], before.width),
                Corner::line(point(0.0, half), layers[0], before.width),
                Corner { at: point(0.0, half), layer: layers[1], step: Step::Via(style) },
                Corner::line(point(level, half), layers[1], after.width),
                Corner::line(point(reach(after), after.offset), layers[1], after.width),
            ]
        });
        (legs, reach(before).max(reach(after)))
    }
}
