//! Folds length into straight tracks, as teeth with mitred corners.

use tracelane_board::geometry::nearest_on_segment;
use tracelane_board::{LayerId, Nm, Point};
use tracelane_check::Thing;

use super::needs::{Need, Purpose, is_ruled};
use super::teeth::{Teeth, gain};
use crate::engine::JobId;
use crate::pcb::db::SoftRules;
use crate::pcb::job::Job;
use crate::pcb::piece::{Aperture, Piece};
use crate::pcb::route::{Corner, Route, Wire};
use crate::pcb::view::BoardView;
use crate::tuning::{LEG_SPACINGS, TALLEST_TOOTH};

/// In nanometres: a lack that is only rounding.
const DONE: f64 = 100.0;
/// The share of the height that is wanted, from which a bump counts as tall.
const TALL_BUMP: f64 = 0.9;

/// Where teeth may go.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Room {
    Free,
    /// Over other nets' tracks and vias too, unless those must keep their shape.
    Taken,
}

/// A straight stretch that may take teeth: one track, or the two of a pair side by side.
struct Stretch {
    from: Point,
    to: Point,
    layer: LayerId,
    width: Nm,
    strands: Vec<Strand>,
}

impl Stretch {
    fn reverse(&mut self) {
        std::mem::swap(&mut self.from, &mut self.to);
        self.strands.iter_mut().for_each(|strand| strand.left = -strand.left);
    }

    /// For each strand, its tooth that begins `start` along the stretch.
    fn teeth_at(&self, teeth: &Teeth, start: f64, height: f64) -> Vec<Vec<Point>> {
        self.strands.iter().map(|strand| teeth.tooth(start, height, strand.left)).collect()
    }
}

#[derive(Clone, Copy)]
struct Strand {
    wire: usize,
    /// The ends of its step.
    ends: [Point; 2],
    /// How far to the left of the stretch it runs.
    left: f64,
}

pub(super) struct Meander<'a> {
    view: &'a BoardView<'a>,
    job: &'a Job,
    need: &'a Need,
    room: Room,
    tallest: f64,
    /// In track widths: how far apart the legs stand, if the clearance asks no more.
    spacing: Nm,
    /// Whether teeth keep to stations that the whole board shares, so that those of neighbours line up.
    is_aligned: bool,
    route: Route,
    /// The length still to add.
    lack: f64,
}

impl<'a> Meander<'a> {
    /// The job's route with as much of the need as fits, and how much that is. Teeth grow taller
    /// from one `round` to the next.
    pub fn lay(
        view: &'a BoardView<'a>,
        job: JobId,
        need: &'a Need,
        room: Room,
        round: u32,
    ) -> Option<(Route, f64)> {
        let usual = TALLEST_TOOTH[usize::from(need.purpose == Purpose::Skew)] as f64;
        let tallest = match room {
            Room::Free => usual * f64::from(1 + round.min(2)),
            Room::Taken => usual.min(need.length / 2.0 + usual / 4.0) / f64::from(1 + round % 3),
        };
        let folded = |(spacing, is_aligned): (Nm, bool)| {
            let route = view.route(job).clone();
            let mut meander = Self {
                view,
                job: &view.jobs[job],
                need,
                room,
                tallest,
                spacing,
                is_aligned,
                route,
                lack: need.length,
            };
            // One tall bump parts a pair for less of its way than several low ones do.
            if need.purpose == Purpose::Skew {
                meander.fold_all(TALL_BUMP);
                meander.sidestep();
                meander.fold_all(0.5);
            }
            meander.fold_all(0.0);
            meander
        };
        // Legs stand well apart, so that the signal does not cut across, unless the length then lacks.
        let [loose, tight] = LEG_SPACINGS;
        let mut best = folded((loose, need.purpose == Purpose::Length));
        for style in [(loose, false), (tight, false)] {
            if best.lack > DONE && style != (best.spacing, best.is_aligned) {
                best = std::cmp::min_by(best, folded(style), |a, b| a.lack.total_cmp(&b.lack));
            }
        }
        (best.lack < need.length).then_some((best.route, need.length - best.lack))
    }

