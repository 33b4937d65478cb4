//! Thermal reliefs, loose copper, and the fills that are written.

use super::Project;

const STALE: &str = " (filled_polygon (layer F.Cu) (pts (xy 2 2) (xy 28 2) (xy 28 18)))";

fn zone(fill: &str, stored: &str) -> String {
    format!(
        "(zone (net 4) (layer F.Cu) (connect_pads (clearance 0.2)) (min_thickness 0.2) (filled_areas_thickness no) (fill {fill} (thermal_gap 0.3) (thermal_bridge_width 0.3)) (polygon (pts (xy 1 1) (xy 29 1) (xy 29 19) (xy 1 19))){stored})"
    )
}

fn poured(project: Project) -> Project {
    project.square("GND", "20 5", 1.0).with(&zone("", ""))
}

#[test]
fn a_pad_with_too_few_spokes_gets_a_track_into_the_fill() {
    let bar = "smd rect (size 4 1) (layers F.Cu)";
    let hemmed = || {
        poured(
            Project::empty()
                .square("GND", "10 10", 1.0)
                .pad("A", "10 8.7", bar)
                .pad("B", "10 11.3", bar)
                .square("C", "8.7 10", 1.0),
        )
    };
    assert_eq!(hemmed().findings(), "starved thermal");
    assert_eq!(hemmed().track("GND", "10 10", "13 10", "F.Cu").findings(), "");
    assert!(hemmed().routed("").contains("(segment (start 10 10)"));
}

/// A zone of GND on the top layer, with `settings` of its fill.
fn zone_in(outline: &str, settings: &str) -> String {
    format!(
        "(zone (net 4) (layer F.Cu) (connect_pads (clearance 0.2)) (min_thickness 0.2) (filled_areas_thickness no) (fill {settings} (thermal_bridge_width 0.3)) (polygon (pts {outline})))"
    )
}

fn no_pour(left: f64, top: f64, right: f64, bottom: f64) -> String {
    format!(
        "(zone (layer F.Cu) (keepout (tracks allowed) (vias allowed) (pads allowed) (copperpour not_allowed)) (polygon (pts (xy {left} {top}) (xy {right} {top}) (xy {right} {bottom}) (xy {left} {bottom}))))"
    )
}

/// A pad at (10, 10) whose spokes can only go right or down, and a track from it to the main fill.
fn cornered(pad: &str) -> Project {
    poured(Project::empty().pad("GND", "10 10", pad))
        .with(&no_pour(6.0, 6.0, 14.0, 9.3))
        .with(&no_pour(6.0, 6.0, 9.3, 14.0))
        .track("GND", "10 10", "5 5", "F.Cu")
}

const SQUARE: &str = "smd rect (size 1 1) (layers F.Cu)";

#[test]
fn spokes_to_a_dead_end_do_not_meet_a_track_in_the_pad_s_hole() {
    let findings = |pad| {
        cornered(pad)
            .with(&no_pour(13.0, 6.0, 14.0, 14.0))
            .with(&no_pour(6.0, 13.0, 14.0, 14.0))
            .findings()
    };
    let drilled = "thru_hole rect (size 1.2 1.2) (drill 0.8) (layers *.Cu)";
    assert_eq!([SQUARE, drilled].map(findings), ["", "starved thermal"]);
}

/// A pad that a track on the far side joins, with room for a speck of fill `width` wide to its right.
fn beside_a_speck(width: f64) -> Project {
    let drilled = "thru_hole rect (size 1 1) (drill 0.5) (layers *.Cu)";
    poured(Project::empty().pad("GND", "10 10", drilled))
        .with(&no_pour(6.0, 6.0, 14.0, 9.83))
        .with(&no_pour(6.0, 10.17, 14.0, 14.0))
        .with(&no_pour(6.0, 6.0, 9.3, 14.0))
        .with(&no_pour(10.8 + width, 6.0, 14.0, 14.0))
        .track("GND", "10 10", "5 10", "B.Cu")
        .via("GND", "5 10")
}

