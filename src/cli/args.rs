//! The command line as typed. rocm-target-archs(1) is its reference, and a test compares them.

use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};

use crate::format::Format;
use crate::lint::Code;
use crate::query::check_name;
use crate::targets::{Selector, Toolchain};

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
#[command(args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,

    /// How to spell the list [default: plain]
    #[arg(long, value_name = "NAME", overrides_with = "format")]
    pub format: Option<Format>,

    /// Join the targets with STRING, which may hold \n, \t, \\ and \;
    #[arg(
        long,
        value_name = "STRING",
        overrides_with = "sep",
        conflicts_with = "format"
    )]
    #[arg(allow_hyphen_values = true, value_parser = NonEmptyStringValueParser::new())]
    pub sep: Option<String>,

    /// Say on standard error where the list came from and why each target went
    #[arg(long, overrides_with = "explain")]
    pub explain: bool,

    #[command(flatten)]
    pub query: QueryArgs,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Check packaging, built packages and package indices
    Lint(LintArgs),
    /// Print the AMD targets that built files really hold
    Inspect(InspectArgs),
    /// List this machine's GPUs, and whether the list covers them
    Gpus(GpusArgs),
    /// Print a shell's completions, for the package build
    #[command(hide = true)]
    Completions { shell: clap_complete::Shell },
}

#[derive(Debug, Args)]
pub struct LintArgs {
    /// Source trees, .deb and .changes files, built files or staged folders [default: .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    /// Name the packages to rebuild, from a Packages index (- is standard input)
    #[arg(long, value_name = "FILE")]
    pub packages: Option<PathBuf>,

    /// Leave out the findings with this code
    #[arg(long, value_name = "CODE")]
    pub allow: Vec<Code>,

    /// How to print the findings
    #[arg(
        long,
        value_name = "NAME",
        default_value = "text",
        overrides_with = "format"
    )]
    pub format: ReportFormat,

    #[command(flatten)]
    pub query: QueryArgs,
}

#[derive(Debug, Args)]
pub struct InspectArgs {
    /// Built files, static archives, .deb files or folders
    #[arg(value_name = "PATH", required = true)]
    pub paths: Vec<PathBuf>,

    /// How to print the targets; plain is their union
    #[arg(
        long,
        value_name = "NAME",
        default_value = "text",
        overrides_with = "format"
    )]
    pub format: InspectFormat,
}

#[derive(Debug, Args)]
pub struct GpusArgs {
    /// How to print the GPUs
    #[arg(
        long,
        value_name = "NAME",
        default_value = "text",
        overrides_with = "format"
    )]
    pub format: ReportFormat,

    #[command(flatten)]
    pub query: QueryArgs,
}

#[derive(Debug, Args)]
pub struct QueryArgs {
    /// Use these targets
    #[arg(long, value_name = "TEXT", group = "source", help_heading = "List")]
    pub targets: Option<String>,

    /// Use the targets in FILE (- is standard input)
    #[arg(long, value_name = "FILE", group = "source", help_heading = "List")]
    pub list: Option<PathBuf>,

    /// Use this machine's GPUs, or only the one numbered INDEX
    #[arg(long, value_name = "INDEX", group = "source", help_heading = "List")]
    #[arg(require_equals = true)]
    pub native: Option<Option<usize>>,

    /// Use this distribution's list [default: debian/changelog's, else the system's]
    #[arg(
        long,
        value_name = "NAME",
        overrides_with = "dist",
        help_heading = "List"
    )]
    #[arg(value_parser = check_name, value_hint = ValueHint::Other)]
    pub dist: Option<String>,

    /// Keep only these targets, vendors, families or ranges: gfx90a,rdna3,gfx1200..
    #[arg(long, value_name = "SELECTOR", help_heading = "Filters")]
    pub only: Vec<Selector>,

    /// Drop these targets, vendors, families or ranges
    #[arg(long, value_name = "SELECTOR", help_heading = "Filters")]
    pub exclude: Vec<Selector>,

    /// Drop what this compiler release cannot build
    #[arg(long, value_name = "llvm-N|cuda-X.Y", help_heading = "Filters")]
    pub toolchain: Vec<Toolchain>,

    /// Keep what the installed build dependencies were built for
    #[arg(long, overrides_with = "reduce", help_heading = "Filters")]
    pub reduce: bool,

    /// Fail if a filter drops or narrows a target
    #[arg(long, overrides_with = "strict", help_heading = "Filters")]
    pub strict: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum ReportFormat {
    Text,
    Json,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum InspectFormat {
    Text,
    Json,
    Plain,
}
