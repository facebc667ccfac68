//! The command `lint`, which checks packaging, built code and package indices, and words the
//! findings.
//!
//! A false alarm costs more than a miss. So where lint cannot be sure, it prints a remark and gives
//! no finding.

pub mod built;
mod expected;
mod finding;
mod list_file;
mod overrides;
mod report;
mod run;
pub mod source;

pub use built::interest;
pub use finding::{Code, Finding};
pub use overrides::Overrides;
pub use report::Report;
pub use run::Lint;
