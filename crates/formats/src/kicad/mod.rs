//! KiCad boards, from the format before KiCad 4 to KiCad 10, with their project and rule files.

mod additions;
mod attachments;
mod backdrill;
mod copper;
mod dimension;
mod drawing;
mod fields;
mod fills;
mod font;
mod footprint;
mod graphic;
mod lettering;
mod lexer;
mod mask;
mod outline;
mod pad;
mod padshape;
mod part_zones;
mod project;
mod ring_lists;
mod rules;
mod spelling;
mod stackup;
mod tables;
mod teardrops;
mod ties;
mod waivers;
mod writer;
mod zone;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use tracelane_board::{Board, LayerId, PadId, Point, StoredFills, StoredPiece, Transform};

pub use fills::Fill;
pub use waivers::{Exclusion, Waivers};

use crate::rings::CornerCount;
use crate::sexpr::Node;
use crate::{Result, Source, Warnings};

/// KiCad 10's version, the newest that this reader knows.
const NEWEST_VERSION: f64 = 20260206.0;
/// The last version that KiCad 9 reads. A later board is checked by KiCad 10, whose rules differ.
const LAST_OF_NINE: u32 = 20241229;

/// A piece of the text, and what replaces it.
type Edit = (Range<usize>, String);

/// A board's files as they were read, and where the copper stands in them.
#[derive(Clone, Debug)]
pub struct Document {
    files: Files,
    version: u32,
    /// Where the last parenthesis is.
    end: usize,
    copper: attachments::StoredCopper,
    zones: Vec<fills::StoredZone>,
    /// The board's pours from this place on are those of footprints.
    first_part_pour: usize,
    ring_lists: Vec<ring_lists::RingList>,
    /// Whether a rule that is not honoured might shape a fill, so that KiCad must make them.
    leaves_fills_in_doubt: bool,
    /// For each pad, the edit that makes it ask for teardrops.
    teardrop_switches: Vec<(PadId, Edit)>,
    net_codes: Vec<Option<u32>>,
    expects_partial_vias: bool,
}

/// A board's file, and those beside it that hold its rules.
#[derive(Clone, Debug)]
pub struct Files {
    /// The `.kicad_pcb`.
    pub board: Source,
    /// The `.kicad_pro`.
    pub project: Option<Source>,
    /// The `.kicad_dru`.
    pub custom_rules: Option<Source>,
}

/// Reads a board. The document is what it takes to write the same file with other copper.
pub fn read(files: Files, warnings: &mut Warnings) -> Result<(Board, Document)> {
    read_for(files, false, warnings)
}

