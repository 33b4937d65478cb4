//! How hard the router tries, and what it gives up, as a board or a place on it goes on failing.

use tracelane_board::{LayerId, LayerSet, Nm};

use crate::Effort;
use crate::engine::PriceSchedule;
use crate::pcb::cost::Directions;
use crate::pcb::turn::Concessions;
use crate::pcb::view::BoardView;
use crate::tuning::{BUDGET, FINER_GRID_TURNS, HIGHEST_PRICES, NARROWEST_TURNS};

/// One thing that a board, or a place on it, gives up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Concession {
    SmallSizes,
    Plane(LayerId),
    TightPairs,
    PlainCosts,
    PartedPairs,
    ViasInPads,
}

impl Concessions {
    /// Pairs are parted one by one, by whoever makes that concession.
    pub fn make(&mut self, concession: Concession) {
        match concession {
            Concession::SmallSizes => self.small_sizes = true,
            Concession::Plane(layer) => self.planes = self.planes | LayerSet::only(layer),
            Concession::TightPairs => self.tight_pairs = true,
            Concession::PlainCosts => (self.plain_costs, self.equal_priorities) = (true, true),
            Concession::PartedPairs => {}
            Concession::ViasInPads => self.vias_in_pads = true,
        }
    }
}

/// What is left to give up after those `made`, in the order that a designer would.
pub(crate) fn concessions(view: &BoardView, made: Concessions) -> Vec<Concession> {
    let planes = |essential: bool| {
        let left = view
            .planes
            .expendable
            .iter()
            .copied()
            .filter(move |&layer| !made.planes.contains(layer));
        left.filter(move |&layer| {
            view.planes.is_essential(layer, view.board.layers.len()) == essential
        })
        .map(Concession::Plane)
    };
    let has_pairs = !view.survey.pairs.is_empty();
    let mut left = Vec::from_iter((!made.small_sizes).then_some(Concession::SmallSizes));
    left.extend(planes(false));
    left.extend((has_pairs && !made.tight_pairs).then_some(Concession::TightPairs));
    left.extend((!made.plain_costs).then_some(Concession::PlainCosts));
    left.extend(planes(true));
    left.extend(has_pairs.then_some(Concession::PartedPairs));
    left.push(Concession::ViasInPads);
    left
}

/// One way to start on a hot spot.
#[derive(Clone, Copy)]
pub(crate) struct Variant {
    /// The failures after which it is worth its work.
    pub first_try: u32,
    /// In pitches: how far round its conflicts all is ripped up.
    pub cleared: Nm,
    /// How often its jobs count as ripped up, which sets their [`tactics`].
    pub rip_ups: u32,
    /// The first price of an overlap.
    pub price: f32,
}

/// Small repairs, which win nine times in ten; and the place laid out afresh.
pub(crate) const VARIANTS: [Variant; 2] = [
    Variant { first_try: 0, cleared: 0, rip_ups: FINER_GRID_TURNS[1] - 3, price: 40.0 },
    Variant { first_try: 5, cleared: 10, rip_ups: NARROWEST_TURNS, price: 30.0 },
];

/// A low first price and slow growth save vias; large boards cannot afford as many rounds.
pub(crate) fn price_schedule(
    effort: Effort,
    directions: Directions,
    connections: usize,
) -> PriceSchedule {
    let (quarters, patience, haste) = match effort {
        Effort::Fast => (1, 25, 2.0),
        Effort::Normal => (4, 210, 1.0),
        Effort::Max => (24, 400, 0.6),
    };
    let first_price = if directions == Directions::Free { 4.0 } else { 4.5 };
    let count = connections as u64;
    let budget = BUDGET[0] + BUDGET[1] * count + BUDGET[2] * count.pow(2).saturating_sub(1_000_000);
    let for_size = (connections.saturating_sub(1000) as f32 / 2000.0).min(0.7);
    PriceSchedule {
        first_price: first_price * haste,
        price_growth: 1.0 + (0.3 + for_size) * haste,
        highest_price: HIGHEST_PRICES[1],
        patience,
        budget: budget * quarters / 4,
    }
}
