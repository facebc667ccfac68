//! The subcommands and their arguments. A test compares the arguments with the manual pages.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};

use crate::checks::lint::Code;
use crate::query::Options;

#[derive(Debug, Subcommand)]
pub enum Check {
    /// Check packaging, built packages and package indices
    Lint(LintArgs),
    /// Print the targets that built files really hold
    Inspect(InspectArgs),
    /// Say whether built code runs on this machine's GPUs or others, or whether a list covers them
    Gpus(GpusArgs),
    /// Say which source packages to rebuild for the list, and in which order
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

    /// Name the packages to rebuild, from a Packages index (- is standard input)
    #[arg(long, value_name = "FILE")]
    pub packages: Option<PathBuf>,

    /// Leave out the findings with this code
    #[arg(long, value_name = "CODE")]
    pub allow: Vec<Code>,

    /// Move the source tree to the make fragment and dh_rocm, and then check it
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

    /// How to print the targets; plain is their union
    #[arg(long, value_name = "NAME", default_value = "text")]
    #[arg(overrides_with = "format")]
    pub format: InspectFormat,
}

#[derive(Debug, Args)]
pub struct GpusArgs {
    /// Built files, packages, wheels, other archives or directories [default: judge the list]
    #[arg(value_name = "PATH", conflicts_with_all = ["targets", "list", "native", "dist", "Filters"])]
    pub paths: Vec<PathBuf>,

    /// Ask about these GPUs, in place of this machine's: gfx1100,sm_89 or "RX 6600 XT"
    #[arg(long, value_name = "TARGETS", conflicts_with = "native")]
    pub gpu: Vec<String>,

    /// How to print the GPUs
    #[arg(long, value_name = "NAME", default_value = "text")]
    #[arg(overrides_with = "format")]
    pub format: ReportFormat,

    #[command(flatten)]
    pub options: Options,
}

#[derive(Debug, Args)]
pub struct RebuildArgs {
    /// Packages and Sources files, plain or compressed (- is standard input)
    #[arg(value_name = "INDEX", required = true)]
    pub indices: Vec<PathBuf>,

    /// The list that the archive was built with [default: the distribution's]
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
