//! A kernel directory needs every file that its catalogs list. Links count in every kind of
//! container.

use crate::support::fixtures::{bundle, deb_with, tensile_catalog};
use crate::support::sandbox::{Outcome, Sandbox};

/// Writes a kernel directory d/library like rocBLAS's, for gfx900 and gfx1030.
pub fn blas() -> Sandbox {
    let tree = Sandbox::new();
    for gpu in ["gfx900", "gfx1030"] {
        let own = format!("TensileLibrary_Type_HH_{gpu}");
        let catalog = tensile_catalog(&[&own, "TensileLibrary_Type_SS_fallback"]);
        for (name, contents) in [
            (format!("TensileLibrary_lazy_{gpu}.dat"), catalog),
            (format!("{own}.dat"), tensile_catalog(&[])),
            (format!("{own}.co"), bundle(gpu)),
            (
                "TensileLibrary_Type_SS_fallback.dat".into(),
                tensile_catalog(&[]),
            ),
            (
                format!("TensileLibrary_Type_SS_fallback_{gpu}.hsaco"),
                bundle(gpu),
            ),
            (format!("Kernels.so-000-{gpu}.hsaco"), bundle(gpu)),
        ] {
            tree.write(&format!("d/library/{name}"), contents);
        }
    }
    tree
}

/// Runs `script` in the kernel directory, and lints the result. Asserts that a tar, a zip and a
/// package of the directory get the same findings as the directory.
#[track_caller]
fn lint_after(script: &str) -> Outcome {
    let tree = blas();
    let pack = "tar -cf ../d.tar library && zip -qry ../d.zip library";
    tree.sh(&format!("cd d/library && {script} && cd .. && {pack}"))
        .is_silent();
    let data = std::fs::read(tree.path("d.tar")).unwrap();
    tree.write(
        "d.deb",
        deb_with("", "X-Rocm-Gpu-Architecture: gfx900 gfx1030", &data),
    );

    let lint = |path: &str| tree.run(&format!("lint --targets gfx900,gfx1030 {path}"));
    let directory = lint("d");
    for archive in ["d.tar", "d.zip", "d.deb"] {
        let packed = lint(archive);
        let text = packed
            .stdout
            .replace(&format!("{archive}:"), "d/")
            .replace("the package's field", "the list from --targets");
        assert_eq!(
            (packed.status, &text),
            (directory.status, &directory.stdout),
            "{script}: {archive}"
        );
    }
    directory
}

#[test]
fn every_file_that_a_catalog_lists_must_exist() {
    lint_after("true").is_silent();
    for (script, reason) in [
        ("rm *.co", "needs TensileLibrary_Type_HH_gfx900.co"),
        (
            "rm *fallback_gfx1030.hsaco",
            "for gfx1030: a catalog needs TensileLibrary_Type_SS_fallback_gfx1030.hsaco",
        ),
        (
            "rm *fallback.dat",
            "for gfx900 gfx1030: a catalog needs TensileLibrary_Type_SS_fallback.dat",
        ),
        ("rm *Type_*gfx1030*", "for gfx1030: a catalog needs"),
        ("rm *.dat", "no catalog"),
        ("rm *.co *.hsaco", "lacks gfx900 gfx1030"),
    ] {
        lint_after(script)
            .finds(&["d/library missing-device-code"])
            .shows(&[reason]);
    }
}

