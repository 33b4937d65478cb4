//! Grows one net's tree: from the largest part that it has, to the nearest other, and so on.

use tracelane_board::{LayerSet, Nm, Point, Rect, Routing};
use tracelane_check::chip::{Piece, Role, wiring_pieces};
use tracelane_maze::{Cost, Node, Wave};

use super::access::{AccessChecker, AccessPoint};
use super::axis::UP;
use super::corridor::Corridor;
use super::grid::Vertex;
use super::net::ChipNet;
use super::store::Store;
use super::target::Target;
use super::terrain::{
    AT_ACCESS_POINT, IN_OTHER_PART, IN_TREE, Penalties, Tracks, label_of, node_of,
};
use super::tree::{Link, Part};
use super::tuning::{
    BUCKET_SHIFT, FLOOD_WEIGHT, PITCH, SEARCH_BUDGET, SEED_SLACK, WIDEST_MARGIN, flood_budget,
};
use super::vias::ViaChoice;
use super::window::Window;
use super::wiring::draw_link;
use crate::Observer;
use crate::boxes::Boxes;
use crate::frontier::{Frontier, Nearest};

/// Distances between parts are measured between every this many of their nodes.
const SAMPLE_SPACING: usize = 6;
/// The nodes of a tree are found again by the box round this many.
const NODES_IN_A_BOX: usize = 16;

/// One thread's memory.
#[derive(Default)]
pub(super) struct Scratch {
    pub window: Window,
    pub corridor: Corridor,
    checker: AccessChecker,
}

/// What a search takes as given.
#[derive(Clone, Copy)]
pub(super) struct Surroundings<'a, 'b> {
    pub store: &'a Store<'b>,
    pub spare_layers: &'a [LayerSet],
    pub observer: &'a dyn Observer,
    pub penalties: Penalties,
    /// Whether the net has a route already, so that a hard connection ends the search.
    pub is_optional: bool,
}

#[derive(Clone, Copy)]
enum Site {
    Terminal(u32),
    Node(Vertex),
}

/// What has been joined so far.
#[derive(Default)]
struct Tree {
    nodes: Vec<Vertex>,
    /// What lies in each of `boxes`.
    members: Vec<Member>,
    boxes: Boxes,
}

enum Member {
    Terminal(u32),
    Nodes(std::ops::Range<usize>),
}

/// An access point that may be used.
#[derive(Clone, Copy)]
struct Priced {
    link: Link,
    node: Node,
    cost: Cost,
}

pub(super) struct Search<'a, 'b> {
    around: Surroundings<'a, 'b>,
    net: &'a ChipNet,
    scratch: &'a mut Scratch,
    wave: &'a mut Wave,
    links: &'a mut Vec<Link>,
    /// For each terminal, once asked.
    prices: Vec<Option<Vec<Priced>>>,
    /// For each terminal, the port that the net uses.
    used_ports: Vec<Option<usize>>,
}

impl<'a, 'b> Search<'a, 'b> {
    /// A search that adds to `links`. The net's window and corridor must be ready.
    pub fn new(
        around: Surroundings<'a, 'b>,
        net: &'a ChipNet,
        scratch: &'a mut Scratch,
        wave: &'a mut Wave,
        links: &'a mut Vec<Link>,
    ) -> Self {
        let (prices, used_ports) =
            (vec![None; net.terminals.len()], vec![None; net.terminals.len()]);
        Self { around, net, scratch, wave, links, prices, used_ports }
    }

    /// Joins as many of `parts` as it can, and returns how many pieces are left; `None` if an optional
    /// search is given up.
    pub fn join(&mut self, mut parts: Vec<Part>) -> Option<usize> {
        let has_access =
            |&terminal: &u32| !self.net.terminals[terminal as usize].access_points.is_empty();
        let all = parts.len();
        parts.retain(|part| !part.nodes.is_empty() || part.terminals.iter().any(has_access));
        let mut pieces = all - parts.len();
        self.take_note(0);
        while let Some(largest) = (0..parts.len()).rev().max_by_key(|&part| parts[part].nodes.len())
        {
            parts[..=largest].rotate_right(1);
            parts = self.grow(parts)?;
            pieces += 1;
        }
        Some(pieces)
    }

