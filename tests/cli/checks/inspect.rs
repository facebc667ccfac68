//! Tests of `inspect` on undamaged files. damage.rs has the tests for damaged files.

use serde_json::json;

use crate::support::fixtures::{
    ar, bundle, compressed, cuda_library, deb, deb_with, elf, fatbin, library, sample, tar,
};
use crate::support::sandbox::{Outcome, Sandbox};

fn inspect(contents: &[u8]) -> Outcome {
    Sandbox::new().write("f", contents).run("inspect f")
}

#[test]
fn every_sample_has_the_targets_that_it_was_compiled_for() {
    let table = String::from_utf8(sample("samples.tsv")).unwrap();
    assert!(table.lines().count() > 10);
    for row in table.lines().skip(1) {
        let cells: Vec<&str> = row.split('\t').collect();
        let found = match cells[1] {
            "" => "no device code",
            "?" => "not examined: LLVM bitcode is not supported",
            targets => targets,
        };
        inspect(&sample(cells[0])).prints(&format!("f: {found}"));
    }
}

#[test]
fn every_compressed_bundle_ends_where_the_next_one_starts() {
    for version in 1..=3 {
        for codec in ["zst", "zlib"] {
            let section = [
                compressed(&bundle("gfx900"), version, codec),
                compressed(&bundle("gfx906"), version, codec),
                vec![0; 9000],
                bundle("gfx908"),
                vec![0],
            ];
            inspect(&elf(".hip_fatbin", &section.concat())).prints("f: gfx900 gfx906 gfx908");
        }
    }
}

#[test]
fn a_code_object_gives_its_features() {
    let mut code = sample("bare.hsaco");
    code[48..52].copy_from_slice(&0xe3f_u32.to_le_bytes());
    inspect(&code).prints("f: gfx90a:sramecc+:xnack-");
}

#[test]
fn an_unsupported_format_is_reported_as_not_examined() {
    let patched = |name, at: usize, bytes: &[u8]| {
        let mut file = sample(name);
        file[at..at + bytes.len()].copy_from_slice(bytes);
        file
    };
    for (file, reason) in [
        (b"!<thin>\n".to_vec(), "a thin archive"),
        (b"KPAK\x01\0\0\0".to_vec(), "a kpack archive"),
        (b"AKS2\x01\0\0\0".to_vec(), "an AOTriton image"),
        (elf(".rocm_kpack_ref", b"lib.kpack"), ""),
        (
            b"\xed\xab\xee\xdb\x03".to_vec(),
            "an RPM package is not supported; unpack it with 'rpm2cpio",
        ),
        (patched("bare.hsaco", 8, &[1]), "code object v3"),
        (
            patched("bare.hsaco", 48, &[0xfe]),
            "a code object for machine 0xfe",
        ),
        (
            patched("ccob1.co", 4, &[9]),
            "a compressed bundle of version 9",
        ),
        (
            patched("compressed3.offload", 4, &[9]),
            "an offload binary of version 9",
        ),
        (
            [&fatbin("sm_90")[..16], &[8], &fatbin("sm_90")[17..]].concat(),
            "a fatbin with neither cubin nor PTX",
        ),
        (
            patched("ccob2.so", 40, &[0; 8]),
            "an ELF file without section headers",
        ),
    ] {
        let outcome = inspect(&file);
        assert_eq!(
            outcome
                .shows(&[&format!("f: not examined: {reason}")])
                .status,
            Some(0)
        );
    }
}

#[test]
fn magic_numbers_in_ordinary_data_are_not_device_code() {
    inspect(&elf(".rodata", &bundle("gfx900"))).prints("f: no device code");
    for text in ["", "CC", "plain text"] {
        inspect(text.as_bytes()).prints("f: no device code");
    }
}

#[test]
fn each_member_of_an_archive_is_a_file() {
    let members = [
        ("a.o/", library(&["gfx900"])),
        ("b.o/", sample("nokernel.o")),
        ("c.o/", sample("lto.o")),
    ];
    inspect(&ar(&members))
        .prints("f(a.o): gfx900\nf(c.o): not examined: LLVM bitcode is not supported");
}

#[test]
fn packages_are_read_in_every_compression() {
    let files = [
        ("./usr/lib/libfoo.so.1", library(&["gfx900"])),
        ("./usr/share/doc/copyright", b"text".into()),
        ("./usr/lib/libfoo.a", ar(&[("a.o/", library(&["gfx906"]))])),
    ];
    for codec in ["xz", "zst", "gz", "bz2", ""] {
        inspect(&deb_with(codec, "", &tar(&files)))
            .prints("f:usr/lib/libfoo.so.1: gfx900\nf:usr/lib/libfoo.a(a.o): gfx906");
    }
}

