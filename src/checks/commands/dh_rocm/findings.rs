//! What is wrong with the staged packages.

use std::path::Path;

use super::build_list::BuildList;
use super::staging::{Staged, Staging};
use crate::checks::container::{Container, note_unread};
use crate::checks::debian::{binaries, field};
use crate::checks::lint::built::device_code;
use crate::checks::lint::source::CONTROL;
use crate::checks::lint::{Code, Finding};
use crate::checks::targets::lacking_states;
use crate::debian::Control;
use crate::diagnostic::{Error, Notes, Place, Result, some_of};
use crate::query::gpu_libraries::GpuLibraries;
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
    list: &BuildList,
    targets: &TargetList,
) -> Result<Vec<Finding>> {
    let container = &staging.staged[id].container;
    let title = match list.field {
        Some(_) => "the package's field",
        None => "the build's list",
    };
    let mut findings = device_code::against(container, Vendor::Amd, &list.targets, title);
    let place = Place::new(&container.path, None);
    let libraries =
        staging.libraries_of(id, |other| staging.staged[other].at_most(&list.targets))?;
    findings.extend(device_code::narrower(
        &staging.set,
        id,
        &libraries,
        targets,
        &place,
    ));
    Ok(findings)
}

/// Which targets of `list` the libraries below a wrapper lack, if any.
pub fn losses(wrapped: &GpuLibraries, list: &TargetList) -> Option<String> {
    let losses = wrapped.with_flavours().into_iter().filter_map(|it| {
        let lacking = lacking_states(
            &list.filtered(|target| it.narrowed(target).is_some()),
            &it.targets,
        );
        (!lacking.is_empty()).then(|| format!("{} lacks {lacking}", it.name))
    });
    Some(some_of(&Vec::from_iter(losses))).filter(|text| !text.is_empty())
}

/// For a wrapper that is left with `targets`. It may lose some of the build's, but none that its own
/// packaging declares.
pub fn of_wrapper(
    container: &Container,
    list: &BuildList,
    targets: &TargetList,
    loss: &Option<String>,
) -> Option<Finding> {
    let message = match loss.as_ref()? {
        loss if targets.is_empty() => format!(
            "it would run on none of the build's targets, as {loss}; rebuild that library first"
        ),
        loss if list.field.is_some() => format!(
            "its field has targets that it would not run on, as {loss}; choose them with --reduce"
        ),
        _ => return None,
    };
    Some(Code::MissingDeviceCode.on(&container.path, message))
}

/// For a package that has the field, and neither holds nor wraps code. A field in the source's stanza
/// reaches every package, so that is no fault: this one only loses it.
pub fn field_without_code(staged: &Staged) -> Result<Option<Finding>> {
    if !staged.is_compiled() {
        return Ok(None);
    }
    let control = Control::read_source(Path::new(CONTROL))?;
    let mut stanzas = binaries(&control).iter();
    let stanza = stanzas.find(|it| it.value("Package") == staged.request.name);
    let mut fields = stanza.into_iter().flat_map(|it| &it.fields);
    let message = "declares GPU targets, but has no device code and depends on none; \
                   enable the GPU build, or remove the field";
    let is_its_own = fields.any(|it| field::resembles_architecture(&it.name));
    Ok(is_its_own.then(|| Code::FieldWithoutDeviceCode.on(&staged.container.path, message)))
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
