//! An input, read and ready to route or check.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use tracelane_board::{Board, LayerId, NetId, Rect, Routing, Track, Via};
use tracelane_formats::sheet::{netlist, traces};
use tracelane_formats::specctra::{self, Dialect};
use tracelane_formats::{Source, Warnings, inspect, kicad, lefdef};

use crate::error::{Error, Result};
use crate::files::{Format, folder_of, has_extension};
use crate::monitor::Relay;
use crate::{Layout, Monitor, Options, Rules};

/// A board or chip, as its file describes it.
#[derive(Debug)]
pub struct Design {
    pub(crate) path: PathBuf,
    pub(crate) board: Board,
    pub(crate) origin: Origin,
    guides: Vec<Vec<(LayerId, Rect)>>,
    warnings: Vec<String>,
}

/// What it takes to write for the tool that a design came from.
#[derive(Debug)]
pub(crate) enum Origin {
    Netlist,
    Specctra(Dialect),
    KiCad(Box<kicad::Document>),
    Def(Source, lefdef::DefLayout),
}

impl Design {
    /// Reads a `.kicad_pcb` (with the `.kicad_pro` and `.kicad_dru` beside it), a `.dsn`, a `.def`
    /// (with every `.lef` beside it) or a `.csv` netlist.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::read_with(path.as_ref(), &[], None)
    }

    /// Reads a placed `.def` with these LEF files, and with route guides if there are any.
    pub fn read_chip(
        def: impl AsRef<Path>,
        lefs: &[PathBuf],
        guide: Option<&Path>,
    ) -> Result<Self> {
        Format::of(def.as_ref(), &[Format::Def])?;
        Self::read_with(def.as_ref(), lefs, guide)
    }

    pub(crate) fn read_with(path: &Path, lefs: &[PathBuf], guide: Option<&Path>) -> Result<Self> {
        if path.is_dir() {
            return Err(Error::about(
                path,
                "this is a folder; name a file, or route them all with `tracelane batch`",
            ));
        }
        let mut warnings = Warnings::new();
        let mut guides = Vec::new();
        let (board, origin) = match Format::of(path, &Format::INPUTS)? {
            Format::Dsn => {
                let (board, dialect) = specctra::read_dsn(&Source::open(path)?, &mut warnings)?;
                (board, Origin::Specctra(dialect))
            }
            Format::KiCad => {
                let beside = |extension| {
                    Some(path.with_extension(extension))
                        .filter(|path| path.exists())
                        .map(|path| Source::open(&path))
                        .transpose()
                };
                let files = kicad::Files {
                    board: Source::open_exact(path)?,
                    project: beside("kicad_pro")?,
                    custom_rules: beside("kicad_dru")?,
                };
                let (board, document) = kicad::read(files, &mut warnings)?;
                (board, Origin::KiCad(Box::new(document)))
            }
            Format::Def => {
                let def = Source::open_exact(path)?;
                let (board, layout) =
                    lefdef::read_def(&def, &libraries(path, lefs)?, &mut warnings)?;
                if let Some(guide) = guide {
                    guides = lefdef::read_guide(&Source::open(guide)?, &layout, &board)?;
                }
                (board, Origin::Def(def, layout))
            }
            _ => (netlist::read(&Source::open(path)?, &mut warnings)?, Origin::Netlist),
        };
        if board.technology.is_none() {
            inspect(&board, &path.display().to_string(), &mut warnings)?;
        }
        let warnings = warnings.iter().map(ToString::to_string).collect();
        Ok(Self { path: path.to_owned(), board, origin, guides, warnings })
    }

    /// What its user should know: defaults that applied, rules that are not honoured, and the like.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Replaces design rules for every net.
    pub fn set_rules(&mut self, rules: &Rules) -> Result<()> {
        rules.apply(&mut self.board).map_err(|cause| Error::about(&self.path, cause))
    }

    /// Routes it. The new copper has passed the exact check; what could not be made is reported.
    pub fn route(&self, options: &Options) -> Result<Layout<'_>> {
        self.route_with(options, &())
    }

    /// Like [`Design::route`], with a `monitor` that follows the run and may cancel it. A cancelled
    /// run still gives its best legal result.
    pub fn route_with(&self, options: &Options, monitor: &dyn Monitor) -> Result<Layout<'_>> {
        self.route_observed(options, &Relay(monitor))
    }

    pub(crate) fn route_observed(
        &self,
        options: &Options,
        observer: &dyn tracelane_router::Observer,
    ) -> Result<Layout<'_>> {
        let started = Instant::now();
        let (board, settings) = self.prepared(options)?;
        let outcome = tracelane_router::route(&board, &settings, observer);
        Ok(Layout::routed(self, board, &settings, outcome, started))
    }

    pub(crate) fn has_nets(&self) -> bool {
        self.board.pads.iter().any(|pad| pad.net.is_some())
    }

    /// The board that a run with `options` starts from, and the router's settings for it.
    pub(crate) fn prepared(
        &self,
        options: &Options,
    ) -> Result<(Cow<'_, Board>, tracelane_router::Options)> {
        if !self.has_nets() {
            return Err(Error::about(&self.path, "there is nothing to route: no pad is on a net"));
        }
        let mut settings =
            options.for_router(self).map_err(|cause| Error::about(&self.path, cause))?;
        settings.guides.clone_from(&self.guides);
        let mut board = Cow::Borrowed(&self.board);
        if options.reroute {
            let chosen: Option<HashSet<NetId>> =
                settings.nets.as_ref().map(|nets| nets.iter().copied().collect());
            let stays = |net: Option<NetId>| {
                net.is_none_or(|net| chosen.as_ref().is_some_and(|chosen| !chosen.contains(&net)))
            };
            let existing = &mut board.to_mut().existing;
            existing.tracks.retain(|track| track.locked || stays(track.net));
            existing.vias.retain(|via| via.locked || stays(via.net));
        }
        Ok((board, settings))
    }

    /// Checks the copper that it has against its rules and its nets.
    pub fn check(&self) -> Layout<'_> {
        Layout::checked(self, Cow::Borrowed(&self.board), Routing::default(), Instant::now())
    }

    /// Checks it as it would be with the `.ses` or trace `.csv` at `routes` in place of its
    /// unlocked copper.
    pub fn check_routes(&self, routes: impl AsRef<Path>) -> Result<Layout<'_>> {
        let (started, path) = (Instant::now(), routes.as_ref());
        let mut board = self.board.clone();
        let mut routing = match Format::of(path, &[Format::Ses, Format::Csv])? {
            Format::Ses => specctra::read_ses(&Source::open(path)?, &mut board, &self.dialect())?,
            _ => {
                board.existing.tracks.retain(|track| track.locked);
                board.existing.vias.retain(|via| via.locked);
                traces::read(&Source::open(path)?, &mut board)?
            }
        };
        // Copper that the file only repeats is still the design's own.
        let own = &self.board.existing;
        keep_repeated(&own.tracks, &mut routing.tracks, &mut board.existing.tracks, |track| {
            Track { locked: false, ..track }
        });
        keep_repeated(&own.vias, &mut routing.vias, &mut board.existing.vias, |via| Via {
            locked: false,
            ..via
        });
        Ok(Layout::checked(self, Cow::Owned(board), routing, started))
    }

    pub(crate) fn dialect(&self) -> Cow<'_, Dialect> {
        match &self.origin {
            Origin::Specctra(dialect) => Cow::Borrowed(dialect),
            _ => Cow::default(),
        }
    }

    /// The formats that its layouts can be written in; first, the one that its own tool reads.
    pub(crate) fn outputs(&self) -> &'static [Format] {
        match self.origin {
            Origin::Netlist => &[Format::Csv, Format::Svg, Format::Ses],
            Origin::Specctra(_) => &[Format::Ses, Format::Svg, Format::Csv],
            Origin::KiCad(_) => &[Format::KiCad, Format::Svg, Format::Csv, Format::Ses],
            Origin::Def(..) => &[Format::Def, Format::Svg, Format::Csv],
        }
    }
}