    /// Grows the first of `parts`, and returns those that it cannot reach.
    fn grow(&mut self, mut parts: Vec<Part>) -> Option<Vec<Part>> {
        let (mut samples, mut sites) = (Vec::new(), Vec::new());
        for (number, part) in parts.iter().enumerate() {
            if number > 0 {
                self.mark(&part.nodes, IN_OTHER_PART);
            }
            for (point, site) in self.samples(part) {
                samples.push((point, number));
                sites.push(site);
            }
        }
        let (mut frontier, mut tree) = (Frontier::new(samples), Tree::default());
        self.absorb(&mut tree, std::mem::take(&mut parts[0]));
        while let Some(nearest) = frontier.nearest() {
            let (site, first_new) = (sites[nearest.sample], self.links.len());
            let path = self.connect(&tree, site, Some(nearest)).or_else(|| {
                // Other nets in the way are no reason to look further; fixed metal is.
                self.around.penalties.overlap?;
                let (around, corridor) = (self.around, &mut self.scratch.corridor);
                let (grid, avoided) = (around.store.grid, corridor.avoided);
                corridor.open(grid, self.net, around.spare_layers, WIDEST_MARGIN, avoided);
                self.connect(&tree, site, None)
            });
            let Some(nodes) = path else {
                if self.around.is_optional {
                    return None;
                }
                frontier.give_up(nearest.part);
                continue;
            };
            let (store, last) = (self.around.store, nodes[nodes.len() - 1]);
            let holds_end = |&part: &usize| parts[part].nodes.contains(&last);
            let reached = (self.scratch.window.at(store, last).mark == IN_OTHER_PART)
                .then(|| [nearest.part].into_iter().chain(0..parts.len()).find(holds_end));
            let reached = reached.flatten().unwrap_or(nearest.part);
            frontier.join(reached);
            nodes
                .iter()
                .step_by(SAMPLE_SPACING)
                .for_each(|&node| frontier.reach(store.grid.point(node)));
            self.take_note(first_new);
            self.absorb(&mut tree, Part { nodes, terminals: Vec::new() });
            self.absorb(&mut tree, std::mem::take(&mut parts[reached]));
        }
        parts.retain(|part| !part.nodes.is_empty() || !part.terminals.is_empty());
        if !parts.is_empty() {
            self.mark(&tree.nodes, 0);
        }
        Some(parts)
    }

    fn samples<'p>(&'p self, part: &'p Part) -> impl Iterator<Item = (Point, Site)> + 'p {
        let grid = self.around.store.grid;
        let terminals = part.terminals.iter().flat_map(move |&terminal| {
            let access_points = &self.net.terminals[terminal as usize].access_points;
            [access_points.first(), access_points.last()]
                .into_iter()
                .flatten()
                .map(move |access| (access.from, Site::Terminal(terminal)))
        });
        part.nodes
            .iter()
            .step_by(SAMPLE_SPACING)
            .map(move |&vertex| (grid.point(vertex), Site::Node(vertex)))
            .chain(terminals)
    }

    fn absorb(&mut self, tree: &mut Tree, part: Part) {
        let grid = self.around.store.grid;
        self.mark(&part.nodes, IN_TREE);
        for nodes in part.nodes.chunks(NODES_IN_A_BOX) {
            tree.boxes
                .push(Rect::around(nodes.iter().map(|&node| grid.point(node))).unwrap_or_default());
            tree.members.push(Member::Nodes(tree.nodes.len()..tree.nodes.len() + nodes.len()));
            tree.nodes.extend(nodes);
        }
        for terminal in part.terminals {
            let access_points = self.net.terminals[terminal as usize].access_points.iter();
            tree.boxes
                .push(Rect::around(access_points.map(|access| access.from)).unwrap_or_default());
            tree.members.push(Member::Terminal(terminal));
        }
    }

    fn mark(&mut self, nodes: &[Vertex], mark: u8) {
        let store = self.around.store;
        nodes.iter().for_each(|&vertex| self.scratch.window.at(store, vertex).mark = mark);
    }

