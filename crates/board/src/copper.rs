//! Routed copper: tracks and vias.

use crate::{LayerId, LayerSet, NetId, Nm, Point, Shape};

/// A straight piece of trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Track {
    /// Its net; copper found in the input may have none.
    pub net: Option<NetId>,
    /// Its layer.
    pub layer: LayerId,
    /// One end of the centre line.
    pub from: Point,
    /// The other end.
    pub to: Point,
    /// Its full width.
    pub width: Nm,
    /// Locked copper is never replaced.
    pub locked: bool,
}

impl Track {
    /// The length of the centre line.
    pub fn length(&self) -> f64 {
        self.from.distance(self.to)
    }

    /// The copper, with round ends.
    pub fn shape(&self) -> Shape {
        Shape::Stroke { from: self.from, to: self.to, radius: self.width / 2 }
    }
}

/// A via style's place in [`crate::Rules::via_styles`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ViaStyleId(pub u32);

/// The size and span that many vias share.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ViaStyle {
    /// The input's name for it; empty if the format has none.
    pub name: String,
    /// The diameter of the copper.
    pub diameter: Nm,
    /// The diameter of the hole.
    pub drill: Nm,
    /// The layers that it joins.
    pub layers: LayerSet,
}

/// A plated hole that joins layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Via {
    /// Its net; copper found in the input may have none.
    pub net: Option<NetId>,
    /// Its centre.
    pub at: Point,
    /// Its size and span.
    pub style: ViaStyleId,
    /// Locked copper is never replaced.
    pub locked: bool,
}

/// A set of tracks and vias.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Routing {
    /// The tracks.
    pub tracks: Vec<Track>,
    /// The vias.
    pub vias: Vec<Via>,
}

impl Routing {
    /// The summed length of the tracks.
    pub fn length(&self) -> f64 {
        self.tracks.iter().fold(0.0, |sum, track| sum + track.length())
    }

    /// Adds all of `other`.
    pub fn extend(&mut self, other: &Self) {
        self.tracks.extend(&other.tracks);
        self.vias.extend(&other.vias);
    }
}
