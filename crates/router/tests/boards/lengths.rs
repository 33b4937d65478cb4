//! Rules on lengths are met, and never at the cost of a connection.

use tracelane_board::*;
use tracelane_check::constraint_faults;
use tracelane_router::{Options, Strategy};

use crate::builder::{Builder, block};

fn rule(
    board: &mut Builder,
    measure: PathMeasure,
    nets: &[&str],
    (min, max): (Option<Nm>, Option<Nm>),
) {
    let paths = nets.iter().map(|net| NetPath::whole(board.net(net).unwrap())).collect();
    let limits = Limits { min, max, preferred: None };
    board.0.constraints.paths.push(PathRule {
        is_timed: false,
        name: "rule".into(),
        measure,
        paths,
        limits,
    });
}

/// How many rules the routed board breaks. All must be connected, and no copper illegal.
fn broken_rules(board: &Builder) -> usize {
    let outcome = tracelane_router::route(&board.0, &Options::default(), &());
    assert_eq!((outcome.dropped, &outcome.open[..]), (0, &[][..]));
    constraint_faults(&board.0, &outcome.routing).len()
}

/// Eight nets in a channel that is no wider than they need, each shorter than the one before.
fn bus(layers: usize) -> Builder {
    let mut board = Builder::new(40.0, 9.0, layers);
    let names: Vec<String> = (0..8).map(|bit| format!("D{bit}")).collect();
    for (name, bit) in names.iter().zip(0..) {
        let y = 1.0 + f64::from(bit);
        board.surface(name, (2.0, y), (0.5, 0.5)).surface(
            name,
            (38.0 - 1.5 * f64::from(bit), y),
            (0.5, 0.5),
        );
    }
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    rule(&mut board, PathMeasure::Skew, &names, (None, Some(from_mm(0.2))));
    board
}

#[test]
fn a_crowded_bus_is_matched() {
    assert_eq!(broken_rules(&bus(2)), 0);
}

#[test]
fn a_length_that_cannot_be_met_leaves_the_net_connected() {
    let mut board = Builder::new(10.0, 3.0, 1);
    board.pin("A", (1.0, 1.5), 1.0).pin("A", (9.0, 1.5), 1.0);
    rule(&mut board, PathMeasure::Length, &["A"], (Some(from_mm(12.0)), Some(from_mm(12.3))));
    assert_eq!(broken_rules(&board), 0);
    board.0.constraints.paths[0].limits = Limits::at_least(from_mm(500.0));
    assert_eq!(broken_rules(&board), 1);
}

/// Two nets that cross. Either may go round the other's end, or pass under it.
fn crossing_with_a_way_round() -> Builder {
    let mut board = Builder::new(40.0, 40.0, 2);
    for (net, place) in
        [("A", (12.0, 20.0)), ("A", (28.0, 20.0)), ("B", (20.0, 12.0)), ("B", (20.0, 28.0))]
    {
        board.surface(net, place, (1.0, 1.0));
    }
    board
}

#[test]
fn the_net_with_a_longest_length_or_no_vias_to_spare_goes_straight() {
    for net in ["A", "B"] {
        let mut board = crossing_with_a_way_round();
        rule(&mut board, PathMeasure::Length, &[net], (None, Some(from_mm(16.2))));
        assert_eq!(broken_rules(&board), 0, "{net}");

        let mut board = crossing_with_a_way_round();
        for wall in [
            block(0.0, 0.0, 40.0, 11.3),
            block(0.0, 28.7, 40.0, 40.0),
            block(0.0, 0.0, 11.3, 40.0),
            block(28.7, 0.0, 40.0, 40.0),
        ] {
            board.wall(wall, LayerSet::ALL);
        }
        rule(&mut board, PathMeasure::ViaCount, &[net], (None, Some(0)));
        assert_eq!(broken_rules(&board), 0, "{net}");
    }
}

#[test]
fn a_meander_gives_way_to_a_pour_that_it_would_cut() {
    let mut board = Builder::new(24.0, 3.4, 1);
    board.surface("A", (4.0, 0.6), (0.5, 0.5)).surface("A", (20.0, 0.6), (0.5, 0.5));
    board.surface("GND", (1.5, 1.7), (1.0, 1.0)).surface("GND", (22.5, 1.7), (1.0, 1.0));
    board.pour("GND", 0);
    rule(&mut board, PathMeasure::Length, &["A"], (Some(from_mm(200.0)), None));
    let options = Options { strategy: Strategy::Lee, ..Options::default() };
    assert_eq!(tracelane_router::route(&board.0, &options, &()).open, []);
}

#[test]
fn a_length_that_cannot_fit_is_given_up_with_little_work() {
    let work = |least: f64| {
        let mut board = Builder::new(16.0, 6.0, 2);
        board.pin("A", (3.0, 3.0), 1.0).pin("A", (13.0, 3.0), 1.0);
        rule(&mut board, PathMeasure::Length, &["A"], (Some(from_mm(least)), None));
        tracelane_router::route(&board.0, &Options::default(), &()).expansions
    };
    assert!(work(500.0) < 5 * work(1.0) + 3_000, "{} against {}", work(500.0), work(1.0));
}

#[test]
fn the_meanders_of_neighbours_line_up() {
    let mut board = Builder::new(40.0, 20.0, 1);
    board.surface("A", (2.0, 7.0), (0.5, 0.5)).surface("A", (36.0, 7.0), (0.5, 0.5));
    board.surface("B", (2.4, 13.0), (0.5, 0.5)).surface("B", (36.4, 13.0), (0.5, 0.5));
    rule(&mut board, PathMeasure::Length, &["A", "B"], (Some(from_mm(54.0)), Some(from_mm(54.3))));
    let routing = board.finish(&Options::default()).routing;
    let [a, b] = ["A", "B"].map(|net| {
        let legs =
            board.tracks_of(net, &routing).into_iter().filter(|track| track.from.x == track.to.x);
        Vec::from_iter(legs.map(|leg| leg.from.x))
    });
    let shared = a.iter().filter(|x| b.iter().any(|other| x.abs_diff(*other) < 10)).count();
    assert!(shared >= 3 && shared + 2 >= a.len(), "{a:?} {b:?}");
}
