//! What is to change in a source tree.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Display;
use std::path::Path;

use super::dependencies::edit_control;
use super::proof::Proof;
use super::rules_edits::{Reach, RulesEdits, propose};
use super::write::{self, FileChange};
use super::{edit, reasons};
use crate::checks::lint::source::{self, CONTROL, RULES, Tree, TreeLists};
use crate::checks::lint::{Code, Finding};
use crate::checks::makefile::{Rules, Sink};
use crate::checks::verify::list_of_tree;
use crate::diagnostic::{Error, Notes, Place, Result, join};
use crate::query::chosen::Chosen;

use crate::query::{FIXED, Query};

pub struct Fixer<'a> {
    /// The command line. Its filters are written into the rules.
    pub query: &'a Query<'a>,
}

#[derive(Default)]
struct FixPlan {
    changes: Vec<FileChange>,
    /// What they do, in words.
    steps: Vec<String>,
    /// The findings that they mend.
    mended: BTreeSet<(Place, Code)>,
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
        let tree = self.read(path)?;
        write::diff(&tree.path, &self.plan(&tree, notes)?.changes)
    }

    pub fn fix(&self, path: &Path, notes: &mut Notes) -> Result<()> {
        let _lock = write::lock(path);
        let tree = self.read(path)?;
        let mut cautions = Notes::default();
        let plan = self.plan(&tree, &mut cautions)?;
        write::write(&tree.path, &plan.changes)?;
        if plan.changes.is_empty() {
            notes.remark("--fix changed nothing".to_owned());
        }
        plan.steps.into_iter().for_each(|step| notes.remark(step));
        notes.0.append(&mut cautions.0);
        Ok(())
    }

    pub fn mark_fixable(&self, tree: &Tree, findings: &mut [Finding]) {
        if findings
            .iter()
            .any(|finding| tree.has_file(&finding.place.path))
        {
            let plan = self.plan(tree, &mut Notes::default()).unwrap_or_default();
            for finding in findings {
                finding.fixable |= plan.mended.contains(&(finding.place.clone(), finding.code));
            }
        }
    }

    /// A tree with any file that cannot be read is not changed. Nor is one whose build would not get
    /// the list that the command line names.
    fn read(&self, path: &Path) -> Result<Tree> {
        if !Tree::is_at(path) {
            let problem = "no debian/control here; --fix and --diff need a source tree";
            return Err(Error::at(path.display(), problem));
        }
        let mut notes = Notes::default();
        let tree = Tree::read(path, &mut notes)?;
        let options = self.query.options;
        let query = Query::new(options, self.query.environment);
        let named = match options.dist {
            _ if options.names_list() => Some(query.choose(&mut notes)?),
            Some(_) => Some(query.distribution_list(&mut notes)?),
            None => None,
        };
        if let Some(Chosen { title, targets, .. }) = named {
            let own = list_of_tree(query.environment, &tree.path)?;
            if own.targets != targets {
                return Err(Error::Invalid(format!(
                    "--fix and --diff cannot use {title}, as the build will get {}; \
                     change the changelog, or give filters such as --only",
                    own.title
                )));
            }
        }
        notes.first_failure().map_or(Ok(tree), Err)
    }

    /// The `notes` say what is left and why, and what the maintainer must know of the change.
    fn plan(&self, tree: &Tree, notes: &mut Notes) -> Result<FixPlan> {
        let rules = tree
            .rules
            .as_deref()
            .filter(|_| tree.build_dependencies.is_some());
        let concerns_gpus = |rules: &&Rules| {
            !rules.settings.is_empty()
                || !rules.calls.is_empty()
                || rules.uses_list()
                || tree.runs_dh_rocm()
        };
        let Some(rules) = rules.filter(concerns_gpus) else {
            notes.remark(reasons::nothing_to_move(tree));
            return Ok(FixPlan::default());
        };
        let filters = &self.query.options.filters;
        let central = list_of_tree(self.query.environment, &tree.path)?;
        let lists = TreeLists::new(central, filters)?;
        let (central, list) = (&lists.central, &lists.expected);
        let Some(proof) = Proof::new(rules, central, list) else {
            notes.warn(reasons::past_limit(rules));
            return Ok(FixPlan::default());
        };

        let (mut plan, mut fixed) = (FixPlan::default(), tree.clone());
        if let Some(moved) = move_rules(tree, rules, &proof, |reach| {
            propose(rules, filters, list, reach)
        }) {
            let (control, control_steps) = edit_control(tree, &moved.tree, moved.suits_addon);
            fixed = moved.tree.with_control(control)?;
            let [before, after] = [tree, &fixed].map(|tree| source::check(tree, Some(&lists)));
            let known: HashSet<Code> = before.iter().map(|finding| finding.code).collect();
            if let Some(Finding { code, message, .. }) =
                after.iter().find(|new| !known.contains(&new.code))
            {
                notes.warn(format!(
                    "--fix leaves the tree, as its change would bring {code}: {message}"
                ));
                return Ok(plan);
            }
            let remaining: HashSet<_> = after
                .iter()
                .map(|left| (left.code, &left.message))
                .collect();
            let mended = before
                .iter()
                .filter(|old| !remaining.contains(&(old.code, &old.message)));
            plan.mended = mended.map(|old| (old.place.clone(), old.code)).collect();
            plan.add(
                tree,
                RULES,
                [&tree.rules_bytes, &fixed.rules_bytes],
                &moved.steps,
            );
            plan.add(
                tree,
                CONTROL,
                [&tree.control_bytes, &fixed.control_bytes],
                &control_steps,
            );
        }
        reasons::say_what_is_left(&fixed, filters, &lists, notes);
        reasons::say_what_follows(tree, &fixed, filters, notes);
        Ok(plan)
    }
}

impl FixPlan {
    fn add(
        &mut self,
        tree: &Tree,
        name: &'static str,
        [before, after]: [&[u8]; 2],
        steps: &[impl Display],
    ) {
        if before != after {
            let path = tree.path.join(name);
            self.steps
                .push(format!("{}: {}", path.display(), join(steps, "; ")));
            let (before, after) = (before.to_vec(), after.to_vec());
            self.changes.push(FileChange {
                name,
                before,
                after,
            });
        }
    }
}

/// The furthest move that is proved: to the addon if the rules suit it, and else to the fragment alone.
fn move_rules(
    tree: &Tree,
    rules: &Rules,
    proof: &Proof,
    propose: impl Fn(Reach) -> RulesEdits,
) -> Option<Moved> {
    // A substvar with a literal list, and nothing else, says nothing of what the build does.
    let declares_list = rules
        .settings
        .iter()
        .any(|setting| matches!(setting.sink, Sink::Substvar(_)) && setting.follows_list);
    let wants_addon = rules.runs_dh && !tree.overrides.has(Code::MissingArchitectureField);

    for (suits_addon, sets_all_three) in [(true, true), (true, false), (false, false)] {
        let reach = Reach {
            sets_all_three,
            removes_substvar: suits_addon || tree.runs_dh_rocm(),
        };
        if suits_addon && !wants_addon {
            continue;
        }
        let proposal = propose(reach);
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
    !is_foreign && rules.first_query().is_none() && !rules.narrows_list
}
