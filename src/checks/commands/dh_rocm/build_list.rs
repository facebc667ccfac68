//! The list that the build was given, and what its packages record of how it was chosen.

use crate::checks::verify::list_of_tree;
use crate::diagnostic::{Notes, Result};
use crate::query::chosen::Chosen;
use crate::query::list_source::ListSource;
use crate::query::options::Filters;
use crate::query::question::PRESET;
use crate::query::{Options, Query, Question};
use crate::targets::TargetList;

#[derive(Debug, Default)]
pub struct BuildList {
    pub targets: TargetList,
    /// The value of X-ROCm-GPU-Options.
    pub recorded: String,
}

impl BuildList {
    pub fn new(question: &Question, query: &Query, notes: &mut Notes) -> Result<Self> {
        let targets = question.answer(query, notes)?;
        let (filters, own_list) = match question.preset() {
            Some(text) if question.is_own(PRESET) => {
                (Filters::default(), Some(Chosen::from_text(PRESET, &text)?))
            }
            None if question.names_list(query) => (query.filters(), Some(query.choose(notes)?)),
            // A list from outside the rules is not recorded, so that lint calls such a build stale.
            _ => (question.options.filters.clone(), None),
        };
        let recorded = filters.recorded(own_list.map(|list| list.targets).as_ref());
        Ok(Self { targets, recorded })
    }
}

impl Question {
    /// The same question with options for single packages, which narrow even a preset list.
    pub fn with_options(mut self, mut options: Options) -> Self {
        if !options.names_list() {
            options.targets = self.preset();
        }
        self.variables.remove(PRESET);
        Self { options, ..self }
    }

    /// Whether debian/rules sets this variable.
    fn is_own(&self, name: &str) -> bool {
        self.variables
            .get(name)
            .is_some_and(|variable| variable.is_own)
    }

    /// Whether debian/rules names a list in place of the distribution's.
    fn names_list(&self, query: &Query) -> bool {
        match query.source {
            ListSource::Text(chooser, _) | ListSource::File(chooser, _) => {
                chooser.starts_with("--") || self.is_own(chooser)
            }
            ListSource::Native(_) => false,
            // `--dist $(DEB_DISTRIBUTION)` changes nothing.
            ListSource::Distribution => {
                let usual = list_of_tree(query.environment, query.tree);
                let chosen = query.choose(&mut Notes::default());
                matches!((usual, chosen), (Ok(usual), Ok(chosen)) if usual.targets != chosen.targets)
            }
        }
    }
}
