//! Footprints: their pads, graphics, rule areas and net ties.

use tracelane_board::{LayerId, Part, Point, UM};

use super::drawing::Drawing;
use super::fields::field;
use super::lexer::{placement, position};
use super::rules::{Counts, Inventory};
use super::{Owner, Reader};
use crate::Result;
use crate::rings::chain;
use crate::sexpr::Node;

impl Reader {
    pub(super) fn read_footprint<'a>(
        &mut self,
        node: Node<'a>,
        inventory: &mut Inventory<'a>,
    ) -> Result<()> {
        let (at, degrees) =
            if node.find("at").is_some() { position(node)? } else { Default::default() };
        let owner = Owner { footprint: Some(node), placement: placement(at, degrees) };
        let part = super::pad::Parent::read(node, &owner, self.mask_margin(node)?)?;
        let (first_pad, first_obstacle) = (self.board.pads.len(), self.board.obstacles.len());
        let place = inventory.add_part(node);
        for child in node.lists() {
            let before = Counts::of(&self.board);
            match child.keyword() {
                "pad" => self.read_pad(child, &part)?,
                "zone" => self.read_zone(child)?,
                _ => self.read_graphic(child, &owner)?,
            }
            inventory.add(child, Some(place), before, &self.board);
        }
        for obstacle in &mut self.board.obstacles[first_obstacle..] {
            obstacle.name = format!("{} of {}", obstacle.name, part.reference);
        }
        let courtyard = self.courtyard(node, &owner)?;
        let value = field(node, "Value").map(|value| value.text().to_string()).unwrap_or_default();
        self.board.parts.push(Part { reference: part.reference.clone(), value, courtyard });
        self.join_jumpers(node, part.reference.len() + 1, first_pad..self.board.pads.len());
        self.tie_nets(
            node,
            part.reference.len() + 1,
            first_pad..self.board.pads.len(),
            first_obstacle,
        );
        Ok(())
    }

    fn courtyard(&mut self, node: Node, owner: &Owner) -> Result<Vec<(LayerId, Vec<Point>)>> {
        const JOINING_DISTANCE: i64 = 20 * UM;
        let mut rings = Vec::new();
        for (name, side) in [("F.CrtYd", 0), ("B.CrtYd", self.board.layers.len() - 1)] {
            let mut lines = Vec::new();
            for child in node.lists().filter(|child| child.value("layer") == Some(name)) {
                let Some(drawing) = Drawing::read(child, &owner.placement)? else { continue };
                let line = drawing.path.points();
                self.corners.add(line.len()).map_err(|cause| child.error(cause))?;
                lines.push(line);
            }
            let closed = chain(lines, JOINING_DISTANCE).closed.into_iter();
            rings.extend(closed.map(|ring| (LayerId(side as u8), ring)));
        }
        Ok(rings)
    }
}
