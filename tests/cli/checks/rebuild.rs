//! Tests of `rebuild` on small indices. tests/archive/rebuild uses sid's real indices and the real ben.

use serde_json::{Value, json};

use crate::support::fixtures::compress;
use crate::support::sandbox::{Outcome, Sandbox};

const OLD_FIELD: &str = "X-Rocm-Gpu-Architecture: gfx900 gfx1100";
const WITH_TOOL: &str = "hipcc, dh-sequence-rocm, rocm-target-archs";
/// The new list adds gfx1101 to the old list.
const PLAN: &str = "rebuild --dist sid --from old --targets gfx900,gfx1100,gfx1101";

/// The name of a source package, its build dependencies, and more fields for its binary package libNAME.
type Row<'a> = (&'a str, &'a str, &'a str);

fn binary(source: &str, architecture: &str, fields: &str) -> String {
    format!(
        "Package: lib{source}\nSource: {source}\nVersion: 1-1\nArchitecture: {architecture}\n{fields}\n\n"
    )
}

fn source(name: &str, depends: &str) -> String {
    format!(
        "Package: {name}\nBinary: lib{name}\nVersion: 1-1\nArchitecture: any\nBuild-Depends: {depends}\n\n"
    )
}

/// Returns a sandbox with the indices Packages and Sources, and with the old list in the file `old`.
fn archive(rows: &[Row]) -> Sandbox {
    let packages: String = rows
        .iter()
        .map(|(name, _, fields)| binary(name, "amd64", fields))
        .collect();
    let sources: String = rows
        .iter()
        .map(|(name, depends, _)| source(name, depends))
        .collect();
    let tree = Sandbox::new();
    tree.write("Packages", packages)
        .write("Sources", sources)
        .write("old", "gfx900\ngfx1100\n");
    tree
}

fn plan(tree: &Sandbox, arguments: &str) -> Outcome {
    tree.run(&format!("{PLAN} Packages Sources {arguments}"))
}

/// Returns a JSON object that maps each source package to the value of `key` in its plan.
fn column(rows: &[Row], key: &str) -> Value {
    let report = plan(&archive(rows), "--format json").json();
    let steps = report["sources"].as_array().unwrap().iter();
    steps
        .map(|step| (step["source"].as_str().unwrap(), step[key].clone()))
        .collect()
}

#[test]
fn requests_for_wanna_build_need_a_suite_by_name() {
    crate::support::sandbox::run("rebuild --format wanna-build Packages Sources")
        .fails(2, &["give the suite with --dist"]);
}

#[test]
fn every_hip_source_gets_one_action() {
    let rows = [
        ("behind", WITH_TOOL, OLD_FIELD),
        ("fieldless", "hipcc, pkg-rocm-tools", ""),
        ("own-list", "hipcc", OLD_FIELD),
        ("neither", WITH_TOOL, "X-Rocm-Gpu-Architecture: gfx906"),
        (
            "bad-options",
            WITH_TOOL,
            &format!("{OLD_FIELD}\nX-Rocm-Gpu-Options: --list /etc/passwd"),
        ),
        (
            "generic",
            WITH_TOOL,
            "X-Rocm-Gpu-Architecture: gfx900 gfx11-generic",
        ),
        (
            "narrowed",
            WITH_TOOL,
            &format!("{OLD_FIELD}\nX-Rocm-Gpu-Options: --exclude gfx1101"),
        ),
        ("unrelated", "cmake", ""),
    ];
    assert_eq!(
        column(&rows, "action"),
        json!({
            "behind": "rebuild", "fieldless": "rebuild", "own-list": "check", "neither": "check",
            "bad-options": "check", "generic": "none", "narrowed": "none",
        })
    );
}

#[test]
fn the_exit_status_says_whether_anything_is_to_be_rebuilt() {
    let tree = archive(&[("aa", WITH_TOOL, OLD_FIELD), ("bb", WITH_TOOL, "")]);
    let ask = |list| {
        tree.run(&format!(
            "rebuild --from old --targets {list} Packages Sources"
        ))
    };
    ask("gfx900").gives(
        1,
        "rebuild 1  aa 1-1: drops gfx1100\nrebuild 1  bb 1-1: may drop gfx1100 (a guess, because no binary package declares targets)",
    );
    assert_eq!(
        ask("gfx1100,gfx900")
            .shows(&["none       aa", "none       bb"])
            .status,
        Some(0)
    );
}

