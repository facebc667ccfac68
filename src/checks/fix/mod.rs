//! `lint --fix` and `lint --diff`, which convert a source package to the make fragment and the addon.
//! The conversion is all or nothing: if any list cannot be converted, no file changes.
//!
//! `fixer` runs the two commands. `plan` works out the conversion, with `shapes` and `rules_edits` for
//! debian/rules, and `dependencies` and `control_edits` for debian/control. `summary` and
//! `rocm_target_arch` tell the user what changes, and `write` changes the files.

mod control_edits;
mod dependencies;
mod edit;
mod fixer;
mod plan;
mod rocm_target_arch;
mod rules_edits;
mod shapes;
mod summary;
mod write;

pub use fixer::Fixer;
