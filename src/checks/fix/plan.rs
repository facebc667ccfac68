//! Works out how a source tree would be converted, without changing any file. `--fix`, `--diff` and
//! the advice in findings all use `plan`, so a finding never advises a command that would fail.

use super::dependencies::ControlChanges;
use super::edit::{self, Edit};
use super::rules_edits::{cmake_flags_edits, preamble, substvar_removal};
use super::shapes::{self, Obstacle};
use super::write;
use crate::checks::lint::source::{self, CONTROL, RULES, Tree, options_for};
use crate::checks::lint::{Code, Finding};
use crate::checks::messages::all_targets;
use crate::checks::rules::{List, Origin, Rules};
use crate::checks::verify::{has_filters, recorded, replaces_suites_list};
use crate::diagnostic::join;
use crate::query::FIXED;
use crate::query::options::Filters;
use crate::targets::TargetList;

/// Checking one list reads all of debian/rules, so the number of lists is limited.
const LIST_LIMIT: usize = 100;

pub struct Conversion {
    /// The converted tree. Its `control_bytes` are still the old ones, because only `--fix` and
    /// `--diff` need the new text of debian/control.
    pub tree: Tree,
    pub control: ControlChanges,
    /// The findings that the converted tree still has.
    pub findings: Vec<Finding>,
}

/// Returns the hardcoded lists and the calls. A list in `ROCM_TARGET_ARCH_FIXED` is not converted,
/// because the make fragment obeys that variable too.
pub fn lists_to_convert(rules: &Rules) -> Vec<&List> {
    let stays = |list: &List| {
        matches!(list.origin, Origin::Fragment)
            || list.setting.as_ref().is_some_and(|it| it.name == FIXED)
    };
    rules.lists.iter().filter(|list| !stays(list)).collect()
}

/// Returns the filters with which `--fix` can convert the tree, and the conversion with those filters.
pub fn plan_that_keeps_targets(
    tree: &Tree,
    suite_list: &TargetList,
) -> Option<(Filters, Conversion)> {
    let rules = tree.rules.as_deref()?;
    let lists = lists_to_convert(rules);
    let is_in_tree = |name: &&str| write::resolve(&tree.path, name).is_ok();
    if lists.is_empty()
        || tree.build_dependencies.is_none()
        || ![RULES, CONTROL].iter().all(is_in_tree)
    {
        return None;
    }
    let try_with = |filters: Filters| {
        let conversion = plan(tree, rules, suite_list, &filters).ok()?;
        Some((filters, conversion))
    };
    try_with(Filters::default()).or_else(|| {
        let hardcoded = lists.into_iter().find_map(hardcoded_targets)?;
        try_with(options_for(&hardcoded, suite_list, &tree.path)?)
    })
}

/// Returns the conversion with the `typed` filters, or the first line that stops the conversion.
/// `rules` must have a list to convert.
pub fn plan(
    tree: &Tree,
    rules: &Rules,
    suite_list: &TargetList,
    typed: &Filters,
) -> Result<Conversion, Obstacle> {
    let (lists, uses_addon) = (lists_to_convert(rules), can_use_addon(tree, rules));
    if let Some(list) = lists.get(LIST_LIMIT) {
        let reason = format!("debian/rules has more than {LIST_LIMIT} lists");
        return Err(Obstacle::new(list.range.start, reason));
    }
    // The make fragment has one set of filters: those that were typed, or else those of the first call.
    let filters = match lists.iter().find_map(|list| filters_of_call(list)) {
        Some(of_call) if !has_filters(typed) => of_call,
        _ => typed,
    };

    let (mut edits, mut removals) = (Vec::new(), Vec::new());
    let removes_substvar = uses_addon && !tree.needs_substvar();
    let in_list = lists.iter().try_for_each(|list| {
        match substvar_removal(rules, list) {
            Some(removal) if removes_substvar => removals.push(removal),
            _ => edits.push(shapes::replacement(rules, list)?),
        }
        check_same_targets(list, suite_list, filters)
            .map_err(|reason| Obstacle::new(list.range.start, reason))
    });
    // Of several obstacles on one line, that of the list itself has the most exact reason.
    let obstacles = [
        in_list.err(),
        shapes::first_leftover(rules, &lists),
        shapes::first_unsafe_use(rules, &lists),
    ];
    let obstacles = obstacles.into_iter().flatten();
    if let Some(first) = obstacles.min_by_key(|it| rules.place(it.offset)) {
        return Err(first);
    }

    if !edits.is_empty() || has_filters(filters) {
        let options = has_filters(filters).then(|| recorded(filters, None));
        edits.push(preamble(rules, options));
    }
    // Each of these edits starts before the edit of its list, so `edit::apply` prefers it to that edit.
    edits.extend(cmake_flags_edits(rules, &lists));
    edits.append(&mut removals);
    convert(tree, edits, uses_addon).map_err(|reason| Obstacle::new(lists[0].range.start, reason))
}

