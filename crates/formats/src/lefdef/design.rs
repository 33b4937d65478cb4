//! A DEF file's floor plan: the die, tracks, vias, cells, pins and blockages.

use std::collections::HashMap;

use tracelane_board::{
    Bans, Board, Kind, Layer, LayerSet, NetClass, NetId, Obstacle, Point, Rect, Shape, Technology,
    ViaStyleId, cut_layers,
};

use super::DefLayout;
use super::figures::{Figure, GeneratedVia, Level, Orientation, nm, nm_rect};
use super::library::Library;
use super::nets::Netlist;
use super::tokens::{PM_PER_MICRON, PM_PER_NM, Pm, Tokens};
use crate::{Result, Source, Warnings, limits};

/// Sections that hold nothing that wiring can meet.
const SKIPPED_SECTIONS: [&str; 8] = [
    "PROPERTYDEFINITIONS",
    "REGIONS",
    "GROUPS",
    "SCANCHAINS",
    "PINPROPERTIES",
    "NONDEFAULTRULES",
    "STYLES",
    "SLOTS",
];

/// A placed cell.
pub(super) struct Component<'a> {
    pub name: &'a str,
    pub cell: &'a str,
    pub orientation: Orientation,
    /// Moves the turned cell into place.
    pub shift: Point,
}

/// A pin of the design itself.
pub(super) struct Port<'a> {
    pub name: &'a str,
    pub net: Option<&'a str>,
    /// Placed; empty if the pin is not.
    pub figures: Vec<Figure>,
}

/// A design on its way to becoming a board.
pub(super) struct Reader<'a> {
    pub tokens: Tokens<'a>,
    pub library: Library<'a>,
    pub board: Board,
    pub technology: Technology,
    pub layout: DefLayout,
    pub components: Vec<Component<'a>>,
    pub component_ids: HashMap<&'a str, usize>,
    pub ports: Vec<Port<'a>>,
    pub port_ids: HashMap<&'a str, usize>,
    pub netlist: Netlist<'a>,
    pub via_styles: HashMap<(usize, Orientation), ViaStyleId>,
}

pub(super) fn read<'a>(
    def: &'a Source,
    library: Library<'a>,
    warnings: &mut Warnings,
) -> Result<(Board, DefLayout)> {
    let stack = &library.stack;
    let layers = stack.routing.iter().enumerate();
    let layers = layers.map(|(id, layer)| Layer {
        name: layer.name.clone(),
        alias: None,
        is_plane: stack.is_local(id),
    });
    let metals = stack.routing.iter().map(|layer| layer.metal.clone()).collect();
    let mut reader = Reader {
        tokens: Tokens::new(def),
        board: Board { name: def.stem(), y_up: true, layers: layers.collect(), ..Board::default() },
        technology: Technology { metals, ..Technology::default() },
        library,
        layout: DefLayout::default(),
        components: Vec::new(),
        component_ids: HashMap::new(),
        ports: Vec::new(),
        port_ids: HashMap::new(),
        netlist: Netlist::default(),
        via_styles: HashMap::new(),
    };
    reader.set_units(100);
    reader.read_statements()?;
    reader.place_pins();
    reader.finish(def, warnings)
}

impl<'a> Reader<'a> {
    fn set_units(&mut self, per_micron: usize) {
        self.layout.units_per_micron = per_micron as i64;
        self.tokens.unit = PM_PER_MICRON as f64 / per_micron as f64;
    }

    fn read_statements(&mut self) -> Result<()> {
        loop {
            match self.tokens.word()? {
                "END" => return self.tokens.expect("DESIGN"),
                "UNITS" => {
                    self.tokens.skip_past("MICRONS")?;
                    let per_micron = self.tokens.count(100_000)?;
                    self.set_units(per_micron);
                }
                "DIEAREA" => self.read_die()?,
                "TRACKS" => self.read_tracks()?,
                section @ "VIAS" => self.read_section(section, Self::read_via)?,
                section @ "COMPONENTS" => self.read_section(section, Self::read_component)?,
                section @ "PINS" => self.read_section(section, Self::read_port)?,
                section @ ("BLOCKAGES" | "FILLS") => {
                    self.read_section(section, Self::read_blockage)?
                }
                section @ "SPECIALNETS" => {
                    self.read_section(section, |reader| reader.read_net(true))?
                }
                section @ "NETS" => self.read_section(section, |reader| reader.read_net(false))?,
                section if SKIPPED_SECTIONS.contains(&section) => {
                    self.tokens.skip_block(section)?
                }
                "BEGINEXT" => self.tokens.skip_past("ENDEXT")?,
                ";" => {}
                _ => self.tokens.skip_past(";")?,
            }
        }
    }