#[test]
fn a_source_is_rebuilt_after_its_build_dependencies_at_any_depth() {
    let rows = [
        ("top", &*format!("{WITH_TOOL}, libplain"), OLD_FIELD),
        ("plain", "cmake", "Depends: libmiddle"),
        (
            "middle",
            &format!("{WITH_TOOL}, libbase (>= 1) | libtop"),
            OLD_FIELD,
        ),
        ("base", &format!("{WITH_TOOL}, libtop [i386]"), OLD_FIELD),
    ];
    assert_eq!(
        column(&rows, "level"),
        json!({"base": 1, "middle": 2, "top": 3})
    );
    assert_eq!(
        plan(&archive(&rows), "--format json").json()["sources"][1],
        json!({
            "source": "middle", "version": "1-1", "action": "rebuild", "level": 2, "after": ["base"],
            "adds": ["gfx1101"], "drops": [], "architectures": ["amd64"],
            "reason": "the targets that libmiddle declares are out of date",
        })
    );
}

#[test]
fn a_recorded_reduce_uses_the_planned_targets_of_the_build_dependencies() {
    let (depends, reduced) = (
        format!("{WITH_TOOL}, libbase"),
        format!("{OLD_FIELD}\nX-Rocm-Gpu-Options: --reduce"),
    );
    for (options, action) in [("none", "rebuild"), ("--exclude gfx1101", "none")] {
        let base = format!("{OLD_FIELD}\nX-Rocm-Gpu-Options: {options}");
        let rows = [("above", &*depends, &*reduced), ("base", WITH_TOOL, &base)];
        assert_eq!(column(&rows, "action")["above"], action);
    }
}

#[test]
fn a_wrapper_gains_only_what_its_library_gains() {
    let narrow = format!("{OLD_FIELD}\nX-Rocm-Gpu-Options: --exclude gfx1101");
    for (depends, action) in [("libbase", "none"), ("libbase, libamdhip64-6", "rebuild")] {
        let above = format!("{OLD_FIELD}\nX-Rocm-Gpu-Options: none\nDepends: {depends}");
        let rows = [("above", WITH_TOOL, &*above), ("base", WITH_TOOL, &narrow)];
        assert_eq!(column(&rows, "action")["above"], action, "{depends}");
    }
}

#[test]
fn a_new_target_reaches_the_top_of_a_chain_of_wrappers() {
    let wrapper_of = |library| format!("{OLD_FIELD}\nX-Rocm-Gpu-Options: none\nDepends: {library}");
    let rows = [
        ("aa", WITH_TOOL, &*wrapper_of("libbb")),
        ("bb", WITH_TOOL, &wrapper_of("libcc")),
        ("cc", WITH_TOOL, OLD_FIELD),
    ];
    assert_eq!(column(&rows, "adds")["aa"], json!(["gfx1101"]));
}

#[test]
fn a_source_with_no_hip_build_here_is_for_a_person_to_check() {
    let rows = [("aa", "hipcc [arm64], dh-sequence-rocm", "")];
    assert_eq!(column(&rows, "action")["aa"], "check");
}

#[test]
fn a_warning_lists_the_members_of_a_cycle() {
    let tree = archive(&[
        ("aa", &format!("{WITH_TOOL}, libbb"), OLD_FIELD),
        ("bb", &format!("{WITH_TOOL}, libaa"), OLD_FIELD),
    ]);
    plan(&tree, "")
        .shows(&["rebuild 1  aa", "rebuild 1  bb"])
        .says(&["aa, bb need each other"]);
}

#[test]
fn binnmus_go_to_every_architecture_and_wait_for_the_list_and_the_libraries() {
    let tree = archive(&[
        ("base", WITH_TOOL, OLD_FIELD),
        ("top", "hipcc [amd64], rocm-target-archs, libbase", ""),
    ]);
    let arm = binary("base", "arm64", OLD_FIELD) + &binary("top", "arm64", "");
    let amd =
        tree.read("Packages")
            .replacen("base\nVersion: 1-1", "base (1-1)\nVersion: 1-1+b2", 1);
    tree.write("arm64", compress("xz", arm.as_bytes()))
        .write("Packages", amd);
    let list_package = |name: &str, version: &str| {
        format!("Package: {name}\nVersion: {version}\nArchitecture: all\n\n")
    };
    for (version, wait) in [
        ("0.9.9", "pkg-rocm-tools (>= 0.9.9)"),
        ("0.8.2", "rocm-target-archs-data (>= 3)"),
    ] {
        tree.write(
            "lists",
            list_package("rocm-target-archs-data", "3") + &list_package("pkg-rocm-tools", version),
        );
        plan(&tree, "arm64 lists --format wanna-build").gives(
            1,
            &format!(
                "nmu base_1-1 . ANY . unstable . -m \"Rebuild to add GPU targets gfx1101\" --extra-depends \"{wait}\"\n\
                 nmu top_1-1 . ANY . unstable . -m \"Rebuild to add GPU targets gfx1101\" --extra-depends \"{wait}\"\n\
                 dw top_1-1 . amd64 . unstable . -m \"libbase (>= 1-1+b3)\""
            ),
        );
    }
    plan(&tree, "--format wanna-build")
        .says(&["some requests have no --extra-depends (base, top)"]);
}

