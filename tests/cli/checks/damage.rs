//! Damaged or hostile input must get an answer or an error. It must never cause a panic or a hang,
//! and no file may be skipped silently.

use std::io::Write;

use super::tensile::blas;
use crate::support::fixtures::{
    ar, bundle, compress, compressed, cuda_library, deb, deb_with, elf, library, sample, tar, zip,
};
use crate::support::packaging::installed;
use crate::support::packaging::tree;
use crate::support::sandbox::{Outcome, Sandbox};

/// Returns a sample of each kind of built file that the program can read.
fn built_files() -> Vec<Vec<u8>> {
    let names = "bare.hsaco bundle.co ccob1.co ccob2.so ccob3.so mixed.so offloading1.o \
                 offloading2.o offloading3.o compressed3.offload rdc.o";
    let mut files: Vec<_> = names.split(' ').map(sample).collect();
    let data = tar(&[("lib.so", library(&["gfx900"]))]);
    files.extend(["xz", "zst", "gz", ""].map(|codec| deb_with(codec, "", &data)));
    files.extend((1..=3).map(|version| compressed(&bundle("gfx900"), version, "zlib")));
    files.push(ar(&[("a.o/", library(&["gfx900 gfx906"]))]));
    files.push(cuda_library(&["sm_90 compute_90"]));
    files.push(zip(&[("lib.so", library(&["gfx900"]))]));
    files
}

/// Returns `count` copies of `original`, each with a few bytes changed, inserted or removed.
fn mutants(original: &[u8], count: usize) -> Vec<Vec<u8>> {
    let mut rng = fastrand::Rng::with_seed(original.len() as u64);
    // Much of a built file is zero padding. The sizes and offsets that matter are next to bytes
    // that are not zero, so the changes go there.
    let live: Vec<usize> = (0..original.len())
        .filter(|&at| original[at] != 0)
        .collect();
    let mutate = |_| {
        let mut bytes = original.to_vec();
        for _ in 0..rng.usize(1..6) {
            let at = (live[rng.usize(..live.len())] + rng.usize(..4)).min(bytes.len() - 1);
            let end = (at + rng.usize(1..9)).min(bytes.len());
            match rng.u8(..6) {
                0 => bytes[at..end].fill(0xff),
                1 => bytes[at..end].fill(0),
                2 => bytes.insert(at, original[rng.usize(..original.len())]),
                3 if bytes.len() > 9 => drop(bytes.drain(at..end)),
                _ => bytes[at] = rng.u8(..),
            }
        }
        bytes
    };
    (0..count).map(mutate).collect()
}

#[track_caller]
fn assert_survives(outcome: &Outcome) {
    let is_ours = |line: &str| line.starts_with("rocm-target-archs: ");
    assert!(matches!(outcome.status, Some(0..=2)), "{}", outcome.stderr);
    assert!(outcome.stderr.lines().all(is_ours), "{}", outcome.stderr);
}

/// Writes each file under a name of its own, and returns the names.
fn write_all(tree: &Sandbox, pattern: &str, files: &[Vec<u8>]) -> Vec<String> {
    let names: Vec<_> = (0..files.len())
        .map(|n| pattern.replace('*', &format!("{n:04}")))
        .collect();
    for (name, file) in names.iter().zip(files) {
        tree.write(name, file);
    }
    names
}

#[test]
fn mutated_built_files_are_all_accounted_for() {
    let tarball = compress("gz", &tar(&[("lib.so", library(&["gfx900"]))]));
    for original in built_files().into_iter().chain([
        sample("windows.obj"),
        sample("windows.dll"),
        sample("cpu.bc"),
        tarball,
    ]) {
        let tree = Sandbox::new();
        let names = write_all(&tree, "m*", &mutants(&original, 200));
        let outcome = tree.sh("ulimit -v 2000000; rocm-target-archs inspect m*");
        assert_survives(&outcome);
        let all = outcome.stdout + &outcome.stderr;
        names
            .iter()
            .for_each(|name| assert!(all.contains(name), "{name}: {all}"));
    }
}

#[test]
fn mutated_indices_never_panic() {
    let tree = blas();
    let index = "d/library/TensileLibrary_lazy_gfx900.dat";
    for mutant in mutants(&std::fs::read(tree.path(index)).unwrap(), 100) {
        assert_survives(
            &tree
                .write(index, mutant)
                .run("lint --targets gfx900,gfx1030 d"),
        );
    }
}

#[test]
fn a_flipped_bit_in_a_stream_is_never_no_device_code() {
    for codec in ["bz2", "gz", "xz"] {
        let original = compress(codec, &tar(&[("lib.so", sample("ccob2.so"))]));
        let flip = |at: usize| {
            let mut bytes = original.clone();
            bytes[at] ^= 1 << (at % 8);
            bytes
        };
        let tree = Sandbox::new();
        write_all(
            &tree,
            "m*",
            &Vec::from_iter((20..original.len()).step_by(17).map(flip)),
        );
        let outcome = tree.run("inspect m*");
        assert!(
            !outcome
                .says(&["fetch the file again"])
                .stdout
                .contains("no device code"),
            "{outcome:#?}"
        );
    }
}

