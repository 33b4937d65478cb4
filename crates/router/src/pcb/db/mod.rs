//! The copper database: the exact geometry of everything on the board, fixed or routed.
//!
//! This is the truth that grids are drawn from and that routes are held to. Since routes are kept
//! as geometry, nets on coarse grids, fine grids and no grid at all can live side by side.

mod bins;
mod conflicts;
mod gaps;
mod routed;
mod sensitive;
mod solid;

use std::sync::Arc;

use bins::{Bins, Layout};
use conflicts::Markers;
use gaps::GapTable;
pub(crate) use routed::Routed;
use routed::RoutedIndex;
use rustc_hash::FxHashMap;
pub(crate) use solid::Solid;
use tracelane_board::{
    Board, ClassId, Kind, LayerSet, Nm, Origin, Party, Point, Rect, Rules, Tags,
};

use tracelane_circuit::BallGrid;

use super::piece::{Aperture, Piece};
use super::route::Route;
use crate::engine::JobId;
use crate::tuning::{EDGE_MARGIN, MOST_BINS, VIA_TO_OWN_PAD};

/// What the router forgives for rounding: half of what the checker does.
pub(crate) const SLACK: f64 = tracelane_board::geometry::ROUNDING / 2.0;

/// Something that was on the board before routing.
pub(crate) struct Fixed {
    pub solid: Solid,
    pub layers: LayerSet,
    pub party: Party,
    pub origin: Origin,
    /// The regions that it is in. Grids take a track beside it to be in them too.
    pub place: Tags,
    /// It is no obstacle, but a place that tracks keep out of where they can.
    pub is_sensitive: bool,
}

/// Which preferences count as rules. All do until a net has no other way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum SoftRules {
    /// The class clearance from the edge, no tracks on an empty plane layer or in a sensitive place,
    /// and no vias on own pads.
    Kept,
    /// Of those, only the last.
    Relaxed,
    /// Only the rules.
    Waived,
}

/// Everything on the board, indexed by place. Copies share all that is fixed.
#[derive(Clone)]
pub(crate) struct CopperDb<'a> {
    pub rules: &'a Rules,
    board: &'a Board,
    /// The width of the narrowest class.
    pub narrowest_class: Nm,
    /// By pad: whether vias of its own net keep off it too. May be empty.
    pub via_free_pads: Vec<bool>,
    /// Whether a micro or blind via may stand in a pad of its net as readily as beside it.
    pub has_partial_vias_in_pads: bool,
    /// The ball grids under which vias belong amid four balls, each with its box.
    pub ball_grids: Vec<(Rect, &'a BallGrid)>,
    fixed: Arc<[Fixed]>,
    fixed_bins: Arc<Bins<u32>>,
    routed: RoutedIndex,
    routes: Vec<Route>,
    /// By job.
    markers: Vec<Markers>,
    gaps: Arc<GapTable<'a>>,
    /// No gap is larger, unless a fixed thing has a clearance of its own.
    largest_gap: Nm,
    /// The furthest that anything can keep a centre line from its surface.
    reach: Nm,
}

