//! Reads the binary packages in their build directories.

use super::exchange::{Request, RequestedPackage};
use super::packaging::{FieldStanza, Packaging};
use crate::checks::container::{Container, Shape, Walk};
use crate::checks::debian::package_of;
use crate::checks::verify::{
    BuiltFiles, CodeTargets, NO_OPTIONS, PackageSet, Scope, code_targets, connect_packages,
};
use crate::debian::control::CONTROL_LIMIT;
use crate::debian::package::{OPTIONS_FIELD, Package};
use crate::debian::{Control, Packages};
use crate::diagnostic::{Error, Result};
use crate::input::{is_absent, read_bytes};
use crate::query::Build;
use crate::targets::{Target, Vendor};

/// A binary package in its build directory.
pub struct Staged<'a> {
    pub request: &'a RequestedPackage,
    /// What dh_gencontrol has written, with the fields of any earlier run of dh_rocm.
    pub control: Package,
    pub files: BuiltFiles,
    /// The files that `-X` names are not checked, but they count here.
    pub has_code: bool,
    pub code: CodeTargets,
    pub field_stanza: Option<FieldStanza>,
}

pub struct Staging<'a> {
    pub packaging: Packaging<'a>,
    pub packages: Vec<Staged<'a>>,
    /// The same packages in the same order, and then the installed ones.
    pub set: PackageSet<'a>,
}

impl<'a> Staging<'a> {
    pub fn read(request: &'a Request, build: &'a Build, walk: Walk<'a>) -> Result<Self> {
        let packaging = Packaging::read(&build.context)?;
        let walk_staged = Walk {
            excluded: &request.excluded,
            ..walk
        };
        let (controls, containers) = read_packages(request, packaging.source_name(), walk_staged)?;

        let expects_code = packaging.expects_gpu_code();
        let stage =
            |((request, control), files): ((&'a RequestedPackage, &Package), BuiltFiles)| {
                let code = code_targets(&files);
                Staged {
                    request,
                    control: control.clone(),
                    // Where HIP is not used, a file that cannot be examined is no sign of GPU code.
                    has_code: files.may_have_amd_code()
                        && (expects_code || !code.targets.is_empty()),
                    field_stanza: packaging.field_stanza(&request.name),
                    code,
                    files,
                }
            };
        let files = connect_packages(containers, Scope::EachPackage);
        let packages = request
            .packages
            .iter()
            .zip(&controls)
            .zip(files)
            .map(stage)
            .collect();
        let installed = Packages::read_installed(&build.admin_directory)?;
        Ok(Self {
            packaging,
            packages,
            set: PackageSet::new(controls, installed, build, walk),
        })
    }

    /// Returns the packages that this run of dh_rocm checks and declares, with their positions.
    pub fn acted_on(&self) -> impl Iterator<Item = (usize, &Staged<'a>)> {
        let all = self.packages.iter().enumerate();
        all.filter(|(_, staged)| staged.request.is_acted_on)
    }
}

impl Staged<'_> {
    pub fn name(&self) -> &str {
        &self.request.name
    }

    /// True if the package has compiled files. If a library came out empty, only a link such as
    /// libfoo.so.1 shows that something was compiled.
    pub fn is_compiled(&self) -> bool {
        let mut links = self.files.links.iter();
        !self.request.is_independent
            && (self.files.has_compiled_files || links.any(|link| link.inner_path.contains(".so.")))
    }

    /// True if the packaging has filled in the targets field, and false if an earlier run of dh_rocm did.
    pub fn has_own_field(&self) -> bool {
        let is_own = match self.control.value(OPTIONS_FIELD) {
            // An option of dh_gencontrol can add a field that debian/control lacks.
            "" => self.field_stanza.is_some() || self.request.is_acted_on,
            // dh_rocm adds this to a field of the packaging's that equals the suite's list.
            NO_OPTIONS => self.field_stanza.is_some(),
            _ => false,
        };
        is_own && self.control.declares_targets()
    }

    /// True if the packaging has named a list for this package, in its field or in `dh_rocm -p`.
    pub fn has_own_list(&self) -> bool {
        let has_options = !self.control.value(OPTIONS_FIELD).is_empty();
        self.has_own_field() || has_options && !self.request.is_acted_on
    }

    /// Returns the targets of its GPU code. The files that `-X` names count only if there are no others.
    pub fn built_targets(&self) -> impl Iterator<Item = &Target> {
        if self.code.checked.is_empty() {
            self.code.targets.iter()
        } else {
            self.code.checked.iter()
        }
    }
}

/// Returns the control file and the files of each package.
fn read_packages(
    request: &Request,
    source: &str,
    walk: Walk,
) -> Result<(Vec<Package>, Vec<Container>)> {
    let controls = request.packages.iter().map(read_control);
    let controls = controls.collect::<Result<Vec<_>>>()?;
    let first = controls.iter().flatten().next().map(package_of);
    let version = first.as_ref().map_or("0", |package| package.source().1);

    let (mut packages, mut containers) = (Vec::new(), Vec::new());
    for (requested, control) in request.packages.iter().zip(controls) {
        let is_built = requested.directory.is_dir();
        let mut container = Container::default();
        if is_built {
            container = walk.path(&requested.directory);
        }
        // Any architecture-dependent package of this build may get the fields, depending on its Depends.
        // If no package has a control file, dh_gencontrol has not run, so an absent package counts too.
        let is_arch_build = !requested.is_independent && (is_built || first.is_none());
        let needs_control = is_arch_build || container.may_hold(Vendor::Amd);
        if control.is_none() && requested.is_acted_on && needs_control {
            let problem = "the package has no DEBIAN/control to declare its targets in; \
                           run dh_rocm after dh_gencontrol, which debputy's sequences do not run";
            return Err(Error::at(&requested.name, problem));
        }
        let control = control.map_or_else(|| stand_in(&requested.name, source, version), Ok)?;
        packages.push(package_of(&control));
        container.path = requested.directory.display().to_string();
        container.shape = if is_built {
            Shape::Staged(control)
        } else {
            Shape::NotBuilt(control)
        };
        containers.push(container);
    }
    Ok((packages, containers))
}

/// Returns what dh_gencontrol has written, if it has run for this package.
fn read_control(package: &RequestedPackage) -> Result<Option<Control>> {
    let path = package.directory.join("DEBIAN/control");
    if is_absent(&path) {
        return Ok(None);
    }
    let bytes = read_bytes(&path, CONTROL_LIMIT)?;
    Control::parse(path.display().to_string(), &bytes).map(Some)
}

/// Makes up a control file for a package that dh_gencontrol has not seen, such as an Architecture: all
/// package under `dpkg-buildpackage -B`. It says `Architecture: all` so that it can meet a dependency of
/// any other package.
fn stand_in(name: &str, source: &str, version: &str) -> Result<Control> {
    let text =
        format!("Package: {name}\nSource: {source}\nVersion: {version}\nArchitecture: all\n");
    Control::parse(name.to_owned(), text.as_bytes())
}
