//! The `LAYER` blocks of a LEF file, and the rules in them.

use std::collections::BTreeSet;

use tracelane_board::{EndOfLine, LayerId, Metal, WideSpacing};

use super::figures::{Level, nm};
use super::tokens::{Pm, Tokens};
use crate::names::Names;
use crate::{Result, limits};

/// A bottom layer with this many times the next one's sheet resistance is local interconnect.
const LOCAL_RESISTANCE: f64 = 10.0;
/// Statements that set no limit on wiring at the layer's own width with the library's own vias.
const NOT_RULES: [&str; 14] = [
    "CAPACITANCE",
    "CAPMULTIPLIER",
    "EDGECAPACITANCE",
    "ENCLOSURE",
    "HEIGHT",
    "MAXWIDTH",
    "MINWIDTH",
    "PREFERENCLOSURE",
    "SHRINKAGE",
    "THICKNESS",
    "WIREEXTENSION",
    "DIAGPITCH",
    "DIAGWIDTH",
    "DIAGSPACING",
];

/// A routing layer, or while it is being read, any layer.
#[derive(Default)]
pub(super) struct LefLayer {
    pub name: String,
    pub metal: Metal,
    pub width: Pm,
    /// Along x and along y.
    pub pitch: [Pm; 2],
    pub offset: Option<[Pm; 2]>,
    horizontal: Option<bool>,
    resistance: f64,
    kind: String,
    unhonoured: Vec<String>,
}

/// The layers of a process.
#[derive(Default)]
pub(super) struct Stack {
    levels: Names<Level>,
    pub routing: Vec<LefLayer>,
    /// The rules that were read but that nothing checks.
    pub unhonoured: BTreeSet<String>,
}

impl Stack {
    /// Takes the name of a layer.
    pub fn level(&self, tokens: &mut Tokens) -> Result<Level> {
        let name = tokens.word()?;
        let level = self.levels.get(name).copied();
        match level.ok_or_else(|| tokens.error(self.levels.unknown("layer", name)))? {
            Level::Cut(below) if below.index() + 1 == self.routing.len() => Ok(Level::Other),
            level => Ok(level),
        }
    }

    /// Takes the name of a routing layer.
    pub fn metal(&self, tokens: &mut Tokens) -> Result<LayerId> {
        match self.level(tokens)? {
            Level::Metal(layer) => Ok(layer),
            _ => Err(tokens.unexpected("a routing layer")),
        }
    }

    /// Whether `layer` is meant for wiring inside cells alone.
    pub fn is_local(&self, layer: usize) -> bool {
        let resistance =
            |layer: usize| self.routing.get(layer).map_or(0.0, |layer| layer.resistance);
        layer == 0 && resistance(1) > 0.0 && resistance(0) > LOCAL_RESISTANCE * resistance(1)
    }

    /// Reads a `SPACING` block. The plain gaps hold within a net too, so only larger ones are lost.
    pub fn read_same_net_rules(&mut self, tokens: &mut Tokens) -> Result<()> {
        while tokens.accept("SAMENET") {
            let names = [tokens.word()?, tokens.word()?];
            let kept = match self.levels.get(names[0]).filter(|_| names[0] == names[1]) {
                Some(Level::Metal(layer)) => self.routing[layer.index()].metal.spacing,
                Some(Level::Cut(below)) => self.routing[below.index()].metal.cut_spacing,
                _ => 0,
            };
            if nm(tokens.size()?) > kept {
                self.unhonoured.insert("SAMENET spacing".to_owned());
            }
            tokens.skip_past(";")?;
        }
        tokens.skip_block("SPACING")
    }

    /// Reads a block after its `LAYER`. Cell libraries repeat layers; the first definition holds.
    pub fn read_layer(&mut self, tokens: &mut Tokens) -> Result<()> {
        let name = tokens.word()?;
        let head = *tokens;
        let mut layer = LefLayer { name: name.to_owned(), ..LefLayer::default() };
        while !tokens.accept("END") {
            layer.read_statement(tokens)?;
        }
        tokens.expect(name)?;
        let below = self.routing.len().checked_sub(1).map(|below| LayerId(below as u8));
        let level = match (layer.kind.as_str(), below) {
            ("ROUTING", _) => Level::Metal(LayerId(self.routing.len() as u8)),
            ("CUT", Some(below)) => Level::Cut(below),
            _ => Level::Other,
        };
        let mut is_new = false;
        self.levels.entry(name, || {
            is_new = true;
            level
        });
        if !is_new || level == Level::Other {
            return Ok(());
        }
        self.unhonoured.extend(layer.unhonoured.drain(..));
        if let Level::Cut(below) = level {
            let spacing = &mut self.routing[below.index()].metal.cut_spacing;
            *spacing = layer.metal.spacing.max(*spacing);
        } else if layer.width == 0 {
            return Err(head.error(format!("routing layer `{name}` has no WIDTH")));
        } else if self.routing.len() == limits::LAYERS {
            return Err(
                head.error(format!("this is past the limit of {} routing layers", limits::LAYERS))
            );
        } else {
            let crosswise = || self.routing.last().is_none_or(|below| !below.metal.horizontal);
            layer.metal.horizontal = layer.horizontal.unwrap_or_else(crosswise);
            layer.metal.width = nm(layer.width);
            let least = layer.metal.spacing;
            layer.metal.wide_spacing.retain(|cell| cell.spacing > least);
            self.routing.push(layer);
        }
        Ok(())
    }
}

