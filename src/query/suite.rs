//! Which suite's list applies. Every command asks here, and rocm-target-archs(1) has the same six
//! rules under "Which suite".

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::base_list::BaseList;
use super::distribution::Distributions;
use crate::debian::changelog::{self, Suite};
use crate::debian::{Control, OsRelease};
use crate::diagnostic::{Error, Notes, Result, join, quote};
use crate::input::{is_absent, open_regular};

/// The suites in which Debian takes the uploads that its derivatives build unchanged.
const DEBIANS_UPLOADS: [&str; 4] = ["unstable", "sid", "experimental", "rc-buggy"];

const DIST: &str = "--dist";

/// The mode bit of a directory that many users share, such as the one for temporary files.
const STICKY: u32 = 0o1000;

/// Rules 1 and 2: the name is `--dist`, else that of the nearest changelog. `None` leaves it to
/// the system.
pub fn named(dist: Option<&String>, directory: &Path) -> Result<Option<Suite>> {
    if let Some(name) = dist.filter(|name| !changelog::is_unreleased(name)) {
        return Ok(Some(Suite::new(name, DIST)));
    }
    let path = tree_around(directory).join(changelog::PATH);
    if is_absent(&path) {
        return Ok(dist.map(|_| Suite::new("unstable", DIST)));
    }
    let file = open_regular(&path).map_err(|e| Error::at(path.display(), e))?;
    changelog::suite_in(&path.display().to_string(), file).map(Some)
}

/// The debian/control of the tree that `directory` lies in, if it has one.
pub fn control_around(directory: &Path) -> Result<Option<Control>> {
    let path = tree_around(directory).join("debian/control");
    (!is_absent(&path))
        .then(|| Control::read_source(&path))
        .transpose()
}

/// The nearest directory at or above `directory` that has a debian/changelog, or else `directory`.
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

/// The list for a build on this system. Rule 5: a derivative builds Debian's uploads unchanged, for its
/// own list, and `dch -r` there writes its own suite in place of UNRELEASED.
pub fn list_for_build(
    lists: &Distributions,
    suite: Option<&Suite>,
    notes: &mut Notes,
) -> Result<BaseList> {
    let is_debians = |name: &str| DEBIANS_UPLOADS.contains(&&*name.to_lowercase());
    let systems = match suite {
        Some(it) if it.is_unreleased || it.origin != DIST && is_debians(&it.name) => {
            of_derivative(lists)?
        }
        _ => None,
    };
    let mut list = systems.map_or_else(|| list_for(lists, suite, notes), Ok)?;
    if suite.is_some_and(|it| it.is_unreleased) {
        list.origin += ", because the changelog says UNRELEASED";
    }
    Ok(list)
}

/// The list of a suite, whichever system asks for it.
pub fn list_for(
    lists: &Distributions,
    suite: Option<&Suite>,
    notes: &mut Notes,
) -> Result<BaseList> {
    let Some(Suite {
        name, origin: by, ..
    }) = suite
    else {
        return of_system(lists, &OsRelease::read(&lists.os_release)?);
    };
    if by == DIST {
        // Rule 6: whoever types a name means that one.
        return by_name(lists, name, by)?.ok_or_else(|| unknown(lists, name, by));
    }
    if let Some(list) = by_name(lists, name, by)? {
        return Ok(list);
    }

    // Rule 6: a slip is refused, and any other name is a derivative's or a private one.
    let system = OsRelease::read(&lists.os_release)?;
    let is_own = |codename: &String| stem(name).eq_ignore_ascii_case(stem(codename));
    let is_slip = |known: &String| is_slip_for(stem(name), known) || is_slip_for(name, known);
    if !system.codename.as_ref().is_some_and(is_own) && known_names(lists).iter().any(is_slip) {
        return Err(unknown(lists, name, by));
    }
    let list = of_system(lists, &system)?;
    let (name, title) = (quote(name), &list.title);
    notes.remark(format!(
        "{by}: the suite {name} has no list, so this system's applies, which is {title}"
    ));
    Ok(list)
}

/// Rule 3: letter case does not matter, and a name such as trixie-backports stands for the suite
/// before its hyphen, unless it has a list of its own.
fn by_name(lists: &Distributions, name: &str, by: &str) -> Result<Option<BaseList>> {
    let lower = name.to_lowercase();
    let stems = lower.match_indices('-').map(|(end, _)| &lower[..end]);
    let mut names = [name, &lower].into_iter().chain(stems);
    names.find_map(|name| lists.find(name, by)).transpose()
}

/// Rule 4: the system's codename, else that of the release which it is made from, else the
/// development suite of its family.
fn of_system(lists: &Distributions, system: &OsRelease) -> Result<BaseList> {
    let by = "os-release";
    for name in system.codename.iter().chain(&system.base_codenames) {
        if let Some(list) = by_name(lists, name, by)? {
            return Ok(list);
        }
    }
    let name = match system.is_like_ubuntu {
        true => "ubuntu-devel",
        false => "sid",
    };
    by_name(lists, name, by)?.ok_or_else(|| unknown(lists, name, by))
}

/// The system's list, if it is like Ubuntu, or is not Debian and has a list under its own codename.
pub fn of_derivative(lists: &Distributions) -> Result<Option<BaseList>> {
    let system = OsRelease::read(&lists.os_release)?;
    match &system.codename {
        _ if system.is_like_ubuntu => of_system(lists, &system).map(Some),
        Some(codename) if !system.is_debian => by_name(lists, codename, "os-release"),
        _ => Ok(None),
    }
}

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

/// Short words are near each other by chance: local is a common private suite, and no slip for focal.
fn is_slip_for(name: &str, known: &str) -> bool {
    match (distance(name, known), known.len()) {
        (1, ..6) => name.to_lowercase().chars().next() == known.chars().next(),
        (1, _) | (2, 8..) => true,
        _ => false,
    }
}

fn unknown(lists: &Distributions, name: &str, by: &str) -> Error {
    let mut names = known_names(lists);
    names.sort_by_cached_key(|known| distance(name, known).min(distance(stem(name), known)));
    names.truncate(3);
    let place = lists.directory.as_ref();
    let place = place.map_or(String::new(), |directory| {
        format!(" in {}", directory.display())
    });
    let problem = format!(
        "the suite {} has no list{place}, and the nearest names are {}; \
         correct it, or name a list with ROCM_TARGET_LST",
        quote(name),
        join(names, ", ")
    );
    Error::at(by, problem)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TRIXIE: &str = "ID=debian\nVERSION_CODENAME=\"trixie\"\n";
    const UBUNTU: &str = "ID=ubuntu\nVERSION_CODENAME=resolute\n";
    const MINT: &str = "ID=linuxmint\nID_LIKE=\"ubuntu debian\"\n\
                        VERSION_CODENAME=alma\nUBUNTU_CODENAME=resolute\n";

    /// No option can replace os-release, so these rules are tried here. tests/system/suites
    /// tries them on the program.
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
