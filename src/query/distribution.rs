//! The distribution's list: which name applies, and where its list is kept.

use std::path::{Path, PathBuf};

use super::chosen::Chosen;
use crate::debian::changelog::UNRELEASED;
use crate::debian::{OsRelease, changelog};
use crate::diagnostic::{Error, Notes, Result, quote};
use crate::input::{Input, is_absent};

/// The files of data/targets, by name.
const EMBEDDED: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/lists.rs"));

/// Where pkg-rocm-tools keeps its lists, seen from the folder of its programs.
const PEER_LISTS: &str = "../share/pkg-rocm-tools/data/build-targets";

/// Suites that share their base suite's list. `-proposed-updates` must precede `-updates`.
const POCKETS: [&str; 6] = [
    "-backports",
    "-backports-sloppy",
    "-security",
    "-proposed-updates",
    "-proposed",
    "-updates",
];

/// The distributions that have lists, and the system that may be one of them.
#[derive(Clone, Debug, Default)]
pub struct Distributions {
    pub os_release: Vec<PathBuf>,
    /// The folder of our lists, if not the embedded ones.
    pub folder: Option<PathBuf>,
    /// The folders of `PATH`. The lists of a pkg-rocm-tools that is installed there come first.
    pub search_path: Vec<PathBuf>,
}

/// A distribution's name, and what gave it.
#[derive(Clone, Debug)]
pub struct Suite {
    pub name: String,
    pub by: String,
}

impl Suite {
    pub fn new(name: &str, by: impl ToString) -> Self {
        Self {
            name: name.to_owned(),
            by: by.to_string(),
        }
    }
}

/// A name becomes a file name in the folder of lists, and must stay inside it.
pub fn check_name(name: &str) -> std::result::Result<String, String> {
    if matches!(name.trim(), "" | "." | "..") || name.contains('/') {
        let name = quote(name);
        return Err(format!(
            "{name} is not a distribution; write a name such as sid, or use --list for a file"
        ));
    }
    Ok(name.to_owned())
}

impl Distributions {
    /// `--dist`, or else the distribution of the source tree.
    pub fn choose(&self, dist: Option<&String>, tree: &Path, notes: &mut Notes) -> Result<Suite> {
        match dist {
            Some(name) => Ok(Suite::new(name, "--dist")),
            None => self.of_tree(tree, notes),
        }
    }

    /// The distribution that a source tree is built for, or else the system's.
    fn of_tree(&self, tree: &Path, notes: &mut Notes) -> Result<Suite> {
        let path = tree.join("debian/changelog");
        if is_absent(&path) {
            return self.of_system(notes);
        }
        let (top, last_upload) = changelog::distributions(&path)?;
        let suite = self.of_upload(Suite::new(&top, path.display()))?;
        if let Some(name) = last_upload {
            let targets = |suite| Some(self.list_of(suite, &mut Notes::default()).ok()?.targets);
            if targets(&suite) != targets(&self.of_upload(Suite::new(&name, path.display()))?) {
                let path = path.display();
                notes.warn(format!(
                    "{path}: UNRELEASED takes another list than the last upload, which was to \
                     {name}; to build for {name}, pass --dist {name} or name it in the top entry"
                ));
            }
        }
        Ok(suite)
    }

    /// Ubuntu builds Debian's uploads unchanged, for its own development release.
    pub fn of_upload(&self, named: Suite) -> Result<Suite> {
        let Suite { name, by } = &named;
        let is_debians = matches!(name.as_str(), "unstable" | "experimental" | UNRELEASED);
        if is_debians && OsRelease::read(&self.os_release)?.is_ubuntu {
            let by = format!("{by}'s {name} on Ubuntu");
            return Ok(Suite::new("ubuntu-devel", by));
        }
        Ok(named)
    }

    fn of_system(&self, notes: &mut Notes) -> Result<Suite> {
        let system = OsRelease::read(&self.os_release)?;
        if let Some(name) = system.codename {
            return Ok(Suite::new(&name, "os-release"));
        }
        // sid has at times had no codename.
        if let Some(id) = system.id.filter(|id| id != "debian") {
            notes.warn(fallback_warning("os-release", &id));
        }
        Ok(Suite::new("sid", "the default"))
    }

    /// The list of a distribution, of its base suite or else of sid.
    pub fn list_of(&self, Suite { name, by }: &Suite, notes: &mut Notes) -> Result<Chosen> {
        check_name(name).map_err(|problem| Error::at(by, problem))?;
        let name = if name == UNRELEASED { "unstable" } else { name };
        let base = POCKETS.iter().find_map(|pocket| name.strip_suffix(pocket));
        for name in [name]
            .into_iter()
            .chain(base.filter(|base| !base.is_empty()))
        {
            if let Some(chosen) = self.named_list(name, by, notes)? {
                return Ok(chosen);
            }
        }
        let found = self
            .named_list("sid", "the fallback", notes)?
            .ok_or_else(|| {
                let problem = format!(
                    "no list for {} or for sid; point ROCM_TARGET_ARCHS_DIR at a folder of lists",
                    quote(name)
                );
                Error::at(self.folder.clone().unwrap_or_default().display(), problem)
            })?;
        notes.warn(fallback_warning(by, name));
        Ok(found)
    }

