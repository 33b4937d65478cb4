//! A uniform spatial index.

use std::ops::RangeInclusive;

use tracelane_board::{Nm, Point, Rect};

/// Square bins over an area, each holding the things that come near it.
#[derive(Clone)]
pub(crate) struct Bins<T> {
    pub layout: Layout,
    bins: Vec<Vec<T>>,
}

/// Where the bins lie. Places beyond the area belong to the bins on its rim.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    origin: Point,
    per_nm: f64,
    size: Nm,
    columns: usize,
    rows: usize,
}

impl Layout {
    pub fn new(area: Rect, size: Nm) -> Self {
        let count = |length: Nm| (length / size) as usize + 1;
        let (columns, rows) = (count(area.width()), count(area.height()));
        Self { origin: area.min, per_nm: 1.0 / size as f64, size, columns, rows }
    }

    pub fn len(&self) -> usize {
        self.columns * self.rows
    }

    #[inline]
    fn span(&self, from: Nm, to: Nm, count: usize) -> RangeInclusive<usize> {
        let bin =
            |offset: Nm| (((offset as f64 + 0.5) * self.per_nm) as i64).clamp(0, count as i64 - 1);
        bin(from) as usize..=bin(to) as usize
    }

    /// The bins that `area` touches.
    #[inline]
    pub fn over(&self, area: Rect) -> impl Iterator<Item = usize> + use<> {
        let (min, max, stride) = (area.min - self.origin, area.max - self.origin, self.columns);
        let columns = self.span(min.x, max.x, self.columns);
        let rows = self.span(min.y, max.y, self.rows);
        rows.flat_map(move |row| row * stride + columns.start()..row * stride + columns.end() + 1)
    }

    /// The bins within `margin` of the segment `a`-`b`.
    #[inline]
    pub fn along(&self, a: Point, b: Point, margin: Nm) -> impl Iterator<Item = usize> + use<> {
        let layout = *self;
        let (a, b) = (a - self.origin, b - self.origin);
        let (low, high) = if a.y <= b.y { (a, b) } else { (b, a) };
        let slope = (high.x - low.x) as f64 / (high.y - low.y).max(1) as f64;
        self.span(low.y - margin, high.y + margin, self.rows).flat_map(move |row| {
            let x_at = |y: Nm| low.x + (slope * (y - low.y) as f64) as Nm;
            let (bottom, top) =
                (row as Nm * layout.size - margin, (row as Nm + 1) * layout.size + margin);
            let enters = if row == 0 || bottom <= low.y { low.x } else { x_at(bottom) };
            let leaves = if row + 1 == layout.rows || top >= high.y { high.x } else { x_at(top) };
            let (left, right) = (enters.min(leaves) - margin, enters.max(leaves) + margin);
            let columns = layout.span(left, right, layout.columns);
            row * layout.columns + columns.start()..row * layout.columns + columns.end() + 1
        })
    }
}

impl<T: Copy> Bins<T> {
    pub fn new(layout: Layout) -> Self {
        Self { layout, bins: vec![Vec::new(); layout.len()] }
    }

    pub fn insert(&mut self, bins: impl Iterator<Item = usize>, thing: T) {
        bins.for_each(|bin| self.bins[bin].push(thing));
    }

    pub fn remove(&mut self, bins: impl Iterator<Item = usize>, unwanted: impl Fn(&T) -> bool) {
        bins.for_each(|bin| self.bins[bin].retain(|thing| !unwanted(thing)));
    }

    #[inline]
    pub fn bin(&self, bin: usize) -> &[T] {
        &self.bins[bin]
    }

    /// What comes near `area`, perhaps more than once.
    #[inline]
    pub fn over(&self, area: Rect) -> impl Iterator<Item = &T> {
        self.layout.over(area).flat_map(|bin| &self.bins[bin])
    }

    /// What comes within `margin` of the segment `a`-`b`, perhaps more than once.
    #[inline]
    pub fn along(&self, a: Point, b: Point, margin: Nm) -> impl Iterator<Item = &T> {
        self.layout.along(a, b, margin).flat_map(|bin| &self.bins[bin])
    }
}
