//! Rectangles in picometres: reading them and placing them.

use tracelane_board::geometry::ring_edges;
use tracelane_board::{
    Bans, Kind, LayerId, LayerSet, NetId, Nm, Obstacle, Point, Rect, Shape, cut_layers,
};

use super::tokens::{PM_PER_NM, Pm, Tokens};
use crate::{Result, limits};

/// What a layer's name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Level {
    Metal(LayerId),
    /// The cuts above this metal.
    Cut(LayerId),
    /// The plate of a capacitor above this metal, which no via may come nearer to than `spacing`.
    Plate {
        below: LayerId,
        spacing: Nm,
    },
    /// Wells, implants and the like, which wiring never meets.
    Other,
}

/// A rectangle on a layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Figure {
    pub level: Level,
    pub rect: Rect,
    /// The gap that it asks for itself; zero for most.
    pub spacing: Nm,
}

impl Figure {
    pub fn new(level: Level, rect: Rect) -> Self {
        Self { level, rect, spacing: 0 }
    }

    /// Turned about the origin, and then moved by `offset`.
    pub fn placed(self, orientation: Orientation, offset: Point) -> Self {
        Self { rect: orientation.apply(self.rect).shifted(offset), ..self }
    }

    pub fn shifted(self, offset: Point) -> Self {
        Self { rect: self.rect.shifted(offset), ..self }
    }

    pub fn is_metal(&self) -> bool {
        matches!(self.level, Level::Metal(_))
    }

    /// As fixed metal or a fixed cut.
    pub fn conductor(self, net: Option<NetId>) -> Option<Obstacle> {
        let (kind, layers) = match self.level {
            Level::Metal(layer) => (Kind::Graphic, LayerSet::only(layer)),
            Level::Cut(below) => (Kind::PlatedHole, cut_layers(below)),
            Level::Plate { below, spacing } => {
                let spacing = spacing.max(self.spacing);
                return Self { level: Level::Cut(below), spacing, ..self }.conductor(None);
            }
            Level::Other => return None,
        };
        let clearance = (self.spacing > 0).then_some(self.spacing);
        let plain = Obstacle::new(kind, Shape::Rect(nm_rect(self.rect)), layers);
        Some(Obstacle { net, clearance, ..plain })
    }

    /// Its rectangle rounded outwards and inwards, if it is metal with an edge between two nanometres.
    pub fn roundings(self) -> Option<(Rect, Rect)> {
        let Rect { min, max } = self.rect;
        let inner = Rect {
            min: Point::new(nm(min.x), nm(min.y)),
            max: Point::new(-nm(-max.x), -nm(-max.y)),
        };
        let has_area = inner.width() > 0 && inner.height() > 0;
        Some((nm_rect(self.rect), inner))
            .filter(|(outer, _)| self.is_metal() && has_area && *outer != inner)
    }

    pub fn obstruction(self) -> Option<Obstacle> {
        let found = self.conductor(None)?;
        let kind = if self.is_metal() { Kind::Keepout(Bans::ALL) } else { found.kind };
        Some(Obstacle { kind, ..found })
    }
}

/// A size in whole nanometres, rounded up.
pub(super) fn nm(size: Pm) -> Nm {
    (size + PM_PER_NM - 1).div_euclid(PM_PER_NM)
}

/// The smallest rectangle in whole nanometres that holds `rect`.
pub(super) fn nm_rect(rect: Rect) -> Rect {
    Rect {
        min: Point::new(-nm(-rect.min.x), -nm(-rect.min.y)),
        max: Point::new(nm(rect.max.x), nm(rect.max.y)),
    }
}

/// One of the eight ways to lay a cell down: quarter turns anticlockwise, then a flip of x.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Orientation {
    turns: usize,
    flipped: bool,
}

impl Orientation {
    pub fn named(name: &str) -> Option<Self> {
        let place = ["N", "W", "S", "E", "FN", "FW", "FS", "FE"]
            .iter()
            .position(|known| known.eq_ignore_ascii_case(name))?;
        Some(Self { turns: place % 4, flipped: place >= 4 })
    }

    /// `rect` turned about the origin.
    pub fn apply(self, rect: Rect) -> Rect {
        let turn = |point: Point| {
            let turned = (0..self.turns).fold(point, |point, _| Point::new(-point.y, point.x));
            if self.flipped { Point::new(-turned.x, turned.y) } else { turned }
        };
        Rect::spanning(turn(rect.min), turn(rect.max))
    }
}

