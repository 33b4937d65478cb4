//! What is kept from one search to the next agrees with what is worked out afresh.

use proptest::prelude::*;
use tracelane_board::*;

use super::cost::Directions;
use super::fabric::{Pcb, PcbEngine};
use super::forecast::Forecast;
use super::plan::survey::Survey;
use crate::Options;
use crate::engine::{Conflict, Fabric, JobId, Overlap, Turn, Worker};

/// A board of two layers whose nets each join two small pads on the top one.
fn board(side: Nm, nets: &[[Point; 2]]) -> Board {
    let mut rules = Rules::default();
    let via = rules.add_via_style(ViaStyle::new(600 * UM, 300 * UM, LayerSet::first(2)));
    rules.classes.push(NetClass::new("default", 200 * UM, 200 * UM, Some(via)));
    let pad = |net: u32, centre: Point| Pad {
        net: Some(NetId(net)),
        centre,
        shapes: vec![(LayerSet::first(1), Shape::disc(centre, 150 * UM))],
        ..Pad::default()
    };
    Board {
        layers: vec![Layer::default(); 2],
        outline: vec![Rect::spanning(Point::default(), Point::new(side, side)).corners().to_vec()],
        nets: (0..nets.len())
            .map(|net| Net { name: format!("S{net}"), ..Net::default() })
            .collect(),
        pads: nets.iter().zip(0..).flat_map(|(ends, net)| ends.map(|at| pad(net, at))).collect(),
        rules,
        ..Board::default()
    }
}

fn tangled(seed: u64) -> Board {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut places: Vec<Point> = (0..36)
        .map(|cell| {
            Point::new(
                (1 + cell % 6) * 1_500 * UM + rng.i64(0..MM / 2),
                (1 + cell / 6) * 1_500 * UM,
            )
        })
        .collect();
    rng.shuffle(&mut places);
    board(11 * MM, places[..20].as_chunks().0)
}

fn reroute(engine: &PcbEngine, job: JobId) -> super::route::Route {
    let conflicts = engine.fabric.conflicts(job);
    engine.fabric.search(
        &mut Worker::default(),
        job,
        Turn { overlap: Overlap::Priced(1.0), conflicts: &conflicts, rip_ups: 0 },
    )
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 8, ..crate::seeded() })]

    #[test]
    fn kept_conflicts_and_footprints_are_those_of_the_present_copper(seed in any::<u64>()) {
        let (board, options) = (tangled(seed), Options::default());
        let survey = Survey::of(&board, &options, Vec::new());
        let fresh = || Pcb::new(&board, &options, &(), &survey, false).into_engine();
        let (mut engine, mut most_conflicts) = (fresh(), 0);
        for job in (0..10).cycle().take(30) {
            let mut cold = fresh();
            (0..10).for_each(|other| cold.commit(other, engine.fabric.view().route(other).clone()));
            let route = reroute(&engine, job);
            prop_assert_eq!(&route, &reroute(&cold, job));

            engine.commit(job, route);
            let view = engine.fabric.view();
            let listed = |conflicts: Vec<Conflict>| {
                std::collections::BTreeSet::from_iter(conflicts.iter().map(|conflict| (conflict.part, conflict.rival, conflict.place)))
            };
            for other in 0..10 {
                let kept = listed(view.copper.conflicts(other));
                most_conflicts = kept.len().max(most_conflicts);
                prop_assert_eq!(kept, listed(view.copper.conflicts_of(other, view.route(other))));
            }
        }
        prop_assert!(most_conflicts > 0);
    }
}

#[test]
fn the_forecast_goes_by_the_room_between_fixed_things() {
    let forecast = |gap: Nm| {
        let end = |x: Nm, net: Nm| Point::new(x + net % 2 * MM, MM + net * 700 * UM);
        let mut board = board(
            80 * MM,
            &Vec::from_iter((0..100).map(|net| [end(5 * MM, net), end(70 * MM, net)])),
        );
        let wall = Rect::spanning(Point::new(30 * MM, gap), Point::new(50 * MM, 80 * MM));
        board.obstacles.push(Obstacle::keepout(Shape::Rect(wall), LayerSet::ALL));
        let options = Options::default();
        let survey = Survey::of(&board, &options, Vec::new());
        let forecast = Forecast::of(&Pcb::new(&board, &options, &(), &survey, false).view());
        (forecast.connections, forecast.small_vias, forecast.rails_on_planes)
    };
    assert_eq!([forecast(79 * MM), forecast(10 * MM)], [(100, false, false), (100, true, true)]);
}

#[test]
fn layers_alternate_only_if_the_nets_are_tangled() {
    let directions = |shift: fn(Nm) -> Nm| {
        let end = |x: Nm, row: Nm| Point::new(x, MM + row * 700 * UM);
        let nets = Vec::from_iter((0..70).map(|net| [end(2 * MM, net), end(50 * MM, shift(net))]));
        let (board, options) = (board(52 * MM, &nets), Options::default());
        let survey = Survey::of(&board, &options, Vec::new());
        Forecast::of(&Pcb::new(&board, &options, &(), &survey, false).view()).directions
    };
    assert_eq!(directions(|net| net), Directions::Free);
    assert_eq!(directions(|net| 69 - net), Directions::Alternating);
}
