//! A parsed value that remembers its spelling, so that a launch file can be written out again.

use std::str::FromStr;

use gcnsim_isa::Diagnostic;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::{Error, Result};

#[derive(Clone, Debug, PartialEq)]
pub struct Written<T> {
    pub text: String,
    pub value: T,
}

impl<T: FromStr<Err = Diagnostic>> FromStr for Written<T> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(Written { text: text.into(), value: text.parse()? })
    }
}

impl<'de, T: FromStr<Err = Diagnostic>> Deserialize<'de> for Written<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl<T> Serialize for Written<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text)
    }
}
