//! Compares GPU code with the targets that the code should have been built for, and words the
//! findings. dh_rocm prints the same findings when it stops a build.

use indexmap::IndexMap;

use crate::checks::container::Member;
use crate::checks::lint::finding::{Code, Finding};
use crate::checks::messages::all_targets;
use crate::checks::targets::{Image, features, serves, serves_in_debian};
use crate::checks::verify::{
    BuiltFiles, Fault, Flaw, Gap, LAZY_CATALOG, MissingTargets, PackageSet, Requirement,
    code_targets,
};
use crate::diagnostic::{Place, join};
use crate::query::gpu_libraries::{GpuLibraries, GpuLibrary};
use crate::targets::{Target, TargetList, Vendor};

const PASS_THE_LIST: &str = "pass the list to every compilation of GPU code";
const INSTALL_EVERY_FILE: &str = "build and install the files for every target";

/// The runtime that will load the GPU code. Debian's HIP runtime cannot translate SPIR-V.
#[derive(Clone, Copy)]
pub enum Runtime {
    Debians,
    Any,
}

/// Gives `missing-device-code` for each file or directory that does not serve the `wanted` targets.
/// `title` is what a message calls those targets, such as "sid's list".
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
    let may_have_code = |file: &&Member| file.code.has_unread(vendor) || file.code.is_unopened();
    let files = Vec::from_iter(container.files().filter(may_have_code));
    let reason = &files.first()?.code.unread.as_ref()?.reason;
    let message = format!(
        "there may be {vendor} GPU code here, but none of it was examined ({reason}); \
         check the targets by other means, and then put unread-device-code in debian/rocm-overrides"
    );
    let subjects = files.iter().map(|file| file.inner_path.clone()).collect();
    Some(Finding {
        subjects,
        ..Code::UnreadDeviceCode.on(&container.path, message)
    })
}

/// Gives `narrower-dependency` if a package that is not a wrapper declares a target that one of its
/// GPU libraries lacks.
pub fn narrower(
    set: &PackageSet,
    id: usize,
    libraries: &GpuLibraries,
    declared: &TargetList,
    place: &Place,
) -> Option<Finding> {
    let package = set.package(id);
    // A package with one GPU's kernels may depend on its library, which in turn depends on the
    // packages for the other GPUs. Those packages are not narrower dependencies.
    let is_for_other_gpus = |library: &GpuLibrary| {
        set.package(library.id).has_same_source(package) && !library.shares_a_gpu_with(declared)
    };
    let (library, targets) = libraries
        .lacking(declared)
        .find(|(it, _)| !is_for_other_gpus(it))?;
    // --reduce reads only the targets fields of the build dependencies.
    let dependency = set.package(library.id);
    let option = if dependency.declares_targets() && !dependency.has_same_source(package) {
        "--reduce".to_owned()
    } else {
        format!("--exclude {}", join(&targets, ","))
    };
    let (name, library) = (package.name(), library.name);
    let message = format!(
        "{name} declares {targets}, for which its dependency {library} has no GPU code; \
         build with {option}, unless {name} works without that dependency on those GPUs"
    );
    Some(Code::NarrowerDependency.at(place.clone(), message))
}

/// Gives `undeclared-device-code` for each file with code that runs on none of the `allowed`
/// targets.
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
            "has GPU code for {}, which {title} does not have; \
             {PASS_THE_LIST}, or extend the list with --add",
            all_targets(&extra)
        );
        let finding = Code::UndeclaredDeviceCode.on(&file.path, message);
        (!extra.is_empty()).then(|| finding.about(&file.inner_path))
    });
    findings.collect()
}

/// Runs `missing` and `undeclared`, for a package that should have been built for exactly
/// `targets`.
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

/// Returns a clause such as "its gfx90a code needs xnack on", if a target is missing only because the
/// code requires a feature. `owner` is the first word of the clause.
pub fn needed_features(missing: &MissingTargets, owner: &str) -> Option<String> {
    let mut by_processor: IndexMap<&str, Vec<String>> = IndexMap::new();
    for code in &missing.needing_features {
        let (sramecc, xnack) = features(code);
        let states = [("sramecc", sramecc), ("xnack", xnack)].into_iter();
        let states = states.filter_map(|(name, is_on)| {
            Some(format!("{name} {}", if is_on? { "on" } else { "off" }))
        });
        let alternatives = by_processor.entry(code.processor()).or_default();
        alternatives.push(join(states, " and "));
    }
    let clauses = by_processor.iter().map(|(processor, alternatives)| {
        format!(
            "{owner} {processor} code needs {}",
            join(alternatives, ", or ")
        )
    });
    (!by_processor.is_empty()).then(|| join(clauses, ", and "))
}

