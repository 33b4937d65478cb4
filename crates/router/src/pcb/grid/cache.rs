//! The tiles drawn so far. A tile depends on fixed things and its key alone, so threads share them freely.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use tracelane_board::{Nm, Rect, Tags};

use crate::engine::JobId;
use crate::pcb::db::{CopperDb, SoftRules};
use crate::pcb::grid::EscapeLine;
use crate::pcb::grid::tile::{Tile, TileInput, Wall};
use crate::pcb::grid::{Footprint, Grid, TileAt};
use crate::pcb::piece::Aperture;
use crate::tuning::{FINEST_LEVEL, MOST_OCCUPIED_TILES, MOST_OWN_TILES, MOST_SHARED_TILES};

/// Everything but its place that decides what a tile looks like.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct TileKey {
    pub aperture: Aperture,
    /// How much narrower, in radius, a neck is; zero if there are none.
    pub relief: i32,
    pub soft_rules: SoftRules,
    pub level: u8,
    /// The job whose escape lines it is drawn onto. Jobs of one net have different ones.
    pub lines_of: Option<JobId>,
}

impl TileKey {
    /// The key of the tile that all nets of these sizes share.
    fn shared(self) -> Self {
        Self { aperture: Aperture { net: None, ..self.aperture }, lines_of: None, ..self }
    }
}

/// Several, so that threads rarely wait for one another.
const SHARDS: usize = 64;

type Shard = FxHashMap<(TileAt, TileKey), Arc<Tile>>;
/// By tile, and by which of its two widths they are for.
type FootprintShard = FxHashMap<(TileAt, TileKey, usize), Vec<Footprint>>;

/// A bounded cache of tiles.
pub(crate) struct TileCache {
    open: Vec<Arc<Tile>>,
    shared: [Mutex<Shard>; SHARDS],
    own: [Mutex<Shard>; SHARDS],
    footprints: [Mutex<FootprintShard>; SHARDS],
}

impl TileCache {
    pub fn new(grid: Grid) -> Self {
        let open = (0..=FINEST_LEVEL).map(|level| Arc::new(Tile::open(grid.at_level(level).pitch)));
        Self {
            open: open.collect(),
            shared: std::array::from_fn(|_| Mutex::default()),
            own: std::array::from_fn(|_| Mutex::default()),
            footprints: std::array::from_fn(|_| Mutex::default()),
        }
    }

    /// Nets share the tile in which every pad is a wall, and redraw only what lies near their own.
    /// Returns the shared tile, and the net's own if there is one.
    pub(crate) fn tile(
        &self,
        copper: &CopperDb,
        grid: &Grid,
        at: TileAt,
        key: TileKey,
        escape_lines: &[EscapeLine],
    ) -> (Arc<Tile>, Option<Arc<Tile>>) {
        let shared_key = key.shared();
        let rimmed = grid.extent(at).grown(grid.pitch);
        let open = &self.open[usize::from(grid.level)];
        let shared = self.cached(at, shared_key, || {
            let survey = survey(copper, grid, at, shared_key, rimmed);
            if survey.walls.is_empty() && survey.ball_grids.is_empty() {
                Arc::clone(open)
            } else {
                redrawn(open, &survey, rimmed.grown(1))
            }
        });
        if key.aperture.net.is_none() {
            return (shared, None);
        }
        let own = copper
            .fixed_over(grid.filed_extent(at))
            .filter(|fixed| fixed.party.net == key.aperture.net);
        let has_own_gaps = !copper.rules.floors.physical.is_empty();
        let zones = own.filter_map(|fixed| {
            // A gap within a net may be the larger one.
            let spacing = |key: &TileKey| {
                copper.spacing(&key.aperture.within(fixed.place), fixed, key.soft_rules)
            };
            let spacing =
                spacing(&shared_key).max(has_own_gaps.then(|| spacing(&key)).flatten())?;
            fixed.solid.bounds().grown(spacing + 2 * grid.pitch).intersection(rimmed.grown(1))
        });
        let zone = |line: &EscapeLine| {
            Rect::spanning(line.from, line.to).grown(2 * grid.pitch).intersection(rimmed.grown(1))
        };
        let on_layer = |line: &&EscapeLine| {
            !key.aperture.is_via() && line.layers.intersects(key.aperture.layers)
        };
        let escape_lines = escape_lines.iter().filter(on_layer).filter(|line| zone(line).is_some());
        let key = TileKey {
            lines_of: key.lines_of.filter(|_| escape_lines.clone().next().is_some()),
            ..key
        };
        let area = zones.chain(escape_lines.clone().filter_map(zone)).reduce(Rect::union);
        let own = area.map(|area| {
            self.cached(at, key, || {
                let input = TileInput {
                    escape_lines: escape_lines.copied().collect(),
                    ..survey(copper, grid, at, key, area)
                };
                redrawn(&shared, &input, area)
            })
        });
        (shared, own)
    }

