//! Watches a negotiation, to tell when it has stalled.

use crate::engine::Standing;
use crate::pcb::turn::Concessions;
use crate::tuning::{
    CONGESTED_BUDGET_SHARE, CONGESTED_CLASH_SHARE, CROWDED_CLASHES, DESPERATE_STALL,
    ENDGAME_CLASHES, FIRST_REVIEW_SHARE, HOT_SPOT, IDLE_STALL_ROUNDS, LONG_STALL, PROGRESS,
    REVIEW_SHARE_STEP, STALL_ROUNDS, STALL_WORK,
};

/// Small boards are judged as if they had this many connections, since their counts are erratic.
const FEWEST_CONNECTIONS: usize = 100;
/// Past this many connections a board has many crowded places, each with an endgame of its own.
const LARGE_BOARD: usize = 1000;
/// The rounds over which clashes fall steadily on a board that will finish.
const OPENING_ROUNDS: u32 = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stall {
    None,
    /// There are far more clashes than a board that can be finished has by now.
    Crowded,
    Short,
    /// It has lasted, or much of the budget is gone.
    Long,
    Desperate,
}

pub(crate) struct Pace {
    connections: usize,
    first_work: u64,
    budget: u64,
    last_clashes: usize,
    /// The last clear gain: its round, its clashes, and the work by then.
    gain: (u32, usize, u64),
    /// The last gain or stall: its round, and the work by then.
    mark: (u32, u64),
    stalls: usize,
}

impl Pace {
    pub fn new(connections: usize, work: u64, budget: u64) -> Self {
        Self {
            connections: connections.max(FEWEST_CONNECTIONS),
            first_work: work,
            budget,
            last_clashes: usize::MAX,
            gain: (0, usize::MAX, work),
            mark: (0, work),
            stalls: 0,
        }
    }

    /// With no more clashes than this, they are settled place by place.
    pub fn few_clashes(&self) -> usize {
        HOT_SPOT.most_clashes + self.connections.saturating_sub(LARGE_BOARD) / 4
    }

    /// Judges the round that led to `standing`, and sets the `concessions` that follow the pace.
    pub fn after(
        &mut self,
        standing: &Standing,
        work: u64,
        concessions: &mut Concessions,
    ) -> Stall {
        let Standing { round, clashes, .. } = *standing;
        let expected = self.connections * CROWDED_CLASHES / round.min(OPENING_ROUNDS) as usize;

        // A board that keeps stalling needs the fine grids sooner.
        let for_size = self.connections.saturating_sub(LARGE_BOARD) / 4;
        let few = (ENDGAME_CLASHES + for_size) * (4 + self.stalls.min(8)) / 4;
        concessions.endgame_rounds = if clashes > 2 * few {
            0
        } else {
            concessions.endgame_rounds + u32::from(clashes <= few)
        };

        let share = (work - self.first_work) as f64 / self.budget as f64;
        let is_stalled = self.is_stalled(standing, work, share);
        concessions.congested |= is_stalled
            || share > CONGESTED_BUDGET_SHARE
            || (clashes as f64 > expected as f64 * CONGESTED_CLASH_SHARE
                && round <= OPENING_ROUNDS);
        let (gain_round, gain_work) = (self.gain.0, self.gain.2 - self.first_work);
        let [is_long, is_desperate] = [LONG_STALL, DESPERATE_STALL].map(|grade| {
            round - gain_round >= grade.rounds
                || share >= grade.budget_share
                || work - self.first_work > grade.work_factor * gain_work.max(STALL_WORK)
        });
        match (is_stalled, is_long, is_desperate) {
            (false, ..) if round >= 3 && round.is_multiple_of(2) && clashes > expected => {
                Stall::Crowded
            }
            (false, ..) => Stall::None,
            (true, _, true) => Stall::Desperate,
            (true, true, _) => Stall::Long,
            (true, ..) => Stall::Short,
        }
    }

    /// Whether the clashes have stopped falling, or fall too slowly for the `share` of the budget that is gone.
    fn is_stalled(
        &mut self,
        &Standing { round, clashes, .. }: &Standing,
        work: u64,
        share: f64,
    ) -> bool {
        let is_well_below = |earlier: usize| (clashes as f64) < earlier as f64 * PROGRESS;
        let (has_gained, is_falling) =
            (is_well_below(self.gain.1), is_well_below(self.last_clashes));
        let affordable = self.connections.max(2 * FEWEST_CONNECTIONS) as f64 * (1.0 - share) / 3.0;
        let is_behind = !is_falling
            && share > FIRST_REVIEW_SHARE + REVIEW_SHARE_STEP * self.stalls as f64
            && clashes as f64 > affordable;
        let (rounds, spent) = (round - self.mark.0, work - self.mark.1);
        let is_stalled = is_behind
            || (!has_gained
                && ((rounds >= STALL_ROUNDS && spent >= STALL_WORK)
                    || rounds >= IDLE_STALL_ROUNDS));
        if has_gained {
            self.gain = (round, clashes, work);
        }
        if has_gained || is_stalled {
            self.mark = (round, work);
        }
        self.last_clashes = clashes;
        self.stalls += usize::from(is_stalled);
        is_stalled
    }
}
