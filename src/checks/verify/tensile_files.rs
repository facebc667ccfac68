//! The names and the format of the MessagePack files in a kernel directory.
//!
//! Each GPU has a "lazy catalog", TensileLibrary_lazy_GPU.dat, which lists groups of kernels. For a group X
//! the library opens the table X.dat. It then opens X.co for the kernels that were written in assembly,
//! and X.hsaco or X_GPU.hsaco for those that were compiled from source.

use std::collections::BTreeSet;
use std::io::{self, BufReader, Read};

use flate2::read::ZlibDecoder;
use rmpv::Value;
use serde::Deserialize;

use crate::checks::input::{damaged, refused};
use crate::checks::paths::file_name;
use crate::input::MIB;
use crate::input::text::bytes_within;

// The prefixes of the files' names.
pub const PREFIX: &str = "TensileLibrary";
pub const LAZY_CATALOG: &str = "TensileLibrary_lazy_";
pub const KERNELS: &str = "Kernels.so-000-";

/// Real catalogs have up to 110 kB, and nest 22 deep.
const CATALOG_LIMIT: u64 = 4 * MIB;
const DEPTH_LIMIT: usize = 128;

pub const DAMAGED: &str = "is truncated or is not a MessagePack file";

/// True if the path is that of a catalog, a table or a mapping file.
pub fn is_table(path: &str) -> bool {
    table_stem(path).is_some_and(|stem| file_name(stem).starts_with(PREFIX) || is_mapping(stem))
}

/// For a lazy catalog, returns the names of its kernel groups. For a table, returns the extensions of the
/// files of GPU code that the table needs. A mapping file is only checked for damage.
pub fn read(path: &str, stream: &mut dyn Read) -> io::Result<Vec<String>> {
    let stream: Box<dyn Read> = if path.ends_with(".zlib") {
        Box::new(ZlibDecoder::new(stream))
    } else {
        Box::new(stream)
    };
    if file_name(path).starts_with(LAZY_CATALOG) {
        let mut groups = Vec::new();
        let bytes = bytes_within(stream, CATALOG_LIMIT).map_err(|e| match e.kind() {
            io::ErrorKind::Unsupported => refused("exceeds the limit of 4 MiB for a catalog"),
            _ => damaged(DAMAGED),
        })?;
        find_groups(&parse(&bytes[..])?, &mut groups);
        return Ok(groups);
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

/// Parses a MessagePack file. The whole file must be one map, because a file of zeros or of text
/// would otherwise pass as a sequence of numbers.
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
            "is nested deeper than the limit of {DEPTH_LIMIT} levels"
        ))),
        _ => Err(damaged(DAMAGED)),
    }
}

/// True for a lazy catalog, for the one catalog of all GPUs, and for the whole catalog of one GPU.
pub fn is_catalog(stem: &str) -> bool {
    let Some(rest) = file_name(stem).strip_prefix(PREFIX) else {
        return false;
    };
    rest.is_empty() || rest.starts_with("_lazy_") || rest.starts_with("_gfx")
}

pub fn is_mapping(stem: &str) -> bool {
    file_name(stem).starts_with("Tensile") && stem.ends_with("_Mapping")
}

/// Returns the path of a MessagePack file without its extension.
pub fn table_stem(path: &str) -> Option<&str> {
    [".dat", ".dat.gz", ".dat.zlib"]
        .into_iter()
        .find_map(|extension| path.strip_suffix(extension))
}

/// Adds the value of each map in `node` whose type is Placeholder.
fn find_groups(node: &Value, groups: &mut Vec<String>) {
    if node["type"].as_str() == Some("Placeholder") {
        groups.extend(node["value"].as_str().map(String::from));
    }
    let in_map = node.as_map().into_iter().flatten().map(|(_, value)| value);
    for child in in_map.chain(node.as_array().into_iter().flatten()) {
        find_groups(child, groups);
    }
}