#[test]
fn a_package_leaves_nothing_behind_however_large_or_hostile() {
    let large = elf(
        ".hip_fatbin",
        &[bundle("gfx900"), vec![0; 17 << 20], bundle("gfx906")].concat(),
    );
    let tree = Sandbox::new();
    tree.write(
        "p.deb",
        deb("", &[("../escaped", large), ("small", bundle("gfx908"))]),
    );
    tree.sh("mkdir -p a/b; cd a/b; TMPDIR=. rocm-target-archs inspect --format plain ../../p.deb; find ..")
        .prints("gfx900 gfx906 gfx908\n..\n../b");
    tree.sh("TMPDIR=gone rocm-target-archs inspect p.deb")
        .gives(2, "p.deb:small: gfx908")
        .says(&["TMPDIR"]);
}

#[test]
fn a_link_out_of_a_directory_is_followed_and_a_loop_is_not() {
    let tree = Sandbox::new();
    tree.write("d/b/lib.so", library(&["gfx900"]))
        .write("d/a.deb", deb("", &[("x", bundle("gfx908"))]));
    tree.write("outside", bundle("gfx906"));
    tree.sh("ln -s ../outside d/link; ln -s . d/loop; mkfifo d/fifo")
        .is_silent();
    tree.run("inspect d")
        .prints("d/b/lib.so: gfx900\nd/link: gfx906\nd/a.deb:x: gfx908");
    tree.run("inspect d/link").prints("d/link: gfx906");
    tree.run("inspect d/fifo").fails(2, &["not a regular file"]);
}

#[test]
fn json_has_every_path_and_plain_has_the_union() {
    let tree = Sandbox::new();
    tree.write("a", bundle("gfx1030 gfx900"))
        .write("b", sample("lto.o"))
        .write("c", "");
    tree.write("d", bundle("gfx906 gfx900"));
    assert_eq!(
        tree.run("inspect --format json a b c").json(),
        json!({"files": [
            {"path": "a", "targets": ["gfx900", "gfx1030"], "unread": null, "cubin": [], "ptx": []},
            {"path": "b", "targets": [], "unread": "LLVM bitcode is not supported", "cubin": [], "ptx": []},
            {"path": "c", "targets": [], "unread": null, "cubin": [], "ptx": []},
        ]})
    );
    tree.run("inspect --format plain a b d")
        .gives(0, "gfx900 gfx906 gfx1030")
        .says(&["b: not examined"]);
    tree.run("inspect --format plain c").is_silent();
    tree.run("inspect --format plain a gone")
        .fails(2, &["gone"]);
}

#[test]
fn nvidia_code_has_keys_of_its_own() {
    let tree = Sandbox::new();
    tree.write(
        "a.so",
        cuda_library(&["sm_80 sm_90a compute_90", "sm_100f sm_100"]),
    );
    assert_eq!(
        tree.run("inspect --format json a.so").json()["files"][0],
        json!({
            "path": "a.so", "targets": [], "unread": null,
            "cubin": ["sm_80", "sm_90a", "sm_100", "sm_100f"], "ptx": ["compute_90"],
        })
    );
    tree.run("inspect --format plain a.so")
        .prints("sm_80 sm_90a sm_100f");
    tree.write("b", bundle("gfx900"))
        .run("inspect --format plain a.so b")
        .prints("gfx900");
    inspect(&fatbin("sm_86 compute_86")).prints("f: sm_86 compute_86");
}

#[test]
fn plain_is_always_a_valid_list() {
    Sandbox::new()
        .write("a", bundle("gfx90a gfx906"))
        .write("b", bundle("gfx90a:xnack+"))
        .sh(r#"rocm-target-archs --targets "$(rocm-target-archs inspect --format plain a b)""#)
        .prints("gfx906 gfx90a");
}

#[test]
fn an_empty_entry_is_not_code() {
    let mut bytes = bundle("gfx1030 gfx900");
    // These bytes are the size of the first entry.
    bytes[40..48].fill(0);
    inspect(&bytes).prints("f: gfx900");
}

#[test]
fn a_cubin_too_small_for_a_kernel_is_shown_but_does_not_count_as_gpu_code() {
    let mut stub = fatbin("sm_75");
    stub.truncate(16 + 64 + 1024);
    stub[8..16].copy_from_slice(&(64 + 1024u64).to_le_bytes());
    stub[24..32].copy_from_slice(&1024u64.to_le_bytes());
    let tree = Sandbox::new();
    tree.write(
        "f",
        elf(".nv_fatbin", &[stub.clone(), fatbin("sm_90")].concat()),
    );
    tree.run("inspect f").prints("f: sm_75 sm_90");
    tree.run("lint --targets sm_90 f").is_silent();
    tree.run("lint --targets sm_75 f")
        .finds(&["f missing-device-code", "f undeclared-device-code"]);

    stub[200..207].copy_from_slice(b".text.k");
    tree.write("f", stub)
        .run("lint --targets sm_75 f")
        .is_silent();
}
