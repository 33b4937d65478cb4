//! The exact geometry of everything on the board, fixed or routed.
//!
//! This is the truth that grids are drawn from and that routes are held to. Since routes are kept
//! as geometry, nets on coarse grids, fine grids and no grid at all can live side by side.

mod bins;
mod piece;
mod solid;

use bins::{Bins, Layout};
pub(crate) use piece::{Pen, Piece};
pub(crate) use solid::Solid;
use tracelane_board::{Board, Kind, LayerSet, Nm, Origin, Party, Point, Rect, Rules};

use crate::tuning::{MOST_BINS, VIA_TO_OWN_PAD};

/// What the router forgives for rounding: half of what the checker does.
pub(crate) const SLACK: f64 = tracelane_board::geometry::ROUNDING / 2.0;

/// Something that was on the board before routing.
pub(crate) struct Fixed {
    pub solid: Solid,
    pub layers: LayerSet,
    pub party: Party,
    pub origin: Origin,
}

/// A piece of a route.
#[derive(Clone, Copy)]
pub(crate) struct Routed {
    pub piece: Piece,
    pub job: u32,
    /// Counts up as pieces are added, so that a wire's pieces sort in order.
    pub serial: u32,
}

/// Whether good manners count as rules. They do until a net has no other way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Manners {
    /// The class clearance from the edge, no tracks on an empty plane layer, no vias on own pads.
    Kept,
    /// Of those, only the last.
    Bent,
    /// Only the rules.
    Waived,
}

/// Everything on the board, indexed by place.
pub(crate) struct Space<'a> {
    pub rules: &'a Rules,
    fixed: Vec<Fixed>,
    fixed_bins: Bins<u32>,
    routed_bins: Bins<Routed>,
    added: u32,
    /// The furthest that anything can keep a centre line from its surface.
    reach: Nm,
    /// How far beyond that things are filed, for the sake of the rim of a tile.
    apron: Nm,
}

impl<'a> Space<'a> {
    /// Bins are a multiple of `tile_size` from the corner of `area`, so a tile lies in one bin.
    pub fn new(board: &'a Board, area: Rect, tile_size: Nm, apron: Nm) -> Self {
        let rules = &board.rules;
        let mut bin_size = tile_size;
        while Layout::new(area, bin_size).len() > MOST_BINS {
            bin_size *= 2;
        }
        let layout = Layout::new(area, bin_size);
        let widest = board.nets.iter().map(|net| rules.class(net.class)).flat_map(|class| {
            let via = class.via.map(|style| rules.via_style(style).diameter);
            class.layer_widths.iter().map(|entry| entry.1).chain([class.width]).chain(via)
        });
        let widest_radius = (widest.max().unwrap_or(0) + 1) / 2 + rules.imprecision;
        let reach = widest_radius + rules.largest_gap().max(VIA_TO_OWN_PAD);

        let items = board.fixed_items().into_iter().chain(board.routed_items(&board.existing));
        let fixed: Vec<Fixed> = items
            .map(|item| Fixed {
                solid: Solid::new(&item.shape),
                layers: item.layers,
                party: item.party,
                origin: item.origin,
            })
            .collect();
        let mut fixed_bins = Bins::new(layout);
        for (Fixed { solid, party, .. }, id) in fixed.iter().zip(0..) {
            let margin = reach.max(widest_radius + party.clearance.unwrap_or(0)) + apron;
            match solid.slanted_line() {
                Some((a, b)) => fixed_bins.insert(layout.along(a, b, margin + solid.radius()), id),
                None => fixed_bins.insert(layout.over(solid.bounds().grown(margin)), id),
            }
        }
        Self { rules, fixed, fixed_bins, routed_bins: Bins::new(layout), added: 0, reach, apron }
    }

    fn bins_of(&self, piece: &Piece) -> impl Iterator<Item = usize> + use<> {
        let margin = Nm::from(piece.pen.radius) + self.reach + self.apron;
        self.routed_bins.layout.along(piece.from, piece.to, margin)
    }

    pub fn add(&mut self, job: u32, piece: Piece) {
        self.routed_bins.insert(self.bins_of(&piece), Routed { piece, job, serial: self.added });
        self.added = self.added.wrapping_add(1);
    }

