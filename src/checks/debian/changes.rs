//! Reads the suite and the binary packages of an upload from its .changes file (Policy 5.5).

use std::path::{Path, PathBuf};

use debian_control::pgp::strip_pgp_signature;

use crate::debian::Control;
use crate::debian::control::CONTROL_LIMIT;
use crate::diagnostic::{Error, Result, quote};
use crate::input::read_text;

#[derive(Debug)]
pub struct Changes {
    pub distribution: Option<String>,
    /// The path and the expected size of each binary package, which is in the .changes file's directory.
    pub packages: Vec<(PathBuf, u64)>,
}

impl Changes {
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let text = read_text(path, CONTROL_LIMIT)?;
        let (mut payload, signature) =
            strip_pgp_signature(&text).map_err(|e| Error::at(&name, e))?;
        if signature.is_some() {
            // Blank lines take the place of the signature's header, so that line numbers stay right.
            let armour = text.lines().take_while(|line| !line.is_empty()).count() + 1;
            payload.insert_str(0, &"\n".repeat(armour));
        }
        let changes = Control::parse(name, payload.as_bytes())?;

        let Some(files) = changes.head().get("Files") else {
            let problem = "no Files field; make the file with dpkg-genchanges";
            return Err(Error::at(changes.name, problem));
        };
        let mut packages = Vec::new();
        for line in files.value.lines().map(str::trim) {
            let (name, size) = name_and_size(line).ok_or_else(|| {
                let form = "'md5 size section priority file-name'";
                let problem = format!("Files: {} is not {form}", quote(line));
                Error::at(changes.place(files.line), problem)
            })?;
            if [".deb", ".udeb", ".ddeb"]
                .iter()
                .any(|end| name.ends_with(end))
            {
                packages.push((path.with_file_name(name), size));
            }
        }
        let mut distributions = changes.head().value("Distribution").split_whitespace();
        let distribution = distributions.next().map(String::from);
        Ok(Self {
            distribution,
            packages,
        })
    }
}

/// Parses one line of the Files field. Returns `None` if the line is malformed.
fn name_and_size(line: &str) -> Option<(&str, u64)> {
    match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_md5, size, _section, _priority, name] if !name.contains('/') => {
            Some((name, size.parse().ok()?))
        }
        _ => None,
    }
}
