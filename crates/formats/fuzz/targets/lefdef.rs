//! A design, its library and its guides.
#![no_main]

use tracelane_formats::lefdef::{read_def, read_guide, write_def};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [def, lef, guide] = tracelane_fuzz::files(input);
    if let Ok((board, layout)) = read_def(&def, &[lef], &mut Vec::new()) {
        let _ = read_guide(&guide, &layout, &board);
        write_def(&def, &layout, &board, &Default::default());
    }
});
