//! Works out which targets a package's dependencies allow. `--reduce`, dh_rocm, lint and rebuild
//! all use this module. rocm-target-archs(1) has the same rules under "What the dependencies
//! allow".
//!
//! A package works only on the GPUs that all of its GPU libraries serve, at any depth. The flavours
//! of one library count as one library that has all their targets. Packages of one source are flavours
//! in two cases:
//!
//! - A package of that source lets the user choose between them, as in `libfoo-cdna | libfoo-rdna`.
//! - They have no target in common, and a package of that source works with both.

use std::collections::HashSet;

use crate::debian::package::Package;
use crate::debian::relation::name_in;
use crate::debian::{Packages, Reached};
use crate::diagnostic::Result;
use crate::targets::{Devices, Target, TargetList, Vendor};

/// The package whose dependencies are looked at.
#[derive(Clone, Copy)]
pub enum Dependant<'a> {
    /// A binary package, by its position in `Packages`.
    Binary(usize),
    /// A source package, by its name and the packages that meet its build dependencies.
    Source(&'a str, &'a [usize]),
}

/// The GPU libraries that a package depends on.
#[derive(Clone, Debug, Default)]
pub struct GpuLibraries {
    /// The libraries, nearest first. Each has only its own targets, without those of its flavours.
    libraries: Vec<GpuLibrary>,
    /// The flavours of each library.
    flavours: Vec<Flavours>,
    /// All the dependencies, with or without GPU code.
    pub reached: Reached,
}

#[derive(Clone, Debug)]
pub struct GpuLibrary {
    /// The position of the library in `Packages`.
    pub id: usize,
    pub name: String,
    /// The build dependency that brought the library in, if that is another package.
    through: Option<String>,
    /// True if `targets` includes the targets of other flavours.
    has_flavours: bool,
    pub targets: TargetList,
}

#[derive(Clone, Debug)]
struct Flavours {
    /// The positions in `libraries` of the flavours that are installed, or otherwise in `Packages`.
    present: Vec<usize>,
    /// The targets of the flavours that are not installed.
    absent: TargetList,
}

/// One entry of a Depends field that any of several flavours can meet.
struct FlavourChoice {
    /// The flavours that are in `Packages`, by their positions there.
    present: Vec<usize>,
    /// The targets of the flavours that are not in `Packages`. Flavours often conflict, so that
    /// only one is installed. The package that offers the choice declares the targets of all the
    /// flavours, and so its targets field stands for the absent ones.
    absent: TargetList,
}

