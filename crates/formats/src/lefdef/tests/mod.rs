mod damage;

use tracelane_board::*;

use super::*;

const LEF: &str = "
LAYER poly TYPE MASTERSLICE ; END poly
LAYER m1 TYPE ROUTING ; DIRECTION HORIZONTAL ; PITCH 0.4 ; WIDTH 0.1 ; AREA 0.05 ;
  SPACINGTABLE PARALLELRUNLENGTH 0 1 WIDTH 0 0.1 0.1 WIDTH 0.5 0.1 0.3 ;
  SPACING 0.15 ENDOFLINE 0.12 WITHIN 0.03 ; MINSTEP 0.05 ;
  PROPERTY LEF58_CORNERSPACING \"CORNERSPACING CONVEXCORNER ; END m1\" ;
END m1
LAYER v1 TYPE CUT ; SPACING 0.12; SPACING 0.2 ADJACENTCUTS 3 WITHIN 0.2 ; END v1
LAYER m2 TYPE ROUTING ; DIRECTION VERTICAL ; PITCH 0.4 ; WIDTH 0.1 ; SPACING 0.1 ; END m2
VIA V DEFAULT LAYER m1 ; RECT -0.08 -0.05 0.08 0.05 ; LAYER v1 ; RECT -0.04 -0.04 0.04 0.04 ;
  LAYER m2 ; RECT -0.05 -0.08 0.05 0.08 ; END V
MACRO CELL ORIGIN 0.1 0 ; SIZE 2 BY 1 ; # a comment
  PIN A[0] PORT LAYER m1 ; RECT 0 0.2 0.2 0.3 ; END END A[0]
  PIN VDD USE POWER ; PORT LAYER m1 ; RECT -0.1 0.9 1.9 1 ; END END VDD
  OBS LAYER m1 ; POLYGON 1 0 1.5 0 1.5 0.2 1.2 0.2 1.2 0.5 1 0.5 ; END
END CELL
END LIBRARY";

const DEF: &str = "DESIGN d ; UNITS DISTANCE MICRONS 2000 ;
DIEAREA ( -400.0 0 ) ( 20000 20000 ) ;
TRACKS Y 400 DO 3 STEP 800 LAYER m1 m2 ;
VIAS 1 ; - big + VIARULE r + CUTSIZE 160 160 + LAYERS m1 v1 m2 + CUTSPACING 240 240
  + ENCLOSURE 20 40 0 0 + ROWCOL 1 2 ; END VIAS
COMPONENTS 1 ; - u1 CELL + PLACED ( 2000 4000 ) N ; END COMPONENTS
PINS 1 ; - in + NET n + PORT + LAYER m2 ( 0 0 ) ( 200 401 ) + FIXED ( 8000 8000 ) S ; END PINS
BLOCKAGES 2 ; - PLACEMENT RECT ( 0 0 ) ( 9 9 ) ;
  - LAYER m2 + SPACING 400 RECT ( 12000 12000 ) ( 14000 14000 ) ; END BLOCKAGES
SPECIALNETS 1 ; - VDD + ROUTED m1 400 + SHAPE STRIPE ( 0 16000 ) ( 4000 * ) big ; END SPECIALNETS
NETS 1 ;
  - n ( u1 A\\[0\\] ) ( PIN in ) + USE SIGNAL ;
END NETS
END DESIGN
";

fn read(def: &str) -> Result<(Board, DefLayout)> {
    read_def(&Source::new("d.def", def), &[Source::new("t.lef", LEF)], &mut Vec::new())
}

fn rect(left: Nm, bottom: Nm, right: Nm, top: Nm) -> Rect {
    Rect::spanning(Point::new(left, bottom), Point::new(right, top))
}

fn pad_box(board: &Board, name: &str) -> Rect {
    board.pads.iter().find(|pad| pad.name == name).unwrap().shapes[0].1.bounds()
}

