//! The text that describes one argument: `i32:5`, `f32[1024]=random`, `file:x.npy`, `local:256` ...

use std::path::PathBuf;
use std::str::FromStr;

use gcnsim_isa::{Diagnostic, Result};
use gcnsim_launch::{Argument, Attribute};

use super::element::Element;
use super::image::{self, ImageSpec};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Spec {
    /// A scalar or a vector.
    Value {
        element: Element,
        bytes: Vec<u8>,
        /// As in `u32@4:1,2`.
        align: Option<u32>,
    },
    /// Any other argument that needs no global memory.
    Plain(Argument),
    Buffer(BufferSpec),
    /// `@name`: a buffer of the launch file. `@name+BYTES` points elsewhere than to its start.
    Named(String),
    /// LDS that is a copy of a buffer.
    LocalCopy(Box<Spec>),
    /// With the buffer of its texels.
    Image(ImageSpec, Box<Spec>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BufferSpec {
    Made { element: Element, count: u64, fill: Fill },
    File(PathBuf),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fill {
    Zero,
    Iota,
    Random,
    /// The bits of each element, or the one value of them all.
    Listed(Vec<u64>),
}

const FORMS: &str = "write TYPE:VALUE, TYPE[COUNT], TYPE[COUNT]=iota|random|VALUES, file:PATH, local:BYTES, bytes:HEX, image2d:BUFFER, sampler:OPTIONS, null or lane";

impl Spec {
    pub fn path_mut(&mut self) -> Option<&mut PathBuf> {
        match self {
            Spec::Buffer(BufferSpec::File(path)) => Some(path),
            Spec::Image(_, texels) | Spec::LocalCopy(texels) => texels.path_mut(),
            _ => None,
        }
    }
}

impl BufferSpec {
    /// About how much memory it takes; 0 for a file that cannot be read, which reading then reports.
    pub fn bytes(&self) -> u64 {
        match self {
            BufferSpec::Made { element, count, .. } => count.saturating_mul(element.bytes as u64),
            BufferSpec::File(path) => path.metadata().map_or(0, |metadata| metadata.len()),
        }
    }
}

impl FromStr for Spec {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        if let Some(name) = text.strip_prefix('@') {
            return Ok(Spec::Named(name.into()));
        }
        let Some(at) = text.find([':', '[']) else {
            return match text {
                "null" => Ok(Spec::Plain(Argument::Null)),
                "sampler" => image::sampler("").map(Spec::Plain),
                "lane" => Ok(Spec::Plain(Argument::Lane)),
                _ => Err(Diagnostic::new(format!("`{text}` is not an argument")).help(FORMS)),
            };
        };
        let head = text[..at].trim_end();
        let rest = &text[at + 1..];
        match (head.split_once('@'), head) {
            _ if text[at..].starts_with('[') => buffer(head.parse()?, rest).map(Spec::Buffer),
            (_, "file") => Ok(Spec::Buffer(BufferSpec::File(rest.into()))),
            (_, "sampler") => image::sampler(rest).map(Spec::Plain),
            _ if head.starts_with("image") => match (ImageSpec::parse(head)?, rest.trim_start().starts_with("image")) {
                (image, false) if let texels @ (Spec::Buffer(_) | Spec::Named(_)) = rest.parse()? => {
                    Ok(Spec::Image(image, texels.into()))
                }
                _ => Err(Diagnostic::new(format!("the texels of an image are a buffer, and `{rest}` is none"))),
            },
            (_, "local") if !rest.trim_start().starts_with(|c: char| c.is_ascii_digit() || c == 'l') => {
                match rest.parse()? {
                    buffer @ (Spec::Buffer(_) | Spec::Named(_)) => Ok(Spec::LocalCopy(buffer.into())),
                    _ => Err(Diagnostic::new(format!("`{rest}` is neither a count of bytes nor a buffer"))),
                }
            }
            (_, "local") => Ok(Spec::Plain(Argument::Local(number(rest, Element::U32)? as u32))),
            (_, "bytes") => Ok(Spec::Plain(Argument::Value { bytes: hex(rest)?, align: None })),
            (Some(("bytes", align)), _) => {
                Ok(Spec::Plain(Argument::Value { bytes: hex(rest)?, align: Some(alignment(align)?) }))
            }
            (Some((element, align)), _) => value(element.parse()?, Some(alignment(align)?), rest),
            (None, _) => value(head.parse()?, None, rest),
        }
    }
}

fn number(text: &str, element: Element) -> Result<u64> {
    element.parse(text.trim()).map_err(Diagnostic::new)
}

fn numbers(text: &str, element: Element) -> Result<Vec<u64>> {
    text.split(',').map(|text| number(text, element)).collect()
}

fn value(element: Element, align: Option<u32>, text: &str) -> Result<Spec> {
    let bytes = numbers(text, element)?.into_iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(element.bytes));
    let mut bytes = Vec::from_iter(bytes);
    // A vector of three takes the room of four.
    if bytes.len() == 3 * element.bytes && align == Some(4 * element.bytes as u32) {
        bytes.resize(4 * element.bytes, 0);
    }
    Ok(Spec::Value { element, bytes, align })
}

fn alignment(text: &str) -> Result<u32> {
    let align = number(text, Element::U32)? as u32;
    align
        .is_power_of_two()
        .then_some(align)
        .ok_or_else(|| Diagnostic::new(format!("alignment {align} is not a power of two")))
}

fn hex(text: &str) -> Result<Vec<u8>> {
    let digits: Option<Vec<u32>> = text.chars().filter(|c| !c.is_whitespace()).map(|c| c.to_digit(16)).collect();
    let digits = digits.filter(|digits| digits.len() % 2 == 0);
    let digits = digits.ok_or_else(|| Diagnostic::new(format!("`{text}` is not bytes in hex, two digits each")))?;
    Ok(digits.chunks(2).map(|pair| (pair[0] * 16 + pair[1]) as u8).collect())
}

/// `text` is what follows the opening bracket.
fn buffer(element: Element, text: &str) -> Result<BufferSpec> {
    let malformed = || Diagnostic::new(format!("`{element}[{text}` is not a buffer")).help(FORMS);
    let (count, rest) = text.split_once(']').ok_or_else(malformed)?;
    let count =
        number(count, "u64".parse()?).map_err(|_| Diagnostic::new(format!("`{count}` is not a count of elements")))?;
    let fill = match rest.trim().strip_prefix('=').map(str::trim) {
        None if rest.trim().is_empty() => Fill::Zero,
        None => return Err(malformed()),
        Some("iota") => Fill::Iota,
        Some("random") => Fill::Random,
        Some(list) => Fill::Listed(numbers(list, element).map_err(|error| error.suggest(list, ["iota", "random"]))?),
    };
    match &fill {
        Fill::Listed(values) if values.len() != 1 && values.len() as u64 != count => {
            Err(Diagnostic::new(format!("a buffer of {count} elements is given {} values", values.len())))
        }
        _ => Ok(BufferSpec::Made { element, count, fill }),
    }
}

/// `X[,Y[,Z]]`: a size or an offset in one to three dimensions.
#[derive(Clone, Debug, PartialEq)]
pub struct Extents<T>(pub Vec<T>);

impl<T: FromStr<Err: std::fmt::Display>> FromStr for Extents<T> {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self> {
        let parts = || text.split(',').map(str::trim);
        if parts().skip(1).any(|part| part.len() > 1 && part.starts_with('0')) {
            let joined = text.replace(',', "");
            return Err(Diagnostic::new(format!("a comma separates dimensions, not thousands: write {joined}")));
        }
        let number = |part: &str| part.parse().map_err(|error| Diagnostic::new(format!("`{part}`: {error}")));
        parts().map(number).collect::<Result<_>>().map(Extents)
    }
}

/// `REGISTER=SPEC`: a register's starting value.
#[derive(Clone, Debug, PartialEq)]
pub struct Preset {
    pub register: String,
    pub spec: Spec,
}

impl FromStr for Preset {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self> {
        let (register, spec) =
            text.split_once('=').ok_or_else(|| Diagnostic::new(format!("`{text}` is not REGISTER=SPEC")))?;
        Ok(Preset { register: register.trim().into(), spec: spec.parse()? })
    }
}

/// `0.x=P0,P10,P20`.
#[derive(Clone, Debug, PartialEq)]
pub struct AttributeSpec(pub Attribute);

impl AttributeSpec {
    pub fn place(&self) -> (u8, u8) {
        (self.0.index, self.0.channel)
    }
}

impl FromStr for AttributeSpec {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let (place, values) = text.split_once('=')?;
            let (index, channel) = place.trim().split_once('.')?;
            let values: Vec<f32> = values.split(',').map(|value| value.trim().parse().ok()).collect::<Option<_>>()?;
            Some(Attribute {
                index: index.parse().ok().filter(|&index| index < 64)?,
                channel: ["x", "y", "z", "w"].iter().position(|&name| name == channel)? as u8,
                parameters: values.try_into().ok()?,
            })
        };
        let form = "write INDEX.CHANNEL=P0,P10,P20, such as 0.x=1,2,8";
        parse().map(AttributeSpec).ok_or_else(|| Diagnostic::new(format!("`{text}` is not an attribute")).help(form))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value_of(text: &str) -> (Vec<u8>, Option<u32>) {
        match text.parse() {
            Ok(Spec::Plain(Argument::Value { bytes, align })) => (bytes, align),
            Ok(Spec::Value { bytes, align, .. }) => (bytes, align),
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn values_are_little_endian() {
        assert_eq!(value_of("i16:-2, 0x102"), (vec![0xfe, 0xff, 2, 1], None));
        assert_eq!(value_of("f32:1.5"), (vec![0, 0, 0xc0, 0x3f], None));
        assert_eq!(value_of("bytes@8:0a0B"), (vec![10, 11], Some(8)));
        assert_eq!(value_of("u8@1:1,2,3"), (vec![1, 2, 3], Some(1)));
        assert_eq!(value_of("u8@4:1,2,3"), (vec![1, 2, 3, 0], Some(4)));
    }

    #[test]
    fn a_path_may_hold_anything() {
        assert_eq!("file:a[1]:b=c".parse(), Ok(Spec::Buffer(BufferSpec::File("a[1]:b=c".into()))));
    }

    #[test]
    fn mistakes_are_named() {
        for (text, cause) in [
            ("5", "not an argument"),
            ("int:5", "unknown type `int`"),
            ("i32[3]=1,2", "3 elements is given 2 values"),
            ("i32[-1]", "not a count"),
            ("i32[4", "not a buffer"),
            ("bytes:abc", "two digits each"),
            ("bytes@3:00", "not a power of two"),
            ("u8:256", "not a value of type u8"),
        ] {
            let error = text.parse::<Spec>().unwrap_err();
            assert!(error.message.contains(cause), "{text}: {error}");
        }
    }
}
