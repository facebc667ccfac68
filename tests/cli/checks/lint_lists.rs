//! `lint` checks each input against its own list and options, and obeys its overrides.

use crate::support::SID;
use crate::support::fixtures::{bundle, compress, cuda_library, deb, library, sample};
use crate::support::packaging::installed;
use crate::support::packaging::{FIELD, spelt_out, tree};
use crate::support::sandbox::{Outcome, Sandbox};

const FLAGS: &str = "ARGS $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)";

fn package(targets: &str, fields: &str) -> Vec<u8> {
    let fields = format!("Source: foo\nX-Rocm-Gpu-Architecture: {targets}\n{fields}");
    deb(&fields, &[("usr/lib/a.so", library(&[targets]))])
}

fn without_gfx803() -> &'static str {
    SID.trim_start_matches("gfx803 ")
}

fn with_options(options: &str) -> Sandbox {
    let rules = format!("INCLUDE\nROCM_TARGET_ARCHS_OPTIONS = {options}\n{FLAGS}");
    tree("dh-sequence-rocm", FIELD, &spelt_out(&rules))
}

/// Writes the packages as 0.deb, 1.deb and so on, and the file a.changes that lists them.
fn upload(tree: &Sandbox, distribution: &str, packages: &[Vec<u8>]) {
    let mut changes = format!("Format: 1.8\nDistribution: {distribution}\nFiles:\n");
    for (number, package) in packages.iter().enumerate() {
        tree.write(&format!("{number}.deb"), package);
        changes += &format!(" 0 {} libs optional {number}.deb\n", package.len());
    }
    tree.write("a.changes", changes);
}

#[test]
fn a_tree_is_linted_from_outside_as_from_inside() {
    let tree = with_options("");
    tree.write("status", installed("dh-sequence-rocm", "Architecture: all"));
    tree.sh("mkdir t; mv debian t; DPKG_ADMINDIR=. rocm-target-archs lint --reduce t")
        .finds(&[])
        .says(&["in 1 source tree", "sid's list"]);
}

#[test]
fn packages_take_the_options_of_their_tree() {
    let tree = with_options("--exclude gfx803");
    let symbols = deb(
        &format!(
            "Package: libfoo1-dbgsym\nAuto-Built-Package: debug-symbols\nX-Rocm-Gpu-Architecture: {}",
            without_gfx803()
        ),
        &[],
    );
    upload(&tree, "unstable", &[package(without_gfx803(), ""), symbols]);
    tree.run("lint . a.changes").is_silent();
    tree.run("lint a.changes").finds(&["0.deb stale-targets"]);
    tree.run("lint --exclude gfx900 . a.changes")
        .finds(&["0.deb stale-targets"]);
}

/// Lints a source tree together with a directory whose one library has these targets.
fn lint_staged(tree: &Sandbox, targets: &str) -> Outcome {
    tree.write("stage/a.so", library(&[targets]))
        .sh("DPKG_ADMINDIR=. rocm-target-archs lint --allow hardcoded-targets . stage")
}

#[test]
fn options_under_a_condition_give_a_remark_and_no_finding() {
    let tree = with_options(
        "--only gfx900,gfx906\nifdef OTHER\nROCM_TARGET_ARCHS_OPTIONS = --only gfx906,gfx908\nendif",
    );
    lint_staged(&tree, "gfx900 gfx908")
        .finds(&[])
        .says(&["cannot work out the options"]);
}

#[test]
fn rocm_target_arch_fixed_in_the_rules_gives_the_list() {
    let tree = with_options("\nexport ROCM_TARGET_ARCH_FIXED = gfx942 gfx950");
    lint_staged(&tree, "gfx942 gfx950").is_silent();
    lint_staged(&tree, "gfx942").finds(&["stage/a.so missing-device-code"]);
}

#[test]
fn a_trees_reduce_is_repeated_where_its_build_dependencies_are_installed() {
    let tree = with_options("--reduce");
    tree.write("status", installed("other", ""));
    lint_staged(&tree, "gfx900")
        .finds(&[])
        .says(&["stage: lacks some targets", "this may be right"]);
    let dependency = "Architecture: all\nX-Rocm-Gpu-Architecture: gfx900 gfx906";
    tree.write("status", installed("dh-sequence-rocm", dependency));
    lint_staged(&tree, "gfx900").finds(&["stage/a.so missing-device-code"]);
    lint_staged(&tree, "gfx900 gfx906").is_silent();
}

