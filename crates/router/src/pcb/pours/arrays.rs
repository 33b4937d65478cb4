//! Gives the pads and local pours that carry current arrays of vias, where one would do for a connection.

use tracelane_board::{Kind, LayerId, MM, Nm, Pad, Point, Shape, ViaStyleId};
use tracelane_circuit::{PartKind, Role, is_power_pad};
use tracelane_fill::Island;

use super::stitcher::{Stitcher, around};
use crate::pcb::db::SoftRules;
use crate::pcb::plan::planes::{area, board_area};
use crate::pcb::route::{Corner, Step, Wire};
use crate::tuning::{LEAST_ISLAND, LOCAL_POUR, VIA_ARRAY};

impl Stitcher<'_> {
    pub(super) fn add_arrays(&mut self) {
        let (board, survey, net) = (self.view.board, self.view.survey, self.job.owner.net);
        let pads = || survey.circuit.pads(net).iter().map(|&id| (id, &board.pads[id.index()]));
        for (id, pad) in pads().filter(|(_, pad)| pad.kind() == Kind::SurfacePad) {
            let kind = survey.circuit.kind(pad);
            let is_source = survey.circuit.role(net) != Role::Ground
                && survey.supplies[net.index()].as_ref().is_some_and(|supply| supply.is_source(id));
            let is_in_power_path = matches!(
                kind,
                PartKind::Resistor | PartKind::Transistor | PartKind::Inductor | PartKind::Feed
            );
            if is_source || is_in_power_path && is_power_pad(pad) {
                self.surround(pad);
            }
        }
        let largest = board_area(board) * LOCAL_POUR.largest_share;
        for index in 0..self.own.len() {
            let island = self.own[index].0;
            let is_on = |pad: &&Pad| {
                pad.kind() == Kind::SurfacePad
                    && pad
                        .copper_on(island.layer)
                        .any(|shape| island.touches(&shape.grown(VIA_ARRAY.spoke)))
            };
            if island.area() >= LEAST_ISLAND
                && area(&board.pours[island.pour].outline) < largest
                && pads().any(|(_, pad)| is_on(&pad))
            {
                self.double_lone_via(island);
            }
        }
    }

    /// Adds vias round `pad` until it has one for each stretch of its edge.
    fn surround(&mut self, pad: &Pad) {
        let (bounds, Some(layer)) = (pad.bounds(), pad.layers().iter().next()) else { return };
        let wanted = (2 * (bounds.width() + bounds.height()) / VIA_ARRAY.edge_per_via)
            .clamp(2, VIA_ARRAY.most);
        let near = bounds.grown(VIA_ARRAY.reach);
        let present = self.holes.items.iter().filter(|&&hole| near.contains(hole)).count() as Nm;
        let mut places =
            around(pad.centre, bounds.long_side() / 2 + VIA_ARRAY.reach, VIA_ARRAY.stride)
                .filter(|&at| near.contains(at));
        let style = self.job.sizes.vias[0];
        for count in present..wanted {
            let is_flooded = |stitcher: &Self, at: Point| {
                stitcher
                    .islands_at(at)
                    .into_iter()
                    .any(|index| stitcher.own[index].0.layer == layer)
            };
            let has_stitched = places.any(|at| is_flooded(self, at) && self.stitch_with(at, style));
            // With no pour round the pad each via needs a stub, and a few of those will do.
            let has_stubs = count < VIA_ARRAY.most_stubs
                && (self.job.layers & self.view.planes.signal).contains(layer);
            if !(has_stitched
                || has_stubs
                    && self.drop_within(pad, layer, bounds.long_side() / 2 + VIA_ARRAY.reach))
            {
                return;
            }
        }
    }

    /// Gives `island` a second via, if one is its only way to another layer.
    fn double_lone_via(&mut self, island: &Island) {
        let radius = self.view.board.rules.via_style(self.job.sizes.vias[0]).diameter / 2;
        let is_in = |hole: &&Point| {
            island.bounds().grown(radius).contains(**hole)
                && island.touches(&Shape::disc(**hole, radius))
        };
        let mut holes: Vec<Point> = self.holes.items.iter().filter(is_in).copied().collect();
        holes.sort_unstable();
        holes.dedup();
        let is_via =
            |at: Point| self.route.wires.iter().flat_map(Wire::vias).any(|via| via.0 == at);
        let Some(&lone) = holes.first().filter(|&&lone| holes.len() == 1 && is_via(lone)) else {
            return;
        };
        let styles = self.job.sizes.vias.clone();
        let places = || {
            around(
                lone,
                (island.bounds().long_side() + MM).min(VIA_ARRAY.furthest),
                VIA_ARRAY.stride,
            )
        };
        let far_layers = self.layers_used_at(lone, island.layer);
        for style in styles {
            let inside = || places().filter(|&at| island.contains(at));
            if inside().any(|at| self.stitch_with(at, style))
                || inside().any(|at| {
                    far_layers
                        .iter()
                        .any(|&layer| self.lay_beside(lone, at, style, [island.layer, layer]))
                })
            {
                return;
            }
        }
    }

    /// The layers but `own` on which the net's wires leave the via at `at`.
    fn layers_used_at(&self, at: Point, own: LayerId) -> Vec<LayerId> {
        let corners = self.route.wires.iter().flat_map(|wire| &wire.corners);
        let usable = self.job.layers & (self.view.planes.signal | self.job.own_planes);
        let mut layers: Vec<LayerId> = corners
            .filter(|corner| corner.at == at && corner.layer != own)
            .map(|corner| corner.layer)
            .collect();
        layers.retain(|&layer| usable.contains(layer));
        layers.dedup();
        layers
    }

    /// Lays a via at `at` from the first of `layers` to the second, and there a track to the via at `first`.
    fn lay_beside(
        &mut self,
        first: Point,
        at: Point,
        style: ViaStyleId,
        layers: [LayerId; 2],
    ) -> bool {
        if first.distance(at) > VIA_ARRAY.longest_stub as f64
            || !self.has_room(at, style)
            || self.is_unwelcome(at)
        {
            return false;
        }
        let (view, job) = (self.view, self.job);
        let bends = tracelane_gridless::Style { bearings: view.bearings(), corner: 0.0, tiny: 0.0 }
            .knees(at, first);
        let widths =
            [view.board.rules.via_style(style).diameter, view.class(job).width_on(layers[1])];
        for (width, knee) in
            widths.into_iter().flat_map(|width| bends.unwrap_or([at; 2]).map(|knee| (width, knee)))
        {
            let is_clear = |(a, b)| {
                view.copper.admits(
                    job.id,
                    job.owner.track(view.board, layers[1], width, a, b),
                    SoftRules::Kept,
                )
            };
            if [(at, knee), (knee, first)].into_iter().all(is_clear) {
                let via = [
                    Corner::line(at, layers[0], 0),
                    Corner { at, layer: layers[1], step: Step::Via(style) },
                ];
                let mut corners: Vec<Corner> = via
                    .into_iter()
                    .chain([knee, first].map(|at| Corner::line(at, layers[1], width)))
                    .collect();
                corners.dedup_by_key(|corner| corner.place());
                self.lay(corners, &[]);
                return true;
            }
        }
        false
    }
}
