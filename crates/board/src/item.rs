//! The board as a flat list of shapes, which is how the checker and the router both see it.

use crate::geometry::ring_edges;
use crate::{
    Board, ClassId, LayerSet, NetId, Nm, PadId, Routing, Shape, Technology, ViaShapes, cut_layers,
};

/// What a keepout forbids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bans {
    /// No tracks.
    pub tracks: bool,
    /// No vias.
    pub vias: bool,
    /// No pour fill.
    pub pours: bool,
}

impl Bans {
    /// No copper of any kind.
    pub const ALL: Self = Self { tracks: true, vias: true, pours: true };
}

/// What a shape is, as far as the rules care.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A track.
    Track,
    /// The copper of a via.
    Via,
    /// A pad on one layer.
    SurfacePad,
    /// The copper of a drilled pad.
    ThroughPad,
    /// Copper text or drawing.
    Graphic,
    /// The fill of a pour.
    Pour,
    /// The hole of a via or pad.
    PlatedHole,
    /// An unplated hole or slot.
    BareHole,
    /// The centre line of the board's edge.
    Edge,
    /// A rule area.
    Keepout(Bans),
}

impl Kind {
    /// Whether it conducts.
    #[inline]
    pub fn is_copper(self) -> bool {
        !matches!(self, Self::PlatedHole | Self::BareHole | Self::Edge | Self::Keepout(_))
    }

    /// Whether it is drilled.
    #[inline]
    pub fn is_hole(self) -> bool {
        matches!(self, Self::PlatedHole | Self::BareHole)
    }
}

/// One side of a clearance question.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Party {
    /// What it is.
    pub kind: Kind,
    /// Its net.
    pub net: Option<NetId>,
    /// Its net's class, or the default class.
    pub class: ClassId,
    /// Replaces the class clearance.
    pub clearance: Option<Nm>,
    /// Its place in [`crate::Rules::net_ties`].
    pub tie: Option<u32>,
}

/// Where an item came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Origin {
    /// A pad's copper or hole.
    Pad(PadId),
    /// A place in [`Board::obstacles`].
    Obstacle(u32),
    /// A side of [`Board::outline`].
    Outline,
    /// A place among the tracks of the routing that was flattened.
    Track(u32),
    /// A place among the vias of the routing that was flattened.
    Via(u32),
}

/// A shape, with all that the rules need to know about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    /// Its shape.
    pub shape: Shape,
    /// The layers that it is on.
    pub layers: LayerSet,
    /// What it is and whose.
    pub party: Party,
    /// Where it came from.
    pub origin: Origin,
}

impl Board {
    /// Something of `kind` on `net`, with no overrides.
    pub fn party(&self, kind: Kind, net: Option<NetId>) -> Party {
        let class = net.map_or(ClassId::DEFAULT, |net| self.nets[net.index()].class);
        Party { kind, net, class, clearance: None, tie: None }
    }

    /// Pads, holes, obstacles and edges. [`Board::existing`] is not among them.
    pub fn fixed_items(&self) -> Vec<Item> {
        let mut items = Vec::new();
        let all = self.all_layers();
        for (pad, id) in self.pads.iter().zip(0..) {
            let copper = pad.shapes.iter().map(|(layers, shape)| (pad.kind(), *layers, shape));
            let hole = pad.hole.iter().map(|shape| (Kind::PlatedHole, all, shape));
            items.extend(copper.chain(hole).map(|(kind, layers, shape)| Item {
                shape: shape.clone(),
                layers,
                party: Party {
                    clearance: pad.clearance,
                    tie: pad.tie,
                    ..self.party(kind, pad.net)
                },
                origin: Origin::Pad(PadId(id)),
            }));
        }
        items.extend(self.obstacles.iter().zip(0..).map(|(obstacle, id)| Item {
            shape: obstacle.shape.clone(),
            layers: obstacle.layers & all,
            party: Party {
                clearance: obstacle.clearance,
                tie: obstacle.tie,
                ..self.party(obstacle.kind, obstacle.net)
            },
            origin: Origin::Obstacle(id),
        }));
        items.extend(self.outline.iter().flat_map(|ring| ring_edges(ring)).map(|(from, to)| {
            Item {
                shape: Shape::Stroke { from, to, radius: 0 },
                layers: all,
                party: self.party(Kind::Edge, None),
                origin: Origin::Outline,
            }
        }));
        items
    }

    /// The tracks of `routing`, then each via's copper and hole.
    pub fn routed_items(&self, routing: &Routing) -> Vec<Item> {
        if let Some(technology) = &self.technology {
            return self.chip_items(technology, routing);
        }
        let tracks = routing.tracks.iter().zip(0..).map(|(track, id)| Item {
            shape: track.shape(),
            layers: LayerSet::only(track.layer),
            party: self.party(Kind::Track, track.net),
            origin: Origin::Track(id),
        });
        let vias = routing.vias.iter().zip(0..).flat_map(|(via, id)| {
            let style = self.rules.via_style(via.style);
            [(Kind::Via, style.diameter), (Kind::PlatedHole, style.drill)].map(|(kind, size)| {
                Item {
                    shape: Shape::disc(via.at, size / 2),
                    layers: style.layers & self.all_layers(),
                    party: self.party(kind, via.net),
                    origin: Origin::Via(id),
                }
            })
        });
        tracks.chain(vias).collect()
    }

    fn chip_items(&self, technology: &Technology, routing: &Routing) -> Vec<Item> {
        let item = |rect, layers, kind, net, origin| Item {
            shape: Shape::Rect(rect),
            layers,
            party: self.party(kind, net),
            origin,
        };
        let tracks = routing.tracks.iter().zip(0..).map(|(track, id)| {
            item(
                track.rect(),
                LayerSet::only(track.layer),
                Kind::Track,
                track.net,
                Origin::Track(id),
            )
        });
        let vias = routing.vias.iter().zip(0..).flat_map(|(via, id)| {
            let ViaShapes { metal, cuts, .. } = &technology.vias[via.style.0 as usize];
            let metal = metal.iter().map(|&(on, rect)| (rect, LayerSet::only(on), Kind::Via));
            let cuts = cuts.iter().map(|&(on, rect)| (rect, cut_layers(on), Kind::PlatedHole));
            metal.chain(cuts).map(move |(rect, layers, kind)| {
                item(rect.shifted(via.at), layers, kind, via.net, Origin::Via(id))
            })
        });
        tracks.chain(vias).collect()
    }
}
