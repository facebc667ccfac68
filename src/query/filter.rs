//! Applies the filters to a list, and keeps the reason for each target that they drop.

use super::dropped::{Cause, Dropped, sentences};
use super::gpu_libraries::GpuLibrary;
use super::options::Filters;
use crate::diagnostic::{Error, Result, join};
use crate::targets::{
    Devices, Picked, Selector, Target, TargetList, Toolchain, Vendor, clash, refusing_release,
};

/// A list, with the changes that the filters have made to it so far.
#[derive(Debug)]
pub struct Filtered {
    pub targets: TargetList,
    pub dropped: Vec<Dropped>,
    /// Each processor that `--generic` replaced, with its generic target.
    pub generalised: Vec<(Target, Target)>,
}

impl Filters {
    /// Applies all the filters to `list`. `libraries` are the GPU libraries that `--reduce` has
    /// found, so there are none without that option.
    pub fn apply(&self, list: &TargetList, libraries: &[GpuLibrary]) -> Result<Filtered> {
        let mut state = Filtered {
            targets: self.with_added(list)?,
            dropped: Vec::new(),
            generalised: Vec::new(),
        };
        self.select_all(&mut state);
        for library in libraries {
            state
                .narrow(|target| Some((library.narrowed(target)?, Cause::Reduce(library.clone()))));
        }
        // `--toolchain` comes after the other filters, because those may replace a generic target
        // with its members.
        for toolchain in &self.toolchain {
            state.narrow(|target| {
                let need = toolchain.objection(target)?;
                Some((Vec::new(), Cause::Toolchain(*toolchain, need)))
            });
        }
        state.generalise(&Selector::union(&self.generic), |generic| {
            self.admits_whole(generic)
        });

        let reasons = || sentences(&state.dropped).join("; ");
        if state.targets.is_empty() {
            return Err(Error::Negative(format!(
                "no target is left: {}; loosen the filters",
                reasons()
            )));
        }
        if self.strict && !state.dropped.is_empty() {
            let problem = format!(
                "--strict does not let a filter drop or narrow a target, but {}; \
                 change the list or the filters, or remove --strict",
                reasons()
            );
            return Err(Error::Negative(problem));
        }
        if let Some(family_target) = state.targets.family_twin() {
            let plain = family_target.processor().trim_end_matches('f');
            return Err(Error::Invalid(format!(
                "{plain} and {family_target} cannot be built together, \
                 because nvcc refuses the pair; remove one of them"
            )));
        }
        Ok(state)
    }

    /// Applies `--add`. If clang would refuse the added targets together with an entry of the list, they
    /// replace that entry. That is how gfx90a is split into gfx90a:xnack+ and gfx90a:xnack-.
    fn with_added(&self, list: &TargetList) -> Result<TargetList> {
        if self.add.is_empty() {
            return Ok(list.clone());
        }
        let mut all = Vec::new();
        for target in list {
            let conflicting = Vec::from_iter(self.added().filter(|added| clash(added, target)));
            let rest = Devices::of(conflicting.iter().copied()).missing_from(target);
            match (&conflicting[..], &rest[..]) {
                ([], _) => all.push(target),
                (_, []) => all.extend(conflicting),
                ([added, ..], _) => {
                    let rest = join(rest, ",");
                    let problem = format!(
                        "{added} and the list's {target} cannot be built together; \
                         to replace {target} with a target for each state of the feature, add {rest} too"
                    );
                    return Err(Error::at("--add", problem));
                }
            }
        }
        let all = join(all.into_iter().chain(self.added()), " ");
        TargetList::parse(&all).map_err(|e| Error::at("--add", e))
    }

    /// Applies `--only` and `--exclude`.
    fn select_all(&self, state: &mut Filtered) {
        let unfiltered = state.targets.clone();
        let refusal = |target: &Target| self.refusal_of_new_member(target, &unfiltered);
        state.narrow(|entry| self.select(entry));
        for drop in &mut state.dropped {
            drop.replacements.retain(|it| refusal(it).is_none());
        }
        state.narrow(|target| Some((Vec::new(), refusal(target)?)));
    }

    /// Applies `--only` and `--exclude` to one entry of the list. Returns the targets that replace the
    /// entry, or `None` if the entry stays as it is.
    fn select(&self, entry: &Target) -> Option<(Vec<Target>, Cause)> {
        let exclude = Selector::union(&self.exclude).excluding(entry);
        let only = self.only.iter();
        let steps = only
            .map(|only| ("--only", only, only.devices_for(entry)))
            .chain([(
                "--exclude",
                &exclude,
                exclude.devices_for(entry).complement(entry),
            )]);

        let (mut kept, mut options) = (Devices::of([entry]), Vec::new());
        for (option, selector, allowed) in steps {
            let narrower = kept.intersection(&allowed, entry);
            if narrower != kept {
                options.push(format!("{option} {selector}"));
                kept = narrower;
            }
        }
        (!options.is_empty()).then(|| (kept.part_of(entry), Cause::Selectors(options.join(" "))))
    }

