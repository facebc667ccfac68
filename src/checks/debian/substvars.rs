//! A package's substvars file, as the helpers before dh_rocm have left it: deb-substvars(5).

use std::collections::HashMap;
use std::path::Path;

use super::field::assigned_substvar;
use crate::debian::BuildContext;
use crate::debian::relation::{Dependency, entries};
use crate::diagnostic::{Result, join};
use crate::input::{MIB, is_absent, read_text};

#[derive(Debug, Default)]
pub struct Substvars(HashMap<String, String>);

impl Substvars {
    pub fn read(path: &Path) -> Result<Self> {
        if is_absent(path) {
            return Ok(Self::default());
        }
        let text = read_text(path, 8 * MIB)?;
        let assignment = |line: &str| {
            Some((
                assigned_substvar(line)?.to_owned(),
                line.split_once('=')?.1.to_owned(),
            ))
        };
        Ok(Self(text.lines().filter_map(assignment).collect()))
    }

    pub fn value(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    /// A relationship field of debian/control, as it will stand in the package. Its versions are
    /// left out, because dpkg-gencontrol has yet to fill them in.
    pub fn relations(&self, field: &str, context: &BuildContext) -> String {
        let expanded = replace_between(field, "${", '}', |name| self.value(name));
        let unversioned = replace_between(&expanded, "(", ')', |_| "");
        let dependencies = entries(&unversioned).filter_map(|entry| Dependency::parse(entry).ok());
        join(
            dependencies.filter_map(|dependency| dependency.applied(context)),
            ", ",
        )
    }
}

fn replace_between<'a>(
    text: &str,
    open: &str,
    close: char,
    replace: impl Fn(&str) -> &'a str,
) -> String {
    let mut parts = text.split(open);
    let mut result = parts.next().unwrap_or_default().to_owned();
    for (inside, after) in parts.filter_map(|part| part.split_once(close)) {
        result.extend([replace(inside), after]);
    }
    result
}
