//! Every tuning constant of the engine and the board router, each with its reason.
//!
//! A *pitch* is that of the home grid. Values were chosen by routing open-hardware boards; the
//! method is in `docs/performance.md`.

mod circuit;
mod global;

pub(crate) use circuit::*;
pub(crate) use global::*;
use tracelane_board::{MM, Nm, UM};

use crate::Effort;

// The schedule.

/// The fewest of `jobs` nets that search the same frozen fabric. Larger batches keep more threads
/// busy, but their nets cannot see each other's new routes, which costs vias. On a large board the
/// last few are far enough apart to go together.
pub(crate) fn least_batch(jobs: usize, all_nets: usize) -> usize {
    (jobs / 8).max((all_nets / 12).min(24)).clamp(2, 256)
}

/// A batch grows until it weighs this many times its first net, or is this many times its least.
pub(crate) const BATCH_BALANCE: usize = 4;
/// Tidied routes rarely hit one another, so their batches are this many times as large.
pub(crate) const TIDYING_BATCHES: usize = 3;

// The grid.

/// Two nodes to a track and its gap lose nothing between straight tracks, and 6% between diagonals.
pub(crate) const NODES_PER_TRACK: Nm = 2;
/// Added to a track and its gap, so that tracks packed side by side are clear beyond doubt.
pub(crate) const PITCH_SPARE: Nm = 200;
/// For a pitch that comes from the rules: finer is no use on a board...
pub(crate) const FINEST_PITCH: Nm = 10 * UM;
/// ...and coarser misses pads.
pub(crate) const COARSEST_PITCH: Nm = 450 * UM;
/// Each level halves the pitch. Most nets finish on this one, for a quarter of the home level's work.
/// Those before it are only for crossing vast boards.
pub(crate) const BASE_LEVEL: u8 = 3;
pub(crate) const HOME_LEVEL: u8 = BASE_LEVEL + 1;
/// A quarter of the home pitch.
pub(crate) const FINEST_LEVEL: u8 = HOME_LEVEL + 2;
/// Tracks end just inside a pad that is this large each way, rather than at its centre.
pub(crate) const LARGE_PAD: Nm = 12 * MM;
/// Keeps the spatial index of a vast board to some 50 MB.
pub(crate) const MOST_BINS: usize = 1 << 20;
/// Cached tiles, of 3.5 kB each, that all nets share.
pub(crate) const MOST_SHARED_TILES: usize = 1 << 16;
/// Cached tiles that are one net's own, and so are used less often.
pub(crate) const MOST_OWN_TILES: usize = 1 << 15;
/// Tiles whose footprints of routed copper, of some 4 kB in all, are kept.
pub(crate) const MOST_OCCUPIED_TILES: usize = 1 << 15;
/// In steps: how far a node may be nudged. Half a step reaches any line.
pub(crate) const TRACK_NUDGE: f64 = 0.55;
/// In steps: half a diagonal reaches any point, such as the one between four balls of a grid array.
pub(crate) const VIA_NUDGE: f64 = 0.72;
/// In steps: how far past the limit a node is nudged, so that steps round a corner do not clip it.
pub(crate) const NUDGE_MARGIN: f64 = 1.0 / 16.0;
/// In steps: the longest stub from a node to copper that lies off the grid.
pub(crate) const STUB_REACH: f64 = 0.8;
/// In tracks and gaps: a pad is fine-pitch if another is this near its centre.
pub(crate) const FINE_PITCH: f64 = 1.25;
/// In tracks and gaps: an escape line's length past its pad. Shorter ones leave 0.4 mm parts unfinished.
pub(crate) const ESCAPE_LENGTH: f64 = 3.0;
/// Kept from a milled edge where there is room, whatever less the rules allow.
pub(crate) const EDGE_MARGIN: Nm = 200 * UM;
/// Room for solder mask between a via and a pad of its own net.
pub(crate) const VIA_TO_OWN_PAD: Nm = 100 * UM;

// What copper costs.

