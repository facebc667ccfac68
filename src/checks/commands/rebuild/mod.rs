//! `rebuild`: what must happen, and in which order, for an archive to follow a list.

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
