//! What the board holds before routing, and what the run makes of it.

use std::collections::BTreeMap;
use std::sync::Arc;

use tracelane_board::geometry::{Area, chained, spanning_length};
use tracelane_board::{Board, LayerId, NetId, PadId, Point, Pour, Rect, Routing, Shape};
use tracelane_check::Group;
use tracelane_circuit::supply::Terminals;
use tracelane_circuit::{BallGrid, Bus, Circuit, Link, LinkKind, PartKind, Role};
use tracelane_fill::{FillCache, Island};

use super::planes::{Planes, area, board_area};
use super::supplies::Supply;
use crate::engine::JobId;
use crate::tuning::{CROWDED, LOCAL_POUR, PIERCED_SHARE};
use crate::{Options, Stitching};

/// The facts that all attempts share.
pub(crate) struct Survey {
    pub planes: Planes,
    /// What the fill of the board as it came and the existing copper join, by net.
    pub groups: Vec<Vec<Group>>,
    /// The chosen nets that have something to join, in order.
    pub nets: Vec<NetId>,
    pub circuit: Circuit,
    /// By net, for each supply that has a source and loads.
    pub supplies: Vec<Option<Supply>>,
    /// In the order of their nets.
    pub links: Vec<Link>,
    pub buses: Vec<Bus>,
    pub ball_grids: Vec<BallGrid>,
    /// By net: the layer of its ribbon, or of its ring of balls.
    pub home_layers: Vec<Option<LayerId>>,
    /// The pours that are not relied on, since a package's vias may part them. Their nets get tracks along them.
    pub pierced: Vec<usize>,
    /// The pairs among `nets`, and those whose other half is finished.
    pub pairs: Vec<[NetId; 2]>,
    /// For each half that is still to be routed, the other if that is finished.
    pub routed_halves: BTreeMap<NetId, NetId>,
    /// By net: whether its pours are tied to its pads and to each other.
    pub stitched: Vec<bool>,
    /// The islands that routing relies on, and what they join.
    pub trusted: Vec<Arc<Island>>,
    pub trusted_groups: Vec<Vec<Group>>,
    pub fills: FillCache,
}

impl Survey {
    /// The net's own job, if it is among the chosen.
    pub fn job_of(&self, net: NetId) -> Option<JobId> {
        self.nets.binary_search(&net).ok()
    }

    pub fn links_of(&self, net: NetId) -> &[Link] {
        let start = self.links.partition_point(|link| link.net < net);
        &self.links[start..self.links.partition_point(|link| link.net <= net)]
    }

    /// Whether `pad` must reach its net only through its link.
    pub fn is_tap(&self, net: NetId, pad: PadId) -> bool {
        self.links_of(net)
            .iter()
            .any(|link| link.kind != LinkKind::Decoupling && link.pins.contains(&pad))
    }

