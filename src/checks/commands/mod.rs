//! The commands beside the query and lint. Each makes one report.

pub mod dh_rocm;
pub mod gpus;
pub mod inspect;
pub mod rebuild;
