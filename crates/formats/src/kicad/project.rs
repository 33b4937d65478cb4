//! Net classes and minimums: in the `.kicad_pro` from KiCad 6 on, and in the board before that.

use std::collections::{BTreeMap, HashMap};

use regex_lite::Regex;
use serde::Deserialize;
use serde_json::Value;
use tracelane_board::{Board, MM, Nm, UM, ViaMinimums, to_mm};

use super::Files;
use super::lettering::Variables;
use super::lexer::{size_in, string};
use crate::sexpr::Node;
use crate::{Result, Source, Warnings, limits};

/// A net class. What it does not state comes from the net's next class, and last from `Default`.
#[derive(Clone, Debug, Default)]
pub(super) struct Class {
    pub name: String,
    /// The clearance, track width, via diameter and via drill.
    pub sizes: [Option<Nm>; 4],
}

/// KiCad's own values for [`Class::sizes`].
pub(super) const DEFAULT_SIZES: [Nm; 4] = [200 * UM, 200 * UM, 600 * UM, 300 * UM];

/// The floors of the board's setup.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Minimums {
    pub clearance: Nm,
    pub track_width: Nm,
    pub via: ViaMinimums,
    pub hole_clearance: Nm,
    pub hole_to_hole: Nm,
    pub edge_clearance: Nm,
}

impl Minimums {
    const KICAD: Self = Self {
        clearance: 0,
        track_width: 0,
        via: ViaMinimums { diameter: 500 * UM, drill: 300 * UM, ring: 100 * UM },
        hole_clearance: 250 * UM,
        hole_to_hole: 250 * UM,
        edge_clearance: 500 * UM,
    };

