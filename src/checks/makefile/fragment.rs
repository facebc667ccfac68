//! The names of the make fragment, and what including it defines.

use std::path::Path;

use super::syntax::{self, Statement};
use super::text::{self, Char, Text};
use crate::query::question::{OPTIONS, PRESET};
use crate::query::{FIXED, LIST_FILE};

pub const FRAGMENT: &str = "/usr/share/rocm-target-archs/rocm-target-archs.mk";

pub const CMAKE: &str = "ROCM_TARGET_ARCHS_CMAKE";
pub const CMAKE_FLAGS: &str = "ROCM_TARGET_ARCHS_CMAKE_FLAGS";
pub const OFFLOAD_FLAGS: &str = "ROCM_TARGET_ARCHS_OFFLOAD_FLAGS";
pub const OUTPUTS: [&str; 4] = [PRESET, CMAKE, CMAKE_FLAGS, OFFLOAD_FLAGS];

/// The variables with which the rules choose the list.
pub const INPUTS: [&str; 3] = [OPTIONS, FIXED, LIST_FILE];

/// The variable for which the fragment runs the tool.
pub const ANSWER: &str = "rocm.answer";

/// The offset of text that the fragment defines. It takes the offset of its use.
pub const IN_FRAGMENT: u32 = u32::MAX;

/// Whether a path is meant for the fragment, even with a slip in it.
pub fn is_fragment(path: &[Char]) -> bool {
    let path = text::string(path);
    let is_near =
        || path.len().abs_diff(FRAGMENT.len()) <= 2 && strsim::osa_distance(&path, FRAGMENT) <= 2;
    path.ends_with("rocm-target-archs.mk") || is_near()
}

/// Whether such a path lies among Debian's files, where there is only one fragment.
pub fn is_misplaced(path: &str) -> bool {
    let folders = ["/usr/share/", "/usr/lib/", "/usr/include/"];
    let is_slip = !path.ends_with("rocm-target-archs.mk")
        || folders.iter().any(|folder| path.starts_with(folder));
    is_slip && Path::new(path.trim()) != Path::new(FRAGMENT)
}

/// The fragment's variables. The three spellings are read from the real file, and the list itself
/// is defined here without its cache and its checks.
pub fn definitions() -> Vec<(String, Text)> {
    let source = include_str!("../../../data/rocm-target-archs.mk");
    let statements = syntax::parse(source).unwrap_or_default().0;
    let spelling = |statement: &Statement| {
        let name = statement
            .variable()
            .filter(|name| OUTPUTS[1..].contains(name))?;
        Some((name.to_owned(), statement.text(source)))
    };
    let list = [
        (PRESET, format!("$({ANSWER})")),
        ("rocm.list", format!("$(strip $({PRESET}))")),
    ];
    let list =
        list.map(|(name, value)| (name.to_owned(), text::joined(&value, 0..value.len(), false)));

    let mut definitions: Vec<_> = statements.iter().filter_map(spelling).chain(list).collect();
    let chars = definitions.iter_mut().flat_map(|(_, value)| value);
    chars.for_each(|ch| {
        *ch = Char {
            at: IN_FRAGMENT,
            ..*ch
        }
    });
    definitions
}
