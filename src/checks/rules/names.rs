//! The names of the make fragment.

use crate::query::question::{OPTIONS, PRESET};
use crate::query::{FIXED, LIST_FILE};

pub const FRAGMENT: &str = "/usr/share/rocm-target-archs/rocm-target-archs.mk";

pub const COMMAS: &str = "ROCM_TARGET_ARCHS_COMMAS";
pub const CMAKE: &str = "ROCM_TARGET_ARCHS_CMAKE";
pub const CMAKE_FLAGS: &str = "ROCM_TARGET_ARCHS_CMAKE_FLAGS";
pub const OFFLOAD_FLAGS: &str = "ROCM_TARGET_ARCHS_OFFLOAD_FLAGS";
pub const OUTPUTS: [&str; 5] = [PRESET, COMMAS, CMAKE, CMAKE_FLAGS, OFFLOAD_FLAGS];

/// The variables with which the rules choose the list.
pub const INPUTS: [&str; 4] = [OPTIONS, FIXED, LIST_FILE, "ROCM_TARGET_ARCHS_DIR"];
