//! The core of one pour: its area, less all that it must keep away from.

use std::sync::OnceLock;

use geo::bool_ops::FillRule;
use geo::{BooleanOps, MultiPolygon};
use tracelane_board::geometry::{Area, BoxIndex, ring_edges};
use tracelane_board::{
    ArcTrack, Board, Item, NetId, Nm, Origin, Pad, PadId, PadJoin, Party, Point, Pour, Rect,
    Routing, Shape, Tags, UM,
};

use crate::copper::{offset, oriented};
use crate::knockout::{Wall, from_rings, polygons_of, rings_of};
use crate::window::clipped;
use crate::{Island, spokes};

/// KiCad keeps a neck that is exactly as wide as the minimum, with half a micrometre to spare.
const SLACK: Nm = 200;
/// The fill passes its own outline by this much, so that pours of one net which abut also overlap.
const OVERLAP: Nm = 2 * UM;
/// Fill that lies on a pad's edge, as with a thermal gap of zero, would make its spokes count as one.
const LEAST_GAP: Nm = 2 * UM;
/// How much further than worked out here KiCad's copy of a rival may reach.
const RIVAL_SLACK: Nm = 20 * UM;
/// Added to every gap where the input does not give the pour's settings.
const CAUTION_WHEN_GUESSING: Nm = 50 * UM;

/// A pad that the pour joins by spokes across a gap.
pub(crate) struct Thermal<'a> {
    pub id: PadId,
    pub pad: &'a Pad,
    /// Its shapes on the pour's layer.
    pub copper: Vec<&'a Shape>,
    pub gap: Nm,
    pub spoke_width: Nm,
}

impl Thermal<'_> {
    pub fn bounds(&self) -> Rect {
        self.copper.iter().map(|shape| shape.bounds()).reduce(Rect::union).unwrap_or_default()
    }
}

/// A pour that takes precedence where it overlaps.
struct Rival<'a> {
    pour: &'a Pour,
    /// What it takes lies within `margin` of these.
    rings: &'a [Vec<Point>],
    area: Area,
    margin: Nm,
}

/// All that routing can change of what shapes a pour.
#[derive(PartialEq)]
pub(crate) struct Limits {
    walls: Vec<Wall>,
    /// The rings of each pour that takes precedence.
    rivals: Vec<Vec<Vec<Point>>>,
}

/// What all pours are filled round.
pub(crate) struct Scene<'a> {
    board: &'a Board,
    items: Vec<Item>,
    item_index: BoxIndex,
    pour_index: BoxIndex,
    /// No gap is larger, unless an item or a pour brings its own.
    largest_gap: Nm,
    /// For each pour that another yields to, the rings of the most that its core can be.
    claims: Vec<OnceLock<Vec<Vec<Point>>>>,
    /// How much further than its claim a rival is taken to reach.
    slack: Nm,
}

impl<'a> Scene<'a> {
    pub fn new(board: &'a Board, routing: &Routing) -> Self {
        let items = board.all_items(routing);
        let own_reach = |item: &Item| item.shape.bounds().grown(item.party.clearance.unwrap_or(0));
        Self {
            board,
            item_index: BoxIndex::new(items.iter().map(own_reach)),
            pour_index: BoxIndex::new(
                board.pours.iter().map(|pour| pour.bounds().grown(pour.clearance)),
            ),
            largest_gap: board.rules.largest_gap(),
            items,
            claims: vec![OnceLock::new(); board.pours.len()],
            slack: RIVAL_SLACK,
        }
    }

    /// The same, where each pour of a net claims its `islands` and no more.
    pub fn filled(board: &'a Board, routing: &Routing, islands: &[Island]) -> Self {
        let scene = Self { slack: UM, ..Self::new(board, routing) };
        let lowest = board.pours.iter().map(|pour| pour.priority).min();
        let mut claims = vec![Vec::new(); board.pours.len()];
        for island in
            islands.iter().filter(|island| Some(board.pours[island.pour].priority) != lowest)
        {
            claims[island.pour].extend_from_slice(&island.rings);
        }
        for ((pour, claim), rings) in board.pours.iter().zip(&scene.claims).zip(claims) {
            if pour.net.is_some() && Some(pour.priority) != lowest {
                claim.get_or_init(|| rings);
            }
        }
        scene
    }
}

