//! What each source needs, by its fields and its recorded options.

use std::collections::HashMap;

use super::archive::{Archive, Source};
use super::step::{Action, SourcePlan};
use crate::checks::targets::{outside, sorted, unserved};
use crate::checks::verify::{OwnCode, absent_library, may_be_wrapper, recorded_options, replay};
use crate::debian::package::OPTIONS_FIELD;
use crate::diagnostic::Result;
use crate::query::Options;
use crate::query::gpu_libraries::{Dependant, GpuLibraries};
use crate::targets::{TargetList, Vendor};

struct Planner<'a> {
    archive: &'a Archive,
    list: &'a TargetList,
    from: &'a TargetList,
    /// The targets of each package with the field, once the plan is carried out.
    planned: HashMap<usize, TargetList>,
    /// For each package that records `--reduce`, the GPU libraries that its source is built against.
    built_against: HashMap<usize, GpuLibraries>,
    today: HashMap<usize, Today>,
}

/// What is known of a package with the field before anything is rebuilt.
struct Today {
    /// Whether its field is all that its options make of the old list.
    has_whole_list: bool,
    /// The GPU libraries of a wrapper. Any other package has none here.
    wrapped: GpuLibraries,
    /// A dependency of a wrapper that may be a GPU library, and that is not in the indices.
    absent_library: Option<String>,
}

/// What one package needs.
struct Need {
    action: Action,
    reason: String,
    /// What it would declare after a rebuild.
    targets: TargetList,
}

/// A step for each source, in the archive's order. `from` is the list that it was built with.
pub fn steps(archive: &Archive, list: &TargetList, from: &TargetList) -> Result<Vec<SourcePlan>> {
    let mut planner = Planner {
        archive,
        list: &list.of_vendor(Vendor::Amd),
        from: &from.of_vendor(Vendor::Amd),
        planned: HashMap::new(),
        built_against: HashMap::new(),
        today: HashMap::new(),
    };
    planner.survey()?;
    planner.settle()?;
    (0..archive.sources.len())
        .map(|index| planner.step(index))
        .collect()
}

impl<'a> Planner<'a> {
    /// The packages with the field, each with its source.
    fn declaring(&self) -> Vec<(&'a Source, usize)> {
        let of_source = |source: &'a Source| source.declaring.iter().map(move |id| (source, *id));
        self.archive.sources.iter().flat_map(of_source).collect()
    }

