//! Arguments and environment into output. Nothing below this module reads either.

mod args;
mod commands;
mod usage;
mod variables;

pub use commands::run;
pub use usage::arguments;
pub use variables::shows_progress;