#[test]
fn a_spoke_to_a_speck_of_fill_starves_a_pad_that_had_none() {
    assert_eq!([0.15, 0.3].map(|width| beside_a_speck(width).findings()), ["", "starved thermal"]);
}

#[test]
fn a_pad_is_fed_if_rounding_decides_whether_it_has_a_spoke() {
    let is_fed = |width| {
        let project = beside_a_speck(width).square("A", "11 12", 0.5).square("A", "20 12", 0.5);
        project.routed("").contains("(segment (start 10 10) (end 10.9")
    };
    assert_eq!([0.15, 0.1965].map(is_fed), [false, true]);
}

#[test]
fn fill_that_ends_just_short_of_a_pad_counts_as_a_spoke() {
    let findings = |corner: f64| {
        let outline =
            format!("(xy {corner} {corner}) (xy 25 {corner}) (xy 25 18) (xy {corner} 18)");
        Project::empty()
            .pad("GND", "10 10", "smd circle (size 2 2) (layers F.Cu)")
            .square("GND", "20 15", 1.0)
            .track("GND", "10 10", "20 10", "F.Cu")
            .track("GND", "20 10", "20 15", "F.Cu")
            .with(&zone_in(&outline, "(thermal_gap 0.6)"))
            .findings()
    };
    assert_eq!([10.75, 10.95].map(findings), ["starved thermal", ""]);
}

#[test]
fn a_spoke_that_the_outline_cuts_to_a_sliver_counts_though_it_joins_nothing() {
    let findings = |far: f64| {
        let outline = format!("(xy {far} 5) (xy 20 18) (xy 5 {far})");
        Project::empty()
            .pad("GND", "10 10", "smd circle (size 1 1) (layers F.Cu) (thermal_bridge_angle 90)")
            .with(&zone_in(&outline, "(thermal_gap 0.3)"))
            .with(&no_pour(10.6, 9.0, 12.0, 10.4))
            .findings()
    };
    assert_eq!([15.68, 16.3].map(findings), ["starved thermal", ""]);
}

#[test]
fn spokes_that_face_each_other_go_if_they_pass_the_other_pad_s_middle() {
    let findings = |next: &str| {
        Project::empty()
            .square("GND", "10 10", 0.6)
            .square("GND", next, 0.6)
            .with(&zone_in("(xy 5 9.6) (xy 15 9.6) (xy 15 10.4) (xy 5 10.4)", "(thermal_gap 0.5)"))
            .findings()
    };
    assert_eq!(["10.95 10", "10.85 10"].map(findings), ["", "open, starved thermal"]);
}

#[test]
fn a_track_that_ends_just_past_a_neighbour_s_spoke_is_no_spoke() {
    let findings = |end: &str| {
        Project::empty()
            .square("GND", "10 10", 0.6)
            .square("GND", "11.4 10", 0.6)
            .track("GND", "10.05 10", end, "F.Cu")
            .with(&zone_in(
                "(xy 9.6 9.6) (xy 11.8 9.6) (xy 11.8 10.4) (xy 9.6 10.4)",
                "(thermal_gap 0.5)",
            ))
            .findings()
    };
    assert_eq!(["11.35 10", "11.45 10"].map(findings), ["", "starved thermal"]);
}

#[test]
fn stacked_pads_keep_their_spokes_that_point_left_or_down() {
    let findings = |walls: [[f64; 4]; 2]| {
        let stacked =
            poured(Project::empty().pad("GND", "10 10", SQUARE).pad("GND", "10 10", SQUARE));
        let walled =
            walls.iter().fold(stacked, |all, &[a, b, c, d]| all.with(&no_pour(a, b, c, d)));
        walled.with(&no_pour(8.0, 8.0, 12.0, 9.5)).findings()
    };
    let below = [8.0, 10.5, 12.0, 12.0];
    let (left, right) = ([8.0, 9.0, 9.15, 11.0], [10.85, 9.0, 12.0, 11.0]);
    assert_eq!([[below, left], [below, right]].map(findings), ["", "starved thermal"]);
}

