//! Routes a board globally, to tell before any track is laid how crowded it will be.
//!
//! Each signal layer counts as two, one for each direction.

use rayon::prelude::*;
use tracelane_board::geometry::{BoxIndex, segment_distance, spanning_tree};
use tracelane_board::{LayerId, LayerSet, Nm, Point, Rect};

use super::cost::Directions;
use super::db::SoftRules;
use super::job::{Job, JobKind, Sizes};
use super::piece::{Aperture, Owner, Piece};
use super::view::BoardView;
use crate::engine::JobId;
use crate::global::{self, Edge, Gcell, GcellGraph, GlobalLayer};
use crate::tuning::{FORECAST, GLOBAL_STEP, LEAST_TANGLE, NODES_PER_TRACK, TANGLED_CROSSINGS};

/// The terms on which a board should start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Forecast {
    /// How many connections single tracks must make.
    pub connections: usize,
    pub directions: Directions,
    /// Tracks are routed at the narrowest width that the project lists, and widened afterwards.
    pub narrow_tracks: bool,
    pub small_vias: bool,
    pub rails_on_planes: bool,
}

impl Forecast {
    pub fn of(view: &BoardView) -> Self {
        let links = straight_links(view);
        let (connections, layers) = (links.len(), view.planes.signal.len());
        let most_crossings = (TANGLED_CROSSINGS * connections).max(LEAST_TANGLE) * layers;
        let is_tangled = layers > 1 && crossings(&links) > most_crossings;
        let gcells = Gcells::new(view).filter(|_| connections >= FORECAST.fewest_connections);
        let edges = gcells.map_or(Vec::new(), |gcells| gcells.routed_edges());
        let overflow: u32 =
            edges.iter().map(|edge| edge.demand.saturating_sub(edge.capacity)).sum();
        let overflow = overflow as f32 / connections.max(1) as f32;
        let excess =
            |edge: &Edge| (edge.demand as f32 - FORECAST.busy_fill * edge.capacity as f32).max(0.0);
        let excess: f32 = edges.iter().filter(|edge| edge.capacity > 0).map(excess).sum();
        let busy = excess / connections.max(1) as f32;
        tracing::debug!(
            "{connections} connections, overflow {overflow:.2}, in busy places {busy:.2}"
        );
        let mut classes = view.survey.nets.iter().map(|&net| view.board.class_of(net));
        let can_narrow =
            classes.any(|class| Sizes::narrowest_listed(view.board, view.options, class).is_some());
        Self {
            connections,
            directions: if is_tangled { Directions::Alternating } else { Directions::Free },
            narrow_tracks: can_narrow && (overflow >= FORECAST.crowded || busy >= FORECAST.busy),
            small_vias: overflow >= FORECAST.crowded,
            rails_on_planes: overflow >= FORECAST.overfull,
        }
    }
}

/// The connections that single tracks must make, as straight lines.
fn straight_links(view: &BoardView) -> Vec<[Point; 2]> {
    let mut links = Vec::new();
    for job in view.jobs.iter().filter(|job| !job.is_poured && job.terminals.len() > 1) {
        let sites: Vec<(Point, usize)> =
            job.sites.iter().map(|site| (site.bounds.centre(), site.terminal as usize)).collect();
        links.extend(spanning_tree(&sites).into_iter().map(|link| link.map(|site| sites[site].0)));
    }
    links
}

/// How often one of `links` crosses another.
fn crossings(links: &[[Point; 2]]) -> usize {
    let index = BoxIndex::new(links.iter().map(|&[a, b]| Rect::spanning(a, b)));
    let mut crossings = 0;
    for &[a, b] in links {
        index.for_each(Rect::spanning(a, b), |other| {
            let [c, d] = links[other];
            let is_neighbour = [c, d].iter().any(|end| [a, b].contains(end));
            crossings += usize::from(!is_neighbour && segment_distance(a, b, c, d) == 0.0);
        });
    }
    crossings
}

struct Gcells<'a> {
    view: &'a BoardView<'a>,
    size: Nm,
    counts: [u32; 2],
    layers: Vec<LayerId>,
    /// A net of the class that most have.
    usual: Owner,
}