    /// LLVM adds members to a generic target as new GPUs appear: sid's hipcc builds gfx11-generic,
    /// but refuses its member gfx1154. If `target` is such a member, returns why it must not
    /// replace its generic target. Returns `None` if the user has named the member or an AMD
    /// compiler.
    fn refusal_of_new_member(&self, target: &Target, unfiltered: &TargetList) -> Option<Cause> {
        let selected = self.only.iter().flat_map(Selector::targets);
        let mut named = unfiltered.iter().chain(selected);
        if named.any(|it| it.has_processor_of(target))
            || self.toolchain.iter().any(|it| it.vendor == Vendor::Amd)
            || Toolchain::SID.objection(&target.generic()?).is_some()
        {
            return None;
        }
        Toolchain::SID.objection(target).map(Cause::NewMember)
    }

    /// True if `--only`, `--exclude` and `--toolchain` leave all of `target`.
    pub fn admits_whole(&self, target: &Target) -> bool {
        let mut toolchains = self.toolchain.iter();
        self.select(target).is_none() && toolchains.all(|it| it.objection(target).is_none())
    }
}

impl Filtered {
    /// Applies one filter. `filter` returns the replacements and the cause for a target that it
    /// changes, and `None` for any other target.
    fn narrow(&mut self, filter: impl Fn(&Target) -> Option<(Vec<Target>, Cause)>) {
        let mut kept = Vec::new();
        for target in &self.targets {
            match filter(target) {
                None => kept.push(target.clone()),
                Some((replacements, cause)) => {
                    kept.extend(replacements.iter().cloned());
                    self.dropped.push(Dropped {
                        target: target.clone(),
                        replacements,
                        cause,
                    });
                }
            }
        }
        self.targets = TargetList::buildable(kept);
    }

