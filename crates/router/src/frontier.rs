//! Which part of a net a growing tree should reach next: the nearest (Prim's order).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use tracelane_board::{Nm, Point, Rect};
use tracelane_check::{BoxIndex, spanning_tree};

/// With up to this many samples waiting, each is measured against all of the tree.
const FEW: usize = 512;

/// Part 0 is the one that the tree starts as.
pub(crate) struct Frontier {
    /// Places in the parts, each with the number of its part, in the order of those.
    samples: Vec<(Point, usize)>,
    /// From each to the tree, as far as is known.
    distances: Vec<Nm>,
    is_closed: Vec<bool>,
    waiting: Waiting,
}

enum Waiting {
    Few(Vec<usize>),
    /// A sample hears only of tree that grows near it, or at the other end of its links in the
    /// spanning tree. So the work is in step with the net.
    Many {
        index: BoxIndex,
        radius: Nm,
        links: Vec<[usize; 2]>,
        queue: BinaryHeap<Reverse<(Nm, usize)>>,
    },
}

fn distance(a: Point, b: Point) -> Nm {
    (a.x - b.x).abs() + (a.y - b.y).abs()
}

impl Frontier {
    pub fn new(samples: Vec<(Point, usize)>) -> Self {
        let first = samples.partition_point(|&(_, part)| part == 0);
        let waiting = if samples.len() - first <= FEW {
            Waiting::Few((first..samples.len()).collect())
        } else {
            let mut links = spanning_tree(&samples);
            let middle = links.get(links.len() / 2).map(|link| link.map(|end| samples[end].0));
            links.extend(links.clone().into_iter().map(|[a, b]| [b, a]));
            links.sort_unstable();
            Waiting::Many {
                index: BoxIndex::new(samples.iter().map(|&(point, _)| Rect::at(point))),
                radius: middle.map_or(0, |[a, b]| 2 * distance(a, b)),
                links,
                queue: BinaryHeap::new(),
            }
        };
        let parts = samples.last().map_or(0, |&(_, part)| part) + 1;
        let (distances, is_closed) = (vec![Nm::MAX; samples.len()], vec![false; parts]);
        let mut frontier = Self { samples, distances, is_closed, waiting };
        frontier.join(0);
        frontier
    }

    /// The sample that is nearest to the tree, its part, and about how far it is.
    pub fn nearest(&mut self) -> Option<Nearest> {
        let sample = match &mut self.waiting {
            Waiting::Few(waiting) => {
                *waiting.iter().min_by_key(|&&sample| self.distances[sample])?
            }
            Waiting::Many { queue, .. } => loop {
                let &Reverse((_, sample)) = queue.peek()?;
                if !self.is_closed[self.samples[sample].1] {
                    break sample;
                }
                queue.pop();
            },
        };
        let (point, part) = self.samples[sample];
        Some(Nearest { sample, part, point, distance: self.distances[sample] })
    }

    /// The tree has grown to `point`.
    pub fn reach(&mut self, point: Point) {
        let Self { samples, distances, is_closed, waiting } = self;
        match waiting {
            Waiting::Few(waiting) => waiting.iter().for_each(|&sample| {
                distances[sample] = distances[sample].min(distance(point, samples[sample].0))
            }),
            Waiting::Many { index, radius, queue, .. } => {
                index.for_each(Rect::at(point).grown(*radius), |sample| {
                    let apart = distance(point, samples[sample].0);
                    if apart < distances[sample] && !is_closed[samples[sample].1] {
                        distances[sample] = apart;
                        queue.push(Reverse((apart, sample)));
                    }
                })
            }
        }
    }

    /// The tree has taken in `part`.
    pub fn join(&mut self, part: usize) {
        self.give_up(part);
        self.samples_of(part).for_each(|sample| self.reach(self.samples[sample].0));
    }

    /// `part` is no longer sought.
    pub fn give_up(&mut self, part: usize) {
        self.is_closed[part] = true;
        let own = self.samples_of(part);
        match &mut self.waiting {
            Waiting::Few(waiting) => waiting.retain(|sample| !own.contains(sample)),
            Waiting::Many { links, queue, .. } => {
                let [start, end] =
                    [own.start, own.end].map(|first| links.partition_point(|link| link[0] < first));
                for &[from, to] in &links[start..end] {
                    let apart = distance(self.samples[from].0, self.samples[to].0);
                    if apart < self.distances[to] {
                        self.distances[to] = apart;
                        queue.push(Reverse((apart, to)));
                    }
                }
            }
        }
    }

    fn samples_of(&self, part: usize) -> std::ops::Range<usize> {
        let first = |part| self.samples.partition_point(|&(_, own)| own < part);
        first(part)..first(part + 1)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Nearest {
    pub sample: usize,
    pub part: usize,
    pub point: Point,
    pub distance: Nm,
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 8, ..crate::seeded() })]

        #[test]
        fn every_part_is_offered_once_and_few_lose_their_turn(count in 2..3 * FEW, seed: u64) {
            let mut random = fastrand::Rng::with_seed(seed);
            let points: Vec<Point> =
                (0..count).map(|_| Point::new(random.i64(0..9999), random.i64(0..9999))).collect();
            let mut frontier = Frontier::new(points.iter().copied().zip(0..).collect());
            let (mut tree, mut excess, mut length) = (vec![points[0]], 0, 0);
            while let Some(next) = frontier.nearest() {
                let least = tree.iter().map(|&known| distance(known, next.point)).min().unwrap();
                (excess, length) = (excess + next.distance - least, length + least);
                tree.push(next.point);
                frontier.join(next.part);
            }
            prop_assert_eq!(tree.len(), count);
            prop_assert!((0..=length / 100).contains(&excess));
        }
    }
}
