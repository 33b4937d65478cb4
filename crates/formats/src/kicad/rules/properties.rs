//! What the properties and functions of a condition come to for a pad, drawing, zone or part.

use tracelane_board::{Board, LayerSet};
use wildmatch::WildMatch;

use super::expression::Query;
use super::inventory::{Footprint, Inventory, Placed};
use super::value::Value;
use crate::kicad::fields::field;
use crate::kicad::fields::id;
use crate::kicad::lexer::{flag, point, position, signed_in, string};
use crate::kicad::tables::Layers;
use crate::sexpr::Node;

/// What `Parent` is for all that is in no footprint.
pub(super) const BOARD_AS_PARENT: &str = "the board";

/// The properties of pads alone.
pub(super) const OF_PADS: [&str; 19] = [
    "pad_type",
    "pad_shape",
    "pad_number",
    "pin_name",
    "pin_type",
    "size_x",
    "size_y",
    "corner_radius_ratio",
    "corner_radius_size",
    "hole_shape",
    "hole_size_x",
    "hole_size_y",
    "fabrication_property",
    "copper_layers",
    "pad_to_die_length",
    "thermal_relief_spoke_angle",
    "thermal_relief_spoke_width",
    "thermal_relief_gap",
    "orientation",
];
/// The properties of parts. From KiCad 10 on, their pads and drawings answer for them too.
pub(super) const OF_PARTS: [&str; 14] = [
    "reference",
    "value",
    "library_link",
    "library_description",
    "keywords",
    "componentclass",
    "component_class",
    "not_in_schematic",
    "exclude_from_position_files",
    "exclude_from_bill_of_materials",
    "do_not_populate",
    "exempt_from_courtyard_requirement",
    "clearance_override",
    "zone_connection_style",
];
/// The properties of zones, drawings and texts.
pub(super) const OF_OTHERS: [&str; 9] = [
    "name",
    "priority",
    "fill_mode",
    "clearance",
    "minimum_width",
    "pad_connections",
    "shape",
    "line_width",
    "text",
];
/// The properties of tracks and vias.
const OF_ROUTING: [&str; 5] = ["diameter", "hole", "via_type", "layer_top", "layer_bottom"];

/// Answers for the items of one file.
#[derive(Clone, Copy)]
pub(super) struct Describer<'a> {
    pub board: &'a Board,
    pub layers: &'a Layers,
    pub inventory: &'a Inventory<'a>,
    pub is_ten: bool,
    /// Whether an item answers with its part's property where it has none.
    pub inherits: bool,
}

