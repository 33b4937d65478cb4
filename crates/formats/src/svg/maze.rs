//! A maze, coloured by Lee's labels.

use std::fmt::Write;

use super::copper::BACKGROUND;
use super::frame::FONT;

/// The side of a cell, in the picture's units.
const CELL: usize = 40;
const WIDEST: usize = 1200;
/// On a larger maze the numbers would be too small to read.
const MOST_NUMBERED_CELLS: usize = 10_000;

/// Draws the rows of `blocked` cells with their `labels`, which run row by row, and the `path`,
/// whose cells are rows and columns counted from 0.
pub fn maze(blocked: &[Vec<bool>], labels: &[Option<u32>], path: &[[usize; 2]]) -> String {
    let columns = blocked.first().map_or(1, Vec::len);
    let (width, height) = (columns * CELL, blocked.len() * CELL);
    let shown = width.min(WIDEST);
    let farthest = labels.iter().flatten().max().map_or(1, |&label| label.max(1));
    let (mut cells, mut numbers) = (String::new(), String::new());
    for (place, (&is_blocked, label)) in blocked.iter().flatten().zip(labels).enumerate() {
        let (x, y) = (place % columns * CELL, place / columns * CELL);
        let fill = match label {
            Some(label) => {
                format!("hsl({},70%,72%)", 260 * u64::from(*label) / u64::from(farthest))
            }
            None if is_blocked => continue,
            None => "#8792a0".to_owned(),
        };
        let _ = writeln!(
            cells,
            r#"<rect x="{}" y="{}" width="{side}" height="{side}" rx="4" fill="{fill}"/>"#,
            x + 1,
            y + 1,
            side = CELL - 2
        );
        if let Some(label) = label.filter(|_| labels.len() <= MOST_NUMBERED_CELLS) {
            let _ = writeln!(
                numbers,
                r#"<text x="{}" y="{}">{label}</text>"#,
                x + CELL / 2,
                y + CELL / 2 + 5
            );
        }
    }
    let corners: Vec<String> = path
        .iter()
        .map(|[row, column]| format!("{},{}", column * CELL + CELL / 2, row * CELL + CELL / 2))
        .collect();
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{shown}" height="{}" viewBox="0 0 {width} {height}" font-family="{FONT}" font-size="15" text-anchor="middle">
<rect width="100%" height="100%" fill="{BACKGROUND}"/>
{cells}<polyline points="{}" fill="none" stroke="#fff" stroke-width="22" stroke-linecap="round" stroke-linejoin="round" opacity=".85"/>
{numbers}</svg>
"##,
        (height * shown / width).max(1),
        corners.join(" ")
    )
}
