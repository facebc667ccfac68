//! Writes and reads the options field, and works out the targets that the recorded options give
//! today.

use std::path::Path;

use crate::debian::package::{OPTIONS_FIELD, Package};
use crate::diagnostic::{Error, Notes, Result, join};
use crate::query::base_list::BaseList;
use crate::query::gpu_libraries::GpuLibrary;
use crate::query::options::{EVERY_PROCESSOR, Filters, parse_words, split_words};
use crate::query::{Environment, Options, suite};
use crate::targets::{Selector, Target, TargetList};

/// The value of the options field if a package was built for the suite's list without any filter.
pub const NO_OPTIONS: &str = "none";

pub fn has_filters(filters: &Filters) -> bool {
    !filter_words(filters).is_empty()
}

/// Returns the filters as options, in a fixed order and in a spelling that needs no quotes.
fn filter_words(filters: &Filters) -> Vec<String> {
    let added: TargetList = filters.add.iter().flatten().cloned().collect();
    let exclude = canonical_selector(&Selector::union(&filters.exclude));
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
        .for_each(|only| option("only", canonical_selector(only)));
    option("exclude", exclude);
    filters
        .toolchain
        .iter()
        .for_each(|toolchain| option("toolchain", toolchain.to_string()));
    words.extend(filters.reduce.then(|| "--reduce".to_owned()));
    match canonical_selector(&Selector::union(&filters.generic)).as_str() {
        "" => {}
        EVERY_PROCESSOR => words.push("--generic".to_owned()),
        selector => words.push(format!("--generic={selector}")),
    }
    words.extend(filters.strict.then(|| "--strict".to_owned()));
    words
}

/// Returns the value of the options field. `own_list` is the base list if that is not the suite's
/// list.
pub fn recorded(filters: &Filters, own_list: Option<&TargetList>) -> String {
    let list = own_list.map(|list| format!("--targets {}", join(list, ",")));
    match join(list.into_iter().chain(filter_words(filters)), " ") {
        text if text.is_empty() => NO_OPTIONS.to_owned(),
        text => text,
    }
}

/// Returns a selector in lower case, with each target in its standard spelling.
fn canonical_selector(selector: &Selector) -> String {
    let text = selector.to_string().to_ascii_lowercase();
    let spell = |term: &str| {
        term.parse()
            .map_or(term.to_owned(), |target: Target| target.to_string())
    };
    join(text.split(',').map(spell), ",")
}

/// True if `--targets`, `--list` or `--native` takes the place of the suite's list.
pub fn replaces_suites_list(options: &Options) -> bool {
    options.targets.is_some() || options.list.is_some() || options.native.is_some()
}

/// Parses the value of an options field. Anyone may have written that text, so options that would
/// open a file, choose a suite or look at this machine's GPUs are refused.
fn parse_record(text: &str) -> std::result::Result<Options, String> {
    if text == NO_OPTIONS {
        return Ok(Options::default());
    }
    let options: Options = parse_words(&split_words(text)?)?;
    if let Some(targets) = &options.targets {
        TargetList::parse(targets).map_err(|e| format!("--targets: {e}"))?;
    }
    let names_other_list = replaces_suites_list(&options) && options.targets.is_none();
    if names_other_list || options.dist.is_some() || options.explain {
        return Err("only --targets and the filters can be recorded".to_owned());
    }
    Ok(options)
}

/// Returns the options that a package records, or `None` if the package has no options field.
pub fn recorded_options(package: &Package) -> std::result::Result<Option<Options>, String> {
    match package.value(OPTIONS_FIELD) {
        "" => Ok(None),
        text => parse_record(text).map(Some),
    }
}

/// Returns the options field for a package that declares fewer targets than its build had. The
/// options in `record` gave `list`, and the package declares `declared`. The result adds
/// `--exclude` if that is enough, and otherwise spells out the declared targets.
pub fn narrowed_record(record: &str, list: &TargetList, declared: &TargetList) -> String {
    let left_out = join(&list.filtered(|target| !declared.contains(target)), ",");
    match (parse_record(record), left_out.parse()) {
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

/// Returns the targets that a build with `options` would get, if the suite has `list` and
/// `--reduce` finds `libraries`.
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

/// Returns what a message calls a filtered list, such as "sid's list (with --only cdna)".
pub fn title_under(base: &BaseList, filters: &Filters) -> String {
    match has_filters(filters) {
        false => base.title.clone(),
        true => format!("{} (with {})", base.title, recorded(filters, None)),
    }
}

/// Returns the list of the suite in the changelog of `tree`. The source package will be uploaded to
/// that suite, so the system on which this program runs makes no difference.
pub fn list_of_tree(environment: &Environment, tree: &Path) -> Result<BaseList> {
    let suite = suite::named(None, tree)?;
    suite::list_for(
        &environment.distributions,
        suite.as_ref(),
        &mut Notes::default(),
    )
}