    fn read_section(&mut self, name: &str, read_entry: fn(&mut Self) -> Result<()>) -> Result<()> {
        self.tokens.skip_past(";")?;
        loop {
            match self.tokens.word()? {
                "-" => read_entry(self)?,
                "END" => return self.tokens.expect(name),
                ";" => {}
                _ => return Err(self.tokens.unexpected(&format!("`-` or `END {name}`"))),
            }
        }
    }

    fn read_die(&mut self) -> Result<()> {
        let points = self.tokens.points()?;
        let ring = match points[..] {
            [_] => return Err(self.tokens.error("DIEAREA needs at least two points")),
            [a, b] => nm_rect(Rect::spanning(a, b)).corners().to_vec(),
            _ => points.iter().map(|point| Point::new(nm(point.x), nm(point.y))).collect(),
        };
        self.board.outline = vec![ring];
        Ok(())
    }

    fn read_tracks(&mut self) -> Result<()> {
        let tokens = &mut self.tokens;
        let (horizontal, first) = (tokens.word()? == "Y", tokens.coordinate()?);
        tokens.expect("DO")?;
        let count = tokens.count(limits::CHIP_TRACKS)?;
        tokens.expect("STEP")?;
        let step = tokens.size()?;
        while !matches!(self.tokens.peek(), "LAYER" | ";") {
            self.tokens.word()?;
        }
        self.tokens.accept("LAYER");
        while !self.tokens.accept(";") {
            if let Level::Metal(layer) = self.library.stack.level(&mut self.tokens)?
                && self.technology.metals[layer.index()].horizontal == horizontal
            {
                self.add_tracks(layer.index(), first, step, count)?;
            }
        }
        Ok(())
    }

    fn add_tracks(&mut self, layer: usize, first: Pm, step: Pm, count: usize) -> Result<()> {
        let tracks = &mut self.technology.metals[layer].tracks;
        if tracks.len().saturating_add(count) > limits::CHIP_TRACKS {
            return Err(self
                .tokens
                .error(format!("a layer is past the limit of {} tracks", limits::CHIP_TRACKS)));
        }
        let unit = self.layout.whole_step();
        tracks
            .extend((0..count as Pm).map(|index| nm(first + index * step).div_euclid(unit) * unit));
        Ok(())
    }

    fn read_via(&mut self) -> Result<()> {
        let (tokens, stack) = (&mut self.tokens, &self.library.stack);
        let name = tokens.word()?;
        let (mut figures, mut generated) = (Vec::new(), GeneratedVia::default());
        while let Some(keyword) = tokens.option()? {
            if matches!(keyword, "RECT" | "POLYGON") {
                let level = stack.level(tokens)?;
                tokens.skip_mask()?;
                figures.extend(tokens.rects(keyword)?.into_iter().map(|rect| (level, rect)));
            } else {
                generated.read(keyword, tokens, stack)?;
            }
        }
        figures.extend(generated.figures(tokens)?);
        figures.retain(|(level, _)| *level != Level::Other);
        self.library.count(figures.len(), tokens)?;
        self.library.add_via(name, figures);
        Ok(())
    }

