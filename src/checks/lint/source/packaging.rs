//! A source tree: its rules, its control file and upstream's CMake files, against each other.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::literal_list::TreeLists;
use super::tree::{CONTROL, RULES, Tree};
use super::{fields, settings, upstream};
use crate::checks::debian::field;
use crate::checks::debian::names::{ADDON_PACKAGE, PEER_PACKAGE, TOOL_PACKAGE};
use crate::checks::lint::finding::{Code, Finding};
use crate::checks::makefile::{OUTPUTS, Rules, Sink, Tool};
use crate::checks::verify::is_rocm_library;
use crate::debian::BUILD_DEPENDS;
use crate::diagnostic::join;

/// One finding for each line and code, in the order of the files. Overrides are not applied.
pub fn check(tree: &Tree, lists: Option<&TreeLists>) -> Vec<Finding> {
    let mut findings = fields::check_fields(tree);
    if let Some(rules) = &tree.rules {
        findings.extend(settings::check(rules, lists));
        findings.extend(ignored_variable(tree, rules));
        if tree.build_dependencies.is_some() {
            findings.extend(missing_build_dependencies(tree, rules));
            findings.extend(unguarded_include(tree, rules));
            findings.extend(no_list_for_independent_build(tree, rules));
            findings.extend(fields::missing_substvars(tree, rules));
            findings.extend(fields::missing_field(tree, rules));
            findings.extend(substvar_beside_addon(tree, rules));
            findings.extend(unused_list(tree, rules));
            findings.extend(no_targets_given(tree, rules));
        }
    }
    findings.sort_by(|a, b| (&a.place, a.code).cmp(&(&b.place, b.code)));
    findings.dedup_by(|a, b| (&a.place, a.code) == (&b.place, b.code));
    let with_subject = |finding: Finding| {
        let file = if finding.place.path == tree.control.name {
            CONTROL
        } else {
            RULES
        };
        finding.about(file)
    };
    findings.into_iter().map(with_subject).collect()
}

fn missing_build_dependencies(tree: &Tree, rules: &Rules) -> Vec<Finding> {
    let tools: [(Tool, &str, &[&str]); 3] = [
        (
            Tool::RocmTargetArchs,
            "rocm-target-archs",
            &[TOOL_PACKAGE, ADDON_PACKAGE],
        ),
        (Tool::DhRocm, "dh_rocm", &[ADDON_PACKAGE, TOOL_PACKAGE]),
        (Tool::PkgRocmTools, "rocm-target-arch", &[PEER_PACKAGE]),
    ];
    let findings = tools.into_iter().filter_map(|(tool, name, providers)| {
        let calls = rules
            .calls
            .iter()
            .filter(|call| call.tool == tool)
            .map(|call| call.at);
        let include = if tool == Tool::RocmTargetArchs {
            rules.includes.first()
        } else {
            None
        };
        let first_use = calls.chain(include.copied()).min()?;
        if !tree.relations_to(providers).is_empty() {
            return None;
        }
        let message = format!(
            "no build dependency provides {name}; add {} to Build-Depends",
            providers[0]
        );
        Some(Code::MissingBuildDependency.at(rules.place(first_use), message))
    });
    findings.collect()
}

/// make stops at a missing include, on every architecture and in `clean`.
fn unguarded_include(tree: &Tree, rules: &Rules) -> Option<Finding> {
    let include = *rules.includes.iter().find(|at| rules.is_unguarded(**at))?;
    let providers = tree.relations_to(&[TOOL_PACKAGE, ADDON_PACKAGE]);
    if providers
        .iter()
        .any(|(field, relation)| *field == BUILD_DEPENDS[0] && relation.restrictions().is_empty())
    {
        return None;
    }
    let (field, relation) = providers.first()?;
    let message = format!(
        "make stops here in a build that does not install '{}{}' from {field}; \
         put $(wildcard ...) around the path",
        relation.name(),
        relation.restrictions()
    );
    Some(Code::MissingBuildDependency.at(rules.place(include), message))
}

/// A guarded include leaves the variables empty in a build that lacks the fragment.
fn no_list_for_independent_build(tree: &Tree, rules: &Rules) -> Option<Finding> {
    let include = *rules.includes.iter().find(|at| !rules.is_unguarded(**at))?;
    let providers = tree.relations_to(&[TOOL_PACKAGE, ADDON_PACKAGE]);
    let is_for_arch_alone = !providers.is_empty()
        && providers
            .iter()
            .all(|(field, _)| *field == BUILD_DEPENDS[1]);
    let has_fallback = OUTPUTS.iter().any(|name| rules.sets(name));
    if !is_for_arch_alone || has_fallback || !tree.independent_build_needs_list() {
        return None;
    }
    let message = format!(
        "a build of the Architecture: all packages alone would get an empty list; \
         add {TOOL_PACKAGE} to Build-Depends, or use the list only in -arch targets"
    );
    Some(Code::MissingBuildDependency.at(rules.place(include), message))
}

/// A value from dh_gencontrol's command line wins over the one that dh_rocm has checked.
fn substvar_beside_addon(tree: &Tree, rules: &Rules) -> Vec<Finding> {
    let settings = rules.substvar_settings().filter(|_| tree.runs_dh_rocm());
    let findings = settings.map(|setting| {
        let message = format!(
            "this option replaces the {} that dh_rocm has checked; remove the option",
            field::ARCHITECTURE_SUBSTVAR
        );
        Code::HardcodedTargets.at(rules.place(setting.at), message)
    });
    findings.collect()
}

