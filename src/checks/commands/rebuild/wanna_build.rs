//! Prints the plan as requests for wanna-build, Debian's build queue. An `nmu` line schedules a binNMU, and
//! a `dw` line makes the binNMU wait for the rebuilds of its libraries.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::archive::{Archive, BuildEnvironment};
use super::plan::Plan;
use super::step::SourcePlan;
use crate::checks::debian::names;
use crate::checks::debian::package::check_names;
use crate::diagnostic::{Error, Notes, Result, join, quote};

pub fn wanna_build(
    plan: &Plan,
    archive: &Archive,
    distribution: &str,
    notes: &mut Notes,
) -> Result<String> {
    let suite = if matches!(distribution, "sid" | "unreleased") {
        "unstable"
    } else {
        distribution
    };
    if !names::is_package_name(suite) {
        return Err(Error::Invalid(format!(
            "{} is not the name of a suite; give one with --dist",
            quote(suite)
        )));
    }
    let levels: HashMap<&str, Option<usize>> = plan
        .rebuilds()
        .map(|step| (step.source.as_str(), step.level))
        .collect();
    let (mut lines, mut without_list) = (Vec::new(), Vec::new());
    for step in plan.rebuilds() {
        let mut builds: Vec<(&String, &BuildEnvironment)> =
            archive.sources[step.index].builds.iter().collect();
        builds.retain(|(architecture, _)| *architecture != "all");
        if builds.is_empty()
            || step
                .changing
                .iter()
                .any(|id| archive.packages.all[*id].is_architecture_independent())
        {
            notes.warn(format!(
                "{} needs a source upload, because a binNMU does not rebuild \
                 its Architecture: all packages",
                step.source
            ));
        }
        if builds.is_empty() {
            continue;
        }
        let request = |verb: &str, architectures: &str, message: &str| {
            format!(
                "{verb} {}_{} . {architectures} . {suite} . -m \"{message}\"",
                step.source, step.version
            )
        };
        // Multi-Arch: same packages need one version on every architecture, GPU code or not.
        let nmu = request("nmu", "ANY", &changelog_message(step));
        if let Some(list) = list_dependency(archive, step)? {
            lines.push(format!("{nmu} --extra-depends \"{list}\""));
        } else {
            lines.push(nmu);
            without_list.push(&step.source);
        }

        // The libraries exist only on some architectures. A `dw` line for ANY would make the other
        // architectures wait for ever.
        let is_earlier = |source: &str| levels.get(source).is_some_and(|level| *level < step.level);
        let mut by_wait: IndexMap<String, Vec<&String>> = IndexMap::new();
        for (architecture, build) in builds {
            let for_libraries = library_dependencies(archive, build, is_earlier);
            if !for_libraries.is_empty() {
                by_wait.entry(for_libraries).or_default().push(architecture);
            }
        }
        lines.extend(
            by_wait
                .iter()
                .map(|(wait, architectures)| request("dw", &join(architectures, " "), wait)),
        );
    }
    if !without_list.is_empty() {
        notes.warn(format!(
            "some requests have no --extra-depends ({}), so a builder could still use \
             the old list; give the Packages index that has pkg-rocm-tools",
            join(without_list, ", ")
        ));
    }
    Ok(lines.join("\n"))
}

/// Returns the value of `--extra-depends`: the package that contains the list, at its current version.
/// Returns `None` if the indices lack that package.
///
/// Without this dependency, a builder whose mirror is late would rebuild with the old list. A `dw` line
/// would not prevent that, because its wait ends as soon as the archive has the version.
fn list_dependency(archive: &Archive, step: &SourcePlan) -> Result<Option<String>> {
    let Some(package) = archive.list_package(&archive.sources[step.index]) else {
        return Ok(None);
    };
    check_names(package)?;
    Ok(Some(format!(
        "{} (>= {})",
        package.name(),
        package.version()
    )))
}

/// Returns the text for the binNMU's changelog entry.
fn changelog_message(step: &SourcePlan) -> String {
    let parts = [("add", &step.adds), ("drop", &step.drops)]
        .into_iter()
        .filter(|(_, targets)| !targets.is_empty());
    format!(
        "Rebuild to {}",
        join(
            parts.map(|(verb, targets)| format!("{verb} GPU targets {targets}")),
            " and "
        )
    )
}

/// Returns the dependencies for a `dw` line. Each source package of an earlier level gets one: the nearest
/// of its binary packages in `build`, at the version that its binNMU will have.
fn library_dependencies(
    archive: &Archive,
    build: &BuildEnvironment,
    is_earlier: impl Fn(&str) -> bool,
) -> String {
    let mut nearest = IndexMap::new();
    for package in build.all.iter().map(|id| &archive.packages.all[*id]) {
        if is_earlier(package.source_name()) && !package.is_architecture_independent() {
            nearest.entry(package.source_name()).or_insert(package);
        }
    }
    nearest.sort_keys();
    join(
        nearest.values().map(|package| {
            format!(
                "{} (>= {})",
                package.name(),
                names::after_binnmu(package.version())
            )
        }),
        ", ",
    )
}
