//! The GPUs of this machine. Nothing else looks at the hardware.

mod description;
mod kfd;
mod machine;
mod nvidia_smi;

pub use description::{Gpu, OVERRIDE_VARIABLE};
pub use machine::Machine;
pub use nvidia_smi::ask_for_driver;