    /// Each floor, with its name in a project and in an old board's setup.
    fn fields(&mut self) -> [(&mut Nm, &'static str, &'static [&'static str]); 8] {
        [
            (&mut self.clearance, "min_clearance", &["clearance_min"]),
            (&mut self.track_width, "min_track_width", &["trace_min"]),
            (&mut self.via.diameter, "min_via_diameter", &["via_min_size"]),
            (&mut self.via.ring, "min_via_annular_width", &["via_min_annulus"]),
            (
                &mut self.via.drill,
                "min_through_hole_diameter",
                &["via_min_drill", "through_hole_min"],
            ),
            (&mut self.hole_clearance, "min_hole_clearance", &[]),
            (&mut self.hole_to_hole, "min_hole_to_hole", &["hole_to_hole_min"]),
            (&mut self.edge_clearance, "min_copper_edge_clearance", &["edge_clearance"]),
        ]
    }
}

pub(super) struct Project {
    /// The file that messages about these rules name.
    pub file: String,
    /// `Default` first.
    pub classes: Vec<Class>,
    /// For each net, its places in `classes`, strongest first and without `Default`.
    pub memberships: Vec<Vec<usize>>,
    pub minimums: Minimums,
    /// Whether no file states the minimums, so that the user may ask for less.
    pub is_assumed: bool,
    /// KiCad refills an old board's zones by its own defaults, whatever is assumed for tracks.
    pub fill_minimums: Minimums,
    pub variables: Variables,
}

impl Project {
    pub fn read(root: Node, files: &Files, board: &Board, warnings: &mut Warnings) -> Result<Self> {
        let mut project = Self {
            file: files.board.name().to_owned(),
            classes: vec![Class { name: "Default".to_owned(), ..Class::default() }],
            memberships: vec![Vec::new(); board.nets.len()],
            minimums: Minimums::KICAD,
            is_assumed: false,
            fill_minimums: Minimums::default(),
            variables: Variables::new(),
        };
        // Where a board has classes of its own, KiCad takes them over the project's.
        let is_old = root.find("net_class").is_some();
        if let Some(source) = &files.project {
            project.read_json(source, board, !is_old)?;
        }
        if is_old {
            project.read_old_board(root, board)?;
        }
        if files.project.is_none() {
            warnings.push(files.board.about(project.assume_defaults(is_old)));
        }
        Ok(project)
    }

    /// Settles the rules that only a project could have stated, and says what they are.
    fn assume_defaults(&mut self, is_old: bool) -> String {
        let floors = &mut self.minimums;
        if is_old {
            self.fill_minimums = *floors;
            let clearances = self.classes.iter().filter_map(|class| class.sizes[0]);
            floors.hole_clearance = clearances.fold(floors.hole_clearance, Nm::min);
            floors.edge_clearance = 0;
            return format!(
                "a board from before KiCad 6 states no hole or edge clearance: copper keeps {} mm from holes and stays inside the edge (see --edge-clearance), and holes keep {} mm apart",
                to_mm(floors.hole_clearance),
                to_mm(floors.hole_to_hole)
            );
        }
        self.is_assumed = true;
        let [clearance, track, via, drill] = DEFAULT_SIZES.map(to_mm);
        format!(
            "there is no .kicad_pro beside this board, so KiCad's defaults apply (mm): clearance {clearance}, track {track}, via {via}:{drill}, edge {}, copper to hole {}, hole to hole {}",
            to_mm(floors.edge_clearance),
            to_mm(floors.hole_clearance),
            to_mm(floors.hole_to_hole)
        )
    }

    fn add_class(&mut self, class: Class) -> std::result::Result<usize, String> {
        if self.classes.len() > limits::CLASSES {
            return Err(format!("the board is past the limit of {} net classes", limits::CLASSES));
        }
        let known = self.classes.iter().position(|other| other.name == class.name);
        let place = known.unwrap_or(self.classes.len());
        self.classes.resize_with(self.classes.len().max(place + 1), Class::default);
        self.classes[place] = class;
        Ok(place)
    }

    fn read_old_board(&mut self, root: Node, board: &Board) -> Result<()> {
        for setup in root.all("setup") {
            for (floor, _, keywords) in self.minimums.fields() {
                for keyword in keywords {
                    *floor = size_in(setup, keyword)?.unwrap_or(*floor);
                }
            }
        }
        let nets = net_places(board);
        for node in root.all("net_class") {
            let size = |keyword| size_in(node, keyword);
            let sizes =
                [size("clearance")?, size("trace_width")?, size("via_dia")?, size("via_drill")?];
            let class = self
                .add_class(Class { name: string(node.atom(0)?).into(), sizes })
                .map_err(|cause| node.error(cause))?;
            for member in node.all("add_net").flat_map(Node::atoms).filter(|_| class > 0) {
                if let Some(&net) = nets.get(&*string(member)) {
                    self.memberships[net] = vec![class];
                }
            }
        }
        Ok(())
    }

    fn read_json(&mut self, source: &Source, board: &Board, with_classes: bool) -> Result<()> {
        let json: ProjectJson = serde_json::from_str(source.text()).map_err(|error| {
            source.at_line(error.line(), format!("this is not a KiCad project: {error}"))
        })?;
        let size = |what: &str, mm: f64| {
            let length = limits::length(mm, MM as f64).filter(|&length| length >= 0);
            length.ok_or_else(|| source.about(format!("{what} cannot be {mm} mm")))
        };
        for (floor, name, _) in self.minimums.fields() {
            // Projects made from old boards hold a negative edge clearance for "none".
            if let Some(mm) = json.board["design_settings"]["rules"][name].as_f64() {
                *floor = size(name, mm.max(0.0))?;
            }
        }
        self.variables = json.text_variables.unwrap_or_default();
        let Some(mut settings) = json.net_settings.filter(|_| with_classes) else { return Ok(()) };
        source.name().clone_into(&mut self.file);

        let merges = settings.classes.iter().any(|class| class.priority.is_some());
        settings.classes.sort_by_key(|class| class.priority);
        let nets = net_places(board);
        let mut assignments = Vec::new();
        for class in &settings.classes {
            let mut sizes = [None; 4];
            for (slot, mm) in sizes.iter_mut().zip([
                class.clearance,
                class.track_width,
                class.via_diameter,
                class.via_drill,
            ]) {
                *slot = mm
                    .map(|mm| size(&format!("a size of class `{}`", class.name), mm))
                    .transpose()?;
            }
            self.add_class(Class { name: class.name.clone(), sizes })
                .map_err(|cause| source.about(cause))?;
            assignments
                .extend(class.nets.iter().flatten().map(|net| (net.as_str(), class.name.as_str())));
        }
        for (net, classes) in settings.netclass_assignments.iter().flatten() {
            let classes = classes.as_array().map_or(std::slice::from_ref(classes), Vec::as_slice);
            assignments
                .extend(classes.iter().filter_map(|class| Some((net.as_str(), class.as_str()?))));
        }
        let place_of = |name: &str| self.classes.iter().position(|class| class.name == name);
        for (net, class) in assignments {
            if let Some(&net) = nets.get(net) {
                self.memberships[net].extend(place_of(class));
            }
        }
        for entry in settings.netclass_patterns.iter().flatten() {
            let (pattern, class) = (Pattern::new(&entry.pattern), place_of(&entry.netclass));
            for (classes, net) in self.memberships.iter_mut().zip(&board.nets) {
                classes.extend(class.filter(|_| pattern.matches(&net.name)));
            }
        }
        for classes in &mut self.memberships {
            // Before KiCad 9 the first match wins; since then all do, by priority.
            classes.truncate(if merges { usize::MAX } else { 1 });
            classes.retain(|&class| class > 0);
            classes.sort_unstable();
            classes.dedup();
        }
        Ok(())
    }
}

fn net_places(board: &Board) -> HashMap<&str, usize> {
    board.nets.iter().enumerate().map(|(place, net)| (net.name.as_str(), place)).collect()
}

/// Matches a whole name, as a wildcard or as a regular expression.
struct Pattern {
    wildcard: wildmatch::WildMatch,
    regex: Option<Regex>,
}

impl Pattern {
    fn new(text: &str) -> Self {
        let regex = Regex::new(text).and_then(|_| Regex::new(&format!("^(?:{text})$"))).ok();
        Self { wildcard: wildmatch::WildMatch::new(text), regex }
    }

    fn matches(&self, name: &str) -> bool {
        self.wildcard.matches(name) || self.regex.as_ref().is_some_and(|regex| regex.is_match(name))
    }
}

#[derive(Deserialize)]
struct ProjectJson {
    #[serde(default)]
    board: Value,
    net_settings: Option<NetSettingsJson>,
    text_variables: Option<Variables>,
}

#[derive(Deserialize)]
struct NetSettingsJson {
    #[serde(default)]
    classes: Vec<ClassJson>,
    netclass_patterns: Option<Vec<PatternJson>>,
    netclass_assignments: Option<BTreeMap<String, Value>>,
}

#[derive(Deserialize)]
struct ClassJson {
    name: String,
    priority: Option<i64>,
    clearance: Option<f64>,
    track_width: Option<f64>,
    via_diameter: Option<f64>,
    via_drill: Option<f64>,
    nets: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct PatternJson {
    netclass: String,
    pattern: String,
}
