//! `lint` on sets of per-GPU files.

use crate::support::fixtures::{
    Files, ar, bundle, deb, deb_with, library, sample, tensile_catalog,
};
use crate::support::sandbox::{Outcome, Sandbox};

const LIST: &str = "gfx900 gfx1030";

/// Lints these files as the directory `d`, and asserts that a package with the same files gets as
/// many findings.
fn lint(files: Files) -> Outcome {
    let tree = Sandbox::new();
    for (name, contents) in files {
        tree.write(&format!("d/{name}"), contents);
    }
    tree.write(
        "p.deb",
        deb(&format!("X-Rocm-Gpu-Architecture: {LIST}"), files),
    );
    let [directory, package] =
        ["d", "p.deb"].map(|path| tree.run(&format!("lint --targets '{LIST}' {path}")));
    assert_eq!(
        directory.stdout.lines().count(),
        package.stdout.lines().count(),
        "{directory:#?} {package:#?}"
    );
    directory
}

/// Returns files that are laid out like rocBLAS's.
fn blas() -> Vec<(&'static str, Vec<u8>)> {
    vec![
        ("libblas.so", library(&[LIST])),
        ("library/Kernels.so-000-gfx900.hsaco", bundle("gfx900")),
        ("library/Kernels.so-000-gfx1030.hsaco", bundle("gfx1030")),
        (
            "library/TensileLibrary_lazy_gfx900.dat",
            tensile_catalog(&[]),
        ),
        (
            "library/TensileLibrary_lazy_gfx1030.dat",
            tensile_catalog(&[]),
        ),
        ("library/Type_HH_gfx1030.co", bundle("gfx1030")),
    ]
}

fn blas_without(part: &str) -> Outcome {
    let mut files = blas();
    files.retain(|(name, _)| !name.contains(part));
    lint(&files)
}

#[test]
fn files_may_differ_by_gpu() {
    lint(&blas()).is_silent();
    blas_without("lazy").is_silent();
}

#[test]
fn each_set_must_serve_every_target_by_itself() {
    blas_without("gfx1030")
        .finds(&["d/library missing-device-code"])
        .shows(&[
            "lacks gfx1030, which",
            "per-GPU files has GPU code only for gfx900;",
        ]);
    lint(&[
        ("a/k-gfx900.co", bundle("gfx900")),
        ("b/k-gfx1030.co", bundle("gfx1030")),
    ])
    .finds(&["d/a missing-device-code", "d/b missing-device-code"]);
}

#[test]
fn the_files_that_are_opened_first_exist_for_every_target() {
    for prefix in ["TensileLibrary_lazy_", "Kernels.so-000-"] {
        blas_without(&format!("{prefix}gfx1030"))
            .finds(&["d/library missing-device-code"])
            .shows(&[&format!("{prefix}* for gfx1030")]);
    }
}

#[test]
fn an_empty_file_counts_as_absent() {
    for prefix in ["TensileLibrary_lazy_", "Kernels.so-000-"] {
        let mut files = blas();
        for (name, contents) in &mut files {
            if name.contains(&format!("{prefix}gfx1030")) {
                contents.clear();
            }
        }
        lint(&files)
            .finds(&["d/library missing-device-code"])
            .shows(&[&format!("{prefix}* for gfx1030")]);
    }
}

#[test]
fn a_kernels_file_for_one_state_of_xnack_does_not_serve_the_other_state() {
    let tree = Sandbox::new();
    tree.write("d/Type_HH_gfx90a.co", bundle("gfx90a"));
    let lint_with = |mode: &str| {
        let name = format!("d/Kernels.so-000-gfx90a-{mode}.hsaco");
        tree.write(&name, bundle(&format!("gfx90a:{mode}")))
            .run("lint --targets gfx90a d")
    };
    lint_with("xnack+").finds(&["d missing-device-code"]);
    lint_with("xnack-").is_silent();
}

#[test]
fn a_damaged_or_unread_file_is_not_also_called_absent() {
    let with_gfx1030 = |contents| {
        lint(&[
            ("k-gfx900.co", bundle("gfx900")),
            ("k-gfx1030.co", contents),
        ])
    };
    with_gfx1030(bundle("gfx1030")[..50].to_vec()).fails(2, &["k-gfx1030.co", "truncated"]);
    with_gfx1030(sample("lto.o"))
        .finds(&[])
        .says(&["k-gfx1030.co: not examined"]);
}

