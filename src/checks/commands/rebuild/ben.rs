//! Prints the plan as a transition file for ben, Debian's transition tracker.

use std::collections::{BTreeMap, BTreeSet};

use super::archive::Archive;
use super::plan::Plan;
use crate::debian::package::TARGETS_FIELD;
use crate::diagnostic::join;
use crate::targets::TargetList;

const FIELD: &str = ".x-rocm-gpu-architecture";

/// Returns the transition file. ben calls a binary package "bad" while the package still has the value
/// of the targets field that its rebuild will change.
pub fn ben(plan: &Plan, archive: &Archive, list: &TargetList) -> String {
    let mut by_field: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for package in plan
        .rebuilds()
        .flat_map(|step| &step.changing)
        .map(|id| &archive.packages.all[*id])
    {
        by_field
            .entry(pattern(package.value(TARGETS_FIELD)))
            .or_default()
            .insert(package.name());
    }
    let bad = by_field.iter().map(|(value, packages)| {
        format!(
            "({} & {FIELD} ~ /^{value}$/)",
            one_of(".package", packages.iter().copied())
        )
    });
    let bad = if by_field.is_empty() {
        "false".to_owned()
    } else {
        join(bad, " | ")
    };

    // An index omits the Source field if the source package and the binary package have one name.
    let sources = || plan.rebuilds().map(|step| step.source.as_str());
    let affected = match sources().next() {
        Some(_) => format!(
            "{} | {}",
            one_of(".source", sources()),
            one_of(".package", sources())
        ),
        None => "false".to_owned(),
    };
    format!(
        "title = \"ROCm GPU targets: {list}\";\nis_affected = {affected};\nis_good = {FIELD} ~ \
         /./ & !({bad});\nis_bad = {bad};"
    )
}

/// Returns a condition that `field` is one of `names`. A Source field may have a version after the name.
fn one_of<'a>(field: &str, names: impl Iterator<Item = &'a str>) -> String {
    format!("{field} ~ /^({})( |$)/", join(names.map(pattern), "|"))
}

/// Returns a regular expression that matches `text`, without any character that is special in ben's syntax.
fn pattern(text: &str) -> String {
    let piece = |c: char| match c {
        _ if c.is_ascii_alphanumeric() || "-: ".contains(c) => c.to_string(),
        '+' | '.' => format!("[{c}]"),
        _ => "[^a-z0-9]*".to_owned(),
    };
    text.chars().map(piece).collect()
}
