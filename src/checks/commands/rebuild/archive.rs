//! Reads Packages and Sources indices. The result has every binary package, and the source packages that
//! may build GPU code. A binary package's *id* is its position in `Packages::all`.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use crate::checks::debian::hip::{HipDependency, hip_dependencies};
use crate::checks::debian::names::{ADDON_PACKAGE, FIRST_WITH_LISTS, PKG_ROCM_TOOLS, TOOL_PACKAGE};
use crate::checks::debian::package::{check_names, is_debug};
use crate::checks::debian::{names, read_index};
use crate::debian::control::{BUILD_DEPENDS, BUILD_DEPENDS_ARCH};
use crate::debian::index::IndexEntry;
use crate::debian::package::Package;
use crate::debian::relation::{Dependency, Relation, name_in};
use crate::debian::{BuildContext, Packages};
use crate::diagnostic::{Error, Place, Result, quote};
use crate::input::Input;

const LIST_TOOLS_AND_ADDON: [&str; 3] = [TOOL_PACKAGE, ADDON_PACKAGE, PKG_ROCM_TOOLS];
const DATA_PACKAGE: &str = "rocm-target-archs-data";

pub struct Archive {
    pub packages: Packages,
    /// The source packages that may build GPU code, sorted by name.
    pub sources: Vec<Source>,
    /// The binary packages that have the targets field, and whose source package is in no index.
    pub without_source: Vec<String>,
}

/// A source package that may build GPU code.
#[derive(Debug)]
pub struct Source {
    pub name: String,
    pub version: String,
    /// True if the source package build-depends on rocm-target-archs or on pkg-rocm-tools.
    pub uses_list_tool: bool,
    /// True if the source package build-depends on dh-sequence-rocm.
    pub uses_addon: bool,
    /// True if pkg-rocm-tools is the only one of those three that the source package build-depends on.
    pub uses_pkg_rocm_tools: bool,
    /// The ids of the binary packages that have the targets field.
    pub declaring: Vec<usize>,
    /// A build for each architecture on which the source package has GPU code.
    pub builds: BTreeMap<String, BuildEnvironment>,
}

/// The packages that are installed to build a source package for one architecture.
#[derive(Debug)]
pub struct BuildEnvironment {
    /// The architecture of the machine that builds. For `Architecture: all` this is a real architecture.
    pub builder: String,
    /// The packages that meet the build dependencies.
    pub direct: Vec<usize>,
    /// The `direct` packages, and then their dependencies at any depth. The nearest come first.
    pub all: Vec<usize>,
}

/// The parts of a stanza of Sources that the plan needs.
struct SourceEntry {
    version: Box<str>,
    /// Build-Depends and Build-Depends-Arch, joined. A binNMU does not install Build-Depends-Indep.
    build_depends: Box<str>,
    /// The index and the line at which the stanza starts.
    place: (Rc<str>, usize),
}

impl Archive {
    pub fn read(inputs: &[Input]) -> Result<Self> {
        let (mut packages, mut entries) = (Vec::new(), HashMap::new());
        let source_fields = [
            "Binary",
            "Extra-Source-Only",
            BUILD_DEPENDS,
            BUILD_DEPENDS_ARCH,
        ];
        let fields = [&Package::FIELDS[..], &source_fields].concat();
        for input in inputs {
            let name: Rc<str> = input.to_string().into();
            read_index(input, &fields, |entry| {
                if !entry.has("Version") || !entry.has("Architecture") {
                    let problem = "this stanza lacks the Version field or the Architecture field; \
                         give only Packages and Sources indices";
                    return Err(Error::at(Place::new(&name, entry.line), problem));
                }
                if entry.has("Binary") {
                    keep_newest_source(&mut entries, entry, &name);
                } else {
                    packages.push(entry.package(&name));
                }
                Ok(())
            })?;
        }
        for (is_absent, kind, apt_type) in [
            (entries.is_empty(), "Sources", "deb-src"),
            (packages.is_empty(), "Packages", "deb"),
        ] {
            if is_absent {
                let problem = format!(
                    "no {kind} index was given; give both Packages and Sources \
                     ('apt update' puts a {kind} index in /var/lib/apt/lists for each {apt_type} line)"
                );
                return Err(Error::at("rebuild", problem));
            }
        }
        let packages = Packages::new(newest_binaries(packages));
        let sources = hip_sources(&packages, &entries)?;
        let lacks_source = |package: &&Package| {
            package.declares_targets() && !entries.contains_key(package.source_name())
        };
        let mut without_source: Vec<String> = packages
            .all
            .iter()
            .filter(lacks_source)
            .map(|package| package.name().to_owned())
            .collect();
        without_source.dedup();
        Ok(Self {
            packages,
            sources,
            without_source,
        })
    }

