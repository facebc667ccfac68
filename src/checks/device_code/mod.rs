//! Which targets a built file holds, read from its headers without touching the code itself.
//! This module sees only bytes: it knows no path and nothing of Debian.

mod bitcode;
mod bundle;
mod code;
mod coff;
mod compressed;
mod elf;
mod fatbin;
mod form;
mod offloading;

pub use code::{DeviceCode, TENSILE_LIBRARIES, TensileNeeds, Unread};
pub use form::Form;
