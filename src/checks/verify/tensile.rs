//! Tensile's directories, from which rocBLAS and hipBLASLt load their kernels.
//!
//! Each GPU has a "lazy catalog", TensileLibrary_lazy_GPU.dat, which names libraries of kernels.
//! For a library X the runtime opens the table X.dat, and then X.co for its kernels in assembly, and
//! X.hsaco or X_GPU.hsaco for those from source. Catalogs and tables are MessagePack.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, BufReader, Read};

use flate2::read::ZlibDecoder;
use indexmap::IndexSet;
use rmpv::Value;
use serde::Deserialize;

use super::per_gpu::{KERNELS, LAZY_CATALOG, processors_in};
use crate::checks::container::{Container, KernelDirectory, Member};
use crate::checks::input::{damaged, refused};
use crate::checks::paths::{directory_of, file_name, split_path};
use crate::checks::targets::{Image, outside};
use crate::input::MIB;
use crate::input::text::bytes_within;
use crate::targets::{Target, TargetList};

pub const PREFIX: &str = "TensileLibrary";

/// Real catalogs have up to 110 kB, and nest 22 deep.
const CATALOG_LIMIT: u64 = 4 * MIB;
const DEPTH_LIMIT: usize = 128;

const DAMAGED: &str = "is cut short or is not MessagePack";

/// Why a GPU cannot use a directory. The text is the name of a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Flaw {
    Absent(String),
    /// With what is wrong with it.
    Damaged(String, String),
    /// A catalog that names another GPU's libraries.
    Foreign(String),
    /// The mapping file that the library names.
    NoMapping(String),
    NoCatalog,
    /// Its first files are not in this subdirectory, which replaces the directory for it, or else are
    /// not in the directory itself.
    Misplaced(String),
}

/// Whether it is a catalog, a table or a mapping file.
pub fn is_table(path: &str) -> bool {
    table_stem(path).is_some_and(|stem| file_name(stem).starts_with(PREFIX) || is_mapping(stem))
}

/// The libraries that a lazy catalog names, or the extensions of the code that another table needs.
pub fn read(path: &str, stream: &mut dyn Read) -> io::Result<Vec<String>> {
    let stream: Box<dyn Read> = if path.ends_with(".zlib") {
        Box::new(ZlibDecoder::new(stream))
    } else {
        Box::new(stream)
    };
    if file_name(path).starts_with(LAZY_CATALOG) {
        let mut libraries = Vec::new();
        let bytes = bytes_within(stream, CATALOG_LIMIT).map_err(|e| match e.kind() {
            io::ErrorKind::Unsupported => refused("is past the limit of 4 MiB for a catalog"),
            _ => damaged(DAMAGED),
        })?;
        find_libraries(&parse(&bytes[..])?, &mut libraries);
        return Ok(libraries);
    }
    if table_stem(path).is_some_and(is_mapping) {
        return parse(BufReader::new(stream)).map(|serde::de::IgnoredAny| Vec::new());
    }
    let table: Table = parse(BufReader::with_capacity(64 << 10, stream))?;
    let kinds = table
        .solutions
        .iter()
        .filter_map(|solution| solution.size_mapping.source_kernel);
    Ok(kinds
        .map(|is_source| if is_source { ".hsaco" } else { ".co" }.to_owned())
        .collect())
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Table {
    solutions: BTreeSet<Solution>,
}

#[derive(Default, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(default, rename_all = "camelCase")]
struct Solution {
    size_mapping: SizeMapping,
}

#[derive(Default, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(default, rename_all = "camelCase")]
struct SizeMapping {
    source_kernel: Option<bool>,
}

/// The whole of `stream` must be one map. Zeros and text would pass for a row of numbers.
fn parse<T: for<'de> Deserialize<'de>>(mut stream: impl io::BufRead) -> io::Result<T> {
    if !matches!(stream.fill_buf(), Ok([0x80..=0x8f | 0xde | 0xdf, ..])) {
        return Err(damaged(DAMAGED));
    }
    let mut decoder = rmp_serde::Deserializer::new(&mut stream);
    // rmp_serde refuses the very depth that it is given.
    decoder.set_max_depth(DEPTH_LIMIT + 1);
    match T::deserialize(&mut decoder) {
        Ok(value) if matches!(stream.fill_buf(), Ok([])) => Ok(value),
        Err(rmp_serde::decode::Error::DepthLimitExceeded) => Err(refused(format!(
            "nests past the limit of {DEPTH_LIMIT} levels"
        ))),
        _ => Err(damaged(DAMAGED)),
    }
}

/// A container's Tensile files, by their paths without the extension.
pub struct Directories<'a> {
    container: &'a Container,
    tables: HashMap<&'a str, TableFile<'a>>,
    code: HashMap<&'a str, Vec<&'a Member>>,
    /// The paths of the Kernels.so files.
    kernels: Vec<&'a str>,
}

