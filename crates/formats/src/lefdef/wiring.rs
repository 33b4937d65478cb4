//! The wiring that a DEF file already has. That of special nets is fixed metal; that of other nets
//! is existing tracks and vias.

use tracelane_board::{LayerId, NetId, Obstacle, Point, Rect, Tags, Track, Via};

use super::design::Reader;
use super::figures::{Figure, Level, Orientation, nm, nm_rect, wire_rect};
use super::tokens::Pm;
use crate::Result;

/// Whose wiring is being read, and of what sort.
#[derive(Clone, Copy)]
pub(super) struct Wiring<'a> {
    pub net: NetId,
    pub special: bool,
    pub locked: bool,
    /// The non-default rule that sets its widths.
    pub rule: Option<&'a str>,
}

impl Wiring<'_> {
    pub const STATUSES: [&'static str; 4] = ["ROUTED", "FIXED", "COVER", "NOSHIELD"];
}

/// Where a path has got to.
struct PathState<'a> {
    wiring: Wiring<'a>,
    /// The rule up to the next via, which a taper changes.
    rule: Option<&'a str>,
    layer: LayerId,
    /// That of a special net; others have their rule's or their layer's.
    width: Pm,
    at: Point,
    extension: Option<Pm>,
    has_slanted: bool,
}

impl<'a> Reader<'a> {
    /// Reads the paths after `+ ROUTED` or its like, and says whether a reroute may replace them.
    pub fn read_wiring(&mut self, wiring: Wiring<'a>) -> Result<bool> {
        // A special net's status may stand before a lone shape.
        if wiring.special && self.tokens.peek() == "+" {
            return Ok(false);
        }
        let (tracks, vias) = (self.board.existing.tracks.len(), self.board.existing.vias.len());
        let mut locked = wiring.locked;
        loop {
            let mut path = self.start_path(wiring)?;
            self.read_path(&mut path)?;
            // Slanting wires are fixed metal, so the text that holds them must stay.
            locked |= path.has_slanted;
            if !self.tokens.accept("NEW") {
                break;
            }
        }
        self.board.existing.tracks[tracks..].iter_mut().for_each(|track| track.locked = locked);
        self.board.existing.vias[vias..].iter_mut().for_each(|via| via.locked = locked);
        Ok(!locked)
    }