#[test]
fn a_long_zstd_window_is_read() {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.window_log(30).unwrap();
    encoder.write_all(&tar(&[("a", bundle("gfx900"))])).unwrap();
    encoder.flush().unwrap();
    Sandbox::new()
        .write("f", encoder.finish().unwrap())
        .run("inspect f")
        .prints("f:a: gfx900");
}

#[test]
fn a_truncated_built_file_is_always_an_error() {
    for original in built_files() {
        let tree = Sandbox::new();
        // An archive may end with a byte of padding, and is valid when it has no member.
        let lengths = (9..original.len() - 1).step_by(original.len() / 100 + 1);
        let cut: Vec<_> = lengths.map(|length| original[..length].to_vec()).collect();
        let names = write_all(&tree, "t*", &cut);
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        tree.run("inspect t*").fails(2, &names);
    }
}

/// A debian/rules with one example of each make and shell construct that lint reads.
const VARIED_RULES: &str = r#"-include /usr/share/rocm-target-archs/rocm-target-archs.mk
space := $(null) $(null)
LIST ?= $(sort gfx900 $(filter-out gfx803,$(shell rocm-target-arch))) # a note
define flags
$(foreach t,$1,--offload-arch=$t) $(addprefix -D,${2})
endef
ifeq ($(A),"b")
export HIPFLAGS += $(call flags,$(LIST),é)
else ifndef C
override D != rocm-target-archs --sep ';' \
	--only cdna
endif
a: ROCM_TARGET_ARCHS_OPTIONS = --exclude gfx803
a: ; cmake -DGPU_TARGETS="`rocm-target-arch --sep ';'`" $(ROCM_TARGET_ARCHS_CMAKE)
b:
	@E='$(subst $(space),;,$(LIST:%=%))' && cmake -DAMDGPU_TARGETS="$$(rocm-target-arch)" $(if $D,$D)
override_dh_gencontrol:
	dh_gencontrol -- -Vrocm:GPU-Architecture="$(shell rocm-target-arch)"
"#;

#[test]
fn mutated_text_files_never_panic() {
    let control = "Source: a\nBuild-Depends: b (>= 1:2~3) [!i386] <!x y> | c:any,\n# d\n e\n\n\
                   Package: a\nXB-X-ROCm-GPU-Architecture: ${rocm:GPU-Architecture}\n";
    let status = installed(
        "b",
        "Version: 1:2\nProvides: e (= 1)\nDepends: e | f (<< 2)\nX-Rocm-Gpu-Architecture: gfx900",
    );
    for (file, text, command) in [
        (
            "list",
            "gfx90a:xnack+;sm_90a # a\ngfx11-generic\n",
            "lint --list list",
        ),
        ("debian/changelog", "a (1) sid; urgency=low\n", ""),
        ("debian/control", control, "--reduce"),
        ("debian/control", control, "lint"),
        ("debian/rules", VARIED_RULES, "lint"),
        ("debian/rules", VARIED_RULES, "lint --diff"),
        ("debian/control", control, "lint --diff"),
        (
            "debian/rocm-overrides",
            "# a\nstale-targets usr/*\n",
            "lint",
        ),
        (
            "CMakeLists.txt",
            "project(a LANGUAGES HIP) # b\nenable_language(${c})\n",
            "lint",
        ),
        ("status", &status, "--reduce"),
        ("status", &status, "lint --packages status"),
        (
            "a.changes",
            "Format: 1.8\nFiles:\n 0 1 libs optional a.deb\n",
            "lint a.changes",
        ),
        (
            "sys/class/kfd/kfd/topology/nodes/0/properties",
            "simd_count 4\ngfx_target_version 90010\n",
            "gpus",
        ),
    ] {
        let tree = Sandbox::new();
        tree.changelog("sid")
            .write("debian/control", control)
            .write(
                "debian/rules",
                "a: ; hipcc --offload-arch=`rocm-target-arch --sep ,`\n",
            );
        tree.write("status", &status);
        for mutant in mutants(text.as_bytes(), 50) {
            let script = format!(
                "PATH=bin DPKG_ADMINDIR=. DEB_BUILD_ARCH=amd64 rocm-target-archs {command}"
            );
            assert_survives(&tree.write(file, mutant).sh(&script));
        }
    }
}

