//! Widening and narrowing a list, with a reason for everything that goes.

use super::dropped::{Cause, Dropped, Library, summary};
use super::options::Filters;
use crate::diagnostic::{Error, Result, join};
use crate::targets::{
    Devices, Picked, Selector, Target, TargetList, Toolchain, Vendor, clash, refusing_release,
};

/// A list on its way through the filters.
#[derive(Debug)]
pub struct Filtered {
    pub targets: TargetList,
    pub dropped: Vec<Dropped>,
    /// Each processor that gave way to its generic target.
    pub generalised: Vec<(Target, Target)>,
}

impl Filters {
    /// `libraries` are what `--reduce` has found, if it is on.
    pub fn apply(&self, list: &TargetList, libraries: &[Library]) -> Result<Filtered> {
        let mut state = Filtered {
            targets: self.widened(list)?,
            dropped: Vec::new(),
            generalised: Vec::new(),
        };
        self.select(&mut state)?;
        libraries.iter().for_each(|library| state.reduce(library));
        // Narrowing a generic target may have brought in members that are too new.
        self.toolchain
            .iter()
            .for_each(|toolchain| state.toolchain(toolchain));
        state.generalise(&Selector::union(&self.generic), |generic| {
            self.admits_whole(generic)
        });

        let reasons = || summary(&state.dropped);
        if state.targets.is_empty() {
            return Err(Error::Negative(format!(
                "no target is left: {}; loosen the filters",
                reasons()
            )));
        }
        if self.strict && !state.dropped.is_empty() {
            let problem = format!(
                "--strict forbids narrowing the list: {}; change the list or the filters",
                reasons()
            );
            return Err(Error::Negative(problem));
        }
        if let Some(twin) = state.targets.family_twin() {
            let plain = twin.processor().trim_end_matches('f');
            return Err(Error::Invalid(format!(
                "{plain} and {twin} cannot be built together, as nvcc refuses the pair; keep one"
            )));
        }
        Ok(state)
    }

    /// Added targets take the place of an entry that clang would refuse beside them, if they run on
    /// all that it does. That is how gfx90a is split into gfx90a:xnack+ and gfx90a:xnack-.
    fn widened(&self, list: &TargetList) -> Result<TargetList> {
        if self.add.is_empty() {
            return Ok(list.clone());
        }
        let mut all = Vec::new();
        for target in list {
            let rivals = Vec::from_iter(self.added().filter(|added| clash(added, target)));
            let rest = Devices::of(rivals.iter().copied()).missing_from(target);
            match (&rivals[..], &rest[..]) {
                ([], _) => all.push(target),
                (_, []) => all.extend(rivals),
                ([rival, ..], _) => {
                    let rest = join(rest, ",");
                    let problem = format!(
                        "{rival} and the list's {target} cannot be built together; \
                         to split {target}, add {rest} too"
                    );
                    return Err(Error::at("--add", problem));
                }
            }
        }
        let all = join(all.into_iter().chain(self.added()), " ");
        TargetList::parse(&all).map_err(|e| Error::at("--add", e))
    }

    /// A selector that picks only a part of a target is an error, unless another selector drops or
    /// narrows that target. So that is checked last, and the order of the flags does not matter.
    fn select(&self, state: &mut Filtered) -> Result<()> {
        // The name of a generic target that is in the list means that entry, and not its members.
        let whole = Selector::union(&self.exclude);
        let exclude = whole.without_generics_in(&state.targets);
        state.narrow(|target| match target.is_generic() {
            true => excluded(target, &whole.naming(target)),
            false => None,
        });
        loop {
            let drops = state.dropped.len();
            self.only.iter().for_each(|only| state.only(only));
            state.narrow(|target| excluded(target, &exclude));
            if state.dropped.len() == drops {
                break;
            }
        }
        self.only
            .iter()
            .try_for_each(|only| state.refuse_cuts("--only", only))?;
        state.refuse_cuts("--exclude", &exclude)
    }

