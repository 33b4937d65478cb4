//! What the router does when room is short, or a job is very large.

use tracelane_board::*;
use tracelane_router::{Cause, Effort, Options};

use crate::builder::{Builder, at, block, scattered};

/// `nets` nets that must all pass between two pins, which leave `gap` between them.
fn funnel(nets: u32, gap: f64) -> Builder {
    let mut board = Builder::new(24.0, 16.0, 1);
    board.class().min_width = Some(from_mm(0.25));
    let (middle, apart) = (8.0371, 1.0 + gap / 2.0);
    board.pin("", (12.013, middle - apart), 2.0).pin("", (12.013, middle + apart), 2.0);
    board.wall(block(11.9, 0.0, 12.1, middle - apart), LayerSet::ALL);
    board.wall(block(11.9, middle + apart, 12.1, 16.0), LayerSet::ALL);
    for net in 0..nets {
        let (name, y) = (format!("N{net}"), 2.0 + 2.0 * f64::from(net));
        board.pin(&name, (2.0, y), 1.0).pin(&name, (22.0, y + 1.0), 1.0);
    }
    board
}

#[test]
fn six_tracks_are_shoved_through_a_gap_with_ten_micrometres_to_spare() {
    let outcome = funnel(6, 6.0 * 0.25 + 7.0 * 0.2 + 0.01).finish(&Options::default());
    assert!(outcome.expansions < 5_000_000, "{}", outcome.expansions);
}

#[test]
fn an_overfull_gap_is_named_with_what_must_pass_and_what_fits() {
    let outcome = funnel(3, 1.3).route(&Options::default());
    let [open] = &outcome.open[..] else { panic!("{:?}", outcome.open) };
    let Cause::Bottleneck(gap) = &open.cause else { panic!("{open:?}") };
    assert_eq!((gap.nets.len(), gap.fitting), (3, 2));
    assert!(["pad P0", "pad P1"].iter().all(|pad| gap.sides.contains(&pad.to_string())));
    assert!(open.place.distance(at(12.0, 8.0)) < 2e5);
}

#[test]
fn tracks_step_down_to_a_listed_width_where_the_class_does_not_finish() {
    let mut board = funnel(6, 6.0 * 0.15 + 7.0 * 0.2 + 0.1);
    (board.class().min_width, board.0.rules.listed_widths) =
        (Some(from_mm(0.15)), vec![from_mm(0.15)]);
    let outcome = board.finish(&Options::default());
    let necked: Nm = outcome.necks.iter().map(|neck| neck.length).sum();
    assert!(necked > 0 && (necked as f64) < outcome.routing.length() / 2.0);
    assert_ne!(board.route(&Options { no_neck_down: true, ..Options::default() }).open, []);
}

#[test]
fn the_smaller_via_that_an_area_allows_is_used_there_and_only_there() {
    let mut board = Builder::new(20.0, 20.0, 4);
    (board.class().width, board.class().clearance) = (from_mm(0.1), from_mm(0.1));
    board.class().min_via =
        Some(ViaMinimums { diameter: from_mm(0.6), drill: from_mm(0.3), ring: 0 });
    for ball in 0..25 {
        let (net, [column, row]) = (format!("N{ball}"), [ball % 5, ball / 5].map(f64::from));
        board.pad(
            &net,
            at(8.4 + 0.8 * column, 8.4 + 0.8 * row),
            LayerSet::first(1),
            Shape::disc(Point::default(), from_mm(0.25)),
        );
        let place =
            at(10.0, 10.0) + Transform::rotation(f64::from(ball) * 14.4).apply(at(8.5, 0.0));
        board.pad(
            &net,
            place,
            LayerSet::only(LayerId(3)),
            Shape::disc(Point::default(), from_mm(0.3)),
        );
    }
    let (tag, under_balls) = (Tags::own(0).unwrap(), block(8.0, 8.0, 12.0, 12.0));
    let areas = vec![geometry::Area::new(&[under_balls.corners().to_vec()])];
    board.0.rules.regions.push(Region { tag, layers: LayerSet::ALL, areas, must_enclose: false });
    for (size, least) in [(Size::ViaDiameter, 0.4), (Size::Drill, 0.2)] {
        let of = Selector { with: tag, ..Selector::default() };
        board.0.rules.size_rules.push(SizeRule {
            is_waived: false,
            size,
            of,
            layers: LayerSet::ALL,
            limits: Limits::at_least(from_mm(least)),
        });
    }
    board.0.list_area_vias();
    let small = board.finish(&Options::default()).small_vias;
    assert!(
        small.len() >= 9
            && small.iter().all(|via| under_balls.grown(from_mm(0.2)).contains(via.place))
    );
}

#[test]
fn more_effort_does_more_work_on_a_board_that_cannot_be_finished() {
    let board = scattered(5, 1, 24);
    let [fast, normal] = [Effort::Fast, Effort::Normal]
        .map(|effort| board.route(&Options { effort, ..Options::default() }));
    assert!(!normal.open.is_empty() && !fast.routing.tracks.is_empty());
    assert!(fast.expansions < normal.expansions);
}

#[test]
fn the_size_of_a_pad_costs_no_work() {
    let mut board = Builder::new(900.0, 420.0, 2);
    let outcome = board
        .pin("A", (210.0, 210.0), 400.0)
        .pin("A", (690.0, 210.0), 400.0)
        .finish(&Options::default());
    assert!(
        outcome.routing.length() < 85e6 && outcome.expansions < 200_000,
        "{}",
        outcome.expansions
    );
}

#[test]
fn a_way_that_is_too_far_round_for_the_usual_grid_is_found_on_a_coarser_one() {
    let mut board = Builder::new(900.0, 900.0, 2);
    board.pin("A", (440.0, 20.0), 1.0).pin("A", (460.0, 20.0), 1.0);
    board.wall(block(449.0, 0.0, 451.0, 880.0), LayerSet::ALL).finish(&Options::default());
}
