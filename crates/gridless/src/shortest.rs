//! The true shortest path: A* over the lines that touch two obstacles.
//!
//! A board has too many such lines to list. Instead, each corner that the search reaches looks
//! around in beams, which split as they lengthen and end where one wall shuts them. Beams wait in
//! the same queue as lines, so those that point away from the goal are never followed.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::f64::consts::TAU;

use tracelane_board::geometry::segment_distance;
use tracelane_board::{Point, Rect};

use crate::tangent::{Direction, Pivot};
use crate::{EndError, Scene};

/// Curves are drawn outside the circle in steps of this angle, which adds 0.04% to their length.
const ARC_STEP: f64 = 4.0_f64.to_radians();
/// How many beams make a full turn before any has split.
const BEAMS: u32 = 16;
/// The first stretch of a beam, in usual distances between walls.
const FIRST_STRETCH: f64 = 0.5;

/// The first two pivots are the ends. All others come in pairs, one for either side of a corner.
const START: usize = 0;
const GOAL: usize = 1;

impl Scene {
    /// The corners of the shortest path, both ends included, or `None` if there is no way.
    pub fn shortest(&self, from: Point, to: Point) -> Result<Option<Vec<Point>>, EndError> {
        self.check_end(from)?;
        self.check_end(to)?;
        Ok(if self.is_clear(from, to) {
            Some(vec![from, to])
        } else {
            Search::new(self, from, to).run()
        })
    }
}

/// A legal way from the start to a pivot.
struct Arrival {
    pivot: usize,
    heading: Direction,
    length: f64,
    parent: usize,
    /// How many whole steps further round the pivot are known to be free.
    free_steps: usize,
    /// Whether the step after those is known to be blocked.
    stuck: bool,
}

/// One stretch of the lines that leave a pivot. Each level halves the angle and doubles the range.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Beam {
    level: u32,
    index: u64,
}

impl Beam {
    fn turns(self) -> [f64; 2] {
        let angle = TAU / f64::from(BEAMS) / (1_u64 << self.level) as f64;
        [self.index, self.index + 1].map(|side| side as f64 * angle)
    }

    fn range(self, first_stretch: f64) -> [f64; 2] {
        let far = first_stretch * (1_u64 << self.level) as f64;
        [if self.level == 0 { 0.0 } else { far / 2.0 }, far]
    }
}

/// What could come after an arrival; not yet tested.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Next {
    Line { pivot: usize },
    Beam(Beam),
}

struct Search<'a> {
    scene: &'a Scene,
    /// No path leaves this box.
    bounds: Rect,
    first_stretch: f64,
    pivots: Vec<Pivot>,
    /// Each wall's places in `pivots`, once a beam has met it.
    pivots_of: Vec<std::ops::Range<usize>>,
    arrivals: Vec<Arrival>,
    arrivals_at: Vec<Vec<usize>>,
    /// By the least length of a whole path that goes this way.
    queue: BinaryHeap<Reverse<(u64, usize, Next)>>,
}

impl<'a> Search<'a> {
    fn new(scene: &'a Scene, from: Point, to: Point) -> Self {
        let bounds = scene.bounds.union(Rect::spanning(from, to));
        let across = bounds.min.distance(bounds.max);
        Self {
            scene,
            bounds,
            first_stretch: FIRST_STRETCH * across / (scene.walls.len() as f64).sqrt(),
            pivots: vec![Pivot::at(from), Pivot::at(to)],
            pivots_of: vec![0..0; scene.walls.len()],
            arrivals: Vec::new(),
            arrivals_at: vec![Vec::new(); 2],
            queue: BinaryHeap::new(),
        }
    }

    fn run(mut self) -> Option<Vec<Point>> {
        self.arrive(START, [1.0, 0.0], 0.0, 0);
        while let Some(Reverse((_, arrival, next))) = self.queue.pop() {
            match next {
                Next::Beam(beam) => self.follow_beam(arrival, beam),
                Next::Line { pivot } => self.follow_line(arrival, pivot),
            }
            if !self.arrivals_at[GOAL].is_empty() {
                return Some(self.trace_back());
            }
        }
        None
    }

