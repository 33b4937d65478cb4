//! The design's own pins, and putting all pins on the board.
//!
//! The pins that `NETS` lists become pads. Supply pins are fixed metal of their special net, which
//! is not routed; if that net has pads too, such as tied inputs, one supply pin joins them.

use std::collections::{BTreeMap, HashMap};

use tracelane_board::manhattan::{area_and_perimeter, area_of};
use tracelane_board::{
    Board, InnerAntenna, LayerSet, NetId, Pad, PinAreas, Point, Rect, Shape, UM,
};

use super::design::Reader;
use super::figures::{Figure, Level, Orientation, nm_rect};
use super::macros::Pin;
use super::merge::merge_port;
use super::nets::PinId;
use super::tokens::Tokens;
use crate::Result;

/// A pin of the design itself. Its shapes are placed; it has none if it is not.
pub(super) struct IoPin<'a> {
    pub pin: Pin<'a>,
    /// The name of its net, and where that stands.
    pub net: Option<(&'a str, Tokens<'a>)>,
}

impl<'a> Reader<'a> {
    /// Reads an entry of `PINS`, after its `-`.
    pub fn read_io_pin(&mut self) -> Result<()> {
        let name = self.tokens.name()?;
        let (mut pin, mut net) = (Pin { name, must_join_ports: true, ..Pin::default() }, None);
        let (mut port, mut placement) = (Vec::<Figure>::new(), None);
        loop {
            let (tokens, keyword) =
                self.tokens.option().map(|keyword| (&mut self.tokens, keyword))?;
            match keyword.as_deref() {
                Some("NET") => net = Some((tokens.name()?, *tokens)),
                Some(keyword @ ("LAYER" | "POLYGON" | "VIA")) => {
                    port.extend(self.read_pin_shape(keyword)?)
                }
                Some("PLACED" | "FIXED" | "COVER") => {
                    placement = Some((tokens.point()?, tokens.orientation()?))
                }
                end @ (Some("PORT") | None) => {
                    port.retain(|figure| figure.level != Level::Other);
                    if let Some((at, turn)) = placement.take() {
                        pin.ports.push(port.iter().map(|figure| figure.placed(turn, at)).collect());
                    }
                    port.clear();
                    if end.is_none() {
                        break;
                    }
                }
                Some(keyword @ ("ANTENNAPINGATEAREA" | "ANTENNAPINDIFFAREA")) => {
                    // They tell the next level up what lies inside this design.
                    Pin::default().read_area(keyword, tokens)?
                }
                Some("SPECIAL" | "UNPLACED") => {}
                Some("DIRECTION") => {
                    tokens.skip_values(1)?;
                    tokens.accept("TRISTATE");
                }
                Some("USE" | "NETEXPR" | "SUPPLYSENSITIVITY" | "GROUNDSENSITIVITY") => {
                    tokens.skip_values(1)?
                }
                Some(keyword) if keyword.starts_with("ANTENNA") => tokens.skip_option()?,
                Some(keyword) => self.library.omitted.unknown_option(keyword, tokens)?,
            }
        }
        for port in &mut pin.ports {
            merge_port(port, &self.technology.metals, &mut self.library.omitted);
        }
        // A repeated name is one more port of the same pin.
        let id = *self.io_pin_ids.entry(name).or_insert(self.io_pins.len());
        match self.io_pins.get_mut(id) {
            Some(known) => known.pin.ports.append(&mut pin.ports),
            None => self.io_pins.push(IoPin { pin, net }),
        }
        Ok(())
    }

    fn read_pin_shape(&mut self, keyword: &str) -> Result<Vec<Figure>> {
        let (tokens, library) = (&mut self.tokens, &mut self.library);
        let figures: Vec<Figure> = if keyword == "VIA" {
            let via = library.via(tokens)?;
            tokens.skip_mask()?;
            let at = tokens.point()?;
            library.vias[via].figures.iter().map(|figure| figure.shifted(at)).collect()
        } else {
            let level = library.stack.level(tokens)?;
            tokens.skip_mask()?;
            let spacing = library.stack.own_spacing(level, tokens)?.unwrap_or(0);
            let rects = tokens.rects(if keyword == "LAYER" { "RECT" } else { keyword })?;
            rects.into_iter().map(|rect| Figure { level, rect, spacing }).collect()
        };
        library.count(figures.len(), tokens)?;
        Ok(figures)
    }

    /// The metal of the design's own signal pins is made with its wiring, so it charges gates too.
    fn count_io_pins_as_antennas(&mut self) {
        for (id, IoPin { pin, .. }) in self.io_pins.iter_mut().enumerate() {
            let is_signal = self.netlist.owners.get(&(None, id)).is_some_and(|owner| owner.1);
            for (metal, layer) in self.technology.metals.iter().zip(self.board.all_layers().iter())
            {
                let on_layer = pin.figures().filter(|figure| figure.level == Level::Metal(layer));
                let rects: Vec<Rect> = on_layer.map(|figure| nm_rect(figure.rect)).collect();
                if is_signal && !rects.is_empty() {
                    let (area, perimeter) = area_and_perimeter(&rects);
                    let side_area = perimeter as f64 / UM as f64 * metal.antenna.thickness;
                    let values = [(false, area as f64 / (UM * UM) as f64), (true, side_area)];
                    pin.areas.inner.extend(values.map(|(of_sides, value)| InnerAntenna {
                        layer: Some(layer),
                        is_cut: false,
                        of_sides,
                        is_ratio: false,
                        value,
                    }));
                }
            }
        }
    }

