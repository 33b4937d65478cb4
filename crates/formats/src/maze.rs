//! A maze as text: rows of 0 (free) and 1 (blocked).

use crate::{Result, Source, limits};

/// Reads the rows of a maze, in which `true` is a blocked cell. There is at least one, and all
/// have the same length.
pub fn read(source: &Source) -> Result<Vec<Vec<bool>>> {
    let mut rows: Vec<Vec<bool>> = Vec::new();
    let text = source.text();
    let ending = if text.contains('\n') { '\n' } else { '\r' };
    for (line, number) in text.split(ending).zip(1..) {
        let words = line
            .split(|letter: char| letter.is_whitespace() || ",;|[]{}\"".contains(letter))
            .filter(|word| !word.is_empty());
        let is_cells = |word: &&str| cells(word).is_some();
        let is_title = rows.is_empty()
            && line.contains(char::is_alphabetic)
            && words.clone().filter(is_cells).count() * 2 <= words.clone().count();
        if is_title || line.trim_start().starts_with('#') {
            continue;
        }
        let mut row = Vec::new();
        for word in words {
            let refuse = || {
                source.at_line(
                    number,
                    format!("`{word}` is not a cell: write 0 for free and 1 for blocked"),
                )
            };
            row.extend(cells(word).ok_or_else(refuse)?);
            if (rows.len() + 1) * row.len() > limits::MAZE_CELLS {
                return Err(source.at_line(
                    number,
                    format!("the maze is past the limit of {} cells", limits::MAZE_CELLS),
                ));
            }
        }
        match rows.first() {
            _ if row.is_empty() => {}
            Some(first) if first.len() != row.len() => {
                return Err(source.at_line(
                    number,
                    format!("this row has {} cells, but the first has {}", row.len(), first.len()),
                ));
            }
            _ => rows.push(row),
        }
    }
    if rows.is_empty() {
        Err(source.about("there is no maze here: it takes rows of 0 (free) and 1 (blocked)"))
    } else {
        Ok(rows)
    }
}

/// The cells in a word such as `1`, `0110` or, from a spreadsheet, `1.0`.
fn cells(word: &str) -> Option<impl Iterator<Item = bool>> {
    let digits = match word.split_once('.') {
        Some((whole, fraction))
            if whole.len() == 1 && fraction.bytes().all(|digit| digit == b'0') =>
        {
            whole
        }
        _ => word,
    };
    digits
        .bytes()
        .all(|digit| b"01".contains(&digit))
        .then(|| digits.bytes().map(|digit| digit == b'1'))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_text(text: &str) -> Result<Vec<Vec<bool>>> {
        read(&Source::new("maze.txt", text))
    }

    #[test]
    fn every_way_of_typing_it_gives_the_same_maze() {
        for text in [
            "0 1 0\n0 0 1",
            "010\r\n\r\n001\r\n",
            "Maze 1\n0;1;0\n;;\n0;0;1",
            "[[0, 1, 0],\n [0, 0, 1.0]]",
        ] {
            assert_eq!(
                read_text(text).unwrap(),
                [[false, true, false], [false, false, true]],
                "{text}"
            );
        }
    }

    #[test]
    fn a_typo_in_the_first_row_is_not_taken_for_a_title() {
        assert_eq!(read_text("0 O 1\n0 0 1").unwrap_err().line, Some(1));
    }

    #[test]
    fn a_short_row_is_named() {
        assert_eq!(
            read_text("0 0\n\n0").unwrap_err().to_string(),
            "maze.txt:3: this row has 1 cells, but the first has 2"
        );
    }
}