    fn arrive(&mut self, pivot: usize, heading: Direction, length: f64, parent: usize) {
        let arrival = self.arrivals.len();
        self.arrivals.push(Arrival { pivot, heading, length, parent, free_steps: 0, stuck: false });
        self.arrivals_at[pivot].push(arrival);
        self.offer_line(arrival, GOAL, [0.0, TAU], [0.0, f64::INFINITY]);
        self.offer_beam(arrival, Beam { level: 0, index: 0 });
    }

    /// Queues the line to `pivot`, if its turn and its length lie within these limits.
    fn offer_line(&mut self, arrival: usize, pivot: usize, turns: [f64; 2], range: [f64; 2]) {
        let from = &self.arrivals[arrival];
        let (around, next) = (&self.pivots[from.pivot], &self.pivots[pivot]);
        let Some((heading, straight)) = around.tangent(next) else { return };
        if !(range[0]..range[1]).contains(&straight) {
            return;
        }
        let turn = around.turn(from.heading, heading);
        if (turns[0]..turns[1]).contains(&turn) {
            let rest = next.touch(heading, 1.0).distance(self.pivots[GOAL].centre);
            let least = from.length + turn * around.radius.abs() + straight + rest;
            self.queue.push(Reverse((least as u64, arrival, Next::Line { pivot })));
        }
    }

    fn follow_line(&mut self, arrival: usize, pivot: usize) {
        let from = &self.arrivals[arrival];
        let (around, next) = (self.pivots[from.pivot], self.pivots[pivot]);
        let Some((heading, straight)) = around.tangent(&next) else { return };
        let turn = around.turn(from.heading, heading);
        let length = from.length + turn * around.radius.abs() + straight;
        if !self.is_beaten(pivot, heading, length)
            && self.scene.is_clear(around.touch(heading, 1.0), next.touch(heading, 1.0))
            && self.turn_is_free(arrival, turn)
        {
            self.arrive(pivot, heading, length, arrival);
        }
    }

    /// For either side of a beam: where it leaves the pivot, and where its stretch starts and ends.
    fn sides(&self, arrival: usize, beam: Beam) -> [[Point; 3]; 2] {
        let Arrival { pivot, heading, .. } = self.arrivals[arrival];
        let [near, far] = beam.range(self.first_stretch);
        beam.turns().map(|turn| {
            let [x, y] = self.pivots[pivot].turned(heading, turn);
            let start = self.pivots[pivot].touch([x, y], 1.0);
            [0.0, near, far].map(|range| start + Point::rounded(x * range, y * range))
        })
    }

    /// How far the curved front of a beam can stand out from the line between its sides.
    fn bulge(&self, arrival: usize, beam: Beam, range: f64) -> f64 {
        let [first, last] = beam.turns();
        let radius = self.pivots[self.arrivals[arrival].pivot].radius.abs();
        (range + radius) * (last - first) * (last - first) / 8.0 + 2.0
    }

    fn offer_beam(&mut self, arrival: usize, beam: Beam) {
        let [[_, a, _], [_, b, _]] = self.sides(arrival, beam);
        let (from, goal) = (&self.arrivals[arrival], self.pivots[GOAL].centre);
        let near = beam.range(self.first_stretch)[0];
        let around = beam.turns()[0] * self.pivots[from.pivot].radius.abs();
        let rest = segment_distance(goal, goal, a, b) - self.bulge(arrival, beam, near);
        self.queue.push(Reverse((
            (from.length + around + near + rest) as u64,
            arrival,
            Next::Beam(beam),
        )));
    }

