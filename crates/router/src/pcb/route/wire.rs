//! An unbranched run of steps: lines and vias.

use tracelane_board::geometry::nearest_on_segment;
use tracelane_board::{Board, LayerId, Nm, Point, ViaStyleId};

use crate::pcb::piece::{Owner, Piece};

/// The copper that leads from one corner to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    /// A straight track of this width.
    Line(Nm),
    /// A via, whose style gives its size and span. Both corners are at one place.
    Via(ViaStyleId),
}

/// A point on a wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Corner {
    pub at: Point,
    pub layer: LayerId,
    /// What arrives here; of no meaning at a wire's first corner.
    pub step: Step,
}

impl Corner {
    /// The end of a track.
    pub fn line(at: Point, layer: LayerId, width: Nm) -> Self {
        Self { at, layer, step: Step::Line(width) }
    }

    /// What arrives here from `from`.
    #[inline]
    pub fn piece_from(&self, from: Point, owner: Owner, board: &Board) -> Piece {
        match self.step {
            Step::Line(width) => owner.track(board, self.layer, width, from, self.at),
            Step::Via(style) => owner.via(board, style, self.at),
        }
    }

    /// The width of the track that arrives here; zero after a via.
    #[inline]
    pub fn width(&self) -> Nm {
        match self.step {
            Step::Line(width) => width,
            Step::Via(_) => 0,
        }
    }

    pub fn place(&self) -> (Point, LayerId) {
        (self.at, self.layer)
    }
}

/// What a wire ends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    /// One of the job's fixed sites.
    Site(u32),
    /// Copper that is no site of its job: a pad of a pair's link, or a stitched pour.
    Fixed,
    /// Other wires, which end at exactly the same place.
    Junction,
}

/// An unbranched run of tracks and vias.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Wire {
    pub corners: Vec<Corner>,
    pub ends: [End; 2],
    pub owner: Owner,
    /// Its shape serves a purpose, such as coupling or length, so polishing and tidying leave it.
    pub kept: bool,
}

impl Wire {
    /// The first corner for side 0, the last for side 1.
    pub fn tip(&self, side: usize) -> Corner {
        self.corners[side * (self.corners.len() - 1)]
    }

