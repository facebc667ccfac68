//! Decides which GPU code runs on which GPU, and compares lists.

mod compare;
mod image;
mod processor;

use crate::targets::{AMDGPU_TARGETS, CMAKE_HIP_ARCHITECTURES, GPU_TARGETS};

pub use compare::{lacking_states, outside, served, served_part, sorted, unserved};
pub use image::{Image, best_for, serves, serves_in_debian};
pub use processor::{
    can_stand_in_for, each_state, features, from_elf_mach, is_fallback_for, of_family,
};

/// The CMake variables that give a HIP build its targets. hip::device reads the first two, and
/// CMake's HIP language the third.
pub const CMAKE_VARIABLES: [&str; 3] = [GPU_TARGETS, AMDGPU_TARGETS, CMAKE_HIP_ARCHITECTURES];
