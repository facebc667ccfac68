//! The findings on debian/rules by itself.

use std::collections::HashSet;

use super::literal_list::{TreeLists, is_whole_list};
use crate::checks::lint::finding::{Code, Finding};
use crate::checks::makefile::{
    FRAGMENT, INPUTS, OUTPUTS, Parsed, Rules, Setting, Sink, Tool, Unpinned,
};
use crate::checks::messages::some_targets;
use crate::diagnostic::quote;
use crate::query::{FIXED, Options};
use crate::targets::{AMDGPU_TARGETS, GPU_TARGETS, Target};

/// `lists` only make the advice on a literal list more exact.
pub fn check(rules: &Rules, lists: Option<&TreeLists>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for setting in &rules.settings {
        let problems = [
            misspelt(setting),
            hardcoded(rules, setting, lists),
            unpinned(setting),
            wrong_separator(setting),
        ];
        let problems = problems.into_iter().flatten();
        findings.extend(problems.map(|(code, message)| code.at(rules.place(setting.at), message)));
    }
    findings.extend(rules.cut_lists.iter().map(|&at| {
        let message = "the shell ends the command at the first ';' of the list; \
             put the value in double quotes";
        Code::UnquotedTargetList.at(rules.place(at), message)
    }));
    findings.extend(calls(rules));
    findings.extend(fragment_options(rules));
    findings.extend(deprecated_variable(rules));
    findings.extend(outputs_without_fragment(rules));
    findings.extend(misspelt_inputs(rules));
    findings.extend(rules.wrong_includes.iter().map(|(at, path)| {
        let message = format!(
            "no package installs {}, so the build gets no targets; write {FRAGMENT}",
            quote(path)
        );
        Code::UnpinnedTargets.at(rules.place(*at), message)
    }));
    findings
}

fn name(sink: &Sink) -> String {
    match sink {
        Sink::Cmake(name) => format!("-D{name}"),
        Sink::Definition(name) => format!("-D{name}"),
        Sink::OffloadArch => "--offload-arch".into(),
        Sink::Environment(name) => name.to_string(),
        Sink::Substvar(name) | Sink::Other(name) | Sink::Variable(name) => name.clone(),
    }
}

fn remedy(sink: &Sink) -> String {
    let usage = match sink {
        Sink::Substvar(_) => return "remove it, and build-depend on dh-sequence-rocm".into(),
        Sink::Cmake(_) => "pass $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)",
        Sink::OffloadArch => "pass $(ROCM_TARGET_ARCHS_OFFLOAD_FLAGS)",
        Sink::Environment(_) => "use $(ROCM_TARGET_ARCHS_CMAKE)",
        Sink::Definition(_) | Sink::Other(_) | Sink::Variable(_) => {
            "use $(ROCM_TARGET_ARCHS) or $(ROCM_TARGET_ARCHS_CMAKE)"
        }
    };
    format!("include rocm-target-archs.mk and {usage}")
}

fn misspelt(setting: &Setting) -> Option<(Code, String)> {
    let problem = setting.misspelt.first()?.parse::<Target>().err()?;
    Some((
        Code::HardcodedTargets,
        format!("{}: {problem}", name(&setting.sink)),
    ))
}

fn hardcoded(
    rules: &Rules,
    setting: &Setting,
    lists: Option<&TreeLists>,
) -> Option<(Code, String)> {
    let (own, name) = (setting.literal_list(), name(&setting.sink));
    let message = match lists {
        _ if !rules.is_hardcoded(setting) => return None,
        Some(lists) if is_whole_list(setting) => {
            format!(
                "the literal list in {name} {}",
                lists.advice(&own, setting.is_fixed())
            )
        }
        _ => format!(
            "{name} has the literal list {}; {}",
            some_targets(&own),
            remedy(&setting.sink)
        ),
    };
    Some((Code::HardcodedTargets, message))
}

fn unpinned(setting: &Setting) -> Option<(Code, String)> {
    let fault = match setting.unpinned.as_ref()? {
        Unpinned::Word(word) => format!(
            "is {}, which leaves the targets to the build machine or the compiler",
            quote(word)
        ),
        Unpinned::Probed => "takes its targets from the build machine's GPUs".to_owned(),
    };
    Some((
        Code::UnpinnedTargets,
        format!("{} {fault}; {}", name(&setting.sink), remedy(&setting.sink)),
    ))
}

fn wrong_separator(setting: &Setting) -> Option<(Code, String)> {
    let mut separators = setting.separators.iter();
    let (found, need) = match setting.sink {
        Sink::Cmake(_) => (separators.find(|text| *text != ";")?, "CMake needs ';'"),
        Sink::OffloadArch => (separators.next()?, "each needs a flag of its own"),
        _ => return None,
    };
    let (name, remedy) = (name(&setting.sink), remedy(&setting.sink));
    Some((
        Code::WrongSeparator,
        format!("{name} has '{found}' between targets, but {need}; {remedy}"),
    ))
}

