//! What debian/control needs once the rules have moved.

use super::control_edits::{ControlFile, NewDependency};
use super::edit;
use crate::checks::debian::hip::hip_dependencies;
use crate::checks::debian::names::{ADDON_PACKAGE, FIRST_WITH_LISTS, PKG_ROCM_TOOLS, TOOL_PACKAGE};
use crate::checks::debian::{field, restrictions};
use crate::checks::lint::source::Tree;
use crate::checks::rules::Rules;
use crate::debian::BUILD_DEPENDS;
use crate::debian::package::ARCHITECTURE_FIELD;

/// The new debian/control, and what changed in it. `tree` is `old` with the new rules.
pub fn edit_control(old: &Tree, tree: &Tree, suits_addon: bool) -> (Vec<u8>, Vec<String>) {
    let (mut added, mut steps) = (Vec::new(), Vec::new());
    let mut add = |package: &str, field: &'static str| {
        let text = format!("{package}{}", hip_restrictions(old));
        added.push(NewDependency { field, text });
        steps.push(format!("put {package} in {field}"));
    };
    // `dh clean` loads an addon that is in Build-Depends, and so fails where it is not installed.
    let takes_addon = suits_addon && !tree.runs_dh_rocm();
    if takes_addon {
        add(ADDON_PACKAGE, BUILD_DEPENDS[1]);
    }
    let providers = tree.relations_to(&[TOOL_PACKAGE, ADDON_PACKAGE]);
    let is_always_there = providers
        .iter()
        .any(|(field, _)| *field == BUILD_DEPENDS[0]);
    if !is_always_there && (!suits_addon || tree.independent_build_needs_list()) {
        add(TOOL_PACKAGE, BUILD_DEPENDS[0]);
    }

    let peers = tree.relations_to(&[PKG_ROCM_TOOLS]);
    let wants_newer = peers
        .iter()
        .any(|(_, it)| !it.admits(Some(FIRST_WITH_LISTS)));
    let removes_pkg_rocm_tools =
        !peers.is_empty() && !wants_newer && is_done_with_pkg_rocm_tools(old, tree);
    if wants_newer {
        steps.push(format!(
            "{PKG_ROCM_TOOLS} stays, as its version asks for a newer list"
        ));
    } else if removes_pkg_rocm_tools {
        steps.push(format!("removed {PKG_ROCM_TOOLS}"));
    }

    let file = ControlFile::new(tree);
    let mut edits = file.dependency_edits(&added, removes_pkg_rocm_tools.then_some(PKG_ROCM_TOOLS));
    let fields = Vec::from_iter(tree.fields().filter(|it| field::is_ours(&it.name)));
    if suits_addon && !fields.is_empty() {
        edits.extend(
            fields
                .iter()
                .map(|it| edit::Edit::delete(file.lines_of(it))),
        );
        steps.push(format!(
            "removed {ARCHITECTURE_FIELD}, which dh_rocm now writes"
        ));
    }
    (edit::apply(&tree.control_bytes, edits), steps)
}

/// Whether the calls that have moved were all that the packaging wanted of pkg-rocm-tools.
fn is_done_with_pkg_rocm_tools(old: &Tree, new: &Tree) -> bool {
    let had_call = |rules: &Rules| rules.calls().any(|(_, call)| call.is_rocm_target_arch);
    old.rules.as_deref().is_some_and(had_call) && !new.runs_pkg_rocm_tools()
}

/// The architectures and profiles that all of the HIP build dependencies are restricted to. If they
/// are restricted in different ways, every build gets the new build dependency.
fn hip_restrictions(tree: &Tree) -> String {
    let all = tree.build_dependencies.iter().flatten();
    let for_architectures = all.filter(|(field, _)| *field != BUILD_DEPENDS[2]);
    let mut each = hip_dependencies(for_architectures.map(|(_, relation)| relation))
        .map(|(_, relation)| restrictions(relation));
    match each.next() {
        Some(first) if each.all(|other| other == first) => first,
        _ => String::new(),
    }
}
