//! The findings on device code, against the targets that it should have been built for.

use crate::checks::container::Member;
use crate::checks::lint::finding::{Code, Finding};
use crate::checks::messages::all_targets;
use crate::checks::targets::{Image, serves, serves_in_debian};
use crate::checks::verify::{BuiltFiles, Fault, Flaw, Gap, PackageSet, Requirement, code_targets};
use crate::diagnostic::{Place, first_few, join, some_of};
use crate::query::gpu_libraries::{GpuLibraries, GpuLibrary};
use crate::targets::{Target, TargetList, Vendor};

const PASS_THE_LIST: &str = "pass the list to every compilation of GPU code";
const INSTALL_THEM: &str = "build and install the files for every target";

/// Under which runtime the code will run.
#[derive(Clone, Copy)]
pub enum Runtime {
    Debians,
    Any,
}

/// `missing-device-code`. `title` is what a sentence calls the `wanted` targets.
pub fn missing(
    container: &BuiltFiles,
    vendor: Vendor,
    wanted: &TargetList,
    title: &str,
    runtime: Runtime,
) -> Vec<Finding> {
    let requirement = Requirement {
        vendor,
        wanted: &wanted.of_vendor(vendor),
        is_served: &|images, target| match runtime {
            Runtime::Debians => serves_in_debian(images, target),
            Runtime::Any => serves(images, target),
        },
        can_load: &|_| true,
        is_of_each_package: true,
    };
    let findings = requirement.coverage(container).gaps.into_iter().map(|gap| {
        let finding = Code::MissingDeviceCode.on(&gap.path, describe(&gap, title));
        Finding {
            subjects: gap.inner_paths,
            ..finding
        }
    });
    findings.collect()
}

/// Gives `unread-device-code` if a package may have AMD GPU code, and none of that code could be examined.
pub fn none_examined(package: &BuiltFiles) -> Option<Finding> {
    let has_unread = package
        .files()
        .any(|file| file.code.has_unread(Vendor::Amd));
    if has_unread && code_targets(package).targets.is_empty() {
        unread(package, Vendor::Amd)
    } else {
        None
    }
}

/// Gives `unread-device-code`, for a container in which no GPU code of `vendor` was examined.
pub fn unread(container: &BuiltFiles, vendor: Vendor) -> Option<Finding> {
    let may_be_it = |file: &&Member| file.code.has_unread(vendor) || file.code.is_unopened();
    let files = Vec::from_iter(container.files().filter(may_be_it));
    let reason = &files.first()?.code.unread.as_ref()?.reason;
    let message = format!(
        "no {vendor} GPU code here could be examined ({reason}); \
         check the targets by other means, and then put unread-device-code in debian/rocm-overrides"
    );
    let subjects = files.iter().map(|file| file.inner_path.clone()).collect();
    Some(Finding {
        subjects,
        ..Code::UnreadDeviceCode.on(&container.path, message)
    })
}

/// Gives `narrower-dependency`, for a package that is no wrapper.
pub fn narrower(
    set: &PackageSet,
    id: usize,
    libraries: &GpuLibraries,
    declared: &TargetList,
    place: &Place,
) -> Option<Finding> {
    let package = set.package(id);
    // A package for one GPU may depend on its library, which depends on the packages for the other GPUs.
    let is_flavour = |library: &GpuLibrary| {
        set.package(library.id).has_same_source(package) && !library.shares_a_gpu_with(declared)
    };
    let (library, targets) = libraries
        .lacking(declared)
        .find(|(it, _)| !is_flavour(it))?;
    let (name, library) = (package.name(), library.name);
    let message = format!(
        "{name} declares {targets}, for which its dependency {library} has no GPU code; \
         build with --reduce, unless {name} works without that dependency on those GPUs"
    );
    Some(Code::NarrowerDependency.at(place.clone(), message))
}

