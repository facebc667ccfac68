//! The lines in which `--fix` and `--diff` say what changes, and what the maintainer has to do next.

use super::dependencies::PkgRocmTools;
use super::plan::Conversion;
use crate::checks::debian::field;
use crate::checks::debian::names::PKG_ROCM_TOOLS;
use crate::checks::lint::source::{CONTROL, RULES, Tree};
use crate::debian::package::{ARCHITECTURE_SUBSTVAR, TARGETS_FIELD};
use crate::diagnostic::Notes;
use crate::input::is_absent;

/// The file from which some source packages generate debian/control.
const CONTROL_TEMPLATE: &str = "debian/control.in";

#[derive(Clone, Copy)]
pub enum Tense {
    /// `--fix` has written the files.
    Done,
    /// `--diff` writes nothing.
    Proposed,
}

pub fn describe(
    old: &Tree,
    conversion: &Conversion,
    pkg_rocm_tools: PkgRocmTools,
    tense: Tense,
    notes: &mut Notes,
) {
    let [included, added, removed, kept, will] = match tense {
        Tense::Done => ["included", "added", "removed", "kept", "will now"],
        Tense::Proposed => [
            "would include",
            "would add",
            "would remove",
            "would keep",
            "would then",
        ],
    };
    let mut say = |file, text: &str| {
        notes.remark(format!("{}: {text}", old.path.join(file).display()));
    };
    let new = &conversion.tree;
    if new.rules.as_ref().is_some_and(|it| !it.includes.is_empty()) {
        let text = format!("{included} rocm-target-archs.mk, whose variables give the targets");
        say(RULES, &text);
    } else {
        say(RULES, &format!("{removed} -V{ARCHITECTURE_SUBSTVAR}"));
    }

    let mut steps = Vec::new();
    for dependency in &conversion.control.added {
        let (text, field) = (&dependency.text, dependency.field);
        steps.push(format!("{added} {text} to {field}"));
    }
    if pkg_rocm_tools == PkgRocmTools::Removed {
        steps.push(format!("{removed} {PKG_ROCM_TOOLS}"));
    }
    if conversion.control.removes_fields && old.fields().any(|it| field::is_ours(&it.name)) {
        steps.push(format!(
            "{removed} {TARGETS_FIELD}, because dh_rocm writes that field"
        ));
    }
    let has_changed = !steps.is_empty();
    if pkg_rocm_tools == PkgRocmTools::KeptForVersion {
        steps.push(format!(
            "{kept} {PKG_ROCM_TOOLS}, because the required version may have newer lists"
        ));
    }
    if !steps.is_empty() {
        say(CONTROL, &steps.join("; "));
    }
    if has_changed && !is_absent(&old.path.join(CONTROL_TEMPLATE)) {
        let text = "make the same changes as in debian/control; --fix does not edit this file";
        say(CONTROL_TEMPLATE, text);
    }

    if !new.runs_dh_rocm() {
        let text = "the addon dh-sequence-rocm does not suit this packaging, so nothing checks \
                    the built files yet; see dh_rocm(1) for how to run dh_rocm from debian/rules";
        notes.remark(text.to_owned());
    } else if !old.runs_dh_rocm() {
        notes.remark(format!(
            "dh_rocm {will} stop a build that lacks a target or has no GPU code at all; \
             if you turn the GPU code off on purpose, put no-device-code in debian/rocm-overrides"
        ));
    }
}
