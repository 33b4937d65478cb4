//! The constants for supplies, priorities, the places that nets avoid, and the order of buses.

use tracelane_board::{MM, Nm, UM};

pub(crate) struct WidthRange {
    pub least: Nm,
    pub most: Nm,
}

pub(crate) struct Trunk {
    /// A trunk is no longer than this many times its width: about 5 milliohms.
    pub squares: f64,
    pub widest: Nm,
    /// The most room that it asks for while other nets are routed.
    pub widest_reserved: Nm,
    /// So many are laid at most, to loads that are further off than this.
    pub most: usize,
    pub shortest: Nm,
    /// The factor on what a change of its width costs.
    pub change_factor: f64,
    /// A part that draws this share of the current, or more, pays for the way from the source to where it joins...
    pub least_share: f64,
    /// ...this many times its share of that length.
    pub depth_factor: f64,
}
pub(crate) const TRUNK: Trunk = Trunk {
    squares: 10.0,
    widest: 2_500 * UM,
    widest_reserved: 1_200 * UM,
    most: 8,
    shortest: 10 * MM,
    change_factor: 2.0,
    least_share: 0.05,
    depth_factor: 1.5,
};
/// Polishing counts the way that a supply's current takes this many times its copper.
pub(crate) const LOADED_LENGTH_FACTOR: f64 = 2.0;
/// A trunk does not widen into places that cost it more than this.
pub(crate) const SPILL_SURCHARGE: f64 = 3.0;

pub(crate) struct Precedence {
    /// The factor on the price of overlapping a pair, or a net of higher priority.
    pub overlap: f32,
    /// A net that outranks its rivals takes one turn in so many, until it has taken so many `turns`.
    pub patience: u32,
    pub turns: u32,
    /// The share of the usual prices that such a net pays, so that it narrows rather than goes round.
    pub readiness: f32,
}
pub(crate) const PRIORITY: Precedence =
    Precedence { overlap: 1.5, patience: 6, turns: 5, readiness: 0.5 };
/// A via costs a link this share: past some 5 mm on the surface, the plane is the shorter way.
pub(crate) const LINK_VIA_SHARE: f64 = 0.4;

/// Keeps the surcharges of a vast board to a few megabytes a layer.
pub(crate) const MOST_SURCHARGE_CELLS: f64 = 1e6;

/// The share of the surcharges that a job pays once it has dropped its preferences.
pub(crate) const RELAXED_SURCHARGE: f32 = 0.3;
/// For a track through the only layer that has a ground pour.
pub(crate) const ONLY_GROUND_SURCHARGE: f32 = 1.5;

pub(crate) struct LocalPour {
    /// A pour over less than this share of the board was drawn for a purpose.
    pub largest_share: f64,
    /// What a track pays in a small one.
    pub surcharge: f64,
    /// The detour that is better than cutting across one, and the most that a step pays towards that.
    pub cut_length: Nm,
    pub steepest: f64,
}
pub(crate) const LOCAL_POUR: LocalPour =
    LocalPour { largest_share: 0.5, surcharge: 3.5, cut_length: 30 * MM, steepest: 18.0 };

pub(crate) struct UnderPart {
    pub own_layer: f32,
    /// On a layer with no plane between.
    pub below: f32,
}
pub(crate) const UNDER_PART_SURCHARGES: UnderPart = UnderPart { own_layer: 31.0, below: 3.0 };
/// For a pair with no pour beside it, and for a track that cuts the pour under a pair.
pub(crate) const BARE_PAIR_SURCHARGE: f32 = 1.5;
pub(crate) const UNDER_PAIR_SURCHARGE: f32 = 7.0;
/// The share of the first that a pair pays over a rail's pour.
pub(crate) const OVER_RAIL_SHARE: f32 = 0.25;
/// For a track close beside a noisy or sensitive net.
pub(crate) const CROSSTALK_SURCHARGE: f32 = 1.0;
/// For a net that is away from the line which it should follow.
pub(crate) const OFF_COURSE_SURCHARGE: f32 = 4.0;

