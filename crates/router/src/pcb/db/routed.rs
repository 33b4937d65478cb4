//! The index of routed pieces: bins for each layer's tracks, and bins for the vias.

use std::hash::{DefaultHasher, Hash, Hasher};

use tracelane_board::{Board, ClassId, LayerSet, Nm, Point, Rect};

use super::bins::{Bins, Layout};
use crate::engine::JobId;
use crate::pcb::piece::{Aperture, Piece};

/// A piece of a route.
#[derive(Clone, Copy)]
pub(crate) struct Routed {
    pub piece: Piece,
    pub job: u32,
    /// Lasts as long as the piece does. Ids count up, so a wire's pieces sort in order.
    pub id: u32,
}

/// What a bin holds of a piece: little, since most that are looked at are too far away.
#[derive(Clone, Copy)]
struct Entry {
    bounds: CoarseRect,
    slot: u32,
    job: u32,
    /// A hash of the piece, by which a change is known without a look at the piece itself.
    stamp: u64,
}

/// A box in units of 256 nm. Boxes that meet still do so after rounding.
#[derive(Clone, Copy)]
struct CoarseRect {
    min: [i32; 2],
    max: [i32; 2],
}

impl CoarseRect {
    #[inline]
    fn around(Rect { min, max }: Rect) -> Self {
        let coarse = |value: Nm| (value >> 8).clamp(i32::MIN.into(), i32::MAX.into()) as i32;
        Self { min: [min.x, min.y].map(coarse), max: [max.x, max.y].map(coarse) }
    }

    #[inline]
    fn intersects(self, other: Self) -> bool {
        (self.min[0] <= other.max[0])
            & (self.min[1] <= other.max[1])
            & (other.min[0] <= self.max[0])
            & (other.min[1] <= self.max[1])
    }
}

#[derive(Clone)]
pub(super) struct RoutedIndex {
    /// By layer, and last for the vias.
    sheets: Vec<Bins<Entry>>,
    slots: Vec<Routed>,
    free_slots: Vec<u32>,
    /// By class: no gap to routed copper is larger than that of both sides.
    gaps: Vec<Nm>,
    /// The least of those in use. Pieces are filed with what their own exceeds it by, so that a
    /// class with a large clearance slows only its own neighbourhood.
    least_gap: Nm,
    next_id: u32,
}

impl RoutedIndex {
    pub fn new(board: &Board, layout: Layout) -> Self {
        let rules = &board.rules;
        let floors = [
            rules.min_clearance,
            rules.hole_clearance,
            rules.hole_to_hole,
            rules.mask.largest_gap(),
        ];
        let gap = |id: ClassId| {
            let binding = rules.gap_rules().filter(|rule| {
                rule.between.iter().all(|side| {
                    side.kinds.is_empty()
                        || side.kinds.iter().any(|kind| kind.is_copper() || kind.is_hole())
                }) && rule
                    .between
                    .iter()
                    .any(|side| side.classes.is_empty() || side.classes.contains(&id))
            });
            binding
                .map(|rule| rule.clearance)
                .chain(floors)
                .fold(rules.class(id).clearance, Nm::max)
                + rules.imprecision
        };
        let gaps: Vec<Nm> = (0..rules.classes.len() as u32).map(ClassId).map(gap).collect();
        let least_gap = board.nets.iter().map(|net| gaps[net.class.index()]).min().unwrap_or(0);
        let sheets = (0..=board.layers.len()).map(|_| Bins::new(layout)).collect();
        Self { sheets, slots: Vec::new(), free_slots: Vec::new(), gaps, least_gap, next_id: 0 }
    }

    /// How far from its centre line a piece is filed.
    #[inline]
    fn halo(&self, aperture: &Aperture) -> Nm {
        Nm::from(aperture.radius) + (self.gaps[aperture.class.index()] - self.least_gap).max(0)
    }

    /// How far from its centre line a piece must look.
    #[inline]
    fn reach(&self, aperture: &Aperture) -> Nm {
        Nm::from(aperture.radius) + self.gaps[aperture.class.index()].max(self.least_gap)
    }

    fn place_of(&self, piece: &Piece) -> (usize, impl Iterator<Item = usize> + use<>) {
        let aperture = &piece.aperture;
        let sheet =
            if aperture.is_via() { self.sheets.len() - 1 } else { aperture.first_layer().index() };
        (sheet, self.sheets[sheet].layout.along(piece.from, piece.to, self.halo(aperture)))
    }

