//! The subcommands other than lint. Each subcommand makes one report.

pub mod dh_rocm;
pub mod gpus;
pub mod inspect;
pub mod rebuild;
