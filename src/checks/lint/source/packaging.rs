//! Checks debian/rules, debian/control and upstream's CMake files against each other.

use super::literal_list::TreeLists;
use super::tree::{CONTROL, RULES, Tree};
use super::unpinned::unpinned;
use super::{fields, settings, variables};
use crate::checks::debian::hip::HipDependency;
use crate::checks::debian::names::{ADDON_PACKAGE, PKG_ROCM_TOOLS, TOOL_PACKAGE};
use crate::checks::debian::restrictions;
use crate::checks::lint::finding::{Code, Finding};
use crate::checks::rules::names::outputs;
use crate::checks::rules::{Line, Rules};
use crate::debian::control::{BUILD_DEPENDS, BUILD_DEPENDS_ARCH};
use crate::diagnostic::{join, some_of};

/// Returns the findings on a source tree, in order, with at most one finding for each line and lint
/// code. The caller applies the overrides.
pub fn check(tree: &Tree, lists: Option<&TreeLists>) -> Vec<Finding> {
    let mut findings = fields::check_fields(tree);
    if let Some(rules) = &tree.rules {
        findings.extend(settings::check(tree, rules, lists));
        findings.extend(unpinned(rules));
        findings.extend(variables::check(tree, rules, lists));
        findings.extend(ignored_variable(tree, rules));
        if tree.build_dependencies.is_some() {
            // Each of these findings already explains why the build gets no list, and one fault
            // should give only one finding.
            let explains_missing_list = |finding: &Finding| {
                matches!(
                    finding.code,
                    Code::UnusedTargetList | Code::UnpinnedTargets | Code::HardcodedTargets
                )
            };
            if rules.unseen.is_empty() && !findings.iter().any(explains_missing_list) {
                findings.extend(unused_list(tree, rules).or_else(|| no_targets_given(tree, rules)));
            }
            findings.extend(missing_dependencies_and_field(tree, rules));
            findings.extend(include_without_package(tree, rules));
            findings.extend(fields::missing_substvars(tree, rules));
        }
    }
    findings.sort_by(|a, b| (&a.place, a.code).cmp(&(&b.place, b.code)));
    findings.dedup_by(|a, b| (&a.place, a.code) == (&b.place, b.code));
    let with_subject = |finding: Finding| match finding.place.path == tree.control.name {
        true => finding.about(CONTROL),
        false => finding.about(RULES),
    };
    findings.into_iter().map(with_subject).collect()
}

/// Returns a phrase for each part of the source tree that lint could not check, for the closing
/// line.
pub fn unchecked_parts(tree: &Tree) -> Vec<String> {
    let Some(rules) = &tree.rules else {
        return Vec::new();
    };
    let mut parts = rules.unseen.clone();
    let destinations = rules.destinations();
    let names = Vec::from_iter(
        destinations
            .keys()
            .map(|name| name.trim_start_matches("-D")),
    );
    let may_be_read = |name: &&str| {
        name.is_empty()
            || name.starts_with('-')
            || name.ends_with("FLAGS")
            || tree.upstream().reads(name)
    };
    if !names.is_empty()
        && !names.iter().any(may_be_read)
        && tree.upstream().has_files
        && ignored_variable(tree, rules).is_none()
    {
        let names = some_of(&names);
        parts.push(format!(
            "whether upstream reads {names} (not found in its CMake files)"
        ));
    }
    let unchecked = tree.unchecked_packages();
    if !unchecked.is_empty() {
        parts.push(format!(
            "any GPU code in {} (Architecture: all), which dh_rocm does not check either",
            some_of(&unchecked)
        ));
    }
    parts
}

/// Returns the findings on missing build dependencies, and on a missing targets field. The addon
/// also installs rocm-target-archs, so all the findings that the addon clears give the same remedy.
fn missing_dependencies_and_field(tree: &Tree, rules: &Rules) -> Vec<Finding> {
    let first_call = |is_rocm_target_arch: bool| {
        let (list, _) = rules
            .calls()
            .find(|(_, call)| call.is_rocm_target_arch == is_rocm_target_arch)?;
        Some(list.range.start)
    };
    let include = rules.includes.first().map(|(line, _)| line);
    let dh_rocm = rules.dh_rocm_lines().next().map(|line| line.range.start);
    let lacks_tool = tree.relations_to(&[TOOL_PACKAGE, ADDON_PACKAGE]).is_empty();
    let tool_use = include.map(|line| line.range.start).or(first_call(false));

    let every_build_needs_tool = dh_rocm.is_some()
        || include.is_some_and(|line| is_unguarded(rules, line))
        || tool_use.is_some() && tree.independent_build_needs_list();
    let add_addon = if lacks_tool && every_build_needs_tool {
        format!("add {ADDON_PACKAGE} to Build-Depends")
    } else {
        format!("add {ADDON_PACKAGE} to Build-Depends-Arch")
    };
    let mut findings = Vec::from_iter(fields::missing_field(tree, rules, &add_addon));
    let needs_addon = !findings.is_empty() || dh_rocm.is_some();

    let mut report = |first_use: Option<usize>, program: &str, remedy: &str| {
        let message = format!("no build dependency provides {program}; {remedy}");
        let place = first_use.map(|at| rules.place(at));
        findings.extend(place.map(|it| Code::MissingBuildDependency.at(it, message)));
    };
    if lacks_tool && needs_addon {
        report(tool_use, TOOL_PACKAGE, &add_addon);
        report(dh_rocm, "dh_rocm", &add_addon);
    } else if lacks_tool {
        let remedy = format!("add {TOOL_PACKAGE} to Build-Depends");
        report(tool_use, TOOL_PACKAGE, &remedy);
    }
    if !tree.build_depends_on(PKG_ROCM_TOOLS) {
        let remedy = format!("add {PKG_ROCM_TOOLS} to Build-Depends");
        report(first_call(true), "rocm-target-arch", &remedy);
    }
    findings
}

