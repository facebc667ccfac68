//! Puts the rebuilds in order, so that each source package is built after the libraries that it needs.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::archive::Archive;
use super::planner;
use super::step::{Action, SourcePlan};
use crate::checks::messages::count;
use crate::diagnostic::{Notes, Result, join};
use crate::targets::TargetList;

/// Serialised, this is `rebuild --format json`.
#[derive(Debug, serde::Serialize)]
pub struct Plan {
    /// The rebuilds by level, then the source packages to check, and then the others.
    pub sources: Vec<SourcePlan>,
}

impl Plan {
    /// `old_list` is the list that the archive was built with.
    pub fn new(
        archive: &Archive,
        new_list: &TargetList,
        old_list: &TargetList,
        notes: &mut Notes,
    ) -> Result<Self> {
        if !archive.without_source.is_empty() {
            notes.warn(format!(
                "the plan leaves out {} whose source package is not in these indices ({}); \
                 give the Sources index that goes with each Packages index",
                count(archive.without_source.len(), "binary package"),
                join(&archive.without_source, ", ")
            ));
        }
        let mut steps = planner::plan_sources(archive, new_list, old_list)?;

        let after = prerequisites(archive, &steps);
        let names = |indices: &BTreeSet<usize>| {
            indices
                .iter()
                .map(|index| archive.sources[*index].name.clone())
                .collect::<Vec<_>>()
        };
        let (levels, cycles) = levels(&after);
        for cycle in &cycles {
            notes.warn(format!(
                "the source packages {} need each other to build, so they share a level; \
                 rebuild each of them twice",
                join(names(cycle), ", ")
            ));
        }
        for (index, level) in levels {
            (steps[index].level, steps[index].after) = (Some(level), names(&after[&index]));
        }
        steps.sort_by_key(|step| (step.action, step.level));
        Ok(Self { sources: steps })
    }

    /// Warns of the rebuilds that are guesses. Only the text format marks those in its own lines.
    pub fn note_guesses(&self, notes: &mut Notes) {
        let guesses = self.rebuilds().filter(|step| step.is_guess);
        let names = join(guesses.map(|step| &step.source), ", ");
        if !names.is_empty() {
            notes.warn(format!(
                "the plan is a guess for the source packages that declare no targets ({names}); \
                 check that debian/rules passes the suite's list to each of those builds"
            ));
        }
    }

    /// Warns of the source packages to check, for the formats that list only rebuilds.
    pub fn note_checks(&self, notes: &mut Notes) {
        let checks = self
            .sources
            .iter()
            .filter(|step| step.action == Action::Check);
        let names: Vec<&String> = checks.map(|step| &step.source).collect();
        if !names.is_empty() {
            notes.warn(format!(
                "this format leaves out {} that you must check ({}); \
                 use --format text to see the reasons",
                count(names.len(), "source package"),
                join(&names, ", ")
            ));
        }
    }

    pub fn rebuilds(&self) -> impl Iterator<Item = &SourcePlan> {
        self.sources
            .iter()
            .filter(|step| step.action == Action::Rebuild)
    }
}

/// For each rebuild, the rebuilds that must come first. All are positions in `Archive::sources`.
type Prerequisites = BTreeMap<usize, BTreeSet<usize>>;

/// A rebuild must wait for every other rebuild whose binary packages are installed for its build.
fn prerequisites(archive: &Archive, steps: &[SourcePlan]) -> Prerequisites {
    let rebuilt: HashMap<&str, usize> = steps
        .iter()
        .filter(|step| step.action == Action::Rebuild)
        .map(|step| (step.source.as_str(), step.index))
        .collect();
    let of_source = |index: usize| {
        let builds = archive.sources[index].builds.values();
        builds
            .flat_map(|build| &build.all)
            .filter_map(|id| {
                rebuilt
                    .get(archive.packages.all[*id].source_name())
                    .copied()
            })
            .filter(|other| *other != index)
            .collect()
    };
    rebuilt
        .values()
        .map(|index| (*index, of_source(*index)))
        .collect()
}

/// Returns the level of each rebuild, from 1, and the cycles. The members of a cycle share a level.
fn levels(after: &Prerequisites) -> (BTreeMap<usize, usize>, Vec<BTreeSet<usize>>) {
    let mut levels: BTreeMap<usize, usize> = BTreeMap::new();
    let mut cycles = Vec::new();
    let needed: BTreeMap<usize, BTreeSet<usize>> = after
        .keys()
        .map(|source| (*source, with_all_prerequisites(*source, after)))
        .collect();
    // Outside a cycle, a source package needs more rebuilds than any of its prerequisites does. So
    // this order gives the prerequisites their levels first.
    let mut order: Vec<usize> = after.keys().copied().collect();
    order.sort_by_key(|source| needed[source].len());
    for source in order {
        if levels.contains_key(&source) {
            continue;
        }
        let (cycle, earlier): (BTreeSet<usize>, BTreeSet<usize>) = needed[&source]
            .iter()
            .partition(|other| needed[other].contains(&source));
        let level = earlier.iter().map(|other| levels[other]).max().unwrap_or(0) + 1;
        levels.extend(cycle.iter().map(|member| (*member, level)));
        if cycle.len() > 1 {
            cycles.push(cycle);
        }
    }
    (levels, cycles)
}

/// Returns `source` and its prerequisites at any depth.
fn with_all_prerequisites(source: usize, after: &Prerequisites) -> BTreeSet<usize> {
    let (mut seen, mut pending) = (BTreeSet::from([source]), vec![source]);
    while let Some(next) = pending.pop() {
        pending.extend(after[&next].iter().filter(|other| seen.insert(**other)));
    }
    seen
}
