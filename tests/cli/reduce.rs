//! Tests of `--reduce`. tests/system/dpkg-deps checks that it chooses the same relations as dpkg.

use crate::support::packaging::installed;
use crate::support::sandbox::{Outcome, Sandbox};
use crate::support::{ROCSOLVER, SID};

const WHOLE: &str = "gfx900 gfx906 gfx1030";
const REDUCED: &str = "gfx906";

fn gpu_library(name: &str, targets: &str, fields: &str) -> String {
    installed(
        name,
        &format!("X-Rocm-Gpu-Architecture: {targets}\n{fields}"),
    )
}

fn tree(source_fields: &str, status: &[String]) -> Sandbox {
    let tree = Sandbox::new();
    let binary = "Package: hello\nDepends: ${misc:Depends}, libhello1 (= ${binary:Version})";
    tree.write(
        "debian/control",
        format!("Source: hello\n{source_fields}\n\n{binary}\n"),
    );
    tree.write("dpkg/status", status.concat());
    tree
}

/// Runs `--reduce` on `list`. `settings` are assignments to environment variables.
fn reduce(tree: &Sandbox, settings: &str, list: &str) -> Outcome {
    tree.sh(&format!(
        "DPKG_ADMINDIR=dpkg DEB_BUILD_ARCH=amd64 {settings} rocm-target-archs --reduce --targets '{list}'"
    ))
}

/// Returns a tree in which only liba-dev leads to a GPU library. That library declares gfx906.
fn with_liba(source_fields: &str) -> Sandbox {
    let status = [
        installed(
            "liba-dev",
            "Depends: liba1 (= 1.0)\nProvides: liba-any, liba-api (= 3)",
        ),
        gpu_library("liba1", REDUCED, ""),
        installed("plain", ""),
        gpu_library("removed", "gfx900", "Status: deinstall ok config-files"),
    ];
    tree(source_fields, &status)
}

/// Runs `--reduce` on `list`, with one build dependency whose targets field is `field`.
fn reduce_by_field(field: &str, list: &str) -> Outcome {
    reduce(
        &tree("Build-Depends: liba1", &[gpu_library("liba1", field, "")]),
        "",
        list,
    )
}

#[test]
fn generic_targets_cover_their_members() {
    reduce_by_field(ROCSOLVER, SID).prints(SID);
    reduce_by_field("gfx1100 gfx1101", "gfx11-generic").gives(0, "gfx1100 gfx1101");
}

#[test]
fn feature_variants_add_up() {
    reduce_by_field("gfx90a:xnack+ gfx90a:xnack-", "gfx90a").prints("gfx90a");
    reduce_by_field("gfx90a:xnack-", "gfx90a").gives(0, "gfx90a:xnack-");
    reduce_by_field("gfx90a", "gfx90a:xnack+").prints("gfx90a:xnack+");
}

#[test]
fn a_field_is_read_like_a_list_and_says_nothing_of_nvidia() {
    reduce_by_field("GFX900;\n gfx1030,", "gfx1030 sm_90 gfx906 gfx900")
        .gives(0, "gfx1030 sm_90 gfx900");
}

#[test]
fn the_library_is_reached_however_the_relation_is_written() {
    for fields in [
        "Build-Depends: liba-dev(>= 1)",
        "Build-Depends: liba-dev ( >=1.0 ) ,",
        "Build-Depends: libz-dev|liba-dev",
        "Build-Depends: liba-dev | plain",
        "Build-Depends: plain (>> 1.0) | liba-dev",
        "Build-Depends: plain [i386] | liba-dev",
        "Build-Depends: plain\nBuild-Depends-Arch: liba-dev",
        "Build-Depends: liba-any",
        "Build-Depends: liba-api (>= 2)",
        "Build-Depends: plain,\n# a comment\n liba-dev",
        "Build-Depends:\n plain,\n # an indented comment\n\tliba-dev",
        "build-DEPENDS: liba-dev:native",
        "Build-Depends: liba-dev [linux-any] <!nocheck>",
        "Build-Depends: liba-dev [!i386 !any-arm]",
    ] {
        reduce(&with_liba(fields), "", WHOLE).gives(0, REDUCED);
    }
}

