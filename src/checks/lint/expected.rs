//! Decides which list lint compares each source tree, package or file with.
//!
//! No list is read until a check needs it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::source::{Tree, TreeLists};
use crate::checks::targets::{served, unserved};
use crate::checks::verify::{has_filters, list_of_tree, replay, title_under};
use crate::debian::changelog::Suite;
use crate::diagnostic::{Notes, Result};
use crate::query::base_list::{BaseList, ListFile};
use crate::query::gpu_libraries::GpuLibrary;
use crate::query::list_source::ListSource;
use crate::query::options::Filters;
use crate::query::{Options, Query, suite};
use crate::targets::{TargetList, Vendor};

/// The targets that a build should have.
#[derive(Clone, Debug)]
pub struct Expected {
    pub required: TargetList,
    /// This has more targets than `required` if debian/rules asks for several lists.
    pub allowed: TargetList,
    /// What a message calls the list.
    pub title: String,
    /// The reason why the build may rightly have fewer targets, if there is one.
    pub uncertainty: Option<String>,
    /// The titles of the base lists that these targets come from.
    base_titles: Vec<String>,
}

/// What is known about where a package or a file was built.
#[derive(Clone, Copy)]
pub struct Provenance<'a> {
    pub tree: Option<&'a Tree>,
    pub suite: &'a SuiteSource,
}

/// Says where the suite comes from, if neither the command line nor the options give a list.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum SuiteSource {
    /// The suite comes from a .changes file, or from the changelog inside a package.
    Named(Suite),
    TreesChangelog,
    /// The suite is the one that a build of the tree would use on this system.
    BuildOnThisSystem,
    /// The suite is that of this system, which is a derivative of Debian.
    ThisDerivative,
}

/// Finds the list for each input, and keeps the lists that have been read.
pub struct Lists<'a> {
    /// lint's own command line and environment.
    query: &'a Query<'a>,
    /// The list that the command line or the environment gives. It replaces every other list.
    named: Option<BaseList>,
    pub named_file: Option<ListFile>,
    /// The suites' lists that have been read, by `--dist`, the source of the suite, and the tree.
    by_suite: HashMap<(Option<String>, SuiteSource, PathBuf), (BaseList, Notes)>,
    /// What `--reduce` finds for each tree. `None` if the tree's build dependencies are not installed.
    libraries: HashMap<PathBuf, Option<Vec<GpuLibrary>>>,
    /// The titles of the lists that something was compared with, for lint's last line.
    pub titles: IndexSet<String>,
}

impl<'a> Lists<'a> {
    pub fn new(query: &'a Query, notes: &mut Notes) -> Result<Self> {
        let (named, named_file) = match &query.source {
            ListSource::Suite => (None, None),
            // The file may be a pipe, which can be read only once.
            ListSource::File(origin, input) => {
                let file = ListFile::read(origin, input)?;
                (Some(file.parse(origin)?), Some(file))
            }
            _ => (Some(query.base_list(notes)?), None),
        };
        Ok(Self {
            query,
            named,
            named_file,
            by_suite: HashMap::new(),
            libraries: HashMap::new(),
            titles: IndexSet::new(),
        })
    }

    /// Returns the lists for a source tree, unless its packaging has nothing to do with GPU targets.
    pub fn for_rules(&mut self, tree: &Tree, notes: &mut Notes) -> Result<Option<TreeLists>> {
        let has_list = tree.rules.as_ref().is_some_and(|it| !it.lists.is_empty());
        if !has_list && !tree.runs_dh_rocm() {
            return Ok(None);
        }
        let provenance = Provenance {
            tree: Some(tree),
            suite: &SuiteSource::TreesChangelog,
        };
        let expected = self.expected(provenance, Some(Options::default()), notes)?;
        let suite_list = list_of_tree(self.query.environment, &tree.path).ok();
        Ok(suite_list.map(|suite_list| TreeLists {
            suite_list: suite_list.targets.of_vendor(Vendor::Amd),
            expected: expected.required.of_vendor(Vendor::Amd),
            title: expected.title,
        }))
    }

    /// True if a .deb was evidently built for this system, and this system is a derivative of
    /// Debian. A derivative builds Debian's source packages unchanged, so the changelog in such a
    /// .deb gives a suite of Debian's. The sign is that the .deb serves this system's list, but not
    /// the list of its changelog.
    pub fn is_built_for_derivative(
        &mut self,
        provenance: Provenance,
        recorded: &Option<Options>,
        built_for: &TargetList,
    ) -> Result<bool> {
        let distributions = &self.query.environment.distributions;
        let mut has_list_of = |suite| -> Result<bool> {
            let provenance = Provenance {
                suite,
                ..provenance
            };
            let list = self.work_out(provenance, recorded.clone(), &mut Notes::default())?;
            Ok(unserved(&list.required.of_vendor(Vendor::Amd), built_for).is_empty())
        };
        Ok(!has_list_of(provenance.suite)?
            && suite::of_derivative(distributions)?.is_some()
            && has_list_of(&SuiteSource::ThisDerivative)?)
    }

    /// Returns the targets that a build should have, and remembers the list for lint's last line.
    /// `recorded` are the options in a package's options field. Without them, the tree's options apply.
    pub fn expected(
        &mut self,
        provenance: Provenance,
        recorded: Option<Options>,
        notes: &mut Notes,
    ) -> Result<Expected> {
        let expected = self.work_out(provenance, recorded, notes)?;
        self.titles.extend(expected.base_titles.iter().cloned());
        Ok(expected)
    }