/// In pitches: 13.5 mm at common rules. Less costs vias, and more drives tracks into places to avoid.
pub(crate) const VIA_COST: f64 = 60.0;
/// A supply gains more by a short way than a signal does, and pays this share.
pub(crate) const SUPPLY_VIA_SHARE: f64 = 0.67;
/// The same for a pair, whose detours are dear already.
pub(crate) const PAIR_VIA_SHARE: f64 = 0.67;
/// A via to a pour costs this share of another, so that each pad gets a short way to its plane.
pub(crate) const STITCH_SHARE: f64 = 0.17;
/// Where layers alternate in direction a via costs this share, since every turn needs one.
pub(crate) const ALTERNATING_VIA_SHARE: f64 = 0.3;
/// In pitches: a 45-degree corner on the grid. Enough to break ties; tidying does the rest.
pub(crate) const CORNER_COST: f64 = 0.4;
/// The factor on the length of a neck, which keeps it short.
pub(crate) const NECK_FACTOR: f64 = 6.0;
/// The factor on length on a layer that is not preferred.
pub(crate) const OFF_LAYER_FACTOR: f64 = 2.0;
/// The factor on length across a layer's direction. Above 2, a staircase does not pay either.
pub(crate) const CROSSWISE_FACTOR: f64 = 2.5;

// The search. Tolls are sixteenths of a step's length.

/// Whole cost units to a pitch.
pub(crate) const UNITS_PER_PITCH: f64 = 64.0;
/// Costs within an eighth of a pitch share a bucket.
pub(crate) const BUCKET_SHIFT: u32 = 3;
/// The weight on the estimate. More costs length and vias.
pub(crate) const INFLATION: f32 = 1.25;
/// That weight for repairs, which wade through so much history that the estimate is far too low.
pub(crate) const REPAIR_INFLATION: f32 = 1.7;
/// Added to that once a search has flooded from both ends.
pub(crate) const FLOOD_INFLATION: f32 = 0.4;
/// In expansions: the work of pricing a tile, and of each piece of another net in it.
pub(crate) const TILE_WORK: u64 = 40;
pub(crate) const STROKE_WORK: u64 = 7;
/// Keeps tracks on plain nodes where there is room.
pub(crate) const NUDGED_TOLL: f32 = 4.0;
/// Under a ball grid, a via that is not amid four balls costs about half as much again.
pub(crate) const OFF_SITE_TOLL: f32 = 120.0;
/// Keeps a path's cost within 32 bits.
pub(crate) const HIGHEST_TOLL: f32 = 40_000.0;
/// In pitches: the length of track whose tolls a via pays.
pub(crate) const VIA_TOLL_LENGTH: f64 = 4.0;
/// The share of its length that a connection's window grows by, beyond the margin.
pub(crate) const WINDOW_SHARE: f64 = 0.2;
/// Expansions on the home grid before a search starts again from its other end, and then before
/// it returns to the first.
pub(crate) const TURN_BUDGETS: [u64; 2] = [10_000, 30_000];
/// Expansions for which it looks for a better way once it has met the wave from the other end. Fewer cost vias.
pub(crate) const MEETING_PATIENCE: u64 = 1_500;
/// Expansions after which any search is given up, which holds its memory to some 150 MB.
pub(crate) const LARGEST_SEARCH: u64 = 3_000_000;
/// It is then tried once over the whole board, on a grid that has no more nodes than this.
pub(crate) const MOST_OVERVIEW_NODES: f64 = 2e6;
/// Expansions after which a search among walls is given up, on grids finer than the base.
pub(crate) const WALLED_SEARCH_BUDGET: u64 = 400_000;
/// In pitches: how far a finer grid is followed out of a place that a coarse one cannot leave...
pub(crate) const FINE_ESCAPE_REACH: Nm = 10;
/// ...and how often that is doubled, before the whole connection is searched on it.
pub(crate) const FINE_ESCAPES: u32 = 3;
/// Among walls, failure is common and says little, so only this many last resorts are tried.
pub(crate) const RESORTS_AMONG_WALLS: usize = 3;

// Negotiation.

