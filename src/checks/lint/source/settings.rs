//! The findings on the lists and calls that debian/rules passes to the build.

use std::collections::HashSet;

use super::literal_list::{TreeLists, options_for};
use super::tree::Tree;
use crate::checks::lint::finding::{Code, Finding};
use crate::checks::rules::{List, Origin, Rules, Setting, Spelling};
use crate::checks::targets::CMAKE_VARIABLES;
use crate::checks::verify::recorded;
use crate::query::FIXED;
use crate::query::fragment_call::OPTIONS;
use crate::query::options::Filters;
use crate::targets::TargetList;

/// `lists` never decides whether there is a finding. It only makes the message on a hardcoded list
/// more exact.
pub fn check(tree: &Tree, rules: &Rules, lists: Option<&TreeLists>) -> Vec<Finding> {
    let (mut findings, mut reported) = (Vec::new(), HashSet::new());
    for list in &rules.lists {
        // A list that is put together with += gets one finding, which cannot compare its parts with
        // the suite's list.
        let variable = rules.lines.at(list.range.start).assignment();
        let is_continuation =
            variable.is_some_and(|it| !reported.insert(&it.name) && it.operator == "+=");
        let is_whole = variable.is_none_or(|it| it.operator != "+=" || it.value != list.range);
        if is_whole || !is_continuation {
            let lists = if is_whole { lists } else { None };
            findings.extend(hardcoded(tree, rules, list, lists));
        }
        let problems = wrong_separator(list)
            .into_iter()
            .chain(unquoted(rules, list));
        findings.extend(problems.map(|(code, text)| code.at(rules.place(list.range.start), text)));
    }
    findings.extend(unchecked_calls(rules));
    findings.extend(deprecated_variable(rules));
    findings
}

/// Returns the advice on what to write in place of the option or variable `name`.
pub fn remedy(name: &str) -> String {
    let usage = match name.strip_prefix("-D") {
        _ if name.starts_with("-V") => {
            return "remove this option, and add dh-sequence-rocm to Build-Depends-Arch".into();
        }
        _ if name == "--offload-arch" => "pass $(ROCM_TARGET_ARCHS_OFFLOAD_FLAGS)",
        Some(name) if CMAKE_VARIABLES.contains(&name) => "pass $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)",
        _ => "use $(ROCM_TARGET_ARCHS), or the variable with the separator that the build needs",
    };
    format!("include rocm-target-archs.mk and {usage}")
}

fn hardcoded(
    tree: &Tree,
    rules: &Rules,
    list: &List,
    lists: Option<&TreeLists>,
) -> Option<Finding> {
    let (Origin::Literal(text), Some(Setting { name, .. })) = (&list.origin, &list.setting) else {
        return None;
    };
    // Under a build profile, ROCM_TARGET_ARCH_FIXED is used as intended: for a quick build.
    if name == FIXED && rules.lines.at(list.range.start).needs_profile {
        return None;
    }
    let (fault, advice) = match (TargetList::parse_field(text), lists) {
        (Err(problem), _) => (format!("{name}: {problem}"), remedy(name)),
        (Ok(_), None) => (
            format!("{name} has a hardcoded list of targets"),
            remedy(name),
        ),
        (Ok(own), Some(lists)) => (
            format!("the hardcoded list in {name} {}", lists.difference_of(&own)),
            remedy_that_keeps(&own, name, &lists.suite_list, tree, rules),
        ),
    };
    let mut finding =
        Code::HardcodedTargets.at(rules.place(list.range.start), format!("{fault}; {advice}"));
    finding.fault_of_list = (name != FIXED).then_some(fault);
    Some(finding)
}

/// Returns the remedy for the hardcoded list `own` in the option or variable `name`, together with
/// the options that give the same targets.
fn remedy_that_keeps(
    own: &TargetList,
    name: &str,
    suite_list: &TargetList,
    tree: &Tree,
    rules: &Rules,
) -> String {
    // One set of options cannot stand for each of several lists.
    if name != FIXED && rules.lists.len() > 1 || name.starts_with("-V") {
        return remedy(name);
    }
    let first_step = if name != FIXED {
        remedy(name)
    } else if rules.includes.is_empty() {
        "include rocm-target-archs.mk, use its variables, and remove this line".to_owned()
    } else {
        "remove this line".to_owned()
    };
    if own == suite_list {
        return first_step;
    }
    // No filter can put a generic target in the place of its members if --generic is refused.
    let options = match options_for(own, suite_list, &tree.path) {
        Some(filters) => recorded(&filters, None),
        None => recorded(&Filters::default(), Some(own)),
    };
    format!("{first_step}; to keep these targets, set {OPTIONS} = {options}")
}

fn wrong_separator(list: &List) -> Option<(Code, String)> {
    let (Spelling::Joined(found), Some(setting)) = (&list.spelling, &list.setting) else {
        return None;
    };
    let need = match setting.name.as_str() {
        "--offload-arch" => "each target needs a flag of its own",
        _ if setting.is_for_cmake() && *found != ';' => "CMake needs ';'",
        _ => return None,
    };
    let (name, remedy) = (&setting.name, remedy(&setting.name));
    let message = format!("{name} has '{found}' between targets, but {need}; {remedy}");
    Some((Code::WrongSeparator, message))
}

fn unquoted(rules: &Rules, list: &List) -> Option<(Code, String)> {
    let has_semicolons = matches!(
        list.spelling,
        Spelling::Joined(';') | Spelling::Definition(_)
    );
    // The shell looks for no operators in the output of a command that it runs itself.
    let is_output = matches!(&list.origin, Origin::Call(call) if !call.is_run_by_make);
    let message = "the list is not quoted, so the shell ends the command at its first ';'; \
                   put the list in double quotes";
    (has_semicolons && !is_output && rules.is_unquoted(list.range.start))
        .then(|| (Code::UnquotedTargetList, message.to_owned()))
}

/// Reports each `$(shell ...)` call whose failure would go unnoticed. A call counts as checked if
/// `$(error ...)` stands on its line or on one of the next two lines.
fn unchecked_calls(rules: &Rules) -> Vec<Finding> {
    let (lines, errors) = (&rules.lines.all, Vec::from_iter(rules.mentions.of("error")));
    let line_of = |at: usize| lines.partition_point(|line| line.range.end <= at);
    let is_checked = |at: usize| {
        let start = rules.lines.at(at).range.start;
        let next = errors.get(errors.partition_point(|error| *error < start));
        next.is_some_and(|error| line_of(*error) <= line_of(at) + 2)
    };
    let calls = rules.calls().filter(|(_, call)| call.is_run_by_make);
    let unchecked = calls
        .map(|(list, _)| list.range.start)
        .filter(|at| !is_checked(*at));
    let message = "if this call fails, $(shell ...) gives an empty list and the build continues; \
                   include rocm-target-archs.mk and use its variables instead";
    unchecked
        .map(|at| Code::UncheckedShellCall.at(rules.place(at), message))
        .collect()
}

fn deprecated_variable(rules: &Rules) -> Option<Finding> {
    let destinations = rules.destinations();
    let at = destinations.get("-DAMDGPU_TARGETS")?;
    let has_new =
        destinations.contains_key("-DGPU_TARGETS") || rules.lines.text.contains("-DGPU_TARGETS");
    let message = "debian/rules sets AMDGPU_TARGETS, which ROCm has deprecated, but not \
                   GPU_TARGETS; pass $(ROCM_TARGET_ARCHS_CMAKE_FLAGS), which sets both";
    (!has_new && rules.unseen.is_empty())
        .then(|| Code::DeprecatedAmdgpuTargets.at(rules.place(*at), message))
}
