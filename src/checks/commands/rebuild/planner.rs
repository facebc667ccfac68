//! Chooses the action for each source package, from the targets fields and the options fields of its
//! binary packages. A binary package's *id* is its position in `Packages::all`.

use std::collections::HashMap;

use super::archive::{Archive, Source};
use super::step::{Action, SourcePlan};
use crate::checks::targets::{outside, sorted, unserved};
use crate::checks::verify::{OwnCode, absent_library, may_be_wrapper, recorded_options, replay};
use crate::debian::package::OPTIONS_FIELD;
use crate::diagnostic::{Result, join};
use crate::query::Options;
use crate::query::gpu_libraries::{Dependant, GpuLibraries};
use crate::targets::{TargetList, Vendor};

struct Planner<'a> {
    archive: &'a Archive,
    new_list: &'a TargetList,
    /// The list that the archive was built with.
    old_list: &'a TargetList,
    /// The targets that each package with the targets field will declare after the rebuilds.
    planned: HashMap<usize, TargetList>,
    /// For each package that records `--reduce`, the GPU libraries that its source package is built against.
    built_against: HashMap<usize, GpuLibraries>,
    /// The state of each package that has the targets field.
    current: HashMap<usize, CurrentState>,
}

/// What is known of a package with the targets field before anything is rebuilt.
struct CurrentState {
    /// True if the targets field agrees with the old list, filtered by the recorded options.
    agrees_with_old_list: bool,
    /// The GPU libraries of a wrapper. Any other package has none here.
    wrapped: GpuLibraries,
    /// A dependency of a wrapper that may be a GPU library, and that is not in the indices.
    absent_library: Option<String>,
}

/// The action for one binary package.
struct PackagePlan {
    action: Action,
    reason: String,
    /// The targets that the package will declare after the rebuilds.
    targets: TargetList,
}

/// Returns a plan for each source package, in the order of `archive.sources`. No levels are set yet.
pub fn plan_sources(
    archive: &Archive,
    new_list: &TargetList,
    old_list: &TargetList,
) -> Result<Vec<SourcePlan>> {
    let mut planner = Planner {
        archive,
        new_list: &new_list.of_vendor(Vendor::Amd),
        old_list: &old_list.of_vendor(Vendor::Amd),
        planned: HashMap::new(),
        built_against: HashMap::new(),
        current: HashMap::new(),
    };
    planner.read_current_state()?;
    planner.predict_targets()?;
    (0..archive.sources.len())
        .map(|index| planner.plan_source(index))
        .collect()
}

impl<'a> Planner<'a> {
    /// Returns the id of each package that has the targets field, with that package's source package.
    fn declaring(&self) -> Vec<(&'a Source, usize)> {
        let of_source = |source: &'a Source| source.declaring.iter().map(move |id| (source, *id));
        self.archive.sources.iter().flat_map(of_source).collect()
    }

    /// Fills `current` and `built_against`, and starts `planned` with the targets that are declared now.
    fn read_current_state(&mut self) -> Result<()> {
        let packages = &self.archive.packages;
        for (_, id) in self.declaring() {
            self.planned.insert(id, packages.all[id].targets()?);
        }
        for (source, id) in self.declaring() {
            let package = &packages.all[id];
            let options = recorded_options(package).unwrap_or_default();
            if options.as_ref().is_some_and(|it| it.filters.reduce) {
                self.built_against
                    .insert(id, self.build_libraries(source, id)?);
            }
            let before = self.targets_of_build(options.as_ref(), self.old_list, id);
            let agrees_with_old_list =
                before.is_ok_and(|before| agree(&self.planned[&id], &before));
            // A field that was never narrowed gives no sign that its package is a wrapper.
            let code = match OwnCode::of_entry(package) {
                OwnCode::Unknown if agrees_with_old_list => OwnCode::Present,
                code => code,
            };
            let libraries = GpuLibraries::find(
                packages,
                Dependant::Binary(id),
                package.architecture(),
                |other| packages.all[other].declared_targets(),
            )?;
            let mut current = CurrentState {
                agrees_with_old_list,
                wrapped: GpuLibraries::default(),
                absent_library: None,
            };
            if may_be_wrapper(package, code, &libraries)? {
                current.absent_library = absent_library(package, code, &libraries);
                current.wrapped = libraries;
            }
            self.current.insert(id, current);
        }
        Ok(())
    }

