//! A list that is written in the rules: how it differs from the distribution's, and the options that
//! would make it out of that one.

use crate::checks::makefile::{Setting, Sink};
use crate::checks::messages::some_targets;
use crate::checks::verify::title_under;
use crate::diagnostic::{Result, join};
use crate::query::chosen::Chosen;
use crate::query::options::Filters;
use crate::query::question::OPTIONS;
use crate::targets::{Target, TargetList, Vendor, clash};

pub const GENERIC_CAUTION: &str = "--generic leaves the kernels of rocPRIM 7.2 empty";

/// The lists that bear on a source tree.
pub struct TreeLists {
    /// That of its changelog, which its build will get.
    pub central: TargetList,
    /// What a literal list is compared with, and what a sentence calls that.
    pub expected: TargetList,
    pub title: String,
}

impl TreeLists {
    pub fn new(central: Chosen, filters: &Filters) -> Result<Self> {
        Ok(Self {
            expected: filters
                .apply(&central.targets, &[])?
                .targets
                .of_vendor(Vendor::Amd),
            title: title_under(&central, filters),
            central: central.targets.of_vendor(Vendor::Amd),
        })
    }

    /// The shortest filters that give `own`. Each candidate is tried, so the answer is never a guess.
    pub fn options_for(&self, own: &TargetList) -> Option<Filters> {
        let gives_own = |filters: &Filters| {
            let result = filters.apply(&self.central, &[]);
            result.is_ok_and(|result| result.targets == *own)
        };
        let all = [false, true].map(|generic| candidates(own, &self.central, generic));
        let working = all.into_iter().flatten().filter(gives_own);
        working.min_by_key(|filters| filters.recorded(None).len())
    }

    /// How `own` differs, and how to make the package follow the list.
    pub fn advice(&self, own: &TargetList, is_fixed: bool) -> String {
        let (title, options) = (&self.title, self.options_for(own));
        let is_generic = options
            .as_ref()
            .is_some_and(|options| !options.generic.is_empty());
        let changes = [
            ("lacks", self.expected.unserved_by(own)),
            ("adds", own.unserved_by(&self.expected)),
        ];
        let changes = changes.iter().filter(|(_, targets)| !targets.is_empty());
        let fault = match join(
            changes.map(|(verb, targets)| format!("{verb} {}", some_targets(targets))),
            ", and ",
        ) {
            changes if changes.is_empty() || is_generic => {
                format!("will miss the next change to {title}")
            }
            changes => format!("{changes}, compared with {title}"),
        };
        let remedy = match options {
            Some(options) if is_fixed && options.is_empty() => "remove it".to_owned(),
            Some(options) if is_fixed => {
                format!("replace it with {OPTIONS} = {}", options.recorded(None))
            }
            Some(options) => format!("run '{}'", fix_command(&options)),
            None => format!("choose the targets with {OPTIONS}"),
        };
        match is_generic {
            true => format!("{fault}; {remedy}, but {GENERIC_CAUTION}"),
            false => format!("{fault}; {remedy}"),
        }
    }
}

pub fn fix_command(filters: &Filters) -> String {
    match filters.is_empty() {
        true => "rocm-target-archs lint --fix".to_owned(),
        false => format!("rocm-target-archs lint --fix {}", filters.recorded(None)),
    }
}

/// Whether the literal targets of a setting are all that it gives to the build.
pub fn is_whole_list(setting: &Setting) -> bool {
    !setting.follows_list && !matches!(setting.sink, Sink::Substvar(_))
}

/// Filters that add what `central` lacks, and then name either what goes or what stays.
fn candidates(own: &TargetList, central: &TargetList, generic: bool) -> [Filters; 2] {
    let result_of = |target: &Target| {
        target
            .generic()
            .filter(|_| generic)
            .unwrap_or(target.clone())
    };
    let reached: TargetList = central.iter().map(result_of).collect();
    // Any one member brings in its generic target.
    let seed = |target: &Target| match target.members().into_iter().next() {
        Some(member) if generic => member,
        _ => target.clone(),
    };
    let added = TargetList::from_iter(
        own.filtered(|target| !reached.contains(target))
            .iter()
            .map(seed),
    );
    // An entry that the added targets split is gone already.
    let is_split = |target: &Target| added.iter().any(|added| clash(added, target));
    let unwanted =
        central.filtered(|target| !own.contains(&result_of(target)) && !is_split(target));

    let selector = |targets: &TargetList| Vec::from_iter(join(targets, ",").parse().ok());
    let base = Filters {
        add: Vec::from_iter((!added.is_empty()).then(|| added.clone())),
        generic: Vec::from_iter("amd".parse().ok().filter(|_| generic)),
        ..Filters::default()
    };
    [
        Filters {
            exclude: selector(&unwanted),
            ..base.clone()
        },
        Filters {
            only: selector(own),
            ..base
        },
    ]
}
