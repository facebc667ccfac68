//! The options that a package records, and the list that they now give.

use std::path::Path;

use crate::debian::package::{OPTIONS_FIELD, Package};
use crate::diagnostic::{Error, Notes, Result, join};
use crate::query::chosen::Chosen;
use crate::query::dropped::Library;
use crate::query::options::{EVERY_PROCESSOR, Filters, parse_words, split_words};
use crate::query::{Environment, Options, suite};
use crate::targets::{Selector, Target, TargetList};

/// What a package records if it takes the distribution's list as it is.
const NO_OPTIONS: &str = "none";

impl Filters {
    pub fn is_empty(&self) -> bool {
        self.words().is_empty()
    }

    /// The filters in one spelling, which needs no quotes.
    fn words(&self) -> Vec<String> {
        let added: TargetList = self.add.iter().flatten().cloned().collect();
        let exclude = canonical(&Selector::union(&self.exclude));
        let mut words = Vec::new();
        let mut option = |name: &str, value: String| {
            if !value.is_empty() {
                words.push(format!("--{name} {value}"));
            }
        };
        option("add", join(&added, ","));
        self.only
            .iter()
            .for_each(|only| option("only", canonical(only)));
        option("exclude", exclude);
        self.toolchain
            .iter()
            .for_each(|toolchain| option("toolchain", toolchain.to_string()));
        words.extend(self.reduce.then(|| "--reduce".to_owned()));
        match canonical(&Selector::union(&self.generic)).as_str() {
            "" => {}
            EVERY_PROCESSOR => words.push("--generic".to_owned()),
            selector => words.push(format!("--generic={selector}")),
        }
        words.extend(self.strict.then(|| "--strict".to_owned()));
        words
    }

    /// What a package records of its build: these filters, and its own list if it has one.
    pub fn recorded(&self, own_list: Option<&TargetList>) -> String {
        let list = own_list.map(|list| format!("--targets {}", join(list, ",")));
        match join(list.into_iter().chain(self.words()), " ") {
            text if text.is_empty() => NO_OPTIONS.to_owned(),
            text => text,
        }
    }
}

/// A selector with each of its terms in one spelling.
fn canonical(selector: &Selector) -> String {
    let text = selector.to_string().to_ascii_lowercase();
    let spell = |term: &str| {
        term.parse()
            .map_or(term.to_owned(), |target: Target| target.to_string())
    };
    join(text.split(',').map(spell), ",")
}

impl Options {
    /// Whether `--targets`, `--list` or `--native` takes the place of a distribution's list.
    pub fn names_list(&self) -> bool {
        self.targets.is_some() || self.list.is_some() || self.native.is_some()
    }

    /// Reads back what `Filters::recorded` wrote. That is someone else's text, so it may not name
    /// a file, a distribution or the hardware.
    pub fn from_record(text: &str) -> std::result::Result<Self, String> {
        if text == NO_OPTIONS {
            return Ok(Self::default());
        }
        let options: Self = parse_words(&split_words(text)?)?;
        if let Some(targets) = &options.targets {
            TargetList::parse(targets).map_err(|e| format!("--targets: {e}"))?;
        }
        let names_other_list = options.names_list() && options.targets.is_none();
        if names_other_list || options.dist.is_some() || options.explain {
            return Err("only --targets and the filters can be recorded".to_owned());
        }
        Ok(options)
    }
}

/// `None` for a package that dh_rocm has not declared.
pub fn recorded_options(package: &Package) -> std::result::Result<Option<Options>, String> {
    match package.value(OPTIONS_FIELD) {
        "" => Ok(None),
        text => Options::from_record(text).map(Some),
    }
}

/// The record of a build that has `list` from the options `recorded`, and declares only `declared`.
pub fn narrowed_record(recorded: &str, list: &TargetList, declared: &TargetList) -> String {
    let left_out = join(&list.filtered(|target| !declared.contains(target)), ",");
    match (Options::from_record(recorded), left_out.parse()) {
        _ if left_out.is_empty() => recorded.to_owned(),
        (Ok(mut options), Ok(selector))
            if options.targets.is_none() && declared.iter().all(|target| list.contains(target)) =>
        {
            options.filters.exclude.push(selector);
            options.filters.strict = false;
            options.filters.recorded(None)
        }
        _ => Filters::default().recorded(Some(declared)),
    }
}

/// The targets of a build with `options`, where the distribution has `list` and `--reduce` finds
/// `libraries`.
pub fn replay(options: &Options, list: &TargetList, libraries: &[Library]) -> Result<TargetList> {
    let own = options.targets.as_deref().map(TargetList::parse);
    let own = own.transpose().map_err(|e| Error::at("--targets", e))?;
    let filtered = options
        .filters
        .apply(own.as_ref().unwrap_or(list), libraries)?;
    Ok(filtered.targets)
}

/// What a sentence calls a list once it is filtered.
pub fn title_under(chosen: &Chosen, filters: &Filters) -> String {
    match filters.is_empty() {
        true => chosen.title.clone(),
        false => format!("{} under {}", chosen.title, filters.recorded(None)),
    }
}

/// The list that a build of `tree` starts from: that of the distribution in its changelog.
pub fn list_of_tree(environment: &Environment, tree: &Path) -> Result<Chosen> {
    suite::list_in(
        &environment.distributions,
        None,
        tree,
        &mut Notes::default(),
    )
}
