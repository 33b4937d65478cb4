//! Nets, and whose each pin is.
//!
//! The pins that `NETS` lists become pads. Supply pins are fixed metal of their special net, which
//! is not routed; if that net has pads too, such as tied inputs, one supply pin joins them.

use std::collections::HashMap;

use tracelane_board::{LayerSet, Net, NetId, Pad, Rect, Shape};

use super::design::{Reader, conductor, obstruction};
use super::figures::{Figure, Level, nm_rect};
use super::library::Macro;
use super::write::NetText;
use crate::{Result, unknown_name};

/// A component and the place of a pin in its cell, or `None` and the place of a port.
type PinId = (Option<usize>, usize);

#[derive(Default)]
pub(super) struct Netlist<'a> {
    ids: HashMap<&'a str, NetId>,
    /// Each listed pin's net, and whether it is to be routed.
    owners: HashMap<PinId, (NetId, bool)>,
    /// The special net of every other pin with this name.
    supplies: HashMap<&'a str, NetId>,
}

impl<'a> Reader<'a> {
    /// Reads an entry of `NETS` or `SPECIALNETS`, after its `-`.
    pub fn read_net(&mut self, special: bool) -> Result<()> {
        let name = self.tokens.word()?;
        if name == "MUSTJOIN" {
            self.library.note(name);
            return self.tokens.skip_past(";");
        }
        let net = *self.netlist.ids.entry(name).or_insert_with(|| {
            self.board.nets.push(Net { name: name.to_owned(), ..Net::default() });
            NetId(self.board.nets.len() as u32 - 1)
        });
        if special {
            self.netlist.supplies.entry(name).or_insert(net);
        }
        while self.tokens.accept("(") {
            self.read_connection(net, special)?;
            self.tokens.skip_past(")")?;
        }
        let mut replaceable = Vec::new();
        loop {
            self.tokens.skip_option()?;
            let end = self.tokens.end;
            match self.tokens.option()? {
                None => {
                    self.layout.nets.extend((!special).then_some(NetText {
                        net,
                        end,
                        replaceable,
                    }));
                    return Ok(());
                }
                Some(status @ ("ROUTED" | "NOSHIELD" | "FIXED" | "COVER" | "SHIELD")) => {
                    if status == "SHIELD" {
                        self.tokens.word()?;
                    }
                    let locked = matches!(status, "FIXED" | "COVER");
                    self.read_wiring(net, special, locked)?;
                    replaceable.extend((!locked).then_some(end..self.tokens.end));
                }
                Some(keyword @ ("RECT" | "POLYGON" | "VIA")) if special => {
                    self.read_special_shape(net, keyword)?
                }
                Some(rule @ ("NONDEFAULTRULE" | "SHIELDNET" | "SUBNET" | "VPIN")) => {
                    self.library.note(rule)
                }
                Some(_) => {}
            }
        }
    }

