//! Zones: copper pours and rule areas. Their corners are the board's, even inside a footprint.

use std::collections::BTreeMap;

use tracelane_board::geometry::{arc_points, ring_edges};
use tracelane_board::{
    Bans, Hatch, Kind, LayerId, LayerSet, MM, Nm, PadJoin, Point, Pour, Rect, Shape, Tags,
    Transform, UM,
};

use super::Reader;
use super::drawing::Path;
use super::fields::is_teardrop;
use super::lexer::{number_in, size_in};
use super::rules::NamedArea;
use crate::rings::{CURVE_TOLERANCE, area_less, untangled};
use crate::sexpr::Node;
use crate::{Result, limits};

/// KiCad's gap and spoke width for a thermal relief that states none.
const DEFAULT_THERMAL: Nm = 500 * UM;
const DEFAULT_CLEARANCE: Nm = 500 * UM;
const DEFAULT_MIN_WIDTH: Nm = 250 * UM;
/// Every chord of a rounded corner slows the fill.
const SMOOTHING_TOLERANCE: Nm = 10 * UM;

impl Reader {
    pub(super) fn read_zone(&mut self, node: Node) -> Result<()> {
        let lists = node.all("layer").chain(node.all("layers"));
        let layers = lists.fold(LayerSet::NONE, |all, list| all | self.layers.set(list));
        let mask = node
            .all("layer")
            .chain(node.all("layers"))
            .fold(LayerSet::NONE, |all, list| all | self.mask_sides(list));
        if (layers | mask).is_empty() || is_teardrop(node) {
            return Ok(());
        }
        let (mut rings, mut is_curved) = (Vec::new(), false);
        for polygon in node.all("polygon") {
            let mut ring = Path::listed(polygon, &Transform::IDENTITY)?.flattened(|arc| {
                is_curved = true;
                arc.chords(CURVE_TOLERANCE)
            });
            self.corners.add(ring.len() * layers.len()).map_err(|cause| node.error(cause))?;
            ring.truncate(ring.len() - usize::from(ring.len() > 1 && ring.first() == ring.last()));
            rings.extend((ring.len() >= 3).then_some(ring));
        }
        if rings.len() > limits::WINDOWS {
            return Err(
                node.error(format!("this zone is past the limit of {} cut-outs", limits::WINDOWS))
            );
        }
        if !rings.is_empty() {
            let [name, uuid] =
                ["name", "uuid"].map(|keyword| node.value(keyword).unwrap_or_default().to_owned());
            self.areas.push(NamedArea { name, uuid, layers, rings: rings.clone() });
        }
        match node.find("keepout") {
            _ if rings.is_empty() => Ok(()),
            Some(keepout) => self.add_rule_area(
                keepout,
                &rings,
                if is_curved { CURVE_TOLERANCE } else { 0 },
                layers,
            ),
            None => {
                if !mask.is_empty() {
                    self.add_drawn_opening(node, mask, &area_less(&rings[0], &rings[1..], 0))?;
                }
                let first = self.board.pours.len();
                self.add_pours(node, rings, layers)?;
                self.note_zone(node, first..self.board.pours.len())
            }
        }
    }

    fn add_rule_area(
        &mut self,
        keepout: Node,
        rings: &[Vec<Point>],
        radius: Nm,
        layers: LayerSet,
    ) -> Result<()> {
        let [tracks, vias, pours] =
            ["tracks", "vias", "copperpour"].map(|what| keepout.value(what) == Some("not_allowed"));
        if (tracks || vias || pours) && !layers.is_empty() {
            let shapes = area_less(&rings[0], &rings[1..], radius);
            let first = self.board.obstacles.len();
            self.add_obstacles(
                keepout,
                "a rule area",
                Kind::Keepout(Bans { tracks, vias, pours }),
                shapes,
                layers,
                None,
            )?;
            self.board.obstacles[first..].iter_mut().for_each(|area| area.clearance = Some(0));
        }
        Ok(())
    }

