//! The one question: which targets does this build use? Choose the list, then filter it.

mod answer;
mod call;
mod distribution;
mod dropped;
mod filter;
mod options;
mod reduce;
mod source;

pub use answer::{Answer, Environment, Query};
pub use call::{Call, FIXED, LIST_FILE, PRESET};
pub use distribution::{Distributions, Named};
pub use dropped::Library;
pub use options::{Filters, Options, parse_words, split_words};
pub use reduce::Build;
pub use source::{Chosen, ListFile};
