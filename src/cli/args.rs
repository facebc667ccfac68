//! The definition of the command line. A test compares the options with rocm-target-archs(1).

use clap::{Parser, Subcommand};

use super::Check;
use crate::format::Listing;

const ABOUT: &str = "\
Print the GPU targets that a build should use

A target is what a compiler builds GPU code for, such as gfx1100. The list is
normally that of the suite in debian/changelog. To use other targets, set
ROCM_TARGET_ARCH_FIXED to the targets, or ROCM_TARGET_LST to a file of targets.
The options --targets, --list and --native take precedence over both variables.
See the manual page rocm-target-archs(1).";

const EXAMPLES: &str = "\
Examples:
  # Print the suite's list as the value of a CMake variable
  rocm-target-archs --format cmake
  # Keep the targets of experimental that LLVM 17 can build, and explain the changes
  rocm-target-archs --dist experimental --toolchain llvm-17 --explain
  # Print compiler options for the RDNA GPUs in sid's list
  rocm-target-archs --dist sid --only rdna --format offload-arch";

#[derive(Debug, Parser)]
#[command(version, about = ABOUT, after_help = EXAMPLES)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<CliCommand>,

    #[command(flatten)]
    pub listing: Listing,
}

#[derive(Debug, Subcommand)]
pub enum CliCommand {
    #[command(flatten)]
    Check(Box<Check>),
    /// Print a shell's completions, for the package build
    #[command(hide = true)]
    Completions { shell: clap_complete::Shell },
    /// Answer the make fragment
    #[command(hide = true)]
    Fragment { call: String },
}
