//! A set of binary packages, installed or in an index, and which of them a dependency brings in.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet, VecDeque};
use std::path::Path;
use std::rc::Rc;

use indexmap::IndexSet;

use super::relation::{BuildContext, Dependency, Relation, entries};
use super::stanza::Stanza;
use super::{field, index, names};
use crate::diagnostic::{Error, Place, Result};
use crate::input::{MIB, open_regular, read_text};
use crate::targets::TargetList;

/// Its fields stay text until they are needed: most packages are never looked at.
#[derive(Debug)]
pub struct Package {
    file: Rc<str>,
    line: u32,
    /// The values of `FIELDS`, one after another, and where each ends.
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
        field::ARCHITECTURE,
        field::OPTIONS,
    ];

    pub fn new(file: &Rc<str>, stanza: &Stanza) -> Self {
        let values = Self::FIELDS.map(|name| stanza.value(name));
        let mut end = 0;
        Self {
            file: file.clone(),
            line: stanza.line as u32,
            text: values.concat().into(),
            ends: values.map(|value| {
                end += value.len() as u32;
                end
            }),
        }
    }

    /// The value of one of `FIELDS`.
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

    /// Whether it declares its GPU targets.
    pub fn has_field(&self) -> bool {
        !self.value(field::ARCHITECTURE).is_empty()
    }

    pub fn is_architecture_independent(&self) -> bool {
        matches!(self.architecture(), "all" | "")
    }

    /// Its source package, and the version of that which it was built from.
    pub fn source(&self) -> (&str, &str) {
        field::source_of(self.name(), self.version(), self.value("Source"))
    }

    /// Whether it holds debug symbols. dpkg copies the fields of a package into those too.
    pub fn is_debug(&self) -> bool {
        self.name().ends_with("-dbgsym")
    }

    /// The targets that it was built for: none if it does not say.
    pub fn targets(&self) -> Result<TargetList> {
        TargetList::parse_field(self.value(field::ARCHITECTURE))
            .map_err(|e| self.malformed(format!("{}: {e}", field::ARCHITECTURE)))
    }

    /// Everything that its Pre-Depends and Depends name.
    pub fn relations(&self) -> Result<Vec<Relation>> {
        let parse = |name| Dependency::parse_field(self.value(name)).map_err(|e| self.malformed(e));
        let dependencies = parse("Pre-Depends")?.into_iter().chain(parse("Depends")?);
        Ok(dependencies.flat_map(|dependency| dependency.0).collect())
    }

    pub fn uses_hip_runtime(&self) -> bool {
        self.value("Depends").contains("libamdhip64")
    }

    /// Whether `relation` asks for its own version, as one on a package of the same source does.
    /// After a binNMU, the packages that were not rebuilt have the source's version.
    pub fn is_tied_to(&self, relation: &Relation) -> bool {
        let own = [self.version(), self.source().1];
        relation
            .exact_version()
            .is_some_and(|version| own.contains(&version.as_str()))
    }

    /// The paths that dpkg's database in `folder` lists for it.
    pub fn installed_files(&self, folder: &Path) -> Vec<String> {
        let (name, architecture) = (self.name(), self.architecture());
        let lists = [
            format!("info/{name}:{architecture}.list"),
            format!("info/{name}.list"),
        ];
        let text = lists
            .iter()
            .find_map(|list| read_text(&folder.join(list), 64 * MIB).ok());
        text.unwrap_or_default().lines().map(String::from).collect()
    }

    /// Its name, version and architecture may then be written where other tools read them.
    pub fn check_names(&self) -> Result<()> {
        let is_valid = names::is_package_name(self.name())
            && names::is_version(self.version())
            && names::is_package_name(self.architecture());
        is_valid.then_some(()).ok_or_else(|| {
            self.malformed("its name, version or architecture is not a valid Debian one")
        })
    }

    pub fn place(&self) -> Place {
        Place::new(&self.file, self.line as usize)
    }

    pub fn malformed(&self, problem: impl std::fmt::Display) -> Error {
        Error::at(self.place(), format!("package {}: {problem}", self.name()))
    }

    /// The multiarch rules of Dpkg::Deps::KnownFacts.
    fn fits(&self, relation: &Relation, architecture: &str, native: &str) -> bool {
        let runs_as = |wanted| self.architecture() == wanted || self.is_architecture_independent();
        match relation.qualifier() {
            None => self.value("Multi-Arch") == "foreign" || runs_as(architecture),
            Some("any") => self.value("Multi-Arch") == "allowed",
            Some("native") => runs_as(native),
            Some(named) => self.architecture() == named,
        }
    }
}

/// A package is known by its position in `all`.
#[derive(Debug)]
pub struct Packages {
    pub all: Vec<Package>,
    by_name: HashMap<Box<str>, Vec<Offer>>,
    resolved: RefCell<Resolved>,
}

/// What each entry of a Depends field resolves to, by architecture and text.
type Resolved = HashMap<(String, String), Rc<[usize]>>;

/// A name under which a package can be had.
#[derive(Debug)]
enum Offer {
    Real(usize),
    Provided(usize, Option<Box<str>>),
}

/// What some packages bring in, nearest first.
#[derive(Debug, Default)]
pub struct Reached {
    /// Each package, and the root that led to it.
    pub packages: Vec<(usize, usize)>,
    /// Each dependency that nothing meets, with the package that has it.
    pub unmet: Vec<(usize, String)>,
}

