//! Design rules, and the one answer to "how far apart?".

use crate::{Kind, LayerId, LayerSet, NetId, Nm, Party, ViaStyle, ViaStyleId};

/// A class's place in [`Rules::classes`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ClassId(pub u32);

impl ClassId {
    /// The class of nets that have no other, and of copper with no net.
    pub const DEFAULT: Self = Self(0);

    /// The place as an index.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The smallest through via that a board allows. Zero where it states nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ViaMinimums {
    /// The diameter of the copper.
    pub diameter: Nm,
    /// The diameter of the hole.
    pub drill: Nm,
    /// The width of the copper round the hole.
    pub ring: Nm,
}

impl ViaMinimums {
    /// The least diameter of a via with this drill.
    pub fn diameter_for(&self, drill: Nm) -> Nm {
        self.diameter.max(drill + 2 * self.ring)
    }
}

/// The rules that some nets share. A net with rules of its own gets a class of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NetClass {
    /// The input's name for it.
    pub name: String,
    /// The width of a track.
    pub width: Nm,
    /// Layers on which a track has another width.
    pub layer_widths: Vec<(LayerId, Nm)>,
    /// The narrowest that a track may be; with none stated, half its width.
    pub min_width: Option<Nm>,
    /// The least gap to other nets.
    pub clearance: Nm,
    /// The via to use; with none, a net changes layer only at through pads.
    pub via: Option<ViaStyleId>,
    /// The floor under its vias; with none, a rule forbids it vias.
    pub min_via: Option<ViaMinimums>,
    /// The layers that its tracks may use.
    pub layers: LayerSet,
}

impl NetClass {
    /// A class that may use every layer.
    pub fn new(name: &str, width: Nm, clearance: Nm, via: Option<ViaStyleId>) -> Self {
        Self {
            name: name.to_owned(),
            width,
            layer_widths: Vec::new(),
            min_width: None,
            clearance,
            via,
            min_via: Some(ViaMinimums::default()),
            layers: LayerSet::ALL,
        }
    }

    /// The width of a track on `layer`.
    #[inline]
    pub fn width_on(&self, layer: LayerId) -> Nm {
        self.layer_widths.iter().rfind(|(on, _)| *on == layer).map_or(self.width, |entry| entry.1)
    }

    /// The narrowest that a track may be on `layer`.
    pub fn min_width_on(&self, layer: LayerId) -> Nm {
        let width = self.width_on(layer);
        self.min_width.unwrap_or(width / 2).min(width)
    }
}

/// Picks one side of a [`ClearanceRule`]. An empty list matches everything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selector {
    /// The classes that match.
    pub classes: Vec<ClassId>,
    /// The kinds that match; any keepout stands for all keepouts.
    pub kinds: Vec<Kind>,
}

impl Selector {
    fn matches(&self, party: &Party) -> bool {
        let kind = std::mem::discriminant(&party.kind);
        (self.classes.is_empty() || self.classes.contains(&party.class))
            && (self.kinds.is_empty()
                || self.kinds.iter().any(|k| std::mem::discriminant(k) == kind))
    }
}

/// Replaces the class clearance between two sides, in either order.
///
/// It reaches holes and edges only where a selector names their kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClearanceRule {
    /// The two sides.
    pub between: [Selector; 2],
    /// Where it holds.
    pub layers: LayerSet,
    /// The gap.
    pub clearance: Nm,
}

/// All design rules of a board.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rules {
    /// The default class, then the others. Never empty on a board that a reader returns.
    pub classes: Vec<NetClass>,
    /// Every via style that a class or a via refers to.
    pub via_styles: Vec<ViaStyle>,
    /// The last one that matches wins.
    pub clearance_rules: Vec<ClearanceRule>,
    /// The floor under every copper-to-copper gap.
    pub min_clearance: Nm,
    /// From copper to the centre line of the edge.
    pub edge_clearance: Nm,
    /// From a hole to copper of another net.
    pub hole_clearance: Nm,
    /// Between holes, of one net too.
    pub hole_to_hole: Nm,
    /// From the fill of a pour to the edge, if that is more than [`Rules::edge_clearance`].
    pub fill_to_edge: Nm,
    /// From the fill of a pour to a hole, if that is more than [`Rules::hole_clearance`].
    pub fill_to_hole: Nm,
    /// Whether the input forbids vias on surface pads.
    pub no_vias_on_pads: bool,
    /// Groups of nets that a net tie shorts on purpose.
    pub net_ties: Vec<Vec<NetId>>,
    /// How far rounding in the input or output format may move copper. The router adds it to
    /// every gap, and the checker forgives it in copper that the input already has.
    pub imprecision: Nm,
    /// How far under a rule the input's own tool lets copper go. The checker forgives that in copper
    /// that the input already has; the router makes no use of it.
    pub tolerance: Nm,
}

