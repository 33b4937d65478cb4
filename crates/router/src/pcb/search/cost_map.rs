//! The grid as one net sees it: tiles priced on first touch, in flat arrays.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tracelane_board::{LayerId, Nm, Point, ViaStyleId};
use tracelane_maze::{Cost, Node, Wave};

use super::access::Access;
use super::context::{SearchContext, SearchMode};
use super::occupancy::{Canvases, Occupancy};
use crate::engine::Overlap;
use crate::pcb::grid::tile::{Tile, rimmed, without_rim};
use crate::pcb::grid::{AREA, Grid, SIDE, TileAt};
use crate::pcb::grid::{Canvas, TileKey};
use crate::pcb::grid::{PARTS, Sheet, VIA_SHEET, is_via_sheet};
use crate::pcb::job::Job;
use crate::pcb::piece::Aperture;
use crate::pcb::view::BoardView;
use crate::tuning::{
    HIGHEST_TOLL, HISTORY_TOLL, NECK_HISTORY_SHARE, NUDGED_TOLL, OFF_SITE_TOLL, STROKE_WORK,
    TILE_WORK,
};

/// The toll of a node that costs just its length.
pub(crate) const PLAIN: u16 = 16;
/// The toll of a node that may not be entered.
pub(crate) const BLOCKED: u16 = u16::MAX;
/// The slot that stands for all tiles outside the search window.
pub(super) const OUTSIDE: u32 = 0;
pub(super) const UNLINKED: u32 = u32::MAX;
/// Links 0 to 8 lead to the tile itself and those around it; this one leads to its via sheet.
pub(super) const VIA_LINK: usize = 9;

/// A node, for one width of track.
#[derive(Clone, Copy)]
pub(crate) struct Cell {
    /// What entering costs, against [`PLAIN`].
    pub toll: u16,
    /// A bit for each step that fixed things allow.
    pub moves: u8,
    /// A bit for each step that clips another net's corner.
    pub grazed: u8,
    /// The least cost left to a goal.
    pub estimate: Cost,
}

const WALL: Cell = Cell { toll: BLOCKED, moves: 0, grazed: 0, estimate: 0 };
const BARE: Cell = Cell { toll: PLAIN, ..WALL };

/// Rounds a number from 0 to 2^23. Unlike a cast, which must saturate, this is vectorised.
#[inline(always)]
pub(super) fn whole(value: f32) -> u32 {
    const UNIT_PRECISION: f32 = (1 << 23) as f32;
    (value + UNIT_PRECISION).to_bits() - UNIT_PRECISION.to_bits()
}

/// One tile of one sheet. Its nodes are numbered from its index times [`AREA`].
pub(crate) struct Slot {
    pub links: [u32; 10],
    pub sheet: Sheet,
    pub at: TileAt,
    /// `None` until it is priced, and on layers that take no tracks.
    pub tile: Option<Arc<Tile>>,
    /// On the via sheet, the via that it is priced for.
    pub via: Option<ViaStyleId>,
    /// The search that its links, estimates and goals belong to.
    pub search: u32,
    /// The part of its estimates that is for a via still to come.
    pub via_left: Cost,
    pub(super) goals: Vec<Access>,
    /// A bit for each node that is among the `goals`.
    pub is_goal: [u64; AREA / 64],
}

/// One thread's priced tiles. They hold for one net, mode and state of the board.
#[derive(Default)]
pub(crate) struct CostMap {
    pub slots: Vec<Slot>,
    /// At the wider of the two widths, then at the narrower.
    pub cells: [Vec<Cell>; 2],
    pub(super) search: u32,
    directory: FxHashMap<(TileAt, Sheet), u32>,
    /// A wave over these nodes from a connection's other end. It knows the obstacles round that.
    pub opposite: Wave,
    occupancy: Occupancy,
    /// The work that is not yet accounted for, in expansions.
    pub work: u64,
}

impl CostMap {
    pub fn clear(&mut self, context: &SearchContext) {
        self.slots.clear();
        self.cells.iter_mut().for_each(Vec::clear);
        self.directory.clear();
        self.search = 0;
        self.add_slot(context, (-1, -1), 0, WALL);
    }

