//! The files of a source tree that lint reads, and the questions that several checks ask about
//! them.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use walkdir::{DirEntry, WalkDir};

use super::upstream::Upstream;
use crate::checks::debian::hip::HipDependency;
use crate::checks::debian::names::{ADDON_PACKAGE, PKG_ROCM_TOOLS, TOOL_PACKAGE, is_documentation};
use crate::checks::debian::{binaries, field};
use crate::checks::lint::overrides::Overrides;
use crate::checks::rules::Rules;
use crate::debian::Control;
use crate::debian::control::{BUILD_DEPENDS_ARCH, BUILD_FIELDS, CONTROL_LIMIT, Field, Stanza};
use crate::debian::relation::Relation;
use crate::diagnostic::{Notes, Result};
use crate::input::{MIB, is_absent, read_bytes, read_text, with_same_offsets};

pub const RULES: &str = "debian/rules";
pub const CONTROL: &str = "debian/control";
const RULES_LIMIT: u64 = MIB;

#[derive(Clone, Debug)]
pub struct Tree {
    /// The path of the tree, which is empty for the current directory.
    pub path: PathBuf,
    pub control: Control,
    pub control_bytes: Vec<u8>,
    /// The targets fields of every stanza, including those whose name is misspelt.
    pub targets_fields: Vec<Field>,
    /// Each relation with the name of its field. This is `None` if one of the fields is malformed.
    pub build_dependencies: Option<Vec<(&'static str, Relation)>>,
    /// This is `None` if debian/rules is absent or cannot be read.
    pub rules: Option<Rc<Rules>>,
    /// The bytes that `rules` was parsed from.
    pub rules_bytes: Vec<u8>,
    pub overrides: Overrides,
    upstream: Rc<OnceCell<Upstream>>,
}

impl Tree {
    pub fn is_at(path: &Path) -> bool {
        path.is_dir()
            && [CONTROL, RULES]
                .iter()
                .any(|file| !is_absent(&path.join(file)))
    }

    /// Fails only if debian/control cannot be read. A failure in another file goes to `notes`, and
    /// the rest of the tree is still checked.
    pub fn read(path: &Path, notes: &mut Notes) -> Result<Self> {
        let path = path.strip_prefix(".").unwrap_or(path);
        let control_bytes = read_bytes(&path.join(CONTROL), CONTROL_LIMIT)?;
        let control = Control::parse_source(&path.join(CONTROL), &control_bytes)?;
        let rules_path = path.join(RULES);
        let rules = if is_absent(&rules_path) {
            let name = rules_path.display();
            notes.warn(format!(
                "{name}: no such file, so only debian/control is checked"
            ));
            None
        } else {
            notes.recover(read_bytes(&rules_path, RULES_LIMIT))
        };
        let fields = control.stanzas.iter().flat_map(|stanza| &stanza.fields);
        let targets_fields = fields.filter(|it| field::resembles_targets_field(&it.name));
        let tree = Self {
            path: path.to_owned(),
            targets_fields: targets_fields.cloned().collect(),
            build_dependencies: notes.recover(build_dependencies(&control)),
            control,
            control_bytes,
            rules: None,
            rules_bytes: Vec::new(),
            overrides: notes.recover(Overrides::of_tree(path)).unwrap_or_default(),
            upstream: Rc::default(),
        };
        Ok(match rules {
            Some(bytes) => tree.with_rules(bytes),
            None => tree,
        })
    }

    pub fn with_rules(&self, rules_bytes: Vec<u8>) -> Self {
        let name = self.path.join(RULES).display().to_string();
        Self {
            rules: Some(Rules::read(name, with_same_offsets(&rules_bytes)).into()),
            rules_bytes,
            ..self.clone()
        }
    }

    /// True if `path`, the path in a finding, is this tree's debian/control or debian/rules.
    pub fn has_file(&self, path: &str) -> bool {
        path == self.control.name || self.rules.as_ref().is_some_and(|rules| rules.name == path)
    }

    pub fn source_name(&self) -> &str {
        self.control.head().value("Source")
    }

    /// Upstream's files are read only if a check asks for them.
    pub fn upstream(&self) -> &Upstream {
        self.upstream.get_or_init(|| Upstream::survey(&self.path))
    }

    /// Returns the fields of every stanza of debian/control.
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.control
            .stanzas
            .iter()
            .flat_map(|stanza| &stanza.fields)
    }

    /// True if another field, such as Description, uses the substvar that has the targets.
    pub fn needs_substvar(&self) -> bool {
        self.fields()
            .any(|it| it.value.contains("${rocm:") && !field::is_ours(&it.name))
    }

