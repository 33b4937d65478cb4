//! A maze.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [maze] = tracelane_fuzz::files(input);
    if let Ok(rows) = tracelane_formats::maze::read(&maze) {
        assert!(rows.iter().all(|row| !row.is_empty() && row.len() == rows[0].len()));
    }
});
