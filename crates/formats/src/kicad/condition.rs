//! The conditions of custom rules, as far as they speak of classes, nets, item types and layers.

use tracelane_board::{Kind, LayerSet};
use wildmatch::WildMatch;

use super::tables::Layers;

/// The kinds of item that a condition can tell apart.
pub(super) const KINDS: [Kind; 6] =
    [Kind::Track, Kind::Via, Kind::SurfacePad, Kind::ThroughPad, Kind::Graphic, Kind::Pour];
const MOST_CASES: usize = 64;
const MOST_TOKENS: usize = 512;

/// Something that is true of some nets.
#[derive(Clone, Debug)]
pub(super) struct NetTest {
    of_class: bool,
    pattern: WildMatch,
    wanted: bool,
}

impl NetTest {
    pub fn passes(&self, net: &str, classes: &[&str]) -> bool {
        let matches = |name: &str| self.pattern.matches(&name.to_lowercase());
        let found =
            if self.of_class { classes.iter().any(|class| matches(class)) } else { matches(net) };
        found == self.wanted
    }
}

/// What a case asks of item A or item B.
#[derive(Clone, Debug)]
pub(super) struct Side {
    pub nets: Vec<NetTest>,
    pub kinds: Vec<Kind>,
}

/// One way to meet a condition: everything in it must hold.
#[derive(Clone, Debug)]
pub(super) struct Case {
    pub sides: [Side; 2],
    pub layers: LayerSet,
}

impl Case {
    pub fn always() -> Self {
        Self {
            sides: [(); 2].map(|()| Side { nets: Vec::new(), kinds: KINDS.to_vec() }),
            layers: LayerSet::ALL,
        }
    }

    fn and(mut self, other: &Self) -> Self {
        for (side, more) in self.sides.iter_mut().zip(&other.sides) {
            side.nets.extend(more.nets.iter().cloned());
            side.kinds.retain(|kind| more.kinds.contains(kind));
        }
        Self { layers: self.layers & other.layers, ..self }
    }
}

/// The cases in which `condition` holds, or the part of it that is not understood.
pub(super) fn cases(condition: &str, layers: &Layers) -> Result<Vec<Case>, String> {
    let tokens = tokens(condition)?;
    if tokens.is_empty() {
        return Ok(vec![Case::always()]);
    }
    let mut parser = Parser { tokens: &tokens, layers };
    let cases = parser.joined("||", true)?;
    parser.tokens.first().map_or(Ok(cases), |extra| Err(format!("`{extra}`")))
}

fn tokens(mut text: &str) -> Result<Vec<&str>, String> {
    let mut tokens = Vec::new();
    loop {
        text = text.trim_start();
        let Some(first) = text.chars().next() else { return Ok(tokens) };
        let length = if first == '\'' {
            text[1..].find('\'').ok_or("an unclosed quote")? + 2
        } else if ["&&", "||", "==", "!="].iter().any(|sign| text.starts_with(sign)) {
            2
        } else {
            let word =
                text.find(|letter: char| !letter.is_alphanumeric() && !"._".contains(letter));
            word.unwrap_or(text.len()).max(first.len_utf8())
        };
        if tokens.len() == MOST_TOKENS {
            return Err("so long a condition".to_owned());
        }
        tokens.push(&text[..length]);
        text = &text[length..];
    }
}

struct Parser<'a> {
    tokens: &'a [&'a str],
    layers: &'a Layers,
}

impl Parser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        let found = self.tokens.first() == Some(&token);
        self.tokens = &self.tokens[usize::from(found)..];
        found
    }

    /// Operands joined by `sign`. Under a negation `wanted` is false, and the signs swap meanings.
    fn joined(&mut self, sign: &str, wanted: bool) -> Result<Vec<Case>, String> {
        let operand = |parser: &mut Self| {
            if sign == "||" { parser.joined("&&", wanted) } else { parser.operand(wanted) }
        };
        let mut cases = operand(self)?;
        while self.eat(sign) {
            let more = operand(self)?;
            if (sign == "||") == wanted {
                cases.extend(more);
            } else {
                cases = cases
                    .iter()
                    .flat_map(|case| more.iter().map(|other| case.clone().and(other)))
                    .collect();
            }
            if cases.len() > MOST_CASES {
                return Err("so many alternatives".to_owned());
            }
        }
        Ok(cases)
    }

    fn operand(&mut self, wanted: bool) -> Result<Vec<Case>, String> {
        if self.eat("!") {
            return self.operand(!wanted);
        }
        if self.eat("(") {
            let cases = self.joined("||", wanted)?;
            return if self.eat(")") { Ok(cases) } else { Err("an unclosed `(`".to_owned()) };
        }
        let (subject, value, wanted, rest) = match self.tokens {
            [subject, sign @ ("==" | "!="), value, rest @ ..] => {
                (subject, value, wanted == (*sign == "=="), rest)
            }
            [subject, "(", value, ")", rest @ ..] => (subject, value, wanted, rest),
            _ => return Err(format!("`{}`", self.tokens.first().unwrap_or(&""))),
        };
        self.tokens = rest;
        self.test(subject, value, wanted).ok_or_else(|| format!("`{subject}`"))
    }

    fn test(&self, subject: &str, value: &str, wanted: bool) -> Option<Vec<Case>> {
        let (item, property) = subject.split_once('.')?;
        let property = property.to_lowercase();
        let mut case = Case::always();
        // A clearance is only ever asked for between different nets.
        if matches!(property.as_str(), "net" | "netname")
            && value.get(2..) == subject.get(2..)
            && value != subject
        {
            return Some(if wanted { Vec::new() } else { vec![case] });
        }
        let value = value.strip_prefix('\'')?.strip_suffix('\'')?;
        let side = &mut case.sides[["A", "B"].iter().position(|name| *name == item)?];
        let folded = value.to_lowercase();
        match property.as_str() {
            "netclass" | "hasnetclass" | "netname" => {
                side.nets.push(NetTest {
                    of_class: property != "netname",
                    pattern: WildMatch::new(&folded),
                    wanted,
                });
            }
            "layer" => {
                let layers = self.layers.named(value);
                case.layers = if wanted { layers } else { LayerSet::ALL.without(layers) };
            }
            "type" | "pad_type" => {
                let named: &[Kind] = match folded.as_str() {
                    "track" => &[Kind::Track],
                    "via" => &[Kind::Via],
                    "pad" => &[Kind::SurfacePad, Kind::ThroughPad],
                    "smd" => &[Kind::SurfacePad],
                    "through-hole" => &[Kind::ThroughPad],
                    "zone" => &[Kind::Pour],
                    "graphic" | "text" => &[Kind::Graphic],
                    _ => return None,
                };
                side.kinds.retain(|kind| named.contains(kind) == wanted);
            }
            _ => return None,
        }
        Some(vec![case])
    }
}
