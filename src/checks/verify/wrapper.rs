//! The wrapper rule: a package with no device code of its own wraps every package below it that
//! holds or declares some, and declares the targets that all of those have. Flavours of one library
//! count as one, with the targets of them all.

use crate::checks::debian::hip::is_rocm_library;
use crate::checks::debian::package::{is_tied_to, source_of, uses_hip_runtime};
use crate::checks::targets::{beyond, served_part};
use crate::debian::Packages;
use crate::debian::package::{OPTIONS_FIELD, Package};
use crate::debian::relation::name_in;
use crate::diagnostic::Result;
use crate::targets::TargetList;

/// Nearly every package depends on these, and they bring no device code.
const RUNTIMES: [&str; 4] = ["libc6", "libgcc-s", "libstdc++", "libamdhip64"];

/// Whether a package has device code of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    Code,
    NoCode,
    /// An index cannot show it.
    Unknown,
}

impl Contents {
    /// A guess from a package index. A package that dh_rocm has not declared counts as having code.
    /// One that it has declared has none if it does not depend on HIP's runtime.
    pub fn of_entry(package: &Package) -> Self {
        if package.value(OPTIONS_FIELD).is_empty() || package.architecture() == "all" {
            Self::Code
        } else if uses_hip_runtime(package) {
            Self::Unknown
        } else {
            Self::NoCode
        }
    }
}

/// What a package wraps. That is nothing if it has code of its own.
#[derive(Debug, Default)]
pub struct Wrapped {
    /// Each package, with the targets that it has.
    pub libraries: Vec<(usize, TargetList)>,
    /// The pairs of them that are flavours of each other, by their places in `libraries`.
    flavours: Vec<(usize, usize)>,
    /// A dependency that may bring device code, and is not at hand.
    pub absent: Option<String>,
}

/// Each set of packages of its own source among which a dependency of that source leaves the choice.
fn own_alternatives(packages: &Packages, id: usize, native: &str) -> Result<Vec<Vec<usize>>> {
    let is_own =
        |other: &usize| source_of(&packages.all[*other]).0 == source_of(&packages.all[id]).0;
    let reached = packages.reach(&[id], native)?.packages;
    let mut choices = Vec::new();
    for own in reached.iter().map(|(other, _)| *other).filter(is_own) {
        let package = &packages.all[own];
        for entry in package.dependencies() {
            let mut choice = Vec::new();
            for relation in entry.split('|').map(str::trim) {
                let found = packages.resolve_entry(package, relation, native, native)?;
                choice.extend(found.iter().copied().filter(is_own));
            }
            choices.extend((choice.len() > 1).then_some(choice));
        }
    }
    Ok(choices)
}

impl Wrapped {
    /// Two libraries of the source of package `id` are flavours if they have no target in common, or
    /// are among the same `choices`. Those of another source need a package of theirs that spans both.
    pub fn new(
        packages: &Packages,
        id: usize,
        libraries: Vec<(usize, TargetList)>,
        choices: &[Vec<usize>],
    ) -> Self {
        let source = |id: usize| source_of(&packages.all[id]).0;
        let are_apart = |a: &TargetList, b: &TargetList| beyond(a, b) == *a && beyond(b, a) == *b;
        let are_flavours = |&(first, second): &(usize, usize)| {
            let ((a, of_a), (b, of_b)) = (&libraries[first], &libraries[second]);
            let spans = |(other, targets): &(usize, TargetList)| {
                source(*other) == source(*a)
                    && !are_apart(targets, of_a)
                    && !are_apart(targets, of_b)
            };
            choices.iter().any(|it| it.contains(a) && it.contains(b))
                || source(*a) == source(*b)
                    && are_apart(of_a, of_b)
                    && (source(*a) == source(id) || libraries.iter().any(spans))
        };
        let places = 0..libraries.len();
        let pairs = places
            .clone()
            .flat_map(|a| places.clone().map(move |b| (a, b)));
        Self {
            flavours: pairs.filter(are_flavours).collect(),
            libraries,
            absent: None,
        }
    }

    /// Each library, with its own targets and those of its flavours.
    pub fn with_flavours(&self) -> impl Iterator<Item = (usize, TargetList)> {
        self.libraries.iter().enumerate().map(|(place, (id, own))| {
            let pairs = self
                .flavours
                .iter()
                .filter(move |(first, _)| *first == place);
            let more = pairs.flat_map(|(_, second)| &self.libraries[*second].1);
            (*id, own.iter().chain(more).cloned().collect())
        })
    }

    /// `targets_of` gives what another package holds or declares, which is empty for most.
    pub fn by(
        packages: &Packages,
        id: usize,
        contents: Contents,
        native: &str,
        mut targets_of: impl FnMut(usize) -> Result<TargetList>,
    ) -> Result<Self> {
        if contents == Contents::Code {
            return Ok(Self::default());
        }
        let package = &packages.all[id];
        let choices = own_alternatives(packages, id, native)?;
        let reached = packages.reach(&[vec![id], choices.concat()].concat(), native)?;
        let mut libraries = Vec::new();
        for &(other, _) in &reached.packages[1..] {
            let targets = targets_of(other)?;
            if !targets.is_empty() {
                libraries.push((other, targets));
            }
        }
        let mut wrapped = Self::new(packages, id, libraries, &choices);
        // dh_rocm never lets a wrapper declare more than is below it, so this one has its own code.
        if contents == Contents::Unknown && wrapped.exceeded_by(&package.targets()?).is_some() {
            return Ok(Self::default());
        }

        let is_known_wrapper =
            contents == Contents::NoCode && !package.value(OPTIONS_FIELD).is_empty();
        let may_bring_code = |entry: &&str| {
            let name = name_in(entry);
            is_rocm_library(name)
                || is_tied_to(package, entry)
                || is_known_wrapper && !RUNTIMES.iter().any(|runtime| name.starts_with(runtime))
        };
        let mut unmet = reached.unmet.iter().map(|(_, entry)| entry.as_str());
        wrapped.absent = unmet
            .find(may_bring_code)
            .map(|entry| name_in(entry).to_owned());
        Ok(wrapped)
    }

    /// The part of `list` that all the libraries have.
    pub fn limit(&self, list: &TargetList) -> TargetList {
        self.with_flavours()
            .fold(list.clone(), |list, (_, targets)| {
                served_part(&list, &targets)
            })
    }

    /// A library that has nothing for some of the `declared` targets, and those targets.
    pub fn exceeded_by(&self, declared: &TargetList) -> Option<(usize, TargetList)> {
        self.with_flavours()
            .map(|(id, targets)| (id, beyond(declared, &targets)))
            .find(|(_, excess)| !excess.is_empty())
    }

    /// The same once the libraries are rebuilt. `planned` gives the new targets of those that will be.
    pub fn after<'a>(&self, planned: impl Fn(usize) -> Option<&'a TargetList>) -> Self {
        let libraries = self.libraries.iter();
        Self {
            libraries: libraries
                .map(|(id, now)| (*id, planned(*id).unwrap_or(now).clone()))
                .collect(),
            flavours: self.flavours.clone(),
            absent: self.absent.clone(),
        }
    }
}