    fn cell_of(&self, component: usize) -> &Macro<'a> {
        self.library.macros.get(self.components[component].cell).expect("found when it was placed")
    }

    fn read_connection(&mut self, net: NetId, special: bool) -> Result<()> {
        let (owner, pin) = (self.tokens.word()?, self.tokens.word()?);
        // DEF escapes brackets that LEF leaves bare.
        let plain = |name: &'a str| name.bytes().filter(|&byte| byte != b'\\');
        let place_in =
            |cell: &Macro<'a>| cell.pins.iter().position(|known| plain(known.0).eq(plain(pin)));
        let pins: Vec<PinId> = match owner {
            "*" if special => {
                self.netlist.supplies.insert(pin, net);
                Vec::new()
            }
            "*" => {
                self.library.count(self.components.len(), &self.tokens)?;
                (0..self.components.len())
                    .filter_map(|id| Some((Some(id), place_in(self.cell_of(id))?)))
                    .collect()
            }
            "PIN" => {
                let unknown = || unknown_name("pin", pin, self.ports.iter().map(|port| port.name));
                vec![(None, *self.port_ids.get(pin).ok_or_else(|| self.tokens.error(unknown()))?)]
            }
            _ => {
                let unknown = || {
                    unknown_name("component", owner, self.components.iter().map(|known| known.name))
                };
                let id =
                    *self.component_ids.get(owner).ok_or_else(|| self.tokens.error(unknown()))?;
                let cell = self.cell_of(id);
                let unknown = || unknown_name("pin", pin, cell.pins.iter().map(|known| known.0));
                let unknown = || {
                    self.tokens.error(format!(
                        "in macro `{}`: {}",
                        self.components[id].cell,
                        unknown()
                    ))
                };
                vec![(Some(id), place_in(cell).ok_or_else(unknown)?)]
            }
        };
        for id in pins {
            let figures = match id {
                (Some(component), place) => &self.cell_of(component).pins[place].1,
                (None, port) => &self.ports[port].figures,
            };
            if !special && !figures.iter().any(|(level, _)| matches!(level, Level::Metal(_))) {
                return Err(self.tokens.error(format!(
                    "`{owner} {pin}` is not placed, or has no shape on a routing layer"
                )));
            }
            let known = self.netlist.owners.entry(id).or_insert((net, false));
            if known.0 != net {
                let other = &self.board.nets[known.0.index()].name;
                return Err(self
                    .tokens
                    .error(format!("`{owner} {pin}` is already on net `{other}`")));
            }
            known.1 |= !special;
        }
        Ok(())
    }

    /// Puts every cell's and port's shapes on the board.
    pub fn place_pins(&mut self) {
        let (netlist, board) = (&self.netlist, &mut self.board);
        let mut needs_supply = vec![false; board.nets.len()];
        netlist.owners.values().for_each(|&(net, routed)| needs_supply[net.index()] |= routed);
        let mut place = |id: PinId,
                         names: [&str; 2],
                         default: Option<NetId>,
                         figures: &[Figure]| {
            let (net, listed) = netlist
                .owners
                .get(&id)
                .map_or((default, false), |&(net, routed)| (Some(net), routed));
            let metal = figures.iter().filter_map(|&(level, rect)| match level {
                Level::Metal(layer) => Some((LayerSet::only(layer), nm_rect(rect))),
                _ => None,
            });
            let largest =
                metal.clone().map(|(_, rect)| rect).max_by_key(|rect| rect.width() * rect.height());
            let centre = largest.map(Rect::centre).filter(|_| {
                listed || net.is_some_and(|net| std::mem::take(&mut needs_supply[net.index()]))
            });
            let on_pad = |figure: &Figure| centre.is_some() && matches!(figure.0, Level::Metal(_));
            board.obstacles.extend(
                figures
                    .iter()
                    .filter(|figure| !on_pad(figure))
                    .filter_map(|&figure| conductor(figure, net)),
            );
            board.pads.extend(centre.map(|centre| Pad {
                name: names.join("/"),
                net,
                centre,
                shapes: metal.map(|(layers, rect)| (layers, Shape::Rect(rect))).collect(),
                ..Pad::default()
            }));
        };
        for (id, port) in self.ports.iter().enumerate() {
            let net = port.net.and_then(|name| netlist.ids.get(name).copied());
            place((None, id), ["PIN", port.name], net, &port.figures);
        }
        let (mut figures, mut obstructions) = (Vec::new(), Vec::new());
        for (id, component) in self.components.iter().enumerate() {
            let Some(cell) = self.library.macros.get(component.cell) else { continue };
            let placed = |&(level, rect): &Figure| {
                (level, component.orientation.apply(rect).shifted(component.shift))
            };
            for (index, (name, shapes)) in cell.pins.iter().enumerate() {
                figures.clear();
                figures.extend(shapes.iter().map(placed));
                place(
                    (Some(id), index),
                    [component.name, name],
                    netlist.supplies.get(name).copied(),
                    &figures,
                );
            }
            obstructions.extend(cell.obstructions.iter().map(placed));
        }
        board.obstacles.extend(obstructions.into_iter().filter_map(obstruction));
    }
}