    /// The one pour that carries all the return current, if tracks must share its layer.
    pub fn only_ground<'a>(&self, board: &'a Board) -> Option<&'a Pour> {
        let least_area = board_area(board) * LOCAL_POUR.largest_share;
        let is_ground = |net: NetId| self.circuit.role(net) == Role::Ground;
        let mut planes = board
            .pours
            .iter()
            .filter(|pour| pour.net.is_some_and(is_ground) && area(&pour.outline) >= least_area);
        let (only, signal) = (planes.next()?, self.planes.signal);
        (planes.next().is_none() && signal.contains(only.layer) && signal.len() > 1).then_some(only)
    }

    pub fn of(board: &Board, options: &Options, islands: Vec<Island>) -> Self {
        let groups = tracelane_check::groups(board, &Routing::default(), &islands);
        let mut nets = options.nets.clone().unwrap_or_else(|| board.net_ids().collect());
        nets.sort_unstable();
        nets.dedup();
        nets.retain(|net| {
            groups[net.index()].iter().map(|group| group.pads.len().max(1)).sum::<usize>() > 1
        });
        let is_open = |net: &NetId| {
            groups[net.index()].iter().filter(|group| !group.pads.is_empty()).count() > 1
        };

        // A net that a designer has begun and finished is theirs, and so is a finished board.
        let mut begun = vec![false; board.nets.len()];
        let existing = board
            .existing
            .lengths()
            .map(|(net, _)| net)
            .chain(board.existing.vias.iter().map(|via| via.net));
        existing.flatten().for_each(|net| begun[net.index()] = true);
        let mut stripped = vec![false; board.nets.len()];
        let stripped_nets = options.stripped_pads.iter().map(|pad| board.pads[pad.index()].net);
        stripped_nets.flatten().for_each(|net| stripped[net.index()] = true);
        let has_work = board.net_ids().any(|net| is_open(&net));
        let mut stitched = vec![false; board.nets.len()];
        for net in nets.iter().filter(|&&net| board.pours.iter().any(|pour| pour.net == Some(net)))
        {
            stitched[net.index()] = match options.stitching {
                Stitching::Usual if stripped[net.index()] => true,
                Stitching::Usual => {
                    has_work && options.pads.is_none() && (is_open(net) || !begun[net.index()])
                }
                Stitching::Pitch(_) => true,
                Stitching::Off => false,
            };
        }

        let circuit = Circuit::of(board, &options.stated);
        let planes = Planes::of(board, &circuit, options);
        let fillers = planes.filler_pours(board);
        let is_crowded = !fillers.is_empty() && density(board, &planes, &nets, &groups) > CROWDED;
        let has_plane = |net: NetId| {
            islands
                .iter()
                .any(|island| island.net == net && planes.reference.contains(island.layer))
        };
        let ball_grids = circuit.ball_grids(board);
        let pierced = pierced_pours(board, &circuit, &planes, &ball_grids);
        let is_doubted = |island: &Island| {
            let is_confined = options.pads.is_some() || options.region.is_some();
            let is_fresh = has_work && !begun[island.net.index()]
                || stripped[island.net.index()] && !is_confined;
            let is_filler = fillers.contains(&island.pour)
                && (is_crowded || (stitched[island.net.index()] && has_plane(island.net)));
            is_fresh && (is_filler || pierced.contains(&island.pour))
        };
        let trusted: Vec<Island> =
            islands.iter().filter(|island| !is_doubted(island)).cloned().collect();
        let trusted_groups = if trusted.len() == islands.len() {
            groups.clone()
        } else {
            tracelane_check::groups(board, &Routing::default(), &trusted)
        };
        let supply = |net: NetId| {
            let is_loaded = options.wanted_width(net).is_some();
            let terminals = (is_loaded || circuit.is_supply(net))
                .then(|| Terminals::of(board, &circuit, net, is_loaded));
            terminals.flatten().map(Supply::new)
        };
        let (mut links, buses) = (circuit.links(board), circuit.buses(board));
        links.sort_by_key(|link| link.net);
        let is_chosen = |net: &NetId| nets.binary_search(net).is_ok();
        let is_half = |net: &NetId| is_chosen(net) || begun[net.index()] && !is_open(net);
        let mut pairs = circuit.pairs.clone();
        pairs.retain(|pair| pair.iter().all(is_half) && pair.iter().any(is_chosen));
        let halves = pairs.iter().flat_map(|&[a, b]| [(a, b), (b, a)]);
        Self {
            routed_halves: halves
                .filter(|(own, other)| is_open(own) && begun[other.index()] && !is_open(other))
                .collect(),
            pairs,
            home_layers: super::layers::home_layers(board, &circuit, &planes, &buses, &ball_grids),
            planes,
            groups,
            nets,
            supplies: board.net_ids().map(supply).collect(),
            links,
            ball_grids,
            pierced,
            buses,
            circuit,
            stitched,
            trusted: trusted.into_iter().map(Arc::new).collect(),
            trusted_groups,
            fills: FillCache::default(),
        }
    }
}