    fn read_component(&mut self) -> Result<()> {
        let (tokens, macros) = (&mut self.tokens, &self.library.macros);
        let (name, cell) = (tokens.word()?, tokens.word()?);
        let head = *tokens;
        let found = macros.get(cell).ok_or_else(|| head.error(macros.unknown("macro", cell)))?;
        let mut placement = None;
        while let Some(keyword) = tokens.option()? {
            if matches!(keyword, "PLACED" | "FIXED" | "COVER") {
                placement = Some((tokens.point()?, tokens.orientation()?));
            }
        }
        let (corner, orientation) = placement.ok_or_else(|| {
            head.error(format!("component `{name}` is not placed; place the design first"))
        })?;
        if self.component_ids.insert(name, self.components.len()).is_some() {
            return Err(head.error(format!("there are two components called `{name}`")));
        }
        let shift = corner - orientation.apply(Rect::spanning(Point::default(), found.size)).min;
        self.components.push(Component { name, cell, orientation, shift });
        let count =
            found.pins.iter().map(|pin| pin.1.len() + 1).sum::<usize>() + found.obstructions.len();
        self.library.count(count, &head)
    }

    fn read_port(&mut self) -> Result<()> {
        let tokens = &mut self.tokens;
        let mut port = Port { name: tokens.word()?, net: None, figures: Vec::new() };
        let (mut unplaced, mut placement): (Vec<Figure>, Option<(Point, Orientation)>) =
            Default::default();
        loop {
            let before = unplaced.len();
            match tokens.option()? {
                Some("NET") => port.net = Some(tokens.word()?),
                Some(keyword @ ("LAYER" | "POLYGON")) => {
                    let level = self.library.stack.level(tokens)?;
                    while tokens.peek() != "(" && tokens.word()? != ";" {}
                    let rects = tokens.rects(if keyword == "LAYER" { "RECT" } else { keyword })?;
                    unplaced.extend(rects.into_iter().map(|rect| (level, rect)));
                }
                Some("VIA") => {
                    let via = self.library.via(tokens)?;
                    tokens.skip_mask()?;
                    let at = tokens.point()?;
                    unplaced.extend(
                        self.library.vias[via]
                            .1
                            .iter()
                            .map(|&(level, rect)| (level, rect.shifted(at))),
                    );
                }
                Some("PLACED" | "FIXED" | "COVER") => {
                    placement = Some((tokens.point()?, tokens.orientation()?))
                }
                end @ (Some("PORT") | None) => {
                    if let Some((at, turn)) = placement.take() {
                        port.figures.extend(
                            unplaced
                                .iter()
                                .map(|&(level, rect)| (level, turn.apply(rect).shifted(at))),
                        );
                    }
                    unplaced.clear();
                    if end.is_none() {
                        break;
                    }
                }
                Some(_) => {}
            }
            self.library.count(unplaced.len().saturating_sub(before), tokens)?;
        }
        port.figures.retain(|(level, _)| *level != Level::Other);
        // A repeated name is one more port of the same pin.
        let id = *self.port_ids.entry(port.name).or_insert(self.ports.len());
        match self.ports.get_mut(id) {
            Some(known) => known.figures.append(&mut port.figures),
            None => self.ports.push(port),
        }
        Ok(())
    }

    /// Reads a blockage or a metal fill; wiring keeps away from both.
    fn read_blockage(&mut self) -> Result<()> {
        let (level, via) = match self.tokens.word()? {
            "LAYER" => (self.library.stack.level(&mut self.tokens)?, None),
            "VIA" => (Level::Other, Some(self.library.via(&mut self.tokens)?)),
            _ => return self.tokens.skip_past(";"),
        };
        let mut spacing = 0;
        loop {
            let figures: Vec<Figure> = match (self.tokens.word()?, via) {
                (";", _) => return Ok(()),
                (keyword @ ("RECT" | "POLYGON"), _) => self
                    .tokens
                    .rects(keyword)?
                    .into_iter()
                    .map(|rect| (level, rect.grown(spacing)))
                    .collect(),
                ("(", Some(via)) => {
                    let at = self.tokens.point()?;
                    self.library.vias[via]
                        .1
                        .iter()
                        .map(|&(level, rect)| (level, rect.shifted(at)))
                        .collect()
                }
                (keyword @ ("SPACING" | "DESIGNRULEWIDTH"), _) => {
                    let size = nm(self.tokens.size()?);
                    if let Level::Metal(layer) = level {
                        let metal = &self.technology.metals[layer.index()];
                        let wanted = if keyword == "SPACING" {
                            size
                        } else {
                            metal.spacing_for(size, i64::MAX)
                        };
                        spacing = (wanted - metal.spacing).max(0) * PM_PER_NM;
                    }
                    continue;
                }
                _ => continue,
            };
            self.library.count(figures.len(), &self.tokens)?;
            self.board.obstacles.extend(figures.into_iter().filter_map(obstruction));
        }
    }