#[test]
fn a_file_needs_the_processor_in_its_name() {
    lint(&[
        ("k-gfx900.co", bundle("gfx1030")),
        ("k-gfx1030.co", bundle("gfx1030")),
    ])
    .finds(&["d/k-gfx900.co missing-device-code"]);
}

#[test]
fn per_gpu_files_without_gpu_code_need_no_targets() {
    lint(&[
        ("a.so", library(&[LIST])),
        ("db/gfx900_56.db", b"text".into()),
    ])
    .is_silent();
}

#[test]
fn an_unread_file_does_not_excuse_the_others() {
    lint(&[("k-gfx900.co", bundle("gfx900")), ("a.bc", sample("lto.o"))])
        .finds(&["d missing-device-code"]);
}

#[test]
fn a_default_variant_needs_only_its_own_processor() {
    let archive = |target| ar(&[("exit.o/", bundle(target))]);
    lint(&[
        ("lib/libc.a", archive("gfx900")),
        ("lib/gfx1030/libc.a", archive("gfx1030")),
    ])
    .is_silent();
}

#[test]
fn a_library_that_two_directories_have_is_expected_in_all() {
    let names = [
        "gfx900/libc.a",
        "gfx900/libm.a",
        "gfx906/libc.a",
        "gfx906/libm.a",
        "gfx908/libm.a",
        "gfx908/libextra.a",
    ];
    let files = names.map(|name| (name, ar(&[("a.o/", bundle(&name[..6]))])));
    Sandbox::new()
        .write("p.deb", deb("Package: gcc-12-offload-amdgcn", &files))
        .run("lint --dist sid p.deb")
        .finds(&["p.deb:gfx908 missing-device-code"])
        .shows(&["lacks libc.a,"]);
}

#[test]
fn a_processor_in_the_path_outside_the_package_excuses_nothing() {
    Sandbox::new()
        .write("gfx1030/stage/lib.so", library(&["gfx1030"]))
        .run(&format!("lint --targets '{LIST}' gfx1030/stage"))
        .finds(&["gfx1030/stage/lib.so missing-device-code"]);
}

#[test]
fn a_hard_link_in_a_package_is_a_file_of_its_own() {
    let tree = Sandbox::new();
    tree.write("d/k-gfx900.co", bundle("gfx900"))
        .write("d/k-gfx1030.co", bundle("gfx1030"));
    tree.sh("cd d && ln k-gfx900.co z.co && tar -cf ../data.tar k-* z.co")
        .is_silent();
    let data = std::fs::read(tree.path("data.tar")).unwrap();
    tree.write(
        "p.deb",
        deb_with("", &format!("X-Rocm-Gpu-Architecture: {LIST}"), &data),
    )
    .run(&format!("lint --targets '{LIST}' p.deb"))
    .finds(&["p.deb:z.co missing-device-code"]);
}

#[test]
fn a_file_named_for_two_gpus_needs_both_in_each_bundle() {
    lint(&[("libk_gfx900_gfx1030.so", library(&[LIST, LIST]))]).is_silent();
    lint(&[("libk_gfx900_gfx1030.so", library(&["gfx900", "gfx1030"]))])
        .finds(&["d/libk_gfx900_gfx1030.so missing-device-code"]);
}

#[test]
fn a_directory_may_be_named_for_a_family() {
    let with_gfx103x = |code| {
        lint(&[
            ("gfx9/libk.so", library(&["gfx900"])),
            ("gfx103X/libk.so", library(&[code])),
        ])
    };
    with_gfx103x("gfx1030").is_silent();
    with_gfx103x("gfx900").shows(&["d/gfx103X/libk.so: error: missing-device-code"]);
}

#[test]
fn an_override_may_match_any_file_of_a_set() {
    let files = [
        ("usr/lib/a.so", library(&[LIST])),
        ("usr/lib/toy/fast_gfx900.co", bundle("gfx900")),
        (
            "usr/share/rocm-target-archs/overrides/libfoo1",
            b"missing-device-code usr/lib/toy/fast_gfx900.co\n".into(),
        ),
    ];
    let lint = |files| {
        Sandbox::new()
            .write(
                "p.deb",
                deb(&format!("X-Rocm-Gpu-Architecture: {LIST}"), files),
            )
            .run(&format!("lint --targets '{LIST}' p.deb"))
    };
    lint(&files[..2]).finds(&["p.deb:usr/lib/toy missing-device-code"]);
    lint(&files).is_silent();
}
