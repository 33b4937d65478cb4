//! The track widths and vias that a job may choose from.

use tracelane_board::{
    Board, Kind, LayerId, LayerSet, NetClass, NetId, Nm, Party, Size, Tags, ViaStyleId,
};

use crate::pcb::plan::supplies;
use crate::tuning::{THIN_SUPPLY_FACTOR, TRUNK};
use crate::{Options, Widening};

#[derive(Clone, Debug, Default)]
pub(crate) struct Sizes {
    /// Tracks are routed no wider than this, and widened afterwards where there is room.
    cap: Option<Nm>,
    /// The least width that a rule allows anywhere, if some place allows less than the class does.
    least_in_places: Option<Nm>,
    /// Widths beyond the routed one that are taken where there is room, narrowest first.
    pub wider: Vec<Nm>,
    /// The widest of those for a branch that carries little.
    pub twig: Nm,
    pub reserved: Option<Reservation>,
    /// The class's via, and then the smaller ones that it may step down to.
    pub vias: Vec<ViaStyleId>,
    /// A yet smaller one that only some areas allow, as under a ball grid.
    pub area_via: Option<ViaStyleId>,
    /// The blind, buried and micro vias that it may use.
    pub partial_vias: Vec<ViaStyleId>,
}

/// A width at which a job is routed where it can be, to keep room for a wide track or a meander.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reservation {
    pub width: Nm,
    /// The same on its first turns.
    pub first_width: Nm,
    /// The factor on length where it is not that wide.
    pub thin_factor: f64,
}

impl Sizes {
    /// With `narrow`, a net whose width nobody chose takes the narrowest that the project lists.
    pub fn of(board: &Board, options: &Options, net: NetId, narrow: bool) -> Self {
        let (rules, class) = (&board.rules, board.class_of(net));
        let places =
            || [Tags::NONE].into_iter().chain(rules.regions.iter().map(|region| region.tag));
        let party = |kind: Kind, place: Tags| {
            Party::new(kind, Some(net), board.nets[net.index()].class).tagged(place)
        };
        let in_places =
            places().skip(1).map(|place| rules.least_width(&party(Kind::Track, place), LayerId(0)));

        let cap = Self::narrowest_listed(board, options, class).filter(|_| narrow);
        let mut wider = Vec::new();
        if let Some(cap) = cap {
            wider.extend(
                rules.listed_widths.iter().filter(|&&width| cap < width && width < class.width),
            );
            wider.push(class.width);
        }
        let own = class.via.map(|style| rules.via_style(style)).filter(|_| !options.no_neck_down);
        let is_smaller = |&id: &ViaStyleId| {
            own.is_some_and(|own| {
                rules.via_style(id).diameter < own.diameter
                    && rules.via_style(id).drill <= own.drill
            })
        };
        let suits = |id: ViaStyleId, place: Tags| {
            let via = rules.via_style(id);
            rules.least_via(&party(Kind::Via, place), via.layers).is_some_and(|floor| {
                via.drill >= floor.drill && via.diameter >= floor.diameter_for(via.drill)
            })
        };
        let fallbacks = class.fallback_vias.iter().rev().copied().filter(|_| own.is_some());
        let smaller = fallbacks.chain(rules.listed_vias.iter().rev().copied().filter(is_smaller));
        let (anywhere, others): (Vec<_>, Vec<_>) = smaller.partition(|&id| suits(id, Tags::NONE));
        let area_via = others.into_iter().rfind(|&id| places().any(|place| suits(id, place)));
        Self {
            cap,
            least_in_places: in_places.min(),
            wider,
            twig: class.width,
            reserved: None,
            vias: class.via.into_iter().chain(anywhere).collect(),
            area_via,
            partial_vias: class
                .partial_vias
                .iter()
                .copied()
                .filter(|_| class.via.is_some())
                .collect(),
        }
    }

    /// Adds the widths of a net that was asked to carry a current, or of a supply with this `loaded_length`.
    pub fn widen(
        &mut self,
        board: &Board,
        options: &Options,
        net: NetId,
        loaded_length: Option<f64>,
    ) {
        let class = board.class_of(net);
        let wanted = options.wanted_width(net);
        let [twig, trunk] =
            match (options.widening, loaded_length.filter(|_| !class.width_is_exact)) {
                (Widening::Off, _) | (_, None) => [0; 2],
                (Widening::To(width), _) => [width; 2],
                (Widening::Usual, Some(length)) => {
                    let usual = supplies::usual_width(board, net);
                    [usual, usual.max(supplies::trunk_width(length))]
                        .map(|aim| supplies::rounded(board, aim))
                }
            };
        let mut widths = supplies::widths(board, net, trunk);
        if let Some(wanted) = wanted.filter(|&wanted| wanted > class.width) {
            widths.retain(|&width| width > wanted);
            widths.splice(..0, supplies::widths(board, net, wanted));
        }
        let most = board
            .rules
            .limits(Size::TrackWidth, &board.party(Kind::Track, Some(net)), LayerSet::ALL)
            .max;
        widths.retain(|&width| most.is_none_or(|most| width <= most));
        let at_least = |least: Nm| {
            widths.iter().copied().find(|&width| width >= least).or(widths.last().copied())
        };
        let reserved = at_least(wanted.unwrap_or((5 * class.width / 2).min(twig)));
        self.reserved = reserved.map(|width| {
            let first = widths
                .iter()
                .copied()
                .rfind(|&first| first <= (trunk * 3 / 4).min(TRUNK.widest_reserved));
            Reservation {
                width,
                first_width: first.unwrap_or(0).max(width),
                thin_factor: THIN_SUPPLY_FACTOR,
            }
        });
        self.twig = twig.max(class.width);
        self.wider.extend(widths);
    }

    /// The narrowest of the project's widths that `class` may step down to.
    pub fn narrowest_listed(board: &Board, options: &Options, class: &NetClass) -> Option<Nm> {
        let floor = class
            .strictest_min_width()
            .unwrap_or(0)
            .max(class.width / 2)
            .max(board.rules.min_connection);
        let narrowest = board.rules.listed_widths.iter().copied().find(|&width| width >= floor)?;
        (narrowest < class.width && !class.width_is_deliberate && !options.no_neck_down)
            .then_some(narrowest)
    }

    /// All of its vias, the largest first.
    pub fn all_vias(&self) -> Vec<ViaStyleId> {
        self.vias.iter().copied().chain(self.area_via).collect()
    }

    /// The width at which a track of `class` is routed on `layer`.
    #[inline]
    pub fn width(&self, class: &NetClass, layer: LayerId) -> Nm {
        class.width_on(layer).min(self.cap.unwrap_or(Nm::MAX))
    }

    /// The narrowest that a neck may be, here or there.
    pub fn least_width(&self, class: &NetClass, layer: LayerId) -> Nm {
        class
            .min_width_on(layer)
            .min(self.least_in_places.unwrap_or(Nm::MAX))
            .min(self.width(class, layer))
    }
}
