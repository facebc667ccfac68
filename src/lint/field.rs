//! The architecture field, wherever it stands: its spelling, and whether it covers the list.

use super::{Code, Expected, Finding};
use crate::debian::FIELD;
use crate::diagnostic::join;
use crate::targets::{Devices, TargetList};

pub const SUBSTVAR: &str = "rocm:GPU-Architecture";

/// The line that debian/control needs.
pub fn model_line() -> String {
    format!("XB-{FIELD}: ${{{SUBSTVAR}}}")
}

/// Splits off the `X[BCS]-` that tells dpkg where to copy a field (Policy 5.7).
fn split_prefix(name: &str) -> (&str, &str) {
    match name.split_once('-') {
        Some((prefix, rest))
            if prefix.starts_with('x') && prefix[1..].chars().all(|c| "bcs".contains(c)) =>
        {
            (prefix, rest)
        }
        _ => ("", name),
    }
}

/// Whether a field of debian/control lands in the binary package as `FIELD`.
pub fn reaches_the_package(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let (prefix, rest) = split_prefix(&name);
    prefix.contains('b') && rest.eq_ignore_ascii_case(FIELD)
}

/// Whether a field's name is `FIELD` or an attempt at it.
pub fn is_attempt(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace('_', "-");
    let stem = split_prefix(split_prefix(&name).1).1.replace('-', "");
    stem.starts_with("rocmgpuarch")
        || stem.len() < 30 && strsim::osa_distance(&stem, "rocmgpuarchitecture") <= 3
}

/// `stale-targets`, if the field of `package`, built from `source`, does not cover the list.
pub fn staleness(
    (path, line): (&str, Option<usize>),
    (package, source): (&str, &str),
    declared: &TargetList,
    expected: &Expected,
) -> Option<Finding> {
    let devices = Devices::of(declared);
    let missing = join(expected.targets.iter().filter(|t| !devices.covers(t)), " ");
    // Source is absent where it equals Package, and may carry a version.
    let source = source.split_whitespace().next().unwrap_or(package);
    let message = format!(
        "expected {package} to cover the list from {}, found it lacks {missing}; \
         rebuild source package {source} or, if it is narrowed on purpose, lint it with its own filters",
        expected.origin
    );
    (!missing.is_empty()).then(|| Code::StaleTargets.at(path, line, message))
}

/// Whether `text` gives `substvar` a value, with any of deb-substvars(5)'s operators.
pub fn assigns(text: &str, substvar: &str) -> bool {
    let mut mentions = text.split(substvar).skip(1);
    mentions.any(|rest| rest.trim_start_matches(['?', '!']).starts_with('='))
}
