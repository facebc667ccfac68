//! `lint`: findings on packaging, built code and package indices, and their wording.
//!
//! A false alarm costs more than a miss, so what cannot be judged gets a note and no finding.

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
