//! What is wrong with the staged packages.

use super::staging::Staging;
use crate::checks::container::note_unread;
use crate::checks::lint::built::device_code;
use crate::checks::lint::{Code, Finding};
use crate::checks::targets::unserved;
use crate::checks::verify::Wrapped;
use crate::diagnostic::{Error, Notes, Place, Result, some_of};
use crate::targets::{TargetList, Vendor};

pub fn refuse_damage(staging: &Staging, notes: &mut Notes) -> Result<()> {
    note_unread(
        staging
            .acted_on()
            .flat_map(|staged| staged.container.files()),
        notes,
    );
    let Some(damaged) = staging
        .acted_on()
        .find(|staged| !staged.container.errors.is_empty())
    else {
        return Ok(());
    };
    damaged.container.note_damage(notes);
    Err(Error::Invalid(format!(
        "{} could not be checked; build the damaged file again, or skip it with -X",
        damaged.request.name
    )))
}

/// For a package with code. `targets` are those of `list` that it is about to declare.
pub fn of_library(
    staging: &Staging,
    id: usize,
    list: &TargetList,
    targets: &TargetList,
) -> Result<Vec<Finding>> {
    let container = &staging.staged[id].container;
    let mut findings = device_code::against(container, Vendor::Amd, list, "the build's list");
    let place = Place::new(&container.path, None);
    findings.extend(device_code::narrower(&staging.set, id, targets, &place)?);
    Ok(findings)
}

/// Which targets of `list` the libraries below a wrapper lack, if any.
pub fn losses(staging: &Staging, wrapped: &Wrapped, list: &TargetList) -> Option<String> {
    let losses = wrapped.libraries.iter().filter_map(|(id, targets)| {
        let lacking = unserved(list, targets);
        (!lacking.is_empty()).then(|| format!("{} lacks {lacking}", staging.set.name(*id)))
    });
    Some(some_of(&Vec::from_iter(losses))).filter(|text| !text.is_empty())
}

/// The finding for a build that has compiled something, and nothing for a GPU.
pub fn no_device_code(staging: &Staging) -> Result<Option<Finding>> {
    if staging.any_has_code(0..staging.staged.len())? {
        return Ok(None);
    }
    let Some(staged) = staging.acted_on().find(|staged| staged.is_compiled()) else {
        return Ok(None);
    };
    let message = "has compiled files, but no package of this build has device code or depends on any; \
                   enable the GPU build, or put no-device-code in debian/rocm-overrides";
    let finding = Code::NoDeviceCode.on(&staged.container.path, message);
    Ok(Some(finding).filter(|finding| !staging.overrides.excuse(finding, &staged.request.name)))
}