#[derive(Clone, Copy)]
struct TableFile<'a> {
    name: &'a str,
    /// What `read` made of it, or what is wrong with it.
    contents: Result<&'a [String], &'a str>,
}

impl<'a> Directories<'a> {
    pub fn new(container: &'a Container) -> Self {
        let members = container.members.iter().chain(container.tensile.borrowed());
        let tables = members.clone().filter(|file| is_table(&file.inner_path));
        let tables = tables.filter_map(|file| {
            let contents = match &file.parsed {
                Some(parsed) => parsed.as_deref().map_err(String::as_str),
                // It is device code under a table's name.
                None => Err(DAMAGED),
            };
            let name = file_name(&file.inner_path);
            Some((table_stem(&file.inner_path)?, TableFile { name, contents }))
        });
        let paths = members.clone().map(|file| &*file.inner_path);
        let kernels = paths
            .filter(|path| file_name(path).starts_with(KERNELS))
            .collect();
        let mut code: HashMap<&str, Vec<&Member>> = HashMap::new();
        for file in members
            .filter(|file| file.parsed.is_none() && file_name(&file.inner_path).starts_with(PREFIX))
        {
            let stem = file
                .inner_path
                .rsplit_once('.')
                .map_or("", |(stem, _)| stem);
            let stem = stem
                .strip_suffix("-xnack+")
                .or(stem.strip_suffix("-xnack-"))
                .unwrap_or(stem);
            code.entry(stem).or_default().push(file);
        }
        Self {
            container,
            tables: tables.collect(),
            code,
            kernels,
        }
    }

    /// What keeps `target` from using the files below `directory`. `is_served` judges the code of one library.
    pub fn flaws(
        &self,
        directory: &str,
        target: &Target,
        is_served: impl Fn(&[&Member]) -> bool,
    ) -> IndexSet<Flaw> {
        let mut flaws = IndexSet::new();
        let opened = self.container.tensile.opened();
        let opened = Vec::from_iter(opened.filter(|(_, it)| it.path == directory));
        let place = opened.first().map(|(_, it)| place_for(it, target));
        for name in opened
            .iter()
            .filter_map(|(it, _)| it.needs.mapping.as_ref())
        {
            let table_in = |directory| {
                self.tables
                    .get(&*format!("{directory}{}", table_stem(name)?))
            };
            let table = place.as_deref().and_then(table_in).or(table_in(directory));
            if table.is_none_or(|table| table.contents.is_err()) {
                flaws.insert(Flaw::NoMapping(name.clone()));
            }
        }
        let is_for_target = |stem: &str| {
            let named = processors_in(file_name(stem));
            named.is_empty()
                || named
                    .iter()
                    .any(|gpu| Image::Object(gpu.clone()).runs_on(target))
        };
        let in_directory = self
            .tables
            .iter()
            .filter(|(stem, _)| stem.starts_with(directory) && is_catalog(stem));
        let mut catalogs = Vec::from_iter(in_directory.map(|(stem, file)| (*stem, *file)));
        catalogs.sort_by_key(|(stem, _)| *stem);
        // A lazy catalog that only some targets have is told with the set's entry files.
        let has_lazy = catalogs.iter().any(|(stem, _)| stem.contains(LAZY_CATALOG));
        catalogs.retain(|(stem, _)| is_for_target(stem));
        if let Some(place) = &place {
            let is_its = |path: &&str| path.starts_with(directory) && is_for_target(path);
            let kernels = Vec::from_iter(self.kernels.iter().copied().filter(is_its));
            for paths in [
                kernels,
                Vec::from_iter(catalogs.iter().map(|(stem, _)| *stem)),
            ] {
                if !paths.is_empty() && !paths.iter().any(|path| directory_of(path) == place) {
                    flaws.insert(Flaw::Misplaced(place[directory.len()..].to_owned()));
                }
            }
            catalogs.retain(|(stem, _)| directory_of(stem) == place);
        }
        let in_yaml = |path: &String| {
            path.starts_with(directory) && path.strip_suffix(".yaml").is_some_and(is_catalog)
        };
        let needs_catalog =
            place.is_some() || self.code.keys().any(|stem| stem.starts_with(directory));
        if catalogs.is_empty()
            && !flaws.iter().any(|flaw| matches!(flaw, Flaw::Misplaced(_)))
            && !has_lazy
            && needs_catalog
            && !self.container.other_files.iter().any(in_yaml)
        {
            flaws.insert(Flaw::NoCatalog);
        }
        for (stem, catalog) in catalogs {
            let (place, name) = split_path(stem);
            match catalog.contents {
                Ok(_) if !name.starts_with(LAZY_CATALOG) => {}
                Ok(libraries) => flaws.extend(libraries.iter().filter_map(|library| {
                    self.flaw_in(
                        catalog,
                        &format!("{place}{library}"),
                        &processors_in(name),
                        &is_served,
                    )
                })),
                Err(problem) => flaws.extend([Flaw::Damaged(catalog.name.into(), problem.into())]),
            }
        }
        flaws
    }