impl Packages {
    pub fn new(all: Vec<Package>) -> Self {
        let mut by_name: HashMap<Box<str>, Vec<Offer>> = HashMap::with_capacity(all.len());
        let mut offer = |name: &str, offer| {
            // Nearly every name has one offer, and an index has 200,000 names.
            let offers = by_name
                .entry(name.into())
                .or_insert_with(|| Vec::with_capacity(1));
            offers.push(offer);
        };
        for (id, package) in all.iter().enumerate() {
            offer(package.name(), Offer::Real(id));
            for provided in entries(package.value("Provides")) {
                let words = provided.split(|c: char| c.is_whitespace() || "(=)".contains(c));
                let mut words = words.filter(|word| !word.is_empty());
                let name = words.next().and_then(|name| name.split(':').next());
                offer(
                    name.unwrap_or_default(),
                    Offer::Provided(id, words.next().map(Box::from)),
                );
            }
        }
        Self {
            all,
            by_name,
            resolved: RefCell::default(),
        }
    }

    /// The packages that dpkg's database in `folder` has as installed.
    pub fn read_installed(folder: &Path) -> Result<Vec<Package>> {
        let path = folder.join("status");
        let name: Rc<str> = path.display().to_string().into();
        let file = open_regular(&path).map_err(|e| {
            Error::at(
                &name,
                format!("{e}; set DPKG_ADMINDIR to dpkg's database folder"),
            )
        })?;
        let fields = [&Package::FIELDS[..], &["Status"]].concat();
        let mut packages = Vec::new();
        index::scan(&name, file, &fields, |stanza| {
            // A package that waits for triggers is configured all the same.
            let state = stanza.value("Status").rsplit(' ').next();
            if matches!(
                state,
                Some("installed" | "triggers-pending" | "triggers-awaited")
            ) {
                packages.push(Package::new(&name, stanza));
            }
            Ok(())
        })?;
        Ok(packages)
    }

    /// The packages that meet the first alternative that is met at all, for a dependant of
    /// `architecture`. That is one real package, or else every provider, since any of them
    /// may be the one that gets linked.
    fn resolve(&self, dependency: &Dependency, architecture: &str, native: &str) -> Vec<usize> {
        for relation in &dependency.0 {
            let fits = |id: usize| self.all[id].fits(relation, architecture, native);
            let (mut real, mut providers) = (Vec::new(), Vec::new());
            for offer in self.by_name.get(relation.name()).into_iter().flatten() {
                match offer {
                    Offer::Real(id)
                        if fits(*id) && relation.admits(Some(self.all[*id].version())) =>
                    {
                        real.push(*id)
                    }
                    Offer::Provided(id, version)
                        if fits(*id) && relation.admits(version.as_deref()) =>
                    {
                        providers.push(*id)
                    }
                    _ => {}
                }
            }
            let is_foreign = |id: &usize| self.all[*id].architecture() != architecture;
            match real.into_iter().min_by_key(is_foreign) {
                Some(real) => return vec![real],
                None if !providers.is_empty() => return providers,
                None => {}
            }
        }
        Vec::new()
    }

    /// The packages that meet those build dependencies that apply, and the dependencies that
    /// nothing meets.
    pub fn for_build(
        &self,
        dependencies: &[Dependency],
        context: &BuildContext,
    ) -> (Vec<usize>, Vec<Dependency>) {
        let (mut roots, mut unmet) = (IndexSet::new(), Vec::new());
        let mut seen = HashSet::new();
        for dependency in dependencies.iter().filter_map(|d| d.applied(context)) {
            if seen.insert(dependency.to_string()) {
                let found = self.resolve(
                    &dependency,
                    &context.host_architecture,
                    &context.build_architecture,
                );
                if found.is_empty() {
                    unmet.push(dependency);
                }
                roots.extend(found);
            }
        }
        (roots.into_iter().collect(), unmet)
    }

    /// The `roots` and all that they bring in through Pre-Depends and Depends.
    pub fn reach(&self, roots: &[usize], native: &str) -> Result<Reached> {
        let mut queue: VecDeque<_> = roots.iter().map(|&root| (root, root)).collect();
        let (mut seen, mut followed) = (HashSet::new(), HashSet::new());
        let mut reached = Reached::default();
        while let Some((id, root)) = queue.pop_front() {
            if !seen.insert(id) {
                continue;
            }
            reached.packages.push((id, root));
            let package = &self.all[id];
            // dpkg treats an Architecture: all package as one of its own architecture.
            let architecture = match package.is_architecture_independent() {
                true => native,
                false => package.architecture(),
            };
            let fields = [package.value("Pre-Depends"), package.value("Depends")];
            for entry in fields.into_iter().flat_map(entries) {
                if followed.insert((architecture, entry)) {
                    let found = self.resolve_entry(package, entry, architecture, native)?;
                    if found.is_empty() {
                        reached.unmet.push((id, entry.to_owned()));
                    }
                    queue.extend(found.iter().map(|&found| (found, root)));
                }
            }
        }
        Ok(reached)
    }

    /// The packages of its own source that a package brings in.
    pub fn siblings_below(&self, id: usize) -> Result<Vec<usize>> {
        let package = &self.all[id];
        let is_sibling =
            |other: &usize| *other != id && self.all[*other].source().0 == package.source().0;
        let reached = self.reach(&[id], package.architecture())?.packages;
        Ok(reached
            .into_iter()
            .map(|(other, _)| other)
            .filter(is_sibling)
            .collect())
    }

    fn resolve_entry(
        &self,
        package: &Package,
        entry: &str,
        architecture: &str,
        native: &str,
    ) -> Result<Rc<[usize]>> {
        let key = (architecture.to_owned(), entry.to_owned());
        if let Some(found) = self.resolved.borrow().get(&key) {
            return Ok(found.clone());
        }
        let dependency = Dependency::parse(entry).map_err(|e| package.malformed(e))?;
        let found: Rc<[usize]> = self.resolve(&dependency, architecture, native).into();
        self.resolved.borrow_mut().insert(key, found.clone());
        Ok(found)
    }
}
