//! Which code runs on which GPU, and how lists compare.

mod compare;
mod image;
mod processor;

use crate::targets::{AMDGPU_TARGETS, CMAKE_HIP_ARCHITECTURES, GPU_TARGETS};

pub use image::{Image, best_for, serves, serves_in_debian};

/// The CMake variables that give a HIP build its targets. hip::device reads the first two, and
/// CMake's HIP language the third.
pub const CMAKE_VARIABLES: [&str; 3] = [GPU_TARGETS, AMDGPU_TARGETS, CMAKE_HIP_ARCHITECTURES];

pub fn cmake_variable(name: &str) -> Option<&'static str> {
    CMAKE_VARIABLES.into_iter().find(|known| *known == name)
}
