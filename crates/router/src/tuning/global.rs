//! The constants of global routing.

use tracelane_maze::Cost;

use crate::engine::PriceSchedule;

/// A layer that is filled less than this has tracks to spare.
pub(crate) const SPARE_SHARE: f32 = 0.55;
/// The cost of a gcell, and its estimate.
pub(crate) const GLOBAL_STEP: Cost = 16;
pub(crate) const GLOBAL_ESTIMATE: Cost = 18;
/// What is added for a full edge, for each round in which it overflows, and for one with no track.
pub(crate) const GLOBAL_FULL: f32 = 8.0;
pub(crate) const GLOBAL_HISTORY: f32 = 4.0;
pub(crate) const GLOBAL_BLOCKED: Cost = 50 * GLOBAL_STEP;
/// Global routing ends when a round leaves more than this share of the overflow. To push further
/// sends nets a long way round, for what detailed routing can settle on the spot.
pub(crate) const GLOBAL_STALL: f32 = 0.75;
/// The price is that of each track too many, in gcells.
pub(crate) const GLOBAL_PRICES: PriceSchedule = PriceSchedule {
    first_price: 0.5,
    price_growth: 1.3,
    highest_price: 8.0,
    patience: 8,
    budget: 1 << 27,
};

pub(crate) struct ForecastTerms {
    /// A board with fewer connections is quicker to route than to plan.
    pub fewest_connections: usize,
    /// A gcell is so many tracks wide, unless that makes more than so many along a side.
    pub gcell_tracks: i64,
    pub most_gcells: i64,
    /// The share of the free tracks that each of a layer's two directions gets.
    pub direction_share: f32,
    /// The tracks that a via to a plane takes on every layer.
    pub tracks_per_via: f32,
    /// An edge is busy with this share of its tracks taken...
    pub busy_fill: f32,
    /// ...and with so many tracks beyond that for each connection, a board needs its narrow ones.
    pub busy: f32,
    /// With so much overflow for each connection a board needs its small sizes, and then its power planes.
    pub crowded: f32,
    pub overfull: f32,
}
pub(crate) const FORECAST: ForecastTerms = ForecastTerms {
    fewest_connections: 80,
    gcell_tracks: 6,
    most_gcells: 128,
    direction_share: 0.5,
    tracks_per_via: 0.7,
    busy_fill: 0.7,
    busy: 0.65,
    crowded: 0.1,
    overfull: 0.17,
};
