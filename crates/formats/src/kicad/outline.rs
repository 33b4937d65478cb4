//! The board's outline, from the unordered heap of drawings on `Edge.Cuts`.

use tracelane_board::{Kind, LayerSet, MM, Nm, Obstacle, Point, Rect, UM, to_mm};

use super::Reader;
use super::drawing::Arc;
use crate::rings::{CURVE_TOLERANCE, Chains, box_around, chain, strokes};
use crate::{Source, Warnings};

/// KiCad joins ends within the first distance; older boards were accepted with wider gaps.
const JOINING_DISTANCES: [Nm; 3] = [10 * UM, 100 * UM, MM / 2];
/// Deciding which side of an arc the board is on takes a pass over the outline.
const MOST_SIDE_TESTS: usize = 200_000_000;

impl Reader {
    pub(super) fn close_outline(&mut self, source: &Source, warnings: &mut Warnings) {
        let mut arcs = 0;
        let mut chains = self.chained(|arc| {
            arcs += 1;
            arc.chords(CURVE_TOLERANCE)
        });
        self.board.outline = chains.closed;
        let corners: usize = self.board.outline.iter().map(Vec::len).sum();
        if arcs > 0 {
            // The flattened edge must lie within the board, so a hollow arc takes tangents.
            let is_hollow = |arc: &Arc| {
                let middle = Arc::sweeping(arc.centre, arc.start, arc.degrees / 2.0).end;
                let share = (4 * CURVE_TOLERANCE) as f64 / middle.distance(arc.centre).max(1.0);
                arcs * corners > MOST_SIDE_TESTS
                    || !self.board.contains(middle.towards(arc.centre, share))
            };
            chains = self.chained(|arc| {
                if is_hollow(arc) { arc.tangents() } else { arc.chords(CURVE_TOLERANCE) }
            });
            self.board.outline = chains.closed;
        }

        let pads = &self.board.pads;
        let sample = pads.iter().step_by(pads.len() / 64 + 1);
        let holds_pads = sample.clone().filter(|pad| self.board.contains(pad.centre)).count() * 2
            >= sample.count();
        if self.board.outline.is_empty() || (!holds_pads && !chains.open.is_empty()) {
            warnings.push(source.about(match chains.open.iter().max_by_key(|line| line.len()) {
                Some(line) => format!("the outline on Edge.Cuts is open at {}, {}; routing within the box around it", to_mm(line[0].x), to_mm(line[0].y)),
                None => "the board has no outline on Edge.Cuts; routing within 5 mm of the box around its pads".to_owned(),
            }));
            let drawn = Rect::around(chains.open.iter().flatten().copied());
            let around_pads = self.board.bounds();
            self.board.outline.push(match drawn {
                Some(drawn) if drawn.union(around_pads) == drawn => drawn.corners().to_vec(),
                _ => box_around(drawn.unwrap_or(around_pads).union(around_pads).corners(), 5 * MM),
            });
        }
        let stray = chains.open.iter().flat_map(|line| strokes(line, 0));
        self.board
            .obstacles
            .extend(stray.map(|line| Obstacle::new(Kind::Edge, line, LayerSet::ALL)));
    }

    fn chained(&self, mut flatten: impl FnMut(&Arc) -> Vec<Point>) -> Chains {
        let mut open: Vec<Vec<Point>> =
            self.edges.iter().map(|edge| edge.flattened(&mut flatten)).collect();
        // A line that is drawn twice would close on itself.
        open.iter_mut().filter(|line| line.first() > line.last()).for_each(|line| line.reverse());
        open.sort_unstable();
        open.dedup();
        let mut closed = Vec::new();
        for distance in JOINING_DISTANCES {
            let chains = chain(open, distance);
            closed.extend(chains.closed);
            open = chains.open;
        }
        Chains { closed, open }
    }
}
