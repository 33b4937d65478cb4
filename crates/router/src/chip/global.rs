//! A chip's gcells for the global router, and the guides that come of its routes.

use rayon::prelude::*;
use tracelane_board::{LayerId, LayerSet, Nm, Point};
use tracelane_check::chip::Placed;
use tracelane_maze::Node;

use super::grid::{Grid, by_axis};
use super::guide::Guide;
use super::tuning::{PLAIN, TRACKS_PER_PIN};
use crate::Observer;
use crate::engine::JobId;
use crate::global::{self, Edge, Gcell, GcellGraph, GlobalLayer};
use crate::tuning::{GLOBAL_STEP, SPARE_SHARE};

/// What global routing hands to detailed routing.
pub(super) struct GlobalRouting {
    /// Each net's guides, one layer to a box.
    pub guides: Vec<Vec<Guide>>,
    /// For each gcell, row by row: the layers that have tracks to spare for any net.
    pub spare_layers: Vec<LayerSet>,
}

/// Routes each net between the gcells of its `pins`.
pub(super) fn route(
    grid: &Grid,
    fixed: &[Placed],
    pins: &[Vec<Gcell>],
    order: &[JobId],
    observer: &dyn Observer,
) -> GlobalRouting {
    let (graph, routes) =
        global::route(graph(grid, fixed, pins.iter().flatten()), pins, order, observer);
    GlobalRouting {
        guides: routes.iter().map(|route| guides(&graph, &route.nodes, &route.edges)).collect(),
        spare_layers: spare_layers(&graph),
    }
}

fn graph<'a>(grid: &Grid, fixed: &[Placed], pins: impl Iterator<Item = &'a Gcell>) -> GcellGraph {
    let layers = grid.layers.iter().map(|grid_layer| GlobalLayer {
        along: grid_layer.along(),
        step: GLOBAL_STEP * grid_layer.factors[grid_layer.along()] / PLAIN,
        has_via_up: !grid_layer.vias.is_empty(),
    });
    let mut graph = GcellGraph {
        counts: grid.gcell_counts().map(|count| count as u32),
        layers: layers.collect(),
        via_cost: (grid.via_cost * GLOBAL_STEP).div_ceil(grid.cost_of(grid.gcell_size)),
        edges: Vec::new(),
    };
    let layers = (0..grid.layers.len()).into_par_iter();
    let mut tracks: Vec<f32> =
        layers.flat_map_iter(|layer| free_tracks(grid, layer, fixed)).collect();
    for pin in pins {
        let above = graph.node(Gcell { layer: pin.layer + 1, ..*pin });
        tracks.get_mut(above as usize).into_iter().for_each(|tracks| *tracks -= TRACKS_PER_PIN);
    }
    let edge = |tracks: f32| Edge { capacity: tracks.round() as u32, ..Edge::default() };
    graph.edges = tracks.into_iter().map(edge).collect();
    graph
}

/// A box for each straight run of a route, and for each gcell that it only passes through in a
/// via.
fn guides(graph: &GcellGraph, nodes: &[Node], edges: &[Node]) -> Vec<Guide> {
    let has_edge = |node: Node| edges.binary_search(&node).is_ok();
    let runs = nodes.iter().filter_map(|&first| {
        let Gcell { layer, at } = graph.gcell(first);
        let along = graph.layers[usize::from(layer)].along;
        let stride = [1, graph.counts[0]][along];
        let length = (0..).take_while(|step| has_edge(first + step * stride)).count() as u32;
        let mut last = at;
        last[along] += length;
        let [at, last] = [at, last].map(|corner| corner.map(|line| line as usize));
        let is_first = at[along] == 0 || !has_edge(first - stride);
        is_first.then(|| Guide::new(at, last, LayerSet::only(LayerId(layer))))
    });
    runs.collect()
}

fn spare_layers(graph: &GcellGraph) -> Vec<LayerSet> {
    let mut spare = vec![LayerSet::NONE; (graph.counts[0] * graph.counts[1]) as usize];
    for (edges, layer) in graph.edges.chunks(spare.len()).zip(0..) {
        for (edge, spare) in edges.iter().zip(&mut spare) {
            if edge.demand as f32 <= edge.capacity as f32 * SPARE_SHARE {
                *spare = *spare | LayerSet::only(LayerId(layer));
            }
        }
    }
    spare
}

/// For each gcell of a layer, the tracks that fixed metal leaves free from its middle to the next
/// one's.
fn free_tracks(grid: &Grid, layer: usize, fixed: &[Placed]) -> Vec<f32> {
    let (grid_layer, counts) = (&grid.layers[layer], grid.gcell_counts());
    let mut free = vec![0.0; counts[0] * counts[1]];
    if !grid_layer.takes_wires() {
        return free;
    }
    let (along, metal) = (grid_layer.along(), grid_layer.metal);
    let tracks = &grid_layer.axes[1 - along];
    let mut blocked = vec![false; tracks.at.len() * counts[along]];
    let half_gcell = Point::new(grid.gcell_size / 2, grid.gcell_size / 2);
    for Placed { piece, .. } in
        fixed.iter().filter(|placed| usize::from(placed.layer) == layer && !placed.is_cut)
    {
        let gap = metal.spacing_for(piece.width(), Nm::MAX).max(piece.spacing.into());
        let near = piece.rect.grown(gap + metal.width / 2 - 1);
        let [first, last] = [piece.rect.min, piece.rect.max]
            .map(|corner| grid.gcell_of(corner - half_gcell)[along]);
        for track in tracks.around(by_axis(near.min)[1 - along], by_axis(near.max)[1 - along], 0) {
            blocked[track * counts[along]..][first..=last].fill(true);
        }
    }
    for (line, blocked) in tracks.lines.iter().zip(blocked.chunks(counts[along])) {
        for (edge, _) in blocked.iter().enumerate().filter(|(_, blocked)| !**blocked) {
            let [column, row] =
                if along == 0 { [edge, line.cell as usize] } else { [line.cell as usize, edge] };
            free[row * counts[0] + column] += 1.0;
        }
    }
    free
}
