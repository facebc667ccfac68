//! Runs `lint`: reads the paths on the command line, runs the checks on each, and makes the report.

use std::path::{Path, PathBuf};

use super::built::{Binaries, PackageCheck, check_loose, index_entries};
use super::expected::Lists;
use super::finding::{Code, Finding};
use super::list_file;
use super::report::{Report, Tally};
use super::source::{self, Tree};
use crate::checks::container::{Walk, note_unread};
use crate::checks::debian;
use crate::checks::messages::failures;
use crate::checks::verify::PackageSet;
use crate::debian::Packages;
use crate::debian::package::Package;
use crate::diagnostic::{Error, Notes, Result};
use crate::input::Input;
use crate::query::Query;
use crate::query::list_source::ListSource;
use crate::targets::Vendor;

pub struct Lint<'a> {
    pub paths: Vec<PathBuf>,
    pub packages: Option<Input>,
    pub allowed: Vec<Code>,
    pub query: Query<'a>,
    pub walk: Walk<'a>,
}

impl Lint<'_> {
    /// An input that cannot be read is noted as a failure, and the others are still checked.
    pub fn report(mut self, notes: &mut Notes) -> Result<Report> {
        if self.paths.is_empty() && self.packages.is_none() {
            if Tree::is_at(Path::new(".")) {
                self.paths.push(".".into());
            } else if !matches!(self.query.source, ListSource::File(..)) {
                let problem = "the current directory has no debian/control; \
                     give the path of a source tree, a .deb or a built file";
                return Err(Error::at("lint", problem));
            }
        }
        let mut lists = Lists::new(&self.query, notes)?;

        let (tree_paths, built_paths): (Vec<_>, Vec<_>) =
            self.paths.iter().partition(|path| Tree::is_at(path));
        let mut trees = Vec::new();
        for path in tree_paths {
            let tree = Tree::read(path, notes);
            trees.extend(notes.recover(tree));
        }
        let binaries = Binaries::read(&built_paths, self.walk, notes);
        let mut list_files = Vec::from_iter(lists.named_file.clone());
        for path in &binaries.unrelated {
            list_files.extend(notes.recover(list_file::read(path)));
        }
        if let Some(upload) = binaries.source_uploads.first()
            && binaries.source_uploads.len() == self.paths.len()
            && self.packages.is_none()
        {
            let problem = "a source-only upload has no binary package to check; \
                 give the path of its source tree instead";
            return Err(Error::at(upload.display(), problem));
        }
        let mut findings: Vec<Finding> = list_files.iter().flat_map(list_file::check).collect();
        let files = binaries
            .containers()
            .flat_map(|container| container.files());
        let mut tally = Tally {
            lists: list_files.len(),
            trees: trees.len(),
            packages: binaries.debs.len(),
            files: files
                .clone()
                .filter(|file| !file.code.bundles.is_empty())
                .count(),
            unread: note_unread(files, notes),
            has_built_files: binaries.containers().next().is_some(),
            has_only_trees: built_paths.is_empty() && self.packages.is_none(),
            unchecked: trees.iter().flat_map(source::unchecked_parts).collect(),
            ..Tally::default()
        };

        tally.unchecked.extend(
            binaries
                .containers()
                .filter_map(|files| files.unread_kernels())
                .map(|kernels| format!("{kernels}, which was not read")),
        );

        binaries
            .containers()
            .flat_map(|files| files.needed_variables())
            .for_each(|clause| notes.remark(clause));

        for tree in &trees {
            findings.extend(self.check_tree(tree, &binaries, &mut lists, notes)?);
        }
        let debs = &binaries.debs;
        let set = self.package_set(debs.iter().map(|deb| deb.package.clone()).collect(), true);
        let check = PackageCheck {
            set,
            debs,
            trees: &trees,
        };
        findings.extend(check.run(&mut lists, &mut tally.unchecked, notes)?);
        findings.extend(check_loose(&binaries, &trees, &mut lists, notes)?);
        if let Some(input) = &self.packages {
            let entries = index_entries(input, notes);
            tally.packages += entries
                .iter()
                .filter(|entry| entry.declares_targets())
                .count();
            let check = PackageCheck {
                set: self.package_set(entries, false),
                debs: &[],
                trees: &trees,
            };
            findings.extend(check.run(&mut lists, &mut tally.unchecked, notes)?);
        }
        findings.extend(
            trees
                .iter()
                .flat_map(|tree| unused_overrides(tree, &binaries)),
        );

        findings.retain(|finding| !self.allowed.contains(&finding.code));
        tally.findings = findings.len();
        tally.failures = failures(notes);
        notes.remark(tally.closing_line(&Vec::from_iter(&lists.titles)));
        Ok(Report { findings, trees })
    }

    fn check_tree(
        &self,
        tree: &Tree,
        binaries: &Binaries,
        lists: &mut Lists,
        notes: &mut Notes,
    ) -> Result<Vec<Finding>> {
        let mut findings = source::check(tree, lists.for_rules(tree, notes)?.as_ref());
        findings.retain(|finding| !tree.overrides.excuse(finding, tree.source_name()));

        let debs: Vec<_> = binaries
            .of_source(tree.source_name())
            .map(|deb| &deb.container)
            .collect();
        if !debs.is_empty() && !debs.iter().any(|deb| deb.may_hold(Vendor::Amd)) {
            findings.retain(|finding| finding.code != Code::MissingArchitectureField);
        }
        Ok(findings)
    }

    /// A .deb with the field may wrap an installed package. A system without dpkg has none.
    fn package_set(&self, checked: Vec<Package>, are_debs: bool) -> PackageSet<'_> {
        let (build, mut installed) = (&self.query.environment.build, Vec::new());
        if are_debs && checked.iter().any(Package::declares_targets) {
            installed = Packages::read_installed(&build.admin_directory).unwrap_or_default();
        }
        PackageSet::new(checked, installed, build, self.walk)
    }
}

/// Reports the overrides that no finding needed. An override about built files counts as unused
/// only if all the binary packages of the source package were checked.
fn unused_overrides(tree: &Tree, binaries: &Binaries) -> Vec<Finding> {
    let built: Vec<_> = binaries.of_source(tree.source_name()).collect();
    let is_named = |name: &str| built.iter().any(|deb| deb.package.name() == name);
    let is_upload = built.iter().any(|deb| deb.upload.is_some());
    let is_whole = is_upload
        || !built.is_empty()
            && debian::binaries(&tree.control)
                .iter()
                .all(|stanza| is_named(stanza.value("Package")));
    tree.overrides.unused(|code| match code {
        // Only dh_rocm raises this on packages.
        Code::NoDeviceCode => built.iter().any(|deb| deb.container.may_hold(Vendor::Amd)),
        _ if code.is_about_built_code() => is_whole,
        _ => tree.rules.is_some(),
    })
}
