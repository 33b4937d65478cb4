//! The copper round one thermal pad, as polygons.
//!
//! The islands err towards less copper, which is safe for connections but not for counting spokes:
//! one spoke more, to a scrap of fill, starves a pad that had none. So where the count is in doubt,
//! a window round the pad is filled again with no margins, and its spokes go in before it is shrunk.

use geo::bool_ops::FillRule;
use geo::{BooleanOps, MultiPolygon};
use rayon::prelude::*;
use tracelane_board::geometry::{Area, BoxIndex, ring_edges};
use tracelane_board::{Board, Nm, PadId, Point, Rect, Routing, Shape, UM};

use crate::Island;
use crate::copper::{offset, oriented};
use crate::filler::{Filler, Scene, Thermal};
use crate::knockout::{Curves, Wall, corners, polygon, polygons_with, rings_of};
use crate::spokes::{Spoke, spokes_of};
use crate::window::{clipped, frame};

/// With a gap narrower than this, the fill's edge could not be told from the gap's middle.
const CLEAR_GAP: Nm = 50 * UM;

/// The spokes of stacked pads have their tips on each other's ends. KiCad then keeps those that
/// point left or down, as if the tips were moved by this much.
const TIE_BREAK: Point = Point::new(4, -3);

/// Which copper is meant. KiCad's polygons stand up to 5 µm outside a curve, and where is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reading {
    /// What KiCad's refill most likely leaves.
    Likely,
    /// The most that it can leave.
    Generous,
    /// The islands themselves, as they are written to a file.
    Written,
}

impl Reading {
    /// What a user may check of a routed board.
    pub const OF_A_RESULT: &[Self] = &[Self::Likely, Self::Written];
    /// A pad that has enough spokes in all of these has them whichever way KiCad rounds.
    pub const ALL: &[Self] = &[Self::Likely, Self::Generous, Self::Written];

    fn curves(self) -> Curves {
        Curves { bulge: 2.0 * UM as f64, push: if self == Self::Likely { UM as f64 } else { 0.0 } }
    }

    /// How much narrower than its rule each gap is taken to be.
    fn leeway(self) -> Nm {
        if self == Self::Generous { 2 * UM } else { 0 }
    }

    /// How far outside the middle of a gap KiCad's coarse polygon for it is taken to run.
    fn coarseness(self) -> Nm {
        if self == Self::Likely { 0 } else { 20 * UM }
    }
}

/// A pour's copper round one of its pads.
#[derive(Clone, Debug)]
pub struct Relief {
    /// Which copper it shows.
    pub reading: Reading,
    /// Where the copper is known.
    pub window: Rect,
    /// The pad, grown to the middle of its gap.
    pub inside: Area,
    /// The pieces of copper in the window.
    pub pieces: Vec<Piece>,
    /// Where the pad's spokes end in the copper.
    pub tips: Vec<Point>,
}

/// One connected piece of a [`Relief`].
#[derive(Clone, Debug)]
pub struct Piece {
    /// Its copper.
    pub copper: Area,
    /// How often it crosses the middle of the gap.
    pub spokes: usize,
    /// The islands that continue it outside the window.
    pub islands: Vec<usize>,
}

impl Piece {
    /// Whether a track that ends at `point` ends in it. Spokes start in the middle of a pad, where
    /// tracks end too. Such an edge holds the point if it is level or upright, and else it is luck.
    pub fn holds(&self, point: Point, reading: Reading) -> bool {
        let is_on_edge = |at: Point, reach| self.copper.has_side_near(&Shape::disc(at, 0), reach);
        let is_along = |step: Point| is_on_edge(point + step, 5) && is_on_edge(point - step, 5);
        match is_on_edge(point, UM) {
            true => {
                reading == Reading::Likely
                    && [(UM, 0), (0, UM)].into_iter().any(|(x, y)| is_along(Point::new(x, y)))
            }
            false => self.copper.contains(point),
        }
    }
}

/// For each pour and pad that is `asked`, in the order of the pours, its relief in each of `readings`.
pub fn reliefs(
    board: &Board,
    routing: &Routing,
    islands: &[Island],
    asked: &[(usize, PadId)],
    readings: &[Reading],
) -> Vec<Vec<Relief>> {
    if asked.is_empty() {
        return Vec::new();
    }
    let scene = Scene::filled(board, routing, islands);
    let pours = asked.par_chunk_by(|a, b| a.0 == b.0).flat_map(|asked| {
        let pour = Surroundings::new(Filler::new(&scene, asked[0].0), islands);
        asked.par_iter().map(|&(_, pad)| pour.reliefs(pad, readings)).collect::<Vec<_>>()
    });
    pours.collect()
}

/// All that shapes one pour, by place.
struct Surroundings<'a> {
    filler: Filler<'a>,
    islands: &'a [Island],
    /// Other nets and the edges, each with its gap.
    clearances: Walls,
    /// The thermal pads, each with its gap.
    gaps: Walls,
    spokes: Vec<Spoke>,
    spoke_index: BoxIndex,
    thermals: Vec<Thermal<'a>>,
}

