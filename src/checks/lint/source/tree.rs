//! A source tree, as it has been read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::checks::debian::field;
use crate::checks::debian::names::ADDON_PACKAGE;
use crate::checks::lint::overrides::Overrides;
use crate::checks::makefile::{Rules, Tool};
use crate::debian::control::{CONTROL_LIMIT, Field, Stanza};
use crate::debian::package::Package;
use crate::debian::relation::{Relation, entries, name_in};
use crate::debian::{BUILD_DEPENDS, Control};
use crate::diagnostic::{Notes, Result};
use crate::input::{MIB, is_absent, read_bytes, with_same_offsets};

pub const RULES: &str = "debian/rules";
pub const CONTROL: &str = "debian/control";
const RULES_LIMIT: u64 = MIB;

#[derive(Clone, Debug)]
pub struct Tree {
    /// Empty for the current folder.
    pub path: PathBuf,
    pub control: Control,
    pub control_bytes: Vec<u8>,
    /// Each with the name of its field. `None` if a field is malformed.
    pub build_dependencies: Option<Vec<(&'static str, Relation)>>,
    /// `None` if the file is absent or cannot be read.
    pub rules: Option<Rc<Rules>>,
    /// The bytes that `rules` was parsed from.
    pub rules_bytes: Vec<u8>,
    pub overrides: Overrides,
}

/// The tree that a package was built from, if it is among these.
pub fn tree_of<'a>(package: &Package, trees: &'a [Tree]) -> Option<&'a Tree> {
    trees
        .iter()
        .find(|tree| tree.source_name() == package.source().0)
}

impl Tree {
    pub fn is_at(path: &Path) -> bool {
        path.is_dir()
            && [CONTROL, RULES]
                .iter()
                .any(|file| !is_absent(&path.join(file)))
    }

    /// Only a control file that cannot be read ends the work on a tree.
    pub fn read(path: &Path, notes: &mut Notes) -> Result<Self> {
        let path = path.strip_prefix(".").unwrap_or(path);
        let control_bytes = read_bytes(&path.join(CONTROL), CONTROL_LIMIT)?;
        let control = Control::parse_source(&path.join(CONTROL), &control_bytes)?;
        let rules_path = path.join(RULES);
        let rules = if is_absent(&rules_path) {
            let name = rules_path.display();
            notes.warn(format!(
                "{name}: no such file, so only the control file is checked"
            ));
            None
        } else {
            notes.recover(read_bytes(&rules_path, RULES_LIMIT))
        };
        let mut tree = Self {
            path: path.to_owned(),
            build_dependencies: notes.recover(build_dependencies(&control)),
            control,
            control_bytes,
            rules: None,
            rules_bytes: Vec::new(),
            overrides: notes.recover(Overrides::of_tree(path)).unwrap_or_default(),
        };
        if let Some(bytes) = rules {
            notes.recover(tree.set_rules(bytes));
        }
        Ok(tree)
    }

    fn set_rules(&mut self, bytes: Vec<u8>) -> Result<()> {
        let name = self.path.join(RULES).display().to_string();
        self.rules = Some(Rules::parse(name, with_same_offsets(&bytes), &self.substvars())?.into());
        self.rules_bytes = bytes;
        Ok(())
    }

    /// The same tree with other rules, unless those are past a limit.
    pub fn with_rules(&self, bytes: Vec<u8>) -> Option<Self> {
        let mut tree = self.clone();
        tree.set_rules(bytes).ok()?;
        Some(tree)
    }

    pub fn with_control(self, control_bytes: Vec<u8>) -> Result<Self> {
        let control = Control::parse(self.control.name.clone(), &control_bytes)?;
        Ok(Self {
            control_bytes,
            build_dependencies: Some(build_dependencies(&control)?),
            control,
            ..self
        })
    }

    /// Whether `path` is what findings call its control file or its rules.
    pub fn has_file(&self, path: &str) -> bool {
        path == self.control.name || self.rules.as_ref().is_some_and(|rules| rules.name == path)
    }

