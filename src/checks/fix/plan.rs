//! What is to change in a source tree. `--fix`, `--diff` and the advice in findings all ask `plan`.

use std::collections::HashSet;
use std::path::Path;

use super::dependencies::edit_control;
use super::edit::{self, Edit};
use super::obstacles::{self, Obstacle};
use super::rules_edits::{preamble, replacement, setting_all_three, substvar_removal};
use super::write::{self, FileChange};
use crate::checks::lint::source::{self, CONTROL, RULES, Tree, TreeLists, options_for};
use crate::checks::lint::{Code, Finding};
use crate::checks::messages::first_failure;
use crate::checks::rules::{List, Origin, Rules};
use crate::checks::verify::{has_filters, list_of_tree, names_list, recorded};
use crate::diagnostic::{Error, Notes, Result};
use crate::input::is_absent;
use crate::query::options::Filters;
use crate::query::question::OPTIONS;
use crate::query::{FIXED, Options, Query, mistakes};
use crate::targets::TargetList;

pub struct Fixer<'a> {
    /// The command line. Its filters are written into the rules.
    pub query: &'a Query<'a>,
}

struct Moved {
    tree: Tree,
    /// What changes, and what the maintainer must know of it.
    remarks: Vec<String>,
}

impl Fixer<'_> {
    pub fn diff(&self, path: &Path, notes: &mut Notes) -> Result<Vec<u8>> {
        let tree = self.read(path)?;
        write::diff(&tree.path, &self.changes(&tree, notes)?)
    }

    pub fn fix(&self, path: &Path, notes: &mut Notes) -> Result<()> {
        let _lock = write::lock(path);
        let (tree, mut said) = (self.read(path)?, Notes::default());
        write::write(&tree.path, &self.changes(&tree, &mut said)?)?;
        notes.0.append(&mut said.0);
        Ok(())
    }

    /// Marks the findings that `--fix` mends. Those on a literal list get the command that moves it.
    pub fn advise(&self, tree: &Tree, findings: &mut [Finding]) -> Option<()> {
        findings
            .iter()
            .find(|finding| tree.has_file(&finding.place.path))?;
        let central = list_of_tree(self.query.environment, &tree.path)
            .ok()?
            .targets;
        let (filters, moved) = working_plan(tree, &central)?;
        let left = source::check(&moved.tree, None);
        let is_mended = |finding: &&mut Finding| match finding.message.contains(FIXED) {
            true => false,
            false => {
                tree.has_file(&finding.place.path)
                    && !left
                        .iter()
                        .any(|it| it.code == finding.code && !it.message.contains(FIXED))
            }
        };
        for finding in findings.iter_mut().filter(is_mended) {
            finding.fixable = !has_filters(&filters);
            if let (Code::HardcodedTargets, Some((fault, _))) =
                (finding.code, finding.message.split_once("; "))
            {
                finding.message = format!("{fault}; run '{}'", command(tree, &filters));
            }
        }
        Some(())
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
        let named = match self.query.options {
            options if names_list(options) => Some(self.query.choose(&mut notes)?),
            Options { dist: Some(_), .. } => Some(self.query.distribution_list(&mut notes)?),
            _ => None,
        };
        if let Some(named) = named {
            let own = list_of_tree(self.query.environment, &tree.path)?;
            if own.targets != named.targets {
                return Err(Error::Invalid(format!(
                    "--fix and --diff cannot use {}, as the build will get {}; \
                     change the changelog, or give filters such as --only",
                    named.title, own.title
                )));
            }
        }
        first_failure(notes).map_or(Ok(tree), Err)
    }

    /// The `notes` say what changes, or else which lines are left and why.
    fn changes(&self, tree: &Tree, notes: &mut Notes) -> Result<Vec<FileChange>> {
        let filters = &self.query.options.filters;
        let Some(rules) = tree
            .rules
            .as_deref()
            .filter(|rules| !to_move(rules).is_empty())
        else {
            let name = tree.path.join(RULES);
            notes.remark(format!(
                "{}: no literal list and no call is seen, so there is nothing to move",
                name.display()
            ));
            return Ok(Vec::new());
        };
        let central = list_of_tree(self.query.environment, &tree.path)?.targets;
        mistakes::refuse(filters, &central, false)?;
        mistakes::generic_beside_rocprim(filters, &tree.path)?;
        match plan(tree, rules, &central, filters) {
            Ok(moved) => {
                let changes = file_changes(tree, &moved.tree);
                moved
                    .remarks
                    .into_iter()
                    .for_each(|remark| notes.remark(remark));
                Ok(changes)
            }
            Err(obstacles) => {
                let remedy = match working_plan(tree, &central) {
                    Some((filters, _)) => format!("run '{}'", command(tree, &filters)),
                    None => "move the rules by hand, as rocm-target-archs.mk(7) shows".to_owned(),
                };
                for (at, reason) in obstacles {
                    notes.warn(format!(
                        "{}: --fix leaves this line, as {reason}; {remedy}",
                        rules.place(at)
                    ));
                }
                Ok(Vec::new())
            }
        }
    }
}

