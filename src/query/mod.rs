//! The query, which works out the targets of a build: it chooses a base list, and then filters that
//! list.

mod answer;
pub mod base_list;
pub mod distribution;
pub mod dropped;
mod filter;
pub mod fragment_call;
pub mod gpu_libraries;
pub mod list_source;
pub mod mistakes;
pub mod options;
pub mod reduce;
pub mod suite;

pub use answer::{Answer, Environment, Query};
pub use distribution::Distributions;
pub use fragment_call::FragmentCall;
pub use list_source::{FIXED, LIST_FILE};
pub use options::Options;
pub use reduce::Build;
