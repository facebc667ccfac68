//! Options and a source tree into an answer.

use std::path::{Path, PathBuf};

use super::base_list::BaseList;
use super::distribution::Distributions;
use super::dropped::{Cause, Dropped, summary};
use super::list_source::ListSource;
use super::options::{Filters, Options};
use super::reduce::{Build, Reduction};
use super::{mistakes, suite};
use crate::diagnostic::{Error, Notes, Result};
use crate::machine::Card;
use crate::targets::{Devices, TargetList};

/// What the environment says of the list.
#[derive(Clone, Debug)]
pub struct Environment {
    /// `ROCM_TARGET_ARCH_FIXED`
    pub fixed: Option<String>,
    /// `ROCM_TARGET_LST`
    pub list_file: Option<PathBuf>,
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
    /// Whether `--reduce` goes by what is installed, where a build dependency is not.
    pub forgives_unmet: bool,
}

/// Serialised, this is `--format json`.
#[derive(Debug, Default, serde::Serialize)]
pub struct Answer {
    pub origin: String,
    /// Never empty.
    pub targets: TargetList,
    pub dropped: Vec<Dropped>,
    /// The targets that only `--add` has brought.
    #[serde(skip)]
    pub added: TargetList,
    /// The unmet dependency that was forgiven.
    #[serde(skip)]
    pub unmet: Option<String>,
}

impl<'a> Query<'a> {
    pub fn new(options: &'a Options, environment: &'a Environment) -> Self {
        let (fixed, list_file) = (environment.fixed.clone(), environment.list_file.clone());
        Self {
            options,
            environment,
            source: ListSource::new(options, fixed, list_file),
            tree: Path::new(""),
            forgives_unmet: false,
        }
    }

    pub fn answer(&self, notes: &mut Notes) -> Result<Answer> {
        self.filter(&self.base_list(notes)?, notes)
    }

    pub fn base_list(&self, notes: &mut Notes) -> Result<BaseList> {
        match &self.source {
            ListSource::Text(chooser, text) => BaseList::from_text(chooser, text),
            ListSource::File(chooser, input) => BaseList::from_file(chooser, input),
            ListSource::Native(index) => {
                BaseList::from_cards(&self.environment.cards, *index, notes)
            }
            ListSource::Distribution => self.distribution_list(notes),
        }
    }

    pub fn distribution_list(&self, notes: &mut Notes) -> Result<BaseList> {
        let suite = suite::named(self.options.dist.as_ref(), self.tree)?;
        suite::list_for_build(&self.environment.distributions, suite.as_ref(), notes)
    }

    /// The filters that are in effect.
    pub fn filters(&self) -> Filters {
        self.source.in_effect(&self.options.filters)
    }

    pub fn filter(&self, chosen: &BaseList, notes: &mut Notes) -> Result<Answer> {
        let (filters, explain) = (self.filters(), self.options.explain);
        if explain {
            self.explain_list(chosen, &filters, notes);
        }
        mistakes::refuse(&filters, &chosen.targets, self.source.is_from_environment())?;
        mistakes::generic_beside_rocprim(&filters, self.tree)?;
        warn_of_unknown_names(&chosen.targets, &filters, notes);
        let Reduction { libraries, unmet } = match filters.reduce {
            true => self.environment.build.reduction(self.tree)?,
            false => Reduction::default(),
        };
        if let Some(unmet) = unmet.as_ref().filter(|_| !self.forgives_unmet) {
            let remedy = "install all that is needed, as --reduce reads its targets";
            return Err(Error::Negative(format!("{unmet}; {remedy}")));
        }
        let in_list = |problem| Error::Negative(format!("{}: {problem}", chosen.title));
        let filtered = match filters.apply(&chosen.targets, &libraries) {
            Err(Error::Negative(problem)) => Err(in_list(problem)),
            result => result,
        }?;
        let listed = Devices::of(&chosen.targets);
        let added = filtered.targets.filtered(|target| !listed.meets(target));
        // Whoever names their own GPUs is not served by a build for those that the package adds.
        if self.source.is_from_environment() && added == filtered.targets {
            let reasons = summary(&filtered.dropped);
            return Err(in_list(format!(
                "none of its targets is left: {reasons}; loosen the filters"
            )));
        }

        for drop in &filtered.dropped {
            // --toolchain and --reduce drop targets that nobody named, so a build's log must show those.
            match drop.cause {
                Cause::Toolchain(..) | Cause::Reduce(_) => notes.remark(drop.to_string()),
                Cause::Only(_) | Cause::Exclude(_) if explain => notes.remark(drop.to_string()),
                Cause::Only(_) | Cause::Exclude(_) => {}
            }
        }
        for (processor, generic) in filtered.generalised.iter().filter(|_| explain) {
            notes.remark(format!("{processor} becomes {generic} by --generic"));
        }
        for target in &filtered.targets {
            if let Some(caveat) = filters.toolchain.iter().find_map(|t| t.caveat(target)) {
                notes.warn(format!("{target} {caveat}"));
            }
        }
        Ok(Answer {
            origin: chosen.origin.clone(),
            targets: filtered.targets,
            dropped: filtered.dropped,
            added,
            unmet,
        })
    }

    fn explain_list(&self, chosen: &BaseList, in_effect: &Filters, notes: &mut Notes) {
        notes.remark(format!("list from {}: {}", chosen.origin, chosen.targets));
        let asked = &self.options.filters;
        for (flag, is_off) in [
            ("--add", asked.add != in_effect.add),
            ("--reduce", asked.reduce != in_effect.reduce),
            ("--generic", asked.generic.len() != in_effect.generic.len()),
        ] {
            if is_off {
                notes.remark(format!("ROCM_TARGET_ARCH_FIXED turns {flag} off"));
            }
        }
        for target in in_effect
            .added()
            .filter(|target| !chosen.targets.contains(target))
        {
            notes.remark(format!("{target} is added by --add"));
        }
    }
}

fn warn_of_unknown_names(list: &TargetList, filters: &Filters, notes: &mut Notes) {
    let selected = filters
        .selectors()
        .flat_map(|(_, selector)| selector.targets());
    let named = list.iter().chain(filters.added()).chain(selected);
    let unknown: TargetList = named.filter(|t| t.row().is_none()).cloned().collect();
    for target in &unknown {
        notes.warn(format!(
            "{target} is not a GPU that this program knows; check its spelling"
        ));
    }
}
