//! What `--fix` and `--diff` say beside the change: what they left and why, and what follows from it.

use indexmap::IndexMap;

use super::dependencies::requires_newer_list;
use crate::checks::debian::names::PEER_PACKAGE;
use crate::checks::lint::Code;
use crate::checks::lint::source::{
    CONTROL, GENERIC_CAUTION, RULES, Tree, TreeLists, fix_command, is_whole_list,
};
use crate::checks::makefile::{ListSettings, Rules, Unjudged};
use crate::diagnostic::Notes;
use crate::input::is_absent;
use crate::query::FIXED;
use crate::query::options::Filters;
use crate::query::question::OPTIONS;

pub fn nothing_to_move(tree: &Tree) -> String {
    match &tree.rules {
        Some(rules)
            if rules
                .unjudged
                .iter()
                .any(|(_, why)| *why >= Unjudged::TooManyBranches) =>
        {
            past_limit(rules)
        }
        _ => format!(
            "{}: no list of GPU targets was found here, so there is nothing to move; \
             if the build needs one, see rocm-target-archs.mk(7)",
            tree.path.join(RULES).display()
        ),
    }
}

pub fn past_limit(rules: &Rules) -> String {
    format!(
        "{}: --fix leaves it, as it is past a limit or is not text that make reads; \
         move it by hand",
        rules.name
    )
}

/// `tree` is as `--fix` leaves it. Each reason is given once, at its first place.
pub fn say_what_is_left(tree: &Tree, typed: &Filters, lists: &TreeLists, notes: &mut Notes) {
    let Some(rules) = &tree.rules else {
        return;
    };
    let unproved = "--fix leaves this, as the commands cannot be proved to stay the same; \
         move it by hand";
    let mut left: IndexMap<String, usize> = IndexMap::new();
    let literal = Vec::from_iter(
        rules
            .settings
            .iter()
            .filter(|setting| rules.is_hardcoded(setting)),
    );
    let lists_differ = literal
        .windows(2)
        .any(|pair| pair[0].literal_list() != pair[1].literal_list());
    for setting in literal {
        let own = setting.literal_list();
        let reason = match lists.options_for(&own) {
            _ if setting.is_fixed() => format!(
                "--fix leaves {FIXED}, which may steer more than this file shows; \
                 replace it by hand, as lint advises"
            ),
            _ if lists_differ => format!(
                "--fix leaves the literal lists, as they differ from each other; \
                 give each make target its own {OPTIONS}"
            ),
            Some(options) if own != lists.expected && is_whole_list(setting) => {
                format!(
                    "--fix leaves this list, as it differs from {}; to move it as it is, run '{}'",
                    lists.title,
                    fix_command(&options)
                )
            }
            _ => unproved.to_owned(),
        };
        left.entry(reason).or_insert(setting.at);
    }
    if let Some(call) = rules.first_query() {
        left.entry(unproved.to_owned()).or_insert(call.at);
    }
    for (reason, at) in &left {
        notes.warn(format!("{}: {reason}", rules.place(*at)));
    }

    let has_typed = |choice: &ListSettings| {
        choice
            .options
            .valid()
            .is_some_and(|options| options.filters.recorded(None) == typed.recorded(None))
    };
    if left.is_empty() && !typed.is_empty() && !rules.choices.iter().any(has_typed) {
        notes.warn(format!(
            "{}: --fix does not write {}, as that could change the targets; set {OPTIONS} by hand",
            rules.name,
            typed.recorded(None)
        ));
    }
    if !tree.runs_dh_rocm() && left.is_empty() {
        notes.warn(format!(
            "{}: --fix does not add dh_rocm, as {}",
            rules.name,
            why_no_addon(tree, rules)
        ));
    } else if !tree.runs_dh_rocm() {
        notes.remark(
            "--fix adds dh_rocm only once every target comes from rocm-target-archs.mk".to_owned(),
        );
    }
}

fn why_no_addon(tree: &Tree, rules: &Rules) -> String {
    if rules.narrows_list {
        format!(
            "the rules narrow the list themselves; put --only or --exclude in {OPTIONS} instead"
        )
    } else if !rules.runs_dh {
        "the rules do not use dh; call dh_rocm after dh_gencontrol yourself".to_owned()
    } else if tree.overrides.has(Code::MissingArchitectureField) {
        "debian/rocm-overrides has missing-architecture-field; remove that line to have it"
            .to_owned()
    } else if tree.declares_independent_package() {
        "an Architecture: all package declares its targets; see dh_rocm(1) for such a package"
            .to_owned()
    } else {
        "the build cannot be proved to take all its targets from rocm-target-archs.mk; \
         see what lint reports"
            .to_owned()
    }
}

pub fn say_what_follows(old: &Tree, new: &Tree, typed: &Filters, notes: &mut Notes) {
    if new.runs_dh_rocm() && !old.runs_dh_rocm() {
        notes.remark(
            "dh_rocm will now stop a build that lacks a target or has no device code at all; \
             if the GPU code is off on purpose, put no-device-code in debian/rocm-overrides"
                .to_owned(),
        );
    }
    if old.rules_bytes != new.rules_bytes && requires_newer_list(new) {
        notes.remark(format!(
            "{PEER_PACKAGE} stays a build dependency, as its version asks for a newer list"
        ));
    }
    if old.rules_bytes != new.rules_bytes && !typed.generic.is_empty() {
        notes.warn(format!(
            "{GENERIC_CAUTION}; do not use it if the code includes rocPRIM"
        ));
    }
    let template = old.path.join("debian/control.in");
    if old.control_bytes != new.control_bytes && !is_absent(&template) {
        let template = template.display();
        notes.warn(format!(
            "{template}: make the same change there, or it will undo that of {CONTROL}"
        ));
    }
}
