//! Decides where the base list comes from. The first source that is set wins, and sources never merge.

use std::path::PathBuf;

use super::options::{Filters, Options};
use crate::input::Input;

/// The make fragment's own variable for the list. A value that debian/rules gives this variable is
/// called a preset.
pub const PRESET: &str = "ROCM_TARGET_ARCHS";
pub const FIXED: &str = "ROCM_TARGET_ARCH_FIXED";
pub const LIST_FILE: &str = "ROCM_TARGET_LST";

/// The values of the three variables that can give the list.
#[derive(Clone, Debug, Default)]
pub struct ListVariables {
    /// The preset. Only the make fragment passes one: the query never reads it from the
    /// environment.
    pub preset: Option<String>,
    pub fixed: Option<String>,
    pub list_file: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ListSource {
    /// The name of an option or variable, and the targets in its value.
    Text(&'static str, String),
    /// The name of an option or variable, and the list file that is its value.
    File(&'static str, Input),
    /// `--native`, with the number of the GPU if one is given.
    Native(Option<usize>),
    /// The suite's list.
    Suite,
}

impl ListSource {
    pub fn new(options: &Options, variables: &ListVariables) -> Self {
        if let Some(text) = &variables.preset {
            Self::Text(PRESET, text.clone())
        } else if let Some(text) = &options.targets {
            Self::Text("--targets", text.clone())
        } else if let Some(path) = &options.list {
            Self::File("--list", Input::named(path))
        } else if let Some(index) = options.native {
            Self::Native(index)
        } else if let Some(text) = &variables.fixed {
            Self::Text(FIXED, text.clone())
        } else if let Some(path) = &variables.list_file {
            Self::File(LIST_FILE, Input::File(path.clone()))
        } else {
            Self::Suite
        }
    }

    /// True if the list comes from one of the two variables with which users name their own GPUs.
    pub fn is_from_environment(&self) -> bool {
        matches!(self, Self::Text(FIXED, _) | Self::File(LIST_FILE, _))
    }

    /// Returns those of `filters` that apply to a list from this source.
    pub fn in_effect(&self, filters: &Filters) -> Filters {
        match self {
            Self::Text(PRESET, _) => Filters::default(),
            // A quick local build wants exactly these targets, and needs no build dependencies for them.
            Self::Text(FIXED, _) => Filters {
                add: Vec::new(),
                reduce: false,
                generic: Vec::new(),
                ..filters.clone()
            },
            _ => filters.clone(),
        }
    }
}
