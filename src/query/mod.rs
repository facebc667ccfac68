//! Which targets does this build use? A query chooses a list, and then filters it.

mod answer;
pub mod chosen;
pub mod distribution;
pub mod dropped;
mod filter;
pub mod list_source;
pub mod mistakes;
pub mod options;
pub mod question;
pub mod reduce;
pub mod suite;

pub use answer::{Answer, Environment, Query};
pub use distribution::Distributions;
pub use list_source::{FIXED, LIST_FILE};
pub use options::Options;
pub use question::Question;
pub use reduce::Build;
