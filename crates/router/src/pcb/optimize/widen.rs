//! Gives supplies, and whatever stepped down to finish, the largest sizes that there is room for.

use tracelane_board::{Nm, Point, Rect};

use crate::engine::JobId;
use crate::pcb::db::SoftRules;
use crate::pcb::job::{Face, Job};
use crate::pcb::route::{Corner, End, Route, Step, Wire};
use crate::pcb::view::BoardView;
use crate::tuning::{SPILL_SURCHARGE, TRUNK, WIDTH_CHANGE, WIDTH_STATION};

/// The job's route with its small vias enlarged, if any can be.
pub(super) fn with_larger_vias(view: &BoardView, id: JobId) -> Option<Route> {
    let (job, present) = (&view.jobs[id], view.route(id));
    let mut route = (job.sizes.all_vias().len() > 1).then(|| present.clone())?;
    for (at, style) in present.vias().into_iter().filter(|(_, style)| *style != job.sizes.vias[0]) {
        let owner = route.wires.iter().find(|wire| wire.vias().any(|via| via.0 == at))?.owner;
        let fits = |&&larger: &&_| {
            let via = owner.via(view.board, larger, at);
            let mut own = route.pieces(view.board).map(|(_, piece)| piece);
            view.copper.admits(id, via, SoftRules::Relaxed)
                && !own.any(|piece| {
                    (piece.from != at || !piece.aperture.is_via())
                        && view.copper.too_near(&via, &piece)
                })
        };
        let Some(&larger) = job.sizes.vias.iter().take_while(|&&larger| larger != style).find(fits)
        else {
            continue;
        };
        let corners = route.wires.iter_mut().flat_map(|wire| &mut wire.corners);
        for corner in
            corners.filter(|corner| corner.at == at && matches!(corner.step, Step::Via(_)))
        {
            corner.step = Step::Via(larger);
        }
    }
    (route != *present).then_some(route)
}

/// The job's route with its tracks as wide as fits, in few steady widths.
pub(super) fn with_wider_tracks(view: &BoardView, id: JobId) -> Option<Route> {
    let (job, present) = (&view.jobs[id], view.route(id));
    let mut route = (!job.sizes.wider.is_empty() && !job.is_pair()).then(|| present.clone())?;
    let aims = aims(view, job, present);
    for (wire, aim) in route.wires.iter_mut().zip(aims).filter(|(wire, _)| !wire.kept) {
        let mut stations = stations(view, job, wire, aim);
        for run in stations.chunk_by_mut(|a, b| a.end.layer == b.end.layer) {
            keep_oblong(run, job.sizes.twig.max(wanted_width(view, job)));
        }
        let is_supply = job.sizes.wider.last() > Some(&view.class(job).width);
        let change = WIDTH_CHANGE[usize::from(is_supply)] as f64;
        let mut corners = vec![wire.corners[0]];
        for run in stations.chunk_by(|a, b| a.end.layer == b.end.layer) {
            let ends = run.iter().zip(steady_widths(run, change, job.sizes.twig));
            for (station, width) in ends {
                let corner = if width == 0 {
                    station.end
                } else {
                    Corner::line(station.end.at, station.end.layer, width)
                };
                // Stations within a step are dropped again unless the width changes there.
                if !station.begins_step
                    && corners.last().is_some_and(|last| last.step == corner.step)
                {
                    corners.pop();
                }
                corners.push(corner);
            }
        }
        wire.corners = corners;
        wire.simplify();
    }
    (route != *present).then_some(route)
}

/// The widest that each wire of `route` should be. The least copper for a given drop has widths that go
/// by the root of the current.
fn aims(view: &BoardView, job: &Job, route: &Route) -> Vec<Nm> {
    let widest = job.sizes.wider.last().copied().unwrap_or(0);
    let Some(spread) = view.spread(job, route) else { return vec![widest; route.wires.len()] };
    let wanted = wanted_width(view, job);
    let aim = |share: f64| {
        if share > 0.0 { wanted.max((widest as f64 * (2.0 * share).sqrt()) as Nm) } else { 0 }
    };
    spread.shares.into_iter().map(|share| aim(share).max(job.sizes.twig)).collect()
}

/// The width for the net's stated current, or else zero.
fn wanted_width(view: &BoardView, job: &Job) -> Nm {
    view.options.wanted_width(job.owner.net).unwrap_or(0)
}

/// A run that is wider than it is long is only a blob, so past `allowed` it may not be.
fn keep_oblong(run: &mut [Station], allowed: Nm) {
    let length: f64 = run.iter().map(|station| station.length).sum();
    for station in run {
        let widest = allowed.max(length as Nm).max(station.widths[0]);
        station.widths.retain(|&width| width <= widest);
    }
}

/// A short piece of a wire, or one of its vias.
struct Station {
    end: Corner,
    length: f64,
    begins_step: bool,
    /// The widths that fit, narrowest first; for a via, only zero.
    widths: Vec<Nm>,
}

