//! Reroutes a link only round its conflicts, where a search of its whole length is too much.

use tracelane_board::Point;

use super::cross_section::{CrossSection, cross_sections};
use super::wires::first_acute_corner;
use crate::engine::Conflict;
use crate::pcb::route::{Corner, Route, Wire};
use crate::pcb::view::BoardView;

/// Where a search starts and ends: at a cut across the link or, with none, at the link's own port.
pub(crate) type Cuts = [Option<CrossSection>; 2];

/// The link's `present` route, with what lies within `reach` of its `conflicts` found anew by `search`.
pub(crate) fn repaired(
    view: &BoardView,
    present: &Route,
    conflicts: &[Conflict],
    reach: f64,
    mut search: impl FnMut(Cuts) -> Option<Route>,
) -> Option<Route> {
    let mut route = present.clone();
    let mut tried: Vec<Point> = Vec::new();
    for &Conflict { place, .. } in conflicts {
        if tried.iter().any(|other| other.distance(place) < reach) {
            continue;
        }
        tried.push(place);
        let wires: [Wire; 2] = route.wires.clone().try_into().ok()?;
        let [start, end] = [0, 1].map(|end| sound_end(view, wires.clone(), end, place, reach));
        let cuts = [&start, &end].map(|kept| kept.as_ref().map(|kept| kept.0));
        if cuts.iter().any(Option::is_some)
            && let Some(mut patched) = search(cuts)
        {
            for (half, wire) in patched.wires.iter_mut().enumerate() {
                for kept in [&start, &end] {
                    if let Some((_, stubs)) = kept {
                        wire.corners.splice(..1, stubs[half].corners.iter().copied());
                    }
                    wire.reverse();
                }
                wire.smooth_joins();
            }
            if is_sound(view, &patched) {
                route = patched;
            }
        }
    }
    (route != *present).then_some(route)
}

/// The two wires from one `end` of the link up to the last cut before they come within `reach` of `place`.
fn sound_end(
    view: &BoardView,
    mut wires: [Wire; 2],
    end: usize,
    place: Point,
    reach: f64,
) -> Option<(CrossSection, [Wire; 2])> {
    if end == 1 {
        wires.iter_mut().for_each(Wire::reverse);
    }
    let is_far = |at: Point| at.distance(place) > reach;
    let far_corners = wires[0].corners.iter().take_while(|corner| is_far(corner.at)).count();
    let cut = cross_sections(view, &wires)
        .take_while(|cut| cut.steps[0] < far_corners && is_far(cut.centres[0]))
        .last()?;
    for (half, wire) in wires.iter_mut().enumerate() {
        let last = cut.steps[half] + 1;
        wire.corners.truncate(last + 1);
        wire.corners[last] = Corner { at: cut.centres[half], ..wire.corners[last] };
    }
    Some((cut, wires))
}

/// The search does not see the parts that are kept, so it may have run into them.
fn is_sound(view: &BoardView, route: &Route) -> bool {
    view.copper.first_fault(route).is_none() && first_acute_corner(route).is_none()
}

#[cfg(test)]
mod tests {
    use tracelane_board::MM;

    use super::*;
    use crate::Options;
    use crate::engine::{Fabric, Overlap, Turn, Worker};
    use crate::pcb::fabric::Pcb;
    use crate::pcb::job::Job;
    use crate::pcb::negotiate::route_in_order;
    use crate::pcb::pair::{lone_pair, uncoupled_length};
    use crate::pcb::plan::survey::Survey;
    use crate::tuning::{PAIR_REPAIR_REACH, WHOLE_LINK_TURNS};

    #[test]
    fn a_long_link_goes_round_a_conflict_and_keeps_the_rest_of_its_wires() {
        let (board, options) = (lone_pair(60), Options::default());
        let survey = Survey::of(&board, &options, Vec::new());
        for x in [-54, -20, 0, 30, 54] {
            let mut engine = Pcb::new(&board, &options, &(), &survey, false).into_engine();
            route_in_order(&mut engine);
            let link = engine.fabric.view().jobs.iter().position(Job::is_pair).unwrap();
            let before = engine.fabric.view().route(link).clone();
            let (from, to) = before.wires[0].steps().find(|(_, to)| to.at.x > x * MM).unwrap();
            let share = (x * MM - from.at.x) as f64 / (to.at.x - from.at.x) as f64;
            let (place, layer) = (from.at.towards(to.at, share), to.layer);
            engine.fabric.history_mut().add(layer.0, place, MM, 100);

            let conflicts = &[Conflict { rival: None, place, layer, part: 0, at_via: false }];
            let turn = Turn { overlap: Overlap::Priced(1.0), conflicts, rip_ups: WHOLE_LINK_TURNS };
            let after = engine.fabric.search(&mut Worker::default(), link, turn);

            let view = engine.fabric.view();
            assert!(after != before && is_sound(&view, &after), "at {x}");
            assert!(uncoupled_length(&view, &after) < uncoupled_length(&view, &before) + 1e6);
            let reach = ((PAIR_REPAIR_REACH + 8) * view.grid.natural_pitch) as f64;
            let far = |wire: &Wire| -> Vec<Point> {
                let corners = wire.corners.iter().map(|corner| corner.at);
                corners.filter(|at| at.distance(place) > reach).collect()
            };
            for (old, new) in before.wires.iter().zip(&after.wires) {
                assert_eq!(far(old), far(new), "at {x}");
                assert_eq!(
                    [0, 1].map(|side| old.tip(side).at),
                    [0, 1].map(|side| new.tip(side).at)
                );
            }
        }
    }
}