    /// `library` is a path with no extension, from a catalog for the GPUs that are `named`.
    fn flaw_in(
        &self,
        catalog: TableFile,
        library: &str,
        named: &TargetList,
        is_served: impl Fn(&[&Member]) -> bool,
    ) -> Option<Flaw> {
        let name = file_name(library);
        let its_gpus = processors_in(name);
        if !named.is_empty() && !its_gpus.is_empty() && outside(&its_gpus, named) == its_gpus {
            return Some(Flaw::Foreign(catalog.name.into()));
        }
        let extensions = match self.tables.get(library).map(|table| table.contents) {
            // A table for all GPUs may be in the package that is not at hand.
            None if its_gpus.is_empty() && self.container.tensile.lacks_sibling => &[],
            None => return Some(Flaw::Absent(format!("{name}.dat"))),
            Some(Err(problem)) => {
                return Some(Flaw::Damaged(format!("{name}.dat"), problem.into()));
            }
            Some(Ok(extensions)) => extensions,
        };
        let stems = named
            .iter()
            .map(|gpu| format!("{library}_{gpu}"))
            .chain([library.to_owned()]);
        let code: Vec<&Member> = stems
            .filter_map(|stem| self.code.get(&*stem))
            .flatten()
            .copied()
            .collect();
        let is_absent = |extension: &&String| {
            let mut of_kind = code.clone();
            of_kind.retain(|file| file.inner_path.ends_with(*extension));
            !is_served(&of_kind)
        };
        let extension = match extensions.iter().find(is_absent) {
            Some(extension) => extension,
            None if is_served(&code) => return None,
            None => ".co",
        };
        Some(Flaw::Absent(if its_gpus.is_empty() {
            format!("{name}_{named}.hsaco")
        } else {
            format!("{name}{extension}")
        }))
    }
}

/// The one directory in which a library looks for a target's files: the subdirectory of that name, even if
/// it is empty, or else `directory` itself.
fn place_for(directory: &KernelDirectory, target: &Target) -> String {
    match directory.subdirectories.get(target.processor()) {
        Some(name) => format!("{}{name}/", directory.path),
        None => directory.path.clone(),
    }
}

/// A lazy catalog, the one catalog of all GPUs, or the whole catalog of one GPU.
fn is_catalog(stem: &str) -> bool {
    let Some(rest) = file_name(stem).strip_prefix(PREFIX) else {
        return false;
    };
    rest.is_empty() || rest.starts_with("_lazy_") || rest.starts_with("_gfx")
}

fn is_mapping(stem: &str) -> bool {
    file_name(stem).starts_with("Tensile") && stem.ends_with("_Mapping")
}

fn table_stem(path: &str) -> Option<&str> {
    [".dat", ".dat.gz", ".dat.zlib"]
        .into_iter()
        .find_map(|extension| path.strip_suffix(extension))
}

/// Adds the value of each map in `node` whose type is Placeholder.
fn find_libraries(node: &Value, libraries: &mut Vec<String>) {
    if node["type"].as_str() == Some("Placeholder") {
        libraries.extend(node["value"].as_str().map(String::from));
    }
    let in_map = node.as_map().into_iter().flatten().map(|(_, value)| value);
    for child in in_map.chain(node.as_array().into_iter().flatten()) {
        find_libraries(child, libraries);
    }
}
