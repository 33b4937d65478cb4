//! The netlist CSV: from a bare list of pins to a whole board.

use tracelane_board::{
    Board, ClassId, Kind, Layer, LayerSet, MM, Net, NetClass, NetId, Nm, Obstacle, Pad, PadJoin,
    Point, Pour, Shape, UM, ViaStyle, to_mm,
};

use super::figure::{Anchor, ring, shape};
use super::table::{Row, Schema, Table};
use crate::names::{LayerNames, Names};
use crate::rings::{CornerCount, box_around};
use crate::{Result, Source, Warnings, inspect, limits};

const SCHEMA: Schema = Schema {
    what: "a netlist",
    columns: &[
        "kind",
        "net",
        "name",
        "layer",
        "shape",
        "x",
        "y",
        "width",
        "height",
        "rotation",
        "drill",
        "clearance",
        "points",
    ],
    required: &["x", "y"],
    numeric: &["x", "y", "width", "height", "rotation", "drill", "clearance"],
};

const DEFAULT_PAD: Nm = MM;
const DEFAULT_PAD_DRILL: Nm = 500 * UM;
const DEFAULT_MARGIN: Nm = 3 * MM;
const DEFAULT_WIDTH: Nm = 250 * UM;
const DEFAULT_CLEARANCE: Nm = 200 * UM;
const DEFAULT_VIA: Nm = 600 * UM;
const HOLE_TO_HOLE: Nm = 250 * UM;
const POUR_MIN_WIDTH: Nm = 200 * UM;
const POUR_JOIN: PadJoin = PadJoin::Thermal { gap: 300 * UM, spoke_width: 400 * UM };

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum RowKind {
    Board,
    Cutout,
    Pad,
    Hole,
    Obstacle,
    Rule,
    Via,
    Pour,
    Plane,
}

const KINDS: [(&str, RowKind); 9] = [
    ("pad", RowKind::Pad),
    ("board", RowKind::Board),
    ("rule", RowKind::Rule),
    ("via", RowKind::Via),
    ("obstacle", RowKind::Obstacle),
    ("hole", RowKind::Hole),
    ("cutout", RowKind::Cutout),
    ("pour", RowKind::Pour),
    ("plane", RowKind::Plane),
];

/// Whether `source` is a table of something else, such as a list of parts, rather than a netlist
/// with a mistake in it.
pub fn is_other_table(source: &Source) -> bool {
    const TELLING: Schema = Schema { columns: &["net", "x", "y"], required: &[], ..SCHEMA };
    let rows = source.text().lines().filter(|line| line.contains([',', ';', '\t']));
    rows.take(3).count() == 3 && !TELLING.fits(source)
}

/// Reads a netlist.
pub fn read(source: &Source, warnings: &mut Warnings) -> Result<Board> {
    if super::traces::is_traces(source) {
        return Err(source.about("this is a list of traces, not a netlist"));
    }
    let table = Table::read(source, &SCHEMA)?;
    warnings.extend(table.ignored.clone());
    let kind_of = |row: Row| Ok(row.choice("kind", &KINDS)?.unwrap_or(RowKind::Pad));
    let rows = table.rows().map(|row| Ok((kind_of(row)?, row))).collect::<Result<Vec<_>>>()?;
    let of_kind = |wanted: &'static [RowKind]| {
        rows.iter().copied().filter(move |(kind, _)| wanted.contains(kind))
    };

    let mut board = Board { name: source.stem(), ..Board::default() };
    let mut boards = of_kind(&[RowKind::Board]).map(|(_, row)| row);
    let board_row = boards.next();
    if let Some(second) = boards.next() {
        return Err(second.error("there is a second `board` row"));
    }
    board.layers = layers(board_row)?;
    let mut reader = Reader {
        layers: LayerNames::new(&board.layers),
        board,
        nets: Names::default(),
        corners: CornerCount::default(),
        assumed: Vec::new(),
    };
    let pad_rows: Vec<Row> = of_kind(&[RowKind::Pad]).map(|(_, row)| row).collect();
    pad_rows.iter().try_for_each(|&row| reader.add_pad(row, warnings))?;
    of_kind(&[RowKind::Hole, RowKind::Obstacle])
        .try_for_each(|(kind, row)| reader.add_obstacle(kind, row))?;
    reader.read_rules(of_kind(&[RowKind::Rule, RowKind::Via]))?;
    reader.read_outline(board_row, of_kind(&[RowKind::Cutout]).map(|(_, row)| row))?;
    of_kind(&[RowKind::Pour, RowKind::Plane])
        .try_for_each(|(kind, row)| reader.add_pour(kind, row))?;

    let Reader { board, mut assumed, .. } = reader;
    if let Some(pad) = inspect::pads_off_board(&board).first() {
        return Err(pad_rows[pad.index()]
            .error(format!("{} is off the board", inspect::pad_label(&board, *pad))));
    }
    if let Some([first, second]) = inspect::overlapping_pads(&board, 1).first() {
        let [one, other] = [second, first].map(|pad| inspect::pad_label(&board, *pad));
        return Err(pad_rows[second.index()]
            .error(format!("{one} overlaps {other} on line {}", pad_rows[first.index()].line)));
    }
    warnings.extend(lone_nets(&board).map(|names| {
        source.about(format!("these nets have only one pad, so check their spelling: {names}"))
    }));
    if !assumed.is_empty() && !board.nets.is_empty() {
        assumed.dedup();
        warnings.push(source.about(format!("defaults apply (mm): {}", assumed.join("; "))));
    }
    Ok(board)
}

