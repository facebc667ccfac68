//! What each package declares, and whether the build goes on.

use std::collections::HashMap;
use std::path::Path;

use super::build_list::BuildList;
use super::exchange::{Declaration, Reply, Request};
use super::findings;
use super::staging::{Staged, Staging};
use crate::checks::container::Walk;
use crate::checks::debian::binaries;
use crate::checks::lint::source::CONTROL;
use crate::checks::lint::{Code, Report};
use crate::checks::targets::unserved;
use crate::checks::verify::{narrowed_record, unread_kernels};
use crate::debian::control::Stanza;
use crate::debian::relation::Dependency;
use crate::debian::{BuildContext, Control};
use crate::diagnostic::{Notes, Result, printable};
use crate::query::Build;
use crate::targets::TargetList;

/// `ask` is called only if some package holds or wraps device code. An indep-only build lacks
/// Build-Depends-Arch, without which `--reduce` fails.
pub fn reply(
    request: &Request,
    build: &Build,
    walk: Walk,
    ask: impl FnOnce(&mut Notes) -> Result<BuildList>,
    notes: &mut Notes,
) -> Result<Reply> {
    let staging = Staging::read(request, build, walk)?;
    findings::refuse_damage(&staging, notes)?;
    let acted_on =
        Vec::from_iter((0..request.packages.len()).filter(|&id| request.packages[id].is_acted_on));
    let is_for_gpus = staging.any_has_code(acted_on.iter().copied())?;
    let list = if is_for_gpus {
        ask(notes)?
    } else {
        BuildList::default()
    };

    let (mut reply, mut report) = (Reply::default(), Report::default());
    let mut served = HashMap::new();
    for &id in &acted_on {
        if staging.staged[id].holds_code {
            served.insert(id, staging.served_part(id, &list.targets)?);
        }
    }
    for &id in &acted_on {
        let Staged {
            request, container, ..
        } = &staging.staged[id];
        let name = &request.name;
        let (mut targets, mut findings, mut loss) = (TargetList::default(), Vec::new(), None);
        if let Some(served) = served.get(&id) {
            targets = served.clone();
            findings = findings::of_library(&staging, id, &list.targets, &targets)?;
            loss = Some("neither it nor its dependencies have such code".to_owned());
        } else if let Some(wrapped) = staging.wrapped_by(id, &list.targets, &served)? {
            targets = wrapped.limit(&list.targets);
            loss = findings::losses(&staging, &wrapped, &list.targets);
            findings.extend(loss.iter().filter(|_| targets.is_empty()).map(|loss| {
                let message = format!(
                    "it would run on none of the build's targets, as {loss}; \
                     rebuild that library first"
                );
                Code::MissingDeviceCode.on(&container.path, message)
            }));
        }
        findings.retain(|finding| !staging.overrides.excuse(finding, name));
        reply
            .warnings
            .extend(unread_kernels(container).map(|kernels| {
                format!("{kernels} was not read, as this build does not make all the packages")
            }));
        let left_out = unserved(&list.targets, &targets);
        if findings
            .iter()
            .any(|finding| finding.code == Code::MissingDeviceCode)
        {
            reply.stop = Some(format!(
                "{name} lacks device code for the build's targets; \
                 mend the faults above, or excuse them in debian/rocm-overrides"
            ));
        } else if let Some(loss) = loss.filter(|_| !left_out.is_empty()) {
            reply
                .warnings
                .push(format!("{name} does not declare {left_out}, as {loss}"));
        }
        report.findings.extend(findings);
        reply
            .declarations
            .push(declaration(&staging, id, &targets, &list));
    }
    if !is_for_gpus && let Some(finding) = findings::no_device_code(&staging)? {
        report.findings = vec![finding];
        match package_left_out(&Control::read_source(Path::new(CONTROL))?, &build.context) {
            Some(name) => reply.warnings.push(format!(
                "the build goes on, as a build profile has turned off {name}"
            )),
            None => {
                reply.stop = Some("the build made no device code; see the line above".to_owned())
            }
        }
    }
    for (finding, message) in report.grouped() {
        let path = printable(&finding.place.path);
        reply
            .warnings
            .push(format!("{path}: {}: {message}", finding.code));
    }
    Ok(reply)
}

fn declaration(
    staging: &Staging,
    id: usize,
    targets: &TargetList,
    list: &BuildList,
) -> Declaration {
    let Staged {
        request,
        container,
        holds_code,
        ..
    } = &staging.staged[id];
    let package = request.name.clone();
    if targets.is_empty() {
        return Declaration {
            package,
            ..Declaration::default()
        };
    }
    Declaration {
        targets: targets.to_string(),
        options: if *holds_code {
            narrowed_record(&list.recorded, &list.targets, targets)
        } else {
            list.recorded.clone()
        },
        overrides: staging.overrides.text_for(&package, container),
        package,
    }
}

/// A package that a build profile has turned off, and that may be the one with the kernels.
fn package_left_out<'a>(control: &'a Control, context: &BuildContext) -> Option<&'a str> {
    let without_profiles = BuildContext {
        profiles: Vec::new(),
        ..context.clone()
    };
    let turned_off = |stanza: &'a Stanza| {
        let name = stanza.value("Package");
        // The field is written as the restrictions of a relation are.
        let relation =
            Dependency::parse(&format!("{name} {}", stanza.value("Build-Profiles"))).ok()?;
        let is_off =
            relation.applied(&without_profiles).is_some() && relation.applied(context).is_none();
        (is_off && !name.ends_with("-doc")).then_some(name)
    };
    binaries(control).iter().find_map(turned_off)
}
