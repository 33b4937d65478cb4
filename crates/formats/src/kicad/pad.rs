//! Pads: their layers, holes and overrides.

use tracelane_board::{
    Bans, JoinOverride, JoinStyle, Kind, LayerSet, MM, Nm, Obstacle, Pad, PadId, PartId, PinType,
    Point, Shape, Tags, Transform,
};

use super::fields::field;
use super::lexer::{number_in, override_in, placement, point, position, string};
use super::mask::PadOpening;
use super::padshape::{anchor, hole_shape, is_drilled_away};
use super::teardrops::switch_on;
use super::{Owner, Reader};
use crate::Result;
use crate::sexpr::Node;

/// What a footprint hands down to its pads.
pub(super) struct Parent {
    pub reference: String,
    placement: Transform,
    clearance: Option<Nm>,
    join_style: Option<u8>,
    mask_margin: Option<Nm>,
    allows_mask_bridges: bool,
}

impl Parent {
    pub fn read(node: Node, owner: &Owner, mask_margin: Option<Nm>) -> Result<Self> {
        let reference = field(node, "Reference").map(string).unwrap_or_default().into();
        Ok(Self {
            reference,
            placement: owner.placement,
            mask_margin,
            allows_mask_bridges: owner.allows_mask_bridges(),
            clearance: override_in(node, "clearance")?,
            join_style: join_style(node),
        })
    }
}

/// How a pad or footprint says that pours join it.
fn join_style(node: Node) -> Option<u8> {
    node.value("zone_connect").and_then(|style| style.parse().ok())
}

fn join_override(node: Node, pad: &Pad, part: &Parent) -> Result<JoinOverride> {
    let named = |style: u8| match style {
        0 => JoinStyle::None,
        2 => JoinStyle::Solid,
        3 if pad.hole.is_none() => JoinStyle::Solid,
        _ => JoinStyle::Thermal,
    };
    let spoke_width =
        override_in(node, "thermal_bridge_width")?.or(override_in(node, "thermal_width")?);
    Ok(JoinOverride {
        style: join_style(node).map(named),
        part_style: part.join_style.map(named),
        gap: override_in(node, "thermal_gap")?,
        spoke_width,
    })
}

