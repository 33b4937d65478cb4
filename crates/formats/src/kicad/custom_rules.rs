//! The `.kicad_dru` file.

use tracelane_board::{LayerSet, Nm};

use super::condition::{Case, cases};
use super::lexer::{parse, string};
use super::tables::Layers;
use crate::sexpr::Node;
use crate::{Result, Source, Warnings, limits};

/// What a rule limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Subject {
    Clearance,
    EdgeClearance,
    HoleClearance,
    HoleToHole,
    TrackWidth,
    ViaDiameter,
    Drill,
    ViaRing,
    NoTracks,
    NoVias,
}

/// One constraint of a rule. Of those that apply to an item, the last wins.
#[derive(Clone, Debug)]
pub(super) struct CustomRule {
    pub subject: Subject,
    pub cases: Vec<Case>,
    pub min: Option<Nm>,
    pub preferred: Option<Nm>,
    pub max: Option<Nm>,
}

/// The rules that can be honoured; each of the others gets a warning.
pub(super) fn read(
    source: &Source,
    layers: &Layers,
    warnings: &mut Warnings,
) -> Result<Vec<CustomRule>> {
    // The file is a run of lists, and its first line may be a comment.
    let (first, rest) = source.text().split_once('\n').unwrap_or((source.text(), ""));
    let first = if first.trim_start().starts_with('#') { "" } else { first };
    let wrapped = Source::new(source.name(), format!("(rules {first}\n{rest}\n)"));
    let tree = parse(&wrapped)?;
    let mut rules = Vec::new();
    for (node, count) in tree.root().all("rule").zip(1..) {
        if count + rules.len() > limits::CLASSES {
            return Err(
                node.error(format!("the file is past the limit of {} rules", limits::CLASSES))
            );
        }
        let name = string(node.atom(0)?);
        let mut skip = |why: String| {
            warnings.push(node.error(format!("rule `{name}` is not honoured: {why}")))
        };
        let condition = node.find("condition").map(|list| list.atom(0).map(string)).transpose()?;
        let mut cases = match cases(&condition.unwrap_or_default(), layers) {
            Ok(_) if node.value("severity") == Some("ignore") => {
                skip("it switches a check off, and the stricter rules still hold".to_owned());
                continue;
            }
            Ok(cases) => cases,
            Err(part) => {
                skip(format!("its condition has {part}"));
                continue;
            }
        };
        let on = match node.value("layer") {
            None => LayerSet::ALL,
            Some("outer") => layers.named("F&B.Cu"),
            Some("inner") => layers.named("*.In.Cu"),
            Some(name) => layers.named(name),
        };
        cases.iter_mut().for_each(|case| case.layers = case.layers & on);
        let mut unknown = Vec::new();
        for constraint in node.all("constraint") {
            let limit = |keyword| constraint.find(keyword).map(length).transpose();
            let subjects = subjects(constraint)?;
            if subjects.is_empty() {
                unknown.push(constraint.atom(0)?.text());
            }
            for subject in subjects {
                rules.push(CustomRule {
                    subject,
                    cases: cases.clone(),
                    min: limit("min")?,
                    preferred: limit("opt")?,
                    max: limit("max")?,
                });
            }
        }
        if !unknown.is_empty() {
            skip(format!("it sets {}", unknown.join(" and ")));
        }
    }
    Ok(rules)
}

fn subjects(constraint: Node) -> Result<Vec<Subject>> {
    Ok(match constraint.atom(0)?.text() {
        "clearance" => vec![Subject::Clearance],
        "edge_clearance" => vec![Subject::EdgeClearance],
        "hole_clearance" => vec![Subject::HoleClearance],
        "hole_to_hole" => vec![Subject::HoleToHole],
        "track_width" => vec![Subject::TrackWidth],
        "via_diameter" => vec![Subject::ViaDiameter],
        "hole_size" => vec![Subject::Drill],
        "annular_width" => vec![Subject::ViaRing],
        "disallow" => {
            let bans = [
                ("track", Subject::NoTracks),
                ("via", Subject::NoVias),
                ("through_via", Subject::NoVias),
            ];
            bans.into_iter()
                .filter(|(word, _)| constraint.has_word(word))
                .map(|(_, subject)| subject)
                .collect()
        }
        _ => Vec::new(),
    })
}

/// A limit such as `(min 0.2mm)`. A negative one means no limit, which zero does too.
fn length(limit: Node) -> Result<Nm> {
    let text: String = limit.atoms().map(Node::text).collect();
    crate::parse_length(&text).map(|length| length.max(0)).map_err(|cause| limit.error(cause))
}