impl<'a> Gcells<'a> {
    fn new(view: &'a BoardView<'a>) -> Option<Self> {
        let (area, track) = (view.grid.area, NODES_PER_TRACK * view.grid.natural_pitch);
        let size = (FORECAST.gcell_tracks * track).max(area.long_side() / FORECAST.most_gcells);
        let counts = [area.width(), area.height()].map(|length| (length / size + 1) as u32);
        let mut owners: Vec<Owner> = view.jobs.iter().map(|job| job.owner).collect();
        owners.sort_by_key(|owner| owner.class);
        let usual = owners.chunk_by(|a, b| a.class == b.class).max_by_key(|alike| alike.len())?[0];
        let layers: Vec<LayerId> = view.planes.signal.iter().collect();
        (!layers.is_empty()).then_some(Self { view, size, counts, layers, usual })
    }

    /// The edges of all gcells, with the demands of all nets.
    fn routed_edges(&self) -> Vec<Edge> {
        let jobs = self.view.jobs.iter().filter(|job| !job.is_poured);
        let pins: Vec<Vec<Gcell>> = jobs.map(|job| self.pins(job)).collect();
        let order: Vec<JobId> = (0..pins.len()).collect();
        global::route(self.graph(), &pins, &order, self.view.observer).0.edges
    }

    /// The gcell at `place`, on the first of `layers` that takes tracks.
    fn at(&self, place: Point, layers: LayerSet) -> Gcell {
        let offset = self.view.grid.area.nearest(place) - self.view.grid.area.min;
        let layer = self.layers.iter().position(|&layer| layers.contains(layer)).unwrap_or(0);
        Gcell {
            layer: 2 * layer as u8,
            at: [offset.x, offset.y].map(|offset| (offset / self.size) as u32),
        }
    }

    fn pins(&self, job: &Job) -> Vec<Gcell> {
        match &job.kind {
            JobKind::Pair(link) => {
                link.ports.iter().map(|port| self.at(port.middle(), port.layers)).collect()
            }
            _ => job.pads().map(|(_, site)| self.at(site.bounds.centre(), site.layers)).collect(),
        }
    }

    fn graph(&self) -> GcellGraph {
        let count = 2 * self.layers.len();
        let layers = (0..count).map(|layer| GlobalLayer {
            along: layer % 2,
            step: GLOBAL_STEP,
            has_via_up: layer + 1 < count,
        });
        let mut graph = GcellGraph {
            counts: self.counts,
            layers: layers.collect(),
            via_cost: GLOBAL_STEP / 2,
            edges: Vec::new(),
        };
        let nodes = 0..count as u32 * self.counts[0] * self.counts[1];
        let mut tracks: Vec<f32> =
            nodes.into_par_iter().map(|node| self.free_tracks(graph.gcell(node))).collect();
        let drops = self.view.jobs.iter().filter(|job| matches!(job.kind, JobKind::Drops(_)));
        for pad in drops.flat_map(|job| self.pins(job)) {
            (0..count as u8).for_each(|layer| {
                tracks[graph.node(Gcell { layer, ..pad }) as usize] -= FORECAST.tracks_per_via
            });
        }
        let capacity = |free: f32| {
            ((free * FORECAST.direction_share).round() as u32).max(u32::from(free > 0.0))
        };
        graph.edges = tracks
            .into_iter()
            .map(|free| Edge { capacity: capacity(free), ..Edge::default() })
            .collect();
        graph
    }

    /// How many tracks fixed things leave room for, from `gcell` into the next.
    fn free_tracks(&self, Gcell { layer, at }: Gcell) -> f32 {
        let (BoardView { board, grid, copper, .. }, size) = (*self.view, self.size);
        let corner = grid.area.min + Point::new(Nm::from(at[0]) * size, Nm::from(at[1]) * size);
        let point = |ahead: Nm, aside: Nm| {
            corner
                + if layer % 2 == 0 { Point::new(ahead, aside) } else { Point::new(aside, ahead) }
        };
        if !board.contains(point(size, size / 2)) {
            return 0.0;
        }
        let own = self
            .usual
            .track_aperture(self.layers[usize::from(layer / 2)], copper.narrowest_class / 2);
        let is_free = |line: &Nm| {
            let [from, to] = [size - size / 8, size + size / 8]
                .map(|ahead| point(ahead, line * size / FORECAST.gcell_tracks));
            let piece = Piece::new(&board.rules, Aperture { net: None, ..own }, from, to);
            copper.fixed_against(piece, SoftRules::Waived).next().is_none()
        };
        let share = (0..FORECAST.gcell_tracks).filter(is_free).count() as f32
            / FORECAST.gcell_tracks as f32;
        share * size as f32 / (NODES_PER_TRACK * grid.natural_pitch) as f32
    }
}
