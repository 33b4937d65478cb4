//! A tile of the grid, as the fixed things leave it to one aperture.
//!
//! A node that is slightly too near something is nudged aside: to the middle of a narrow channel,
//! or else just clear. That gives a coarse grid exact access to fine-pitch pads and to the gaps
//! between pins. Every step between two nodes is tested as the segment that it sweeps.

use std::ops::Range;

use tracelane_board::geometry::nearest_on_segment;
use tracelane_board::{Nm, Point, Rect};
use tracelane_circuit::BallGrid;

use crate::pcb::db::{SLACK, Solid};
use crate::pcb::grid::EscapeLine;
use crate::pcb::grid::{AREA, SIDE, STEPS};
use crate::tuning::{NUDGE_MARGIN, TRACK_NUDGE, VIA_NUDGE};

/// A tile is computed with a rim of its neighbours' nodes, so that steps can leave it.
pub(crate) const RIMMED_SIDE: usize = SIDE + 2;
pub(crate) const RIMMED_AREA: usize = RIMMED_SIDE * RIMMED_SIDE;

/// The index, rim included, of a node of the tile.
#[inline]
pub(crate) fn rimmed(node: usize) -> usize {
    (node / SIDE + 1) * RIMMED_SIDE + node % SIDE + 1
}

/// A row of the tile, out of values that include the rim.
#[inline]
pub(crate) fn without_rim<T>(values: &[T; RIMMED_AREA], row: usize) -> &[T] {
    &values[rimmed(row * SIDE)..][..SIDE]
}

/// The rimmed index one step on, if there is one.
#[inline]
pub(crate) fn neighbour(index: usize, direction: usize) -> Option<usize> {
    const NONE: u16 = u16::MAX;
    static TABLE: [[u16; 8]; RIMMED_AREA] = {
        let mut table = [[NONE; 8]; RIMMED_AREA];
        let mut entry = 0;
        while entry < RIMMED_AREA * 8 {
            let (index, (right, up), side) = (entry / 8, STEPS[entry % 8], RIMMED_SIDE as i32);
            let (column, row) = (index as i32 % side + right, index as i32 / side + up);
            if column >= 0 && column < side && row >= 0 && row < side {
                table[index][entry % 8] = (row * side + column) as u16;
            }
            entry += 1;
        }
        table
    };
    Some(usize::from(TABLE[index][direction])).filter(|&next| next < RIMMED_AREA)
}

/// The rimmed rows or columns whose home is from `low` to `high`, measured from the tile's corner.
#[inline]
pub(crate) fn lines(low: f32, high: f32, pitch: f32) -> Range<usize> {
    // Casts saturate, so that what lies before the rim becomes zero.
    ((low / pitch + 2.0) as usize).min(RIMMED_SIDE)
        ..((high / pitch + 2.0) as usize).min(RIMMED_SIDE)
}

/// Where the nodes are, in nanometres from the tile's corner. Whole numbers, held as `f32` so that
/// rows can be measured with vector instructions.
#[derive(Clone)]
pub(crate) struct Spots {
    pub x: [f32; RIMMED_AREA],
    pub y: [f32; RIMMED_AREA],
}

impl Spots {
    /// The least and the greatest corner of the box round the nodes that lie elsewhere in `other`.
    pub fn moved_from(&self, other: &Self) -> Option<[[f32; 2]; 2]> {
        let mut moved = [[f32::MAX; 2], [f32::MIN; 2]];
        for index in (0..RIMMED_AREA)
            .filter(|&index| (self.x[index] != other.x[index]) | (self.y[index] != other.y[index]))
        {
            for (axis, (own, other)) in
                [(&self.x, &other.x), (&self.y, &other.y)].into_iter().enumerate()
            {
                moved[0][axis] = moved[0][axis].min(own[index].min(other[index]));
                moved[1][axis] = moved[1][axis].max(own[index].max(other[index]));
            }
        }
        (moved[0][0] <= moved[1][0]).then_some(moved)
    }

    #[inline]
    pub fn offset(&self, index: usize) -> Point {
        Point::new(self.x[index] as Nm, self.y[index] as Nm)
    }
}

/// A fixed thing, and how far the full-width aperture's centre must stay from it.
pub(crate) struct Wall<'a> {
    pub solid: &'a Solid,
    pub spacing: f64,
}

/// The nodes and steps that one aperture may use in one tile.
#[derive(Clone)]
pub(crate) struct Tile {
    pub spots: Spots,
    /// A bit for each legal step at full width, then at neck width. Any bit allows a via.
    pub moves: [[u8; RIMMED_AREA]; 2],
    pub nudged: [bool; AREA],
    /// For vias: the nodes that lie under a ball grid, but not amid four balls.
    pub off_site: [bool; AREA],
}

/// What is needed to draw part of a tile.
pub(crate) struct TileInput<'a> {
    pub corner: Point,
    pub pitch: Nm,
    pub walls: Vec<Wall<'a>>,
    pub escape_lines: Vec<EscapeLine>,
    /// How much nearer a necked track may go; zero if there are no necks.
    pub relief: f64,
    pub for_vias: bool,
    /// The ball grids whose via sites its nodes are drawn onto.
    pub ball_grids: Vec<&'a BallGrid>,
    /// Whether a via under those may also stand off a site.
    pub allows_off_site: bool,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Fit {
    Nothing,
    Neck,
    Full,
}