impl Describer<'_> {
    /// None if the query is not understood.
    pub fn answer(&self, item: &Placed, query: &Query) -> Option<Value> {
        self.answer_for(item.node, item.part, query)
    }

    pub fn answer_for(&self, node: Node, part: Option<usize>, query: &Query) -> Option<Value> {
        let (name, footprint) = (query.name.as_str(), part.map(|part| &self.inventory.parts[part]));
        let is_part = node.is_any(&["footprint", "module"]);
        if let Some(arguments) = &query.arguments {
            return self.call(node, part, name, arguments);
        }
        let own = match name {
            "type" => Some(Value::name(type_name(node))),
            "layer" => Some(self.layer(node, footprint)),
            "parent" => Some(Value::name(match part.filter(|_| !is_part) {
                Some(part) => &self.board.parts[part].reference,
                None => BOARD_AS_PARENT,
            })),
            "position_x" | "position_y" if node.is("pad") || is_part => {
                let at = place(node, footprint.filter(|_| !is_part))?;
                Some(Value::Number(if name == "position_x" { at.x } else { at.y } as f64))
            }
            _ if node.is("pad") => of_pad(node, name),
            _ if node.is("zone") => of_zone(node, name),
            _ if is_part => None,
            _ => of_drawing(node, name),
        };
        let of_part = || of_part(footprint.filter(|_| is_part || self.inherits)?, name);
        let is_known = [&OF_PADS[..], &OF_PARTS, &OF_OTHERS, &OF_ROUTING, &["width"]]
            .iter()
            .any(|names| names.contains(&name));
        own.or_else(of_part).or(is_known.then_some(Value::Undefined))
    }

    fn call(
        &self,
        node: Node,
        part: Option<usize>,
        name: &str,
        arguments: &[String],
    ) -> Option<Value> {
        let footprint = part.map(|part| &self.inventory.parts[part]);
        let is_part = node.is_any(&["footprint", "module"]);
        let sheet = footprint.map(|part| part.node.value("sheetname").unwrap_or_default());
        Some(Value::of_bool(match (name, arguments) {
            ("isplated", []) => node.is("pad") && node.has_word("thru_hole"),
            ("ismicrovia" | "isblindburiedvia" | "isblindvia" | "isburiedvia", []) => false,
            ("existsonlayer", [layer]) => self.exists_on(node, layer),
            ("memberoffootprint", [name]) => {
                !is_part && part.is_some_and(|part| self.selects(name, part))
            }
            ("hascomponentclass", [name]) => {
                footprint.is_some_and(|part| part.classes.contains(name))
            }
            ("memberofsheet", [name]) => sheet.is_some_and(|sheet| {
                WildMatch::new(name.trim_end_matches('/')).matches(sheet.trim_end_matches('/'))
            }),
            ("memberofsheetorchildren", [name]) => sheet.is_some_and(|sheet| {
                let mut path = sheet.trim_end_matches('/').split('/');
                let mut wanted = name.trim_end_matches('/').split('/');
                wanted.all(|step| path.next().is_some_and(|own| WildMatch::new(step).matches(own)))
            }),
            ("memberof" | "memberofgroup", [name]) => {
                let ids = [Some(node), footprint.map(|part| part.node)].into_iter().flatten();
                let mut groups = ids.filter_map(id).flat_map(|id| self.inventory.groups_of(id));
                groups.any(|group| WildMatch::new(name).matches(&group))
            }
            ("getfield", [name]) => {
                let text = footprint
                    .filter(|_| is_part || self.inherits)
                    .and_then(|part| field(part.node, name));
                return Some(Value::name(text.map(string).unwrap_or_default()));
            }
            _ => return None,
        }))
    }

    /// Whether `name` picks a part: by its reference, its library name or `${Class:NAME}`.
    pub fn selects(&self, name: &str, part: usize) -> bool {
        let (pattern, footprint) = (WildMatch::new(name), &self.inventory.parts[part]);
        let is_class = |class: &String| name.eq_ignore_ascii_case(&format!("${{Class:{class}}}"));
        pattern.matches(&self.board.parts[part].reference)
            || (name.contains(':') && pattern.matches(&first_text(footprint.node)))
            || footprint.classes.iter().any(is_class)
    }

    fn copper(&self, node: Node) -> LayerSet {
        let lists = node.all("layer").chain(node.all("layers"));
        lists.fold(LayerSet::NONE, |all, list| all | self.layers.set(list))
    }

    fn exists_on(&self, node: Node, pattern: &str) -> bool {
        let is_plated = node.is("pad") && node.has_word("thru_hole");
        let copper = if is_plated { self.board.all_layers() } else { self.copper(node) };
        let listed = node.all("layer").chain(node.all("layers")).flat_map(Node::atoms);
        let mut names = listed.map(Node::text).flat_map(|name| match name.split_once('.') {
            Some(("*" | "F&B", kind)) => vec![format!("F.{kind}"), format!("B.{kind}")],
            _ => vec![name.to_owned()],
        });
        copper.intersects(self.layers.matching(pattern))
            || names.any(|name| WildMatch::new(pattern).matches(&name))
    }

    fn layer(&self, node: Node, footprint: Option<&Footprint>) -> Value {
        let copper = self.copper(node);
        match copper.iter().next() {
            _ if node.is("pad") && !self.is_ten => Value::Undefined,
            Some(_) if node.is("pad") && copper.len() > 1 => {
                footprint.map_or(Value::Undefined, |part| self.layer(part.node, None))
            }
            Some(_) if copper.len() > 1 => Value::name("no one layer"),
            Some(layer) => layer_names(self.board, layer.index()),
            None => Value::name(node.value("layer").unwrap_or_default()),
        }
    }
}

pub(super) fn layer_names(board: &Board, layer: usize) -> Value {
    let layer = &board.layers[layer];
    Value::Names([layer.name.clone()].into_iter().chain(layer.alias.clone()).collect())
}

fn first_text(node: Node) -> String {
    node.atoms().next().map(string).unwrap_or_default().into()
}

fn place(node: Node, footprint: Option<&Footprint>) -> Option<tracelane_board::Point> {
    let at = position(node).ok()?.0;
    let Some(part) = footprint else { return Some(at) };
    let (origin, degrees) = position(part.node).ok()?;
    Some(crate::kicad::lexer::placement(origin, degrees).apply(at))
}