#[test]
fn what_a_plan_leaves_out_is_counted() {
    let tree = archive(&[("aa", WITH_TOOL, OLD_FIELD), ("bb", "hipcc", "")]);
    tree.write(
        "more",
        binary("cc", "amd64", OLD_FIELD) + &binary("cc", "arm64", OLD_FIELD),
    );
    plan(&tree, "more")
        .says(&["1 binary package whose source package is not in these indices (libcc)"])
        .never_says("check");
    for format in ["wanna-build", "ben"] {
        plan(&tree, &format!("--format {format}"))
            .says(&["1 source package that you must check (bb)"]);
    }
}

#[test]
fn an_independent_package_needs_an_upload_and_no_binnmu() {
    let tree = archive(&[("aa", WITH_TOOL, OLD_FIELD)]);
    tree.write("Packages", binary("aa", "all", OLD_FIELD));
    plan(&tree, "--format wanna-build")
        .gives(1, "")
        .says(&["aa needs a source upload"]);
}

#[test]
fn the_ben_file_calls_the_old_field_bad() {
    plan(&archive(&[("c++", WITH_TOOL, OLD_FIELD)]), "--format ben").shows(&[
        "is_affected = .source ~ /^(c[+][+])( |$)/",
        "is_bad = (.package ~ /^(libc[+][+])( |$)/ & .x-rocm-gpu-architecture ~ /^gfx900 gfx1100$/);",
    ]);
}

#[test]
fn old_versions_and_extra_sources_are_ignored() {
    let tree = archive(&[("aa", WITH_TOOL, OLD_FIELD)]);
    let old = (binary("aa", "amd64", "X-Rocm-Gpu-Architecture: gfx803") + &source("aa", "hipcc"))
        .replace("1-1", "1~rc1-1");
    let extra = source("aa", "hipcc\nExtra-Source-Only: yes").replace("1-1", "2-1");
    let left_behind = old.replace("libaa", "libaa0");
    tree.write("more", old + &extra + &left_behind);
    for indices in ["Packages Sources more", "more Packages Sources"] {
        tree.run(&format!("{PLAN} {indices}"))
            .gives(1, "rebuild 1  aa 1-1: adds gfx1101");
    }
}

#[test]
fn bad_indices_say_what_to_give() {
    let tree = archive(&[("aa", WITH_TOOL, OLD_FIELD)]);
    tree.run(&format!("{PLAN} Packages"))
        .fails(2, &["no Sources index was given"]);
    tree.run(&format!("{PLAN} Sources"))
        .fails(2, &["no Packages index was given"]);
    let cut = compress("xz", tree.read("Sources").as_bytes())[..60].to_vec();
    for (index, reason) in [
        (Vec::new(), "holds no package"),
        (cut, "more:"),
        (
            b"Package: a\nDescription-en: b\n".into(),
            "give only Packages and Sources",
        ),
    ] {
        plan(tree.write("more", index), "more").fails(2, &[reason]);
    }
}

#[test]
fn bad_names_never_reach_the_output() {
    for (file, good, bad) in [
        ("Sources", "Version: 1-1", "Version: 1\" ; x"),
        ("Packages", "Package: libaa", "Package: lib/aa"),
        ("Packages", "amd64", "amd64 . all"),
    ] {
        let tree = archive(&[("aa", WITH_TOOL, OLD_FIELD)]);
        tree.write(file, tree.read(file).replace(good, bad));
        for format in ["wanna-build", "ben"] {
            plan(&tree, &format!("--format {format}")).fails(2, &[file]);
        }
    }
}

#[test]
fn the_plan_for_a_source_with_no_field_is_called_a_guess() {
    let tree = archive(&[("bare", WITH_TOOL, ""), ("declared", WITH_TOOL, OLD_FIELD)]);
    plan(&tree, "").shows(&[
        "bare 1-1: may add gfx1101 (a guess, because no binary package declares targets)",
        "declared 1-1: adds gfx1101",
    ]);
    for format in ["json", "wanna-build", "ben"] {
        plan(&tree, &format!("--format {format}"))
            .says(&["the source packages that declare no targets (bare);"]);
    }
}

