//! What dh_rocm reads in debian/control and debian/rules.

use std::path::Path;

use crate::checks::debian::hip::hip_dependencies;
use crate::checks::debian::names::is_documentation;
use crate::checks::debian::{binaries, field};
use crate::checks::lint::Overrides;
use crate::checks::lint::source::{CONTROL, RULES};
use crate::checks::rules::Rules;
use crate::debian::control::{ARCH_BUILD_FIELDS, Stanza};
use crate::debian::package::TARGETS_FIELD;
use crate::debian::relation::Dependency;
use crate::debian::{BuildContext, Control};
use crate::diagnostic::Result;
use crate::input::{MIB, read_bytes, with_same_offsets};

pub struct Packaging<'a> {
    control: Control,
    pub overrides: Overrides,
    context: &'a BuildContext,
}

/// The stanza of debian/control that gives a binary package the targets field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldStanza {
    Own,
    /// dpkg copies a field of the source's stanza into every binary package.
    Source,
}

impl<'a> Packaging<'a> {
    pub fn read(context: &'a BuildContext) -> Result<Self> {
        Ok(Self {
            control: Control::read_source(Path::new(CONTROL))?,
            overrides: Overrides::of_tree(Path::new(""))?,
            context,
        })
    }

    pub fn source_name(&self) -> &str {
        self.control.head().value("Source")
    }

    pub fn field_stanza(&self, package: &str) -> Option<FieldStanza> {
        let has_field = |stanza: &Stanza| {
            let mut fields = stanza.fields.iter();
            fields.any(|it| field::lands_as(&it.name, TARGETS_FIELD))
        };
        let mut stanzas = binaries(&self.control).iter();
        if stanzas.any(|it| it.value("Package") == package && has_field(it)) {
            Some(FieldStanza::Own)
        } else if has_field(self.control.head()) {
            Some(FieldStanza::Source)
        } else {
            None
        }
    }

    /// False if the source has HIP build dependencies, and none of them applies to this architecture and
    /// these build profiles.
    pub fn expects_gpu_code(&self) -> bool {
        // dpkg has accepted these fields, so a relation that we cannot parse is no reason to stop.
        let dependencies = self
            .control
            .dependencies(&ARCH_BUILD_FIELDS)
            .unwrap_or_default();
        let relations = dependencies.iter().flat_map(|it| &it.0);
        let for_hip = Vec::from_iter(hip_dependencies(relations));
        for_hip.is_empty() || for_hip.iter().any(|(_, it)| it.applies(self.context))
    }

    /// Returns a package that a build profile has turned off, and that may be the one with the GPU code.
    pub fn package_turned_off(&self) -> Option<&str> {
        let without_profiles = BuildContext {
            profiles: Vec::new(),
            ..self.context.clone()
        };
        let is_turned_off = |stanza: &&Stanza| {
            let name = stanza.value("Package");
            // Build-Profiles has the syntax of the restrictions on a relation.
            let relation = Dependency::parse(&format!("{name} {}", stanza.value("Build-Profiles")));
            !is_documentation(name)
                && relation.is_ok_and(|it| {
                    it.applied(&without_profiles).is_some() && it.applied(self.context).is_none()
                })
        };
        let stanza = binaries(&self.control).iter().find(is_turned_off)?;
        Some(stanza.value("Package"))
    }
}

/// Reads debian/rules as lint does. Returns `None` if the file cannot be read.
pub fn read_rules() -> Option<Rules> {
    let bytes = read_bytes(Path::new(RULES), MIB).ok()?;
    Some(Rules::read(RULES.to_owned(), with_same_offsets(&bytes)))
}
