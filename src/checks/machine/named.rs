//! The GPUs that `--gpu` names, by their targets or by the names in data/cards.tsv.

use indexmap::IndexSet;

use crate::diagnostic::{Error, Result, join, quote};
use crate::machine::Card;
use crate::machine::card::RuntimeSettings;
use crate::targets::list::ListError;
use crate::targets::suggest::product;
use crate::targets::{Target, TargetList, Vendor};

/// No hardware is asked, but the runtimes' settings hold for them.
pub fn named_cards(text: &str, settings: &RuntimeSettings) -> Result<Vec<Card>> {
    let fail = |problem: String| Error::at("--gpu", problem);
    let mut named = IndexSet::new();
    for item in text.split(',').map(str::trim) {
        match TargetList::parse_field(item) {
            Ok(targets) => named.extend(targets.iter().map(|target| (target.clone(), None))),
            Err(error) => {
                let (target, name) = by_name(item, error).map_err(fail)?;
                named.insert((target, Some(name.to_owned())));
            }
        }
    }
    let mut cards = Vec::new();
    for (target, product) in named {
        if target.version().is_none() {
            return Err(fail(format!(
                "{target} is no single GPU; name a processor, such as gfx1100"
            )));
        }
        // sm_90a is code for the GPU sm_90.
        let hardware = match target.vendor() {
            Vendor::Nvidia => {
                Target::named(target.processor().trim_end_matches(['a', 'f']).to_owned())
            }
            Vendor::Amd => target,
        };
        cards.extend(
            Card::new(Some(hardware), None, settings)?.map(|card| Card { product, ..card }),
        );
    }
    if cards.is_empty() {
        return Err(fail(
            "name at least one GPU, such as gfx1100 or sm_90".to_owned(),
        ));
    }
    Ok(cards)
}

/// Each card's target and name.
fn known_cards() -> impl Iterator<Item = (&'static str, &'static str)> {
    let rows = include_str!("../../../data/cards.tsv")
        .lines()
        .filter_map(|line| line.split_once('\t'));
    rows.flat_map(|(target, names)| names.split(", ").map(move |name| (target, name)))
}

/// The words that drivers and shops put around a card's name.
const NOISE: [&str; 10] = [
    "amd", "radeon", "instinct", "(tm)", "graphics", "series", "vf", "hf", "mxgpu", "oem",
];

/// What tells a card from the others. Of "MI60 / MI50" that is the first name.
fn simplified(name: &str) -> String {
    let name = name.split('/').next().unwrap_or(name).to_ascii_lowercase();
    let is_size = |word: &&str| {
        word.strip_suffix("gb")
            .is_some_and(|size| size.parse::<u16>().is_ok())
    };
    let name = join(name.split_whitespace().filter(|word| !is_size(word)), "");
    NOISE
        .iter()
        .fold(name.replace('™', ""), |name, word| name.replace(word, ""))
}

/// `error` is why `text` is no target.
fn by_name(text: &str, error: ListError) -> std::result::Result<(Target, &'static str), String> {
    let wanted = simplified(text);
    // People leave out RX and Pro. But a driver's "Radeon 7800M Series" is ten years older than the RX.
    let may_be_short = !text.to_ascii_lowercase().contains("series");
    let with_prefix = |prefixes: &[&str]| {
        let is_it = |name: &str| {
            simplified(name)
                .strip_suffix(&wanted)
                .is_some_and(|it| prefixes.contains(&it))
        };
        Vec::from_iter(known_cards().filter(|(_, name)| is_it(name)))
    };
    let mut found = with_prefix(&[""]);
    if found.is_empty() && may_be_short {
        found = with_prefix(&["rx", "pro", "aipro"]);
    }
    let text = quote(text);
    match (&found[..], product(&text)) {
        ([(target, name)], _) => Ok((Target::named(*target), name)),
        ([_, _, ..], _) => {
            let targets = join(found.iter().map(|(target, _)| target), " or ");
            Err(format!(
                "{text} may be {targets}; give the target that rocminfo prints"
            ))
        }
        ([], Some(row)) if row.name.starts_with("sm_") => Err(format!(
            "only AMD's cards are known by name; for {text}, write {}",
            row.name
        )),
        _ if ["gf", "gx", "sm", "compute"]
            .iter()
            .any(|start| wanted.starts_with(start))
            || wanted.len() > 64 =>
        {
            Err(error.to_string())
        }
        _ => {
            let mut cards = Vec::from_iter(known_cards());
            let distance = |name| strsim::osa_distance(&simplified(name), &wanted);
            cards.sort_by_cached_key(|(_, name)| distance(name));
            if distance(cards[0].1) > 3 {
                return Err(format!(
                    "{text} is not a known card; give the target that rocminfo prints"
                ));
            }
            // Names that are alike may be generations apart.
            let nearest = join(
                cards[..3]
                    .iter()
                    .map(|(target, name)| format!("{name} ({target})")),
                ", ",
            );
            Err(format!(
                "{text} is not a known card, and the nearest are {nearest}; \
                 if yours is none of them, give the target that rocminfo prints"
            ))
        }
    }
}
