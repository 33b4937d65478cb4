//! Routing a board that has copper already: which of it goes, and which result is kept.
//! Internal to Tracelane: no stable API.
//!
//! The router only adds copper. [`repair`] and [`reroute`] take some away, call it, and compare.

mod connectivity;
mod faulty;
mod graph;
mod make_way;
mod pairs;
mod piece;
mod pour_vias;
mod repair;
mod reroute;
mod run;
mod scope;
mod standard;
mod waivers;
mod widths;

pub use piece::difference;
pub use repair::repair;
pub use reroute::reroute;
pub use run::{Edit, Routed, Run};
pub use scope::Scope;
pub use waivers::is_waived;
