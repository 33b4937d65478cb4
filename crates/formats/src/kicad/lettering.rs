//! Text on copper. A board stores no geometry for it, so it is covered with boxes that follow the
//! measures of KiCad's stroke font.

use std::collections::BTreeMap;

use tracelane_board::{MM, Point, Rect, Shape, Transform};

use super::Owner;
use super::drawing::Path;
use super::fields::field;
use super::font::Style;
use super::lexer::{flag, number_in, placement, point, position, size, size_in, string};
use crate::Result;
use crate::rings::filled;
use crate::sexpr::Node;

/// What `${NAME}` stands for.
pub(super) type Variables = BTreeMap<String, String>;

/// A variable may name another, this many deep.
const DEEPEST_VARIABLE: usize = 4;
const LONGEST_TEXT: usize = 1 << 16;

/// The variables that a board's own file defines.
pub(super) fn board_variables(root: Node, name: &str) -> Variables {
    let titles =
        [("TITLE", "title"), ("REVISION", "rev"), ("ISSUE_DATE", "date"), ("COMPANY", "company")];
    let title = |(name, keyword): (&str, _)| {
        Some((name.to_owned(), root.find("title_block")?.value(keyword)?.to_owned()))
    };
    let property = |list: Node| {
        Some((list.atom(0).ok()?.text().to_owned(), string(list.atom(1).ok()?).into()))
    };
    let comment =
        |list: Node| property(list).map(|(number, text)| (format!("COMMENT{number}"), text));
    let comments =
        root.all("title_block").flat_map(|block| block.all("comment")).filter_map(comment);
    // All digits are equally wide, and an output's name is likely to be longer than the input's.
    let named = [
        ("CURRENT_DATE", "0000-00-00".to_owned()),
        ("PROJECTNAME", format!("{name}.routed")),
        ("FILENAME", format!("{name}.routed.kicad_pcb")),
    ];
    let own = root.all("property").filter_map(property).chain(titles.into_iter().filter_map(title));
    named
        .into_iter()
        .map(|(name, text)| (name.to_owned(), text))
        .chain(own)
        .chain(comments)
        .chain(root.all("footprint").flat_map(fields_by_reference))
        .collect()
}

/// A part's fields, as other texts name them: `${U1:VALUE}`, or with the part's id.
fn fields_by_reference(part: Node) -> Vec<(String, String)> {
    let owners = [field(part, "Reference").map(Node::text), super::fields::id(part)];
    let fields = part.all("property").filter_map(|list| list.atom(0).ok().zip(list.atom(1).ok()));
    let named = fields.flat_map(|(name, text)| {
        let name = match name.text() {
            own @ ("Reference" | "Value") => own.to_uppercase(),
            own => own.to_owned(),
        };
        owners
            .into_iter()
            .flatten()
            .map(move |owner| (format!("{owner}:{name}"), string(text).into()))
    });
    named.collect()
}

/// Whether `node` is one of the things on copper that can have no net.
pub(super) fn is_netless(node: Node) -> bool {
    node.is_any(&["gr_text", "fp_text", "property", "table", "dimension", "barcode", "target"])
}

/// Shapes that cover a text, text box, table, dimension, target or barcode; none for anything else.
pub(super) fn cover(node: Node, owner: &Owner, variables: &Variables) -> Result<Vec<Shape>> {
    let mut shapes = Vec::new();
    match node.keyword() {
        "gr_text" => return cover_text(node, 0, owner, variables),
        "fp_text" | "property" if node.find("at").is_some() => {
            return cover_text(node, 1, owner, variables);
        }
        "gr_text_box" | "fp_text_box" | "table_cell" => {
            let corners = match node.find("start") {
                Some(start) => {
                    Rect::spanning(point(start)?, point(node.require("end")?)?).corners().to_vec()
                }
                None => Path::listed(node, &Transform::IDENTITY)?.points(),
            };
            let border = size_in(node.find("stroke").unwrap_or(node), "width")
                .unwrap_or_default()
                .unwrap_or(0);
            shapes.extend(overflow(node, &corners, owner, variables)?);
            shapes.extend(filled(
                corners.into_iter().map(|corner| owner.placement.apply(corner)).collect(),
                border / 2,
            ));
        }
        "table" | "dimension" => {
            let lines = node
                .all("border")
                .chain(node.all("separators"))
                .flat_map(|list| list.all("stroke"));
            let border =
                lines.filter_map(|stroke| size_in(stroke, "width").ok()?).max().unwrap_or(0);
            for part in node.all("cells").flat_map(Node::lists).chain(node.all("gr_text")) {
                shapes.extend(
                    cover(part, owner, variables)?.iter().map(|shape| shape.grown(border / 2)),
                );
            }
            shapes.extend(super::dimension::lines(node, &owner.placement)?);
        }
        "target" => {
            let [extent, pen] = ["size", "width"].map(|keyword| size_in(node, keyword));
            let reach = (extent?.unwrap_or(0) * if node.has_word("x") { 3 } else { 2 } / 2
                + pen?.unwrap_or(0))
                / 2;
            shapes.push(Shape::disc(position(node)?.0, reach));
        }
        "barcode" => {
            let ((at, degrees), extent) = (position(node)?, point(node.require("size")?)?);
            let label =
                size_in(node, "text_height")?.filter(|_| !flag(node, "hide", 0)).unwrap_or(0);
            let letters = node.value("text").map_or(0, |text| text.chars().count()) as i64;
            let margins = node.find("margins").map(point).transpose()?.unwrap_or_default();
            // A knockout has a margin of at least a tenth of the code.
            let least = if flag(node, "knockout", 0) {
                extent.x.abs().min(extent.y.abs()) / 10 + 1
            } else {
                0
            };
            let width = extent.x.abs().max(label * letters * 6 / 5) + 2 * margins.x.max(least);
            let height = extent.y.abs() + 4 * label + 2 * margins.y.max(least) + 2 * label.min(MM);
            let code = Shape::rounded_rect(width, height, 0);
            shapes.push(code.transformed(&placement(owner.placement.apply(at), degrees)));
        }
        _ => {}
    }
    Ok(shapes)
}

