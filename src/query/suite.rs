//! Decides which suite's list applies. Every command uses this module. The numbered rules are those
//! of rocm-target-archs(1), under "Which suite".

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::base_list::BaseList;
use super::distribution::Distributions;
use crate::debian::changelog::{self, Suite};
use crate::debian::{Control, OsRelease};
use crate::diagnostic::{Error, Notes, Result, join, quote};
use crate::input::{is_absent, open_regular};

/// The suites to which Debian uploads the source packages that its derivatives build unchanged.
const DEBIANS_UPLOADS: [&str; 4] = ["unstable", "sid", "experimental", "rc-buggy"];

const DIST: &str = "--dist";

/// The mode bit of a directory that many users share, such as the one for temporary files.
const STICKY: u32 = 0o1000;

/// Rules 1 and 2: returns the suite of `--dist`, or else that of the nearest changelog. `None`
/// means that the running system's suite applies.
pub fn named(dist: Option<&String>, directory: &Path) -> Result<Option<Suite>> {
    if let Some(name) = dist
        && !changelog::is_unreleased(name)
    {
        return Ok(Some(Suite::new(name, DIST)));
    }
    let path = tree_around(directory).join(changelog::PATH);
    if is_absent(&path) {
        return Ok(dist.map(|_| Suite::new("unstable", DIST)));
    }
    let file = open_regular(&path).map_err(|e| Error::at(path.display(), e))?;
    changelog::suite_in(&path.display().to_string(), file).map(Some)
}

/// Reads the debian/control of the source tree that contains `directory`, if that file exists.
pub fn control_around(directory: &Path) -> Result<Option<Control>> {
    let path = tree_around(directory).join("debian/control");
    (!is_absent(&path))
        .then(|| Control::read_source(&path))
        .transpose()
}

/// Returns the nearest directory at or above `directory` that has a debian/changelog. If there is
/// none, returns `directory`.
fn tree_around(directory: &Path) -> PathBuf {
    if !is_absent(&directory.join(changelog::PATH)) {
        return directory.to_owned();
    }
    let real = Path::new(".").join(directory).canonicalize();
    let depth = real.map_or(0, |real| real.ancestors().count() - 1);
    // A directory that we may not enter, such as /home/debian, is not part of our tree.
    (1..=depth)
        .map(|levels| directory.join("../".repeat(levels)))
        .filter(|above| above.metadata().is_ok_and(|it| it.mode() & STICKY == 0))
        .find(|above| above.join(changelog::PATH).symlink_metadata().is_ok())
        .unwrap_or(directory.to_owned())
}

/// Returns the list for a build on this system. Rule 5: a derivative builds Debian's uploads
/// unchanged, but for its own list. The same goes for UNRELEASED, which `dch -r` there replaces
/// with the derivative's own suite.
pub fn list_for_build(
    lists: &Distributions,
    suite: Option<&Suite>,
    notes: &mut Notes,
) -> Result<BaseList> {
    let is_debians = |name: &str| DEBIANS_UPLOADS.contains(&&*name.to_lowercase());
    let derivatives_list = match suite {
        Some(it) if it.is_unreleased || it.origin != DIST && is_debians(&it.name) => {
            of_derivative(lists)?
        }
        _ => None,
    };
    let mut list = derivatives_list.map_or_else(|| list_for(lists, suite, notes), Ok)?;
    if suite.is_some_and(|it| it.is_unreleased) {
        list.origin += ", because the changelog says UNRELEASED";
    }
    Ok(list)
}

/// Returns the list of a suite without rule 5, so that the result is the same on a derivative as on
/// Debian.
pub fn list_for(
    lists: &Distributions,
    suite: Option<&Suite>,
    notes: &mut Notes,
) -> Result<BaseList> {
    let Some(Suite { name, origin, .. }) = suite else {
        return of_system(lists, &OsRelease::read(&lists.os_release)?);
    };
    if origin == DIST {
        // Rule 6: someone who types the name of a suite wants no other suite's list.
        return list_by_name(lists, name, origin)?
            .ok_or_else(|| unknown_suite(lists, name, origin));
    }
    if let Some(list) = list_by_name(lists, name, origin)? {
        return Ok(list);
    }

    // Rule 6: a misspelt name is refused. Any other name is taken for a derivative's suite or a
    // private suite.
    let system = OsRelease::read(&lists.os_release)?;
    let is_own = |codename: &String| stem(name).eq_ignore_ascii_case(stem(codename));
    let is_misspelt =
        |known: &String| is_misspelling_of(stem(name), known) || is_misspelling_of(name, known);
    if !system.codename.as_ref().is_some_and(is_own) && known_names(lists).iter().any(is_misspelt) {
        return Err(unknown_suite(lists, name, origin));
    }
    let list = of_system(lists, &system)?;
    let (name, title) = (quote(name), &list.title);
    notes.remark(format!(
        "{origin}: the suite {name} has no list, \
         so the running system's list is used, which is {title}"
    ));
    Ok(list)
}

/// Rule 3: letter case does not matter. A name such as trixie-backports stands for the suite before
/// its hyphen, unless the whole name has a list.
fn list_by_name(lists: &Distributions, name: &str, origin: &str) -> Result<Option<BaseList>> {
    let lower = name.to_lowercase();
    let stems = lower.match_indices('-').map(|(end, _)| &lower[..end]);
    let mut names = [name, &lower].into_iter().chain(stems);
    names.find_map(|name| lists.find(name, origin)).transpose()
}

