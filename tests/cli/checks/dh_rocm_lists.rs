//! dh_rocm never guesses which list was meant, and never passes a false claim. own_field.rs has the
//! packages that fill in the targets field.

use serde_json::Value;

use crate::support::SID;
use crate::support::dh_rocm::DhRocm;
use crate::support::fixtures::{library, sample};
use crate::support::packaging::installed;
use crate::support::sandbox::Sandbox;

const PACKAGES: [&str; 3] = ["lib", "tests", "dev"];
const BUILT: &str = "gfx90a gfx1030 gfx1200";
const FIELD: &str = "XB-X-ROCm-GPU-Architecture: gfx90a gfx1030";

/// A source whose package dev depends on lib. The texts are further fields of the source and of lib.
fn source(of_source: &str, of_lib: &str) -> Sandbox {
    let tree = Sandbox::new();
    let stanzas = [
        format!("Source: s\n{of_source}"),
        format!("Package: lib\n{of_lib}"),
        "Package: tests".to_owned(),
        "Package: dev\nDepends: lib".to_owned(),
    ];
    let control = stanzas.map(|it| it.trim().to_owned()).join("\n\n");
    tree.changelog("sid")
        .write("debian/control", control)
        .write("status", "");
    tree
}

fn with_code(targets: &str) -> Sandbox {
    let tree = source("", "");
    tree.write("debian/lib/a.so", library(&[targets]));
    tree
}

fn with_variables(variables: &str) -> DhRocm<'_> {
    DhRocm {
        variables,
        ..DhRocm::default()
    }
}

/// Runs dh_rocm, which must pass, and returns its warnings.
#[track_caller]
fn passes(tree: &Sandbox, run: &DhRocm) -> String {
    tree.gencontrol(&PACKAGES).declare(run, &PACKAGES).json()["warnings"].to_string()
}

/// Runs dh_rocm, which must stop and say all these things. It must pass with the overrides that it advises.
#[track_caller]
fn stops(tree: &Sandbox, run: &DhRocm, parts: &[&str]) {
    let outcome = tree.gencontrol(&PACKAGES).ask_as_dh_rocm(run, &PACKAGES);
    let Value::String(stop) = &outcome.shows(parts).json()["stop"] else {
        panic!("{outcome:#?}");
    };
    let advised = stop.lines().last().unwrap().split('\'').skip(1).step_by(2);
    tree.write("debian/rocm-overrides", Vec::from_iter(advised).join("\n"));
    passes(tree, run);
    tree.write("debian/rocm-overrides", "");
}

#[test]
fn with_no_list_the_packages_declare_what_was_built() {
    let tree = with_code(BUILT);
    let rules = "%:\n\tdh $@ -- $(shell rocm-target-arch --reduce)\n";
    for suite in ["sid", "experimental", "experimantal"] {
        tree.changelog(suite).write("debian/rules", rules);
        let warnings = passes(&tree, &DhRocm::default());
        assert_eq!(
            warnings.contains("no GPU code for gfx803 gfx900 gfx906 gfx908 "),
            suite != "experimantal"
        );
        // A second run changes nothing.
        tree.declare(&DhRocm::default(), &PACKAGES);
        for package in ["lib", "dev"] {
            assert_eq!(tree.staged_fields(package), [BUILT, ""], "{suite}");
        }
    }
    assert_eq!(passes(&with_code(SID), &DhRocm::default()), "[]");
}

#[test]
fn with_no_list_every_file_needs_every_target_of_the_build() {
    let tree = with_code(BUILT);
    tree.write("debian/tests/b.so", library(&["gfx90a gfx1030"]));
    let reasons = [
        "tests/b.so: missing-device-code: lacks gfx1200",
        "The packaging names no list",
    ];
    stops(&tree, &DhRocm::default(), &reasons);

    // A file that -X names adds no target.
    tree.write("debian/tests/b.so", library(&[BUILT]))
        .write("debian/tests/extra.so", library(&["gfx803"]));
    passes(
        &tree,
        &DhRocm {
            excluded: &["extra"],
            ..DhRocm::default()
        },
    );
}

#[test]
fn the_compilers_default_target_is_no_list() {
    let tree = with_code("gfx906");
    stops(
        &tree,
        &DhRocm::default(),
        &["lacks gfx803 gfx900 gfx908", "gfx906 alone"],
    );
    passes(&tree, &with_variables("ROCM_TARGET_ARCH_FIXED=gfx906"));
    passes(
        &tree,
        &DhRocm {
            options: "--only gfx906",
            ..DhRocm::default()
        },
    );
    passes(&with_code("gfx900"), &DhRocm::default());
}

