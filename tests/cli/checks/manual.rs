//! Compares the manual pages, the README and `--help` with what the program does.

use std::collections::BTreeSet;

use crate::support::SID;
use crate::support::fixtures::{deb, sample, zip};
use crate::support::machine::{H100, machine};
use crate::support::manual::{page, tags, words};
use crate::support::packaging::installed;
use crate::support::sandbox::{Sandbox, repository, run};

type Names = BTreeSet<String>;

const COMMANDS: [&str; 4] = ["lint", "inspect", "gpus", "rebuild"];

/// Returns the long options that `lines` mention.
fn flags(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Names {
    let words = lines
        .into_iter()
        .flat_map(|line| words(line.as_ref()).collect::<Vec<_>>());
    words.filter(|word| word.starts_with("--")).collect()
}

/// Returns the long options that `--help` lists for a subcommand, or for the query if `command` is empty.
fn clap_flags(command: &str) -> Names {
    let help = run(&format!("{command} --help")).stdout;
    let lines = help
        .lines()
        .map(str::trim_start)
        .filter(|line| line.starts_with('-'));
    flags(lines.map(|line| line.split("  ").next().unwrap()))
}

/// Returns the values that an option accepts, from clap's error for a wrong value.
fn clap_values(option: &str) -> Names {
    let complaint = run(&format!("{option} '?'")).stderr;
    words(
        complaint
            .split(['[', ']'])
            .find_map(|s| s.strip_prefix("possible values"))
            .unwrap(),
    )
    .collect()
}

#[test]
fn the_manual_has_exactly_the_programs_flags() {
    assert_eq!(flags(tags("", "OPTIONS")), clap_flags(""));
    let shared = &clap_flags("lint") & &clap_flags("gpus");
    for command in COMMANDS {
        let (documented, real) = (flags(tags(command, "OPTIONS")), clap_flags(command));
        assert!(documented.is_subset(&real), "{command}");
        assert_eq!(&documented - &shared, &real - &shared, "{command}");
    }
    assert!(shared.is_subset(&clap_flags("")));
}

#[test]
fn the_manual_has_exactly_the_programs_formats() {
    assert_eq!(
        words(&tags("", "FORMATS").join(" ")).collect::<Names>(),
        clap_values("--format")
    );
    for command in COMMANDS {
        let tags = tags(command, "OPTIONS");
        let documented = tags
            .iter()
            .find_map(|tag| tag.split_once("--format"))
            .unwrap()
            .1;
        assert_eq!(
            words(documented).collect::<Names>(),
            clap_values(&format!("{command} --format"))
        );
    }
}

#[test]
fn the_manual_has_exactly_the_programs_lint_codes() {
    let tags = tags("lint", "CODES");
    let codes = tags
        .iter()
        .filter_map(|tag| words(tag).next())
        .filter(|w| !w.starts_with('-'));
    assert_eq!(codes.collect::<Names>(), clap_values("lint --allow"));
}

/// Returns a sandbox with the GPUs and files that the examples of every page may use.
fn example_machine() -> Sandbox {
    let machine = machine(&[110000], H100);
    machine.write("libmixed.so", sample("mixed.so"));
    machine.write(".venv/lib/libmixed.so", sample("mixed.so"));
    machine.write("kernels.whl", zip(&[("k.hsaco", sample("bare.hsaco"))]));
    let binary = |name: &str, source: &str| {
        format!(
            "Package: {name}\nSource: {source}\nVersion: 6.4-1\nArchitecture: amd64\n\
             X-Rocm-Gpu-Architecture: {SID}\nX-Rocm-Gpu-Options: none\n\n"
        )
    };
    let source = |name: &str, depends: &str| {
        format!(
            "Package: {name}\nBinary: a\nVersion: 6.4-1\nArchitecture: any\n\
             Build-Depends: hipcc, {depends}\n\n"
        )
    };
    let packages = [
        binary("librocrand1", "rocrand"),
        binary("libhiprand1", "hiprand"),
        "Package: pkg-rocm-tools\nVersion: 0.9.9\nArchitecture: all\n\n".to_owned(),
    ];
    let sources = [
        source("rocrand", "dh-sequence-rocm"),
        source("hiprand", "dh-sequence-rocm, librocrand1"),
        source("rccl", "cmake"),
    ];
    machine
        .write("Packages", packages.concat())
        .write("Sources", sources.concat());
    machine.write("debian/control", "Source: a\nBuild-Depends: b\n");
    let library = "Architecture: all\nX-Rocm-Gpu-Architecture: gfx908 gfx11-generic";
    machine.write("status", installed("b", library));
    machine
}

/// Runs the `$ ` lines of `blocks` in one shell. Each command must print the lines that come after it, on
/// standard output or standard error. Returns the number of commands.
///
/// If tests/fixtures/manual has a script with the name of the page, that script first makes the files
/// that the page's examples use. The script finds the other fixtures in `$FIXTURES`.
fn run_examples<'a>(page: &str, blocks: impl Iterator<Item = &'a str>) -> usize {
    let (machine, fixtures) = (example_machine(), repository("tests/fixtures"));
    let setup = fixtures.join("manual").join(page);
    if setup.exists() {
        let (fixtures, setup) = (fixtures.display(), setup.display());
        machine
            .sh(&format!("FIXTURES='{fixtures}' sh -e '{setup}'"))
            .gives(0, "");
    }
    let mut script =
        String::from("exec 2>&1; export DPKG_ADMINDIR=\"$PWD\" DEB_BUILD_ARCH=amd64\n");
    let (mut shown, mut count) = (Vec::new(), 0);
    for example in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
        let mut lines = example.lines();
        script += &format!("{}\n", lines.next().unwrap());
        shown.extend(lines);
        count += 1;
    }
    let printed = machine.sh(&script).stdout;
    assert_eq!(Vec::from_iter(printed.lines()), shown, "{page}\n{printed}");
    count
}

