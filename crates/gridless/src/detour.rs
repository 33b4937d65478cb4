//! The recursive construction: step aside from the first obstacle, then solve both halves.
//!
//! Left alone, that can circle for ever. Here a side step lands only on a free point, a dead end
//! tries the other side, and both the depth and the number of steps are bounded.

use tracelane_board::{Point, UM};

use crate::scene::Wall;
use crate::{EndError, Scene};

/// The depths to try in turn: a shallow answer is a tidier one, and is found sooner.
const DEPTHS: [usize; 4] = [4, 8, 16, 48];
/// The most side steps that one depth may try.
const STEPS_PER_DEPTH: usize = 2000;
/// How many half chords a side step may go before that side is given up.
const FARTHEST_STEP: usize = 32;
/// "Shortly before the crossing", as a share of the chord.
const STAND_OFF: f64 = 0.05;
/// A graze has almost no chord, and would make no headway.
const LEAST_STEP: f64 = 10.0 * UM as f64;

/// The construction lines of one side step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SideStep {
    /// The straight line that was blocked.
    pub line: [Point; 2],
    /// Where it enters and leaves the nearest obstacle.
    pub chord: [Point; 2],
    /// From shortly before the obstacle to the free point that both halves meet at.
    pub step: [Point; 2],
}

/// A path made of side steps.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Detour {
    /// Its corners, both ends included.
    pub points: Vec<Point>,
    /// How each corner was found.
    pub construction: Vec<SideStep>,
}

impl Scene {
    /// A legal path, or `None` if the construction finds none; [`Scene::shortest`] still may.
    pub fn detour(&self, from: Point, to: Point) -> Result<Option<Detour>, EndError> {
        self.check_end(from)?;
        self.check_end(to)?;
        Ok(DEPTHS.into_iter().find_map(|depth| {
            let mut detour = Detour { points: vec![from], construction: Vec::new() };
            self.extend(&mut detour, [from, to], depth, &mut { STEPS_PER_DEPTH }).then_some(detour)
        }))
    }

    /// Adds a way along `line` to `detour`, or leaves it as it was.
    fn extend(
        &self,
        detour: &mut Detour,
        line: [Point; 2],
        depth: usize,
        budget: &mut usize,
    ) -> bool {
        let [from, to] = line;
        let crossings =
            self.blockers(from, to).into_iter().map(|wall| (last_free(wall, from, to), wall));
        let Some((entry, wall)) =
            crossings.min_by(|a, b| from.distance(a.0).total_cmp(&from.distance(b.0)))
        else {
            detour.points.push(to);
            return true;
        };
        if depth == 0 || *budget == 0 {
            return false;
        }
        *budget -= 1;
        let (points, steps) = (detour.points.len(), detour.construction.len());
        self.side_steps(wall, line, [entry, last_free(wall, to, from)]).into_iter().any(
            |side_step| {
                let corner = side_step.step[1];
                detour.construction.push(side_step);
                let solved = self.extend(detour, [from, corner], depth - 1, budget)
                    && self.extend(detour, [corner, to], depth - 1, budget);
                if !solved {
                    detour.points.truncate(points);
                    detour.construction.truncate(steps);
                }
                solved
            },
        )
    }

    /// The first free point on either side: the nearer one first, or else the one with more room.
    fn side_steps(&self, wall: &Wall, line: [Point; 2], chord: [Point; 2]) -> Vec<SideStep> {
        let (along, span) = (line[1] - line[0], chord[0].distance(chord[1]));
        let back = (span * STAND_OFF).min(line[0].distance(chord[0]));
        let foot = chord[0] - along.scaled(back / along.length());
        let stride = (span / 2.0).max(LEAST_STEP) / along.length();
        let mut found: Vec<_> = [Point::new(-along.y, along.x), Point::new(along.y, -along.x)]
            .into_iter()
            .filter_map(|side| {
                let points = (1..=FARTHEST_STEP)
                    .map(|count| (count, foot + side.scaled(stride * count as f64)));
                points.into_iter().find(|&(_, point)| self.check_end(point).is_ok())
            })
            .collect();
        found.sort_by_key(|&(count, point)| (count, -wall.shape.gap_to_point(point) as i64));
        found.into_iter().map(|(_, point)| SideStep { line, chord, step: [foot, point] }).collect()
    }
}

/// The last point before the line from a free point meets `wall`, by bisection.
fn last_free(wall: &Wall, from: Point, to: Point) -> Point {
    let (mut free, mut blocked) = (0.0, 1.0);
    while (blocked - free) * from.distance(to) > 1.0 {
        let middle = (free + blocked) / 2.0;
        *(if wall.blocks(from, from.towards(to, middle)) { &mut blocked } else { &mut free }) =
            middle;
    }
    from.towards(to, free)
}