fn command(tree: &Tree, filters: &Filters) -> String {
    let mut words = vec!["rocm-target-archs lint --fix".to_owned()];
    words.extend(has_filters(filters).then(|| recorded(filters, None)));
    let path = tree.path.to_string_lossy();
    words.extend((!path.is_empty()).then(|| shell_words::quote(&path).into_owned()));
    words.join(" ")
}

fn file_changes(old: &Tree, new: &Tree) -> Vec<FileChange> {
    let files = [
        (RULES, &old.rules_bytes, &new.rules_bytes),
        (CONTROL, &old.control_bytes, &new.control_bytes),
    ];
    let changed = files
        .into_iter()
        .filter(|(_, before, after)| before != after);
    changed
        .map(|(name, before, after)| FileChange {
            name,
            before: before.clone(),
            after: after.clone(),
        })
        .collect()
}

/// The literal lists and the calls. A `ROCM_TARGET_ARCH_FIXED` stays, and steers the fragment too.
fn to_move(rules: &Rules) -> Vec<&List> {
    let stays = |list: &List| {
        matches!(list.origin, Origin::Fragment)
            || list.setting.as_ref().is_some_and(|it| it.name == FIXED)
    };
    rules.lists.iter().filter(|list| !stays(list)).collect()
}

fn literal_of(list: &List) -> Option<TargetList> {
    match &list.origin {
        Origin::Literal(text) => Some(TargetList::parse_field(text).unwrap_or_default()),
        _ => None,
    }
}

/// The filters with which `--fix` moves the tree, and what it makes of it.
fn working_plan(tree: &Tree, central: &TargetList) -> Option<(Filters, Moved)> {
    let rules = tree
        .rules
        .as_deref()
        .filter(|_| tree.build_dependencies.is_some())?;
    let lists = Some(to_move(rules)).filter(|lists| !lists.is_empty())?;
    let own = lists.into_iter().find_map(literal_of);
    let candidates = [
        Some(Filters::default()),
        own.and_then(|own| options_for(&own, central, &tree.path)),
    ];
    candidates.into_iter().flatten().find_map(|filters| {
        let moved = plan(tree, rules, central, &filters).ok()?;
        let is_writable = |change: &FileChange| change.resolve(&tree.path).is_ok();
        file_changes(tree, &moved.tree)
            .iter()
            .all(is_writable)
            .then_some((filters, moved))
    })
}

/// The tree as `--fix` with the filters `typed` leaves it, or else the lines that keep it from moving.
fn plan(
    tree: &Tree,
    rules: &Rules,
    central: &TargetList,
    typed: &Filters,
) -> std::result::Result<Moved, Vec<Obstacle>> {
    let (lists, suits_addon) = (to_move(rules), suits_addon(tree, rules));
    let first = lists.first().map_or(0, |list| list.range.start);
    let filters = options_of(rules, typed)
        .ok_or(vec![(first, format!("the rules have another {OPTIONS}"))])?;
    let result = filters
        .apply(central, &[])
        .ok()
        .filter(|_| !filters.reduce)
        .map(|it| it.targets);

    let has_literals = lists.iter().any(|list| literal_of(list).is_some());
    let mut obstacles = obstacles::in_rules(rules, first, has_literals);
    let (mut edits, mut removals) = (Vec::new(), Vec::new());
    for list in &lists {
        let gives_same = match &list.origin {
            Origin::Call(call) => call
                .options
                .as_ref()
                .and_then(|it| plain_filters(it.as_ref().ok()?))
                .is_some_and(|own| recorded(&own, None) == recorded(&filters, None)),
            _ => literal_of(list) == result,
        };
        // A literal substvar by itself says nothing of what the build does.
        let is_replaced =
            suits_addon && !tree.needs_substvar() && (gives_same || rules.uses_list());
        let mut refuse = |reason: &str| obstacles.push((list.range.start, reason.to_owned()));
        match (
            substvar_removal(rules, list).filter(|_| is_replaced),
            replacement(rules, list),
        ) {
            (Some(removal), _) => removals.push(removal),
            (None, None) => refuse("no variable of the fragment is sure to keep its value"),
            (None, Some(_)) if !gives_same => refuse("the fragment would give other targets"),
            (None, Some(edit)) => edits.push(edit),
        }
    }
    if !obstacles.is_empty() {
        obstacles.sort();
        return Err(obstacles);
    }

    if !edits.is_empty() || has_filters(&filters) {
        let options =
            (has_filters(&filters) && !rules.sets(OPTIONS)).then(|| recorded(&filters, None));
        edits.push(preamble(rules, options.as_deref(), &edits));
    }
    // Each of these starts before the edit of its list, and so takes that one's place.
    edits.extend(setting_all_three(rules, &lists));
    edits.append(&mut removals);
    finish(tree, edits, suits_addon).map_err(|reason| vec![(first, reason)])
}