    fn survey(&mut self) -> Result<()> {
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
            let before = self.under(options.as_ref(), self.from, id);
            let has_whole_list = before.is_ok_and(|before| agree(&self.planned[&id], &before));
            // A field that was never narrowed gives no sign that its package is a wrapper.
            let code = match OwnCode::of_entry(package) {
                OwnCode::Unknown if has_whole_list => OwnCode::Present,
                code => code,
            };
            let libraries = GpuLibraries::find(
                packages,
                Dependant::Binary(id),
                package.architecture(),
                |other| packages.all[other].declared_targets(),
            )?;
            let mut today = Today {
                has_whole_list,
                wrapped: GpuLibraries::default(),
                absent_library: None,
            };
            if may_be_wrapper(package, code, &libraries)? {
                today.absent_library = absent_library(package, code, &libraries);
                today.wrapped = libraries;
            }
            self.today.insert(id, today);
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
            // A source that build-depends on its own packages could otherwise never gain a target.
            if packages.all[other].source_name() == source.name {
                return Ok(None);
            }
            packages.all[other].declared_targets()
        })
    }

    /// A recorded `--reduce` looks at what is planned for other packages, so the plan is worked
    /// over until it holds still. Each round settles at least one more link of a chain.
    fn settle(&mut self) -> Result<()> {
        let mut all = self.declaring();
        all.sort_by_key(|(source, _)| source.builds.values().map(|build| build.all.len()).max());
        for _ in 0..=all.len() {
            let mut is_still = true;
            for &(source, id) in &all {
                let targets = self.need(source, id)?.targets;
                is_still &= self.planned.insert(id, targets.clone()) == Some(targets);
            }
            if is_still {
                break;
            }
        }
        Ok(())
    }

    fn step(&self, index: usize) -> Result<SourcePlan> {
        let source = &self.archive.sources[index];
        let (mut verdicts, mut changing, mut changes) = (Vec::new(), Vec::new(), Vec::new());
        for &id in &source.declaring {
            let need = self.need(source, id)?;
            if need.action == Action::Rebuild {
                changing.push(id);
                changes.push((self.archive.packages.all[id].targets()?, need.targets));
            }
            verdicts.push((need.action, need.reason));
        }
        let (action, reason) = verdicts
            .into_iter()
            .min_by_key(|(action, _)| *action)
            .unwrap_or_else(|| {
                let (action, reason) = self.without_field(source);
                changes.extend(
                    (action == Action::Rebuild).then(|| (self.from.clone(), self.list.clone())),
                );
                (action, reason.to_owned())
            });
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
            is_guess: source.declaring.is_empty(),
            index,
            changing,
        })
    }

    fn without_field(&self, source: &Source) -> (Action, &'static str) {
        if !source.uses_list_tool {
            (
                Action::Check,
                "it has no field, and takes its targets from elsewhere",
            )
        } else if agree(self.from, self.list) {
            (
                Action::None,
                "it has no field, and the list has not changed",
            )
        } else if source.builds.is_empty() {
            (Action::Check, "it has no HIP build in these indices")
        } else {
            (Action::Rebuild, "it has no field, and the list has changed")
        }
    }

    fn need(&self, source: &Source, id: usize) -> Result<Need> {
        let package = &self.archive.packages.all[id];
        let (name, declared) = (package.name(), package.targets()?);
        let unchanged = |action, reason| {
            Ok(Need {
                action,
                reason,
                targets: declared.clone(),
            })
        };
        let options_fail = |problem| {
            unchanged(
                Action::Check,
                format!("the options that {name} was built with give an error: {problem}"),
            )
        };
        let options = match recorded_options(package) {
            Ok(options) => options,
            Err(problem) => return options_fail(problem),
        };
        let whole = match self.under(options.as_ref(), self.list, id) {
            Ok(whole) => whole,
            Err(error) => return options_fail(error.to_string()),
        };
        let today = &self.today[&id];
        let wrapped = today
            .wrapped
            .after_rebuilds(|other| self.planned.get(&other));
        let wanted = wrapped.limit(&whole);
        if agree(&declared, &wanted) {
            let under = match package.value(OPTIONS_FIELD) {
                "" | "none" => String::new(),
                recorded => format!(", under {recorded}"),
            };
            return unchanged(
                Action::None,
                format!("its fields agree with the list{under}"),
            );
        }
        // The addon only checks a build. Recorded options show that the build follows the list.
        let follows_list = source.uses_list_tool || source.uses_addon && options.is_some();
        let reason = match &today.absent_library {
            _ if !follows_list => {
                format!("{name} has {declared}, and takes its targets from elsewhere")
            }
            _ if wanted.is_empty() => {
                format!("{name} depends on libraries that have no target in common")
            }
            None if options.is_none() && !today.has_whole_list => {
                format!(
                    "{name} has {declared}, which is neither the old list nor the new, \
                     and records no options"
                )
            }
            Some(absent) if !today.has_whole_list => {
                format!(
                    "the targets of {name} follow those of {absent}, which is not in these indices"
                )
            }
            _ => {
                return Ok(Need {
                    action: Action::Rebuild,
                    reason: format!("the field of {name} is behind the list"),
                    targets: wanted,
                });
            }
        };
        unchanged(Action::Check, reason)
    }

    /// The targets that the build of a package gets from `list`, once its build dependencies are rebuilt.
    fn under(&self, options: Option<&Options>, list: &TargetList, id: usize) -> Result<TargetList> {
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

/// A generic target agrees with any of its members.
fn agree(declared: &TargetList, list: &TargetList) -> bool {
    unserved(list, declared).is_empty() && outside(declared, list).is_empty()
}