/// The highest price of an overlap: while many are left, and late in the endgame...
pub(crate) const HIGHEST_PRICES: [f32; 2] = [20.0, 80.0];
/// ...which it nears by this much a round.
pub(crate) const ENDGAME_PRICE_STEP: f32 = 2.0;
/// In expansions: the budget of any board, of each connection, and of each two past a thousand.
pub(crate) const BUDGET: [u64; 3] = [80_000_000, 24_000, 50];
/// Rip-ups after which a job moves to each finer grid, then necks, then drops its preferences, and
/// then necks as far as it may.
pub(crate) const FINER_GRID_TURNS: [u32; 3] = [6, 16, 40];
pub(crate) const NECKING_TURNS: u32 = 8;
pub(crate) const RELAXING_TURNS: u32 = 12;
pub(crate) const NARROWEST_TURNS: u32 = 16;
/// On a board that is not crowded, the price grows at this share of the usual rate, which saves vias.
pub(crate) const ROOMY_GROWTH: f32 = 0.5;
/// Rounds before such a board is shoved. Until then searches find neater ways.
pub(crate) const ROOMY_ROUNDS: u32 = 5;
/// The toll for each past conflict at a place. On a crowded board a conflict counts twice.
pub(crate) const HISTORY_TOLL: f32 = 3.0;
/// After so many rounds history starts to fade, or it would soon say that everything is contested.
pub(crate) const FADING_START: u32 = 15;
/// It loses an eighth once in so many rounds.
pub(crate) const FADING_INTERVAL: u32 = 5;
/// A neck pays this share of that. Without it, two tracks that must both narrow never start to.
pub(crate) const NECK_HISTORY_SHARE: f32 = 0.3;
/// In pitches: how far round a conflict its history spreads.
pub(crate) const HISTORY_RADIUS: f64 = 1.6;
/// The share of the price that the slightest overlap pays: of a track, which can be shoved, and of a
/// pair, which cannot. The rest grows with its depth.
pub(crate) const LEAST_OVERLAP: [f32; 2] = [0.1, 0.3];
/// In pitches: the length of overlap that crossing a track counts as, beyond its own.
pub(crate) const CROSSING_LENGTH: f32 = 2.5;
/// The price at which a net's ideal route shows who is in its way.
pub(crate) const EXPLAINING_PRICE: f32 = 8.0;
/// A job's first turns settle the way that its wires take, and cut out much of them; less costs
/// vias. Later, many small repairs get further than a few large ones, so only one in so many is large.
pub(crate) const EARLY_TURNS: u32 = 4;
pub(crate) const ROOMY_TURNS: u32 = 12;
pub(crate) const LARGE_REPAIR_INTERVAL: u32 = 12;
/// In pitches: how much of a wire is cut out each way from a conflict by a small repair, a large
/// one, and a large one on a board that is not crowded.
pub(crate) const CUTS: [Nm; 3] = [20, 60, 120];
/// In pitches: how far past its two ends a search looks at first.
pub(crate) const MARGIN: Nm = 24;
/// The same on grids finer than the home grid, where an area has many more nodes.
pub(crate) const FINE_MARGIN: Nm = 16;
/// With no more clashes than this, a board is in its endgame.
pub(crate) const ENDGAME_CLASHES: usize = 24;
/// A board that still gains may go on until it has spent its budget so many times.
pub(crate) const MOST_BUDGETS: u64 = 2;
/// Hot spots may take a third of the board's budget and so many times the work before them, up to one and a half budgets.
pub(crate) const HOT_SPOT_WORK_FACTOR: u64 = 4;
/// The most windows that are solved at once.
pub(crate) const WINDOW_BATCH: usize = 8;

pub(crate) struct HotSpotTerms {
    /// A board with no more clashes than this turns to its hot spots, after so many rounds with no gain,
    /// once the price is at its highest.
    pub most_clashes: usize,
    pub idle_rounds: u32,
    /// So does one whose budget is gone, with up to this many times as many.
    pub last_chance_factor: usize,
    /// In pitches: how far round a conflict its hot spot reaches.
    pub margin: Nm,
    /// Tries before its first concession, and after its last.
    pub plain_tries: u32,
    pub last_tries: u32,
    /// The copper round it is pulled tight after one failure in so many.
    pub tightening_interval: u32,
    /// The rounds with no gain, and the expansions, that end its first try...
    pub patience: u32,
    pub budget: u64,
    /// ...and the failures that add as much again.
    pub doubling_tries: u32,
}
pub(crate) const HOT_SPOT: HotSpotTerms = HotSpotTerms {
    most_clashes: 40,
    idle_rounds: 8,
    last_chance_factor: 4,
    margin: 12,
    plain_tries: 1,
    last_tries: 10,
    tightening_interval: 3,
    patience: 12,
    budget: 1_200_000,
    doubling_tries: 4,
};

