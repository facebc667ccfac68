//! `gpus`: for each GPU, whether a list covers it or whether some code runs on it.

mod advice;
mod row;
mod runtime;
mod verdict;

pub use row::rows;
pub use verdict::Subject;
