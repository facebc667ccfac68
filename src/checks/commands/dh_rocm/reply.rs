//! Decides what each package declares, and whether the build goes on.
//!
//! dh_rocm stops a build for two reasons: a package would declare a GPU that it does not serve, or the
//! build did not obey a list that the packaging named.

use indexmap::IndexSet;

use super::build_list::{self, BuildList, Origin};
use super::exchange::{Declaration, Reply, Request};
use super::findings;
use super::role::Role;
use super::settings::Settings;
use super::staging::{Staged, Staging};
use super::targets::DeclaredTargets;
use crate::checks::container::Walk;
use crate::checks::lint::built::device_code;
use crate::checks::lint::{Code, Finding, Report};
use crate::checks::targets::unserved;
use crate::checks::verify::narrowed_record;
use crate::diagnostic::{Notes, Place, Result, join, printable};
use crate::query::Environment;
use crate::targets::TargetList;

/// A finding with any other code is only a warning.
const STOPPING: [Code; 4] = [
    Code::MissingDeviceCode,
    Code::FieldWithoutDeviceCode,
    Code::UnreadDeviceCode,
    Code::NoDeviceCode,
];

pub fn reply(request: &Request, walk: Walk, notes: &mut Notes) -> Result<Reply> {
    let settings = Settings::read(&request.options)?;
    let environment = settings.variables.environment();
    let staging = Staging::read(request, &environment.build, walk)?;
    findings::refuse_damage(&staging, notes)?;
    let roles = (0..staging.packages.len()).map(|id| Role::of(id, &staging));
    let roles = roles.collect::<Result<Vec<_>>>()?;

    let mut draft = Draft::new(&staging);
    // No list is read unless one is needed. A build of documentation may lack what `--reduce` reads.
    if staging.acted_on().any(|(id, _)| roles[id].uses_gpus()) {
        let lists = build_list::choose(&staging, &settings, notes)?;
        let declared = DeclaredTargets::work_out(&staging, &roles, &lists)?;
        for (id, _) in staging.acted_on() {
            match roles[id] {
                Role::Library => draft.add_library(id, &lists[id], &declared, &environment)?,
                Role::Wrapper => draft.add_wrapper(id, &lists[id], &declared)?,
                _ => {}
            }
        }
    }
    for (id, package) in staging.acted_on() {
        match roles[id] {
            Role::Library | Role::Wrapper => {}
            Role::FalseClaim => {
                draft.report(package, [findings::of_false_claim(package)], None);
                draft.remove_fields(package);
            }
            // A field that stays must at least be well formed.
            Role::KeepsOwnField => drop(package.control.targets()?),
            Role::Plain => draft.remove_fields(package),
        }
    }
    if !roles.iter().any(|role| role.uses_gpus()) && staging.packaging.expects_gpu_code() {
        draft.add_build_without_code();
    }
    Ok(draft.finish())
}

/// The reply while it is put together.
struct Draft<'a> {
    staging: &'a Staging<'a>,
    declarations: Vec<Declaration>,
    warnings: IndexSet<String>,
    report: Report,
    /// The packages that stop the build.
    failed: IndexSet<&'a str>,
    /// Where the lists of those packages came from.
    explanations: IndexSet<String>,
    /// The lines of debian/rocm-overrides that would let the build go on.
    needed_overrides: IndexSet<String>,
}

impl<'a> Draft<'a> {
    fn new(staging: &'a Staging) -> Self {
        Self {
            staging,
            declarations: Vec::new(),
            warnings: IndexSet::new(),
            report: Report::default(),
            failed: IndexSet::new(),
            explanations: IndexSet::new(),
            needed_overrides: IndexSet::new(),
        }
    }

    fn add_library(
        &mut self,
        id: usize,
        list: &BuildList,
        declared: &DeclaredTargets,
        environment: &Environment,
    ) -> Result<()> {
        let (package, targets) = (&self.staging.packages[id], declared.of(id));
        let (libraries, place) = (
            declared.libraries_of(id)?,
            Place::new(&package.files.path, None),
        );
        let narrower = device_code::narrower(&self.staging.set, id, &libraries, &targets, &place);
        self.report(
            package,
            findings::of_library(package, list)
                .into_iter()
                .chain(narrower),
            Some(list),
        );

        if let Some(kernels) = package.files.unread_kernels() {
            self.warnings.insert(format!(
                "{kernels} was not checked, because this build does not make all the packages"
            ));
        }
        if matches!(list.origin, Origin::BuiltCode) {
            self.warnings
                .extend(difference_from_suite(&list.targets, environment));
        }
        let mut recorded = list.recorded.clone();
        if !recorded.is_empty() {
            recorded = narrowed_record(&recorded, &list.targets, &targets);
        }
        let reason = "neither it nor its dependencies have such GPU code";
        self.declare(package, list, &targets, recorded, reason);
        Ok(())
    }