    /// Prices every tile for `job`; returns the number of nodes.
    pub fn draw_all(&mut self, view: &BoardView, job: &Job) -> usize {
        let context =
            SearchContext::new(view, job, SearchMode::plain(view.grid.level), Overlap::Forbidden);
        self.clear(&context);
        for at in view.grid.tiles_over(view.grid.area) {
            for layer in context.layers().iter() {
                self.slot(&context, at, layer.0);
            }
        }
        self.cells[0].len() - AREA
    }

    fn add_slot(&mut self, context: &SearchContext, at: TileAt, sheet: Sheet, cell: Cell) -> u32 {
        let widths = context.mode.width_count();
        self.cells[..widths].iter_mut().for_each(|cells| cells.extend([cell; AREA]));
        self.slots.push(Slot {
            links: [UNLINKED; 10],
            sheet,
            at,
            tile: None,
            via: None,
            search: 0,
            via_left: 0,
            goals: Vec::new(),
            is_goal: [0; AREA / 64],
        });
        self.slots.len() as u32 - 1
    }

    /// The slot of a tile. Via planes are left unpriced, since most are never needed.
    pub fn slot(&mut self, context: &SearchContext, at: TileAt, sheet: Sheet) -> u32 {
        if let Some(&slot) = self.directory.get(&(at, sheet)) {
            return slot;
        }
        let slot = self.add_slot(context, at, sheet, BARE);
        self.directory.insert((at, sheet), slot);
        if !is_via_sheet(sheet) && context.layers().contains(LayerId(sheet)) {
            let layer = LayerId(sheet);
            let apertures = [false, true].map(|necked| context.aperture(layer, necked));
            self.price(context, slot, &apertures[..context.mode.width_count()]);
        }
        slot
    }

    /// Fills in a slot's cells for the full-width aperture, and the necked one if there is one.
    pub(super) fn price(&mut self, context: &SearchContext, slot: u32, apertures: &[Aperture]) {
        let SearchContext { view, grid, mode, .. } = context;
        let price = context.overlap.price();
        let Slot { at, sheet, .. } = self.slots[slot as usize];
        let relief = apertures.get(1).map_or(0, |neck| apertures[0].radius - neck.radius);
        let key = TileKey {
            aperture: apertures[0],
            relief,
            soft_rules: mode.soft_rules,
            level: grid.level,
            lines_of: Some(context.job.id),
        };
        let (shared, own) = view.tiles.tile(view.copper, grid, at, key, &context.job.escape_lines);
        let moved = own.as_ref().and_then(|own| own.spots.moved_from(&shared.spots));
        let tile = own.unwrap_or_else(|| Arc::clone(&shared));
        let sheet = if is_via_sheet(sheet) { VIA_SHEET } else { sheet };
        let mut surcharges = view.surcharges.of(context.job.payer(sheet), sheet, at, grid.level);
        let care = context.care();
        surcharges.iter_mut().for_each(|parts| *parts *= care * f32::from(PLAIN) / PARTS);
        let stray = if sheet == VIA_SHEET {
            for (parts, off_site) in surcharges.iter_mut().zip(tile.off_site) {
                *parts += f32::from(u8::from(off_site && !mode.plain_costs)) * OFF_SITE_TOLL;
            }
            0.0
        } else {
            care * context.job.stray_surcharge() * f32::from(PLAIN)
        };
        let history = price.and_then(|_| view.history.of(sheet, at, grid.level));
        let history = history.unwrap_or([0; AREA]);
        let highest = if price.is_some() { HIGHEST_TOLL } else { f32::from(BLOCKED) };

        let narrower_factor = context.narrower_factor();
        for (width, aperture) in apertures.iter().enumerate() {
            let canvas =
                Canvas { grid, extent: grid.extent(at), spots: &tile.spots, aperture: *aperture };
            view.tiles.with_footprints(at, key, width, |kept| {
                self.occupancy.survey(
                    context,
                    Canvases { own: canvas, shared: &shared.spots, moved },
                    kept,
                )
            });
            self.work += TILE_WORK + STROKE_WORK * self.occupancy.strokes;
            let for_neck =
                f32::from(PLAIN) * if width == 0 { 0.0 } else { narrower_factor as f32 - 1.0 };
            let history_step = HISTORY_TOLL
                * context.readiness()
                * if width == 0 || context.job.is_pair() { 1.0 } else { NECK_HISTORY_SHARE };
            let cells = &mut self.cells[width][slot as usize * AREA..][..AREA];
            let Occupancy { penalty, grazed, beside_bundle: beside, .. } = &self.occupancy;
            for (row, cells) in cells.chunks_exact_mut(SIDE).enumerate() {
                let (moves, grazed) =
                    (without_rim(&tile.moves[width], row), without_rim(grazed, row));
                let (penalty, beside) = (without_rim(penalty, row), without_rim(beside, row));
                let nodes = row * SIDE..(row + 1) * SIDE;
                let (nudged, history, surcharges) =
                    (&tile.nudged[nodes.clone()], &history[nodes.clone()], &surcharges[nodes]);
                let mut tolls = [0; SIDE];
                for column in 0..SIDE {
                    let plain = f32::from(PLAIN)
                        + f32::from(u8::from(nudged[column])) * NUDGED_TOLL
                        + f32::from(history[column]) * history_step;
                    let surcharge =
                        surcharges[column] + if beside[column] > 0.0 { 0.0 } else { stray };
                    let toll = plain * (1.0 + penalty[column]) + for_neck + surcharge;
                    let toll = if toll < highest { toll } else { highest };
                    tolls[column] =
                        whole(if moves[column] == 0 { f32::from(BLOCKED) } else { toll });
                }
                for column in 0..SIDE {
                    cells[column] = Cell {
                        toll: tolls[column] as u16,
                        moves: moves[column],
                        grazed: grazed[column],
                        estimate: 0,
                    };
                }
            }
        }
        self.slots[slot as usize].tile = Some(tile);
    }