/// A board has clearly gained once its clashes have fallen to this share.
pub(crate) const CLEAR_GAIN: f64 = 0.8;
/// Rounds with no such gain that make a short stall, and a long one.
pub(crate) const SHORT_STALL: u32 = 4;
pub(crate) const LONG_STALL: u32 = 30;
/// A board is congested with so much of its budget gone: at a short stall, and in any case...
pub(crate) const CONGESTED_SPENDING: [f64; 2] = [0.06, 0.15];
/// ...or, in its first rounds, with more clashes for each connection than this over the number of the round.
pub(crate) const CONGESTED_CLASHES: usize = 6;
/// Free routing wastes its budget on a board that has, for each layer, more crossings than this for each connection...
pub(crate) const TANGLED_CROSSINGS: usize = 3;
/// ...and more than this in all.
pub(crate) const LEAST_TANGLE: usize = 1300;

// Shoving.

/// In pitches: how far round a conflict copper may be pushed aside, at first and at most, and by how much.
pub(crate) const SHOVE_REACHES: [Nm; 2] = [6, 14];
pub(crate) const FURTHEST_SHOVE: Nm = 3;
/// In pitches: tracks bend this often while they are pushed.
pub(crate) const SHOVE_LINK: Nm = 3;
/// A push goes this many times as far as it must...
pub(crate) const OVERSHOOT_FACTOR: f64 = 1.3;
/// ...and so many nanometres more, or it would never end.
pub(crate) const OVERSHOOT_LENGTH: f64 = 600.0;
/// The most shoves that are worked out at once.
pub(crate) const SHOVE_BATCH: usize = 64;
/// Pushes after which there is taken to be no room.
pub(crate) const MOST_PUSHES: usize = 600;

// Pours.

/// The most times that the fill is worked out and mended.
pub(crate) const POUR_ROUNDS: u32 = 10;
/// Expansions that other nets may spend to make way in one round...
pub(crate) const MENDING_ROUND_BUDGET: u64 = 8_000_000;
/// ...and in all.
pub(crate) const MENDING_BUDGET: u64 = 56_000_000;
/// With no more open connections than this, those of other nets are tried again too.
pub(crate) const FEW_OPEN: usize = 8;
/// After this many, vias may be small.
pub(crate) const FRUGAL_ROUNDS: u32 = 2;
/// After this many, wires stay although the fill makes them needless.
pub(crate) const TRIMMING_ROUNDS: u32 = 3;
/// After this many, a net that is still being cut relies on tracks and true planes alone, and then a rail on tracks.
pub(crate) const TRUSTING_ROUNDS: [u32; 2] = [5, 7];

// Polishing.

/// A second pass saves 2% of the vias for a fifth more time.
pub(crate) fn polish_passes(effort: Effort) -> usize {
    match effort {
        Effort::Fast => 0,
        Effort::Normal => 1,
        Effort::Max => 3,
    }
}

/// The weight on the estimate, when only a better path is of interest.
pub(crate) const POLISH_INFLATION: f32 = 1.13;
/// A wire is not worth a search if it is within this factor of a straight line...
pub(crate) const DIRECT_STRETCH: f64 = 1.1;
/// ...plus this many pitches for getting on and off the grid.
pub(crate) const DIRECT_SLACK: f64 = 4.0;
/// Expansions after which a wire is left as it is.
pub(crate) const POLISH_BUDGET: u64 = 20_000;
/// In pitches: how far round a wire a better one is looked for, beyond half its extent.
pub(crate) const POLISH_MARGIN: Nm = 24;
/// In wires. Each try costs time in proportion to the net, so larger nets only try their worst.
pub(crate) const LARGE_NET: usize = 100;
/// The detour at full width that is better than a neck.
pub(crate) const NECK_DETOUR: Nm = 30 * MM;

// Tidying. Blemishes are priced in corners.