    /// Returns the GPU libraries that `--reduce` finds when the package `id` of `source` is built.
    fn build_libraries(&self, source: &Source, id: usize) -> Result<GpuLibraries> {
        let packages = &self.archive.packages;
        let own = source.builds.get(packages.all[id].architecture());
        let Some(build) = own.or(source.builds.values().next()) else {
            return Ok(GpuLibraries::default());
        };
        let dependant = Dependant::Source(&source.name, &build.direct);
        GpuLibraries::find(packages, dependant, &build.builder, |other| {
            packages.all[other].declared_targets()
        })
    }

    /// Fills `planned`. The targets of a wrapper, or of a package that records `--reduce`, depend on the
    /// planned targets of other packages. So this function repeats until nothing changes. Each round gets
    /// at least one more package of a chain right.
    fn predict_targets(&mut self) -> Result<()> {
        let mut all = self.declaring();
        // Libraries have fewer build dependencies than their users, so this order saves rounds.
        all.sort_by_key(|(source, _)| source.builds.values().map(|build| build.all.len()).max());
        for _ in 0..=all.len() {
            let mut is_unchanged = true;
            for &(source, id) in &all {
                let targets = self.plan_package(source, id)?.targets;
                is_unchanged &= self.planned.insert(id, targets.clone()) == Some(targets);
            }
            if is_unchanged {
                break;
            }
        }
        Ok(())
    }

    fn plan_source(&self, index: usize) -> Result<SourcePlan> {
        let source = &self.archive.sources[index];
        let (mut verdicts, mut changing) = (Vec::new(), Vec::new());
        // Each change is a pair of the targets before and after a rebuild.
        let mut changes = Vec::new();
        for &id in &source.declaring {
            let plan = self.plan_package(source, id)?;
            if plan.action == Action::Rebuild {
                changing.push(id);
                changes.push((self.archive.packages.all[id].targets()?, plan.targets));
            }
            verdicts.push((plan.action, plan.reason));
        }
        let (action, reason) = verdicts
            .into_iter()
            .min_by_key(|(action, _)| *action)
            .unwrap_or_else(|| self.guess_without_field(source));
        let is_guess = source.declaring.is_empty();
        if is_guess && action == Action::Rebuild {
            changes.push((self.old_list.clone(), self.new_list.clone()));
        }
        let gather = |part: fn(&TargetList, &TargetList) -> TargetList| {
            let parts: Vec<TargetList> = changes.iter().map(|(old, new)| part(old, new)).collect();
            sorted(&parts.iter().flatten().cloned().collect::<TargetList>())
        };
        Ok(SourcePlan {
            source: source.name.clone(),
            version: source.version.clone(),
            action,
            level: None,
            after: Vec::new(),
            adds: gather(|old, new| unserved(new, old)),
            drops: gather(outside),
            architectures: source.builds.keys().cloned().collect(),
            reason,
            is_guess,
            index,
            changing,
        })
    }

    /// Chooses the action for a source package none of whose binary packages has the targets field.
    fn guess_without_field(&self, source: &Source) -> (Action, String) {
        let (action, reason) = if !source.uses_list_tool {
            (
                Action::Check,
                "neither rocm-target-archs nor pkg-rocm-tools is a build dependency; \
                 look in debian/rules to see whether GPU code is built, and for which targets",
            )
        } else if agree(self.old_list, self.new_list) {
            (Action::None, "the list has not changed")
        } else if source.builds.is_empty() {
            (
                Action::Check,
                "these indices show no build that uses HIP; \
                 give the Packages index of an architecture that has such a build",
            )
        } else {
            (Action::Rebuild, "the list has changed")
        };
        (
            action,
            format!("no binary package declares targets, and {reason}"),
        )
    }

