//! The rules between one rectangle and its neighbours.

use tracelane_board::{EndOfLine, Metal, Nm, Point, Rect};

use super::{Piece, Role, covered_area};
use crate::FaultKind;

/// A rule that two pieces break.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Breach {
    /// Which rule.
    pub kind: FaultKind,
    /// The gap that it asks for.
    pub required: Nm,
    /// The box between the two, or their overlap. Filling it mends a notch.
    pub gap: Rect,
}

/// The rule that two cuts of different vias break, if any. One net's cuts may coincide.
#[inline]
pub fn cut_breach(metal: &Metal, cut: &Piece, other: &Piece) -> Option<Breach> {
    let close =
        cut.rect.intersects(other.rect) || is_closer(cut.rect, other.rect, metal.cut_spacing);
    (close && (cut.rect, cut.net) != (other.rect, other.net)).then(|| Breach {
        kind: FaultKind::CutSpacing,
        required: metal.cut_spacing,
        gap: between(cut.rect, other.rect),
    })
}

/// Reports each of `near` that `piece` breaks a rule with, by its place. `near` must hold the piece
/// itself and all whose [`Piece::halo`] meets its own.
pub fn metal_breaches(
    metal: &Metal,
    piece: &Piece,
    near: &[Piece],
    mut report: impl FnMut(usize, Breach),
) {
    for (place, other) in near.iter().enumerate() {
        let broken = if is_same_conductor(piece, other) {
            notch(metal, piece, other, near)
        } else {
            spacing(metal, piece, other, near)
        };
        let broken = broken.or_else(|| end_of_line(metal, piece, other, near));
        if let Some((kind, required)) = broken
            && !adds_nothing(piece, near)
            && !adds_nothing(other, near)
        {
            report(place, Breach { kind, required, gap: between(piece.rect, other.rect) });
        }
    }
}

#[inline]
fn is_same_conductor(a: &Piece, b: &Piece) -> bool {
    a.net == b.net && a.role != Role::Obstruction && b.role != Role::Obstruction
}

fn own<'a>(piece: &'a Piece, near: &'a [Piece]) -> impl Iterator<Item = &'a Piece> {
    near.iter().filter(|other| is_same_conductor(piece, other))
}

/// Wiring that lies wholly on its own pin cannot be blamed for the pin's gaps.
fn adds_nothing(piece: &Piece, near: &[Piece]) -> bool {
    if piece.role != Role::Wiring {
        return false;
    }
    let fixed = own(piece, near).filter(|other| other.role == Role::Fixed);
    let overlaps: Vec<_> = fixed.filter_map(|other| other.rect.intersection(piece.rect)).collect();
    let area = piece.rect.width().saturating_mul(piece.rect.height());
    covered_area(&overlaps, area) == area
}

/// How far two boxes overlap along x and along y; negative where they are apart.
#[inline]
fn overlap(a: Rect, b: Rect) -> [Nm; 2] {
    [a.max.x.min(b.max.x) - a.min.x.max(b.min.x), a.max.y.min(b.max.y) - a.min.y.max(b.min.y)]
}

#[inline]
fn between(a: Rect, b: Rect) -> Rect {
    Rect::spanning(
        Point::new(a.min.x.max(b.min.x), a.min.y.max(b.min.y)),
        Point::new(a.max.x.min(b.max.x), a.max.y.min(b.max.y)),
    )
}

#[inline]
fn is_closer(a: Rect, b: Rect, gap: Nm) -> bool {
    let [x, y] = overlap(a, b).map(|overlap| (-overlap).max(0));
    x < gap && y < gap && x * x + y * y < gap * gap
}

fn spacing(metal: &Metal, a: &Piece, b: &Piece, near: &[Piece]) -> Option<(FaultKind, Nm)> {
    let obstructed = b.role == Role::Obstruction;
    if a.rect.intersects(b.rect) {
        return Some((
            if obstructed { FaultKind::Keepout } else { FaultKind::Short },
            metal.spacing,
        ));
    }
    let broken = |a: &Piece, b: &Piece| {
        let [x, y] = overlap(a.rect, b.rect);
        let required = metal.spacing_for(a.width().max(b.width()), x.max(y));
        is_closer(a.rect, b.rect, required).then_some(required)
    };
    let when_merged = || {
        let [x, y] = overlap(a.rect, b.rect);
        let widest = metal.spacing_for(2 * a.width().max(b.width()), x.max(y));
        is_closer(a.rect, b.rect, widest).then_some(())?;
        (widened(a, near).find_map(|wide| broken(&wide, b)))
            .or_else(|| widened(b, near).find_map(|wide| broken(a, &wide)))
    };
    let required = broken(a, b).or_else(when_merged)?;
    Some((if obstructed { FaultKind::Keepout } else { FaultKind::Clearance }, required))
}

