//! What is to change in a source tree.

use std::collections::HashSet;
use std::path::Path;

use super::dependencies::edit_control;
use super::edit;
use super::proof::Proof;
use super::rules_edits::{self, Reach};
use super::write::{self, FileChange};
use crate::checks::lint::source::{self, CONTROL, RULES, Tree};
use crate::checks::lint::{Code, Finding};
use crate::checks::makefile::{Rules, Sink};
use crate::checks::verify::list_of_tree;
use crate::diagnostic::{Error, Notes, Result, join};
use crate::input::is_absent;
use crate::query::{Environment, FIXED};
use crate::targets::{TargetList, Vendor};

#[derive(Clone, Copy)]
pub struct Fixer<'a> {
    pub environment: &'a Environment,
}

#[derive(Default)]
struct FixPlan {
    changes: Vec<FileChange>,
    /// What they do, in words.
    steps: Vec<String>,
    /// The findings that are left afterwards.
    remaining: Vec<Finding>,
}

/// The tree with its new rules.
struct Moved {
    tree: Tree,
    steps: Vec<&'static str>,
    /// Whether dh_rocm can hold the build to the fragment's list.
    suits_addon: bool,
}

impl Fixer<'_> {
    pub fn diff(&self, path: &Path, notes: &mut Notes) -> Result<Vec<u8>> {
        let tree = read_whole(path)?;
        write::diff(&tree.path, &self.plan(&tree, notes)?.changes)
    }

    pub fn fix(&self, path: &Path, notes: &mut Notes) -> Result<()> {
        let _lock = write::lock(path);
        let tree = read_whole(path)?;
        let plan = self.plan(&tree, notes)?;
        write::write(&tree.path, &plan.changes)?;
        if plan.changes.is_empty() {
            notes.remark("--fix changed nothing".to_owned());
        }
        plan.steps.into_iter().for_each(|step| notes.remark(step));
        Ok(())
    }

    /// A finding is fixable if the fixed tree has none like it.
    pub fn mark_fixable(&self, tree: &Tree, findings: &mut [Finding]) {
        let own: Vec<&mut Finding> = findings
            .iter_mut()
            .filter(|finding| tree.has_file(&finding.place.path))
            .collect();
        if own.is_empty() {
            return;
        }
        let plan = self.plan(tree, &mut Notes::default()).unwrap_or_default();
        let remaining: HashSet<(Code, &str)> = plan
            .remaining
            .iter()
            .map(|finding| (finding.code, finding.message.as_str()))
            .collect();
        for finding in own {
            finding.fixable = !plan.changes.is_empty()
                && !remaining.contains(&(finding.code, finding.message.as_str()));
        }
    }

    fn plan(&self, tree: &Tree, notes: &mut Notes) -> Result<FixPlan> {
        let Some(rules) = &tree.rules else {
            return Ok(FixPlan::default());
        };
        let concerns_gpus = !rules.settings.is_empty()
            || !rules.calls.is_empty()
            || rules.uses_list()
            || tree.runs_dh_rocm();
        if !concerns_gpus || tree.build_dependencies.is_none() {
            return Ok(FixPlan::default());
        }
        let central = list_of_tree(self.environment, &tree.path)?;
        let Some(moved) = move_rules(tree, rules, &central.targets.of_vendor(Vendor::Amd), notes)
        else {
            return Ok(FixPlan::default());
        };
        let (control, control_steps) = edit_control(tree, &moved.tree, moved.suits_addon);
        let fixed = moved.tree.with_control(control)?;

        let remaining = source::check(&fixed, Some(&central));
        let known: HashSet<Code> = source::check(tree, Some(&central))
            .iter()
            .map(|finding| finding.code)
            .collect();
        if let Some(Finding { code, message, .. }) = remaining
            .iter()
            .find(|finding| !known.contains(&finding.code))
        {
            notes.warn(format!(
                "--fix leaves the tree, as its change would bring {code}: {message}"
            ));
            return Ok(FixPlan::default());
        }

        let mut plan = FixPlan {
            remaining,
            ..FixPlan::default()
        };
        plan.add(
            tree,
            RULES,
            &tree.rules_bytes,
            &fixed.rules_bytes,
            join(moved.steps, "; "),
        );
        plan.add(
            tree,
            CONTROL,
            &tree.control_bytes,
            &fixed.control_bytes,
            join(control_steps, "; "),
        );
        plan.say_what_follows(tree, &fixed, notes);
        Ok(plan)
    }
}

