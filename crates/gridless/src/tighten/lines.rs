//! The search behind pulling tight.
//!
//! The candidates are the lines through the path's corners, in each allowed direction. A best-first
//! search hops from line to line where they cross, so the new corners need not be old ones.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use tracelane_board::Point;

use super::{Bearings, COMPASS, LONGEST_HOP, ROUNDING, Style, Surroundings, crossing};

/// Being on the line through corner `corner` of the old path, from `entry` on.
#[derive(Clone, Copy)]
struct Hop {
    corner: usize,
    direction: usize,
    entry: Point,
    cost: f64,
    parent: Option<usize>,
    /// It was reached by keeping a segment of the old path, which starts here.
    kept_from: Option<Point>,
    /// How far from `entry` the line is known to be clear, and from where on it is blocked.
    clear: f64,
    blocked: f64,
}

pub(super) struct LineSearch<'a, L> {
    style: &'a Style,
    surroundings: &'a L,
    /// The old path's corners, with the surroundings's waypoints next to its ends.
    path: Vec<Point>,
    /// For each that is a corner of the old path, the one that follows it there.
    successors: Vec<Option<usize>>,
    ceiling: f64,
    hops: Vec<Hop>,
    queue: BinaryHeap<(Reverse<u64>, usize)>,
    /// By corner, direction, and whether the entry lies past the corner.
    settled: Vec<[[bool; 2]; 8]>,
    best: Option<(usize, Option<Point>)>,
}

impl<'a, L: Surroundings> LineSearch<'a, L> {
    pub fn new(style: &'a Style, surroundings: &'a L, old: &[Point], ceiling: f64) -> Self {
        let last = old.len() - 1;
        let (first_aids, last_aids) =
            (surroundings.waypoints(0, old[1]), surroundings.waypoints(1, old[last - 1]));
        let path = [&old[..1], &first_aids, &old[1..last], &last_aids, &old[last..]].concat();
        let place = |corner: usize| match corner {
            0 => 0,
            _ if corner == last => path.len() - 1,
            _ => corner + first_aids.len(),
        };
        let mut successors = vec![None; path.len()];
        (0..last).for_each(|corner| successors[place(corner)] = Some(place(corner + 1)));
        let settled = vec![[[false; 2]; 8]; path.len()];
        Self {
            style,
            surroundings,
            path,
            successors,
            ceiling,
            hops: Vec::new(),
            queue: BinaryHeap::new(),
            settled,
            best: None,
        }
    }

    pub fn run(mut self) -> Option<Vec<Point>> {
        let (start, end) = (self.path[0], self.path[self.path.len() - 1]);
        for direction in self.style.directions() {
            self.offer(
                0,
                direction,
                start,
                self.surroundings.end_cost(0, COMPASS[direction]),
                None,
                None,
            );
        }
        while let Some((Reverse(bound), index)) = self.queue.pop() {
            if bound as f64 >= self.ceiling {
                break;
            }
            if self.settle(index) {
                self.expand(index);
            }
        }
        let (last, kept_from) = self.best?;
        let mut points: Vec<Point> = [end].into_iter().chain(kept_from).collect();
        for hop in std::iter::successors(Some(self.hops[last]), |hop| Some(self.hops[hop.parent?]))
        {
            points.push(hop.entry);
            points.extend(hop.kept_from);
        }
        points.dedup();
        points.reverse();
        Some(points)
    }

    #[inline]
    fn is_past(&self, corner: usize, direction: usize, entry: Point) -> bool {
        (self.path[corner] - entry).dot(COMPASS[direction]) < 0.0
    }

    /// The least that a path through such a hop can cost, if the hop is of any interest.
    #[inline]
    fn bound(&self, corner: usize, direction: usize, entry: Point, cost: f64) -> Option<f64> {
        let rest = self.path[self.path.len() - 1] - entry;
        let (x, y) = (rest.x.abs() as f64, rest.y.abs() as f64);
        let heading = COMPASS[direction];
        let turns = u8::from(rest.cross(heading).abs() > 2.0 * ROUNDING as f64)
            + u8::from(rest.dot(heading) < 0.0);
        let bound = cost
            + x.max(y)
            + x.min(y) * (std::f64::consts::SQRT_2 - 1.0)
            + f64::from(turns) * self.style.corner;
        let past = self.is_past(corner, direction, entry);
        (bound < self.ceiling && !self.settled[corner][direction][usize::from(past)])
            .then_some(bound)
    }

