//! Checks binary packages, from .deb files or from an index, against their lists and their dependencies.

use std::collections::HashMap;

use super::inputs::Deb;
use super::{deb, device_code};
use crate::checks::lint::expected::{Expected, Lists, Provenance, SuiteSource};
use crate::checks::lint::finding::{Code, Finding};
use crate::checks::lint::overrides::Overrides;
use crate::checks::lint::source::Tree;
use crate::checks::targets::unserved;
use crate::checks::verify::{
    MissingTargets, OwnCode, PackageSet, absent_library, is_toolchains_own, may_be_wrapper,
    recorded_options,
};
use crate::debian::package::{OPTIONS_FIELD, Package, TARGETS_FIELD};
use crate::diagnostic::{Notes, Place, Result};
use crate::query::Options;
use crate::query::gpu_libraries::GpuLibraries;
use crate::targets::{TargetList, Vendor};

pub struct PackageCheck<'a> {
    pub set: PackageSet<'a>,
    /// The .deb of each package in `set`. For an index there are none.
    pub debs: &'a [Deb],
    pub trees: &'a [Tree],
}

/// What is known of one package that is checked.
struct CheckedPackage<'a> {
    id: usize,
    package: &'a Package,
    deb: Option<&'a Deb>,
    place: Place,
    /// The targets that the package declares, or else the targets of its GPU code.
    built_for: TargetList,
    /// The list that the package should have been built for. `None` if it is compared with no list.
    expected: Option<Expected>,
    records_options: bool,
    /// `None` if the package cannot be a wrapper.
    wrapper: Option<WrapperDependencies>,
    findings: Vec<Finding>,
}

/// The dependencies of a wrapper.
struct WrapperDependencies {
    libraries: GpuLibraries,
    /// A dependency that may be a further GPU library, and that was not given and is not installed.
    absent: Option<String>,
}