    pub fn insert(&mut self, job: JobId, piece: Piece) -> Routed {
        let (sheet, bins) = self.place_of(&piece);
        let routed = Routed { piece, job: job as u32, id: self.next_id };
        let slot = self.free_slots.pop().unwrap_or_else(|| {
            self.slots.push(routed);
            self.slots.len() as u32 - 1
        });
        self.slots[slot as usize] = routed;
        let bounds = CoarseRect::around(piece.span().grown(self.halo(&piece.aperture)));
        self.sheets[sheet]
            .insert(bins, Entry { bounds, slot, job: routed.job, stamp: stamp(&piece) });
        self.next_id = self.next_id.wrapping_add(1);
        routed
    }

    /// Takes out one copy of the job's `piece`, and returns its id.
    pub fn remove(&mut self, job: JobId, piece: &Piece) -> Option<u32> {
        let (sheet, bins) = self.place_of(piece);
        let mut slots = self.sheets[sheet].over(Rect::at(piece.from)).map(|entry| entry.slot);
        let found = slots.find(|&slot| {
            let routed = &self.slots[slot as usize];
            routed.job as JobId == job && routed.piece == *piece
        });
        drop(slots);
        self.sheets[sheet].remove(bins, |entry| Some(entry.slot) == found);
        self.free_slots.extend(found);
        found.map(|slot| self.slots[slot as usize].id)
    }

    /// Calls `visit` with the job and the stamp of each piece that [`Self::over`] might find.
    #[inline]
    pub fn stamps_over(&self, aperture: &Aperture, area: Rect, mut visit: impl FnMut(JobId, u64)) {
        self.for_entries(aperture, area, |entry| visit(entry.job as JobId, entry.stamp));
    }

    /// [`Self::over`], for the jobs that are `wanted`.
    #[inline]
    pub fn of_jobs_over(
        &self,
        aperture: &Aperture,
        area: Rect,
        wanted: impl Fn(JobId) -> bool,
    ) -> Vec<&Routed> {
        let mut found = Vec::new();
        self.for_entries(aperture, area, |entry| {
            if wanted(entry.job as JobId) {
                found.push(&self.slots[entry.slot as usize]);
            }
        });
        // An area may span several bins, which list some pieces twice.
        found.sort_unstable_by_key(|routed| (routed.job, routed.id));
        found.dedup_by_key(|routed| routed.id);
        found
    }

    #[inline]
    fn for_entries(&self, aperture: &Aperture, area: Rect, mut visit: impl FnMut(&Entry)) {
        let zone = area.grown(self.reach(aperture));
        let coarse = CoarseRect::around(zone);
        for sheet in
            aperture.layers.iter().map(|layer| layer.index()).chain([self.sheets.len() - 1])
        {
            self.sheets[sheet].over(zone).for_each(|entry| {
                if entry.bounds.intersects(coarse) {
                    visit(entry);
                }
            });
        }
    }

    /// Calls `visit` for what could be too near `aperture` in `area`, perhaps more than once.
    #[inline]
    pub fn over<'a>(&'a self, aperture: &Aperture, area: Rect, visit: impl FnMut(&'a Routed)) {
        self.within(aperture.layers, area.grown(self.reach(aperture)), visit);
    }

    /// Calls `visit` for what reaches into `zone` on `layers`, perhaps more than once.
    #[inline]
    pub fn within<'a>(&'a self, layers: LayerSet, zone: Rect, mut visit: impl FnMut(&'a Routed)) {
        let bins = self.sheets[0].layout.over(zone);
        self.any_in(layers, zone, bins, |routed| {
            visit(routed);
            false
        });
    }

    /// Whether `test` holds for any piece that could be too near `aperture` from `a` to `b`.
    #[inline]
    pub fn any_along<'a>(
        &'a self,
        aperture: &Aperture,
        a: Point,
        b: Point,
        test: impl FnMut(&'a Routed) -> bool,
    ) -> bool {
        let reach = self.reach(aperture);
        let bins = self.sheets[0].layout.along(a, b, reach);
        self.any_in(aperture.layers, Rect::spanning(a, b).grown(reach), bins, test)
    }

    #[inline]
    fn any_in<'a>(
        &'a self,
        layers: LayerSet,
        zone: Rect,
        bins: impl Iterator<Item = usize>,
        mut test: impl FnMut(&'a Routed) -> bool,
    ) -> bool {
        let (zone, vias) = (CoarseRect::around(zone), self.sheets.len() - 1);
        for bin in bins {
            for sheet in layers.iter().map(|layer| layer.index()).chain([vias]) {
                for entry in self.sheets[sheet].bin(bin) {
                    if entry.bounds.intersects(zone)
                        && let routed = &self.slots[entry.slot as usize]
                        && routed.piece.aperture.layers.intersects(layers)
                        && test(routed)
                    {
                        return true;
                    }
                }
            }
        }
        false
    }
}

fn stamp(piece: &Piece) -> u64 {
    let mut hasher = DefaultHasher::new();
    piece.hash(&mut hasher);
    hasher.finish()
}
