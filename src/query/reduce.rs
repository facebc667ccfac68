//! `--reduce`: which GPU libraries the build dependencies bring in, at any depth.

use std::path::{Path, PathBuf};

use super::dropped::Library;
use super::suite::control_around;
use crate::debian::control::Stanza;
use crate::debian::package::{ARCHITECTURE_FIELD, ARCHITECTURE_SUBSTVAR};
use crate::debian::{BUILD_DEPENDS, BuildContext, Packages, Reached};
use crate::diagnostic::{Error, Result, join};
use crate::input::{MIB, read_text};

/// The system on which a package is built.
#[derive(Clone, Debug)]
pub struct Build {
    /// The directory of dpkg's database.
    pub admin_directory: PathBuf,
    pub context: BuildContext,
}

/// What a source tree is built against.
#[derive(Debug, Default)]
pub struct Reduction {
    /// The installed libraries, the nearest first.
    pub libraries: Vec<Library>,
    /// What is not installed, and may have narrowed the list further.
    pub unmet: Option<String>,
}

impl Build {
    pub fn reduction(&self, directory: &Path) -> Result<Reduction> {
        let Some(control) = control_around(directory)? else {
            let problem = "no such file; run --reduce in a source package";
            return Err(Error::at(
                directory.join("debian/control").display(),
                problem,
            ));
        };
        let installed = Packages::new(Packages::read_installed(&self.admin_directory)?);

        let dependencies = control.dependencies(&BUILD_DEPENDS[..2])?;
        let (mut roots, mut unmet) = installed.for_build(&dependencies, &self.context);
        roots.extend(unmet.iter().flat_map(|entry| installed.providers(entry)));
        unmet.retain(|entry| installed.providers(entry).is_empty());
        let reached = installed.reach(&roots, &self.context.build_architecture)?;
        let below = reached.unmet.first().map(|(id, dependency)| {
            let name = installed.all[*id].name();
            format!("{name} depends on {dependency}, which is not installed")
        });
        let unmet = match join(&unmet, ", ") {
            none if none.is_empty() => below,
            all => Some(format!("{}: unmet build dependencies: {all}", control.name)),
        };
        let libraries = libraries(&installed, &reached)?;
        Ok(Reduction { libraries, unmet })
    }
}

/// Whether the packaging in the current directory fills in the field by itself, for a package that this
/// goal of make builds. No dh_rocm may then come after it, to stop a list that is incomplete.
pub fn declares_by_itself(goal: &str) -> bool {
    let rules = read_text(Path::new("debian/rules"), MIB).unwrap_or_default();
    let Ok(Some(control)) = control_around(Path::new("")) else {
        return false;
    };
    let has_field = |it: &Stanza| it.get(&format!("XB-{ARCHITECTURE_FIELD}")).is_some();
    let is_built = |package: &&Stanza| match package.value("Architecture") {
        "all" => ["binary", "binary-indep"].contains(&goal),
        _ => ["binary", "binary-arch"].contains(&goal),
    };
    let mut built = control.stanzas[1..].iter().filter(is_built);
    rules.contains(ARCHITECTURE_SUBSTVAR)
        && built.any(|it| has_field(it) || has_field(control.head()))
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