    #[inline]
    fn offer(
        &mut self,
        corner: usize,
        direction: usize,
        entry: Point,
        cost: f64,
        parent: Option<usize>,
        kept_from: Option<Point>,
    ) {
        if let Some(bound) = self.bound(corner, direction, entry, cost) {
            self.queue.push((Reverse(bound as u64), self.hops.len()));
            self.hops.push(Hop {
                corner,
                direction,
                entry,
                cost,
                parent,
                kept_from,
                clear: 0.0,
                blocked: f64::MAX,
            });
        }
    }

    /// Segments are only tested once they are the most promising, and most never are.
    fn settle(&mut self, index: usize) -> bool {
        let Hop { corner, direction, entry, parent, kept_from, .. } = self.hops[index];
        let past = self.is_past(corner, direction, entry);
        let sound = !self.settled[corner][direction][usize::from(past)]
            && (kept_from.is_some() || parent.is_none_or(|parent| self.reaches(parent, entry)))
            && (past || self.reaches(index, self.path[corner]));
        self.settled[corner][direction][usize::from(past)] |= sound;
        sound
    }

    fn reaches(&mut self, index: usize, point: Point) -> bool {
        let hop = &mut self.hops[index];
        let distance = hop.entry.distance(point);
        if distance > hop.clear && distance < hop.blocked {
            if self.surroundings.is_clear(hop.entry, point) {
                hop.clear = distance;
            } else {
                hop.blocked = distance;
            }
        }
        distance <= hop.clear
    }

    fn expand(&mut self, index: usize) {
        let (hop, style, last) = (self.hops[index], self.style, self.path.len() - 1);
        let heading = COMPASS[hop.direction];
        if !self.is_past(hop.corner, hop.direction, hop.entry) {
            self.leave_at_corner(index);
        }
        let rest = self.path[last] - hop.entry;
        if rest.dot(heading) > 0.0 && rest.cross(heading).abs() <= ROUNDING as f64 {
            self.offer(last, hop.direction, hop.entry, hop.cost, hop.parent, hop.kept_from);
        }
        let turns: &[usize] =
            if style.bearings == Bearings::Square { &[2, 6] } else { &[1, 7, 2, 6] };
        for direction in turns.iter().map(|turn| (hop.direction + turn) % 8) {
            let turned = hop.cost + style.turn_cost(heading, COMPASS[direction]);
            for corner in hop.corner..=last.min(hop.corner + LONGEST_HOP) {
                let met = crossing(hop.entry, heading, self.path[corner], COMPASS[direction]);
                if let Some(entry) =
                    met.filter(|&entry| (entry - hop.entry).dot(heading) > 2.0 * ROUNDING as f64)
                    // A segment's length is far quicker to find than its cost.
                    && self.bound(corner, direction, entry, turned + hop.entry.distance(entry)).is_some()
                {
                    let cost = turned + style.segment_cost(self.surroundings, hop.entry, entry);
                    self.offer(corner, direction, entry, cost, Some(index), None);
                }
            }
        }
    }

    /// Ends at the hop's corner, or goes on by the old segment from there: where nothing with an
    /// allowed direction fits, the rest of the path can still be improved.
    fn leave_at_corner(&mut self, index: usize) {
        let (hop, style, last) = (self.hops[index], self.style, self.path.len() - 1);
        let (at, heading) = (self.path[hop.corner], COMPASS[hop.direction]);
        let mut cost = hop.cost
            + if at == hop.entry {
                0.0
            } else {
                style.segment_cost(self.surroundings, hop.entry, at)
            };
        if hop.corner == last && at == hop.entry {
            // No segment has this hop's heading, so it must not set the cost of the end.
            return;
        } else if hop.corner == last {
            return self.finish(
                index,
                None,
                cost + self.surroundings.end_cost(1, Point::default() - heading),
            );
        }
        let Some(successor) = self.successors[hop.corner] else { return };
        let next = self.path[successor];
        if at == hop.entry && heading.dot(next - at) < 0.9 * heading.length() * at.distance(next) {
            return;
        }
        cost += style.segment_cost(self.surroundings, at, next);
        cost += if at == hop.entry { 0.0 } else { style.turn_cost(heading, next - at) };
        if successor == last {
            return self.finish(index, Some(at), cost + self.surroundings.end_cost(1, at - next));
        }
        for direction in style.directions() {
            let turn = style.turn_cost(next - at, COMPASS[direction]).max(style.corner);
            self.offer(successor, direction, next, cost + turn, Some(index), Some(at));
        }
    }

    fn finish(&mut self, index: usize, kept_from: Option<Point>, cost: f64) {
        if cost < self.ceiling {
            (self.ceiling, self.best) = (cost, Some((index, kept_from)));
        }
    }
}