    /// Puts the shapes of every cell and pin on the board.
    pub fn place_pins(&mut self) {
        self.prepare_cells();
        self.count_io_pins_as_antennas();
        let netlist = &self.netlist;
        let mut needs_supply = vec![false; self.board.nets.len()];
        netlist.owners.values().for_each(|&(net, routed)| needs_supply[net.index()] |= routed);
        let (areas, taper_rules) = (&mut self.technology.pin_areas, &mut self.taper_rules);
        let inner_rects = &mut self.technology.inner_rects;
        let mut placer = Placer { board: &mut self.board, areas, taper_rules, inner_rects };
        let mut owner = |id: PinId, default: Option<NetId>, pin: &Pin| match netlist.owners.get(&id)
        {
            Some(&(net, true)) => (Some(net), true),
            listed => {
                let net = listed.map(|owner| owner.0).or(default);
                let takes_turn = |net: NetId| std::mem::take(&mut needs_supply[net.index()]);
                (net, pin.figures().any(Figure::is_metal) && net.is_some_and(takes_turn))
            }
        };
        for (id, IoPin { pin, net }) in self.io_pins.iter().enumerate() {
            let net = net.and_then(|(name, _)| netlist.ids.get(name).copied());
            let in_place = (Orientation::default(), Point::default());
            placer.place("PIN", pin, owner((None, id), net, pin), in_place);
        }
        for (id, component) in self.components.iter().enumerate() {
            let (cell, placement) =
                (&self.library.macros[component.cell], (component.orientation, component.shift));
            for (index, pin) in cell.pins.iter().enumerate() {
                let supply = netlist.supplies.get(pin.name).copied();
                placer.place(component.name, pin, owner((Some(id), index), supply, pin), placement);
            }
            let obstructions =
                cell.obstructions.iter().map(|figure| figure.placed(placement.0, placement.1));
            placer.board.obstacles.extend(obstructions.filter_map(Figure::obstruction));
        }
    }

    /// Does for the cells that are used what would be slow for a whole library.
    fn prepare_cells(&mut self) {
        let mut is_used = vec![false; self.library.macros.len()];
        self.components.iter().for_each(|component| is_used[component.cell] = true);
        let omitted = &mut self.library.omitted;
        for (cell, _) in self.library.macros.iter_mut().zip(is_used).filter(|(_, used)| *used) {
            cell.unhonoured.drain(..).for_each(|rule| omitted.unhonoured(rule));
            for pin in &mut cell.pins {
                if !pin.must_join_ports {
                    pin.ports = vec![pin.ports.concat()];
                }
                pin.ports
                    .iter_mut()
                    .for_each(|port| merge_port(port, &self.technology.metals, omitted));
            }
        }
    }
}

struct Placer<'a, 'b> {
    board: &'b mut Board,
    areas: &'b mut Vec<PinAreas>,
    taper_rules: &'b mut HashMap<usize, &'a str>,
    inner_rects: &'b mut BTreeMap<Rect, Rect>,
}

impl<'a> Placer<'a, '_> {
    /// Makes a pad of each port if the pin is to be routed, and fixed metal otherwise.
    fn place(
        &mut self,
        owner: &str,
        pin: &Pin<'a>,
        (net, is_routed): (Option<NetId>, bool),
        (orientation, shift): (Orientation, Point),
    ) {
        let mut areas = pin.areas.clone();
        for port in &pin.ports {
            let figures = port.iter().map(|figure| figure.placed(orientation, shift));
            self.inner_rects.extend(figures.clone().filter_map(Figure::roundings));
            let metal = figures.clone().filter_map(|figure| match figure.level {
                Level::Metal(layer) if is_routed => {
                    Some((LayerSet::only(layer), nm_rect(figure.rect)))
                }
                _ => None,
            });
            // A pad has no cuts, and no gap that differs from shape to shape.
            let others =
                figures.filter(|figure| !is_routed || !figure.is_metal() || figure.spacing > 0);
            self.board.obstacles.extend(others.filter_map(|figure| figure.conductor(net)));
            let largest = metal.clone().map(|(_, rect)| rect).max_by_key(|&rect| area_of(rect));
            if let Some(centre) = largest.map(Rect::centre) {
                let mut shapes: Vec<_> =
                    metal.map(|(layers, rect)| (layers, Shape::Rect(rect))).collect();
                shapes.shrink_to_fit();
                let name = format!("{owner}/{}", pin.name);
                self.taper_rules.extend(pin.taper_rule.map(|rule| (self.board.pads.len(), rule)));
                self.board.pads.push(Pad { name, net, centre, shapes, ..Pad::default() });
                self.areas.push(std::mem::take(&mut areas));
            }
        }
    }
}
