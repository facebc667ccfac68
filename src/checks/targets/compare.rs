//! Compares one list with another.
//!
//! The lists are those of Debian packages. So amdgcnspirv serves only itself and no processor, because
//! Debian's HIP runtime cannot translate SPIR-V.

use super::processor::sort_key;
use crate::targets::{Devices, Target, TargetList};

/// Returns the targets of `list` that code for `built_for` does not wholly serve.
pub fn unserved(list: &TargetList, built_for: &TargetList) -> TargetList {
    let served = Devices::of(built_for);
    list.filtered(|target| !served.covers(target))
}

/// Returns the `missing` targets as a message should show them. If `built_for` has gfx90a:xnack+, a missing
/// gfx90a is shown as gfx90a:xnack-, because only that state of the feature lacks code.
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

/// Returns the targets of `list` that code for `built_for` wholly serves.
pub fn served(list: &TargetList, built_for: &TargetList) -> TargetList {
    let served = Devices::of(built_for);
    list.filtered(|target| served.covers(target))
}

/// Returns the part of `list` that code for `built_for` serves. A target that is only partly served is
/// replaced by that part, such as some members of a generic target.
pub fn served_part(list: &TargetList, built_for: &TargetList) -> TargetList {
    let served = Devices::of(built_for);
    TargetList::buildable(
        list.iter()
            .flat_map(|target| served.part_of(target))
            .collect(),
    )
}

/// Returns the targets of `list` that have no GPU in common with `other`. So a generic target is not
/// outside a list that has any of its members.
pub fn outside(list: &TargetList, other: &TargetList) -> TargetList {
    let listed = Devices::of(other);
    list.filtered(|target| !listed.meets(target))
}

/// Sorts targets in the order of the processor tables. Use this for a computed list, which has no order
/// of its own.
pub fn sorted(list: &TargetList) -> TargetList {
    let mut targets = Vec::from_iter(list.iter().cloned());
    targets.sort_by_cached_key(sort_key);
    targets.into_iter().collect()
}