impl Tokens<'_> {
    /// `x y`, in parentheses or not.
    pub fn point(&mut self) -> Result<Point> {
        let bracketed = self.accept("(");
        let point = Point::new(self.coordinate()?, self.coordinate()?);
        if bracketed {
            self.expect(")")?;
        }
        Ok(point)
    }

    pub fn rect(&mut self) -> Result<Rect> {
        Ok(Rect::spanning(self.point()?, self.point()?))
    }

    /// `( x y [extension] )`, where `*` repeats a coordinate of `last`.
    pub fn next_point(&mut self, last: Option<Point>) -> Result<(Point, Option<Pm>)> {
        self.expect("(")?;
        let mut part = |last: Option<Pm>| match last {
            Some(last) if self.accept("*") => Ok(last),
            _ => self.coordinate(),
        };
        let point = Point::new(part(last.map(|last| last.x))?, part(last.map(|last| last.y))?);
        let extension = if self.peek() == ")" { None } else { Some(self.size()?) };
        self.expect(")")?;
        Ok((point, extension))
    }

    /// One or more points, as LEF or DEF writes them.
    pub fn points(&mut self) -> Result<Vec<Point>> {
        let mut points = vec![self.point()?];
        while self.peek() == "(" || self.is_at_number() {
            let last = points.last().copied();
            points.push(if self.peek() == "(" { self.next_point(last)?.0 } else { self.point()? });
            if points.len() > limits::CHIP_POLYGON {
                return Err(self.error(format!(
                    "a shape is past the limit of {} points",
                    limits::CHIP_POLYGON
                )));
            }
        }
        Ok(points)
    }

    /// A length in whole nanometres, rounded up.
    pub fn nm(&mut self) -> Result<Nm> {
        self.size().map(nm)
    }

    /// The rectangles of a `RECT` or `POLYGON`, whose keyword has been taken.
    pub fn rects(&mut self, keyword: &str) -> Result<Vec<Rect>> {
        if keyword == "RECT" {
            return Ok(vec![self.rect()?]);
        }
        match &self.points()?[..] {
            [_] | [_, _] => Err(self.error("a POLYGON needs at least three points")),
            ring => Ok(strips(ring)),
        }
    }

    /// Mask colours matter only to double patterning, which is not honoured.
    pub fn skip_mask(&mut self) -> Result<()> {
        let mut ahead = *self;
        ahead.accept("+");
        if ahead.accept("MASK") {
            ahead.number()?;
            *self = ahead;
        }
        Ok(())
    }

    /// The offsets of `DO columns BY rows STEP x y`, or just no offset if that does not follow.
    pub fn repeats(&mut self) -> Result<Vec<Point>> {
        if !self.accept("DO") {
            return Ok(vec![Point::default()]);
        }
        let columns = self.count(limits::CHIP_ARRAY)?;
        self.expect("BY")?;
        let rows = self.count(limits::CHIP_ARRAY / columns)?;
        self.expect("STEP")?;
        let step = self.point()?;
        self.array([columns, rows], step)
    }

    pub fn array(&self, [columns, rows]: [usize; 2], step: Point) -> Result<Vec<Point>> {
        if (step.x.abs() * (columns as Pm - 1)).max(step.y.abs() * (rows as Pm - 1))
            > limits::CHIP_LENGTH * PM_PER_NM
        {
            return Err(self.error("this array is past the limit of 100 mm"));
        }
        let places =
            (0..rows as Pm).flat_map(|row| (0..columns as Pm).map(move |column| (column, row)));
        Ok(places.map(|(column, row)| Point::new(column * step.x, row * step.y)).collect())
    }

    pub fn orientation(&mut self) -> Result<Orientation> {
        Orientation::named(self.word()?)
            .ok_or_else(|| self.unexpected("an orientation, such as N or FS"))
    }
}

/// Level strips that cover a polygon: exactly if its sides are upright or level, else generously.
fn strips(ring: &[Point]) -> Vec<Rect> {
    let mut levels: Vec<Pm> = ring.iter().map(|point| point.y).collect();
    levels.sort_unstable();
    levels.dedup();
    let mut rects: Vec<Rect> = Vec::new();
    let mut open = Vec::new();
    for strip in levels.windows(2) {
        let crossing =
            ring_edges(ring).filter(|(a, b)| a.y.min(b.y) <= strip[0] && strip[1] <= a.y.max(b.y));
        let x_at =
            |a: Point, b: Point, y: Pm| a.towards(b, (y - a.y) as f64 / (b.y - a.y) as f64).x;
        let mut sides: Vec<_> =
            crossing.map(|(a, b)| [x_at(a, b, strip[0]), x_at(a, b, strip[1])]).collect();
        sides.sort_unstable_by_key(|side| side[0] + side[1]);
        let below = std::mem::take(&mut open);
        for pair in sides.chunks_exact(2) {
            let (left, right) = (pair[0][0].min(pair[0][1]), pair[1][0].max(pair[1][1]));
            let continued = below
                .iter()
                .copied()
                .find(|&id: &usize| (rects[id].min.x, rects[id].max.x) == (left, right));
            let id = continued.unwrap_or_else(|| {
                rects.push(Rect::spanning(Point::new(left, strip[0]), Point::new(right, strip[1])));
                rects.len() - 1
            });
            rects[id].max.y = strip[1];
            open.push(id);
        }
    }
    rects
}

/// The metal of a straight wire whose ends reach `extensions` past its points.
pub(super) fn wire_rect(ends: [Point; 2], width: Pm, extensions: [Pm; 2]) -> Rect {
    let level = ends[0].y == ends[1].y;
    let [low, high] = if ends[0] <= ends[1] { extensions } else { [extensions[1], extensions[0]] };
    let reach =
        |along: Pm| if level { Point::new(along, width / 2) } else { Point::new(width / 2, along) };
    let line = Rect::spanning(ends[0], ends[1]);
    Rect { min: line.min - reach(low), max: line.max + reach(high) }
}
