//! Fills a board again and again, and works out only the pours round which something has changed.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;
use tracelane_board::{Board, Routing};

use crate::Island;
use crate::filler::{Filler, Limits, Scene};

/// The last fill of each pour of one board.
#[derive(Default)]
pub struct FillCache {
    pours: Mutex<BTreeMap<usize, Arc<Filled>>>,
}

struct Filled {
    limits: Limits,
    islands: Vec<Island>,
}

impl FillCache {
    /// The same as [`crate::fill`]. It must always be given the same `board`.
    pub fn fill(&self, board: &Board, routing: &Routing) -> Vec<Island> {
        self.fill_until(board, routing, &|| false).unwrap_or_default()
    }

    /// The same, but gives up once `stop` holds. It asks before each pour and each pad's spokes.
    pub fn fill_until(
        &self,
        board: &Board,
        routing: &Routing,
        stop: &(dyn Fn() -> bool + Sync),
    ) -> Option<Vec<Island>> {
        if board.pours.is_empty() {
            return Some(Vec::new());
        }
        let scene = Scene::new(board, routing);
        let known = || self.pours.lock().unwrap_or_else(PoisonError::into_inner);
        let fill = |pour: usize| {
            let filler = (!stop()).then(|| Filler::new(&scene, pour))?;
            let (limits, last) = (filler.limits(), known().get(&pour).cloned());
            if let Some(last) = last.filter(|last| last.limits == limits) {
                return Some(last.islands.clone());
            }
            let islands = filler.islands(&limits, stop)?;
            known().insert(pour, Arc::new(Filled { limits, islands: islands.clone() }));
            Some(islands)
        };
        let pours = (0..board.pours.len()).into_par_iter().with_max_len(1);
        let filled: Option<Vec<_>> =
            pours.filter(|&pour| board.pours[pour].net.is_some()).map(fill).collect();
        Some(filled?.into_iter().flatten().collect())
    }
}
