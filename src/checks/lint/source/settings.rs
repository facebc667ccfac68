//! The findings on what debian/rules gives a build as its targets.

use std::collections::HashSet;

use super::literal_list::{TreeLists, options_for};
use super::tree::Tree;
use crate::checks::lint::finding::{Code, Finding};
use crate::checks::rules::{List, Origin, Rules, Setting, Spelling};
use crate::checks::verify::recorded;
use crate::diagnostic::quote;
use crate::query::FIXED;
use crate::query::question::OPTIONS;
use crate::targets::{AMDGPU_TARGETS, GPU_TARGETS, TargetList};

/// `lists` only make the words on a literal list more exact.
pub fn check(tree: &Tree, rules: &Rules, lists: Option<&TreeLists>) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut reported = HashSet::new();
    for list in &rules.lists {
        // A list that is put together with += is one fault.
        let variable = rules.lines.at(list.range.start).assignment();
        let is_more = variable.is_some_and(|it| !reported.insert(&it.name) && it.operator == "+=");
        let is_whole = variable.is_none_or(|it| it.operator != "+=" || it.value != list.range);
        let problems = [
            hardcoded(tree, rules, list, lists.filter(|_| is_whole))
                .filter(|_| is_whole || !is_more),
            wrong_separator(list),
            unquoted(rules, list),
        ];
        let problems = problems.into_iter().flatten();
        findings.extend(problems.map(|(code, text)| code.at(rules.place(list.range.start), text)));
    }
    for (setting, value) in &rules.unpinned {
        findings.push(
            Code::UnpinnedTargets.at(rules.place(setting.word.start), unpinned(setting, value)),
        );
    }
    findings.extend(unchecked_calls(rules));
    findings.extend(deprecated_variable(rules));
    findings
}

fn remedy(setting: &Setting) -> String {
    let usage = match setting.name.as_str() {
        name if name.starts_with("-V") => {
            return "remove it, and build-depend on dh-sequence-rocm".into();
        }
        _ if setting.is_for_cmake() => "pass $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)",
        "--offload-arch" => "pass $(ROCM_TARGET_ARCHS_OFFLOAD_FLAGS)",
        _ => "use $(ROCM_TARGET_ARCHS) or $(ROCM_TARGET_ARCHS_CMAKE)",
    };
    format!("include rocm-target-archs.mk and {usage}")
}

fn hardcoded(
    tree: &Tree,
    rules: &Rules,
    list: &List,
    lists: Option<&TreeLists>,
) -> Option<(Code, String)> {
    let (Origin::Literal(text), Some(setting)) = (&list.origin, &list.setting) else {
        return None;
    };
    let name = &setting.name;
    // Quick builds are what that variable is for.
    if name == FIXED && rules.lines.at(list.range.start).needs_profile {
        return None;
    }
    let message = match (TargetList::parse_field(text), lists) {
        (Err(problem), _) => format!("{name}: {problem}"),
        (Ok(_), None) => format!("{name} has a literal list of targets; {}", remedy(setting)),
        (Ok(own), Some(lists)) => {
            let options = (name == FIXED).then(|| options_for(&own, &lists.central, &tree.path));
            let remedy = match options {
                None => remedy(setting),
                Some(None) => format!("choose the targets with {OPTIONS}"),
                Some(Some(_)) if own == lists.central => "remove it".to_owned(),
                Some(Some(it)) => format!("replace it with {OPTIONS} = {}", recorded(&it, None)),
            };
            format!(
                "the literal list in {name} {}; {remedy}",
                lists.difference_of(&own)
            )
        }
    };
    Some((Code::HardcodedTargets, message))
}

fn unpinned(setting: &Setting, value: &str) -> String {
    let (name, remedy) = (&setting.name, remedy(setting));
    if value.contains(['$', '`']) {
        return format!("{name} takes its targets from the build machine's GPUs; {remedy}");
    }
    format!(
        "{name} is {}, which leaves the targets to the build machine or the compiler; {remedy} \
         or, if the source has no kernels, put unpinned-targets in debian/rocm-overrides",
        quote(value)
    )
}

fn wrong_separator(list: &List) -> Option<(Code, String)> {
    let (Spelling::Joined(found), Some(setting)) = (&list.spelling, &list.setting) else {
        return None;
    };
    let need = match setting.name.as_str() {
        "--offload-arch" => "each needs a flag of its own",
        _ if setting.is_for_cmake() && !found.ends_with(';') => "CMake needs ';'",
        _ => return None,
    };
    let (name, remedy) = (&setting.name, remedy(setting));
    let message = format!("{name} has '{found}' between targets, but {need}; {remedy}");
    Some((Code::WrongSeparator, message))
}

fn unquoted(rules: &Rules, list: &List) -> Option<(Code, String)> {
    let has_semicolons = match &list.spelling {
        Spelling::Joined(separator) => separator == ";",
        spelling => matches!(spelling, Spelling::Definition(_)),
    };
    // The shell looks for no operators in the output of a command that it runs itself.
    let is_output = matches!(&list.origin, Origin::Call(call) if !call.is_run_by_make);
    let message = "the shell ends the command at the first ';' of the list; \
                   put the value in double quotes";
    (has_semicolons && !is_output && rules.is_bare(list.range.start))
        .then(|| (Code::UnquotedTargetList, message.to_owned()))
}

/// A call counts as checked if `$(error ...)` stands on its line or on one of the next two.
fn unchecked_calls(rules: &Rules) -> Vec<Finding> {
    let (lines, errors) = (&rules.lines.all, rules.mentions.of("error"));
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
    let message = "if this call fails, $(shell ...) gives an empty list and make goes on; \
                   include rocm-target-archs.mk and use its variables";
    unchecked
        .map(|at| Code::UncheckedShellCall.at(rules.place(at), message))
        .collect()
}

fn deprecated_variable(rules: &Rules) -> Option<Finding> {
    let at = rules.flow.definitions.get(AMDGPU_TARGETS)?;
    let has_new = rules.flow.definitions.contains_key(GPU_TARGETS)
        || rules.lines.text.contains(&format!("-D{GPU_TARGETS}"));
    let message = "ROCm has deprecated AMDGPU_TARGETS, and GPU_TARGETS is not set; \
                   pass both, as $(ROCM_TARGET_ARCHS_CMAKE_FLAGS) does";
    (!has_new && rules.unseen.is_empty())
        .then(|| Code::DeprecatedAmdgpuTargets.at(rules.place(*at), message))
}
