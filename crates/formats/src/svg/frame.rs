//! What surrounds a board in a file of its own: title, caption, legend and scale bar.

use std::collections::BTreeSet;
use std::fmt::Write;

use tracelane_board::{Kind, MM, Nm, UM};

use super::copper::{BACKGROUND, KEEPOUT, THROUGH_PAD, VIA};
use super::pen::Scale;
use super::{Picture, escape, layer_colour};

/// Sizes in pixels.
const WIDTH: f64 = 1200.0;
const TALLEST_BOARD: f64 = 1000.0;
const MARGIN: f64 = 36.0;
const HEADER: f64 = 92.0;
const LEGEND_ROW: f64 = 26.0;
const LONGEST_BAR: f64 = 160.0;
/// A generous guess at a letter's width, since the viewer's font is not known.
const LETTER: f64 = 8.5;

pub(super) const FONT: &str = "Inter,'Segoe UI',Helvetica,Arial,sans-serif";
const TEXT: &str = "#e6ebf0";
const FAINT_TEXT: &str = "#9aa7b5";

pub(super) fn document(picture: &Picture, caption: &str) -> String {
    let scale = Scale::of(picture.board);
    let bounds = scale.rect(picture.board.bounds());
    let (width, height) = (bounds.width().max(1) as f64, bounds.height().max(1) as f64);
    let zoom = ((WIDTH - 2.0 * MARGIN) / width).min(TALLEST_BOARD / height);
    let (left, top) = (
        (WIDTH - width * zoom) / 2.0 - bounds.min.x as f64 * zoom,
        HEADER - bounds.min.y as f64 * zoom,
    );

    let footer = (HEADER + height * zoom + MARGIN).ceil();
    let (legend, last_row) = legend(picture, footer);
    let bar = scale_bar(scale.unit as f64 / zoom, footer);
    let (total, name, caption) = (last_row + 24.0, escape(&picture.board.name), escape(caption));
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{total}" viewBox="0 0 {WIDTH} {total}" font-family="{FONT}" font-size="14">
<title>{name}</title>
<rect width="100%" height="100%" fill="{BACKGROUND}"/>
<text x="{MARGIN}" y="42" font-size="22" font-weight="600" fill="{TEXT}">{name}</text>
<text x="{MARGIN}" y="66" fill="{FAINT_TEXT}">{caption}</text>
<g transform="translate({left:.3} {top:.3}) scale({zoom:.12})">
{}
</g>
<g fill="{TEXT}">
{legend}{bar}
</g>
</svg>
"#,
        picture.elements()
    )
}

/// The legend from the baseline `top` down, and its last baseline.
fn legend(picture: &Picture, top: f64) -> (String, f64) {
    let board = picture.board;
    let layers = board.layers.iter().enumerate();
    let mut entries: Vec<(&str, &str)> =
        layers.map(|(place, layer)| (layer.name.as_str(), layer_colour(board, place))).collect();
    let others = [
        (
            board.technology.is_none()
                && board.pads.iter().any(|pad| pad.kind() == Kind::ThroughPad),
            "through pad",
            THROUGH_PAD,
        ),
        (board.existing.vias.len() + picture.routing.vias.len() > 0, "via", VIA),
        (
            board.obstacles.iter().any(|obstacle| matches!(obstacle.kind, Kind::Keepout(_))),
            "keepout",
            KEEPOUT,
        ),
    ];
    entries
        .extend(others.into_iter().filter(|entry| entry.0).map(|(_, name, colour)| (name, colour)));
    let notes: BTreeSet<_> = picture.notes.iter().map(|note| note.kind).collect();
    entries.extend(notes.into_iter().map(|kind| (kind.look().0, kind.look().1)));

    let (mut out, mut x, mut y) = (String::new(), MARGIN, top);
    for (name, colour) in entries {
        let width = 40.0 + LETTER * name.chars().count() as f64;
        if x > MARGIN && x + width > WIDTH - MARGIN - LONGEST_BAR - 70.0 {
            (x, y) = (MARGIN, y + LEGEND_ROW);
        }
        let swatch = format!(
            r#"<rect x="{x}" y="{}" width="14" height="14" rx="4" fill="{colour}"/>"#,
            y - 12.0
        );
        let _ = writeln!(out, r#"{swatch}<text x="{}" y="{y}">{}</text>"#, x + 21.0, escape(name));
        x += width;
    }
    (out, y)
}

/// The longest bar of a round length that fits, at `pixel` nanometres to a pixel.
fn scale_bar(pixel: f64, baseline: f64) -> String {
    let round = (0..11).flat_map(|power| [1, 2, 5].map(|digit: Nm| digit * 10_i64.pow(power)));
    let length =
        round.take_while(|&length| length as f64 <= LONGEST_BAR * pixel).last().unwrap_or(1);
    let label = match length {
        MM.. => format!("{} mm", length / MM),
        UM.. => format!("{} µm", length / UM),
        _ => format!("{length} nm"),
    };
    let pixels = length as f64 / pixel;
    let left = WIDTH - MARGIN - pixels;
    format!(
        r#"<path d="M{left:.1} {}v8h{pixels:.1}v-8" fill="none" stroke="{TEXT}" stroke-width="1.5"/><text x="{:.1}" y="{baseline}" text-anchor="end">{label}</text>"#,
        baseline - 9.0,
        left - 10.0
    )
}