    /// The file of pkg-rocm-tools with this name, in the first prefix of `PATH` that has one.
    fn peer_list(&self, name: &str) -> Option<PathBuf> {
        let mut folders = self.search_path.iter().map(|bin| bin.join(PEER_LISTS));
        let folder = folders.find(|folder| !is_absent(&folder.join(name)) && folder.is_dir())?;
        Some(folder.canonicalize().unwrap_or(folder).join(name))
    }

    /// The list that pkg-rocm-tools has under this name or for the suite that it stands for, or else
    /// our own.
    fn named_list(&self, name: &str, by: &str, notes: &mut Notes) -> Result<Option<Chosen>> {
        let origin = format!("distribution {name} ({by})");
        let read = |path: &PathBuf| Chosen::from_file(&origin, &Input::File(path.clone()));
        let file_in = |folder: &PathBuf| Some(folder.join(name)).filter(|path| !is_absent(path));
        let theirs = std::iter::successors(Some(name), |name| suite_named(name))
            .find_map(|name| self.peer_list(name));
        let ours = self.folder.as_ref().and_then(file_in);
        let embedded = EMBEDDED
            .iter()
            .find(|(file, _)| *file == name && self.folder.is_none());

        let mut chosen = match (theirs.as_ref().or(ours.as_ref()), embedded) {
            (Some(path), _) => read(path)?,
            (None, Some((_, text))) => Chosen::from_text(&origin, text)?,
            (None, None) => return Ok(None),
        };
        if let (Some(theirs), Some(ours)) = (theirs, ours)
            && !read(&ours).is_ok_and(|ours| ours.targets == chosen.targets)
        {
            let (ours, theirs) = (ours.display(), theirs.display());
            notes.warn(format!(
                "{ours} differs from {theirs}, which is the list that counts; change that one"
            ));
        }
        chosen.title = format!("{name}'s list");
        Ok(Some(chosen))
    }
}

/// The suite that a name such as rc-buggy stands for.
fn suite_named(name: &str) -> Option<&'static str> {
    let mut rows = include_str!("../../data/other-names.tsv").lines();
    rows.find_map(|row| row.strip_prefix(name)?.strip_prefix('\t'))
}

fn fallback_warning(by: &str, name: &str) -> String {
    format!(
        "{by}: no list for distribution {}; \
         using sid's, unless --dist or ROCM_TARGET_LST names another",
        quote(name)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const UBUNTU: &str = "NAME=\"Ubuntu\"\nID=ubuntu\nVERSION_CODENAME=resolute\n";
    const DEBIAN: &str = "ID=debian\nVERSION_CODENAME=\"trixie\"\n";

    /// Whose list applies on a system with this os-release, which no flag can replace, and
    /// how many warnings come with it.
    fn chosen(os_release: &str, changelog: Option<&str>) -> (String, usize) {
        let tree = tempfile::tempdir().unwrap();
        let path = |name| tree.path().join(name);
        std::fs::write(path("os-release"), os_release).unwrap();
        if let Some(suite) = changelog {
            std::fs::create_dir(path("debian")).unwrap();
            std::fs::write(
                path("debian/changelog"),
                format!("a (1) {suite}; urgency=low\n"),
            )
            .unwrap();
        }
        let os_release = vec![path("missing"), path("os-release")];
        let distributions = Distributions {
            os_release,
            ..Distributions::default()
        };
        let mut notes = Notes::default();
        let named = distributions.of_tree(tree.path(), &mut notes).unwrap();
        let list = distributions.list_of(&named, &mut notes).unwrap();
        (list.title.replace("'s list", ""), notes.0.len())
    }

    #[test]
    fn ubuntu_builds_debians_uploads_for_its_development_release() {
        for suite in ["unstable", "experimental", "UNRELEASED"] {
            assert_eq!(chosen(UBUNTU, Some(suite)), ("ubuntu-devel".into(), 0));
        }
        assert_eq!(chosen(UBUNTU, Some("trixie")), ("trixie".into(), 0));
        assert_eq!(
            chosen(DEBIAN, Some("experimental")),
            ("experimental".into(), 0)
        );
    }

    #[test]
    fn without_a_changelog_the_codename_decides_and_then_sid() {
        assert_eq!(chosen(UBUNTU, None), ("resolute".into(), 0));
        assert_eq!(chosen(DEBIAN, None), ("trixie".into(), 0));
        assert_eq!(chosen("ID=debian\n", None), ("sid".into(), 0));
    }

    #[test]
    fn a_system_with_no_list_gets_sids_with_a_warning() {
        assert_eq!(chosen("ID=arch\n", None), ("sid".into(), 1));
        assert_eq!(
            chosen("ID=fedora\nVERSION_CODENAME=\"\"\n", None),
            ("sid".into(), 1)
        );
    }
}