/// Covers the text that is the atom at `place` in `node`.
fn cover_text(
    node: Node,
    place: usize,
    owner: &Owner,
    variables: &Variables,
) -> Result<Vec<Shape>> {
    let effects = node.find("effects").unwrap_or(node);
    if flag(node, "hide", place + 1)
        || node.find("effects").is_some_and(|effects| flag(effects, "hide", 0))
    {
        return Ok(Vec::new());
    }
    let style = Style::read(node, effects)?;
    let (at, mut degrees) = position(node)?;
    // Text in an outline font comes with its shapes, in board coordinates.
    if let Some(cache) = node.find("render_cache") {
        let rings = cache
            .all("polygon")
            .map(|polygon| Ok(Path::listed(polygon, &Transform::IDENTITY)?.points()));
        let rings = rings.collect::<Result<Vec<_>>>()?;
        let Some(margin) = style.knockout_margin() else {
            return Ok(rings.into_iter().filter_map(|ring| filled(ring, 0)).collect());
        };
        let upright = Transform::rotation(degrees);
        let frame = Rect::around(rings.iter().flatten().map(|&corner| upright.apply(corner)));
        let frame = frame.map(|frame| Shape::Rect(frame.grown(margin)));
        return Ok(Vec::from_iter(
            frame.map(|frame| frame.transformed(&Transform::rotation(-degrees))),
        ));
    }
    let text = shown_text(node, place, owner, variables)?;
    let is_free = node.require("at")?.has_word("unlocked") || flag(node, "unlocked", place + 1);
    if owner.footprint.is_some() && !is_free {
        degrees = 90.0 - (90.0 - degrees).rem_euclid(180.0);
    }
    let mirror = if style.is_mirrored { Transform::MIRROR_X } else { Transform::IDENTITY };
    let to_board = mirror.then(&placement(owner.placement.apply(at), degrees));
    let boxes =
        style.boxes(&text).ok_or_else(|| node.error(crate::limits::past_length("this text")))?;
    Ok(boxes
        .into_iter()
        .filter_map(|rect| {
            filled(rect.corners().map(|corner| to_board.apply(corner)).to_vec(), style.pen / 2)
        })
        .collect())
}

/// A box round the text of a text box with these `corners`, which may not hold it all.
fn overflow(
    node: Node,
    corners: &[Point],
    owner: &Owner,
    variables: &Variables,
) -> Result<Option<Shape>> {
    let style = Style::read(node, node.find("effects").unwrap_or(node))?;
    let degrees = number_in(node, "angle")?.unwrap_or(0.0);
    let mirror = if style.is_mirrored { Transform::MIRROR_X } else { Transform::IDENTITY };
    let upright = Transform::rotation(degrees).then(&mirror);
    let margins =
        node.all("margins").flat_map(Node::atoms).map(size).collect::<Result<Vec<_>>>()?;
    let frame =
        Rect::around(corners.iter().map(|&corner| upright.apply(corner))).unwrap_or_default();
    let frame = frame.grown(-margins.into_iter().max().unwrap_or(0));
    let text = style.wrapped(&shown_text(node, 0, owner, variables)?, frame.width());
    let [across, down] = style.justify;
    let anchor =
        frame.min + Point::rounded(across * frame.width() as f64, down * frame.height() as f64);
    let boxes =
        style.boxes(&text).ok_or_else(|| node.error(crate::limits::past_length("this text")))?;
    let to_board = mirror.then(&Transform::rotation(-degrees)).then(&owner.placement);
    Ok(boxes
        .into_iter()
        .reduce(Rect::union)
        .map(|all| Shape::Rect(all.shifted(anchor).grown(style.pen)).transformed(&to_board)))
}

/// The atom at `place`, or after a `locked` there, with its variables filled in.
fn shown_text(node: Node, place: usize, owner: &Owner, variables: &Variables) -> Result<String> {
    let is_lock =
        node.atoms().nth(place).is_some_and(|atom| atom.text() == "locked" && !atom.is_quoted());
    let text = string(node.atom(place + usize::from(is_lock))?);
    let value = |name: &str| {
        if name == "LAYER" {
            return node.value("layer").map(str::to_owned);
        }
        let own = owner.footprint.and_then(|footprint| field(footprint, name));
        own.map(|atom| string(atom).into_owned()).or_else(|| variables.get(name).cloned())
    };
    expand(&text.replace("%R", "${REFERENCE}").replace("%V", "${VALUE}"), &value)
        .filter(|text| text.len() <= LONGEST_TEXT)
        .ok_or_else(|| node.error(format!("this text is past the limit of {LONGEST_TEXT} bytes")))
}

/// `text` with each `${NAME}` that has a `value` filled in; none if that adds too much.
pub(super) fn expand(text: &str, value: &dyn Fn(&str) -> Option<String>) -> Option<String> {
    let longest = text.len() + LONGEST_TEXT;
    (0..DEEPEST_VARIABLE).try_fold(text.to_owned(), |text, _| {
        let mut pieces = text.split("${");
        let mut expanded = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            match piece.split_once('}').and_then(|(name, rest)| Some(value(name)? + rest)) {
                Some(known) => expanded += &known,
                None => expanded.extend(["${", piece]),
            }
            if expanded.len() > longest {
                return None;
            }
        }
        Some(expanded)
    })
}