    /// Whether `--only`, `--exclude` and `--toolchain` leave all of `target`.
    pub fn admits_whole(&self, target: &Target) -> bool {
        self.only
            .iter()
            .all(|only| only.choose(target) == Picked::All)
            && self
                .exclude
                .iter()
                .all(|exclude| exclude.choose(target) == Picked::Nothing)
            && self
                .toolchain
                .iter()
                .all(|toolchain| toolchain.objection(target).is_none())
    }
}

/// What `--exclude` leaves of a target, if it takes all of it or one state of a feature.
fn excluded(target: &Target, selector: &Selector) -> Option<(Vec<Target>, Cause)> {
    let left = match selector.choose(target) {
        Picked::All => Vec::new(),
        Picked::Named(part) => {
            let part = Devices::of(&part);
            Some(part.missing_from(target)).filter(|left| !left.iter().any(|id| part.meets(id)))?
        }
        Picked::Nothing | Picked::Cut => return None,
    };
    Some((left, Cause::Exclude(selector.touching(target))))
}

impl Filtered {
    /// Replaces each target for which `judge` gives what is left of it, and why.
    fn narrow(&mut self, judge: impl Fn(&Target) -> Option<(Vec<Target>, Cause)>) {
        let mut kept = Vec::new();
        for target in &self.targets {
            match judge(target) {
                None => kept.push(target.clone()),
                Some((left, cause)) => {
                    kept.extend(left.iter().cloned());
                    self.dropped.push(Dropped {
                        target: target.clone(),
                        left,
                        cause,
                    });
                }
            }
        }
        self.targets = TargetList::buildable(kept);
    }

    fn only(&mut self, selector: &Selector) {
        self.narrow(|target| {
            let left = match selector.choose(target) {
                Picked::All | Picked::Cut => return None,
                Picked::Nothing => Vec::new(),
                Picked::Named(part) => part,
            };
            Some((left, Cause::Only(selector.clone())))
        });
    }

    fn refuse_cuts(&self, flag: &str, selector: &Selector) -> Result<()> {
        let is_cut =
            |target: &&Target| matches!(selector.choose(target), Picked::Cut | Picked::Named(_));
        let Some(target) = self.targets.iter().find(is_cut) else {
            return Ok(());
        };
        Err(Error::at(
            format!("{flag} {}", selector.touching(target)),
            format!(
                "this would cut {target} in two; \
                 name the targets to keep with --only, or exclude all of it"
            ),
        ))
    }

    fn reduce(&mut self, library: &Library) {
        let devices = Devices::served_by(&library.targets);
        self.narrow(|target| {
            // The field speaks of AMD GPUs alone.
            let is_lacking = target.vendor() == Vendor::Amd && !devices.covers(target);
            is_lacking.then(|| (devices.part_of(target), Cause::Reduce(library.clone())))
        });
    }

    fn toolchain(&mut self, toolchain: &Toolchain) {
        self.narrow(|target| {
            let objection = toolchain.objection(target)?;
            Some((Vec::new(), Cause::Toolchain(*toolchain, objection)))
        });
    }

    fn generalise(&mut self, selector: &Selector, is_admitted: impl Fn(&Target) -> bool) {
        // clang refuses a generic target beside the same one with features.
        let clashes = |generic: &Target| {
            let is_variant = |other: &Target| other.has_processor_of(generic) && other != generic;
            self.targets.iter().any(is_variant)
        };
        let mut targets = Vec::new();
        for target in &self.targets {
            let is_picked = !target.has_features() && selector.choose(target) == Picked::All;
            let generic = target.generic().filter(|_| is_picked);
            match generic.filter(|generic| is_admitted(generic) && !clashes(generic)) {
                // It stays beside its generic target, which one of Debian's runtimes would not load.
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
    use super::*;

    /// `Devices` is held against a brute-force model where it is defined.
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