impl<'a> CopperDb<'a> {
    /// Bins are a multiple of `tile_size` from the corner of `area`, so a tile lies in one bin.
    /// Fixed things are filed with an `apron` beyond their reach, for the sake of the rim of a tile.
    pub fn new(board: &'a Board, area: Rect, tile_size: Nm, apron: Nm, widest_track: Nm) -> Self {
        let rules = &board.rules;
        let layout_within = |most: usize| {
            let sizes = std::iter::successors(Some(tile_size), |size| Some(size * 2));
            sizes
                .map(|size| Layout::new(area, size))
                .find(|layout| layout.len() <= most)
                .unwrap_or(Layout::new(area, tile_size))
        };
        let (layout, routed_layout) =
            (layout_within(MOST_BINS), layout_within(MOST_BINS / board.layers.len().max(1)));
        let widest = board.nets.iter().map(|net| rules.class(net.class)).flat_map(|class| {
            let via = class.via.map(|style| rules.via_style(style).diameter);
            class.layer_widths.iter().map(|entry| entry.1).chain([class.width]).chain(via)
        });
        let widest_radius = (widest.fold(widest_track, Nm::max) + 1) / 2 + rules.imprecision;
        // A class that no net has asks for no room.
        let classes = board
            .nets
            .iter()
            .map(|net| rules.class(net.class).clearance)
            .chain([rules.class(ClassId::DEFAULT).clearance]);
        let ruled = rules.gap_rules().map(|rule| rule.clearance);
        let floors = [
            rules.min_clearance,
            rules.edge_clearance,
            rules.hole_clearance,
            rules.hole_to_hole,
            rules.mask.largest_gap(),
            rules.unstated.edge,
            rules.unstated.hole,
        ];
        let reach = widest_radius
            + classes.chain(ruled).chain(floors).fold(VIA_TO_OWN_PAD.max(EDGE_MARGIN), Nm::max);

        let items = board.fixed_items().into_iter().chain(board.routed_items(&board.existing));
        let fixed: Vec<Fixed> = items
            .map(|item| Fixed {
                solid: Solid::new(&item.shape),
                layers: item.layers,
                party: item.party,
                origin: item.origin,
                place: rules.place(&item.shape, item.layers),
                is_sensitive: item.party.tags.contains(Tags::AVOIDED),
            })
            // Tracks on two layers have few other ways to cross.
            .chain(if board.layers.len() > 2 { sensitive::areas(board) } else { Vec::new() })
            .collect();
        let mut fixed_bins = Bins::new(layout);
        for (Fixed { solid, party, .. }, id) in fixed.iter().zip(0..) {
            let margin = reach
                .max(widest_radius + party.clearance.unwrap_or(0) + rules.mask.largest_gap())
                + apron;
            match solid.slanted_line() {
                Some((a, b)) => fixed_bins.insert(layout.along(a, b, margin + solid.radius()), id),
                None => fixed_bins.insert(layout.over(solid.bounds().grown(margin)), id),
            }
        }
        let narrowest_class = rules.classes.iter().map(|class| class.width).min().unwrap_or(0);
        Self {
            rules,
            board,
            narrowest_class,
            via_free_pads: Vec::new(),
            has_partial_vias_in_pads: false,
            ball_grids: Vec::new(),
            fixed: fixed.into(),
            fixed_bins: Arc::new(fixed_bins),
            markers: Vec::new(),
            routed: RoutedIndex::new(board, routed_layout),
            routes: Vec::new(),
            gaps: Arc::new(GapTable::new(board)),
            largest_gap: reach - widest_radius + rules.imprecision,
            reach,
        }
    }

    pub fn route(&self, job: JobId) -> &Route {
        static NONE: Route = Route { wires: Vec::new(), walled_in: Vec::new(), is_too_far: false };
        self.routes.get(job).unwrap_or(&NONE)
    }

    /// Puts `route` in place, and returns the one that it replaces. Pieces in both keep their ids.
    pub fn replace(&mut self, job: JobId, route: Route) -> Route {
        if job >= self.routes.len() {
            self.routes.resize(job + 1, Route::default());
            self.markers.resize(job + 1, Markers::default());
        }
        let [before, after] = differing(&self.routes[job].wires, &route.wires).map(|wires| {
            wires.iter().flat_map(|wire| wire.pieces(self.board)).collect::<Vec<Piece>>()
        });
        let [before, after] = differing(&before, &after);
        // For each piece, how many more copies there were than there will be.
        let mut surplus: FxHashMap<&Piece, i32> = FxHashMap::default();
        surplus.reserve(before.len());
        before.iter().for_each(|piece| *surplus.entry(piece).or_default() += 1);
        for piece in after {
            match surplus.get_mut(piece).filter(|count| **count > 0) {
                Some(count) => *count -= 1,
                None => self.insert(job, *piece),
            }
        }
        for (piece, count) in surplus {
            (0..count).for_each(|_| self.remove(job, piece));
        }
        self.markers[job].forget_own_faults();
        std::mem::replace(&mut self.routes[job], route)
    }

    /// The fixed things that matter to a centre line in `area`, perhaps more than once.
    pub fn fixed_over(&self, area: Rect) -> impl Iterator<Item = &Fixed> {
        self.fixed_bins.over(area).map(|&id| &self.fixed[id as usize])
    }

    /// Calls `visit` with the routed pieces that matter to `aperture` in `area`, perhaps more than once.
    #[inline]
    pub fn routed_over<'s>(
        &'s self,
        aperture: &Aperture,
        area: Rect,
        visit: impl FnMut(&'s Routed),
    ) {
        self.routed.over(aperture, area, visit);
    }

    /// The same with only the job of each, and a number that differs from piece to piece.
    #[inline]
    pub fn stamps_over(&self, aperture: &Aperture, area: Rect, visit: impl FnMut(JobId, u64)) {
        self.routed.stamps_over(aperture, area, visit);
    }

    /// The same pieces for the jobs that are `wanted`, each once and in order of job.
    #[inline]
    pub fn pieces_over(
        &self,
        aperture: &Aperture,
        area: Rect,
        wanted: impl Fn(JobId) -> bool,
    ) -> Vec<&Routed> {
        self.routed.of_jobs_over(aperture, area, wanted)
    }