    /// KiCad's filler keeps clear of a whole text, and of the hull of some custom pads, not of each
    /// of their `parts`. One box around them all stands for that.
    pub(super) fn keep_pours_off(
        &mut self,
        node: Node,
        name: &str,
        parts: &[Shape],
        layers: LayerSet,
    ) -> Result<()> {
        let pours = self.board.pours.iter().filter(|pour| layers.contains(pour.layer));
        let Some((first, gap)) = parts.first().zip(pours.map(|pour| pour.clearance).max()) else {
            return Ok(());
        };
        let side = first
            .with_core(|core| if core.len() == 4 { core[1] - core[0] } else { Point::new(1, 0) });
        let degrees = libm::atan2(side.y as f64, side.x as f64).to_degrees();
        let upright =
            parts.iter().map(|part| part.transformed(&Transform::rotation(-degrees)).bounds());
        // The filler's gap has square corners, which reach this much further than round ones.
        let hull = upright.reduce(Rect::union).map(|hull| Shape::Rect(hull.grown(gap * 3 / 10)));
        let hull = Vec::from_iter(hull.map(|hull| hull.transformed(&Transform::rotation(degrees))));
        let kind = Kind::Keepout(Bans { tracks: false, vias: false, pours: true });
        self.add_obstacles(node, name, kind, hull, layers, None)
    }

    fn add_pours(
        &mut self,
        node: Node,
        mut outline: Vec<Vec<Point>>,
        layers: LayerSet,
    ) -> Result<()> {
        let (fill, connect) =
            (node.find("fill").unwrap_or(node), node.find("connect_pads").unwrap_or(node));
        if let (Some(style @ ("chamfer" | "fillet")), Some(size)) =
            (fill.value("smoothing"), size_in(fill, "radius")?)
        {
            outline[0] = smoothed(&outline[0], size, style == "fillet");
            self.corners.add(outline[0].len() * layers.len()).map_err(|cause| node.error(cause))?;
        }
        let outer = untangled(outline.remove(0));
        outline.splice(..0, outer);
        let thermal = PadJoin::Thermal {
            gap: size_in(fill, "thermal_gap")?.unwrap_or(DEFAULT_THERMAL),
            spoke_width: size_in(fill, "thermal_bridge_width")?.unwrap_or(DEFAULT_THERMAL),
        };
        let (through_pads, surface_pads) = match node.value("connect_pads") {
            Some("no") => (PadJoin::None, PadJoin::None),
            Some("yes") => (PadJoin::Solid, PadJoin::Solid),
            Some("thru_hole_only") => (thermal, PadJoin::Solid),
            _ => (thermal, thermal),
        };
        let pour = Pour {
            net: self.nets.of(node)?,
            layer: Default::default(),
            outline,
            priority: number_in(node, "priority")?.unwrap_or(0.0) as u32,
            clearance: size_in(connect, "clearance")?.unwrap_or(DEFAULT_CLEARANCE),
            min_width: size_in(node, "min_thickness")?.unwrap_or(DEFAULT_MIN_WIDTH),
            through_pads,
            surface_pads,
            thermal_pads: thermal,
            settings_guessed: false,
            tags: Tags::NONE,
        };
        let kept_area = match fill.value("island_removal_mode") {
            Some("1") => Some(0.0),
            Some("2") => {
                Some(number_in(fill, "island_area_min")?.unwrap_or(0.0) * (MM * MM) as f64)
            }
            _ => None,
        };
        let added = self.board.pours.len()..self.board.pours.len() + layers.len();
        if fill.value("mode") == Some("hatch") {
            let (hatch, own) =
                (self.hatch(fill, pour.min_width)?, self.read_hatch_origins([node])?);
            for (id, layer) in added.clone().zip(layers.iter()) {
                let stated = own.get(&layer).or(self.hatch_origins.get(&layer)).copied();
                self.board
                    .rules
                    .hatches
                    .insert(id, Hatch { origin: stated.or(hatch.origin), ..hatch });
            }
        }
        self.board.rules.kept_islands.extend(added.filter_map(|pour| Some((pour, kept_area?))));
        self.board.pours.extend(layers.iter().map(|layer| Pour { layer, ..pour.clone() }));
        Ok(())
    }