#[test]
fn requests_for_a_list_that_is_not_installed_draw_a_warning() {
    let (tree, warning) = (
        archive(&[("a", WITH_TOOL, OLD_FIELD)]),
        "may still have the old list",
    );
    plan(&tree, "--format wanna-build").says(&[warning]);
    let installed = tree.run("rebuild --dist sid --from old --format wanna-build Packages Sources");
    installed.shows(&["nmu a_1-1"]).never_says(warning);
}

#[test]
fn the_addon_alone_does_not_show_that_a_source_uses_the_list() {
    let rows = [
        ("literal", "hipcc, dh-sequence-rocm", OLD_FIELD),
        ("unbuilt", "hipcc, dh-sequence-rocm", ""),
        (
            "recorded",
            "hipcc, dh-sequence-rocm",
            &format!("{OLD_FIELD}\nX-Rocm-Gpu-Options: none"),
        ),
        (
            "calling",
            "hipcc, dh-sequence-rocm, pkg-rocm-tools",
            OLD_FIELD,
        ),
    ];
    assert_eq!(
        column(&rows, "action"),
        json!({"literal": "check", "unbuilt": "check", "recorded": "rebuild", "calling": "rebuild"})
    );
}

#[test]
fn any_hip_build_dependency_brings_a_source_into_the_plan() {
    let rows = [
        ("ubuntu", "hipcc-rocm", ""),
        ("runtime", "cmake,\n libamdhip64-dev [amd64]", ""),
        ("library", "other | librocblas-dev", ""),
        ("unrelated", "cmake, not-hipcc", ""),
        (
            "similar",
            "librocksdb-dev, libroc-dev, libhiredis-dev, rocm-cmake",
            "",
        ),
    ];
    assert_eq!(
        column(&rows, "action"),
        json!({"ubuntu": "check", "runtime": "check", "library": "check"})
    );
}

#[test]
fn every_reason_to_check_says_what_to_do() {
    let with_options = |targets: &str, options: &str, depends: &str| {
        format!(
            "X-Rocm-Gpu-Architecture: {targets}\nX-Rocm-Gpu-Options: {options}\nDepends: {depends}"
        )
    };
    let cases: [(Row, &str); 8] = [
        (
            ("bare", "hipcc", ""),
            "look in debian/rules to see whether GPU code is built",
        ),
        (
            ("arm", "hipcc [arm64], pkg-rocm-tools", ""),
            "give the Packages index of an architecture",
        ),
        (
            ("literal", "hipcc", OLD_FIELD),
            "update the targets in debian/rules",
        ),
        (
            ("neither", WITH_TOOL, "X-Rocm-Gpu-Architecture: gfx906"),
            "give the list that libneither was built with as --from",
        ),
        (
            (
                "broken",
                WITH_TOOL,
                &with_options("gfx906", "--only gfx906", ""),
            ),
            "correct the options in debian/rules",
        ),
        (
            (
                "nvidia",
                WITH_TOOL,
                &with_options("gfx906", "--targets sm_80", ""),
            ),
            "would be built for no AMD target; add an AMD target",
        ),
        (
            (
                "empty",
                WITH_TOOL,
                &with_options("gfx906", "none", "libneither"),
            ),
            "look at the targets of libneither",
        ),
        (
            (
                "absent",
                WITH_TOOL,
                &with_options("gfx900", "none", "librocblas5"),
            ),
            "give the Packages index that has librocblas5",
        ),
    ];
    let rows = cases.map(|(row, _)| row);
    let (actions, reasons) = (column(&rows, "action"), column(&rows, "reason"));
    for ((name, ..), advice) in cases {
        let reason = reasons[name].as_str().unwrap();
        assert_eq!(actions[name], "check", "{name}: {reason}");
        assert!(reason.contains(advice), "{name}: {reason}");
    }
}

#[test]
fn warnings_list_every_package_that_is_left_out() {
    let names = ["aa", "bb", "cc", "dd", "ee", "ff", "gg"];
    let tree = archive(&names.map(|name| (name, "hipcc", "")));
    let without_source = names.map(|name| binary(&format!("x{name}"), "amd64", OLD_FIELD));
    tree.write("more", without_source.concat());
    plan(&tree, "more --format ben").says(&[
        "(aa, bb, cc, dd, ee, ff, gg)",
        "(libxaa, libxbb, libxcc, libxdd, libxee, libxff, libxgg)",
    ]);
}
