//! The grid as one net sees it: tiles priced on first touch, in flat arrays.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tracelane_board::{LayerId, LayerSet, Nm, Point};
use tracelane_maze::{Cost, Node};

use super::access::Access;
use super::atlas::View;
use super::crowd::Crowd;
use super::tile::{Tile, rimmed, without_rim};
use crate::pcb::fabric::Pcb;
use crate::pcb::grid::{AREA, Grid, SIDE, TileAt};
use crate::pcb::history::{Plane, VIA_PLANE};
use crate::pcb::net::NetJob;
use crate::pcb::space::{Manners, Pen};
use crate::tuning::{
    HIGHEST_TOLL, HISTORY_TOLL, LEAST_OVERLAP, NECK_FACTOR, NECK_HISTORY_SHARE, NUDGED_TOLL,
};

/// The toll of a node that costs just its length.
pub(super) const PLAIN: u16 = 16;
/// The toll of a node that may not be entered.
pub(super) const BLOCKED: u16 = u16::MAX;
/// The slot that stands for all tiles outside the search window.
pub(super) const OUTSIDE: u32 = 0;
pub(super) const UNLINKED: u32 = u32::MAX;
/// Links 0 to 8 lead to the tile itself and those around it; this one leads to its via plane.
pub(super) const VIA_LINK: usize = 9;

/// How hard a search tries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Plan {
    pub level: u8,
    /// 0 for no necks, 1 for a moderate neck, 2 for the narrowest that is any use.
    pub neck: u8,
    pub manners: Manners,
}

/// A node, for one width of track.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    /// What entering costs, against [`PLAIN`].
    pub toll: u16,
    /// A bit for each step that fixed things allow.
    pub moves: u8,
    /// A bit for each step that clips another net's corner.
    pub grazed: u8,
    /// The least cost left to a goal. The lowest bit marks a goal.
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

/// One tile of one plane. Its nodes are numbered from its index times [`AREA`].
pub(super) struct Slot {
    pub links: [u32; 10],
    pub plane: Plane,
    pub at: TileAt,
    /// `None` until it is priced, and on layers that take no tracks.
    pub tile: Option<Arc<Tile>>,
    /// The search that its links, estimates and goals belong to.
    pub search: u32,
    /// The part of its estimates that is for a via still to come.
    pub via_left: Cost,
    pub goals: Vec<Access>,
}

/// The net, and the terms on which it sees the grid.
#[derive(Clone, Copy)]
pub(super) struct Outlook<'a> {
    pub pcb: &'a Pcb<'a>,
    pub job: &'a NetJob,
    pub grid: Grid,
    pub plan: Plan,
    /// What it costs to overlap another net; `None` makes other nets walls.
    pub price: Option<f32>,
}

impl Outlook<'_> {
    /// The layers that may take tracks.
    #[inline]
    pub fn layers(&self) -> LayerSet {
        if self.plan.manners == Manners::Kept {
            self.job.layers
        } else {
            self.job.layers | self.job.spare_layers
        }
    }

    /// The width of a track on `layer`, full or necked.
    pub fn width(&self, layer: LayerId, necked: bool) -> Nm {
        let class = self.pcb.board.rules.class(self.job.class);
        let full = class.width_on(layer);
        match self.plan.neck * u8::from(necked) {
            0 => full,
            1 => class.min_width_on(layer).max(full / 2),
            // Some boards state a minimum far below what is any use, or what a maker can etch.
            _ => {
                class.min_width_on(layer).max(class.clearance.min(self.pcb.narrowest / 2)).min(full)
            }
        }
    }
}

/// One thread's priced tiles. They hold for one net, plan and state of the board.
#[derive(Default)]
pub(crate) struct Field {
    pub(super) slots: Vec<Slot>,
    /// At full width, then at neck width.
    pub(super) cells: [Vec<Cell>; 2],
    pub(super) search: u32,
    directory: FxHashMap<(TileAt, Plane), u32>,
}

impl Field {
    pub(super) fn clear(&mut self, outlook: &Outlook) {
        self.slots.clear();
        self.cells.iter_mut().for_each(Vec::clear);
        self.directory.clear();
        self.search = 0;
        self.add_slot(outlook, (-1, -1), 0, WALL);
    }

    /// Prices every tile for `job`; returns the number of nodes.
    pub fn draw_all(&mut self, pcb: &Pcb, job: &NetJob) -> usize {
        let plan = Plan { level: pcb.grid.level, neck: 0, manners: Manners::Kept };
        let outlook = Outlook { pcb, job, grid: pcb.grid, plan, price: None };
        self.clear(&outlook);
        for at in pcb.grid.tiles_over(pcb.grid.area) {
            for layer in job.layers.iter() {
                self.slot(&outlook, at, layer.0);
            }
        }
        self.cells[0].len() - AREA
    }