#[test]
fn layers_bring_their_rules_and_tracks() {
    let technology = read(DEF).unwrap().0.technology.unwrap();
    let expected = Metal {
        horizontal: true,
        width: 100,
        tracks: vec![200, 600, 1000],
        spacing: 100,
        wide_spacing: vec![WideSpacing { width: 500, run: 1000, spacing: 300 }],
        end_of_line: vec![EndOfLine { width: 120, spacing: 150, end_to_end: 150, within: 30 }],
        min_area: 50_000,
        min_width: 100,
        min_steps: vec![MinStep {
            length: 50,
            kind: StepKind::OutsideCorner,
            most_edges: 1,
            longest_run: 0,
        }],
        cut: CutRules {
            spacing: 120,
            adjacent: vec![AdjacentCuts { count: 3, within: 200, spacing: 200 }],
            ..CutRules::default()
        },
        ..Metal::default()
    };
    assert_eq!(technology.metals[0], expected);
    assert_eq!(technology.metals[1].tracks[..2], [0, 400], "from the pitch");
}

#[test]
fn one_warning_names_every_rule_that_is_not_honoured() {
    let mut warnings = Vec::new();
    read_def(&Source::new("d.def", DEF), &[Source::new("t.lef", LEF)], &mut warnings).unwrap();
    let [warning] = &warnings[..] else { panic!("{warnings:?}") };
    assert!(warning.cause.ends_with("sign-off: LEF58_CORNERSPACING"), "{warning}");
}

#[test]
fn cells_are_placed_in_all_eight_orientations() {
    let corners = [
        ("N", 100, 200),
        ("S", 1700, 700),
        ("W", 700, 100),
        ("E", 200, 1700),
        ("FN", 1700, 200),
        ("FS", 100, 700),
        ("FW", 200, 100),
        ("FE", 700, 1700),
    ];
    for (orientation, x, y) in corners {
        let (board, _) = read(&DEF.replace(") N ;", &format!(") {orientation} ;"))).unwrap();
        assert_eq!(pad_box(&board, "u1/A[0]").min, Point::new(1000 + x, 2000 + y), "{orientation}");
    }
}

#[test]
fn fixed_shapes_are_exact_or_rounded_outwards() {
    let (board, _) = read(DEF).unwrap();
    assert_eq!(pad_box(&board, "PIN/in"), rect(3900, 3799, 4000, 4000));
    let inner = board.technology.as_ref().unwrap().inner_rect(pad_box(&board, "PIN/in"));
    assert_eq!(inner, rect(3900, 3800, 4000, 4000));
    let of = |wanted: fn(&Obstacle) -> bool| -> Vec<Rect> {
        board
            .obstacles
            .iter()
            .filter(|found| wanted(found))
            .map(|found| found.shape.bounds())
            .collect()
    };
    let keepouts =
        [rect(6000, 6000, 7000, 7000), rect(2100, 2000, 2600, 2200), rect(2100, 2200, 2300, 2500)];
    assert_eq!(of(|found| matches!(found.kind, Kind::Keepout(_))), keepouts);
    assert_eq!(of(|found| found.clearance == Some(200)), keepouts[..1]);
    assert_eq!(
        of(|found| found.kind.is_hole()),
        [rect(1860, 7960, 1940, 8040), rect(2060, 7960, 2140, 8040)]
    );
    let supply = [
        rect(1860, 7960, 2140, 8040),
        // The wire and the via on it are merged into maximal rectangles.
        rect(0, 7940, 2150, 8060),
        rect(0, 7900, 2000, 8100),
        rect(1000, 2900, 3000, 3000),
    ];
    assert_eq!(of(|found| found.kind == Kind::Graphic && found.net == Some(NetId(0))), supply);
}

#[test]
fn an_input_tied_to_a_supply_must_reach_a_supply_pin() {
    let (board, _) =
        read(&DEF.replace("- n ( u1 A\\[0\\] ) ( PIN in )", "- VDD ( u1 A[0] )")).unwrap();
    let pads: Vec<_> = board.pads.iter().map(|pad| (pad.name.as_str(), pad.net)).collect();
    assert_eq!(pads, [("u1/A[0]", Some(NetId(0))), ("u1/VDD", Some(NetId(0)))]);
}