impl Reader {
    pub(super) fn read_pad(&mut self, node: Node, part: &Parent) -> Result<()> {
        let (kind, form) = (node.atom(1)?.text(), node.atom(2)?);
        // The position is the footprint's own, but the angle is already the board's.
        let (local, degrees) = position(node)?;
        let at = part.placement.apply(local);
        let to_board = placement(at, degrees);
        let drill = node.find("drill");
        let hole =
            drill.filter(|_| kind.ends_with("thru_hole")).map(hole_shape).transpose()?.flatten();
        let offset = drill
            .and_then(|drill| drill.find("offset"))
            .map(point)
            .transpose()?
            .unwrap_or_default();

        let mut rest = node.find("layers").map_or(LayerSet::NONE, |list| self.layers.set(list));
        // Whatever a plated pad lists, KiCad gives it copper on every layer.
        if kind == "thru_hole" && hole.is_some() {
            rest = self.board.all_layers();
        }
        let mut shapes = Vec::new();
        for layer in node.all("padstack").flat_map(|stack| stack.all("layer")) {
            let layers = self.layers.set(layer) & rest;
            if let Some(form) = layer.find("shape").filter(|_| !layers.is_empty()) {
                let offset = layer.find("offset").map(point).transpose()?.unwrap_or_default();
                shapes.extend(
                    self.copper(layer, form.atom(0)?, offset)?
                        .into_iter()
                        .map(|shape| (layers, shape)),
                );
                rest = rest.without(layers);
            }
        }
        if !rest.is_empty() {
            shapes.splice(
                0..0,
                self.copper(node, form, offset)?.into_iter().map(|shape| (rest, shape)),
            );
        }
        let is_bare = kind == "np_thru_hole";
        if let Some(hole) = hole.as_ref().filter(|_| is_bare) {
            // A zone keeps its clearance even from a pad that is drilled away, unless pad and hole
            // are both round or both oval.
            let is_slot = drill.is_some_and(|drill| drill.has_word("oval"));
            let is_alike = form.text() == if is_slot { "oval" } else { "circle" };
            let kind = Kind::Keepout(Bans { tracks: false, vias: false, pours: true });
            let gone = shapes.extract_if(.., |(_, shape)| is_drilled_away(shape, hole));
            self.board.obstacles.extend(gone.filter(|_| !is_alike).map(|(layers, shape)| {
                Obstacle {
                    name: "the pad of a hole".to_owned(),
                    ..Obstacle::new(kind, shape.transformed(&to_board), layers)
                }
            }));
        }
        let is_centred = shapes.first().is_some_and(|(_, shape)| shape.contains(Point::default()));
        shapes.iter_mut().for_each(|(_, shape)| *shape = shape.transformed(&to_board));
        let hole = hole.map(|hole| hole.transformed(&to_board));

        let clearance = override_in(node, "clearance")?.or(part.clearance);
        let open = node
            .find("layers")
            .filter(|_| !part.allows_mask_bridges)
            .map_or(LayerSet::NONE, |list| self.mask_sides(list));
        let margin = self.mask_margin(node)?.or(part.mask_margin);
        let with_copper = shapes.iter().fold(LayerSet::NONE, |all, (layers, _)| all | *layers);
        let uncovered = if is_bare { open } else { open.without(with_copper) };
        if !uncovered.is_empty() {
            let mut drawn: Vec<Shape> = self
                .copper(node, form, offset)?
                .iter()
                .map(|shape| shape.transformed(&to_board))
                .collect();
            let is_gone =
                |shape: &mut Shape| hole.as_ref().is_some_and(|hole| is_drilled_away(shape, hole));
            let own_margin = if rest.is_empty() { Some(0) } else { margin };
            let gone = drawn.extract_if(.., is_gone);
            self.openings.holes.extend(gone.map(|shape| (shape, uncovered, own_margin)));
            let margin = margin.filter(|_| !with_copper.is_empty()).unwrap_or(0).max(0);
            self.add_drawn_opening(
                node,
                uncovered,
                &drawn.iter().map(|shape| shape.grown(margin)).collect::<Vec<_>>(),
            )?;
        }
        if is_bare || shapes.is_empty() {
            self.add_bare_hole(hole, shapes, clearance);
            return Ok(());
        }
        let net = self.nets.of(node)?;
        let is_round =
            form.text() == "circle" || (form.text() == "custom" && anchor(node) == "circle");
        let is_disc = form.text() != "custom"
            && shapes
                .iter()
                .all(|(_, shape)| shape.with_core(|core| core.iter().all(|&at| at == core[0])));
        let spoke_degrees =
            number_in(node, "thermal_bridge_angle")?.unwrap_or(if is_round { 45.0 } else { 90.0 });
        self.teardrop_switches.push((PadId(self.board.pads.len() as u32), switch_on(node)));
        let mut pad = Pad {
            name: format!("{}.{}", part.reference, string(node.atom(0)?)),
            net,
            centre: if is_centred && hole.is_some() { at } else { to_board.apply(offset) },
            shapes,
            hole,
            clearance,
            spoke_direction: Some(
                Transform::rotation(-degrees - spoke_degrees).apply(Point::new(MM, 0)),
            ),
            axis: (!is_disc).then(|| Transform::rotation(-degrees).apply(Point::new(MM, 0))),
            part: Some(PartId(self.board.parts.len() as u32)),
            pin_type: match node.value("pintype").and_then(|name| name.split('+').next()) {
                Some("power_in") => PinType::PowerIn,
                Some("power_out") => PinType::PowerOut,
                _ => PinType::Other,
            },
            spoke_templates: spoke_templates(node, &Transform::shift(offset).then(&to_board))?,
            die_length: override_in(node, "die_length")?.unwrap_or(0),
            tags: if kind == "connect" { Tags::CONNECTOR } else { Tags::NONE },
            ..Pad::default()
        };
        pad.optional_rings = super::copper::optional_rings(node, pad.layers());
        self.note_rings(node, at, net, pad.optional_rings);
        self.split_undrilled(&mut pad);
        pad.pour_join = join_override(node, &pad, part)?;
        let is_foreign = self
            .board
            .pours
            .iter()
            .any(|pour| pour.net != net && pad.layers().contains(pour.layer));
        if is_foreign
            && node.find("options").and_then(|options| options.value("clearance"))
                == Some("convexhull")
        {
            let parts: Vec<_> = pad.shapes.iter().map(|(_, shape)| shape.clone()).collect();
            self.keep_pours_off(node, &pad.name, &parts, pad.layers())?;
        }
        let parted = self.add_backdrills(node, at, net, pad.layers())?;
        self.part_from_pad(&mut pad, parted, "a pad's backdrilled ring");
        let id = PadId(self.board.pads.len() as u32);
        let die_delay = number_in(node, "die_delay")?;
        self.board.constraints.delays.dies.extend(die_delay.map(|picoseconds| (id, picoseconds)));
        self.openings.pads.push(PadOpening { pad: id, sides: open, margin });
        self.board.pads.push(pad);
        Ok(())
    }