/// The wider rectangles that `piece` makes with wiring that overlaps it.
fn widened<'a>(piece: &'a Piece, near: &'a [Piece]) -> impl Iterator<Item = Piece> {
    own(piece, near)
        .filter(|other| piece.role == Role::Wiring || other.role == Role::Wiring)
        .filter_map(|other| {
            Some((piece.rect.intersection(other.rect)?, piece.rect.union(other.rect), other))
        })
        .flat_map(|(both, either, other)| {
            let span = |x: Rect, y: Rect| {
                Rect::spanning(Point::new(x.min.x, y.min.y), Point::new(x.max.x, y.max.y))
            };
            [span(both, either), span(either, both)]
                .into_iter()
                .filter(|&rect| !other.rect.covers(rect))
        })
        .map(|rect| Piece { rect, ..*piece })
        .filter(|wide| wide.width() > piece.width())
}

/// Two pieces of one net face each other across a narrow gap, or meet only at a corner.
fn notch(metal: &Metal, a: &Piece, b: &Piece, near: &[Piece]) -> Option<(FaultKind, Nm)> {
    if !is_closer(a.rect, b.rect, metal.spacing) {
        return None;
    }
    let ([x, y], gap) = (overlap(a.rect, b.rect), between(a.rect, b.rect));
    let others =
        own(a, near).map(|other| other.rect).filter(|&rect| rect != a.rect && rect != b.rect);
    // What stands in the gap makes narrower gaps of its own, which are tested in their turn.
    let open = if x > 0 && y >= 0 || x >= 0 && y > 0 {
        false
    } else if x > 0 || y > 0 {
        let in_gap = others.filter(|&rect| overlap(rect, gap).iter().all(|&length| length > 0));
        let ends =
            |rect: Rect| if x > 0 { (rect.min.x, rect.max.x) } else { (rect.min.y, rect.max.y) };
        let mut shaded: Vec<_> = in_gap.map(ends).collect();
        shaded.sort_unstable();
        let (start, end) = ends(gap);
        shaded.iter().fold(start, |to, &(low, high)| if low <= to { to.max(high) } else { to })
            < end
    } else {
        !{ others }.any(|rect| {
            rect.covers(gap)
                || overlap(rect, gap)
                    .into_iter()
                    .zip([x, y])
                    .all(|(o, apart)| o > 0 || (o == 0 && apart == 0))
        })
    };
    open.then_some((FaultKind::Notch, metal.spacing))
}

#[inline]
fn end_of_line(metal: &Metal, a: &Piece, b: &Piece, near: &[Piece]) -> Option<(FaultKind, Nm)> {
    let broken = |rule: &&EndOfLine| {
        overlap(a.rect, b.rect).iter().all(|&length| -length < rule.spacing.max(rule.within))
            && !a.rect.intersects(b.rect)
            && (end_faces(rule, a, b.rect, near) || end_faces(rule, b, a.rect, near))
    };
    metal.end_of_line.iter().find(broken).map(|rule| (FaultKind::EndOfLine, rule.spacing))
}

/// Whether `piece` has a line end with `other` in the box ahead of it.
fn end_faces(rule: &EndOfLine, piece: &Piece, other: Rect, near: &[Piece]) -> bool {
    // Each side is tested as the top, in a frame that is turned or flipped to suit.
    let frames: [fn(Point) -> Point; 4] =
        [|p| p, |p| Point::new(p.x, -p.y), |p| Point::new(p.y, p.x), |p| Point::new(p.y, -p.x)];
    piece.role != Role::Obstruction
        && frames.iter().any(|frame| {
            let turned = |rect: Rect| Rect::spanning(frame(rect.min), frame(rect.max));
            let rect = turned(piece.rect);
            let end = Rect { min: Point::new(rect.min.x, rect.max.y), max: rect.max };
            let ahead = Rect {
                min: end.min - Point::new(rule.within, 0),
                max: end.max + Point::new(rule.within, rule.spacing),
            };
            let hides_end = |own: Rect| {
                own.intersects(end)
                    && (own.max.y > end.max.y || own.min.x < end.min.x || own.max.x > end.max.x)
            };
            // An end that lies on a pin is the pin's own, and is tested as such.
            let takes_end = |own: &Piece| {
                piece.role == Role::Wiring
                    && own.role == Role::Fixed
                    && turned(own.rect).covers(end)
            };
            end.width() < rule.width
                && overlap(ahead, turned(other)).iter().all(|&length| length > 0)
                && !own(piece, near).any(|own| hides_end(turned(own.rect)) || takes_end(own))
        })
}
