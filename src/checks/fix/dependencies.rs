//! What debian/control needs once the rules have moved.

use super::control_edits::{ControlFile, NewDependency};
use super::edit;
use crate::checks::debian::names::{ADDON_PACKAGE, PEER_PACKAGE, PEER_WITH_LISTS, TOOL_PACKAGE};
use crate::checks::lint::source::Tree;
use crate::checks::makefile::{Rules, Tool};
use crate::debian::BUILD_DEPENDS;
use crate::debian::package::ARCHITECTURE_FIELD;

/// The new debian/control, and what changed in it. `tree` is `old` with the new rules.
pub fn edit_control(old: &Tree, tree: &Tree, suits_addon: bool) -> (Vec<u8>, Vec<String>) {
    let restrictions = restrictions(old);
    let (mut added, mut removed, mut steps) = (Vec::new(), Vec::new(), Vec::new());

    // `dh clean` loads an addon that is in Build-Depends, and so fails where it is not installed.
    let addon_field = tree
        .relations_to(&[ADDON_PACKAGE])
        .first()
        .map(|(field, _)| *field);
    let runs_by_hand = tree.runs_dh_rocm() && addon_field.is_none();
    let takes_addon = suits_addon && !runs_by_hand && !tree.declares_independent_package();
    if takes_addon && addon_field != Some(BUILD_DEPENDS[1]) {
        added.push(NewDependency {
            field: BUILD_DEPENDS[1],
            text: tree
                .written_relation(ADDON_PACKAGE)
                .unwrap_or(format!("{ADDON_PACKAGE}{restrictions}")),
        });
        removed.push(ADDON_PACKAGE);
        steps.push(format!("put {ADDON_PACKAGE} in {}", BUILD_DEPENDS[1]));
    }
    let needs_tool = if takes_addon {
        tree.independent_build_needs_list()
    } else {
        addon_field.is_none()
            && tree
                .rules
                .as_ref()
                .is_some_and(|rules| !rules.includes.is_empty())
    };
    if needs_tool && !tree.build_depends_on(TOOL_PACKAGE) {
        added.push(NewDependency {
            field: BUILD_DEPENDS[0],
            text: format!("{TOOL_PACKAGE}{restrictions}"),
        });
        steps.push(format!("added {TOOL_PACKAGE} to {}", BUILD_DEPENDS[0]));
    }
    let is_done_with_peer =
        old.calls(Tool::PkgRocmTools) && !may_need_peer(tree) && !requires_newer_list(tree);
    if tree.build_depends_on(PEER_PACKAGE) && is_done_with_peer {
        removed.push(PEER_PACKAGE);
        steps.push(format!("removed {PEER_PACKAGE}"));
    }

    let file = ControlFile::new(tree);
    let mut edits = file.dependency_edits(&added, &removed);
    if takes_addon && let Some(removals) = file.field_removals() {
        edits.extend(removals);
        steps.push(format!(
            "removed {}, which dh_rocm now writes",
            ARCHITECTURE_FIELD
        ));
    }
    (edit::apply(&tree.control_bytes, edits), steps)
}

/// Whether it asks for a later pkg-rocm-tools than our own package guarantees.
pub fn requires_newer_list(tree: &Tree) -> bool {
    let relations = tree.relations_to(&[PEER_PACKAGE]);
    relations
        .iter()
        .any(|(_, relation)| !relation.admits(Some(PEER_WITH_LISTS)))
}

fn may_need_peer(tree: &Tree) -> bool {
    let names_it = |rules: &Rules| {
        rules.is_partial()
            || ["rocm-test-launcher", PEER_PACKAGE]
                .iter()
                .any(|name| rules.mentions(name))
    };
    tree.calls(Tool::PkgRocmTools) || tree.rules.as_deref().is_some_and(names_it)
}

/// The architectures and profiles to which the package limits its HIP build.
fn restrictions(tree: &Tree) -> String {
    let of = |package: &str| match tree.relations_to(&[package])[..] {
        [(_, only)] => Some(only.restrictions()).filter(|text| !text.is_empty()),
        _ => None,
    };
    [ADDON_PACKAGE, TOOL_PACKAGE, "hipcc", PEER_PACKAGE]
        .into_iter()
        .find_map(of)
        .unwrap_or_default()
}
