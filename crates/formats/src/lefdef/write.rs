//! Writes the input DEF again, with wiring added to its nets and every other byte unchanged.

use std::fmt::Write;
use std::ops::Range;

use tracelane_board::{Board, NetId, Nm, Point, Routing, Track, UM, Via};

use crate::Source;

/// Where the nets stand in a DEF file, and its unit of length.
#[derive(Clone, Debug, Default)]
pub struct DefLayout {
    pub(super) units_per_micron: i64,
    pub(super) nets: Vec<NetText>,
}

#[derive(Clone, Debug)]
pub(super) struct NetText {
    pub net: NetId,
    /// Where the last word before its `;` ends.
    pub end: usize,
    /// Its wiring that is not locked.
    pub replaceable: Vec<Range<usize>>,
}

impl DefLayout {
    /// The least whole number of nanometres that is a whole number of units.
    pub(super) fn whole_step(&self) -> Nm {
        (1..UM).find(|step| step * self.units_per_micron % UM == 0).unwrap_or(UM)
    }

    fn pair(&self, point: Point) -> String {
        let [x, y] =
            [point.x, point.y].map(|length| (length * self.units_per_micron).div_euclid(UM));
        format!("{x} {y}")
    }

    /// A track that is not a plain wire of its layer is written as a patch.
    fn track(&self, board: &Board, track: &Track, step: Nm) -> String {
        let layer = &board.layers[track.layer.index()].name;
        let on_grid = |point: Point| point.x % step == 0 && point.y % step == 0;
        let width = board.rules.classes[0].width_on(track.layer);
        if track.width == width
            && track.from != track.to
            && on_grid(track.from)
            && on_grid(track.to)
        {
            return format!("{layer} ( {} ) ( {} )", self.pair(track.from), self.pair(track.to));
        }
        let rect = track.rect();
        format!(
            "{layer} ( {} ) RECT ( 0 0 {} )",
            self.pair(rect.min),
            self.pair(rect.max - rect.min)
        )
    }

    fn via(&self, board: &Board, via: &Via) -> String {
        let style = board.rules.via_style(via.style);
        let layer = &board.layers[style.layers.iter().next().unwrap_or_default().index()].name;
        format!("{layer} ( {} ) {}", self.pair(via.at), style.name)
    }
}

/// The text of `def` with `routing` added. A net whose unlocked wiring `board` no longer has
/// loses it in the text too.
pub fn write_def(def: &Source, layout: &DefLayout, board: &Board, routing: &Routing) -> String {
    let text = def.text();
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let step = layout.whole_step();
    let tracks = routing.tracks.iter().map(|track| (track.net, layout.track(board, track, step)));
    let vias = routing.vias.iter().map(|via| (via.net, layout.via(board, via)));
    let mut added = vec![String::new(); board.nets.len()];
    for (net, path) in tracks.chain(vias) {
        if let Some(wiring) = net.map(|net| &mut added[net.index()]) {
            let keyword = if wiring.is_empty() { "+ ROUTED" } else { "NEW" };
            let _ = write!(wiring, "{newline}      {keyword} {path}");
        }
    }
    let mut kept = vec![false; board.nets.len()];
    let old_tracks = board.existing.tracks.iter().map(|track| (track.net, track.locked));
    let old = old_tracks.chain(board.existing.vias.iter().map(|via| (via.net, via.locked)));
    old.filter_map(|(net, locked)| net.filter(|_| !locked))
        .for_each(|net| kept[net.index()] = true);

    let (mut out, mut copied) = (String::with_capacity(2 * text.len()), 0);
    for net in &layout.nets {
        for gone in net.replaceable.iter().filter(|_| !kept[net.net.index()]) {
            out += &text[copied..gone.start];
            copied = gone.end;
        }
        out += &text[copied..net.end];
        out += &std::mem::take(&mut added[net.net.index()]);
        copied = net.end;
    }
    out + &text[copied..]
}