pub(crate) struct Filler<'a> {
    board: &'a Board,
    scene: &'a Scene<'a>,
    pub index: usize,
    pub pour: &'a Pour,
    party: Party,
    /// The regions that its outline is in.
    place: Tags,
    pub radius: Nm,
    pub outline: Area,
    rivals: Vec<Rival<'a>>,
    rival_index: BoxIndex,
    /// The other pours of its net near it on its layer.
    siblings: Vec<&'a Pour>,
}

impl<'a> Filler<'a> {
    pub fn new(scene: &'a Scene, index: usize) -> Self {
        let (mut filler, pours) = (Self::alone(scene, index), &scene.board.pours);
        let near = filler.near(&scene.pour_index);
        let rivals = near.iter().filter(|&&other| filler.yields_to(&pours[other]));
        filler.rivals = rivals.map(|&other| filler.rival(scene, other)).collect();
        filler.rival_index = BoxIndex::new(filler.rivals.iter().map(|rival| rival.area.bounds));
        let others = near.into_iter().filter(|&other| other != index).map(|other| &pours[other]);
        let pour = filler.pour;
        filler.siblings =
            others.filter(|other| (other.net, other.layer) == (pour.net, pour.layer)).collect();
        filler
    }

    fn alone(scene: &'a Scene, index: usize) -> Self {
        let (board, pour) = (scene.board, &scene.board.pours[index]);
        Self {
            board,
            scene,
            index,
            pour,
            party: board.fill_party(pour),
            place: board.place_of_pour(pour),
            radius: pour.min_width / 2,
            outline: Area::new(&pour.outline),
            rivals: Vec::new(),
            rival_index: BoxIndex::default(),
            siblings: Vec::new(),
        }
    }

    /// Those things of `index` that may shape the fill, in order.
    fn near(&self, index: &BoxIndex) -> Vec<usize> {
        let gap = self.scene.largest_gap.max(self.pour.clearance);
        index.sorted(
            self.outline.bounds.grown(gap + self.pour.min_width + 2 * CAUTION_WHEN_GUESSING),
        )
    }

