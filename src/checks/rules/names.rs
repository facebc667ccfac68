//! The names of the make fragment.

use super::lists::{SPELLINGS, Spelling};
use crate::query::fragment_call::OPTIONS;
use crate::query::{FIXED, LIST_FILE};

pub const FRAGMENT: &str = "/usr/share/rocm-target-archs/rocm-target-archs.mk";

/// The variables with which the rules choose the list.
pub const INPUTS: [&str; 4] = [OPTIONS, FIXED, LIST_FILE, "ROCM_TARGET_ARCHS_DIR"];

/// The variables that give the rules the list.
pub fn outputs() -> [&'static str; 5] {
    SPELLINGS.map(|(name, _)| name)
}

/// A reference to the one of them that has this spelling.
pub fn output_for(spelling: Spelling) -> Option<String> {
    let (name, _) = SPELLINGS.into_iter().find(|(_, it)| *it == spelling)?;
    Some(format!("$({name})"))
}
