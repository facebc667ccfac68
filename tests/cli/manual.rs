//! The manual pages and `--help`, held against the program.

use std::collections::BTreeSet;

use crate::support::fixtures::{installed, sample};
use crate::gpus::{H100, machine};
use crate::support::sandbox::{Sandbox, repository, run};

type Names = BTreeSet<String>;

fn page(name: &str) -> String {
    let roff = std::fs::read_to_string(repository("man").join(name)).unwrap();
    roff.replace(r"\-", "-")
}

/// The lines that head the tagged paragraphs of a section of the main page.
fn tags(section: &str) -> Vec<String> {
    let page = page("rocm-target-archs.1");
    let text = page
        .split("\n.SH ")
        .find(|text| text.starts_with(section))
        .unwrap();
    text.split("\n.TP\n")
        .skip(1)
        .map(|rest| rest.lines().next().unwrap().to_owned())
        .collect()
}

fn words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
    words
        .filter(|word| !word.is_empty() && !word.starts_with('.'))
        .map(String::from)
}

fn flags(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Names {
    let words = lines
        .into_iter()
        .flat_map(|line| words(line.as_ref()).collect::<Vec<_>>());
    words.filter(|word| word.starts_with("--")).collect()
}

fn clap_flags(command: &str) -> Names {
    let help = run(&format!("{command} --help")).stdout;
    let lines = help
        .lines()
        .map(str::trim_start)
        .filter(|line| line.starts_with('-'));
    flags(lines.map(|line| line.split("  ").next().unwrap()))
}

/// The values that clap offers when it refuses one.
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
    assert_eq!(flags(tags("OPTIONS")), clap_flags(""));
    let shared = &clap_flags("lint") & &clap_flags("gpus");
    for command in ["lint", "inspect", "gpus"] {
        let (documented, real) = (flags(tags(&command.to_uppercase())), clap_flags(command));
        assert!(documented.is_subset(&real), "{command}");
        assert_eq!(&documented - &shared, &real - &shared, "{command}");
    }
    assert!(shared.is_subset(&clap_flags("")));
}

#[test]
fn the_manual_has_exactly_the_programs_formats() {
    assert_eq!(
        words(&tags("FORMATS").join(" ")).collect::<Names>(),
        clap_values("--format")
    );
    for command in ["lint", "inspect", "gpus"] {
        let tags = tags(&command.to_uppercase());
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
    let tags = tags("LINT");
    let codes = tags
        .iter()
        .filter_map(|tag| words(tag).next())
        .filter(|w| !w.starts_with('-'));
    assert_eq!(codes.collect::<Names>(), clap_values("lint --allow"));
}

/// The severity that the manual gives a lint code.
pub fn severity(code: &str) -> String {
    let tags = tags("LINT");
    words(tags.iter().find_map(|tag| tag.split_once(code)).unwrap().1).collect()
}

/// The machine that the manual's examples speak of.
fn example_machine() -> Sandbox {
    let machine = machine(&[110000], H100);
    machine.write("libmixed.so", sample("mixed.so"));
    machine.write("debian/control", "Source: a\nBuild-Depends: b\n");
    let library = "Architecture: all\nX-Rocm-Gpu-Architecture: gfx908 gfx11-generic";
    machine.write("status", installed("b", library));
    machine
}

/// A page's `$ ` lines are typed into one shell, and must print the lines that follow them.
#[test]
fn the_manuals_examples_print_what_they_show() {
    for name in ["rocm-target-archs.1", "rocm-target-lst.5"] {
        let page = page(name);
        let blocks = page
            .split("\n.EX")
            .skip(1)
            .map(|rest| rest.split("\n.EE").next().unwrap());
        let (mut script, mut shown) =
            (String::from("set -e; export DPKG_ADMINDIR=.\n"), Vec::new());
        for example in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
            let mut lines = example.lines();
            script += &format!("{}\n", lines.next().unwrap());
            shown.extend(lines);
        }
        assert!(!shown.is_empty());
        example_machine().sh(&script).gives(0, &shown.join("\n"));
    }
}

#[test]
fn help_ends_with_three_examples_that_work() {
    let help = run("--help").stdout;
    let examples = help.split_once("Examples:\n").unwrap().1.lines();
    let commands: Vec<&str> = examples
        .filter(|line| !line.trim().starts_with('#'))
        .collect();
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

#[test]
fn the_manuals_rules_file_configures_a_build() {
    let page = page("rocm-target-archs.1");
    let rules = page
        .split("\n.E")
        .find_map(|block| block.strip_prefix("X\ninclude /usr/share/rocm-target-archs/"))
        .unwrap();
    let machine = example_machine();
    machine
        .write("Makefile", format!("include {rules}\n"))
        .changelog("bookworm");
    machine.write(
        "rocm-target-archs.mk",
        std::fs::read(repository("data/rocm-target-archs.mk")).unwrap(),
    );
    machine
        .program("dh", "")
        .program("dh_auto_configure", "echo \"$2\"");
    machine
        .sh("DPKG_ADMINDIR=. make -s override_dh_auto_configure")
        .prints("-DGPU_TARGETS=gfx908");
}
