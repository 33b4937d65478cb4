//! What `route`, `check` and `review` tell a reader.

use std::fmt::Display;
use std::path::Path;

use serde::Serialize;

use super::review::JsonReview;
use crate::messages::{Unit, counted};
use crate::{Finding, Layout, NetRole, Pair, Report, Severity};

/// A summary stays short; `--json` has every entry.
const MOST_OPENS: usize = 50;
const MOST_FINDINGS: usize = 20;
const MOST_ASIDES: usize = 5;

/// What `route` and `check` print as JSON.
#[derive(Serialize)]
pub(super) struct JsonReport<'a> {
    #[serde(flatten)]
    pub report: &'a Report,
    /// After a run, those of its review.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub findings: Option<Vec<Finding>>,
    pub files: &'a [String],
    pub warnings: &'a [String],
    /// The `tracelane.toml` that applied.
    pub settings: Option<String>,
}

impl<'a> JsonReport<'a> {
    pub fn new(layout: &'a Layout, files: &'a [String], settings: Option<&Path>) -> Self {
        let settings = settings.map(|path| path.display().to_string());
        Self {
            report: layout.report(),
            findings: None,
            files,
            warnings: layout.design.warnings(),
            settings,
        }
    }
}

#[derive(Default)]
struct Lines(Vec<String>);

impl Lines {
    fn row(&mut self, label: &str, text: impl Display) {
        self.0.push(format!("  {label:<8} {text}"));
    }

    fn list(
        &mut self,
        label: &str,
        entries: impl ExactSizeIterator<Item = impl Display>,
        most: usize,
    ) {
        let more = entries.len().saturating_sub(most);
        entries.take(most).for_each(|entry| self.row(label, entry));
        if more > 0 {
            self.row(label, format_args!("... and {more} more; --json lists them all"));
        }
    }

    fn totals(layout: &Layout, verdict: &str) -> Self {
        let (report, unit) = (layout.report(), Unit::of(&layout.board));
        let made = report.connections.saturating_sub(report.unrouted);
        let connections = counted(report.connections, "connection");
        // A fan-out answers for no net.
        let done = match report.nets {
            0 if report.added_vias > 0 => format!("{} laid", counted(report.added_vias, "via")),
            nets => format!("{made} of {connections} in {}", counted(nets, "net")),
        };
        let mut lines = Self(vec![format!("{}: {done}{verdict}", report.board)]);
        let is_all_new = report.added_length_mm == report.chosen_length_mm
            && report.added_vias == report.chosen_vias;
        let is_whole =
            report.chosen_length_mm == report.length_mm && report.chosen_vias == report.vias;
        let unless = |is_plain: bool, text: String| if is_plain { String::new() } else { text };
        lines.row(
            "length",
            format_args!(
                "{}{} (lower bound {}){}",
                unit.total(report.chosen_length_mm),
                unless(is_all_new, format!(", {} new", unit.total(report.added_length_mm))),
                unit.total(report.lower_bound_mm),
                unless(is_whole, format!("; {} on the whole board", unit.total(report.length_mm)))
            ),
        );
        lines.row(
            "vias",
            format_args!(
                "{}{}{}{}",
                report.chosen_vias,
                unless(is_all_new, format!(", {} new", report.added_vias)),
                unless(is_whole, format!("; {} on the whole board", report.vias)),
                unless(
                    report.ground_vias == 0,
                    format!(
                        " ({} signal, {} ground and plane)",
                        report.signal_vias, report.ground_vias
                    )
                )
            ),
        );
        lines
    }

    fn finish(mut self, answer: &JsonReport) -> String {
        let waived = answer.report.waived.len();
        if waived > 0 {
            self.row(
                "waived",
                format_args!("{} that the project excludes or ignores", counted(waived, "fault")),
            );
        }
        self.list("unmet", answer.report.unmet.iter(), MOST_FINDINGS);
        self.list("settings", answer.settings.iter(), 1);
        self.row("time", format_args!("{:.2} s", answer.report.seconds));
        if !answer.files.is_empty() {
            self.row("wrote", answer.files.join(", "));
        }
        self.0.join("\n")
    }
}

