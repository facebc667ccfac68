//! Reads the input of `--reduce`: debian/control, and the installed build dependencies.

use std::path::{Path, PathBuf};

use super::gpu_libraries::{Dependant, GpuLibraries, GpuLibrary};
use super::suite::control_around;
use crate::debian::control::ARCH_BUILD_FIELDS;
use crate::debian::{BuildContext, Packages};
use crate::diagnostic::{Error, Result, join};

/// The system on which a package is built.
#[derive(Clone, Debug)]
pub struct Build {
    /// The directory of dpkg's database.
    pub admin_directory: PathBuf,
    pub context: BuildContext,
}

/// What the installed build dependencies of a source tree say about GPU targets.
#[derive(Debug, Default)]
pub struct Reduction {
    /// The GPU libraries, each with the targets of its flavours too.
    pub libraries: Vec<GpuLibrary>,
    /// The packages that use the HIP runtime and have no targets field.
    pub undeclared: Vec<String>,
    /// A message that names a dependency which is not installed, and which might have narrowed the
    /// list further.
    pub unmet: Option<String>,
}

impl Build {
    /// Finds the GPU libraries among the installed build dependencies. `directory` is any directory
    /// of the source tree.
    pub fn reduction(&self, directory: &Path) -> Result<Reduction> {
        let Some(control) = control_around(directory)? else {
            let problem = "no such file; --reduce reads the build dependencies there, so run it in a source tree";
            return Err(Error::at(
                directory.join("debian/control").display(),
                problem,
            ));
        };
        let installed = Packages::new(Packages::read_installed(&self.admin_directory)?);

        let dependencies = control.dependencies(&ARCH_BUILD_FIELDS)?;
        let (mut roots, mut unmet) = installed.for_build(&dependencies, &self.context);
        roots.extend(unmet.iter().flat_map(|entry| installed.providers(entry)));
        unmet.retain(|entry| installed.providers(entry).is_empty());

        let libraries = GpuLibraries::find(
            &installed,
            Dependant::Source(control.head().value("Source"), &roots),
            &self.context.build_architecture,
            |id| installed.all[id].declared_targets(),
        )?;
        let unmet = if unmet.is_empty() {
            libraries.reached.unmet.first().map(|(id, dependency)| {
                let name = installed.all[*id].name();
                format!("{name} depends on {dependency}, which is not installed")
            })
        } else {
            let (file, unmet) = (&control.name, join(&unmet, ", "));
            Some(format!("{file}: unmet build dependencies: {unmet}"))
        };
        let reached = libraries.reached.packages.iter();
        let undeclared = reached
            .map(|(id, _)| &installed.all[*id])
            .filter(|package| package.uses_hip_runtime() && !package.declares_targets());
        Ok(Reduction {
            libraries: libraries.with_flavours(),
            undeclared: undeclared.map(|it| it.name().to_owned()).collect(),
            unmet,
        })
    }
}
