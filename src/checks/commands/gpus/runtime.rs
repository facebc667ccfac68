//! The releases of HIP that some code may meet, and what Debian's builds of them refuse to load.

use std::collections::BTreeSet;

use crate::checks::container::Member;
use crate::debian::package::Package;
use crate::debian::relation::name_in;
use crate::targets::Target;

/// Those of trixie, sid and experimental, which have been measured.
const RELEASES: [&str; 3] = ["5.7", "6.4", "7.2"];

/// The release that loads a relative's code unasked, and cannot read a compressed bundle.
pub const OLDEST_HIP: &str = RELEASES[0];

#[derive(Debug, Default)]
pub struct Runtimes {
    /// The releases that its packages depend on. These decide the verdict.
    pub from_depends: Vec<&'static str>,
    /// The major releases that its files link. Another build than Debian's may load more.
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

    /// Whether the code names the one release that it is for.
    pub fn is_known(&self) -> bool {
        !self.from_depends.is_empty() || self.linked.len() == 1
    }

    /// The releases that the code could be used with.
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

/// Whether a release refuses `code` on `gpu`, which LLVM's rules would let it run.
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
