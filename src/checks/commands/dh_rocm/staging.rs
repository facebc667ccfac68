//! The packages in their build folders, and the targets that each of them serves.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use super::exchange::{Request, Requested};
use crate::checks::container::{Container, Walk};
use crate::checks::debian::{Substvars, binaries, field};
use crate::checks::lint::Overrides;
use crate::checks::lint::source::CONTROL;
use crate::checks::targets::served_part;
use crate::checks::verify::{
    Contents, Joining, PackageSet, Wrapped, connect_packages, has_kernels, has_lazy_catalog,
};
use crate::debian::control::Stanza;
use crate::debian::package::Package;
use crate::debian::relation::name_in;
use crate::debian::{BuildContext, Control, Packages};
use crate::diagnostic::Result;
use crate::query::Build;
use crate::targets::{TargetList, Vendor};

/// A package in its build folder.
pub struct Staged<'a> {
    pub request: &'a Requested,
    pub stanza: &'a Stanza,
    pub container: Container,
    /// Files that `-X` names are not checked, but they count here and in `held`.
    pub holds_code: bool,
    /// The processors that it has code for. `None` if some of its code is unread.
    held: Option<TargetList>,
    /// What an earlier run of dh_rocm has declared.
    declared: TargetList,
}

pub struct Staging<'a> {
    pub control: &'a Control,
    pub overrides: Overrides,
    pub staged: Vec<Staged<'a>>,
    /// The same packages, in the same order.
    pub set: PackageSet<'a>,
}

impl Requested {
    fn read(&self, walk: Walk) -> Container {
        if self.folder.is_dir() {
            return walk.path(&self.folder);
        }
        Container {
            path: self.folder.display().to_string(),
            ..Container::default()
        }
    }

    /// The package as dpkg-gencontrol will describe it, as far as dependencies go.
    fn package(&self, stanza: &Stanza, substvars: &Substvars, context: &BuildContext) -> Package {
        Package::new(
            &Rc::from(CONTROL),
            stanza.fields[0].line,
            |name| match name {
                "Package" => self.name.clone(),
                "Architecture" if self.is_independent => "all".to_owned(),
                "Architecture" => context.host_architecture.clone(),
                "Provides" | "Pre-Depends" | "Depends" => {
                    substvars.relations(stanza.value(name), context)
                }
                _ => String::new(),
            },
        )
    }
}

impl<'a> Staging<'a> {
    pub fn read(
        request: &'a Request,
        control: &'a Control,
        build: &'a Build,
        walk: Walk<'a>,
    ) -> Result<Self> {
        let (mut staged, mut packages) = (Vec::new(), Vec::new());
        let excluded = &request.excluded;
        for request in &request.packages {
            let is_its = |stanza: &&Stanza| stanza.value("Package") == request.name;
            let stanza = binaries(control)
                .iter()
                .find(is_its)
                .unwrap_or(control.head());
            let substvars = Substvars::read(&request.substvars)?;
            packages.push(request.package(stanza, &substvars, &build.context));

            let mut container = request.read(Walk { excluded, ..walk });
            let with_excluded = (!excluded.is_empty()).then(|| request.read(walk));
            let whole = with_excluded.as_ref().unwrap_or(&container);
            let (holds_code, held) = (whole.may_hold(Vendor::Amd), whole.known_targets());
            // A library does not lack the kernels that -X hides.
            if with_excluded.is_some_and(|whole| has_kernels(&whole)) && !has_kernels(&container) {
                container.tensile.loaders.clear();
            }

            let declared = TargetList::parse_field(substvars.value(field::ARCHITECTURE_SUBSTVAR));
            staged.push(Staged {
                request,
                stanza,
                container,
                holds_code,
                held,
                declared: declared.unwrap_or_default(),
            });
        }
        // A package has no folder if this build does not make it, as under `dpkg-buildpackage -B`.
        let at_hand = packages
            .iter()
            .cloned()
            .zip(&mut staged)
            .filter(|(_, staged)| staged.request.folder.is_dir());
        let is_sibling = |_: &Package, entry: &str| {
            request
                .packages
                .iter()
                .any(|other| other.name == name_in(entry))
        };
        let at_hand = at_hand.map(|(package, staged)| (package, &mut staged.container));
        connect_packages(at_hand.collect(), Joining::Dependencies, is_sibling);
        for staged in &mut staged {
            staged.holds_code |= has_lazy_catalog(&staged.container);
        }
        let installed = Packages::read_installed(&build.admin_folder)?;
        Ok(Self {
            control,
            overrides: Overrides::of_tree(Path::new(""))?,
            staged,
            set: PackageSet::new(packages, installed, build, walk),
        })
    }

