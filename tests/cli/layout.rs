//! Checks the imports in src/ against the rules of docs/architecture.md.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::read_to_string;

use crate::support::sandbox::repository;

/// Returns the text of each module, under a name such as `checks::fix::plan`.
fn sources() -> BTreeMap<String, String> {
    let root = repository("src");
    let files = walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap);
    let read = |file: walkdir::DirEntry| {
        let name = file.path().strip_prefix(&root).unwrap().to_str().unwrap();
        let module = name.trim_end_matches(".rs").trim_end_matches("/mod");
        (
            module.replace('/', "::"),
            read_to_string(file.path()).unwrap(),
        )
    };
    files
        .filter(|file| file.file_type().is_file())
        .map(read)
        .collect()
}

/// Returns the paths that each module imports, relative to the crate's root.
fn imports() -> BTreeMap<String, Vec<String>> {
    let mut imports = BTreeMap::new();
    for (module, text) in sources() {
        let parent = module.rsplit_once("::").map_or("", |(parent, _)| parent);
        let mut paths = Vec::new();
        for rest in text.split("\nuse ").skip(1) {
            let path = rest
                .split(';')
                .next()
                .unwrap()
                .replace("super::", &format!("crate::{parent}::"));
            let Some(path) = path.strip_prefix("crate::") else {
                continue;
            };
            let (start, items) = path.split_once('{').unwrap_or(("", path));
            paths.extend(
                items
                    .split([',', '}'])
                    .map(|item| format!("{start}{}", item.trim())),
            );
        }
        imports.insert(module, paths);
    }
    imports
}

/// Returns the row of the document's tables that a module or an imported path belongs to, such as
/// `query` or `checks::lint`.
fn row_name(path: &str) -> String {
    let depth = if path.starts_with("checks::") { 2 } else { 1 };
    Vec::from_iter(path.split("::").take(depth)).join("::")
}

/// Returns the modules in the tables of docs/architecture.md, in order. The modules of the checks
/// are inserted before the row `checks/`.
fn rows() -> Vec<String> {
    let document = read_to_string(repository("docs/architecture.md")).unwrap();
    let table = |directory: &str| {
        let (_, rest) = document.split_once(&format!("| `{directory}` |")).unwrap();
        let lines = rest.lines().skip(2).take_while(|line| !line.is_empty());
        Vec::from_iter(lines.map(|line| line.split(['`', '/']).nth(1).unwrap().to_owned()))
    };
    let mut rows = table("src/");
    let at = rows.iter().position(|row| row == "checks").unwrap();
    let checks = table("src/checks/").into_iter();
    rows.splice(at..at, checks.map(|row| format!("checks::{row}")));
    rows
}

#[test]
fn a_module_imports_only_from_the_rows_above_it() {
    let rows = rows();
    let position = |name: &str| rows.iter().position(|row| row == name).expect(name);
    for (module, paths) in imports().iter().filter(|(module, _)| *module != "cli") {
        for path in paths.iter().filter(|path| !path.is_empty()) {
            assert!(
                position(&row_name(path)) <= position(&row_name(module)),
                "{module} imports {path}"
            );
        }
    }
}

#[test]
fn the_utility_names_the_checks_in_two_files_alone() {
    for (module, text) in sources() {
        let may_name_checks = module == "main" || module == "cli";
        assert_eq!(text.contains("feature = \""), may_name_checks, "{module}");
        assert!(
            may_name_checks || module.starts_with("checks") || !text.contains("checks::"),
            "{module}"
        );
    }
}

#[test]
fn the_checks_add_no_method_to_a_type_of_the_utility() {
    let sources = sources();
    let (checks, utility): (Vec<_>, Vec<_>) = sources
        .iter()
        .partition(|(module, _)| module.starts_with("checks"));
    for (module, text) in checks {
        let heads = text.lines().filter_map(|line| line.strip_prefix("impl "));
        for name in heads.filter_map(|head| head.split([' ', '<']).next()) {
            let defines = |(_, text): &(_, &String)| {
                [" ", "(", "<"]
                    .iter()
                    .any(|end| text.contains(&format!("pub struct {name}{end}")))
            };
            assert!(!utility.iter().any(defines), "{module} extends {name}");
        }
    }
}

#[test]
fn no_two_files_import_each_other() {
    let imports = imports();
    let mut edges = BTreeSet::new();
    for (module, paths) in &imports {
        for path in paths {
            let contains_path =
                |other: &&String| format!("{path}::").starts_with(&format!("{other}::"));
            edges.extend(
                imports
                    .keys()
                    .rfind(contains_path)
                    .map(|other| (module, other)),
            );
        }
    }
    assert!(
        edges
            .iter()
            .any(|(from, to)| *from == "format" && *to == "diagnostic")
    );
    for (from, to) in &edges {
        assert!(!edges.contains(&(to, from)), "{from} and {to}");
    }
}

#[test]
fn debian_control_names_the_crates_of_cargo_toml() {
    let manifest = read_to_string(repository("Cargo.toml")).unwrap();
    let tables = manifest
        .split("\n[")
        .filter_map(|table| table.split_once("dependencies]\n"));
    let lines = tables.flat_map(|(_, table)| table.lines().filter(|line| !line.starts_with('#')));
    let crates: BTreeSet<String> = lines
        .filter_map(|line| Some(line.split_once(" = ")?.0.replace('_', "-")))
        .collect();

    // librust-NAME-VERSION[+FEATURE]-dev
    let control = read_to_string(repository("debian/control")).unwrap();
    // debian/vendored-source adds this comment, and after it the dependencies of the included crates.
    let packages = control
        .split("# What vendor/ needs")
        .next()
        .unwrap()
        .split([' ', ','])
        .filter_map(|word| word.strip_prefix("librust-")?.strip_suffix("-dev"));
    let names = packages.map(|package| {
        package
            .split('+')
            .next()
            .unwrap()
            .rsplit_once('-')
            .unwrap()
            .0
            .to_owned()
    });
    assert!(crates.contains("clap"));
    assert_eq!(names.collect::<BTreeSet<_>>(), crates);
}
