//! The GPUs that `gpus` reports on, as a program would see them.

mod card_names;
mod gpu;
mod named;
mod nvidia_smi;
mod visibility;

pub use gpu::Gpu;
pub use named::named_cards;
pub use nvidia_smi::ask_for_driver;
pub use visibility::hide;