#[test]
fn an_upload_is_checked_against_the_list_of_its_suite() {
    let tree = Sandbox::new();
    upload(&tree, "experimental", &[package(SID, "")]);
    tree.run("lint a.changes")
        .finds(&["0.deb stale-targets"])
        .shows(&["experimental's list"]);
    tree.run("lint --dist sid a.changes").is_silent();
}

#[test]
fn no_list_is_read_until_a_check_needs_one() {
    let tree = Sandbox::new();
    tree.write("p.deb", deb("", &[]))
        .sh("ROCM_TARGET_ARCHS_DIR=gone rocm-target-archs lint p.deb")
        .is_silent();
}

fn recorded(options: &str) -> Outcome {
    Sandbox::new()
        .program("nvidia-smi", "echo asked >&2")
        .write(
            "p.deb",
            package(without_gfx803(), &format!("X-Rocm-Gpu-Options: {options}")),
        )
        .run("lint --dist sid p.deb")
}

#[test]
fn a_package_is_checked_with_its_recorded_options() {
    recorded("--exclude gfx803").is_silent();
    recorded("--targets gfx900,gfx906").is_silent();
    recorded("none").finds(&["p.deb stale-targets"]);
    recorded("--add gfx942 --exclude gfx803")
        .finds(&["p.deb stale-targets"])
        .shows(&["lacks gfx942,"]);
    recorded("--reduce")
        .finds(&[])
        .says(&["lacks gfx803", "this may be right"]);
}

#[test]
fn a_wrapper_needs_only_the_targets_of_its_gpu_library() {
    let wrapper = format!(
        "Package: foo-tools\nSource: foo\nDepends: libfoo1 (= 1.0-1)\n\
         X-Rocm-Gpu-Architecture: {}\nX-Rocm-Gpu-Options: none",
        without_gfx803()
    );
    let tree = Sandbox::new();
    tree.write("tools.deb", deb(&wrapper, &[]))
        .run("lint --dist sid tools.deb")
        .finds(&[])
        .says(&["those of libfoo1, which was not given to lint and is not installed"]);
    let lint_with = |library| {
        tree.write("lib.deb", library)
            .run("lint --dist sid tools.deb lib.deb")
    };
    lint_with(package(
        without_gfx803(),
        "X-Rocm-Gpu-Options: --exclude gfx803",
    ))
    .is_silent();
    lint_with(package(SID, "X-Rocm-Gpu-Options: none")).finds(&["tools.deb stale-targets"]);
}

#[test]
fn a_packages_cuda_code_is_checked_only_if_the_list_has_nvidia_targets() {
    let tree = Sandbox::new();
    tree.write("p.deb", deb("", &[("a.so", cuda_library(&["sm_80"]))]));
    tree.run("lint --dist sid p.deb").is_silent();
    tree.run("lint --targets sm_80,sm_90 p.deb")
        .finds(&["p.deb:a.so missing-device-code"]);
}

#[test]
fn a_file_that_was_not_examined_is_never_said_to_have_no_code() {
    let tree = Sandbox::new();
    tree.write("cpu.o", sample("nokernel.o"))
        .write("a.rpm", b"\xed\xab\xee\xdb and so on");
    let lint = |paths: &str| tree.run(&format!("lint --targets gfx900 {paths}"));
    lint("cpu.o").finds(&["cpu.o no-device-code"]);
    lint("cpu.o gone.so").fails(2, &["gone.so"]);
    lint("cpu.o a.rpm")
        .finds(&["a.rpm unread-device-code"])
        .says(&["a.rpm: not examined"]);
}

#[test]
fn recorded_options_never_open_a_file_or_look_for_gpus() {
    for options in [
        "--list /etc/passwd",
        "--native",
        "--dist sid",
        "--exlude gfx803",
        "lint",
        "'",
    ] {
        recorded(options)
            .finds(&["p.deb invalid-options"])
            .never_says("asked");
    }
}