    /// Calls `visit` with the routed pieces that reach into `area`, perhaps more than once.
    pub fn routed_within<'s>(&'s self, area: Rect, visit: impl FnMut(&'s Routed)) {
        self.routed.within(self.board.all_layers(), area, visit);
    }

    /// The jobs that have copper in or near `area`, in order.
    pub fn jobs_over(&self, area: Rect) -> Vec<JobId> {
        let mut jobs = Vec::new();
        self.routed_within(area, |routed| {
            if jobs.last() != Some(&(routed.job as JobId)) {
                jobs.push(routed.job as JobId);
            }
        });
        jobs.sort_unstable();
        jobs.dedup();
        jobs
    }

    /// The middle of the four balls round `point`, if it lies under a ball grid.
    #[inline]
    pub fn via_site(&self, point: Point) -> Option<Point> {
        self.ball_grids
            .iter()
            .filter(|(bounds, _)| bounds.contains(point))
            .find_map(|(_, grid)| grid.via_site(point))
    }

    /// Whether a via at `point` would lie under a ball grid, but not amid four balls.
    pub fn is_off_site(&self, point: Point) -> bool {
        self.via_site(point).is_some_and(|site| site != point)
    }

    /// The furthest that anything can keep a centre line from its surface.
    pub fn reach(&self) -> Nm {
        self.reach
    }

    /// No gap between two routed pieces is larger.
    pub fn largest_gap(&self) -> Nm {
        self.largest_gap
    }

    /// The least distance from the centre line of `aperture` to the surface of `fixed`.
    #[inline]
    pub fn spacing(&self, aperture: &Aperture, fixed: &Fixed, soft_rules: SoftRules) -> Option<Nm> {
        if !aperture.layers.intersects(fixed.layers) {
            return None;
        }
        if fixed.is_sensitive {
            let is_own = fixed.party.net.is_some() && fixed.party.net == aperture.net;
            return (soft_rules == SoftRules::Kept && !is_own).then_some(aperture.radius.into());
        }
        let soft_gap = match fixed.party.kind {
            Kind::Edge if soft_rules == SoftRules::Kept => Some(
                self.rules
                    .class(aperture.class)
                    .clearance
                    .max(EDGE_MARGIN)
                    .max(self.rules.unstated.edge),
            ),
            Kind::BareHole if soft_rules == SoftRules::Kept && self.rules.hole_clearance == 0 => {
                Some(self.rules.class(aperture.class).clearance)
            }
            Kind::ThroughPad if aperture.is_via() => Some(0),
            Kind::SurfacePad
                if self.has_partial_vias_in_pads
                    && aperture.place.intersects(Tags::PARTIAL_VIA)
                    && !self.rules.no_vias_on_pads =>
            {
                None
            }
            Kind::SurfacePad if aperture.is_via() && soft_rules != SoftRules::Waived => {
                Some(VIA_TO_OWN_PAD.min(self.rules.class(aperture.class).clearance))
            }
            Kind::SurfacePad if aperture.is_via() && self.takes_no_via(fixed) => Some(0),
            _ => None,
        };
        let is_own = fixed.party.net == aperture.net
            || matches!(fixed.party.kind, Kind::Edge | Kind::BareHole);
        let soft_gap = soft_gap.filter(|_| is_own).map(|gap| gap + Nm::from(aperture.radius));
        let soft_gap = soft_gap
            .max(self.unstated_spacing(aperture, fixed).filter(|_| soft_rules == SoftRules::Kept));
        // The way to a net tie's pad is cut for a track of its class's width, and no wider one may take it.
        let is_wide = || 2 * Nm::from(aperture.radius) > self.rules.class(aperture.class).width + 1;
        let party = Party {
            tie: fixed.party.tie.filter(|_| aperture.is_via() || !is_wide()),
            ..fixed.party
        };
        aperture.spacing(self.rules, &party, fixed.layers).max(soft_gap)
    }

    fn takes_no_via(&self, fixed: &Fixed) -> bool {
        self.rules.no_vias_on_pads
            || matches!(fixed.origin, Origin::Pad(pad) if self.via_free_pads.get(pad.index()) == Some(&true))
    }

    /// The spacing for a hole clearance that the board could not state.
    #[inline]
    fn unstated_spacing(&self, aperture: &Aperture, fixed: &Fixed) -> Option<Nm> {
        let gap = self.rules.unstated.hole;
        let radius = match fixed.party.kind {
            _ if gap == 0 || (fixed.party.net.is_some() && fixed.party.net == aperture.net) => None,
            kind if kind.is_hole() => Some(aperture.radius),
            kind => aperture.drill_radius.filter(|_| kind.is_copper()),
        };
        Some(gap + Nm::from(radius?))
    }

