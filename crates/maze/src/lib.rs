//! Lee's wavefront, cost-ordered and goal-directed. Internal to Tracelane: no stable API.
//!
//! A [`Wave`] spreads over any [`Terrain`] and traces back from the first goal that it settles.
//! It knows nothing of copper or files: boards, chips and a plain [`Matrix`] are all terrains.

mod matrix;
mod queue;
mod wave;

pub use matrix::{Cell, Matrix, MazeError};
pub use wave::{Cost, Found, Node, Reached, Terrain, Wave};