    /// Returns the binary package from which a build of `source` reads the suite's list. rocm-target-archs
    /// reads the lists of pkg-rocm-tools if that package is new enough, and otherwise its own data package.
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
        let pkg_rocm_tools = newest(PKG_ROCM_TOOLS);
        let has_lists = |package: &Package| !names::is_newer(FIRST_WITH_LISTS, package.version());
        if source.uses_pkg_rocm_tools || pkg_rocm_tools.is_some_and(has_lists) {
            pkg_rocm_tools
        } else {
            newest(DATA_PACKAGE)
        }
    }
}

/// Adds a stanza of Sources to `entries`, unless a newer version is there. An Extra-Source-Only stanza
/// is skipped, because the archive keeps that version only to satisfy Built-Using.
fn keep_newest_source(
    entries: &mut HashMap<Box<str>, SourceEntry>,
    entry: &IndexEntry,
    file: &Rc<str>,
) {
    let (name, version) = (entry.value("Package"), entry.value("Version"));
    let is_newest = entries
        .get(&*name)
        .is_none_or(|known| names::is_newer(&version, &known.version));
    if is_newest && entry.value("Extra-Source-Only") != "yes" {
        let build_depends = [entry.value(BUILD_DEPENDS), entry.value(BUILD_DEPENDS_ARCH)]
            .join(",")
            .into();
        entries.insert(
            name.into(),
            SourceEntry {
                version: version.into(),
                build_depends,
                place: (file.clone(), entry.line),
            },
        );
    }
}

/// Keeps the newest version of each binary package on each architecture, and drops debug symbols.
fn newest_binaries(mut packages: Vec<Package>) -> Vec<Package> {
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

/// Returns the source packages that have a HIP build dependency, build-depend on a list tool or on the
/// addon, or have a binary package with the targets field.
fn hip_sources(
    packages: &Packages,
    entries: &HashMap<Box<str>, SourceEntry>,
) -> Result<Vec<Source>> {
    // This test looks only at names, so that the relations of all the other source packages are never parsed.
    let may_build_hip = |entry: &SourceEntry| {
        let relations = entry.build_depends.split([',', '|']);
        let mut names = relations.map(|relation| name_in(relation.trim_start()));
        names.any(|name| {
            LIST_TOOLS_AND_ADDON.contains(&name) || HipDependency::named(name).is_some()
        })
    };
    let by_dependency = entries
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
        // A binary package whose source package is gone cannot be rebuilt.
        if let Some(entry) = entries.get(name) {
            sources.extend(Source::new(
                name,
                entry,
                &without_leftovers(packages, ids),
                packages,
                &architectures,
            )?);
        }
    }
    Ok(sources)
}