    fn fold_all(&mut self, share: f64) {
        for stretch in self.stretches(self.need.purpose) {
            self.fold(&stretch, share);
        }
    }

    /// Where the shorter half of a pair has no room for a bump, both step aside to make some.
    fn sidestep(&mut self) {
        // It lengthens both, which a rule might not allow.
        if self.lack <= DONE || !self.job.is_pair() || is_ruled(self.view.board, self.need.path.net)
        {
            return;
        }
        for stretch in self.stretches(Purpose::PairLength) {
            let (ends, left) = ([stretch.from, stretch.to], stretch.strands[0].left);
            let bumps = Teeth::new(ends, self.leg_spacing(&stretch), 0.0);
            let height = bumps.height_for(self.lack).min(self.tallest);
            let step = Teeth::new(
                ends,
                2.0 * (bumps.pitch + height) + 2.0 * stretch.width as f64,
                2.0 * left.abs(),
            );
            let (own, margin) = (self.pieces_beside(&stretch), height / 2.0 + bumps.pitch / 2.0);
            let starts = std::iter::successors(Some(margin), |start| Some(start + bumps.pitch));
            let fitting = starts
                .take_while(|start| start + step.pitch + margin <= ends[0].distance(ends[1]))
                .map(|start| stretch.teeth_at(&step, start, -height.copysign(left)))
                .find(|lines| self.fits(&stretch, lines, &own));
            let Some(lines) = fitting else { continue };
            let before = (self.route.clone(), self.lack);
            self.splice(&stretch, lines);
            self.fold_all(TALL_BUMP);
            if self.lack == before.1 {
                self.route = before.0;
            } else if self.lack <= DONE {
                return;
            }
        }
    }

    /// The stretches to try for a `purpose`, in order.
    fn stretches(&self, purpose: Purpose) -> Vec<Stretch> {
        let wires = self.route.wires.iter().enumerate();
        let own = wires.filter(|&(index, wire)| {
            wire.owner.net == self.need.path.net && self.is_on_path(index)
        });
        let mut stretches: Vec<Stretch> = Vec::new();
        for (index, wire) in own {
            for (from, to) in wire.steps().filter(|(from, to)| from.at != to.at) {
                let strands = vec![Strand { wire: index, ends: [from.at, to.at], left: 0.0 }];
                let single = Stretch {
                    from: from.at,
                    to: to.at,
                    layer: to.layer,
                    width: to.width(),
                    strands,
                };
                match purpose {
                    Purpose::PairLength => stretches.extend(self.with_partner(&single, 1 - index)),
                    Purpose::Length | Purpose::Skew => stretches.push(single),
                }
            }
        }
        match &self.route.wires[..] {
            [first, second] if self.need.purpose == Purpose::Skew && self.job.is_pair() => {
                if !arises_near_start(first, second) {
                    stretches.reverse();
                    stretches.iter_mut().for_each(Stretch::reverse);
                }
            }
            _ => stretches.sort_by_key(|stretch| -stretch.from.distance(stretch.to) as i64),
        }
        stretches
    }

    /// Whether a wire counts towards the length in question.
    fn is_on_path(&self, wire: usize) -> bool {
        if !self.need.hosts.is_empty() {
            return self.need.hosts.contains(&(self.job.id, wire));
        }
        let Some(pads) = self.need.path.between.filter(|_| !self.job.is_pair()) else {
            return true;
        };
        let mut rest = self.route.clone();
        rest.wires.remove(wire);
        let parts = self.job.parts(&rest);
        let part = |pad| {
            self.job
                .sites
                .iter()
                .find(|site| site.thing == Thing::Pad(pad))
                .map(|site| parts[site.terminal as usize])
        };
        part(pads[0]) != part(pads[1])
    }

