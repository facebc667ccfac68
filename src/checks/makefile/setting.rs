//! The places in a command where targets are set, and what is put there.

use std::ops::Range;

use super::text::{Char, Origin, as_target, follows_list, has, known, string, strip_prefix};
use crate::query::FIXED;
use crate::targets::list::is_separator;
use crate::targets::{Target, TargetList, Vendor};

/// Words in the name of a variable that holds targets to be left out.
const LEFT_OUT: [&str; 4] = ["STRIP", "EXCLUDE", "SKIP", "DISABLE"];

/// What takes the targets.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Sink {
    /// `-DGPU_TARGETS=` and the other two.
    Cmake(&'static str),
    /// One of those names as a variable of the environment or of a sub-make.
    Environment(&'static str),
    /// `--offload-arch=`, or its old name.
    OffloadArch,
    /// A substvar of the architecture field.
    Substvar(String),
    /// Any other `-D` option, if it is given targets.
    Definition(String),
    /// Any other option or variable in a command, likewise.
    Other(String),
    /// A variable of the rules, if it is given targets.
    Variable(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Setting {
    pub sink: Sink,
    pub at: usize,
    /// Where its word starts, and where the character that ends it is.
    pub(super) word: Range<usize>,
    pub literals: Vec<Literal>,
    /// The items that start like a target, and are none.
    pub misspelt: Vec<String>,
    /// Whether any of the value comes from the central list.
    pub follows_list: bool,
    pub unpinned: Option<Unpinned>,
    /// Each text that stands between two of its targets.
    pub separators: Vec<String>,
}

/// A target that is written in the rules.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Literal {
    pub target: Target,
    pub range: Range<usize>,
}

/// A value that leaves the targets to the build machine or the compiler.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Unpinned {
    /// `native`, `all`, `OFF` or nothing.
    Word(String),
    Probed,
}

impl Setting {
    /// `None` if nothing shows that a sink of no known name is meant for targets.
    pub(super) fn new(sink: Sink, at: usize, value: &[Char]) -> Option<Self> {
        let items = || {
            value
                .split(|ch| is_separator(ch.c) || "\"'\\".contains(ch.c))
                .filter(|item| !item.is_empty())
        };
        let literals: Vec<Literal> = items().filter_map(Literal::new).collect();
        let is_loose =
            |item: String| ["native", "all", "off"].contains(&item.to_ascii_lowercase().as_str());
        let is_misspelt =
            |item: &String| item.starts_with("gfx") && item.parse::<Target>().is_err();
        let is_probed = has(value, Origin::Probed);

        if let Sink::Definition(name) | Sink::Other(name) | Sink::Variable(name) = &sink {
            let is_amd = |item: &[Char]| {
                let is_named = strip_prefix(item, "gfx")
                    .or(strip_prefix(item, "amdgcn"))
                    .is_some();
                is_named && as_target(item).is_some_and(|target| target.vendor() == Vendor::Amd)
            };
            let is_passed_list = !matches!(sink, Sink::Variable(_)) && follows_list(value);
            let is_list = !literals.is_empty() && items().all(is_amd) || is_passed_list;
            let name = name.to_ascii_uppercase();
            let is_for_targets = name.contains("ARCH") || name.contains("TARGET");
            if leaves_out(&name) || !(is_list || is_probed && is_for_targets) {
                return None;
            }
        }

        let unpinned = if is_probed {
            Some(Unpinned::Probed)
        } else {
            let is_word = items().next().is_none() || items().filter_map(known).any(is_loose);
            is_word.then(|| Unpinned::Word(string(value)))
        };
        let runs: Vec<&[Char]> = value
            .chunk_by(|a, b| is_separator(a.c) == is_separator(b.c))
            .collect();
        let between = runs
            .windows(3)
            .filter(|run| as_target(run[0]).and(as_target(run[2])).is_some());
        let mut separators: Vec<String> = between.map(|run| string(run[1])).collect();
        separators.dedup();
        Some(Self {
            sink,
            at,
            word: at..at,
            literals,
            misspelt: items()
                .filter(|item| !follows_list(item))
                .filter_map(known)
                .filter(is_misspelt)
                .collect(),
            follows_list: follows_list(value),
            unpinned,
            separators,
        })
    }

    /// For a flag that has AMD targets among other text, as `-DKokkos_ARCH_AMD_GFX942=ON` has.
    pub(super) fn within(sink: Sink, at: usize, flag: &[Char]) -> Option<Self> {
        let parts = flag.split(|ch| !ch.c.is_ascii_alphanumeric() && ch.c != '-');
        let named =
            parts.filter(|part| part.len() > 3 && string(&part[..3]).eq_ignore_ascii_case("gfx"));
        let literals: Vec<Literal> = named.filter_map(Literal::new).collect();
        (!literals.is_empty()).then_some(Self {
            sink,
            at,
            word: at..at,
            literals,
            misspelt: Vec::new(),
            follows_list: false,
            unpinned: None,
            separators: Vec::new(),
        })
    }

    /// Whether it sets `ROCM_TARGET_ARCH_FIXED`.
    pub fn is_fixed(&self) -> bool {
        matches!(&self.sink, Sink::Variable(name) | Sink::Other(name) if name == FIXED)
    }

    pub fn literal_list(&self) -> TargetList {
        self.literals
            .iter()
            .map(|literal| literal.target.clone())
            .collect()
    }

    /// Takes in the next of several `--offload-arch` flags.
    pub(super) fn absorb(&mut self, next: Self) {
        self.literals.extend(next.literals);
        self.misspelt.extend(next.misspelt);
        self.follows_list |= next.follows_list;
        self.unpinned = self.unpinned.take().or(next.unpinned);
        self.separators.extend(next.separators);
    }
}

impl Literal {
    fn new(item: &[Char]) -> Option<Self> {
        let target = as_target(item).filter(|_| !follows_list(item))?;
        Some(Self {
            target,
            range: item.first()?.offset()..item.last()?.offset() + 1,
        })
    }
}

pub fn leaves_out(variable: &str) -> bool {
    LEFT_OUT
        .iter()
        .any(|word| variable.to_ascii_uppercase().contains(word))
}
