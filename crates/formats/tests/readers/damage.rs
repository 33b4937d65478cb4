//! A damaged file is read, or refused with a line that it has; it never causes a panic.

use proptest::prelude::*;
use proptest::sample::Index;
use tracelane_formats::sheet::netlist;
use tracelane_formats::specctra::read_dsn;
use tracelane_formats::{Diagnostic, Source};

use crate::{kicad, seeded, sheet, specctra};

const WORDS: [&str; 10] = ["", "0", "-1", "9999", "1e308", "(", ")", "\"", ",", "é"];

/// `text` with the word at `place` replaced.
fn damaged(text: &str, place: Index, word: &str) -> String {
    let is_break = |letter: char| " ,()\n".contains(letter);
    let middle = place.index(text.len());
    let start = text[..middle].rfind(is_break).map_or(0, |at| at + 1);
    let end = text[middle..].find(is_break).map_or(text.len(), |run| middle + run);
    [&text[..start], word, &text[end..]].concat()
}

fn points_into(text: &str, error: Option<Diagnostic>) -> bool {
    error
        .and_then(|error| error.line)
        .is_none_or(|line| (1..=text.lines().count() + 2).contains(&line))
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn one_wrong_word(place: Index, word in proptest::sample::select(&WORDS[..])) {
        let text = damaged(specctra::DESIGN, place, word);
        prop_assert!(points_into(&text, read_dsn(&Source::new("a", &text), &mut Vec::new()).err()));
        let text = damaged(sheet::NETLIST, place, word);
        prop_assert!(points_into(&text, netlist::read(&Source::new("a", &text), &mut Vec::new()).err()));
        let text = damaged(kicad::BOARD, place, word);
        prop_assert!(points_into(&text, kicad::read(&text, None).err()));
        let text = damaged(kicad::RULES, place, word);
        prop_assert!(points_into(&text, kicad::read(kicad::BOARD, Some([kicad::PROJECT, &text])).err()));
    }

    #[test]
    fn a_file_that_is_cut_off_is_refused(place: Index) {
        let cut = |text: &'static str| &text[..place.index(text.trim_end().len())];
        prop_assert!(read_dsn(&Source::new("a", cut(specctra::DESIGN)), &mut Vec::new()).is_err());
        prop_assert!(kicad::read(cut(kicad::BOARD), None).is_err());
    }
}
