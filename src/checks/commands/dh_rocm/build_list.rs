//! The list that the build was given, and what its packages record of how it was chosen.

use crate::checks::verify::{list_of_tree, names_list, recorded};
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
            Some(text) if is_own(question, PRESET) => {
                (Filters::default(), Some(Chosen::from_text(PRESET, &text)?))
            }
            None if has_own_list(question, query) => (query.filters(), Some(query.choose(notes)?)),
            // A list from outside the rules is not recorded, so that lint calls such a build stale.
            _ => (question.options.filters.clone(), None),
        };
        let recorded = recorded(&filters, own_list.map(|list| list.targets).as_ref());
        Ok(Self { targets, recorded })
    }
}

/// The same question with options for single packages, which narrow even a preset list.
pub fn with_options(mut question: Question, mut options: Options) -> Question {
    if !names_list(&options) {
        options.targets = question.preset();
    }
    question.variables.remove(PRESET);
    Question {
        options,
        ..question
    }
}

/// Whether debian/rules sets this variable.
fn is_own(question: &Question, name: &str) -> bool {
    question.variables.get(name).is_some_and(|it| it.is_own)
}

/// Whether debian/rules names a list in place of the distribution's.
fn has_own_list(question: &Question, query: &Query) -> bool {
    match query.source {
        ListSource::Text(chooser, _) | ListSource::File(chooser, _) => {
            chooser.starts_with("--") || is_own(question, chooser)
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
