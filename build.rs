//! Embeds every file of data/targets in the program, so that a new suite's list needs no change to
//! the code.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=data/targets");
    let mut lists = Vec::new();
    for entry in fs::read_dir("data/targets")? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        lists.push((name, fs::read_to_string(entry.path())?));
    }
    // The order of a directory is arbitrary, and builds must reproduce.
    lists.sort();
    let generated = Path::new(&env::var("OUT_DIR")?).join("lists.rs");
    Ok(fs::write(generated, format!("&{lists:?}"))?)
}
