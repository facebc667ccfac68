//! The options that make a package's own list out of the distribution's.

use crate::diagnostic::join;
use crate::query::options::Filters;
use crate::targets::{Selector, Target, TargetList};

/// Each candidate is tried on `central`, so the answer is never a guess. It is empty if the two
/// lists are the same.
pub fn options_for(own: &TargetList, central: &TargetList) -> String {
    if own == central {
        return String::new();
    }
    let gives_own = |filters: &Filters| {
        filters
            .apply(central, &[])
            .is_ok_and(|result| result.targets == *own)
    };
    let working = [false, true]
        .into_iter()
        .filter_map(|generic| candidate(own, central, generic))
        .filter(gives_own);
    let shortest = working
        .map(|filters| filters.recorded(None))
        .min_by_key(String::len);
    shortest.unwrap_or_else(|| Filters::default().recorded(Some(own)))
}

fn candidate(own: &TargetList, central: &TargetList, generic: bool) -> Option<Filters> {
    let result_of = |target: &Target| {
        target
            .generic()
            .filter(|_| generic)
            .unwrap_or_else(|| target.clone())
    };
    let reached: TargetList = central.iter().map(result_of).collect();
    // Any one member brings in its generic target.
    let seed = |target: &Target| match target.members().into_iter().next() {
        Some(member) if generic => member,
        _ => target.clone(),
    };
    let added: TargetList = own
        .iter()
        .filter(|target| !reached.contains(target))
        .map(seed)
        .collect();
    let unwanted = central.filtered(|target| !own.contains(&result_of(target)));
    let exclude: Vec<Selector> = match unwanted.is_empty() {
        true => Vec::new(),
        false => vec![join(&unwanted, ",").parse().ok()?],
    };
    let add = if added.is_empty() {
        Vec::new()
    } else {
        vec![added]
    };
    Some(Filters {
        add,
        exclude,
        generic,
        ..Filters::default()
    })
}
