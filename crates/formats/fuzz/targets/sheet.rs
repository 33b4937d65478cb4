//! A netlist, then a table that is read as traces, as results and as a maze.
#![no_main]

use tracelane_formats::sheet::{netlist, results, traces};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [board, table] = tracelane_fuzz::files(input);
    let _ = (results::read_boards(&table), results::read_nets(&table));
    if let Ok(rows) = tracelane_formats::maze::read(&table) {
        assert!(rows.iter().all(|row| !row.is_empty() && row.len() == rows[0].len()));
    }
    if let Ok(mut board) = netlist::read(&board, &mut Vec::new()) {
        let routing = traces::read(&table, &mut board).unwrap_or_default();
        traces::write(&board, &routing);
    }
});
