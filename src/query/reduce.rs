//! `--reduce`: which GPU libraries the build dependencies bring in, at any depth.

use std::path::{Path, PathBuf};

use super::dropped::Library;
use super::suite::tree_around;
use crate::debian::{BUILD_DEPENDS, BuildContext, Control, Packages, Reached};
use crate::diagnostic::{Error, Result, join};
use crate::input::is_absent;

/// The system on which a package is built.
#[derive(Clone, Debug)]
pub struct Build {
    /// The folder of dpkg's database.
    pub admin_folder: PathBuf,
    pub context: BuildContext,
}

impl Build {
    /// The installed libraries that a source tree is built against, the nearest first.
    pub fn libraries(&self, folder: &Path) -> Result<Vec<Library>> {
        let path = tree_around(folder).join("debian/control");
        if is_absent(&path) {
            let problem = "no such file; run --reduce in a source package";
            return Err(Error::at(path.display(), problem));
        }
        let control = Control::read_source(&path)?;
        let installed = Packages::new(Packages::read_installed(&self.admin_folder)?);

        let dependencies = control.dependencies(&BUILD_DEPENDS[..2])?;
        let (mut roots, mut unmet) = installed.for_build(&dependencies, &self.context);
        roots.extend(unmet.iter().flat_map(|entry| installed.providers(entry)));
        unmet.retain(|entry| installed.providers(entry).is_empty());
        if !unmet.is_empty() {
            return Err(Error::Negative(format!(
                "{}: unmet build dependencies: {}; install them, as --reduce reads their targets",
                control.name,
                join(&unmet, ", ")
            )));
        }
        let reached = installed.reach(&roots, &self.context.build_architecture)?;
        if let Some((id, dependency)) = reached.unmet.first() {
            return Err(Error::Negative(format!(
                "{} depends on {dependency}, which is not installed, \
                 so --reduce cannot read its targets; install it",
                installed.all[*id].name()
            )));
        }
        libraries(&installed, &reached)
    }
}

/// Those of the reached packages that declare their targets.
fn libraries(packages: &Packages, reached: &Reached) -> Result<Vec<Library>> {
    let mut libraries = Vec::new();
    for &(id, root) in &reached.packages {
        let package = &packages.all[id];
        let targets = package.targets()?;
        if !targets.is_empty() {
            let (name, through) = (package.name().into(), packages.all[root].name().into());
            libraries.push(Library {
                name,
                through,
                targets,
            });
        }
    }
    Ok(libraries)
}
