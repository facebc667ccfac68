//! Packages and Sources indices into the sources that build HIP code, and all binary packages.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use crate::checks::debian::hip::{HipDependency, hip_dependencies};
use crate::checks::debian::names::{ADDON_PACKAGE, FIRST_WITH_LISTS, PKG_ROCM_TOOLS, TOOL_PACKAGE};
use crate::checks::debian::package::{check_names, is_debug};
use crate::checks::debian::{names, read_index};
use crate::debian::index::IndexEntry;
use crate::debian::package::Package;
use crate::debian::relation::{Dependency, name_in};
use crate::debian::{BUILD_DEPENDS, BuildContext, Packages};
use crate::diagnostic::{Error, Place, Result, quote};
use crate::input::Input;

const LIST_TOOLS: [&str; 3] = [TOOL_PACKAGE, ADDON_PACKAGE, PKG_ROCM_TOOLS];
const DATA: &str = "rocm-target-archs-data";

pub struct Archive {
    pub packages: Packages,
    /// In the order of their names.
    pub sources: Vec<Source>,
    /// The packages that have the field, and whose source is in no index.
    pub without_source: Vec<String>,
}

#[derive(Debug)]
pub struct Source {
    pub name: String,
    pub version: String,
    /// True if the source build-depends on rocm-target-archs or on pkg-rocm-tools.
    pub uses_list_tool: bool,
    /// True if the source build-depends on dh-sequence-rocm.
    pub uses_addon: bool,
    /// True if pkg-rocm-tools is the only one of those three that the source build-depends on.
    pub uses_pkg_rocm_tools: bool,
    /// Its packages that have the field.
    pub declaring: Vec<usize>,
    /// A build for each architecture on which the source has GPU code.
    pub builds: BTreeMap<String, Build>,
}

/// The packages that are installed to build a source for one architecture.
#[derive(Debug)]
pub struct Build {
    /// The architecture of the machine that builds. It differs only for Architecture: all.
    pub builder: String,
    /// The packages that meet the build dependencies.
    pub direct: Vec<usize>,
    /// The same packages, and then all that they depend on.
    pub all: Vec<usize>,
}

/// A stanza of Sources, as far as it matters here.
struct Listed {
    version: Box<str>,
    /// Those of the architecture-dependent build.
    build_depends: Box<str>,
    place: (Rc<str>, usize),
}

impl Archive {
    pub fn read(inputs: &[Input]) -> Result<Self> {
        let (mut packages, mut listed) = (Vec::new(), HashMap::new());
        let of_sources = [
            "Binary",
            "Extra-Source-Only",
            BUILD_DEPENDS[0],
            BUILD_DEPENDS[1],
        ];
        let fields = [&Package::FIELDS[..], &of_sources].concat();
        for input in inputs {
            let name: Rc<str> = input.to_string().into();
            read_index(input, &fields, |entry| {
                if !entry.has("Version") || !entry.has("Architecture") {
                    let problem = "the stanza has no Version or no Architecture; \
                         give Packages and Sources files";
                    return Err(Error::at(Place::new(&name, entry.line), problem));
                }
                if entry.has("Binary") {
                    keep_newest(&mut listed, entry, &name);
                } else {
                    packages.push(entry.package(&name));
                }
                Ok(())
            })?;
        }
        for (is_absent, kind) in [
            (listed.is_empty(), "Sources"),
            (packages.is_empty(), "Packages"),
        ] {
            if is_absent {
                let problem = format!(
                    "no {kind} index was given; \
                     name Packages and Sources, as apt keeps them for deb and deb-src lines"
                );
                return Err(Error::at("rebuild", problem));
            }
        }
        let packages = Packages::new(newest(packages));
        let sources = hip_sources(&packages, &listed)?;
        let is_orphan = |package: &&Package| {
            package.declares_targets() && !listed.contains_key(package.source_name())
        };
        let mut without_source: Vec<String> = packages
            .all
            .iter()
            .filter(is_orphan)
            .map(|package| package.name().to_owned())
            .collect();
        without_source.dedup();
        Ok(Self {
            packages,
            sources,
            without_source,
        })
    }

    /// The package in which a build of `source` finds its list. Our own package prefers pkg-rocm-tools
    /// to its data package.
    pub fn list_package(&self, source: &Source) -> Option<&Package> {
        let newest = |name: &str| {
            let named = self
                .packages
                .all
                .iter()
                .filter(|package| package.name() == name);
            named.reduce(|a, b| {
                if names::is_newer(b.version(), a.version()) {
                    b
                } else {
                    a
                }
            })
        };
        let peer = newest(PKG_ROCM_TOOLS);
        if source.uses_pkg_rocm_tools {
            return peer;
        }
        peer.filter(|peer| !names::is_newer(FIRST_WITH_LISTS, peer.version()))
            .or_else(|| newest(DATA))
    }
}

fn keep_newest(listed: &mut HashMap<Box<str>, Listed>, entry: &IndexEntry, file: &Rc<str>) {
    let (name, version) = (entry.value("Package"), entry.value("Version"));
    let is_newest = listed
        .get(&*name)
        .is_none_or(|known| names::is_newer(&version, &known.version));
    if is_newest && entry.value("Extra-Source-Only") != "yes" {
        let build_depends = [entry.value(BUILD_DEPENDS[0]), entry.value(BUILD_DEPENDS[1])]
            .join(",")
            .into();
        listed.insert(
            name.into(),
            Listed {
                version: version.into(),
                build_depends,
                place: (file.clone(), entry.line),
            },
        );
    }
}

