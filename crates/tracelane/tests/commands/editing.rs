//! Repairing and rerouting a board that has copper.

use serde_json::Value;

use crate::{Folder, assert_says};

/// A KiCad board of 30 by 20 mm with nets A and B, and these items on it.
pub(crate) fn board(items: &[String]) -> Folder {
    let text = format!(
        r#"(kicad_pcb (version 20241229) (layers (0 "F.Cu" signal) (2 "B.Cu" signal) (25 "Edge.Cuts" user))
  (net 0 "") (net 1 "A") (net 2 "B")
  (gr_rect (start 0 0) (end 30 20) (layer "Edge.Cuts"))
  {}
)
"#,
        items.join("\n  ")
    );
    Folder::with(&[("a.kicad_pcb", &text)])
}

pub(crate) fn part(name: &str, net: u32, [x, y]: [f64; 2]) -> String {
    format!(
        r#"(footprint "x" (layer "F.Cu") (at {x} {y}) (property "Reference" "{name}") (pad "1" smd rect (at 0 0) (size 1 1) (layers "F.Cu") (net {net})))"#
    )
}

/// Tracks through `points`, whose ids are `id` and their number.
pub(crate) fn tracks(id: &str, net: u32, width: f64, points: &[[f64; 2]]) -> String {
    let track = |(number, ends): (usize, &[[f64; 2]])| {
        let ([x0, y0], [x1, y1]) = (ends[0], ends[1]);
        format!(
            r#"(segment (start {x0} {y0}) (end {x1} {y1}) (width {width}) (layer "F.Cu") (net {net}) (uuid "{id}{number}"))"#
        )
    };
    points.windows(2).enumerate().map(track).collect::<Vec<_>>().join("\n  ")
}

/// Net A from J1 to J2 by a needless detour, in the tracks `t0` to `t2`.
pub(crate) fn detour(width: f64, more: &str) -> Folder {
    let way = [[3.0, 10.0], [10.0, 10.0], [10.0, 5.0], [27.0, 10.0]];
    board(&[part("J1", 1, way[0]), part("J2", 1, way[3]), tracks("t", 1, width, &way), more.into()])
}

/// Runs `route` with `flags`, checks the result, and returns its text and its changes.
#[track_caller]
fn edited(folder: &Folder, flags: &str) -> (String, Value) {
    folder.run(&format!("route a.kicad_pcb {flags} -o b.kicad_pcb -o b.json"), 0);
    assert_eq!(folder.run("check b.kicad_pcb --json", 0).json()["faults"], serde_json::json!([]));
    (folder.read("b.kicad_pcb"), serde_json::from_str(&folder.read("b.json")).unwrap())
}

fn has(text: &str, ids: &[&str]) -> Vec<bool> {
    ids.iter().map(|id| text.contains(&format!("(uuid \"{id}\")"))).collect()
}

#[test]
fn a_group_in_a_locked_group_is_locked() {
    let groups = r#"(group "in" (uuid "g") (members "t0" "t1" "t2")) (group "out" (locked yes) (members "g"))"#;
    let folder = detour(0.2, groups);
    assert_eq!(edited(&folder, "--reroute").0, folder.read("a.kicad_pcb"));
}

