//! Compares targets as sets. A target stands for the set of devices that its code runs on. A device
//! is one processor, with sramecc and xnack each either on or off.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::id::{Target, Vendor};

/// A subset of one processor's four devices, with one bit for each device.
type States = u8;

const SETTINGS: [Option<bool>; 3] = [None, Some(false), Some(true)];

/// Returns the devices of its processor that the features of `target` allow.
fn states(target: &Target) -> States {
    let allowed = |setting, off: States| match setting {
        None => 0b1111,
        Some(false) => off,
        Some(true) => !off & 0b1111,
    };
    allowed(target.sramecc, 0b0011) & allowed(target.xnack, 0b0101)
}

/// Returns the fewest targets of `processor` that make up `wanted` and that clang accepts together.
fn ids_for(processor: &Target, wanted: States) -> Vec<Target> {
    let ids = || {
        SETTINGS
            .into_iter()
            .flat_map(|sramecc| SETTINGS.map(|xnack| processor.with_features(sramecc, xnack)))
    };
    match ids().find(|id| states(id) == wanted) {
        Some(id) => vec![id],
        // Each feature must be named in all of a processor's IDs or in none.
        None => ids()
            .filter(|id| states(id).count_ones() == 1 && states(id) & wanted != 0)
            .collect(),
    }
}

/// Merges several targets of one processor into targets for the same devices that clang accepts
/// together.
pub(super) fn merge(ids: &[&Target]) -> Vec<Target> {
    let union = ids.iter().fold(0, |union, id| union | states(id));
    ids.first().map_or_else(Vec::new, |id| ids_for(id, union))
}

/// A set of devices.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Devices {
    processors: BTreeMap<Cow<'static, str>, States>,
    has_every_amd_gpu: bool,
}