fn type_name(node: Node) -> &'static str {
    match node.keyword() {
        "pad" => "Pad",
        "zone" => "Zone",
        "footprint" | "module" => "Footprint",
        "gr_text" | "fp_text" | "property" => "Text",
        "gr_text_box" | "fp_text_box" => "Text Box",
        "table" => "Table",
        "dimension" if node.value("type") == Some("leader") => "Leader",
        "dimension" => "Dimension",
        "target" => "Target",
        "barcode" => "Barcode",
        _ => "Graphic",
    }
}

/// KiCad's name for the `word` of a file; the first of `names` stands for any other.
fn named(word: Option<&str>, names: &[(&str, &str)]) -> Value {
    Value::name(names.iter().find(|(known, _)| Some(*known) == word).unwrap_or(&names[0]).1)
}

fn length(node: Node, keyword: &'static str) -> Value {
    signed_in(node, keyword).ok().flatten().map_or(Value::Null, |size| Value::Number(size as f64))
}

fn number(node: Node, keyword: &'static str, usual: f64) -> Value {
    Value::Number(node.value(keyword).and_then(|text| text.parse().ok()).unwrap_or(usual))
}

fn degrees(node: Node) -> f64 {
    position(node).map_or(0.0, |(_, degrees)| degrees)
}

fn zone_connection(node: Node) -> Value {
    let styles = [
        ("", "Inherited"),
        ("0", "None"),
        ("1", "Thermal reliefs"),
        ("2", "Solid"),
        ("3", "Thermal reliefs for PTH"),
    ];
    named(node.value("zone_connect"), &styles)
}

fn of_pad(pad: Node, name: &str) -> Option<Value> {
    let word = |place: usize| pad.atoms().nth(place).map(Node::text);
    let size = pad.find("size").and_then(|size| point(size).ok()).unwrap_or_default();
    let drill =
        pad.find("drill").filter(|_| word(1).is_some_and(|kind| kind.ends_with("thru_hole")));
    let holes: Vec<f64> = (drill.iter().flat_map(|drill| drill.atoms()))
        .filter_map(|atom| Some(crate::kicad::lexer::size(atom).ok()? as f64))
        .collect();
    let ratio = pad.value("roundrect_rratio").and_then(|text| text.parse().ok()).unwrap_or(0.25);
    Some(match name {
        "pad_type" => named(
            word(1),
            &[
                ("smd", "SMD"),
                ("thru_hole", "Through-hole"),
                ("connect", "Edge connector"),
                ("np_thru_hole", "NPTH, mechanical"),
            ],
        ),
        "pad_shape"
            if pad.find("chamfer").is_some_and(|corners| corners.atoms().next().is_some()) =>
        {
            Value::name("Chamfered rectangle")
        }
        "pad_shape" => named(
            word(2),
            &[
                ("circle", "Circle"),
                ("rect", "Rectangle"),
                ("oval", "Oval"),
                ("trapezoid", "Trapezoid"),
                ("roundrect", "Rounded rectangle"),
                ("custom", "Custom"),
            ],
        ),
        "pad_number" => Value::name(first_text(pad)),
        "pin_name" => Value::name(pad.find("pinfunction").map(first_text).unwrap_or_default()),
        "pin_type" => {
            let own = pad.value("pintype").unwrap_or_default();
            let shown = [
                ("tri_state", "Tri-state"),
                ("power_in", "Power input"),
                ("power_out", "Power output"),
                ("no_connect", "Unconnected"),
            ];
            let shown = shown.iter().filter(|(word, _)| *word == own).map(|(_, name)| *name);
            Value::Names([own].into_iter().chain(shown).map(str::to_owned).collect())
        }
        "size_x" => Value::Number(size.x as f64),
        "size_y" => Value::Number(size.y as f64),
        "corner_radius_ratio" => Value::Number(ratio),
        "corner_radius_size" => Value::Number((size.x.min(size.y) as f64 * ratio).round()),
        "hole_shape" if drill.is_some_and(|drill| drill.has_word("oval")) => Value::name("Oblong"),
        "hole_shape" => Value::name("Round"),
        "hole_size_x" => Value::Number(holes.first().copied().unwrap_or(0.0)),
        "hole_size_y" => Value::Number(holes.last().copied().unwrap_or(0.0)),
        "fabrication_property" => named(
            pad.value("property"),
            &[
                ("", "None"),
                ("pad_prop_bga", "BGA pad"),
                ("pad_prop_fiducial_glob", "Fiducial, global to board"),
                ("pad_prop_fiducial_loc", "Fiducial, local to footprint"),
                ("pad_prop_testpoint", "Test point pad"),
                ("pad_prop_heatsink", "Heatsink pad"),
                ("pad_prop_castellated", "Castellated pad"),
                ("pad_prop_mechanical", "Mechanical pad"),
                ("pad_prop_pressfit", "Press-fit pad"),
            ],
        ),
        "copper_layers" if !flag(pad, "remove_unused_layers", 0) => {
            Value::name("All copper layers")
        }
        "copper_layers" if flag(pad, "keep_end_layers", 0) => {
            Value::name("Front, back and connected layers")
        }
        "copper_layers" => Value::name("Connected layers only"),
        "pad_to_die_length" if pad.find("die_length").is_none() => Value::Number(0.0),
        "pad_to_die_length" => length(pad, "die_length"),
        "orientation" => Value::Number(degrees(pad).rem_euclid(360.0)),
        "clearance_override" => length(pad, "clearance"),
        "zone_connection_style" => zone_connection(pad),
        "thermal_relief_gap" => length(pad, "thermal_gap"),
        "thermal_relief_spoke_width" => length(pad, "thermal_bridge_width"),
        "thermal_relief_spoke_angle" => {
            number(pad, "thermal_bridge_angle", if word(2) == Some("circle") { 45.0 } else { 90.0 })
        }
        _ => return None,
    })
}

