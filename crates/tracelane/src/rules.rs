//! Design rules that replace an input's own.

use tracelane_board::{Board, Kind, MM, Nm, UM, ViaStyle, to_mm};
use tracelane_formats::limits;

/// Design rules for every net, in millimetres. What is `None` stays as the input has it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Rules {
    /// The width of a track.
    pub trace_width_mm: Option<f64>,
    /// The narrowest that a track may neck down to.
    pub min_width_mm: Option<f64>,
    /// The least gap between nets.
    pub clearance_mm: Option<f64>,
    /// The diameter and the drill of a via.
    pub via_mm: Option<(f64, f64)>,
    /// The least gap from copper to the board's edge.
    pub edge_clearance_mm: Option<f64>,
}

/// `mm` in nanometres, if it is given; `what` names it in the error for a size that cannot be.
pub(crate) fn size(what: &str, mm: Option<f64>) -> Result<Option<Nm>, String> {
    let checked = |mm| {
        limits::length(mm, MM as f64)
            .filter(|&size| size >= 0)
            .ok_or_else(|| format!("{what} cannot be {mm} mm"))
    };
    mm.map(checked).transpose()
}

impl Rules {
    /// Changes `board`, unless a rule cannot be or would undercut one of the board's minimums.
    pub(crate) fn apply(&self, board: &mut Board) -> Result<(), String> {
        if *self == Self::default() {
            return Ok(());
        }
        if board.technology.is_some() {
            return Err("a chip's rules come from its LEF, and cannot be replaced".to_owned());
        }
        let at_least = |what: &str, mm, floor: Nm| match size(what, mm)? {
            Some(size) if size < floor => Err(format!(
                "{what} of {} mm is under the board's minimum of {} mm",
                to_mm(size),
                to_mm(floor)
            )),
            size => Ok(size),
        };
        let mut rules = board.rules.clone();
        let narrowest = rules.classes.iter().filter_map(|class| class.min_width).fold(UM, Nm::max);
        let width = at_least("a track width", self.trace_width_mm, narrowest)?;
        let min_width = at_least("a neck", self.min_width_mm, narrowest)?;
        let clearance = at_least("a clearance", self.clearance_mm, rules.min_clearance)?;
        let min_vias = || board.rules.classes.iter().filter_map(|class| class.min_via);
        let least_drill = min_vias().map(|min| min.drill).fold(UM, Nm::max);
        let drill = at_least("a drill", self.via_mm.map(|via| via.1), least_drill)?;
        let least_via = min_vias().filter_map(|min| Some(min.diameter_for(drill?))).max();
        let via = match size("a via", self.via_mm.map(|via| via.0))?.zip(drill) {
            Some((diameter, drill)) if diameter <= drill => {
                return Err("a via must be larger than its drill".to_owned());
            }
            via => via.map(|(diameter, drill)| {
                rules.add_via_style(ViaStyle {
                    name: String::new(),
                    diameter,
                    drill,
                    layers: board.all_layers(),
                })
            }),
        };
        at_least("a via", self.via_mm.map(|via| via.0), least_via.unwrap_or(0))?;
        for class in &mut rules.classes {
            if let Some(width) = width {
                (class.width, class.layer_widths) = (width, Vec::new());
            }
            class.clearance = clearance.unwrap_or(class.clearance);
            class.min_width = min_width.or(class.min_width);
            class.via = via.filter(|_| class.min_via.is_some()).or(class.via);
        }
        let edge_clearance = size("an edge clearance", self.edge_clearance_mm)?;
        rules.edge_clearance = edge_clearance.unwrap_or(rules.edge_clearance);
        // A custom rule may still ask for more than the new figure, but no longer for less.
        for rule in &mut rules.clearance_rules {
            let is_edge = rule.between.iter().any(|side| side.kinds.contains(&Kind::Edge));
            rule.clearance =
                rule.clearance.max(if is_edge { edge_clearance } else { clearance }.unwrap_or(0));
        }
        board.rules = rules;
        Ok(())
    }
}
