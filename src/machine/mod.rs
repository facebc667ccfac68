//! The GPUs of this machine, for `--native`.

pub mod card;
mod kfd;
pub mod nvidia_smi;
mod probe;

pub use card::Card;
pub use probe::Machine;