impl FixPlan {
    fn add(&mut self, tree: &Tree, name: &'static str, before: &[u8], after: &[u8], steps: String) {
        if before != after {
            self.steps
                .push(format!("{}: {steps}", tree.path.join(name).display()));
            self.changes.push(FileChange {
                name,
                before: before.to_vec(),
                after: after.to_vec(),
            });
        }
    }

    fn say_what_follows(&mut self, old: &Tree, new: &Tree, notes: &mut Notes) {
        if new.runs_dh_rocm() && !old.runs_dh_rocm() {
            self.steps.push(
                "dh_rocm will now stop a build that lacks a target or has no device code at all; \
                 if the GPU code is off on purpose, put no-device-code in debian/rocm-overrides"
                    .to_owned(),
            );
        }
        let template = old.path.join("debian/control.in");
        if old.control_bytes != new.control_bytes && !is_absent(&template) {
            notes.warn(format!(
                "{}: make the same change there, or it will undo that of {CONTROL}",
                template.display()
            ));
        }
    }
}

/// A tree with any file that cannot be read is not changed.
fn read_whole(path: &Path) -> Result<Tree> {
    if !Tree::is_at(path) {
        return Err(Error::at(
            path.display(),
            "no debian/control here; --fix and --diff need a source tree",
        ));
    }
    let mut notes = Notes::default();
    let tree = Tree::read(path, &mut notes)?;
    notes.first_failure().map_or(Ok(tree), Err)
}

/// The furthest move that is proved: to the addon if the rules suit it, and else to the fragment alone.
fn move_rules(
    tree: &Tree,
    rules: &Rules,
    central: &TargetList,
    notes: &mut Notes,
) -> Option<Moved> {
    // A substvar with a literal list, and nothing else, says nothing of what the build does.
    let declares_list = rules
        .settings
        .iter()
        .any(|setting| matches!(setting.sink, Sink::Substvar(_)) && setting.follows_list);
    let wants_addon = rules.runs_dh && !tree.overrides.has(Code::MissingArchitectureField);
    let proof = Proof::new(rules, central)?;

    for (suits_addon, sets_all_three) in [(true, true), (true, false), (false, false)] {
        let reach = Reach {
            sets_all_three,
            removes_substvar: suits_addon || tree.runs_dh_rocm(),
        };
        let proposal = rules_edits::propose(rules, central, reach);
        if suits_addon && !wants_addon {
            continue;
        }
        if !suits_addon && proposal.edits.is_empty() {
            return None;
        }
        let edited = tree.with_rules(edit::apply(&tree.rules_bytes, proposal.edits))?;
        let new = edited.rules.as_ref()?;
        let has_list = new.uses_list() || declares_list || tree.runs_dh_rocm();
        if (!suits_addon || has_list && follows_fragment_alone(new)) && proof.holds_for(new) {
            return Some(Moved {
                tree: edited,
                steps: proposal.steps,
                suits_addon,
            });
        }
    }
    notes.warn(format!(
        "{}: --fix leaves it, \
         as the fragment's variables cannot be proved to give the same commands; move it by hand",
        rules.name
    ));
    None
}

/// Whether every target of the build comes from the fragment, and all of the fragment's do. Only
/// then can dh_rocm hold the packages to the list.
fn follows_fragment_alone(rules: &Rules) -> bool {
    let is_foreign = rules.settings.iter().any(|setting| match &setting.sink {
        Sink::Variable(name) if name == FIXED => false,
        Sink::Substvar(_) => true,
        _ => !setting.literals.is_empty() || !setting.follows_list,
    });
    !is_foreign && rules.calls.iter().all(|call| call.listing.is_none()) && !rules.narrows_list
}