    /// The stretch midway between `single` and the step of `partner` that runs beside it.
    fn with_partner(&self, single: &Stretch, partner: usize) -> Option<Stretch> {
        let (axis, length) = (single.to - single.from, single.from.distance(single.to));
        self.route.wires[partner]
            .steps()
            .filter(|(_, to)| to.layer == single.layer && to.width() == single.width)
            .find_map(|(from, to)| {
                let [(start, left), (end, also_left)] = [from.at, to.at].map(|at| {
                    (axis.dot(at - single.from) / length, axis.cross(at - single.from) / length)
                });
                let is_beside = (left - also_left).abs() < 8.0
                    && left.abs() < 6.0 * single.width as f64
                    && end.min(length) > start.max(0.0);
                let point = |ahead: f64| {
                    single.from
                        + axis.scaled(ahead / length)
                        + Point::new(-axis.y, axis.x).scaled(left / 2.0 / length)
                };
                let strands = vec![
                    Strand { left: -left / 2.0, ..single.strands[0] },
                    Strand { wire: partner, ends: [from.at, to.at], left: left / 2.0 },
                ];
                is_beside.then(|| Stretch {
                    from: point(start.max(0.0)),
                    to: point(end.min(length)),
                    strands,
                    ..*single
                })
            })
    }

    /// Puts teeth along `stretch`, each on the side where it can be taller, and none lower than
    /// this `share` of the height that is wanted.
    fn fold(&mut self, stretch: &Stretch, share: f64) {
        let (length, spread) =
            (stretch.from.distance(stretch.to), 2.0 * stretch.strands[0].left.abs());
        let teeth = Teeth::new([stretch.from, stretch.to], self.leg_spacing(stretch), spread);
        let margin = teeth.mitre + spread / 4.0 + stretch.width as f64 / 4.0;
        if self.lack <= DONE || teeth.pitch + 2.0 * margin > length {
            return;
        }
        let own = self.pieces_beside(stretch);
        let mut lines: Vec<Vec<Point>> = vec![Vec::new(); stretch.strands.len()];
        // The side of the last tooth, if the next could share a leg with it.
        let (mut start, mut adjoining) = (margin, None::<f64>);
        let origin = (stretch.to - stretch.from).dot(stretch.from) / length;
        if self.is_aligned {
            start = ((origin + margin) / teeth.pitch).ceil() * teeth.pitch - origin;
        }
        let lack = self.lack;
        while start + teeth.pitch + margin <= length && self.lack > DONE {
            let wanted =
                teeth.height_for(self.lack - adjoining.map_or(0.0, |_| teeth.shared_leg_gain()));
            let heights =
                std::iter::successors(Some(wanted.min(self.tallest)), |height| Some(height * 0.8));
            let lowest =
                wanted.min(0.8 * stretch.width as f64).max(share * wanted.min(self.tallest));
            let worthwhile = heights.take_while(|&height| height > 0.0 && height >= lowest);
            let sided = worthwhile.flat_map(|height| [height, -height]);
            // In step with one another, the meanders of a bus nest.
            let in_step =
                if ((origin + start) / teeth.pitch).round() as i64 % 2 == 0 { 1.0 } else { -1.0 };
            let sided = sided.filter(|height| !self.is_aligned || height * in_step > 0.0);
            let mut allowed = sided.filter(|&height| {
                adjoining.is_none_or(|side| side * height < 0.0 && teeth.has_legs(height))
            });
            let fitting = allowed.find_map(|height| {
                let strands = stretch.teeth_at(&teeth, start, height);
                self.fits(stretch, &strands, &own).then_some((height, strands))
            });
            let Some((height, strands)) = fitting else {
                start += if adjoining.take().is_some() || self.is_aligned {
                    teeth.pitch
                } else {
                    teeth.pitch / 2.0
                };
                continue;
            };
            let shared = if adjoining.is_some() { 2 } else { 0 };
            for (line, tooth) in lines.iter_mut().zip(strands) {
                line.truncate(line.len() - shared);
                line.extend(&tooth[shared..]);
            }
            self.lack = lack - gain(&lines[0]);
            adjoining = teeth.has_legs(height).then_some(height);
            start += if adjoining.is_some() { teeth.pitch } else { 2.0 * teeth.pitch };
        }
        self.splice(stretch, lines);
    }

    /// The pieces of the route other than those that `stretch` lies on.
    fn pieces_beside(&self, stretch: &Stretch) -> Vec<Piece> {
        let is_host = |piece: &Piece| {
            stretch.strands.iter().any(|strand| [piece.from, piece.to] == strand.ends)
        };
        let pieces = self.route.pieces(self.view.board).map(|(_, piece)| piece);
        pieces.filter(|piece| !is_host(piece)).collect()
    }

