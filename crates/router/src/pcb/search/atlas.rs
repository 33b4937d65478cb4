//! The tiles drawn so far. A tile depends on fixed things alone, so threads share them freely.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use tracelane_board::{Nm, Rect};

use super::tile::{Survey, Tile, Wall};
use crate::pcb::grid::{Grid, TileAt};
use crate::pcb::runway::Runway;
use crate::pcb::space::{Manners, Pen, Space};
use crate::tuning::{FINEST_LEVEL, MOST_OWN_TILES, MOST_SHARED_TILES};

/// Everything but its place that decides what a tile looks like.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct View {
    pub pen: Pen,
    /// How much narrower, in radius, a neck is; zero if there are none.
    pub relief: i32,
    pub manners: Manners,
    pub level: u8,
}

/// Several, so that threads rarely wait for one another.
const SHELVES: usize = 64;

type Shelf = FxHashMap<(TileAt, View), Arc<Tile>>;

/// A bounded cache of tiles.
pub(crate) struct Atlas {
    open: Vec<Arc<Tile>>,
    shared: [Mutex<Shelf>; SHELVES],
    own: [Mutex<Shelf>; SHELVES],
}

impl Atlas {
    pub fn new(grid: Grid) -> Self {
        let open = (0..=FINEST_LEVEL).map(|level| Arc::new(Tile::open(grid.at_level(level).pitch)));
        Self {
            open: open.collect(),
            shared: std::array::from_fn(|_| Mutex::default()),
            own: std::array::from_fn(|_| Mutex::default()),
        }
    }

    /// Nets share the tile in which every pad is a wall, and redraw only what lies near their own.
    pub(super) fn tile(
        &self,
        space: &Space,
        grid: &Grid,
        at: TileAt,
        view: View,
        runways: &[Runway],
    ) -> Arc<Tile> {
        let shared_view = View { pen: Pen { net: None, ..view.pen }, ..view };
        let rimmed = grid.extent(at).grown(grid.pitch);
        let open = &self.open[usize::from(grid.level)];
        let shared = self.cached(at, shared_view, || {
            let survey = survey(space, grid, at, shared_view, rimmed);
            if survey.walls.is_empty() {
                Arc::clone(open)
            } else {
                redrawn(open, &survey, rimmed.grown(1))
            }
        });
        let own = space.fixed_over(grid.extent(at)).filter(|fixed| fixed.party.net == view.pen.net);
        let zones = own.filter_map(|fixed| {
            let spacing = space.spacing(&shared_view.pen, fixed, view.manners)?;
            fixed.solid.bounds().grown(spacing + 2 * grid.pitch).intersection(rimmed.grown(1))
        });
        let zone = |runway: &Runway| {
            Rect::spanning(runway.from, runway.to)
                .grown(2 * grid.pitch)
                .intersection(rimmed.grown(1))
        };
        let on_layer =
            |runway: &&Runway| !view.pen.is_via() && runway.layers.intersects(view.pen.layers);
        let runways = runways.iter().filter(on_layer).filter(|runway| zone(runway).is_some());
        match zones.chain(runways.clone().filter_map(zone)).reduce(Rect::union) {
            Some(area) => self.cached(at, view, || {
                redrawn(
                    &shared,
                    &Survey {
                        runways: runways.copied().collect(),
                        ..survey(space, grid, at, view, area)
                    },
                    area,
                )
            }),
            None => shared,
        }
    }

    fn cached(&self, at: TileAt, view: View, draw: impl FnOnce() -> Arc<Tile>) -> Arc<Tile> {
        let (shelves, most) = if view.pen.net.is_some() {
            (&self.own, MOST_OWN_TILES)
        } else {
            (&self.shared, MOST_SHARED_TILES)
        };
        let shelf = &shelves[(at.0 + 7 * at.1) as usize % SHELVES];
        let lock = || shelf.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(tile) = lock().get(&(at, view)) {
            return Arc::clone(tile);
        }
        let tile = draw();
        let mut shelf = lock();
        if shelf.len() >= most / SHELVES {
            shelf.clear();
        }
        shelf.insert((at, view), Arc::clone(&tile));
        tile
    }
}

fn redrawn(tile: &Tile, survey: &Survey, area: Rect) -> Arc<Tile> {
    let mut tile = tile.clone();
    tile.draw(survey, area);
    Arc::new(tile)
}

fn survey<'a>(space: &'a Space, grid: &Grid, at: TileAt, view: View, area: Rect) -> Survey<'a> {
    let walls = space.fixed_over(grid.extent(at)).filter_map(|fixed| {
        let spacing: Nm = space.spacing(&view.pen, fixed, view.manners)?;
        let matters = fixed.solid.bounds().grown(spacing + 2 * grid.pitch).intersects(area);
        matters.then_some(Wall { solid: &fixed.solid, spacing: spacing as f64 })
    });
    let mut walls: Vec<Wall> = walls.collect();
    // A coarse tile spans several bins, which list some things twice.
    walls.sort_by_key(|wall| std::ptr::from_ref(wall.solid));
    walls.dedup_by_key(|wall| std::ptr::from_ref(wall.solid));
    Survey {
        corner: grid.corner(at),
        pitch: grid.pitch,
        walls,
        runways: Vec::new(),
        relief: view.relief.into(),
        for_vias: view.pen.is_via(),
    }
}