/// Checks that the make fragment, with `filters`, stands for the same targets as `list`.
fn check_same_targets(
    list: &List,
    suite_list: &TargetList,
    filters: &Filters,
) -> Result<(), String> {
    let options = |filters| match has_filters(filters) {
        true => format!("the filters '{}'", recorded(filters, None)),
        false => "no filters".to_owned(),
    };
    let Some(old) = hardcoded_targets(list) else {
        return match filters_of_call(list).map(options) {
            Some(own) if own == options(filters) => Ok(()),
            Some(own) => Err(format!(
                "this call has {own}, but the whole build would get {}",
                options(filters)
            )),
            None => Err("this call has an option that is not a filter, such as --dist".to_owned()),
        };
    };
    if old.is_empty() {
        return Err("the list has a target that is not valid".to_owned());
    }
    if filters.reduce {
        return Err(
            "with --reduce, the build might not get all the targets of this list".to_owned(),
        );
    }
    let new = filters.apply(suite_list, &[]).map_err(|e| e.to_string())?;
    match losses_and_gains(&old, &new.targets) {
        Some(change) => Err(format!("the build would {change}")),
        None => Ok(()),
    }
}

/// Returns a phrase such as "lose gfx803 and gain gfx942", or `None` if the lists have the same targets.
pub fn losses_and_gains(old: &TargetList, new: &TargetList) -> Option<String> {
    let changes = [
        ("lose", old.filtered(|target| !new.contains(target))),
        ("gain", new.filtered(|target| !old.contains(target))),
    ];
    let changes = changes.iter().filter(|(_, targets)| !targets.is_empty());
    let phrases = changes.map(|(verb, targets)| format!("{verb} {}", all_targets(targets)));
    (old != new).then(|| join(phrases, " and "))
}

/// Applies the edits to debian/rules, and works out the changes that debian/control then needs. Fails
/// if the converted tree would have a kind of finding that the old tree does not have.
fn convert(old: &Tree, edits: Vec<Edit>, uses_addon: bool) -> Result<Conversion, String> {
    let mut tree = old.with_rules(edit::apply(&old.rules_bytes, edits));
    let control = ControlChanges::needed_by(&tree, uses_addon);
    control.apply_to(&mut tree);

    let findings = source::check(&tree, None);
    if !findings.is_empty() {
        let old_findings = source::check(old, None);
        let is_new = |finding: &&Finding| old_findings.iter().all(|it| it.code != finding.code);
        if let Some(Finding { code, .. }) = findings.iter().find(is_new) {
            return Err(format!(
                "lint would report {code} for the converted packaging"
            ));
        }
    }
    Ok(Conversion {
        tree,
        control,
        findings,
    })
}

/// True if dh_rocm already runs, or if the addon could check every binary package against the make
/// fragment's list.
fn can_use_addon(tree: &Tree, rules: &Rules) -> bool {
    let is_wanted = !tree.overrides.has(Code::MissingArchitectureField);
    let can_run = rules.runs_dh()
        && source::unpinned(rules).is_empty()
        && !tree.has_field_in_independent_package();
    tree.runs_dh_rocm() || is_wanted && can_run
}

/// Returns the targets of a hardcoded list, and `None` for a call. The result is empty if a target is
/// not valid.
fn hardcoded_targets(list: &List) -> Option<TargetList> {
    match &list.origin {
        Origin::Literal(text) => Some(TargetList::parse_field(text).unwrap_or_default()),
        _ => None,
    }
}

/// Returns the filters of a call. Returns `None` if the call also chooses a list or a suite, because
/// only the maintainer can decide what becomes of that choice.
fn filters_of_call(list: &List) -> Option<&Filters> {
    let Origin::Call(call) = &list.origin else {
        return None;
    };
    let options = call.options.as_ref()?.as_ref().ok()?;
    (!replaces_suites_list(options) && options.dist.is_none()).then_some(&options.filters)
}