    /// Each track or via, as the corners before and after it.
    pub fn steps(&self) -> impl Iterator<Item = (Corner, Corner)> + '_ {
        self.corners.windows(2).map(|pair| (pair[0], pair[1]))
    }

    pub fn vias(&self) -> impl Iterator<Item = (Point, ViaStyleId)> + '_ {
        self.steps().filter_map(|(_, to)| match to.step {
            Step::Via(style) => Some((to.at, style)),
            Step::Line(_) => None,
        })
    }

    /// The track or via between two neighbouring corners.
    #[inline]
    pub fn piece(&self, board: &Board, from: Corner, to: Corner) -> Piece {
        debug_assert_eq!(from.layer != to.layer, matches!(to.step, Step::Via(_)));
        to.piece_from(from.at, self.owner, board)
    }

    pub fn pieces<'a>(&'a self, board: &'a Board) -> impl Iterator<Item = Piece> + 'a {
        self.steps().map(move |(from, to)| self.piece(board, from, to))
    }

    /// The length of its tracks.
    pub fn length(&self) -> f64 {
        self.steps().map(|(from, to)| from.at.distance(to.at)).sum()
    }

    pub fn reverse(&mut self) {
        reverse(&mut self.corners);
        self.ends.reverse();
    }

    /// The stretches, longer than `radius`, that are further than that along it from all `places`.
    pub(super) fn cut(&self, places: &[Point], radius: Nm) -> Vec<Wire> {
        if places.is_empty() {
            return vec![self.clone()];
        }
        let mut stations = vec![0.0];
        self.steps().for_each(|(from, to)| {
            stations.push(stations[stations.len() - 1] + from.at.distance(to.at))
        });
        let station_of = |place: &Point| {
            let feet = self.steps().zip(&stations).map(|((from, to), start)| {
                let foot = nearest_on_segment(*place, from.at, to.at);
                (foot.distance(*place) as Nm, (start + from.at.distance(foot)) as Nm)
            });
            feet.min().map_or(0, |(_, station)| station)
        };
        let mut cuts: Vec<Nm> = places.iter().map(station_of).collect();
        cuts.sort_unstable();
        let starts = [None].into_iter().chain(cuts.iter().map(|cut| Some((cut + radius) as f64)));
        let stops = cuts.iter().map(|cut| Some((cut - radius) as f64)).chain([None]);
        let length = stations[stations.len() - 1];
        let long_enough = |(start, stop): &(Option<f64>, Option<f64>)| {
            stop.unwrap_or(length) - start.unwrap_or(0.0) > radius as f64
        };
        starts
            .zip(stops)
            .filter(long_enough)
            .map(|(start, stop)| self.stretch(&stations, start, stop))
            .collect()
    }

    /// The part between two distances from its start; `None` is the wire's own end.
    fn stretch(&self, stations: &[f64], start: Option<f64>, stop: Option<f64>) -> Wire {
        let corner_at = |station: f64| {
            let next = stations.partition_point(|&passed| passed <= station);
            let share = (station - stations[next - 1]) / (stations[next] - stations[next - 1]);
            Corner {
                at: self.corners[next - 1].at.towards(self.corners[next].at, share),
                ..self.corners[next]
            }
        };
        let between = |station: f64| {
            start.is_none_or(|start| station > start) && stop.is_none_or(|stop| station <= stop)
        };
        let inner = self.corners.iter().zip(stations).filter(|(_, station)| between(**station));
        let corners = start
            .map(corner_at)
            .into_iter()
            .chain(inner.map(|(corner, _)| *corner))
            .chain(stop.map(corner_at));
        let mut corners: Vec<Corner> = corners.collect();
        corners.dedup_by_key(|corner| corner.place());
        let end = |side: usize, cut: Option<f64>| cut.map_or(self.ends[side], |_| End::Junction);
        Wire { corners, ends: [end(0, start), end(1, stop)], ..*self }
    }

    /// Drops the corners that only rounding has made, where separately drawn parts meet.
    pub fn smooth_joins(&mut self) {
        const ROUNDING: f64 = 3.0;
        let mut kept: Vec<Corner> = Vec::with_capacity(self.corners.len());
        for &next in &self.corners {
            match kept[..] {
                [.., last]
                    if last.layer == next.layer && last.at.distance(next.at) <= 2.0 * ROUNDING => {}
                [.., last] if last.layer != next.layer => kept.push(Corner { at: last.at, ..next }),
                [.., before, last]
                    if last.step == next.step
                        && (last.at - before.at).cross(next.at - before.at).abs()
                            <= ROUNDING * before.at.distance(next.at) =>
                {
                    kept.pop();
                    kept.push(next);
                }
                _ => kept.push(next),
            }
        }
        self.corners = kept;
    }

    /// Drops the corners that change nothing.
    pub fn simplify(&mut self) {
        let mut kept: Vec<Corner> = Vec::with_capacity(self.corners.len());
        for &next in &self.corners {
            if let [.., before, last] = kept[..] {
                let flat = before.layer == last.layer && last.layer == next.layer;
                let straight =
                    flat && last.step == next.step && is_straight(before.at, last.at, next.at);
                let stacked = before.at == last.at && last.at == next.at;
                if last.place() != next.place() && (straight || stacked) {
                    kept.pop();
                }
            }
            if kept.last().is_none_or(|last| last.place() != next.place()) {
                kept.push(next);
            }
        }
        self.corners = kept;
    }
}

/// Makes `corners` run the other way.
pub(crate) fn reverse(corners: &mut [Corner]) {
    for index in 1..corners.len() {
        corners[index - 1].step = corners[index].step;
    }
    corners.reverse();
}

/// Those of `corners` at which a track turns back, by more than a right angle.
pub(crate) fn acute_corners(corners: &[Corner]) -> impl Iterator<Item = Point> + '_ {
    corners.windows(3).filter_map(|three| {
        let (before, after) = (three[1].at - three[0].at, three[2].at - three[1].at);
        (before.dot(after) < -0.01 * before.length() * after.length()).then_some(three[1].at)
    })
}

/// Whether `middle` lies on the line through `a` and `b`, to within rounding.
fn is_straight(a: Point, middle: Point, b: Point) -> bool {
    let off = (b - a).cross(middle - a);
    off * off <= (b - a).dot(b - a) * 0.25 && (a != b || middle == a)
}
