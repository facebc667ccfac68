//! Reads debian/rules one line at a time. Nothing in the file is run or expanded, because the file
//! may be someone else's.
//!
//! `lines` splits the file into make's logical lines, `lists` finds the lists of targets in those
//! lines, and `mentions` finds where each variable is used. `facts` puts the results together as
//! `Rules`.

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