#[test]
fn relations_that_do_not_apply_do_not_reduce() {
    for fields in [
        "Build-Depends: liba-dev <pkg.hello.rocm>",
        "Build-Depends: liba-dev [arm64]",
        "Build-Depends: liba-dev [!amd64]",
        "Build-Depends: plain | liba-dev",
        "Build-Depends: removed | plain",
        "Build-Depends: plain,\n# liba-dev",
        "Build-Depends-Indep: liba-dev",
        "Section: libs",
    ] {
        reduce(&with_liba(fields), "", WHOLE).prints(WHOLE);
    }
}

#[test]
fn profiles_come_from_the_environment() {
    let tree = with_liba("Build-Depends: liba-dev <a b> <c>");
    for (profiles, list) in [("a", WHOLE), ("b a", REDUCED), ("c", REDUCED)] {
        reduce(&tree, &format!("DEB_BUILD_PROFILES='{profiles}'"), WHOLE).gives(0, list);
    }
}

#[test]
fn every_library_at_any_depth_counts_and_cycles_end() {
    let mut status: Vec<_> = (0..2000)
        .map(|n| installed(&format!("p{n}"), &format!("Depends: p{}, p0", n + 1)))
        .collect();
    status.push(gpu_library(
        "p2000",
        "gfx900 gfx906",
        "Pre-Depends: last\nRecommends: other",
    ));
    status.push(gpu_library("last", "gfx906 gfx1030", ""));
    status.push(gpu_library("other", "gfx803", ""));
    reduce(&tree("Build-Depends: p0", &status), "", WHOLE).gives(0, REDUCED);
}

#[test]
fn each_installed_architecture_has_its_own_targets() {
    let status = [
        installed("liba-dev", "Multi-Arch: same\nDepends: liba1"),
        installed(
            "liba-dev",
            "Architecture: arm64\nMulti-Arch: same\nDepends: liba1",
        ),
        gpu_library("liba1", "gfx900", "Architecture: arm64\nMulti-Arch: same"),
        gpu_library("liba1", "gfx906", "Multi-Arch: same"),
        gpu_library("tool", "gfx1030", "Multi-Arch: allowed"),
    ];
    for (relation, host, list) in [
        ("liba-dev", "amd64", "gfx906"),
        ("liba-dev", "arm64", "gfx900"),
        ("liba-dev:native", "arm64", "gfx906"),
        ("tool:any", "arm64", "gfx1030"),
    ] {
        let tree = tree(&format!("Build-Depends: {relation}"), &status);
        reduce(&tree, &format!("DEB_HOST_ARCH={host}"), WHOLE).gives(0, list);
    }
}

#[test]
fn control_files_as_people_save_them_give_the_clean_result() {
    let tree = with_liba("");
    for control in [
        &b"Source: a\r\nBuild-Depends: plain,\r\n liba-dev\r\n\r\nPackage: a\r\n"[..],
        b"# caf\xe9\n\nSource: a\nBuild-Depends: liba-dev  \n \t\nPackage: a\nBuild-Depends: b",
    ] {
        reduce(tree.write("debian/control", control), "", WHOLE).gives(0, REDUCED);
    }
}

#[test]
fn negative_answers_name_the_cause() {
    reduce_by_field("gfx803 gfx908", "gfx900 gfx906").fails(
        1,
        &["--reduce drops gfx900 gfx906, because liba1 is built for gfx803 gfx908"],
    );
    reduce(&with_liba("Build-Depends: liba-dev"), "", "gfx900")
        .fails(1, &["liba1 (a dependency of liba-dev)"]);
    for relation in [
        "gone",
        "removed",
        "liba-dev (>= 2)",
        "liba-any (>= 1)",
        "plain:any",
    ] {
        reduce(&with_liba(&format!("Build-Depends: {relation}")), "", WHOLE)
            .fails(1, &["unmet build dependencies", relation]);
    }
}

