//! The manual pages, as data.

use std::path::Path;

pub fn page(name: &str) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("man").join(name);
    std::fs::read_to_string(path).unwrap().replace(r"\-", "-")
}

/// The lines that head the tagged paragraphs of a section of a subcommand's page, or of the main
/// page if `command` is empty.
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

pub fn words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
    words
        .filter(|word| !word.is_empty() && !word.starts_with('.'))
        .map(String::from)
}

/// The severity that the manual gives a lint code.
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
