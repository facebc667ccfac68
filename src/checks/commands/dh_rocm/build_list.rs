//! The list that the build was given, and what its packages record of how it was chosen.

use std::path::Path;

use crate::checks::lint::source::RULES;
use crate::checks::verify::{names_list, recorded};
use crate::debian::package::{ARCHITECTURE_FIELD, OPTIONS_FIELD, Package};
use crate::diagnostic::{Error, Notes, Result};
use crate::environment::{Variables, parse_fragment_call};
use crate::input::{MIB, read_text};
use crate::query::base_list::BaseList;
use crate::query::fragment_call::{CALL, OPTIONS, PRESET, parse_options};
use crate::query::list_source::ListSource;
use crate::query::options::{Filters, parse_words};
use crate::query::{Environment, FragmentCall, LIST_FILE, Options, Query};
use crate::targets::{TargetList, Vendor};

#[derive(Clone, Debug, Default)]
pub struct BuildList {
    pub targets: TargetList,
    /// The value of X-ROCm-GPU-Options. Empty if no options are known to give the list.
    pub recorded: String,
    /// The field as the package's own packaging wrote it, if the list is that.
    pub field: Option<String>,
}

/// What the environment and the command line tell dh_rocm of the list.
pub struct Choice {
    question: FragmentCall,
    pub variables: Variables,
    /// Whether they tell nothing, so that a field which the packaging has filled in is the list.
    is_silent: bool,
}

impl Choice {
    /// `options` are what follows `--` on the command line.
    pub fn read(options: &[String]) -> Result<Self> {
        let variables = Variables::default();
        let mut question = match variables.text(CALL) {
            Some(text) => parse_fragment_call(&text)?,
            None => without_fragment(&variables.text(OPTIONS).unwrap_or_default())?,
        };
        if !options.is_empty() {
            question = with_options(question, options)?;
        }
        let is_unset = |name: &&str| variables.get(name).is_none();
        Ok(Self {
            is_silent: options.is_empty() && [CALL, OPTIONS, LIST_FILE].iter().all(is_unset),
            variables: Variables::of_fragment_call(&question),
            question,
        })
    }

    /// The list of each package. Unless it `is_needed`, only their own fields are read: a build with
    /// no device code may lack the build dependencies that `--reduce` reads.
    pub fn lists(
        &self,
        packages: &[Package],
        is_needed: bool,
        notes: &mut Notes,
    ) -> Result<Vec<BuildList>> {
        let own = packages.iter().map(|package| self.own_list(package));
        let own = own.collect::<Result<Vec<_>>>()?;
        let mut declared = own.iter().flatten();
        let common = match declared.next() {
            Some(first) if declared.all(|other| other.targets == first.targets) => BuildList {
                field: None,
                ..first.clone()
            },
            _ if is_needed => {
                let options = &self.question.options;
                let environment = self.variables.for_query(options, notes)?;
                BuildList::new(&self.question, &Query::new(options, &environment), notes)?
            }
            _ => BuildList::default(),
        };
        let or_common = |own: Option<BuildList>| own.unwrap_or_else(|| common.clone());
        Ok(own.into_iter().map(or_common).collect())
    }

    /// A field that has recorded options beside it is from an earlier run of dh_rocm.
    fn own_list(&self, package: &Package) -> Result<Option<BuildList>> {
        if !self.is_silent
            || !package.declares_targets()
            || !package.value(OPTIONS_FIELD).is_empty()
        {
            return Ok(None);
        }
        let targets = package.targets()?.of_vendor(Vendor::Amd);
        let is_usual = usual_list(&self.variables.environment()).as_ref() == Some(&targets);
        Ok((!targets.is_empty()).then(|| BuildList {
            targets,
            recorded: if is_usual {
                recorded(&Filters::default(), None)
            } else {
                String::new()
            },
            field: Some(package.value(ARCHITECTURE_FIELD).to_owned()),
        }))
    }
}

/// The distribution's list, if the changelog leads to one.
fn usual_list(environment: &Environment) -> Option<TargetList> {
    let options = Options::default();
    let list = Query::new(&options, environment).distribution_list(&mut Notes::default());
    Some(list.ok()?.targets)
}

impl BuildList {
    fn new(question: &FragmentCall, query: &Query, notes: &mut Notes) -> Result<Self> {
        let targets = query.amd_answer(notes)?.targets;
        // The rules may have made their list from one that --reduce could not complete.
        if is_own(question, PRESET) && query.options.filters.reduce {
            let mut environment = query.environment.clone();
            environment.list_variables.preset = None;
            Query::new(query.options, &environment).answer(&mut Notes::default())?;
        }
        // What came from outside the rules is not recorded, so that lint calls such a build stale.
        let options = parse_options(&question.own_options)?;
        let query = &Query::new(&options, query.environment);
        let (filters, own_list) = match question.preset() {
            Some(text) if is_own(question, PRESET) => (
                Filters::default(),
                Some(BaseList::from_text(PRESET, &text)?),
            ),
            None if has_own_list(question, query) => {
                (query.filters(), Some(query.base_list(notes)?))
            }
            _ => (options.filters.clone(), None),
        };
        let recorded = recorded(&filters, own_list.map(|list| list.targets).as_ref());
        Ok(Self {
            targets,
            recorded,
            field: None,
        })
    }
}

/// The same question with options for single packages, which narrow even a preset list.
fn with_options(mut question: FragmentCall, words: &[String]) -> Result<FragmentCall> {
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
    Ok(FragmentCall {
        options,
        own_options,
        ..question
    })
}

/// The question of a build without the fragment, whose options are in the environment. They are the
/// package's own only if its rules name the variable.
fn without_fragment(options: &str) -> Result<FragmentCall> {
    let is_own = read_text(Path::new(RULES), MIB).map_or(true, |rules| rules.contains(OPTIONS));
    Ok(FragmentCall {
        options: parse_options(options)?,
        own_options: if is_own { options } else { "" }.to_owned(),
        ..FragmentCall::default()
    })
}

/// Whether debian/rules sets this variable.
fn is_own(question: &FragmentCall, name: &str) -> bool {
    question.variables.get(name).is_some_and(|it| it.is_own)
}

/// Whether debian/rules names a list in place of the distribution's.
fn has_own_list(question: &FragmentCall, query: &Query) -> bool {
    match query.source {
        ListSource::Text(chooser, _) | ListSource::File(chooser, _) => {
            chooser.starts_with("--") || is_own(question, chooser)
        }
        ListSource::Native(_) => false,
        // `--dist $(DEB_DISTRIBUTION)` changes nothing.
        ListSource::Distribution => {
            let chosen = query.base_list(&mut Notes::default());
            matches!((usual_list(query.environment), chosen), (Some(usual), Ok(chosen)) if usual != chosen.targets)
        }
    }
}
