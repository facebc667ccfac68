//! The packages in their build directories, and the targets that each of them serves.

use std::collections::HashMap;
use std::path::Path;

use super::exchange::{Request, Requested};
use crate::checks::container::{Container, Shape, Walk};
use crate::checks::debian::package_of;
use crate::checks::lint::Overrides;
use crate::checks::targets::served_part;
use crate::checks::verify::{
    Held, OwnCode, PackageSet, connect_packages, has_lazy_catalog, held_by, may_be_wrapper,
};
use crate::debian::control::CONTROL_LIMIT;
use crate::debian::relation::name_in;
use crate::debian::{Control, Packages};
use crate::diagnostic::{Error, Result};
use crate::input::{is_absent, read_bytes};
use crate::query::Build;
use crate::query::gpu_libraries::GpuLibraries;
use crate::targets::{TargetList, Vendor};

/// A package in its build directory.
pub struct Staged<'a> {
    pub request: &'a Requested,
    pub container: Container,
    /// Files that `-X` names are not checked, but they count here and in `held`.
    pub holds_code: bool,
    held: Held,
}

pub struct Staging<'a> {
    pub overrides: Overrides,
    pub staged: Vec<Staged<'a>>,
    /// The same packages, in the same order.
    pub set: PackageSet<'a>,
}

impl Requested {
    fn read(&self, walk: Walk) -> Container {
        if self.directory.is_dir() {
            return walk.path(&self.directory);
        }
        Container {
            path: self.directory.display().to_string(),
            ..Container::default()
        }
    }

    /// What dh_gencontrol has written, if it has run for this package.
    fn control(&self) -> Result<Option<Control>> {
        let path = self.directory.join("DEBIAN/control");
        let read = || {
            Control::parse(
                path.display().to_string(),
                &read_bytes(&path, CONTROL_LIMIT)?,
            )
        };
        (!is_absent(&path)).then(read).transpose()
    }

    /// What is known of a package that this build has not described, as under `dpkg-buildpackage -B`.
    fn stand_in(&self, version: &str) -> Result<Control> {
        let text = format!(
            "Package: {}\nVersion: {version}\nArchitecture: all\n",
            self.name
        );
        Control::parse(self.name.clone(), text.as_bytes())
    }
}

impl<'a> Staging<'a> {
    pub fn read(request: &'a Request, build: &'a Build, walk: Walk<'a>) -> Result<Self> {
        let controls = request.packages.iter().map(Requested::control);
        let controls = controls.collect::<Result<Vec<_>>>()?;
        let described = controls.iter().flatten().next().map(package_of);
        let version = described.as_ref().map_or("0", |package| package.source().1);

        let (mut containers, mut packages) = (Vec::new(), Vec::new());
        let excluded = &request.excluded;
        for (request, control) in request.packages.iter().zip(controls) {
            let mut container = request.read(Walk { excluded, ..walk });
            let holds_code = container.may_hold(Vendor::Amd);
            // Only its control file can show that a package with no code is no wrapper.
            let may_wrap =
                !request.is_independent && (request.directory.is_dir() || described.is_none());
            if control.is_none() && request.is_acted_on && (holds_code || may_wrap) {
                let problem = "it has no DEBIAN/control to declare its targets in; \
                               run dh_rocm after dh_gencontrol, which debputy's sequences lack";
                return Err(Error::at(&request.name, problem));
            }
            let control = control.map_or_else(|| request.stand_in(version), Ok)?;
            packages.push(package_of(&control));
            container.shape = Shape::Staged(control);
            containers.push(container);
        }

        let is_sibling =
            |_: &_, entry: &str| request.packages.iter().any(|it| it.name == name_in(entry));
        let at_hand = containers
            .iter_mut()
            .filter(|it| Path::new(&it.path).is_dir());
        connect_packages(&mut Vec::from_iter(at_hand), is_sibling);
        let stage = |(request, container): (_, Container)| Staged {
            request,
            holds_code: has_lazy_catalog(&container) || container.may_hold(Vendor::Amd),
            held: held_by(&container),
            container,
        };
        let staged = request.packages.iter().zip(containers).map(stage).collect();
        let installed = Packages::read_installed(&build.admin_directory)?;
        Ok(Self {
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

    /// Returns a package's GPU libraries. `of_sibling` gives the targets of a staged one.
    pub fn libraries_of(
        &self,
        id: usize,
        of_sibling: impl Fn(usize) -> TargetList,
    ) -> Result<GpuLibraries> {
        self.set.libraries_of(id, |other| {
            let targets = of_sibling(other);
            Ok((self.staged[other].holds_code || !targets.is_empty()).then_some(targets))
        })
    }

    /// Whether any of these packages holds or wraps device code.
    pub fn any_has_code(&self, ids: impl Iterator<Item = usize>) -> Result<bool> {
        for id in ids {
            if self.staged[id].holds_code
                || self
                    .wrapped_by(id, &TargetList::default(), &HashMap::new())?
                    .is_some()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The part of `list` that any code in or below a package serves, whatever the overrides excuse.
    pub fn served_part(&self, id: usize, list: &TargetList) -> Result<TargetList> {
        let Held {
            targets: held,
            is_all,
        } = &self.staged[id].held;
        // Debian's runtime cannot translate SPIR-V.
        let served_by = |held: &TargetList| {
            let compiled = served_part(list, &held.filtered(|target| !target.is_spirv()));
            compiled
                .iter()
                .chain(list.iter().filter(|target| held.contains(target)))
                .cloned()
                .collect::<TargetList>()
        };
        if !is_all || served_by(held) == *list {
            return Ok(list.clone());
        }
        let below = self.libraries_of(id, |other| self.staged[other].at_most(list))?;
        let below = below.with_flavours();
        let held_below = below.iter().flat_map(|it| &it.targets);
        Ok(served_by(&held_below.chain(held).cloned().collect()))
    }

    /// What a package with no code wraps. `served` has what its siblings with code will declare.
    pub fn wrapped_by(
        &self,
        id: usize,
        list: &TargetList,
        served: &HashMap<usize, TargetList>,
    ) -> Result<Option<GpuLibraries>> {
        let wrapped = self.libraries_of(id, |other| {
            // An earlier run of dh_rocm may have declared it, with options of its own.
            let (sibling, declared) = (&self.staged[other], self.set.checked()[other].targets());
            let earlier = declared
                .ok()
                .filter(|it| !it.is_empty() && !sibling.request.is_acted_on);
            served
                .get(&other)
                .cloned()
                .or(earlier)
                .unwrap_or_else(|| sibling.at_most(list))
        })?;
        let is_wrapper = may_be_wrapper(self.set.package(id), OwnCode::Absent, &wrapped)?;
        Ok((is_wrapper && !wrapped.is_empty()).then_some(wrapped))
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
    pub fn at_most(&self, list: &TargetList) -> TargetList {
        match self.holds_code && !self.held.is_all {
            true => list.clone(),
            false => self.held.targets.clone(),
        }
    }
}
