//! A library such as rocBLAS needs its kernel directory, which may be split over several packages.
//! tests/archive/kernels does the same with the real libraries.

use super::tensile::blas;
use crate::support::fixtures::{bundle, deb, deb_with, elf_with, tensile_catalog};
use crate::support::sandbox::{Outcome, Sandbox};

const LIST: &str = "--targets gfx900,gfx1030";

/// The strings in rocBLAS that give its variable and its places. The last place is the directory
/// d/library that `blas` writes.
const STRINGS: &str =
    "ROCBLAS_TENSILE_LIBPATH\0/rocblas/4.4.1/library\0/../../Tensile/library\0/library";

/// Returns a library with the soname `name`.so.4, these strings, and GPU code for both targets.
fn blas_library(name: &str, constants: &str) -> Vec<u8> {
    blas_library_with(
        name,
        constants,
        &[(".hip_fatbin", &bundle("gfx900 gfx1030"))],
    )
}

fn blas_library_with(name: &str, constants: &str, code: &[(&str, &[u8])]) -> Vec<u8> {
    let soname = [14u64, 1].map(u64::to_le_bytes).concat();
    let constants = format!("\0{constants}\0");
    let names = format!("\0{name}.so.4\0");
    let sections = [
        (".dynamic", &soname[..]),
        (".dynstr", names.as_bytes()),
        (".rodata", constants.as_bytes()),
    ];
    elf_with(&[code, &sections].concat())
}

fn with_library() -> Sandbox {
    let tree = blas();
    tree.write("d/librocblas.so.4", blas_library("librocblas", STRINGS));
    tree
}

#[test]
fn a_library_without_its_kernels_is_caught_by_every_command() {
    for (change, should_pass) in [
        ("true", true),
        ("rm -r library", false),
        ("truncate -s 0 library/*", false),
        (
            "find library -type f ! -name '*_fallback.dat' -delete",
            false,
        ),
        ("mkdir rocblas && mv library rocblas", true),
        ("mkdir hipblaslt && mv library hipblaslt", false),
        ("mkdir -p rocblas/4.4.1 && mv library rocblas/4.4.1", true),
        (
            "mkdir share && mv library share/a && ln -s share/a library",
            true,
        ),
        ("rm library/TensileLibrary*", false),
        ("rm library/Kernels*", false),
        // The first place that exists wins, and so does a GPU's own subdirectory.
        ("mkdir -p rocblas/4.4.1/library", false),
        ("mkdir -p rocblas/library", true),
        ("mkdir library/gfx900", false),
        ("mkdir empty && ln -s ../empty library/gfx900", false),
        ("ln -s ../absent library/gfx900", true),
        (
            "cd library && mkdir gfx900 && cp Kernels*gfx900* gfx900 && cd ..",
            false,
        ),
        (
            "cd library && mkdir gfx900 && cp Tensile* gfx900 && cd ..",
            false,
        ),
        (
            "cd library && mkdir gfx900 && cp Kernels* Tensile* gfx900 && rm gfx900/*gfx1030* && cd ..",
            true,
        ),
        (
            "cd library && mkdir gfx9 && cp *fallback.dat gfx9 && mv *gfx900* gfx9 && cd ..",
            false,
        ),
        ("mkdir library/gfx1100", true),
        ("ln -s librocblas.so.4 librocblas.so.3", true),
        (
            "rm librocblas.so.4 && ln -s librocblas.so.4.4 librocblas.so.4",
            false,
        ),
    ] {
        let tree = with_library();
        tree.sh(&format!(
            "cd d && {change} && tar -cf ../d.tar . && zip -qry ../d.zip . && mkdir ../debian && cp -R . ../debian/aa"
        ))
        .is_silent();
        let data = std::fs::read(tree.path("d.tar")).unwrap();
        tree.write(
            "d.deb",
            deb_with("", "X-Rocm-Gpu-Architecture: gfx900 gfx1030", &data),
        );
        for path in ["d", "d.tar", "d.zip", "d.deb"] {
            let lint = tree.run(&format!("lint {LIST} {path}"));
            assert_eq!(
                lint.stdout.matches("missing-device-code").count(),
                usize::from(!should_pass),
                "{change} {lint:#?}"
            );
            let gpus = tree.run(&format!("gpus --gpu gfx900 {path}"));
            assert_eq!(gpus.status, Some((!should_pass).into()));
        }
        tree.write("debian/control", "Source: aa\n\nPackage: aa\n")
            .write("status", "");
        assert_eq!(
            tree.dh_rocm(LIST, &["aa"]).json()["stop"].is_null(),
            should_pass,
            "{change}"
        );
    }
}

