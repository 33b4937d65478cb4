//! Writes a board back: the same bytes, with other copper.

use std::collections::HashSet;
use std::ops::Range;

use tracelane_board::{
    ArcTrack, Board, LayerId, NetId, Routing, Tags, Teardrop, Track, Via, to_mm,
};
use uuid::Uuid;

use super::copper::Copper;
use super::fills::Fill;
use super::lexer::{pair, quoted};
use super::teardrops::via_settings;
use super::{Document, Edit, Files};

/// KiCad 6's first format, which also brought UUIDs.
const FIRST_WITH_ARCS: u32 = 20200119;
/// Before this version an item's UUID is called its `tstamp`.
pub(super) const FIRST_WITH_UUID_KEYWORD: u32 = 20231231;
const FIRST_WITH_BURIED_KEYWORD: u32 = 20250926;

fn copper_of(board: &Board) -> HashSet<Copper> {
    let Routing { tracks, arcs, vias } = &board.existing;
    let lines =
        tracks.iter().copied().map(Copper::Track).chain(arcs.iter().copied().map(Copper::Arc));
    lines.chain(vias.iter().copied().map(Copper::Via)).collect()
}

impl Document {
    /// The files that were read.
    pub fn files(&self) -> &Files {
        &self.files
    }

    /// The vias that the designer placed on their own, as for stitching.
    pub fn free_vias(&self) -> &[Via] {
        &self.copper.free_vias
    }

    /// The tracks and vias that the designer has opened the solder mask over.
    pub fn bared_copper(&self) -> &Routing {
        &self.copper.bared
    }

    /// Takes from `board` the teardrops of the tracks that it no longer has.
    pub fn drop_loose_teardrops(&self, board: &mut Board) {
        let kept = copper_of(board);
        let teardrops = self.copper.teardrops.iter();
        let loose = teardrops.filter(|one| one.track.is_some_and(|track| !kept.contains(&track)));
        let loose: HashSet<_> =
            loose.map(|one| (&one.obstacle.shape, one.obstacle.layers)).collect();
        board.obstacles.retain(|other| {
            !other.tags.contains(Tags::TEARDROP) || !loose.contains(&(&other.shape, other.layers))
        });
    }

    /// Where the teardrops stand that `board` no longer has.
    fn removed_teardrops(&self, board: &Board) -> Vec<Range<usize>> {
        let kept = board.obstacles.iter().filter(|other| other.tags.contains(Tags::TEARDROP));
        let kept: HashSet<_> = kept.map(|other| (&other.shape, other.layers)).collect();
        let teardrops = self.copper.teardrops.iter();
        let gone =
            teardrops.filter(|one| !kept.contains(&(&one.obstacle.shape, one.obstacle.layers)));
        gone.map(|one| one.span.clone()).collect()
    }

    /// The file's copper that `board` no longer has, perhaps more than once.
    pub(super) fn removed(&self, board: &Board) -> Routing {
        let (kept, mut removed) = (copper_of(board), Routing::default());
        for (_, copper) in self.copper.spans.iter().filter(|(_, copper)| !kept.contains(copper)) {
            match *copper {
                Copper::Track(track) => removed.tracks.push(track),
                Copper::Arc(arc) => removed.arcs.push(arc),
                Copper::Via(via) => removed.vias.push(via),
            }
        }
        removed
    }

    /// The board's text with `routing` and `teardrops` added, less any copper that `board` no longer has. Given a
    /// `fill`, each zone gets it that has none or whose copper has changed.
    pub fn write(
        &self,
        board: &Board,
        routing: &Routing,
        teardrops: &[Teardrop],
        fill: Option<&Fill>,
    ) -> String {
        let text = self.files.board.text();
        let (newline, indent) = self.layout();

        let kept = copper_of(board);
        let gone = self.copper.spans.iter().filter(|(_, copper)| !kept.contains(copper));
        let gone = gone.map(|(span, _)| span.clone()).chain(self.removed_teardrops(board));
        let mut edits: Vec<Edit> = gone.map(|span| (span, String::new())).collect();
        edits.extend(fill.into_iter().flat_map(|fill| {
            self.fill_edits(board, routing, fill, &[newline, indent, indent].concat())
        }));
        edits.extend(self.pad_edits(&self.anchors(teardrops)));
        let added = self
            .items(board, routing, teardrops, &kept)
            .into_iter()
            .map(|item| [indent, &item, newline].concat());
        edits.push((self.end..self.end, added.collect()));
        edits.sort_by_key(|(span, _)| span.start);

        let (mut out, mut copied) = (String::with_capacity(text.len()), 0);
        for (span, new) in edits {
            let before = &text[copied.min(span.start)..span.start];
            // What is taken out takes the space before it along.
            out += if new.is_empty() && !span.is_empty() { before.trim_end() } else { before };
            out += &new;
            copied = span.end;
        }
        out + &text[copied..]
    }