/// Rule 4: returns the list of the system's codename, or else of the release that the system is
/// based on, or else of Ubuntu's or Debian's development suite.
fn of_system(lists: &Distributions, system: &OsRelease) -> Result<BaseList> {
    let origin = "os-release";
    for name in system.codename.iter().chain(&system.base_codenames) {
        if let Some(list) = list_by_name(lists, name, origin)? {
            return Ok(list);
        }
    }
    let name = match system.is_like_ubuntu {
        true => "ubuntu-devel",
        false => "sid",
    };
    list_by_name(lists, name, origin)?.ok_or_else(|| unknown_suite(lists, name, origin))
}

/// Returns the system's list if the system is a derivative in the sense of rule 5. Ubuntu and the
/// systems based on it are such derivatives. So is any other system but Debian that has a list
/// under its own codename.
pub fn of_derivative(lists: &Distributions) -> Result<Option<BaseList>> {
    let system = OsRelease::read(&lists.os_release)?;
    match &system.codename {
        _ if system.is_like_ubuntu => of_system(lists, &system).map(Some),
        Some(codename) if !system.is_debian => list_by_name(lists, codename, "os-release"),
        _ => Ok(None),
    }
}

/// Returns the part of `name` before its first hyphen.
fn stem(name: &str) -> &str {
    name.split('-').next().unwrap_or(name)
}

fn known_names(lists: &Distributions) -> Vec<String> {
    let mut names = lists.names();
    names.push(changelog::UNRELEASED.to_owned());
    names
}

fn distance(name: &str, known: &str) -> usize {
    strsim::osa_distance(&name.to_lowercase(), &known.to_lowercase())
}

/// True if `name` is probably a misspelling of `known`. Short words resemble each other by chance,
/// so they must start with the same letter: local is a common private suite, and not a misspelling
/// of focal.
fn is_misspelling_of(name: &str, known: &str) -> bool {
    match (distance(name, known), known.len()) {
        (1, ..6) => name.to_lowercase().chars().next() == known.chars().next(),
        (1, _) | (2, 8..) => true,
        _ => false,
    }
}

fn unknown_suite(lists: &Distributions, name: &str, origin: &str) -> Error {
    let mut names = known_names(lists);
    names.sort_by_cached_key(|known| distance(name, known).min(distance(stem(name), known)));
    names.truncate(3);
    let place = lists.directory.as_ref();
    let place = place.map_or(String::new(), |directory| {
        format!(" in {}", directory.display())
    });
    let problem = format!(
        "the suite {} has no list{place}, and the nearest names are {}; \
         correct the name, or set ROCM_TARGET_LST to a list file",
        quote(name),
        join(names, ", ")
    );
    Error::at(origin, problem)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TRIXIE: &str = "ID=debian\nVERSION_CODENAME=\"trixie\"\n";
    const UBUNTU: &str = "ID=ubuntu\nVERSION_CODENAME=resolute\n";
    const MINT: &str = "ID=linuxmint\nID_LIKE=\"ubuntu debian\"\n\
                        VERSION_CODENAME=alma\nUBUNTU_CODENAME=resolute\n";

    /// No option can replace os-release, so the rules that depend on that file are tested here.
    /// tests/system/suites tests them on the program.
    #[test]
    fn the_system_decides_where_the_changelog_does_not() {
        let directory = tempfile::tempdir().unwrap();
        let path = |name| directory.path().join(name);
        for name in [
            "sid",
            "trixie",
            "experimental",
            "resolute",
            "stonking",
            "crimson",
        ] {
            std::fs::write(path(name), "gfx900").unwrap();
        }
        let lists = Distributions {
            os_release: vec![path("missing"), path("os-release")],
            directory: Some(path("")),
            search_path: Vec::new(),
        };
        for (system, changelog, expected) in [
            (TRIXIE, None, "trixie"),
            (TRIXIE, Some("experimental"), "experimental"),
            (TRIXIE, Some("local"), "trixie"),
            (UBUNTU, Some("sid"), "resolute"),
            (UBUNTU, Some("trixie"), "trixie"),
            (MINT, Some("unstable"), "resolute"),
            ("ID=ubuntu\nVERSION_CODENAME=future", None, "ubuntu-devel"),
            (
                "ID=pureos\nVERSION_CODENAME=crimson",
                Some("rc-buggy"),
                "crimson",
            ),
            ("ID=lmde\nDEBIAN_CODENAME=trixie", None, "trixie"),
            (
                "ID=lmde\nDEBIAN_CODENAME=trixie",
                Some("unstable"),
                "unstable",
            ),
            ("ID=a\nVERSION_CODENAME=trixi", Some("trixi-updates"), "sid"),
            ("ID=fedora\nVERSION_CODENAME=\"\"", None, "sid"),
        ] {
            std::fs::write(path("os-release"), system).unwrap();
            let suite = changelog.map(|name| Suite::new(name, changelog::PATH));
            let list = list_for_build(&lists, suite.as_ref(), &mut Notes::default()).unwrap();
            assert_eq!(list.title, format!("{expected}'s list"), "{system}");
        }
    }
}
