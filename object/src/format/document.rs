//! Metadata documents. They are MessagePack in code objects from version 3 on, and YAML in version 2 and in assembly.

use gcnsim_isa::Result;
use rmpv::Value;
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

use crate::format::elf::{Note, damaged};

const MAX_DEPTH: usize = 32;

pub(crate) fn from_message_pack(note: Note) -> Result<Value> {
    // The decoder counts two levels for each map or array.
    rmpv::decode::read_value_with_max_depth(&mut { note.data }, 2 * MAX_DEPTH)
        .map_err(|error| damaged(note.file_offset, format!("its metadata is not MessagePack: {error}")))
}

/// What is wrong with a YAML text, and on which of its lines, from 1.
pub(crate) struct YamlError {
    pub line: usize,
    pub message: String,
}

pub(crate) fn from_yaml(text: &str) -> Result<Value, YamlError> {
    let mut parser = Parser::new_from_str(text);
    // The items so far of each open collection; a map's alternate between key and value.
    let mut open: Vec<Vec<Value>> = Vec::new();
    loop {
        let next = parser.next_token();
        let (event, marker) = next.map_err(|e| YamlError { line: e.marker().line(), message: e.info().into() })?;
        let refuse = |message: &str| Err(YamlError { line: marker.line(), message: message.into() });
        let value = match event {
            Event::StreamEnd => return Ok(Value::Nil),
            Event::Alias(_) => return refuse("aliases are not supported"),
            Event::SequenceStart(..) | Event::MappingStart(..) if open.len() + 1 >= MAX_DEPTH => {
                return refuse(&format!("nesting exceeds limit {MAX_DEPTH}"));
            }
            Event::SequenceStart(..) | Event::MappingStart(..) => {
                open.push(Vec::new());
                continue;
            }
            Event::SequenceEnd => Value::Array(open.pop().unwrap_or_default()),
            Event::MappingEnd => {
                let mut items = open.pop().unwrap_or_default().into_iter();
                Value::Map(std::iter::from_fn(|| Some((items.next()?, items.next()?))).collect())
            }
            Event::Scalar(text, style, _, tag) => {
                let is_name =
                    open.last().and_then(|items| items.last().filter(|_| items.len() % 2 == 1)).is_some_and(holds_name);
                let is_text = is_name || style != TScalarStyle::Plain || tag.is_some_and(|tag| tag.suffix == "str");
                if is_text { text.into() } else { plain_scalar(text) }
            }
            _ => continue,
        };
        match open.last_mut() {
            Some(items) => items.push(value),
            None => return Ok(value),
        }
    }
}

/// A kernel or an argument may be called `true`, or `0` as an IR value.
fn holds_name(key: &Value) -> bool {
    matches!(key.as_str(), Some(".name" | ".type_name" | "Name" | "TypeName"))
}

fn plain_scalar(text: String) -> Value {
    let hex = text.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok());
    let unsigned = hex.or_else(|| text.parse().ok()).map(Value::from);
    let typed = unsigned.or_else(|| text.parse::<i64>().ok().map(Value::from));
    typed.or_else(|| text.parse::<bool>().ok().map(Value::from)).unwrap_or_else(|| text.into())
}

/// The value of the first of `keys` that the map has.
pub(crate) fn field<'a>(map: &'a Value, keys: &[&str]) -> Option<&'a Value> {
    let pairs = map.as_map()?;
    pairs.iter().find(|(key, _)| key.as_str().is_some_and(|key| keys.contains(&key))).map(|(_, value)| value)
}

pub(crate) fn text<'a>(map: &'a Value, keys: &[&str]) -> Option<&'a str> {
    field(map, keys)?.as_str()
}

pub(crate) fn number(map: &Value, keys: &[&str]) -> Option<u32> {
    field(map, keys)?.as_u64()?.try_into().ok()
}

pub(crate) fn list<'a>(map: &'a Value, keys: &[&str]) -> &'a [Value] {
    field(map, keys).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// YAML in block style, for documents of maps and lists that are not empty, with lists of scalars on one line.
pub(crate) fn to_yaml(value: &Value) -> Vec<String> {
    let is_scalar = |value: &Value| !value.is_map() && !value.is_array();
    let is_inline =
        |value: &Value| is_scalar(value) || value.as_array().is_some_and(|items| items.iter().all(is_scalar));
    match value {
        Value::Map(pairs) => (pairs.iter())
            .flat_map(|(key, value)| {
                let key = key.as_str().unwrap_or_default();
                let lines = to_yaml(value);
                match is_inline(value) {
                    true => vec![format!("{key}: {}", lines.concat())],
                    false => {
                        [format!("{key}:")].into_iter().chain(lines.iter().map(|line| format!("  {line}"))).collect()
                    }
                }
            })
            .collect(),
        Value::Array(items) if is_inline(value) => {
            vec![format!("[{}]", items.iter().flat_map(to_yaml).collect::<Vec<_>>().join(", "))]
        }
        Value::Array(items) => (items.iter())
            .flat_map(|item| to_yaml(item).into_iter().enumerate())
            .map(|(index, line)| format!("{} {line}", if index == 0 { '-' } else { ' ' }))
            .collect(),
        Value::String(text) => vec![yaml_string(text.as_str().unwrap_or_default())],
        scalar => vec![scalar.to_string()],
    }
}

/// LLVM reads `n`, `on` or `12` as a boolean or a number even in quotes, unless a tag says otherwise.
fn yaml_string(text: &str) -> String {
    const OTHER_TYPES: [&str; 12] =
        ["y", "n", "yes", "no", "on", "off", "true", "false", "null", "nan", "inf", "infinity"];
    let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    let could_be_other = !is_word || OTHER_TYPES.contains(&text.to_ascii_lowercase().as_str());
    let tag = if could_be_other { "!str " } else { "" };
    if is_word && text.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c)) {
        format!("{tag}{text}")
    } else {
        // A JSON string is a YAML one.
        format!("{tag}{}", serde_json::Value::from(text))
    }
}

pub(crate) fn to_message_pack(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    rmpv::encode::write_value(&mut bytes, value).expect("a vector takes any bytes");
    bytes
}
