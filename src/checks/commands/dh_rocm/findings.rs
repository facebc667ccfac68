//! What is wrong with the staged packages.

use super::staging::{Staged, Staging};
use crate::checks::container::note_unread;
use crate::checks::debian::field;
use crate::checks::lint::built::device_code;
use crate::checks::lint::{Code, Finding};
use crate::debian::control::Stanza;
use crate::debian::package::ARCHITECTURE_FIELD;
use crate::diagnostic::{Error, Notes, Place, Result};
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

/// `targets` are those of `list` that the package is about to declare.
pub fn of_package(
    staging: &Staging,
    id: usize,
    list: &TargetList,
    targets: &TargetList,
) -> Result<Vec<Finding>> {
    let Staged {
        request,
        stanza,
        container,
        holds_code,
        ..
    } = &staging.staged[id];
    let name = &request.name;
    let asks = |stanza: &Stanza| {
        stanza
            .fields
            .iter()
            .any(|found| field::lands_as(&found.name, ARCHITECTURE_FIELD))
    };
    let mut findings = Vec::new();
    if *holds_code {
        findings = device_code::against(container, Vendor::Amd, list, "the build's list");
        let place = Place::new(&container.path, None);
        findings.extend(device_code::narrower(&staging.set, id, targets, &place)?);
        if !request.is_described && !asks(stanza) && !asks(staging.control.head()) {
            let message = format!(
                "{name} has device code and cannot declare it; remove the XB-X-ROCm fields from \
                 debian/control, so that dh_rocm runs after dh_gencontrol"
            );
            findings.push(Code::MissingArchitectureField.on(&container.path, message));
        }
    } else if targets.is_empty() && asks(stanza) {
        let message = format!(
            "neither {name} nor its dependencies have code for the build's targets; \
             remove {ARCHITECTURE_FIELD} from its stanza"
        );
        findings.push(Code::FieldWithoutDeviceCode.on(&container.path, message));
    }
    findings.retain(|finding| !staging.overrides.excuse(finding, name));
    Ok(findings)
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
