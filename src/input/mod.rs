//! Opens and reads input. Every read has a size limit.

mod file;
pub mod text;

pub use file::{Input, is_absent, open_regular, read_bytes, read_text};
pub use text::{LineIndex, MIB, text_within, with_same_offsets, without_bom};
