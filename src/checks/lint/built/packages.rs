//! Binary packages, from .deb files or from an index, against their lists and each other.

use std::collections::BTreeMap;

use super::inputs::Deb;
use super::{deb, device_code};
use crate::checks::debian::package::{has_field, is_tied_to, source_of};
use crate::checks::lint::expected::{Expected, Lists, Provenance, SuiteSource};
use crate::checks::lint::finding::{Code, Finding};
use crate::checks::lint::overrides::Overrides;
use crate::checks::lint::source::Tree;
use crate::checks::messages::all_targets;
use crate::checks::targets::{lacking_states, unserved};
use crate::checks::verify::{Contents, PackageSet, Wrapped, is_toolchains_own, recorded_options};
use crate::debian::package::{ARCHITECTURE_FIELD, OPTIONS_FIELD, Package};
use crate::diagnostic::{Notes, Place, Result};
use crate::targets::{TargetList, Vendor};

pub struct PackageCheck<'a> {
    pub set: PackageSet<'a>,
    /// The files of each package in `set`. There are none for an index.
    pub debs: &'a [Deb],
    pub trees: &'a [Tree],
}

/// A package that is judged.
struct Case<'a> {
    id: usize,
    package: &'a Package,
    deb: Option<&'a Deb>,
    place: Place,
    /// What it should have been built for. `None` if it is compared with no list.
    expected: Option<Expected>,
    is_by_dh_rocm: bool,
}

impl PackageCheck<'_> {
    /// The packages whose dependencies were not at hand are added to `unjudged`.
    pub fn run(
        &self,
        lists: &mut Lists,
        unjudged: &mut Vec<String>,
        notes: &mut Notes,
    ) -> Result<Vec<Finding>> {
        let (mut cases, mut by_package) = (BTreeMap::new(), Vec::new());
        for (id, package) in self.set.checked().iter().enumerate() {
            let is_judged = !self.debs.is_empty() || has_field(package);
            if is_judged && notes.recover(package.targets()).is_some() {
                let mut findings = Vec::new();
                cases.insert(id, self.by_itself(id, lists, &mut findings, notes)?);
                by_package.push(findings);
            }
        }

        let mut all = Vec::new();
        for (case, mut findings) in cases.values().zip(by_package) {
            let among_others = self.among_others(case, &cases, unjudged, notes);
            findings.extend(notes.recover(among_others).into_iter().flatten());

            let carried = case.deb.map(|deb| Overrides::carried_by(&deb.container));
            let carried = carried
                .and_then(|lines| notes.recover(lines))
                .unwrap_or_default();
            let of_tree = self.tree_of(case.package).map(|tree| &tree.overrides);
            carried.drop_excused(&mut findings, of_tree, case.package.name());
            // If a Tensile directory has lost all its code, one finding says so already.
            if findings
                .iter()
                .any(|found| found.code == Code::MissingDeviceCode)
            {
                findings.retain(|found| found.code != Code::FieldWithoutDeviceCode);
            }
            all.append(&mut findings);
        }
        Ok(all)
    }

    /// The tree of its source. A tree that is named by itself, and that built none of the .deb files
    /// under its own name, stands for them all.
    fn tree_of(&self, package: &Package) -> Option<&Tree> {
        let built = |tree: &Tree, package: &Package| tree.source_name() == source_of(package).0;
        match self.trees {
            [only]
                if !self.debs.is_empty()
                    && !self.debs.iter().any(|deb| built(only, &deb.package)) =>
            {
                Some(only)
            }
            trees => trees.iter().find(|tree| built(tree, package)),
        }
    }

    /// The targets by which a package is compared with its list, or with a wrapper above it.
    fn built_for(&self, id: usize) -> Result<TargetList> {
        match self.debs.get(id) {
            Some(deb) => deb::built_for(&deb.package, &deb.container),
            None => self.set.checked()[id].targets(),
        }
    }

    /// Adds the findings that need no other package.
    fn by_itself(
        &self,
        id: usize,
        lists: &mut Lists,
        findings: &mut Vec<Finding>,
        notes: &mut Notes,
    ) -> Result<Case<'_>> {
        let (package, deb) = (&self.set.checked()[id], self.debs.get(id));
        let mut case = Case {
            id,
            package,
            deb,
            place: deb.map_or(package.place(), |deb| Place::new(&deb.container.path, None)),
            expected: None,
            is_by_dh_rocm: false,
        };
        if let Some(deb) = deb {
            findings.extend(deb::check(package, &deb.control, &deb.container)?);
        }
        let recorded = match recorded_options(package) {
            Ok(recorded) => recorded,
            Err(problem) => {
                let name = package.name();
                let message = format!(
                    "{name} has a bad {OPTIONS_FIELD}: {problem}; let dh_rocm write that field"
                );
                findings.push(Code::InvalidOptions.at(case.place.clone(), message));
                return Ok(case);
            }
        };
        let with_nvidia_code =
            deb.filter(|deb| deb.container.may_hold(Vendor::Nvidia) && !is_toolchains_own(package));
        let built_for = self.built_for(id)?;
        if built_for.is_empty() && with_nvidia_code.is_none() {
            return Ok(case);
        }

        case.is_by_dh_rocm = recorded.is_some();
        let tree = self.tree_of(package);
        let upload = deb.and_then(|deb| deb.upload.clone());
        let is_lone = deb.is_some() && upload.is_none();
        let suite = &match upload.or_else(|| deb?.own_suite().filter(|_| tree.is_none())) {
            Some(suite) => SuiteSource::By(suite),
            None if tree.is_some() => SuiteSource::ByTree,
            None => SuiteSource::AsBuiltHere,
        };
        let provenance = Provenance { tree, suite };
        let expected = match is_lone {
            true => lists.expected_of_lone(provenance, recorded, &built_for, notes)?,
            false => lists.expected(provenance, recorded, notes)?,
        };
        let (list, title) = (&expected.required, &expected.title);
        if let Some(deb) = with_nvidia_code
            && !list.of_vendor(Vendor::Nvidia).is_empty()
        {
            findings.extend(device_code::against(
                &deb.container,
                Vendor::Nvidia,
                list,
                title,
            ));
        }
        case.expected = Some(expected);
        Ok(case)
    }

    /// The findings that depend on what a package wraps.
    fn among_others(
        &self,
        case: &Case,
        cases: &BTreeMap<usize, Case>,
        unjudged: &mut Vec<String>,
        notes: &mut Notes,
    ) -> Result<Vec<Finding>> {
        let (id, name, declared) = (case.id, case.package.name(), self.built_for(case.id)?);
        if declared.is_empty() {
            return Ok(Vec::new());
        }
        let contents = match case.deb {
            None => Contents::of_entry(case.package),
            Some(deb) if deb.has_no_amd_code() => Contents::NoCode,
            Some(_) => Contents::Code,
        };
        let wrapped = self
            .set
            .wrapped_by(id, contents, |other| self.built_for(other))?;
        let mut findings = Vec::new();
        if case.deb.is_some_and(Deb::has_no_amd_code) && wrapped.libraries.is_empty() {
            if wrapped.absent.is_some() {
                unjudged.push(format!("the libraries below {name}"));
            } else {
                let message = format!(
                    "{name} declares GPU targets, but has no device code and depends on no \
                     library that has; enable the GPU build, or remove {ARCHITECTURE_FIELD}"
                );
                findings.push(Code::FieldWithoutDeviceCode.at(case.place.clone(), message));
            }
        }

        if wrapped.libraries.is_empty() && has_field(case.package) {
            findings.extend(device_code::narrower(
                &self.set,
                id,
                &declared,
                &case.place,
            )?);
        }
        if let Some((library, excess)) = wrapped.exceeded_by(&declared) {
            let (library, source) = (self.set.name(library), source_of(case.package).0);
            let message = format!(
                "{name} declares {}, but its dependency {library} has no code for that; \
                 rebuild source package {source}",
                all_targets(&excess)
            );
            findings.push(Code::StaleTargets.at(case.place.clone(), message));
        } else {
            // A stale library is to be rebuilt, and then so are its wrappers.
            let wrapped = wrapped.after(|other| cases.get(&other)?.after_rebuild());
            findings.extend(case.shortfall(&declared, &wrapped, notes));
        }
        Ok(findings)
    }
}