/// The local pours of rails that a package's escapes may part, on a layer where their nets may have tracks:
/// those under a ball grid, and those under any other chip that touch none of their pads.
fn pierced_pours(
    board: &Board,
    circuit: &Circuit,
    planes: &Planes,
    grids: &[BallGrid],
) -> Vec<usize> {
    let pad = |id: &PadId| &board.pads[id.index()];
    let body = |(_, pads): (_, &[PadId])| Rect::around(pads.iter().map(|id| pad(id).centre));
    let chips: Vec<Point> =
        circuit.parts(PartKind::Chip).filter_map(body).map(Rect::centre).collect();
    let is_pierced = |&index: &usize| {
        let pour = &board.pours[index];
        let is_local_rail = |&net: &NetId| {
            circuit.role(net) == Role::Rail
                && area(&pour.outline) < PIERCED_SHARE * board_area(board)
        };
        let Some(net) = pour.net.filter(is_local_rail) else { return false };
        let outline = Area::new(&pour.outline);
        let is_over = |grid: &BallGrid| {
            grid.layer != pour.layer && outline.is_near(&Shape::Rect(grid.bounds()), 0)
        };
        let is_touched =
            |id: &PadId| pad(id).copper_on(pour.layer).any(|shape| outline.is_near(shape, 0));
        let is_loose_under_chip = planes.signal.contains(pour.layer)
            && chips.iter().any(|&middle| outline.contains(middle))
            && !circuit.pads(net).iter().any(is_touched);
        is_loose_under_chip
            || (planes.signal | planes.own(board, net)).contains(pour.layer)
                && grids.iter().any(is_over)
    };
    (0..board.pours.len()).filter(is_pierced).collect()
}

/// The place in `groups` of the one that holds `pad`.
pub(crate) fn group_with(groups: &[Group], pad: PadId) -> Option<usize> {
    groups.iter().position(|group| group.pads.contains(&pad))
}

/// Whether any via of its nets fits between four balls of `grid`.
pub(crate) fn has_via_sites(board: &Board, grid: &BallGrid) -> bool {
    grid.balls.values().map(|pad| &board.pads[pad.index()]).any(|ball| {
        let Some(class) = ball.net.map(|net| board.class_of(net)) else { return false };
        let room = grid.pitch() * std::f64::consts::SQRT_2
            - (ball.bounds().width() + 2 * class.clearance) as f64;
        let mut vias = class.via.iter().chain(&class.fallback_vias).chain(&board.rules.listed_vias);
        vias.any(|&via| board.rules.via_style(via).diameter as f64 <= room)
    })
}

/// The tracks that the board has of `net`, joined end to end.
pub(crate) fn lines_of(board: &Board, net: NetId) -> Vec<(LayerId, Vec<Point>)> {
    let on_layer = |layer: LayerId| {
        let is_own = |own: Option<NetId>, on: LayerId| own == Some(net) && on == layer;
        let tracks = board
            .existing
            .tracks
            .iter()
            .filter(|track| is_own(track.net, track.layer))
            .map(|track| vec![track.from, track.to]);
        let arcs = board
            .existing
            .arcs
            .iter()
            .filter(|arc| is_own(arc.net, arc.layer))
            .map(|arc| vec![arc.from, arc.mid, arc.to]);
        chained(tracks.chain(arcs).collect(), 1.0).into_iter().map(move |line| (layer, line))
    };
    board.all_layers().iter().flat_map(on_layer).collect()
}

/// The share of the signal layers that straight tracks between the groups would take.
fn density(board: &Board, planes: &Planes, nets: &[NetId], groups: &[Vec<Group>]) -> f64 {
    let taken = nets.iter().map(|&net| {
        let numbered = groups[net.index()].iter().enumerate();
        let pads: Vec<(Point, usize)> = numbered
            .flat_map(|(number, group)| {
                group.pads.iter().map(move |pad| (board.pads[pad.index()].centre, number))
            })
            .collect();
        spanning_length(&pads) * (board.class_of(net).width + board.class_of(net).clearance) as f64
    });
    taken.sum::<f64>() / (board_area(board) * planes.signal.len().max(1) as f64)
}
