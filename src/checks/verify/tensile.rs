//! Tensile's folders, from which rocBLAS and hipBLASLt load their kernels.
//!
//! For each GPU a lazy index names libraries. For a library X the runtime opens the table X.dat,
//! and then X.co for its kernels in assembly, and X.hsaco or X_GPU.hsaco for those from source.
//! Indices and tables are MessagePack.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, BufReader, Read};

use flate2::read::ZlibDecoder;
use indexmap::IndexSet;
use rmpv::Value;
use serde::Deserialize;

use super::per_gpu::{LAZY_INDEX, processors_in};
use crate::checks::container::{Container, Member};
use crate::checks::input::damaged;
use crate::checks::targets::Image;
use crate::input::MIB;
use crate::input::text::bytes_within;
use crate::targets::{Target, TargetList};

const PREFIX: &str = "TensileLibrary";

/// Real indices have up to 110 kB, and nest 22 deep.
const INDEX_LIMIT: u64 = 4 * MIB;
const DEPTH_LIMIT: usize = 128;

/// Why a GPU cannot use a folder. The text is the name of a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Flaw {
    Absent(String),
    Damaged(String),
    /// An index that names another GPU's libraries.
    Foreign(String),
    /// Code that no index leads to.
    NoIndex,
}

/// Whether it is an index or a table.
pub fn is_table(path: &str) -> bool {
    table_stem(path).is_some_and(|stem| split(stem).1.starts_with(PREFIX))
}

/// The libraries that a lazy index names, or the extensions of the code that another table needs.
pub fn read(path: &str, stream: &mut dyn Read) -> io::Result<Vec<String>> {
    let stream: Box<dyn Read> = if path.ends_with(".zlib") {
        Box::new(ZlibDecoder::new(stream))
    } else {
        Box::new(stream)
    };
    if split(path).1.starts_with(LAZY_INDEX) {
        let mut libraries = Vec::new();
        find_libraries(
            &parse(&bytes_within(stream, INDEX_LIMIT)?[..])?,
            &mut libraries,
        );
        return Ok(libraries);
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
    if !matches!(stream.fill_buf()?.first(), Some(0x80..=0x8f | 0xde | 0xdf)) {
        return Err(damaged("not a MessagePack map"));
    }
    let mut decoder = rmp_serde::Deserializer::new(&mut stream);
    decoder.set_max_depth(DEPTH_LIMIT);
    let value = T::deserialize(&mut decoder).map_err(damaged)?;
    if !stream.fill_buf()?.is_empty() {
        return Err(damaged("more follows its end"));
    }
    Ok(value)
}

/// A container's Tensile files, by their paths without the extension.
pub struct Folders<'a> {
    container: &'a Container,
    tables: HashMap<&'a str, TableFile<'a>>,
    code: HashMap<&'a str, Vec<&'a Member>>,
}

#[derive(Clone, Copy)]
struct TableFile<'a> {
    name: &'a str,
    /// What `read` made of it. `None` if it is damaged, or is device code under a table's name.
    contents: Option<&'a [String]>,
}

impl<'a> Folders<'a> {
    pub fn new(container: &'a Container) -> Self {
        let tables = container
            .members
            .iter()
            .filter(|file| is_table(&file.inner_path));
        let tables = tables.filter_map(|file| {
            let name = split(&file.inner_path).1;
            let contents = file
                .parsed
                .as_ref()
                .and_then(|parsed| parsed.as_deref().ok());
            Some((table_stem(&file.inner_path)?, TableFile { name, contents }))
        });
        let mut code: HashMap<&str, Vec<&Member>> = HashMap::new();
        for file in container
            .files()
            .filter(|file| split(&file.inner_path).1.starts_with(PREFIX))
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
        }
    }

    /// What keeps `target` from using the files below `folder`. `is_served` judges the code of one library.
    pub fn flaws(
        &self,
        folder: &str,
        target: &Target,
        is_served: impl Fn(&[&Member]) -> bool,
    ) -> IndexSet<Flaw> {
        let mut flaws = IndexSet::new();
        let mut indices: Vec<(&str, TableFile)> = self
            .tables
            .iter()
            .map(|(stem, file)| (*stem, *file))
            .collect();
        indices.retain(|(stem, _)| stem.starts_with(folder) && is_index(stem));
        indices.sort_by_key(|(stem, _)| *stem);
        let in_yaml = |path: &String| {
            path.starts_with(folder) && path.strip_suffix(".yaml").is_some_and(is_index)
        };
        if indices.is_empty()
            && self.code.keys().any(|stem| stem.starts_with(folder))
            && !self.container.other_files.iter().any(in_yaml)
        {
            flaws.insert(Flaw::NoIndex);
        }
        for (stem, index) in indices {
            let (place, name) = split(stem);
            let named = processors_in(name);
            if named.is_empty()
                || named
                    .iter()
                    .any(|gpu| Image::Object(gpu.clone()).runs_on(target))
            {
                match index.contents {
                    Some(_) if !name.starts_with(LAZY_INDEX) => {}
                    Some(libraries) => flaws.extend(libraries.iter().filter_map(|library| {
                        self.flaw_in(index, &format!("{place}{library}"), &named, &is_served)
                    })),
                    None => flaws.extend([Flaw::Damaged(index.name.into())]),
                }
            }
        }
        flaws
    }

    /// `library` is a path with no extension, from an index for the GPUs that are `named`.
    fn flaw_in(
        &self,
        index: TableFile,
        library: &str,
        named: &TargetList,
        is_served: impl Fn(&[&Member]) -> bool,
    ) -> Option<Flaw> {
        let name = split(library).1;
        let its_gpus = processors_in(name);
        if !named.is_empty() && !its_gpus.is_empty() && its_gpus.outside(named) == its_gpus {
            return Some(Flaw::Foreign(index.name.into()));
        }
        let extensions = match self.tables.get(library).map(|table| table.contents) {
            None => return Some(Flaw::Absent(format!("{name}.dat"))),
            Some(None) => return Some(Flaw::Damaged(format!("{name}.dat"))),
            Some(Some(extensions)) => extensions,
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

/// A lazy index, the one index of all GPUs, or the whole index of one GPU.
fn is_index(stem: &str) -> bool {
    let Some(rest) = split(stem).1.strip_prefix(PREFIX) else {
        return false;
    };
    rest.is_empty() || rest.starts_with("_lazy_") || rest.starts_with("_gfx")
}

fn table_stem(path: &str) -> Option<&str> {
    [".dat", ".dat.gz", ".dat.zlib"]
        .into_iter()
        .find_map(|extension| path.strip_suffix(extension))
}

/// A path's folder, with its separator, and its name.
fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind(['/', ':']).map_or(0, |at| at + 1))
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
