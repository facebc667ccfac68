//! Checks the manuals' tables of families and generic targets against data/.

use std::collections::BTreeSet;

use crate::support::manual::page;
use crate::support::sandbox::{repository, run};

/// Returns one column of data/amdgpu.tsv and data/nvidia.tsv, for the tables that have the column.
fn data_column(name: &str) -> Vec<String> {
    let mut cells = Vec::new();
    for file in ["data/amdgpu.tsv", "data/nvidia.tsv"] {
        let text = std::fs::read_to_string(repository(file)).unwrap();
        let (_, table) = text.split_once("\n#name\t").unwrap();
        let table = format!("name\t{table}");
        let mut rows = table.lines().map(|row| Vec::from_iter(row.split('\t')));
        if let Some(column) = rows.next().unwrap().iter().position(|it| *it == name) {
            cells.extend(rows.map(|row| row[column].to_owned()));
        }
    }
    cells
}

/// Checks the table of a manual page whose first heading is `heading`. Its first column must have
/// exactly the names in one column of data/. In each row, the first two cells are selectors that must
/// pick the same processors.
fn check_table(page_name: &str, heading: &str, column: &str) {
    // nvcc refuses sm_100f in a list that has sm_100, so such targets are left out.
    let mut processors = data_column("name");
    processors.retain(|name| !name.ends_with("-generic") && !name.ends_with('f'));
    let processors = processors.join(",");
    let picked = |selector: &str| {
        let outcome = run(&format!("--targets {processors} --only '{selector}'"));
        assert_eq!(outcome.status, Some(0), "{outcome:#?}");
        outcome.stdout
    };

    let text = page(page_name).replace("T{\n", "").replace("\nT}", "");
    let (_, table) = text.split_once(&format!("\n{heading}\t")).unwrap();
    let rows = table.lines().skip(1).take_while(|row| *row != ".TE");
    let mut documented = BTreeSet::new();
    for row in rows.filter(|row| *row != "_") {
        let cells = Vec::from_iter(row.split('\t'));
        for name in cells[0].split(", ") {
            assert_eq!(picked(name), picked(cells[1]), "{row}");
            documented.insert(name);
        }
    }
    let cells = data_column(column);
    let names = cells.iter().flat_map(|cell| cell.split(','));
    assert_eq!(documented, names.filter(|name| *name != "-").collect());
}

#[test]
fn the_manual_has_every_family_with_its_processors() {
    check_table("rocm-target-archs.1", "Family", "groups");
}

#[test]
fn the_manual_has_every_generic_target_with_its_members() {
    check_table("rocm-target-lst.5", "Generic target", "generic");
}
