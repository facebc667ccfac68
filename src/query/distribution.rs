//! The distribution's list: which name applies, and where its list is kept.

use std::path::PathBuf;

use super::source::Chosen;
use crate::debian::{OsRelease, changelog};
use crate::diagnostic::{Error, Notes, Result, quote};
use crate::input::{Input, is_absent};

/// The files of data/targets, by name.
const EMBEDDED: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/lists.rs"));

/// Suites that share their base suite's list. `-proposed-updates` must precede `-updates`.
const POCKETS: [&str; 6] = [
    "-backports",
    "-backports-sloppy",
    "-security",
    "-proposed-updates",
    "-proposed",
    "-updates",
];

#[derive(Clone, Debug)]
pub struct Distribution {
    /// `--dist`
    pub name: Option<String>,
    pub changelog: PathBuf,
    pub os_release: Vec<PathBuf>,
    /// The folder of lists, if not the embedded ones.
    pub folder: Option<PathBuf>,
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

impl Distribution {
    pub(super) fn choose(&self, notes: &mut Notes) -> Result<Chosen> {
        let (name, source) = self.name()?;
        let name = check_name(&name).map_err(|problem| Error::at(&source, problem))?;
        let name = if name == "UNRELEASED" {
            "unstable"
        } else {
            &name
        };
        let base = POCKETS.iter().find_map(|pocket| name.strip_suffix(pocket));

        for candidate in [name]
            .into_iter()
            .chain(base.filter(|base| !base.is_empty()))
        {
            if let Some(chosen) = self.list(candidate, &source) {
                return chosen;
            }
        }
        let chosen = self.list("sid", "the fallback").unwrap_or_else(|| {
            let folder = self.folder.clone().unwrap_or_default();
            let problem = format!(
                "no list for {} or for sid; point ROCM_TARGET_ARCHS_DIR at a folder of lists",
                quote(name)
            );
            Err(Error::at(folder.display(), problem))
        })?;
        notes.warn(format!(
            "{source}: no list for distribution {}; using sid's",
            quote(name)
        ));
        Ok(chosen)
    }

    /// The distribution's name, and what gave it.
    fn name(&self) -> Result<(String, String)> {
        if let Some(name) = &self.name {
            return Ok((name.clone(), "--dist".into()));
        }
        if is_absent(&self.changelog) {
            return Ok(match OsRelease::read(&self.os_release)?.codename {
                Some(codename) => (codename, "os-release".into()),
                None => ("sid".into(), "the default".into()),
            });
        }
        let name = changelog::distribution(&self.changelog)?;
        let source = self.changelog.display();
        // Ubuntu builds Debian's uploads unchanged, for its own development release.
        let is_debians = matches!(name.as_str(), "unstable" | "experimental" | "UNRELEASED");
        if is_debians && OsRelease::read(&self.os_release)?.is_ubuntu {
            return Ok((
                "ubuntu-devel".into(),
                format!("{source}'s {name} on Ubuntu"),
            ));
        }
        Ok((name, source.to_string()))
    }

    fn list(&self, name: &str, source: &str) -> Option<Result<Chosen>> {
        let chooser = format!("distribution {name} ({source})");
        match &self.folder {
            Some(folder) => {
                let path = folder.join(name);
                (!is_absent(&path)).then(|| Chosen::from_file(&chooser, &Input::File(path)))
            }
            None => {
                let (_, text) = EMBEDDED.iter().find(|(embedded, _)| *embedded == name)?;
                Some(Chosen::from_text(chooser, text))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const UBUNTU: &str = "NAME=\"Ubuntu\"\nID=ubuntu\nVERSION_CODENAME=resolute\n";
    const DEBIAN: &str = "ID=debian\nVERSION_CODENAME=\"trixie\"\n";

    /// The origin of the list on a system with this os-release, which no flag can replace.
    fn origin(os_release: &str, changelog: Option<&str>, dist: Option<&str>) -> String {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        std::fs::write(path("os-release"), os_release).unwrap();
        if let Some(suite) = changelog {
            std::fs::write(path("changelog"), format!("a (1) {suite}; urgency=low\n")).unwrap();
        }
        let distribution = Distribution {
            name: dist.map(String::from),
            changelog: path("changelog"),
            os_release: vec![path("missing"), path("os-release")],
            folder: None,
        };
        let mut notes = Notes::default();
        let origin = distribution.choose(&mut notes).unwrap().origin;
        assert_eq!(notes.0, []);
        origin.split(' ').nth(1).unwrap().to_owned()
    }

    #[test]
    fn ubuntu_builds_debians_uploads_for_its_development_release() {
        for suite in ["unstable", "experimental", "UNRELEASED"] {
            assert_eq!(origin(UBUNTU, Some(suite), None), "ubuntu-devel");
        }
        assert_eq!(origin(UBUNTU, Some("trixie"), None), "trixie");
        assert_eq!(origin(DEBIAN, Some("experimental"), None), "experimental");
    }

    #[test]
    fn dist_is_never_remapped() {
        assert_eq!(
            origin(UBUNTU, Some("unstable"), Some("unstable")),
            "unstable"
        );
        assert_eq!(origin(UBUNTU, None, Some("UNRELEASED")), "unstable");
    }

    #[test]
    fn without_a_changelog_the_codename_decides_and_then_sid() {
        assert_eq!(origin(UBUNTU, None, None), "resolute");
        assert_eq!(origin(DEBIAN, None, None), "trixie");
        assert_eq!(origin("ID=arch\nVERSION_CODENAME=\n", None, None), "sid");
    }
}
