//! Tests of wheels, tarballs and compressed files, which are read through `inspect`.

use crate::support::fixtures::{bundle, compress, cuda_library, deb, fatbin, library, tar, zip};
use crate::support::sandbox::{Outcome, Sandbox};

fn inspect(name: &str, contents: Vec<u8>) -> Outcome {
    Sandbox::new().write(name, contents).sh(&format!(
        "ulimit -v 1000000; rocm-target-archs inspect {name}"
    ))
}

#[test]
fn a_wheel_gives_each_library_of_both_vendors() {
    let files = [
        ("a/rocm.so", library(&["gfx900"])),
        ("a/__init__.py", b"pass".into()),
        ("a/cuda.so", cuda_library(&["sm_90"])),
    ];
    inspect("a.whl", zip(&files)).prints("a.whl:a/cuda.so: sm_90\na.whl:a/rocm.so: gfx900");
}

#[test]
fn a_large_zip_is_read_by_threads_and_stays_in_order() {
    let mut rng = fastrand::Rng::with_seed(1);
    let noise = Vec::from_iter((0..2 << 20).map(|_| rng.u8(..)));
    let names = Vec::from_iter((0..20).map(|n| format!("{n:02}.co")));
    let mut files = Vec::from_iter(names.iter().map(|name| (name.as_str(), bundle("gfx900"))));
    files.push(("noise", noise));
    let lines = Vec::from_iter(names.iter().map(|name| format!("a.zip:{name}: gfx900")));
    inspect("a.zip", zip(&files)).prints(&lines.join("\n"));
}

#[test]
fn tarballs_and_single_files_are_read_in_every_compression() {
    for codec in ["", "gz", "xz", "zst", "bz2", "lz4"] {
        inspect(
            "f",
            compress(codec, &tar(&[("./a.so", library(&["gfx900"]))])),
        )
        .prints("f:a.so: gfx900");
        inspect("f", compress(codec, &fatbin("sm_90"))).prints("f: sm_90");
    }
}

#[test]
fn a_conda_package_is_a_tarball_in_a_zip() {
    let inner = compress("zst", &tar(&[("lib/a.so", library(&["gfx900"]))]));
    inspect("a.conda", zip(&[("pkg-a.tar.zst", inner)]))
        .prints("a.conda:pkg-a.tar.zst:lib/a.so: gfx900");
}

#[test]
fn a_damaged_archive_is_an_error_only_if_it_is_named_or_is_a_wheel() {
    let files = [("a.so", library(&["gfx900"]))];
    for (name, whole) in [
        ("a.whl", zip(&files)),
        ("a.tar.gz", compress("gz", &tar(&files))),
    ] {
        let cut = whole[..whole.len() / 2].to_vec();
        let tree = Sandbox::new();
        tree.write(&format!("d/{name}"), &cut)
            .write("k", bundle("gfx906"))
            .write("p.deb", deb("", &[(name, cut)]));
        tree.run(&format!("inspect d/{name} k"))
            .gives(2, "k: gfx906")
            .says(&[name]);
        for holder in ["d", "p.deb"] {
            let outcome = tree.run(&format!("inspect {holder}"));
            if name == "a.whl" {
                outcome.fails(2, &[name]);
            } else {
                assert_eq!(
                    outcome.shows(&[&format!("{name}: not examined")]).status,
                    Some(0)
                );
            }
        }
    }
    inspect("a.whl", b"<html>".into())
        .fails(2, &["not an archive, although its extension says so"]);
}

#[test]
fn a_built_file_in_a_wheel_must_match_its_checksum() {
    let mut wheel = zip(&[("a.so", library(&["gfx900"]))]);
    let descriptor = wheel
        .windows(4)
        .position(|bytes| bytes == b"PK\x07\x08")
        .unwrap();
    wheel[descriptor + 4] ^= 1;
    inspect("a.whl", wheel).fails(2, &["a.so"]);
}

#[test]
fn harmless_files_are_ignored() {
    let files = [
        ("byte", vec![0x10]),
        ("Dockerfile.deb", b"FROM debian".into()),
        ("changelog.gz", compress("gz", b"text")),
    ];
    inspect("p.deb", deb("", &files)).prints("p.deb: no device code");
    let tree = Sandbox::new();
    for (name, contents) in files {
        tree.write(&format!("d/{name}"), contents);
    }
    tree.run("inspect d").prints("d: no device code");
}

#[test]
fn nesting_is_limited() {
    let nested = |layers| (0..layers).fold(bundle("gfx900"), |inner, _| zip(&[("a", inner)]));
    inspect("f", nested(8)).shows(&["gfx900"]);
    inspect("f", nested(9)).fails(2, &["limit of 8 nested layers"]);
}

#[test]
fn an_archive_that_claims_too_much_is_refused_before_it_is_unpacked() {
    let mut header = tar::Header::new_gnu();
    header.set_size(8 << 30);
    header.set_cksum();
    inspect("f", compress("xz", header.as_bytes()))
        .fails(2, &["unpacked for an archive of this size"]);
}

#[test]
fn no_member_is_written_to_disk_under_its_name() {
    let tree = Sandbox::new();
    tree.write("d/a.tar", tar(&[("../escaped", bundle("gfx900"))]))
        .sh("cd d && rocm-target-archs inspect --format plain a.tar && ls ..")
        .prints("gfx900\nbin\nd");
}
