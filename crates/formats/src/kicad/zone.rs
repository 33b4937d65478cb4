//! Zones: copper pours and rule areas. Their corners are the board's, even inside a footprint.

use tracelane_board::{Bans, Kind, LayerSet, Nm, PadJoin, Point, Pour, Transform, UM};

use super::Reader;
use super::drawing::Path;
use super::lexer::{number_in, size_in};
use crate::rings::{CURVE_TOLERANCE, filled, keyhole};
use crate::sexpr::Node;
use crate::{Result, limits};

/// KiCad's gap and spoke width for a thermal relief that states none.
pub(super) const DEFAULT_THERMAL: Nm = 500 * UM;
const DEFAULT_CLEARANCE: Nm = 500 * UM;
const DEFAULT_MIN_WIDTH: Nm = 250 * UM;

impl Reader {
    pub(super) fn read_zone(&mut self, node: Node) -> Result<()> {
        let lists = node.all("layer").chain(node.all("layers"));
        let layers = lists.fold(LayerSet::NONE, |all, list| all | self.layers.set(list));
        // KiCad redraws teardrops to suit the tracks, so they neither block nor join.
        if layers.is_empty()
            || node.find("attr").is_some_and(|attr| attr.find("teardrop").is_some())
        {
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
        match node.find("keepout") {
            _ if rings.is_empty() => Ok(()),
            Some(keepout) => self.add_rule_area(
                keepout,
                rings,
                if is_curved { CURVE_TOLERANCE } else { 0 },
                layers,
            ),
            None => self.add_pours(node, rings, layers),
        }
    }

    fn add_rule_area(
        &mut self,
        keepout: Node,
        mut rings: Vec<Vec<Point>>,
        radius: Nm,
        layers: LayerSet,
    ) -> Result<()> {
        let [tracks, vias, pours] =
            ["tracks", "vias", "copperpour"].map(|what| keepout.value(what) == Some("not_allowed"));
        if tracks || vias || pours {
            let shapes = Vec::from_iter(filled(keyhole(rings.remove(0), rings), radius));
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

    fn add_pours(&mut self, node: Node, outline: Vec<Vec<Point>>, layers: LayerSet) -> Result<()> {
        let (fill, connect) =
            (node.find("fill").unwrap_or(node), node.find("connect_pads").unwrap_or(node));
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
            // A hatched fill reaches less than the solid one that is worked out for it.
            settings_guessed: fill.value("mode") == Some("hatch"),
        };
        self.board.pours.extend(layers.iter().map(|layer| Pour { layer, ..pour.clone() }));
        Ok(())
    }
}
