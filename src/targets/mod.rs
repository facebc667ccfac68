//! GPU targets: their names, the processor table, lists and selectors. This module does no I/O.

mod devices;
mod id;
pub mod list;
mod selector;
pub mod suggest;
pub mod table;
mod toolchain;
mod version;

pub use devices::Devices;
pub use id::{Target, Vendor};
pub use list::{TargetList, clash};
pub use selector::{Picked, Selector};
pub use table::Release;
pub use toolchain::{Toolchain, refusing_release};

// The CMake variables that give a HIP build its targets.
pub const GPU_TARGETS: &str = "GPU_TARGETS";
pub const AMDGPU_TARGETS: &str = "AMDGPU_TARGETS";
pub const CMAKE_HIP_ARCHITECTURES: &str = "CMAKE_HIP_ARCHITECTURES";
