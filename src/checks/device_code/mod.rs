//! Finds the targets of the GPU code in one built file. Only headers and tables are read, never the
//! instructions. This module works on bytes, and knows nothing of paths or of Debian.

mod bitcode;
mod bundle;
mod code;
mod coff;
mod compressed;
mod elf;
mod fatbin;
mod form;
mod offloading;
mod tensile_library;

pub use code::{DeviceCode, Unread};
pub use form::Form;
pub use tensile_library::{MAPPING_PREFIX, TENSILE_LIBRARIES, TensileNeeds};