#[test]
fn damage_names_the_member_and_the_rest_is_still_checked() {
    let cut = library(&["gfx900"])[..100].to_vec();
    let tree = Sandbox::new();
    tree.write(
        "a.deb",
        deb(
            "",
            &[("cut.so", cut.clone()), ("sound.so", bundle("gfx906"))],
        ),
    );
    tree.write("b.a", ar(&[("cut.o/", cut)]))
        .write("c.deb", "<html>")
        .write("d", bundle("gfx908"));
    tree.run("inspect a.deb b.a c.deb gone d")
        .gives(2, "a.deb:sound.so: gfx906\nd: gfx908")
        .says(&[
            "a.deb:cut.so: truncated",
            "b.a(cut.o)",
            "c.deb: not a Debian package",
            "gone",
        ]);
    let outcome = tree.run("lint --targets gfx900 gone d");
    assert_eq!(
        outcome.shows(&["d: error: missing-device-code"]).status,
        Some(2)
    );
}

#[test]
fn counts_and_sizes_past_the_limits_are_refused() {
    let patched = |at: usize| {
        let mut bytes = bundle("gfx900");
        bytes[at..at + 8].fill(0xff);
        bytes
    };
    let mut huge = tar::Header::new_gnu();
    huge.set_size(1 << 50);
    huge.set_cksum();
    for (file, reason) in [
        (patched(24), "limit of 256"),
        (patched(40), "truncated"),
        (patched(48), "limit of 1024 bytes"),
        (
            elf(".hip_fatbin", &bundle("").repeat(20_001)),
            "limit of 20000 bundles",
        ),
        (deb_with("", "", huge.as_bytes()), "16 GiB"),
    ] {
        Sandbox::new()
            .write("f", file)
            .run("inspect f")
            .fails(2, &[reason]);
    }
}

#[test]
fn huge_control_files_stay_within_256_mb() {
    let long = format!("Source: a\nBuild-Depends: {}\n", "ab,\n ".repeat(320_000));
    let junk = "x\n".repeat(8 << 20);
    let many = format!("Source: a\n\n{}", "A: b\n\n".repeat(1 << 20));
    let bomb = deb_with("zst", &"A: b\n\n".repeat(2_700_000), &tar(&[]));
    let tree = Sandbox::new();
    tree.changelog("sid")
        .write("debian/rules", "")
        .write("p.deb", bomb);
    let capped =
        |arguments: &str| tree.sh(&format!("ulimit -v 262144; rocm-target-archs {arguments}"));
    for control in [long, junk, many] {
        tree.write("debian/control", control);
        capped("lint").fails(2, &["debian/control"]);
        capped("--reduce").fails(2, &["debian/control"]);
    }
    capped("lint p.deb").fails(2, &["8 MiB"]);
}

#[test]
fn a_fifo_is_refused_rather_than_waited_for() {
    for (name, arguments) in [
        ("debian/rules", "lint"),
        ("debian/control", "lint"),
        ("a.changes", "lint a.changes"),
    ] {
        let tree = Sandbox::new();
        tree.changelog("sid").write("debian/control", "Source: a\n");
        tree.sh(&format!(
            "rm -f {name}; mkfifo {name}; rocm-target-archs {arguments}"
        ))
        .fails(2, &[name, "not a regular file"]);
    }
    Sandbox::new()
        .sh("mkfifo l; echo gfx900 >l & rocm-target-archs --list l")
        .prints("gfx900");
}

#[test]
fn odd_file_names_are_escaped() {
    let tree = Sandbox::new();
    tree.write("d/a\nb\x1b[2J.co", bundle("gfx900"));
    for arguments in ["inspect d", "lint --targets gfx900,gfx906 d"] {
        let outcome = tree.run(arguments);
        assert_eq!(
            outcome.stdout.matches(['\n', '\x1b']).count(),
            1,
            "{outcome:?}"
        );
    }
}

/// Checks that 16 KiB of each awkward construct gets an answer, and that debian/rules is refused
/// above 1 MiB. This test does not measure time. tests/archive/benchmark compares the time for
/// awkward rules with the time for a tenth of them.
#[test]
fn long_rules_of_any_shape_are_read_or_refused() {
    let size = 1 << 14;
    for (start, part) in [
        ("a:\n\tb ", "-DGPU_TARGETS=gfx900 "),
        ("a:\n\tb ", "$$(rocm-target-arch) "),
        ("A = ", "$(a $(A"),
        ("", "ifdef A\nA += $(A) $(ROCM_TARGET_ARCHS)\n"),
        ("", "ROCM_TARGET_ARCHS_OPTIONS += --reduce\n"),
    ] {
        let rules = start.to_owned() + &part.repeat((size - start.len()) / part.len());
        let tree = tree("dh-sequence-rocm", "", &rules);
        assert!(matches!(tree.run("lint").status, Some(0 | 1)), "{part}");
        tree.write("debian/rules", rules.repeat(65))
            .run("lint")
            .fails(2, &["limit of 1 MiB"]);
    }
}
