//! `--reduce`: which GPU libraries the build dependencies bring in, at any depth.

use std::collections::{HashSet, VecDeque};
use std::path::PathBuf;

use crate::debian::{BuildContext, Control, Installed, Package};
use crate::diagnostic::join;
use crate::diagnostic::{Error, Notes, Result};
use crate::targets::TargetList;

#[derive(Clone, Debug)]
pub struct Reduce {
    pub control: PathBuf,
    pub status: PathBuf,
    pub context: BuildContext,
}

/// An installed package that declares its targets.
pub struct Library {
    /// Its name, and the build dependency that led to it.
    pub description: String,
    pub targets: TargetList,
}

impl Reduce {
    /// The nearest libraries come first.
    pub(super) fn libraries(&self, notes: &mut Notes) -> Result<Vec<Library>> {
        if crate::input::is_absent(&self.control) {
            let problem = "no such file; run --reduce at the top of a source package";
            return Err(Error::at(self.control.display(), problem));
        }
        let control = Control::read_source(&self.control)?;
        let installed = Installed::read(&self.status)?;
        let native = &self.context.build_architecture;

        let roots = self.build_dependencies(&control, &installed)?;
        let mut queue: VecDeque<_> = roots.into_iter().map(|root| (root, root)).collect();
        let mut seen = HashSet::new();
        let mut libraries = Vec::new();
        while let Some((package, root)) = queue.pop_front() {
            if !seen.insert(package.line) {
                continue;
            }
            let targets = installed.targets(package)?;
            if !targets.is_empty() {
                let mut description = package.name.clone();
                if package.name != root.name {
                    description += &format!(" (through {})", root.name);
                }
                libraries.push(Library {
                    description,
                    targets,
                });
            }

            // dpkg treats an Architecture: all package as one of its own architecture.
            let architecture = if package.is_architecture_independent() {
                native
            } else {
                &package.architecture
            };
            for dependency in installed.dependencies(package)? {
                let found = installed.resolve(&dependency, architecture, native)?;
                if found.is_empty() {
                    notes.warn(format!(
                        "{} depends on {dependency}, which is not installed, so --reduce cannot count its targets",
                        package.name
                    ));
                }
                queue.extend(found.into_iter().map(|found| (found, root)));
            }
        }
        Ok(libraries)
    }

    fn build_dependencies<'a>(
        &self,
        control: &Control,
        installed: &'a Installed,
    ) -> Result<Vec<&'a Package>> {
        let BuildContext {
            host_architecture,
            build_architecture,
            ..
        } = &self.context;
        let declared = control.dependencies(&["Build-Depends", "Build-Depends-Arch"])?;
        let (mut packages, mut unmet) = (Vec::new(), Vec::new());
        for dependency in declared
            .into_iter()
            .filter_map(|d| d.applied(&self.context))
        {
            let found = installed.resolve(&dependency, host_architecture, build_architecture)?;
            if found.is_empty() {
                unmet.push(dependency);
            }
            packages.extend(found);
        }
        if !unmet.is_empty() {
            return Err(Error::Negative(format!(
                "{}: unmet build dependencies: {}; install them, as --reduce reads their targets",
                control.name,
                join(&unmet, ", ")
            )));
        }
        Ok(packages)
    }
}
