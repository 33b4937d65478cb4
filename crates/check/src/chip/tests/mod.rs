//! Each chip rule, exactly at its limit and just past it.

mod shapes;
mod vias;

use proptest::prelude::*;
use tracelane_board::*;

use crate::FaultKind::{self, *};
use crate::{check, faults, new_faults};

const A: Option<NetId> = Some(NetId(0));
const B: Option<NetId> = Some(NetId(1));
const LOW: LayerId = LayerId(0);

fn rect(left: Nm, bottom: Nm, right: Nm, top: Nm) -> Rect {
    Rect::spanning(Point::new(left, bottom), Point::new(right, top))
}

/// Two metals with wires and gaps of 100, changed by `rule`, and a via with a cut of 80.
fn chip(rule: impl Fn(&mut Metal)) -> Board {
    let cut = CutRules { spacing: 120, ..CutRules::default() };
    let mut metal = Metal { width: 100, spacing: 100, cut, ..Metal::default() };
    rule(&mut metal);
    let pad = rect(-50, -50, 50, 50);
    let (metal_pads, cuts) = (vec![(LOW, pad), (LayerId(1), pad)], vec![(LOW, pad.grown(-10))]);
    let via = ViaShapes { metal: metal_pads, cuts, is_for_signals: true };
    Board {
        layers: vec![Layer::default(); 2],
        outline: vec![rect(-9000, -9000, 9000, 9000).corners().to_vec()],
        nets: vec![Net::default(); 2],
        rules: Rules {
            classes: vec![NetClass::new("Default", 100, 100, None)],
            ..Rules::default()
        },
        technology: Some(Technology {
            metals: vec![metal; 2],
            vias: vec![via],
            grid: 1,
            ..Technology::default()
        }),
        ..Board::default()
    }
}

fn wires(rects: &[(Option<NetId>, Rect)]) -> Routing {
    let tracks = rects.iter().map(|&(net, rect)| Track::filling(rect, net, LOW)).collect();
    Routing { tracks, ..Routing::default() }
}

fn kinds(board: &Board, routing: &Routing) -> Vec<FaultKind> {
    faults(board, routing).iter().map(|fault| fault.kind).collect()
}

#[test]
fn wiring_must_reach_into_a_pin_that_was_rounded_outwards() {
    let pin = rect(0, 0, 400, 400);
    let from = |bottom: Nm, is_rounded: bool| {
        let mut board = chip(|_| {});
        let shapes = vec![(LayerSet::only(LOW), Shape::Rect(pin))];
        board.pads.push(Pad { net: A, shapes, ..Pad::default() });
        let inner_rects = &mut board.technology.as_mut().unwrap().inner_rects;
        inner_rects.extend(is_rounded.then_some((pin, rect(0, 0, 400, 399))));
        kinds(&board, &wires(&[(A, rect(100, bottom, 200, 900))]))
    };
    assert_eq!([from(400, false), from(400, true), from(399, true)], [vec![], vec![Notch], vec![]]);
}

#[test]
fn spacing_is_euclidean() {
    let beside = |x, y| {
        kinds(
            &chip(|_| {}),
            &wires(&[(A, rect(-900, -100, 0, 0)), (B, rect(x, y, x + 900, y + 100))]),
        )
    };
    assert_eq!([beside(-500, 100), beside(60, 80)], [[], []]);
    assert_eq!(
        [beside(-500, 99), beside(60, 79), beside(0, -50)],
        [[Clearance], [Clearance], [Short]]
    );
}

#[test]
fn a_table_binds_only_past_both_its_width_and_its_run() {
    let board =
        chip(|metal| metal.wide_spacing.push(WideSpacing { width: 300, run: 1000, spacing: 250 }));
    let found = |width: Nm, run, gap| {
        kinds(&board, &wires(&[(A, rect(0, -width, 5000, 0)), (B, rect(0, gap, run, gap + 100))]))
    };
    assert_eq!(found(301, 1001, 249), [Clearance]);
    assert_eq!([found(300, 1001, 100), found(301, 1000, 100), found(301, 1001, 250)], [[], [], []]);
}

#[test]
fn overlapping_wires_count_as_one_wide_shape() {
    let board =
        chip(|metal| metal.wide_spacing.push(WideSpacing { width: 150, run: 0, spacing: 250 }));
    let (wire, other) = ((A, rect(0, -100, 900, 0)), (B, rect(0, 200, 900, 300)));
    assert_eq!(kinds(&board, &wires(&[wire, other])), []);
    assert_eq!(kinds(&board, &wires(&[wire, (A, rect(0, -180, 900, -80)), other])), [Clearance]);
}

