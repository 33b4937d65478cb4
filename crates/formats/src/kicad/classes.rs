//! Turns KiCad's classes, minimums and custom rules into the board's rules.

use std::collections::HashMap;

use tracelane_board::{
    Board, ClassId, ClearanceRule, Kind, LayerSet, NetClass, Nm, Rules, Selector, ViaMinimums,
    ViaStyle,
};

use super::condition::{KINDS, Side};
use super::custom_rules::{CustomRule, Subject};
use super::project::{DEFAULT_SIZES, Project};
use crate::{Diagnostic, Result, Warnings, limits};

/// KiCad's rule check passes a gap that is this much too small, and its own router leaves such.
const CHECK_TOLERANCE: Nm = 500;

/// Nets that no rule tells apart, by one of them.
struct Group<'a> {
    net: &'a str,
    /// Places in [`Project::classes`], strongest first.
    classes: &'a [usize],
    class_names: Vec<&'a str>,
}

impl<'a> Group<'a> {
    fn new(net: &'a str, classes: &'a [usize], project: &'a Project) -> Self {
        let named = if classes.is_empty() { &[0] } else { classes };
        Self {
            net,
            classes,
            class_names: named.iter().map(|&class| project.classes[class].name.as_str()).collect(),
        }
    }

    fn fits(&self, side: &Side) -> bool {
        side.nets.iter().all(|test| test.passes(self.net, &self.class_names))
    }

    /// The layers on which `rule` binds this group's items of `kind`.
    fn bound_on(&self, rule: &CustomRule, kind: Kind) -> LayerSet {
        let cases = rule
            .cases
            .iter()
            .filter(|case| case.sides[0].kinds.contains(&kind) && self.fits(&case.sides[0]));
        cases.fold(LayerSet::NONE, |all, case| all | case.layers)
    }
}

pub(super) fn apply(
    project: &Project,
    custom: &[CustomRule],
    board: &mut Board,
    warnings: &mut Warnings,
) -> Result<()> {
    let about = |cause| Diagnostic { file: project.file.clone(), line: None, cause };
    let signature = |group: &Group| -> Vec<bool> {
        custom
            .iter()
            .flat_map(|rule| &rule.cases)
            .flat_map(|case| &case.sides)
            .map(|side| group.fits(side))
            .collect()
    };
    let mut groups = vec![Group::new("", &[], project)];
    let mut places =
        HashMap::from([((groups[0].classes, signature(&groups[0])), ClassId::DEFAULT)]);
    let mut ids = Vec::new();
    for (net, classes) in board.nets.iter().zip(&project.memberships) {
        let group = Group::new(&net.name, classes, project);
        ids.push(*places.entry((group.classes, signature(&group))).or_insert_with(|| {
            groups.push(group);
            ClassId(groups.len() as u32 - 1)
        }));
        if groups.len() > limits::CLASSES {
            return Err(about(format!(
                "the board is past the limit of {} net classes",
                limits::CLASSES
            )));
        }
    }

    let floors = &project.minimums;
    let mut rules = Rules {
        min_clearance: floors.clearance,
        edge_clearance: floors.edge_clearance,
        hole_clearance: floors.hole_clearance,
        hole_to_hole: floors.hole_to_hole,
        tolerance: CHECK_TOLERANCE,
        ..Rules::default()
    };
    let mut raised = Vec::new();
    for group in &groups {
        let (class, was_raised) = class_for(group, project, custom, board.all_layers(), &mut rules);
        raised.extend(was_raised.then(|| format!("`{}`", class.name)));
        rules.classes.push(class);
    }
    if !raised.is_empty() {
        raised.dedup();
        warnings.push(about(format!(
            "the track or via of class {} is under the board's minimums, and is enlarged to meet them",
            crate::list_some(&raised, 5)
        )));
    }
    custom.iter().for_each(|rule| add_gaps(rule, &groups, &mut rules));
    board.rules = rules;
    board.nets.iter_mut().zip(ids).for_each(|(net, class)| net.class = class);
    Ok(())
}

/// A size that a class prefers, and the floor under it.
#[derive(Clone, Copy)]
struct Size {
    preferred: Nm,
    min: Nm,
}

impl Size {
    fn ruled(mut self, rule: &CustomRule) -> Self {
        self.min = rule.min.unwrap_or(self.min);
        self.preferred = rule.preferred.unwrap_or(self.preferred).min(rule.max.unwrap_or(Nm::MAX));
        self
    }

    fn chosen(self) -> Nm {
        self.preferred.max(self.min).max(1)
    }
}

