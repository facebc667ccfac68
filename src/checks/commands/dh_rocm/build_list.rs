//! Chooses the list that dh_rocm checks each package against. dh_rocm never guesses which list was meant.
//!
//! `choose` has one step for each of the four cases under WHICH LIST IS CHECKED in dh_rocm(1).

use super::packaging::read_rules;
use super::settings::Settings;
use super::staging::{Staged, Staging};
use crate::checks::verify::{common_targets, recorded};
use crate::debian::package::TARGETS_FIELD;
use crate::diagnostic::{Notes, Result};
use crate::query::base_list::BaseList;
use crate::query::fragment_call::parse_options;
use crate::query::list_source::{ListSource, PRESET};
use crate::query::options::Filters;
use crate::query::{Environment, FragmentCall, Options, Query};
use crate::targets::{Target, TargetList, Vendor};

/// The target that hipcc builds for when it is given no list and finds no GPU.
const COMPILERS_DEFAULT: &str = "gfx906";

#[derive(Clone, Debug)]
pub struct BuildList {
    pub targets: TargetList,
    pub origin: Origin,
    /// The value of the options field. Empty if no options are known to give the list.
    pub recorded: String,
}

/// Where a list came from.
#[derive(Clone, Debug)]
pub enum Origin {
    /// The fragment, options or ROCM_TARGET_LST chose the list. The text describes their choice.
    Settings(String),
    /// The package's own targets field, as its packaging wrote it.
    OwnField(String),
    /// The targets field of this other package, which is the only list that the source declares.
    FieldOf(String),
    /// A call of rocm-target-archs in debian/rules. The text gives its place and describes its choice.
    Call(String),
    /// No list is named, so the list is every target for which the build has GPU code.
    BuiltCode,
    /// No list is named and the build has no GPU code of its own. The text is the title of the suite's list.
    SuiteForWrappers(String),
    /// No list is named and the build has only the compiler's default target. The text is as above.
    SuiteForDefaultCode(String),
}

/// Returns the list of each staged package.
pub fn choose(staging: &Staging, settings: &Settings, notes: &mut Notes) -> Result<Vec<BuildList>> {
    let packages = &staging.packages;
    let environment = &settings
        .variables
        .for_query(&settings.call.options, notes)?;
    if settings.name_a_list {
        return Ok(vec![
            of_settings(&settings.call, environment, notes)?;
            packages.len()
        ]);
    }

    let fields = packages.iter().map(|it| of_own_field(it, environment));
    let fields = fields.collect::<Result<Vec<_>>>()?;
    let common = of_only_field(packages, &fields).or_else(|| of_call_in_rules(environment));
    let list_for = |(package, field): (&Staged, &Option<BuildList>)| match field
        .as_ref()
        .or(common.as_ref())
    {
        Some(list) => Ok(list.clone()),
        None => of_built_code(package, packages, environment, notes),
    };
    packages.iter().zip(&fields).map(list_for).collect()
}

/// Case 1: the fragment, options or ROCM_TARGET_LST chose the list.
fn of_settings(
    call: &FragmentCall,
    environment: &Environment,
    notes: &mut Notes,
) -> Result<BuildList> {
    let query = Query::new(&call.options, environment);
    let answer = query.amd_answer(notes)?;
    // debian/rules may have made its preset from a list that --reduce could not complete.
    if call.is_set_by_rules(PRESET) && call.options.filters.reduce {
        let mut environment = environment.clone();
        environment.list_variables.preset = None;
        Query::new(&call.options, &environment).answer(&mut Notes::default())?;
    }
    let own = parse_options(&call.own_options)?;
    Ok(BuildList {
        targets: answer.targets,
        origin: Origin::Settings(describe(&answer.origin, &query.filters())),
        recorded: record(&Query::new(&own, environment), call)?,
    })
}

/// Case 2: the packaging fills in the package's targets field.
fn of_own_field(package: &Staged, environment: &Environment) -> Result<Option<BuildList>> {
    if !package.has_own_field() {
        return Ok(None);
    }
    let targets = package.control.targets()?.of_vendor(Vendor::Amd);
    if targets.is_empty() {
        return Ok(None);
    }
    let is_suites = suites_list(environment).as_ref() == Some(&targets);
    Ok(Some(BuildList {
        targets,
        origin: Origin::OwnField(package.control.value(TARGETS_FIELD).to_owned()),
        recorded: if is_suites {
            no_options()
        } else {
            String::new()
        },
    }))
}

/// Case 2 again: if the source declares only one list, its other packages get that list too.
fn of_only_field(packages: &[Staged], fields: &[Option<BuildList>]) -> Option<BuildList> {
    let all = packages.iter().zip(fields);
    let mut declared = all.filter_map(|(package, field)| Some((package.name(), field.as_ref()?)));
    let (name, first) = declared.next()?;
    declared
        .all(|(_, other)| other.targets == first.targets)
        .then(|| BuildList {
            origin: Origin::FieldOf(name.to_owned()),
            ..first.clone()
        })
}

