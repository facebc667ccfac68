//! A set of binary packages, installed or in an index, and which of them a dependency brings in.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::rc::Rc;

use indexmap::IndexSet;

use super::index;
use super::package::Package;
use super::relation::{BuildContext, Dependency, Relation, entries, name_in};
use crate::diagnostic::{Error, Result};
use crate::input::open_regular;

/// A set of binary packages. The id of a package is its position in `all`.
#[derive(Debug)]
pub struct Packages {
    pub all: Vec<Package>,
    /// The names of the packages, real and provided, sorted by hash. An index has 200,000 names,
    /// and a map of strings would take longer to fill than the index takes to read.
    by_name: Vec<HashedName>,
    resolved: RefCell<Resolved>,
}

/// A cache of the packages that meet an entry of Depends, by the dependant's architecture and the
/// entry's text.
type Resolved = HashMap<(String, String), Rc<[usize]>>;

/// The hash of a name that a package has or provides, and the id of that package.
type HashedName = (u64, usize);

fn hash(name: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(name)
}

/// The packages that some root packages depend on at any depth, together with the roots.
#[derive(Clone, Debug, Default)]
pub struct Reached {
    /// Each package, with the root that led to the package. The nearest packages come first.
    pub packages: Vec<(usize, usize)>,
    /// Each package that has an unmet dependency, with the text of that dependency.
    pub unmet: Vec<(usize, String)>,
}

impl Packages {
    pub fn new(all: Vec<Package>) -> Self {
        let mut by_name = Vec::new();
        for (id, package) in all.iter().enumerate() {
            let provided = entries(package.value("Provides")).map(name_in);
            by_name.extend(
                provided
                    .chain([package.name()])
                    .map(|name| (hash(name), id)),
            );
        }
        by_name.sort_unstable();
        by_name.dedup();
        Self {
            all,
            by_name,
            resolved: RefCell::default(),
        }
    }

    /// Returns the packages that have or provide this name. A collision of hashes may add others.
    fn candidates(&self, name: &str) -> impl Iterator<Item = usize> {
        let wanted = hash(name);
        let from = &self.by_name[self.by_name.partition_point(|(hash, _)| *hash < wanted)..];
        from.iter()
            .take_while(move |(hash, _)| *hash == wanted)
            .map(|(_, id)| *id)
    }

    /// Reads the installed packages from dpkg's database in `directory`.
    pub fn read_installed(directory: &Path) -> Result<Vec<Package>> {
        let path = directory.join("status");
        let name: Rc<str> = path.display().to_string().into();
        let file = open_regular(&path).map_err(|e| {
            Error::at(
                &name,
                format!("{e}; set DPKG_ADMINDIR to dpkg's database directory"),
            )
        })?;
        let fields = [&Package::FIELDS[..], &["Status"]].concat();
        let mut packages = Vec::new();
        index::scan(&name, file, &fields, |entry| {
            // A package that waits for triggers is configured all the same.
            let status = entry.value("Status");
            if matches!(
                status.rsplit(' ').next(),
                Some("installed" | "triggers-pending" | "triggers-awaited")
            ) {
                packages.push(entry.package(&name));
            }
            Ok(())
        })?;
        Ok(packages)
    }

    /// Returns the packages that meet `dependency` for a dependant of `architecture`. The first
    /// alternative that is met counts. The result is one real package, or else every provider,
    /// because any provider may be the one that gets linked.
    fn resolve(&self, dependency: &Dependency, architecture: &str, native: &str) -> Vec<usize> {
        let meet = |relation: &Relation| {
            let fitting = self
                .candidates(relation.name())
                .filter(|id| self.all[*id].fits(relation, architecture, native));
            let is_real = |id: &usize| {
                let package = &self.all[*id];
                package.name() == relation.name() && relation.admits(Some(package.version()))
            };
            let (real, mut others): (Vec<usize>, Vec<usize>) = fitting.partition(is_real);
            others.retain(|id| self.all[*id].provides(relation));
            let is_foreign = |id: &usize| self.all[*id].architecture() != architecture;
            let real = real.into_iter().min_by_key(is_foreign);
            real.map_or(others, |real| vec![real])
        };
        let mut alternatives = dependency.0.iter().map(meet);
        alternatives
            .find(|found| !found.is_empty())
            .unwrap_or_default()
    }

    /// Returns the providers of any architecture, because dpkg-checkbuilddeps lets any provider
    /// meet a relation.
    pub fn providers(&self, dependency: &Dependency) -> Vec<usize> {
        let of = |relation| {
            let candidates = self.candidates(Relation::name(relation));
            candidates.filter(move |id| self.all[*id].provides(relation))
        };
        dependency.0.iter().flat_map(of).collect()
    }

    /// Resolves the build dependencies that apply in `context`. Returns the packages that meet
    /// them, and the build dependencies that are unmet.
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

    /// Returns the `roots` and all that they bring in through Pre-Depends and Depends.
    pub fn reach(&self, roots: &[usize], native: &str) -> Result<Reached> {
        self.reach_with(roots, native, |_, _| Ok(None))
    }

    /// Does the same as `reach`, but first passes each package and each entry of its dependencies
    /// to `instead`. If `instead` returns packages, the walk visits those in place of the packages
    /// that meet the entry.
    pub fn reach_with(
        &self,
        roots: &[usize],
        native: &str,
        mut instead: impl FnMut(usize, &str) -> Result<Option<Vec<usize>>>,
    ) -> Result<Reached> {
        let mut queue: VecDeque<_> = roots.iter().map(|&root| (root, root)).collect();
        let (mut seen, mut followed) = (HashSet::new(), HashSet::new());
        let mut reached = Reached::default();
        while let Some((id, root)) = queue.pop_front() {
            if !seen.insert(id) {
                continue;
            }
            reached.packages.push((id, root));
            let package = &self.all[id];
            let architecture = package.runs_as(native);
            for entry in package.dependencies() {
                if let Some(others) = instead(id, entry)? {
                    queue.extend(others.into_iter().map(|other| (other, root)));
                } else if followed.insert((architecture, entry)) {
                    let found = self.resolve_entry(package, entry, native)?;
                    if found.is_empty() {
                        reached.unmet.push((id, entry.to_owned()));
                    }
                    queue.extend(found.iter().map(|&found| (found, root)));
                }
            }
        }
        Ok(reached)
    }

    /// Returns the packages that meet one entry of the Pre-Depends or Depends of `package`.
    pub fn resolve_entry(
        &self,
        package: &Package,
        entry: &str,
        native: &str,
    ) -> Result<Rc<[usize]>> {
        let architecture = package.runs_as(native);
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