    fn follow_beam(&mut self, arrival: usize, beam: Beam) {
        let (scene, turns, range) = (self.scene, beam.turns(), beam.range(self.first_stretch));
        if beam.level == 0 {
            if beam.index > 0 && !self.turn_is_free(arrival, turns[0]) {
                return;
            }
            if beam.index + 1 < BEAMS.into() {
                self.offer_beam(arrival, Beam { index: beam.index + 1, ..beam });
            }
        }
        let [a, b] = self.sides(arrival, beam);
        // A wall that only narrowed the wider beam may shut this half of it.
        let shuts = |id: usize| scene.walls[id].blocks_between([a[0], a[1]], [b[0], b[1]]);
        if beam.level > 0
            && [a, b].iter().any(|side| scene.blocker(side[0], side[1]).is_some_and(shuts))
        {
            return;
        }
        let window = Rect::spanning(a[1], a[2]).union(Rect::spanning(b[1], b[2]));
        let window = window.grown(self.bulge(arrival, beam, range[1]) as i64);
        let mut shut = !window.intersects(self.bounds);
        scene.index.for_each(window, |id| {
            let wall = &scene.walls[id];
            if self.pivots_of[id].is_empty() {
                let first = self.pivots.len();
                self.pivots.extend(Pivot::all_of(wall));
                self.arrivals_at.resize(self.pivots.len(), Vec::new());
                self.pivots_of[id] = first..self.pivots.len();
            }
            self.pivots_of[id]
                .clone()
                .for_each(|pivot| self.offer_line(arrival, pivot, turns, range));
            shut = shut || wall.blocks_between([a[0], a[2]], [b[0], b[2]]);
        });
        if !shut {
            for index in [2 * beam.index, 2 * beam.index + 1] {
                self.offer_beam(arrival, Beam { level: beam.level + 1, index });
            }
        }
    }

    fn turn_is_free(&mut self, arrival: usize, turn: f64) -> bool {
        let whole_steps = (turn / ARC_STEP) as usize;
        while self.arrivals[arrival].free_steps < whole_steps {
            let start = self.arrivals[arrival].free_steps as f64 * ARC_STEP;
            if self.arrivals[arrival].stuck || !self.bend_is_free(arrival, start, start + ARC_STEP)
            {
                self.arrivals[arrival].stuck = true;
                return false;
            }
            self.arrivals[arrival].free_steps += 1;
        }
        self.bend_is_free(arrival, whole_steps as f64 * ARC_STEP, turn)
    }

    fn bend_is_free(&self, arrival: usize, start: f64, end: f64) -> bool {
        let Arrival { pivot, heading, .. } = self.arrivals[arrival];
        let [a, b, c] = self.pivots[pivot].bend(heading, start, end);
        self.scene.is_clear(a, b) && self.scene.is_clear(b, c)
    }

    /// Whether an earlier arrival gets to the same point as soon, round either side of the corner.
    fn is_beaten(&mut self, pivot: usize, heading: Direction, length: f64) -> bool {
        let sides = [(pivot, heading), (pivot ^ 1, heading.map(|part| -part))];
        pivot != GOAL
            && sides.into_iter().any(|(side, heading)| {
                (0..self.arrivals_at[side].len()).any(|index| {
                    let earlier = self.arrivals_at[side][index];
                    let turn = self.pivots[side].turn(self.arrivals[earlier].heading, heading);
                    let by_arc =
                        self.arrivals[earlier].length + turn * self.pivots[side].radius.abs();
                    by_arc <= length + 1.0 && self.turn_is_free(earlier, turn)
                })
            })
    }

    fn trace_back(&self) -> Vec<Point> {
        let mut points = vec![self.pivots[GOAL].centre];
        let mut later = &self.arrivals[self.arrivals.len() - 1];
        while later.parent != 0 {
            let arrival = &self.arrivals[later.parent];
            let pivot = &self.pivots[arrival.pivot];
            let turn = pivot.turn(arrival.heading, later.heading);
            let starts = (0..=(turn / ARC_STEP) as usize).rev().map(|step| step as f64 * ARC_STEP);
            points
                .extend(starts.map(|start| {
                    pivot.bend(arrival.heading, start, turn.min(start + ARC_STEP))[1]
                }));
            later = arrival;
        }
        points.push(self.pivots[START].centre);
        points.dedup();
        points.reverse();
        points
    }
}