#[test]
fn patterns_teardrops_and_memberships_go_with_their_tracks() {
    let attached = r#"(generated (uuid "p") (type tuning_pattern) (members "t1" "t2"))
  (group "g" (members "p" "t0" "other"))
  (zone (net 1) (layer "F.Cu") (attr (teardrop (type padvia))) (polygon (pts (xy 4 9.9) (xy 4 10.1) (xy 3 10.4) (xy 3 9.6))))"#;
    let (text, _) = edited(&detour(0.2, attached), "--reroute");
    assert!(!text.contains("generated") && !text.contains("teardrop"), "{text}");
    assert_says(&text, r#"(group "g" (members "other"))"#);

    let (text, _) =
        edited(&detour(0.2, &format!("{attached} {}", part("R1", 2, [18.0, 7.5]))), "--repair");
    assert!(!text.contains("generated") && text.contains("teardrop"), "{text}");
}

#[test]
fn a_repair_replaces_the_via_to_a_pour_that_a_moved_part_has_covered() {
    let pour = r#"(zone (net 2) (layers "F.Cu" "B.Cu") (polygon (pts (xy 1 12) (xy 29 12) (xy 29 19) (xy 1 19))))"#;
    let via = |x: u32| {
        format!(
            r#"(via (at {x} 16) (size 0.6) (drill 0.3) (layers "F.Cu" "B.Cu") (net 2) (uuid "v{x}"))"#
        )
    };
    let parts =
        [part("C1", 2, [8.0, 16.0]), part("C2", 2, [24.0, 16.0]), part("R1", 0, [10.0, 16.0])];
    let folder = detour(0.2, &[pour.into(), via(10), via(26), parts.join(" ")].join(" "));
    let (text, changes) = edited(&folder, "--repair");
    assert_eq!(has(&text, &["v10", "v26"]), [false, true]);
    let [new] = &changes["added"]["vias"].as_array().unwrap()[..] else { panic!("{changes}") };
    let [x, y] = [0, 1].map(|axis| new["at_mm"][axis].as_f64().unwrap());
    assert!((x - 8.0).hypot(y - 16.0) < 1.5, "{new}");
}

#[test]
fn a_reroute_keeps_free_and_stitching_vias_and_the_designers_width() {
    let via = |x: u32, more: &str| {
        format!(
            r#"(via (at {x} 16) (size 0.6) (drill 0.3) (layers "F.Cu" "B.Cu") (net 2) {more} (uuid "v{x}"))"#
        )
    };
    let pour = r#"(zone (net 2) (layers "F.Cu" "B.Cu") (polygon (pts (xy 1 14) (xy 15 14) (xy 15 19) (xy 1 19))))"#;
    let folder =
        detour(0.8, &[pour.into(), via(8, ""), via(20, "(free yes)"), via(24, "")].join(" "));
    let (text, changes) = edited(&folder, "--reroute");
    assert_eq!(has(&text, &["v8", "v20", "v24", "t1"]), [true, true, false, false]);
    assert_eq!(changes["added"]["tracks"][0]["width_mm"], 0.8);
    assert_eq!(
        edited(&folder, "--reroute --trace-width 0.3").1["added"]["tracks"][0]["width_mm"],
        0.3
    );
}

/// Pours of net B on both sides, over the box of these corners.
fn pours([x0, y0]: [u32; 2], [x1, y1]: [u32; 2]) -> String {
    format!(
        r#"(zone (net 2) (layers "F.Cu" "B.Cu") (connect_pads (clearance 0.2)) (min_thickness 0.2) (fill (thermal_gap 0.3) (thermal_bridge_width 0.3)) (polygon (pts (xy {x0} {y0}) (xy {x1} {y0}) (xy {x1} {y1}) (xy {x0} {y1}))))"#
    )
}

fn via_of_b(id: &str, [x, y]: [f64; 2], more: &str) -> String {
    format!(
        r#"(via (at {x} {y}) (size 0.6) (drill 0.3) (layers "F.Cu" "B.Cu") (net 2) {more} (uuid "{id}"))"#
    )
}

#[test]
fn a_reroute_gives_a_pad_its_via_to_the_pour_again() {
    let folder = board(&[
        part("C1", 2, [5.0, 5.0]),
        part("C2", 2, [25.0, 5.0]),
        pours([1, 1], [29, 19]),
        tracks("t", 2, 0.3, &[[5.0, 5.0], [5.0, 9.0]]),
        via_of_b("drop", [5.0, 9.0], ""),
        via_of_b("stitch", [15.0, 15.0], ""),
    ]);
    for (flags, is_confined) in
        [("--nets B", false), ("--parts C1", true), ("--region 1,1,10,12", true)]
    {
        let (text, changes) = edited(&folder, &format!("--reroute {flags}"));
        assert_eq!(has(&text, &["drop", "stitch"]), [false, true], "{flags}");
        let has_via_near = |x: f64| {
            changes["added"]["vias"].as_array().unwrap().iter().any(|via| {
                let [own_x, own_y] = [0, 1].map(|axis| via["at_mm"][axis].as_f64().unwrap());
                (own_x - x).hypot(own_y - 5.0) < 2.0
            })
        };
        assert_eq!([5.0, 25.0].map(has_via_near), [true, !is_confined], "{flags}");
    }
}

#[test]
fn stitching_that_reaches_no_pad_any_more_goes_unless_it_is_free() {
    // Two pours, of which the one on the right hangs on the track `link`.
    let folder = |more: &str| {
        board(&[
            part("C1", 2, [5.0, 5.0]),
            part("C2", 2, [8.0, 5.0]),
            pours([1, 1], [12, 19]),
            pours([18, 1], [29, 19]),
            tracks("link", 2, 0.3, &[[10.0, 10.0], [20.0, 10.0]]),
            part("R1", 1, [15.0, 10.0]),
            via_of_b("stitch", [25.0, 15.0], more),
        ])
    };
    for flags in ["--repair", "--reroute"] {
        assert_eq!(has(&edited(&folder(""), flags).0, &["link0", "stitch"]), [false; 2], "{flags}");
    }
    let folder = folder("(free yes)");
    assert_says(&folder.run("route a.kicad_pcb --repair -o b.kicad_pcb", 1).out, "loose copper");
    assert_eq!(has(&folder.read("b.kicad_pcb"), &["stitch"]), [true]);
}

#[test]
fn a_reroute_that_is_stopped_or_fails_keeps_the_old_copper() {
    let folder = detour(0.2, "");
    for flags in ["--time-limit 0", "--layers B.Cu --via 25:1"] {
        let run = folder.run(&format!("route a.kicad_pcb --reroute {flags} -o b.kicad_pcb"), 0);
        assert_says(&run.out, "the old copper is kept");
        assert_eq!(folder.read("b.kicad_pcb"), folder.read("a.kicad_pcb"));
    }
}

#[test]
fn a_repair_follows_a_moved_part_and_leaves_the_rest() {
    let way = [[3.0, 10.0], [10.0, 10.0], [15.0, 15.0], [22.0, 15.0], [27.0, 15.0]];
    let folder = board(&[
        part("J1", 1, way[0]),
        part("J2", 1, [27.0, 13.0]),
        part("R1", 2, [6.0, 10.5]),
        tracks("t", 1, 0.4, &way),
        tracks("stub", 1, 0.4, &[way[2], [15.0, 18.0]]),
    ]);
    assert_says(&folder.run("route a.kicad_pcb -o b.kicad_pcb", 1).out, "--repair replaces");
    let (text, changes) = edited(&folder, "--repair");
    assert_eq!(has(&text, &["t0", "t1", "t2", "stub0"]), [false, true, true, false]);
    assert!(
        changes["added"]["tracks"].as_array().unwrap().iter().all(|new| new["width_mm"] == 0.4)
    );

    folder.write("a.kicad_pcb", &text);
    assert_eq!(edited(&folder, "--repair").0, text);
}

#[test]
fn a_repair_moves_a_neighbour_only_where_it_must() {
    let fence = [[3.0, 12.0], [14.0, 12.0], [14.0, 9.0], [16.0, 9.0], [16.0, 11.0], [14.0, 11.0]];
    let folder = board(&[
        part("J1", 1, [3.0, 3.0]),
        part("J2", 1, [15.0, 10.0]),
        part("J3", 2, fence[0]),
        part("J4", 2, [27.0, 17.0]),
        tracks("f", 2, 0.2, &fence),
        tracks("g", 2, 0.2, &[fence[4], [22.0, 17.0], [27.0, 17.0]]),
    ]);
    folder.write("a.kicad_dru", "(version 1) (rule flat (constraint disallow via))");
    folder.run("route a.kicad_pcb -o b.kicad_pcb", 1);
    assert_eq!(has(&edited(&folder, "--repair").0, &["f0", "f2", "g1"])[1..], [false, true]);
}

#[test]
fn each_blocked_place_takes_up_only_as_much_as_it_needs() {
    // Each fences in a pad: the first closely, and the second from afar.
    let fence = |x: f64, half: f64| {
        let [left, right, top, bottom] = [x - half, x + half, 10.0 - half, 10.0 + half];
        [[left, 17.0], [left, bottom], [left, top], [right, top], [right, bottom], [left, bottom]]
    };
    let text = board(&[
        part("J1", 1, [3.0, 3.0]),
        part("J2", 1, [6.0, 10.0]),
        part("J3", 2, [5.1, 17.0]),
        part("J4", 2, [3.0, 19.0]),
        tracks("f", 2, 0.2, &fence(6.0, 0.9)),
        tracks("b", 2, 0.2, &[[5.1, 17.0], [3.0, 19.0]]),
        part("J5", 3, [27.0, 3.0]),
        part("J6", 3, [22.0, 10.0]),
        part("J7", 4, [19.5, 17.0]),
        part("J8", 4, [27.0, 17.0]),
        tracks("g", 4, 0.2, &fence(22.0, 2.5)),
        tracks("h", 4, 0.2, &[[19.5, 17.0], [27.0, 17.0]]),
        part("J9", 5, [8.5, 7.0]),
        part("J10", 5, [8.5, 15.0]),
        tracks("n", 5, 0.2, &[[8.5, 7.0], [8.5, 12.0], [10.0, 13.5], [8.5, 15.0]]),
    ])
    .read("a.kicad_pcb")
    .replace(r#"(net 2 "B")"#, r#"(net 2 "B") (net 3 "C") (net 4 "D") (net 5 "E")"#);
    let rule = "(version 1) (rule flat (constraint disallow via))";
    let folder = Folder::with(&[("a.kicad_pcb", &text), ("a.kicad_dru", rule)]);
    assert_eq!(folder.run("route a.kicad_pcb --json", 1).json()["unrouted"], 2);
    assert_eq!(has(&edited(&folder, "--repair").0, &["f2", "g2", "n0"]), [false, false, true]);
}

#[test]
fn a_pair_is_kept_whole_and_a_rerouted_half_follows_the_other() {
    let folder = Folder::with_samples(&["usb-serial.kicad_pcb", "usb-serial.kicad_pro"]);
    let pair =
        |flags: &str| folder.run(&format!("route {flags} --json"), 0).json()["pairs"][0].clone();
    let reroute = |flags: &str| pair(&format!("a.kicad_pcb --reroute {flags}"));
    let first = pair("usb-serial.kicad_pcb -o a.kicad_pcb");
    assert_eq!(reroute("--layers F.Cu"), first);
    let half = reroute("--nets D-");
    let change = |key: &str| half[key].as_f64().unwrap() - first[key].as_f64().unwrap();
    assert!(change("coupled") > -0.1 && change("skew_mm") < 0.1, "{half}");
}

#[test]
fn a_reroute_keeps_copper_that_the_mask_is_opened_over() {
    let folder = detour(0.2, "");
    let bared = r#"(end 10 5) (width 0.2) (layers "F.Cu" "F.Mask")"#;
    let text =
        folder.read("a.kicad_pcb").replace(r#"(end 10 5) (width 0.2) (layer "F.Cu")"#, bared);
    folder.write("a.kicad_pcb", &text);
    let run = folder.run("route a.kicad_pcb --reroute -o b.kicad_pcb", 0);
    assert_says(&run.out, "the solder mask is opened over it: A");
    assert_eq!(folder.read("b.kicad_pcb"), text);
}

#[test]
fn a_reroute_keeps_a_length_that_it_cannot_meet() {
    // A delay line of 20 rows is longer than any meander that fits.
    let row = |row: u32| {
        let (y, [from, to]) = (
            1.0 + 0.9 * f64::from(row),
            if row.is_multiple_of(2) { [2.0, 28.0] } else { [28.0, 2.0] },
        );
        [[from, y], [to, y]]
    };
    let way: Vec<[f64; 2]> = (0..20).flat_map(row).collect();
    let folder = board(&[part("J1", 1, way[0]), part("J2", 1, way[39]), tracks("t", 1, 0.2, &way)]);
    let run = folder.run("route a.kicad_pcb --reroute --length A=537: -o b.kicad_pcb", 0);
    assert_says(&run.out, "new copper would have been worse: A");
    assert_eq!(folder.read("b.kicad_pcb"), folder.read("a.kicad_pcb"));
}

#[test]
fn a_repair_meets_a_length_rule_again() {
    let report = detour(0.2, "")
        .run("route a.kicad_pcb --repair --length A=34:35 -o b.kicad_pcb --json", 0)
        .json();
    assert!((34.0..=35.0).contains(&report["length_mm"].as_f64().unwrap()), "{report}");
}

#[test]
fn a_confined_reroute_leaves_no_stub_outside_its_region() {
    let way = [[3.0, 10.0], [20.0, 10.0], [20.0, 14.0], [14.0, 14.0]];
    let folder = board(&[part("J1", 1, way[0]), part("J2", 1, way[3]), tracks("t", 1, 0.2, &way)]);
    let (text, _) = edited(&folder, "--reroute --region 12,8,22,16");
    assert!(!text.contains("(end 20 10)"), "{text}");
}

#[test]
fn a_second_run_adds_no_stitches() {
    let folder =
        board(&[part("C1", 2, [5.0, 5.0]), part("C2", 2, [25.0, 16.0]), pours([0, 0], [30, 20])]);
    let (once, changes) = edited(&folder, "--stitch 0.8");
    assert!(changes["added"]["vias"].as_array().unwrap().len() > 500);
    folder.write("a.kicad_pcb", &once);
    assert_eq!(edited(&folder, "--stitch 0.8").0, once);
}

#[test]
fn what_the_designer_has_waived_is_no_fault_and_stays() {
    const VIA: &str = "00000000-0000-4000-8000-000000000002";
    let ban = r#"(zone (net 0) (layers "F.Cu" "B.Cu") (keepout (tracks allowed) (vias not_allowed)) (polygon (pts (xy 8 8) (xy 12 8) (xy 12 12) (xy 8 12))))"#;
    let via = format!(
        r#"(via (at 10 10) (size 0.6) (drill 0.3) (layers "F.Cu" "B.Cu") (net 1) (uuid "{VIA}"))"#
    );
    let with = |settings: Value| {
        let folder = detour(0.2, &format!("{ban} {via}"));
        folder.write(
            "a.kicad_pro",
            &serde_json::json!({ "board": { "design_settings": settings } }).to_string(),
        );
        folder
    };
    let marker =
        |kind: &str| format!("{kind}|10000000|10000000|{VIA}|00000000-0000-0000-0000-000000000000");
    let stub = marker("via_dangling");
    for settings in [
        serde_json::json!({ "drc_exclusions": [[marker("items_not_allowed"), "a probe"], stub] }),
        serde_json::json!({ "rule_severities": { "items_not_allowed": "ignore", "via_dangling": "ignore" } }),
    ] {
        let folder = with(settings);
        assert_eq!(
            folder.run("check a.kicad_pcb --json", 0).json()["waived"][0]["kind"],
            "keepout"
        );
        assert_eq!(edited(&folder, "--repair").0, folder.read("a.kicad_pcb"));
    }
    with(serde_json::json!({ "drc_exclusions": [marker("clearance")] }))
        .run("check a.kicad_pcb", 1);
}

#[test]
fn changes_that_kicad_will_refill_keep_off_the_zone_of_a_footprint() {
    let area = "(pts (xy 12 6) (xy 18 6) (xy 18 14) (xy 12 14))";
    let antenna = format!(
        r#"(footprint "x" (layer "F.Cu") (at 0 0) (zone (layer "F.Cu") (connect_pads (clearance 0.5)) (filled_areas_thickness no) (polygon {area}) (filled_polygon (layer "F.Cu") {area})))"#
    );
    let folder = board(&[part("J1", 1, [3.0, 10.0]), part("J2", 1, [27.0, 10.0]), antenna]);
    folder.run("route a.kicad_pcb --layers F.Cu -o b.json", 0);
    let changes: Value = serde_json::from_str(&folder.read("b.json")).unwrap();
    let ends = changes["added"]["tracks"]
        .as_array()
        .unwrap()
        .iter()
        .map(|track| track["to_mm"][1].as_f64().unwrap());
    assert!(ends.map(|y| (y - 10.0).abs()).fold(0.0, f64::max) >= 4.6, "{changes}");
}

#[test]
fn a_net_whose_name_ends_in_a_space_reads_back_from_a_table() {
    let folder = detour(0.2, "");
    folder.write("a.kicad_pcb", &folder.read("a.kicad_pcb").replace("\"A\"", "\"B \""));
    folder.run("route a.kicad_pcb -o b.csv", 0);
    folder.run("check a.kicad_pcb b.csv", 0);
}

#[test]
fn a_reroute_keeps_a_wide_track_rather_than_neck_it() {
    // The old track passes a gap that it fits, at an angle which `--angles 90` does not take.
    let ban = |corners: &str| {
        format!(
            r#"(zone (layers "F.Cu" "B.Cu") (keepout (tracks not_allowed) (vias not_allowed)) (polygon (pts {corners})))"#
        )
    };
    let folder = board(&[
        part("J1", 1, [8.0, 3.0]),
        part("J2", 1, [22.0, 17.0]),
        tracks("t", 1, 1.0, &[[8.0, 3.0], [22.0, 17.0]]),
        ban("(xy 13.72 8) (xy 17.72 12) (xy 30 12) (xy 30 8)"),
        ban("(xy 12.28 8) (xy 16.28 12) (xy 0 12) (xy 0 8)"),
    ]);
    assert_eq!(edited(&folder, "--reroute --angles 90").0, folder.read("a.kicad_pcb"));
}
