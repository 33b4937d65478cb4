//! One net's private copy of the tiles that its search touches.
//!
//! The copy lets the net forget its own metal while the shared store stays frozen, and numbers
//! the nodes densely for the wave, however large the chip is.

use tracelane_maze::Node;

use super::grid::Spot;
use super::shadow::Placed;
use super::store::{Crowd, Steps, Store, TILE_NODES, TILE_SIDE, offset_of};

#[derive(Default)]
pub(super) struct Window {
    /// By node.
    pub steps: Vec<Steps>,
    /// The first node of each tile that has been copied, and the tile's number.
    tiles: Vec<(Spot, usize)>,
    /// By tile number: one more than its place in `tiles`, or zero.
    slots: Vec<u32>,
}

impl Window {
    pub fn clear(&mut self, store: &Store) {
        self.tiles.drain(..).for_each(|(_, number)| self.slots[number] = 0);
        self.steps.clear();
        if self.slots.is_empty() {
            self.slots = vec![0; store.tile_count()];
        }
    }

    #[inline]
    pub fn node(&mut self, store: &Store, spot: Spot) -> Node {
        let number = store.tile_number(spot);
        if self.slots[number] == 0 {
            self.copy(store, spot, number);
        }
        (self.slots[number] - 1) * TILE_NODES as Node + offset_of(spot.at) as Node
    }

    #[cold]
    fn copy(&mut self, store: &Store, spot: Spot, number: usize) {
        self.steps.extend_from_slice(store.steps(spot));
        self.tiles.push((
            Spot { at: spot.at.map(|line| line - line % TILE_SIDE as u32), ..spot },
            number,
        ));
        self.slots[number] = self.tiles.len() as u32;
    }

    #[inline]
    pub fn spot(&self, node: Node) -> Spot {
        let (Spot { layer, at: [x, y] }, _) = self.tiles[node as usize / TILE_NODES];
        let side = TILE_SIDE as u32;
        Spot { layer, at: [x + node % side, y + node / side % side] }
    }

    #[inline]
    pub fn at(&mut self, store: &Store, spot: Spot) -> &mut Steps {
        let node = self.node(store, spot);
        &mut self.steps[node as usize]
    }

    /// Takes away the shadow of one of the net's own pieces.
    pub fn forget(&mut self, store: &Store, placed: &Placed) {
        self.under(store, placed, |crowd| crowd.count(placed.piece.role, -1));
    }

    /// Makes a piece a wall: a net's cuts must keep their distance from each other too.
    pub fn avoid(&mut self, store: &Store, placed: &Placed) {
        self.under(store, placed, Crowd::wall_for_good);
    }

    fn under(&mut self, store: &Store, placed: &Placed, change: impl Fn(&mut Crowd)) {
        placed.shadow(store.grid, 0..usize::MAX, |way, row, columns| {
            for column in columns {
                let spot = Spot { layer: placed.layer, at: [column as u32, row as u32] };
                change(&mut self.at(store, spot).crowds[way]);
            }
        });
    }
}