fn of_zone(zone: Node, name: &str) -> Option<Value> {
    let fill = zone.find("fill").unwrap_or(zone);
    Some(match name {
        "name" => Value::name(zone.find("name").map(first_text).unwrap_or_default()),
        "priority" => number(zone, "priority", 0.0),
        "fill_mode" => named(fill.value("mode"), &[("", "Solid fill"), ("hatch", "Hatch pattern")]),
        "clearance" => length(zone.find("connect_pads").unwrap_or(zone), "clearance"),
        "minimum_width" => length(zone, "min_thickness"),
        "pad_connections" => named(
            zone.value("connect_pads"),
            &[
                ("", "Thermal reliefs"),
                ("no", "None"),
                ("yes", "Solid"),
                ("thru_hole_only", "Thermal reliefs for PTH"),
            ],
        ),
        "thermal_relief_gap" => length(fill, "thermal_gap"),
        "thermal_relief_spoke_width" => length(fill, "thermal_bridge_width"),
        _ => return None,
    })
}

fn of_drawing(node: Node, name: &str) -> Option<Value> {
    let is_shape = type_name(node) == "Graphic";
    Some(match name {
        "shape" if is_shape => named(
            node.keyword().get(3..),
            &[
                ("line", "Segment"),
                ("rect", "Rectangle"),
                ("arc", "Arc"),
                ("circle", "Circle"),
                ("poly", "Polygon"),
                ("curve", "Bezier"),
            ],
        ),
        "line_width" if is_shape => length(node.find("stroke").unwrap_or(node), "width"),
        "text" if !is_shape => Value::name(node.atoms().last().map(string).unwrap_or_default()),
        "width" if !is_shape => {
            let size = node.find("effects")?.find("font")?.find("size")?;
            Value::Number(point(size).ok()?.y as f64)
        }
        _ => return None,
    })
}

fn of_part(part: &Footprint, name: &str) -> Option<Value> {
    let node = part.node;
    let text = |keyword| Value::name(node.find(keyword).map(first_text).unwrap_or_default());
    let has = |word| Value::of_bool(node.find("attr").is_some_and(|attr| attr.has_word(word)));
    Some(match name {
        "reference" | "value" => Value::name(field(node, name).map(string).unwrap_or_default()),
        "library_link" => Value::name(first_text(node)),
        "library_description" => text("descr"),
        "keywords" => text("tags"),
        "componentclass" | "component_class" => {
            Value::Names([part.classes.join(",")].into_iter().chain(part.classes.clone()).collect())
        }
        "not_in_schematic" => has("board_only"),
        "exclude_from_position_files" => has("exclude_from_pos_files"),
        "exclude_from_bill_of_materials" => has("exclude_from_bom"),
        "do_not_populate" => has("dnp"),
        "exempt_from_courtyard_requirement" => has("allow_missing_courtyard"),
        "orientation" => Value::Number(180.0 - (180.0 - degrees(node)).rem_euclid(360.0)),
        "clearance_override" => length(node, "clearance"),
        "zone_connection_style" => zone_connection(node),
        _ => return None,
    })
}
