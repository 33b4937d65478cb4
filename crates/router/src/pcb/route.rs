//! A net's new copper, as a tree of wires between terminals and junctions.

use tracelane_board::geometry::nearest_on_segment;
use tracelane_board::{LayerId, Nm, Point};

/// A point on a wire. Two in a row on different layers are at one place, and make a via.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Corner {
    pub at: Point,
    pub layer: LayerId,
    /// The width of the track that arrives here.
    pub width: Nm,
}

impl Corner {
    pub fn place(&self) -> (Point, LayerId) {
        (self.at, self.layer)
    }
}

/// What a wire ends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    /// One of the net's fixed sites.
    Site(u32),
    /// Other wires, which end at exactly the same place.
    Junction,
}

/// An unbranched run of tracks and vias.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Wire {
    pub corners: Vec<Corner>,
    pub ends: [End; 2],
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

    /// Where it changes layer.
    pub fn vias(&self) -> impl Iterator<Item = Point> + '_ {
        self.steps().filter(|(from, to)| from.layer != to.layer).map(|(from, _)| from.at)
    }

    pub fn reverse(&mut self) {
        for index in 1..self.corners.len() {
            self.corners[index - 1].width = self.corners[index].width;
        }
        self.corners.reverse();
        self.ends.reverse();
    }

    /// The stretches, longer than `radius`, that are further than that along it from all `places`.
    fn cut(&self, places: &[Point], radius: Nm) -> Vec<Wire> {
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
        Wire { corners, ends: [end(0, start), end(1, stop)] }
    }

    /// Drops the corners that change nothing.
    pub fn simplify(&mut self) {
        let mut kept: Vec<Corner> = Vec::with_capacity(self.corners.len());
        for &next in &self.corners {
            if let [.., before, last] = kept[..] {
                let flat = before.layer == last.layer && last.layer == next.layer;
                let straight =
                    flat && last.width == next.width && is_straight(before.at, last.at, next.at);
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

/// Whether `middle` lies on the line through `a` and `b`, to within rounding.
pub(crate) fn is_straight(a: Point, middle: Point, b: Point) -> bool {
    let off = (b - a).cross(middle - a);
    off * off <= (b - a).dot(b - a) * 0.25 && (a != b || middle == a)
}

/// All the new copper of one net.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Route {
    pub wires: Vec<Wire>,
    /// Terminals that no search could leave, even with no other net in the way.
    pub walled_in: Vec<u32>,
}

/// One end of one wire, at a junction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Arm {
    pub place: (Point, LayerId),
    pub wire: usize,
    pub side: usize,
}

impl Route {
    /// Where its vias are, each once.
    pub fn vias(&self) -> Vec<Point> {
        let mut vias: Vec<Point> = self.wires.iter().flat_map(Wire::vias).collect();
        vias.sort_unstable();
        vias.dedup();
        vias
    }

    /// The wire ends at junctions, with those of one junction next to each other.
    pub fn arms(&self) -> Vec<Arm> {
        let mut arms = Vec::new();
        for (index, wire) in self.wires.iter().enumerate() {
            for side in (0..2).filter(|&side| wire.ends[side] == End::Junction) {
                arms.push(Arm { place: wire.tip(side).place(), wire: index, side });
            }
        }
        arms.sort_unstable();
        arms
    }

    /// This route less the wires that `unwanted` picks by index, and less what then dangles.
    pub fn without(&self, unwanted: impl Fn(usize) -> bool) -> Self {
        let kept = self.wires.iter().enumerate().filter(|(index, _)| !unwanted(*index));
        let wires = kept.map(|(_, wire)| wire.clone()).collect();
        let mut route = Self { wires, walled_in: self.walled_in.clone() };
        route.prune();
        route
    }

    /// This route less, on each wire, what lies within `radius` of the places given for it.
    /// The loose ends stay, for new wires to pick up; [`Route::prune`] clears what is left of them.
    pub fn cut(&self, radius: Nm, places: impl Fn(usize) -> Vec<Point>) -> Self {
        let wires = self
            .wires
            .iter()
            .enumerate()
            .flat_map(|(index, wire)| wire.cut(&places(index), radius));
        Self { wires: wires.collect(), walled_in: self.walled_in.clone() }
    }

    /// Removes dead ends, and fuses the two wires at any junction that has only two.
    pub fn prune(&mut self) {
        loop {
            let mut touched = vec![false; self.wires.len()];
            for junction in self.arms().chunk_by(|a, b| a.place == b.place) {
                if junction.len() > 2 || junction.iter().any(|arm| touched[arm.wire]) {
                    continue;
                }
                junction.iter().for_each(|arm| touched[arm.wire] = true);
                match *junction {
                    [first, second] if first.wire != second.wire => self.fuse(first, second),
                    _ => self.wires[junction[0].wire].corners.clear(),
                }
            }
            if !touched.contains(&true) {
                return;
            }
            self.wires.retain(|wire| !wire.corners.is_empty());
        }
    }

    fn fuse(&mut self, first: Arm, second: Arm) {
        if first.side == 0 {
            self.wires[first.wire].reverse();
        }
        if second.side == 1 {
            self.wires[second.wire].reverse();
        }
        let tail = std::mem::take(&mut self.wires[second.wire].corners);
        let end = self.wires[second.wire].ends[1];
        let wire = &mut self.wires[first.wire];
        wire.corners.extend(&tail[1..]);
        wire.ends[1] = end;
        wire.simplify();
    }

    /// Makes a place for a new wire to end at `at`, on the step after corner `step` of a wire.
    /// The part beyond becomes a new wire at the end of the list.
    pub fn branch(&mut self, wire: usize, step: usize, at: Point) -> End {
        let host = &mut self.wires[wire];
        let joint =
            Corner { at, layer: host.corners[step].layer, width: host.corners[step + 1].width };
        if let Some(side) = (0..2).find(|&side| host.tip(side).place() == joint.place()) {
            return host.ends[side];
        }
        let mut beyond = Wire { corners: vec![joint], ends: [End::Junction, host.ends[1]] };
        beyond.corners.extend(host.corners.drain(step + 1..));
        host.corners.push(joint);
        host.ends[1] = End::Junction;
        for part in [&mut *host, &mut beyond] {
            part.corners.dedup_by_key(|corner| corner.place());
        }
        self.wires.push(beyond);
        End::Junction
    }
}
