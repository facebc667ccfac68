//! Which list applies. The first that is set wins, and they never merge.

use std::path::PathBuf;

use super::options::{Filters, Options};
use crate::input::Input;

pub const FIXED: &str = "ROCM_TARGET_ARCH_FIXED";
pub const LIST_FILE: &str = "ROCM_TARGET_LST";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ListSource {
    /// The text of `--targets` or `ROCM_TARGET_ARCH_FIXED`, after that name.
    Text(&'static str, String),
    /// The file of `--list` or `ROCM_TARGET_LST`, after that name.
    File(&'static str, Input),
    /// `--native`, and the number of the GPU if one is given.
    Native(Option<usize>),
    Distribution,
}

impl ListSource {
    /// `fixed` and `list_file` are the values of the two variables.
    pub fn new(options: &Options, fixed: Option<String>, list_file: Option<PathBuf>) -> Self {
        if let Some(text) = &options.targets {
            Self::Text("--targets", text.clone())
        } else if let Some(path) = &options.list {
            Self::File("--list", Input::named(path))
        } else if let Some(index) = options.native {
            Self::Native(index)
        } else if let Some(text) = fixed {
            Self::Text(FIXED, text)
        } else if let Some(path) = list_file {
            Self::File(LIST_FILE, Input::File(path))
        } else {
            Self::Distribution
        }
    }

    pub fn is_from_environment(&self) -> bool {
        matches!(self, Self::Text(FIXED, _) | Self::File(LIST_FILE, _))
    }

    /// Those of `filters` that apply to this list. A quick build with `ROCM_TARGET_ARCH_FIXED`
    /// wants those very targets, and needs no build dependencies for them.
    pub fn in_effect(&self, filters: &Filters) -> Filters {
        match self {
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