#[test]
fn a_spoke_at_any_angle_ends_beyond_the_pad_s_own_box() {
    let findings = |edge| {
        let pad = "smd rect (size 3 1) (layers F.Cu) (thermal_bridge_angle 10)";
        poured(Project::empty().pad("GND", "10 10", pad))
            .with(&no_pour(6.0, 6.0, 9.0, 14.0))
            .with(&no_pour(6.0, 6.0, 11.0, 9.5))
            .with(&no_pour(9.0, edge, 11.0, 14.0))
            .findings()
    };
    assert_eq!([11.05, 10.85].map(findings), ["", "starved thermal"]);
}

#[test]
fn a_track_counts_as_a_spoke_where_the_gap_is_zero() {
    let project = || {
        Project::empty()
            .pad("GND", "10 10", SQUARE)
            .square("GND", "20 15", 1.0)
            .with(&zone_in("(xy 9.9 9.9) (xy 25 9.9) (xy 25 18) (xy 9.9 18)", "(thermal_gap 0)"))
            .with(&no_pour(9.0, 10.3, 12.0, 12.0))
    };
    assert_eq!(project().track("GND", "10 10", "13 11", "F.Cu").findings(), "");
}

#[test]
fn a_pad_s_own_spoke_width_is_raised_to_the_zone_s_minimum() {
    let thin = format!("{SQUARE} (thermal_bridge_width 0.1)");
    assert_eq!(poured(Project::empty().pad("GND", "10 10", &thin)).findings(), "");
}

#[test]
fn what_a_pad_leaves_open_comes_from_the_zone_that_it_is_in() {
    let far = zone_in("(xy 1 1) (xy 5 1) (xy 5 5) (xy 1 5)", "(thermal_gap 3)");
    let near = zone_in("(xy 8 8) (xy 14 8) (xy 14 12) (xy 8 12)", "(thermal_gap 0.3)");
    let pad = format!("{SQUARE} (zone_connect 1)");
    let project = Project::empty().pad("GND", "10 10", &pad).pad("GND", "12 10", &pad);
    assert_eq!(project.with(&far).with(&near).findings(), "");
}

#[test]
fn a_zone_keeps_its_clearance_from_an_oval_pad_on_a_round_hole() {
    let findings = |form| {
        let hole = format!("np_thru_hole {form} (size 3.4 3.4) (drill 3.4) (layers *.Cu)");
        let ends = Project::empty().square("GND", "10 10", 1.0).square("GND", "20 10", 1.0);
        ends.minimum("min_hole_clearance", 0.05)
            .pad("", "15 10", &hole)
            .with(&zone_in("(xy 5 8) (xy 25 8) (xy 25 12) (xy 5 12)", "(thermal_gap 0.3)"))
            .findings()
    };
    assert_eq!(["circle", "oval"].map(findings), ["", "open"]);
}

#[test]
fn spokes_follow_a_custom_pad_s_templates() {
    let spoke_to = |x| {
        let pad = format!(
            "smd custom (size 1 1) (layers F.Cu) (options (anchor rect)) (primitives (gr_vector (start 0 0) (end {x} 0)))"
        );
        poured(Project::empty().pad("GND", "10 10", &pad).pad(
            "B",
            "8.9 10",
            "smd rect (size 0.6 3) (layers F.Cu)",
        ))
        .findings()
    };
    assert_eq!([-2, 2].map(spoke_to), ["open", "starved thermal"]);
}

#[test]
fn copper_that_no_pad_joins_is_open() {
    assert_eq!(Project::joined().via("A", "15 15").findings(), "open");
    assert_eq!(poured(Project::empty()).via("GND", "15 15").findings(), "");
}