/// True if make stops at this `include` line when the included file is not installed.
fn is_unguarded(rules: &Rules, include: &Line) -> bool {
    let text = rules.lines.text_of(&include.range);
    text.starts_with("include") && !text.contains("$(wildcard") && !include.is_conditional
}

/// Reports an include of the make fragment that some builds do not install. In such a build, a
/// plain include stops make, and a guarded include leaves the variables empty.
fn include_without_package(tree: &Tree, rules: &Rules) -> Option<Finding> {
    let (line, _) = rules.includes.first()?;
    let providers = tree.relations_to(&[TOOL_PACKAGE, ADDON_PACKAGE]);
    let (field, relation) = providers.first()?;
    let message = if is_unguarded(rules, line) {
        let is_always_there = (providers.iter())
            .any(|(field, relation)| *field == BUILD_DEPENDS && restrictions(relation).is_empty());
        let (name, restrictions) = (relation.name(), restrictions(relation));
        (!is_always_there).then(|| {
            format!(
                "make stops at this include in a build that does not install \
                     '{name}{restrictions}' from {field}; put $(wildcard ...) around the path"
            )
        })
    } else {
        let is_for_arch_alone = providers
            .iter()
            .all(|(field, _)| *field == BUILD_DEPENDS_ARCH);
        let has_fallback = outputs().iter().any(|name| rules.sets(name));
        (is_for_arch_alone && !has_fallback && tree.independent_build_needs_list()).then(|| {
            format!(
                "a build of the Architecture: all packages alone does not install this file, \
                     and so gets an empty list; add {TOOL_PACKAGE} to Build-Depends, \
                     or use the list only in make targets that end in -arch"
            )
        })
    };
    Some(Code::MissingBuildDependency.at(rules.place(line.range.start), message?))
}

/// Reports packaging that has the make fragment or dh_rocm, but passes no list to the build.
fn unused_list(tree: &Tree, rules: &Rules) -> Option<Finding> {
    let include = rules.includes.first().map(|(line, _)| line.range.start);
    let at = include.or((tree.runs_dh_rocm() && rules.runs_dh()).then_some(0))?;
    let is_mentioned = outputs().iter().any(|name| rules.mentions.has(name));
    if is_mentioned
        || !rules.uses.is_empty()
        || rules.has_unrecognised_targets()
        || include.is_none() && tree.runs_pkg_rocm_tools()
    {
        return None;
    }
    // A wrapper compiles no GPU code. It needs the addon only to declare the targets of its GPU
    // libraries.
    let uses_rocm_library = tree.hip_dependency(HipDependency::Library).is_some();
    let is_for_cpu =
        tree.hip_dependency(HipDependency::Compiler).is_none() && tree.upstream().has_cmake_files;
    if (uses_rocm_library || is_for_cpu) && !tree.upstream().compiles_hip {
        return None;
    }
    let message = "debian/rules never passes the list of targets to the build, so upstream chooses \
                   the targets; pass $(ROCM_TARGET_ARCHS_CMAKE_FLAGS) or another variable of \
                   rocm-target-archs.mk";
    Some(Code::UnusedTargetList.at(rules.place(at), message))
}

/// Reports packaging that compiles HIP code and says nothing at all about targets.
fn no_targets_given(tree: &Tree, rules: &Rules) -> Option<Finding> {
    let field = tree.hip_dependency(HipDependency::Compiler)?;
    let says_nothing =
        rules.lists.is_empty() && rules.includes.is_empty() && !rules.has_unrecognised_targets();
    if !says_nothing || tree.runs_dh_rocm() || !tree.upstream().compiles_hip {
        return None;
    }
    let message = "upstream compiles HIP code, but debian/rules passes no targets to the build; \
                   include rocm-target-archs.mk and pass $(ROCM_TARGET_ARCHS_CMAKE_FLAGS) to CMake";
    let line = tree.control.head().get(field)?.line;
    Some(Code::UnpinnedTargets.at(tree.control.place(line), message))
}

/// Reports packaging that passes the list only in CMake variables that upstream does not read.
fn ignored_variable(tree: &Tree, rules: &Rules) -> Option<Finding> {
    let destinations = rules.destinations();
    let first = destinations.values().min()?;
    if !rules.unseen.is_empty() {
        return None;
    }
    let definition = |name: &'_ String| {
        Some(
            name.strip_prefix("-D")
                .filter(|it| !it.contains("FLAGS"))?
                .to_owned(),
        )
    };
    let names = destinations
        .keys()
        .map(definition)
        .collect::<Option<Vec<_>>>()?;
    let upstream = tree.upstream();
    let message = format!(
        "upstream's CMake files read {}, but debian/rules sets only {}; \
         pass $(ROCM_TARGET_ARCHS_CMAKE_FLAGS), which sets GPU_TARGETS, AMDGPU_TARGETS \
         and CMAKE_HIP_ARCHITECTURES",
        join(&upstream.readable, " or "),
        join(&names, " and ")
    );
    (upstream.uses_hip && !names.iter().any(|name| upstream.reads(name)))
        .then(|| Code::IgnoredVariable.at(rules.place(*first), message))
}
