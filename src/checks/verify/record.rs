//! The options that a package records, and the list that they now give.

use std::path::Path;

use crate::debian::package::{OPTIONS_FIELD, Package};
use crate::diagnostic::{Error, Notes, Result, join};
use crate::query::base_list::BaseList;
use crate::query::gpu_libraries::GpuLibrary;
use crate::query::options::{EVERY_PROCESSOR, Filters, parse_words, split_words};
use crate::query::{Environment, Options, suite};
use crate::targets::{Selector, Target, TargetList};

/// What a package records if it takes the distribution's list as it is.
pub const NO_OPTIONS: &str = "none";

pub fn has_filters(filters: &Filters) -> bool {
    !words(filters).is_empty()
}

/// The filters in one spelling, which needs no quotes.
fn words(filters: &Filters) -> Vec<String> {
    let added: TargetList = filters.add.iter().flatten().cloned().collect();
    let exclude = canonical(&Selector::union(&filters.exclude));
    let mut words = Vec::new();
    let mut option = |name: &str, value: String| {
        if !value.is_empty() {
            words.push(format!("--{name} {value}"));
        }
    };
    option("add", join(&added, ","));
    filters
        .only
        .iter()
        .for_each(|only| option("only", canonical(only)));
    option("exclude", exclude);
    filters
        .toolchain
        .iter()
        .for_each(|toolchain| option("toolchain", toolchain.to_string()));
    words.extend(filters.reduce.then(|| "--reduce".to_owned()));
    match canonical(&Selector::union(&filters.generic)).as_str() {
        "" => {}
        EVERY_PROCESSOR => words.push("--generic".to_owned()),
        selector => words.push(format!("--generic={selector}")),
    }
    words.extend(filters.strict.then(|| "--strict".to_owned()));
    words
}

/// What a package records of its build: these filters, and its own list if it has one.
pub fn recorded(filters: &Filters, own_list: Option<&TargetList>) -> String {
    let list = own_list.map(|list| format!("--targets {}", join(list, ",")));
    match join(list.into_iter().chain(words(filters)), " ") {
        text if text.is_empty() => NO_OPTIONS.to_owned(),
        text => text,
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

/// Whether `--targets`, `--list` or `--native` takes the place of a distribution's list.
pub fn names_list(options: &Options) -> bool {
    options.targets.is_some() || options.list.is_some() || options.native.is_some()
}

/// Reads back what `recorded` wrote. That is someone else's text, so it may not name
/// a file, a distribution or the hardware.
fn from_record(text: &str) -> std::result::Result<Options, String> {
    if text == NO_OPTIONS {
        return Ok(Options::default());
    }
    let options: Options = parse_words(&split_words(text)?)?;
    if let Some(targets) = &options.targets {
        TargetList::parse(targets).map_err(|e| format!("--targets: {e}"))?;
    }
    let names_other_list = names_list(&options) && options.targets.is_none();
    if names_other_list || options.dist.is_some() || options.explain {
        return Err("only --targets and the filters can be recorded".to_owned());
    }
    Ok(options)
}

/// `None` for a package that dh_rocm has not declared.
pub fn recorded_options(package: &Package) -> std::result::Result<Option<Options>, String> {
    match package.value(OPTIONS_FIELD) {
        "" => Ok(None),
        text => from_record(text).map(Some),
    }
}

/// The record of a build that has `list` from the options in `record`, and declares only `declared`.
pub fn narrowed_record(record: &str, list: &TargetList, declared: &TargetList) -> String {
    let left_out = join(&list.filtered(|target| !declared.contains(target)), ",");
    match (from_record(record), left_out.parse()) {
        _ if left_out.is_empty() => record.to_owned(),
        (Ok(mut options), Ok(selector))
            if options.targets.is_none() && declared.iter().all(|target| list.contains(target)) =>
        {
            options.filters.exclude.push(selector);
            options.filters.strict = false;
            recorded(&options.filters, None)
        }
        _ => recorded(&Filters::default(), Some(declared)),
    }
}

/// The targets of a build with `options`, where the distribution has `list` and `--reduce` finds
/// `libraries`.
pub fn replay(
    options: &Options,
    list: &TargetList,
    libraries: &[GpuLibrary],
) -> Result<TargetList> {
    let own = options.targets.as_deref().map(TargetList::parse);
    let own = own.transpose().map_err(|e| Error::at("--targets", e))?;
    let filtered = options
        .filters
        .apply(own.as_ref().unwrap_or(list), libraries)?;
    Ok(filtered.targets)
}

/// What a sentence calls a list once it is filtered.
pub fn title_under(chosen: &BaseList, filters: &Filters) -> String {
    match has_filters(filters) {
        false => chosen.title.clone(),
        true => format!("{} (with {})", chosen.title, recorded(filters, None)),
    }
}

/// The list of the suite that the changelog of `tree` names. That is where it goes, from any system.
pub fn list_of_tree(environment: &Environment, tree: &Path) -> Result<BaseList> {
    let suite = suite::named(None, tree)?;
    suite::list_for(
        &environment.distributions,
        suite.as_ref(),
        &mut Notes::default(),
    )
}
