//! The places where a track or via does harm, though it breaks no rule, and what it pays to be there.

use tracelane_board::geometry::nearest_on_segment;
use tracelane_board::{NetId, Nm, Point, Rect};

use super::{AREA, Grid, SIDE, Sheet, TileAt};
use crate::tuning::{BASE_LEVEL, MOST_SURCHARGE_CELLS};

/// A surcharge is a factor on length, held in whole parts of this many.
pub(crate) const PARTS: f32 = 8.0;

/// Who pays in a zone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Payers {
    AllBut(Vec<NetId>),
    Only(Vec<NetId>),
    Pairs,
    /// These nets pay that much less. They pay everywhere else instead.
    Refunded(Vec<NetId>),
}

/// What the surcharges need to know of a job.
#[derive(Clone, Copy)]
pub(crate) struct Payer {
    pub net: NetId,
    pub is_paired: bool,
    /// What it pays on the sheet in question, outside all zones.
    pub base: f32,
}

impl Payers {
    /// The sign of what `payer` is charged.
    #[inline]
    fn sign(&self, payer: Payer) -> i16 {
        match self {
            Self::AllBut(nets) => i16::from(!nets.contains(&payer.net)),
            Self::Only(nets) => i16::from(nets.contains(&payer.net)),
            Self::Pairs => i16::from(payer.is_paired),
            Self::Refunded(nets) => -i16::from(nets.contains(&payer.net)),
        }
    }
}

/// A zone's place among those of a board.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ZoneId(usize);

/// One zone's part of a tile.
#[derive(Clone)]
struct Patch {
    zone: ZoneId,
    cells: [u8; AREA],
}

/// Zones, drawn on a coarse grid. Where several overlap, their surcharges add up.
#[derive(Clone)]
pub(crate) struct Surcharges {
    grid: Grid,
    zones: Vec<Payers>,
    /// How many tiles there are each way.
    counts: [i32; 2],
    /// By sheet, with that of the vias first, and then by row and column.
    tiles: Vec<Vec<Patch>>,
}

impl Surcharges {
    pub fn new(home: &Grid) -> Self {
        let area = home.area.width() as f64 * home.area.height() as f64;
        let is_small = |grid: &Grid| area / (grid.pitch as f64).powi(2) <= MOST_SURCHARGE_CELLS;
        let grid = (0..=BASE_LEVEL).rev().map(|level| home.at_level(level)).find(is_small);
        let grid = grid.unwrap_or(home.at_level(0));
        let counts = [grid.area.width(), grid.area.height()]
            .map(|length| (length / grid.tile_size()) as i32 + 1);
        Self { grid, zones: Vec::new(), counts, tiles: Vec::new() }
    }

    /// A tile's place among the `tiles`, unless it is off the board.
    #[inline]
    fn index(&self, (column, row): TileAt, sheet: Sheet) -> Option<usize> {
        let ([columns, rows], sheet) = (self.counts, i32::from(sheet.wrapping_add(1)));
        ((0..columns).contains(&column) && (0..rows).contains(&row))
            .then(|| ((sheet * rows + row) * columns + column) as usize)
    }

    /// The side of a cell.
    pub fn pitch(&self) -> Nm {
        self.grid.pitch
    }

    pub fn add_zone(&mut self, payers: Payers) -> ZoneId {
        self.zones.push(payers);
        ZoneId(self.zones.len() - 1)
    }

    /// The first and the last cell of `area`, each as a column and a row.
    pub fn cells_over(&self, area: Rect) -> [[i32; 2]; 2] {
        [area.min, area.max].map(|corner| self.cell_at(self.grid.area.nearest(corner)))
    }

    #[inline]
    fn cell_at(&self, point: Point) -> [i32; 2] {
        let offset = point - self.grid.area.min;
        [offset.x, offset.y].map(|offset| (offset.max(0) / self.grid.pitch) as i32)
    }

