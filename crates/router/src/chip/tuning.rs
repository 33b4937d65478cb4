//! Every tuning constant of the chip router, each with its reason.

use tracelane_maze::Cost;

use crate::Effort;
use crate::engine::PriceSchedule;

/// The cost of a wire as long as the finest track pitch: enough that short steps do not round away.
pub(super) const PITCH: Cost = 64;
/// Priorities within an eighth of a pitch count as equal.
pub(super) const BUCKET_SHIFT: u32 = 3;
/// What a via costs.
pub(super) const VIA: Cost = 6 * PITCH;
/// On a net of wide wires it costs up to this many times as much.
pub(super) const MOST_VIA_FACTOR: i64 = 3;

/// The factors below are in sixteenths.
pub(super) const PLAIN: Cost = 16;
/// A wire across the preferred direction blocks other tracks, so it should only be a short jog.
pub(super) const WRONG_WAY: Cost = 48;
/// Wires on the lowest layer stand in the way of pins.
pub(super) const LOWEST_LAYER: Cost = 20;
/// A wire outside its guide, or on a layer or along an axis that the user does not prefer.
pub(super) const DISFAVOURED: Cost = 22;
/// A wire on a layer that would make an antenna of its net. That doubles each time it is not enough.
pub(super) const AVOIDED: Cost = 40;
pub(super) const MOST_AVOIDED: Cost = 16 * AVOIDED;
/// Overestimating keeps the wave from flooding the many paths of equal length.
pub(super) const ESTIMATE_WEIGHT: Cost = 19;
/// Where dear layers or other nets make it flood all the same, it starts again with this.
pub(super) const FLOOD_WEIGHT: Cost = 28;

/// What each round in conflict adds to a place for good.
pub(super) const HISTORY: Cost = 2 * PITCH;

/// The price is what overlapping another net costs for one step, in pitches. From the first it is more
/// than a via, or nets would rather cross each other than change layers.
pub(super) fn price_schedule(effort: Effort, pins: usize) -> PriceSchedule {
    let (patience, work_per_pin) = match effort {
        Effort::Fast => (10, 20_000),
        Effort::Normal => (60, 200_000),
        Effort::Max => (300, 2_000_000),
    };
    let budget = work_per_pin * (pins as u64).max(1000);
    PriceSchedule { first_price: 8.0, price_growth: 1.3, highest_price: 60.0, patience, budget }
}

/// How often all nets are rerouted against true costs, once none is in conflict.
pub(super) fn tidy_passes(effort: Effort) -> usize {
    match effort {
        Effort::Fast => 0,
        Effort::Normal => 1,
        Effort::Max => 3,
    }
}

/// The most nets that are tidied at once, and how often one is tried if it meets another of those.
pub(super) const TIDYING_BATCH: usize = 128;
pub(super) const TIDYING_TRIES: u8 = 3;

/// Whether a net that costs `now` is worth routing afresh. Its `first` route was free to overlap
/// others, so a new one will hardly cost less than that.
pub(super) fn has_detour(first: u64, now: u64) -> bool {
    now > first + first / 100
}

/// The time that a stopped run needs to end, as a share of its first pass over the nets. It grows
/// with the share of the nets that are `contested`, which is about a third after that pass.
pub(super) fn finishing_share(contested: Option<f32>) -> f32 {
    0.3 + 0.9 * contested.unwrap_or(0.35)
}

/// A pin is given access points that lie further off the tracks until it has this many.
pub(super) const ENOUGH_ACCESS_POINTS: usize = 3;
/// A pin whose access point has been in conflict this often is given every access point that can be
/// found,
pub(super) const CONFLICTS_OF_A_DIFFICULT_PIN: u8 = 2;
/// with up to this many vias at each place.
pub(super) const MOST_VIA_STYLES: usize = 3;
/// More access points than this, of one kind, only slow the search.
pub(super) const MOST_ACCESS_POINTS: usize = 16;
/// A wire runs at most this many pitches off the tracks to escape from a pin: one gcell.
pub(super) const LONGEST_ESCAPE: i64 = GCELL_PITCHES;
/// It may step onto a track at this many places, so that neighbours can take turns.
pub(super) const ESCAPE_EXITS: usize = 4;
/// Of a terminal as large as a power grid, only this many shapes are used: those nearest its net.
pub(super) const MOST_TERMINAL_SHAPES: usize = 96;