    /// The fixed things that `piece` is too near, perhaps more than once.
    #[inline]
    pub fn fixed_against(
        &self,
        piece: Piece,
        soft_rules: SoftRules,
    ) -> impl Iterator<Item = &Fixed> {
        // Fixed things are filed for the tracks that are searched for, and a widened one reaches further.
        let excess = (Nm::from(piece.aperture.radius) + self.largest_gap - self.reach).max(0);
        let near =
            self.fixed_bins.along(piece.from, piece.to, excess).map(|&id| &self.fixed[id as usize]);
        let zone = piece.span().grown(Nm::from(piece.aperture.radius) + self.largest_gap);
        near.filter(move |fixed| {
            fixed.layers.intersects(piece.aperture.layers)
                && (fixed.party.clearance.is_some() || zone.intersects(fixed.solid.bounds()))
                && self.spacing(&piece.aperture, fixed, soft_rules).is_some_and(|spacing| {
                    fixed.solid.is_within(piece.from, piece.to, spacing as f64 - SLACK)
                })
        })
    }

    /// Calls `visit` with the pieces of jobs other than `job` that `piece` is too near, perhaps more than once.
    #[inline]
    pub fn routed_against<'s>(
        &'s self,
        job: JobId,
        piece: Piece,
        mut visit: impl FnMut(&'s Routed),
    ) {
        self.routed.any_along(&piece.aperture, piece.from, piece.to, |routed| {
            if routed.job as JobId != job && self.too_near(&piece, &routed.piece) {
                visit(routed);
            }
            false
        });
    }

    /// Whether `piece` is too near a piece of a job other than `job`.
    #[inline]
    pub fn meets_routed(&self, job: JobId, piece: Piece) -> bool {
        self.routed.any_along(&piece.aperture, piece.from, piece.to, |routed| {
            routed.job as JobId != job && self.too_near(&piece, &routed.piece)
        })
    }

    /// The least distance between the centre lines of two apertures, unless they may overlap.
    #[inline]
    pub fn spacing_between(&self, a: &Aperture, b: &Aperture) -> Option<Nm> {
        self.gaps.spacing(a, b)
    }

    /// Whether two pieces break a rule between them.
    #[inline]
    pub fn too_near(&self, a: &Piece, b: &Piece) -> bool {
        let furthest = self.largest_gap + Nm::from(a.aperture.radius + b.aperture.radius);
        a.span().grown(furthest).intersects(b.span())
            && self.spacing_between(&a.aperture, &b.aperture).is_some_and(|spacing| {
                a.span().grown(spacing).intersects(b.span())
                    && a.distance(b) < spacing as f64 - SLACK
            })
    }

    /// Whether `piece` is allowed where it is, as far as fixed things go.
    #[inline]
    pub fn is_clear_of_fixed(&self, piece: Piece, soft_rules: SoftRules) -> bool {
        self.fixed_against(piece, soft_rules).next().is_none() && self.allows(&piece)
    }

    /// Whether the size of `piece` suits its place.
    #[inline]
    pub fn allows(&self, piece: &Piece) -> bool {
        self.rules.size_rules.is_empty() || piece.is_allowed(self.rules)
    }

    /// Whether `piece` is clear of all that is fixed and of all jobs but `job`.
    #[inline]
    pub fn admits(&self, job: JobId, piece: Piece, soft_rules: SoftRules) -> bool {
        self.is_clear_of_fixed(piece, soft_rules) && !self.meets_routed(job, piece)
    }

    /// The fixed things around `point`, each once, the nearest first.
    pub fn fixed_around(&self, point: Point) -> Vec<&Fixed> {
        let mut near: Vec<&Fixed> =
            self.fixed_over(Rect::at(point)).filter(|fixed| !fixed.is_sensitive).collect();
        near.sort_by_key(|fixed| fixed.solid.gap_to_point(point) as Nm);
        near
    }
}

/// The two lists, less what they both start and end with.
fn differing<'a, T: PartialEq>(first: &'a [T], second: &'a [T]) -> [&'a [T]; 2] {
    let start = first.iter().zip(second).take_while(|(a, b)| a == b).count();
    let (first, second) = (&first[start..], &second[start..]);
    let end = first.iter().rev().zip(second.iter().rev()).take_while(|(a, b)| a == b).count();
    [first, second].map(|list| &list[..list.len() - end])
}
