//! The definition of the command line. A test compares the options with rocm-target-archs(1).

use clap::{Parser, Subcommand};

use super::Check;
use crate::format::Listing;

const ABOUT: &str = "\
Print the GPU targets that a build should use

Without --targets, --list or --native, the list is ROCM_TARGET_ARCH_FIXED,
else the file ROCM_TARGET_LST, else the distribution's.
rocm-target-archs(1) has the details.";

const EXAMPLES: &str = "\
Examples:
  # The distribution's list, as the value of a CMake variable
  rocm-target-archs --format cmake
  # What LLVM 17 can build of experimental's list, and why the rest went
  rocm-target-archs --dist experimental --toolchain llvm-17 --explain
  # Compiler flags for the RDNA GPUs in sid's list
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
    Fragment { question: String },
}
