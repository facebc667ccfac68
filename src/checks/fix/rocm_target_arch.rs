//! How the targets change when the make fragment replaces rocm-target-arch, the program of
//! pkg-rocm-tools. `tests/archive/fix` tests these claims against that program.

use std::path::Path;

use super::plan::losses_and_gains;
use crate::checks::lint::source::Tree;
use crate::checks::rules::Rules;
use crate::debian::changelog;
use crate::diagnostic::{Notes, quote};
use crate::input::open_regular;
use crate::query::base_list::BaseList;
use crate::query::fragment_call::OPTIONS;
use crate::query::{Distributions, Options};

/// The suites for which pkg-rocm-tools 0.9.8 has a list. For any other text in debian/changelog, such as
/// bookworm, trixie-backports or UNRELEASED, rocm-target-arch prints sid's list.
const SUITES_WITH_LIST: [&str; 11] = [
    "experimental",
    "forky",
    "puffin",
    "quokka",
    "resolute",
    "sid",
    "stonking",
    "testing",
    "trixie",
    "ubuntu-devel",
    "unstable",
];

/// Warns if `rules` calls rocm-target-arch, and the make fragment will give other targets than that call.
pub fn warn_of_changes(
    tree: &Tree,
    rules: &Rules,
    suite_list: &BaseList,
    distributions: &Distributions,
    notes: &mut Notes,
) {
    let Some((_, call)) = rules.calls().find(|(_, call)| call.is_rocm_target_arch) else {
        return;
    };
    // Both programs print ROCM_TARGET_ARCH_FIXED if debian/rules sets it.
    let is_fixed = |it: &Option<Options>| it.as_ref().is_some_and(|it| it.targets.is_some());
    if rules.requested_options().iter().all(is_fixed) {
        return;
    }
    let name = &rules.name;
    if let Some(suite) = suite_as_written(&tree.path)
        && !has_list_for(&suite, distributions)
        && let Some(Ok(sid)) = distributions.find("sid", "rocm-target-arch")
        && let Some(change) = losses_and_gains(&sid.targets, &suite_list.targets)
    {
        notes.warn(format!(
            "{name}: the conversion makes the build {change}, because rocm-target-arch takes \
             sid's list for {}, and rocm-target-archs takes {}; \
             to keep the old targets, add --dist sid to {OPTIONS}",
            quote(&suite),
            suite_list.title
        ));
    }
    if matches!(&call.options, Some(Ok(options)) if options.filters.reduce) {
        notes.warn(format!(
            "{name}: the conversion may change the targets, because 'rocm-target-archs --reduce' \
             reads more build dependencies than 'rocm-target-arch --reduce'; \
             install the build dependencies, and compare what the two commands print"
        ));
    }
}

/// Returns what `dpkg-parsechangelog -S Distribution` prints, which is all that rocm-target-arch reads.
fn suite_as_written(tree: &Path) -> Option<String> {
    let file = open_regular(&tree.join(changelog::PATH)).ok()?;
    Some(changelog::top_heading(changelog::PATH, file).ok()?.suites)
}

/// True if pkg-rocm-tools has a list with exactly this name. An installed version may have new ones.
fn has_list_for(suite: &str, distributions: &Distributions) -> bool {
    SUITES_WITH_LIST.contains(&suite) || distributions.pkg_rocm_tools_list(suite).is_some()
}