impl Rules {
    /// The class with this id.
    #[inline]
    pub fn class(&self, id: ClassId) -> &NetClass {
        &self.classes[id.index()]
    }

    /// The via style with this id.
    #[inline]
    pub fn via_style(&self, id: ViaStyleId) -> &ViaStyle {
        &self.via_styles[id.0 as usize]
    }

    /// The id of `style`, which is added if it is new.
    pub fn add_via_style(&mut self, style: ViaStyle) -> ViaStyleId {
        let index = self.via_styles.iter().position(|known| *known == style).unwrap_or_else(|| {
            self.via_styles.push(style);
            self.via_styles.len() - 1
        });
        ViaStyleId(index as u32)
    }

    /// The least legal gap between `a` and `b` on `layer`, or `None` if they may overlap.
    /// Symmetric in `a` and `b`.
    #[inline]
    pub fn gap(&self, a: &Party, b: &Party, layer: LayerId) -> Option<Nm> {
        if a.kind.is_hole() && b.kind.is_hole() {
            return Some(self.hole_to_hole);
        }
        let (copper, other) = if a.kind.is_copper() { (a, b) } else { (b, a) };
        if !copper.kind.is_copper() {
            return None;
        }
        match other.kind {
            Kind::Edge => Some(self.ruled(copper, other, layer).unwrap_or(self.edge_clearance)),
            Kind::Keepout(bans) => {
                let banned = match copper.kind {
                    Kind::Track => bans.tracks,
                    Kind::Via => bans.vias,
                    Kind::Pour => bans.pours,
                    _ => false,
                };
                let ruled = || other.clearance.or_else(|| self.ruled(copper, other, layer));
                banned.then(|| ruled().unwrap_or(self.class(copper.class).clearance))
            }
            _ if self.may_touch(a, b) => None,
            Kind::PlatedHole | Kind::BareHole => {
                let ruled = self.ruled(copper, other, layer).unwrap_or(self.hole_clearance);
                Some(ruled.max(other.clearance.unwrap_or(0)))
            }
            _ => {
                let by_class = || self.class(a.class).clearance.max(self.class(b.class).clearance);
                let stated = a.clearance.max(b.clearance).or_else(|| self.ruled(a, b, layer));
                Some(stated.unwrap_or_else(by_class).max(self.min_clearance))
            }
        }
    }

    /// No [`Rules::gap`] is larger, unless a party brings a clearance of its own.
    pub fn largest_gap(&self) -> Nm {
        let classes = self.classes.iter().map(|class| class.clearance);
        let ruled = self.clearance_rules.iter().map(|rule| rule.clearance);
        let floors =
            [self.min_clearance, self.edge_clearance, self.hole_clearance, self.hole_to_hole];
        classes.chain(ruled).chain(floors).max().unwrap_or(0)
    }

    #[inline]
    fn may_touch(&self, a: &Party, b: &Party) -> bool {
        let tied = |part: &Party, other: &Party| {
            (part.tie.is_some() && part.tie == other.tie)
                || part.tie.zip(other.net).is_some_and(|(tie, net)| {
                    part.kind == Kind::Graphic && self.net_ties[tie as usize].contains(&net)
                })
        };
        (a.net.is_some() && a.net == b.net) || tied(a, b) || tied(b, a)
    }

    #[inline]
    fn ruled(&self, a: &Party, b: &Party, layer: LayerId) -> Option<Nm> {
        let needs_naming = b.kind.is_hole() || b.kind == Kind::Edge;
        let fits = |for_a: &Selector, for_b: &Selector| {
            for_a.matches(a) && for_b.matches(b) && !(needs_naming && for_b.kinds.is_empty())
        };
        let rule = self.clearance_rules.iter().rfind(|rule| {
            let [first, second] = &rule.between;
            rule.layers.contains(layer) && (fits(first, second) || fits(second, first))
        });
        rule.map(|rule| rule.clearance)
    }
}
