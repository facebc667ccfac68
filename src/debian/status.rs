//! The installed packages, from dpkg's status file, and which of them meet a dependency.

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;

use super::relation::Relation;
use super::{Dependency, FIELD, database};
use crate::diagnostic::{Error, Result};
use crate::targets::TargetList;

#[derive(Debug)]
pub struct Installed {
    path: String,
    packages: Vec<Package>,
    /// For each real or virtual name, the indices of the packages that are or provide it.
    by_name: HashMap<String, Vec<usize>>,
}

/// Its fields stay text until they are needed: most packages are never looked at.
#[derive(Debug)]
pub struct Package {
    pub name: String,
    pub architecture: String,
    /// Where its stanza starts, which also tells it from the same name on another architecture.
    pub line: usize,
    version: String,
    multi_arch: String,
    provides: String,
    depends: String,
    targets: String,
}

impl Installed {
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let file = File::open(path).map_err(|e| {
            Error::at(
                &name,
                format!("{e}; set DPKG_ADMINDIR to dpkg's database folder"),
            )
        })?;
        let fields = [
            "Package",
            "Status",
            "Version",
            "Architecture",
            "Multi-Arch",
            "Provides",
            "Pre-Depends",
            "Depends",
            FIELD,
        ];
        let mut packages = Vec::new();
        database::scan(&name, file, fields, |line, values| {
            let [
                name,
                status,
                version,
                architecture,
                multi_arch,
                provides,
                pre,
                depends,
                targets,
            ] = values;
            // A package that waits for triggers is configured all the same.
            let state = status.rsplit(' ').next();
            if matches!(
                state,
                Some("installed" | "triggers-pending" | "triggers-awaited")
            ) {
                packages.push(Package {
                    name: name.clone(),
                    architecture: architecture.clone(),
                    line,
                    version: version.clone(),
                    multi_arch: multi_arch.clone(),
                    provides: provides.clone(),
                    depends: [pre.as_str(), depends].join(","),
                    targets: targets.clone(),
                });
            }
        })?;

        let mut by_name: HashMap<String, Vec<usize>> = HashMap::with_capacity(packages.len());
        for (index, package) in packages.iter().enumerate() {
            let provided = package.provides.split(',').filter_map(leading_name);
            for name in provided.chain([package.name.as_str()]) {
                by_name.entry(name.to_owned()).or_default().push(index);
            }
        }
        Ok(Self {
            path: name,
            packages,
            by_name,
        })
    }

    /// The packages that meet the first alternative that is met at all, for a dependant of
    /// `architecture`. That is one real package, or else every provider, since any of them
    /// may be the one that gets linked.
    pub fn resolve(
        &self,
        dependency: &Dependency,
        architecture: &str,
        native: &str,
    ) -> Result<Vec<&Package>> {
        for relation in &dependency.0 {
            let mut candidates: Vec<&Package> =
                (self.by_name.get(relation.name()).into_iter().flatten())
                    .map(|&index| &self.packages[index])
                    .filter(|package| package.fits(relation, architecture, native))
                    .collect();
            candidates.sort_by_key(|package| package.architecture != architecture);

            let is_real =
                |p: &Package| p.name == relation.name() && relation.admits(Some(&p.version));
            if let Some(real) = candidates.iter().find(|package| is_real(package)) {
                return Ok(vec![real]);
            }
            let mut providers = Vec::new();
            for package in candidates {
                let provided = self.relations(package, &package.provides)?;
                if provided.iter().flat_map(|entry| &entry.0).any(|provided| {
                    provided.name() == relation.name()
                        && relation.admits(provided.exact_version().as_deref())
                }) {
                    providers.push(package);
                }
            }
            if !providers.is_empty() {
                return Ok(providers);
            }
        }
        Ok(Vec::new())
    }

    /// Its Pre-Depends and Depends.
    pub fn dependencies(&self, package: &Package) -> Result<Vec<Dependency>> {
        self.relations(package, &package.depends)
    }

    /// The targets that it was built for: none if it does not say.
    pub fn targets(&self, package: &Package) -> Result<TargetList> {
        TargetList::parse_field(&package.targets)
            .map_err(|e| self.malformed(package, format!("{FIELD}: {e}")))
    }

    fn relations(&self, package: &Package, field: &str) -> Result<Vec<Dependency>> {
        Dependency::parse_field(field).map_err(|e| self.malformed(package, e.to_string()))
    }

    fn malformed(&self, package: &Package, problem: String) -> Error {
        Error::at(
            format!("{}:{}: package {}", self.path, package.line, package.name),
            problem,
        )
    }
}

impl Package {
    pub fn is_architecture_independent(&self) -> bool {
        matches!(self.architecture.as_str(), "all" | "")
    }

    /// The multiarch rules of Dpkg::Deps::KnownFacts.
    fn fits(&self, relation: &Relation, architecture: &str, native: &str) -> bool {
        let runs_as =
            |wanted: &str| self.architecture == wanted || self.is_architecture_independent();
        match relation.qualifier() {
            None => self.multi_arch == "foreign" || runs_as(architecture),
            Some("any") => self.multi_arch == "allowed",
            Some("native") => runs_as(native),
            Some(named) => self.architecture == named,
        }
    }
}

fn leading_name(relation: &str) -> Option<&str> {
    relation
        .split([' ', '\t', '(', ':'])
        .find(|word| !word.is_empty())
}
