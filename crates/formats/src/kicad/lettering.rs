//! Text on copper. A board stores no geometry for it, so it is covered with boxes that follow the
//! measures of KiCad's stroke font.

use std::collections::BTreeMap;

use tracelane_board::{MM, Nm, Point, Rect, Shape, Transform};

use super::Owner;
use super::drawing::Path;
use super::footprint::field;
use super::lexer::{flag, placement, point, position, size_in, string};
use crate::Result;
use crate::rings::{filled, strokes};
use crate::sexpr::Node;

/// What `${NAME}` stands for.
pub(super) type Variables = BTreeMap<String, String>;

/// The height of a capital, in the font's units, which all measures below are in.
const EM: f64 = 21.0;
const LINE_PITCH: f64 = 33.81;
/// The first baseline of text that is justified to the top, the middle and the bottom.
const BASELINES: [f64; 3] = [22.0, 9.72, -2.57];
/// The blank on either side of a letter is at least this wide.
const SIDE_BEARING: f64 = 2.0;
/// Covers what differs between KiCad's versions.
const SLACK: f64 = 0.5;
/// How far the pen moves for each character from space to tilde.
#[rustfmt::skip]
const ADVANCES: [u8; 95] = [
    16, 10, 16, 21, 20, 24, 26, 10, 14, 14, 16, 26, 10, 26, 10, 22, 20, 20, 20, 20, 20, 20, 20, 20,
    20, 20, 10, 10, 26, 26, 26, 18, 27, 18, 21, 21, 21, 19, 18, 21, 22, 10, 16, 21, 17, 24, 22, 22,
    21, 22, 21, 20, 16, 22, 18, 24, 20, 18, 20, 14, 14, 14, 12, 16, 8, 19, 19, 18, 19, 18, 12, 19,
    19, 10, 10, 17, 11, 28, 19, 19, 19, 19, 13, 17, 12, 19, 16, 22, 17, 16, 17, 14, 20, 14, 15,
];
/// The most that any other character advances by.
const OTHER_ADVANCE: f64 = 36.0;
const LONGEST_TEXT: usize = 1 << 16;

/// The variables that a board's own file defines.
pub(super) fn board_variables(root: Node) -> Variables {
    let titles =
        [("TITLE", "title"), ("REVISION", "rev"), ("ISSUE_DATE", "date"), ("COMPANY", "company")];
    let title = |(name, keyword): (&str, _)| {
        Some((name.to_owned(), root.find("title_block")?.value(keyword)?.to_owned()))
    };
    let property = |list: Node| {
        Some((list.atom(0).ok()?.text().to_owned(), string(list.atom(1).ok()?).into()))
    };
    root.all("property").filter_map(property).chain(titles.into_iter().filter_map(title)).collect()
}

/// Shapes that cover a text, text box, table, dimension or barcode; none for anything else.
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
            shapes.extend(filled(
                corners.into_iter().map(|corner| owner.placement.apply(corner)).collect(),
                border / 2,
            ));
        }
        "table" | "dimension" => {
            for part in node.all("cells").flat_map(Node::lists).chain(node.all("gr_text")) {
                shapes.extend(cover(part, owner, variables)?);
            }
            let radius = size_in(node.find("style").unwrap_or(node), "thickness")?
                .or(size_in(node, "width")?)
                .unwrap_or(0)
                / 2;
            for line in node.lists().filter(|line| line.find("pts").is_some()) {
                shapes.extend(strokes(&Path::listed(line, &owner.placement)?.points(), radius));
            }
        }
        "barcode" => {
            let ((at, degrees), extent) = (position(node)?, point(node.require("size")?)?);
            let label = size_in(node, "text_height")?.unwrap_or(0) * 4;
            let code = Shape::rounded_rect(extent.x.abs(), extent.y.abs() + label, 0);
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
    // Text in an outline font comes with its shapes, in board coordinates.
    if let Some(cache) = node.find("render_cache") {
        let rings = cache
            .all("polygon")
            .map(|polygon| Ok(Path::listed(polygon, &Transform::IDENTITY)?.points()));
        return Ok(rings
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .filter_map(|ring| filled(ring, 0))
            .collect());
    }
    let place = place
        + usize::from(
            node.atoms()
                .nth(place)
                .is_some_and(|atom| atom.text() == "locked" && !atom.is_quoted()),
        );
    let text = expand(&string(node.atom(place)?), owner, variables);
    if text.len() > LONGEST_TEXT {
        return Err(node.error(format!("this text is past the limit of {LONGEST_TEXT} bytes")));
    }
    let style = Style::read(node, effects)?;
    let (at, mut degrees) = position(node)?;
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

fn expand(text: &str, owner: &Owner, variables: &Variables) -> String {
    let value = |name: &str| {
        let own = owner.footprint.and_then(|footprint| field(footprint, name));
        own.map(|atom| string(atom).into_owned()).or_else(|| variables.get(name).cloned())
    };
    let text = text.replace("%R", "${REFERENCE}").replace("%V", "${VALUE}");
    let mut pieces = text.split("${");
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let variable = piece.split_once('}').filter(|_| expanded.len() <= LONGEST_TEXT);
        match variable.and_then(|(name, rest)| Some(value(name)? + rest)) {
            Some(known) => expanded += &known,
            None => expanded.extend(["${", piece]),
        }
    }
    expanded
}

struct Style {
    /// Nanometres in one of the font's units, across and up.
    scale: [f64; 2],
    pen: Nm,
    /// 0 for left or top, a half for the middle, 1 for right or bottom.
    justify: [f64; 2],
    is_mirrored: bool,
    is_italic: bool,
    is_knockout: bool,
}

