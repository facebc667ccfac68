//! Reads the built inputs on lint's command line: binary packages, .changes files, libraries,
//! directories, archives and a Packages index.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::checks::container::{Container, Interest, Shape, Walk};
use crate::checks::debian::package::is_debug;
use crate::checks::debian::{Changes, package_of, read_index};
use crate::checks::lint::overrides::Overrides;
use crate::checks::verify::{
    BuiltFiles, Scope, connect_loose, connect_packages, is_tensile_table, read_tensile_table,
};
use crate::debian::changelog::{Suite, is_unreleased, suite_in};
use crate::debian::control::Stanza;
use crate::debian::package::Package;
use crate::diagnostic::{Error, Notes, Result};
use crate::input::{Input, MIB, text_within};

/// Says what to read from a file inside a container. Documentation is not checked for GPU code, but
/// the changelog there gives the package's suite.
pub fn interest(inner_path: &str) -> Interest {
    if inner_path.starts_with("usr/share/doc/") {
        match is_changelog(inner_path) {
            true => Interest::Contents(|_, stream| {
                Ok(Vec::from_iter(suite_in("", stream).map(|it| it.name)))
            }),
            false => Interest::Nothing,
        }
    } else if Overrides::is_carried(inner_path) {
        Interest::Contents(|_, stream| Ok(vec![text_within(stream, MIB)?]))
    } else if is_tensile_table(inner_path) {
        Interest::Contents(read_tensile_table)
    } else {
        Interest::DeviceCode
    }
}

fn is_changelog(inner_path: &str) -> bool {
    let names = Vec::from_iter(inner_path.split('/'));
    matches!(
        names[..],
        [
            "usr",
            "share",
            "doc",
            _,
            "changelog.Debian.gz" | "changelog.gz"
        ]
    )
}

/// A binary package that was read from a .deb.
pub struct Deb {
    pub package: Package,
    pub control: Stanza,
    pub container: BuiltFiles,
    /// The suite in the .changes file that lists this package, if there is one.
    pub upload: Option<Suite>,
}

/// The paths on the command line that are not source trees, sorted by kind.
#[derive(Default)]
pub struct Binaries {
    pub debs: Vec<Deb>,
    /// The files, directories and archives that are not packages.
    pub loose: Vec<BuiltFiles>,
    /// The given files that are not built files. They may be list files.
    pub unrelated: Vec<PathBuf>,
    /// The .changes files that list no binary package.
    pub source_uploads: Vec<PathBuf>,
}

impl Deb {
    /// Returns the suite in the changelog that the package contains.
    pub fn own_suite(&self) -> Option<Suite> {
        let mut files = self
            .container
            .parsed_files()
            .filter(|file| is_changelog(&file.inner_path));
        files.find_map(|file| {
            Some(Suite::new(
                file.parsed.as_ref()?.as_ref().ok()?.first()?,
                &file.path,
            ))
        })
    }

    /// True if the package certainly has no AMD GPU code.
    pub fn has_no_amd_code(&self) -> bool {
        !self.container.may_have_amd_code() && self.container.errors.is_empty()
    }
}

impl Binaries {
    pub fn read(paths: &[&PathBuf], walk: Walk, notes: &mut Notes) -> Self {
        let mut binaries = Self::default();
        let (mut debs, mut descriptions, mut loose) = (Vec::new(), Vec::new(), Vec::new());
        for path in paths {
            let Some((upload, containers)) = notes.recover(open(path, walk)) else {
                continue;
            };
            if let [
                Container {
                    shape: Shape::Unrelated,
                    errors,
                    ..
                },
            ] = &containers[..]
                && errors.is_empty()
            {
                binaries.unrelated.push(path.to_path_buf());
                continue;
            }
            if containers.is_empty() {
                binaries.source_uploads.push(path.to_path_buf());
            }
            let name = path.to_string_lossy();
            let wants_only_packages =
                (name.ends_with("deb") || name.ends_with("changes")) && !path.is_dir();
            for container in containers.into_iter().flat_map(Container::flatten) {
                container.note_damage(notes);
                if let Shape::Package(control) = &container.shape {
                    let package = package_of(control);
                    if !is_debug(&package) {
                        descriptions.push((package, control.head().clone(), upload.clone()));
                        debs.push(container);
                    }
                } else if !wants_only_packages {
                    loose.push(container);
                }
            }
        }
        let debs = connect_packages(debs, Scope::EachPackage)
            .into_iter()
            .zip(descriptions);
        binaries.debs = Vec::from_iter(debs.map(|(container, (package, control, upload))| Deb {
            package,
            control,
            container,
            upload,
        }));
        binaries.loose = connect_loose(loose, walk, notes);
        binaries
    }

    pub fn containers(&self) -> impl Iterator<Item = &BuiltFiles> + Clone {
        self.debs
            .iter()
            .map(|deb| &deb.container)
            .chain(&self.loose)
    }

    pub fn of_source(&self, source: &str) -> impl Iterator<Item = &Deb> {
        self.debs
            .iter()
            .filter(move |deb| deb.package.source_name() == source)
    }
}

/// Returns all the entries of an index, because a package may reach its GPU libraries through any of them.
/// If the index is damaged, the entries before the damage still count.
pub fn index_entries(input: &Input, notes: &mut Notes) -> Vec<Package> {
    let name: Rc<str> = input.to_string().into();
    let mut packages = Vec::new();
    let result = read_index(input, &Package::FIELDS, |entry| {
        packages.push(entry.package(&name));
        Ok(())
    });
    notes.recover(result);
    packages.retain(|package| !is_debug(package));
    packages
}

/// Reads one path. For a .changes file, returns its suite and the binary packages that it lists.
fn open(path: &Path, walk: Walk) -> Result<(Option<Suite>, Vec<Container>)> {
    // A debian/ directory would be taken for a directory of built files, and could pass although
    // debian/rules was never read.
    if path.join("control").is_file() && path.join("rules").is_file() {
        return Err(Error::at(
            path.display(),
            "this is a debian/ directory; give the path of the source tree that contains it",
        ));
    }
    if path
        .extension()
        .is_some_and(|extension| extension == "changes")
    {
        let changes = Changes::read(path)?;
        let upload = changes
            .distribution
            .filter(|name| !is_unreleased(name))
            .map(|name| Suite::new(&name, path.display()));
        return Ok((
            upload,
            changes
                .packages
                .iter()
                .map(|(deb, size)| listed_package(deb, *size, path, walk))
                .collect(),
        ));
    }
    Ok((None, vec![walk.path(path)]))
}

/// Reads a package that a .changes file lists, unless its size shows that the package is from
/// another build.
fn listed_package(deb: &Path, size: u64, changes: &Path, walk: Walk) -> Container {
    match deb.metadata().map(|metadata| metadata.len()) {
        Ok(found) if found != size => {
            let problem = format!(
                "has {found} bytes, but {} says {size}; the two files are from different builds",
                changes.display()
            );
            Container::of_damage(deb.display(), problem)
        }
        _ => walk.path(deb),
    }
}
