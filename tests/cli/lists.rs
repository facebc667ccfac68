//! Where the list comes from, and how it is read.

use crate::support::sandbox::{Sandbox, repository, run};
use crate::support::{EXPERIMENTAL, RESOLUTE, SID};

#[test]
fn each_distribution_has_its_list() {
    for (name, list) in [
        ("sid", SID),
        ("UNRELEASED", SID),
        ("experimental", EXPERIMENTAL),
    ] {
        run(&format!("--dist {name}")).prints(list);
    }
}

#[test]
fn shipped_lists_are_embedded_and_in_canonical_form() {
    for entry in std::fs::read_dir(repository("data/targets")).unwrap() {
        let path = entry.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        let outcome = Sandbox::new().sh(&format!(
            "ROCM_TARGET_ARCHS_DIR= PATH=bin rocm-target-archs --dist {} --format lines",
            path.file_name().unwrap().display()
        ));
        assert_eq!((outcome.stdout, outcome.stderr), (text, String::new()));
    }
}

#[test]
fn the_first_source_wins() {
    let tree = Sandbox::new();
    tree.changelog("resolute")
        .write("a", "gfx900")
        .write("b", "gfx906");
    let both = "ROCM_TARGET_ARCH_FIXED=gfx908 ROCM_TARGET_LST=b rocm-target-archs";
    tree.sh(&format!("{both} --targets gfx803"))
        .prints("gfx803");
    tree.sh(&format!("{both} --list a")).prints("gfx900");
    tree.sh(&format!("{both} --dist sid")).prints("gfx908");
    tree.sh("ROCM_TARGET_ARCH_FIXED= ROCM_TARGET_LST=b rocm-target-archs --dist sid")
        .prints("gfx906");
    tree.sh("ROCM_TARGET_LST= rocm-target-archs --dist trixie --dist=sid")
        .prints(SID);
    tree.run("").prints(RESOLUTE);
    tree.run("--targets gfx900 --list a")
        .fails(2, &["--targets", "--list"]);
    tree.run("--list a --native")
        .fails(2, &["--list", "--native"]);
}

#[test]
fn lists_as_people_save_them_give_the_clean_result() {
    let saved: [&[u8]; 9] = [
        b"gfx900\r\ngfx906",
        b"\xef\xbb\xbfgfx900\ngfx906\n",
        b" GFX900 ;; Gfx906,\n\n",
        b"#gfx803\ngfx900 # caf\xe9\ngfx906#gfx908",
        b"# old Mac\rgfx900\rgfx906\r",
        b"gfx000\ngfx900\ngfx906\ngfx900\n",
        b"\tgfx900\tgfx906",
        b"gfx900\xc2\xa0gfx906",
        b"gfx900\n\xef\xbb\xbfgfx906\n",
    ];
    for text in saved {
        let tree = Sandbox::new();
        tree.write("list", text)
            .sh("ROCM_TARGET_LST=list rocm-target-archs")
            .prints("gfx900 gfx906");
        tree.run("--list - <list").prints("gfx900 gfx906");
    }
}

#[test]
fn a_bad_list_file_never_falls_through() {
    let bad: [(&[u8], &[&str]); 8] = [
        (b"", &["list: ", "no GPU target"]),
        (b"gfx000\n# gfx900\n", &["no GPU target"]),
        (b"gfx1030\ngxf1032\n", &["list:2: ", "did you mean gfx1032"]),
        (
            b"gfx900\n\ngfx900:xnack-",
            &["list:3: gfx900 and gfx900:xnack- cannot"],
        ),
        (b"gfx1030:xnack-", &["list:1: gfx1030 has no xnack"]),
        (b"native", &["list:1: ", "--native"]),
        (b"gfx900 ALL", &["'ALL' is not a GPU target, because"]),
        (
            b"\xff\xfef\0i\0j\0i\0",
            &["list:1: ", "save the list as UTF-8"],
        ),
    ];
    let tree = Sandbox::new();
    let ask = |path| {
        tree.sh(&format!(
            "ROCM_TARGET_LST={path} rocm-target-archs --dist sid"
        ))
    };
    for (text, reasons) in bad {
        tree.write("list", text);
        ask("list").fails(2, reasons);
    }
    ask("gone").fails(
        2,
        &[
            "gone: No such file",
            "ROCM_TARGET_LST needs a readable file",
        ],
    );
    ask("bin").fails(2, &["bin: Is a directory"]);
    ask("/dev/zero").fails(2, &["limit of 1 MiB"]);
}