    /// If debian/rules asks for several lists, a file must have the targets that all the lists
    /// share, and may have the targets of any list.
    fn work_out(
        &mut self,
        provenance: Provenance,
        recorded: Option<Options>,
        notes: &mut Notes,
    ) -> Result<Expected> {
        let rules = provenance.tree.and_then(|tree| tree.rules.as_ref());
        let requests = match (recorded, rules) {
            (None, Some(rules)) => rules.requested_options(),
            (recorded, _) => vec![Some(recorded.unwrap_or_default())],
        };
        let mut requests = requests.into_iter();
        let mut expected = self.for_options(provenance, requests.next().flatten(), notes)?;
        for options in requests {
            let other = self.for_options(provenance, options, notes)?;
            let allowed = expected.allowed.iter().chain(&other.allowed);
            expected.allowed = allowed.cloned().collect();
            expected.required = served(&expected.required, &other.required);
            expected.uncertainty = expected.uncertainty.or(other.uncertainty);
            expected.base_titles.extend(other.base_titles);
        }
        Ok(expected)
    }

    /// Returns the list for one set of options. `options` is `None` if debian/rules does not show
    /// the options. Filters on the command line replace those of the build.
    fn for_options(
        &mut self,
        provenance: Provenance,
        options: Option<Options>,
        notes: &mut Notes,
    ) -> Result<Expected> {
        let mut uncertainty = None;
        if options.is_none() && self.named.is_none() {
            uncertainty = Some("lint cannot work out the options in debian/rules".to_owned());
        }
        let own = options.unwrap_or_default();
        let base = self.base_list(&own, provenance, notes)?;
        if has_filters(&self.query.options.filters) {
            let query = Query {
                tree: provenance.directory(),
                ..self.query.clone()
            };
            let targets = query.filter(&base, notes)?.targets;
            return Ok(Expected::new(targets, &base, &query.filters(), None));
        }

        let options = Options {
            filters: Filters {
                strict: false,
                ..self.query.source.in_effect(&own.filters)
            },
            ..Options::default()
        };
        let mut libraries = &[][..];
        if options.filters.reduce {
            match self.libraries(provenance) {
                Some(found) => libraries = found,
                None => {
                    let reason = "the build used --reduce, which lint can repeat only with \
                                  the source tree and its installed build dependencies";
                    uncertainty = Some(reason.to_owned());
                }
            }
        }
        let targets = replay(&options, &base.targets, libraries).unwrap_or_else(|e| {
            let reason = "the build's options give an error on this list";
            uncertainty = Some(format!("{reason} ({e})"));
            base.targets.clone()
        });
        Ok(Expected::new(targets, &base, &options.filters, uncertainty))
    }

    /// Returns the GPU libraries that `--reduce` would find for the source tree, if there is a tree
    /// and its build dependencies are installed.
    fn libraries(&mut self, provenance: Provenance) -> Option<&[GpuLibrary]> {
        let (tree, build) = (&provenance.tree?.path, &self.query.environment.build);
        let find = || {
            let found = build.reduction(tree).ok()?;
            found.unmet.is_none().then_some(found.libraries)
        };
        let known = self.libraries.entry(tree.clone());
        known.or_insert_with(find).as_deref()
    }

    /// Returns the list to which the filters apply, for a build whose options were `own`.
    fn base_list(
        &mut self,
        own: &Options,
        provenance: Provenance,
        notes: &mut Notes,
    ) -> Result<BaseList> {
        if let Some(named) = &self.named {
            return Ok(named.clone());
        }
        if let Some(text) = &own.targets {
            return Ok(BaseList {
                title: "the packaging's own list".into(),
                ..BaseList::from_text("--targets", text)?
            });
        }
        let dist = self.query.options.dist.as_ref().or(own.dist.as_ref());
        let key = (
            dist.cloned(),
            provenance.suite.clone(),
            provenance.directory().to_owned(),
        );
        if !self.by_suite.contains_key(&key) {
            let mut remarks = Notes::default();
            let list = self.read_suites_list(dist, provenance, &mut remarks)?;
            self.by_suite.insert(key.clone(), (list, remarks));
        }
        // main prints a repeated note only once.
        let (list, remarks) = &self.by_suite[&key];
        notes.0.extend(remarks.0.iter().cloned());
        Ok(list.clone())
    }

    fn read_suites_list(
        &self,
        dist: Option<&String>,
        provenance: Provenance,
        notes: &mut Notes,
    ) -> Result<BaseList> {
        let lists = &self.query.environment.distributions;
        let of_tree = || suite::named(dist, provenance.directory());
        match (dist, provenance.suite) {
            (None, SuiteSource::Named(suite)) => suite::list_for(lists, Some(suite), notes),
            (None, SuiteSource::ThisDerivative) => suite::list_for(lists, None, notes),
            (_, SuiteSource::BuildOnThisSystem) => {
                suite::list_for_build(lists, of_tree()?.as_ref(), notes)
            }
            _ => suite::list_for(lists, of_tree()?.as_ref(), notes),
        }
    }
}

impl Expected {
    fn new(
        targets: TargetList,
        base: &BaseList,
        filters: &Filters,
        uncertainty: Option<String>,
    ) -> Self {
        Self {
            required: targets.clone(),
            allowed: targets,
            title: title_under(base, filters),
            uncertainty,
            base_titles: vec![base.title.clone()],
        }
    }
}

impl<'a> Provenance<'a> {
    fn directory(&self) -> &'a Path {
        self.tree.map_or(Path::new(""), |tree| &tree.path)
    }
}