fn newest(mut packages: Vec<Package>) -> Vec<Package> {
    packages.retain(|package| !is_debug(package));
    packages.sort_by(|a, b| (a.name(), a.architecture()).cmp(&(b.name(), b.architecture())));
    packages.dedup_by(|later, kept| {
        let is_same = (later.name(), later.architecture()) == (kept.name(), kept.architecture());
        if is_same && names::is_newer(later.version(), kept.version()) {
            std::mem::swap(later, kept);
        }
        is_same
    });
    packages
}

fn hip_sources(packages: &Packages, listed: &HashMap<Box<str>, Listed>) -> Result<Vec<Source>> {
    let may_build_hip = |entry: &Listed| {
        let relations = entry.build_depends.split([',', '|']);
        let mut names = relations.map(|relation| name_in(relation.trim_start()));
        names.any(|name| LIST_TOOLS.contains(&name) || HipDependency::named(name).is_some())
    };
    let by_dependency = listed
        .iter()
        .filter(|(_, entry)| may_build_hip(entry))
        .map(|(name, _)| &**name);
    let by_field = packages
        .all
        .iter()
        .filter(|package| package.declares_targets())
        .map(|package| package.source_name());
    let mut binaries: BTreeMap<&str, Vec<usize>> = by_dependency
        .chain(by_field)
        .map(|name| (name, Vec::new()))
        .collect();
    for (id, package) in packages.all.iter().enumerate() {
        binaries
            .entry(package.source_name())
            .and_modify(|ids| ids.push(id));
    }
    let architectures = packages
        .all
        .iter()
        .filter(|package| !package.is_architecture_independent());
    let architectures: BTreeSet<&str> = architectures.map(Package::architecture).collect();

    let mut sources = Vec::new();
    for (name, ids) in binaries {
        // Packages whose source is gone cannot be rebuilt.
        if let Some(entry) = listed.get(name) {
            sources.extend(Source::new(
                name,
                entry,
                &current(packages, ids),
                packages,
                &architectures,
            )?);
        }
    }
    Ok(sources)
}

/// Leaves out the packages that an older version of the source has left behind.
fn current(packages: &Packages, mut ids: Vec<usize>) -> Vec<usize> {
    let mut newest: HashMap<&str, &str> = HashMap::new();
    for package in ids.iter().map(|id| &packages.all[*id]) {
        let known = newest
            .entry(package.architecture())
            .or_insert(package.source().1);
        if names::is_newer(package.source().1, known) {
            *known = package.source().1;
        }
    }
    ids.retain(|id| newest[packages.all[*id].architecture()] == packages.all[*id].source().1);
    ids
}

impl Source {
    /// `None` if it turns out not to build HIP code.
    fn new(
        name: &str,
        listed: &Listed,
        binaries: &[usize],
        packages: &Packages,
        indexed: &BTreeSet<&str>,
    ) -> Result<Option<Self>> {
        let fail =
            |problem: String| Error::at(Place::new(&listed.place.0, listed.place.1), problem);
        let dependencies = Dependency::parse_field(&listed.build_depends)
            .map_err(|e| fail(format!("{name}: {e}")))?;
        let relations = || dependencies.iter().flat_map(|dependency| &dependency.0);
        let depends_on = |package: &str| relations().any(|it| it.name() == package);
        // A source that has no HIP build dependency still shows by a list tool where it has GPU code.
        let mut for_hip = Vec::from_iter(hip_dependencies(relations()).map(|(_, it)| it));
        if for_hip.is_empty() {
            for_hip.extend(relations().filter(|it| LIST_TOOLS.contains(&it.name())));
        }
        let declaring: Vec<usize> = binaries
            .iter()
            .copied()
            .filter(|id| packages.all[*id].declares_targets())
            .collect();
        if for_hip.is_empty() && declaring.is_empty() {
            return Ok(None);
        }
        if !names::is_package_name(name) || !names::is_version(&listed.version) {
            return Err(fail(format!(
                "{} is not a Debian package's name and version",
                quote(&format!("{name} {}", listed.version))
            )));
        }
        binaries
            .iter()
            .try_for_each(|id| check_names(&packages.all[*id]))?;

        let built_on: BTreeSet<&str> = (if declaring.is_empty() {
            binaries
        } else {
            &declaring
        })
        .iter()
        .map(|id| packages.all[*id].architecture())
        .collect();
        let mut builds = BTreeMap::new();
        // An architecture-independent package is built on one of the others.
        for architecture in built_on
            .iter()
            .copied()
            .filter(|architecture| *architecture != "all" || built_on.len() == 1)
        {
            let builder = if architecture == "all" {
                indexed.first().unwrap_or(&"amd64")
            } else {
                architecture
            };
            let context = BuildContext {
                build_architecture: builder.into(),
                host_architecture: builder.into(),
                profiles: Vec::new(),
            };
            if !declaring.is_empty() || for_hip.iter().any(|relation| relation.applies(&context)) {
                let (direct, _) = packages.for_build(&dependencies, &context);
                let reached = packages.reach(&direct, builder)?.packages;
                let build = Build {
                    builder: builder.to_owned(),
                    direct,
                    all: reached.into_iter().map(|(id, _)| id).collect(),
                };
                builds.insert(architecture.to_owned(), build);
            }
        }
        Ok(Some(Self {
            name: name.into(),
            version: listed.version.to_string(),
            uses_list_tool: depends_on(TOOL_PACKAGE) || depends_on(PKG_ROCM_TOOLS),
            uses_addon: depends_on(ADDON_PACKAGE),
            uses_pkg_rocm_tools: depends_on(PKG_ROCM_TOOLS)
                && !depends_on(TOOL_PACKAGE)
                && !depends_on(ADDON_PACKAGE),
            declaring,
            builds,
        }))
    }
}