#[test]
fn a_stale_fill_is_replaced_unless_that_is_turned_off() {
    let project = |fill| Project::across().square("GND", "20 5", 1.0).with(&zone(fill, STALE));
    let refilled = project("").routed("--layers F.Cu");
    assert!(
        !refilled.contains(STALE)
            && refilled.contains("(fill yes")
            && refilled.contains("(filled_polygon")
    );
    let folder = project("").folder();
    folder.run("route b.kicad_pcb --layers F.Cu --no-fill -o r.kicad_pcb", 1);
    assert!(folder.read("r.kicad_pcb").contains(STALE));
}

#[test]
fn a_repair_refills_even_if_no_track_changes() {
    let harmless = " (filled_polygon (layer F.Cu) (pts (xy 2 2) (xy 4 2) (xy 4 4)))";
    let project = Project::joined().square("GND", "20 5", 1.0).with(&zone("yes", harmless));
    assert!(project.routed("").contains(harmless));
    let repaired = project.routed("--repair");
    assert!(!repaired.contains(harmless) && repaired.contains("(filled_polygon"));
}

#[test]
fn a_spoke_ends_in_the_middle_of_its_pad_and_misses_a_track_that_starts_further_on() {
    let findings = |start: &str| {
        poured(Project::empty().pad("GND", "10 10", SQUARE))
            .with(&no_pour(6.0, 6.0, 14.0, 9.3))
            .with(&no_pour(6.0, 6.0, 9.3, 14.0))
            .with(&no_pour(6.0, 10.7, 14.0, 14.0))
            .with(&no_pour(13.0, 6.0, 14.0, 14.0))
            .track("GND", start, "5 10", "F.Cu")
            .findings()
    };
    assert_eq!(["9.95 10", "9.85 10"].map(findings), ["", "starved thermal"]);
}

/// A pad with a spoke up into a dead end and one to the right, towards a second pad. The fill before that
/// ends at `edge`, and the tip of its spoke lies at 10.
fn between_dead_ends(edge: f64) -> Project {
    let drilled = "thru_hole rect (size 1 1) (drill 0.5) (layers *.Cu)";
    let wide = format!("{drilled} (thermal_bridge_width 0.6)");
    poured(Project::empty().pad("GND", "10 10", drilled).pad("GND", "14 10", &wide))
        .with(&no_pour(6.0, 6.0, 17.0, 8.0))
        .with(&no_pour(6.0, 6.0, 9.5, 14.0))
        .with(&no_pour(10.5, 6.0, 17.0, 9.5))
        .with(&no_pour(6.0, 10.5, 17.0, 14.0))
        .with(&no_pour(12.0, edge, 17.0, 14.0))
        .with(&no_pour(14.5, 6.0, 17.0, 14.0))
        .track("GND", "5 10", "14 10", "B.Cu")
        .via("GND", "5 10")
}

#[test]
fn a_dead_end_leads_somewhere_once_another_pad_s_spoke_only_just_reaches_it() {
    let findings = |edge| between_dead_ends(edge).findings();
    assert_eq!([9.98, 10.006].map(findings), ["", "starved thermal"]);
}

#[test]
fn a_pad_is_fed_if_rounding_could_leave_it_one_of_two_spokes() {
    let is_fed = |edge: f64| {
        let drilled =
            "thru_hole rect (size 1 1) (drill 0.5) (layers *.Cu) (thermal_bridge_width 0.6)";
        let project = poured(Project::empty().pad("GND", "10 10", drilled))
            .with(&no_pour(6.0, 6.0, 14.0, 9.5))
            .with(&no_pour(6.0, edge, 14.0, 14.0))
            .track("GND", "10 10", "7 7", "B.Cu")
            .track("GND", "7 7", "5 5", "B.Cu")
            .via("GND", "5 5");
        let routed = project.square("A", "11 12", 0.5).square("A", "20 12", 0.5).routed("");
        routed
            .lines()
            .any(|line| line.contains("(layer \"F.Cu\") (net 4)") && line.contains("(segment"))
    };
    assert_eq!([10.1, 10.006].map(is_fed), [false, true]);
}