    /// The point that stands for a cell: amid the nodes of all levels that fall in it.
    pub fn middle(&self, [column, row]: [i32; 2]) -> Point {
        let line = |line: i32| Nm::from(line) * self.grid.pitch + self.grid.pitch / 4;
        self.grid.area.min + Point::new(line(column), line(row))
    }

    /// Raises the zone's surcharge in one cell to `factor`.
    pub fn raise(&mut self, zone: ZoneId, sheet: Sheet, cell: [i32; 2], factor: f32) {
        let (tile, index) = split(cell);
        let Some(tile) = self.index(tile, sheet) else { return };
        self.tiles.resize(self.tiles.len().max(tile + 1), Vec::new());
        let patches = &mut self.tiles[tile];
        if patches.last().is_none_or(|patch| patch.zone != zone) {
            patches.push(Patch { zone, cells: [0; AREA] });
        }
        let last = patches.len() - 1;
        let known = &mut patches[last].cells[index];
        *known = (*known).max((factor * PARTS + 0.5) as u8);
    }

    /// The same in each cell of `area` whose middle `is_inside`.
    pub fn paint(
        &mut self,
        zone: ZoneId,
        sheet: Sheet,
        area: Rect,
        factor: f32,
        is_inside: impl Fn(Point) -> bool,
    ) {
        let [first, last] = self.cells_over(area);
        for cell in (first[1]..=last[1])
            .flat_map(|row| (first[0]..=last[0]).map(move |column| [column, row]))
        {
            if is_inside(self.middle(cell)) {
                self.raise(zone, sheet, cell, factor);
            }
        }
    }

    /// The same within `radius` of a line.
    pub fn paint_line(
        &mut self,
        zone: ZoneId,
        sheet: Sheet,
        [from, to]: [Point; 2],
        radius: Nm,
        factor: f32,
    ) {
        // Short stretches keep the box round a slanting line small.
        let count = 1 + from.distance(to) as Nm / (4 * radius.max(self.grid.pitch));
        for index in 0..count {
            let [a, b] =
                [index, index + 1].map(|stop| from.towards(to, stop as f64 / count as f64));
            let is_near = |at: Point| nearest_on_segment(at, a, b).distance(at) <= radius as f64;
            self.paint(zone, sheet, Rect::spanning(a, b).grown(radius), factor, is_near);
        }
    }

    #[inline]
    fn charged(
        &self,
        payer: Payer,
        tile: TileAt,
        sheet: Sheet,
    ) -> impl Iterator<Item = (i16, &[u8; AREA])> + Clone {
        let patches = self.index(tile, sheet).and_then(|tile| self.tiles.get(tile));
        patches
            .map_or(&[][..], Vec::as_slice)
            .iter()
            .map(move |patch| (self.zones[patch.zone.0].sign(payer), &patch.cells))
            .filter(|(sign, _)| *sign != 0)
    }

    /// What `payer` is charged at the nodes of a tile of any level, in [`PARTS`].
    pub fn of(&self, payer: Payer, sheet: Sheet, tile: TileAt, level: u8) -> [f32; AREA] {
        let mut parts = [payer.base * PARTS; AREA];
        let Some(finer) = level.checked_sub(self.grid.level) else { return parts };
        let own = |tile: i32, node: usize| ((tile as usize * SIDE + node) >> finer) % SIDE;
        let columns: [usize; SIDE] = std::array::from_fn(|column| own(tile.0, column));
        for (sign, cells) in self.charged(payer, (tile.0 >> finer, tile.1 >> finer), sheet) {
            for (row, parts) in parts.chunks_exact_mut(SIDE).enumerate() {
                let cells = &cells[own(tile.1, row) * SIDE..][..SIDE];
                for (part, &column) in parts.iter_mut().zip(&columns) {
                    let sum = *part + f32::from(sign * i16::from(cells[column]));
                    *part = if sum > 0.0 { sum } else { 0.0 };
                }
            }
        }
        parts
    }

