//! What a chip has and a circuit board has not: tracks, rectangular vias and layer rules.
//!
//! A chip is a [`crate::Board`] whose shapes are all rectangles. A cut is a
//! [`crate::Kind::PlatedHole`] on the two metals that it joins, and an obstruction is a keepout.

use crate::{LayerId, LayerSet, NetId, Nm, Point, Rect, Track};

/// The process that a chip is made in, and the tracks that its floor plan lays out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Technology {
    /// The rules of each of [`crate::Board::layers`], from the bottom up.
    pub metals: Vec<Metal>,
    /// The shapes of each of [`crate::Rules::via_styles`].
    pub vias: Vec<ViaShapes>,
    /// New coordinates are multiples of this.
    pub grid: Nm,
}

/// One routing layer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Metal {
    /// Whether wires prefer to run along x.
    pub horizontal: bool,
    /// The width of a wire.
    pub width: Nm,
    /// Where wires in the preferred direction run, in rising order.
    pub tracks: Vec<Nm>,
    /// The least gap between any two shapes.
    pub spacing: Nm,
    /// Larger gaps beside wide shapes.
    pub wide_spacing: Vec<WideSpacing>,
    /// Larger gaps in front of narrow ends.
    pub end_of_line: Vec<EndOfLine>,
    /// The least area of a connected shape, in square nanometres.
    pub min_area: i64,
    /// The least gap between the cuts that lead up from this layer.
    pub cut_spacing: Nm,
}

/// One cell of a parallel-run spacing table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WideSpacing {
    /// It holds if the wider shape is wider than this,
    pub width: Nm,
    /// and the two run side by side for longer than this.
    pub run: Nm,
    /// The gap.
    pub spacing: Nm,
}

/// A box in front of a narrow end, which other metal must stay out of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EndOfLine {
    /// An end counts if it is narrower than this.
    pub width: Nm,
    /// How far the box reaches ahead.
    pub spacing: Nm,
    /// How far it reaches past either side.
    pub within: Nm,
}

impl Metal {
    /// The gap between shapes that run side by side for `run`, the wider being `width` wide.
    #[inline]
    pub fn spacing_for(&self, width: Nm, run: Nm) -> Nm {
        let cells = self.wide_spacing.iter().filter(|cell| width > cell.width && run > cell.run);
        cells.fold(self.spacing, |gap, cell| gap.max(cell.spacing))
    }

    /// No rule lets a shape this wide bear on a narrower one that is further away.
    #[inline]
    pub fn reach(&self, width: Nm) -> Nm {
        let ends = self.end_of_line.iter().map(|rule| rule.spacing.max(rule.within));
        ends.fold(self.spacing_for(width, Nm::MAX), Nm::max)
    }
}

/// The rectangles of a via, about its origin.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ViaShapes {
    /// Its metal.
    pub metal: Vec<(LayerId, Rect)>,
    /// Its cuts, each with the metal below it.
    pub cuts: Vec<(LayerId, Rect)>,
    /// Whether new wiring can name it: it is defined as it stands, not turned where it is used.
    pub is_named: bool,
}

/// The two metals that a cut above `below` joins.
pub fn cut_layers(below: LayerId) -> LayerSet {
    LayerSet::span(below, LayerId(below.0 + 1))
}

impl Track {
    /// The metal of a chip's wire, whose square ends reach half its width past its points.
    #[inline]
    pub fn rect(&self) -> Rect {
        let line = Rect::spanning(self.from, self.to);
        let (low, high) = (self.width / 2, self.width - self.width / 2);
        Rect { min: line.min - Point::new(low, low), max: line.max + Point::new(high, high) }
    }

    /// The wire whose [`Track::rect`] is `rect`.
    pub fn filling(rect: Rect, net: Option<NetId>, layer: LayerId) -> Self {
        let width = rect.width().min(rect.height());
        let (low, high) = (width / 2, width - width / 2);
        let (from, to) = (rect.min + Point::new(low, low), rect.max - Point::new(high, high));
        Self { net, layer, from, to, width, locked: false }
    }
}
