//! `rebuild` says which source packages must be rebuilt after a list has changed, and in which order.
//!
//! `archive` reads the indices, `planner` chooses an action for each source package, and `plan` puts the
//! rebuilds in order. `step`, `wanna_build` and `ben` print the plan.

mod archive;
mod ben;
mod plan;
mod planner;
mod step;
mod wanna_build;

pub use archive::Archive;
pub use ben::ben;
pub use plan::Plan;
pub use wanna_build::wanna_build;