    pub fn remove(&mut self, job: u32, piece: &Piece) {
        self.routed_bins
            .remove(self.bins_of(piece), |routed| routed.job == job && routed.piece == *piece);
    }

    /// The fixed things that matter to a centre line in `area`, perhaps more than once.
    pub fn fixed_over(&self, area: Rect) -> impl Iterator<Item = &Fixed> {
        self.fixed_bins.over(area).map(|&id| &self.fixed[id as usize])
    }

    /// The routed pieces that matter to a centre line in `area`, perhaps more than once.
    pub fn routed_over(&self, area: Rect) -> impl Iterator<Item = &Routed> {
        self.routed_bins.over(area)
    }

    /// The least distance from the centre line of `pen` to the surface of `fixed`.
    #[inline]
    pub fn spacing(&self, pen: &Pen, fixed: &Fixed, manners: Manners) -> Option<Nm> {
        if !pen.layers.intersects(fixed.layers) {
            return None;
        }
        let mannerly = match fixed.party.kind {
            Kind::Edge if manners == Manners::Kept => Some(self.rules.class(pen.class).clearance),
            Kind::ThroughPad if pen.is_via() => Some(0),
            Kind::SurfacePad if pen.is_via() && manners != Manners::Waived => {
                Some(VIA_TO_OWN_PAD.min(self.rules.class(pen.class).clearance))
            }
            Kind::SurfacePad if pen.is_via() && self.rules.no_vias_on_pads => Some(0),
            _ => None,
        };
        let is_own = fixed.party.net == pen.net || fixed.party.kind == Kind::Edge;
        let mannerly = mannerly.filter(|_| is_own).map(|gap| gap + Nm::from(pen.radius));
        pen.spacing(self.rules, &fixed.party, fixed.layers).max(mannerly)
    }

    /// The fixed things that `piece` is too near, perhaps more than once.
    #[inline]
    pub fn fixed_against(&self, piece: Piece, manners: Manners) -> impl Iterator<Item = &Fixed> {
        let near = self.fixed_bins.along(piece.from, piece.to).map(|&id| &self.fixed[id as usize]);
        let zone = piece.span().grown(self.reach);
        near.filter(move |fixed| {
            (fixed.party.clearance.is_some() || zone.intersects(fixed.solid.bounds()))
                && self.spacing(&piece.pen, fixed, manners).is_some_and(|spacing| {
                    fixed.solid.is_within(piece.from, piece.to, spacing as f64 - SLACK)
                })
        })
    }

    /// The pieces of other nets that `piece` is too near, perhaps more than once.
    #[inline]
    pub fn routed_against(&self, piece: Piece) -> impl Iterator<Item = &Routed> {
        let span = piece.span();
        self.routed_bins.along(piece.from, piece.to).filter(
            move |Routed { piece: other, .. }| {
                other.pen.layers.intersects(piece.pen.layers)
                    && other.pen.net != piece.pen.net
                    && span.grown(self.reach + Nm::from(other.pen.radius)).intersects(other.span())
                    && self.too_near(&piece, other)
            },
        )
    }

    /// Whether two pieces break a rule between them.
    #[inline]
    pub fn too_near(&self, a: &Piece, b: &Piece) -> bool {
        a.pen.spacing_to(self.rules, &b.pen).is_some_and(|spacing| {
            a.span().grown(spacing).intersects(b.span()) && a.distance(b) < spacing as f64 - SLACK
        })
    }

    /// Whether `piece` is clear of all that is fixed and of all other nets.
    #[inline]
    pub fn admits(&self, piece: Piece, manners: Manners) -> bool {
        self.fixed_against(piece, manners).next().is_none()
            && self.routed_against(piece).next().is_none()
    }

    /// The fixed things around `point`, each once, the nearest first.
    pub fn fixed_around(&self, point: Point) -> Vec<&Fixed> {
        let mut near: Vec<&Fixed> = self.fixed_over(Rect::at(point)).collect();
        near.sort_by_key(|fixed| fixed.solid.gap_to_point(point) as Nm);
        near
    }
}