    pub fn source_name(&self) -> &str {
        self.control.head().value("Source")
    }

    /// The architecture fields of every stanza, however they are spelt.
    pub fn architecture_fields(&self) -> impl Iterator<Item = &Field> {
        let fields = self.control.fields();
        fields.filter(|field| field::resembles_architecture(&field.name))
    }

    /// The substvars that feed those fields, or would.
    pub fn substvars(&self) -> Vec<&str> {
        let names = self
            .architecture_fields()
            .flat_map(|found| field::substvars_in(&found.value));
        Vec::from_iter(
            names
                .chain([field::ARCHITECTURE_SUBSTVAR])
                .collect::<BTreeSet<_>>(),
        )
    }

    /// The build dependencies on any of these packages.
    pub fn relations_to(&self, packages: &[&str]) -> Vec<&(&'static str, Relation)> {
        let all = self.build_dependencies.iter().flatten();
        all.filter(|(_, relation)| packages.contains(&relation.name()))
            .collect()
    }

    pub fn build_depends_on(&self, package: &str) -> bool {
        !self.relations_to(&[package]).is_empty()
    }

    /// The build dependency on `package`, as it is written.
    pub fn written_relation(&self, package: &str) -> Option<String> {
        let mut written = BUILD_DEPENDS
            .iter()
            .flat_map(|name| entries(self.control.head().value(name)));
        written
            .find(|entry| name_in(entry) == package)
            .map(String::from)
    }

    pub fn independent_packages(&self) -> impl Iterator<Item = &Stanza> {
        self.control
            .binaries()
            .iter()
            .filter(|stanza| stanza.value("Architecture") == "all")
    }

    /// Whether an architecture-independent package has the field in its own stanza.
    pub fn declares_independent_package(&self) -> bool {
        let mut fields = self
            .independent_packages()
            .flat_map(|stanza| &stanza.fields);
        fields.any(|found| field::resembles_architecture(&found.name))
    }

    /// Whether `dpkg-buildpackage -A` may run a command that gets the list.
    pub fn independent_build_needs_list(&self) -> bool {
        let is_used = |rules: &Rc<Rules>| {
            !rules.exports_with_list.is_empty()
                || rules
                    .targets_with_list
                    .iter()
                    .any(|target| !target.ends_with("-arch"))
        };
        self.independent_packages().next().is_some() && self.rules.as_ref().is_some_and(is_used)
    }

    /// The architecture-independent packages that dh_rocm passes over, but for documentation.
    pub fn unchecked_packages(&self) -> Vec<&str> {
        let is_for_arch = |(field, _): &&(&str, Relation)| *field == BUILD_DEPENDS[1];
        let mut hooks = self
            .rules
            .iter()
            .flat_map(|rules| &rules.targets_with_dh_rocm);
        if !self.relations_to(&[ADDON_PACKAGE]).iter().any(is_for_arch)
            || hooks.any(|target| target.ends_with("-indep"))
        {
            return Vec::new();
        }
        let names = self
            .independent_packages()
            .map(|stanza| stanza.value("Package"));
        names.filter(|name| !name.ends_with("-doc")).collect()
    }

    pub fn calls(&self, tool: Tool) -> bool {
        let mut calls = self.rules.iter().flat_map(|rules| &rules.calls);
        calls.any(|call| call.tool == tool)
    }

    pub fn runs_dh_rocm(&self) -> bool {
        self.build_depends_on(ADDON_PACKAGE) || self.calls(Tool::DhRocm)
    }
}

fn build_dependencies(control: &Control) -> Result<Vec<(&'static str, Relation)>> {
    let mut all = Vec::new();
    for name in BUILD_DEPENDS {
        let relations = control
            .dependencies(&[name])?
            .into_iter()
            .flat_map(|dependency| dependency.0);
        all.extend(relations.map(|relation| (name, relation)));
    }
    Ok(all)
}