fn lone_nets(board: &Board) -> Option<String> {
    let mut pads = vec![0; board.nets.len()];
    board.pads.iter().filter_map(|pad| pad.net).for_each(|net| pads[net.index()] += 1);
    let lone = board.nets.iter().zip(pads).filter(|(_, pads)| *pads == 1);
    let names: Vec<String> = lone.map(|(net, _)| format!("`{}`", net.name)).collect();
    (!names.is_empty()).then(|| crate::list_some(&names, 8))
}

fn layers(board_row: Option<Row>) -> Result<Vec<Layer>> {
    let named = |name: &str| Layer { name: name.to_owned(), ..Layer::default() };
    let Some(row) =
        board_row.filter(|row| !["", "all"].contains(&row.text("layer").to_lowercase().as_str()))
    else {
        return Ok(["top", "bottom"].map(named).to_vec());
    };
    let layers: Vec<Layer> =
        row.name("layer")?.split_whitespace().take(limits::LAYERS + 1).map(named).collect();
    if layers.len() > limits::LAYERS {
        return Err(row.error(format!("the board is past the limit of {} layers", limits::LAYERS)));
    }
    match (1..layers.len()).find(|&place| layers[..place].contains(&layers[place])) {
        Some(place) => {
            Err(row.error(format!("there are two layers called `{}`", layers[place].name)))
        }
        None => Ok(layers),
    }
}

struct Reader {
    board: Board,
    layers: LayerNames,
    nets: Names<NetId>,
    corners: CornerCount,
    /// The defaults that were used, in words.
    assumed: Vec<String>,
}

impl Reader {
    fn layers_of(&self, row: Row) -> Result<LayerSet> {
        let mut named = row.text("layer").split_whitespace().map(|name| self.layers.find(name));
        let layers = named
            .try_fold(LayerSet::NONE, |all, layers| layers.map(|layers| all | layers))
            .map_err(|cause| row.error(cause))?;
        Ok(if layers.is_empty() { self.board.all_layers() } else { layers })
    }

    /// The net that a row other than a pad's names.
    fn known_net(&self, row: Row) -> Result<Option<NetId>> {
        let name = row.name("net")?;
        match self.nets.get(name) {
            None if !name.is_empty() => Err(row.error(self.nets.unknown("net", name))),
            net => Ok(net.copied()),
        }
    }

