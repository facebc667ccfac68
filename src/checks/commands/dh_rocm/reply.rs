//! What each package declares, and whether the build goes on.

use std::collections::HashMap;
use std::path::Path;

use super::build_list::{BuildList, Choice};
use super::exchange::{Declaration, Reply, Request};
use super::findings;
use super::staging::{Staged, Staging};
use crate::checks::container::Walk;
use crate::checks::debian::binaries;
use crate::checks::debian::names::is_documentation;
use crate::checks::lint::built::unread_kernels;
use crate::checks::lint::source::CONTROL;
use crate::checks::lint::{Code, Report};
use crate::checks::targets::unserved;
use crate::checks::verify::narrowed_record;
use crate::debian::control::Stanza;
use crate::debian::relation::Dependency;
use crate::debian::{BuildContext, Control};
use crate::diagnostic::{Notes, Result, printable};
use crate::targets::TargetList;

const STOPPING: [Code; 2] = [Code::MissingDeviceCode, Code::FieldWithoutDeviceCode];

pub fn reply(request: &Request, walk: Walk, notes: &mut Notes) -> Result<Reply> {
    let choice = Choice::read(&request.options)?;
    let build = &choice.variables.environment().build;
    let staging = Staging::read(request, build, walk)?;
    findings::refuse_damage(&staging, notes)?;
    let acted_on =
        Vec::from_iter((0..request.packages.len()).filter(|&id| request.packages[id].is_acted_on));
    let is_for_gpus = staging.any_has_code(acted_on.iter().copied())?;
    let lists = choice.lists(staging.set.checked(), is_for_gpus, notes)?;

    let (mut reply, mut report) = (Reply::default(), Report::default());
    let mut served = HashMap::new();
    for &id in &acted_on {
        if staging.staged[id].holds_code {
            served.insert(id, staging.served_part(id, &lists[id].targets)?);
        }
    }
    for &id in &acted_on {
        let (staged, list) = (&staging.staged[id], &lists[id]);
        let (name, container) = (&staged.request.name, &staged.container);
        let (mut targets, mut findings, mut loss) = (TargetList::default(), Vec::new(), None);
        // A field of the packaging's own stays on a package with no code, such as one of headers.
        let mut is_left_alone = false;
        if let Some(served) = served.get(&id) {
            targets = served.clone();
            findings = findings::of_library(&staging, id, list, &targets)?;
            loss = Some("neither it nor its dependencies have such code".to_owned());
        } else if let Some(wrapped) = staging.wrapped_by(id, &list.targets, &served)? {
            targets = wrapped.limit(&list.targets);
            loss = findings::losses(&wrapped, &list.targets);
            findings.extend(findings::of_wrapper(container, list, &targets, &loss));
        } else if list.field.is_some() && (is_for_gpus || !staged.is_compiled()) {
            findings.extend(findings::field_without_code(staged)?);
            is_left_alone = !staged.is_compiled() || !findings.is_empty();
        }
        findings.retain(|finding| !staging.overrides.excuse(finding, name));
        if let Some(kernels) = unread_kernels(container) {
            let reason = "this build does not make all the packages";
            reply
                .warnings
                .push(format!("{kernels} was not read, as {reason}"));
        }
        let left_out = unserved(&list.targets, &targets);
        if findings
            .iter()
            .any(|finding| STOPPING.contains(&finding.code))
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
        if !is_left_alone {
            let declaration = declaration(&staging, staged, &targets, list);
            reply.declarations.push(declaration);
        }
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
    staged: &Staged,
    targets: &TargetList,
    list: &BuildList,
) -> Declaration {
    let package = staged.request.name.clone();
    let is_whole = unserved(&list.targets, targets).is_empty();
    let field = list.field.clone().filter(|_| is_whole);
    Declaration {
        targets: field.unwrap_or_else(|| targets.to_string()),
        options: match staged.holds_code && !list.recorded.is_empty() {
            true => narrowed_record(&list.recorded, &list.targets, targets),
            false => list.recorded.clone(),
        },
        overrides: staging.overrides.text_for(&package, &staged.container),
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
        (is_off && !is_documentation(name)).then_some(name)
    };
    binaries(control).iter().find_map(turned_off)
}