    /// Applies `--generic`.
    fn generalise(&mut self, selector: &Selector, is_admitted: impl Fn(&Target) -> bool) {
        // clang refuses a list that has a generic target both with and without features.
        let clashes = |generic: &Target| {
            let is_variant = |other: &Target| other.has_processor_of(generic) && other != generic;
            self.targets.iter().any(is_variant)
        };
        let mut targets = Vec::new();
        for target in &self.targets {
            let is_picked = !target.has_features() && selector.choose(target) == Picked::All;
            if !is_picked {
                targets.push(target.clone());
                continue;
            }
            match target
                .generic()
                .filter(|it| is_admitted(it) && !clashes(it))
            {
                // One of Debian's runtimes would not load the generic code on this processor, so both stay.
                Some(generic) if refusing_release(&generic, target).is_some() => {
                    targets.extend([generic, target.clone()]);
                }
                Some(generic) => {
                    self.generalised.push((target.clone(), generic.clone()));
                    targets.push(generic);
                }
                None => targets.push(target.clone()),
            }
        }
        self.targets = targets.into_iter().collect();
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use fastrand::Rng;

    use super::*;
    use crate::targets::table::{PROCESSORS, Processor};

    /// A real GPU: its processor, and whether xnack is on.
    type Gpu = (&'static str, bool);

    const PROCESSOR_TARGETS: &str = "gfx803 gfx900 gfx906:xnack- gfx908 gfx90a gfx942 gfx950 gfx1010 \
                                     gfx1030 gfx1031 gfx1100 gfx1101 gfx1151 gfx1200 gfx1201";
    const GENERIC_TARGETS: &str =
        "gfx9-generic gfx9-4-generic gfx10-3-generic gfx11-generic gfx12-generic";
    const GROUPS: &str = "gcn cdna cdna3 rdna rdna2 rdna3 rdna3.5 rdna4 gfx1101.. ..gfx1031 \
                          gfx902..gfx1102 generic gfx900:xnack+";

    /// Returns the GPUs that a term of a selector stands for, by trying each row of the table.
    fn gpus_of(term: &str) -> BTreeSet<Gpu> {
        let position = |name: &str| PROCESSORS.iter().position(|row| row.name == name);
        let (name, feature) = term.split_once(':').unwrap_or((term, ""));
        let is_picked = |row: &&Processor| match term.split_once("..") {
            // The table is in the order of the versions.
            Some((low, high)) => {
                position(low) <= position(row.name)
                    && (high.is_empty() || position(row.name) <= position(high))
            }
            None => [row.name, row.generic].contains(&name) || row.groups().any(|it| it == name),
        };
        let rows = PROCESSORS
            .iter()
            .filter(|row| !row.name.ends_with("-generic"));
        let gpus = rows
            .filter(is_picked)
            .flat_map(|row| [(row.name, false), (row.name, row.has("xnack"))]);
        gpus.filter(|(_, xnack)| feature != if *xnack { "xnack-" } else { "xnack+" })
            .collect()
    }

    /// Returns the GPUs that are left of one entry of a list, by the rules of the manual.
    fn model(entry: &str, only: &[Vec<&str>], exclude: &[&str]) -> BTreeSet<Gpu> {
        let is_this_generic =
            |term: &str| entry.ends_with("-generic") && ["generic", entry].contains(&term);
        let selects = |term: &&str, gpu| is_this_generic(term) || gpus_of(term).contains(gpu);
        let drops = |term: &&str, gpu| {
            is_this_generic(term) || !term.ends_with("generic") && gpus_of(term).contains(gpu)
        };
        let all = gpus_of(entry);
        let left = all.iter().filter(|gpu| {
            only.iter()
                .all(|terms| terms.iter().any(|term| selects(term, *gpu)))
                && !exclude.iter().any(|term| drops(term, *gpu))
        });
        left.copied().collect()
    }

    #[test]
    fn selectors_keep_the_gpus_of_a_brute_force_model_on_any_list() {
        let terms = format!("{PROCESSOR_TARGETS} {GENERIC_TARGETS} {GROUPS}");
        let mut splits = 0;
        for seed in 0..600 {
            let rng = &mut Rng::with_seed(seed);
            let pick = |rng: &mut Rng, words, most| {
                let count = rng.usize(1..=most);
                rng.choose_multiple(str::split_whitespace(words), count)
            };
            let mut list = pick(rng, PROCESSOR_TARGETS, 8);
            if seed % 3 > 0 {
                list.extend(pick(rng, GENERIC_TARGETS, 3));
            }
            rng.shuffle(&mut list);
            let only = Vec::from_iter((0..rng.usize(..3)).map(|_| pick(rng, &terms, 6)));
            let exclude = pick(rng, &terms, 3);
            let filters = Filters {
                only: only
                    .iter()
                    .map(|it| it.join(",").parse().unwrap())
                    .collect(),
                exclude: exclude.iter().map(|it| it.parse().unwrap()).collect(),
                // This compiler builds every member.
                toolchain: vec!["llvm-23".parse().unwrap()],
                ..Filters::default()
            };

            let expected =
                BTreeSet::from_iter(list.iter().flat_map(|it| model(it, &only, &exclude)));
            let result = filters.apply(&TargetList::parse(&list.join(" ")).unwrap(), &[]);
            let Ok(Filtered {
                targets, dropped, ..
            }) = result
            else {
                assert!(
                    expected.is_empty() && matches!(result, Err(Error::Negative(_))),
                    "seed {seed}"
                );
                continue;
            };
            let found = BTreeSet::from_iter(targets.iter().flat_map(|it| gpus_of(&it.to_string())));
            assert_eq!(
                found, expected,
                "seed {seed}: {list:?} {only:?} {exclude:?}"
            );
            assert_eq!(
                TargetList::parse(&targets.to_string()).as_ref(),
                Ok(&targets)
            );
            // A generic target stays generic unless it loses a member.
            for entry in list.iter().filter(|it| it.ends_with("-generic")) {
                let is_whole = model(entry, &only, &exclude) == gpus_of(entry);
                assert_eq!(
                    targets.contains(&entry.parse().unwrap()),
                    is_whole,
                    "seed {seed}"
                );
            }
            splits += usize::from(dropped.iter().any(Dropped::is_unforeseen));
        }
        assert!(splits > 50, "{splits}");
    }

    /// This test may rely on `Devices`, which devices.rs compares with a brute-force model.
    #[test]
    fn add_and_generic_lose_no_device_and_bring_back_no_excluded_one() {
        let ids = "gfx803 gfx900 gfx902 gfx906:xnack- gfx908 gfx90a gfx942 gfx950 gfx1010 \
                   gfx1030 gfx1031 gfx1100 gfx1101 gfx1151 gfx1200 gfx1201";
        let ids = TargetList::parse(ids).unwrap();
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let mut pick =
                |count| TargetList::from_iter(rng.choose_multiple(ids.iter().cloned(), count));
            let (list, added, excluded) = (pick(5), pick(2), pick(2));
            let filters = Filters {
                add: vec![added.clone()],
                exclude: vec![join(&excluded, ",").parse().unwrap()],
                generic: vec!["amd".parse().unwrap()],
                ..Filters::default()
            };
            let result = filters.apply(&list, &[]).unwrap().targets;
            let devices = Devices::of(&result);
            for target in list.iter().chain(&added) {
                assert!(devices.covers(target) || excluded.contains(target));
            }
            assert!(!excluded.iter().any(|target| devices.meets(target)));
            assert_eq!(filters.apply(&result, &[]).unwrap().targets, result);
            assert_eq!(TargetList::parse(&result.to_string()), Ok(result));
        }
    }
}
