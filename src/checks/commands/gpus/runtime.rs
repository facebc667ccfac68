//! Which releases of HIP may load the given files, and which code Debian's builds of those releases
//! refuse.

use std::collections::BTreeSet;

use crate::checks::container::Member;
use crate::debian::package::Package;
use crate::debian::relation::name_in;
use crate::targets::Target;

/// The releases of HIP in trixie, sid and experimental. tests/chroots/hip-runtime measures them.
const RELEASES: [&str; 3] = ["5.7", "6.4", "7.2"];

/// The release that falls back to the code of a related processor, and that cannot read compressed
/// bundles.
pub const OLDEST_HIP: &str = RELEASES[0];

#[derive(Debug, Default)]
pub struct Runtimes {
    /// The releases that the given binary packages depend on. These releases decide the verdict.
    pub from_depends: Vec<&'static str>,
    /// The major releases of libamdhip64 that the files link. These only add a remark or a doubt,
    /// because a build other than Debian's may accept more code.
    linked: BTreeSet<u16>,
}

impl Runtimes {
    pub fn new<'a>(packages: &[Package], files: impl Iterator<Item = &'a Member>) -> Self {
        let names =
            BTreeSet::from_iter(packages.iter().flat_map(Package::dependencies).map(name_in));
        // libamdhip64-5 is the package of HIP 5.
        let is_needed = |release: &&str| names.contains(&*format!("libamdhip64-{}", &release[..1]));
        Self {
            from_depends: RELEASES.into_iter().filter(is_needed).collect(),
            linked: files.filter_map(|file| file.code.hip_runtime).collect(),
        }
    }

    /// True if the dependencies or the linked libraries show which release the code is for.
    pub fn is_known(&self) -> bool {
        !self.from_depends.is_empty() || self.linked.len() == 1
    }

    /// Returns the releases that might load the code.
    pub fn possible(&self) -> Vec<&'static str> {
        let is_linked = |release: &str| {
            self.linked
                .iter()
                .any(|major| release.starts_with(&format!("{major}.")))
        };
        let is_possible = |release: &&str| match self.from_depends.is_empty() {
            true => self.linked.is_empty() || is_linked(release),
            false => self.from_depends.contains(release),
        };
        RELEASES.into_iter().filter(is_possible).collect()
    }
}

/// True if data/hip-refusals.tsv says that `release` refuses to load `code` for `gpu`.
pub fn refuses(release: &str, code: &Target, gpu: &Target) -> bool {
    let rows = include_str!("../../../../data/hip-refusals.tsv").lines();
    let mut rows = rows.filter_map(|row| row.strip_suffix(release)?.trim_end().split_once('\t'));
    rows.any(|(codes, gpus)| {
        let is_code =
            codes == "any" || codes == code.processor() || codes == "generic" && code.is_generic();
        is_code
            && gpus
                .split(',')
                .any(|name| name == "any" || name == gpu.processor())
    })
}
