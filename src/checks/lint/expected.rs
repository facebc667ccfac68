//! Which list each thing is judged by. None is read until a check needs it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::source::Tree;
use crate::checks::lint::source::TreeLists;
use crate::checks::targets::{served, unserved};
use crate::checks::verify::{has_filters, list_of_tree, replay, title_under};
use crate::debian::changelog::Suite;
use crate::diagnostic::{Notes, Result};
use crate::query::base_list::{BaseList, ListFile};
use crate::query::dropped::Library;
use crate::query::list_source::ListSource;
use crate::query::options::Filters;
use crate::query::suite;
use crate::query::{Options, Query};
use crate::targets::{TargetList, Vendor};

/// The targets that a build should have.
#[derive(Clone, Debug)]
pub struct Expected {
    pub required: TargetList,
    /// More than `required`, where the rules ask for several lists.
    pub allowed: TargetList,
    /// What a sentence calls the list.
    pub title: String,
    /// Why the build may rightly have fewer targets.
    pub uncertainty: Option<String>,
}

/// What is known of where something was built.
#[derive(Clone, Copy)]
pub struct Provenance<'a> {
    pub tree: Option<&'a Tree>,
    pub suite: &'a SuiteSource,
}

/// Whose list something is judged by, unless the command line or its options name one.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum SuiteSource {
    /// The suite of a .changes, or of a package's own changelog.
    By(Suite),
    /// The suite that the changelog of its tree names.
    ByTree,
    /// As a build of its tree on this system would choose.
    AsBuiltHere,
    /// This system, which is a derivative.
    ByDerivative,
}

pub struct Lists<'a> {
    /// What was typed, and the environment.
    query: &'a Query<'a>,
    /// The list that these name, which replaces all others.
    named: Option<BaseList>,
    pub named_file: Option<ListFile>,
    /// By `--dist`, the suite, and the tree.
    by_distribution: HashMap<(Option<String>, SuiteSource, PathBuf), BaseList>,
    /// What `--reduce` finds for each tree, if its build dependencies are installed.
    libraries: HashMap<PathBuf, Option<Vec<Library>>>,
    /// Of the lists that something was judged by.
    pub titles: IndexSet<String>,
}

impl<'a> Lists<'a> {
    pub fn new(query: &'a Query, notes: &mut Notes) -> Result<Self> {
        let (named, named_file) = match &query.source {
            ListSource::Distribution => (None, None),
            // It may be a pipe, which can be read only once.
            ListSource::File(chooser, input) => {
                let file = ListFile::read(chooser, input)?;
                (Some(file.parse(chooser)?), Some(file))
            }
            _ => (Some(query.base_list(notes)?), None),
        };
        Ok(Self {
            query,
            named,
            named_file,
            by_distribution: HashMap::new(),
            libraries: HashMap::new(),
            titles: IndexSet::new(),
        })
    }

    /// The lists for a tree whose rules speak of GPU targets.
    pub fn for_rules(&mut self, tree: &Tree, notes: &mut Notes) -> Result<Option<TreeLists>> {
        let has_list = tree
            .rules
            .as_ref()
            .is_some_and(|rules| !rules.lists.is_empty());
        if !has_list && !tree.runs_dh_rocm() {
            return Ok(None);
        }
        let provenance = Provenance {
            tree: Some(tree),
            suite: &SuiteSource::ByTree,
        };
        let typed = self.expected(provenance, Some(Options::default()), notes)?;
        let central = list_of_tree(self.query.environment, &tree.path).ok();
        Ok(central.map(|central| TreeLists {
            central: central.targets.of_vendor(Vendor::Amd),
            expected: typed.required.of_vendor(Vendor::Amd),
            title: typed.title,
        }))
    }

    /// For a .deb without its .changes. On a derivative it may have been built here, so it is judged
    /// by the system's list if it has that and lacks the other.
    pub fn expected_of_lone(
        &mut self,
        provenance: Provenance,
        recorded: Option<Options>,
        built_for: &TargetList,
        notes: &mut Notes,
    ) -> Result<Expected> {
        let known_titles = self.titles.len();
        let is_served =
            |it: &Expected| unserved(&it.required.of_vendor(Vendor::Amd), built_for).is_empty();
        let own = self.expected(provenance, recorded.clone(), notes)?;
        if is_served(&own) || suite::of_derivative(&self.query.environment.distributions)?.is_none()
        {
            return Ok(own);
        }
        self.titles.truncate(known_titles);
        let here = Provenance {
            suite: &SuiteSource::ByDerivative,
            ..provenance
        };
        let systems = self.expected(here, recorded.clone(), notes)?;
        if is_served(&systems) {
            return Ok(systems);
        }
        self.titles.truncate(known_titles);
        self.expected(provenance, recorded, notes)
    }

