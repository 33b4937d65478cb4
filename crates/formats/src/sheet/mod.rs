//! CSV files: netlists, traces and results, as people type them and spreadsheets save them.

mod figure;
pub mod netlist;
mod number;
pub mod results;
mod table;
pub mod traces;
mod writer;
