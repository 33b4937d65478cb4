//! The last check. What it faults goes back to be rerouted.

use tracelane_board::{Board, Diode, Rect, Routing};
use tracelane_check::{Fault, Missing};

use super::diodes::{joined, with_diodes};
use super::faulted::FaultedNets;
use super::fixed::Fixed;
use super::rounds::Terms;
use super::route::ChipRoute;
use super::runs::{Run, Runs};
use super::state::Chip;
use super::store::Store;
use super::tuning::{CHECKS, HISTORY_OF_A_FAULT};
use super::wiring::{Drafter, Drawing, Spot};
use crate::engine::{Engine, Fabric, JobId};
use crate::window;

/// Wiring that has passed the exact check.
pub(super) struct Verified {
    pub routing: Routing,
    pub diodes: Vec<Diode>,
    pub missing: Vec<Missing>,
    /// How many tracks and vias had to be taken away for that.
    pub dropped: usize,
}

/// Has the wiring on `chip` rerouted until `check` finds no fault on `board`, which is the input.
pub(super) fn verified(
    mut chip: Chip,
    board: &Board,
    terms: Terms,
    mut check: impl FnMut(&Board, &Routing) -> (Vec<Fault>, Vec<Missing>),
) -> Verified {
    let mut tries = 0;
    loop {
        tries += 1;
        let (diodes, routing) = (joined(&chip), chip.routing());
        // Routing and the exact check each take a good part of the memory, and the first check is
        // nearly always the last.
        let shelved = (tries == 1).then(|| Shelved::take_from(&mut chip));
        let (faults, missing) = check(&with_diodes(board, &diodes), &routing);
        if faults.is_empty() {
            return Verified { routing, diodes, missing, dropped: 0 };
        } else if tries == CHECKS || chip.observer.should_stop() {
            return without_faulted_nets(board, routing, diodes, check);
        } else if let Some(shelved) = shelved {
            shelved.give_back(&mut chip, &routing);
        }
        tracing::debug!("the check sends back {} faults, first {:?}", faults.len(), faults[0]);
        let (count, observer) = (chip.nets.len(), chip.observer);
        let mut engine = Engine::new(chip, count, observer);
        let jobs = send_back(&mut engine.fabric, &faults, tries * HISTORY_OF_A_FAULT);
        window::solve_all(&mut FaultedNets { engine: &mut engine, jobs: &jobs, terms }, jobs.len());
        chip = engine.into_fabric();
    }
}

/// What it takes to go on routing, in two lists. Many small ones would keep the rest of the heap from
/// being used again.
struct Shelved {
    runs: Vec<Run>,
    counts: Vec<Counts>,
}

/// What one net has.
struct Counts {
    runs: usize,
    tracks: usize,
    vias: usize,
}

impl Shelved {
    fn take_from(chip: &mut Chip) -> Self {
        chip.store.release();
        let runs = Vec::with_capacity(chip.routes.iter().map(|route| route.runs.0.len()).sum());
        let mut shelved = Self { runs, counts: Vec::with_capacity(chip.routes.len()) };
        for route in &mut chip.routes {
            let (runs, copper) =
                (std::mem::take(&mut route.runs).0, std::mem::take(&mut route.copper));
            route.pieces = Vec::new();
            shelved.counts.push(Counts {
                runs: runs.len(),
                tracks: copper.tracks.len(),
                vias: copper.vias.len(),
            });
            shelved.runs.extend(runs);
        }
        shelved
    }

    /// `routing` is all the wiring that `chip` had.
    fn give_back(self, chip: &mut Chip, routing: &Routing) {
        let grid = chip.store.grid;
        chip.store = Store::new(grid, &Fixed::of(&chip.board, grid.technology).pieces);
        let (mut runs, mut drafter) = (self.runs.into_iter(), Drafter::default());
        let (mut tracks, mut vias) = (routing.tracks.iter().copied(), routing.vias.iter().copied());
        for (job, counts) in self.counts.into_iter().enumerate() {
            let copper = Routing {
                tracks: tracks.by_ref().take(counts.tracks).collect(),
                vias: vias.by_ref().take(counts.vias).collect(),
                ..Routing::default()
            };
            let Drawing { copper, pieces, .. } =
                drafter.settle(&chip.store, &chip.nets[job], copper, false);
            let runs = Runs(runs.by_ref().take(counts.runs).collect());
            chip.commit(job, ChipRoute { runs, copper, pieces, ..chip.routes[job].clone() });
        }
    }
}

/// Makes each of `faults` a conflict of its net, with so much `history`. Returns those nets.
fn send_back(chip: &mut Chip, faults: &[Fault], history: usize) -> Vec<JobId> {
    let mut jobs = Vec::new();
    for fault in faults {
        if let Some(job) = chip.job_of(fault.net) {
            let spot = Spot { layer: fault.layer.0, is_cut: false, place: Rect::at(fault.place) };
            chip.routes[job].flaws.push(spot);
            jobs.push(job);
        }
    }
    jobs.sort_unstable();
    jobs.dedup();
    for &job in &jobs {
        let conflicts = chip.conflicts(job);
        (0..history).for_each(|_| chip.remember(job, &conflicts));
    }
    chip.exhaust_difficult_pins(&jobs);
    jobs
}

/// The last resort, since metal that breaks a rule is never written.
fn without_faulted_nets(
    board: &Board,
    mut routing: Routing,
    mut diodes: Vec<Diode>,
    mut check: impl FnMut(&Board, &Routing) -> (Vec<Fault>, Vec<Missing>),
) -> Verified {
    let laid = routing.tracks.len() + routing.vias.len();
    loop {
        let (faults, missing) = check(&with_diodes(board, &diodes), &routing);
        if faults.is_empty() {
            let dropped = laid - routing.tracks.len() - routing.vias.len();
            return Verified { routing, diodes, missing, dropped };
        }
        let mut nets: Vec<_> = faults.iter().map(|fault| fault.net).collect();
        nets.sort_unstable();
        routing.tracks.retain(|track| nets.binary_search(&track.net).is_err());
        routing.vias.retain(|via| nets.binary_search(&via.net).is_err());
        diodes.retain(|diode| nets.binary_search(&Some(diode.net)).is_err());
    }
}
