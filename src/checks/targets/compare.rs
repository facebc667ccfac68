//! One list against another.

use super::processor::sort_key;
use crate::targets::{Devices, Target, TargetList};

/// The targets that code for `built_for` does not wholly serve.
pub fn unserved(list: &TargetList, built_for: &TargetList) -> TargetList {
    let served = Devices::served_by(built_for);
    list.filtered(|target| !served.covers(target))
}

/// What to call the `missing` targets. Of one that `built_for` serves in some state of its features,
/// that is the other state.
pub fn lacking_states<'a>(
    missing: &TargetList,
    built_for: impl IntoIterator<Item = &'a Target>,
) -> TargetList {
    let served = Devices::of(built_for);
    let name = |target: &Target| match served.missing_from(target) {
        states if states.is_empty() => vec![target.clone()],
        states => states,
    };
    missing.iter().flat_map(name).collect()
}

/// The targets that code for `built_for` wholly serves.
pub fn served(list: &TargetList, built_for: &TargetList) -> TargetList {
    let served = Devices::served_by(built_for);
    list.filtered(|target| served.covers(target))
}

/// The intersection with what code for `built_for` serves. A target may be narrowed to a part.
pub fn served_part(list: &TargetList, built_for: &TargetList) -> TargetList {
    let served = Devices::served_by(built_for);
    TargetList::buildable(
        list.iter()
            .flat_map(|target| served.part_of(target))
            .collect(),
    )
}

/// The targets that have no device in common with `other`. A generic target is thus within
/// a list that has any of its members.
pub fn outside(list: &TargetList, other: &TargetList) -> TargetList {
    let listed = Devices::of(other);
    list.filtered(|target| !listed.meets(target))
}

/// In the table's order, for targets that nobody wrote down.
pub fn sorted(list: &TargetList) -> TargetList {
    let mut targets = Vec::from_iter(list.iter().cloned());
    targets.sort_by_cached_key(sort_key);
    targets.into_iter().collect()
}
