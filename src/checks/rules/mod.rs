//! debian/rules, read a line at a time. Nothing in it is run or expanded.

mod context;
mod facts;
mod lines;
mod lists;
mod mentions;
pub mod names;
mod options;

pub use facts::Rules;
pub use lines::{Line, LineKind};
pub use lists::{Call, List, Origin, Setting, Spelling, is_searched_for};
pub use mentions::MENTION_LIMIT;