/// Case 3: debian/rules calls rocm-target-archs. Returns `None` unless the lines of the file show the
/// options of every call, all the calls give one list, and nothing else in the file chooses targets.
fn of_call_in_rules(environment: &Environment) -> Option<BuildList> {
    let rules = read_rules()?;
    let (call, _) = rules.calls().find(|(_, call)| !call.is_rocm_target_arch)?;
    if rules.mentions_target_outside_calls() {
        return None;
    }
    let place = rules.place(call.range.start);
    let list_of = |options: Option<Options>| {
        let options = options?;
        let query = Query::new(&options, environment);
        let answer = query.amd_answer(&mut Notes::default()).ok()?;
        let choice = describe(&answer.origin, &query.filters());
        Some(BuildList {
            targets: answer.targets,
            origin: Origin::Call(format!("{place}, which gives {choice}")),
            recorded: record(&query, &FragmentCall::default()).ok()?,
        })
    };
    let mut lists = rules.requested_options().into_iter().map(list_of);
    let first = lists.next()??;
    lists
        .all(|other| other.is_some_and(|it| it.targets == first.targets))
        .then_some(first)
}

/// Case 4: the packaging names no list.
fn of_built_code(
    package: &Staged,
    all: &[Staged],
    environment: &Environment,
    notes: &mut Notes,
) -> Result<BuildList> {
    // A package that has a list of its own says nothing about what the others must have.
    let counts = |other: &&Staged| other.has_code && !(package.has_code && other.has_own_list());
    let with_code = Vec::from_iter(all.iter().filter(counts));
    let targets = common_targets(with_code.iter().flat_map(|it| it.built_targets()));

    let is_default = targets == TargetList::from_iter([Target::named(COMPILERS_DEFAULT)]);
    if !with_code.is_empty() && !is_default {
        return Ok(BuildList {
            targets,
            origin: Origin::BuiltCode,
            recorded: String::new(),
        });
    }
    let BaseList { targets, title, .. } = default_list(environment, notes)?;
    Ok(if is_default {
        BuildList {
            targets,
            origin: Origin::SuiteForDefaultCode(title),
            recorded: String::new(),
        }
    } else {
        // Here dh_rocm itself applies the suite's list, so a rebuild will follow that list.
        BuildList {
            targets,
            origin: Origin::SuiteForWrappers(title),
            recorded: no_options(),
        }
    })
}

/// Returns the list that a query with no options gives: the suite's, or that of ROCM_TARGET_ARCH_FIXED.
pub fn default_list(environment: &Environment, notes: &mut Notes) -> Result<BaseList> {
    let mut list = Query::new(&Options::default(), environment).base_list(notes)?;
    list.targets = list.targets.of_vendor(Vendor::Amd);
    Ok(list)
}

/// Returns the list of the changelog's suite, if there is one.
fn suites_list(environment: &Environment) -> Option<TargetList> {
    let options = Options::default();
    let list = Query::new(&options, environment).distribution_list(&mut Notes::default());
    Some(list.ok()?.targets)
}

fn no_options() -> String {
    recorded(&Filters::default(), None)
}

fn describe(base_list: &str, filters: &Filters) -> String {
    match recorded(filters, None) {
        options if options == no_options() => base_list.to_owned(),
        options => format!("{base_list} with {options}"),
    }
}

/// Returns the value of the options field. `query` has only the options that debian/rules has set. What
/// came from outside the build is not recorded, so that lint calls a test build stale.
fn record(query: &Query, call: &FragmentCall) -> Result<String> {
    let base_list = || query.base_list(&mut Notes::default()).map(|it| it.targets);
    let has_own_list = match query.source {
        ListSource::Text(name, _) | ListSource::File(name, _) => {
            name.starts_with("--") || call.is_set_by_rules(name)
        }
        ListSource::Native(_) => false,
        // `--dist $(DEB_DISTRIBUTION)` names no other list than the changelog does.
        ListSource::Suite => match (suites_list(query.environment), base_list()) {
            (Some(usual), Ok(list)) => usual != list,
            _ => false,
        },
    };
    Ok(if has_own_list {
        recorded(&query.filters(), Some(&base_list()?))
    } else {
        recorded(&query.options.filters, None)
    })
}

impl BuildList {
    /// True if the packaging named the list, so that the build has to obey it.
    pub fn is_named(&self) -> bool {
        use Origin::{BuiltCode, SuiteForDefaultCode, SuiteForWrappers};
        !matches!(
            self.origin,
            BuiltCode | SuiteForWrappers(_) | SuiteForDefaultCode(_)
        )
    }

    /// What a finding calls the list.
    pub fn title(&self) -> &str {
        match &self.origin {
            Origin::OwnField(_) => "the package's field",
            Origin::BuiltCode => "the rest of the build",
            Origin::SuiteForWrappers(title) | Origin::SuiteForDefaultCode(title) => title,
            Origin::Settings(_) | Origin::FieldOf(_) | Origin::Call(_) => "the build's list",
        }
    }

    /// Returns a sentence that says where the list came from.
    pub fn explanation(&self) -> String {
        let origin = match &self.origin {
            Origin::Settings(choice) => format!("It came from {choice}."),
            Origin::OwnField(_) => format!("It came from the package's {TARGETS_FIELD} field."),
            Origin::FieldOf(name) => format!("It came from the {TARGETS_FIELD} field of {name}."),
            Origin::Call(choice) => {
                format!("It came from the call of rocm-target-archs at {choice}.")
            }
            Origin::BuiltCode => "The packaging names no list, so these are all the targets \
                 for which any file has GPU code."
                .to_owned(),
            Origin::SuiteForWrappers(title) => {
                format!("The packaging names no list, so this is {title}.")
            }
            Origin::SuiteForDefaultCode(title) => format!(
                "This is {title}. The packaging names no list, and the build has code for \
                 {COMPILERS_DEFAULT} alone, which is what the compiler makes when no list \
                 reaches it. rocm-target-archs.mk(7) shows how to pass the list."
            ),
        };
        format!("The list was {}. {origin}", self.targets)
    }
}