fn calls(rules: &Rules) -> Vec<Finding> {
    let mut findings = Vec::new();
    for call in &rules.calls {
        let Some(listing) = &call.listing else {
            continue;
        };
        match listing {
            Parsed::Valid(listing) => findings.extend(native(rules, call.at, &listing.options)),
            // pkg-rocm-tools may know options that this tool does not.
            Parsed::Invalid(problem) if call.tool == Tool::RocmTargetArchs => {
                findings.push(invalid(rules, call.at, problem));
            }
            _ => {}
        }
        if call.is_run_by_make && !rules.checks_failure(call.at) {
            let message = "if this call fails, $(shell ...) gives an empty list and make goes on; \
                           include rocm-target-archs.mk and use its variables";
            findings.push(Code::UncheckedShellCall.at(rules.place(call.at), message));
        }
    }
    findings
}

fn fragment_options(rules: &Rules) -> Vec<Finding> {
    let findings = rules
        .choices
        .iter()
        .filter_map(|choice| match &choice.options {
            Parsed::Valid(options) => native(rules, choice.options_at, options),
            Parsed::Invalid(problem) => Some(invalid(rules, choice.options_at, problem)),
            Parsed::Unknown => None,
        });
    let late = rules.late_options.map(|at| {
        let message =
            "this line chooses the list after its first use; move it to right after the include";
        Code::InvalidOptions.at(rules.place(at), message)
    });
    findings.chain(late).collect()
}

fn invalid(rules: &Rules, at: usize, problem: &str) -> Finding {
    let message = format!("the options do not parse: {problem}; see rocm-target-archs(1)");
    Code::InvalidOptions.at(rules.place(at), message)
}

fn native(rules: &Rules, at: usize, options: &Options) -> Option<Finding> {
    let message = format!(
        "--native takes the targets from the build machine; \
         remove it, and set {FIXED} for a local build"
    );
    options
        .native
        .map(|_| Code::UnpinnedTargets.at(rules.place(at), message))
}

fn deprecated_variable(rules: &Rules) -> Option<Finding> {
    let first = |name| {
        rules
            .settings
            .iter()
            .find(|setting| setting.sink == Sink::Cmake(name))
    };
    let setting =
        first(AMDGPU_TARGETS).filter(|_| first(GPU_TARGETS).is_none() && !rules.is_partial())?;
    let message = "ROCm has deprecated AMDGPU_TARGETS, and GPU_TARGETS is not set; \
                   pass both, as $(ROCM_TARGET_ARCHS_CMAKE_FLAGS) does";
    Some(Code::DeprecatedAmdgpuTargets.at(rules.place(setting.at), message))
}

/// Without the fragment its variables are empty, and the build falls back on gfx906.
fn outputs_without_fragment(rules: &Rules) -> Vec<Finding> {
    if !rules.includes.is_empty() || rules.is_partial() {
        return Vec::new();
    }
    let findings = OUTPUTS
        .into_iter()
        .filter(|name| !rules.sets(name))
        .filter_map(|name| {
            let (at, _) = rules.references().find(|(_, used)| *used == name)?;
            let message = format!("$({name}) is empty, as nothing sets it; include {FRAGMENT}");
            Some(Code::UnpinnedTargets.at(rules.place(at), message))
        });
    findings.collect()
}

/// The variable among `names` that `name` is a slip for.
fn meant_by(name: &str, names: &[&'static str]) -> Option<&'static str> {
    let is_known = OUTPUTS.contains(&name) || INPUTS.contains(&name);
    let name = name.to_ascii_uppercase();
    if is_known || !name.contains("TARGET") || name.len() > 64 {
        return None;
    }
    let distances = names
        .iter()
        .map(|known| (strsim::osa_distance(known, &name), *known));
    let (distance, nearest) = distances.min()?;
    (distance <= 2).then_some(nearest)
}

/// The first use of a variable that is nearly one of the fragment's, and what to say of it.
pub fn misspelt_output(rules: &Rules) -> Option<(usize, String)> {
    let mut tried = HashSet::new();
    let mut first_uses = rules.references().filter(|(_, used)| tried.insert(*used));
    first_uses.find_map(|(at, used)| {
        let meant = meant_by(used, &OUTPUTS).filter(|_| !rules.sets(used))?;
        Some((
            at,
            format!("$({used}) is empty, as nothing sets it; write $({meant})"),
        ))
    })
}

/// The variables that are nearly one of those that choose the list, and that nothing reads.
fn misspelt_inputs(rules: &Rules) -> Vec<Finding> {
    let read: HashSet<&str> = rules.references().map(|(_, name)| name).collect();
    let findings = rules.statements.iter().filter_map(|statement| {
        let name = statement.variable()?;
        let is_read = read.contains(name) || rules.shell_parameters.contains(name);
        let meant = meant_by(name, &INPUTS).filter(|_| !is_read)?;
        let message =
            format!("nothing reads {name}, so it has no effect on the list; write {meant}");
        Some(Code::InvalidOptions.at(rules.place(statement.lines.start), message))
    });
    findings.collect()
}