fn stations(view: &BoardView, job: &Job, wire: &Wire, aim: Nm) -> Vec<Station> {
    let wider = &job.sizes.wider[..job.sizes.wider.partition_point(|&width| width <= aim)];
    // A track is no wider than the pad that it enters.
    let pads: Vec<Rect> = wire
        .ends
        .iter()
        .filter_map(|end| match *end {
            End::Site(site) if matches!(job.sites[site as usize].face, Face::Pad { .. }) => {
                Some(job.sites[site as usize].bounds)
            }
            _ => None,
        })
        .collect();
    let mut stations = Vec::new();
    for (from, to) in wire.steps() {
        let Step::Line(present) = to.step else {
            stations.push(Station { end: to, length: 0.0, begins_step: true, widths: vec![0] });
            continue;
        };
        let full = job.sizes.width(view.class(job), to.layer);
        // Copper that is only wider than it need be takes none from another net's pour.
        let spills = |a: Point, b: Point, width: Nm| {
            let aside = Point::new(a.y - b.y, b.x - a.x)
                .scaled(width as f64 / 2.0 / a.distance(b).max(1.0));
            let paid = |shift: Point| {
                view.surcharges.along(job.payer(to.layer.0), to.layer.0, a + shift, b + shift)
            };
            width > job.sizes.twig
                && paid(aside).max(paid(Point::default() - aside)) > a.distance(b) * SPILL_SURCHARGE
        };
        let widths = |a: Point, b: Point, known: usize| {
            let swamps = |pad: &Rect, width: Nm| {
                width > full.max(view.class(job).width).max(pad.width().min(pad.height()))
                    && pad.grown(width / 2).intersects(Rect::spanning(a, b))
            };
            let fits = |width: Nm| {
                !pads.iter().any(|pad| swamps(pad, width))
                    && (width <= present || !spills(a, b, width))
                    && (width <= present
                        || view.copper.admits(
                            job.id,
                            job.owner.track(view.board, to.layer, width, a, b),
                            SoftRules::Kept,
                        ))
            };
            let wider = wider.iter().copied().filter(|&width| width > full).enumerate();
            let fitting = wider
                .take_while(|&(index, width)| index + 1 < known || fits(width))
                .map(|(_, width)| width);
            [present.min(full)].into_iter().chain(fitting).collect::<Vec<Nm>>()
        };
        let (whole, length) = (widths(from.at, to.at, 0), from.at.distance(to.at));
        let count = if whole.last() == wider.last() {
            1
        } else {
            (length / WIDTH_STATION as f64).clamp(1.0, 200.0) as u32
        };
        for index in 0..count {
            let [a, b] = [index, index + 1]
                .map(|stop| from.at.towards(to.at, f64::from(stop) / f64::from(count)));
            let widths = if count == 1 { whole.clone() } else { widths(a, b, whole.len()) };
            stations.push(Station {
                end: Corner { at: b, ..to },
                length: length / f64::from(count),
                begins_step: index == 0,
                widths,
            });
        }
    }
    stations
}

/// A width for each of `run` that gives the least resistance, if each `change` counts as that much
/// length at the narrowest width. Past the width of a `twig` it counts more, or a trunk would be beads.
fn steady_widths(run: &[Station], change: f64, twig: Nm) -> Vec<Nm> {
    let narrowest = run.iter().map(|station| station.widths[0]).max().unwrap_or(0) as f64;
    // By station and width: the least cost so far, and the choice before that gives it.
    let mut table: Vec<Vec<(f64, usize)>> = Vec::with_capacity(run.len());
    for (index, station) in run.iter().enumerate() {
        let entry = |&width: &Nm| {
            let own = station.length * narrowest / width.max(1) as f64;
            let Some(before) = index.checked_sub(1) else { return (own, 0) };
            let arrivals = run[before].widths.iter().zip(&table[before]).zip(0..).map(
                |((&last, entry), choice)| {
                    let step = if last == width || last == 0 {
                        0.0
                    } else if station.begins_step {
                        0.7 * change
                    } else {
                        change
                    };
                    (
                        entry.0
                            + step * if last.max(width) > twig { TRUNK.change_factor } else { 1.0 }
                            + own,
                        choice,
                    )
                },
            );
            arrivals.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
        };
        table.push(station.widths.iter().map(entry).collect());
    }
    let last = table.last().map_or(&[][..], Vec::as_slice);
    let mut choice = (0..last.len()).min_by(|&a, &b| last[a].0.total_cmp(&last[b].0)).unwrap_or(0);
    let backwards = run.iter().zip(&table).rev().map(|(station, row)| {
        let width = station.widths[choice];
        choice = row[choice].1;
        width
    });
    let mut widths: Vec<Nm> = backwards.collect();
    widths.reverse();
    widths
}