    fn finish(mut self, def: &Source, warnings: &mut Warnings) -> Result<(Board, DefLayout)> {
        let die = Rect::around(self.board.outline.iter().flatten().copied());
        self.lay_tracks(die.ok_or_else(|| def.about("the design has no DIEAREA"))?)?;
        let metals = &self.technology.metals;
        let nodes = metals
            .windows(2)
            .map(|pair| 2 * pair[0].tracks.len() as u64 * pair[1].tracks.len() as u64);
        if nodes.sum::<u64>() > limits::CHIP_NODES {
            return Err(def.about(format!(
                "its tracks make a grid past the limit of {} nodes",
                limits::CHIP_NODES
            )));
        }
        let widths =
            self.board.all_layers().iter().zip(metals).map(|(layer, metal)| (layer, metal.width));
        let narrowest = metals.iter().map(|metal| metal.width).min().unwrap_or(0);
        let spacing = metals.iter().map(|metal| metal.spacing).min().unwrap_or(0);
        let class = NetClass {
            layer_widths: widths.collect(),
            ..NetClass::new("Default", narrowest, spacing, None)
        };
        self.board.rules.classes.push(class);
        self.define_vias();

        let (step, grid) = (self.layout.whole_step(), self.library.grid);
        let on_both = (1..=PM_PER_NM * step)
            .map(|times| times * grid)
            .find(|size| size % (step * PM_PER_NM) == 0);
        self.technology.grid = nm(on_both.unwrap_or(0)).max(step);
        self.board.technology = Some(self.technology);
        let rules: Vec<String> = self.library.stack.unhonoured.into_iter().collect();
        if !rules.is_empty() {
            let rules = rules.join(", ");
            warnings.push(def.about(format!(
                "these rules are not honoured, so the result is not fit for sign-off: {rules}"
            )));
        }
        Ok((self.board, self.layout))
    }

    /// A layer that the design gives no tracks gets them from its pitch.
    fn lay_tracks(&mut self, die: Rect) -> Result<()> {
        for layer in 0..self.technology.metals.len() {
            let lef = &self.library.stack.routing[layer];
            let axis = usize::from(lef.metal.horizontal);
            let (low, high) = [(die.min.x, die.max.x), (die.min.y, die.max.y)][axis];
            if self.technology.metals[layer].tracks.is_empty() {
                let pitch = lef.pitch[axis].max(lef.width + lef.metal.spacing * PM_PER_NM);
                let offset = lef.offset.map_or(pitch / 2, |offset| offset[axis] % pitch);
                let count = ((high - low) * PM_PER_NM / pitch + 1) as usize;
                self.add_tracks(layer, low * PM_PER_NM + offset, pitch, count)?;
            }
            let tracks = &mut self.technology.metals[layer].tracks;
            tracks.retain(|track| (low..=high).contains(track));
            tracks.sort_unstable();
            tracks.dedup();
        }
        Ok(())
    }
}

/// Fixed metal or a fixed cut.
pub(super) fn conductor((level, rect): Figure, net: Option<NetId>) -> Option<Obstacle> {
    let (kind, layers) = match level {
        Level::Metal(layer) => (Kind::Graphic, LayerSet::only(layer)),
        Level::Cut(below) => (Kind::PlatedHole, cut_layers(below)),
        Level::Other => return None,
    };
    Some(Obstacle { net, ..Obstacle::new(kind, Shape::Rect(nm_rect(rect)), layers) })
}

pub(super) fn obstruction(figure: Figure) -> Option<Obstacle> {
    let found = conductor(figure, None)?;
    Some(if found.kind.is_hole() {
        found
    } else {
        Obstacle { kind: Kind::Keepout(Bans::ALL), ..found }
    })
}
