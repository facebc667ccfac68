//! Relationship fields such as Build-Depends (Policy 7.1).
//!
//! debian-control parses a relation's name, qualifier and version. This module parses the
//! restrictions after them, because debian-control 0.3.17 gets those wrong. Its lossy parser
//! refuses `[!amd64]` and takes `<a b>` for `<a> <b>`, and its lossless parser drops the `!`.

use std::fmt;

use debian_control::lossy;
use debian_control::relations::VersionConstraint;

use super::architecture;
use crate::diagnostic::{join, quote};

/// The greatest number of relations in one field.
const RELATION_LIMIT: usize = 20_000;

/// The architectures and build profiles of a build, which decide the build dependencies that apply.
#[derive(Clone, Debug)]
pub struct BuildContext {
    pub build_architecture: String,
    pub host_architecture: String,
    pub profiles: Vec<String>,
}

/// One entry of a relationship field. Any one of its alternatives meets the dependency.
#[derive(Clone, Debug)]
pub struct Dependency(pub Vec<Relation>);

#[derive(Clone, Debug)]
pub struct Relation {
    package: lossy::Relation,
    pub architectures: Vec<Restriction>,
    /// The groups of build profiles. The relation applies if all the terms of any one group are
    /// true.
    pub profiles: Vec<Vec<Restriction>>,
}

/// An architecture or a profile, perhaps after a `!`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Restriction {
    pub negated: bool,
    pub name: String,
}

#[derive(Debug, thiserror::Error)]
pub enum RelationError {
    #[error("{} is not a relation; write 'name (>= version) [architecture] <profile>', \
             with commas between relations", quote(.0))]
    Malformed(String),
    #[error("the field exceeds the limit of {RELATION_LIMIT} relations")]
    TooMany,
}

/// Returns the text of each dependency in a field.
pub fn entries(field: &str) -> impl Iterator<Item = &str> {
    field
        .split(',')
        .map(str::trim)
        .filter(|entry| !entry.is_empty())
}

/// Returns the package name at the start of an entry. This is far quicker than parsing the entry.
pub fn name_in(entry: &str) -> &str {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"+-._".contains(byte);
    &entry[..entry.bytes().take_while(is_in_name).count()]
}

impl Dependency {
    pub fn parse_field(field: &str) -> Result<Vec<Self>, RelationError> {
        let relations = entries(field).flat_map(|entry| entry.split('|'));
        if relations.count() > RELATION_LIMIT {
            return Err(RelationError::TooMany);
        }
        entries(field).map(Self::parse).collect()
    }

    pub fn parse(entry: &str) -> Result<Self, RelationError> {
        let alternatives: Option<_> = entry.split('|').map(Relation::parse).collect();
        alternatives
            .map(Self)
            .ok_or_else(|| RelationError::Malformed(entry.to_owned()))
    }

    /// Returns the alternatives that apply to this build, or `None` if none applies.
    pub fn applied(&self, context: &BuildContext) -> Option<Self> {
        let relations = self.0.iter().filter(|relation| relation.applies(context));
        Some(Self(relations.cloned().collect())).filter(|applied| !applied.0.is_empty())
    }
}

impl fmt::Display for Dependency {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&join(self.0.iter().map(|r| &r.package), " | "))
    }
}

impl Relation {
    pub(super) fn parse(text: &str) -> Option<Self> {
        // A `<` before the version's closing parenthesis is its operator.
        let version_end = text.find(')').unwrap_or(0);
        let end = text[version_end..]
            .find(['[', '<'])
            .map_or(text.len(), |at| version_end + at);
        let (package, mut rest) = text.split_at(end);
        // dpkg allows any white space around the version, and debian-control does not.
        let package = join(package.split_whitespace(), " ").replace(" )", ")");
        let package: lossy::Relation = package.parse().ok()?;
        if !package
            .name
            .starts_with(|c: char| c.is_ascii_alphanumeric())
        {
            return None;
        }

        let mut architectures = Vec::new();
        if rest.starts_with('[') {
            architectures = Restriction::take_group(&mut rest, '[', ']')?;
        }
        let mut profiles = Vec::new();
        while !rest.is_empty() {
            profiles.push(Restriction::take_group(&mut rest, '<', '>')?);
        }
        Some(Self {
            package,
            architectures,
            profiles,
        })
    }

    pub fn name(&self) -> &str {
        &self.package.name
    }

    /// Returns the text after the colon, which is `any`, `native` or an architecture.
    pub fn qualifier(&self) -> Option<&str> {
        self.package.archqual.as_deref()
    }

    /// Returns the version of a relation such as `a (= 1.0)`.
    pub fn exact_version(&self) -> Option<String> {
        match &self.package.version {
            Some((VersionConstraint::Equal, version)) => Some(version.to_string()),
            _ => None,
        }
    }

    /// True if this version meets the relation. `None` is for a Provides without a version, which
    /// meets only a relation without a version (Policy 7.5).
    pub fn admits(&self, version: Option<&str>) -> bool {
        self.package.version.is_none() || self.package.satisfied_by(|_: &str| version?.parse().ok())
    }

    /// True if no release before `release` meets the relation. `(>= 10~)` requires release 10.
    pub fn requires_at_least(&self, release: &str) -> bool {
        use VersionConstraint::{Equal, GreaterThan, GreaterThanEqual};
        match &self.package.version {
            Some((Equal | GreaterThan | GreaterThanEqual, least)) => format!("{release}~")
                .parse()
                .is_ok_and(|it| least.cmp(&it).is_ge()),
            _ => false,
        }
    }

    /// True if the relation has no restrictions, or the same ones as `other`.
    pub fn applies_whenever(&self, other: &Self) -> bool {
        (self.architectures.is_empty() || self.architectures == other.architectures)
            && (self.profiles.is_empty() || self.profiles == other.profiles)
    }

    pub fn applies(&self, context: &BuildContext) -> bool {
        // As in Dpkg::Arch, the first term that matches decides.
        let host = &context.host_architecture;
        let on_host = match self
            .architectures
            .iter()
            .find(|t| architecture::matches(host, &t.name))
        {
            Some(term) => !term.negated,
            None => self.architectures.is_empty() || self.architectures.iter().any(|t| t.negated),
        };
        let is_true = |term: &Restriction| context.profiles.contains(&term.name) != term.negated;
        let in_profile =
            self.profiles.is_empty() || self.profiles.iter().any(|group| group.iter().all(is_true));
        on_host && in_profile
    }
}

impl Restriction {
    /// Takes one bracketed, non-empty group off the front of `text`.
    fn take_group(text: &mut &str, open: char, close: char) -> Option<Vec<Self>> {
        let (group, rest) = text.strip_prefix(open)?.split_once(close)?;
        *text = rest.trim_start();
        let terms: Vec<_> = group
            .split_whitespace()
            .map(Self::parse)
            .collect::<Option<_>>()?;
        (!terms.is_empty()).then_some(terms)
    }

    fn parse(word: &str) -> Option<Self> {
        let name = word.strip_prefix('!').unwrap_or(word);
        let well_formed = !name.is_empty() && !name.contains(['!', '[', ']', '<', '>', '(', ')']);
        well_formed.then(|| Self {
            negated: name != word,
            name: name.to_owned(),
        })
    }
}
