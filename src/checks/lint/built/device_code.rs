//! The findings on device code, against the targets that it should have been built for.

use crate::checks::container::{Container, Member};
use crate::checks::lint::finding::{Code, Finding};
use crate::checks::messages::{some_targets, some_words};
use crate::checks::targets::{Image, serves, serves_in_debian};
use crate::checks::verify::{Demand, Fault, Flaw, Gap, PackageSet};
use crate::diagnostic::{Place, Result, join, some_of};
use crate::targets::{Target, TargetList, Vendor};

const PASS_THE_LIST: &str = "make the build pass the list to every compilation of GPU code";
const INSTALL_THEM: &str = "build and install the files for every target";

/// Under which runtime the code will run.
#[derive(Clone, Copy)]
pub enum Runtime {
    Debians,
    Any,
}

/// `missing-device-code`. `title` is what a sentence calls the `wanted` targets.
pub fn missing(
    container: &Container,
    vendor: Vendor,
    wanted: &TargetList,
    title: &str,
    runtime: Runtime,
) -> Vec<Finding> {
    let demand = Demand {
        vendor,
        wanted: &wanted.of_vendor(vendor),
        is_served: &|images, target| match runtime {
            Runtime::Debians => serves_in_debian(images, target),
            Runtime::Any => serves(images, target),
        },
        can_load: &|_| true,
    };
    let findings = demand.coverage(container).gaps.into_iter().map(|gap| {
        let finding = Code::MissingDeviceCode.on(&gap.path, describe(&gap, title));
        Finding {
            subjects: gap.inner_paths,
            ..finding
        }
    });
    findings.collect()
}

/// `unread-device-code`, for a container that has no code of `vendor` that was read.
pub fn unread(container: &Container, vendor: Vendor, title: &str) -> Option<Finding> {
    let may_be_it = |file: &&Member| file.code.has_unread(vendor) || file.code.is_unopened();
    let files = Vec::from_iter(container.files().filter(may_be_it));
    let reason = &files.first()?.code.unread.as_ref()?.reason;
    let message = format!(
        "all that may be {vendor} device code in it is unread ({reason}), \
         so it was not checked against {title}; \
         check it by other means, and override this"
    );
    let subjects = files.iter().map(|file| file.inner_path.clone()).collect();
    Some(Finding {
        subjects,
        ..Code::UnreadDeviceCode.on(&container.path, message)
    })
}

/// `narrower-dependency`, for a package with code of its own.
pub fn narrower(
    set: &PackageSet,
    id: usize,
    declared: &TargetList,
    place: &Place,
) -> Result<Option<Finding>> {
    let found = set.declaring_dependencies(id)?.exceeded_by(declared);
    Ok(found.map(|(library, targets)| {
        let (name, library) = (set.name(id), set.name(library));
        let message = format!(
            "{name} declares {targets}, for which its dependency {library} has no code; \
             use --reduce, unless that library is optional there"
        );
        Code::NarrowerDependency.at(place.clone(), message)
    }))
}

/// `undeclared-device-code`, for code that runs on none of the `allowed` targets.
pub fn undeclared(
    container: &Container,
    vendor: Vendor,
    allowed: &TargetList,
    title: &str,
) -> Vec<Finding> {
    let is_extra = |image: &&Image| !allowed.iter().any(|target| image.runs_on(target));
    let findings = container.files().filter_map(|file| {
        let extra: TargetList = file
            .code
            .images()
            .filter(is_extra)
            .map(Image::target)
            .cloned()
            .collect();
        let extra = extra.of_vendor(vendor).sorted();
        let message =
            format!("has code for {extra}, which {title} lacks; {PASS_THE_LIST}, or --add it");
        let finding = Code::UndeclaredDeviceCode.on(&file.path, message);
        (!extra.is_empty()).then(|| finding.about(&file.inner_path))
    });
    findings.collect()
}

/// Both checks, for a package that should have been built for exactly these targets.
pub fn against(
    container: &Container,
    vendor: Vendor,
    targets: &TargetList,
    title: &str,
) -> Vec<Finding> {
    let mut findings = missing(container, vendor, targets, title, Runtime::Debians);
    findings.extend(undeclared(container, vendor, targets, title));
    findings
}

fn describe(gap: &Gap, title: &str) -> String {
    let held = match &gap.held[..] {
        [] => "it has no code at all".to_owned(),
        held => format!("it has code for {}", some_words(held)),
    };
    match &gap.fault {
        Fault::Bundles { short, all } => match &short[..] {
            [(missing, count)] if count == all => {
                format!("lacks {missing}, which {title} has ({held}); {PASS_THE_LIST}")
            }
            [(missing, count)] => format!(
                "lacks {missing} in {count} of {all} bundles, \
                 but each must serve {title} ({held}); {PASS_THE_LIST}"
            ),
            _ => {
                let parts = short
                    .iter()
                    .map(|(missing, count)| format!("{missing} is absent from {count}"));
                format!(
                    "its {all} bundles differ: {}, but each must serve {title}; {PASS_THE_LIST}",
                    some_of(&parts.collect::<Vec<_>>())
                )
            }
        },
        Fault::Misnamed { named } => {
            let named = some_words(&Vec::from_iter(named));
            format!(
                "some or all of its bundles lack {named}, which its path names ({held}); \
                 build it for that GPU"
            )
        }
        Fault::Set {
            missing,
            entry_files,
            flaws,
        } => {
            let mut lacking = Vec::new();
            if !missing.is_empty() {
                lacking.push(missing.to_string());
            }
            lacking.extend(
                entry_files
                    .iter()
                    .map(|(prefix, targets)| format!("{prefix}* for {targets}")),
            );
            let mut faults = Vec::new();
            if !lacking.is_empty() {
                faults.push(format!(
                    "lacks {} among its per-GPU files, which must serve {title} ({held})",
                    lacking.join(" and ")
                ));
            }
            if let Some(flaw) = flaws.keys().next() {
                let gpus: TargetList = flaws.values().flatten().cloned().collect();
                faults.push(describe_flaw(flaw, flaws.len() - 1, &Vec::from_iter(&gpus)));
            }
            format!("{}; {INSTALL_THEM}", join(faults, ", and "))
        }
        Fault::Kernels { missing } => {
            let gpus = match gap.held.is_empty() {
                true => String::new(),
                false => format!(" for {}", some_targets(missing)),
            };
            format!(
                "loads Tensile's kernels, and there are none{gpus} in what was checked; \
                 install its library/ folder, or name the package that has it"
            )
        }
        Fault::Libraries { absent, .. } => {
            format!(
                "lacks {}, which the folders for other GPUs have; {INSTALL_THEM}",
                some_of(absent)
            )
        }
    }
}

/// Tensile's names are long, so only the first is given.
fn describe_flaw(flaw: &Flaw, others: usize, gpus: &[&Target]) -> String {
    let first = match flaw {
        Flaw::Absent(name) => {
            format!("an index needs {name}, which is absent or is not for that GPU")
        }
        Flaw::Damaged(name, problem) => format!("{name} {problem}"),
        Flaw::Foreign(name) => format!("{name} names another GPU's files"),
        Flaw::NoIndex => "there is TensileLibrary_* code and no index".to_owned(),
    };
    let more = if others > 0 {
        format!(" (and {others} more such)")
    } else {
        String::new()
    };
    format!("cannot be loaded for {}: {first}{more}", some_words(gpus))
}