/// The same for a run that may add blind, buried or micro vias, if it `expects_partial_vias`.
fn read_for(
    files: Files,
    expects_partial_vias: bool,
    warnings: &mut Warnings,
) -> Result<(Board, Document)> {
    let tree = lexer::parse(&files.board, warnings)?;
    let root = tree.root();
    if !root.is("kicad_pcb") {
        return Err(root.error(format!(
            "expected a KiCad board, which begins `(kicad_pcb`, found `({}`",
            root.keyword()
        )));
    }
    let version = root.require("version")?.atom(0)?;
    if version.number()? > NEWEST_VERSION {
        warnings.push(
            version.error("this board is newer than KiCad 10; what is new in it may be missed"),
        );
    }
    spelling::warn_of_slips(root, warnings);
    let mut board = Board { name: files.board.stem(), ..Board::default() };
    let layers = tables::Layers::read(root, &mut board)?;
    let nets = tables::Nets::read(root, &mut board)?;
    let mut project = project::Project::read(root, &files, &board, warnings)?;
    project.has_micro_vias |= expects_partial_vias;
    board.stated_stackup = Some(stackup::read(root, board.layers.len())?);
    let variables = std::mem::take(&mut project.variables);
    let mut reader = Reader {
        layers,
        nets,
        board,
        variables,
        edges: Vec::new(),
        edge_width: 0,
        version: version.number()? as u32,
        openings: mask::Openings::default(),
        zones: Vec::new(),
        teardrop_switches: Vec::new(),
        areas: Vec::new(),
        ring_lists: Vec::new(),
        stored_pieces: Vec::new(),
        hatch_origins: BTreeMap::new(),
        corners: CornerCount::default(),
    };
    reader.variables.extend(lettering::board_variables(root, &files.board.stem()));
    reader.hatch_origins = reader
        .read_hatch_origins(root.all("setup").flat_map(|setup| setup.all("zone_defaults")))?;
    let mut inventory = rules::Inventory::new(root);
    let mut first_part_pour = 0;
    // What a text or a pad keeps a pour from depends on the pours, so they come first.
    for node in root.all("zone").chain(root.lists().filter(|node| !node.is("zone"))) {
        match node.keyword() {
            "footprint" | "module" => reader.read_footprint(node, &mut inventory)?,
            "segment" | "arc" | "via" | "generated" => {}
            keyword => {
                let before = rules::Counts::of(&reader.board);
                if keyword == "zone" {
                    reader.read_zone(node)?;
                    first_part_pour = reader.board.pours.len();
                } else {
                    reader.read_graphic(node, &Owner::BOARD)?;
                }
                inventory.add(node, None, before, &reader.board);
            }
        }
    }
    reader.close_outline(&files.board, warnings);
    let pending =
        reader.read_rules(root, inventory, &project, files.custom_rules.as_ref(), warnings)?;
    reader.board.list_area_vias();
    reader.rank_pours();
    reader.guard_net_ties();
    let copper = reader.read_stored_copper(root)?;
    reader.tag_grouped_copper(&copper.ids, &pending.groups);
    reader.add_mask(root, &project, warnings)?;
    reader.board.stored_fills = Arc::new(StoredFills {
        pieces: reader.stored_pieces,
        rings: reader.ring_lists.iter().map(|list| (list.at, list.listed)).collect(),
    });

    let (end, net_codes) = (root.span().end - 1, reader.nets.codes);
    let board = reader.board;
    Ok((
        board,
        Document {
            files,
            version: reader.version,
            end,
            copper,
            zones: reader.zones,
            first_part_pour,
            ring_lists: reader.ring_lists,
            leaves_fills_in_doubt: pending.leaves_fills_in_doubt,
            teardrop_switches: reader.teardrop_switches,
            net_codes,
            expects_partial_vias,
        },
    ))
}

/// A file on its way to becoming a board.
struct Reader {
    layers: tables::Layers,
    nets: tables::Nets,
    board: Board,
    variables: lettering::Variables,
    version: u32,
    openings: mask::Openings,
    zones: Vec<fills::StoredZone>,
    teardrop_switches: Vec<(PadId, Edit)>,
    edges: Vec<drawing::Path>,
    /// The width of the widest of them.
    edge_width: tracelane_board::Nm,
    areas: Vec<rules::NamedArea>,
    ring_lists: Vec<ring_lists::RingList>,
    stored_pieces: Vec<StoredPiece>,
    /// By layer: where the board starts its hatches.
    hatch_origins: BTreeMap<LayerId, Point>,
    corners: CornerCount,
}

impl Reader {
    fn is_ten(&self) -> bool {
        self.version > LAST_OF_NINE
    }
}

/// What a graphic belongs to: the board, or a footprint.
struct Owner<'a> {
    footprint: Option<Node<'a>>,
    /// From the owner's coordinates to the board's.
    placement: Transform,
}

impl Owner<'_> {
    const BOARD: Self = Self { footprint: None, placement: Transform::IDENTITY };

    fn allows_mask_bridges(&self) -> bool {
        self.footprint
            .and_then(|part| part.find("attr"))
            .is_some_and(|attr| attr.has_word("allow_soldermask_bridges"))
    }
}