/// The class for `group`, and whether the board's minimums overruled its sizes.
fn class_for(
    group: &Group,
    project: &Project,
    custom: &[CustomRule],
    all: LayerSet,
    rules: &mut Rules,
) -> (NetClass, bool) {
    let [clearance, width, diameter, drill] = [0, 1, 2, 3].map(|field| {
        let mut stated = group
            .classes
            .iter()
            .chain(&[0])
            .filter_map(|&class| project.classes[class].sizes[field]);
        stated.next().unwrap_or(DEFAULT_SIZES[field])
    });
    let floors = &project.minimums;
    let was_raised = width < floors.track_width
        || drill < floors.via.drill
        || diameter < floors.via.diameter_for(drill);
    let binding = |subject, kind, layers: LayerSet| {
        custom.iter().filter(move |rule| {
            rule.subject == subject && group.bound_on(rule, kind).intersects(layers)
        })
    };
    let of_via = |subject, preferred, min| {
        binding(subject, Kind::Via, all).fold(Size { preferred, min }, Size::ruled)
    };

    let drill = of_via(Subject::Drill, drill, floors.via.drill);
    let ring = of_via(Subject::ViaRing, 0, floors.via.ring).min;
    let diameter = of_via(Subject::ViaDiameter, diameter, floors.via.diameter);
    let min_via = ViaMinimums { diameter: diameter.min, drill: drill.min, ring };
    let drill = drill.chosen();
    let diameter = diameter.chosen().max(min_via.diameter_for(drill));
    let may_have_vias = all.len() > 1 && binding(Subject::NoVias, Kind::Via, all).next().is_none();
    let via = may_have_vias.then(|| {
        rules.add_via_style(ViaStyle { name: String::new(), diameter, drill, layers: all })
    });

    let usual = Size { preferred: width, min: floors.track_width };
    let on_layers = all.iter().map(|layer| {
        (
            layer,
            binding(Subject::TrackWidth, Kind::Track, LayerSet::only(layer))
                .fold(usual, Size::ruled),
        )
    });
    let widths: Vec<_> = on_layers.collect();
    let mut class =
        NetClass::new(&group.class_names.join(","), widths[0].1.chosen(), clearance, via);
    class.min_via =
        may_have_vias.then(|| if project.is_assumed { ViaMinimums::default() } else { min_via });
    class.layer_widths = widths
        .iter()
        .map(|(layer, size)| (*layer, size.chosen()))
        .filter(|entry| entry.1 != class.width)
        .collect();
    class.min_width = widths.iter().map(|(_, size)| size.min).max().filter(|&min| min > 0);
    for rule in binding(Subject::NoTracks, Kind::Track, all) {
        class.layers = class.layers.without(group.bound_on(rule, Kind::Track));
    }
    (class, was_raised)
}

/// Adds `rule` if it sets a gap.
fn add_gaps(rule: &CustomRule, groups: &[Group], rules: &mut Rules) {
    let Some(clearance) = rule.min else { return };
    // `None` if nothing fits, since an empty selector would match everything.
    let selector = |side: &Side, kinds: Vec<Kind>| {
        let mut classes: Vec<ClassId> = groups
            .iter()
            .zip(0..)
            .filter(|(group, _)| group.fits(side))
            .map(|(_, id)| ClassId(id))
            .collect();
        let fits_any = !classes.is_empty() && !kinds.is_empty();
        if classes.len() == groups.len() {
            classes.clear();
        }
        fits_any.then_some(Selector { classes, kinds })
    };
    let copper = |side: &Side| selector(side, side.kinds.clone());
    let holes = |side: &Side| {
        let is_drilled = side.kinds.contains(&Kind::Via) || side.kinds.contains(&Kind::ThroughPad);
        selector(side, if is_drilled { vec![Kind::PlatedHole, Kind::BareHole] } else { Vec::new() })
    };
    let edge = |side: &Side| {
        selector(side, if side.kinds.len() == KINDS.len() { vec![Kind::Edge] } else { Vec::new() })
    };
    for case in &rule.cases {
        let [a, b] = &case.sides;
        let pairs = match rule.subject {
            Subject::Clearance => vec![copper(a).zip(copper(b))],
            Subject::EdgeClearance => vec![copper(a).zip(edge(b)), edge(a).zip(copper(b))],
            Subject::HoleClearance => vec![copper(a).zip(holes(b)), holes(a).zip(copper(b))],
            // The board has one figure for this, so the strictest rule sets it.
            Subject::HoleToHole => return rules.hole_to_hole = rules.hole_to_hole.max(clearance),
            _ => return,
        };
        let gaps = pairs.into_iter().flatten().map(|(a, b)| ClearanceRule {
            between: [a, b],
            layers: case.layers,
            clearance,
        });
        rules.clearance_rules.extend(gaps);
    }
}