#[test]
fn malformed_input_is_named_by_file_and_place() {
    for relation in [
        "a (>= 1, b",
        "a (1.0)",
        "a b",
        "a [amd64",
        "a <>",
        "a |",
        "a (>= )",
    ] {
        reduce(&with_liba(&format!("Build-Depends: {relation}")), "", WHOLE)
            .fails(2, &["debian/control:2: Build-Depends"]);
    }
    reduce(&with_liba("Build-Depends: a\nliba-dev"), "", WHOLE).fails(2, &["debian/control:3"]);
    reduce(&with_liba("Build-Depends: a\nbuild-depends: b"), "", WHOLE).fails(2, &["repeated"]);
    reduce_by_field("gxf900", WHOLE)
        .fails(2, &["dpkg/status:1: package liba1", "did you mean gfx900"]);
    let broken = tree("Build-Depends: a", &[installed("a", "Depends: b (")]);
    reduce(&broken, "", WHOLE).fails(2, &["dpkg/status:1: package a"]);
    let old_mac = tree(
        "Build-Depends: a",
        &[installed("a", "").replace('\n', "\r")],
    );
    reduce(&old_mac, "", WHOLE).fails(2, &["dpkg/status:1: lines end in a lone CR"]);
    reduce(&broken, "DPKG_ADMINDIR=gone", WHOLE).fails(2, &["gone/status", "DPKG_ADMINDIR"]);
    reduce(&Sandbox::new(), "", WHOLE).fails(2, &["debian/control: no such file"]);
    broken.sh("ln -sf /dev/zero debian/control").is_silent();
    reduce(&broken, "", WHOLE).fails(2, &["debian/control", "not a regular file"]);
}

#[test]
fn fixed_targets_turn_reduce_off_but_not_the_other_filters() {
    Sandbox::new()
        .sh("ROCM_TARGET_ARCH_FIXED='gfx900 gfx906' rocm-target-archs --reduce --exclude gfx900")
        .prints("gfx906");
}

#[test]
fn what_is_dropped_is_said_for_the_build_log() {
    reduce_by_field("gfx906", WHOLE)
        .gives(0, REDUCED)
        .says(&["gfx900", "gfx1030", "liba1"]);
}

#[test]
fn spirv_in_a_dependency_serves_no_processor() {
    reduce_by_field("gfx906 amdgcnspirv", WHOLE).gives(0, REDUCED);
    reduce_by_field("gfx906 amdgcnspirv", "gfx900 amdgcnspirv").gives(0, "amdgcnspirv");
}

#[test]
fn a_dependency_that_uses_hip_and_has_no_field_is_named() {
    let status = [
        installed("liba-dev", "Depends: liba1, libamdhip64-dev"),
        installed("liba1", "Depends: libamdhip64-6 (>= 1)"),
        installed("libamdhip64-dev", "Depends: libamdhip64-6"),
        installed("libamdhip64-6", ""),
    ];
    reduce(&tree("Build-Depends: liba-dev", &status), "", WHOLE)
        .gives(0, WHOLE)
        .says(&["cannot take liba1 into account"])
        .never_says("-dev");
}

#[test]
fn a_field_may_have_exactly_as_many_relations_as_the_limit() {
    let with = |count: usize, end| {
        let field = format!("Build-Depends: {}liba-dev{end}", "plain,".repeat(count - 1));
        reduce(&with_liba(&field), "", WHOLE)
    };
    with(20_000, ",").gives(0, REDUCED);
    with(20_001, "").fails(2, &["limit of 20000 relations"]);
    with(20_000, " | plain").fails(2, &["limit of 20000 relations"]);
}

#[test]
fn thousands_of_providers_are_all_followed() {
    let mut status =
        Vec::from_iter((0..3000).map(|n| installed(&format!("p{n}"), "Provides: v\nDepends: v")));
    status.push(gpu_library("last", REDUCED, "Provides: v"));
    reduce(&tree("Build-Depends: v", &status), "", WHOLE).gives(0, REDUCED);
}

#[test]
fn a_library_that_is_not_installed_leaves_no_list() {
    let tree = tree(
        "Build-Depends: liba-dev",
        &[installed("liba-dev", "Depends: liba1")],
    );
    reduce(&tree, "", WHOLE).fails(1, &["liba-dev depends on liba1, which is not installed"]);
}

#[test]
fn a_sources_own_binary_packages_do_not_narrow_its_list() {
    let status = [gpu_library("libhello1", REDUCED, "Source: hello")];
    reduce(&tree("Build-Depends: libhello1", &status), "", WHOLE).prints(WHOLE);
}

#[test]
fn a_virtual_package_with_one_provider_is_no_choice_between_flavours() {
    for (depends, expected) in [("liba.so.1", REDUCED), ("liba1 | liba1-rdna", WHOLE)] {
        let status = [
            gpu_library("liba-dev", WHOLE, &format!("Source: a\nDepends: {depends}")),
            gpu_library("liba1", REDUCED, "Source: a\nProvides: liba.so.1"),
        ];
        let outcome = reduce(&tree("Build-Depends: liba-dev", &status), "", WHOLE);
        assert_eq!(outcome.stdout.trim_end(), expected, "{depends}");
    }
}