    /// Keeps later vias away from the cuts of the links from `first` on, and later paths to the
    /// ports that those use.
    fn take_note(&mut self, first: usize) {
        let (store, terminals) = (self.around.store, &self.net.terminals);
        let mut routing = Routing::default();
        for &link in &self.links[first..] {
            match link {
                Link::Step(_, way) if usize::from(way) != UP => continue,
                Link::Step(..) => {}
                Link::Access(terminal, access) => {
                    let (used, terminal) =
                        (&mut self.used_ports[terminal as usize], &terminals[terminal as usize]);
                    *used = used.or(terminal.port_of(&terminal.access_points[access as usize]));
                }
            }
            draw_link(store.grid, self.net, link, &mut routing);
        }
        let cuts = wiring_pieces(store.grid.technology, &routing).filter(|placed| placed.is_cut);
        cuts.for_each(|cut| self.scratch.window.avoid(store, &cut));
    }

    /// Access points are off the grid, so they are priced by exact geometry.
    fn price(&mut self, number: u32) -> Vec<Priced> {
        let (Surroundings { store, penalties, .. }, net) = (self.around, self.net);
        let (terminal, Scratch { window, checker, .. }) =
            (&net.terminals[number as usize], &mut *self.scratch);
        checker.turn_to(store.grid, &terminal.shapes);
        let priced = terminal.access_points.iter().zip(0..).filter_map(|(access, place)| {
            let is_rival =
                |other: &Piece, _| other.role == Role::Wiring && other.net != Some(net.id);
            let taken = checker.clashes(store, net.id, access, &terminal.shapes, is_rival);
            let cost = access.cost(store.grid, net.id) + penalties.of(taken, access.history)?;
            if fills_its_stack(store, access) {
                window.at(store, access.vertex).occupancy[UP].block_for_good();
            }
            Some(Priced {
                link: Link::Access(number, place),
                node: window.node(store, access.vertex),
                cost,
            })
        });
        priced.collect()
    }

    /// Adds to `found` the access points of the port that the net already uses, or of all if it uses
    /// none.
    fn open_access(&mut self, number: u32, found: &mut Vec<Priced>) {
        if self.prices[number as usize].is_none() {
            self.prices[number as usize] = Some(self.price(number));
        }
        let (terminals, used) = (&self.net.terminals, self.used_ports[number as usize]);
        let is_open = |priced: &&Priced| {
            let port = |access| terminals[number as usize].port_of(access);
            used.is_none() || priced.link.access(terminals).and_then(port) == used
        };
        found.extend(self.prices[number as usize].iter().flatten().filter(is_open));
    }

    /// Finds a path from `tree` to `site`, or to any part on the way. Adds its links, and returns
    /// its nodes. It starts from all of the tree, unless it is told what is `nearest`.
    fn connect(
        &mut self,
        tree: &Tree,
        site: Site,
        nearest: Option<Nearest>,
    ) -> Option<Vec<Vertex>> {
        let Surroundings { store, penalties, observer, .. } = self.around;
        let mut goals = Vec::new();
        let mut target = match site {
            Site::Node(vertex) => Target::around(store.grid, self.net.id, [vertex].into_iter()),
            Site::Terminal(terminal) => {
                self.open_access(terminal, &mut goals);
                self.target_of(&goals)?
            }
        };
        let access_points = &Vec::from_iter(goals.iter().map(|goal| (goal.node, goal.cost)));
        let pitches = nearest.map(|near| (near.distance / store.grid.pitch) as u64);
        let (mut budget, mut starts) = (pitches.map_or(SEARCH_BUDGET, flood_budget), Vec::new());
        let found = loop {
            self.seed(tree, &target, nearest, &mut starts);
            let Scratch { window, corridor, .. } = &mut *self.scratch;
            goals.iter().for_each(|goal| window.steps[goal.node as usize].mark |= AT_ACCESS_POINT);
            let mut tracks =
                Tracks { store, window, corridor, penalties, target, access_points, observer };
            let last = self.wave.expansions() + budget;
            let found = self.wave.spread(&mut tracks, budget);
            let has_flooded = found.is_none() && self.wave.expansions() > last;
            if !has_flooded || budget >= SEARCH_BUDGET || self.around.is_optional {
                break found;
            }
            (budget, target.weight) = (SEARCH_BUDGET, FLOOD_WEIGHT);
        };
        let window = &mut self.scratch.window;
        goals.iter().for_each(|goal| window.steps[goal.node as usize].mark &= !AT_ACCESS_POINT);

        let mut path = self.wave.trace_back(found?.node);
        path.iter_mut().for_each(|step| step.node = node_of(step.node));
        let mark = |node: Node| window.steps[node as usize].mark;
        let cheapest = |among: &[Priced], node: Node| {
            let here = among.iter().filter(|priced| priced.node == node);
            here.min_by_key(|priced| priced.cost).map(|priced| priced.link)
        };
        match path.iter().rposition(|step| mark(step.node) == IN_TREE) {
            Some(branch) => drop(path.drain(..branch)),
            None => self.links.extend(cheapest(&starts, path[0].node)),
        }
        let last = path[path.len() - 1].node;
        self.links.extend(cheapest(&goals, last).filter(|_| mark(last) != IN_OTHER_PART));
        let nodes: Vec<Vertex> = path.iter().map(|step| window.vertex(step.node)).collect();
        self.links.extend(nodes.windows(2).map(|pair| Link::between(pair[0], pair[1])));
        Some(nodes)
    }

