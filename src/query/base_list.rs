//! A list, read from wherever it is kept.

use crate::diagnostic::{Error, Notes, Place, Result, some_of};
use crate::input::{Input, MIB};
use crate::machine::Card;
use crate::targets::TargetList;

#[derive(Clone, Debug)]
pub struct BaseList {
    /// The flag, variable or distribution that gave it, in full.
    pub origin: String,
    /// What a sentence calls it, such as "sid's list".
    pub title: String,
    pub targets: TargetList,
}

#[derive(Clone, Debug)]
pub struct ListFile {
    pub name: String,
    pub text: String,
}

impl ListFile {
    /// `chooser` is the flag, variable or distribution that led to the file.
    pub fn read(chooser: &str, input: &Input) -> Result<Self> {
        let remedy = format!("{chooser} must name a file with one target a line");
        let text = input.read_text(MIB);
        Ok(Self {
            name: input.to_string(),
            text: text.map_err(|e| Error::Invalid(format!("{e}; {remedy}")))?,
        })
    }

    pub fn parse(&self, chooser: &str) -> Result<BaseList> {
        let (name, targets) = (&self.name, TargetList::parse(&self.text));
        Ok(BaseList {
            origin: format!("{chooser} in {name}"),
            title: format!("the list in {name}"),
            targets: targets.map_err(|e| Error::at(Place::new(name, e.line()), e))?,
        })
    }
}

impl BaseList {
    pub fn from_text(origin: &str, text: &str) -> Result<Self> {
        let targets = TargetList::parse(text).map_err(|e| Error::at(origin, e))?;
        Ok(Self::new(origin, targets))
    }

    pub fn from_file(chooser: &str, input: &Input) -> Result<Self> {
        ListFile::read(chooser, input)?.parse(chooser)
    }

    /// All of `cards`, or the one with this number.
    pub fn from_cards(cards: &[Card], number: Option<usize>, notes: &mut Notes) -> Result<Self> {
        let (origin, chosen) = match number {
            None => ("--native".to_owned(), Some(cards)),
            Some(number) => (format!("--native={number}"), cards.get(number..=number)),
        };
        let Some(chosen) = chosen else {
            let all = cards
                .iter()
                .enumerate()
                .map(|(number, card)| format!("{number}: {card}"));
            let (number, all) = (number.unwrap_or_default(), some_of(&Vec::from_iter(all)));
            let problem = format!("{origin}: no GPU {number}; choose from {all}");
            return Err(Error::Negative(problem));
        };
        for warning in chosen.iter().filter_map(Card::warning) {
            notes.warn(warning);
        }
        let targets = chosen.iter().map(|card| card.target.clone());
        Ok(Self::new(&origin, targets.collect()))
    }

    fn new(origin: &str, targets: TargetList) -> Self {
        let title = format!("the list from {origin}");
        Self {
            origin: origin.to_owned(),
            title,
            targets,
        }
    }
}
