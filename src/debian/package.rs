//! One binary package, with the few fields that this program needs.

use std::rc::Rc;

use super::relation::{Relation, entries, name_in};
use crate::diagnostic::{Error, Place, Result};
use crate::targets::TargetList;

/// The targets field, in which a package declares its targets. dpkg writes the name as
/// X-Rocm-Gpu-Architecture.
pub const TARGETS_FIELD: &str = "X-ROCm-GPU-Architecture";

/// The substvar with which packaging that uses pkg-rocm-tools fills in the targets field.
pub const ARCHITECTURE_SUBSTVAR: &str = "rocm:GPU-Architecture";

/// The options field, in which dh_rocm records the options that gave the targets.
pub const OPTIONS_FIELD: &str = "X-ROCm-GPU-Options";

const HIP_RUNTIME: &str = "libamdhip64-";

/// A binary package. Its fields are kept as text in one allocation, because an index has 70,000
/// packages, and most are never looked at.
#[derive(Clone, Debug)]
pub struct Package {
    file: Rc<str>,
    line: u32,
    /// The values of `FIELDS`, one after another. `ends` has the offset at which each value ends.
    text: Box<str>,
    ends: [u32; Package::FIELDS.len()],
}

impl Package {
    pub const FIELDS: [&str; 10] = [
        "Package",
        "Version",
        "Architecture",
        "Source",
        "Multi-Arch",
        "Provides",
        "Pre-Depends",
        "Depends",
        TARGETS_FIELD,
        OPTIONS_FIELD,
    ];

    /// Makes a package. `value` is called with the name of each of `FIELDS`.
    pub fn new<T: AsRef<str>>(file: &Rc<str>, line: usize, value: impl Fn(&str) -> T) -> Self {
        Self::of_values(file, line, Self::FIELDS.map(value))
    }

    /// `values` are in the order of `FIELDS`.
    pub fn of_values<T: AsRef<str>>(
        file: &Rc<str>,
        line: usize,
        values: [T; Self::FIELDS.len()],
    ) -> Self {
        let mut text = String::with_capacity(values.iter().map(|value| value.as_ref().len()).sum());
        let ends = values.map(|value| {
            text.push_str(value.as_ref());
            text.len() as u32
        });
        Self {
            file: file.clone(),
            line: line as u32,
            text: text.into(),
            ends,
        }
    }

    /// Returns the value of one of `FIELDS`.
    pub fn value(&self, name: &str) -> &str {
        let Some(column) = Self::FIELDS.iter().position(|field| *field == name) else {
            return "";
        };
        let start = column.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start as usize..self.ends[column] as usize]
    }

    pub fn name(&self) -> &str {
        self.value("Package")
    }

    pub fn version(&self) -> &str {
        self.value("Version")
    }

    pub fn architecture(&self) -> &str {
        self.value("Architecture")
    }

    pub fn is_architecture_independent(&self) -> bool {
        matches!(self.architecture(), "all" | "")
    }

    /// Returns the architecture whose packages meet this package's dependencies, on a system with
    /// the architecture `native`.
    pub fn runs_as<'a>(&'a self, native: &'a str) -> &'a str {
        if self.is_architecture_independent() {
            native
        } else {
            self.architecture()
        }
    }

    /// Returns the targets in the targets field. The list is empty if the package has no such
    /// field.
    pub fn targets(&self) -> Result<TargetList> {
        TargetList::parse_field(self.value(TARGETS_FIELD))
            .map_err(|e| self.malformed(format!("{TARGETS_FIELD}: {e}")))
    }

    /// True if the package has the targets field.
    pub fn declares_targets(&self) -> bool {
        !self.value(TARGETS_FIELD).is_empty()
    }

    /// Returns the targets in the targets field, or `None` if the package declares none.
    pub fn declared_targets(&self) -> Result<Option<TargetList>> {
        Ok(Some(self.targets()?).filter(|targets| !targets.is_empty()))
    }

    /// True if the package links the HIP runtime, whose packages are named like libamdhip64-6. The
    /// runtime's own -dev package depends on the runtime too, and does not count.
    pub fn uses_hip_runtime(&self) -> bool {
        let mut suffixes = self.value("Depends").split(HIP_RUNTIME).skip(1);
        suffixes.any(|suffix| suffix.starts_with(|c: char| c.is_ascii_digit()))
            && !self.name().starts_with(HIP_RUNTIME)
    }

    /// Returns the name and the version of the source package. The field Source leaves out what is
    /// the same as for the binary package.
    pub fn source(&self) -> (&str, &str) {
        let words = self.value("Source").split([' ', '(', ')']);
        let mut words = words.filter(|word| !word.is_empty());
        let name = words.next().unwrap_or(self.name());
        (name, words.next().unwrap_or(self.version()))
    }

    pub fn source_name(&self) -> &str {
        self.source().0
    }

    /// Returns the text of each entry of Pre-Depends and Depends.
    pub fn dependencies(&self) -> impl Iterator<Item = &str> {
        entries(self.value("Pre-Depends")).chain(entries(self.value("Depends")))
    }

    pub fn place(&self) -> Place {
        Place::new(&self.file, self.line as usize)
    }

    pub fn malformed(&self, problem: impl std::fmt::Display) -> Error {
        Error::at(self.place(), format!("package {}: {problem}", self.name()))
    }

    /// True if the package's Provides field meets `relation`.
    pub(super) fn provides(&self, relation: &Relation) -> bool {
        let named =
            entries(self.value("Provides")).filter(|entry| name_in(entry) == relation.name());
        let mut provided = named.filter_map(Relation::parse);
        provided.any(|provided| relation.admits(provided.exact_version().as_deref()))
    }

    /// True if the package's architecture suits `relation` for a dependant of `architecture`, by
    /// the multiarch rules of Dpkg::Deps::KnownFacts.
    pub(super) fn fits(&self, relation: &Relation, architecture: &str, native: &str) -> bool {
        let runs_as = |wanted| self.architecture() == wanted || self.is_architecture_independent();
        match relation.qualifier() {
            None => self.value("Multi-Arch") == "foreign" || runs_as(architecture),
            Some("any") => self.value("Multi-Arch") == "allowed",
            Some("native") => self.value("Multi-Arch") != "foreign" && runs_as(native),
            Some(named) => self.architecture() == named,
        }
    }
}
