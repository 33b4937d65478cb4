//! Each reader and writer, on the small files in `tests/data`.

mod damage;
mod kicad;
mod sheet;
mod specctra;

use tracelane_board::{Board, NetId, Pad, Point, Rect, from_mm};

fn at(x: f64, y: f64) -> Point {
    Point::new(from_mm(x), from_mm(y))
}

fn between(low: (f64, f64), high: (f64, f64)) -> Rect {
    Rect::spanning(at(low.0, low.1), at(high.0, high.1))
}

fn pad<'a>(board: &'a Board, name: &str) -> &'a Pad {
    board.pads.iter().find(|pad| pad.name == name).unwrap_or_else(|| panic!("no pad {name}"))
}

fn net(board: &Board, name: &str) -> NetId {
    board
        .net_ids()
        .find(|net| board.nets[net.index()].name == name)
        .unwrap_or_else(|| panic!("no net {name}"))
}

/// `text` with one piece, which it must have, replaced.
fn edited(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "the sample lacks {old}");
    text.replacen(old, new, 1)
}

fn causes(warnings: &tracelane_formats::Warnings) -> String {
    warnings.iter().map(|warning| format!("{warning}\n")).collect()
}

fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