#[test]
fn a_list_may_be_as_long_as_the_limit() {
    let text = |size: usize| format!("gfx900{}", "\n".repeat(size - 6));
    Sandbox::new()
        .write("a", text(1 << 20))
        .run("--list a")
        .prints("gfx900");
    Sandbox::new()
        .write("a", text((1 << 20) + 1))
        .run("--list a")
        .fails(2, &["1 MiB"]);
}

#[test]
fn a_feature_is_named_in_all_entries_of_a_processor_or_in_none() {
    run("--targets 'gfx90a:xnack+ gfx90a:xnack-'").prints("gfx90a:xnack+ gfx90a:xnack-");
    run("--targets 'gfx9-generic gfx900:xnack-'").prints("gfx9-generic gfx900:xnack-");
    // clang accepts this pair, although its own rule forbids the pair.
    run("--targets 'gfx90a:xnack+ gfx90a:sramecc+:xnack-'").fails(2, &["cannot be built together"]);
}

#[test]
fn a_gpu_newer_than_the_table_passes_with_a_warning() {
    run("--targets gfx1400")
        .gives(0, "gfx1400")
        .says(&["warning: gfx1400 is not a GPU that this program knows"]);
}

#[test]
fn an_empty_value_is_no_list() {
    run("--targets ''").fails(2, &["--targets: ", "no GPU target"]);
    Sandbox::new()
        .sh("ROCM_TARGET_ARCH_FIXED=' ; ' rocm-target-archs")
        .fails(2, &["ROCM_TARGET_ARCH_FIXED: "]);
}

#[test]
fn explain_names_the_origin_on_standard_error() {
    let tree = Sandbox::new();
    tree.changelog("resolute").write("a", "gfx900");
    tree.run("--explain")
        .gives(0, RESOLUTE)
        .says(&["distribution resolute (debian/changelog)"]);
    tree.sh("ROCM_TARGET_LST=a rocm-target-archs --explain")
        .says(&["ROCM_TARGET_LST in a"]);
}

#[test]
fn input_cannot_drive_the_terminal() {
    let outcome = Sandbox::new().write("a", "\x1b[2Jgfx").run("--list a");
    outcome.fails(2, &[r"\u{1b}[2Jgfx"]);
}

#[test]
fn a_suggestion_names_the_gpu_that_was_meant() {
    for (mistake, remedy) in [
        ("gxf1032", "did you mean gfx1032?"),
        ("1030", "did you mean gfx1030?"),
        ("sm90", "did you mean sm_90?"),
        ("120", "did you mean sm_120?"),
        ("12.0", "did you mean sm_120?"),
        ("8.6", "did you mean sm_86?"),
        ("compute_86", "did you mean sm_86?"),
        ("86-real", "did you mean sm_86?"),
        ("90a", "did you mean gfx90a or sm_90a?"),
        ("gfx11-genric", "did you mean gfx11-generic?"),
        ("gfx94x", "the range gfx940..gfx942 "),
        ("gfx110X", "the range gfx1100..gfx1103 "),
        ("gfx103", "the range gfx1030..gfx1036 "),
        ("gfx90g", "write names such as"),
        ("gxf1037", "write names such as"),
        ("130", "write names such as"),
    ] {
        run(&format!("--targets {mistake}")).fails(2, &[remedy]);
        if remedy != "write names such as" {
            run(&format!("--dist sid --only {mistake}")).fails(2, &[remedy]);
        }
    }
}

#[test]
fn the_error_for_a_pasted_target_says_what_to_remove() {
    for (pasted, remedy) in [
        ("-DGPU_TARGETS=gfx900", "up to and including the '='"),
        ("-DGPU_TARGETS:STRING=gfx900", "up to and including the '='"),
        ("[\"gfx900\"]", "remove the quotes and brackets"),
        (
            "amdgcn-amd-amdhsa--gfx900",
            "the prefix 'amdgcn-amd-amdhsa--'",
        ),
        ("gfx900\u{200b}", "invisible character U+200B"),
    ] {
        run(&format!("--targets='{pasted}'")).fails(2, &[remedy]);
    }
}

#[test]
fn a_mistake_on_the_command_line_gets_the_right_spelling() {
    for (mistake, remedy) in [
        ("--targets gfx900 gfx906", "write --targets gfx900,gfx906"),
        ("--native 0", "write --native=0"),
        ("--generic rdna1", "write --generic=rdna1"),
        ("--dist sid lint", "write lint --dist sid"),
    ] {
        run(mistake).fails(2, &[remedy]);
    }
}

/// The directory of pkg-rocm-tools' lists, in the sandbox.
const THEIR_LISTS: &str = "share/pkg-rocm-tools/data/build-targets";

/// Runs the query without ROCM_TARGET_ARCHS_DIR, and so that it sees only the pkg-rocm-tools in the
/// sandbox.
const ISOLATED_QUERY: &str = "ROCM_TARGET_ARCHS_DIR= PATH=bin rocm-target-archs";

