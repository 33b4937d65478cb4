//! Differential pairs.
//!
//! A real pair is a chain: connector, protection, series parts, chip. Each long link between two
//! pairs of pads is a job. Its centre line is searched as one wide track (`trunk`), from any
//! `gateway` at one end to any at the other, and is then offset into the two `wires`. A long link
//! is cut at a `cross_section` each side of a conflict, so that `repair` searches only between them.

mod coupling;
mod cross_section;
mod repair;
mod stretch;
mod trunk;
mod wires;

pub(crate) use coupling::{is_coupled_at, is_roundabout, skew, uncoupled_length};
pub(crate) use cross_section::cross_sections;
pub(crate) use repair::{Cuts, repaired};
pub(crate) use wires::{coupled_route, offset};

/// A board of one layer with one pair, which runs from `-x` to `x` millimetres.
#[cfg(test)]
pub(crate) fn lone_pair(x: i64) -> tracelane_board::Board {
    use tracelane_board::*;

    let pad = |(net, x, y): (u32, Nm, Nm)| {
        let centre = Point::new(x * MM, y * MM);
        let shapes = vec![(LayerSet::first(1), Shape::disc(centre, 200 * UM))];
        Pad { net: Some(NetId(net)), centre, shapes, ..Pad::default() }
    };
    let classes = vec![NetClass::new("default", 200 * UM, 200 * UM, None)];
    Board {
        layers: vec![Layer::default()],
        outline: vec![Rect::at(Point::default()).grown((x + 11) * MM).corners().to_vec()],
        nets: ["D+", "D-"].map(|name| Net { name: name.into(), ..Net::default() }).into(),
        pads: [(0, -x, 0), (1, -x, 1), (0, x, 4), (1, x, 5)].map(pad).into(),
        rules: Rules { classes, ..Rules::default() },
        ..Board::default()
    }
}