    /// A pour keeps clear of another net's fill, and of the whole outline if that fill is in doubt.
    fn rival(&self, scene: &'a Scene, index: usize) -> Rival<'a> {
        let other = Self::alone(scene, index);
        let pour = other.pour;
        if pour.net != self.pour.net && pour.priority > self.pour.priority && !pour.settings_guessed
        {
            // What is a speck here may be large enough in KiCad to stay, and keep this pour away.
            let rings =
                scene.claims[index].get_or_init(|| other.cores(&other.walls(), &[]).concat());
            Rival { pour, area: Area::new(rings), rings, margin: other.radius + scene.slack }
        } else {
            Rival { pour, rings: &pour.outline, area: other.outline, margin: scene.slack / 2 }
        }
    }

    pub fn limits(&self) -> Limits {
        let rivals = self.rivals.iter().map(|rival| rival.rings.to_vec());
        Limits { walls: self.walls(), rivals: rivals.collect() }
    }

    /// `limits` are its own.
    pub fn islands(
        &self,
        limits: &Limits,
        stop: &(dyn Fn() -> bool + Sync),
    ) -> Option<Vec<Island>> {
        let Some(net) = self.pour.net else { return Some(Vec::new()) };
        let mut walls = limits.walls.clone();
        let thermals = self.thermals(|shape| self.outline.is_near(shape, 0));
        // A speck stays if a spoke ends in it.
        let mut cores = self.cores(&walls, &thermals);
        cores.retain(|rings| !(self.pour.settings_guessed && self.is_speck(&rings[0])));
        let cores = cores.into_iter();
        let mut islands: Vec<Island> = cores.map(|rings| self.island(net, rings)).collect();
        // A spoke also ends where another pour of the net takes over.
        let own = self.rivals.iter().filter(|rival| rival.pour.net == self.pour.net);
        walls.extend(
            own.flat_map(|rival| sides(rival.rings)).map(|shape| Wall { shape, reach: UM }),
        );
        spokes::attach(self, net, &walls, &thermals, &mut islands, stop)?;
        islands.retain(|island| !island.spokes.is_empty() || !self.is_speck(&island.rings[0]));
        Some(islands)
    }

    pub fn island(&self, net: NetId, rings: Vec<Vec<Point>>) -> Island {
        Island::new(net, self.pour.layer, self.index, rings, self.radius)
    }

    /// The rings of each piece of the core, with no thermal gaps cut into it.
    pub fn bare_cores(&self) -> Vec<Vec<Vec<Point>>> {
        let mut cores = self.cores(&self.walls(), &[]);
        cores.retain(|rings| !self.is_speck(&rings[0]));
        cores
    }

    fn cores(&self, walls: &[Wall], thermals: &[Thermal]) -> Vec<Vec<Vec<Point>>> {
        let reliefs = thermals.iter().flat_map(|pad| {
            pad.copper.iter().map(|&shape| self.wall(shape.clone(), pad.gap.max(LEAST_GAP)))
        });
        let reliefs: Vec<Wall> = reliefs.collect();
        let core = self.area().difference_with_fill_rule(
            &polygons_of(walls.iter().chain(&reliefs)),
            FillRule::NonZero,
        );
        core.iter().map(rings_of).collect()
    }

    /// KiCad drops specks before it grows the core again.
    pub fn is_speck(&self, ring: &[Point]) -> bool {
        let bounds = Rect::around(ring.iter().copied()).unwrap_or_default();
        bounds.width().max(bounds.height()) < self.pour.min_width
    }

    /// Whether `point` is the pour's to fill, leaving the walls aside.
    pub fn owns(&self, point: Point) -> bool {
        self.outline.contains(point)
            && !self.rival_index.any(Rect::at(point), |id| self.rivals[id].area.contains(point))
    }

    /// The pour's outline, within the board and less its rivals.
    fn area(&self) -> MultiPolygon {
        let limit =
            if self.board.outline.is_empty() { &self.pour.outline } else { &self.board.outline };
        let on_board = from_rings(&self.pour.outline).intersection(&from_rings(limit));
        let solid =
            |rival: &Rival| oriented(&from_rings(rival.rings).union(&MultiPolygon::empty()));
        match &self.rivals[..] {
            [] => on_board,
            [only] => on_board.difference(&from_rings(only.rings)),
            rivals => on_board.difference_with_fill_rule(
                &rivals.iter().flat_map(solid).collect::<MultiPolygon>(),
                FillRule::NonZero,
            ),
        }
    }

    /// Within `window`: the area that KiCad fills, and the part of it that the pour keeps. So that
    /// pours of one net meet without a notch, each is filled some way into the other.
    pub fn areas_in(&self, window: Rect) -> (MultiPolygon, MultiPolygon) {
        let own = clipped(&self.pour.outline, window);
        let seams = self.siblings.iter().map(|other| clipped(&other.outline, window));
        let mut area =
            seams.filter(|other| !other.0.is_empty()).fold(own.clone(), |area, other| {
                area.union(&offset(&own, self.pour.min_width).intersection(&other))
            });
        if !self.board.outline.is_empty() {
            area = area.intersection(&clipped(&self.board.outline, window));
        }
        let mut kept = own;
        for rival in self.rival_index.sorted(window).into_iter().map(|id| &self.rivals[id]) {
            let loser = if rival.pour.net == self.pour.net { &mut kept } else { &mut area };
            *loser = loser.difference(&clipped(rival.rings, window));
        }
        (area, kept)
    }

    /// Whether `shape` meets the area that KiCad fills. A pad that does not gets no thermal gap.
    pub fn relieves(&self, shape: &Shape) -> bool {
        self.outline.is_near(shape, 0)
            || (self.outline.is_near(shape, self.pour.min_width)
                && self.siblings.iter().any(|other| Area::new(&other.outline).is_near(shape, 0)))
    }

    /// Between pours of different nets and equal priority, neither is sure to be filled.
    fn yields_to(&self, other: &Pour) -> bool {
        let pour = self.pour;
        let wins = other.priority > pour.priority
            || (other.priority == pour.priority && other.net != pour.net);
        let near = |bounds: Rect| {
            bounds.grown(self.gap_to_pour(other) + self.radius).intersects(self.outline.bounds)
        };
        other.layer == pour.layer && wins && near(other.bounds())
    }

    fn gap_to_pour(&self, other: &Pour) -> Nm {
        let (rules, theirs) = (&self.board.rules, self.board.fill_party(other));
        let anywhere = rules.regions.iter().fold(theirs, |party, region| party.tagged(region.tag));
        let own = self.gap_from(&theirs).max(self.gap_from(&anywhere));
        own.max(rules.fill_gap(other, &theirs, &self.party)).unwrap_or(0)
    }

    /// All that the core and the spokes must keep away from.
    pub fn walls(&self) -> Vec<Wall> {
        let mut walls = self.clearances();
        walls.extend(sides(&self.pour.outline).map(|side| self.wall(side, -OVERLAP)));
        walls
    }

    /// The walls other than the pour's own outline.
    pub fn clearances(&self) -> Vec<Wall> {
        let mut walls: Vec<Wall> = Vec::new();
        let items = self.near(&self.scene.item_index).into_iter().map(|id| &self.scene.items[id]);
        for item in items.filter(|item| item.layers.contains(self.pour.layer)) {
            let Some(gap) = self.gap_to(item) else { continue };
            if item
                .shape
                .bounds()
                .grown(gap + self.pour.min_width + CAUTION_WHEN_GUESSING)
                .intersects(self.outline.bounds)
            {
                let wall = self.wall(item.shape.clone(), gap);
                // Most holes lie within the wall round their own ring.
                if !(item.party.kind.is_hole()
                    && walls.last().is_some_and(|last| last.covers(&wall)))
                {
                    walls.push(wall);
                }
            }
        }
        for rival in self
            .rivals
            .iter()
            .filter(|rival| rival.pour.net != self.pour.net || rival.pour.net.is_none())
        {
            let gap = self.gap_to_pour(rival.pour) + rival.margin;
            let near = sides(rival.rings).map(|side| self.wall(side, gap));
            walls.extend(near.filter(|wall| wall.bounds().intersects(self.outline.bounds)));
        }
        walls
    }

    fn wall(&self, shape: Shape, gap: Nm) -> Wall {
        let caution = if self.pour.settings_guessed { CAUTION_WHEN_GUESSING } else { -SLACK };
        Wall { shape, reach: (gap + self.radius + caution).max(1) }
    }

    /// KiCad fills a pour as if it were in no rule area, and then checks it as if it were.
    fn gap_from(&self, other: &Party) -> Option<Nm> {
        let gap = |fill: Party| self.board.rules.fill_gap(self.pour, &fill, other);
        gap(self.party)
            .max((self.place != Tags::NONE).then(|| gap(self.party.tagged(self.place))).flatten())
    }

    fn gap_to(&self, item: &Item) -> Option<Nm> {
        match item.origin {
            Origin::Pad(pad) if self.pour.net.is_some() && item.party.net == self.pour.net => {
                let join = self.board.join_of(self.pour, &self.board.pads[pad.index()]);
                (join == PadJoin::None)
                    .then_some(self.pour.clearance)
                    .max(self.gap_from(&item.party))
            }
            // The true curve bulges beyond its chords.
            Origin::Arc(_) => self.gap_from(&item.party).map(|gap| gap + ArcTrack::TOLERANCE),
            _ => self.gap_from(&item.party),
        }
    }

    /// The thermal pads that have a shape for which `is_inside` holds.
    pub fn thermals(&self, is_inside: impl Fn(&Shape) -> bool) -> Vec<Thermal<'a>> {
        let near = self.near(&self.scene.item_index).into_iter().map(|id| &self.scene.items[id]);
        let own = near.filter_map(|item| match item.origin {
            Origin::Pad(pad) if item.party.net == self.pour.net => Some(pad),
            _ => None,
        });
        let mut own: Vec<PadId> = own.collect();
        own.dedup();
        let thermals = own.into_iter().filter_map(|id| self.thermal(id));
        thermals.filter(|thermal| thermal.copper.iter().any(|shape| is_inside(shape))).collect()
    }

    /// Whether the hole of another pad than `own` lies in `area`.
    pub fn has_other_holes(&self, own: PadId, area: Rect) -> bool {
        self.scene.item_index.any(area, |id| {
            let item = &self.scene.items[id];
            item.party.tags.contains(Tags::PAD_HOLE)
                && item.party.net == self.pour.net
                && item.origin != Origin::Pad(own)
        })
    }

    pub fn thermal(&self, id: PadId) -> Option<Thermal<'a>> {
        let pad = &self.board.pads[id.index()];
        let PadJoin::Thermal { gap, spoke_width } = self.board.join_of(self.pour, pad) else {
            return None;
        };
        let copper = pad.copper_on(self.pour.layer).collect();
        Some(Thermal { id, pad, copper, gap, spoke_width })
    }
}

fn sides(rings: &[Vec<Point>]) -> impl Iterator<Item = Shape> {
    rings.iter().flat_map(|ring| ring_edges(ring)).map(|(from, to)| Shape::Stroke {
        from,
        to,
        radius: 0,
    })
}
