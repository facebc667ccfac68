//! The command line: its arguments, and the call that each command makes.

#[cfg(not(feature = "checks"))]
mod absent;
mod args;
mod run;
mod usage;

#[cfg(feature = "checks")]
use crate::checks::Check;
#[cfg(not(feature = "checks"))]
use absent::Check;

pub use run::run;
pub use usage::arguments;