    /// Returns the build dependencies on any of these packages.
    pub fn relations_to(&self, packages: &[&str]) -> Vec<&(&'static str, Relation)> {
        let all = self.build_dependencies.iter().flatten();
        all.filter(|(_, relation)| packages.contains(&relation.name()))
            .collect()
    }

    /// Returns the name of the first field that has a HIP build dependency of this kind.
    pub fn hip_dependency(&self, kind: HipDependency) -> Option<&'static str> {
        let mut all = self.build_dependencies.iter().flatten();
        let found = all.find(|(_, relation)| HipDependency::named(relation.name()) == Some(kind));
        found.map(|(field, _)| *field)
    }

    pub fn build_depends_on(&self, package: &str) -> bool {
        !self.relations_to(&[package]).is_empty()
    }

    pub fn independent_packages(&self) -> impl Iterator<Item = &Stanza> {
        binaries(&self.control)
            .iter()
            .filter(|stanza| stanza.value("Architecture") == "all")
    }

    /// True if an `Architecture: all` package has the targets field in its own stanza.
    pub fn has_field_in_independent_package(&self) -> bool {
        let mut fields = self
            .independent_packages()
            .flat_map(|stanza| &stanza.fields);
        fields.any(|found| field::resembles_targets_field(&found.name))
    }

    /// True if `dpkg-buildpackage -A` may run a command that uses the list.
    pub fn independent_build_needs_list(&self) -> bool {
        let is_for_all = |rules: &Rules, at: usize| {
            let targets = rules.lines.targets_of(rules.lines.at(at));
            rules.is_exported(at) || targets.is_some_and(|it| !it.ends_with("-arch"))
        };
        let is_used = |rules: &Rules| rules.uses.iter().any(|at| is_for_all(rules, *at));
        self.independent_packages().next().is_some() && self.rules.as_deref().is_some_and(is_used)
    }

    /// Returns the text of debian/rules, and of the other files in debian/ that a build may run or
    /// read.
    pub fn scripts(&self) -> Vec<String> {
        let is_other = |file: &DirEntry| {
            let name = file.file_name().to_string_lossy();
            !["changelog", "control", "rules", "tests"]
                .iter()
                .any(|it| name.starts_with(it))
        };
        let files = WalkDir::new(self.path.join("debian"))
            .max_depth(2)
            .into_iter();
        let files = files.filter_entry(is_other).flatten();
        let texts = files.filter_map(|file| read_text(file.path(), MIB).ok());
        texts
            .chain(self.rules.iter().map(|it| it.lines.text.clone()))
            .collect()
    }

    /// True if debian/rules or another file in debian/ mentions a program of pkg-rocm-tools.
    pub fn runs_pkg_rocm_tools(&self) -> bool {
        let programs = ["rocm-target-arch", "rocm-test-launcher", PKG_ROCM_TOOLS];
        let texts = self.scripts().join("\n").replace(TOOL_PACKAGE, "");
        programs.iter().any(|name| texts.contains(name))
    }

    /// Returns the `Architecture: all` packages on which dh_rocm does not run, leaving out
    /// documentation.
    pub fn unchecked_packages(&self) -> Vec<&str> {
        let is_for_arch = |(field, _): &&(&str, Relation)| *field == BUILD_DEPENDS_ARCH;
        let is_hook = |rules: &Rc<Rules>| {
            let mut targets = rules
                .dh_rocm_lines()
                .filter_map(|it| rules.lines.targets_of(it));
            targets.any(|it| it.contains("-indep"))
        };
        if !self.relations_to(&[ADDON_PACKAGE]).iter().any(is_for_arch)
            || self.rules.as_ref().is_some_and(is_hook)
        {
            return Vec::new();
        }
        let names = self
            .independent_packages()
            .map(|stanza| stanza.value("Package"));
        names.filter(|name| !is_documentation(name)).collect()
    }

    pub fn runs_dh_rocm(&self) -> bool {
        let by_hand = |rules: &Rc<Rules>| rules.dh_rocm_lines().next().is_some();
        self.build_depends_on(ADDON_PACKAGE) || self.rules.as_ref().is_some_and(by_hand)
    }
}

fn build_dependencies(control: &Control) -> Result<Vec<(&'static str, Relation)>> {
    let mut all = Vec::new();
    for name in BUILD_FIELDS {
        let relations = control
            .dependencies(&[name])?
            .into_iter()
            .flat_map(|dependency| dependency.0);
        all.extend(relations.map(|relation| (name, relation)));
    }
    Ok(all)
}