#[test]
fn other_libraries_need_no_kernel_directory() {
    for library in [
        blas_library("librocblas", "built without Tensile"),
        blas_library("libMIOpen", "A_TENSILE_LIBPATH"),
    ] {
        Sandbox::new()
            .write("d/a.so", library)
            .run(&format!("lint {LIST} d"))
            .is_silent();
    }
}

#[test]
fn a_library_on_disk_is_checked_with_the_directory_that_it_would_open() {
    let tree = with_library();
    tree.sh("mkdir e && ln -s ../d/librocblas.so.4 e")
        .is_silent();
    let arguments = [
        "d/librocblas.so.4",
        "e/librocblas.so.4",
        "d/librocblas.so.4 d/library",
        "d/librocblas.so.4 e/librocblas.so.4",
    ];
    for paths in arguments {
        let intact = tree.run(&format!("gpus --gpu gfx1030 {paths}"));
        assert!(
            intact.stdout.ends_with("runs, with code for gfx1030\n"),
            "{intact:#?}"
        );
        tree.run(&format!("lint {LIST} {paths}")).is_silent();
    }
    tree.sh("rm d/library/*gfx1030*").is_silent();
    for paths in arguments {
        let damaged = tree.run(&format!("gpus --gpu gfx1030 --format json {paths}"));
        assert_eq!(damaged.json()["gpus"][0]["verdict"], "partly");
        let lint = tree.run(&format!("lint {LIST} {paths}"));
        assert_eq!(lint.shows(&["lacks gfx1030"]).stdout.lines().count(), 1);
    }
    tree.sh("mv d/library kernels").is_silent();
    tree.run("gpus --gpu gfx900 d/librocblas.so.4")
        .shows(&["partly", "has no Tensile kernels"]);
    tree.run("gpus --gpu gfx900 d/librocblas.so.4 kernels")
        .shows(&["  runs", "ROCBLAS_TENSILE_LIBPATH is set to kernels"]);
}

#[test]
fn an_absent_package_may_have_the_kernels_unless_it_is_documentation() {
    let tree = Sandbox::new();
    let lint = |relation: &str| {
        let library = [("librocblas.so.4", blas_library("librocblas", STRINGS))];
        let fields =
            format!("Source: rocblas\nX-Rocm-Gpu-Architecture: gfx900 gfx1030\n{relation}");
        tree.write("a.deb", deb(&fields, &library))
            .run(&format!("lint {LIST} a.deb"))
    };
    lint("Depends: kernels (= 1.0-1)")
        .finds(&[])
        .says(&["the kernel directory of librocblas.so.4"]);
    lint("Recommends: librocblas-doc").finds(&["a.deb:librocblas.so.4 missing-device-code"]);
}

/// Stages the library and its kernel directory in the package aa, whose stanza has these further
/// fields.
fn staged_with(fields: &str) -> Sandbox {
    let tree = with_library();
    tree.write(
        "debian/control",
        format!("Source: aa\n\nPackage: aa\n{fields}\n\nPackage: other\n"),
    )
    .write("status", "")
    .sh("mv d debian/aa")
    .is_silent();
    tree
}

#[test]
fn excluding_files_turns_off_no_check_of_another_library() {
    let tree = staged_with("");
    let stops = |excluded| {
        tree.dh_rocm_without(&[excluded], LIST, &["aa", "other"])
            .json()["stop"]
            .is_string()
    };
    tree.write("debian/other/library/extop_gfx900.co", bundle("gfx900"));
    assert!(!stops("extop_"));
    tree.sh("rm debian/aa/library/Kernels*gfx900*").is_silent();
    assert!(stops("extop_"));
    assert!(!stops("/library/"));
    tree.sh("rm -r debian/aa/library").is_silent();
    assert!(stops("extop_"));
    assert!(stops("other/"));
}

#[test]
fn a_package_gets_no_targets_from_a_directory_that_it_does_not_open() {
    let tree = staged_with("Recommends: other");
    tree.sh("mkdir -p debian/other/hipblaslt && cp -R debian/aa/library debian/other/hipblaslt && rm debian/aa/library/*gfx1030*")
        .is_silent();
    let library = blas_library_with("librocblas", STRINGS, &[(".hip_fatbin", &bundle("gfx900"))]);
    let reply = tree
        .write("debian/aa/librocblas.so.4", library)
        .write("debian/rocm-overrides", "missing-device-code\n")
        .dh_rocm(LIST, &["aa", "other"])
        .json();
    assert_eq!(reply["declarations"][0]["targets"], "gfx900");
}