    /// The toll of a node of the via sheet, unless it is blocked. Its tile is priced on first use.
    #[inline]
    pub fn via_toll(&mut self, context: &SearchContext, node: Node) -> Option<u16> {
        let slot = node / AREA as u32;
        if self.slots[slot as usize].tile.is_none() {
            self.price_vias(context, slot)?;
        }
        Some(self.cells[0][node as usize].toll).filter(|&toll| toll != BLOCKED)
    }

    /// Where an area allows a smaller via, that one is used. A pair's trunk keeps to one size.
    fn price_vias(&mut self, context: &SearchContext, slot: u32) -> Option<()> {
        let (job, extent) = (context.job, context.grid.extent(self.slots[slot as usize].at));
        let sheet = self.slots[slot as usize].sheet;
        let allowing = |style: ViaStyleId| {
            extent.corners().into_iter().filter(|&at| context.allows_via(style, at)).count()
        };
        let in_area = job
            .sizes
            .area_via
            .filter(|_| !job.is_pair() && sheet == VIA_SHEET)
            .map(|style| (style, allowing(style)))
            .filter(|entry| entry.1 > 0);
        let style = in_area.map(|entry| entry.0).or(context.via_on(sheet))?;
        let aperture = job.owner.via_aperture(context.view.board, style);
        self.price(
            context,
            slot,
            &[Aperture { net: aperture.net.filter(|_| !job.is_pair()), ..aperture }],
        );
        self.slots[slot as usize].via = Some(style);
        if in_area.is_some_and(|entry| entry.1 < 4) {
            for node in slot * AREA as u32..(slot + 1) * AREA as u32 {
                if self.cells[0][node as usize].toll != BLOCKED
                    && !context.allows_via(style, self.position(&context.grid, node))
                {
                    self.cells[0][node as usize].toll = BLOCKED;
                }
            }
        }
        Some(())
    }

    /// Where a node lies, nudged or not.
    #[inline]
    pub fn position(&self, grid: &Grid, node: Node) -> Point {
        let (slot, local) = (&self.slots[node as usize / AREA], node as usize % AREA);
        let home =
            || Point::new((local % SIDE) as Nm * grid.pitch, (local / SIDE) as Nm * grid.pitch);
        grid.corner(slot.at)
            + slot.tile.as_ref().map_or_else(home, |tile| tile.spots.offset(rimmed(local)))
    }

    /// The lowest toll of a node at either width.
    #[inline]
    pub fn toll(&self, node: Node) -> u16 {
        let necked = self.cells[1].get(node as usize).map_or(BLOCKED, |cell| cell.toll);
        self.cells[0][node as usize].toll.min(necked)
    }
}