    pub fn acted_on(&self) -> impl Iterator<Item = &Staged<'a>> {
        self.staged
            .iter()
            .filter(|staged| staged.request.is_acted_on)
    }

    /// What is below a package. `of_sibling` gives the targets of a staged one.
    fn below(&self, id: usize, of_sibling: impl Fn(usize) -> TargetList) -> Result<Wrapped> {
        self.set
            .wrapped_by(id, Contents::NoCode, |other| Ok(of_sibling(other)))
    }

    /// Whether any of these packages holds or wraps device code.
    pub fn any_has_code(&self, ids: impl Iterator<Item = usize>) -> Result<bool> {
        for id in ids {
            let staged = &self.staged[id];
            let holds_code = |other: usize| self.staged[other].holds_code;
            if staged.holds_code
                || !staged.request.is_independent && self.set.has_code_below(id, holds_code)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The part of `list` that any code in or below a package serves, whatever the overrides excuse.
    pub fn served_part(&self, id: usize, list: &TargetList) -> Result<TargetList> {
        let Some(held) = self.staged[id].held.clone() else {
            return Ok(list.clone());
        };
        // Debian's runtime cannot translate SPIR-V.
        let served_by = |held: &TargetList| {
            let compiled = served_part(list, &held.filtered(|target| !target.is_spirv()));
            compiled
                .iter()
                .chain(list.iter().filter(|target| held.contains(target)))
                .cloned()
                .collect::<TargetList>()
        };
        if served_by(&held) == *list {
            return Ok(list.clone());
        }
        let below = self.below(id, |other| self.staged[other].at_most(list))?;
        let held_below = below.libraries.iter().flat_map(|(_, targets)| targets);
        Ok(served_by(&held_below.chain(&held).cloned().collect()))
    }

    /// What a package with no code is to declare. `served` has what its siblings with code will.
    pub fn for_wrapper(
        &self,
        id: usize,
        list: &TargetList,
        served: &HashMap<usize, TargetList>,
    ) -> Result<TargetList> {
        if self.staged[id].request.is_independent {
            return Ok(TargetList::default());
        }
        let wrapped = self.below(id, |other| {
            match (served.get(&other), &self.staged[other]) {
                (Some(targets), _) => targets.clone(),
                (None, sibling) if sibling.request.is_acted_on || sibling.declared.is_empty() => {
                    sibling.at_most(list)
                }
                (None, sibling) => sibling.declared.clone(),
            }
        })?;
        Ok(if wrapped.libraries.is_empty() {
            TargetList::default()
        } else {
            wrapped.limit(list)
        })
    }
}

impl Staged<'_> {
    /// Whether it has compiled files. If a library came out empty, only its link libfoo.so.1 shows it.
    pub fn is_compiled(&self) -> bool {
        let Container {
            links,
            has_compiled_files,
            ..
        } = &self.container;
        let has_soname = links.iter().any(|link| link.inner_path.contains(".so."));
        !self.request.is_independent && (*has_compiled_files || has_soname)
    }

    /// The targets of its code. Unread code may be for any target of `list`.
    fn at_most(&self, list: &TargetList) -> TargetList {
        match &self.held {
            None if self.holds_code => list.clone(),
            held => held.clone().unwrap_or_default(),
        }
    }
}