/// `undeclared-device-code`, for code that runs on none of the `allowed` targets.
pub fn undeclared(
    container: &BuiltFiles,
    vendor: Vendor,
    allowed: &TargetList,
    title: &str,
) -> Vec<Finding> {
    let is_extra = |image: &&Image| !allowed.iter().any(|target| image.runs_on(target));
    let findings = container.files().filter_map(|file| {
        let extra = Image::targets(vendor, file.code.images().filter(is_extra));
        let message = format!(
            "has code for {}, which {title} lacks; {PASS_THE_LIST}, or name the target with --add",
            all_targets(&extra)
        );
        let finding = Code::UndeclaredDeviceCode.on(&file.path, message);
        (!extra.is_empty()).then(|| finding.about(&file.inner_path))
    });
    findings.collect()
}

/// Both checks, for a package that should have been built for exactly these targets.
pub fn against(
    container: &BuiltFiles,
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
        held => format!("it has code for {}", all_targets(held)),
    };
    match &gap.fault {
        Fault::Bundles { short, all } => match &short[..] {
            [(missing, count)] if count == all => {
                format!(
                    "lacks {}, which {title} has ({held}); {PASS_THE_LIST}",
                    all_targets(missing)
                )
            }
            [(missing, count)] => format!(
                "lacks {} in {count} of {all} bundles (one for each source file), \
                 though {title} has that; {PASS_THE_LIST}",
                all_targets(missing)
            ),
            _ => {
                let parts = short
                    .iter()
                    .map(|(missing, count)| format!("{} in {count}", all_targets(missing)));
                format!(
                    "lacks {} of its {all} bundles, though {title} has them; {PASS_THE_LIST}",
                    first_few(&Vec::from_iter(parts), 2, ", ")
                )
            }
        },
        Fault::Misnamed { named } => {
            let named = all_targets(named);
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
                lacking.push(all_targets(missing));
            }
            lacking.extend(
                entry_files
                    .iter()
                    .map(|(prefix, targets)| format!("{prefix}* for {}", all_targets(targets))),
            );
            let mut faults = Vec::new();
            if !lacking.is_empty() {
                faults.push(format!(
                    "lacks {} among its per-GPU files, for {title} ({held})",
                    lacking.join(" and ")
                ));
            }
            if let Some(flaw) = flaws.keys().next() {
                let gpus: TargetList = flaws.values().flatten().cloned().collect();
                faults.push(describe_flaw(flaw, flaws.len() - 1, &Vec::from_iter(&gpus)));
            }
            format!("{}; {INSTALL_THEM}", join(faults, ", and "))
        }
        Fault::Kernels { place } => format!(
            "this library loads Tensile's kernels from {place} beside it, and finds none; \
             install them there, in its package or in one that it depends on"
        ),
        Fault::NoLibrary => "this link leads to no library; install the library with it".to_owned(),
        Fault::Libraries { absent, .. } => {
            format!(
                "lacks {}, which the directories for other GPUs have; {INSTALL_THEM}",
                some_of(absent)
            )
        }
    }
}

/// Tensile's names are long, so only the first is given.
fn describe_flaw(flaw: &Flaw, others: usize, gpus: &[&Target]) -> String {
    let first = match flaw {
        Flaw::Absent(name) => {
            format!("a catalog needs {name}, which is absent or is not for that GPU")
        }
        Flaw::Damaged(name, problem) => format!("{name} {problem}"),
        Flaw::Foreign(name) => format!("{name} names another GPU's files"),
        Flaw::Misplaced(name) if name.is_empty() => {
            "its files are in a subdirectory that the library does not open".to_owned()
        }
        Flaw::Misplaced(name) => format!("the library opens {name} alone, which lacks its files"),
        Flaw::NoCatalog => "there is no catalog".to_owned(),
        Flaw::NoMapping(name) => format!("its library needs {name}, which is absent or damaged"),
    };
    let more = if others > 0 {
        format!(" (and {others} more such)")
    } else {
        String::new()
    };
    format!("cannot be loaded for {}: {first}{more}", all_targets(gpus))
}