#[test]
fn a_run_is_that_of_the_merged_metal_with_its_pins_and_its_old_wiring() {
    let mut board =
        chip(|metal| metal.wide_spacing.push(WideSpacing { width: 300, run: 1000, spacing: 250 }));
    let on_low = |net, rect| Pad {
        net,
        shapes: vec![(LayerSet::only(LOW), Shape::Rect(rect))],
        ..Pad::default()
    };
    board.pads.push(on_low(B, rect(-5000, -600, 5000, -200)));
    let (first, second) = (rect(0, 0, 600, 100), |end| (A, rect(500, 0, end, 150)));
    let found = |board: &Board, end| kinds(board, &wires(&[(A, first), second(end)]));
    assert_eq!((found(&board, 1000), found(&board, 1001)), (vec![], vec![Clearance]));

    let added = |board: &Board, end| new_faults(board, &wires(&[second(end)])).len();
    let mut wired = board.clone();
    wired.existing = wires(&[(A, rect(0, 0, 300, 100)), (A, rect(300, 0, 600, 100))]);
    board.pads.push(on_low(A, first));
    assert_eq!([&board, &wired].map(|board| [added(board, 1000), added(board, 1001)]), [[0, 1]; 2]);
}

#[test]
fn wide_metal_keeps_its_gap_from_its_own_net_too() {
    let board =
        chip(|metal| metal.wide_spacing.push(WideSpacing { width: 300, run: 0, spacing: 250 }));
    let found = |gap| {
        kinds(&board, &wires(&[(A, rect(0, -400, 900, 0)), (A, rect(0, gap, 900, gap + 100))]))
    };
    assert_eq!((found(250), found(249)), (vec![], vec![Notch]));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn cutting_wires_up_changes_no_verdict(
        shapes in prop::collection::vec((any::<bool>(), [0..30_i64, 0..30, 2..16, 2..6], 1..16_i64), 2..5),
    ) {
        let board = chip(|metal| {
            metal.wide_spacing.push(WideSpacing { width: 150, run: 300, spacing: 250 });
            metal.end_of_line.push(tracelane_board::EndOfLine { width: 120, spacing: 160, end_to_end: 160, within: 30 });
            metal.corner_spacing.push(tracelane_board::CornerSpacing { width: 0, except_ends: 120, spacing: 200 });
        });
        let (mut whole, mut cut) = (Vec::new(), Vec::new());
        for (is_first, sides, at) in shapes {
            let (net, [x, y, length, width]) = (if is_first { A } else { B }, sides.map(|side| 50 * side));
            let middle = x + length * at / 16;
            whole.push((net, rect(x, y, x + length, y + width)));
            cut.extend([(x, middle), (middle, x + length)].map(|(from, to)| (net, rect(from, y, to, y + width))));
        }
        let [whole, cut] = [whole, cut].map(|rects| kinds(&board, &wires(&rects)).is_empty());
        prop_assert_eq!(whole, cut);
    }
}

#[test]
fn an_obstruction_counts_as_narrow() {
    let mut board =
        chip(|metal| metal.wide_spacing.push(WideSpacing { width: 300, run: 0, spacing: 250 }));
    board
        .obstacles
        .push(Obstacle::keepout(Shape::Rect(rect(0, -2000, 2000, 0)), LayerSet::only(LOW)));
    let above = |gap| kinds(&board, &wires(&[(A, rect(0, gap, 900, gap + 100))]));
    assert_eq!((above(100), above(99)), (vec![], vec![Keepout]));
}

#[test]
fn a_line_end_keeps_a_box_ahead_of_it_clear() {
    let rule = tracelane_board::EndOfLine { width: 120, spacing: 160, end_to_end: 160, within: 30 };
    let board = chip(|metal| metal.end_of_line.push(rule));
    let wire = (A, rect(-900, 0, 0, 100));
    let wall = |x, y| (B, rect(x, y, x + 200, y + 900));
    assert_eq!(kinds(&board, &wires(&[wire, wall(159, 129)])), [FaultKind::EndOfLine]);
    assert_eq!(kinds(&board, &wires(&[wire, wall(160, 0)])), []);
    assert_eq!(kinds(&board, &wires(&[wire, wall(159, 130)])), []);
    // Neither a wide end nor a corner is a line end.
    assert_eq!(kinds(&board, &wires(&[(A, rect(-900, 0, 0, 120)), wall(100, 0)])), []);
    assert_eq!(kinds(&board, &wires(&[wire, (A, rect(-100, -900, 0, 100)), wall(100, 0)])), []);
}