/// A rail's pour over less than this share of the board gets a track along it, if it reaches under a ball grid...
pub(crate) const PIERCED_SHARE: f64 = 0.3;
/// ...and that track pays this outside it.
pub(crate) const OFF_POUR_SURCHARGE: f32 = 2.0;

pub(crate) struct ViaArray {
    /// A pad that carries current gets a via for so much of its edge, within so far of it, up to so many.
    pub edge_per_via: Nm,
    pub reach: Nm,
    pub most: Nm,
    /// The most, if each needs a track of its own.
    pub most_stubs: Nm,
    /// The longest thermal spoke.
    pub spoke: Nm,
    /// How far from a pour's only via a second may stand: in another pour, and with a track to the first.
    pub furthest: Nm,
    pub longest_stub: Nm,
    /// How far apart the places are that are tried.
    pub stride: Nm,
}
pub(crate) const VIA_ARRAY: ViaArray = ViaArray {
    edge_per_via: 1_300 * UM,
    reach: 1_400 * UM,
    most: 12,
    most_stubs: 3,
    spoke: 600 * UM,
    furthest: 6 * MM,
    longest_stub: 3 * MM,
    stride: 100 * UM,
};

pub(crate) struct Bypass {
    /// A supply with less resistance is left alone.
    pub least_milliohms: f64,
    /// So is one within this factor of a straight trunk.
    pub neck_ratio: f64,
    /// The most bypasses of one supply.
    pub rounds: usize,
    /// A bypass starts within this share of the drop from the source, and ends as near to the load.
    pub near_share: f64,
    /// It is laid unless its own resistance is over so many times the supply's.
    pub worst_ratio: f64,
    /// It ends at one place in each such square, of which so many are tried at each end.
    pub square: Nm,
    pub most_places: usize,
    pub via_share: f64,
    /// What it pays to run on its net's other tracks, where it adds nothing.
    pub overlap_surcharge: f32,
}
pub(crate) const BYPASS: Bypass = Bypass {
    least_milliohms: 7.0,
    neck_ratio: 1.6,
    rounds: 3,
    near_share: 0.25,
    worst_ratio: 1.5,
    square: 700 * UM,
    most_places: 150,
    via_share: 0.2,
    overlap_surcharge: 6.0,
};

// Order.

/// So many outer rings of a ball grid leave on the surface.
pub(crate) const SURFACE_RINGS: i32 = 2;
/// Each further layer takes so many.
pub(crate) const RINGS_PER_LAYER: i32 = 2;
/// Fewer nets than this get no layer of their own.
pub(crate) const SHORTEST_RIBBON: usize = 3;
/// A blind, buried or micro via costs money, and so this many times a through via.
pub(crate) const PARTIAL_VIA_FACTOR: f64 = 1.2;
/// For a track that is not beside another of its bundle. Designers spend about a tenth of the length on order.
pub(crate) const STRAY_SURCHARGE: f32 = 0.35;
/// For a track off the layer of its ribbon, or of its ring of balls.
pub(crate) const OFF_HOME_SURCHARGE: f32 = 0.5;
/// For half of a pair that is routed as a single track, and is not beside the other.
pub(crate) const LONE_HALF_SURCHARGE: f32 = 1.0;
/// In pitches: how far beyond the least gap a track still runs beside another.
pub(crate) const BUNDLE_BAND: f32 = 2.2;

pub(crate) struct Ribbon {
    /// How far a track may lie from one that it is laid along.
    pub reach: Nm,
    /// Where there is room, tracks stand this many times as far apart as they must.
    pub roomy_pitch: f64,
    /// Where there is not, they keep this many nanometres beyond that, for rounding.
    pub spare: f64,
    /// The most ways into a lane that are tested exactly.
    pub tries: usize,
    /// A track turns towards a lane at most this many corners before it comes abreast.
    pub corners_back: usize,
}
pub(crate) const RIBBON: Ribbon =
    Ribbon { reach: 3 * MM, roomy_pitch: 1.35, spare: 30.0, tries: 4, corners_back: 2 };
/// The most rows of vias on each side of a row of pads.
pub(crate) const VIA_ROWS: Nm = 2;
/// A pad this near another of its net is joined to it on the surface, and needs no escape for that.
pub(crate) const NEAR_PAD: Nm = 5 * MM;