impl Case<'_> {
    /// The targets that a rebuild would give it, if those are certain.
    fn after_rebuild(&self) -> Option<&TargetList> {
        let expected = self.expected.as_ref()?;
        (self.is_by_dh_rocm && expected.uncertainty.is_none()).then_some(&expected.required)
    }

    fn shortfall(
        &self,
        declared: &TargetList,
        wrapped: &Wrapped,
        notes: &mut Notes,
    ) -> Option<Finding> {
        let expected = self.expected.as_ref()?;
        let missing = unserved(
            &wrapped.limit(&expected.required.of_vendor(Vendor::Amd)),
            declared,
        );
        if missing.is_empty() {
            return None;
        }
        let (package, title) = (self.package, &expected.title);
        let fault = format!(
            "{} lacks {}, which {title} has",
            package.name(),
            all_targets(&lacking_states(&missing, declared))
        );
        // dh_rocm records no options for a wrapper if the packaging has chosen the list.
        let is_own_wrapper = self.deb.is_some_and(Deb::has_no_amd_code)
            && package
                .dependencies()
                .any(|entry| is_tied_to(package, entry));
        let uncertainty = match &wrapped.absent {
            Some(name) if self.is_by_dh_rocm || is_own_wrapper => Some(format!(
                "its targets follow those of {name}, which is neither named nor installed"
            )),
            _ => expected.uncertainty.clone(),
        };
        if let Some(reason) = uncertainty {
            notes.remark(format!(
                "{}: {fault}; that is not judged, as {reason}",
                self.place
            ));
            return None;
        }
        let mut message = format!(
            "{fault}; rebuild source package {} or, if that is meant, \
             build it with --exclude and dh_rocm",
            source_of(package).0
        );
        // The changelogs of stable's packages say unstable too.
        if self.deb.is_some_and(|deb| deb.upload.is_none()) {
            message += "; if it is from another suite, name that with --dist";
        }
        Some(Code::StaleTargets.at(self.place.clone(), message))
    }
}
