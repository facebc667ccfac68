//! The `gpus` subcommand. It says for each GPU whether built files run on that GPU, or whether a
//! list includes that GPU.

mod advice;
mod declared;
mod row;
mod runtime;
mod verdict;

pub use row::rows;
pub use verdict::Subject;