#[test]
fn the_manuals_examples_print_what_they_show() {
    let mut count = 0;
    for entry in repository("man").read_dir().unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let text = page(&name)
            .replace(r"\&", "")
            .replace(r"\(aq", "'")
            .replace(r"\e", r"\");
        let blocks = text.split("\n.EX").skip(1);
        count += run_examples(
            &name,
            blocks.map(|rest| rest.split("\n.EE").next().unwrap()),
        );
    }
    assert!(count > 20, "{count}");
}

#[test]
fn the_readmes_examples_print_what_they_show() {
    let readme = std::fs::read_to_string(repository("README.md")).unwrap();
    let blocks = readme.split("```console").skip(1);
    let count = run_examples(
        "README.md",
        blocks.map(|rest| rest.split("\n```").next().unwrap()),
    );
    assert!(count >= 5, "{count}");
}

/// Returns the commands under "Examples:" in a help text.
fn help_examples(help: &str) -> Vec<&str> {
    let lines = help.split_once("Examples:\n").unwrap().1.lines();
    lines
        .take_while(|line| !line.is_empty())
        .filter(|line| !line.trim().starts_with('#'))
        .collect()
}

#[test]
fn the_help_of_each_subcommand_names_its_manual_page() {
    for command in COMMANDS {
        let name = format!("rocm-target-archs-{command}");
        assert!(repository(&format!("man/{name}.1")).exists(), "{name}");
        for flag in ["-h", "--help"] {
            run(&format!("{command} {flag}")).shows(&[&format!("{name}(1)")]);
        }
    }
}

#[test]
fn the_help_of_each_subcommand_has_examples_that_work() {
    let machine = example_machine();
    let library = [("./usr/lib/libfoo.so.1", sample("mixed.so"))];
    machine
        .changelog("sid")
        .write(
            "debian/control",
            "Source: a\n\nPackage: a\nArchitecture: any\n",
        )
        .write("debian/rules", "%:\n\tdh $@\n")
        .write("debian/tmp/libfoo.so.1", sample("mixed.so"))
        .write("libfoo1.deb", deb("Architecture: amd64", &library))
        .write("old.lst", "gfx900\n");
    for command in COMMANDS {
        let help = run(&format!("{command} --help")).stdout;
        let examples = help_examples(&help);
        assert!(examples.len() >= 2, "{help}");
        for example in examples {
            assert!(
                example.starts_with(&format!("  rocm-target-archs {command}")),
                "{example}"
            );
            // Exit status 1 is the answer "no". A wrong option or a missing file gives 2.
            let outcome = machine.sh(example);
            assert!(matches!(outcome.status, Some(0 | 1)), "{outcome:#?}");
        }
    }
}

#[test]
fn help_ends_with_three_examples_that_work() {
    let help = run("--help").stdout;
    let commands = help_examples(&help);
    assert_eq!(commands.len(), 3);
    for command in commands {
        assert_eq!(
            Sandbox::new()
                .changelog("sid")
                .sh(command)
                .shows(&["gfx1030"])
                .status,
            Some(0)
        );
    }
}
