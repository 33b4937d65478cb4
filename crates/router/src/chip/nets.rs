//! What there is to route: each net's terminals, and the gcells that it should keep to.

use rayon::prelude::*;
use tracelane_board::{Board, LayerId, LayerSet, NetId, Point, Rect, Routing};
use tracelane_check::Group;
use tracelane_check::chip::{antennas, wiring_rects};

use super::access::{AccessChecker, Terminal};
use super::fixed::Fixed;
use super::global::{self, GlobalRouting};
use super::grid::Grid;
use super::guide::Guide;
use super::net::ChipNet;
use super::store::Store;
use crate::engine::JobId;
use crate::global::Gcell;
use crate::{Observer, Options};

/// The groups with pads of each chosen net that has more than one, or that is to get a diode.
pub(super) fn unjoined(board: &Board, options: &Options) -> Vec<(NetId, Vec<Group>)> {
    let mut groups = tracelane_check::groups(board, &Routing::default(), &[]);
    let mut chosen = options.nets.clone().unwrap_or_else(|| board.net_ids().collect());
    chosen.sort_unstable();
    let mut to_drain = Vec::new();
    if options.diode.is_some() {
        to_drain.extend(antennas(board, &Routing::default()).iter().map(|antenna| antenna.net));
    }
    let with_pads = chosen.into_iter().map(|net| {
        let mut groups = std::mem::take(&mut groups[net.index()]);
        groups.retain(|group| !group.pads.is_empty());
        (net, groups)
    });
    with_pads
        .filter(|(net, groups)| groups.len() > 1 || to_drain.binary_search(net).is_ok())
        .collect()
}

/// Finds the access points of every terminal.
pub(super) fn with_access(
    board: &Board,
    store: &Store,
    fixed: &Fixed,
    nets: &[(NetId, Vec<Group>)],
    observer: &dyn Observer,
) -> Vec<ChipNet> {
    let mut piece_counts = vec![0; board.nets.len()];
    fixed
        .pieces
        .iter()
        .filter_map(|placed| placed.piece.net)
        .for_each(|net| piece_counts[net.index()] += 1);
    let net = |checker: &mut AccessChecker, (id, groups): &(NetId, Vec<Group>)| {
        let terminal = |checker: &mut AccessChecker, group: &Group| {
            let others = groups.iter().filter(|other| other.pads != group.pads);
            let shapes = fixed.metal_of(store.grid, group, || {
                others.clone().map(|other| board.pads[other.pads[0].index()].centre).collect()
            });
            let shapes = if observer.should_stop() { Default::default() } else { shapes };
            Terminal::new(store, *id, group.pads.clone(), shapes, checker)
        };
        let terminals: Vec<Terminal> =
            groups.iter().map(|group| terminal(checker, group)).collect();
        let in_terminals: usize = terminals.iter().map(|terminal| terminal.shapes.len()).sum();
        ChipNet {
            id: *id,
            terminals,
            has_more_metal: piece_counts[id.index()] > in_terminals,
            old_wiring: Vec::new(),
            guides: Vec::new(),
            is_guided: false,
        }
    };
    let mut nets: Vec<ChipNet> = nets.par_iter().map_init(AccessChecker::default, net).collect();
    for (net, rect) in wiring_rects(store.grid.technology, &board.existing) {
        if let Ok(job) = nets.binary_search_by_key(&net, |known| Some(known.id)) {
            nets[job].old_wiring.push(rect);
        }
    }
    nets
}

/// Short nets first, since they have the least choice. The seed orders nets of like size.
pub(super) fn order(grid: &Grid, nets: &[ChipNet], seed: u64) -> Vec<JobId> {
    let mut order: Vec<JobId> = (0..nets.len()).collect();
    order.sort_by_cached_key(|&job| {
        let shuffled = (job as u64 ^ seed).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        ((nets[job].half_perimeter() / grid.pitch + 1).ilog2(), shuffled)
    });
    order
}

/// Gives each net the user's guides, or else those of global routing, and the gcells of its access
/// points.
pub(super) fn lay_corridors(
    grid: &Grid,
    fixed: &Fixed,
    nets: &mut [ChipNet],
    order: &[JobId],
    options: &Options,
    observer: &dyn Observer,
) -> GlobalRouting {
    let given = |net: &ChipNet| options.guides.get(net.id.index()).map_or(&[][..], Vec::as_slice);
    let pin = |terminal: &Terminal| {
        let access = terminal.access_points.get(terminal.access_points.len() / 2)?;
        Some(Gcell {
            layer: access.pin_layer(),
            at: grid.gcell_of(access.from).map(|line| line as u32),
        })
    };
    let pins = nets.iter().map(|net| {
        net.terminals.iter().filter(|_| given(net).is_empty()).filter_map(pin).collect()
    });
    let mut global = global::route(grid, &fixed.pieces, &pins.collect::<Vec<_>>(), order, observer);
    nets.par_iter_mut().zip(&mut global.guides).for_each(|(net, guides)| {
        net.is_guided = !given(net).is_empty();
        guides.extend(given(net).iter().map(|&(layer, rect)| {
            let [first, last] =
                [rect.min, rect.max - Point::new(1, 1)].map(|corner| grid.gcell_of(corner));
            Guide::new(first, last, LayerSet::only(layer))
        }));
        let access_points = net.terminals.iter().flat_map(|terminal| &terminal.access_points);
        let mut gcells: Vec<_> = access_points.map(|access| grid.gcell_of(access.from)).collect();
        gcells.sort_unstable();
        gcells.dedup();
        let at_pins = gcells.into_iter().map(|gcell| Guide::new(gcell, gcell, LayerSet::ALL));
        net.guides = at_pins.chain(guides.iter().copied()).collect();
    });
    global
}

/// The boxes of `guides`, which are those of `nets`, for each net of `board`.
pub(super) fn guide_boxes(
    board: &Board,
    grid: &Grid,
    nets: &[NetId],
    guides: Vec<Vec<Guide>>,
) -> Vec<Vec<(LayerId, Rect)>> {
    let mut boxes = vec![Vec::new(); board.nets.len()];
    for (net, guides) in nets.iter().zip(guides) {
        let layer = |guide: &Guide| guide.favoured.iter().next().unwrap_or_default();
        boxes[net.index()] = guides.iter().map(|guide| (layer(guide), guide.rect(grid))).collect();
    }
    boxes
}