impl GpuLibraries {
    /// Finds the GPU libraries that `dependant` depends on. `targets_of` gives the targets of a
    /// package, or `None` if the package is not a GPU library. The utility can read only the
    /// targets field, but the checks can read a package's files too.
    pub fn find(
        packages: &Packages,
        dependant: Dependant,
        native: &str,
        mut targets_of: impl FnMut(usize) -> Result<Option<TargetList>>,
    ) -> Result<Self> {
        let search = Search {
            packages,
            dependant,
            native,
        };
        let (mut reached, choices) = search.dependencies()?;
        reached.packages.retain(|(id, _)| !search.is_dependant(*id));

        let name = |id: usize| packages.all[id].name().to_owned();
        let mut libraries = Vec::new();
        for &(id, root) in &reached.packages {
            if let Some(targets) = targets_of(id)? {
                libraries.push(GpuLibrary {
                    id,
                    name: name(id),
                    through: (root != id && !search.is_dependant(root)).then(|| name(root)),
                    has_flavours: false,
                    targets,
                });
            }
        }
        let flavours_of = |library: &GpuLibrary| {
            let choices = choices.iter().filter(|it| it.present.contains(&library.id));
            let is_flavour = |at: &usize| {
                let other = &libraries[*at];
                choices.clone().any(|it| it.present.contains(&other.id))
                    || search.are_disjoint_flavours(library, other, &libraries, &reached)
            };
            Flavours {
                present: (0..libraries.len()).filter(is_flavour).collect(),
                absent: choices.clone().flat_map(|it| &it.absent).cloned().collect(),
            }
        };
        Ok(Self {
            flavours: libraries.iter().map(flavours_of).collect(),
            libraries,
            reached,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.libraries.is_empty()
    }

    /// Returns each library with its own targets and those of its flavours.
    pub fn with_flavours(&self) -> Vec<GpuLibrary> {
        let widened = |(library, flavours): (&GpuLibrary, &Flavours)| {
            let present = flavours
                .present
                .iter()
                .flat_map(|at| &self.libraries[*at].targets);
            let more = present.chain(&flavours.absent);
            let targets: TargetList = library.targets.iter().chain(more).cloned().collect();
            GpuLibrary {
                has_flavours: targets != library.targets,
                targets,
                ..library.clone()
            }
        };
        self.libraries
            .iter()
            .zip(&self.flavours)
            .map(widened)
            .collect()
    }

    /// Returns the part of `list` that all the libraries serve.
    pub fn limit(&self, list: &TargetList) -> TargetList {
        let narrow = |list: TargetList, library: &GpuLibrary| {
            let left = |target: &Target| library.narrowed(target).unwrap_or(vec![target.clone()]);
            TargetList::buildable(list.iter().flat_map(left).collect())
        };
        self.with_flavours().iter().fold(list.clone(), narrow)
    }

    /// Returns each library that lacks some of the `declared` targets, with those targets. A
    /// library lacks a target if the library serves none of the target's GPUs.
    pub fn lacking(&self, declared: &TargetList) -> impl Iterator<Item = (GpuLibrary, TargetList)> {
        self.with_flavours().into_iter().filter_map(|library| {
            let lacking =
                declared.filtered(|it| library.narrowed(it).is_some_and(|left| left.is_empty()));
            (!lacking.is_empty()).then_some((library, lacking))
        })
    }

    /// Returns the libraries as they will be after some rebuilds. `planned` gives the new targets
    /// of each library that will be rebuilt.
    pub fn after_rebuilds<'a>(&self, planned: impl Fn(usize) -> Option<&'a TargetList>) -> Self {
        let rebuilt = |library: &GpuLibrary| GpuLibrary {
            targets: planned(library.id).unwrap_or(&library.targets).clone(),
            ..library.clone()
        };
        Self {
            libraries: self.libraries.iter().map(rebuilt).collect(),
            flavours: self.flavours.clone(),
            reached: Reached::default(),
        }
    }
}

impl GpuLibrary {
    /// Returns the part of `target` that the library serves, or `None` if the library serves the
    /// whole target.
    pub fn narrowed(&self, target: &Target) -> Option<Vec<Target>> {
        // Here amdgcnspirv serves no processor, because Debian's runtime cannot translate SPIR-V.
        let served = Devices::of(&self.targets);
        // The targets field says nothing about NVIDIA's GPUs.
        if target.vendor() != Vendor::Amd || served.covers(target) {
            return None;
        }
        Some(served.part_of(target))
    }

    /// Returns the name of the library for a message.
    pub fn title(&self) -> String {
        let mut title = self.name.clone();
        if let Some(through) = &self.through {
            title += &format!(" (a dependency of {through})");
        }
        if self.has_flavours {
            title += ", counting its other flavours,";
        }
        title
    }

    pub fn shares_a_gpu_with(&self, targets: &TargetList) -> bool {
        let served = Devices::of(&self.targets);
        targets.iter().any(|target| served.meets(target))
    }
}

/// One walk through the dependencies of `dependant`.
struct Search<'a> {
    packages: &'a Packages,
    dependant: Dependant<'a>,
    native: &'a str,
}