#[test]
fn wiring_is_added_read_back_and_replaced_with_no_other_change() {
    let (board, layout) = read(DEF).unwrap();
    let (net, layer) = (Some(NetId(1)), LayerId(0));
    let tracks = [rect(150, 150, 950, 250), rect(100, 300, 175, 900)]
        .map(|rect| Track::filling(rect, net, layer));
    let via = Via { net, at: Point::new(200, 200), style: ViaStyleId(0), locked: false };
    let routing = Routing { tracks: tracks.to_vec(), vias: vec![via], arcs: Vec::new() };
    let text = write_def(&Source::new("d.def", DEF), &layout, &board, &routing);
    let wiring = "SIGNAL\n      + ROUTED m1 ( 400 400 ) ( 1800 400 )\n      NEW m1 ( 200 600 ) RECT ( 0 0 150 1200 )\n      NEW m1 ( 400 400 ) V";
    assert_eq!(text, DEF.replace("SIGNAL", wiring));

    let (mut routed, layout) = read(&text).unwrap();
    let (source, nothing) = (Source::new("d.def", text.as_str()), Routing::default());
    assert_eq!(write_def(&source, &layout, &routed, &nothing), text);
    assert_eq!(std::mem::take(&mut routed.existing), routing);
    assert_eq!(write_def(&source, &layout, &routed, &nothing), DEF);
}

#[test]
fn a_generated_via_is_one_that_the_designs_units_can_state() {
    let made = |cut: &str| {
        let rule = format!(
            "VIARULE g GENERATE LAYER m1 ; ENCLOSURE 0.015 0.015 ; LAYER m2 ; ENCLOSURE 0 0 ;
            LAYER v1 ; RECT 0 0 {cut} {cut} ; END g"
        );
        let lef = Source::new("t.lef", [&LEF[..LEF.find("VIA V").unwrap()], &rule].concat());
        let def = "UNITS DISTANCE MICRONS 100 ; DIEAREA ( 0 0 ) ( 900 900 ) ; END DESIGN";
        let board = read_def(&Source::new("d.def", def), &[lef], &mut Vec::new()).unwrap().0;
        board.technology.unwrap().vias.first().map(|via| via.metal[0].1)
    };
    assert_eq!([made("0.08"), made("0.085")], [Some(rect(-60, -60, 60, 60)), None]);
}

#[test]
fn a_fault_is_named_with_its_line() {
    let cases = [
        ("u1 CELL", "u1 CEL", "d.def:6: unknown macro `CEL`; did you mean `CELL`?"),
        ("+ PLACED ( 2000 4000 ) N", "+ UNPLACED", "d.def:6: component `u1` is not placed"),
        ("LAYER m2 (", "LAYER metal9 (", "d.def:7: unknown layer `metal9`"),
        ("u1 A\\[0\\]", "u1 Z", "d.def:12: in macro `CELL`: unknown pin `Z`"),
        ("( u1 A", "( u2 A", "d.def:12: unknown component `u2`"),
        (") big", ") small", "d.def:10: unknown via `small`"),
        ("+ FIXED ( 8000 8000 ) S", "", "d.def:12: `PIN in` is not placed"),
        ("DO 3", "DO 3000000000", "d.def:3: expected a whole number from 1 to"),
        ("20000 20000", "1e300 20000", "d.def:2: expected a length within the limit"),
    ];
    for (good, bad, message) in cases {
        let error = read(&DEF.replace(good, bad)).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn a_design_cut_off_anywhere_is_refused_with_a_line() {
    for end in 0..DEF.trim_end().len() {
        assert!(read(&DEF[..end]).is_err_and(|error| error.line.is_some()), "cut at {end}");
    }
}

#[test]
fn guides_are_read_by_net() {
    let (board, layout) = read(DEF).unwrap();
    let guide = |text| read_guide(&Source::new("g", text), &layout, &board);
    assert_eq!(
        guide("n\n(\n0 0 800 400 m2\n)\n").unwrap(),
        [vec![], vec![(LayerId(1), rect(0, 0, 400, 200))]]
    );
    assert_eq!(guide("n\n(\n0 0 800 400 poly\n)\n").unwrap_err().line, Some(3));
}
