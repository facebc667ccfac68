//! The conditionals of a makefile, and a few ways of deciding them that between them take every
//! branch. Conditions depend on the build, so they are never evaluated.

use std::collections::HashSet;

use indexmap::IndexSet;

/// The most scenarios that are made for branches that the first ones miss.
const EXTRA_SCENARIOS: usize = 48;

/// The most of those branches that one scenario tries to take in.
const ATTEMPTS: usize = 1000;

/// A branch is known by its position. `None` is the top of the file.
pub type BranchId = Option<usize>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Branch {
    parent: BranchId,
    condition: usize,
    holds: bool,
}

#[derive(Debug, Default)]
pub struct Branches {
    conditions: IndexSet<String>,
    all: IndexSet<Branch>,
}

/// One way of deciding every condition of the file: each holds, or does not.
pub struct Scenario {
    is_taken: Vec<bool>,
    /// What the unknown condition of an `$(if)` is taken to be.
    pub assumption: bool,
}

impl Scenario {
    pub fn takes(&self, branch: BranchId) -> bool {
        branch.is_none_or(|id| self.is_taken[id])
    }
}

impl Branches {
    /// The branch of `parent` in which `condition` holds, or does not. Conditions with the same
    /// text are one condition.
    pub fn child(&mut self, parent: BranchId, condition: &str, holds: bool) -> BranchId {
        let (condition, _) = self.conditions.insert_full(condition.to_owned());
        Some(
            self.all
                .insert_full(Branch {
                    parent,
                    condition,
                    holds,
                })
                .0,
        )
    }

    /// The conditions that lead to a branch, the innermost first.
    pub fn conditions_of(&self, branch: BranchId) -> impl Iterator<Item = &str> {
        self.path(branch)
            .map(|branch| self.conditions[branch.condition].as_str())
    }

    /// Whether the branch is taken only if a word is among `DEB_BUILD_PROFILES` or `DEB_BUILD_OPTIONS`.
    pub fn needs_profile(&self, branch: BranchId) -> bool {
        self.path(branch).any(|branch| {
            let condition = &self.conditions[branch.condition];
            let tests_for_nothing = condition.starts_with("eq(,") || condition.ends_with(",)");
            let is_profile =
                condition.contains("DEB_BUILD_PROFILES") || condition.contains("DEB_BUILD_OPTIONS");
            is_profile && branch.holds != tests_for_nothing
        })
    }

    /// The scenarios, and a branch that none of them takes because there would be too many.
    ///
    /// The first ones give any two conditions all four pairs of values, by the bits of their
    /// numbers. Each further one takes in as many deeper branches as agree with each other.
    pub fn scenarios(&self) -> (Vec<Scenario>, BranchId) {
        let count = self.conditions.len();
        let bits = count.next_power_of_two().trailing_zeros();
        let mut scenarios = Vec::new();
        for bit in (0..=bits).rev() {
            for assumption in [true, false] {
                let values = (0..count).map(|number| (number >> bit & 1 == 0) == assumption);
                scenarios.push(self.scenario(&values.collect::<Vec<_>>(), assumption));
            }
        }

        let mut missed: Vec<usize> = (0..self.all.len()).collect();
        missed.retain(|&id| !scenarios.iter().any(|scenario| scenario.takes(Some(id))));
        for _ in 0..EXTRA_SCENARIOS {
            let Some(&first) = missed.first() else {
                break;
            };
            let mut values = vec![None; count];
            for &id in missed.iter().take(ATTEMPTS) {
                let agrees = |b: &Branch| values[b.condition].is_none_or(|holds| holds == b.holds);
                if self.path(Some(id)).all(agrees) {
                    self.path(Some(id))
                        .for_each(|b| values[b.condition] = Some(b.holds));
                }
            }
            let values: Vec<bool> = values.into_iter().map(Option::unwrap_or_default).collect();
            let scenario = self.scenario(&values, true);
            // If even the first is not taken, its conditions contradict each other.
            missed.retain(|&id| id != first && !scenario.takes(Some(id)));
            scenarios.push(scenario);
        }
        (scenarios, missed.first().copied())
    }

    fn scenario(&self, values: &[bool], assumption: bool) -> Scenario {
        let mut scenario = Scenario {
            is_taken: Vec::with_capacity(self.all.len()),
            assumption,
        };
        // Of `eq($(B),cmake)` and `eq($(B),make)`, only the first may hold.
        let mut decided = HashSet::new();
        let mut is_possible = |condition: &str| {
            subject_of(condition).is_none_or(|subject| decided.insert(subject.to_owned()))
        };
        let values: Vec<bool> = self
            .conditions
            .iter()
            .zip(values)
            .map(|(condition, holds)| *holds && is_possible(condition))
            .collect();
        for branch in &self.all {
            let is_taken =
                scenario.takes(branch.parent) && values[branch.condition] == branch.holds;
            scenario.is_taken.push(is_taken);
        }
        scenario
    }

    fn path(&self, branch: BranchId) -> impl Iterator<Item = &Branch> {
        let get = |id: BranchId| self.all.get_index(id?);
        std::iter::successors(get(branch), move |branch| get(branch.parent))
    }
}

/// What a condition compares with a plain word, if it does.
fn subject_of(condition: &str) -> Option<&str> {
    let arguments = condition.strip_prefix("eq(")?.strip_suffix(')')?;
    let sides = [
        arguments.rsplit_once(','),
        arguments
            .split_once(',')
            .map(|(word, subject)| (subject, word)),
    ];
    let (subject, _) = sides
        .into_iter()
        .flatten()
        .find(|(_, word)| !word.contains(['$', ')']))?;
    Some(subject)
}
