//! The query: finds the base list, applies the filters, and says what they did.

use std::path::Path;

use super::base_list::BaseList;
use super::distribution::Distributions;
use super::dropped::{Dropped, sentences};
use super::filter::Filtered;
use super::list_source::{ListSource, ListVariables};
use super::options::{Filters, Options};
use super::reduce::{Build, Reduction};
use super::{mistakes, suite};
use crate::debian::package::TARGETS_FIELD;
use crate::diagnostic::{Error, Notes, Result};
use crate::machine::Card;
use crate::targets::{Devices, TargetList};

/// Everything that a query needs to know about the environment variables and the system.
#[derive(Clone, Debug)]
pub struct Environment {
    pub list_variables: ListVariables,
    pub distributions: Distributions,
    pub build: Build,
    /// This machine's GPUs, if the options ask for them.
    pub cards: Vec<Card>,
}

#[derive(Clone)]
pub struct Query<'a> {
    pub options: &'a Options,
    pub environment: &'a Environment,
    pub source: ListSource,
    /// A directory of the source tree. The empty path is the current directory.
    pub tree: &'a Path,
    /// True if `--reduce` may go on when a build dependency is not installed.
    pub allows_unmet: bool,
}

/// The result of a query. `--format json` prints this struct.
#[derive(Debug, Default, serde::Serialize)]
pub struct Answer {
    /// The option, variable or suite that gave the base list.
    pub origin: String,
    /// The filtered list, which is never empty.
    pub targets: TargetList,
    pub dropped: Vec<Dropped>,
    /// The targets that are there only because of `--add`.
    #[serde(skip)]
    pub added: TargetList,
    /// A message that names the missing build dependency, if `--reduce` had to do without one.
    #[serde(skip)]
    pub unmet: Option<String>,
}

impl<'a> Query<'a> {
    pub fn new(options: &'a Options, environment: &'a Environment) -> Self {
        Self {
            options,
            environment,
            source: ListSource::new(options, &environment.list_variables),
            tree: Path::new(""),
            allows_unmet: false,
        }
    }

    pub fn answer(&self, notes: &mut Notes) -> Result<Answer> {
        self.filter(&self.base_list(notes)?, notes)
    }

    pub fn base_list(&self, notes: &mut Notes) -> Result<BaseList> {
        match &self.source {
            ListSource::Text(origin, text) => BaseList::from_text(origin, text),
            ListSource::File(origin, input) => BaseList::from_file(origin, input),
            ListSource::Native(index) => {
                BaseList::from_cards(&self.environment.cards, *index, notes)
            }
            ListSource::Suite => self.distribution_list(notes),
        }
    }

    /// Returns the suite's list, even if an option or a variable gives another list.
    pub fn distribution_list(&self, notes: &mut Notes) -> Result<BaseList> {
        let suite = suite::named(self.options.dist.as_ref(), self.tree)?;
        suite::list_for_build(&self.environment.distributions, suite.as_ref(), notes)
    }

    /// Returns the filters that are in effect.
    pub fn filters(&self) -> Filters {
        self.source.in_effect(&self.options.filters)
    }

    /// Applies the filters to `base`, and notes what the user should know about the changes.
    pub fn filter(&self, base: &BaseList, notes: &mut Notes) -> Result<Answer> {
        let (filters, is_from_environment) = (self.filters(), self.source.is_from_environment());
        if self.options.explain {
            self.explain_base_list(base, &filters, notes);
        }
        mistakes::refuse(&filters, &base.targets, is_from_environment)?;
        mistakes::generic_beside_rocprim(&filters, self.tree)?;
        if !is_from_environment {
            mistakes::only_unlisted_targets(&filters, base)?;
        }
        warn_of_unknown_names(&base.targets, &filters, notes);

        let reduction = if filters.reduce {
            self.reduction(notes)?
        } else {
            Reduction::default()
        };
        let negative = |problem| Error::Negative(format!("{}: {problem}", base.title));
        let filtered = match filters.apply(&base.targets, &reduction.libraries) {
            Err(Error::Negative(problem)) => Err(negative(problem)),
            result => result,
        }?;
        let base_devices = Devices::of(&base.targets);
        let added = filtered
            .targets
            .filtered(|target| !base_devices.meets(target));
        // A user who names their own GPUs has no use for a build with only the package's added targets.
        if is_from_environment && added == filtered.targets {
            let reasons = sentences(&filtered.dropped).join("; ");
            return Err(negative(format!(
                "the filters remove every target of this list, and the targets from --add do not count: \
                 {reasons}; put other targets in the list, or loosen the filters"
            )));
        }
        self.note_changes(&filtered, &filters, notes);
        Ok(Answer {
            origin: base.origin.clone(),
            targets: filtered.targets,
            dropped: filtered.dropped,
            added,
            unmet: reduction.unmet,
        })
    }

    fn reduction(&self, notes: &mut Notes) -> Result<Reduction> {
        let reduction = self.environment.build.reduction(self.tree)?;
        if let Some(unmet) = &reduction.unmet
            && !self.allows_unmet
        {
            return Err(Error::Negative(format!(
                "{unmet}; install the build dependencies, because --reduce reads their targets"
            )));
        }
        for name in &reduction.undeclared {
            notes.remark(format!(
                "--reduce cannot take {name} into account: \
                 that package uses the HIP runtime, but has no {TARGETS_FIELD} field"
            ));
        }
        Ok(reduction)
    }

    fn explain_base_list(&self, base: &BaseList, in_effect: &Filters, notes: &mut Notes) {
        notes.remark(format!("list from {}: {}", base.origin, base.targets));
        let given = &self.options.filters;
        for (option, is_off) in [
            ("--add", given.add != in_effect.add),
            ("--reduce", given.reduce != in_effect.reduce),
            ("--generic", given.generic.len() != in_effect.generic.len()),
        ] {
            if is_off {
                notes.remark(format!(
                    "{option} is ignored, because the list comes from {}",
                    base.origin
                ));
            }
        }
        for target in in_effect.added() {
            if !base.targets.contains(target) {
                notes.remark(format!("--add adds {target}"));
            }
        }
    }

    fn note_changes(&self, filtered: &Filtered, filters: &Filters, notes: &mut Notes) {
        let explain = self.options.explain;
        let shown = filtered.dropped.iter();
        for sentence in sentences(shown.filter(|drop| explain || drop.is_unforeseen())) {
            notes.remark(sentence);
        }
        if explain {
            for (processor, generic) in &filtered.generalised {
                notes.remark(format!("--generic replaces {processor} with {generic}"));
            }
        }
        for target in &filtered.targets {
            if let Some(caveat) = filters.toolchain.iter().find_map(|it| it.caveat(target)) {
                notes.warn(format!("{target} {caveat}"));
            }
        }
    }
}

fn warn_of_unknown_names(list: &TargetList, filters: &Filters, notes: &mut Notes) {
    let selected = filters
        .selectors()
        .flat_map(|(_, selector)| selector.targets());
    let named = list.iter().chain(filters.added()).chain(selected);
    let unknown: TargetList = named.filter(|it| it.row().is_none()).cloned().collect();
    for target in &unknown {
        notes.warn(format!(
            "{target} is not a GPU that this program knows; \
             check the spelling, or ignore this warning if the GPU is new"
        ));
    }
}