impl LefLayer {
    fn read_statement(&mut self, tokens: &mut Tokens) -> Result<()> {
        let pair = |tokens: &mut Tokens| {
            let first = tokens.size()?;
            Ok([first, if tokens.is_at_number() { tokens.size()? } else { first }])
        };
        match tokens.word()? {
            ";" => return Ok(()),
            "TYPE" => self.kind = tokens.word()?.to_owned(),
            "DIRECTION" => self.horizontal = Some(tokens.word()? == "HORIZONTAL"),
            "WIDTH" => self.width = tokens.size()?,
            "PITCH" => self.pitch = pair(tokens)?,
            "OFFSET" => self.offset = Some(pair(tokens)?),
            // As a length in picometres, square microns come out as square nanometres.
            "AREA" => self.metal.min_area = tokens.size()?,
            "RESISTANCE" if tokens.accept("RPERSQ") => self.resistance = tokens.number()?,
            "RESISTANCE" => {}
            "SPACING" => self.read_spacing(tokens)?,
            "SPACINGTABLE" if tokens.accept("PARALLELRUNLENGTH") => self.read_table(tokens)?,
            "SPACINGTABLE" if tokens.accept("TWOWIDTHS") => self.read_two_widths(tokens)?,
            "SPACINGTABLE" => self.unhonoured.push(format!("SPACINGTABLE {}", tokens.word()?)),
            "PROPERTY" => {
                let name = tokens.word()?;
                self.unhonoured.extend(name.starts_with("LEF5").then(|| name.to_owned()));
            }
            keyword @ ("ACCURRENTDENSITY" | "DCCURRENTDENSITY") => {
                self.unhonoured.push(keyword.to_owned());
                tokens.word()?;
                // A table is several statements, one of them a WIDTH that is not the layer's.
                if !tokens.is_at_number() {
                    tokens.skip_past("TABLEENTRIES")?;
                }
            }
            keyword if keyword.starts_with("ANTENNA") => {
                self.unhonoured.push("antenna ratios".to_owned())
            }
            keyword if NOT_RULES.contains(&keyword) => {}
            keyword => self.unhonoured.push(keyword.to_owned()),
        }
        tokens.skip_past(";")
    }

    /// Conditions that only narrow a rule are dropped, so it is kept in more places than it must.
    fn read_spacing(&mut self, tokens: &mut Tokens) -> Result<()> {
        let spacing = nm(tokens.size()?);
        match tokens.peek() {
            ";" => self.metal.spacing = self.metal.spacing.max(spacing),
            "ENDOFLINE" => {
                tokens.word()?;
                let width = nm(tokens.size()?);
                tokens.expect("WITHIN")?;
                self.metal.end_of_line.push(EndOfLine {
                    width,
                    spacing,
                    within: nm(tokens.size()?),
                });
            }
            "RANGE" => {
                tokens.word()?;
                match nm(tokens.size()?) {
                    least if least <= nm(self.width) && self.metal.spacing == 0 => {
                        self.metal.spacing = spacing
                    }
                    least => self.metal.wide_spacing.push(WideSpacing {
                        width: least - 1,
                        run: i64::MIN,
                        spacing,
                    }),
                }
                tokens.size()?;
                self.unhonoured
                    .extend(tokens.accept("INFLUENCE").then(|| "SPACING INFLUENCE".to_owned()));
            }
            "SAMENET" if spacing <= self.metal.spacing => {}
            "CENTERTOCENTER" if self.metal.spacing == 0 => {
                self.metal.spacing = (spacing - nm(self.width)).max(0)
            }
            condition => self.unhonoured.push(format!("SPACING {condition}")),
        }
        Ok(())
    }

    /// The first row and column hold for every width and run.
    fn read_table(&mut self, tokens: &mut Tokens) -> Result<()> {
        let mut runs = Vec::new();
        while tokens.is_at_number() {
            let run = nm(tokens.coordinate()?);
            runs.push(if runs.is_empty() { i64::MIN } else { run });
        }
        let mut first_row = true;
        while tokens.accept("WIDTH") {
            let width = nm(tokens.size()?);
            for &run in &runs {
                let spacing = nm(tokens.size()?);
                if first_row && run == i64::MIN {
                    self.metal.spacing = self.metal.spacing.max(spacing);
                }
                self.metal.wide_spacing.push(WideSpacing {
                    width: if first_row { -1 } else { width },
                    run,
                    spacing,
                });
            }
            first_row = false;
        }
        Ok(())
    }

    /// The first column is a wide shape beside a narrow one, which is what new wiring is.
    fn read_two_widths(&mut self, tokens: &mut Tokens) -> Result<()> {
        while tokens.accept("WIDTH") {
            let width = nm(tokens.size()?);
            let run = if tokens.accept("PRL") { nm(tokens.coordinate()?) } else { i64::MIN };
            let spacing = nm(tokens.size()?);
            if self.metal.spacing == 0 {
                self.metal.spacing = spacing;
            }
            self.metal.wide_spacing.push(WideSpacing { width, run, spacing });
            while tokens.is_at_number() {
                tokens.word()?;
            }
        }
        self.unhonoured.push("SPACINGTABLE TWOWIDTHS between two wide shapes".to_owned());
        Ok(())
    }
}
