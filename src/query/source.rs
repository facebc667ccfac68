//! Where the list comes from. The first source that is set wins, and sources never merge.

use std::path::PathBuf;

use super::Distribution;
use crate::diagnostic::{Error, Notes, Result};
use crate::gpu::{Gpu, Machine};
use crate::input::{Input, MIB};
use crate::targets::TargetList;

/// In order of precedence.
#[derive(Clone, Debug)]
pub struct Sources {
    pub explicit: Option<Explicit>,
    /// `ROCM_TARGET_ARCH_FIXED`
    pub fixed: Option<String>,
    /// `ROCM_TARGET_LST`
    pub list_file: Option<PathBuf>,
    pub distribution: Distribution,
}

#[derive(Clone, Debug)]
pub enum Explicit {
    Targets(String),
    List(Input),
    /// All local GPUs, or the one with this index.
    Native(Machine, Option<usize>),
}

#[derive(Debug)]
pub struct Chosen {
    pub origin: String,
    pub targets: TargetList,
    pub file: Option<ListFile>,
}

#[derive(Debug)]
pub struct ListFile {
    pub name: String,
    pub text: String,
}

impl Sources {
    pub(super) fn choose(&self, notes: &mut Notes) -> Result<Chosen> {
        match (&self.explicit, &self.fixed, &self.list_file) {
            (Some(Explicit::Targets(text)), ..) => Chosen::from_text("--targets".into(), text),
            (Some(Explicit::List(input)), ..) => Chosen::from_file("--list", input),
            (Some(Explicit::Native(machine, index)), ..) => native(&machine.gpus(notes)?, *index),
            (None, Some(text), _) => Chosen::from_text("ROCM_TARGET_ARCH_FIXED".into(), text),
            (None, None, Some(path)) => {
                Chosen::from_file("ROCM_TARGET_LST", &path.as_path().into())
            }
            (None, None, None) => self.distribution.choose(notes),
        }
    }

    /// Whether the user named a list file, rather than a distribution or the targets.
    pub fn names_a_file(&self) -> bool {
        match &self.explicit {
            Some(explicit) => matches!(explicit, Explicit::List(_)),
            None => self.fixed.is_none() && self.list_file.is_some(),
        }
    }

    pub(super) fn is_fixed(&self) -> bool {
        self.explicit.is_none() && self.fixed.is_some()
    }
}

impl Chosen {
    pub fn from_text(origin: String, text: &str) -> Result<Self> {
        let targets = TargetList::parse(text).map_err(|e| Error::at(&origin, e))?;
        Ok(Self {
            origin,
            targets,
            file: None,
        })
    }

    /// `chooser` is the flag, variable or distribution that led to the file.
    pub fn from_file(chooser: &str, input: &Input) -> Result<Self> {
        let name = input.to_string();
        let text = input.read_text(MIB).map_err(|e| {
            Error::Invalid(format!(
                "{e}; {chooser} must name a file with one target a line"
            ))
        })?;
        let targets = TargetList::parse(&text).map_err(|e| match e.line() {
            Some(line) => Error::at(format!("{name}:{line}"), e),
            None => Error::at(&name, e),
        })?;
        Ok(Self {
            origin: format!("{chooser} in {name}"),
            targets,
            file: Some(ListFile { name, text }),
        })
    }
}

fn native(gpus: &[Gpu], index: Option<usize>) -> Result<Chosen> {
    let (origin, gpus) = match index {
        None => ("--native".to_owned(), gpus),
        Some(index) => {
            let gpu = gpus.get(index).ok_or_else(|| {
                Error::Negative(format!(
                    "--native={index}: no GPU {index}, the last is {}; 'rocm-target-archs gpus' lists them",
                    gpus.len() - 1
                ))
            })?;
            (format!("--native={index}"), std::slice::from_ref(gpu))
        }
    };
    Ok(Chosen {
        origin,
        targets: gpus.iter().map(Gpu::processor).collect(),
        file: None,
    })
}
