//! What is wrong with a staged package, for each role.

use super::build_list::{BuildList, Origin};
use super::packaging::FieldStanza;
use super::staging::{Staged, Staging};
use crate::checks::container::note_unread;
use crate::checks::lint::built::device_code;
use crate::checks::lint::{Code, Finding};
use crate::checks::targets::lacking_states;
use crate::debian::package::TARGETS_FIELD;
use crate::diagnostic::{Error, Notes, Result};
use crate::query::gpu_libraries::{GpuLibraries, GpuLibrary};
use crate::targets::{TargetList, Vendor};

/// Fails if a package has a damaged file, and warns of the files that were not examined.
pub fn refuse_damage(staging: &Staging, notes: &mut Notes) -> Result<()> {
    note_unread(
        staging.acted_on().flat_map(|(_, it)| it.files.files()),
        notes,
    );
    let Some((_, damaged)) = staging
        .acted_on()
        .find(|(_, it)| !it.files.errors.is_empty())
    else {
        return Ok(());
    };
    damaged.files.note_damage(notes);
    Err(Error::Invalid(format!(
        "{} could not be checked; build the damaged file again, or skip it with dh_rocm -X",
        damaged.name()
    )))
}

pub fn of_library(package: &Staged, list: &BuildList) -> Vec<Finding> {
    let mut findings =
        device_code::against(&package.files, Vendor::Amd, &list.targets, list.title());
    findings.extend(device_code::none_examined(&package.files));
    findings
}

/// Says which targets of `list` each of a wrapper's libraries lacks. Empty if they lack none.
pub fn describe_losses(libraries: &GpuLibraries, list: &TargetList) -> String {
    let describe = |library: &GpuLibrary| {
        let lost = list.filtered(|target| library.narrowed(target).is_some());
        let lacking = lacking_states(&lost, &library.targets);
        (!lacking.is_empty()).then(|| format!("{} lacks {lacking}", library.name))
    };
    Vec::from_iter(libraries.with_flavours().iter().filter_map(describe)).join(" and ")
}

/// A wrapper may lose some targets of the list, but not all the targets of a list that the packaging
/// named. It may lose none that its own stanza declares. `targets` are those that it is left with.
pub fn of_wrapper(
    package: &Staged,
    list: &BuildList,
    targets: &TargetList,
    losses: &str,
) -> Option<Finding> {
    let is_own_claim = matches!(list.origin, Origin::OwnField(_))
        && package.field_stanza == Some(FieldStanza::Own);
    let message = if losses.is_empty() {
        return None;
    } else if is_own_claim {
        format!(
            "the package declares targets that it would not run on, because {losses}; \
             remove {TARGETS_FIELD} from its stanza in debian/control, and let dh_rocm write the field"
        )
    } else if targets.is_empty() && list.is_named() {
        format!(
            "the package would run on no target of the list, because {losses}; \
             first rebuild that dependency for the list"
        )
    } else {
        return None;
    };
    Some(Code::MissingDeviceCode.on(&package.files.path, message))
}

pub fn of_false_claim(package: &Staged) -> Finding {
    let message = format!(
        "the package declares {}, but it has no GPU code and depends on no GPU library; \
         enable the GPU build, or remove {TARGETS_FIELD} from its stanza in debian/control",
        package.control.value(TARGETS_FIELD)
    );
    Code::FieldWithoutDeviceCode.on(&package.files.path, message)
}

/// Gives the finding for a compiled package of a build in which no package uses a GPU.
pub fn of_build_without_code(package: &Staged) -> Finding {
    let message = "the package has compiled files, but no package of this build has GPU code or \
                   depends on a GPU library; enable the GPU build";
    Code::NoDeviceCode.on(&package.files.path, message)
}