/// Returns the message of a `missing-device-code` finding.
fn describe(gap: &Gap, title: &str) -> String {
    match &gap.fault {
        Fault::Bundles { short, all } => match &short[..] {
            [(missing, count)] if count == all => {
                let lacks = describe_missing(missing, title, "the file", &gap.held);
                format!("{lacks}; {PASS_THE_LIST}")
            }
            _ => format!(
                "{}; a bundle is the GPU code of one source file, and needs every target that \
                 {title} has; {PASS_THE_LIST}",
                describe_bundles(short, *all)
            ),
        },
        Fault::Misnamed { named } => format!(
            "lacks {named} in some or all of its bundles, although the path says that the file is \
             for {named}; the file has GPU code for {}; build the whole file for {named}",
            all_targets(&gap.held)
        ),
        Fault::Set {
            missing,
            entry_files,
            flaws,
        } => {
            let mut faults = Vec::new();
            if !missing.targets.is_empty() {
                let subject = "this set of per-GPU files";
                faults.push(describe_missing(missing, title, subject, &gap.held));
            }
            for (prefix, targets) in entry_files {
                faults.push(format!("lacks {prefix}* for {targets}, which {title} has"));
            }
            faults.extend(describe_flaws(flaws));
            format!("{}; {INSTALL_EVERY_FILE}", join(faults, "; "))
        }
        Fault::Kernels { place } => format!(
            "this library loads its GPU code from {place}, relative to the library's directory, \
             but there are no kernels there; install the kernels there, \
             in the library's package or in a package that it depends on"
        ),
        Fault::NoLibrary => {
            "this symbolic link leads to no library; install the library together with the link"
                .to_owned()
        }
        Fault::Libraries { absent, .. } => format!(
            "lacks {}, which the directories for other GPUs have; {INSTALL_EVERY_FILE}",
            join(absent, ", ")
        ),
    }
}

/// Says which targets are missing, and which GPU code `subject` has instead. Scripts search for the
/// start of this text, "lacks TARGETS".
fn describe_missing(
    missing: &MissingTargets,
    title: &str,
    subject: &str,
    code: &[Image],
) -> String {
    let targets = all_targets(&missing.targets);
    let mut text = format!("lacks {targets}, which {title} has; {subject} has ");
    if code.is_empty() {
        text += "no GPU code";
    } else {
        text += &format!("GPU code only for {}", all_targets(code));
    }
    if let Some(clause) = needed_features(missing, "its") {
        text += &format!(", and {clause}");
    }
    text
}

/// Describes a file whose `all` bundles do not all lack the same targets.
fn describe_bundles(short: &[(MissingTargets, usize)], all: usize) -> String {
    let verb = |count: usize| if count == 1 { "lacks" } else { "lack" };
    let lacks = |(missing, count): &(MissingTargets, usize)| {
        let text = format!("{} {}", verb(*count), all_targets(&missing.targets));
        match needed_features(missing, if *count == 1 { "its" } else { "their" }) {
            Some(clause) => format!("{text} ({clause})"),
            None => text,
        }
    };
    let total: usize = short.iter().map(|(_, count)| count).sum();
    if let [group] = short {
        return format!("{total} of its {all} bundles {}", lacks(group));
    }
    let groups = short
        .iter()
        .map(|group| format!("{} {}", group.1, lacks(group)));
    format!(
        "{total} of its {all} bundles lack targets: {}",
        join(groups, ", and ")
    )
}

/// Says why a kernel directory is unusable for some targets. The names of the files are long and there
/// can be hundreds, so only the first flaw is described.
fn describe_flaws(flaws: &IndexMap<Flaw, Vec<Target>>) -> Option<String> {
    let first = match flaws.keys().next()? {
        Flaw::Absent(name) => {
            format!("a catalog needs {name}, which is absent or lacks the target")
        }
        Flaw::Damaged(name, problem) => format!("{name} {problem}"),
        Flaw::Foreign(name) => format!("the catalog {name} lists another GPU's files"),
        Flaw::Misplaced(name) if name.is_empty() => {
            "the target's files are in a subdirectory that the library does not open".to_owned()
        }
        Flaw::Misplaced(name) => {
            format!(
                "the library looks only in the subdirectory {name}, but the files are elsewhere"
            )
        }
        Flaw::NoCatalog => format!("there is no catalog ({LAZY_CATALOG}*.dat)"),
        Flaw::NoMapping(name) => format!("the library needs {name}, which is absent or damaged"),
    };
    let targets: TargetList = flaws.values().flatten().cloned().collect();
    let mut text = format!("this kernel directory cannot be loaded for {targets}: {first}");
    if flaws.len() > 1 {
        text += &format!(" (the first of {} faults)", flaws.len());
    }
    Some(text)
}
