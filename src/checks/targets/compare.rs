//! One list against another.

use crate::targets::{Devices, Target, TargetList};

impl TargetList {
    /// The targets that code for `built_for` does not wholly serve.
    pub fn unserved_by(&self, built_for: &Self) -> Self {
        let served = Devices::served_by(built_for);
        self.filtered(|target| !served.covers(target))
    }

    /// The targets that code for `built_for` wholly serves.
    pub fn served_by(&self, built_for: &Self) -> Self {
        let served = Devices::served_by(built_for);
        self.filtered(|target| served.covers(target))
    }

    /// The intersection with what code for `built_for` serves. A target may be narrowed to a part.
    pub fn part_served_by(&self, built_for: &Self) -> Self {
        let served = Devices::served_by(built_for);
        Self::buildable(
            self.iter()
                .flat_map(|target| served.part_of(target))
                .collect(),
        )
    }

    /// The targets for which code for `built_for` serves no device at all.
    pub fn beyond(&self, built_for: &Self) -> Self {
        let served = Devices::served_by(built_for);
        self.filtered(|target| !served.meets(target))
    }

    /// The targets that have no device in common with `list`. A generic target is thus within
    /// a list that has any of its members.
    pub fn outside(&self, list: &Self) -> Self {
        let listed = Devices::of(list);
        self.filtered(|target| !listed.meets(target))
    }

    /// In the table's order, for targets that nobody wrote down.
    pub fn sorted(self) -> Self {
        let mut targets = Vec::from_iter(self.iter().cloned());
        targets.sort_by_cached_key(Target::sort_key);
        targets.into_iter().collect()
    }
}
