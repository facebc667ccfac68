//! `lint --fix`: moves a source package to the fragment and the addon. It makes only edits that keep
//! each value by construction. If it must leave any list, it changes nothing.

mod control_edits;
mod dependencies;
mod edit;
mod obstacles;
mod plan;
mod rules_edits;
mod write;

pub use plan::Fixer;