/// Passes over all nets: the second uses the room that the first has made.
pub(crate) const TIDY_PASSES: usize = 2;
/// Within one net, the most turns of pulling runs and moving joints.
pub(crate) const TIDY_ROUNDS: usize = 4;
/// In pitches: the length that is worth adding to save a corner.
pub(crate) const TIDY_CORNER: f64 = 0.8;
/// In pitches: shorter segments look like mistakes.
pub(crate) const TINY_SEGMENT: f64 = 0.6;
/// A branch at less than a right angle to another traps etchant.
pub(crate) const ACUTE_BRANCH: f64 = 2.0;
/// A branch that lies on another is wasted copper.
pub(crate) const OVERLAID_BRANCH: f64 = 6.0;
/// Leaving a rectangular pad on the slant. Square exits cost 0.5% in length.
pub(crate) const SLANTED_PAD_EXIT: f64 = 3.5;
/// The most places for a joint that are tested exactly.
pub(crate) const JOINT_TRIES: usize = 12;
/// The factor on the distance from a track's end to its pad's centre: only a jog is worse.
pub(crate) const OFF_CENTRE_FACTOR: f64 = 2.5;
/// The most that distance may be, as a share of the pad's shorter side.
pub(crate) const OFF_CENTRE_SHARE: f64 = 0.25;
/// Necks get round widths.
pub(crate) const NECK_WIDTH_STEP: Nm = 10 * UM;
/// In track widths: the shortest stretch at full width between two necks.
pub(crate) const SHORTEST_BEAD: f64 = 4.0;

// Planes and supplies.

/// The factor on length through a power plane, and through a ground plane. Half as much cuts them a third more.
pub(crate) const PLANE_FACTORS: [f64; 2] = [4.0, 8.0];
/// The most pads whose vias to a plane are one job: neighbours, which may come to share a via.
pub(crate) const DROPS_PER_JOB: usize = 8;
/// A pad lies over a pour if the fill comes this near its centre.
pub(crate) const DROP_REACH: Nm = 600 * UM;
/// Rip-ups after which a pad may reach its plane through a neighbour's via.
pub(crate) const OWN_VIA_TURNS: u32 = 5;
/// A part with this many pins round a pad is a package, and the pad is there to carry heat away.
pub(crate) const PACKAGE_PINS: usize = 6;
/// The least side of a pad that gets an array of vias...
pub(crate) const THERMAL_PAD_SIDE: Nm = 2 * MM;
/// ...and the array's pitch.
pub(crate) const THERMAL_VIA_PITCH: Nm = 1_100 * UM;
/// Filler pours are not relied on once tracks will take this share of the signal layers.
pub(crate) const CROWDED: f64 = 0.12;
/// The range of a supply's usual width, which is four times its class's.
pub(crate) const SUPPLY_AIM: WidthRange = WidthRange { least: 600 * UM, most: 800 * UM };
/// Widths that the project does not list are multiples of this.
pub(crate) const SUPPLY_WIDTH_STEP: Nm = 50 * UM;
/// The factor on the length of a supply that is not wide.
pub(crate) const THIN_SUPPLY_FACTOR: f64 = 4.0;
/// Rip-ups after which a supply asks for less room than a trunk's. It asks for none once it may neck.
pub(crate) const WIDEST_TURNS: u32 = 2;

/// A via with 20 um of plating carries what a track of 35 um does that is this many drills wide.
pub(crate) const WIDTH_PER_DRILL: f64 = 1.8;
pub(crate) const MOST_PARALLEL_VIAS: usize = 9;
/// With no current stated, a trunk is wide for its resistance, to which a third via adds little.
pub(crate) const UNASKED_PARALLEL_VIAS: f64 = 2.0;
/// Tracks may change their width this often...
pub(crate) const WIDTH_STATION: Nm = 300 * UM;
/// ...at a cost of this much length at their narrowest: for a signal, and for a supply.
pub(crate) const WIDTH_CHANGE: [Nm; 2] = [700 * UM, 450 * UM];
/// The usual distance between stitching vias: a twentieth of a wavelength at 2 GHz.
pub(crate) const STITCH_PITCH: Nm = 3_500 * UM;
/// On a large board the pitch grows, so that no more than this many lie across it.
pub(crate) const STITCHES_ACROSS: Nm = 20;
/// How far inside the board's edge its row of stitches runs.
pub(crate) const STITCH_INSET: Nm = 1_200 * UM;
/// Stitches this near to what they have cut from a pour are taken out, in up to so many fills.
pub(crate) const CUTTING_REACH: Nm = 1_200 * UM;
pub(crate) const STITCH_FILLS: usize = 5;
/// A signal via wants a ground via within this, and a surface pad its own within this of its edge.
pub(crate) const RETURN_REACH: Nm = 1_500 * UM;
pub(crate) const PAD_VIA_REACH: Nm = 800 * UM;
/// A stitch keeps this much of another net's plane round it whole.
pub(crate) const PLANE_WEB: Nm = 700 * UM;
/// In square nanometres: smaller pieces of a pour are not worth a via.
pub(crate) const LEAST_ISLAND: f64 = 1.5e12;

