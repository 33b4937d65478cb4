//! The escapes of rows of pads: a straight or staggered row of vias in front of them.

use tracelane_board::{Kind, Nm, PadId, Point, Rect, UM};
use tracelane_check::Thing;

use crate::engine::JobId;
use crate::pcb::db::SoftRules;
use crate::pcb::job::{Job, JobKind};
use crate::pcb::route::{Corner, End, Step, Wire};
use crate::pcb::view::BoardView;
use crate::tuning::{PACKAGE_PINS, VIA_ROWS, VIA_TO_OWN_PAD};

/// A pad in a row, and the job that must join it.
#[derive(Clone, Copy)]
pub(crate) struct RowPad {
    pub job: JobId,
    pub pad: PadId,
    site: u32,
    /// A unit step along the pad, away from the middle of its part.
    outwards: Point,
}

/// The oblong surface pads of packages and connectors that have no copper yet, in order along each row.
pub(crate) fn pads(view: &BoardView) -> Vec<RowPad> {
    let (board, circuit) = (view.board, &view.survey.circuit);
    let row_pad = |job: &Job, site: usize| {
        let Thing::Pad(id) = job.sites[site].thing else { return None };
        let (pad, terminal) = (&board.pads[id.index()], job.sites[site].terminal);
        let (bounds, siblings) = (pad.bounds(), circuit.siblings(pad));
        let is_upright = pad
            .shapes
            .iter()
            .all(|(_, shape)| shape.contains(bounds.centre().towards(bounds.max, 0.6)));
        if pad.kind() != Kind::SurfacePad
            || siblings.len() < PACKAGE_PINS
            || 2 * bounds.long_side() < 3 * bounds.short_side()
            || !is_upright
            || job.sites.iter().filter(|other| other.terminal == terminal).count() > 1
        {
            return None;
        }
        let away = pad.centre
            - Rect::around(siblings.iter().map(|pad| board.pads[pad.index()].centre))?.centre();
        let sign = |part: Nm| if part < 0 { -1 } else { 1 };
        let outwards = if bounds.width() > bounds.height() {
            Point::new(sign(away.x), 0)
        } else {
            Point::new(0, sign(away.y))
        };
        Some(RowPad { job: job.id, pad: id, site: site as u32, outwards })
    };
    let jobs = view.jobs.iter().filter(|job| {
        matches!(job.kind, JobKind::Net) && !job.is_poured && job.terminals.len() > 1
    });
    let mut pads: Vec<RowPad> = jobs
        .flat_map(|job| (0..job.sites.len()).filter_map(move |site| row_pad(job, site)))
        .collect();
    pads.sort_by_key(|row| {
        (board.pads[row.pad.index()].part, row.outwards, board.pads[row.pad.index()].centre)
    });
    pads
}

impl RowPad {
    /// A stub to a via in the nearest row that has room, in front of the pad or behind it.
    pub fn escape(&self, view: &BoardView) -> Option<Wire> {
        let (job, pad) = (&view.jobs[self.job], &view.board.pads[self.pad.index()]);
        let (&style, layer) = (job.sizes.vias.first()?, pad.layers().iter().next()?);
        let (via, class) = (view.board.rules.via_style(style), view.class(job));
        let below =
            (via.layers & view.board.all_layers()).iter().filter(|&other| other != layer).last()?;
        let first = pad.bounds().long_side() / 2
            + class.clearance.max(VIA_TO_OWN_PAD)
            + via.diameter / 2
            + 10 * UM;
        let reaches = (0..VIA_ROWS)
            .map(|row| first + row * (via.diameter + class.clearance))
            .flat_map(|reach| [reach, -reach]);
        let width = job.sizes.width(class, layer);
        let wire = |reach: Nm| {
            let at = pad.centre + Point::new(self.outwards.x * reach, self.outwards.y * reach);
            let stub = [pad.centre, at].map(|at| Corner::line(at, layer, width));
            let corners = stub
                .into_iter()
                .chain([Corner { at, layer: below, step: Step::Via(style) }])
                .collect();
            Wire {
                corners,
                ends: [End::Site(self.site), End::Junction],
                owner: job.owner,
                kept: false,
            }
        };
        let is_clear = |wire: &Wire| {
            let at = wire.tip(1).at;
            let own = view.route(self.job).pieces(view.board).map(|(_, piece)| piece);
            wire.pieces(view.board)
                .all(|piece| view.copper.admits(self.job, piece, SoftRules::Kept))
                && !own.into_iter().any(|piece| {
                    view.copper.too_near(&piece, &job.owner.via(view.board, style, at))
                })
                && view.via_surcharge(job, at) == 0.0
        };
        reaches.map(wire).find(is_clear)
    }
}