impl PackageCheck<'_> {
    /// Checks every package. `unchecked` gets a phrase for each check that an absent dependency
    /// prevented.
    pub fn run(
        &self,
        lists: &mut Lists,
        unchecked: &mut Vec<String>,
        notes: &mut Notes,
    ) -> Result<Vec<Finding>> {
        let mut all = Vec::new();
        for (id, package) in self.set.checked().iter().enumerate() {
            let is_checked = !self.debs.is_empty() || package.declares_targets();
            if is_checked && notes.recover(package.targets()).is_some() {
                let mut checked = self.check_alone(id, lists, notes)?;
                if notes
                    .recover(self.check_dependencies(&mut checked, unchecked))
                    .is_none()
                {
                    checked.expected = None;
                }
                all.push(checked);
            }
        }

        let (planned, mut findings) = (targets_after_rebuilds(&all), Vec::new());
        for mut checked in all {
            let stale = checked.stale_targets(&planned, notes);
            checked.findings.extend(stale);
            findings.extend(self.without_excused(checked, notes));
        }
        Ok(findings)
    }

    /// Returns the source tree of a package. If only one tree was given, and none of the .deb files has
    /// that tree's source name, the tree counts for all of them.
    fn tree_of(&self, package: &Package) -> Option<&Tree> {
        let built = |tree: &Tree, package: &Package| tree.source_name() == package.source_name();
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

    fn built_for(&self, id: usize) -> Result<TargetList> {
        match self.debs.get(id) {
            Some(deb) => deb::built_for(&deb.package, &deb.container),
            None => self.set.package(id).targets(),
        }
    }

    /// Makes the checks that need no other package.
    fn check_alone(
        &self,
        id: usize,
        lists: &mut Lists,
        notes: &mut Notes,
    ) -> Result<CheckedPackage<'_>> {
        let (package, deb) = (self.set.package(id), self.debs.get(id));
        let mut checked = CheckedPackage {
            id,
            package,
            deb,
            place: deb.map_or(package.place(), |deb| Place::new(&deb.container.path, None)),
            built_for: self.built_for(id)?,
            expected: None,
            records_options: false,
            wrapper: None,
            findings: Vec::new(),
        };
        if let Some(deb) = deb {
            checked.findings = deb::check(package, &deb.control, &deb.container)?;
        }
        let recorded = match recorded_options(package) {
            Ok(recorded) => recorded,
            Err(problem) => {
                let message = format!(
                    "the {OPTIONS_FIELD} field of {} is not valid: {problem}; \
                     remove the field from debian/control, and let dh_rocm write it",
                    package.name()
                );
                let finding = Code::InvalidOptions.at(checked.place.clone(), message);
                checked.findings.push(finding);
                return Ok(checked);
            }
        };
        let with_nvidia_code =
            deb.filter(|deb| deb.container.may_hold(Vendor::Nvidia) && !is_toolchains_own(package));
        if checked.built_for.is_empty() && with_nvidia_code.is_none() {
            return Ok(checked);
        }

        checked.records_options = recorded.is_some();
        let expected = self.expected_of(&checked, recorded, lists, notes)?;
        let (list, title) = (&expected.required, &expected.title);
        if let Some(deb) = with_nvidia_code
            && !list.of_vendor(Vendor::Nvidia).is_empty()
        {
            let findings = device_code::against(&deb.container, Vendor::Nvidia, list, title);
            checked.findings.extend(findings);
        }
        checked.expected = Some(expected);
        Ok(checked)
    }

    /// Returns the list that a package should have been built for. The suite comes from the first
    /// of these that is available: the package's .changes file, its source tree, and its own
    /// changelog.
    fn expected_of(
        &self,
        checked: &CheckedPackage,
        recorded: Option<Options>,
        lists: &mut Lists,
        notes: &mut Notes,
    ) -> Result<Expected> {
        let tree = self.tree_of(checked.package);
        let upload = checked.deb.and_then(|deb| deb.upload.clone());
        let is_deb_without_changes = checked.deb.is_some() && upload.is_none();
        let suite = &match (upload, tree) {
            (Some(suite), _) => SuiteSource::Named(suite),
            (None, Some(_)) => SuiteSource::TreesChangelog,
            (None, None) => match checked.deb.and_then(Deb::own_suite) {
                Some(suite) => SuiteSource::Named(suite),
                None => SuiteSource::BuildOnThisSystem,
            },
        };
        let mut provenance = Provenance { tree, suite };
        if is_deb_without_changes
            && lists.is_built_for_derivative(provenance, &recorded, &checked.built_for)?
        {
            provenance.suite = &SuiteSource::ThisDerivative;
        }
        lists.expected(provenance, recorded, notes)
    }

    /// Finds out whether the package is a wrapper, and compares it with its GPU libraries as they are now.
    fn check_dependencies(
        &self,
        checked: &mut CheckedPackage,
        unchecked: &mut Vec<String>,
    ) -> Result<()> {
        let (package, name) = (checked.package, checked.package.name());
        if !package.declares_targets() {
            return Ok(());
        }
        let code = match checked.deb {
            None => OwnCode::of_entry(package),
            Some(deb) if deb.has_no_amd_code() => OwnCode::Absent,
            Some(_) => OwnCode::Present,
        };
        let targets_of = |other| Ok(Some(self.built_for(other)?).filter(|it| !it.is_empty()));
        let libraries = self.set.libraries_of(checked.id, targets_of)?;
        if !may_be_wrapper(package, code, &libraries)? {
            let (declared, place) = (&checked.built_for, &checked.place);
            let finding = device_code::narrower(&self.set, checked.id, &libraries, declared, place);
            checked.findings.extend(finding);
            return Ok(());
        }

        let absent = absent_library(package, code, &libraries);
        if checked.deb.is_some() && libraries.is_empty() {
            if absent.is_some() {
                unchecked.push(format!("the GPU libraries that {name} depends on"));
            } else {
                let message = format!(
                    "{name} declares GPU targets, but it has no GPU code and depends on no GPU \
                     library; enable the GPU build, or remove {TARGETS_FIELD}"
                );
                let finding = Code::FieldWithoutDeviceCode.at(checked.place.clone(), message);
                checked.findings.push(finding);
            }
        }
        checked.wrapper = Some(WrapperDependencies { libraries, absent });
        Ok(())
    }

    /// Returns the package's findings that no override excuses.
    fn without_excused(&self, checked: CheckedPackage, notes: &mut Notes) -> Vec<Finding> {
        let mut findings = checked.findings;
        let carried = checked.deb.map(|deb| Overrides::carried_by(&deb.container));
        let carried = carried.and_then(|it| notes.recover(it)).unwrap_or_default();
        let of_tree = self.tree_of(checked.package).map(|tree| &tree.overrides);
        carried.drop_excused(&mut findings, of_tree, checked.package.name());
        // If a kernel directory has lost all its GPU code, one finding is enough.
        if findings.iter().any(|it| it.code == Code::MissingDeviceCode) {
            findings.retain(|it| it.code != Code::FieldWithoutDeviceCode);
        }
        findings
    }
}

