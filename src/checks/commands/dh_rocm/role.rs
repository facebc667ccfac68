//! Sorts the staged packages by what dh_rocm must do with them.

use super::packaging::FieldStanza;
use super::staging::{Staged, Staging};
use crate::checks::verify::{OwnCode, may_be_wrapper};
use crate::diagnostic::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The package has GPU code. The code is checked against the list, and the package declares the list.
    Library,
    /// The package has no GPU code, and depends on a GPU library. It declares what its libraries allow.
    Wrapper,
    /// The package is compiled, and fills in the targets field in its own stanza. It has no GPU code and
    /// depends on none, so the build stops.
    FalseClaim,
    /// The package has nothing compiled, as a package of headers has. It keeps its packaging's field.
    KeepsOwnField,
    /// The package gets no fields, and loses any that it has.
    Plain,
}

impl Role {
    pub fn of(id: usize, staging: &Staging) -> Result<Self> {
        let package = &staging.packages[id];
        if package.has_code {
            return Ok(Self::Library);
        }
        let libraries = staging.set.libraries_of(id, |other| {
            let other = &staging.packages[other];
            Ok(other.has_code.then(|| other.code.targets.clone()))
        })?;
        let claims_targets =
            package.field_stanza == Some(FieldStanza::Own) && package.control.declares_targets();
        // Headers promise nothing for a library of this build that was made for the CPU alone.
        let mut dependencies = libraries.reached.packages.iter();
        let is_for_cpu_library = libraries.is_empty()
            && dependencies
                .any(|(id, _)| staging.packages.get(*id).is_some_and(Staged::is_compiled));
        Ok(
            if !libraries.is_empty()
                && may_be_wrapper(&package.control, OwnCode::Absent, &libraries)?
            {
                Self::Wrapper
            } else if package.is_compiled() && claims_targets {
                Self::FalseClaim
            } else if !package.is_compiled() && package.has_own_field() && !is_for_cpu_library {
                Self::KeepsOwnField
            } else {
                Self::Plain
            },
        )
    }

    /// True if a package with this role runs code on a GPU.
    pub fn uses_gpus(self) -> bool {
        matches!(self, Self::Library | Self::Wrapper)
    }
}
