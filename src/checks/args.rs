//! The subcommands and their arguments. A test compares the arguments with the manual pages.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};

use crate::checks::lint::Code;
use crate::query::Options;

const LINT_EXAMPLES: &str = "\
Examples:
  # Check the packaging in the current directory
  rocm-target-archs lint
  # See how --fix would convert that packaging
  rocm-target-archs lint --diff
  # Check that a built package has GPU code for every target in sid's list
  rocm-target-archs lint --dist sid libfoo1.deb

The manual page rocm-target-archs-lint(1) explains each finding.";

const INSPECT_EXAMPLES: &str = "\
Examples:
  # Print the targets of each file in a package
  rocm-target-archs inspect libfoo1.deb
  # Print one list of all the targets in a staged directory
  rocm-target-archs inspect --format plain debian/tmp

The manual page rocm-target-archs-inspect(1) has the details.";

const GPUS_EXAMPLES: &str = "\
Examples:
  # Will this package run on the GPUs in this machine?
  rocm-target-archs gpus libfoo1.deb
  # Will the package run on another card?
  rocm-target-archs gpus --gpu 'RX 6800 XT' libfoo1.deb
  # Does sid's list include that card?
  rocm-target-archs gpus --gpu 'RX 6800 XT' --dist sid

The manual page rocm-target-archs-gpus(1) explains each verdict.";

const REBUILD_EXAMPLES: &str = "\
Examples:
  # See what must be rebuilt if sid's list gains gfx1200
  rocm-target-archs rebuild --dist sid --add gfx1200 Packages Sources
  # After sid's list has changed, write the binNMU requests
  rocm-target-archs rebuild --dist sid --from old.lst --format wanna-build Packages Sources

The manual page rocm-target-archs-rebuild(1) explains the plan, and where to get the indices.";

#[derive(Debug, Subcommand)]
pub enum Check {
    /// Check packaging, built packages and package indices
    #[command(after_help = LINT_EXAMPLES)]
    Lint(LintArgs),
    /// Print the targets that built files have GPU code for
    #[command(after_help = INSPECT_EXAMPLES)]
    Inspect(InspectArgs),
    /// Say whether built files will run on a GPU, or whether a list includes that GPU
    #[command(after_help = GPUS_EXAMPLES)]
    Gpus(GpusArgs),
    /// Say which source packages to rebuild after the list changes, and in which order
    #[command(after_help = REBUILD_EXAMPLES)]
    Rebuild(RebuildArgs),
    /// Answer dh_rocm, whose request is on standard input
    #[command(hide = true)]
    DhRocm,
}

#[derive(Debug, Args)]
pub struct LintArgs {
    /// Source trees, .deb and .changes files, built files or staged directories [default: .]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    /// Check the targets that each package in this Packages index declares (- is standard input)
    #[arg(long, value_name = "FILE")]
    pub packages: Option<PathBuf>,

    /// Do not report the findings with this lint code
    #[arg(long, value_name = "CODE")]
    pub allow: Vec<Code>,

    /// Convert the source tree to use rocm-target-archs.mk and dh_rocm, and then check the result
    #[arg(long, conflicts_with = "packages")]
    pub fix: bool,

    /// Print what --fix would change, and change nothing
    #[arg(long, conflicts_with_all = ["fix", "packages", "format"])]
    pub diff: bool,

    /// How to print the findings
    #[arg(long, value_name = "NAME", default_value = "text")]
    #[arg(overrides_with = "format")]
    pub format: ReportFormat,

    #[command(flatten)]
    pub options: Options,
}

#[derive(Debug, Args)]
pub struct InspectArgs {
    /// Built files, packages, wheels, other archives or directories
    #[arg(value_name = "PATH", required = true)]
    pub paths: Vec<PathBuf>,

    /// How to print the targets; plain prints one list for all the files
    #[arg(long, value_name = "NAME", default_value = "text")]
    #[arg(overrides_with = "format")]
    pub format: InspectFormat,
}

#[derive(Debug, Args)]
pub struct GpusArgs {
    /// Built files, packages, wheels, other archives or directories. Without a path, say whether
    /// the list includes each GPU
    #[arg(value_name = "PATH", conflicts_with_all = ["targets", "list", "native", "dist", "Filters"])]
    pub paths: Vec<PathBuf>,

    /// Ask about these GPUs in place of this machine's GPUs, such as gfx1100,sm_89 or "RX 6600 XT"
    #[arg(long, value_name = "TARGETS", conflicts_with = "native")]
    pub gpu: Vec<String>,

    /// How to print the verdicts
    #[arg(long, value_name = "NAME", default_value = "text")]
    #[arg(overrides_with = "format")]
    pub format: ReportFormat,

    #[command(flatten)]
    pub options: Options,
}

#[derive(Debug, Args)]
pub struct RebuildArgs {
    /// The Packages and Sources indices of the archive, plain or compressed (- is standard input)
    #[arg(value_name = "INDEX", required = true)]
    pub indices: Vec<PathBuf>,

    /// The old list, which the archive was built with [default: the suite's list]
    #[arg(long, value_name = "FILE")]
    pub from: Option<PathBuf>,

    /// How to print the plan
    #[arg(long, value_name = "NAME", default_value = "text")]
    #[arg(overrides_with = "format")]
    pub format: RebuildFormat,

    #[command(flatten)]
    pub options: Options,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum RebuildFormat {
    Text,
    Json,
    WannaBuild,
    Ben,
}
