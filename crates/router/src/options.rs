//! What the user can ask of the router. Rule overrides are not here: they change the board.

use tracelane_board::{LayerId, LayerSet, NetId, Nm, PadId, Point, Rect};
use tracelane_circuit::Stated;

/// How nets compete for room.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strategy {
    /// Nets may overlap at a rising price, until none does.
    #[default]
    Negotiate,
    /// One net after another, each an obstacle to the next.
    Lee,
}

/// A budget of work, which unlike time is the same on every machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Effort {
    /// For a quick look.
    Fast,
    /// For most boards.
    #[default]
    Normal,
    /// For the last connections and the shortest copper.
    Max,
}

/// The directions that tracks may take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Angles {
    /// Multiples of 45 degrees.
    #[default]
    Diagonal,
    /// Multiples of 90 degrees.
    Square,
    /// Any.
    Any,
}

/// A direction that a layer's tracks should follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    /// Along x.
    Horizontal,
    /// Along y.
    Vertical,
}

/// How pours are tied to their pads and to each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stitching {
    /// The nets that the run routes get a via at each surface pad, and stitches at the usual pitch.
    #[default]
    Usual,
    /// The same at this pitch, also for nets that come finished.
    Pitch(Nm),
    /// Only the vias that connections need.
    Off,
}

/// How wide supplies are made, where there is room.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Widening {
    /// A few times their class's width.
    #[default]
    Usual,
    /// This wide.
    To(Nm),
    /// No wider than their class.
    Off,
}

/// A line that the user has drawn, for tracks to follow.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Course {
    /// Its corners.
    pub points: Vec<Point>,
    /// The nets that follow it.
    pub nets: Vec<NetId>,
}

/// Everything that steers one run.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// How nets compete for room.
    pub strategy: Strategy,
    /// The budget of work.
    pub effort: Effort,
    /// Varies the order of nets.
    pub seed: u64,
    /// The directions that tracks may take.
    pub angles: Angles,
    /// Whether bends become arcs.
    pub round_corners: bool,
    /// The grid pitch; by default it comes from the rules.
    pub grid: Option<Nm>,
    /// The layers that may take tracks; by default all but the planes.
    pub layers: Option<LayerSet>,
    /// The nets to route; by default all.
    pub nets: Option<Vec<NetId>>,
    /// Never narrow a track below its class width.
    pub no_neck_down: bool,
    /// As a last resort, put a via in a small surface pad of its net.
    pub via_in_pad: bool,
    /// The length of track that is worth laying to save one via.
    pub via_cost: Option<Nm>,
    /// Tracks on other layers cost more, unless this is empty.
    pub preferred_layers: LayerSet,
    /// Tracks across these directions cost more.
    pub preferred_axes: Vec<(LayerId, Axis)>,
    /// Make only the connections that join these pads to their nets.
    pub pads: Option<Vec<PadId>>,
    /// The pads whose old copper a reroute has taken away, in order. They get their vias to pours
    /// again, even where the fill joins them.
    pub stripped_pads: Vec<PadId>,
    /// Where a repair has taken vias away from pours. Each gets another nearby, if there is room.
    pub lost_vias: Vec<(NetId, Point)>,
    /// Join only copper that reaches into this area, and keep new copper within it.
    pub region: Option<Rect>,
    /// The reference planes; by default they are worked out from the pours.
    pub planes: Option<LayerSet>,
    /// How pours are tied to their pads and to each other.
    pub stitching: Stitching,
    /// How wide supplies are made.
    pub widening: Widening,
    /// Nets that are widened to these widths where there is room, whatever `widening` and their
    /// classes say, with as many vias at each change of layer as carry the same current.
    pub wanted_widths: Vec<(NetId, Nm)>,
    /// What the user has said about the circuit.
    pub stated: Stated,
    /// Lines that connections should follow.
    pub courses: Vec<Course>,
    /// Lay only the escapes of the chosen nets.
    pub fan_out_only: bool,
    /// For a chip: the boxes that each net should stay within, by net. May be empty.
    pub guides: Vec<Vec<(LayerId, Rect)>>,
    /// For a chip: the place among its diode cells of the one that mends what jumpers cannot.
    pub diode: Option<usize>,
    /// For a chip: give each new via a second cut wherever that is legal.
    pub redundant_vias: bool,
}

impl Options {
    /// The width that `net` was asked to have, if any.
    pub(crate) fn wanted_width(&self, net: NetId) -> Option<Nm> {
        self.wanted_widths.iter().find(|entry| entry.0 == net).map(|entry| entry.1)
    }
}
