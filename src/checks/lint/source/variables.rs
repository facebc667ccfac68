//! The findings on how debian/rules includes the make fragment and uses its variables.

use super::literal_list::TreeLists;
use super::tree::Tree;
use crate::checks::lint::finding::{Code, Finding};
use crate::checks::rules::names::{FRAGMENT, INPUTS, outputs};
use crate::checks::rules::{List, Origin, Rules};
use crate::diagnostic::{Error, quote};
use crate::query::fragment_call::OPTIONS;
use crate::query::list_source::{ListSource, PRESET};
use crate::query::{FIXED, mistakes};

pub fn check(tree: &Tree, rules: &Rules, lists: Option<&TreeLists>) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut report =
        |code: Code, at, message: String| findings.push(code.at(rules.place(at), message));

    // pkg-rocm-tools may know options that this tool does not.
    let calls = rules.calls().filter(|(_, call)| !call.is_rocm_target_arch);
    let of_calls = calls.map(|(list, call)| (list.range.start, call.options.clone()));
    let last = rules
        .assignments_of(OPTIONS)
        .last()
        .map(|(line, _)| line.range.start);
    let of_fragment = rules
        .assignments_of(OPTIONS)
        .map(|(line, it)| (line.range.start, rules.options_in(it)));
    for (at, options) in of_calls.chain(of_fragment) {
        match options {
            Some(Err(problem)) => {
                let message =
                    format!("the options are not valid: {problem}; see rocm-target-archs(1)");
                report(Code::InvalidOptions, at, message);
            }
            Some(Ok(options)) if options.native.is_some() => {
                let message = format!(
                    "--native takes the targets from the build machine's GPUs; \
                     remove the option, and set {FIXED} in the environment of a local build"
                );
                report(Code::UnpinnedTargets, at, message);
            }
            _ => {}
        }
    }
    if let Some(at) = last
        && let Some(error) = filter_error(tree, rules, lists)
    {
        report(Code::InvalidOptions, at, error.to_string());
    }
    for (line, path) in rules.includes.iter().filter(|(_, path)| is_misplaced(path)) {
        let message = format!(
            "no package installs {}, so the build gets no targets; change the path to {FRAGMENT}",
            quote(path)
        );
        report(Code::UnpinnedTargets, line.range.start, message);
    }
    findings.extend(out_of_order(rules));
    if rules.unseen.is_empty() {
        findings.extend(misspelt_inputs(rules));
        findings.extend(misspelt_output(rules));
    }
    findings
}

/// Returns the error with which the make fragment would stop the build, for options that do parse.
fn filter_error(tree: &Tree, rules: &Rules, lists: Option<&TreeLists>) -> Option<Error> {
    let options = rules.fragment_options()?.ok()?;
    let source = ListSource::new(&options, &rules.list_variables()?);
    if options.dist.is_some() || source != ListSource::Suite {
        return None;
    }
    let (filters, suite_list) = (options.filters, &lists?.suite_list);
    let refused = mistakes::refuse(&filters, suite_list, false).err();
    let refused = refused.or_else(|| mistakes::generic_beside_rocprim(&filters, &tree.path).err());
    refused.or_else(|| filters.apply(suite_list, &[]).err())
}

/// True if `path`, which is meant for the make fragment, is wrong. The right file name outside
/// Debian's own directories, as in /usr/local, may be a copy and is accepted.
fn is_misplaced(path: &str) -> bool {
    let is_debians = path.starts_with("/usr/") && !path.starts_with("/usr/local/");
    path != FRAGMENT && (is_debians || !path.ends_with("rocm-target-archs.mk"))
}

/// Reports a line that stands on the wrong side of the include or of the first use of the list. The
/// make fragment's variables are empty until the include, and cannot change once `:=` has expanded
/// one.
fn out_of_order(rules: &Rules) -> Option<Finding> {
    let is_output = |list: &&List| matches!(list.origin, Origin::Fragment);
    let mut uses = rules
        .lists
        .iter()
        .filter(is_output)
        .map(|it| it.range.start);
    let Some((include, _)) = rules.includes.first() else {
        let is_set = !rules.unseen.is_empty() || outputs().iter().any(|name| rules.sets(name));
        let message = format!(
            "this line uses a variable of rocm-target-archs.mk, which is not included, \
             so the variable is empty; include {FRAGMENT}"
        );
        if is_set {
            return None;
        }
        let at = uses.next()?;
        return Some(Code::UnpinnedTargets.at(rules.place(at), message));
    };
    if let Some((line, _)) = rules.assignments_of(PRESET).next()
        && line.range.start < include.range.start
    {
        let message = format!(
            "make stops if {PRESET} is set before rocm-target-archs.mk is included; \
             move this line after the include, and assign with '=', because '?=' has no effect there"
        );
        return Some(Code::InvalidOptions.at(rules.place(line.range.start), message));
    }
    let is_immediate = |at: &usize| {
        let assignment = rules.lines.at(*at).assignment();
        assignment.is_some_and(|it| it.operator.starts_with(':'))
    };
    let first_use = uses.find(is_immediate)?;
    if first_use < include.range.start {
        let message = "':=' expands the list before rocm-target-archs.mk is included, so the list \
                       is empty; move the include before this line";
        return Some(Code::UnusedTargetList.at(rules.place(first_use), message));
    }
    let (late, _) = rules.assignments().find(|(line, it)| {
        line.range.start > first_use && INPUTS.contains(&it.name.as_str()) && !it.is_for_target
    })?;
    let message = "this line changes the list, but an earlier ':=' has already expanded the list; \
                   move this line to just after the include of rocm-target-archs.mk";
    Some(Code::InvalidOptions.at(rules.place(late.range.start), message))
}

/// Returns the one of `names` for which the variable `name` is probably a typing mistake. At most
/// one letter in eight may differ.
fn intended_name(name: &str, names: &[&'static str]) -> Option<&'static str> {
    let upper = name.to_ascii_uppercase();
    if !upper.starts_with("ROCM_TARGET") || name.len() >= 100 {
        return None;
    }
    if outputs().contains(&name) || INPUTS.contains(&name) || name.ends_with("_SYSFS") {
        return None;
    }
    let is_near = |known: &&str| strsim::osa_distance(known, &upper) <= known.len() / 8;
    names.iter().copied().find(is_near)
}

fn misspelt_inputs(rules: &Rules) -> Vec<Finding> {
    let findings = rules.assignments().filter_map(|(line, assignment)| {
        let name = &assignment.name;
        let meant = intended_name(name, &INPUTS)?;
        if rules.mentions.has(name) {
            return None;
        }
        let message = format!(
            "nothing reads {name}, so this line has no effect on the list; did you mean {meant}?"
        );
        Some(Code::InvalidOptions.at(rules.place(line.range.start), message))
    });
    findings.collect()
}

fn misspelt_output(rules: &Rules) -> Option<Finding> {
    let mistakes = rules.mentions.words().filter_map(|word| {
        let meant = intended_name(word, &outputs())?;
        Some((rules.mentions.of(word).next()?, word, meant))
    });
    let (at, used, meant) = mistakes.min().filter(|(_, used, _)| !rules.sets(used))?;
    let message = format!("$({used}) is empty, because nothing sets it; did you mean $({meant})?");
    let is_used = outputs().iter().any(|name| rules.mentions.has(name));
    (!rules.includes.is_empty() && !is_used)
        .then(|| Code::UnusedTargetList.at(rules.place(at), message))
}
