//! `lint --fix`: moves a source package to the fragment and the addon. An edit is kept only if the
//! rules are proved to run the same commands afterwards.

mod control_edits;
mod dependencies;
mod edit;
mod plan;
mod proof;
mod reasons;
mod rules_edits;
mod write;

pub use plan::Fixer;
