//! `lint` on a Packages index, and on the list file in use.

use crate::support::fixtures::compress;
use crate::support::sandbox::Sandbox;

const INDEX: &str = "\
Package: plain
Description: no field
 X-Rocm-Gpu-Architecture: gfx803

Package: libold1
Source: old (1.0-1)
X-Rocm-Gpu-Architecture: gfx900

Package: generic
X-ROCm-GPU-Architecture: gfx900
 gfx11-generic
";

const LINT: &str = "lint --targets 'gfx900 gfx1100' --packages";

#[test]
fn a_stale_entry_is_reported_with_its_source_package() {
    let tree = Sandbox::new();
    for codec in ["", "xz", "gz", "zst", "lz4", "bz2"] {
        tree.write("index", compress(codec, INDEX.as_bytes()));
        tree.run(&format!("{LINT} index"))
            .finds(&["index:5 stale-targets"])
            .shows(&["libold1", "lacks gfx1100", "rebuild source package old,"]);
        tree.run(&format!("{LINT} - <index"))
            .finds(&["standard input:5 stale-targets"]);
    }
    tree.run(&format!("{LINT} index --exclude rdna"))
        .is_silent();
}

#[test]
fn crlf_and_blank_lines_with_spaces_do_not_change_the_result() {
    let saved = INDEX
        .trim_end()
        .replace("\n\n", "\n \n")
        .replace('\n', "\r\n");
    Sandbox::new()
        .write("index", saved)
        .run(&format!("{LINT} index"))
        .finds(&["index:5 stale-targets"]);
}

#[test]
fn a_bad_index_never_passes() {
    let intact = "Package: a\n\n".repeat(1000).into_bytes();
    let cut = |codec| {
        compress(codec, &intact)
            .split_last_chunk::<6>()
            .unwrap()
            .0
            .to_vec()
    };
    for (index, reason) in [
        (b"".to_vec(), "holds no package"),
        (b"<html>\n".to_vec(), "index:1: not a 'Field: value' line"),
        (
            INDEX.replace('\n', "\r").into_bytes(),
            "index:1: lines end in a lone CR",
        ),
        (
            b"Package: a\nPackage: b\n".to_vec(),
            "index:2: Package is repeated",
        ),
        (
            b"Package: a\nX-Rocm-Gpu-Architecture: gxf900\n".to_vec(),
            "index:1: package a",
        ),
        (
            [&b"Package: a\n"[..], &[b'x'; 2 << 20]].concat(),
            "index:2: a line is longer",
        ),
        (cut("xz"), "index:"),
        (cut("gz"), "index:"),
        (cut("zst"), "index:"),
        (cut("lz4"), "index:"),
    ] {
        Sandbox::new()
            .write("index", index)
            .run(&format!("{LINT} index"))
            .fails(2, &[reason]);
    }
}

#[test]
fn a_list_file_should_read_the_same_to_amds_enumerator() {
    let lint = |text: &str| {
        Sandbox::new()
            .write("l", text)
            .sh("ROCM_TARGET_LST=l rocm-target-archs lint")
    };
    lint("gfx000\ngfx900\n\ngfx11-generic").is_silent();
    for line in [
        "# gfx803",
        " gfx906",
        "gfx906 gfx908",
        "GFX906",
        "fiji",
        "gfx90a:xnack-",
        "amdgcnspirv",
    ] {
        lint(&format!("gfx900\n{line}\n")).finds(&["l:2 nonstandard-list"]);
    }
    lint("\u{feff}gfx900\n").finds(&["l:1 nonstandard-list"]);
}

#[test]
fn every_frame_of_an_lz4_index_is_read() {
    let frames = [
        compress("lz4", b"Package: a\n\n"),
        compress("lz4", INDEX.as_bytes()),
    ];
    Sandbox::new()
        .write("index", frames.concat())
        .run(&format!("{LINT} index"))
        .finds(&["index:7 stale-targets"]);
}

#[test]
fn an_entry_is_checked_with_its_recorded_options() {
    let lint = |options: &str| {
        let entry =
            format!("Package: a\nX-Rocm-Gpu-Architecture: gfx908\nX-Rocm-Gpu-Options: {options}\n");
        Sandbox::new()
            .write("index", entry)
            .run("lint --dist sid --packages index")
    };
    lint("--only cdna1").is_silent();
    lint("--only cdna")
        .finds(&["index:1 stale-targets"])
        .shows(&["a lacks gfx90a,"]);
}

#[test]
fn the_file_with_a_suites_list_is_not_checked() {
    Sandbox::new()
        .write("lists/experimental", "# a comment\ngfx900\n")
        .write("index", INDEX)
        .sh("ROCM_TARGET_ARCHS_DIR=lists rocm-target-archs lint --dist experimental --packages index")
        .is_silent();
}

#[test]
fn a_list_file_that_is_given_as_a_path_is_checked() {
    let tree = Sandbox::new();
    let lint = |name: &str, text: &str| tree.write(name, text).run(&format!("lint {name}"));
    lint("sid", "gfx900\ngfx906\n")
        .finds(&[])
        .says(&["in 1 list file"]);
    lint("sid", "# Old\ngfx900\n").finds(&["sid:1 nonstandard-list"]);
    lint("sid", "gfx900\ngfx12OO\n").fails(2, &["sid:2", "gfx12OO"]);
    lint("my.lst", "gxf900\n").fails(2, &["did you mean gfx900"]);
}

#[test]
fn an_index_gives_the_same_findings_through_a_pipe() {
    for (depends, count) in [
        ("cpu | hip", 0),
        ("hip | cpu", 1),
        ("virtual", 1),
        ("real", 0),
    ] {
        let index = format!(
            "Package: top\nDepends: {depends}\nX-Rocm-Gpu-Architecture: gfx900 gfx906\n\n\
             Package: cpu\n\nPackage: real\n\n\
             Package: hip\nProvides: virtual, real\nX-Rocm-Gpu-Architecture: gfx900\n"
        );
        for source in ["P", "- <P"] {
            let outcome = Sandbox::new()
                .write("P", &index)
                .run(&format!("lint --targets gfx900 --packages {source}"));
            assert_eq!(
                outcome.stdout.matches("narrower-dependency").count(),
                count,
                "{outcome:#?}"
            );
        }
    }
}

#[test]
fn spirv_in_the_targets_field_serves_no_processor() {
    Sandbox::new()
        .write(
            "index",
            "Package: a\nX-ROCm-GPU-Architecture: gfx900 amdgcnspirv\n",
        )
        .run(&format!("{LINT} index"))
        .finds(&["index:1 stale-targets"])
        .shows(&["lacks gfx1100"]);
}
