//! What is to change in a source tree. `--fix`, `--diff` and the advice in findings all ask `plan`.

use std::collections::BTreeSet;
use std::path::Path;

use super::dependencies::edit_control;
use super::edit::{self, Edit};
use super::rules_edits::{preamble, setting_all_three, substvar_removal};
use super::shapes::{self, Obstacle};
use super::write::{self, FileChange};
use crate::checks::lint::source::{self, CONTROL, RULES, Tree, options_for};
use crate::checks::lint::{Code, Finding};
use crate::checks::messages::first_failure;
use crate::checks::rules::{List, Origin, Rules};
use crate::checks::verify::{has_filters, list_of_tree, names_list, recorded};
use crate::diagnostic::{Error, Note, Notes, Result};
use crate::input::is_absent;
use crate::query::options::Filters;
use crate::query::{FIXED, Options, Query, mistakes};
use crate::targets::TargetList;

const BY_HAND: &str = "move the rules by hand: include the fragment of rocm-target-archs.mk(7), \
    put its variables in the place of each list, and build-depend on dh-sequence-rocm";

/// Each list is held against all the rules.
const LIST_LIMIT: usize = 100;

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
        findings.iter().find(|it| tree.has_file(&it.place.path))?;
        let central = list_of_tree(self.query.environment, &tree.path)
            .ok()?
            .targets;
        let (filters, moved) = working_plan(tree, &central)?;
        let left = source::check(&moved.tree, None);
        for finding in findings
            .iter_mut()
            .filter(|it| tree.has_file(&it.place.path))
        {
            if let Some(fault) = &finding.movable {
                finding.message = format!("{fault}; run '{}'", command(tree, &filters));
            }
            let stays =
                |it: &Finding| (it.code, &it.place.path) == (finding.code, &finding.place.path);
            finding.fixable = !has_filters(&filters) && !left.iter().any(stays);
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
            options if names_list(options) => Some(self.query.base_list(&mut notes)?),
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

    /// The `notes` say what changes, or else which line is in the way and why.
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
        let (at, reason) = match plan(tree, rules, &central, filters) {
            Ok(moved) => {
                notes.0.extend(moved.remarks.into_iter().map(Note::Remark));
                return Ok(file_changes(tree, &moved.tree));
            }
            Err(obstacle) => obstacle,
        };
        let remedy = match working_plan(tree, &central) {
            Some((filters, _)) => format!("run '{}'", command(tree, &filters)),
            None => BY_HAND.to_owned(),
        };
        let place = rules.place(at);
        notes.warn(format!(
            "{place}: --fix leaves this line, as {reason}; {remedy}"
        ));
        Ok(Vec::new())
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

/// The tree as `--fix` with the filters `typed` leaves it, or else the first line in its way.
fn plan(
    tree: &Tree,
    rules: &Rules,
    central: &TargetList,
    typed: &Filters,
) -> std::result::Result<Moved, Obstacle> {
    let (lists, suits_addon) = (to_move(rules), suits_addon(tree, rules));
    if let Some(list) = lists.get(LIST_LIMIT) {
        return Err((
            list.range.start,
            format!("it moves at most {LIST_LIMIT} lists"),
        ));
    }
    // The fragment has one set of options: those that were typed, else the first call's.
    let of_call = lists.iter().find_map(|list| filters_of(list));
    let filters = of_call.filter(|_| !has_filters(typed)).unwrap_or(typed);
    let (options, result) = (recorded(filters, None), filters.apply(central, &[]).ok());
    let result = result.filter(|_| !filters.reduce).map(|it| it.targets);

    let mut obstacles = Vec::from_iter(shapes::unaccounted(rules, &lists));
    obstacles.extend(shapes::detour(rules, &lists));
    let (mut edits, mut removals) = (Vec::new(), Vec::new());
    for list in &lists {
        let gives_same = match literal_of(list) {
            Some(own) => result == Some(own),
            None => filters_of(list).is_some_and(|own| recorded(own, None) == options),
        };
        let removal =
            substvar_removal(rules, list).filter(|_| suits_addon && !tree.needs_substvar());
        let (at, reason) = match (shapes::replacement(rules, list), removal) {
            (_, Some(removal)) if gives_same => {
                removals.push(removal);
                continue;
            }
            (Ok(edit), _) if gives_same => {
                edits.push(edit);
                continue;
            }
            (Ok(_), _) => (list.range.start, "the fragment would give other targets"),
            (Err(at), _) => (at, "the list has none of the four shapes that it moves"),
        };
        obstacles.push((at, reason.to_owned()));
        break;
    }
    if let Some(first) = obstacles.into_iter().min() {
        return Err(first);
    }

    if !edits.is_empty() || has_filters(filters) {
        edits.push(preamble(rules, has_filters(filters).then_some(options)));
    }
    // Each of these starts before the edit of its list, and so takes that one's place.
    edits.extend(setting_all_three(rules, &lists));
    edits.append(&mut removals);
    finish(tree, edits, suits_addon).map_err(|reason| (lists[0].range.start, reason))
}

/// Applies the edits to the rules, and brings debian/control in step with them.
fn finish(old: &Tree, edits: Vec<Edit>, suits_addon: bool) -> std::result::Result<Moved, String> {
    let tree = old.with_rules(edit::apply(&old.rules_bytes, edits));
    let (control, steps) = edit_control(old, &tree, suits_addon);
    let tree = tree.with_control(control).map_err(|e| e.to_string())?;

    let codes = |tree| BTreeSet::from_iter(source::check(tree, None).iter().map(|it| it.code));
    if let Some(code) = codes(&tree).difference(&codes(old)).next() {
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
    let can_run = rules.runs_dh()
        && source::unpinned(rules).is_empty()
        && !tree.declares_independent_package();
    tree.runs_dh_rocm() || is_wanted && can_run
}

/// The filters of a call. One that names a list or a suite is a person's to move.
fn filters_of(list: &List) -> Option<&Filters> {
    let Origin::Call(call) = &list.origin else {
        return None;
    };
    let options = call.options.as_ref()?.as_ref().ok()?;
    (!names_list(options) && options.dist.is_none()).then_some(&options.filters)
}
