//! Redundant vias: gives each via a second cut wherever no rule is against it. No wire moves.

use tracelane_board::{Rect, Routing, Via, ViaStyleId};
use tracelane_check::FaultKind;
use tracelane_check::chip::{Piece, Placed, Role, flaws, wiring_pieces};

use super::checker::Checker;
use super::reroute::Tools;
use super::route::ChipRoute;
use super::state::Chip;
use super::tuning::{DOUBLING_BATCH, DOUBLING_PASSES};
use super::vias::ViaChoice;
use super::wiring::{Drafter, Drawing};
use crate::boxes::Boxes;
use crate::engine::{Engine, JobId, Worker};

/// A via of a route, by its place among them, and what it is to become.
#[derive(Clone, Copy)]
struct Swap {
    via: usize,
    style: ViaStyleId,
    /// The number of its lower metal, and a box round all that it may bear on.
    below: u8,
    zone: Rect,
}

pub(super) fn double_vias(engine: &mut Engine<Chip>, jobs: &[JobId]) {
    let (mut waiting, mut drafter) = (jobs.to_vec(), Drafter::default());
    for _ in 0..DOUBLING_PASSES {
        // The nets of a batch do not see each other's new cuts, so those that lose some try again.
        for batch in std::mem::take(&mut waiting).chunks(DOUBLING_BATCH) {
            if engine.observer.should_stop() {
                return;
            }
            let found = engine.in_parallel(batch, |chip, worker: &mut Worker<Tools>, &job| {
                let drafter = &mut worker.scratch.drafter;
                let swaps = chip.legal_swaps(job, &mut drafter.tools.checker);
                (!swaps.is_empty())
                    .then(|| (job, chip.with_swaps(job, &chip.routes[job], &swaps, drafter), swaps))
            });
            for (job, route, swaps) in found.into_iter().flatten() {
                if !commit_legal(engine, job, route, swaps, &mut drafter) {
                    waiting.push(job);
                }
            }
        }
    }
}

/// Commits `route`, less those of its `swaps` that break a rule. Says whether it kept them all.
fn commit_legal(
    engine: &mut Engine<Chip>,
    job: JobId,
    mut route: ChipRoute,
    mut swaps: Vec<Swap>,
    drafter: &mut Drafter,
) -> bool {
    let (old, offered) = (engine.fabric.routes[job].clone(), swaps.len());
    let old_antennas = engine.fabric.antennas(job, &old.copper).len();
    while !swaps.is_empty() {
        engine.commit(job, route);
        let chip = &engine.fabric;
        let (violations, antennas) =
            (chip.violations(job), chip.antennas(job, &chip.routes[job].copper));
        let antennas = if antennas.len() > old_antennas { &antennas[..] } else { &[] };
        if violations.is_empty() && antennas.is_empty() {
            return swaps.len() == offered;
        }
        let before = swaps.len();
        let places = Boxes::new(violations.iter().map(|found| found.spot.place).collect());
        swaps.retain(|swap| {
            let is_on = |layer: u8| (swap.below..=swap.below + 1).contains(&layer);
            let mut is_blamed = antennas.iter().any(|antenna| antenna.layer.0 == swap.below);
            places.for_each(swap.zone, |place| is_blamed |= is_on(violations[place].spot.layer));
            !is_blamed
        });
        if swaps.len() == before {
            break;
        }
        route = chip.with_swaps(job, &old, &swaps, drafter);
    }
    engine.commit(job, old);
    false
}

impl Chip<'_> {
    fn with_swaps(
        &self,
        job: JobId,
        old: &ChipRoute,
        swaps: &[Swap],
        drafter: &mut Drafter,
    ) -> ChipRoute {
        let mut copper = old.copper.clone();
        swaps.iter().for_each(|swap| copper.vias[swap.via].style = swap.style);
        let Drawing { copper, pieces, flaws } =
            drafter.settle(&self.store, &self.nets[job], copper, false);
        ChipRoute {
            runs: old.runs.clone(),
            copper,
            pieces,
            flaws,
            jumpers: old.jumpers.clone(),
            ..*old
        }
    }

    /// For each single via of a net, the slimmest double that fits.
    fn legal_swaps(&self, job: JobId, checker: &mut Checker) -> Vec<Swap> {
        let (grid, technology) = (self.store.grid, self.store.grid.technology);
        let (mut swaps, mut added, mut boxes) =
            (Vec::new(), Vec::<Placed>::new(), Boxes::default());
        for (place, via) in self.routes[job].copper.vias.iter().enumerate() {
            let below = technology.vias[via.style.0 as usize].lower_layer();
            let single = ViaChoice::of(technology, via.style).filter(|single| single.cuts == 1);
            let Some((below, single)) = below.zip(single) else { continue };
            // Its metal only grows, so all that was joined stays so.
            let mut doubles = grid.layers[below.index()].larger_vias.iter().filter(|double| {
                double.cuts == 2
                    && double.below.covers(single.below)
                    && double.above.covers(single.above)
            });
            let found = doubles.find_map(|double| {
                let routing = Routing {
                    vias: vec![Via { style: double.style, ..*via }],
                    ..Routing::default()
                };
                let new: Vec<Placed> = wiring_pieces(technology, &routing).collect();
                let zone = new.iter().map(|placed| placed.halo(technology)).reduce(Rect::union)?;
                let mut earlier = Vec::new();
                boxes.for_each(zone, |place| earlier.push(added[place]));
                earlier.extend(new.iter().filter(|placed| placed.is_cut));
                let fits =
                    |new: &Placed| self.fits(new, single.cut.shifted(via.at), &earlier, checker);
                new.iter().all(fits).then_some((
                    Swap { via: place, style: double.style, below: below.0, zone },
                    new,
                ))
            });
            if let Some((swap, new)) = found {
                swaps.push(swap);
                new.iter().for_each(|placed| boxes.push(placed.halo(technology)));
                added.extend(new);
            }
        }
        swaps
    }

    /// Whether a `new` piece of a via breaks no rule, once the `old_cut` is gone and the net's
    /// `earlier` swaps are made.
    fn fits(&self, new: &Placed, old_cut: Rect, earlier: &[Placed], checker: &mut Checker) -> bool {
        let (store, &Placed { layer, is_cut, piece }) = (&self.store, new);
        let on_level = earlier.iter().filter(|own| (own.layer, own.is_cut) == (layer, is_cut));
        let mut own: Vec<Piece> = on_level.map(|own| own.piece).collect();
        store.on(layer).for_near(is_cut, new.halo(store.grid.technology), |other| {
            let is_gone = is_cut && (other.rect == old_cut || other.role != Role::Wiring);
            own.extend((other.net == piece.net && !is_gone).then_some(*other));
        });
        if is_cut {
            return !checker.cut_clashes(store, layer, piece, &own, |_, _| true);
        }
        if !store.grid.die.covers(piece.rect)
            || checker.metal_clashes(store, layer, [piece].into_iter(), &own, |_, _| true)
        {
            return false;
        }
        let rules = &store.grid.layers[usize::from(layer)].patch_rules;
        own.retain(|own| own.rect.intersects(piece.rect));
        own.push(piece);
        // Only a part of the shape is looked at, which may well be too small.
        flaws(rules, &own).iter().all(|flaw| flaw.kind == FaultKind::MinArea)
    }
}