    fn add_slot(&mut self, outlook: &Outlook, at: TileAt, plane: Plane, cell: Cell) -> u32 {
        let lanes = 1 + usize::from(outlook.plan.neck > 0);
        self.cells[..lanes].iter_mut().for_each(|cells| cells.extend([cell; AREA]));
        self.slots.push(Slot {
            links: [UNLINKED; 10],
            plane,
            at,
            tile: None,
            search: 0,
            via_left: 0,
            goals: Vec::new(),
        });
        self.slots.len() as u32 - 1
    }

    /// The slot of a tile. Via planes are left unpriced, since most are never needed.
    pub(super) fn slot(&mut self, outlook: &Outlook, at: TileAt, plane: Plane) -> u32 {
        if let Some(&slot) = self.directory.get(&(at, plane)) {
            return slot;
        }
        let slot = self.add_slot(outlook, at, plane, BARE);
        self.directory.insert((at, plane), slot);
        if plane != VIA_PLANE && outlook.layers().contains(LayerId(plane)) {
            let layer = LayerId(plane);
            let pens = [false, true]
                .map(|necked| outlook.job.track_pen(layer, outlook.width(layer, necked)));
            self.price(outlook, slot, &pens[..1 + usize::from(outlook.plan.neck > 0)]);
        }
        slot
    }

    /// Fills in a slot's cells for the full-width pen, and the necked one if there is one.
    pub(super) fn price(&mut self, outlook: &Outlook, slot: u32, pens: &[Pen]) {
        let Outlook { pcb, grid, plan, price, .. } = outlook;
        let Slot { at, plane, .. } = self.slots[slot as usize];
        let relief = pens.get(1).map_or(0, |neck| pens[0].radius - neck.radius);
        let view = View { pen: pens[0], relief, manners: plan.manners, level: grid.level };
        let tile = pcb.atlas.tile(&pcb.space, grid, at, view, &outlook.job.runways);
        let history = price.and_then(|_| pcb.history.of(plane, at, grid.level));
        let history = history.unwrap_or([0; AREA]);
        // Where other nets are walls, any overlap takes the toll past what a cell can hold.
        let (price, highest) =
            price.map_or((f32::from(BLOCKED), f32::from(BLOCKED)), |price| (price, HIGHEST_TOLL));

        for (lane, pen) in pens.iter().enumerate() {
            let crowd = Crowd::survey(&pcb.space, pen, grid.extent(at), grid.pitch, &tile.spots);
            let for_neck =
                f32::from(PLAIN) * if lane == 0 { 0.0 } else { NECK_FACTOR as f32 - 1.0 };
            let history_step = HISTORY_TOLL * if lane == 0 { 1.0 } else { NECK_HISTORY_SHARE };
            let cells = self.cells[lane][slot as usize * AREA..][..AREA].as_chunks_mut::<SIDE>().0;
            let rows = tile.nudged.as_chunks::<SIDE>().0.iter().zip(history.as_chunks::<SIDE>().0);
            for (row, (cells, (nudged, history))) in cells.iter_mut().zip(rows).enumerate() {
                let moves = without_rim(&tile.moves[lane], row);
                let (depth, grazed) = crowd.as_ref().map_or(([0.0; SIDE], [0; SIDE]), |crowd| {
                    (without_rim(&crowd.depth, row), without_rim(&crowd.grazed, row))
                });
                let tolls: [f32; SIDE] = std::array::from_fn(|column| {
                    let plain = f32::from(PLAIN)
                        + f32::from(u8::from(nudged[column])) * NUDGED_TOLL
                        + f32::from(history[column]) * history_step;
                    let overlap = if depth[column] > 0.0 {
                        price * (LEAST_OVERLAP + depth[column])
                    } else {
                        0.0
                    };
                    let toll = plain * (1.0 + overlap) + for_neck;
                    let toll = if toll < highest { toll } else { highest };
                    if moves[column] == 0 { f32::from(BLOCKED) } else { toll }
                });
                let tolls = tolls.map(whole);
                *cells = std::array::from_fn(|column| Cell {
                    toll: tolls[column] as u16,
                    moves: moves[column],
                    grazed: grazed[column],
                    estimate: 0,
                });
            }
        }
        self.slots[slot as usize].tile = Some(tile);
    }

    /// Where a node lies, nudged or not.
    #[inline]
    pub(super) fn position(&self, grid: &Grid, node: Node) -> Point {
        let (slot, local) = (&self.slots[node as usize / AREA], node as usize % AREA);
        let home =
            || Point::new((local % SIDE) as Nm * grid.pitch, (local / SIDE) as Nm * grid.pitch);
        grid.corner(slot.at)
            + slot.tile.as_ref().map_or_else(home, |tile| tile.spots.offset(rimmed(local)))
    }

    /// The lowest toll of a node at either width.
    #[inline]
    pub(super) fn toll(&self, node: Node) -> u16 {
        let necked = self.cells[1].get(node as usize).map_or(BLOCKED, |cell| cell.toll);
        self.cells[0][node as usize].toll.min(necked)
    }
}