    /// Heads for the cheapest access point's layer. An access point on the lowest is mostly reached
    /// through a via that other access points include, so it comes last.
    fn target_of(&self, goals: &[Priced]) -> Option<Target> {
        let vertices = goals.iter().map(|goal| self.scratch.window.vertex(goal.node));
        let (vertex, goal) = vertices
            .clone()
            .zip(goals)
            .min_by_key(|(vertex, goal)| (vertex.layer == 0, goal.cost))?;
        let target = Target::around(self.around.store.grid, self.net.id, vertices);
        Some(target.ending_on(vertex.layer, goal.cost))
    }

    /// Starts the wave at the near parts of `tree`. The access points among the seeds become `starts`.
    fn seed(
        &mut self,
        tree: &Tree,
        target: &Target,
        nearest: Option<Nearest>,
        starts: &mut Vec<Priced>,
    ) {
        let (store, grid) = (self.around.store, self.around.store.grid);
        let estimate = |vertex: Vertex| target.estimate_at(grid, vertex);
        let slack = Nm::from(SEED_SLACK / PITCH) * grid.pitch;
        let zone = nearest.map_or(grid.die.grown(slack), |near| {
            Rect::at(near.point)
                .grown(near.distance.saturating_add(slack).min(grid.die.long_side()))
        });
        let mut sites: Vec<(Site, Cost)> = Vec::new();
        tree.boxes.for_each(zone, |place| match &tree.members[place] {
            Member::Nodes(range) => sites.extend(
                tree.nodes[range.clone()].iter().map(|&node| (Site::Node(node), estimate(node))),
            ),
            &Member::Terminal(terminal) => {
                let access_points = self.net.terminals[terminal as usize].access_points.iter();
                let least = access_points.map(|access| estimate(access.vertex)).min();
                sites.extend(least.map(|least| (Site::Terminal(terminal), least)));
            }
        });
        let least = sites.iter().map(|&(_, estimate)| estimate).min().filter(|_| nearest.is_some());
        let limit = least.map_or(Cost::MAX, |least| least + SEED_SLACK);

        self.wave.restart(BUCKET_SHIFT);
        starts.clear();
        for (site, estimate) in sites.into_iter().filter(|&(_, estimate)| estimate <= limit) {
            match site {
                Site::Node(vertex) => self.wave.seed(
                    label_of(self.scratch.window.node(store, vertex)),
                    0,
                    0,
                    estimate,
                ),
                Site::Terminal(terminal) => self.open_access(terminal, starts),
            }
        }
        for &Priced { node, cost, .. } in &*starts {
            self.wave.seed(label_of(node), cost, 0, estimate(self.scratch.window.vertex(node)));
        }
    }
}

/// Whether the vias of `access` stand so near its node that the rules allow no other on top.
fn fills_its_stack(store: &Store, access: &AccessPoint) -> bool {
    let (above, height) =
        (store.grid.layer_of(access.vertex), access.vias.iter().flatten().count());
    let is_under = |via: &ViaChoice| {
        access.from.distance(store.grid.point(access.vertex)) < via.cut.long_side() as f64
    };
    above.tallest_stack.is_some_and(|most| height >= most)
        && above.vias.first().is_some_and(is_under)
}