impl Tile {
    /// A tile with nothing near it.
    pub fn open(pitch: Nm) -> Self {
        let home = |line: usize| ((line as Nm - 1) * pitch) as f32;
        let x = std::array::from_fn(|index| home(index % RIMMED_SIDE));
        let y = std::array::from_fn(|index| home(index / RIMMED_SIDE));
        Self {
            spots: Spots { x, y },
            moves: [[u8::MAX; RIMMED_AREA]; 2],
            nudged: [false; AREA],
            off_site: [false; AREA],
        }
    }

    /// Draws the nodes in `area` anew, and the steps between them.
    pub fn draw(&mut self, input: &TileInput, area: Rect) {
        let (columns, rows) = input.lines(area);
        let slack = input.slack(&columns, &rows);
        let safe = input.safe_slack();
        let mut fit = [Fit::Full; RIMMED_AREA];
        let mut tight = [false; RIMMED_AREA];
        let indices = || {
            rows.clone()
                .flat_map(|row| columns.clone().map(move |column| row * RIMMED_SIDE + column))
        };
        for index in indices() {
            let home = input.home(index);
            let on_escape_line = input.onto_escape_line(home).or_else(|| input.onto_via_site(home));
            let (placed, at) =
                on_escape_line.unwrap_or_else(|| input.place(home, f64::from(slack[index])));
            let offset = at - input.corner;
            (self.spots.x[index], self.spots.y[index]) = (offset.x as f32, offset.y as f32);
            fit[index] = placed;
            tight[index] = slack[index] < safe || on_escape_line.is_some();
            let (column, row) =
                ((index % RIMMED_SIDE).wrapping_sub(1), (index / RIMMED_SIDE).wrapping_sub(1));
            if column < SIDE && row < SIDE {
                self.nudged[row * SIDE + column] = at != home && on_escape_line.is_none();
                self.off_site[row * SIDE + column] = on_escape_line.is_none()
                    && input.ball_grids.iter().any(|grid| grid.via_site(home).is_some());
            }
            if input.for_vias {
                self.moves[0][index] = u8::from(placed == Fit::Full);
            }
        }
        if input.for_vias {
            return;
        }
        let mut near = Vec::new();
        for row in rows.clone() {
            input.walls_near_row(row, &mut near);
            for column in columns.clone() {
                let index = row * RIMMED_SIDE + column;
                for (direction, (right, up)) in STEPS.into_iter().enumerate().take(4) {
                    let (to_column, to_row) =
                        (column.wrapping_add_signed(right as isize), row + up as usize);
                    if !columns.contains(&to_column) || to_row >= rows.end {
                        continue;
                    }
                    let next = to_row * RIMMED_SIDE + to_column;
                    let ends = if fit[index] < fit[next] { fit[index] } else { fit[next] };
                    let step = if ends > Fit::Nothing && (tight[index] || tight[next]) {
                        let [a, b] = [index, next].map(|end| input.corner + self.spots.offset(end));
                        input.step_fit(&near, a, b, ends)
                    } else {
                        ends
                    };
                    for (moves, least) in self.moves.iter_mut().zip([Fit::Full, Fit::Neck]) {
                        for (end, bit) in [(index, direction), (next, direction + 4)] {
                            moves[end] = moves[end] & !(1 << bit) | u8::from(step >= least) << bit;
                        }
                    }
                }
            }
        }
    }
}

impl<'a> TileInput<'a> {
    fn home(&self, index: usize) -> Point {
        let line = |line: usize| (line as Nm - 1) * self.pitch;
        self.corner + Point::new(line(index % RIMMED_SIDE), line(index / RIMMED_SIDE))
    }

    fn lines(&self, area: Rect) -> (Range<usize>, Range<usize>) {
        let (min, max, pitch) = (area.min - self.corner, area.max - self.corner, self.pitch as f32);
        (lines(min.x as f32, max.x as f32, pitch), lines(min.y as f32, max.y as f32, pitch))
    }

    /// How much room there is at each node's home, where that is less than a pitch.
    fn slack(&self, columns: &Range<usize>, rows: &Range<usize>) -> [f32; RIMMED_AREA] {
        let mut slack = [f32::MAX; RIMMED_AREA];
        for wall in &self.walls {
            let (across, down) =
                self.lines(wall.solid.bounds().grown(wall.spacing as Nm + self.pitch));
            for row in down.start.max(rows.start)..down.end.min(rows.end) {
                for column in across.start.max(columns.start)..across.end.min(columns.end) {
                    let index = row * RIMMED_SIDE + column;
                    let room = wall.solid.gap_to_point(self.home(index)) - wall.spacing;
                    slack[index] = slack[index].min(room as f32);
                }
            }
        }
        slack
    }

