//! Finds the pairs whose conflicts last, as against those that a track crosses in passing.

use std::collections::BTreeMap;

use crate::engine::{Fabric, JobId, Negotiation};
use crate::pcb::fabric::PcbEngine;
use crate::pcb::job::JobKind;
use crate::tuning::{LASTING_ROUNDS, LONGEST_LEAD};

/// Watches one negotiation.
#[derive(Default)]
pub(crate) struct PairConflicts {
    /// For each pair, at either end and between: the rounds in conflict there, less those clear.
    tallies: BTreeMap<JobId, [u32; 3]>,
}

impl PairConflicts {
    /// To be called between rounds. An end that has been in conflict for so many `rounds` gets leads.
    pub fn loosen_if_due(
        &mut self,
        engine: &mut PcbEngine,
        negotiation: &mut Negotiation,
        rounds: u32,
    ) {
        let is_pair = |job: &&JobId| engine.fabric.view().jobs[**job].is_pair();
        for &job in negotiation.latest().contested.iter().filter(is_pair) {
            self.tallies.entry(job).or_default();
        }
        for (&job, tallies) in &mut self.tallies {
            let reaches = reaches(engine, job);
            for (tally, reach) in tallies.iter_mut().zip(reaches) {
                *tally = if reach.is_some() { *tally + 1 } else { tally.saturating_sub(1) };
            }
            let due = (0..2)
                .find_map(|end| Some((end, reaches[end].filter(|_| tallies[end] >= rounds)?)));
            if let Some((end, reach)) = due.filter(|_| !negotiation.is_over(engine))
                && let Some(leads) = super::leads::loosen(engine, job, end, reach)
            {
                tracing::debug!(
                    "loosening {}",
                    engine.fabric.board().nets[engine.fabric.view().jobs[job].owner.net.index()]
                        .name
                );
                tallies[end] = 0;
                negotiation.admit(leads);
                return;
            }
        }
    }

    /// The pairs among `contested` that have long been in conflict, the longest first.
    pub fn lasting(&self, contested: &[JobId]) -> Vec<JobId> {
        let tally = |job: &JobId| self.tallies.get(job).map_or(0, |tallies| tallies.iter().sum());
        let mut pairs: Vec<JobId> =
            contested.iter().copied().filter(|job| tally(job) >= LASTING_ROUNDS).collect();
        pairs.sort_by_key(|job| std::cmp::Reverse(tally(job)));
        pairs
    }
}

/// How far from its port the furthest conflict is: near either end of a link, and between.
pub(crate) fn reaches(engine: &PcbEngine, job: JobId) -> [Option<f64>; 3] {
    let mut reaches = [None; 3];
    let JobKind::Pair(link) = &engine.fabric.view().jobs[job].kind else { return reaches };
    for conflict in engine.fabric.conflicts(job) {
        let distances = link.ports.map(|port| port.middle().distance(conflict.place));
        let end = usize::from(distances[1] < distances[0]);
        let zone = if distances[end] <= LONGEST_LEAD as f64 { end } else { 2 };
        reaches[zone] = Some(distances[end].max(reaches[zone].unwrap_or(0.0)));
    }
    reaches
}