    fn add_wrapper(
        &mut self,
        id: usize,
        list: &BuildList,
        declared: &DeclaredTargets,
    ) -> Result<()> {
        let (package, targets) = (&self.staging.packages[id], declared.of(id));
        let losses = findings::describe_losses(&declared.libraries_of(id)?, &list.targets);
        self.report(
            package,
            findings::of_wrapper(package, list, &targets, &losses),
            Some(list),
        );
        self.declare(package, list, &targets, list.recorded.clone(), &losses);
        Ok(())
    }

    fn add_build_without_code(&mut self) {
        let staging = self.staging;
        let Some((_, package)) = staging.acted_on().find(|(_, it)| it.is_compiled()) else {
            return;
        };
        let finding = findings::of_build_without_code(package);
        match staging.packaging.package_turned_off() {
            Some(name) if !staging.packaging.overrides.excuse(&finding, package.name()) => {
                self.report.findings.push(finding);
                self.warnings.insert(format!(
                    "the build goes on, because a build profile has turned off {name}, \
                     which may be the package with the GPU code"
                ));
            }
            _ => self.report(package, [finding], None),
        }
    }

    /// Adds the findings on a package that debian/rocm-overrides does not excuse.
    fn report(
        &mut self,
        package: &'a Staged,
        findings: impl IntoIterator<Item = Finding>,
        list: Option<&BuildList>,
    ) {
        for finding in findings {
            if self
                .staging
                .packaging
                .overrides
                .excuse(&finding, package.name())
            {
                continue;
            }
            if STOPPING.contains(&finding.code) {
                self.failed.insert(package.name());
                self.needed_overrides
                    .insert(format!("'{} {}'", finding.code, package.name()));
                let list = list.filter(|list| !list.targets.is_empty());
                self.explanations.extend(list.map(BuildList::explanation));
            }
            self.report.findings.push(finding);
        }
    }

    /// `reason` says why the package has fewer `targets` than its list, in case it has.
    fn declare(
        &mut self,
        package: &Staged,
        list: &BuildList,
        targets: &TargetList,
        options: String,
        reason: &str,
    ) {
        let (name, left_out) = (package.name(), unserved(&list.targets, targets));
        if !left_out.is_empty() && !self.failed.contains(name) {
            self.warnings.insert(format!(
                "{name} does not declare {left_out}, because {reason}"
            ));
        }
        self.declarations.push(Declaration {
            package: name.to_owned(),
            targets: match &list.origin {
                Origin::OwnField(as_written) if left_out.is_empty() => as_written.clone(),
                _ => targets.to_string(),
            },
            options,
            overrides: self
                .staging
                .packaging
                .overrides
                .text_for(name, &package.files),
        });
    }

    fn remove_fields(&mut self, package: &Staged) {
        self.declarations.push(Declaration {
            package: package.name().to_owned(),
            ..Declaration::default()
        });
    }

    fn finish(mut self) -> Reply {
        let packages = &self.staging.packages;
        (self.declarations)
            .sort_by_key(|it| packages.iter().position(|other| other.name() == it.package));
        let findings = self.report.grouped().map(|(finding, message)| {
            format!(
                "{}: {}: {message}",
                printable(&finding.place.path),
                finding.code
            )
        });
        let mut lines = vec![format!(
            "{} failed the check; the warnings above say why.",
            join(&self.failed, " and ")
        )];
        lines.extend(self.explanations);
        lines.push(format!(
            "If the packages are meant to be this way, add {} to debian/rocm-overrides.",
            join(&self.needed_overrides, " and ")
        ));
        Reply {
            declarations: self.declarations,
            warnings: findings.chain(self.warnings).collect(),
            stop: (!self.failed.is_empty()).then(|| lines.join("\n")),
        }
    }
}

/// Returns the warning for a build that names no list, and that lacks some of the suite's targets.
fn difference_from_suite(built: &TargetList, environment: &Environment) -> Option<String> {
    if built.is_empty() {
        let warning = "the packaging names no list, and no GPU code could be examined, so no targets are declared";
        return Some(warning.to_owned());
    }
    let list = build_list::default_list(environment, &mut Notes::default()).ok()?;
    let absent = unserved(&list.targets, built);
    (!absent.is_empty()).then(|| {
        format!(
            "this build has no GPU code for {absent}, which {} has; the packaging names no list, \
             so the packages declare the targets that were built",
            list.title
        )
    })
}
