//! What a run asks of a board's file besides its copper: new zones, other vias, and the lines on a drawing layer.

use tracelane_board::geometry::chained;
use tracelane_board::{Board, PadJoin, Point, Pour, Transform, UM, to_mm};
use uuid::Uuid;

use super::Document;
use super::drawing::Drawing;
use super::lexer::pair;
use super::lexer::{self, quoted, string};
use super::writer::FIRST_WITH_UUID_KEYWORD;
use super::{Files, read_for};
use crate::sexpr::Node;
use crate::{Result, Source, Warnings, unknown_name};

/// KiCad 6's last format. Zones of earlier ones are drawn with a pen.
const FIRST_FOR_NEW_ZONES: u32 = 20211014;
/// Two lines whose ends are this near are one.
const TOUCHING: f64 = 100.0 * UM as f64;

impl Document {
    /// Whether zones can be added to its format.
    pub fn takes_zones(&self) -> bool {
        self.version >= FIRST_FOR_NEW_ZONES
    }

    /// The board as it reads with a zone for each of `pours`.
    pub fn with_zones(&self, board: &Board, pours: &[Pour]) -> Result<(Board, Self)> {
        let (source, (newline, indent)) = (&self.files.board, self.layout());
        let zones: String =
            pours.iter().map(|pour| [indent, &self.zone(board, pour), newline].concat()).collect();
        let text = [&source.text()[..self.end], &zones, &source.text()[self.end..]].concat();
        let files = Files { board: Source::new(source.name(), text), ..self.files.clone() };
        read_for(files, self.expects_partial_vias, &mut Warnings::new())
    }

    /// The board with its rules for blind, buried and micro vias, which are left out while it has none.
    pub fn with_partial_vias(&self, warnings: &mut Warnings) -> Result<(Board, Self)> {
        read_for(self.files.clone(), true, warnings)
    }

    fn zone(&self, board: &Board, pour: &Pour) -> String {
        let (net, layer) = (self.net(board, pour.net), &board.layers[pour.layer.index()].name);
        let name = pour.net.map_or("", |net| &board.nets[net.index()].name);
        // Where nets have numbers, a zone gives the name as well.
        let has_number = pour.net.is_some_and(|net| self.net_codes[net.index()].is_some());
        let net_name =
            if has_number { format!(" (net_name {})", quoted(name)) } else { String::new() };
        let polygon = |ring: &Vec<Point>| {
            format!(
                " (polygon (pts{}))",
                ring.iter().map(|&at| format!(" (xy {})", pair(at))).collect::<String>()
            )
        };
        let polygons: String = pour.outline.iter().map(polygon).collect();
        let id = Uuid::new_v5(&Uuid::NAMESPACE_OID, [name, layer, &polygons].concat().as_bytes());
        let id = if self.version >= FIRST_WITH_UUID_KEYWORD {
            format!("(uuid \"{id}\")")
        } else {
            format!("(tstamp {id})")
        };
        let [gap, spoke] = match pour.thermal_pads {
            PadJoin::Thermal { gap, spoke_width } => [gap, spoke_width].map(to_mm),
            PadJoin::None | PadJoin::Solid => [pour.clearance, pour.min_width].map(to_mm),
        };
        format!(
            "(zone (net {net}){net_name} (layer {}) {id} (name {}) (hatch edge 0.5) (priority {}) \
             (connect_pads (clearance {})) (min_thickness {}) (filled_areas_thickness no) \
             (fill (thermal_gap {gap}) (thermal_bridge_width {spoke})){polygons})",
            quoted(layer),
            quoted(&format!("{name} on {layer}")),
            pour.priority,
            to_mm(pour.clearance),
            to_mm(pour.min_width),
        )
    }

    /// The lines and arcs on the layer with this `name`, joined end to end.
    pub fn drawn_lines(&self, name: &str) -> Result<Vec<Vec<Point>>> {
        let tree = lexer::parse(&self.files.board, &mut Warnings::new())?;
        let (root, table) = (tree.root(), tree.root().require("layers")?);
        let names = |entry: Node| {
            entry.atoms().step_by(2).map(|atom| string(atom).into_owned()).collect::<Vec<String>>()
        };
        let layers: Vec<Vec<String>> = table.lists().map(names).collect();
        let Some(own) =
            layers.iter().find(|names| names.iter().any(|known| known.eq_ignore_ascii_case(name)))
        else {
            return Err(self.files.board.about(unknown_name(
                "layer",
                name,
                layers.iter().flatten().map(String::as_str),
            )));
        };
        let mut lines = Vec::new();
        for node in root.lists().filter(|node| {
            node.value("layer").is_some_and(|layer| own.iter().any(|name| name == layer))
        }) {
            lines.extend(
                Drawing::read(node, &Transform::IDENTITY)?.map(|drawing| drawing.path.points()),
            );
        }
        lines.retain(|line| line.len() > 1);
        Ok(chained(lines, TOUCHING))
    }
}