/// Removes the binary packages that only an older version of the source package built, such as a
/// library with the previous soname.
fn without_leftovers(packages: &Packages, mut ids: Vec<usize>) -> Vec<usize> {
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
    /// Returns `None` if nothing shows that the source package builds GPU code. `binaries` has the ids of
    /// its binary packages, and `indexed_architectures` has the architectures of the Packages indices.
    fn new(
        name: &str,
        entry: &SourceEntry,
        binaries: &[usize],
        packages: &Packages,
        indexed_architectures: &BTreeSet<&str>,
    ) -> Result<Option<Self>> {
        let dependencies = Dependency::parse_field(&entry.build_depends)
            .map_err(|e| entry.error(format!("{name}: {e}")))?;
        let relations = Vec::from_iter(dependencies.iter().flat_map(|dependency| &dependency.0));
        let gpu_relations = gpu_relations(&relations);
        let mut declaring = binaries.to_vec();
        declaring.retain(|id| packages.all[*id].declares_targets());
        if gpu_relations.is_empty() && declaring.is_empty() {
            return Ok(None);
        }
        entry.check_name_and_version(name)?;
        for id in binaries {
            check_names(&packages.all[*id])?;
        }

        // The targets field shows which architectures have GPU code. Without the field, only the
        // restrictions on the build dependencies show that.
        let has_field = !declaring.is_empty();
        let candidates = if has_field { &declaring } else { binaries };
        let mut builds = BTreeMap::new();
        for architecture in built_architectures(packages, candidates) {
            let context = build_context(architecture, indexed_architectures);
            if has_field || gpu_relations.iter().any(|it| it.applies(&context)) {
                let build = BuildEnvironment::new(packages, &dependencies, &context)?;
                builds.insert(architecture.to_owned(), build);
            }
        }

        let depends_on = |package: &str| relations.iter().any(|it| it.name() == package);
        Ok(Some(Self {
            name: name.into(),
            version: entry.version.to_string(),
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

impl SourceEntry {
    fn error(&self, problem: String) -> Error {
        Error::at(Place::new(&self.place.0, self.place.1), problem)
    }

    /// Refuses a malformed name or version, because both are copied into requests for wanna-build.
    fn check_name_and_version(&self, name: &str) -> Result<()> {
        if names::is_package_name(name) && names::is_version(&self.version) {
            return Ok(());
        }
        Err(self.error(format!(
            "{} is not a valid name and version for a source package",
            quote(&format!("{name} {}", self.version))
        )))
    }
}

impl BuildEnvironment {
    fn new(
        packages: &Packages,
        dependencies: &[Dependency],
        context: &BuildContext,
    ) -> Result<Self> {
        let builder = context.build_architecture.clone();
        let (direct, _) = packages.for_build(dependencies, context);
        let reached = packages.reach(&direct, &builder)?.packages;
        Ok(Self {
            builder,
            direct,
            all: reached.into_iter().map(|(id, _)| id).collect(),
        })
    }
}

/// Returns the build dependencies whose restrictions show where a source package builds GPU code. Those
/// are the HIP build dependencies or, if there are none, the list tools and the addon.
fn gpu_relations<'a>(relations: &[&'a Relation]) -> Vec<&'a Relation> {
    let all = || relations.iter().copied();
    let hip = Vec::from_iter(hip_dependencies(all()).map(|(_, relation)| relation));
    if hip.is_empty() {
        Vec::from_iter(all().filter(|it| LIST_TOOLS_AND_ADDON.contains(&it.name())))
    } else {
        hip
    }
}

/// Returns the architectures of some binary packages. `all` counts only if there is no other
/// architecture, because the build for another architecture can make the `Architecture: all` packages too.
fn built_architectures<'a>(packages: &'a Packages, ids: &[usize]) -> BTreeSet<&'a str> {
    let mut architectures =
        BTreeSet::from_iter(ids.iter().map(|id| packages.all[*id].architecture()));
    if architectures.len() > 1 {
        architectures.remove("all");
    }
    architectures
}

/// Describes a native build without profiles. `all` is built on the first architecture of the indices.
fn build_context(architecture: &str, indexed_architectures: &BTreeSet<&str>) -> BuildContext {
    let builder = match architecture {
        "all" => indexed_architectures.first().unwrap_or(&"amd64"),
        _ => architecture,
    };
    BuildContext {
        build_architecture: builder.into(),
        host_architecture: builder.into(),
        profiles: Vec::new(),
    }
}