/// Applies the edits to the rules, and brings debian/control in step with them.
fn finish(old: &Tree, edits: Vec<Edit>, suits_addon: bool) -> std::result::Result<Moved, String> {
    let tree = old.with_rules(edit::apply(&old.rules_bytes, edits));
    let (control, steps) = edit_control(old, &tree, suits_addon);
    let tree = tree.with_control(control).map_err(|e| e.to_string())?;

    let codes = |tree| {
        source::check(tree, None::<&TreeLists>)
            .into_iter()
            .map(|finding| finding.code)
    };
    let known: HashSet<Code> = codes(old).collect();
    if let Some(code) = codes(&tree).find(|code| !known.contains(code)) {
        return Err(format!("the change would bring the finding {code}"));
    }
    let name = |file| old.path.join(file).display().to_string();
    let mut remarks = vec![format!(
        "{}: took the targets from rocm-target-archs.mk",
        name(RULES)
    )];
    remarks.extend((!steps.is_empty()).then(|| format!("{}: {}", name(CONTROL), steps.join("; "))));
    if !steps.is_empty() && !is_absent(&old.path.join("debian/control.in")) {
        remarks.push(format!(
            "{}: make the same change there",
            name("debian/control.in")
        ));
    }
    remarks.extend(match (old.runs_dh_rocm(), tree.runs_dh_rocm()) {
        (false, true) => Some(
            "dh_rocm will now stop a build that lacks a target or has no device code at all; \
             if the GPU code is off on purpose, put no-device-code in debian/rocm-overrides"
                .to_owned(),
        ),
        (_, false) => {
            Some("nothing checks the build yet; dh_rocm(1) says how to run it by hand".to_owned())
        }
        (true, true) => None,
    });
    Ok(Moved { tree, remarks })
}

/// Whether the addon can hold every package of the build to the fragment's list.
fn suits_addon(tree: &Tree, rules: &Rules) -> bool {
    let is_wanted = !tree.overrides.has(Code::MissingArchitectureField);
    let can_run =
        rules.runs_dh() && rules.unpinned.is_empty() && !tree.declares_independent_package();
    tree.runs_dh_rocm() || is_wanted && can_run
}

/// The filters of some options. Those that name a list or a suite are a person's to move.
fn plain_filters(options: &Options) -> Option<Filters> {
    (!names_list(options) && options.dist.is_none()).then(|| options.filters.clone())
}

/// The fragment has one set of options: those that it has already, else those that were typed, else
/// the first call's.
fn options_of(rules: &Rules, typed: &Filters) -> Option<Filters> {
    let is_in_use = rules
        .lists
        .iter()
        .any(|list| matches!(list.origin, Origin::Fragment));
    if is_in_use || rules.sets(OPTIONS) {
        let own = plain_filters(&rules.fragment_options()?)?;
        return (!has_filters(typed) || recorded(typed, None) == recorded(&own, None))
            .then_some(own);
    }
    let of_call = rules
        .calls()
        .find_map(|(_, call)| plain_filters(call.options.as_ref()?.as_ref().ok()?));
    Some(
        of_call
            .filter(|_| !has_filters(typed))
            .unwrap_or(typed.clone()),
    )
}