struct Walls {
    walls: Vec<Wall>,
    index: BoxIndex,
}

impl Walls {
    fn new(walls: Vec<Wall>) -> Self {
        Self { index: BoxIndex::new(walls.iter().map(Wall::bounds)), walls }
    }

    fn near(&self, window: Rect) -> impl Iterator<Item = &Wall> {
        self.index.sorted(window).into_iter().map(|id| &self.walls[id])
    }

    fn polygons(&self, window: Rect, reading: Reading) -> MultiPolygon {
        let nearer = |wall: &Wall| Wall {
            shape: wall.shape.clone(),
            reach: (wall.reach - reading.leeway()).max(1),
        };
        polygons_with(self.near(window).map(nearer).collect::<Vec<_>>().iter(), reading.curves())
    }

    /// Whether `point` is too near for copper in any reading.
    fn bury(&self, point: Point) -> bool {
        self.index.any(Rect::at(point), |id| {
            self.walls[id].shape.gap_to_point(point) < (self.walls[id].reach - 5 * UM) as f64
        })
    }
}

impl<'a> Surroundings<'a> {
    fn new(filler: Filler<'a>, islands: &'a [Island]) -> Self {
        let mut thermals = filler.thermals(|shape| filler.relieves(shape));
        thermals.iter_mut().for_each(|thermal| thermal.gap = thermal.gap.max(CLEAR_GAP));
        let gaps = thermals.iter().flat_map(|pad| {
            pad.copper.iter().map(|&shape| Wall { shape: shape.clone(), reach: pad.gap })
        });
        let spokes: Vec<Spoke> =
            thermals.iter().zip(0..).flat_map(|(pad, id)| spokes_of(&filler, pad, id)).collect();
        let mut clearances = filler.clearances();
        clearances.iter_mut().for_each(|wall| wall.reach = (wall.reach - filler.radius).max(1));
        Self {
            clearances: Walls::new(clearances),
            gaps: Walls::new(gaps.collect()),
            spoke_index: BoxIndex::new(spokes.iter().map(|spoke| spoke.copper.bounds())),
            spokes,
            thermals,
            islands,
            filler,
        }
    }

    fn reliefs(&self, id: PadId, readings: &[Reading]) -> Vec<Relief> {
        let Some(pad) = self.filler.thermal(id) else { return Vec::new() };
        let gap = pad.gap.max(CLEAR_GAP);
        let middle = pad.bounds().grown(gap / 2 + Reading::Generous.coarseness());
        let has_gap = self.thermals.binary_search_by_key(&id, |thermal| thermal.id).is_ok();
        let may_stay = |spoke: &Spoke| {
            !(self.clearances.bury(spoke.tip) || self.gaps.bury(spoke.tip)) || self.is_faced(spoke)
        };
        let may_be_crossed = if has_gap {
            self.spokes_in(middle).any(may_stay)
        } else {
            pad.copper.iter().any(|shape| self.filler.outline.is_near(shape, gap))
        };
        if !may_be_crossed {
            return Vec::new();
        }
        let window = pad.bounds().grown(gap + 3 * self.filler.radius + CLEAR_GAP);
        let relief = |&reading: &Reading| {
            let (copper, tips) = match reading {
                Reading::Written => (self.written(window), Vec::new()),
                _ => self.refilled(id, window, reading),
            };
            let reach = gap / 2 + reading.coarseness();
            let grown = pad.copper.iter().map(|&shape| Wall { shape: shape.clone(), reach });
            let inside = polygons_with(grown.collect::<Vec<_>>().iter(), Reading::Likely.curves())
                .union_with_fill_rule(&MultiPolygon::empty(), FillRule::NonZero);
            let inside: Vec<_> = inside.iter().map(|part| rings_of(part).swap_remove(0)).collect();
            let pieces = copper.iter().map(|part| self.piece(&rings_of(part), &inside, window));
            Relief { reading, window, pieces: pieces.collect(), inside: Area::new(&inside), tips }
        };
        readings.iter().map(relief).collect()
    }

    fn piece(&self, rings: &[Vec<Point>], inside: &[Vec<Point>], window: Rect) -> Piece {
        let sides = || rings.iter().flat_map(|ring| ring_edges(ring));
        let middle = inside.iter().flat_map(|ring| ring_edges(ring));
        let crossings: usize =
            middle.map(|line| sides().filter(|&side| cross(line, side)).count()).sum();
        let is_cut = |&(a, b): &(Point, Point)| !window.grown(-UM).contains(a.towards(b, 0.5));
        let cuts: Vec<Shape> = sides()
            .filter(is_cut)
            .map(|(from, to)| Shape::Stroke { from, to, radius: 0 })
            .collect();
        let continues = |island: &Island| {
            cuts.iter().any(|cut| {
                island.grazes(cut) || island.spokes.iter().any(|spoke| spoke.gap(cut) < 0.0)
            })
        };
        let islands = self.own_islands().filter(|(_, island)| continues(island));
        Piece {
            copper: Area::new(rings),
            spokes: crossings / 2,
            islands: islands.map(|(id, _)| id).collect(),
        }
    }

