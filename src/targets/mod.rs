//! GPU targets: their names, the processor table, lists, selectors and set relations. No I/O.

mod devices;
mod id;
mod list;
mod selector;
mod table;
mod toolchain;

pub use devices::Devices;
pub use id::{ParseError, Target, Vendor, Version};
pub use list::{TargetList, is_separator, join, list_lines};
pub use selector::{Choice, Selector};
pub use table::Release;
pub use toolchain::Toolchain;
