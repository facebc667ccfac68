//! Narrowing the list, with a reason for everything that goes.

use std::fmt;

use super::Reduce;
use crate::diagnostic::join;
use crate::diagnostic::{Error, Notes, Result};
use crate::targets::{Choice, Devices, Selector, Target, TargetList, Toolchain, Vendor};

#[derive(Clone, Debug)]
pub struct Filters {
    pub only: Vec<Selector>,
    pub exclude: Vec<Selector>,
    pub reduce: Option<Reduce>,
    pub toolchains: Vec<Toolchain>,
    pub strict: bool,
}

/// A target that was dropped, or narrowed to a part of itself.
#[derive(Debug, serde::Serialize)]
pub struct Dropped {
    pub target: Target,
    pub reason: String,
    #[serde(skip)]
    pub by_toolchain: bool,
}

impl fmt::Display for Dropped {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.target, self.reason)
    }
}

/// A list on its way through the filters.
struct Narrowing {
    list: TargetList,
    dropped: Vec<Dropped>,
}

impl Filters {
    pub(super) fn apply(
        &self,
        list: TargetList,
        notes: &mut Notes,
    ) -> Result<(TargetList, Vec<Dropped>)> {
        let mut state = Narrowing {
            list,
            dropped: Vec::new(),
        };

        // A target that one selector would cut may be dropped or narrowed by another. Cuts are
        // errors only on the second round, so the order of the flags does not matter.
        let exclude = Selector::union(&self.exclude);
        for _round in 0..2 {
            self.only.iter().for_each(|selector| state.only(selector));
            state.exclude(&exclude);
        }
        self.only
            .iter()
            .try_for_each(|selector| state.refuse_cuts("--only", selector))?;
        if !self.exclude.is_empty() {
            state.refuse_cuts("--exclude", &exclude)?;
        }

        if let Some(reduce) = &self.reduce {
            for library in reduce.libraries(notes)? {
                state.reduce(&library.description, &library.targets);
            }
        }
        // Last, since narrowing a generic target may bring in members that are too new.
        for toolchain in &self.toolchains {
            state.toolchain(toolchain, notes);
        }

        let Narrowing { list, dropped } = state;
        let reasons = || join(&dropped, "; ");
        if list.is_empty() {
            return Err(Error::Negative(format!("no target is left: {}", reasons())));
        }
        if self.strict && !dropped.is_empty() {
            return Err(Error::Negative(format!(
                "--strict forbids narrowing the list: {}",
                reasons()
            )));
        }
        Ok((list, dropped))
    }
}

impl Narrowing {
    /// Replaces each target for which `judge` gives what is left of it, and why.
    fn narrow(&mut self, judge: impl Fn(&Target) -> Option<(Vec<Target>, String)>) {
        let mut kept = Vec::new();
        for target in &self.list {
            let Some((left, why)) = judge(target) else {
                kept.push(target.clone());
                continue;
            };
            let reason = match left.as_slice() {
                [] => why,
                left => format!("is narrowed to {}, as the rest {why}", join(left, " ")),
            };
            self.dropped.push(Dropped {
                target: target.clone(),
                reason,
                by_toolchain: false,
            });
            kept.extend(left);
        }
        self.list = TargetList::buildable(kept);
    }

    fn only(&mut self, selector: &Selector) {
        self.narrow(|target| {
            let left = match selector.choose(target) {
                Choice::All | Choice::Cut => return None,
                Choice::Nothing => Vec::new(),
                Choice::Named(part) => part,
            };
            Some((left, format!("is outside --only {selector}")))
        });
    }

    fn exclude(&mut self, selector: &Selector) {
        self.narrow(|target| {
            (selector.choose(target) == Choice::All).then(|| {
                (
                    Vec::new(),
                    format!("is dropped by --exclude {}", selector.touching(target)),
                )
            })
        });
    }

    fn refuse_cuts(&self, flag: &str, selector: &Selector) -> Result<()> {
        let is_cut =
            |target: &&Target| matches!(selector.choose(target), Choice::Cut | Choice::Named(_));
        let Some(target) = self.list.iter().find(is_cut) else {
            return Ok(());
        };
        Err(Error::at(
            format!("{flag} {}", selector.touching(target)),
            format!(
                "this would cut {target} in two; name the targets to keep with --only, or exclude all of it"
            ),
        ))
    }

    fn reduce(&mut self, library: &str, built_for: &TargetList) {
        let devices = Devices::of(built_for);
        self.narrow(|target| {
            // The field speaks of AMD GPUs alone.
            (target.vendor() == Vendor::Amd && !devices.covers(target)).then(|| {
                (
                    devices.part_of(target),
                    format!("is missing from {library}, built for {built_for}"),
                )
            })
        });
    }

    fn toolchain(&mut self, toolchain: &Toolchain, notes: &mut Notes) {
        let earlier = self.dropped.len();
        self.narrow(|target| {
            let objection = toolchain.objection(target)?;
            Some((
                Vec::new(),
                format!("{objection}, so --toolchain {toolchain} drops it"),
            ))
        });
        self.dropped[earlier..]
            .iter_mut()
            .for_each(|drop| drop.by_toolchain = true);
        for target in &self.list {
            if let Some(caveat) = toolchain.caveat(target) {
                notes.warn(format!("{target} {caveat}"));
            }
        }
    }
}