    fn own_islands(&self) -> impl Iterator<Item = (usize, &Island)> {
        self.islands.iter().enumerate().filter(|(_, island)| island.pour == self.filler.index)
    }

    fn spokes_in(&self, window: Rect) -> impl Iterator<Item = &Spoke> {
        self.spoke_index.sorted(window).into_iter().map(|id| &self.spokes[id])
    }

    fn is_faced(&self, spoke: &Spoke) -> bool {
        self.spokes_in(Rect::at(spoke.tip)).any(|other| spoke.faces(other, &[TIE_BREAK]))
    }

    fn written(&self, window: Rect) -> MultiPolygon {
        let around = window.grown(2 * self.filler.radius);
        let mut cores = MultiPolygon::empty();
        for (_, island) in self.own_islands() {
            if island.bounds().intersects(around) {
                cores.0.extend(clipped(&island.rings, around));
            }
            let spokes = island.spokes.iter().filter(|spoke| spoke.bounds().intersects(around));
            cores.0.extend(spokes.map(|spoke| spoke.with_core(polygon)));
        }
        let copper = offset(&cores, (self.filler.radius - UM).max(0)).intersection(&frame(window));
        copper.difference_with_fill_rule(&self.holes(window, Reading::Written), FillRule::NonZero)
    }

    /// The holes of the thermal pads in `window`, over which there is no fill.
    fn holes(&self, window: Rect, reading: Reading) -> MultiPolygon {
        let holes = self.thermals.iter().filter_map(|thermal| thermal.pad.hole.as_ref());
        let holes = holes.filter(|hole| hole.bounds().intersects(window));
        let holes: Vec<Wall> = holes.map(|hole| Wall { shape: hole.clone(), reach: UM }).collect();
        polygons_with(holes.iter(), reading.curves())
    }

    /// The copper in `window`, and the tips in it of the spokes of `pad`.
    fn refilled(&self, pad: PadId, window: Rect, reading: Reading) -> (MultiPolygon, Vec<Point>) {
        let less = |area: &MultiPolygon, cuts: &MultiPolygon| {
            area.difference_with_fill_rule(cuts, FillRule::NonZero)
        };
        // Shrinking also works from the frame, so that must lie well outside.
        let around = window.grown(4 * self.filler.radius + UM);
        let (radius, clearances) =
            ((self.filler.radius - UM).max(0), self.clearances.polygons(around, reading));
        let (area, extent) = self.filler.areas_in(around);
        let mut body = less(&area, &self.gaps.polygons(around, reading));
        let clear = less(&body, &clearances);
        let rings = |area: &MultiPolygon| area.iter().flat_map(rings_of).collect::<Vec<_>>();
        let core = rings(&offset(&clear, -radius));
        let (clear, core_area) = (Area::new(&rings(&clear)), Area::new(&core));
        let is_filled = |at: Point| {
            let point = Shape::disc(at, 0);
            if window.contains(at) {
                clear.contains(at)
                    && (core_area.is_near(&point, radius)
                        || is_in_a_square_corner(&core, at, radius))
            } else {
                self.own_islands().any(|(_, island)| island.grazes(&point))
            }
        };
        let kept: Vec<&Spoke> = self
            .spokes_in(around)
            .filter(|spoke| is_filled(spoke.tip) || self.is_faced(spoke))
            .collect();
        body.0.extend(kept.iter().map(|spoke| spoke.copper.with_core(polygon)));

        let mut core = offset(&less(&oriented(&body), &clearances), -radius);
        core.0.retain(|piece| !self.filler.is_speck(&rings_of(piece)[0]));
        let copper = offset(&core, radius).intersection(&extent.intersection(&frame(window)));
        let own = kept.iter().filter(|spoke| self.thermals[spoke.thermal].id == pad);
        (less(&copper, &self.holes(window, reading)), own.map(|spoke| spoke.tip).collect())
    }
}

fn cross((a, b): (Point, Point), (c, d): (Point, Point)) -> bool {
    let parts = |from: Point, to: Point, p: Point, q: Point| {
        ((to - from).cross(p - from) > 0.0) != ((to - from).cross(q - from) > 0.0)
    };
    parts(a, b, c, d) && parts(c, d, a, b)
}

/// To test a spoke's tip, KiCad grows the core with corners that are cut off square, not rounded.
fn is_in_a_square_corner(rings: &[Vec<Point>], point: Point, radius: Nm) -> bool {
    let mut corners = rings.iter().flat_map(|ring| corners(ring));
    corners.any(|(before, at, after)| {
        let (out, limit) = (point - at, radius as f64);
        let [a, b] = [at - before, at - after].map(|side| side.scaled(1e6 / side.length()));
        out.length() < 1.5 * limit
            && [a, b]
                .iter()
                .all(|side| side.dot(out) >= 0.0 && side.cross(out).abs() <= limit * 1e6)
            && (a + b).dot(out) <= limit * (a + b).length()
    })
}