fn unused_list(tree: &Tree, rules: &Rules) -> Option<Finding> {
    let include = rules.includes.first().copied();
    if rules.is_partial() || include.is_none() && !(tree.runs_dh_rocm() && rules.runs_dh) {
        return None;
    }
    if let Some((at, message)) = settings::misspelt_output(rules) {
        return Some(Code::UnusedTargetList.at(rules.place(at), message));
    }
    // Rules that give other targets get hardcoded-targets or unpinned-targets instead.
    let gives_targets = rules
        .settings
        .iter()
        .any(|setting| !matches!(setting.sink, Sink::Substvar(_)) && !setting.follows_list);
    let is_read = |name: &String| {
        rules.shell_parameters.contains(name)
            || !is_built_by_cmake_alone(tree)
            || upstream::may_read_variable(&tree.path, name)
    };
    let is_used =
        !rules.targets_with_list.is_empty() || rules.exports_with_list.iter().any(is_read);
    if is_used || gives_targets || only_wraps(tree) {
        return None;
    }
    let place = rules.place(include.unwrap_or(0));
    let fault = match rules.exports_with_list.first() {
        Some(name) => format!("the list is exported in {name}, which nothing reads"),
        None => "the list reaches no command".to_owned(),
    };
    let message = format!(
        "{fault}, so the build uses upstream's targets; \
                   pass $(ROCM_TARGET_ARCHS_CMAKE_FLAGS) or the like"
    );
    Some(Code::UnusedTargetList.at(place, message))
}

/// The variable in which the rules export the list, if that is its only use and lint cannot tell
/// whether the build reads it.
pub fn unjudged_export(tree: &Tree) -> Option<&String> {
    let rules = tree.rules.as_ref()?;
    let name = rules.exports_with_list.first()?;
    (rules.targets_with_list.is_empty() && !is_built_by_cmake_alone(tree)).then_some(name)
}

/// Other build systems bring in code that reads the environment and is not in the tree, as
/// setuptools does with PyTorch's.
fn is_built_by_cmake_alone(tree: &Tree) -> bool {
    let others = [
        "setup.py",
        "pyproject.toml",
        "meson.build",
        "configure",
        "configure.ac",
        "Makefile",
        "Cargo.toml",
    ];
    let has = |name: &str| tree.path.join(name).exists();
    let names_other = |rules: &Rc<Rules>| {
        ["pybuild", "python3"]
            .iter()
            .any(|name| rules.mentions(name))
    };
    has("CMakeLists.txt")
        && !others.into_iter().any(has)
        && !tree.rules.as_ref().is_some_and(names_other)
}

/// A wrapper compiles no device code, and needs the addon only to declare what is below it.
fn only_wraps(tree: &Tree) -> bool {
    let mut dependencies = tree.build_dependencies.iter().flatten();
    dependencies.any(|(_, relation)| is_rocm_library(relation.name())) && !compiles_hip(tree)
}

fn compiles_hip(tree: &Tree) -> bool {
    upstream::survey(&tree.path).is_some_and(|upstream| upstream.compiles_hip)
}

fn no_targets_given(tree: &Tree, rules: &Rules) -> Option<Finding> {
    let says_nothing =
        rules.settings.is_empty() && rules.calls.is_empty() && rules.includes.is_empty();
    let uses_output = || {
        rules
            .references()
            .any(|(_, name)| name.starts_with("ROCM_TARGET_ARCH"))
    };
    let (field, _) = tree.relations_to(&["hipcc"]).first()?;
    if !says_nothing
        || rules.is_partial()
        || tree.runs_dh_rocm()
        || uses_output()
        || !compiles_hip(tree)
    {
        return None;
    }
    let message = "upstream compiles HIP code, and debian/rules gives it no targets; \
         include rocm-target-archs.mk and pass $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)";
    let line = tree.control.head().get(field)?.line;
    Some(Code::UnpinnedTargets.at(tree.control.place(line), message))
}

fn ignored_variable(tree: &Tree, rules: &Rules) -> Option<Finding> {
    let mut passed = Vec::new();
    for setting in &rules.settings {
        match &setting.sink {
            Sink::Cmake(name) => passed.push((setting.at, *name)),
            Sink::Definition(name) if !name.starts_with("CMAKE_") => {
                passed.push((setting.at, name))
            }
            Sink::Substvar(_) | Sink::Variable(_) => {}
            // The build may be steered by this one.
            _ => return None,
        }
    }
    let (first, _) = *passed.iter().min()?;
    if rules.is_partial() {
        return None;
    }
    let upstream = upstream::survey(&tree.path)?;
    let names: BTreeSet<&str> = passed.into_iter().map(|(_, name)| name).collect();
    let message = format!(
        "upstream's CMake files read {}, and the rules set only {}; \
         pass $(ROCM_TARGET_ARCHS_CMAKE_FLAGS), which sets all three",
        join(&upstream.readable, " or "),
        join(&names, " and ")
    );
    let is_read = names.iter().any(|name| upstream.reads(name));
    (!is_read).then(|| Code::IgnoredVariable.at(rules.place(first), message))
}
