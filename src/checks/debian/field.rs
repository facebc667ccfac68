//! Recognises the targets field and the options field in debian/control, by the rules with which dpkg
//! copies a field into a binary package.

use crate::debian::package::OPTIONS_FIELD;

/// True if the field `name` is meant as the targets field or as the options field.
pub fn is_ours(name: &str) -> bool {
    resembles_targets_field(name) || lands_as(name, OPTIONS_FIELD)
}

/// True if dpkg copies the field `name` of debian/control into the binary package as `field`.
pub fn lands_as(name: &str, field: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let (prefix, rest) = split_prefix(&name);
    prefix.contains('b') && rest.eq_ignore_ascii_case(field)
}

/// True if `name` is the name of the targets field, or a misspelling of that name.
pub fn resembles_targets_field(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace('_', "-");
    let stem = split_prefix(split_prefix(&name).1).1.replace('-', "");
    stem.starts_with("rocmgpuarch")
        || (16..=22).contains(&stem.len())
            && strsim::osa_distance(&stem, "rocmgpuarchitecture") <= 3
}

/// Splits off the `X[BCS]-` that tells dpkg where to copy a field (Policy 5.7).
fn split_prefix(name: &str) -> (&str, &str) {
    match name.split_once('-') {
        Some((prefix, rest))
            if prefix.starts_with('x') && prefix[1..].chars().all(|c| "bcs".contains(c)) =>
        {
            (prefix, rest)
        }
        _ => ("", name),
    }
}

/// Returns the substvars in a field's value that the build must set. dpkg defines the others itself.
pub fn substvars_in(value: &str) -> impl Iterator<Item = &str> {
    let starts = value.split("${").skip(1);
    let names = starts.filter_map(|rest| Some(rest.split_once('}')?.0));
    names.filter(|name| !matches!(*name, "" | "Space" | "Tab" | "Newline"))
}
