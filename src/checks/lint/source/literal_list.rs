//! A list that is written in the rules: how it differs from the distribution's, and the options that
//! would make it out of that one.

use std::cmp::Reverse;
use std::path::Path;

use indexmap::IndexMap;

use crate::checks::messages::all_targets;
use crate::checks::targets::unserved;
use crate::diagnostic::join;
use crate::query::mistakes;
use crate::query::options::{EVERY_PROCESSOR, Filters};
use crate::targets::table::PROCESSORS;
use crate::targets::{Devices, Selector, Target, TargetList, clash};

/// The lists that bear on a source tree.
pub struct TreeLists {
    /// That of its changelog, which its build will get.
    pub central: TargetList,
    /// What a literal list is compared with, and what a sentence calls that.
    pub expected: TargetList,
    pub title: String,
}

impl TreeLists {
    pub fn difference_of(&self, own: &TargetList) -> String {
        let changes = [
            ("lacks", unserved(&self.expected, own)),
            ("adds", unserved(own, &self.expected)),
        ];
        let changes = changes.iter().filter(|(_, targets)| !targets.is_empty());
        let changes = changes.map(|(verb, targets)| format!("{verb} {}", all_targets(targets)));
        match join(changes, ", and ") {
            none if none.is_empty() => {
                format!("matches {} today, but will not change with it", self.title)
            }
            changes => format!("{changes}, compared with {}", self.title),
        }
    }
}

/// The filters that make `own` of `central`, and that still follow it when it grows: `--add` and
/// `--exclude`, or `--only` if less than half of it is kept. They are run before they are returned.
pub fn options_for(own: &TargetList, central: &TargetList, tree: &Path) -> Option<Filters> {
    let devices = Devices::of(own);
    let is_generalised = |entry: &Target| {
        let generic = entry.generic().filter(|generic| !central.contains(generic));
        !own.contains(entry) && generic.is_some_and(|generic| own.contains(&generic))
    };
    let generalised = central.filtered(is_generalised);
    let follows_from = |target: &Target, entry: &Target| {
        let is_narrowed = clash(entry, target) && !devices.covers(entry);
        let is_generic_of = generalised.contains(entry) && entry.generic().as_ref() == Some(target);
        entry == target || is_narrowed || is_generic_of
    };
    let added = own.filtered(|target| !central.iter().any(|entry| follows_from(target, entry)));

    let mut filters = Filters::default();
    filters.add.extend((!added.is_empty()).then_some(added));
    let kept = central.iter().filter(|entry| devices.meets(entry)).count();
    // One target shows no separator, so such a list must stay one.
    if 2 * kept < central.iter().len() || own.iter().len() == 1 {
        filters.only = selector(own);
    } else {
        filters.exclude = selector(exclusions(central, &devices));
    }
    let generics = [
        Vec::new(),
        selector([EVERY_PROCESSOR]),
        selector(&generalised),
    ];
    let mut candidates = generics.into_iter().map(|generic| Filters {
        generic,
        ..filters.clone()
    });
    candidates.find(|filters| {
        let result = filters.apply(central, &[]);
        mistakes::refuse(filters, central, false).is_ok()
            && mistakes::generic_beside_rocprim(filters, tree).is_ok()
            && result.is_ok_and(|r| r.targets == *own)
    })
}

/// Returns the terms for `--exclude` that remove from `suite_list` every GPU that is not in `kept`.
///
/// A family stands in for its processors if none of its GPUs is kept, so that the family's next
/// processor stays out too. One processor alone does not show that the whole family is unwanted.
fn exclusions(suite_list: &TargetList, kept: &Devices) -> Vec<String> {
    let mut families: IndexMap<&str, Vec<Target>> = IndexMap::new();
    for row in PROCESSORS.iter() {
        for family in row.groups() {
            let members = families.entry(family).or_default();
            members.push(Target::named(row.name));
        }
    }
    // The widest family comes first, so that rdna is chosen in place of rdna2 and rdna3.
    families.sort_by_cached_key(|_, members| Reverse(members.len()));

    let listed = Devices::of(suite_list);
    let (mut terms, mut excluded) = (Vec::new(), Vec::new());
    for (family, members) in families {
        let is_newly_excluded = |gpu: &&Target| listed.meets(gpu) && !excluded.contains(*gpu);
        if members.iter().filter(is_newly_excluded).count() >= 2
            && !members.iter().any(|gpu| kept.meets(gpu))
        {
            terms.push(family.to_owned());
            excluded.extend(members);
        }
    }
    let excluded = Devices::of(&excluded);
    let rest = suite_list.iter().filter(|entry| !excluded.covers(entry));
    let rest = rest.flat_map(|entry| kept.missing_from(entry));
    terms.extend(rest.map(|target| target.to_string()));
    terms
}

/// None for no terms.
fn selector(terms: impl IntoIterator<Item = impl ToString>) -> Vec<Selector> {
    Vec::from_iter(join(terms, ",").parse().ok())
}