impl Search<'_> {
    /// True if the package is the dependant, or an earlier build of it. A source package that
    /// build-depends on its own binary packages could never gain a target if those counted.
    fn is_dependant(&self, id: usize) -> bool {
        match self.dependant {
            Dependant::Binary(own) => own == id,
            Dependant::Source(name, _) => self.packages.all[id].source_name() == name,
        }
    }

    /// True if the dependant is a binary package with the same source as `package`.
    fn is_of_dependants_source(&self, package: &Package) -> bool {
        matches!(self.dependant, Dependant::Binary(id) if package.has_same_source(&self.packages.all[id]))
    }

    /// Returns all the packages that the dependant may bring in, and the choices between flavours
    /// that remain open.
    fn dependencies(&self) -> Result<(Reached, Vec<FlavourChoice>)> {
        let roots = match &self.dependant {
            Dependant::Binary(id) => std::slice::from_ref(id),
            Dependant::Source(_, roots) => roots,
        };
        let mut has_choice = false;
        let always = self.packages.reach_with(roots, self.native, |id, entry| {
            let choice = self.flavour_choice(id, entry)?;
            has_choice |= choice.is_some();
            Ok(choice.map(|_| Vec::new()))
        })?;
        if !has_choice {
            return Ok((always, Vec::new()));
        }

        // If another dependency needs one flavour anyway, the user has no choice.
        let needed: HashSet<usize> = always.packages.iter().map(|(id, _)| *id).collect();
        let mut choices = Vec::new();
        let reached = self.packages.reach_with(roots, self.native, |id, entry| {
            let Some(choice) = self.flavour_choice(id, entry)? else {
                return Ok(None);
            };
            if choice.present.iter().any(|id| needed.contains(id)) {
                return Ok(Some(Vec::new()));
            }
            let mut followed = self.resolve(&self.packages.all[id], entry)?;
            followed.extend(&choice.present);
            choices.push(choice);
            Ok(Some(followed))
        })?;
        Ok((reached, choices))
    }

    /// Returns the choice that one entry of a package's Depends offers, if it offers one.
    ///
    /// In another source, only a package with the targets field offers a choice. Without the field, the
    /// answer would depend on how many of the flavours happen to be installed.
    fn flavour_choice(&self, id: usize, entry: &str) -> Result<Option<FlavourChoice>> {
        let package = &self.packages.all[id];
        let declares_flavours = package.declares_targets() && !self.is_dependant(id);
        if !declares_flavours && !self.is_of_dependants_source(package) {
            return Ok(None);
        }
        let (mut present, mut has_absent_flavour) = (Vec::new(), false);
        for relation in entry.split('|').map(str::trim) {
            let found = self.resolve(package, relation)?;
            has_absent_flavour |= found.is_empty();
            let is_sibling = |other: &&usize| self.packages.all[**other].has_same_source(package);
            present.extend(found.iter().filter(is_sibling));
        }
        let mut absent = TargetList::default();
        if declares_flavours && has_absent_flavour && !present.is_empty() {
            absent = package.targets()?;
        }
        Ok((present.len() > 1 || !absent.is_empty()).then_some(FlavourChoice { present, absent }))
    }

    fn resolve(&self, package: &Package, entry: &str) -> Result<Vec<usize>> {
        let found = self.packages.resolve_entry(package, entry, self.native)?;
        Ok(found.to_vec())
    }

    /// True if two libraries come from one source package and have no target in common, and a
    /// binary package of that source works with both. A package works with a library if the package
    /// depends on the library or shares a target with it.
    fn are_disjoint_flavours(
        &self,
        first: &GpuLibrary,
        second: &GpuLibrary,
        libraries: &[GpuLibrary],
        reached: &Reached,
    ) -> bool {
        let all = &self.packages.all;
        if !all[first.id].has_same_source(&all[second.id])
            || first.shares_a_gpu_with(&second.targets)
        {
            return false;
        }
        let works_with = |id: usize, library: &GpuLibrary| {
            let mut entries = all[id].dependencies().filter(|entry| !entry.contains('|'));
            entries.any(|entry| name_in(entry) == library.name)
                || (libraries.iter())
                    .any(|it| it.id == id && it.shares_a_gpu_with(&library.targets))
        };
        let mut siblings = (reached.packages.iter())
            .map(|(id, _)| *id)
            .filter(|id| all[*id].has_same_source(&all[first.id]));
        self.is_of_dependants_source(&all[first.id])
            || siblings.any(|id| works_with(id, first) && works_with(id, second))
    }
}
