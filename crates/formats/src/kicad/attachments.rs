//! What a file ties to its tracks and vias: groups, tuning patterns and teardrops.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use tracelane_board::geometry::BoxIndex;
use tracelane_board::{Obstacle, Rect, Routing, Shape, Track, Transform};

use super::Reader;
use super::copper::Copper;
use super::drawing::Path;
use super::fields::id;
use super::fields::is_teardrop;
use super::lexer::{flag, point};
use crate::Result;
use crate::sexpr::Node;

/// The copper of a file.
#[derive(Clone, Debug, Default)]
pub(super) struct StoredCopper {
    /// Each piece of the text that goes when this copper goes, in the text's order.
    pub spans: Vec<(Range<usize>, Copper)>,
    /// The vias that the designer placed on their own, as for stitching.
    pub free_vias: Vec<tracelane_board::Via>,
    /// The tracks and vias that the designer has opened the solder mask over.
    pub bared: Routing,
    pub teardrops: Vec<StoredTeardrop>,
    /// The ids of the tracks and vias.
    pub ids: Vec<(String, Copper)>,
}

/// One polygon of a teardrop's zone.
#[derive(Clone, Debug)]
pub(super) struct StoredTeardrop {
    pub obstacle: Obstacle,
    pub track: Option<Copper>,
    /// Where the zone stands in the text.
    pub span: Range<usize>,
}

impl Copper {
    pub(super) fn add_to(self, routing: &mut Routing) {
        match self {
            Self::Track(track) => routing.tracks.push(track),
            Self::Arc(arc) => routing.arcs.push(arc),
            Self::Via(via) => routing.vias.push(via),
        }
    }
}

/// Whether a track has a mask layer among its layers, or a via is untented by a setting of its own.
fn is_bared(node: Node) -> bool {
    let is_untented = |tenting: Node| match tenting.lists().next() {
        Some(_) => tenting.lists().any(|side| side.has_word("no")),
        None => !(tenting.has_word("front") && tenting.has_word("back")),
    };
    let mut layers = node.all("layers").flat_map(Node::atoms);
    layers.any(|layer| layer.text().ends_with(".Mask"))
        || node.find("tenting").is_some_and(is_untented)
}

fn members(group: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    group.all("members").flat_map(Node::atoms)
}

/// The ids of all that a locked group or pattern holds, at any depth.
fn locked_members<'a>(groups: &[Node<'a>]) -> HashSet<&'a str> {
    let by_id: HashMap<_, _> = groups.iter().map(|&group| (id(group), group)).collect();
    let mut waiting: Vec<Node> = groups.iter().copied().filter(|&g| flag(g, "locked", 0)).collect();
    let mut locked = HashSet::new();
    while let Some(group) = waiting.pop() {
        let new = members(group).map(Node::text).filter(|member| locked.insert(*member));
        waiting.extend(new.filter_map(|member| by_id.get(&Some(member))));
    }
    locked
}

impl Reader {
    pub(super) fn read_stored_copper(&mut self, root: Node) -> Result<StoredCopper> {
        let groups: Vec<Node> = root.all("generated").chain(root.all("group")).collect();
        let locked = locked_members(&groups);
        let mut stored = StoredCopper::default();
        let mut by_id: HashMap<&str, Vec<Copper>> = HashMap::new();
        for node in root.lists().filter(|node| matches!(node.keyword(), "segment" | "arc" | "via"))
        {
            let copper = self.read_copper(node, id(node).is_some_and(|id| locked.contains(id)))?;
            stored.spans.push((node.span(), copper));
            stored.ids.extend(id(node).map(|id| (id.to_owned(), copper)));
            if is_bared(node) {
                copper.add_to(&mut stored.bared);
            }
            if let (Copper::Via(via), true) = (copper, flag(node, "free", 0)) {
                stored.free_vias.push(via);
            }
            by_id.extend(id(node).filter(|_| !groups.is_empty()).map(|id| (id, vec![copper])));
        }
        self.read_teardrops(root, &mut stored)?;

        for group in groups {
            let mut held = Vec::new();
            for member in members(group) {
                let copper = by_id.get(member.text()).into_iter().flatten();
                held.extend(copper.map(|&copper| (member, copper)));
            }
            if group.is("generated") {
                // A pattern that has lost a track is no longer what it says, so it goes whole.
                stored.spans.extend(held.iter().map(|&(_, copper)| (group.span(), copper)));
                let tracks = held.iter().filter(|(member, _)| by_id[member.text()].len() == 1);
                let tracks = tracks.map(|&(_, copper)| copper).collect();
                by_id.extend(id(group).map(|id| (id, tracks)));
            } else {
                stored.spans.extend(held.iter().map(|&(member, copper)| {
                    let (span, quotes) = (member.span(), usize::from(member.is_quoted()));
                    (span.start - quotes..span.end + quotes, copper)
                }));
            }
        }
        stored.spans.sort_by_key(|(span, _)| span.start);
        Ok(stored)
    }

    /// A teardrop is copper, and goes with the track that its first corner lies on.
    fn read_teardrops(&mut self, root: Node, stored: &mut StoredCopper) -> Result<()> {
        let zones: Vec<Node> = root.all("zone").filter(|&zone| is_teardrop(zone)).collect();
        if zones.is_empty() {
            return Ok(());
        }
        let mut lines: Vec<(Track, Copper)> = Vec::new();
        for &(_, whole) in &stored.spans {
            match whole {
                Copper::Track(track) => lines.push((track, whole)),
                Copper::Arc(arc) => {
                    lines.extend(arc.chords().into_iter().map(|line| (line, whole)))
                }
                Copper::Via(_) => {}
            }
        }
        let index =
            BoxIndex::new(lines.iter().map(|(line, _)| line.shape().bounds().grown(line.width)));
        for zone in zones {
            let first = zone.find("polygon").and_then(|polygon| polygon.find("pts")?.find("xy"));
            let Some((first, layer)) = first.zip(zone.find("layer")) else { continue };
            let (corner, layers, net) =
                (point(first)?, self.layers.set(layer), self.nets.of(zone)?);
            let mut near = Vec::new();
            index.for_each(Rect::at(corner), |place| near.push(place));
            near.retain(|&place| {
                lines[place].0.net == net && layers.contains(lines[place].0.layer)
            });
            let distance = |place: usize| lines[place].0.shape().gap_to_point(corner) as i64;
            let owner = near.into_iter().min_by_key(|&place| (distance(place), place));
            let owner = owner.map(|place| lines[place].1);
            stored.spans.extend(owner.map(|track| (zone.span(), track)));
            for fill in zone.all("filled_polygon") {
                let ring = Path::listed(fill, &Transform::IDENTITY)?.points();
                self.corners.add(ring.len()).map_err(|cause| fill.error(cause))?;
                let Some(shape) = Shape::polygon(ring, 0) else { continue };
                let teardrop = Obstacle::teardrop(shape, layers, net);
                let (obstacle, span) = (teardrop.clone(), zone.span());
                stored.teardrops.push(StoredTeardrop { obstacle, track: owner, span });
                self.board.obstacles.push(teardrop);
            }
        }
        Ok(())
    }
}