// Lengths.

/// The most skew that is left within a pair, unless a rule asks for less.
pub(crate) const PAIR_SKEW: Nm = 100 * UM;
/// More skew than this, on a pair with branches, comes from where they leave. Meanders would only move it.
pub(crate) const BRANCH_SKEW: Nm = 4 * MM;
/// The tallest tooth of a meander, and of a bump that evens out a pair.
pub(crate) const TALLEST_TOOTH: [Nm; 2] = [2 * MM, 1_000 * UM];
/// In track widths: how far apart the legs of a meander should stand, and must.
pub(crate) const LEG_SPACINGS: [Nm; 2] = [3, 2];
/// Rounds of measuring and lengthening.
pub(crate) const TUNING_ROUNDS: u32 = 6;
/// How often room is reserved for the nets that stay short...
pub(crate) const TUNING_PLANS: u32 = 10;
/// ...and the expansions that all may take.
pub(crate) const TUNING_BUDGET: u64 = 60_000_000;
/// Once no more than so many nets are short...
pub(crate) const FEW_SHORT_NETS: usize = 8;
/// ...tuning gets so many times its plans and work on top.
pub(crate) const TUNING_EXTENSION: u32 = 2;
/// A net that lacks this much once its meanders are laid has no room, rather than bad luck.
pub(crate) const UNREACHABLE_LACK: Nm = 12 * MM;
/// Tuning ends after so many plans that gain under this share, if only such nets are short.
pub(crate) const IDLE_PLANS: u32 = 2;
pub(crate) const TUNING_GAIN: f64 = 0.02;
/// It ends in any case after so many plans that change nothing at all.
pub(crate) const SAME_PLANS: u32 = 6;
/// How often the stitching that was asked for is gone over again, until no via is added.
pub(crate) const RESTITCHINGS: usize = 6;
/// After this many, meanders may go on power planes.
pub(crate) const PLANS_WITH_PLANES_WHOLE: u32 = 2;
/// The widest band that is reserved for a meander, and the share of a net's length that it is laid along.
pub(crate) const WIDEST_BAND: Nm = 1_600 * UM;
pub(crate) const BAND_SHARE: f64 = 0.4;
/// Rounds with no gain after which bands stop pushing others aside.
pub(crate) const BAND_PATIENCE: u32 = 40;
/// The factor on the length of such a net where it has no band.
pub(crate) const NO_BAND_FACTOR: f64 = 3.5;
/// A via costs a net of a matched group this share, as one detour lengthens the whole group...
pub(crate) const MATCHED_VIA_SHARE: f64 = 0.27;
/// ...and a net that may have only so many, this many times as much.
pub(crate) const COUNTED_VIA_FACTOR: f64 = 3.0;

// Making way.

/// What overlaps cost a job that the others will make way for: first much, then little.
pub(crate) const DISPLACING_PRICES: [f32; 2] = [10.0, 2.0];
/// Against the usual first price, that at which others start to make way.
pub(crate) const MAKING_ROOM_PRICE: f32 = 3.0;
/// They stop after so many rounds with no gain.
pub(crate) const MAKING_ROOM_PATIENCE: u32 = 10;
/// Expansions that may go on pairs that have been sent a long way round.
pub(crate) const STRAIGHTENING_BUDGET: u64 = 15_000_000;
/// Ideal routes that are worked out at once.
pub(crate) const DISPLACING_BATCH: usize = 16;
/// Expansions that others may spend to make way for one job's better route. Nineteen in twenty that fit take less.
pub(crate) const SHORTCUT_BUDGET: u64 = 200_000;
/// The same for a meander, which a rule asks for.
pub(crate) const PUSH_BUDGET: u64 = 1_000_000;
/// The same for the longest net of a group, which sets what all the others must gain.
pub(crate) const SHORTENING_BUDGET: u64 = 3_000_000;
/// The same for a link that is coupled again. One that fits does so quickly.
pub(crate) const RECOUPLING_LINK_BUDGET: u64 = 500_000;
/// The same for all such links.
pub(crate) const RECOUPLING_BUDGET: u64 = 7_000_000;

// Large nets.

