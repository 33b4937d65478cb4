//! How hard the router tries, and what it gives up, as a board or a place on it goes on failing.

use tracelane_board::{LayerId, LayerSet, Nm};

use crate::Effort;
use crate::engine::{Negotiation, PriceSchedule, Standing};
use crate::pcb::cost::Directions;
use crate::pcb::turn::Concessions;
use crate::pcb::view::BoardView;
use crate::tuning::{
    BUDGET, CLEAR_GAIN, CONGESTED_CLASHES, CONGESTED_SPENDING, ENDGAME_CLASHES, FINER_GRID_TURNS,
    HIGHEST_PRICES, HOT_SPOT, LONG_STALL, NARROWEST_TURNS, SHORT_STALL,
};

/// Small boards are judged as if they had this many connections, since their counts are erratic.
const FEWEST_CONNECTIONS: usize = 100;
/// Past this many connections a board has many crowded places, each with an endgame of its own.
const LARGE_BOARD: usize = 1000;
/// The rounds over which clashes fall steadily on a board that will finish.
const OPENING_ROUNDS: u32 = 12;

/// One thing that a board, or a place on it, gives up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Concession {
    SmallSizes,
    Plane(LayerId),
    TightPairs,
    PlainCosts,
    EssentialPlane(LayerId),
    PartedPairs,
    ViasInPads,
}

impl Concession {
    /// The share of its budget that a board spends before it gives this up at a short stall.
    fn least_spending(self) -> f64 {
        match self {
            Self::SmallSizes | Self::TightPairs | Self::PlainCosts => 0.0,
            Self::Plane(_) => 0.55,
            Self::EssentialPlane(_) | Self::PartedPairs | Self::ViasInPads => 1.0,
        }
    }
}

/// What a board should do after a round.
pub(crate) enum Step {
    GoOn,
    Concede(Concession),
    /// Leave what conflicts there are to the hot spots.
    End,
}

/// How the negotiation of a whole board is going.
pub(crate) struct Progress {
    connections: usize,
    round: u32,
    /// The share of the budget that is gone.
    spent: f64,
    /// The round of the last clear gain, and its clashes.
    gain_round: u32,
    gain_clashes: usize,
    concession_round: u32,
    pub is_congested: bool,
    pub endgame_rounds: u32,
}

impl Progress {
    pub fn new(connections: usize) -> Self {
        Self {
            connections: connections.max(FEWEST_CONNECTIONS),
            round: 0,
            spent: 0.0,
            gain_round: 0,
            gain_clashes: usize::MAX,
            concession_round: 0,
            is_congested: false,
            endgame_rounds: 0,
        }
    }

    fn for_size(&self) -> usize {
        self.connections.saturating_sub(LARGE_BOARD) / 4
    }

    /// Whether so many `clashes` can be settled place by place, if that is all that is left to try.
    pub fn suits_hot_spots(&self, clashes: usize) -> bool {
        clashes <= HOT_SPOT.last_chance_factor * (HOT_SPOT.most_clashes + self.for_size())
    }

    /// Takes note of the round that led to `standing`, with so much of the budget `spent`.
    pub fn note(&mut self, &Standing { round, clashes, .. }: &Standing, spent: f64) {
        (self.round, self.spent) = (round, spent);
        if (clashes as f64) < self.gain_clashes as f64 * CLEAR_GAIN {
            (self.gain_round, self.gain_clashes) = (round, clashes);
        }
        let expected = CONGESTED_CLASHES * self.connections / round as usize;
        self.is_congested |= spent > CONGESTED_SPENDING[1]
            || (round <= OPENING_ROUNDS && clashes > expected)
            || self.has_stalled(CONGESTED_SPENDING[0]);
        let few = ENDGAME_CLASHES + self.for_size();
        self.endgame_rounds =
            if clashes > 2 * few { 0 } else { self.endgame_rounds + u32::from(clashes <= few) };
    }

    /// Whether there has long been no clear gain or, once the board has made the `least_spending`, of late.
    fn has_stalled(&self, least_spending: f64) -> bool {
        self.round - self.gain_round.max(self.concession_round) >= SHORT_STALL
            && (self.round - self.gain_round >= LONG_STALL || self.spent >= least_spending)
    }

    /// What should follow the last round of `negotiation`, after the concessions that have been `made`.
    pub fn step(&mut self, view: &BoardView, negotiation: &Negotiation, made: Concessions) -> Step {
        let (clashes, next) = (negotiation.fewest_clashes(), concessions(view, made)[0]);
        let has_few = clashes <= HOT_SPOT.most_clashes + self.for_size();
        let is_due = !has_few && self.is_congested && self.has_stalled(next.least_spending());
        let is_idle = negotiation.rounds_since_best() >= HOT_SPOT.idle_rounds
            && negotiation.price() >= HIGHEST_PRICES[1];
        // The last concessions cost much, so places make them rather than the whole board.
        let is_left_to_places = next.least_spending() >= 1.0 && self.suits_hot_spots(clashes);
        let is_hopeless = next == Concession::ViasInPads && self.spent >= 1.0;
        if (has_few && is_idle) || (is_due && (is_left_to_places || is_hopeless)) {
            Step::End
        } else if is_due && next != Concession::ViasInPads {
            self.concession_round = self.round;
            Step::Concede(next)
        } else {
            Step::GoOn
        }
    }
}

impl Concessions {
    /// Pairs are parted one by one, by whoever makes that concession.
    pub fn make(&mut self, concession: Concession) {
        match concession {
            Concession::SmallSizes => self.small_sizes = true,
            Concession::Plane(layer) | Concession::EssentialPlane(layer) => {
                (self.planes, self.equal_priorities) = (self.planes | LayerSet::only(layer), true)
            }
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
    };
    let has_pairs = !view.survey.pairs.is_empty();
    let mut left = Vec::from_iter((!made.small_sizes).then_some(Concession::SmallSizes));
    left.extend(planes(false).map(Concession::Plane));
    left.extend((has_pairs && !made.tight_pairs).then_some(Concession::TightPairs));
    left.extend((!made.plain_costs).then_some(Concession::PlainCosts));
    left.extend(planes(true).map(Concession::EssentialPlane));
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
