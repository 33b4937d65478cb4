//! A netlist, then a table that is read as traces and as results.
#![no_main]

use tracelane_formats::sheet::{netlist, results, traces};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [board, table] = tracelane_fuzz::files(input);
    let _ = (results::read_boards(&table), results::read_nets(&table));
    if let Ok(mut board) = netlist::read(&board, &mut Vec::new()) {
        let routing = traces::read(&table, &mut board).unwrap_or_default();
        traces::write(&board, &routing);
    }
});
