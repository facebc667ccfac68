//! `lint --fix`: moves a source package to the fragment and the addon. It moves only the shapes that
//! it knows. If it must leave any list, it changes nothing.

mod control_edits;
mod dependencies;
mod edit;
mod plan;
mod rules_edits;
mod shapes;
mod write;

pub use plan::Fixer;