/// Builds a common package with the library and the shared table, and a package for each GPU. The
/// shell command `change` runs before the packages are built, and the program runs with `arguments`
/// afterwards.
fn lint_split(change: &str, arguments: &str) -> Outcome {
    let tree = with_library();
    let split = "for gpu in gfx900 gfx1030; do mkdir -p $gpu/library; mv d/library/*$gpu* $gpu/library; done";
    tree.sh(&format!(
        "{split}; {change}; for name in d gfx*0; do tar -C $name -cf $name.tar .; done"
    ))
    .is_silent();
    for (name, list) in [
        ("d", "gfx900 gfx1030"),
        ("gfx900", "gfx900"),
        ("gfx1030", "gfx1030"),
    ] {
        let mut fields = format!("Package: {name}\nX-Rocm-Gpu-Architecture: {list}\n");
        if name != "d" {
            fields += &format!("X-Rocm-Gpu-Options: --targets {list}\nDepends: d (= 1.0-1)");
        } else {
            fields += "X-Rocm-Gpu-Options: --targets gfx900,gfx1030\nRecommends: gfx900 | gfx1030";
        }
        let data = std::fs::read(tree.path(&format!("{name}.tar"))).unwrap();
        tree.write(&format!("{name}.deb"), deb_with("", &fields, &data));
    }
    tree.run(arguments)
}

#[test]
fn a_directory_may_be_split_over_packages() {
    lint_split("true", "lint *.deb").is_silent();
    lint_split("true", "lint gfx900.deb")
        .finds(&[])
        .says(&["the rest of the kernel directory"]);
    assert_eq!(
        lint_split("true", "gpus --gpu gfx900,gfx1030 *.deb").status,
        Some(0)
    );
    for change in ["rm gfx900/library/*.co", "rm gfx900/library/*co"] {
        lint_split(change, "lint *.deb")
            .shows(&["d.deb:library: error: missing-device-code", "gfx900"]);
        assert_eq!(
            lint_split(change, "gpus --gpu gfx900 *.deb").status,
            Some(1)
        );
    }
    lint_split("rm gfx900/library/*", "lint *.deb")
        .finds(&["d.deb:library missing-device-code"])
        .shows(&["lacks gfx900"]);
    lint_split("rm d/library/*", "lint *.deb")
        .shows(&["needs TensileLibrary_Type_SS_fallback.dat"]);
}

#[test]
fn tables_may_be_kept_elsewhere_and_linked_back() {
    let lint = format!("rocm-target-archs lint {LIST} d");
    let tree = with_library();
    tree.sh(&format!(
        "mkdir d/share && mv d/library/*.dat d/share && ln -sr d/share/* d/library && {lint}"
    ))
    .is_silent();
    tree.sh(&format!("rm d/library/*HH_gfx900.co && {lint}"))
        .finds(&["d/library missing-device-code"]);
}

#[test]
fn a_directory_for_a_revision_is_one_for_its_processor() {
    let tree = Sandbox::new();
    for (directory, gpu) in [
        ("gfx942", "gfx942"),
        ("gfx1250", "gfx1250"),
        ("gfx1250v0", "gfx1250"),
    ] {
        tree.write(
            &format!("library/{directory}/TensileLibrary_lazy_{gpu}.dat"),
            tensile_catalog(&[]),
        )
        .write(
            &format!("library/{directory}/Kernels.so-000-{gpu}.hsaco"),
            bundle(gpu),
        );
    }
    tree.run("lint --targets gfx942,gfx1250 library")
        .is_silent();
}

/// Packs each directory as a package of that name, with these further fields.
fn pack(tree: &Sandbox, packages: &[(&str, &str)]) {
    for (name, fields) in packages {
        tree.sh(&format!("tar -C {name} -cf data.tar ."))
            .is_silent();
        let data = std::fs::read(tree.path("data.tar")).unwrap();
        tree.write(
            &format!("{name}.deb"),
            deb_with("", &format!("Package: {name}\n{fields}"), &data),
        );
    }
}