    /// `recorded` are the options in a package's field. Without them, those of its tree apply.
    pub fn expected(
        &mut self,
        provenance: Provenance,
        recorded: Option<Options>,
        notes: &mut Notes,
    ) -> Result<Expected> {
        let rules = provenance.tree.and_then(|tree| tree.rules.as_ref());
        let mut requests = match (recorded, rules) {
            (Some(options), _) => vec![Some(options)],
            (None, Some(rules)) => rules.requested_options(),
            (None, None) => Vec::new(),
        }
        .into_iter();
        let first = requests.next().unwrap_or(Some(Options::default()));
        let mut expected = self.for_request(provenance, &first, notes)?;
        for request in requests {
            let other = self.for_request(provenance, &request, notes)?;
            expected.required = served(&expected.required, &other.required);
            expected.allowed = expected
                .allowed
                .iter()
                .chain(&other.allowed)
                .cloned()
                .collect();
            expected.uncertainty = expected.uncertainty.or(other.uncertainty);
        }
        Ok(expected)
    }

    fn for_request(
        &mut self,
        provenance: Provenance,
        request: &Option<Options>,
        notes: &mut Notes,
    ) -> Result<Expected> {
        let own = request.clone().unwrap_or_default();
        let chosen = self.chosen(&own, provenance, notes)?;
        self.titles.insert(chosen.title.clone());
        if has_filters(&self.query.options.filters) {
            let query = Query {
                tree: provenance.directory(),
                ..self.query.clone()
            };
            let targets = query.filter(&chosen, notes)?.targets;
            return Ok(Expected::new(targets, &chosen, &query.filters(), None));
        }

        let filters = Filters {
            strict: false,
            ..self.query.source.in_effect(&own.filters)
        };
        let options = Options {
            filters,
            ..Options::default()
        };
        let (mut libraries, mut uncertainty) = (&[][..], None);
        if request.is_none() && self.named.is_none() {
            uncertainty = Some("lint cannot work out the options in debian/rules".to_owned());
        }
        if options.filters.reduce {
            match self.libraries(provenance) {
                Some(found) => libraries = found,
                None => {
                    uncertainty = Some(
                        "it was built with --reduce, \
                         which needs its source tree and build dependencies"
                            .to_owned(),
                    )
                }
            }
        }
        let targets = replay(&options, &chosen.targets, libraries).unwrap_or_else(|e| {
            uncertainty = Some(format!(
                "the options that it was built with give an error here ({e})"
            ));
            chosen.targets.clone()
        });
        Ok(Expected::new(
            targets,
            &chosen,
            &options.filters,
            uncertainty,
        ))
    }

    fn libraries(&mut self, provenance: Provenance) -> Option<&[Library]> {
        let (tree, build) = (&provenance.tree?.path, &self.query.environment.build);
        let find = || {
            let found = build.reduction(tree).ok()?;
            found.unmet.is_none().then_some(found.libraries)
        };
        self.libraries
            .entry(tree.clone())
            .or_insert_with(find)
            .as_deref()
    }

    /// The list to which the filters apply, for a build with the options `own`.
    fn chosen(
        &mut self,
        own: &Options,
        provenance: Provenance,
        notes: &mut Notes,
    ) -> Result<BaseList> {
        if let Some(named) = &self.named {
            return Ok(named.clone());
        }
        if let Some(text) = &own.targets {
            let title = "its own list".into();
            return Ok(BaseList {
                title,
                ..BaseList::from_text("--targets", text)?
            });
        }
        let dist = self.query.options.dist.as_ref().or(own.dist.as_ref());
        let (all, tree) = (
            &self.query.environment.distributions,
            provenance.directory(),
        );
        let key = (dist.cloned(), provenance.suite.clone(), tree.to_owned());
        if let Some(known) = self.by_distribution.get(&key) {
            return Ok(known.clone());
        }
        let chosen = match (dist, provenance.suite) {
            (None, SuiteSource::By(suite)) => suite::list_for(all, Some(suite), notes)?,
            (None, SuiteSource::ByDerivative) => suite::list_for(all, None, notes)?,
            (_, SuiteSource::AsBuiltHere) => {
                suite::list_for_build(all, suite::named(dist, tree)?.as_ref(), notes)?
            }
            _ => suite::list_for(all, suite::named(dist, tree)?.as_ref(), notes)?,
        };
        self.by_distribution.insert(key, chosen.clone());
        Ok(chosen)
    }
}

impl Expected {
    fn new(
        targets: TargetList,
        chosen: &BaseList,
        filters: &Filters,
        uncertainty: Option<String>,
    ) -> Self {
        Self {
            required: targets.clone(),
            allowed: targets,
            title: title_under(chosen, filters),
            uncertainty,
        }
    }
}

impl<'a> Provenance<'a> {
    fn directory(&self) -> &'a Path {
        self.tree.map_or(Path::new(""), |tree| &tree.path)
    }
}
