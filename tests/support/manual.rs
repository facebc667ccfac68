//! Parses the manual pages, so that tests can compare them with the program.

use std::path::Path;

/// Returns the roff source of a page, with plain hyphens.
pub fn page(name: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("man").join(name);
    std::fs::read_to_string(path).unwrap().replace(r"\-", "-")
}

/// Returns the line after each `.TP` in one section of a subcommand's page. An empty `command` means
/// rocm-target-archs(1).
pub fn tags(command: &str, section: &str) -> Vec<String> {
    let name = format!("rocm-target-archs-{command}");
    let page = page(&format!("{}.1", name.trim_end_matches('-')));
    let mut sections = page.split("\n.SH ");
    let text = sections.find(|text| text.starts_with(section)).unwrap();
    text.split("\n.TP\n")
        .skip(1)
        .map(|rest| rest.lines().next().unwrap().to_owned())
        .collect()
}

/// Splits roff source into words, and drops the names of macros.
pub fn words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
    words
        .filter(|word| !word.is_empty() && !word.starts_with('.'))
        .map(String::from)
}

/// Returns the severity that the manual gives a lint code.
pub fn severity(code: &str) -> String {
    let tags = tags("lint", "CODES");
    let heading = format!(".BR {code} ");
    words(
        tags.iter()
            .find_map(|tag| tag.strip_prefix(&heading))
            .unwrap(),
    )
    .collect()
}
