//! The steps of all sources, in the order in which they must be taken.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::archive::Archive;
use super::planner;
use super::step::{Action, SourcePlan};
use crate::checks::messages::count;
use crate::diagnostic::{Notes, Result, join, some_of};
use crate::targets::TargetList;

/// Serialised, this is `rebuild --format json`.
#[derive(Debug, serde::Serialize)]
pub struct Plan {
    /// The rebuilds by level, then the sources to check, and then the others.
    pub sources: Vec<SourcePlan>,
}

impl Plan {
    /// `from` is the list that the archive was built with.
    pub fn new(
        archive: &Archive,
        list: &TargetList,
        from: &TargetList,
        notes: &mut Notes,
    ) -> Result<Self> {
        if !archive.without_source.is_empty() {
            notes.warn(format!(
                "the plan leaves out {} whose source is not in these indices ({}); \
                 give the whole Sources of each component",
                count(archive.without_source.len(), "package"),
                some_of(&archive.without_source)
            ));
        }
        let mut steps = planner::steps(archive, list, from)?;

        let rebuilt: HashMap<&str, usize> = steps
            .iter()
            .filter(|step| step.action == Action::Rebuild)
            .map(|step| (archive.sources[step.index].name.as_str(), step.index))
            .collect();
        let below = |&index: &usize| {
            let reached = archive.sources[index]
                .builds
                .values()
                .flat_map(|build| &build.all);
            let sources = reached.filter_map(|id| {
                rebuilt
                    .get(archive.packages.all[*id].source_name())
                    .copied()
            });
            (
                index,
                sources
                    .filter(|other| *other != index)
                    .collect::<BTreeSet<usize>>(),
            )
        };
        let after = rebuilt.values().map(below).collect();
        let names = |indices: &BTreeSet<usize>| {
            indices
                .iter()
                .map(|index| archive.sources[*index].name.clone())
                .collect::<Vec<_>>()
        };
        let (levels, cycles) = levels(&after);
        for cycle in &cycles {
            notes.warn(format!(
                "{} need each other to build, so they share a level; rebuild them twice",
                join(names(cycle), ", ")
            ));
        }
        for (index, level) in levels {
            (steps[index].level, steps[index].after) = (Some(level), names(&after[&index]));
        }
        steps.sort_by_key(|step| (step.action, step.level));
        Ok(Self { sources: steps })
    }

    /// For the formats whose lines cannot say so.
    pub fn note_guesses(&self, notes: &mut Notes) {
        let guesses = self.rebuilds().filter(|step| step.is_guess);
        let names = join(guesses.map(|step| &step.source), " ");
        if !names.is_empty() {
            notes.warn(format!(
                "the plan is a guess for the sources that have no field: {names}; \
                 see whether their rules follow the list"
            ));
        }
    }

    /// Names the sources to check, for the formats that list only rebuilds.
    pub fn note_checks(&self, notes: &mut Notes) {
        let checks = self
            .sources
            .iter()
            .filter(|step| step.action == Action::Check);
        let names: Vec<&String> = checks.map(|step| &step.source).collect();
        if !names.is_empty() {
            notes.warn(format!(
                "this leaves out {} that a person must check ({}); --format text says why",
                count(names.len(), "source"),
                some_of(&names)
            ));
        }
    }

    pub fn rebuilds(&self) -> impl Iterator<Item = &SourcePlan> {
        self.sources
            .iter()
            .filter(|step| step.action == Action::Rebuild)
    }
}

/// For each source, those that it must wait for.
type After = BTreeMap<usize, BTreeSet<usize>>;

/// The level of each source, from 1, and the cycles. The sources of a cycle share a level.
fn levels(after: &After) -> (BTreeMap<usize, usize>, Vec<BTreeSet<usize>>) {
    let mut levels: BTreeMap<usize, usize> = BTreeMap::new();
    let mut cycles = Vec::new();
    let below: BTreeMap<usize, BTreeSet<usize>> = after
        .keys()
        .map(|source| (*source, all_below(*source, after)))
        .collect();
    // A source has more below it than any that it waits for, unless they are in one cycle.
    let mut order: Vec<usize> = after.keys().copied().collect();
    order.sort_by_key(|source| below[source].len());
    for source in order {
        if levels.contains_key(&source) {
            continue;
        }
        let (peers, earlier): (BTreeSet<usize>, BTreeSet<usize>) = below[&source]
            .iter()
            .partition(|other| below[other].contains(&source));
        let level = earlier.iter().map(|other| levels[other]).max().unwrap_or(0) + 1;
        levels.extend(peers.iter().map(|peer| (*peer, level)));
        cycles.extend((peers.len() > 1).then_some(peers));
    }
    (levels, cycles)
}

/// A source, and all that it waits for at any depth.
fn all_below(source: usize, after: &After) -> BTreeSet<usize> {
    let (mut seen, mut pending) = (BTreeSet::from([source]), vec![source]);
    while let Some(next) = pending.pop() {
        pending.extend(after[&next].iter().filter(|other| seen.insert(**other)));
    }
    seen
}