#[test]
fn a_build_of_wrappers_alone_takes_the_suites_list() {
    let tree = source("", "Depends: base");
    for (field, declared) in [
        ("gfx900 gfx1200", ["gfx900", "none"]),
        ("gfx1200", ["", ""]),
    ] {
        tree.write(
            "status",
            installed("base", &format!("X-Rocm-Gpu-Architecture: {field}")),
        );
        assert!(passes(&tree, &DhRocm::default()).contains("lib does not declare gfx803"));
        assert_eq!(tree.staged_fields("lib"), declared);
    }
    let named = DhRocm {
        options: "--dist sid",
        ..DhRocm::default()
    };
    stops(
        &tree,
        &named,
        &["would run on no target", "distribution sid"],
    );
}

#[test]
fn a_call_in_the_rules_names_the_list_if_its_line_shows_it() {
    let tree = with_code("gfx908 gfx90a");
    let with_calls = |calls: &str| tree.write("debian/rules", format!("a:\n\tcmake {calls}\n"));
    passes(
        with_calls("$(shell rocm-target-archs --only cdna --format GPU_TARGETS)"),
        &DhRocm::default(),
    );
    assert_eq!(tree.staged_fields("lib"), ["gfx908 gfx90a", "--only cdna"]);
    let reasons = [
        "lacks gfx803",
        "the call of rocm-target-archs at debian/rules:2",
    ];
    stops(
        with_calls("$$(rocm-target-archs)"),
        &DhRocm::default(),
        &reasons,
    );

    for calls in [
        "$(shell rocm-target-archs $(FILTERS))",
        "$(shell rocm-target-archs) $(shell rocm-target-archs --only cdna)",
        "$(shell rocm-target-arch)",
        "# $(shell rocm-target-archs)",
        "$(filter-out gfx803,$(shell rocm-target-archs))",
        "$(shell rocm-target-archs --format lines | grep -v gfx803)",
        "$(if $(QUICK),gfx1030,$(shell rocm-target-archs))",
    ] {
        passes(with_calls(calls), &DhRocm::default());
        assert_eq!(tree.staged_fields("lib"), ["gfx908 gfx90a", ""], "{calls}");
    }
}

#[test]
fn a_stop_says_where_the_list_came_from() {
    let tree = with_code("gfx90a");
    tree.write("my.lst", "gfx900");
    for (variables, origin) in [
        (
            "ROCM_TARGET_LST=my.lst",
            "The list was gfx900. It came from ROCM_TARGET_LST in my.lst.",
        ),
        (
            "ROCM_TARGET_ARCHS_OPTIONS=--only=cdna",
            "/sid with --only cdna.",
        ),
    ] {
        stops(&tree, &with_variables(variables), &[origin]);
    }
    let tree = source("", FIELD);
    tree.write("debian/lib/a.so", library(&["gfx90a"]));
    stops(
        &tree,
        &DhRocm::default(),
        &["It came from the package's X-ROCm-GPU-Architecture field"],
    );
}

#[test]
fn options_are_recorded_only_if_the_rules_set_them() {
    let tree = with_code("gfx908 gfx90a");
    for (rules, recorded) in [
        (
            "export ROCM_TARGET_ARCHS_OPTIONS = --only cdna",
            "--only cdna",
        ),
        ("# Set ROCM_TARGET_ARCHS_OPTIONS for a quick build.", "none"),
    ] {
        tree.write("debian/rules", rules);
        passes(
            &tree,
            &with_variables("ROCM_TARGET_ARCHS_OPTIONS=--only=cdna"),
        );
        assert_eq!(tree.staged_fields("lib")[1], recorded);
    }
}