impl Devices {
    /// Returns the devices that the targets stand for. Here amdgcnspirv stands only for itself, as
    /// it does in a filter.
    pub fn of<'a>(targets: impl IntoIterator<Item = &'a Target>) -> Self {
        let mut devices = Self::default();
        for member in targets.into_iter().flat_map(Target::members) {
            *devices.processors.entry(member.name.clone()).or_default() |= states(&member);
        }
        devices
    }

    /// Returns the devices on which GPU code for the targets runs. Here amdgcnspirv stands for
    /// every AMD GPU.
    pub fn served_by<'a>(targets: impl IntoIterator<Item = &'a Target>) -> Self {
        let mut has_spirv = false;
        let named = Self::of(targets.into_iter().inspect(|t| has_spirv |= t.is_spirv()));
        Self {
            has_every_amd_gpu: has_spirv,
            ..named
        }
    }

    /// Returns the devices of `target` that are both in this set and in `other`.
    pub fn intersection(&self, other: &Self, target: &Target) -> Self {
        Self::of_members(target, |member| self.shared(member) & other.shared(member))
    }

    /// Returns the devices of `target` that are not in this set.
    pub fn complement(&self, target: &Target) -> Self {
        Self::of_members(target, |member| states(member) & !self.shared(member))
    }

    fn of_members(target: &Target, states_of: impl Fn(&Target) -> States) -> Self {
        let members = target.members().into_iter();
        Self {
            processors: members
                .map(|it| (it.name.clone(), states_of(&it)))
                .collect(),
            has_every_amd_gpu: false,
        }
    }

    /// True if every device of `target` is in this set.
    pub fn covers(&self, target: &Target) -> bool {
        target.members().iter().all(|m| self.shared(m) == states(m))
    }

    /// True if any device of `target` is in this set.
    pub fn meets(&self, target: &Target) -> bool {
        target.members().iter().any(|m| self.shared(m) != 0)
    }

    /// Returns the devices of `target` that are in this set, as targets. If the set covers
    /// `target`, the result is `target` itself.
    pub fn part_of(&self, target: &Target) -> Vec<Target> {
        let members = target.members();
        let shared: Vec<States> = members.iter().map(|m| self.shared(m)).collect();
        // A generic target stays generic if all its members lose the same feature states.
        let whole = ids_for(target, shared.first().copied().unwrap_or_default());
        let parts: Vec<Target> = (members.iter().zip(shared))
            .flat_map(|(member, shared)| ids_for(member, shared))
            .collect();
        if Self::of(&whole) == Self::of(&parts) {
            whole
        } else {
            parts
        }
    }

    /// Returns the variants of `target` that this set lacks. If the set has only gfx90a:xnack+,
    /// then gfx90a:xnack- is missing from gfx90a.
    pub fn missing_from(&self, target: &Target) -> Vec<Target> {
        let members = target.members();
        let missing = members
            .iter()
            .map(|member| states(member) & !self.shared(member));
        ids_for(target, missing.fold(0, |union, states| union | states))
    }

    /// Returns the devices of one processor that are both in `member` and in this set.
    fn shared(&self, member: &Target) -> States {
        if self.has_every_amd_gpu && member.vendor() == Vendor::Amd {
            return states(member);
        }
        let ours = self.processors.get(&member.name);
        ours.map_or(0, |ours| ours & states(member))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::super::table::PROCESSORS;
    use super::*;
    use crate::diagnostic::join;
    use crate::targets::TargetList;

    type Model = BTreeSet<(&'static str, bool, bool)>;

    /// Returns every valid target of every row of the tables.
    fn all_ids() -> Vec<Target> {
        let mut ids = Vec::new();
        for row in PROCESSORS.iter() {
            for sramecc in ["", ":sramecc-", ":sramecc+"] {
                for xnack in ["", ":xnack-", ":xnack+"] {
                    ids.extend(format!("{}{sramecc}{xnack}", row.name).parse::<Target>());
                }
            }
        }
        ids
    }

    /// Finds the devices of `targets` by brute force: tries each real device as the runtime would.
    fn model<'a>(targets: impl IntoIterator<Item = &'a Target>) -> Model {
        let mut devices = Model::new();
        for target in targets {
            let id = target.to_string();
            let loads = |feature: &str, on: bool| {
                !id.contains(&format!(":{feature}{}", if on { '-' } else { '+' }))
            };
            for row in PROCESSORS.iter().filter(|r| !r.name.ends_with("-generic")) {
                if ![row.name, row.generic].contains(&target.processor()) {
                    continue;
                }
                for (sramecc, xnack) in [(false, false), (false, true), (true, false), (true, true)]
                {
                    let exists = (row.has("sramecc") || !sramecc) && (row.has("xnack") || !xnack);
                    if exists && loads("sramecc", sramecc) && loads("xnack", xnack) {
                        devices.insert((row.name, sramecc, xnack));
                    }
                }
            }
        }
        devices
    }

    fn assert_agrees(set: &Devices, set_model: &Model, target: &Target, target_model: &Model) {
        assert_eq!(
            set.covers(target),
            target_model.is_subset(set_model),
            "{target} {set:?}"
        );
        assert_eq!(
            set.meets(target),
            !target_model.is_disjoint(set_model),
            "{target} {set:?}"
        );
        let part = set.part_of(target);
        assert_eq!(model(&part), target_model & set_model, "{target} {set:?}");
        if set.covers(target) {
            assert_eq!(part, std::slice::from_ref(target));
        }
    }

    #[test]
    fn every_pair_of_ids_agrees_with_the_model() {
        let ids: Vec<_> = all_ids().into_iter().map(|id| (model([&id]), id)).collect();
        for (set_model, id) in &ids {
            assert!(!set_model.is_empty(), "{id} runs nowhere");
            let set = Devices::of([id]);
            for (target_model, target) in &ids {
                assert_agrees(&set, set_model, target, target_model);
            }
        }
    }

    #[test]
    fn narrowing_random_lists_is_intersection_and_stays_valid() {
        // The gfx9 processors have every kind of overlap: generics and both features.
        let mut ids = all_ids();
        ids.retain(|id| id.processor().starts_with("gfx9"));
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let mut pick = |most| {
                let count = rng.usize(1..most);
                rng.choose_multiple(ids.iter().cloned(), count)
            };
            let (list, allowed) = (TargetList::buildable(pick(8)), pick(30));
            let (set, set_model) = (Devices::of(&allowed), model(&allowed));
            for target in &list {
                assert_agrees(&set, &set_model, target, &model([target]));
            }

            let narrow = |list: &TargetList| {
                TargetList::buildable(list.iter().flat_map(|t| set.part_of(t)).collect())
            };
            let narrowed = narrow(&list);
            assert_eq!(model(&narrowed), &model(&list) & &set_model);
            assert_eq!(
                narrow(&narrowed),
                narrowed,
                "narrowing twice changes nothing"
            );
            if !narrowed.is_empty() {
                assert_eq!(TargetList::parse(&narrowed.to_string()), Ok(narrowed));
            }
        }
    }

    #[test]
    fn a_generic_target_covers_every_device_of_its_members() {
        for id in all_ids() {
            if let Some(generic) = id.generic() {
                assert!(model([&id]).is_subset(&model([&generic])), "{id}");
            }
        }
    }

    fn part(target: &str, allowed: &str) -> String {
        let allowed = TargetList::parse_field(allowed).unwrap();
        join(Devices::of(&allowed).part_of(&target.parse().unwrap()), " ")
    }

    #[test]
    fn a_generic_stays_generic_where_it_can() {
        assert_eq!(
            part("gfx9-generic", "gfx9-generic:xnack-"),
            "gfx9-generic:xnack-"
        );
        assert_eq!(part("gfx12-generic", "gfx1201 gfx1200"), "gfx12-generic");
        assert_eq!(part("gfx11-generic", "gfx1151 gfx1100"), "gfx1100 gfx1151");
    }

    #[test]
    fn membership_never_comes_from_the_digits() {
        assert_eq!(part("gfx908", "gfx9-generic"), "");
        assert_eq!(part("gfx1104", "gfx11-generic"), "");
        assert_eq!(part("gfx1400", "gfx14-generic"), "");
        assert_eq!(part("gfx1400", "gfx1400:xnack+"), "gfx1400:xnack+");
    }
}