#[test]
fn a_package_needs_its_directory_in_place_and_a_plain_directory_needs_the_variable() {
    let lint = format!("lint {LIST} --allow missing-architecture-field");
    let tree = with_library();
    tree.sh("mkdir -p d/rocblas/4.4.0 && mv d/library d/rocblas/4.4.0")
        .is_silent();
    let variable = "only if ROCBLAS_TENSILE_LIBPATH is set to d/rocblas/4.4.0/library";
    tree.run(&format!("{lint} d")).finds(&[]).says(&[variable]);
    tree.run("gpus --gpu gfx900 d").shows(&["  runs", variable]);
    pack(&tree, &[("d", "")]);
    tree.run(&format!("{lint} d.deb"))
        .finds(&["d.deb:librocblas.so.4 missing-device-code"])
        .shows(&["rocblas/4.4.1/library"]);
    tree.run("gpus --gpu gfx900 d.deb")
        .shows(&["has no Tensile kernels"]);
}

#[test]
fn the_directory_must_be_in_a_package_that_comes_with_the_library() {
    let tree = with_library();
    tree.sh("mkdir other && mv d/library other").is_silent();
    for (of_library, of_other, should_pass) in [
        ("Depends: other", "Architecture: all", true),
        ("Recommends: virtual", "Provides: virtual", true),
        ("", "Depends: d", false),
    ] {
        pack(
            &tree,
            &[
                ("d", &format!("Architecture: amd64\n{of_library}")),
                ("other", of_other),
            ],
        );
        for command in [
            &format!("lint {LIST} --allow missing-architecture-field"),
            "gpus --gpu gfx900",
        ] {
            let outcome = tree.run(&format!("{command} *.deb"));
            assert_eq!(outcome.status, Some((!should_pass).into()), "{outcome:#?}");
        }
    }
}

#[test]
fn the_mapping_file_that_a_library_opens_must_exist() {
    let name = "TensileLiteLibrary_lazy_Mapping.dat";
    let tree = blas();
    tree.write(
        "d/a.so",
        blas_library("libhipblaslt", &format!("{STRINGS}\0{name}")),
    );
    let lint = format!("lint {LIST} d");
    tree.run(&lint)
        .finds(&["d/library missing-device-code"])
        .shows(&[name]);
    tree.write(&format!("d/library/{name}"), tensile_catalog(&[]))
        .run(&lint)
        .is_silent();
}

#[test]
fn dh_rocm_reads_the_directory_in_a_package_that_it_does_not_act_on() {
    let tree = with_library();
    tree.write(
        "debian/control",
        "Source: aa\n\nPackage: aa\nDepends: data\n\nPackage: data\n",
    )
    .write("status", "")
    .sh("mkdir debian/data && mv d/library debian/data && mv d debian/aa")
    .is_silent();
    assert!(tree.dh_rocm(LIST, &["aa", "data"]).json()["stop"].is_null());
    tree.sh(&format!(
        "rm debian/data/library/*gfx900.co; sed -i 's/\"is_acted_on\":true/\"is_acted_on\":false/2' request
         ROCM_TARGET_ARCHS_OPTIONS='{LIST}' rocm-target-archs dh-rocm <request"
    ))
    .shows(&["aa failed the check"]);
}

#[test]
fn gpus_joins_a_directory_of_many_packages_in_little_memory() {
    let tree = Sandbox::new();
    for number in 0..200 {
        let name = |file| format!("library/TensileLibrary_{number}_{file}_gfx900.co");
        let names = Vec::from_iter((0..30).map(name));
        let mut files = Vec::from_iter(names.iter().map(|name| (&**name, bundle("gfx900"))));
        files.extend((number == 0).then(|| ("library/TensileLibrary.dat", tensile_catalog(&[]))));
        tree.write(
            &format!("{number}.deb"),
            deb(&format!("Package: p{number}"), &files),
        );
    }
    tree.sh("ulimit -d 100000; rocm-target-archs gpus --gpu gfx900 *.deb")
        .shows(&["  runs"]);
}

#[test]
fn a_library_with_no_code_and_no_field_needs_the_targets_of_its_directory() {
    let tree = blas();
    tree.write(
        "lib/librocblas.so.4",
        blas_library_with("librocblas", STRINGS, &[]),
    );
    let lint = format!("lint {LIST} --allow missing-architecture-field *.deb");
    pack(&tree, &[("lib", "Depends: d"), ("d", "")]);
    tree.run(&lint).is_silent();
    tree.sh("rm d/library/Kernels.so-000-gfx900*").is_silent();
    pack(&tree, &[("d", "")]);
    tree.run(&lint)
        .finds(&["lib.deb:library missing-device-code"]);
}