/// A net with more terminals than this is routed in slices...
pub(crate) const SLICED_TERMINALS: usize = 250;
/// ...of so many.
pub(crate) const SLICE_TERMINALS: usize = 48;

// Pairs.

/// Two pads further apart than this are not the two halves of one port.
pub(crate) const WIDEST_PORT: Nm = 5_200 * UM;
/// A link that leaves less than this for running side by side is routed as single tracks.
pub(crate) const SHORTEST_LINK: Nm = 1_500 * UM;
/// Added to the gap, so that rounding never takes it under the clearance.
pub(crate) const PAIR_SPARE: Nm = 24;
/// A break this short in both halves of a routed pair is mended from the loose ends, with single tracks.
pub(crate) const LONGEST_PATCH: Nm = 3 * MM;
/// How far legs may run straight out of their pads before they come together.
pub(crate) const LONGEST_LEAD: Nm = 3 * MM;
/// Single leads reach this far past the conflict that they are for.
pub(crate) const LEAD_MARGIN: Nm = 700 * UM;
/// The share of the usual prices that a pair's leads and stubs pay for conflicts. Their detours are
/// uncoupled, and the other half must match them, so other nets should go round instead.
pub(crate) const LEAD_READINESS: f32 = 0.25;
/// Rounds in conflict after which the end of a link gets leads: among pairs alone, and among all nets.
pub(crate) const LOOSENING_ROUNDS: [u32; 2] = [8, 12];
/// A link is not uncoupled unless it has been in conflict for this many rounds.
pub(crate) const LASTING_ROUNDS: u32 = 3;
/// Pairs alone go on for this many rounds with no gain...
pub(crate) const PAIR_ROUNDS: u32 = 12;
/// ...and may be tight after this many.
pub(crate) const LOOSE_PAIR_ROUNDS: u32 = 3;
/// They may spend one part in so many of the board's budget.
pub(crate) const PAIR_BUDGET_PARTS: u64 = 6;
/// How far from its pad a leg's via may be.
pub(crate) const LONGEST_DOGBONE: Nm = 2_500 * UM;
/// The factor on length that is not coupled, and a further one if a track or via is undersized.
pub(crate) const UNCOUPLED_FACTOR: f64 = 10.0;
pub(crate) const SMALL_LEG_FACTOR: f64 = 1.3;
/// In its own track widths: the extra room that a pair likes on each side, and the factor on its
/// length where it has not.
pub(crate) const PAIR_HALO: Nm = 2;
pub(crate) const CROWDED_PAIR_FACTOR: f64 = 1.6;
/// A pair's change of layer, against one via.
pub(crate) const PAIR_VIA_FACTOR: f64 = 1.3;
/// In pitches: a 45-degree bend of a pair.
pub(crate) const PAIR_CORNER: f64 = 2.5;
/// The weight on the distance left. Headings multiply the nodes, so it is higher than a track's.
pub(crate) const PAIR_INFLATION: f32 = 2.0;
/// Expansions after which the search for a trunk is given up.
pub(crate) const PAIR_BUDGET: u64 = 350_000;
/// The factor on the difference between a pair's two wires, which bumps must make up for.
pub(crate) const SKEW_FACTOR: f64 = 8.0;
/// The most gateways of a port that are kept for each layer, heading and hand.
pub(crate) const GATEWAYS_ALIKE: usize = 9;
/// A pair pays no higher price for overlaps: single tracks should go round it, not it round them.
pub(crate) const PAIR_HIGHEST_PRICE: f32 = 20.0;
/// In pitches: how much further than a track a pair looks, for room to turn.
pub(crate) const PAIR_MARGIN: Nm = 8;
/// In pitches: how much of a long link is cut out each way from a conflict. A search of all of it
/// runs out of budget on a crowded board, and the link then cannot move at all.
pub(crate) const PAIR_REPAIR_REACH: Nm = 40;
/// A link is long at so many times that. It is still searched whole on its first turns.
pub(crate) const LONG_LINK: f64 = 4.0;
pub(crate) const WHOLE_LINK_TURNS: u32 = 3;
/// Trunks that are tried in one turn, if their wires turn out to break a rule.
pub(crate) const PAIR_TRIES: usize = 6;
/// A pair in conflict with single tracks takes only one turn in so many, so that they give way.
pub(crate) const PAIR_PATIENCE: u32 = 8;
