//! The list that the build was given, and what its packages record of how it was chosen.

use std::path::Path;

use crate::checks::lint::source::RULES;
use crate::checks::verify::{names_list, recorded};
use crate::diagnostic::{Error, Notes, Result};
use crate::input::{MIB, read_text};
use crate::query::chosen::Chosen;
use crate::query::list_source::ListSource;
use crate::query::options::{Filters, parse_words};
use crate::query::question::{OPTIONS, PRESET, parse_options};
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
        let targets = question.answer(query, notes)?.targets;
        // The rules may have made their list from one that --reduce could not complete.
        if is_own(question, PRESET) && query.filters().reduce {
            query.answer(&mut Notes::default())?;
        }
        // What came from outside the rules is not recorded, so that lint calls such a build stale.
        let options = parse_options(&question.own_options)?;
        let query = &Query::new(&options, query.environment);
        let (filters, own_list) = match question.preset() {
            Some(text) if is_own(question, PRESET) => {
                (Filters::default(), Some(Chosen::from_text(PRESET, &text)?))
            }
            None if has_own_list(question, query) => (query.filters(), Some(query.choose(notes)?)),
            _ => (options.filters.clone(), None),
        };
        let recorded = recorded(&filters, own_list.map(|list| list.targets).as_ref());
        Ok(Self { targets, recorded })
    }
}

/// The same question with options for single packages, which narrow even a preset list.
pub fn with_options(mut question: Question, words: &[String]) -> Result<Question> {
    let mut options: Options =
        parse_words(words).map_err(|problem| Error::at("dh_rocm", problem))?;
    let mut own_options = shell_words::join(words);
    if let Some(preset) = question.preset().filter(|_| !names_list(&options)) {
        if is_own(&question, PRESET) {
            own_options += &format!(" --targets {}", shell_words::quote(&preset));
        }
        options.targets = Some(preset);
    }
    question.variables.remove(PRESET);
    Ok(Question {
        options,
        own_options,
        ..question
    })
}

/// The question of a build without the fragment, whose options are in the environment. They are the
/// package's own only if its rules name the variable.
pub fn without_fragment(options: &str) -> Result<Question> {
    let is_own = read_text(Path::new(RULES), MIB).map_or(true, |rules| rules.contains(OPTIONS));
    Ok(Question {
        options: parse_options(options)?,
        own_options: if is_own { options } else { "" }.to_owned(),
        ..Question::default()
    })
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
            let usual = Query::new(&Options::default(), query.environment)
                .distribution_list(&mut Notes::default());
            let chosen = query.choose(&mut Notes::default());
            matches!((usual, chosen), (Ok(usual), Ok(chosen)) if usual.targets != chosen.targets)
        }
    }
}
