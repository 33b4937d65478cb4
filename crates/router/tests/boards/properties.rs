//! What holds on every board.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tracelane_board::*;
use tracelane_router::{Angles, Effort, Options, Strategy};

use crate::builder::scattered;

/// No track ends in the open, and none turns back on another there.
fn assert_tidy(board: &Board, routing: &Routing) {
    let ends = || {
        routing
            .tracks
            .iter()
            .flat_map(|track| [(track, track.from, track.to), (track, track.to, track.from)])
    };
    for (track, end, other_end) in ends() {
        let mut shapes =
            board.pads.iter().filter(|pad| pad.net == track.net).flat_map(|pad| &pad.shapes);
        let on_pad =
            shapes.any(|(layers, shape)| layers.contains(track.layer) && shape.contains(end));
        if !on_pad && !routing.vias.iter().any(|via| via.at == end) {
            let here = ends().filter(|(other, at, _)| {
                *at == end && other.layer == track.layer && *other != track
            });
            match here.collect::<Vec<_>>()[..] {
                [] => panic!("{track:?} dangles"),
                [(_, _, onward)] => assert!(
                    (onward - end).dot(other_end - end)
                        <= 0.02 * onward.distance(end) * track.length()
                ),
                _ => {}
            }
        }
    }
    for via in &routing.vias {
        let copper = Shape::disc(via.at, board.rules.via_style(via.style).diameter / 2);
        assert!(
            board
                .pads
                .iter()
                .flat_map(|pad| &pad.shapes)
                .all(|(_, shape)| shape.gap(&copper) >= -2.0)
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn roomy_boards_finish_legal_and_tidy(
        seed in any::<u64>(),
        layers in 2..5_usize,
        angles in prop::sample::select(&[Angles::Diagonal, Angles::Square, Angles::Any]),
    ) {
        let board = scattered(seed, layers, 14);
        assert_tidy(&board.0, &board.finish(&Options { angles, seed, ..Options::default() }).routing);
    }

    #[test]
    fn lee_on_one_layer_leaves_only_legal_copper(seed in any::<u64>()) {
        let board = scattered(seed, 1, 14);
        let outcome = board.route(&Options { strategy: Strategy::Lee, ..Options::default() });
        prop_assert!(!outcome.routing.tracks.is_empty());
        assert_tidy(&board.0, &outcome.routing);
    }

    #[test]
    fn poured_boards_finish(seed in any::<u64>()) {
        let mut board = scattered(seed, 2, 12);
        board.pour("N0", 0).pour("N1", 1).finish(&Options::default());
    }
}

#[test]
fn the_result_is_the_same_on_one_two_and_eight_threads() {
    let mut board = scattered(3, 2, 22);
    board.pour("N0", 1);
    for strategy in [Strategy::Negotiate, Strategy::Lee] {
        let [one, two, eight] = [1, 2, 8].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let outcome = pool.install(|| board.route(&Options { strategy, ..Options::default() }));
            (outcome.routing, outcome.open, outcome.expansions)
        });
        assert!(!one.0.vias.is_empty() && one == two && one == eight);
    }
}

#[test]
fn hot_spots_that_cannot_be_settled_come_out_the_same_on_any_number_of_threads() {
    let (board, options) =
        (scattered(5, 1, 18), Options { effort: Effort::Fast, ..Options::default() });
    let [one, four] = [1, 4].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let outcome = pool.install(|| board.route(&options));
        (outcome.routing, outcome.open, outcome.expansions)
    });
    assert!(!one.1.is_empty());
    assert!(one == four);
}
