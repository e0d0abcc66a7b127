//! One part of a campaign that is split over machines.

use std::fmt;
use std::str::FromStr;

use gcnsim_api::error::Error;
use serde::{Deserialize, Serialize};

/// The cases whose number leaves the same remainder as `index` when divided by `of`.
///
/// Schedulers count from 0 or from 1, so `0/N` is taken as another spelling of `N/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    /// From 1.
    pub index: u32,
    pub of: u32,
}

impl Shard {
    /// The number, in the whole campaign, of this shard's `nth` case.
    pub fn case(self, nth: u64) -> u64 {
        nth * u64::from(self.of) + u64::from(self.index % self.of)
    }

    /// Adds the shards of the report with this name to those of the others.
    pub(crate) fn join(known: &mut Vec<Shard>, name: &str, added: &[Shard]) -> Result<(), Error> {
        if let Some(shard) = added.iter().find(|shard| known.iter().any(|it| it == *shard || it.of != shard.of)) {
            let fault = if known.contains(shard) { "repeats" } else { "is split in another way, with" };
            return Err(Error::new(format!("{name} {fault} shard {shard}")));
        }
        known.extend(added);
        Ok(())
    }

    /// Puts them in order, and refuses a gap.
    pub(crate) fn check_whole(shards: &mut [Shard]) -> Result<(), Error> {
        shards.sort_by_key(|shard| shard.index);
        let total = shards.first().map_or(1, |shard| shard.of);
        let missing = (1..=total).map(|index| Shard { index, of: total }).find(|shard| !shards.contains(shard));
        missing.map_or(Ok(()), |shard| Err(Error::new(format!("the report of shard {shard} is missing"))))
    }

    /// How many of a campaign's first `cases` are this shard's.
    pub fn share_of(self, cases: u64) -> u64 {
        cases.saturating_sub(self.case(0)).div_ceil(self.of.into())
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once('/').map(|(index, of)| (index.parse(), of.parse())) {
            Some((Ok(index), Ok(of))) if of > 0 && index <= of => {
                Ok(Shard { index: if index == 0 { of } else { index }, of })
            }
            _ => Err("a shard is I/N, where I runs from 1 to N, or from 0 to N-1".into()),
        }
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> String {
        shard.to_string()
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.of)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_counted_from_zero_or_one_split_the_cases_exactly() {
        for (cases, of, first) in [(10, 3, 0), (10, 3, 1), (2, 5, 1), (7, 1, 0), (0, 2, 0)] {
            let shards = (first..first + of).map(|index| format!("{index}/{of}").parse::<Shard>().unwrap());
            let mut all: Vec<_> = shards.flat_map(|it| (0..it.share_of(cases)).map(move |nth| it.case(nth))).collect();
            all.sort_unstable();
            assert_eq!(all, Vec::from_iter(0..cases));
        }
    }
}
