//! The commands `lint --fix` and `lint --diff`, and what findings say about `--fix`.

use std::path::Path;

use super::dependencies::{self, PkgRocmTools};
use super::plan::{Conversion, lists_to_convert, plan, plan_that_keeps_targets};
use super::rocm_target_arch;
use super::summary::{self, Tense};
use super::write::{self, FileChange};
use crate::checks::lint::Finding;
use crate::checks::lint::source::{CONTROL, RULES, Tree};
use crate::checks::messages::first_failure;
use crate::checks::verify::{has_filters, list_of_tree, recorded, replaces_suites_list};
use crate::diagnostic::{Error, Notes, Result};
use crate::query::fragment_call::OPTIONS;
use crate::query::options::Filters;
use crate::query::{Options, Query, mistakes};

const BY_HAND: &str = "to convert the packaging by hand, include rocm-target-archs.mk, replace \
    each list with one of its variables, and add dh-sequence-rocm to Build-Depends-Arch \
    (see rocm-target-archs.mk(7))";

pub struct Fixer<'a> {
    /// The command line. `--fix` writes its filters into debian/rules.
    pub query: &'a Query<'a>,
}

impl Fixer<'_> {
    pub fn diff(&self, path: &Path, notes: &mut Notes) -> Result<Vec<u8>> {
        let tree = self.read(path)?;
        write::diff(&tree.path, &self.changes(&tree, Tense::Proposed, notes)?)
    }

    pub fn fix(&self, path: &Path, notes: &mut Notes) -> Result<()> {
        let _lock = write::lock(path);
        // The notes say that the files have changed, so they are shown only if writing succeeds.
        let (tree, mut pending) = (self.read(path)?, Notes::default());
        write::write(&tree.path, &self.changes(&tree, Tense::Done, &mut pending)?)?;
        notes.0.append(&mut pending.0);
        Ok(())
    }

    /// Marks the findings that `--fix` would clear. A finding on a hardcoded list also gets the command
    /// that converts the list. Returns `None` if no finding was changed.
    pub fn advise(&self, tree: &Tree, findings: &mut [Finding]) -> Option<()> {
        let is_on_tree = |finding: &&mut Finding| tree.has_file(&finding.place.path);
        let findings = Vec::from_iter(findings.iter_mut().filter(is_on_tree));
        if findings.is_empty() {
            return None;
        }
        let suite_list = list_of_tree(self.query.environment, &tree.path).ok()?;
        let (filters, conversion) = plan_that_keeps_targets(tree, &suite_list.targets)?;
        for finding in findings {
            if let Some(fault) = &finding.fault_of_list {
                finding.message = format!("{fault}; {}", advice_to_run(tree, &filters));
            }
            let is_same =
                |it: &Finding| (it.code, &it.place.path) == (finding.code, &finding.place.path);
            finding.fixable = !has_filters(&filters) && !conversion.findings.iter().any(is_same);
        }
        Some(())
    }

    /// Reads the source tree. Fails if any of its files cannot be read, or if the command line chooses
    /// a list that the build would not get.
    fn read(&self, path: &Path) -> Result<Tree> {
        if !Tree::is_at(path) {
            let problem = "there is no debian/control; --fix and --diff need a source tree";
            return Err(Error::at(path.display(), problem));
        }
        let mut notes = Notes::default();
        let tree = Tree::read(path, &mut notes)?;
        let typed_list = match self.query.options {
            options if replaces_suites_list(options) => Some(self.query.base_list(&mut notes)?),
            Options { dist: Some(_), .. } => Some(self.query.distribution_list(&mut notes)?),
            _ => None,
        };
        if let Some(typed_list) = typed_list {
            let suite_list = list_of_tree(self.query.environment, &tree.path)?;
            if suite_list.targets != typed_list.targets {
                return Err(Error::Invalid(format!(
                    "--fix and --diff cannot use {}, because the build will get {}; \
                     change the suite in debian/changelog, or give filters such as --only",
                    typed_list.title, suite_list.title
                )));
            }
        }
        first_failure(notes).map_or(Ok(tree), Err)
    }

    /// Returns the files that change. `notes` gets what changes in them, or why nothing changes.
    fn changes(&self, tree: &Tree, tense: Tense, notes: &mut Notes) -> Result<Vec<FileChange>> {
        let filters = &self.query.options.filters;
        let rules = tree.rules.as_deref();
        let Some(rules) = rules.filter(|it| !lists_to_convert(it).is_empty()) else {
            notes.remark(nothing_to_convert(tree, filters));
            return Ok(Vec::new());
        };
        let suite_list = list_of_tree(self.query.environment, &tree.path)?;
        mistakes::refuse(filters, &suite_list.targets, false)?;
        mistakes::generic_beside_rocprim(filters, &tree.path)?;
        let conversion = match plan(tree, rules, &suite_list.targets, filters) {
            Ok(conversion) => conversion,
            Err(obstacle) => {
                let remedy = match plan_that_keeps_targets(tree, &suite_list.targets) {
                    Some((filters, _)) => advice_to_run(tree, &filters),
                    None => BY_HAND.to_owned(),
                };
                notes.warn(format!(
                    "{}: cannot convert this line: {}; nothing was changed; {remedy}",
                    rules.place(obstacle.offset),
                    obstacle.reason
                ));
                return Ok(Vec::new());
            }
        };
        let pkg_rocm_tools = PkgRocmTools::after_conversion(tree, &conversion.tree);
        summary::describe(tree, &conversion, pkg_rocm_tools, tense, notes);
        let distributions = &self.query.environment.distributions;
        rocm_target_arch::warn_of_changes(tree, rules, &suite_list, distributions, notes);
        file_changes(tree, conversion, pkg_rocm_tools)
    }
}

fn nothing_to_convert(tree: &Tree, filters: &Filters) -> String {
    let is_converted = (tree.rules.as_ref()).is_some_and(|rules| !rules.includes.is_empty());
    let mut message = format!("{}: ", tree.path.join(RULES).display());
    message += if is_converted {
        "already uses rocm-target-archs.mk; nothing to change"
    } else {
        "found no list of targets and no call of rocm-target-arch to convert; nothing to change"
    };
    if is_converted && has_filters(filters) {
        message += &format!("; to use these filters, set {OPTIONS} in that file");
    }
    message
}

fn advice_to_run(tree: &Tree, filters: &Filters) -> String {
    let mut words = vec!["rocm-target-archs lint --fix".to_owned()];
    words.extend(has_filters(filters).then(|| recorded(filters, None)));
    let path = tree.path.to_string_lossy();
    words.extend((!path.is_empty()).then(|| shell_words::quote(&path).into_owned()));
    format!(
        "to convert the packaging and keep its targets, run '{}'",
        words.join(" ")
    )
}

fn file_changes(
    old: &Tree,
    conversion: Conversion,
    pkg_rocm_tools: PkgRocmTools,
) -> Result<Vec<FileChange>> {
    let control = dependencies::edit_control(old, &conversion.control, pkg_rocm_tools)?;
    let files = [
        (RULES, &old.rules_bytes, conversion.tree.rules_bytes),
        (CONTROL, &old.control_bytes, control),
    ];
    let changed = files
        .into_iter()
        .filter(|(_, before, after)| *before != after);
    let changes = changed.map(|(name, before, after)| FileChange {
        name,
        before: before.clone(),
        after,
    });
    Ok(changes.collect())
}
