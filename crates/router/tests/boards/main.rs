//! Whole boards through the router, judged by the exact checker.

mod builder;
mod finishing;
mod looks;
mod pours;
mod properties;
