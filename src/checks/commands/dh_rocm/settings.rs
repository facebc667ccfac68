//! What dh_rocm's command line and environment say about the list.

use super::packaging::read_rules;
use crate::checks::verify::replaces_suites_list;
use crate::diagnostic::{Error, Result};
use crate::environment::{Variables, parse_fragment_call};
use crate::query::fragment_call::{CALL, OPTIONS, parse_options};
use crate::query::list_source::PRESET;
use crate::query::options::parse_words;
use crate::query::{FragmentCall, LIST_FILE, Options};

pub struct Settings {
    /// The make fragment's call. Without the fragment, this is a call with the same effect.
    pub call: FragmentCall,
    pub variables: Variables,
    /// True if the fragment, some options or ROCM_TARGET_LST chose a list.
    pub name_a_list: bool,
}

impl Settings {
    /// `options` are what follows `--` on dh_rocm's command line.
    pub fn read(options: &[String]) -> Result<Self> {
        let variables = Variables::default();
        let mut call = match (variables.text(CALL), variables.text(OPTIONS)) {
            (Some(text), _) => parse_fragment_call(&text)?,
            (None, Some(options)) => without_fragment(&options)?,
            (None, None) => FragmentCall::default(),
        };
        if !options.is_empty() {
            call = with_options(call, options)?;
        }
        let is_set = |name: &&str| variables.get(name).is_some();
        Ok(Self {
            name_a_list: !options.is_empty() || [CALL, OPTIONS, LIST_FILE].iter().any(is_set),
            variables: Variables::of_fragment_call(&call),
            call,
        })
    }
}

/// Replaces the options of a call with those from dh_rocm's command line. These narrow even a list that
/// ROCM_TARGET_ARCHS presets.
fn with_options(mut call: FragmentCall, words: &[String]) -> Result<FragmentCall> {
    let mut options: Options =
        parse_words(words).map_err(|problem| Error::at("dh_rocm", problem))?;
    let mut own_options = shell_words::join(words);
    if let Some(preset) = call.preset()
        && !replaces_suites_list(&options)
    {
        if call.is_set_by_rules(PRESET) {
            own_options += &format!(" --targets {}", shell_words::quote(&preset));
        }
        options.targets = Some(preset);
    }
    call.variables.remove(PRESET);
    Ok(FragmentCall {
        options,
        own_options,
        ..call
    })
}

/// Without the fragment, the options are in the environment. They count as the package's own unless
/// debian/rules never uses the variable, in which case they must come from outside the build.
fn without_fragment(options: &str) -> Result<FragmentCall> {
    let are_own =
        read_rules().is_none_or(|rules| rules.sets(OPTIONS) || rules.mentions.has(OPTIONS));
    Ok(FragmentCall {
        options: parse_options(options)?,
        own_options: if are_own { options } else { "" }.to_owned(),
        ..FragmentCall::default()
    })
}
