//! How hard a job tries, by how often it has been ripped up and what the board has given up.

use tracelane_board::{LayerSet, Nm};

use crate::pcb::cost::Directions;
use crate::pcb::db::SoftRules;
use crate::pcb::search::{SearchMode, Widths};
use crate::tuning::{
    BASE_LEVEL, CUTS, EARLY_TURNS, ENDGAME_PRICE_STEP, FINE_MARGIN, FINER_GRID_TURNS,
    HIGHEST_PRICES, HOME_LEVEL, INFLATION, LARGE_REPAIR_INTERVAL, MARGIN, NARROWEST_TURNS,
    NECKING_TURNS, PRIORITY, RELAXING_TURNS, REPAIR_INFLATION, ROOMY_TURNS, WIDEST_TURNS,
};

/// So many [`Concessions::endgame_rounds`] allow every grid and price.
pub(crate) const LONG_ENDGAME: u32 = u32::MAX / 2;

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
    /// Jobs that have long been in conflict pay no surcharges, unless they are pairs.
    pub plain_costs: bool,
    /// Jobs that have long been in conflict may put vias on their own pads.
    pub vias_in_pads: bool,
    /// For how many rounds only a few conflicts have been left. Fine grids settle those, but on a
    /// crowded board they leave gaps between tracks that are of no use to anyone.
    pub endgame_rounds: u32,
}

impl Concessions {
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

/// How hard a job tries after so many rip-ups. A board `has_margins` if KiCad asks for gaps that it does not state.
pub(crate) fn tactics(
    rip_ups: u32,
    concessions: Concessions,
    directions: Directions,
    has_margins: bool,
) -> Tactics {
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
        ..WIDEST_TURNS => Widths::Widest,
        _ if rip_ups < NECKING_TURNS => Widths::Wide,
        _ => Widths::Full,
    };
    let soft_rules = match rip_ups {
        // Copper in a margin is a fault, so one job's conflicts are no reason to enter it.
        _ if has_margins && !concessions.plain_costs => SoftRules::Kept,
        NARROWEST_TURNS.. if concessions.vias_in_pads => SoftRules::Waived,
        _ if is_past(RELAXING_TURNS) => SoftRules::Relaxed,
        _ => SoftRules::Kept,
    };
    let mode = SearchMode {
        level,
        widths,
        soft_rules,
        small_vias: concessions.small_sizes,
        planes: concessions.planes,
        plain_costs: concessions.plain_costs && rip_ups >= NARROWEST_TURNS,
    };

    let is_early = rip_ups < if concessions.congested { EARLY_TURNS } else { ROOMY_TURNS };
    let is_large =
        (is_early || rip_ups.is_multiple_of(LARGE_REPAIR_INTERVAL)) && level <= HOME_LEVEL;
    let growth = if is_large { Nm::from(rip_ups.min(60)) } else { 0 };
    Tactics {
        mode,
        tight_pairs: concessions.tight_pairs,
        cut: CUTS[usize::from(is_large) + usize::from(is_large && !concessions.congested)] + growth,
        margin: if level > HOME_LEVEL { FINE_MARGIN } else { MARGIN + 3 * growth },
        inflation: if rip_ups < EARLY_TURNS && !concessions.congested {
            INFLATION
        } else {
            REPAIR_INFLATION
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn margins_give_way_only_once_the_board_has_stalled() {
        let soft_rules = |plain_costs, has_margins| {
            let concessions =
                Concessions { small_sizes: true, plain_costs, ..Concessions::default() };
            tactics(RELAXING_TURNS, concessions, Directions::Free, has_margins).mode.soft_rules
        };
        assert_eq!(soft_rules(false, true), SoftRules::Kept);
        assert_eq!(soft_rules(true, true), SoftRules::Relaxed);
        assert_eq!(soft_rules(false, false), SoftRules::Relaxed);
    }
}
