//! Works out the targets that each staged package declares. No package declares a GPU that it does not
//! serve, even if an override lets the build go on.

use super::build_list::BuildList;
use super::role::Role;
use super::staging::{Staged, Staging};
use crate::checks::targets::served_part;
use crate::diagnostic::Result;
use crate::query::gpu_libraries::GpuLibraries;
use crate::targets::TargetList;

pub struct DeclaredTargets<'a> {
    staging: &'a Staging<'a>,
    /// The targets of each package. `None` for a package that is neither a library nor a wrapper.
    targets: Vec<Option<TargetList>>,
}

impl<'a> DeclaredTargets<'a> {
    pub fn work_out(staging: &'a Staging, roles: &[Role], lists: &[BuildList]) -> Result<Self> {
        let (mut targets, mut wrappers) = (Vec::new(), Vec::new());
        for (id, package) in staging.packages.iter().enumerate() {
            let list = &lists[id].targets;
            targets.push(match (roles[id], already_declared(package)) {
                (Role::Library | Role::Wrapper, Some(declared)) => Some(declared),
                (Role::Library, None) if package.request.is_acted_on => {
                    Some(served_by(id, staging, list)?)
                }
                (Role::Library, None) => Some(code_targets(package, list)),
                (Role::Wrapper, None) => {
                    wrappers.push(id);
                    Some(list.clone())
                }
                _ => None,
            });
        }

        // One wrapper may depend on another. Each round settles one more link of such a chain.
        let mut declared = Self { staging, targets };
        for _ in 0..=wrappers.len() {
            let mut is_settled = true;
            for &id in &wrappers {
                let targets = Some(declared.libraries_of(id)?.limit(&lists[id].targets));
                is_settled &= declared.targets[id] == targets;
                declared.targets[id] = targets;
            }
            if is_settled {
                break;
            }
        }
        Ok(declared)
    }

    pub fn of(&self, id: usize) -> TargetList {
        self.targets[id].clone().unwrap_or_default()
    }

    /// Returns a package's GPU libraries, with the targets that those will declare.
    pub fn libraries_of(&self, id: usize) -> Result<GpuLibraries> {
        self.staging
            .set
            .libraries_of(id, |other| Ok(self.targets[other].clone()))
    }
}

/// Returns the field of a package that this run leaves alone. An earlier run may have written it, with
/// other options.
fn already_declared(package: &Staged) -> Option<TargetList> {
    if package.request.is_acted_on {
        return None;
    }
    package.control.declared_targets().ok().flatten()
}

/// Returns the targets of a package's GPU code. If none of the code could be examined, the build goes on
/// only if the packager vouches for it, with an override or with `-X`. The result is then `list`.
fn code_targets(package: &Staged, list: &TargetList) -> TargetList {
    if package.code.is_complete || !package.code.targets.is_empty() {
        package.code.targets.clone()
    } else {
        list.clone()
    }
}

/// Returns the part of `list` for which a package, or one of its GPU libraries, has any GPU code.
fn served_by(id: usize, staging: &Staging, list: &TargetList) -> Result<TargetList> {
    let own = code_targets(&staging.packages[id], list);
    if served_part(list, &own) == *list {
        return Ok(list.clone());
    }
    let libraries = staging.set.libraries_of(id, |other| {
        let other = &staging.packages[other];
        Ok(other.has_code.then(|| code_targets(other, list)))
    })?;
    let libraries = libraries.with_flavours();
    let all = libraries.iter().flat_map(|it| &it.targets).chain(&own);
    Ok(served_part(list, &all.cloned().collect()))
}
