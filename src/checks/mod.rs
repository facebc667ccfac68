//! The checks, which verify that builds and archives have the targets of the list. The cargo feature
//! `checks` turns them on, and the query works without them.
//!
//! `input`, `targets`, `debian` and `machine` add to the utility's modules of those names.

mod args;
mod commands;
mod container;
mod debian;
mod device_code;
mod fix;
mod input;
mod lint;
mod machine;
pub mod messages;
mod paths;
mod rules;
mod run;
mod targets;
mod verify;

pub use args::Check;