    /// Lends the footprints that were last drawn on a shared tile, at one `width`. Any of them may be out of date.
    pub fn with_footprints(
        &self,
        at: TileAt,
        key: TileKey,
        width: usize,
        update: impl FnOnce(&mut Vec<Footprint>),
    ) {
        let mut shard =
            self.footprints[shard_of(at)].lock().unwrap_or_else(PoisonError::into_inner);
        if shard.len() >= MOST_OCCUPIED_TILES / SHARDS {
            shard.clear();
        }
        update(shard.entry((at, key.shared(), width)).or_default());
    }

    fn cached(&self, at: TileAt, key: TileKey, draw: impl FnOnce() -> Arc<Tile>) -> Arc<Tile> {
        let (shards, most) = if key.aperture.net.is_some() {
            (&self.own, MOST_OWN_TILES)
        } else {
            (&self.shared, MOST_SHARED_TILES)
        };
        let shard = &shards[shard_of(at)];
        let lock = || shard.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(tile) = lock().get(&(at, key)) {
            return Arc::clone(tile);
        }
        let tile = draw();
        let mut shard = lock();
        if shard.len() >= most / SHARDS {
            shard.clear();
        }
        shard.insert((at, key), Arc::clone(&tile));
        tile
    }
}

fn shard_of((column, row): TileAt) -> usize {
    (column + 7 * row) as usize % SHARDS
}

fn redrawn(tile: &Tile, input: &TileInput, area: Rect) -> Arc<Tile> {
    let mut tile = tile.clone();
    tile.draw(input, area);
    Arc::new(tile)
}

fn survey<'a>(
    copper: &'a CopperDb,
    grid: &Grid,
    at: TileAt,
    key: TileKey,
    area: Rect,
) -> TileInput<'a> {
    let walls = copper.fixed_over(grid.filed_extent(at)).filter_map(|fixed| {
        let spacing: Nm =
            copper.spacing(&key.aperture.within(fixed.place), fixed, key.soft_rules)?;
        let matters = fixed.solid.bounds().grown(spacing + 2 * grid.pitch).intersects(area);
        matters.then_some(Wall { solid: &fixed.solid, spacing: spacing as f64 })
    });
    let mut walls: Vec<Wall> = walls.collect();
    // A coarse tile spans several bins, which list some things twice.
    walls.sort_by_key(|wall| std::ptr::from_ref(wall.solid));
    walls.dedup_by_key(|wall| std::ptr::from_ref(wall.solid));
    let is_through = key.aperture.is_via() && !key.aperture.place.intersects(Tags::PARTIAL_VIA);
    let grids =
        copper.ball_grids.iter().filter(|(bounds, _)| is_through && bounds.intersects(area));
    TileInput {
        corner: grid.corner(at),
        pitch: grid.pitch,
        walls,
        escape_lines: Vec::new(),
        relief: key.relief.into(),
        for_vias: key.aperture.is_via(),
        ball_grids: grids.map(|(_, grid)| *grid).collect(),
        allows_off_site: key.soft_rules != SoftRules::Kept,
    }
}
