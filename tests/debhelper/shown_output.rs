//! The output of dh_rocm that the README, the guide and dh_rocm(1) show must be real. Here the library is
//! made byte by byte. tests/chroots/guide does the same with sid's compiler.

use crate::support::SID;
use crate::support::fixtures::library;
use crate::support::manual::page;
use crate::support::packaging::tree;
use crate::support::sandbox::repository;

const STARTS: [&str; 4] = [
    "dh_rocm: ",
    "The list was",
    "If the packages are",
    "libsaxpy0 declares",
];

/// Returns all that dh_rocm prints for a library with these targets, with or without the make fragment.
fn output_of_dh_rocm(targets: &str, uses_fragment: bool) -> String {
    let tree = tree(
        "debhelper-compat (= 13)",
        "Architecture: any\nDescription: a",
        "",
    );
    let variable = if uses_fragment {
        r#"ROCM_TARGET_ARCHS_CALL="-- undefined '' ''""#
    } else {
        ""
    };
    let outcome = tree
        .changelog("unstable")
        .write(
            "debian/control",
            tree.read("debian/control")
                .replace("Package: foo", "Package: libsaxpy0")
                .replace("foo", "hello"),
        )
        .write(
            "debian/libsaxpy0/usr/lib/x86_64-linux-gnu/libsaxpy.so.0",
            library(&[targets]),
        )
        .write("status", "")
        .sh(&format!(
            "dh_gencontrol && {variable} '{}' 2>&1",
            repository("data/dh_rocm").display()
        ));
    let lists = repository("tests/fixtures/lists").display().to_string();
    outcome
        .stdout
        .replace(&lists, "/usr/share/pkg-rocm-tools/data/build-targets")
}

#[test]
fn the_docs_show_what_dh_rocm_prints() {
    let builds = [(SID, true), ("gfx900", true), ("gfx900", false)];
    let real = builds
        .map(|(targets, uses_fragment)| output_of_dh_rocm(targets, uses_fragment))
        .concat();
    let read = |path| std::fs::read_to_string(repository(path)).unwrap();
    for text in [
        read("README.md"),
        read("docs/packaging.md"),
        page("dh_rocm.1"),
    ] {
        let is_output = |line: &&str| STARTS.iter().any(|start| line.starts_with(start));
        let shown = Vec::from_iter(text.lines().filter(is_output));
        assert!(shown.len() >= 4, "{shown:?}");
        for line in shown {
            assert!(
                real.lines().any(|it| it.trim_start() == line),
                "{line}\nis not in\n{real}"
            );
        }
    }
}