    fn leg_spacing(&self, stretch: &Stretch) -> f64 {
        (self.spacing * stretch.width).max(stretch.width + self.clearance() + 10) as f64
    }

    fn clearance(&self) -> Nm {
        let rules = &self.view.board.rules;
        self.view.class(self.job).clearance.max(rules.min_clearance) + rules.imprecision
    }

    /// Puts each of `lines` into its strand's step.
    fn splice(&mut self, stretch: &Stretch, lines: Vec<Vec<Point>>) {
        let axis = stretch.to - stretch.from;
        for (strand, mut points) in
            stretch.strands.iter().zip(lines).filter(|(_, points)| !points.is_empty())
        {
            let wire = &mut self.route.wires[strand.wire];
            let Some(step) = wire.steps().position(|(from, to)| [from.at, to.at] == strand.ends)
            else {
                continue;
            };
            if axis.dot(strand.ends[1] - strand.ends[0]) < 0.0 {
                points.reverse();
            }
            wire.corners.splice(
                step + 1..step + 1,
                points.into_iter().map(|at| Corner::line(at, stretch.layer, stretch.width)),
            );
            wire.kept = true;
        }
    }

    /// Whether a tooth breaks no rule, and keeps as far from its own net as from others.
    fn fits(&self, stretch: &Stretch, strands: &[Vec<Point>], own: &[Piece]) -> bool {
        let (copper, board, clearance) = (self.view.copper, self.view.board, self.clearance());
        stretch.strands.iter().zip(strands).all(|(strand, line)| {
            let owner = self.route.wires[strand.wire].owner;
            line.windows(2).enumerate().all(|(index, two)| {
                let piece = owner.track(board, stretch.layer, stretch.width, two[0], two[1]);
                let is_foot = index == 0 || index + 2 == line.len();
                let zone = piece
                    .span()
                    .grown(Nm::from(piece.aperture.radius) + copper.largest_gap().max(clearance));
                let crowds = |other: &Piece| {
                    if !other.span().grown(other.aperture.radius.into()).intersects(zone) {
                        return false;
                    }
                    let apart = Nm::from(piece.aperture.radius + other.aperture.radius) + clearance;
                    let is_own = other.aperture.net == piece.aperture.net
                        && other.aperture.layers.contains(stretch.layer);
                    copper.too_near(&piece, other)
                        || (is_own && !is_foot && piece.distance(other) < apart as f64)
                };
                let netless = Piece { aperture: Aperture { net: None, ..piece.aperture }, ..piece };
                let mut is_clear = copper.is_clear_of_fixed(piece, SoftRules::Kept)
                    && !copper
                        .fixed_against(netless, SoftRules::Waived)
                        .any(|fixed| fixed.party.net == Some(owner.net))
                    && !own.iter().any(crowds);
                if is_clear {
                    copper.routed_against(self.job.id, netless, |routed| {
                        let may_move = || {
                            self.view.route(routed.job as JobId).wires.iter().all(|wire| !wire.kept)
                        };
                        is_clear &= !crowds(&routed.piece)
                            || (self.room == Room::Taken
                                && routed.piece.aperture.net != piece.aperture.net
                                && may_move());
                    });
                }
                is_clear
            })
        })
    }
}

/// Whether most of the difference in length between a pair's wires has arisen by their middle.
fn arises_near_start(first: &Wire, second: &Wire) -> bool {
    let middle = first.corners[first.corners.len() / 2].at;
    let station = |wire: &Wire| {
        let mut passed = 0.0;
        let feet = wire.steps().map(|(from, to)| {
            let (foot, before) = (nearest_on_segment(middle, from.at, to.at), passed);
            passed += from.at.distance(to.at);
            (foot.distance(middle) as Nm, (before + from.at.distance(foot)) as Nm)
        });
        feet.min().map_or(0.0, |(_, station)| station as f64)
    };
    let (early, whole) = (station(first) - station(second), first.length() - second.length());
    early * whole > whole * whole / 2.0
}
