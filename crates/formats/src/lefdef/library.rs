//! LEF files: layers, vias and cells.

use tracelane_board::{Point, Rect};

use super::figures::{Figure, GeneratedVia, Level, wire_rect};
use super::layers::Stack;
use super::tokens::{Pm, Tokens};
use crate::names::Names;
use crate::{Result, Source, limits};

/// A cell, with its lower left corner at the origin.
#[derive(Default)]
pub(super) struct Macro<'a> {
    pub size: Point,
    pub pins: Vec<(&'a str, Vec<Figure>)>,
    pub obstructions: Vec<Figure>,
}

/// All that the LEF files define, and later the design's own vias.
#[derive(Default)]
pub(super) struct Library<'a> {
    pub stack: Stack,
    pub grid: Pm,
    pub vias: Vec<(&'a str, Vec<Figure>)>,
    via_ids: Names<usize>,
    pub macros: Names<Macro<'a>>,
    figure_count: usize,
}

impl<'a> Library<'a> {
    /// Reads every file's layers, then its vias, then its cells, so that their order is free.
    pub fn read(def: &Source, lefs: &'a [Source]) -> Result<Self> {
        let mut library = Self::default();
        let mut deferred = Vec::new();
        for lef in lefs {
            library.scan(Tokens::new(lef), &mut deferred)?;
        }
        if library.stack.routing.is_empty() {
            return Err(def
                .about("no LEF file defines a routing layer; name the technology LEF with --lef"));
        }
        deferred.sort_by_key(|&(is_macro, _)| is_macro);
        for (is_macro, mut tokens) in deferred {
            if is_macro {
                library.read_macro(&mut tokens)?
            } else {
                library.read_via(&mut tokens)?
            }
        }
        Ok(library)
    }

