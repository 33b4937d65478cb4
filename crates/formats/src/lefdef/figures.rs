//! Rectangles in picometres: reading them, placing them, and making vias of them.

use tracelane_board::geometry::ring_edges;
use tracelane_board::{LayerId, Nm, Point, Rect};

use super::layers::Stack;
use super::tokens::{PM_PER_NM, Pm, Tokens};
use crate::{Result, limits};

/// What a layer's name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Level {
    Metal(LayerId),
    /// The cuts above this metal.
    Cut(LayerId),
    /// Wells, implants and the like, which wiring never meets.
    Other,
}

pub(super) type Figure = (Level, Rect);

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
        let place =
            ["N", "W", "S", "E", "FN", "FW", "FS", "FE"].iter().position(|&known| known == name)?;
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

    /// The rectangles of a `RECT` or `POLYGON`, whose keyword has been taken.
    pub fn rects(&mut self, keyword: &str) -> Result<Vec<Rect>> {
        if keyword == "RECT" { Ok(vec![self.rect()?]) } else { Ok(strips(&self.points()?)) }
    }

    /// Mask colours matter only to double patterning, which is not honoured.
    pub fn skip_mask(&mut self) -> Result<()> {
        let mut ahead = *self;
        ahead.accept("+");
        if ahead.accept("MASK") {
            ahead.word()?;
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

    fn array(&self, [columns, rows]: [usize; 2], step: Point) -> Result<Vec<Point>> {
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

/// A via that is given by the numbers of a `VIARULE`, not by its rectangles.
#[derive(Default)]
pub(super) struct GeneratedVia {
    levels: Option<[Level; 3]>,
    cut: Point,
    gap: Point,
    enclosures: [Point; 2],
    offsets: [Point; 2],
    origin: Point,
    counts: Option<[usize; 2]>,
}

impl GeneratedVia {
    /// Reads what follows `keyword`, if it is one of a generated via's. A `PATTERN` that leaves
    /// cuts out is not, so such a via counts as full.
    pub fn read(&mut self, keyword: &str, tokens: &mut Tokens, stack: &Stack) -> Result<()> {
        match keyword {
            "LAYERS" => {
                self.levels =
                    Some([stack.level(tokens)?, stack.level(tokens)?, stack.level(tokens)?])
            }
            "CUTSIZE" => self.cut = Point::new(tokens.size()?, tokens.size()?),
            "CUTSPACING" => self.gap = Point::new(tokens.size()?, tokens.size()?),
            "ENCLOSURE" => self.enclosures = [tokens.point()?, tokens.point()?],
            "OFFSET" => self.offsets = [tokens.point()?, tokens.point()?],
            "ORIGIN" => self.origin = tokens.point()?,
            "ROWCOL" => {
                let rows = tokens.count(limits::CHIP_ARRAY)?;
                self.counts = Some([tokens.count(limits::CHIP_ARRAY / rows)?, rows]);
            }
            _ => {}
        }
        Ok(())
    }

    pub fn figures(&self, tokens: &Tokens) -> Result<Vec<Figure>> {
        let Some([bottom, cut, top]) = self.levels else { return Ok(Vec::new()) };
        let places = tokens.array(self.counts.unwrap_or([1, 1]), self.cut + self.gap)?;
        let size = places[places.len() - 1] + self.cut;
        let corner = self.origin - size.scaled(0.5);
        let metal = [(bottom, 0), (top, 1)].map(|(level, side)| {
            let (enclosure, offset) = (self.enclosures[side], self.offsets[side]);
            (level, Rect::spanning(corner - enclosure, corner + size + enclosure).shifted(offset))
        });
        let first_cut = Rect::spanning(corner, corner + self.cut);
        Ok(metal
            .into_iter()
            .chain(places.into_iter().map(|place| (cut, first_cut.shifted(place))))
            .collect())
    }
}
