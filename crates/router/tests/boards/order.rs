//! Escapes, ribbons, drawn lines and vias of other spans.

use tracelane_board::*;
use tracelane_router::{Course, Options};

use crate::builder::{Builder, at, crossing};

/// Six by six balls 1 mm apart round (15, 15), each wired to a pad on the bottom layer.
fn ball_grid() -> Builder {
    let mut board = Builder::new(30.0, 30.0, 4);
    (board.class().width, board.class().clearance) = (from_mm(0.1), from_mm(0.1));
    let place = |ball: u32| at(12.5 + f64::from(ball % 6), 12.5 + f64::from(ball / 6));
    for ball in 0..36 {
        board.pad(
            &format!("N{ball}"),
            place(ball),
            LayerSet::first(1),
            Shape::disc(Point::default(), from_mm(0.25)),
        );
    }
    board.part("U1", 36);
    for ball in 0..36 {
        let far = at(15.0, 15.0) + Transform::rotation(f64::from(ball) * 10.0).apply(at(13.0, 0.0));
        board.pad(
            &format!("N{ball}"),
            far,
            LayerSet::only(LayerId(3)),
            Shape::disc(Point::default(), from_mm(0.3)),
        );
    }
    board
}

fn under_the_grid(routing: &Routing) -> Vec<Point> {
    let grid = Rect::spanning(at(12.5, 12.5), at(17.5, 17.5));
    routing.vias.iter().map(|via| via.at).filter(|&via| grid.contains(via)).collect()
}

#[test]
fn vias_under_a_ball_grid_stand_amid_four_balls() {
    let vias = under_the_grid(&ball_grid().finish(&Options::default()).routing);
    // One that is long in conflict may leave its site.
    let placed = vias.iter().filter(|via| via.x % MM == 0 && via.y % MM == 0).count();
    assert!(placed >= 6 && vias.len() - placed <= 1, "{vias:?}");
}

#[test]
fn a_fan_out_lays_dog_bones_outwards_and_nothing_else() {
    let board = ball_grid();
    let outcome = tracelane_router::route(
        &board.0,
        &Options { fan_out_only: true, ..Options::default() },
        &(),
    );
    assert_eq!(tracelane_check::new_faults(&board.0, &outcome.routing), []);
    let mut vias = under_the_grid(&outcome.routing);
    vias.sort();
    assert_eq!(vias, [at(14.0, 14.0), at(14.0, 16.0), at(16.0, 14.0), at(16.0, 16.0)]);
    assert!(outcome.open.is_empty() && outcome.routing.tracks.len() == 4);
}

/// Six nets from a row of pads to another, which is further apart and off to one side.
fn bus() -> Builder {
    let mut board = Builder::new(60.0, 40.0, 2);
    for (reference, x, y, pitch) in [("U1", 5.0, 8.0, 1.27), ("U2", 55.0, 20.0, 2.0)] {
        for net in 0..6 {
            board.surface(&format!("D{net}"), (x, y + pitch * f64::from(net)), (1.5, 0.6));
        }
        board.part(reference, 6);
    }
    board
}

#[test]
fn a_bus_runs_as_one_evenly_spaced_ribbon() {
    let routing = bus().finish(&Options::default()).routing;
    let middle = Shape::Stroke { from: at(30.0, 0.0), to: at(30.0, 40.0), radius: 0 };
    let mut crossing: Vec<&Track> = routing
        .tracks
        .iter()
        .filter(|track| {
            Shape::Stroke { from: track.from, to: track.to, radius: 0 }.gap(&middle) <= 0.0
        })
        .collect();
    crossing.sort_by_key(|track| track.net);
    crossing.dedup_by_key(|track| track.net);
    let gaps: Vec<f64> =
        crossing.windows(2).map(|two| two[0].shape().gap(&two[1].shape()) / 1e6).collect();
    assert!(
        routing.vias.is_empty()
            && gaps.len() == 5
            && gaps.iter().all(|gap| (0.2..0.4).contains(gap)),
        "{gaps:?}"
    );
}

#[test]
fn a_bus_follows_a_drawn_line() {
    let board = bus();
    let course = Course {
        points: vec![at(8.0, 12.0), at(20.0, 34.0), at(40.0, 34.0), at(52.0, 26.0)],
        nets: board.0.net_ids().collect(),
    };
    let routing = board.finish(&Options { courses: vec![course], ..Options::default() }).routing;
    for net in board.0.net_ids() {
        let mut own = routing.tracks.iter().filter(|track| track.net == Some(net));
        assert!(own.any(|track| track.shape().gap_to_point(at(30.0, 34.0)) < 3e6), "{net:?}");
    }
}

#[test]
fn a_blind_via_is_used_only_where_a_through_via_cannot_be() {
    let mut board = crossing(4);
    let blind =
        board.0.rules.add_via_style(ViaStyle::new(from_mm(0.4), from_mm(0.2), LayerSet::first(2)));
    board.class().partial_vias = vec![blind];
    let spans = |board: &Builder| {
        Vec::from_iter(
            board.finish(&Options::default()).routing.vias.iter().map(|via| via.style == blind),
        )
    };
    assert_eq!(spans(&board), [false; 2]);
    board.wall(Rect::spanning(at(0.0, 0.0), at(20.0, 20.0)), LayerSet::only(LayerId(3)));
    assert_eq!(spans(&board), [true; 2]);
}