    /// A diagonal step between two nodes with this much slack cannot clip a corner.
    fn safe_slack(&self) -> f32 {
        let bends = self.walls.iter().map(|wall| wall.spacing + wall.solid.radius() as f64);
        let sharpest = bends.fold(1e12, f64::min);
        let pitch = self.pitch as f64;
        ((sharpest * sharpest + pitch * pitch / 2.0).sqrt() - sharpest + 2.0) as f32
    }

    fn place(&self, home: Point, slack: f64) -> (Fit, Point) {
        let limit = self.pitch as f64 * if self.for_vias { VIA_NUDGE } else { TRACK_NUDGE };
        let attempt = |relief: f64| match slack + relief {
            room if room >= -SLACK / 2.0 => Some(home),
            room if room >= -limit => self.nudge(home, relief, limit),
            _ => None,
        };
        let neck = || (self.relief > 0.0).then(|| attempt(self.relief)).flatten();
        let placed =
            attempt(0.0).map(|at| (Fit::Full, at)).or_else(|| neck().map(|at| (Fit::Neck, at)));
        placed.unwrap_or((Fit::Nothing, home))
    }

    #[inline]
    fn onto_escape_line(&self, home: Point) -> Option<(Fit, Point)> {
        let mut feet =
            self.escape_lines.iter().map(|line| nearest_on_segment(home, line.from, line.to));
        let at = feet.find(|foot| foot.distance(home) <= self.pitch as f64 / 2.0)?;
        let clear = |relief: f64| self.tightest(at, relief, -SLACK / 2.0, |_| true).is_none();
        [(Fit::Full, 0.0), (Fit::Neck, self.relief)]
            .into_iter()
            .find(|(_, relief)| clear(*relief))
            .map(|(fit, _)| (fit, at))
    }

    /// Under a ball grid, each site takes the node that is nearest to it.
    #[inline]
    fn onto_via_site(&self, home: Point) -> Option<(Fit, Point)> {
        let site = self.ball_grids.iter().find_map(|grid| grid.via_site(home))?;
        let is_nearest = 2 * (site.x - home.x).abs().max((site.y - home.y).abs()) <= self.pitch;
        if is_nearest && self.tightest(site, 0.0, -SLACK / 2.0, |_| true).is_none() {
            return Some((Fit::Full, site));
        }
        (!self.allows_off_site).then_some((Fit::Nothing, home))
    }

    /// A legal place within `limit` of `home`.
    fn nudge(&self, home: Point, relief: f64, limit: f64) -> Option<Point> {
        const TRIES: usize = 4;
        let margin = self.pitch as f64 * NUDGE_MARGIN;
        let mut at = home;
        for _ in 0..TRIES {
            let Some((wall, room)) = self.tightest(at, relief, -SLACK / 2.0, |_| true) else {
                return Some(at);
            };
            let away = at - wall.solid.nearest_on_core(at);
            if away == Point::default() {
                return None;
            }
            let pushed = |distance: f64| at + away.scaled(distance / away.length());
            let clear = pushed(-room);
            let opposes = |other: &Wall| away.dot(clear - other.solid.nearest_on_core(clear)) < 0.0;
            let channel =
                self.tightest(clear, relief, self.pitch as f64, opposes).map(|(_, width)| width);
            let centred = channel
                .map(|width| pushed(width / 2.0 - room))
                .filter(|at| at.distance(home) <= limit);
            at = centred.unwrap_or_else(|| pushed(margin - room));
            if at.distance(home) > limit {
                return None;
            }
        }
        None
    }

    /// The chosen wall that leaves the least room at `at`, if that is less than `below`.
    #[inline]
    fn tightest(
        &self,
        at: Point,
        relief: f64,
        below: f64,
        chosen: impl Fn(&Wall) -> bool,
    ) -> Option<(&Wall<'a>, f64)> {
        let mut tightest = None;
        let mut least = below;
        for wall in &self.walls {
            if wall.solid.bounds().grown((wall.spacing + below) as Nm + 2).contains(at) {
                let room = wall.solid.gap_to_point(at) - wall.spacing + relief;
                if room < least && chosen(wall) {
                    (tightest, least) = (Some(wall), room);
                }
            }
        }
        tightest.map(|wall| (wall, least))
    }

    fn walls_near_row<'s>(&'s self, row: usize, near: &mut Vec<&'s Wall<'a>>) {
        let y = self.home(row * RIMMED_SIDE).y;
        near.clear();
        near.extend(self.walls.iter().filter(|wall| {
            let zone = wall.solid.bounds().grown(wall.spacing as Nm + self.pitch);
            zone.min.y <= y + self.pitch && y <= zone.max.y
        }));
    }

    #[inline]
    fn step_fit(&self, walls: &[&Wall], a: Point, b: Point, ends: Fit) -> Fit {
        let clear = |relief: f64| {
            !walls.iter().any(|wall| wall.solid.is_within(a, b, wall.spacing - relief - SLACK))
        };
        if ends == Fit::Full && clear(0.0) {
            Fit::Full
        } else if self.relief > 0.0 && clear(self.relief) {
            Fit::Neck
        } else {
            Fit::Nothing
        }
    }
}