    fn add_pad(&mut self, row: Row, warnings: &mut Warnings) -> Result<()> {
        let name = row.name("net")?;
        let twin = self
            .nets
            .get(name)
            .map(|net| &self.board.nets[net.index()].name)
            .filter(|twin| *twin != name);
        warnings.extend(twin.map(|twin| {
            row.error(format!("nets `{twin}` and `{name}` differ only in case, and are not joined"))
        }));
        let net = (!name.is_empty()).then(|| {
            *self.nets.entry(name, || {
                self.board.nets.push(Net { name: name.to_owned(), ..Net::default() });
                NetId(self.board.nets.len() as u32 - 1)
            })
        });

        let (copper, mut layers) =
            (shape(row, Anchor::Centre, Some(DEFAULT_PAD))?, self.layers_of(row)?);
        let mut drill = row.size("drill")?.filter(|&drill| drill > 0);
        if row.text("width").is_empty() && row.text("points").is_empty() {
            drill = drill.or(row.text("layer").is_empty().then_some(DEFAULT_PAD_DRILL));
            self.assumed.push(format!("pads {} across", to_mm(DEFAULT_PAD)));
        }
        let middle = copper.bounds().centre();
        let stated = row.length("x")?.zip(row.length("y")?).map(|(x, y)| Point::new(x, y));
        let centre = stated
            .filter(|&at| copper.contains(at))
            .unwrap_or_else(|| copper.nearest_on_core(middle));
        if let Some(drill) = drill {
            if drill >= copper.bounds().width().min(copper.bounds().height()) {
                return Err(row.error("the drill is as large as its pad; for a hole with no copper, use the kind `hole`"));
            }
            // A plated hole has copper on every layer, whichever side its part is on.
            layers = self.board.all_layers();
        }
        self.board.pads.push(Pad {
            name: row.name("name")?.to_owned(),
            net,
            centre,
            shapes: vec![(layers, copper)],
            hole: drill.map(|drill| Shape::disc(centre, drill / 2)),
            clearance: row.size("clearance")?,
            ..Pad::default()
        });
        Ok(())
    }

    fn add_obstacle(&mut self, kind: RowKind, row: Row) -> Result<()> {
        let obstacle = match kind {
            RowKind::Hole => Obstacle::new(
                Kind::BareHole,
                shape(row, Anchor::Centre, row.extent("drill")?)?,
                LayerSet::ALL,
            ),
            _ => Obstacle::keepout(shape(row, Anchor::Centre, None)?, self.layers_of(row)?),
        };
        self.board.obstacles.push(Obstacle {
            name: row.text("name").to_owned(),
            clearance: row.size("clearance")?,
            ..obstacle
        });
        Ok(())
    }

    /// Reads `rule` and `via` rows: those for all nets, then those for one.
    fn read_rules<'a>(
        &mut self,
        rows: impl Iterator<Item = (RowKind, Row<'a>)> + Clone,
    ) -> Result<()> {
        let (general, particular): (Vec<_>, Vec<_>) =
            rows.partition(|(_, row)| row.text("net").is_empty());
        let mut class = NetClass::new("default", DEFAULT_WIDTH, DEFAULT_CLEARANCE, None);
        general.iter().try_for_each(|&(kind, row)| self.amend(&mut class, kind, row))?;
        if !general.iter().any(|(kind, _)| *kind == RowKind::Rule) {
            self.assumed.push(format!(
                "tracks {}, clearance {}",
                to_mm(DEFAULT_WIDTH),
                to_mm(DEFAULT_CLEARANCE)
            ));
        }
        if class.via.is_none() && self.board.layers.len() > 1 {
            class.via = Some(self.via(DEFAULT_VIA, DEFAULT_VIA / 2));
            self.assumed.push(format!("vias {}:{}", to_mm(DEFAULT_VIA), to_mm(DEFAULT_VIA / 2)));
        }
        let rules = &mut self.board.rules;
        (rules.edge_clearance, rules.hole_clearance, rules.hole_to_hole) =
            (class.clearance, class.clearance, HOLE_TO_HOLE);
        rules.classes.push(class);

        for (kind, row) in particular {
            let Some(net) = self.known_net(row)? else { continue };
            let mut class = self.board.class_of(net).clone();
            self.amend(&mut class, kind, row)?;
            let classes = &mut self.board.rules.classes;
            let same = classes
                .iter()
                .position(|other| *other == NetClass { name: other.name.clone(), ..class.clone() });
            if same.is_none() {
                classes.push(NetClass { name: row.text("net").to_owned(), ..class });
            }
            self.board.nets[net.index()].class = ClassId(same.unwrap_or(classes.len() - 1) as u32);
            if classes.len() > limits::CLASSES {
                return Err(row.error(format!(
                    "the netlist is past the limit of {} different rules",
                    limits::CLASSES
                )));
            }
        }
        Ok(())
    }