pub(super) fn of_route(layout: &Layout, answer: &JsonReport) -> String {
    let report = layout.report();
    let mut lines = Lines::totals(layout, if report.stopped { ", stopped early" } else { "" });
    if report.removed_length_mm > 0.0 || report.removed_vias > 0 {
        let length = Unit::of(&layout.board).total(report.removed_length_mm);
        lines.row("removed", format_args!("{length}, {}", counted(report.removed_vias, "via")));
    }
    if report.added_teardrops > 0 {
        lines.row("added", counted(report.added_teardrops, "teardrop"));
    }
    if report.multi_cut_vias > 0 {
        let (vias, share) = (counted(report.multi_cut_vias, "new via"), report.multi_cut_share);
        lines.row("cuts", format_args!("two or more in {vias} ({:.1}%)", 100.0 * share));
    }
    lines.list("diode", report.diodes.iter(), MOST_ASIDES);
    lines.list("shield", report.shields.iter(), MOST_FINDINGS);
    if !report.plane_cuts.is_empty() {
        let planes: Vec<String> = report.plane_cuts.iter().map(ToString::to_string).collect();
        lines.row("planes", planes.join("; "));
    }
    lines.list("role", NetRole::lines(&report.roles).into_iter(), usize::MAX);
    lines.list("supply", report.supplies.iter(), MOST_ASIDES);
    lines.list("current", report.shortfalls.iter(), MOST_FINDINGS);
    lines.list("pair", report.pairs.iter(), MOST_FINDINGS);
    let troubles: Vec<String> = report.pairs.iter().flat_map(Pair::troubles).collect();
    lines.list("apart", troubles.iter(), MOST_FINDINGS);
    lines.list("group", report.groups.iter(), MOST_ASIDES);
    lines.list("neck", report.necks.iter(), MOST_ASIDES);
    lines.list("via", report.small_vias.iter(), MOST_ASIDES);
    let faults = report.faults.iter().map(|fault| fault.with_origin());
    lines.list("fault", faults, MOST_ASIDES);
    lines.list("antenna", report.antennas.iter(), MOST_FINDINGS);
    lines.list("open", report.opens.iter(), MOST_OPENS);
    lines.list("note", report.notes.iter(), usize::MAX);
    // What misses a stated limit is among the lines above.
    let warnings = answer.findings.iter().flatten().filter(|one| one.severity == Severity::Warning);
    lines.list("review", warnings.collect::<Vec<_>>().into_iter(), MOST_ASIDES);
    lines.finish(answer)
}

pub(super) fn of_check(layout: &Layout, answer: &JsonReport) -> String {
    let report = layout.report();
    let mut lines =
        Lines::totals(layout, &format!(", {}", counted(report.violations, "violation")));
    lines.list("group", report.groups.iter(), MOST_ASIDES);
    lines.list("shield", report.shields.iter(), MOST_FINDINGS);
    lines.list("fault", report.faults.iter(), usize::MAX);
    lines.list("antenna", report.antennas.iter(), MOST_FINDINGS);
    lines.list("open", report.opens.iter(), MOST_OPENS);
    lines.finish(answer)
}

/// Such as `1 error, 3 warnings`.
pub(super) fn severities(findings: &[Finding]) -> String {
    let of_severity = |severity: Severity| {
        let count = findings.iter().filter(|finding| finding.severity == severity).count();
        (count > 0).then(|| counted(count, severity.name()))
    };
    let counts: Vec<String> = Severity::ALL.into_iter().filter_map(of_severity).collect();
    if counts.is_empty() { "no findings".to_owned() } else { counts.join(", ") }
}

pub(super) fn of_review(answer: &JsonReview) -> String {
    let review = answer.review;
    let mut lines = Lines(vec![format!("{}: {}", review.board, severities(&review.findings))]);
    let mut advised = Vec::new();
    for severity in Severity::ALL {
        let findings = review.findings.iter().filter(|finding| finding.severity == severity);
        let entries = findings.map(|finding| {
            let is_repeated = advised.contains(&&finding.advice);
            advised.push(&finding.advice);
            if is_repeated {
                finding.to_string()
            } else {
                format!("{finding}\n{:11}{}", "", finding.advice)
            }
        });
        lines.list(
            severity.name(),
            entries.collect::<Vec<_>>().into_iter(),
            if severity == Severity::Note { MOST_ASIDES } else { MOST_FINDINGS },
        );
    }
    lines.list("supply", review.supplies.iter(), MOST_FINDINGS);
    lines.list("line", review.impedances.iter(), MOST_FINDINGS);
    lines.list("group", review.groups.iter(), MOST_FINDINGS);
    lines.list("skipped", review.notes.iter(), usize::MAX);
    lines.list("settings", answer.settings.iter(), 1);
    lines.row("time", format_args!("{:.2} s", answer.seconds));
    lines.list("wrote", answer.files.iter(), 1);
    lines.0.join("\n")
}