    /// The factor that `payer` is charged at `point`.
    #[inline]
    pub fn at(&self, payer: Payer, sheet: Sheet, point: Point) -> f64 {
        let (tile, index) = split(self.cell_at(point));
        let charged = self.charged(payer, tile, sheet);
        factor(payer, charged.map(|(sign, cells)| sign * i16::from(cells[index])).sum())
    }

    /// What `payer` is charged for a straight track, as a length.
    #[inline]
    pub fn along(&self, payer: Payer, sheet: Sheet, from: Point, to: Point) -> f64 {
        let (length, per_nm) = (from.distance(to), 1.0 / self.grid.pitch as f64);
        let count = (length * per_nm) as usize + 1;
        let (start, run) = (from - self.grid.area.min, to - from);
        let line = |start: Nm, run: Nm| {
            let stride = run as f64 * per_nm / count as f64;
            move |stop: usize| {
                ((start as f64 * per_nm + stride * (stop as f64 + 0.5)) as i32).max(0)
            }
        };
        let (column, row) = (line(start.x, run.x), line(start.y, run.y));
        let stop = |stop: usize| split([column(stop), row(stop)]);
        let (first, last) = (stop(0).0, stop(count - 1).0);
        let is_free = |tile: TileAt| self.charged(payer, tile, sheet).next().is_none();
        let mut rows = first.1.min(last.1)..first.1.max(last.1) + 1;
        if rows.all(|row| {
            (first.0.min(last.0)..first.0.max(last.0) + 1).all(|column| is_free((column, row)))
        }) {
            return length * f64::from(payer.base);
        }
        // Stops are taken a tile at a time, so that each zone is asked once who pays.
        let (mut sum, mut next) = (0.0, 0);
        while next < count {
            let (tile, mut indices, mut taken) = (stop(next).0, [0; SIDE], 0);
            for (_, index) in (next..count).take(SIDE).map(stop).take_while(|stop| stop.0 == tile) {
                indices[taken] = index;
                taken += 1;
            }
            let mut parts = [0; SIDE];
            for (sign, cells) in self.charged(payer, tile, sheet) {
                for (parts, &index) in parts.iter_mut().zip(&indices[..taken]) {
                    *parts += sign * i16::from(cells[index]);
                }
            }
            sum += parts[..taken].iter().map(|&parts| factor(payer, parts)).sum::<f64>();
            next += taken;
        }
        sum * length / count as f64
    }
}

#[inline]
fn factor(payer: Payer, parts: i16) -> f64 {
    f64::from((payer.base + f32::from(parts) / PARTS).max(0.0))
}

/// A cell's tile, and its place in that.
#[inline]
fn split([column, row]: [i32; 2]) -> (TileAt, usize) {
    let side = SIDE as i32;
    ((column / side, row / side), (row % side * side + column % side) as usize)
}

#[cfg(test)]
mod tests {
    use tracelane_board::{MM, UM};

    use super::*;
    use crate::tuning::HOME_LEVEL;

    #[test]
    fn a_track_pays_for_its_length_in_the_zones_that_bind_it() {
        let at = |x: Nm, y: Nm| Point::new(x * MM, y * MM);
        let grid = Grid {
            area: Rect::spanning(at(0, 0), at(40, 40)),
            pitch: 100 * UM,
            level: HOME_LEVEL,
            natural_pitch: 100 * UM,
        };
        let mut surcharges = Surcharges::new(&grid);
        let zone = surcharges.add_zone(Payers::AllBut(vec![NetId(1)]));
        surcharges.paint_line(zone, 0, [at(20, 0), at(20, 40)], 2 * MM, 3.0);
        let paid = |net, sheet| {
            let payer = Payer { net: NetId(net), is_paired: false, base: 0.0 };
            (surcharges.along(payer, sheet, at(5, 9), at(35, 9)) / MM as f64).round()
        };
        assert!((paid(0, 0) - 12.0).abs() <= 1.0, "a zone is made of whole cells");
        assert_eq!([paid(1, 0), paid(0, 1)], [0.0; 2]);
    }
}