    fn amend(&mut self, class: &mut NetClass, kind: RowKind, row: Row) -> Result<()> {
        if kind == RowKind::Via {
            let diameter = row.needed("width", Row::extent)?;
            let drill = row.extent("drill")?.unwrap_or(diameter / 2);
            if drill >= diameter {
                return Err(row.error("the via's drill is as large as the via"));
            }
            if self.board.rules.via_styles.len() > limits::CLASSES {
                return Err(row.error(format!(
                    "the netlist is past the limit of {} kinds of via",
                    limits::CLASSES
                )));
            }
            class.via = Some(self.via(diameter, drill));
        } else {
            class.width = row.extent("width")?.unwrap_or(class.width);
            class.clearance = row.size("clearance")?.unwrap_or(class.clearance);
            if !row.text("layer").is_empty() {
                class.layers = self.layers_of(row)?;
            }
        }
        Ok(())
    }

    fn via(&mut self, diameter: Nm, drill: Nm) -> tracelane_board::ViaStyleId {
        self.board.rules.add_via_style(ViaStyle {
            name: String::new(),
            diameter,
            drill,
            layers: self.board.all_layers(),
        })
    }

    fn counted(&mut self, row: Row, ring: Vec<Point>) -> Result<Vec<Point>> {
        self.corners.add(ring.len()).map_err(|cause| row.error(cause))?;
        Ok(ring)
    }

    fn read_outline<'a>(
        &mut self,
        board_row: Option<Row>,
        cutouts: impl Iterator<Item = Row<'a>>,
    ) -> Result<()> {
        let outline = match board_row
            .filter(|row| !row.text("width").is_empty() || !row.text("points").is_empty())
        {
            Some(row) => ring(&shape(row, Anchor::TopLeft, None)?),
            None => {
                self.assumed.push(format!(
                    "a board {} larger than the pads on each side",
                    to_mm(DEFAULT_MARGIN)
                ));
                let obstacles = self
                    .board
                    .obstacles
                    .iter()
                    .flat_map(|obstacle| obstacle.shape.bounds().corners());
                let pads =
                    self.board.pads.iter().flat_map(|pad| pad.shapes[0].1.bounds().corners());
                box_around(obstacles.chain(pads), DEFAULT_MARGIN)
            }
        };
        self.board.outline.push(outline);
        if let Some(clearance) = board_row.map_or(Ok(None), |row| row.size("clearance"))? {
            self.board.rules.edge_clearance = clearance;
        }
        for row in cutouts {
            let ring = self.counted(row, ring(&shape(row, Anchor::Centre, None)?))?;
            self.board.outline.push(ring);
        }
        Ok(())
    }

    /// A pour with no shape covers the board. Where pours overlap, the later row is filled.
    fn add_pour(&mut self, kind: RowKind, row: Row) -> Result<()> {
        let net = row.needed("net", |row, _| self.known_net(row))?;
        let has_shape = !row.text("width").is_empty() || !row.text("points").is_empty();
        let outline = if has_shape {
            ring(&shape(row, Anchor::Centre, None)?)
        } else {
            self.board.outline[0].clone()
        };
        for layer in self.layers_of(row)?.iter() {
            self.board.layers[layer.index()].is_plane |= kind == RowKind::Plane;
            let outline = vec![self.counted(row, outline.clone())?];
            self.board.pours.push(Pour {
                net: Some(net),
                layer,
                outline,
                priority: self.board.pours.len() as u32,
                clearance: row.size("clearance")?.unwrap_or(0),
                min_width: POUR_MIN_WIDTH,
                through_pads: POUR_JOIN,
                surface_pads: POUR_JOIN,
                settings_guessed: false,
            });
        }
        Ok(())
    }
}
