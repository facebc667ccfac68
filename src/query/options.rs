//! The options that choose and filter a list, whether typed or written in debian/rules.

use std::ffi::OsStr;
use std::path::PathBuf;

use clap::{Args, FromArgMatches, ValueHint};

use super::distribution::check_name;
use crate::diagnostic::join;
use crate::targets::{Selector, Target, TargetList, Toolchain};

/// The selector that `--generic` uses if it is given none.
pub const EVERY_PROCESSOR: &str = "amd";

#[derive(Clone, Debug, Default, Args)]
#[group(skip)]
pub struct Options {
    /// Start from these targets instead of the suite's list
    #[arg(long, value_name = "TARGETS", group = "source", help_heading = "List")]
    pub targets: Option<String>,

    /// Start from the targets in FILE (- is standard input)
    #[arg(long, value_name = "FILE", group = "source", help_heading = "List")]
    pub list: Option<PathBuf>,

    /// Start from this machine's GPUs, or only from the GPU with this number
    #[arg(long, value_name = "NUMBER", group = "source", help_heading = "List")]
    #[arg(require_equals = true)]
    pub native: Option<Option<usize>>,

    /// Use this suite's list [default: the suite in debian/changelog, or the system's]
    #[arg(
        long,
        value_name = "SUITE",
        overrides_with = "dist",
        help_heading = "List"
    )]
    #[arg(value_parser = check_name, value_hint = ValueHint::Other)]
    pub dist: Option<String>,

    /// Say on standard error where the list came from and what each filter did
    #[arg(long, overrides_with = "explain", help_heading = "List")]
    pub explain: bool,

    #[command(flatten)]
    pub filters: Filters,
}

#[derive(Clone, Debug, Default, Args)]
pub struct Filters {
    /// Add these targets to the list, before the other filters apply
    #[arg(long, value_name = "TARGETS", help_heading = "Filters", value_parser = TargetList::parse)]
    pub add: Vec<TargetList>,

    /// Keep only these targets, families, ranges or vendors, as in cdna,gfx1100..
    #[arg(long, value_name = "SELECTOR", help_heading = "Filters")]
    pub only: Vec<Selector>,

    /// Remove these targets, families, ranges or vendors; 'generic' is all generic targets
    #[arg(long, value_name = "SELECTOR", help_heading = "Filters")]
    pub exclude: Vec<Selector>,

    /// Keep only the targets that the installed build dependencies declare
    #[arg(long, overrides_with = "reduce", help_heading = "Filters")]
    pub reduce: bool,

    /// Remove the targets that this compiler release cannot build
    #[arg(long, value_name = "llvm-N|cuda-X.Y", help_heading = "Filters")]
    pub toolchain: Vec<Toolchain>,

    /// Replace all processors, or only the selected ones, with their generic targets
    #[arg(long, value_name = "SELECTOR", help_heading = "Filters")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = EVERY_PROCESSOR)]
    pub generic: Vec<Selector>,

    /// Fail if a filter removes a target or part of one
    #[arg(long, overrides_with = "strict", help_heading = "Filters")]
    pub strict: bool,
}

impl Filters {
    pub fn added(&self) -> impl Iterator<Item = &Target> {
        self.add.iter().flatten()
    }

    /// Returns each selector, with the option that the selector was given to.
    pub fn selectors(&self) -> impl Iterator<Item = (&'static str, &Selector)> {
        let only = self.only.iter().map(|only| ("--only", only));
        let exclude = self.exclude.iter().map(|exclude| ("--exclude", exclude));
        let generic = self.generic.iter().map(|generic| ("--generic", generic));
        only.chain(exclude).chain(generic)
    }
}

/// Splits `text` into words. Quotes group words as in a shell, but nothing is expanded, and `;` is
/// not an operator.
pub fn split_words(text: &str) -> Result<Vec<String>, String> {
    shell_words::split(text).map_err(|e| e.to_string())
}

/// Parses arguments that come from a file or a variable. An error is clap's message on one line,
/// without the usage text.
pub fn parse_words<T: Args + FromArgMatches>(words: &[impl AsRef<OsStr>]) -> Result<T, String> {
    let command = clap::Command::new("options")
        .no_binary_name(true)
        .disable_help_flag(true);
    let matches = T::augment_args(command).try_get_matches_from(words.iter().map(AsRef::as_ref));
    matches
        .and_then(|matches| T::from_arg_matches(&matches))
        .map_err(|e| {
            let text = e.to_string();
            let complaint = text.split("\nUsage:").next().unwrap_or_default();
            let lines = complaint
                .lines()
                .map(str::trim)
                .filter(|line| !line.is_empty());
            let lines = lines.map(|line| {
                line.trim_start_matches("error: ")
                    .trim_start_matches("tip: ")
            });
            join(lines, "; ")
        })
}
