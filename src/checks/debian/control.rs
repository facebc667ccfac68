//! Functions on control files that only the checks need.

use crate::debian::Control;
use crate::debian::control::Stanza;
use crate::debian::package::Package;
use crate::debian::relation::{Relation, Restriction};
use crate::diagnostic::join;

/// Returns the package that a binary package's control file describes.
pub fn package_of(control: &Control) -> Package {
    let (file, head) = (control.name.as_str().into(), control.head());
    Package::new(&file, head.fields[0].line, |name| head.value(name))
}

/// Returns the stanzas of the binary packages in a debian/control.
pub fn binaries(control: &Control) -> &[Stanza] {
    &control.stanzas[1..]
}

/// Returns a relation's architecture list and build profiles, as in ` [amd64] <!nocheck>`. The text is
/// empty if the relation always applies.
pub fn restrictions(relation: &Relation) -> String {
    let term = |it: &Restriction| format!("{}{}", if it.negated { "!" } else { "" }, it.name);
    let mut text = String::new();
    if !relation.architectures.is_empty() {
        text += &format!(" [{}]", join(relation.architectures.iter().map(term), " "));
    }
    for group in &relation.profiles {
        text += &format!(" <{}>", join(group.iter().map(term), " "));
    }
    text
}
