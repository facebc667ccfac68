//! What the checks ask of control files.

use std::fmt;

use crate::debian::Control;
use crate::debian::control::{Field, Stanza};
use crate::debian::package::Package;
use crate::debian::relation::{Relation, Restriction};
use crate::diagnostic::join;

impl Control {
    /// The package that a .deb's control file describes.
    pub fn package(&self) -> Package {
        Package::new(&self.name.as_str().into(), self.head().line(), |name| {
            self.head().value(name)
        })
    }

    /// Those of every stanza.
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.stanzas.iter().flat_map(|stanza| &stanza.fields)
    }

    /// The stanzas of the binary packages.
    pub fn binaries(&self) -> &[Stanza] {
        &self.stanzas[1..]
    }
}

impl Stanza {
    /// Where it starts.
    pub fn line(&self) -> usize {
        self.fields[0].line
    }

    /// Empty if the field is absent, which is the same to dpkg.
    pub fn value(&self, name: &str) -> &str {
        self.get(name).map_or("", |field| &field.value)
    }
}

impl Relation {
    /// Its architecture list and build profiles, each after a space. Empty if it always applies.
    pub fn restrictions(&self) -> String {
        let mut text = String::new();
        if !self.architectures.is_empty() {
            text += &format!(" [{}]", join(&self.architectures, " "));
        }
        for group in &self.profiles {
            text += &format!(" <{}>", join(group, " "));
        }
        text
    }
}

impl fmt::Display for Restriction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", if self.negated { "!" } else { "" }, self.name)
    }
}
