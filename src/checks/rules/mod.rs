//! debian/rules, read a line at a time. Nothing in it is run or expanded.

mod context;
mod facts;
mod flow;
mod lines;
mod lists;
pub mod names;

pub use facts::Rules;
pub use lines::{Line, LineKind};
pub use lists::{List, Origin, Setting, Spelling};
