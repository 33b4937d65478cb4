//! Finding wires on the grid: from drawing its tiles to growing a net's tree.

mod access;
mod atlas;
mod beacons;
mod crowd;
mod field;
mod landing;
mod terrain;
mod tile;
mod tree;

pub(crate) use atlas::Atlas;
pub(crate) use field::{Field, Plan};
pub(crate) use landing::parts;
pub(crate) use tree::{Grower, Quest};
