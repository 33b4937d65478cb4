//! KiCad's words, and the small forms that its files are made of.

use std::borrow::Cow;

use tracelane_board::{MM, Nm, Point, Transform};

use crate::sexpr::{Builder, Node, Tree};
use crate::{Result, Source, Warnings};

const UNIT: f64 = MM as f64;

pub(super) fn parse<'a>(source: &'a Source, warnings: &mut Warnings) -> Result<Tree<'a>> {
    let text = source.text().as_bytes();
    let until = |from: usize, stop: fn(u8) -> bool| {
        text[from..].iter().position(|&byte| stop(byte)).map_or(text.len(), |run| from + run)
    };
    let mut builder = Builder::new(source);
    let mut at = if source.text().starts_with('\u{feff}') { 3 } else { 0 };
    let (mut line_start, mut is_mended) = (true, false);
    while let Some(&byte) = text.get(at) {
        if byte <= b' ' {
            line_start |= is_line_end(byte);
            at += 1;
            continue;
        }
        at = match byte {
            b'(' => builder.open(at).map(|()| at + 1)?,
            b')' => builder.close(at).map(|()| at + 1)?,
            b'#' if line_start => until(at, is_line_end),
            b'"' => {
                let close = closing_quote(text, at)
                    .ok_or_else(|| source.at(at, "this string is never closed"))?;
                if text.get(close + 1).is_some_and(|&next| next > b' ' && !b"()".contains(&next)) {
                    return Err(source.at(at, "this string runs into the next: a `\"` is missing"));
                }
                builder.atom(at + 1..close).map(|()| close + 1)?
            }
            _ => {
                let end = until(at, |byte| byte <= b' ' || byte == b'(' || byte == b')');
                if text[end - 1] == b'"' {
                    return Err(source.at(at, "this string has no beginning: a `\"` is missing"));
                }
                // Some KiCad versions lost this parenthesis when saving, and all read past that.
                if text[..at].ends_with(b")")
                    && text.get(end) == Some(&b' ')
                    && builder.keyword() == "teardrops"
                {
                    let word = &source.text()[at..end];
                    if !std::mem::replace(&mut is_mended, true) {
                        warnings.push(source.at(at, format!("a `(` is missing before `{word}`; like KiCad, this reads on as if it were there")));
                    }
                    builder.open(at)?;
                }
                builder.atom(at..end).map(|()| end)?
            }
        };
        line_start = false;
    }
    builder.finish()
}

fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

fn closing_quote(text: &[u8], open: usize) -> Option<usize> {
    let mut at = open + 1;
    loop {
        match text.get(at)? {
            b'"' => return Some(at),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}

/// An atom's text with its escapes undone.
pub(super) fn string(atom: Node<'_>) -> Cow<'_, str> {
    if !atom.text().contains('\\') || !atom.is_quoted() {
        return atom.text().into();
    }
    let mut letters = atom.text().chars();
    let unescaped = std::iter::from_fn(|| match letters.next()? {
        '\\' => letters.next().map(|escaped| match escaped {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            other => other,
        }),
        plain => Some(plain),
    });
    unescaped.collect()
}

pub(super) fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n").replace('\r', "\\r")
    )
}

/// The first two numbers of `list`.
pub(super) fn point(list: Node) -> Result<Point> {
    Ok(Point::new(list.atom(0)?.length(UNIT)?, list.atom(1)?.length(UNIT)?))
}

pub(super) fn size(atom: Node) -> Result<Nm> {
    atom.size(UNIT)
}

/// The size in `(keyword size)`, if `node` has one.
pub(super) fn size_in(node: Node, keyword: &'static str) -> Result<Option<Nm>> {
    node.find(keyword).map(|list| size(list.atom(0)?)).transpose()
}

/// The length in `(keyword length)`, which may be negative.
pub(super) fn signed_in(node: Node, keyword: &'static str) -> Result<Option<Nm>> {
    node.find(keyword).map(|list| list.atom(0)?.length(UNIT)).transpose()
}

/// A size that overrides another; zero or less means that it does not.
pub(super) fn override_in(node: Node, keyword: &'static str) -> Result<Option<Nm>> {
    Ok(signed_in(node, keyword)?.filter(|&length| length > 0))
}

pub(super) fn number_in(node: Node, keyword: &'static str) -> Result<Option<f64>> {
    node.find(keyword).map(|list| list.atom(0)?.number()).transpose()
}

/// A flag in any of its spellings: a bare word after `skip` values, `(flag)` or `(flag yes)`.
pub(super) fn flag(node: Node, name: &'static str, skip: usize) -> bool {
    node.atoms().skip(skip).any(|atom| atom.text() == name)
        || node.find(name).is_some_and(|list| !list.has_word("no"))
}

/// The position and angle in the `(at x y [angle])` of `node`.
pub(super) fn position(node: Node) -> Result<(Point, f64)> {
    let at = node.require("at")?;
    let angle = at.atoms().nth(2).filter(|atom| atom.text() != "unlocked");
    Ok((point(at)?, angle.map_or(Ok(0.0), Node::number)?))
}

/// Turns by KiCad's angle, which is counter-clockwise on a screen whose y points down, then moves.
pub(super) fn placement(at: Point, degrees: f64) -> Transform {
    Transform::rotation(-degrees).then(&Transform::shift(at))
}

/// The two coordinates, as a file has them.
pub(super) fn pair(point: tracelane_board::Point) -> String {
    format!("{} {}", tracelane_board::to_mm(point.x), tracelane_board::to_mm(point.y))
}
