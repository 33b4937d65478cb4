//! Reroutes finished wires against true costs, to shed the vias and detours that negotiation left.

use tracelane_board::Rect;

use super::fabric::Pcb;
use super::route::{Route, Wire};
use super::search::{Field, Grower, Plan, Quest};
use super::space::Manners;
use crate::engine::{Job, Worker};
use crate::tuning::{self, DIRECT_SLACK, DIRECT_STRETCH, NECK_DETOUR};

/// A cheaper legal route for the net, if rerouting its wires or junctions one at a time finds one.
pub(super) fn polished(pcb: &Pcb, worker: &mut Worker<Field>, job: Job) -> Option<Route> {
    let mut polisher = Polisher {
        pcb,
        job,
        grower: Grower::new(pcb, &pcb.jobs[job], worker),
        route: pcb.routes[job].clone(),
    };
    let is_large = polisher.route.wires.len() > tuning::LARGE_NET;
    let mut improved = false;
    for wire in &pcb.routes[job].wires {
        if is_large && is_direct(pcb, wire) {
            continue;
        }
        if let Some(index) = polisher.route.wires.iter().position(|now| now == wire) {
            improved |= polisher.reroute(&[index]);
        }
    }
    if !is_large {
        let mut places: Vec<_> = polisher.route.arms().iter().map(|arm| arm.place).collect();
        places.dedup();
        for place in places {
            let arms = polisher.route.arms();
            let wires: Vec<usize> =
                arms.iter().filter(|arm| arm.place == place).map(|arm| arm.wire).collect();
            improved |= !wires.is_empty() && polisher.reroute(&wires);
        }
    }
    improved.then_some(polisher.route)
}

fn is_direct(pcb: &Pcb, wire: &Wire) -> bool {
    let length: f64 = wire.steps().map(|(from, to)| from.at.distance(to.at)).sum();
    let straight = wire.tip(0).at.distance(wire.tip(1).at);
    wire.vias().next().is_none()
        && length <= straight * DIRECT_STRETCH + DIRECT_SLACK * pcb.grid.pitch as f64
}

struct Polisher<'a> {
    pcb: &'a Pcb<'a>,
    job: Job,
    grower: Grower<'a>,
    route: Route,
}

impl Polisher<'_> {
    /// Replaces `wires` if there is a better way to join what they join.
    fn reroute(&mut self, wires: &[usize]) -> bool {
        let (pcb, net) = (self.pcb, &self.pcb.jobs[self.job]);
        let class = pcb.board.rules.class(net.class);
        let chosen = || wires.iter().map(|&index| &self.route.wires[index]);
        let necked = chosen()
            .flat_map(Wire::steps)
            .any(|(from, to)| from.at != to.at && to.width < class.width_on(to.layer));
        let extent = Rect::around(chosen().flat_map(|wire| &wire.corners).map(|corner| corner.at))
            .unwrap_or_default();
        let rest = self.route.without(|index| wires.contains(&index));
        let cost = pcb.cost(self.job, &self.route);
        let plain = Plan { level: tuning::HOME_LEVEL, neck: 0, manners: Manners::Kept };
        let worthwhile = cost - pcb.grid.pitch as f64;
        // A neck is only for where nothing else passes, so a wide detour is a gain.
        let attempts = [
            (plain, worthwhile + if necked { NECK_DETOUR as f64 } else { 0.0 }),
            (pcb.permitted(net, Plan { neck: 1, ..plain }), worthwhile),
        ];
        for (plan, most) in attempts.into_iter().take(1 + usize::from(necked)) {
            let mut route = rest.clone();
            let margin = extent.width().max(extent.height()) / 2
                + tuning::margin_after(0, 0) * pcb.grid.pitch;
            let quest = Quest {
                plan,
                price: None,
                margin,
                greed: tuning::POLISH_GREED,
                ceiling: Some(most - pcb.cost(self.job, &rest)),
            };
            if self.grower.join_up(&mut route, quest)
                && pcb.cost(self.job, &route) < most
                && pcb.open_count(self.job, &route) <= pcb.open_count(self.job, &self.route)
            {
                self.route = route;
                return true;
            }
        }
        false
    }
}