#[test]
fn an_installed_pkg_rocm_tools_has_the_distributions_list() {
    let tree = Sandbox::new();
    tree.write(&format!("{THEIR_LISTS}/sid"), "# Theirs\ngfx942\n");
    let ask = |arguments: &str| tree.sh(&format!("{ISOLATED_QUERY} {arguments}"));
    ask("--dist sid-updates").prints("gfx942");
    ask("--dist sdi").fails(2, &["nearest names are sid"]);
    ask("--dist sid --explain").says(&[&format!("{THEIR_LISTS}/sid")]);
    ask("--dist sid --targets gfx900").prints("gfx900");
    tree.run("--dist sid").prints(SID);

    let ours = std::fs::read_to_string(repository("data/targets/bookworm")).unwrap();
    ask("--dist bookworm --format lines").prints(ours.trim_end());
    if cfg!(feature = "checks") {
        tree.write("index", "Package: a\nX-Rocm-Gpu-Architecture: gfx900\n");
        ask("lint --dist sid --packages index").shows(&["lacks gfx942"]);
    }
}

#[test]
fn a_bad_list_in_pkg_rocm_tools_is_never_passed_over() {
    for damage in ["echo gfx12OO >sid", ": >sid", "ln -s gone sid", "mkdir sid"] {
        Sandbox::new()
            .sh(&format!(
                "mkdir -p {THEIR_LISTS}; (cd {THEIR_LISTS}; {damage}); {ISOLATED_QUERY} --dist sid"
            ))
            .fails(2, &[&format!("{THEIR_LISTS}/sid")]);
    }
}

#[test]
fn the_data_package_refuses_what_the_program_would() {
    let check = format!(
        "awk -f '{}' '{}'",
        repository("data/check-lists.awk").display(),
        repository("data/amdgpu.tsv").display()
    );
    let tree = Sandbox::new();
    tree.sh(&format!(
        "{check} '{}'/*",
        repository("data/targets").display()
    ))
    .is_silent();
    for (list, is_valid) in [
        ("gfx900\ngfx11-generic\ngfx1399\n", true),
        ("gfx90a:xnack+\ngfx90a:xnack-\n", true),
        ("gfx12OO junk\n", false),
        ("gfx900\ngxf906\n", false),
        ("gfx1030:xnack-\n", false),
        ("gfx90a\ngfx90a:xnack-\n", false),
        ("\n", false),
        ("", false),
    ] {
        tree.write("l", list);
        for command in [&format!("{check} l"), "rocm-target-archs --list l"] {
            assert_eq!(
                tree.sh(command).status == Some(0),
                is_valid,
                "{command} on {list}"
            );
        }
    }
}

#[test]
fn another_name_takes_the_list_that_pkg_rocm_tools_has_for_its_suite() {
    let tree = Sandbox::new();
    let ask = |name: &str| tree.sh(&format!("{ISOLATED_QUERY} --dist {name}"));
    for (name, suite) in [
        ("rc-buggy", "experimental"),
        ("stable-backports", "trixie"),
        ("plucky", "puffin"),
        ("tenacious", "ubuntu-devel"),
    ] {
        ask(name).prints(ask(suite).stdout.trim_end());
        tree.write(&format!("{THEIR_LISTS}/{suite}"), "gfx950\n");
        ask(name).prints("gfx950");
    }
    tree.write(&format!("{THEIR_LISTS}/rc-buggy"), "gfx942\n");
    ask("rc-buggy").prints("gfx942");
}

#[test]
fn the_table_of_other_names_has_exactly_the_links() {
    let script =
        "for name in *; do [ ! -L $name ] || printf '%s\\t%s\\n' $name $(readlink $name); done";
    let table = std::fs::read_to_string(repository("data/other-names.tsv")).unwrap();
    let rows = Vec::from_iter(table.lines().filter(|row| !row.starts_with('#')));
    let directory = repository("data/targets");
    Sandbox::new()
        .sh(&format!("cd '{}'; {script}", directory.display()))
        .prints(&rows.join("\n"));
}

#[test]
fn a_prefix_that_lacks_the_list_does_not_hide_the_next() {
    let tree = Sandbox::new();
    tree.write(&format!("{THEIR_LISTS}/sid"), "gfx942\n")
        .write(&format!("local/{THEIR_LISTS}/trixie"), "gfx950\n");
    let ask = "mkdir -p local/bin; ROCM_TARGET_ARCHS_DIR= PATH=local/bin:bin rocm-target-archs";
    tree.sh(&format!("{ask} --dist sid")).prints("gfx942");
    tree.sh(&format!("{ask} --dist trixie")).prints("gfx950");
}
