//! Suggests what the user probably meant by a name that is not a target.
//!
//! People paste a suggestion without a second look, so a suggestion must never be for another GPU
//! than the one that they meant.

use super::table::{self, PROCESSORS, Processor};
use crate::diagnostic::join;

/// Returns advice if `name` is a mistake of a known kind. `name` must be in lower case.
pub fn remedy(name: &str) -> Option<String> {
    pasted(name)
        .or_else(|| bare_number(name))
        .or_else(|| group(name))
        .or_else(|| Some(format!("did you mean {}?", product(name)?.name)))
        .or_else(|| misspelt(name, PROCESSORS.iter().flat_map(Processor::names)))
}

/// Returns the processor of a product in the table, such as `mi300` or `RX 7900 XTX`.
pub fn product(name: &str) -> Option<&'static Processor> {
    // Each run of letters or of digits is a word, so that MI300 matches MI300X, but MI25 does not
    // match MI250.
    fn words(text: &str) -> Vec<Vec<u8>> {
        let text = text.to_ascii_lowercase().into_bytes();
        let runs = text.chunk_by(|a, b| {
            (a.is_ascii_digit(), a.is_ascii_alphabetic())
                == (b.is_ascii_digit(), b.is_ascii_alphabetic())
        });
        runs.filter(|run| run[0].is_ascii_alphanumeric())
            .map(Vec::from)
            .collect()
    }
    let mut wanted = words(name);
    wanted.retain(|word| {
        !["amd", "nvidia", "geforce", "radeon", "instinct"]
            .map(str::as_bytes)
            .contains(&&word[..])
    });
    if wanted.len() < 2 || !name.contains(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let is_wanted = |product: &str| {
        words(product)
            .windows(wanted.len())
            .any(|part| part == wanted)
    };
    PROCESSORS
        .iter()
        .find(|row| row.cell("products").split(", ").any(is_wanted))
}

/// Returns advice for a target that was pasted with the text around it, from a command line, JSON
/// or a web page.
fn pasted(name: &str) -> Option<String> {
    let is_invisible = |c: &char| matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}');
    if let Some(c) = name.chars().find(is_invisible) {
        let code = u32::from(c);
        return Some(format!("remove the invisible character U+{code:04X}"));
    }
    if name.contains('=') {
        return Some("remove the option or variable, up to and including the '='".to_owned());
    }
    if name.contains(['[', ']', '"', '\'', '“', '”', '‘', '’']) {
        return Some("remove the quotes and brackets".to_owned());
    }
    let triple = &name[..name.find("-gfx")? + 1];
    triple
        .contains("-amd-")
        .then(|| format!("remove the prefix '{triple}'"))
}

/// Returns advice for the number of a GPU in another tool's spelling, such as `1030`, `8.6`,
/// `86-real` or `compute_86`.
fn bare_number(name: &str) -> Option<String> {
    let number = ["compute_", "sm_", "sm"]
        .iter()
        .find_map(|prefix| name.strip_prefix(prefix))
        .unwrap_or(name);
    let number = ["-real", "-virtual", "+ptx"]
        .iter()
        .find_map(|suffix| number.strip_suffix(suffix))
        .unwrap_or(number);
    let nvidia = format!("sm_{}", number.replacen('.', "", 1));
    let known: Vec<String> = [format!("gfx{name}"), nvidia]
        .into_iter()
        .filter(|candidate| table::find(candidate).is_some())
        .collect();
    (!known.is_empty()).then(|| format!("did you mean {}?", known.join(" or ")))
}

/// Returns advice for a name that stands for several processors, such as `gfx94x` or `gfx12`.
fn group(name: &str) -> Option<String> {
    let stem = name.split(['x', '*', '?']).nth(1)?;
    let stem = Some(stem).filter(|stem| name.starts_with("gfx") && !stem.is_empty())?;
    let mut members = PROCESSORS
        .iter()
        .map(|row| row.name)
        .filter(|member| member.starts_with(&format!("gfx{stem}")) && !member.contains('-'));
    let first = members.next()?;
    let last = members.next_back().unwrap_or(first);
    Some(format!(
        "write out each processor, or select the range {first}..{last} with --only or --exclude"
    ))
}

/// Suggests the candidates that differ from `name` by one or two letters, and by no digit.
pub fn misspelt<'a>(name: &str, candidates: impl Iterator<Item = &'a str>) -> Option<String> {
    // From its first digit on, a name says which GPU it is: gfx90a, gfx90c, sm_90a.
    fn number(name: &str) -> &str {
        let from_digit = name.trim_start_matches(|c: char| !c.is_ascii_digit());
        from_digit.split("-g").next().unwrap_or_default()
    }
    let close: Vec<(usize, &str)> = candidates
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= 2)
        .filter(|candidate| number(candidate) == number(name))
        .map(|candidate| (strsim::osa_distance(name, candidate), candidate))
        .filter(|(distance, _)| *distance <= 2)
        .collect();
    let (least, _) = close.iter().min()?;
    let nearest: indexmap::IndexSet<&str> = close
        .iter()
        .filter(|(distance, _)| distance == least)
        .map(|(_, candidate)| *candidate)
        .collect();
    Some(format!("did you mean {}?", join(nearest, " or ")))
}