/// A search starts from the parts of the tree that are at most this much further than the nearest.
pub(super) const SEED_SLACK: Cost = 30 * PITCH;
/// The most nodes that one search may expand, which bounds its memory too.
pub(super) const SEARCH_BUDGET: u64 = 2_000_000;

/// A search over so many `pitches` floods if it expands more nodes than this.
pub(super) fn flood_budget(pitches: u64) -> u64 {
    1400 + 8 * pitches
}

/// The side of a gcell, in pitches, as global routers have it.
pub(super) const GCELL_PITCHES: i64 = 15;
/// There are at most this many gcells along a side.
pub(super) const MOST_GCELLS: i64 = 1024;
/// How much of a track across its gcell a pin takes on the layer above it.
pub(super) const TRACKS_PER_PIN: f32 = 0.2;
/// A jumper stands this many pitches from its gate: clear of the pins around it.
pub(super) const JUMPER_PITCHES: i64 = 6;
/// Each try at an antenna moves its jumpers up a layer, or its wire off the top one.
pub(super) const JUMPER_TRIES: usize = 5;
/// The nets that are left with an antenna get this many more negotiations.
pub(super) const ANTENNA_ROUNDS: usize = 2;
/// A net that has been ripped up this often does without jumpers: a diode can mend an antenna.
pub(super) const RIP_UPS_WITH_JUMPERS: u32 = 100;

/// How far a net is ripped up on either side of a conflict. A long wire keeps the rest, but for now
/// and then, when it may take another way altogether.
pub(super) fn rip_up_reach(rip_ups: u32) -> Cost {
    (30 * PITCH) << [0, 1, 0, 2, 0, 1, 0, 4][rip_ups as usize % 8]
}

/// How many gcells a net may stray from its guides. It grows as the net keeps losing its place.
pub(super) fn corridor_margin(rip_ups: u32) -> usize {
    (1 + rip_ups as usize / 4).min(6)
}
/// The margin for a connection that has no way at all within the usual one.
pub(super) const WIDEST_MARGIN: usize = 24;

/// How many nets may search at once, if they are `length` pitches long and the die has this many
/// `crossings`. They cannot see each other's new wires, and long ones would take the same tracks.
pub(super) fn largest_batch(crossings: i64, length: i64) -> usize {
    (crossings / (300 * length.max(1))).max(16) as usize
}

/// A gate gets at most this many diodes, one in each round.
pub(super) const DIODE_ROUNDS: usize = 8;
/// The best of this many legal sites is taken. One under wiring counts as this many pitches further.
pub(super) const DIODE_SITES_TRIED: usize = 12;
pub(super) const DIODE_DETOUR_PITCHES: i64 = 20;

/// How many nets look for second cuts at once, and how often one that loses some looks again.
pub(super) const DOUBLING_BATCH: usize = 128;
pub(super) const DOUBLING_PASSES: usize = 3;

/// A shield of fewer pitches than this is not worth the tie that it needs.
pub(super) const SHORTEST_SHIELD: i64 = 4;

/// How often the exact check runs before the nets that it still faults are taken away.
pub(super) const CHECKS: usize = 6;
/// A fault that it finds counts as this many rounds in conflict, and as more each time.
pub(super) const HISTORY_OF_A_FAULT: usize = 4;
/// How often a faulted net counts as ripped up, in each variant of its window: more of it goes each time.
pub(super) const FAULT_RIP_UPS: [u32; 3] = [0, 3, 15];
