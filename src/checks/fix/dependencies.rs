//! The changes that debian/control needs once debian/rules is converted.

use super::control_edits::{ControlFile, NewDependency};
use super::edit::{self, Edit};
use crate::checks::debian::hip::may_build_hip;
use crate::checks::debian::names::{ADDON_PACKAGE, FIRST_WITH_LISTS, PKG_ROCM_TOOLS, TOOL_PACKAGE};
use crate::checks::debian::{field, restrictions};
use crate::checks::lint::source::Tree;
use crate::checks::rules::Rules;
use crate::debian::Control;
use crate::debian::control::{
    BUILD_DEPENDS, BUILD_DEPENDS_ARCH, BUILD_DEPENDS_INDEP, BUILD_FIELDS,
};
use crate::debian::relation::Dependency;
use crate::diagnostic::Result;

pub struct ControlChanges {
    pub added: Vec<NewDependency>,
    /// True if the targets field and the options field are removed, because dh_rocm writes them.
    pub removes_fields: bool,
}

impl ControlChanges {
    /// `tree` has the converted debian/rules and the old debian/control.
    pub fn needed_by(tree: &Tree, uses_addon: bool) -> Self {
        let mut added = Vec::new();
        let mut add = |package: &str, field: &'static str| {
            let text = format!("{package}{}", hip_restrictions(tree));
            added.push(NewDependency { field, text });
        };
        // `dh clean` loads an addon that is in Build-Depends, and so fails where it is not installed.
        if uses_addon && !tree.runs_dh_rocm() {
            add(ADDON_PACKAGE, BUILD_DEPENDS_ARCH);
        }
        let providers = tree.relations_to(&[TOOL_PACKAGE, ADDON_PACKAGE]);
        let is_always_installed = providers.iter().any(|(field, _)| *field == BUILD_DEPENDS);
        if !is_always_installed && (!uses_addon || tree.independent_build_needs_list()) {
            add(TOOL_PACKAGE, BUILD_DEPENDS);
        }
        Self {
            added,
            removes_fields: uses_addon,
        }
    }

    /// Makes the changes in what `tree` has parsed. That is much quicker than parsing the new text.
    pub fn apply_to(&self, tree: &mut Tree) {
        for NewDependency { field, text } in &self.added {
            let relations = Dependency::parse(text).into_iter().flat_map(|it| it.0);
            let all = tree.build_dependencies.get_or_insert_default();
            all.extend(relations.map(|relation| (*field, relation)));
        }
        if self.removes_fields {
            tree.targets_fields.clear();
        }
    }
}

/// What becomes of the build dependency on pkg-rocm-tools.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PkgRocmTools {
    /// The packaging has no such build dependency, or needs it for more than the converted calls.
    Unchanged,
    /// The build dependency asks for a newer version, and so for newer lists, than our package does.
    KeptForVersion,
    Removed,
}

impl PkgRocmTools {
    pub fn after_conversion(old: &Tree, new: &Tree) -> Self {
        let relations = old.relations_to(&[PKG_ROCM_TOOLS]);
        let has_call = |rules: &Rules| rules.calls().any(|(_, call)| call.is_rocm_target_arch);
        if (relations.iter()).any(|(_, it)| !it.admits(Some(FIRST_WITH_LISTS))) {
            Self::KeptForVersion
        } else if !relations.is_empty()
            && old.rules.as_deref().is_some_and(has_call)
            && !new.runs_pkg_rocm_tools()
        {
            Self::Removed
        } else {
            Self::Unchanged
        }
    }
}

/// Returns the new contents of debian/control.
pub fn edit_control(
    old: &Tree,
    changes: &ControlChanges,
    pkg_rocm_tools: PkgRocmTools,
) -> Result<Vec<u8>> {
    let file = ControlFile::new(old);
    let removed = (pkg_rocm_tools == PkgRocmTools::Removed).then_some(PKG_ROCM_TOOLS);
    let mut edits = file.dependency_edits(&changes.added, removed);
    if changes.removes_fields {
        let fields = old.fields().filter(|it| field::is_ours(&it.name));
        edits.extend(fields.map(|it| Edit::delete(file.lines_of(it))));
    }
    let contents = edit::apply(&old.control_bytes, edits);
    // A mistake in an edit must never leave the user with a file that does not parse.
    Control::parse(old.control.name.clone(), &contents)?.dependencies(&BUILD_FIELDS)?;
    Ok(contents)
}

/// Returns the architectures and profiles that all the HIP build dependencies are restricted to, as in
/// ` [amd64] <!nohip>`. If they are restricted in different ways, the result is empty.
fn hip_restrictions(tree: &Tree) -> String {
    let mut each = (tree.build_dependencies.iter().flatten())
        .filter(|(field, it)| *field != BUILD_DEPENDS_INDEP && may_build_hip(it.name()))
        .map(|(_, relation)| restrictions(relation));
    match each.next() {
        Some(first) if each.all(|other| other == first) => first,
        _ => String::new(),
    }
}