/// Moves what is also in `own` from `new` to `kept`, unless it is there already.
fn keep_repeated<T: Copy + Eq + std::hash::Hash>(
    own: &[T],
    new: &mut Vec<T>,
    kept: &mut Vec<T>,
    unlocked: impl Fn(T) -> T,
) {
    let set = |items: &[T]| items.iter().map(|&item| unlocked(item)).collect::<HashSet<T>>();
    let (own, already) = (set(own), set(kept));
    kept.extend(
        new.extract_if(.., |item| own.contains(&unlocked(*item)))
            .filter(|&item| !already.contains(&unlocked(item))),
    );
}

/// The other files that the design at `path` is read with, if they exist. A chip takes `lefs` or,
/// with none named, the LEF files beside it.
pub(crate) fn companions(path: &Path, lefs: &[PathBuf]) -> Vec<PathBuf> {
    match Format::of(path, &Format::INPUTS) {
        Ok(Format::KiCad) => {
            ["kicad_pro", "kicad_dru"].map(|extension| path.with_extension(extension)).to_vec()
        }
        Ok(Format::Def) if lefs.is_empty() => {
            let beside = folder_of(path)
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path());
            let mut lefs: Vec<_> = beside
                .filter(|path| has_extension(path, "lef") || has_extension(path, "tlef"))
                .collect();
            lefs.sort();
            lefs
        }
        Ok(Format::Def) => lefs.to_vec(),
        _ => Vec::new(),
    }
}

fn libraries(def: &Path, named: &[PathBuf]) -> Result<Vec<Source>> {
    let paths = companions(def, named);
    if paths.is_empty() {
        return Err(Error::about(
            def,
            "a design needs its LEF files: name each with --lef, or put them beside it",
        ));
    }
    paths.iter().map(|path| Ok(Source::open(path)?)).collect()
}
