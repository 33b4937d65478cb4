//! Where grid nodes lie. A grid is never stored whole: it is drawn a tile at a time, on demand.

mod cache;
mod escape;
mod footprint;
mod history;
mod surcharges;
pub(crate) mod tile;

use std::collections::BTreeMap;

pub(crate) use cache::{TileCache, TileKey};
pub(crate) use escape::EscapeLine;
pub(crate) use footprint::{Canvas, Footprint};
pub(crate) use history::{History, Sheet, VIA_SHEET, is_via_sheet};
pub(crate) use surcharges::{PARTS, Payer, Payers, Surcharges};

use tracelane_board::{Board, NetClass, Nm, Point, Rect};

use crate::Options;
use crate::tuning::{
    BASE_LEVEL, COARSEST_PITCH, FINEST_LEVEL, FINEST_PITCH, HOME_LEVEL, NODES_PER_TRACK,
    PITCH_SPARE,
};

/// Nodes along the side of a tile.
pub(crate) const SIDE: usize = 16;
/// Nodes in a tile.
pub(crate) const AREA: usize = SIDE * SIDE;

/// The eight steps, anticlockwise from +x; the odd ones are diagonal.
pub(crate) const STEPS: [(i32, i32); 8] =
    [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)];

/// A tile's column and row.
pub(crate) type TileAt = (i32, i32);

/// A square grid. Each level has half the pitch of the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Grid {
    pub area: Rect,
    pub pitch: Nm,
    pub level: u8,
    /// The home pitch that the rules call for. Costs and windows go by this, whatever grid is asked for.
    pub natural_pitch: Nm,
}

impl Grid {
    /// The pitch at which tracks of the narrowest common class pack without waste.
    fn natural_pitch(board: &Board, width_of: impl Fn(&NetClass) -> Nm) -> Nm {
        let mut pads_by_spacing: BTreeMap<Nm, usize> = BTreeMap::new();
        for class in board.pads.iter().filter_map(|pad| pad.net).map(|net| board.class_of(net)) {
            let spacing = width_of(class) + class.clearance.max(board.rules.min_clearance);
            *pads_by_spacing.entry(spacing).or_default() += 1;
        }
        let most = pads_by_spacing.values().copied().max().unwrap_or(0);
        let common = pads_by_spacing.iter().find(|(_, pads)| **pads * 3 >= most);
        let spacing =
            common.map_or(0, |(spacing, _)| *spacing) + board.rules.imprecision + PITCH_SPARE;
        divisible((spacing / NODES_PER_TRACK).clamp(FINEST_PITCH, COARSEST_PITCH))
    }

    /// The home grid, for tracks that are routed at `width_of` their class.
    pub fn for_board(board: &Board, options: &Options, width_of: impl Fn(&NetClass) -> Nm) -> Self {
        let natural_pitch = Self::natural_pitch(board, width_of);
        let pitch = options.grid.map_or(natural_pitch, divisible);
        let bounds = board.bounds();
        let on_grid = |value: Nm| (value.div_euclid(pitch) - 1) * pitch;
        let min = Point::new(on_grid(bounds.min.x), on_grid(bounds.min.y));
        Self { area: Rect { min, max: bounds.max }, pitch, level: HOME_LEVEL, natural_pitch }
    }

    pub fn at_level(&self, level: u8) -> Self {
        Self { pitch: (self.pitch << self.level) >> level, level, ..*self }
    }

    pub fn tile_size(&self) -> Nm {
        self.pitch * SIDE as Nm
    }

    /// The first node of a tile.
    pub fn corner(&self, tile: TileAt) -> Point {
        self.area.min
            + Point::new(Nm::from(tile.0) * self.tile_size(), Nm::from(tile.1) * self.tile_size())
    }

    /// The box around a tile's nodes.
    pub fn extent(&self, tile: TileAt) -> Rect {
        let (min, side) = (self.corner(tile), self.tile_size() - self.pitch);
        Rect { min, max: min + Point::new(side, side) }
    }

    /// Where the fixed things that matter to a tile are filed. The index allows for the rim of a base
    /// tile, but not of a coarser one.
    pub fn filed_extent(&self, tile: TileAt) -> Rect {
        self.extent(tile).grown(if self.level < BASE_LEVEL { 2 * self.pitch } else { 0 })
    }

    /// The tiles that have a node in `area`, or near it.
    pub fn tiles_over(&self, area: Rect) -> impl Iterator<Item = TileAt> + use<> {
        let tile = |point: Point| {
            let offset = self.area.nearest(point) - self.area.min;
            ((offset.x / self.tile_size()) as i32, (offset.y / self.tile_size()) as i32)
        };
        let (first, last) = (tile(area.min), tile(area.max));
        (first.1..=last.1).flat_map(move |row| (first.0..=last.0).map(move |column| (column, row)))
    }
}

/// `pitch`, rounded up so that the finest level has a whole pitch too.
fn divisible(pitch: Nm) -> Nm {
    let divisor = 1 << (FINEST_LEVEL - HOME_LEVEL);
    (pitch + divisor - 1) / divisor * divisor
}