/// Returns the targets that a rebuild would give each package, where those are certain. A wrapper's
/// targets depend on those of its libraries, so each round settles one more link of a chain.
fn targets_after_rebuilds(all: &[CheckedPackage]) -> HashMap<usize, TargetList> {
    let mut planned = HashMap::new();
    for _ in all {
        let mut is_settled = true;
        for checked in all.iter().filter(|it| it.records_options) {
            if let Some(expected) = checked
                .expected
                .as_ref()
                .filter(|it| it.uncertainty.is_none())
            {
                let targets = checked.wanted(expected, &planned);
                is_settled &= planned.insert(checked.id, targets.clone()) == Some(targets);
            }
        }
        if is_settled {
            break;
        }
    }
    planned
}

impl CheckedPackage<'_> {
    /// Returns the targets that the package should have once its libraries have the `planned` ones.
    fn wanted(&self, expected: &Expected, planned: &HashMap<usize, TargetList>) -> TargetList {
        let list = expected.required.of_vendor(Vendor::Amd);
        match &self.wrapper {
            Some(it) => it
                .libraries
                .after_rebuilds(|id| planned.get(&id))
                .limit(&list),
            None => list,
        }
    }

    /// Gives `stale-targets` if a rebuild would change the package: a wrapper declares a target
    /// that its GPU library lacks, or the package lacks a target of its list.
    fn stale_targets(
        &self,
        planned: &HashMap<usize, TargetList>,
        notes: &mut Notes,
    ) -> Option<Finding> {
        let (name, source) = (self.package.name(), self.package.source_name());
        let mut lacking = self
            .wrapper
            .iter()
            .flat_map(|it| it.libraries.lacking(&self.built_for));
        if let Some((library, targets)) = lacking.next() {
            let message = format!(
                "{name} declares {targets}, for which its dependency {} has no GPU code; \
                 rebuild source package {source}",
                library.name
            );
            return Some(Code::StaleTargets.at(self.place.clone(), message));
        }

        let expected = self.expected.as_ref()?;
        let missing = unserved(&self.wanted(expected, planned), &self.built_for);
        if missing.is_empty() || self.built_for.is_empty() {
            return None;
        }
        let mut fault = format!("{name} lacks {missing}, which {} has", expected.title);
        let missing = MissingTargets::new(&missing, &self.built_for);
        if let Some(clause) = device_code::needed_features(&missing, "its") {
            fault += &format!("; {clause}");
        }
        if let Some(reason) = self.uncertainty(expected) {
            notes.remark(format!(
                "{}: {fault}; this may be right, because {reason}",
                self.place
            ));
            return None;
        }
        let mut message = format!(
            "{fault}; rebuild source package {source}, or, if the difference is intended, \
             build it with --exclude and dh_rocm"
        );
        // The changelog in a package from stable also says unstable, so the suite may be wrong.
        if self.deb.is_some_and(|deb| deb.upload.is_none()) {
            message += "; if the package is from another suite, pass that suite with --dist";
        }
        Some(Code::StaleTargets.at(self.place.clone(), message))
    }

    /// Returns the reason why the package may rightly lack a target of its list, if there is one.
    fn uncertainty(&self, expected: &Expected) -> Option<String> {
        // dh_rocm records no options for a wrapper if the packaging chose the list by itself.
        let mut dependencies = self.package.dependencies();
        let has_plausible_library = self.records_options
            || self.deb.is_some() && dependencies.any(|it| self.package.may_have_same_source(it));
        match self.wrapper.as_ref().and_then(|it| it.absent.as_ref()) {
            Some(name) if has_plausible_library => Some(format!(
                "its targets depend on those of {name}, which was not given to lint and is not installed"
            )),
            _ => expected.uncertainty.clone(),
        }
    }
}
