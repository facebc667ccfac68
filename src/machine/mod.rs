//! The GPUs of this machine, for `--native` and `gpus`.

pub mod card;
mod kfd;
pub mod nvidia_smi;
mod probe;

pub use card::Card;
pub use probe::Machine;