    /// Chooses the action for a binary package that has the targets field.
    fn plan_package(&self, source: &Source, id: usize) -> Result<PackagePlan> {
        let package = &self.archive.packages.all[id];
        let (name, declared) = (package.name(), package.targets()?);
        let recorded = package.value(OPTIONS_FIELD);
        let (action, reason, targets) = match self.targets_after_rebuild(id) {
            Err(problem) => {
                let reason = format!(
                    "{name} was built with the options '{recorded}', which now give an error \
                     ({problem}); correct the options in debian/rules"
                );
                (Action::Check, reason, declared)
            }
            Ok(wanted) if agree(&declared, &wanted) => {
                let options = match recorded {
                    "" | "none" => String::new(),
                    _ => format!(" for the options '{recorded}'"),
                };
                let reason = format!("the declared targets are up to date{options}");
                (Action::None, reason, declared)
            }
            Ok(wanted) => match self.reason_to_check(source, id, &declared, &wanted) {
                Some(reason) => (Action::Check, reason, declared),
                None => {
                    let reason = format!("the targets that {name} declares are out of date");
                    (Action::Rebuild, reason, wanted)
                }
            },
        };
        Ok(PackagePlan {
            action,
            reason,
            targets,
        })
    }

    /// Returns the targets that a package would declare if it were rebuilt with the new list. The error
    /// says what is wrong with the package's recorded options.
    fn targets_after_rebuild(&self, id: usize) -> std::result::Result<TargetList, String> {
        let options = recorded_options(&self.archive.packages.all[id])?;
        let built = self.targets_of_build(options.as_ref(), self.new_list, id);
        let built = built.map_err(|error| error.to_string())?;
        let wrapped = &self.current[&id].wrapped;
        Ok(wrapped
            .after_rebuilds(|other| self.planned.get(&other))
            .limit(&built))
    }

    /// Says why a rebuild may not change a package's targets from `declared` to `wanted`. Returns `None`
    /// if a rebuild is all that the package needs.
    fn reason_to_check(
        &self,
        source: &Source,
        id: usize,
        declared: &TargetList,
        wanted: &TargetList,
    ) -> Option<String> {
        let (package, current) = (&self.archive.packages.all[id], &self.current[&id]);
        let name = package.name();
        let records_options = !package.value(OPTIONS_FIELD).is_empty();
        // The addon only checks a build. dh_rocm records options only if the packaging chose a list.
        let uses_list = source.uses_list_tool || source.uses_addon && records_options;
        if !uses_list {
            Some(format!(
                "{name} declares {declared}, and nothing shows that a rebuild would use the new list; \
                 update the targets in debian/rules, or convert the source package with \
                 'rocm-target-archs lint --fix'"
            ))
        } else if wanted.is_empty() && current.wrapped.is_empty() {
            Some(format!(
                "{name} would be built for no AMD target; \
                 add an AMD target to the list, or correct the options in debian/rules"
            ))
        } else if wanted.is_empty() {
            Some(format!(
                "{name} has no GPU code of its own, and the GPU libraries that it depends on would \
                 share no target with the list; look at the targets of {}",
                join(
                    current.wrapped.with_flavours().iter().map(|it| &it.name),
                    ", "
                )
            ))
        } else if current.agrees_with_old_list {
            None
        } else if let Some(absent) = &current.absent_library {
            Some(format!(
                "the targets of {name} may depend on the targets of {absent}, which is not in these \
                 indices; give the Packages index that has {absent}"
            ))
        } else if !records_options {
            Some(format!(
                "{name} declares {declared}, which is neither the old list nor the new list, and \
                 records no options that explain the difference; give the list that {name} was built \
                 with as --from, or look in debian/rules for what changes the list"
            ))
        } else {
            None
        }
    }

    /// Returns the targets that a build with `options` gets from `list`, after the rebuilds of the build
    /// dependencies of the package `id`.
    fn targets_of_build(
        &self,
        options: Option<&Options>,
        list: &TargetList,
        id: usize,
    ) -> Result<TargetList> {
        let Some(options) = options else {
            return Ok(list.clone());
        };
        let libraries = self.built_against.get(&id).map_or(Vec::new(), |libraries| {
            libraries
                .after_rebuilds(|other| self.planned.get(&other))
                .with_flavours()
        });
        Ok(replay(options, list, &libraries)?.of_vendor(Vendor::Amd))
    }
}

/// True if `declared` serves every target of `list`, and has no target that is wholly outside `list`.
/// So gfx11-generic agrees with a list that has only gfx1100.
fn agree(declared: &TargetList, list: &TargetList) -> bool {
    unserved(list, declared).is_empty() && outside(declared, list).is_empty()
}
