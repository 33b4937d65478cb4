//! Pours and planes join what they really reach, and the router does the rest.

use tracelane_board::*;
use tracelane_router::{Cause, Options};

use crate::builder::{Builder, crossing};

#[test]
fn pads_that_a_pour_reaches_need_no_track() {
    let mut board = Builder::new(20.0, 10.0, 2);
    board.pin("GND", (3.0, 5.0), 1.5).pin("GND", (17.0, 5.0), 1.5).pour("GND", 1);
    assert_eq!(board.finish(&Options::default()).routing, Routing::default());
}

#[test]
fn a_pour_cut_in_two_is_stitched() {
    let mut board = Builder::new(20.0, 10.0, 2);
    board.surface("GND", (3.0, 5.0), (1.0, 1.0)).surface("GND", (17.0, 5.0), (1.0, 1.0));
    board
        .surface("A", (10.0, 0.6), (1.0, 1.0))
        .surface("A", (10.0, 9.4), (1.0, 1.0))
        .pour("GND", 0);
    assert_eq!(board.finish(&Options::default()).routing.vias.len(), 2);

    let only_signal = board.route(&Options { nets: Some(vec![NetId(1)]), ..Options::default() });
    let [open] = &only_signal.open[..] else { panic!("{:?}", only_signal.open) };
    assert_eq!((open.net, &open.cause), (NetId(0), &Cause::Congestion(vec![NetId(1)])));
}

#[test]
fn surface_pads_reach_a_plane_by_stub_and_via_and_signals_keep_off_it() {
    let mut board = crossing(3);
    board.0.layers[1].is_plane = true;
    board
        .surface("GND", (4.0, 4.0), (1.0, 1.0))
        .surface("GND", (16.0, 16.0), (1.0, 1.0))
        .pour("GND", 1);
    let (ground, routing) = (board.net("GND"), board.finish(&Options::default()).routing);
    assert!(routing.tracks.iter().all(|track| track.layer != LayerId(1)));
    assert_eq!(routing.vias.iter().filter(|via| via.net == ground).count(), 2);
    let stubs = routing.tracks.iter().filter(|track| track.net == ground);
    assert!(stubs.map(Track::length).sum::<f64>() / 1e6 < 3.0);
}

#[test]
fn a_plane_layer_with_no_plane_is_a_last_resort() {
    let mut board = crossing(3);
    board.0.layers[1].is_plane = true;
    let uses_plane = |board: &Builder| {
        board
            .finish(&Options::default())
            .routing
            .tracks
            .iter()
            .any(|track| track.layer == LayerId(1))
    };
    assert!(!uses_plane(&board));
    board.class().layers = LayerSet::first(2);
    assert!(uses_plane(&board));
}