    fn hatch(&self, fill: Node, min_width: Nm) -> Result<Hatch> {
        let line = size_in(fill, "hatch_thickness")?.unwrap_or(MM);
        let gap = size_in(fill, "hatch_gap")?.unwrap_or(3 * MM / 2);
        let level = number_in(fill, "hatch_smoothing_level")?.unwrap_or(0.0);
        let share =
            number_in(fill, "hatch_smoothing_value")?.filter(|_| level > 0.0).unwrap_or(0.0);
        let smoothing = (gap as f64 * share.clamp(0.0, 1.0) / 2.0) as Nm;
        let is_thin =
            !self.is_ten() && fill.value("hatch_border_algorithm") == Some("min_thickness");
        Ok(Hatch {
            line,
            gap,
            degrees: number_in(fill, "hatch_orientation")?.unwrap_or(0.0),
            origin: self.is_ten().then(Point::default),
            smoothing: if smoothing > 20 * UM {
                (smoothing + min_width / 2).min(gap / 2)
            } else {
                0
            },
            is_round: level > 1.0,
            border: (min_width * 11 / 10).max(if is_thin { 0 } else { line }),
            least_hole: number_in(fill, "hatch_min_hole_area")?.unwrap_or(0.3),
        })
    }

    /// Where a zone, or the board's defaults for zones, start the hatch of each layer.
    pub(super) fn read_hatch_origins<'a>(
        &self,
        owners: impl IntoIterator<Item = Node<'a>>,
    ) -> Result<BTreeMap<LayerId, Point>> {
        let mut origins = BTreeMap::new();
        for entry in owners.into_iter().flat_map(|owner| owner.all("property")) {
            let at = entry.find("hatch_position").and_then(|position| position.find("xy"));
            if let Some((layer, at)) = entry.find("layer").zip(at) {
                let at = super::lexer::point(at)?;
                origins.extend(self.layers.set(layer).iter().map(|layer| (layer, at)));
            }
        }
        Ok(origins)
    }
}

/// `ring` with its outward corners cut off or rounded, each by at most half a side.
fn smoothed(ring: &[Point], size: Nm, round: bool) -> Vec<Point> {
    let winding: f64 = ring_edges(ring).map(|(a, b)| (a - ring[0]).cross(b - ring[0])).sum();
    let corners = ring_edges(ring).zip(1..).flat_map(|((before, at), next)| {
        let (arriving, leaving) = (at - before, ring[next % ring.len()] - at);
        if arriving.cross(leaving) * winding <= 0.0 {
            return vec![at];
        }
        let back = |side: Point, length: f64| side.scaled((length / side.length()).min(0.5));
        if !round {
            return vec![at - back(arriving, size as f64), at + back(leaving, size as f64)];
        }
        let turn = libm::atan2(arriving.cross(leaving), arriving.dot(leaving));
        let slope = libm::tan(turn / 2.0);
        let cut = (size as f64 * slope.abs()).min(arriving.length().min(leaving.length()) / 2.0);
        let start = at - back(arriving, cut);
        let inwards = Point::new(-arriving.y, arriving.x).scaled(cut / slope / arriving.length());
        arc_points(start + inwards, start, turn.to_degrees(), SMOOTHING_TOLERANCE)
    });
    corners.collect()
}

#[cfg(test)]
mod tests {
    use tracelane_board::geometry::ring_contains;

    use super::*;

    #[test]
    fn smoothing_cuts_outward_corners_alone() {
        let ell = [(0, 0), (20, 0), (20, 10), (10, 10), (10, 20), (0, 20)]
            .map(|(x, y)| Point::new(x * MM, y * MM));
        let holds =
            |round, at: Nm| ring_contains(&smoothed(&ell, MM, round), Point::new(at * UM, at * UM));
        assert_eq!([280, 310, 9_990, 10_010].map(|at| holds(true, at)), [false, true, true, false]);
        assert_eq!([490, 510].map(|at| holds(false, at)), [false, true]);
    }
}