    /// With no hole, a pad joins only the first of its layers. Its other copper is an obstacle of its net.
    fn split_undrilled(&mut self, pad: &mut Pad) {
        let Some(first) = pad.layers().iter().next().filter(|_| pad.hole.is_none()) else { return };
        self.part_from_pad(pad, LayerSet::ALL.without(LayerSet::only(first)), "a pad's far side");
    }

    /// Makes the copper of `pad` on the `parted` layers an obstacle of its net.
    fn part_from_pad(&mut self, pad: &mut Pad, parted: LayerSet, name: &str) {
        if pad.layers().without(parted).is_empty() {
            return;
        }
        for (layers, shape) in pad.shapes.iter_mut().filter(|(layers, _)| layers.intersects(parted))
        {
            self.board.obstacles.push(Obstacle {
                name: name.to_owned(),
                net: pad.net,
                clearance: pad.clearance,
                tags: Tags::OF_PAD,
                ..Obstacle::new(Kind::Graphic, shape.clone(), *layers & parted)
            });
            *layers = layers.without(parted);
        }
        pad.shapes.retain(|(layers, _)| !layers.is_empty());
    }

    /// An unplated hole, with whatever copper is left around it.
    fn add_bare_hole(
        &mut self,
        hole: Option<Shape>,
        copper: Vec<(LayerSet, Shape)>,
        clearance: Option<Nm>,
    ) {
        let obstacle = |name: &str, kind, shape, layers, clearance| Obstacle {
            name: name.to_owned(),
            clearance,
            ..Obstacle::new(kind, shape, layers)
        };
        let rings = copper.into_iter().map(|(layers, shape)| {
            obstacle("the copper round a hole", Kind::Graphic, shape, layers, clearance)
        });
        self.board.obstacles.extend(rings);
        if let Some(hole) = hole {
            // A slot is milled, so KiCad holds it to the edge clearance too.
            if hole.with_core(|ends| ends[0] != ends[1]) {
                let edge = obstacle("a slot", Kind::Edge, hole.clone(), LayerSet::ALL, None);
                self.board.obstacles.push(Obstacle { tags: Tags::SLOT, ..edge });
            }
            self.board.obstacles.push(obstacle(
                "a hole",
                Kind::BareHole,
                hole,
                LayerSet::ALL,
                clearance,
            ));
        }
    }
}

fn spoke_templates(pad: Node, to_board: &Transform) -> Result<Vec<[Point; 2]>> {
    let lines = pad.all("primitives").flat_map(|primitives| primitives.all("gr_vector"));
    lines
        .map(|line| {
            Ok([point(line.require("start")?)?, point(line.require("end")?)?]
                .map(|end| to_board.apply(end)))
        })
        .collect()
}
