//! How hard the router tries, and what it gives up, as a board or a job goes on failing.

use tracelane_board::{LayerId, LayerSet, Nm};

use crate::Effort;
use crate::engine::PriceSchedule;
use crate::pcb::cost::Directions;
use crate::pcb::db::SoftRules;
use crate::pcb::search::{SearchMode, Widths};
use crate::pcb::view::BoardView;
use crate::tuning::{
    BASE_LEVEL, BUDGET, CUTS, EARLY_TURNS, ENDGAME_PRICE_STEP, FINER_GRID_TURNS, HIGHEST_PRICES,
    HOME_LEVEL, INFLATION, LARGE_REPAIR_INTERVAL, MARGIN, NARROWEST_TURNS, NECKING_TURNS, PRIORITY,
    RELAXING_TURNS, REPAIR_INFLATION, ROOMY_TURNS, WIDE_TURNS,
};

/// What a board has given up so far in order to finish. It binds only jobs that take another turn.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Concessions {
    /// The board is crowded, so prices and history rise faster, and repairs are smaller and rougher.
    pub congested: bool,
    /// Vias may be the smallest that the project lists, and tracks may neck.
    pub small_sizes: bool,
    /// The reference planes that take tracks.
    pub planes: LayerSet,
    /// Pairs may run at their least width and gap.
    pub tight_pairs: bool,
    /// No job waits for others to move, whatever its priority.
    pub equal_priorities: bool,
    /// No job but a pair pays surcharges.
    pub plain_costs: bool,
    /// Jobs that have long been in conflict may put vias on their own pads.
    pub vias_in_pads: bool,
    /// For how many rounds only a few conflicts have been left. Fine grids settle those, but on a
    /// crowded board they leave gaps between tracks that are of no use to anyone.
    pub endgame_rounds: u32,
}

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

/// What is left to give up after those `made`, in the order that a designer would.
pub(crate) fn concessions(view: &BoardView, made: Concessions) -> Vec<Concession> {
    let planes = |essential: bool| {
        let left = view.planes.expendable.iter().copied().filter(move |&layer| !made.planes.contains(layer));
        left.filter(move |&layer| view.planes.is_essential(layer, view.board.layers.len()) == essential).map(Concession::Plane)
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
    /// In pitches: how far round its conflicts all is ripped up.
    pub cleared: Nm,
    /// How often its jobs count as ripped up, which sets their [`tactics`].
    pub rip_ups: u32,
    /// The first price of an overlap.
    pub price: f32,
}

/// Small repairs on fine grids; the place laid out afresh; and new ways for whole wires.
pub(crate) const VARIANTS: [Variant; 3] = [
    Variant { cleared: 0, rip_ups: FINER_GRID_TURNS[2] - 6, price: 40.0 },
    Variant { cleared: 10, rip_ups: NARROWEST_TURNS, price: 30.0 },
    Variant { cleared: 14, rip_ups: 2, price: 8.0 },
];

impl Concessions {
    /// Pairs are parted one by one, by whoever makes that concession.
    pub fn make(&mut self, concession: Concession) {
        match concession {
            Concession::SmallSizes => self.small_sizes = true,
            Concession::Plane(layer) => self.planes = self.planes | LayerSet::only(layer),
            Concession::TightPairs => self.tight_pairs = true,
            Concession::PlainCosts => self.plain_costs = true,
            Concession::PartedPairs => {}
            Concession::ViasInPads => self.vias_in_pads = true,
        }
    }

    /// High prices make searches flood and tracks scatter, so they are kept for the last conflicts.
    pub fn capped(&self, price: f32) -> f32 {
        price.min(HIGHEST_PRICES[0] + self.endgame_rounds as f32 * ENDGAME_PRICE_STEP)
    }
}

/// How a job searches on one turn. Lengths are in pitches.
pub(crate) struct Tactics {
    pub mode: SearchMode,
    /// How much of a wire is cut out each way from a conflict.
    pub cut: Nm,
    /// How far past its two ends a search looks at first.
    pub margin: Nm,
    pub inflation: f32,
    /// Whether a pair runs at its least width and gap.
    pub tight_pairs: bool,
}

/// Whether a job that outranks all its rivals leaves it to them to move, after so many rip-ups.
pub(crate) fn is_waiting_turn(rip_ups: u32) -> bool {
    rip_ups < PRIORITY.patience * PRIORITY.turns && !(rip_ups + 1).is_multiple_of(PRIORITY.patience)
}

/// How many of its rip-ups such a job has not waited out.
pub(crate) fn turns_taken(rip_ups: u32) -> u32 {
    (rip_ups / PRIORITY.patience)
        .max(rip_ups.saturating_sub((PRIORITY.patience - 1) * PRIORITY.turns))
}

/// How hard a job tries after so many rip-ups.
pub(crate) fn tactics(rip_ups: u32, concessions: Concessions, directions: Directions) -> Tactics {
    // Alternating layers pack well on a coarse grid, so they stay on it longer.
    let lag = if directions == Directions::Free { 0 } else { 2 * EARLY_TURNS };
    let paced =
        rip_ups.saturating_sub(lag).min(FINER_GRID_TURNS[0] - 1 + concessions.endgame_rounds);
    let finer = FINER_GRID_TURNS.iter().filter(|&&turns| paced >= turns).count() as u8;
    // Fine grids make small repairs, so every third turn goes back for a large one.
    let level =
        BASE_LEVEL + if rip_ups.is_multiple_of(3) { finer.min((rip_ups % 2) as u8) } else { finer };

    let is_past = |turns: u32| paced >= turns || (concessions.small_sizes && rip_ups >= turns);
    let widths = match rip_ups {
        _ if paced >= NARROWEST_TURNS => Widths::Narrowest,
        _ if is_past(NECKING_TURNS) => Widths::Necked,
        0 => Widths::Widest,
        1 if !concessions.congested => Widths::Widest,
        ..WIDE_TURNS if !concessions.congested || rip_ups == 1 => Widths::Wide,
        _ => Widths::Full,
    };
    let soft_rules = match rip_ups {
        NARROWEST_TURNS.. if concessions.vias_in_pads => SoftRules::Waived,
        _ if is_past(RELAXING_TURNS) => SoftRules::Relaxed,
        _ => SoftRules::Kept,
    };
    let mode = SearchMode {
        level,
        widths,
        soft_rules,
        small_vias: concessions.small_sizes,
        planes: if rip_ups >= crate::knob!("PT", 0) as u32 { concessions.planes } else { LayerSet::NONE },
        plain_costs: concessions.plain_costs,
    };

    let is_early = rip_ups < if concessions.congested { EARLY_TURNS } else { ROOMY_TURNS };
    let is_large =
        (is_early || rip_ups.is_multiple_of(LARGE_REPAIR_INTERVAL)) && level <= HOME_LEVEL;
    let growth = if is_large { Nm::from(rip_ups.min(60)) } else { 0 };
    Tactics {
        mode,
        tight_pairs: concessions.tight_pairs,
        cut: if level > HOME_LEVEL { crate::knob!("FC", 20) as Nm - 20 } else { 0 } + CUTS[usize::from(is_large) + usize::from(is_large && !concessions.congested)] + growth,
        margin: if level > HOME_LEVEL { crate::knob!("FM", 24) as Nm } else { MARGIN + 3 * growth },
        inflation: if rip_ups < EARLY_TURNS && !concessions.congested {
            INFLATION * crate::knob!("I0", 1) as f32
        } else {
            REPAIR_INFLATION * crate::knob!("I1", 1) as f32
        },
    }
}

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
    let first_price = if directions == Directions::Free { 3.0 } else { 4.5 };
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
