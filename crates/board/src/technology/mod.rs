//! What a chip has and a circuit board has not: tracks, rectangular vias and layer rules.
//!
//! A chip is a [`crate::Board`] whose shapes are all rectangles. A cut is a
//! [`crate::Kind::PlatedHole`] on the two metals that it joins, and an obstruction is a keepout.

mod antenna;
mod cut;
mod diode;
pub mod manhattan;
mod metal;
mod non_default;

use std::collections::BTreeMap;

pub use antenna::{AntennaLimit, AntennaRules, InnerAntenna, PinAreas};
pub use cut::{AdjacentCuts, ArraySpacing, CutClass, CutRules, Enclosure, EndEnclosure, Facing};
pub use diode::{Diode, DiodeCell, Diodes, FreeSites};
pub use metal::{
    CornerSpacing, EndKeepout, EndOfLine, Metal, MinCuts, MinStep, StepKind, WideSpacing,
};
pub use non_default::{NetRule, NonDefaultRule, WireRule};

use crate::{LayerId, LayerSet, NetId, Nm, Point, Rect, Track};

/// The process that a chip is made in, and the tracks that its floor plan lays out.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Technology {
    /// The rules of each of [`crate::Board::layers`], from the bottom up.
    pub metals: Vec<Metal>,
    /// The shapes of each of [`crate::Rules::via_styles`].
    pub vias: Vec<ViaShapes>,
    /// Limits on vias that stand on top of each other.
    pub via_stacks: Vec<ViaStack>,
    /// New coordinates are multiples of this.
    pub grid: Nm,
    /// The nets that have a non-default rule.
    pub net_rules: BTreeMap<NetId, NetRule>,
    /// What lies behind each of [`crate::Board::pads`].
    pub pin_areas: Vec<PinAreas>,
    /// For each net that asks for a shield, the net that should run on both sides of it.
    pub shields: BTreeMap<NetId, NetId>,
    /// Antenna diodes, and room for them.
    pub diodes: Diodes,
    /// For each fixed rectangle of a net that was rounded outwards to whole nanometres, the same
    /// rounded inwards. Only that is surely metal.
    pub inner_rects: BTreeMap<Rect, Rect>,
}

/// How many vias may stand on top of each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ViaStack {
    /// The limit.
    pub most: usize,
    /// The metals below the cuts that count.
    pub layers: LayerSet,
}

impl Technology {
    /// The part of a fixed rectangle that is surely metal.
    #[inline]
    pub fn inner_rect(&self, rect: Rect) -> Rect {
        self.inner_rects.get(&rect).copied().unwrap_or(rect)
    }

    /// How far a wire of `net` must reach past a via; zero if half its width is enough.
    #[inline]
    pub fn wire_extension(&self, net: Option<NetId>, layer: LayerId) -> Nm {
        let rule = net.and_then(|net| self.net_rules.get(&net));
        rule.map_or(0, |rule| rule.on(layer).extension)
            .max(self.metals[layer.index()].wire_extension)
    }

    /// Whether any wire must reach further past a via than half its width.
    pub fn extends_wires(&self) -> bool {
        let mut rules = self.net_rules.values().flat_map(|net| &net.rule.layers);
        self.metals.iter().any(|metal| metal.wire_extension > 0)
            || rules.any(|rule| rule.extension > 0)
    }

    /// The gap that a rectangle of `net`'s wiring asks for itself; zero for most.
    #[inline]
    pub fn own_spacing(&self, net: Option<NetId>, layer: LayerId, rect: Rect) -> Nm {
        net.and_then(|net| self.net_rules.get(&net)).map_or(0, |rule| rule.spacing(layer, rect))
    }

    /// Whether a via's own metal encloses each of its cuts as the rules ask.
    pub fn encloses(&self, via: &ViaShapes) -> bool {
        via.cuts.iter().all(|&(below, cut)| {
            [0, 1].into_iter().all(|side| {
                let metal = via.metal.iter().filter(|(on, _)| on.index() == below.index() + side);
                let metal: Vec<Rect> = metal.map(|&(_, rect)| rect).collect();
                self.metals[below.index()].cut.is_enclosed(cut, side, &metal)
            })
        })
    }
}

/// The rectangles of a via, about its origin.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ViaShapes {
    /// Its metal.
    pub metal: Vec<(LayerId, Rect)>,
    /// Its cuts, each with the metal below it.
    pub cuts: Vec<(LayerId, Rect)>,
    /// Whether any net may use it in new wiring.
    pub is_for_signals: bool,
}

impl ViaShapes {
    /// The lower of its two layers, if it joins just two that are neighbours.
    pub fn lower_layer(&self) -> Option<LayerId> {
        let below = self.cuts.first()?.0;
        let layers: LayerSet = self.metal.iter().map(|&(layer, _)| layer).collect();
        (layers == cut_layers(below)).then_some(below)
    }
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