#[test]
fn a_line_end_on_a_pin_is_judged_as_the_pins_own() {
    let rule = tracelane_board::EndOfLine { width: 120, spacing: 160, end_to_end: 160, within: 30 };
    let mut board = chip(|metal| metal.end_of_line.push(rule));
    let pin = |net, rect| Pad {
        net,
        shapes: vec![(LayerSet::only(LOW), Shape::Rect(rect))],
        ..Pad::default()
    };
    let (wire, wall) = ((A, rect(-900, 0, 0, 100)), rect(120, 0, 320, 900));
    board.pads.push(pin(A, rect(-300, 0, 0, 100)));
    assert_eq!(kinds(&board, &wires(&[wire, (B, wall)])), [FaultKind::EndOfLine]);
    board.pads.push(pin(B, wall));
    assert_eq!(kinds(&board, &wires(&[wire])), []);
    assert_eq!(kinds(&board, &wires(&[(A, rect(-900, 0, 1, 100))])), [FaultKind::EndOfLine]);
}

#[test]
fn a_notch_in_one_net_is_a_fault_until_it_is_filled() {
    let comb = |gap: Nm| {
        vec![
            (A, rect(0, 0, 100, 500)),
            (A, rect(100 + gap, 0, 200 + gap, 500)),
            (A, rect(0, 0, 900, 100)),
        ]
    };
    assert_eq!(kinds(&chip(|_| {}), &wires(&comb(100))), []);
    let mut narrow = comb(99);
    narrow.pop();
    assert_eq!(kinds(&chip(|_| {}), &wires(&narrow)), [Notch]);
    assert_eq!(kinds(&chip(|_| {}), &wires(&comb(99))), [Notch]);
    narrow.push((A, rect(100, 0, 199, 500)));
    assert_eq!(kinds(&chip(|_| {}), &wires(&narrow)), []);
}

#[test]
fn cuts_keep_their_distance_within_one_net_too() {
    let found = |x| {
        let via = |x| Via { net: A, at: Point::new(x, 0), style: ViaStyleId(0), locked: false };
        kinds(
            &chip(|metal| metal.spacing = 10),
            &Routing { vias: vec![via(0), via(x)], ..Routing::default() },
        )
    };
    assert_eq!([found(0), found(200)], [[], []]);
    assert_eq!([found(40), found(199)], [[CutSpacing], [CutSpacing]]);
}

#[test]
fn minimum_area_counts_a_whole_shape_and_spares_one_on_a_pin() {
    let mut board = chip(|metal| metal.min_area = 50_000);
    let ell = |height| wires(&[(A, rect(0, 0, 300, 100)), (A, rect(0, 0, 100, height))]);
    assert_eq!((kinds(&board, &ell(300)), kinds(&board, &ell(299))), (vec![], vec![MinArea]));
    let shapes = vec![(LayerSet::only(LOW), Shape::Rect(rect(0, 0, 100, 100)))];
    board.pads.push(Pad { net: A, shapes, ..Pad::default() });
    assert_eq!(kinds(&board, &ell(299)), []);
}

#[test]
fn a_fixed_cut_joins_two_metals() {
    let (mut board, square) = (chip(|_| {}), Shape::Rect(rect(0, 0, 100, 100)));
    let pad = |layer| Pad {
        net: A,
        shapes: vec![(LayerSet::only(LayerId(layer)), square.clone())],
        ..Pad::default()
    };
    board.pads = vec![pad(0), pad(1)];
    assert_eq!(check(&board, &Routing::default()).opens.len(), 1);
    board
        .obstacles
        .push(Obstacle { net: A, ..Obstacle::new(Kind::PlatedHole, square, cut_layers(LOW)) });
    assert_eq!(check(&board, &Routing::default()).opens, []);
}

#[test]
fn square_wires_conduct_where_they_meet() {
    let mut board = chip(|_| {});
    let pad = |x| Pad {
        net: A,
        shapes: vec![(LayerSet::only(LOW), Shape::Rect(rect(x, 0, x + 100, 100)))],
        ..Pad::default()
    };
    board.pads = vec![pad(0), pad(900)];
    let opens = |end| check(&board, &wires(&[(A, rect(50, 0, end, 100))])).opens.len();
    assert_eq!([opens(950), opens(900), opens(899)], [0, 0, 1]);
}
