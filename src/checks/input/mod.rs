//! Compressed streams and binary files, always read within a limit.

mod decompress;
mod region;

pub use decompress::{Codec, Cores, decompress};
pub use region::{Region, damaged, refused, within};