/// The ink of some characters, in the font's units from the start of their baseline.
#[derive(Clone, Copy)]
struct Ink {
    left: f64,
    right: f64,
    rise: f64,
    drop: f64,
}

impl Style {
    fn read(node: Node, effects: Node) -> Result<Self> {
        let font = effects.find("font").unwrap_or(effects);
        let size = font.find("size").map_or(Ok(Point::new(MM * 3 / 2, MM * 3 / 2)), point)?;
        let (height, width) = (size.x.abs(), size.y.abs());
        let usual_pen = width / if flag(font, "bold", 0) { 5 } else { 8 };
        let has = |word| effects.find("justify").is_some_and(|justify| justify.has_word(word));
        let share = |low, high| {
            if has(low) {
                0.0
            } else if has(high) {
                1.0
            } else {
                0.5
            }
        };
        Ok(Self {
            scale: [width as f64 / EM, height as f64 / EM],
            pen: super::lexer::override_in(font, "thickness")?
                .unwrap_or(usual_pen)
                .min(width.min(height) / 4),
            justify: [share("left", "right"), share("top", "bottom")],
            is_mirrored: has("mirror"),
            is_italic: flag(font, "italic", 0),
            is_knockout: node.find("layer").is_some_and(|layer| layer.has_word("knockout")),
        })
    }

    /// Boxes round the centre lines of the strokes, about the text's position.
    fn boxes(&self, text: &str) -> Option<Vec<Rect>> {
        let lines: Vec<&str> = text.lines().collect();
        let [across, down] = self.justify;
        let top = BASELINES[(2.0 * down) as usize] - down * LINE_PITCH * (lines.len() as f64 - 1.0);
        // KiCad shifts text by a part of its pen's width, away from the side it is justified to.
        let nudge =
            Point::rounded((1.0 - 2.0 * across) * self.pen as f64 / 1.52, -0.052 * self.pen as f64);
        let slant = if self.is_italic { 1.0 / 8.0 } else { 0.0 };
        let mut boxes = Vec::new();
        for (line, row) in lines.into_iter().zip(0..) {
            let (inks, length) = measure(line);
            let (start, baseline) = (-across * length, top + f64::from(row) * LINE_PITCH);
            for ink in inks {
                let corner = |x: f64, y: f64| {
                    Some(
                        Point::new(
                            crate::limits::length(start + x, self.scale[0])?,
                            crate::limits::length(baseline + y, self.scale[1])?,
                        ) + nudge,
                    )
                };
                let low = corner(ink.left - SLACK - slant * (ink.drop + 1.0), -ink.rise - SLACK)?;
                boxes.push(Rect::spanning(
                    low,
                    corner(ink.right + SLACK + slant * ink.rise, ink.drop + SLACK)?,
                ));
            }
        }
        if self.is_knockout {
            let margin = (self.pen / 2).max((self.scale[1] * EM / 9.0) as Nm) + self.pen / 2;
            return Some(Vec::from_iter(
                boxes.into_iter().reduce(Rect::union).map(|all| all.grown(margin)),
            ));
        }
        Some(boxes)
    }
}

/// The runs of equally tall characters in a line, and the line's length.
fn measure(line: &str) -> (Vec<Ink>, f64) {
    let advance = |letter: char| {
        ADVANCES.get((letter as usize).wrapping_sub(32)).map(|&advance| f64::from(advance))
    };
    if line.contains(['~', '{']) || line.chars().any(|letter| advance(letter).is_none()) {
        // Markup, tabs and other scripts: one box, as long and as tall as the line could be.
        let most = |letter| {
            advance(letter).unwrap_or(if letter == '\t' { 4.0 * EM } else { OTHER_ADVANCE })
        };
        let length = line.chars().map(most).sum();
        return (vec![Ink { left: 0.0, right: length, rise: 29.0, drop: 9.0 }], length);
    }
    let (mut inks, mut pen) = (Vec::<Ink>::new(), 0.0);
    let mut in_word = false;
    for letter in line.chars() {
        let (start, bearing) =
            (pen, if "\\_j".contains(letter) { -SIDE_BEARING } else { SIDE_BEARING });
        pen += advance(letter).unwrap_or_default();
        let (rise, drop) = rise_and_drop(letter);
        match inks.last_mut() {
            _ if letter == ' ' => {}
            Some(run) if in_word && (run.rise, run.drop) == (rise, drop) => {
                run.right = pen - bearing
            }
            _ => inks.push(Ink { left: start + bearing, right: pen - bearing, rise, drop }),
        }
        in_word = letter != ' ';
    }
    (inks, pen)
}

/// How far a character reaches above and below the baseline.
fn rise_and_drop(letter: char) -> (f64, f64) {
    match letter {
        'a' | 'c' | 'e' | 'm' | 'n' | 'o' | 'r' | 's' | 'u' | 'v' | 'w' | 'x' | 'z' | ':' => {
            (14.0, 0.0)
        }
        'g' | 'p' | 'q' | 'y' | ';' => (14.0, 7.0),
        '+' | '<' | '=' | '>' => (16.0, 0.0),
        '-' => (8.0, -8.0),
        '.' | ',' | '_' => (2.0, 3.0),
        '4' | '^' | '`' => (22.0, 0.0),
        'Q' | '@' => (EM, 3.0),
        '#' | '$' | '(' | ')' | '/' | '[' | '\\' | ']' | '|' | '}' | 'j' => (24.0, 8.0),
        _ => (EM, 0.0),
    }
}