#[test]
fn a_file_that_the_library_could_not_use_counts_as_absent() {
    for file in [
        "TensileLibrary_lazy_gfx1030.dat",
        "TensileLibrary_Type_HH_gfx1030.dat",
        "TensileLibrary_Type_HH_gfx1030.co",
        "Kernels.so-000-gfx1030.hsaco",
    ] {
        let others = file.replace("gfx1030", "gfx900");
        for damage in [
            "ln -sf nowhere",
            &format!("ln -sf {others}"),
            "echo text >",
            "head -c 999 /dev/zero >",
            ": >",
        ] {
            let outcome = lint_after(&format!("{damage} {file}"));
            assert_eq!(outcome.stdout.lines().count(), 1, "{damage} {outcome:#?}");
            outcome.shows(&["error: missing-device-code", "gfx1030"]);
        }
    }
    lint_after("truncate -s -1 *lazy_gfx1030.dat").shows(&["lazy_gfx1030.dat is truncated"]);
    for copy in ["cp", "ln -sf"] {
        lint_after(&format!("{copy} *HH_gfx1030.co *lazy_gfx1030.dat"))
            .shows(&["lazy_gfx1030.dat is truncated"]);
    }
    lint_after("cp *lazy_gfx900.dat *lazy_gfx1030.dat").shows(&["lists another GPU's files"]);
}

#[test]
fn a_link_counts_as_what_it_leads_to() {
    lint_after("mkdir x && mv *lazy_gfx1030.dat x/TensileLibrary_a.dat && ln -s x/TensileLibrary_a.dat TensileLibrary_lazy_gfx1030.dat").is_silent();
    lint_after("mv Kernels*gfx1030.hsaco k-gfx1030.co && ln -s ../library/k-gfx1030.co Kernels.so-000-gfx1030.hsaco").is_silent();
    lint_after("ln -s loop-gfx900.co loop-gfx900.co && ln -s nowhere libblas.so").is_silent();

    let tree = blas();
    tree.write("elsewhere.so", bundle("gfx1030"))
        .sh("ln -s ../elsewhere.so d/libk.so && rocm-target-archs lint --targets gfx900,gfx1030 d")
        .finds(&["d/libk.so missing-device-code"]);
}

#[test]
fn a_catalog_that_is_too_large_or_too_deep_is_a_finding() {
    let deep = [&b"\x81\xa1a"[..], &vec![0x91; 1 << 20], b"\x00"].concat();
    let large = tensile_catalog(&[&"a".repeat(5 << 20)]);
    let with_false_length = b"\x81\xa1a\xdb\xff\xff\xff\xff".to_vec();
    let nested = |levels: usize| [&b"\x81\xa1a"[..], &vec![0x91; levels - 1], b"\x00"].concat();
    blas()
        .write("d/library/TensileLibrary_lazy_gfx900.dat", nested(128))
        .run("lint --targets gfx900,gfx1030 d")
        .is_silent();
    for (catalog, reason) in [
        (nested(129), "limit of 128"),
        (deep, "limit of 128"),
        (large, "limit of 4 MiB"),
        (with_false_length, "truncated"),
    ] {
        blas()
            .write("d/library/TensileLibrary_lazy_gfx900.dat", catalog)
            .sh("ulimit -v 1000000; rocm-target-archs lint --targets gfx900,gfx1030 d")
            .finds(&["d/library missing-device-code"])
            .shows(&[reason]);
    }
}

#[test]
fn a_library_with_both_kinds_of_kernel_needs_both_kinds_of_file() {
    let solution = |is_source| serde_json::json!({"sizeMapping": {"sourceKernel": is_source}});
    let table = serde_json::json!({"solutions": [solution(false), solution(true)]});
    let library = "d/library/TensileLibrary_Type_HH_gfx900";
    for (lost, needed) in [(".co", ".co"), ("-xnack+.hsaco", ".hsaco")] {
        let tree = blas();
        tree.write(
            &format!("{library}.dat"),
            rmp_serde::to_vec(&table).unwrap(),
        )
        .write(&format!("{library}-xnack+.hsaco"), bundle("gfx900:xnack+"))
        .write(&format!("{library}-xnack-.hsaco"), bundle("gfx900:xnack-"));
        let lint = "rocm-target-archs lint --targets gfx900,gfx1030 d";
        tree.sh(lint).is_silent();
        tree.sh(&format!("rm {library}{lost}; {lint}"))
            .finds(&["d/library missing-device-code"])
            .shows(&[&format!("needs TensileLibrary_Type_HH_gfx900{needed}")]);
    }
}