#[test]
fn an_override_excuses_its_code_where_its_glob_matches() {
    let tree = with_options("--only gfx900,gfx906");
    tree.write("stage/lib/a/odd.co", bundle("gfx900"))
        .write("stage/lib/b.co", bundle("gfx906"));
    let lint = |text: &str| {
        tree.write("debian/rocm-overrides", text)
            .run("lint . stage")
    };
    for text in [
        "missing-device-code",
        "\u{feff}# why\r\n\r\nmissing-device-code *.co # why\r\n",
        "missing-device-code /lib/",
    ] {
        lint(text).is_silent();
    }
    for glob in ["odd.co", "lib/a", "lib/*/odd.co"] {
        lint(&format!("missing-device-code {glob}")).finds(&["stage/lib/b.co missing-device-code"]);
    }
    lint("stale-targets").finds(&[
        "stage/lib/a/odd.co missing-device-code",
        "stage/lib/b.co missing-device-code",
    ]);
}

#[test]
fn a_malformed_override_is_reported_with_its_line() {
    for (text, reason) in [
        ("\nmissing-code", "not a lint code"),
        ("\nstale-targets a b", "CODE [PATH-GLOB]"),
    ] {
        with_options("")
            .write("debian/rocm-overrides", text)
            .run("lint")
            .fails(2, &["debian/rocm-overrides:2", reason]);
    }
    with_options("")
        .write("debian/rocm-overrides", "stale-targets\n".repeat(1001))
        .run("lint")
        .fails(2, &["limit of 1000 overrides"]);
}

#[test]
fn an_override_is_unused_only_once_its_check_has_run() {
    let tree = with_options("");
    tree.write(
        "debian/rocm-overrides",
        "hardcoded-targets\nmissing-device-code\n",
    );
    tree.run("lint")
        .finds(&["debian/rocm-overrides:1 unused-override"]);
    upload(&tree, "sid", &[package(SID, "")]);
    tree.run("lint . a.changes").finds(&[
        "debian/rocm-overrides:1 unused-override",
        "debian/rocm-overrides:2 unused-override",
    ]);
}

#[test]
fn a_package_carries_its_overrides() {
    let files = [
        ("./usr/lib/a.so", library(&["gfx900"])),
        (
            "./usr/share/rocm-target-archs/overrides/libfoo1_amd64",
            b"missing-device-code a.so\n".into(),
        ),
    ];
    let lint = |files| {
        Sandbox::new()
            .write(
                "p.deb",
                deb("X-Rocm-Gpu-Architecture: gfx900 gfx906", files),
            )
            .run("lint --targets gfx900 p.deb")
    };
    lint(&files).is_silent();
    lint(&files[..1]).finds(&["p.deb:usr/lib/a.so missing-device-code"]);
}

#[test]
fn a_source_package_without_gpu_code_needs_no_field() {
    let tree = tree(
        "rocm-target-archs",
        "",
        &spelt_out(&format!("INCLUDE\n{FLAGS}")),
    );
    tree.write("p.deb", deb("Source: foo", &[]));
    tree.run("lint")
        .finds(&["debian/control:4 missing-architecture-field"]);
    tree.run("lint . p.deb").is_silent();
    tree.write("debian/rocm-overrides", "missing-architecture-field")
        .run("lint")
        .is_silent();
}

#[test]
fn a_name_in_a_list_file_that_the_program_does_not_know_is_a_finding() {
    Sandbox::new()
        .write("new.lst", "gfx900\ngfx1510\n")
        .run("lint new.lst")
        .finds(&["new.lst:2 nonstandard-list"]);
}

#[test]
fn a_deb_without_changes_takes_its_suite_from_the_tree_or_else_from_its_changelog() {
    let changelog = compress("gz", b"foo (1.0-1) experimental; urgency=low\n");
    let files = [
        ("usr/lib/a.so", library(&[SID])),
        ("usr/share/doc/libfoo1/changelog.Debian.gz", changelog),
    ];
    let tree = Sandbox::new();
    tree.write(
        "a.deb",
        deb(&format!("X-Rocm-Gpu-Architecture: {SID}"), &files),
    );
    tree.run("lint a.deb")
        .finds(&["a.deb stale-targets"])
        .shows(&["experimental's list"]);
    tree.write("debian/control", "Source: another-name\n")
        .write("debian/rules", "");
    tree.changelog("sid").run("lint . a.deb").is_silent();
    tree.changelog("resolute")
        .run("lint . a.deb")
        .finds(&["a.deb stale-targets"]);
    tree.write("debian/rocm-overrides", "stale-targets\n")
        .run("lint . a.deb")
        .is_silent();
}