#[test]
fn no_gpu_code_is_expected_where_no_hip_build_dependency_applies() {
    for (build_depends, variables, is_expected) in [
        (
            "hipcc [amd64], libamdhip64-dev [amd64]",
            "DEB_HOST_ARCH=i386",
            false,
        ),
        (
            "hipcc-rocm <!pkg.s.nohip>",
            "DEB_BUILD_PROFILES=pkg.s.nohip",
            false,
        ),
        ("librocblas-dev [arm64]", "", false),
        ("hipcc [amd64]", "", true),
        ("hipcc [amd64], librocblas-dev", "DEB_HOST_ARCH=i386", true),
        ("cmake", "DEB_HOST_ARCH=i386", true),
    ] {
        let tree = source(&format!("Build-Depends: {build_depends}"), "");
        tree.write("debian/lib/a.o", sample("nokernel.o"));
        if is_expected {
            stops(&tree, &with_variables(variables), &["no-device-code"]);
        } else {
            assert_eq!(passes(&tree, &with_variables(variables)), "[]");
        }
    }
    // GPU code that is there all the same is checked.
    let tree = source("Build-Depends: hipcc [arm64]", FIELD);
    tree.write("debian/lib/a.so", library(&["gfx90a"]));
    stops(&tree, &DhRocm::default(), &["lacks gfx1030"]);
}

#[test]
fn a_library_for_the_cpu_alone_never_keeps_a_field_of_its_own() {
    let code = "lib: field-without-device-code";
    let tree = source("Build-Depends: hipcc [amd64]", FIELD);
    let control = tree.read("debian/control") + "\n\nPackage: bench\nBuild-Profiles: <!nocheck>\n";
    tree.write("debian/control", control)
        .write("debian/lib/a.o", sample("nokernel.o"));
    for variables in ["", "DEB_BUILD_PROFILES=nocheck", "DEB_HOST_ARCH=i386"] {
        stops(&tree, &with_variables(variables), &[code]);
    }
    tree.write("debian/tests/a.so", library(&[SID]));
    let fragment = r#"ROCM_TARGET_ARCHS_CALL="-- file '' ''""#;
    stops(&tree, &with_variables(fragment), &[code]);
}

#[test]
fn gpu_code_that_cannot_be_examined_stops_the_build() {
    let tree = source("", FIELD);
    tree.write("debian/lib/a.o", sample("nokernel.o"))
        .write("debian/lib/a.bc", sample("lto.o"));
    stops(
        &tree,
        &DhRocm::default(),
        &["lib: unread-device-code", "LLVM bitcode"],
    );
    assert_eq!(tree.staged_fields("lib")[0], "gfx90a gfx1030");

    // If no list is named, an override does not make dh_rocm declare a guess.
    let tree = source("", "");
    stops(
        tree.write("debian/lib/a.bc", sample("lto.o")),
        &DhRocm::default(),
        &["unread-device-code"],
    );
    assert_eq!(tree.staged_fields("lib")[0], "");
    passes(
        tree.write("debian/lib/a.so", library(&[BUILT])),
        &DhRocm::default(),
    );
}

#[test]
fn a_field_in_the_sources_stanza_is_no_claim_about_a_wrapper() {
    for (of_source, of_lib) in [
        (FIELD, "Depends: base".to_owned()),
        ("", format!("Depends: base\n{FIELD}")),
    ] {
        let tree = source(of_source, &of_lib);
        tree.write(
            "status",
            installed("base", "X-Rocm-Gpu-Architecture: gfx90a"),
        )
        .write("debian/lib/a.so", library(&["gfx90a gfx1030"]));
        assert!(passes(&tree, &DhRocm::default()).contains("dev does not declare gfx1030"));
        assert_eq!(tree.staged_fields("lib")[0], "gfx90a gfx1030");
        assert_eq!(tree.staged_fields("dev")[0], "gfx90a");
    }
}

#[test]
fn an_override_never_makes_a_package_declare_a_gpu_without_code() {
    // One file that cannot be examined is no reason to assume the whole list.
    let tree = with_code("gfx90a");
    tree.write("debian/lib/lto.o", sample("lto.o"));
    stops(
        &tree,
        &with_variables("ROCM_TARGET_ARCHS_OPTIONS='--dist sid'"),
        &["missing-device-code"],
    );
    assert_eq!(tree.staged_fields("lib")[0], "gfx90a");

    let tree = source("", FIELD);
    tree.write("debian/lib/a.so", sample("nokernel.o"));
    stops(&tree, &DhRocm::default(), &["field-without-device-code"]);
    assert_eq!(tree.staged_fields("lib"), ["", ""]);
}

#[test]
fn headers_lose_the_field_if_their_library_is_built_for_the_cpu_alone() {
    let tree = source(&format!("Build-Depends: hipcc [arm64]\n{FIELD}"), "");
    tree.write("debian/lib/a.so", sample("nokernel.o"));
    passes(&tree, &with_variables("DEB_HOST_ARCH=i386"));
    for package in ["lib", "dev"] {
        assert_eq!(tree.staged_fields(package), ["", ""], "{package}");
    }
}
