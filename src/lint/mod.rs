//! `lint` and dh_rocm: verdicts on packaging, built code and package indices, and their fixes.
//!
//! A false alarm costs more than a miss, so what cannot be judged gets a note and no finding.

mod binaries;
mod built;
mod control;
mod coverage;
mod finding;
mod fix;
mod index;
mod list_file;
mod lists;
mod overrides;
mod package;
mod per_gpu;
mod recipe;
mod report;
mod rules;
mod run;
mod source;
mod staged;
mod stale;
mod tree;
mod upstream;
mod wrapper;

pub use coverage::{Demand, Fault};
pub use finding::Code;
pub use fix::Fixer;
pub use report::note_unread;
pub use run::Lint;
pub use staged::Staging;