#[test]
fn the_runtime_opens_no_compressed_or_renamed_kernels() {
    for change in ["gzip $file", "mv $file $file.orig"] {
        with_library()
            .sh(&format!(
                "file=$(echo d/library/Kernels*gfx900*); {change}; rocm-target-archs lint {LIST} d"
            ))
            .shows(&["missing-device-code", "lacks Kernels.so-000-* for gfx900"]);
    }
}

/// Lints a package with `library` in lib/ and the kernel files in kernels/, after `command` has
/// rearranged those files.
fn lint_after(library: &str, strings: &str, command: &str) -> Outcome {
    let tree = blas();
    tree.write(
        &format!("d/lib/{library}.so.4"),
        blas_library(library, strings),
    )
    .sh(&format!("cd d && mv library kernels && {command}"))
    .is_silent();
    tree.sh("tar -C d -cf d.tar .").is_silent();
    let data = std::fs::read(tree.path("d.tar")).unwrap();
    tree.write(
        "d.deb",
        deb_with("", "X-Rocm-Gpu-Architecture: gfx900 gfx1030", &data),
    )
    .run(&format!("lint {LIST} d.deb"))
}

#[test]
fn each_library_has_places_of_its_own() {
    let sparse = "HIPSPARSELT_TENSILE_LIBPATH\0/../hipsparselt/library\0/../Tensile/library";
    for (library, strings, place, is_found) in [
        ("libhipsparselt", sparse, "hipsparselt", false),
        ("libhipsparselt", sparse, "lib/hipsparselt", true),
        ("libhipsparselt", sparse, "Tensile", true),
        ("libhipsparselt", sparse, "lib", false),
        (
            "libhipblaslt",
            "HIPBLASLT_TENSILE_LIBPATH",
            "lib/hipblaslt",
            true,
        ),
        ("libhipblaslt", "HIPBLASLT_TENSILE_LIBPATH", "Tensile", true),
        ("libhipblaslt", "HIPBLASLT_TENSILE_LIBPATH", "lib", true),
        (
            "libhipblaslt",
            "HIPBLASLT_TENSILE_LIBPATH",
            "hipblaslt",
            false,
        ),
        ("librocblas", STRINGS, "rocblas", true),
    ] {
        let outcome = lint_after(
            library,
            strings,
            &format!("mkdir -p {place} && mv kernels {place}/library"),
        );
        assert_eq!(
            outcome.stdout.contains("missing-device-code"),
            !is_found,
            "{library} {place}"
        );
    }
}

#[test]
fn rocblas_may_have_a_subdirectory_for_each_state_of_xnack() {
    let split = |states: &str| {
        format!(
            "mv kernels lib/library && cd lib/library && for state in {states}; do \
             mkdir gfx900-xnack$state && cp *gfx900*.* *fallback.dat gfx900-xnack$state; done && rm *gfx900*.*"
        )
    };
    lint_after("librocblas", STRINGS, &split("+ -")).is_silent();
    for (library, command) in [
        ("librocblas", split("+")),
        ("librocblas", split("+ -") + " && rm gfx900-xnack-/Kernels*"),
        ("librocblas", split("+ -") + " && rm gfx900-xnack+/*.co"),
        (
            "librocblas",
            "mv kernels lib/library && mkdir lib/library/gfx900-xnack-".to_owned(),
        ),
        ("libhipblaslt", split("+ -")),
    ] {
        lint_after(library, STRINGS, &command).shows(&["missing-device-code", "gfx900"]);
    }
}

#[test]
fn hipblaslt_may_need_a_mapping_file_for_each_gpu() {
    let with = |gpus: &str| {
        format!(
            "mv kernels lib/library && cd lib/library && for gpu in {gpus}; do \
             cp *fallback.dat TensileLiteLibrary_lazy_${{gpu}}_Mapping.dat; done"
        )
    };
    let variable = "HIPBLASLT_TENSILE_LIBPATH";
    let with_prefix = format!("{variable}\0TensileLiteLibrary_lazy_\0_Mapping.dat");
    for strings in [variable, &with_prefix] {
        lint_after("libhipblaslt", strings, &with("gfx900 gfx1030")).is_silent();
        lint_after("libhipblaslt", strings, &with("gfx900")).shows(&[
            "missing-device-code",
            "TensileLiteLibrary_lazy_gfx1030_Mapping.dat",
        ]);
    }
    lint_after("libhipblaslt", &with_prefix, &with("")).shows(&["missing-device-code"]);
}
