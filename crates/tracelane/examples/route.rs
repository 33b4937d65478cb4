//! Routes a board, showing progress, and gives up after a minute.
//!
//! `cargo run --example route -- netlists/blinker.csv blinker.routed.svg`

use std::time::{Duration, Instant};

use tracelane::{Design, Monitor, Options, Progress};

struct Patience(Instant);

impl Monitor for Patience {
    fn progress(&self, progress: Progress) {
        eprintln!("{}: {} of {} nets", progress.stage, progress.done, progress.total);
    }

    fn is_cancelled(&self) -> bool {
        self.0.elapsed() > Duration::from_secs(60)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [input, output] = &arguments[..] else { return Err("usage: route INPUT OUTPUT".into()) };

    let design = Design::read(input)?;
    let layout = design.route_with(&Options::default(), &Patience(Instant::now()))?;
    layout.write(output)?;

    let report = layout.report();
    println!("{} open, {:.1} mm of track, {} vias", report.unrouted, report.length_mm, report.vias);
    Ok(())
}
