//! Compares a hardcoded list with the suite's list, and finds the filters that turn the suite's
//! list into the hardcoded one.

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

/// The lists that a source tree is checked against.
pub struct TreeLists {
    /// The list of the suite in debian/changelog, which the build will get.
    pub suite_list: TargetList,
    /// The list that a hardcoded list is compared with. The command line can make it differ from
    /// the suite's list.
    pub expected: TargetList,
    /// The name of `expected` in messages, such as "sid's list".
    pub title: String,
}

impl TreeLists {
    /// Returns a phrase such as "lacks gfx803, compared with sid's list".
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

/// Returns filters that turn `suite_list` into exactly `own`, or `None` if no filters do.
///
/// The filters use `--add` and `--exclude`, so that the package gets a target that the suite adds
/// later. If `own` has less than half of the suite's targets, the filters use `--only` instead.
/// Each candidate is applied to `suite_list` before it is returned.
pub fn options_for(own: &TargetList, suite_list: &TargetList, tree: &Path) -> Option<Filters> {
    let devices = Devices::of(own);
    let is_generalised = |entry: &Target| {
        let generic = entry
            .generic()
            .filter(|generic| !suite_list.contains(generic));
        !own.contains(entry) && generic.is_some_and(|generic| own.contains(&generic))
    };
    let generalised = suite_list.filtered(is_generalised);
    let is_derived_from = |target: &Target, entry: &Target| {
        let is_narrowed = clash(entry, target) && !devices.covers(entry);
        let is_generic_of = generalised.contains(entry) && entry.generic().as_ref() == Some(target);
        entry == target || is_narrowed || is_generic_of
    };
    let added = own.filtered(|target| {
        !suite_list
            .iter()
            .any(|entry| is_derived_from(target, entry))
    });

    let mut filters = Filters::default();
    filters.add.extend((!added.is_empty()).then_some(added));
    let kept = suite_list
        .iter()
        .filter(|entry| devices.meets(entry))
        .count();
    // A single target shows no separator, so a list of one target must not grow.
    if 2 * kept < suite_list.iter().len() || own.iter().len() == 1 {
        filters.only = selector(own);
    } else {
        filters.exclude = selector(exclusions(suite_list, &devices));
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
        let result = filters.apply(suite_list, &[]);
        mistakes::refuse(filters, suite_list, false).is_ok()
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

/// Returns one selector with all the `terms`, or no selector if there are no terms.
fn selector(terms: impl IntoIterator<Item = impl ToString>) -> Vec<Selector> {
    Vec::from_iter(join(terms, ",").parse().ok())
}
