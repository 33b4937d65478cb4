//! What a designer has told KiCad's rule check to pass over: kinds of fault that it ignores, and
//! single faults that are excluded.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;
use tracelane_board::{Board, PadId, PartId, Point, Routing};
use uuid::Uuid;

use super::Document;
use super::copper::Copper;
use super::fields::id;
use super::lexer::{self, string};
use crate::Result;

/// The waivers of a project. Kinds go by KiCad's names, such as `hole_clearance`.
#[derive(Clone, Debug, Default)]
pub struct Waivers {
    /// The kinds whose severity is `ignore`.
    pub ignored: BTreeSet<String>,
    /// The single faults.
    pub exclusions: Vec<Exclusion>,
}

/// One fault that is excluded.
#[derive(Clone, Debug, Default)]
pub struct Exclusion {
    /// Its kind.
    pub kind: String,
    /// Where its marker stands.
    pub place: Point,
    /// The tracks and vias that it names.
    pub copper: Routing,
    /// The pads that it names. Those that share a number in their part count as one.
    pub pads: Vec<Vec<PadId>>,
    /// Whether it names something else too, such as a zone or a drawing.
    pub names_more: bool,
}

impl Waivers {
    /// Reads those of the project of `document`, whose board is `board`. Two pads whose missing
    /// connection is excluded become joined, as by a wire link.
    pub fn read(document: &Document, board: &mut Board) -> Result<Self> {
        // The reader has refused a project that is no JSON.
        let project =
            document.files.project.as_ref().map(|project| serde_json::from_str(project.text()));
        let project: Value = project.and_then(std::result::Result::ok).unwrap_or_default();
        let settings = &project["board"]["design_settings"];
        let severities = settings["rule_severities"].as_object().into_iter().flatten();
        let ignored =
            severities.filter(|(_, severity)| *severity == "ignore").map(|(kind, _)| kind.clone());
        // KiCad 8 added a comment to each.
        let markers = settings["drc_exclusions"].as_array().into_iter().flatten();
        let markers: Vec<&str> =
            markers.filter_map(|entry| entry.as_str().or(entry[0].as_str())).collect();
        let mut waivers = Self { ignored: ignored.collect(), exclusions: Vec::new() };
        if markers.is_empty() {
            return Ok(waivers);
        }
        let pads = pads_by_id(document, board)?;
        let copper = document
            .copper
            .ids
            .iter()
            .filter_map(|(id, copper)| Some((Uuid::try_parse(id).ok()?, *copper)));
        let copper: HashMap<Uuid, Copper> = copper.collect();
        waivers
            .exclusions
            .extend(markers.into_iter().filter_map(|marker| Exclusion::of(marker, &copper, &pads)));
        for exclusion in waivers.exclusions.iter().filter(|one| one.kind == "unconnected_items") {
            if let [first, second] = &exclusion.pads[..] {
                first.iter().zip(second).for_each(|(&a, &b)| join(board, a, b));
            }
        }
        Ok(waivers)
    }
}

impl Exclusion {
    /// A marker is its kind, x and y in nanometres, and ids among other fields, parted by `|`.
    fn of(
        marker: &str,
        copper: &HashMap<Uuid, Copper>,
        pads: &HashMap<Uuid, Vec<PadId>>,
    ) -> Option<Self> {
        let mut fields = marker.split('|');
        let kind = fields.next()?.to_owned();
        let mut coordinate = || fields.next()?.parse::<i32>().ok();
        let place = Point::new(coordinate()?.into(), coordinate()?.into());
        let mut exclusion = Self { kind, place, ..Self::default() };
        for id in fields.filter_map(|field| Uuid::try_parse(field).ok()).filter(|id| !id.is_nil()) {
            match (copper.get(&id), pads.get(&id)) {
                (Some(copper), _) => copper.add_to(&mut exclusion.copper),
                (None, Some(pads)) => exclusion.pads.push(pads.clone()),
                (None, None) => exclusion.names_more = true,
            }
        }
        Some(exclusion)
    }
}

fn pads_by_id(document: &Document, board: &Board) -> Result<HashMap<Uuid, Vec<PadId>>> {
    let mut by_name: HashMap<(Option<PartId>, &str), Vec<PadId>> = HashMap::new();
    for (pad, id) in board.pads.iter().zip(0..) {
        by_name.entry((pad.part, &pad.name)).or_default().push(PadId(id));
    }
    let tree = lexer::parse(&document.files.board, &mut Vec::new())?;
    let footprints = tree.root().lists().filter(|list| list.is_any(&["footprint", "module"]));
    let mut by_id = HashMap::new();
    for ((footprint, part), number) in footprints.zip(&board.parts).zip(0..) {
        for pad in footprint.all("pad") {
            let name = format!("{}.{}", part.reference, string(pad.atom(0)?));
            let pads = by_name.get(&(Some(PartId(number)), name.as_str())).cloned();
            by_id.extend(id(pad).and_then(|id| Uuid::try_parse(id).ok()).zip(pads));
        }
    }
    Ok(by_id)
}

fn join(board: &mut Board, a: PadId, b: PadId) {
    let [kept, gone] = [a, b].map(|pad| *board.pads[pad.index()].jumper.get_or_insert(pad.0));
    board
        .pads
        .iter_mut()
        .filter(|pad| pad.jumper == Some(gone))
        .for_each(|pad| pad.jumper = Some(kept));
}
