//! What is decided before any search: what the board holds, and where each kind of net belongs.

pub(super) mod layers;
pub(super) mod planes;
pub(super) mod shadows;
pub(super) mod supplies;
pub(super) mod survey;
pub(super) mod zones;