    fn scan(
        &mut self,
        mut tokens: Tokens<'a>,
        deferred: &mut Vec<(bool, Tokens<'a>)>,
    ) -> Result<()> {
        while let Some(keyword) = tokens.take() {
            match keyword {
                "LAYER" => self.stack.read_layer(&mut tokens)?,
                "VIA" | "MACRO" => {
                    deferred.push((keyword == "MACRO", tokens));
                    let name = tokens.word()?;
                    skip_named_block(&mut tokens, name)?;
                }
                "VIARULE" | "SITE" | "ARRAY" | "NONDEFAULTRULE" => {
                    let name = tokens.word()?;
                    tokens.skip_block(name)?;
                }
                "SPACING" => self.stack.read_same_net_rules(&mut tokens)?,
                "UNITS" | "PROPERTYDEFINITIONS" | "IRDROP" | "NOISETABLE" | "CORRECTIONTABLE" => {
                    tokens.skip_block(keyword)?
                }
                "BEGINEXT" => tokens.skip_past("ENDEXT")?,
                "END" => return tokens.expect("LIBRARY"),
                ";" => {}
                _ => {
                    match (keyword, tokens.peek()) {
                        ("MANUFACTURINGGRID", _) => self.grid = self.grid.max(tokens.size()?),
                        ("CLEARANCEMEASURE", "MAXXY") => self.note("CLEARANCEMEASURE MAXXY"),
                        ("USEMINSPACING", "OBS")
                            if tokens.accept("OBS") && tokens.accept("OFF") =>
                        {
                            self.note("USEMINSPACING OBS OFF")
                        }
                        ("MAXVIASTACK" | "FIXEDMASK", _) => self.note(keyword),
                        _ => {}
                    }
                    tokens.skip_past(";")?;
                }
            }
        }
        Ok(())
    }

    /// Records a rule that is not honoured.
    pub fn note(&mut self, rule: &str) {
        self.stack.unhonoured.insert(rule.to_owned());
    }

    /// Counts `more` rectangles against the limit.
    pub fn count(&mut self, more: usize, tokens: &Tokens) -> Result<()> {
        self.figure_count = self.figure_count.saturating_add(more);
        if self.figure_count > limits::CHIP_RECTANGLES {
            return Err(tokens.error(format!(
                "the design is past the limit of {} rectangles",
                limits::CHIP_RECTANGLES
            )));
        }
        Ok(())
    }

    /// Defines a via; a later definition replaces an earlier one.
    pub fn add_via(&mut self, name: &'a str, figures: Vec<Figure>) {
        let id = *self.via_ids.entry(name, || self.vias.len());
        if id == self.vias.len() {
            self.vias.push((name, Vec::new()));
        }
        self.vias[id].1 = figures;
    }

    /// Takes the name of a via, and returns its place in `vias`.
    pub fn via(&self, tokens: &mut Tokens) -> Result<usize> {
        let name = tokens.word()?;
        self.via_ids
            .get(name)
            .copied()
            .ok_or_else(|| tokens.error(self.via_ids.unknown("via", name)))
    }

    fn read_via(&mut self, tokens: &mut Tokens<'a>) -> Result<()> {
        let name = tokens.word()?;
        while ["DEFAULT", "GENERATED", "TOPOFSTACKONLY"].iter().any(|flag| tokens.accept(flag)) {}
        let figures = self.read_geometry(tokens)?;
        self.add_via(name, figures);
        Ok(())
    }

    fn read_macro(&mut self, tokens: &mut Tokens<'a>) -> Result<()> {
        let name = tokens.word()?;
        let (mut cell, mut origin) = (Macro::default(), Point::default());
        loop {
            match tokens.word()? {
                "END" => break,
                "PIN" => cell.pins.push(self.read_pin(tokens)?),
                "OBS" => cell.obstructions.extend(self.read_geometry(tokens)?),
                "DENSITY" => tokens.skip_past("END")?,
                "TIMING" => tokens.skip_block("TIMING")?,
                "ORIGIN" => origin = tokens.point()?,
                "SIZE" => {
                    cell.size.x = tokens.size()?;
                    tokens.expect("BY")?;
                    cell.size.y = tokens.size()?;
                }
                ";" => {}
                _ => tokens.skip_past(";")?,
            }
        }
        tokens.expect(name)?;
        let figures = cell.pins.iter_mut().flat_map(|pin| &mut pin.1).chain(&mut cell.obstructions);
        figures.for_each(|(_, rect)| *rect = rect.shifted(origin));
        *self.macros.entry(name, Macro::default) = cell;
        Ok(())
    }

    fn read_pin(&mut self, tokens: &mut Tokens<'a>) -> Result<(&'a str, Vec<Figure>)> {
        let (name, mut figures) = (tokens.word()?, Vec::new());
        loop {
            match tokens.word()? {
                "END" => return tokens.expect(name).map(|()| (name, figures)),
                "PORT" => figures.extend(self.read_geometry(tokens)?),
                ";" => {}
                keyword => {
                    if keyword == "MUSTJOIN" {
                        self.note(keyword);
                    }
                    tokens.skip_past(";")?;
                }
            }
        }
    }

    /// Reads the shapes of a via, port or obstruction, up to and including its `END`.
    fn read_geometry(&mut self, tokens: &mut Tokens<'a>) -> Result<Vec<Figure>> {
        let (mut figures, mut generated) = (Vec::new(), GeneratedVia::default());
        let (mut level, mut width) = (None, 0);
        loop {
            match tokens.word()? {
                "END" => break,
                ";" => continue,
                "LAYER" => {
                    level = Some(self.stack.level(tokens)?);
                    if let Some(Level::Metal(layer)) = level {
                        width = self.stack.routing[layer.index()].width;
                    }
                    if matches!(tokens.peek(), "SPACING" | "DESIGNRULEWIDTH") {
                        self.note("the own spacing of a cell's shapes");
                    }
                }
                "WIDTH" => width = tokens.size()?,
                keyword @ ("RECT" | "POLYGON" | "PATH" | "VIA") => {
                    tokens.accept("ITERATE");
                    tokens.skip_mask()?;
                    tokens.accept("ITERATE");
                    let shapes = self.read_shape(keyword, tokens, level, width)?;
                    let repeats = tokens.repeats()?;
                    self.count(shapes.len() * repeats.len(), tokens)?;
                    for offset in repeats {
                        figures.extend(
                            shapes.iter().map(|&(level, rect)| (level, rect.shifted(offset))),
                        );
                    }
                }
                keyword => generated.read(keyword, tokens, &self.stack)?,
            }
            tokens.skip_past(";")?;
        }
        let generated = generated.figures(tokens)?;
        self.count(generated.len(), tokens)?;
        figures.extend(generated);
        figures.retain(|(level, _)| *level != Level::Other);
        Ok(figures)
    }

    fn read_shape(
        &self,
        keyword: &str,
        tokens: &mut Tokens,
        level: Option<Level>,
        width: Pm,
    ) -> Result<Vec<Figure>> {
        if keyword == "VIA" {
            let (at, via) = (tokens.point()?, self.via(tokens)?);
            return Ok(self.vias[via]
                .1
                .iter()
                .map(|&(level, rect)| (level, rect.shifted(at)))
                .collect());
        }
        let level =
            level.ok_or_else(|| tokens.error(format!("this {keyword} has no LAYER before it")))?;
        let rects: Vec<Rect> = if keyword == "PATH" {
            let points = tokens.points()?;
            let legs =
                (0..points.len()).map(|index| [points[index.saturating_sub(1)], points[index]]);
            legs.map(|ends| wire_rect(ends, width, [width / 2; 2])).collect()
        } else {
            tokens.rects(keyword)?
        };
        Ok(rects.into_iter().map(|rect| (level, rect)).collect())
    }
}

/// A cell may have a pin of its own name, whose `END` is not the cell's.
fn skip_named_block(tokens: &mut Tokens, name: &str) -> Result<()> {
    loop {
        match tokens.word()? {
            "PIN" if tokens.accept(name) => tokens.skip_block(name)?,
            "END" if tokens.accept(name) => return Ok(()),
            _ => {}
        }
    }
}