    fn start_path(&mut self, wiring: Wiring<'a>) -> Result<PathState<'a>> {
        let tokens = &mut self.tokens;
        let layer = self.library.stack.metal(tokens)?;
        let width = if wiring.special { tokens.size()? } else { 0 };
        let mut rule = wiring.rule;
        while tokens.peek() != "(" {
            if wiring.special {
                tokens.expect("+")?;
            }
            match &*tokens.keyword()? {
                "TAPER" => rule = None,
                "TAPERRULE" => rule = Some(self.library.rule(tokens)?),
                "SHAPE" | "MASK" => tokens.skip_values(1)?,
                "STYLE" => {
                    self.library.omitted.unhonoured("STYLE");
                    tokens.number()?;
                }
                _ => return Err(tokens.unexpected("a point")),
            }
        }
        let (at, extension) = tokens.next_point(None)?;
        Ok(PathState { wiring, rule, layer, width, at, extension, has_slanted: false })
    }

    fn read_path(&mut self, path: &mut PathState) -> Result<()> {
        loop {
            let mut ahead = self.tokens;
            match &*ahead.keyword()? {
                "NEW" | "+" | ";" => return Ok(()),
                "-" | "END" => return Err(ahead.unexpected("`;`")),
                keyword if Wiring::STATUSES.contains(&keyword) => return Ok(()),
                "(" => self.read_wire(path)?,
                "MASK" => self.tokens.skip_mask()?,
                "VIRTUAL" => {
                    self.tokens = ahead;
                    (path.at, path.extension) = self.tokens.next_point(Some(path.at))?;
                }
                "RECT" => {
                    self.tokens = ahead;
                    self.tokens.expect("(")?;
                    let rect = self.tokens.rect()?.shifted(path.at);
                    self.tokens.expect(")")?;
                    self.add_metal(path, rect);
                }
                _ => self.read_path_via(path)?,
            }
            self.library.count(1, &self.tokens)?;
        }
    }

    fn read_wire(&mut self, path: &mut PathState) -> Result<()> {
        let (to, mut extension) = self.tokens.next_point(Some(path.at))?;
        let special = path.wiring.special;
        let by_rule = path.rule.and_then(|name| self.library.rules.get(name)?.width_on(path.layer));
        let by_layer = self.library.stack.routing[path.layer.index()].width;
        let width = if special { path.width } else { by_rule.unwrap_or(by_layer) };
        // A special wire ends flush, except where it turns a corner.
        if special && self.tokens.peek() == "(" {
            extension = extension.or(Some(width / 2));
        }
        let extensions = [path.extension, extension]
            .map(|given| given.unwrap_or(if special { 0 } else { width / 2 }));
        if to.x != path.at.x && to.y != path.at.y {
            self.add_slanting_wire(path, to, width)?;
        } else {
            self.add_metal(path, wire_rect([path.at, to], width, extensions));
        }
        (path.at, path.extension) = (to, extension);
        Ok(())
    }

    /// Two staircases of squares: one within the wire conducts, and one round it keeps others away.
    fn add_slanting_wire(&mut self, path: &mut PathState, to: Point, width: Pm) -> Result<()> {
        let line = Rect::spanning(path.at, to);
        let steps = line.width().max(line.height()) / (width / 2).max(1) + 1;
        self.library.count(2 * steps as usize, &self.tokens)?;
        for step in (0..=steps).filter(|_| width > 0) {
            let centre = Rect::at(path.at.towards(to, step as f64 / steps as f64));
            for (reach, tags) in [(width / 3, Tags::NONE), (width * 3 / 4, Tags::NOT_JOINING)] {
                let square = Figure::new(Level::Metal(path.layer), centre.grown(reach));
                let square = square.conductor(Some(path.wiring.net));
                self.board.obstacles.extend(square.map(|square| Obstacle { tags, ..square }));
            }
        }
        self.library.omitted.unhonoured("the rules within a net that has slanting wires");
        path.has_slanted = true;
        Ok(())
    }

    fn add_metal(&mut self, path: &PathState, rect: Rect) {
        let (net, figure) = (Some(path.wiring.net), Figure::new(Level::Metal(path.layer), rect));
        self.technology.inner_rects.extend(figure.roundings());
        if rect.width() == 0 || rect.height() == 0 {
        } else if path.wiring.special {
            self.board.obstacles.extend(figure.conductor(net));
        } else {
            self.board.existing.tracks.push(Track::filling(nm_rect(rect), net, path.layer));
        }
    }

    fn read_turned_via(&mut self) -> Result<(usize, Orientation)> {
        let via = self.library.via(&mut self.tokens)?;
        self.tokens.skip_mask()?;
        let turned = Orientation::named(self.tokens.peek()).is_some();
        Ok((via, if turned { self.tokens.orientation()? } else { Orientation::default() }))
    }

    fn read_path_via(&mut self, path: &mut PathState) -> Result<()> {
        let (via, orientation) = self.read_turned_via()?;
        for offset in self.tokens.repeats()? {
            let at = path.at + offset;
            if path.wiring.special {
                self.add_special_via(path.wiring.net, via, orientation, at)?;
            } else {
                self.library.count(self.library.vias[via].figures.len() + 1, &self.tokens)?;
                let (style, at) = (self.style_of(via, orientation), Point::new(nm(at.x), nm(at.y)));
                self.board.existing.vias.push(Via {
                    net: Some(path.wiring.net),
                    at,
                    style,
                    locked: false,
                });
            }
        }
        // The path goes on at the via's other end.
        let other_end =
            self.library.vias[via].figures.iter().find_map(|figure| match figure.level {
                Level::Metal(layer) if layer != path.layer => Some(layer),
                _ => None,
            });
        (path.layer, path.extension, path.rule) =
            (other_end.unwrap_or(path.layer), None, path.wiring.rule);
        Ok(())
    }

    fn add_special_via(
        &mut self,
        net: NetId,
        via: usize,
        orientation: Orientation,
        at: Point,
    ) -> Result<()> {
        self.library.count(self.library.vias[via].figures.len() + 1, &self.tokens)?;
        let placed =
            self.library.vias[via].figures.iter().map(|figure| figure.placed(orientation, at));
        self.technology.inner_rects.extend(placed.clone().filter_map(Figure::roundings));
        self.board.obstacles.extend(placed.filter_map(|figure| figure.conductor(Some(net))));
        Ok(())
    }

    /// Reads a special net's `+ RECT`, `+ POLYGON` or `+ VIA`.
    pub fn read_special_shape(&mut self, net: NetId, keyword: &str) -> Result<()> {
        if keyword == "VIA" {
            let (via, orientation) = self.read_turned_via()?;
            return self
                .tokens
                .points()?
                .into_iter()
                .try_for_each(|at| self.add_special_via(net, via, orientation, at));
        }
        let level = self.library.stack.level(&mut self.tokens)?;
        self.tokens.skip_mask()?;
        let rects = self.tokens.rects(keyword)?;
        self.library.count(rects.len(), &self.tokens)?;
        let figures = rects.into_iter().map(|rect| Figure::new(level, rect));
        self.technology.inner_rects.extend(figures.clone().filter_map(Figure::roundings));
        self.board.obstacles.extend(figures.filter_map(|figure| figure.conductor(Some(net))));
        Ok(())
    }
}
