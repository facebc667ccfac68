//! The path of the make fragment, and the names of its variables.

use super::lists::{SPELLINGS, Spelling};
use crate::query::fragment_call::OPTIONS;
use crate::query::{FIXED, LIST_FILE};

pub const FRAGMENT: &str = "/usr/share/rocm-target-archs/rocm-target-archs.mk";

/// The variables that debian/rules sets to choose the list.
pub const INPUTS: [&str; 4] = [OPTIONS, FIXED, LIST_FILE, "ROCM_TARGET_ARCHS_DIR"];

/// Returns the variables from which debian/rules reads the list.
pub fn outputs() -> [&'static str; 5] {
    SPELLINGS.map(|(name, _)| name)
}

/// Returns a reference such as `$(ROCM_TARGET_ARCHS_CMAKE)` to the variable that has this spelling.
pub fn output_for(spelling: Spelling) -> Option<String> {
    let (name, _) = SPELLINGS.into_iter().find(|(_, it)| *it == spelling)?;
    Some(format!("$({name})"))
}