    /// How its lines end, and how its items are indented.
    pub(super) fn layout(&self) -> (&'static str, &'static str) {
        let text = self.files.board.text();
        let has_tabs = text.split_once('\n').is_some_and(|(_, rest)| rest.starts_with('\t'));
        (
            if text[..self.end].ends_with("\r\n") { "\r\n" } else { "\n" },
            if has_tabs { "\t" } else { "  " },
        )
    }

    /// The new copper. An item's UUID follows from its own text, so it is the same after another run.
    fn items(
        &self,
        board: &Board,
        routing: &Routing,
        teardrops: &[Teardrop],
        kept: &HashSet<Copper>,
    ) -> Vec<String> {
        let tracks = routing.tracks.iter().map(|track| self.segment(board, track));
        let arcs = routing.arcs.iter().flat_map(|arc| self.arc(board, arc));
        let anchors = self.anchors(teardrops);
        let vias =
            routing.vias.iter().map(|via| self.via(board, via, via_settings(&anchors, via.at)));
        let zones =
            teardrops.iter().zip(0..).map(|(one, number)| self.teardrop(board, one, number));
        let items = tracks.chain(arcs).chain(vias).chain(zones);
        let ids = self.copper.ids.iter().filter(|(_, copper)| kept.contains(copper));
        let mut taken: HashSet<Uuid> = ids.filter_map(|(id, _)| Uuid::try_parse(id).ok()).collect();
        let identified = |item: String| {
            // The net's number is left out, since KiCad renumbers nets.
            let name = item.split(" (net ").next().unwrap_or_default().as_bytes();
            let mut id = Uuid::new_v5(&Uuid::NAMESPACE_OID, name);
            while !taken.insert(id) {
                id = Uuid::new_v5(&id, name);
            }
            match (self.version, &item[..item.len() - 1]) {
                (..FIRST_WITH_ARCS, _) => item,
                (FIRST_WITH_UUID_KEYWORD.., open) => format!("{open} (uuid \"{id}\"))"),
                (_, open) => format!("{open} (tstamp {id}))"),
            }
        };
        items.map(identified).collect()
    }

    fn segment(&self, board: &Board, track: &Track) -> String {
        let (start, end, layer) =
            (pair(track.from), pair(track.to), layer_name(board, track.layer));
        format!(
            "(segment (start {start}) (end {end}) (width {}) (layer {layer}) (net {}))",
            to_mm(track.width),
            self.net(board, track.net)
        )
    }

    /// Boards from before KiCad 6 have no arcs, and get chords.
    fn arc(&self, board: &Board, arc: &ArcTrack) -> Vec<String> {
        if self.version < FIRST_WITH_ARCS {
            return arc.chords().iter().map(|chord| self.segment(board, chord)).collect();
        }
        let [start, mid, end] = [arc.from, arc.mid, arc.to].map(pair);
        vec![format!(
            "(arc (start {start}) (mid {mid}) (end {end}) (width {}) (layer {}) (net {}))",
            to_mm(arc.width),
            layer_name(board, arc.layer),
            self.net(board, arc.net)
        )]
    }

    fn via(&self, board: &Board, via: &Via, settings: &str) -> String {
        let style = board.rules.via_style(via.style);
        let layers = style.layers & board.all_layers();
        let outer = [LayerId(0), LayerId(board.layers.len() as u8 - 1)];
        let kind = match outer.map(|layer| layers.contains(layer)) {
            _ if style.is_micro => " micro",
            [true, true] => "",
            [false, false] if self.version >= FIRST_WITH_BURIED_KEYWORD => " buried",
            _ => " blind",
        };
        let [first, last] = [layers.iter().min(), layers.iter().max()]
            .map(|end| layer_name(board, end.unwrap_or_default()));
        let (at, size, drill) = (pair(via.at), to_mm(style.diameter), to_mm(style.drill));
        format!(
            "(via{kind} (at {at}) (size {size}) (drill {drill}) (layers {first} {last}) (net {}){settings})",
            self.net(board, via.net)
        )
    }

    /// A net's number or, from KiCad 10 on, its name.
    pub(super) fn net(&self, board: &Board, net: Option<NetId>) -> String {
        net.map_or("0".to_owned(), |net| match self.net_codes[net.index()] {
            Some(code) => code.to_string(),
            None => quoted(&board.nets[net.index()].name),
        })
    }
}

fn layer_name(board: &Board, layer: LayerId) -> String {
    quoted(&board.layers[layer.index()].name)
}
