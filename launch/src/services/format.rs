//! The formats of C's `printf`, with OpenCL's vectors.

use gcnsim_isa::{Diagnostic, Result};
use half::f16;

/// How the error for a wrong format starts. The format follows, as `{:?}` writes it.
pub const BAD_FORMAT: &str = "`printf` cannot follow its format ";

/// A string may end in this byte, which is no part of it, nor of any UTF-8.
pub const STRING_END: u8 = 0xff;

const MAX_FIELD: usize = 1 << 16;

pub(super) enum Arguments<'a> {
    /// The bytes of each, as OpenCL's records have them.
    Sized(&'a [&'a [u8]]),
    /// 8 bytes for each number, and strings padded to that.
    Words(&'a [u8]),
}

impl<'a> Arguments<'a> {
    fn next(&mut self, is_string: bool) -> Result<&'a [u8], String> {
        let taken = match self {
            Arguments::Sized(values) => values.split_off_first().copied(),
            Arguments::Words(bytes) if is_string => bytes.split_off(..(until_nul(bytes).len() + 1).next_multiple_of(8)),
            Arguments::Words(bytes) => bytes.split_off(..8),
        };
        taken.ok_or_else(|| "it has more conversions than the call has arguments".into())
    }
}

fn until_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}

fn number(bytes: &[u8]) -> u64 {
    bytes.iter().take(8).rev().fold(0, |value, &byte| (value << 8) | u64::from(byte))
}

/// The format in an entry of the metadata. HIP's is `0:0:hash,format`; OpenCL's follows some numbers, with escapes.
pub(super) fn recorded_format(entry: &str) -> Vec<u8> {
    if let Some(hashed) = entry.strip_prefix("0:0:") {
        return hashed.split_once(',').unwrap_or_default().1.into();
    }
    let escapes = [
        ("\\72", ":"),
        ("\\n", "\n"),
        ("\\r", "\r"),
        ("\\a", "\x07"),
        ("\\b", "\x08"),
        ("\\f", "\x0c"),
        ("\\v", "\x0b"),
    ];
    let format = entry.rsplit(':').next().unwrap_or_default().to_owned();
    escapes.into_iter().fold(format, |format, (escape, plain)| format.replace(escape, plain)).into()
}

/// A format, and then its arguments.
pub(super) fn write_message(message: &[u8], text: &mut Vec<u8>) -> Result<()> {
    let format = until_nul(message);
    write(format, Arguments::Words(message.get((format.len() + 1).next_multiple_of(8)..).unwrap_or_default()), text)
}

pub(super) fn write(format: &[u8], mut arguments: Arguments, text: &mut Vec<u8>) -> Result<()> {
    let mut rest = format;
    while let Some(&byte) = rest.split_off_first() {
        if byte != b'%' {
            text.push(byte);
            continue;
        }
        let written = Conversion::parse(&mut rest, &mut arguments).and_then(|it| it.write(&mut arguments, text));
        written
            .map_err(|cause| Diagnostic::new(format!("{BAD_FORMAT}{:?}: {cause}", String::from_utf8_lossy(format))))?;
    }
    Ok(())
}

#[derive(Default)]
struct Conversion {
    flags: Vec<u8>,
    width: usize,
    precision: Option<usize>,
    /// Of a vector.
    elements: Option<usize>,
    bits: Option<u32>,
    letter: u8,
}

impl Conversion {
    fn parse(rest: &mut &[u8], arguments: &mut Arguments) -> Result<Conversion, String> {
        fn take<'a>(rest: &mut &'a [u8], allowed: &[u8]) -> &'a [u8] {
            rest.split_off(..rest.iter().take_while(|byte| allowed.contains(byte)).count()).unwrap_or_default()
        }
        let digits = |rest: &mut &[u8]| {
            take(rest, b"0123456789").iter().fold(0i64, |sum, digit| (sum * 10 + i64::from(digit - b'0')).min(1 << 32))
        };
        let mut count = |rest: &mut &[u8]| match take(rest, b"*") {
            [] => Ok(digits(rest)),
            _ => arguments.next(false).map(|bytes| i64::from(number(bytes) as i32)),
        };
        let mut conversion = Conversion { flags: take(rest, b"-+ #0").into(), ..Conversion::default() };
        let width = count(rest)?;
        conversion.flags.extend((width < 0).then_some(b'-'));
        conversion.width = width.unsigned_abs() as usize;
        if !take(rest, b".").is_empty() {
            conversion.precision = count(rest)?.try_into().ok();
        }
        if conversion.width.max(conversion.precision.unwrap_or(0)) >= MAX_FIELD {
            return Err(format!("a width or a precision exceeds limit {}", MAX_FIELD - 1));
        }
        if !take(rest, b"v").is_empty() {
            let elements = Some(digits(rest) as usize).filter(|count| matches!(count, 2 | 3 | 4 | 8 | 16));
            conversion.elements = Some(elements.ok_or("a vector has 2, 3, 4, 8 or 16 elements")?);
        }
        conversion.bits = match take(rest, b"hljztL") {
            b"" => None,
            b"hh" => Some(8),
            b"h" => Some(16),
            b"hl" => Some(32),
            _ => Some(64),
        };
        conversion.letter = *rest.split_off_first().ok_or("it ends within a conversion")?;
        Ok(conversion)
    }

    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    fn write(&self, arguments: &mut Arguments, text: &mut Vec<u8>) -> Result<(), String> {
        match self.letter {
            b'%' => text.push(b'%'),
            b's' => {
                let string = until_nul(arguments.next(true)?);
                let string = string.strip_suffix(&[STRING_END]).unwrap_or(string);
                self.pad("", &string[..string.len().min(self.precision.unwrap_or(usize::MAX))], false, text);
            }
            b'c' => self.pad("", &[number(arguments.next(false)?) as u8], false, text),
            b'p' => self.pad("0x", format!("{:x}", number(arguments.next(false)?)).as_bytes(), true, text),
            letter if b"diouxXfFeEgGaA".contains(&letter) => {
                let bytes = arguments.next(false)?;
                let count = self.elements.unwrap_or(1);
                let size = bytes.len() / count.next_power_of_two();
                if !matches!(size, 1 | 2 | 4 | 8) {
                    return Err(format!(
                        "an argument of {} bytes does not suit `%{}`",
                        bytes.len(),
                        char::from(letter)
                    ));
                }
                for (index, element) in bytes.chunks(size).take(count).enumerate() {
                    text.extend((index > 0).then_some(b','));
                    if b"diouxX".contains(&letter) { self.integer(element, text) } else { self.float(element, text) }
                }
            }
            other => return Err(format!("`%{}` is no conversion", other.escape_ascii())),
        }
        Ok(())
    }

    fn pad(&self, prefix: &str, body: &[u8], allows_zeros: bool, text: &mut Vec<u8>) {
        let room = self.width.saturating_sub(prefix.len() + body.len());
        let (before, zeros, after) = match () {
            () if self.has(b'-') => (0, 0, room),
            () if self.has(b'0') && allows_zeros => (0, room, 0),
            () => (room, 0, 0),
        };
        text.extend([" ".repeat(before).as_bytes(), prefix.as_bytes(), "0".repeat(zeros).as_bytes(), body].concat());
        text.extend(" ".repeat(after).as_bytes());
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        match () {
            () if is_negative => "-",
            () if self.has(b'+') => "+",
            () if self.has(b' ') => " ",
            () => "",
        }
    }

    fn integer(&self, bytes: &[u8], text: &mut Vec<u8>) {
        let own_bits = 8 * bytes.len() as u32;
        let unused = 64 - self.bits.unwrap_or(if self.elements.is_some() { own_bits } else { 32 }).min(own_bits);
        let unsigned = number(bytes) << unused >> unused;
        let signed = (number(bytes) << unused) as i64 >> unused;
        let marked = |prefix| if self.has(b'#') && unsigned != 0 { prefix } else { "" };
        let (prefix, digits) = match self.letter {
            b'd' | b'i' => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
            b'u' => ("", unsigned.to_string()),
            b'o' => ("", format!("{}{unsigned:o}", marked("0"))),
            b'x' => (marked("0x"), format!("{unsigned:x}")),
            _ => (marked("0X"), format!("{unsigned:X}")),
        };
        let is_blank = self.precision == Some(0) && unsigned == 0 && !(self.letter == b'o' && self.has(b'#'));
        let digits = if is_blank { String::new() } else { format!("{digits:0>0$}", self.precision.unwrap_or(0)) };
        self.pad(prefix, digits.as_bytes(), self.precision.is_none(), text);
    }

    fn float(&self, bytes: &[u8], text: &mut Vec<u8>) {
        let value = match bytes.len() {
            8 => f64::from_bits(number(bytes)),
            4 => f32::from_bits(number(bytes) as u32).into(),
            _ => f16::from_bits(number(bytes) as u16).into(),
        };
        let magnitude = value.abs();
        let precision = self.precision.unwrap_or(6);
        let mut prefix = self.sign(value.is_sign_negative()).to_owned();
        let (mut digits, exponent) = match self.letter.to_ascii_lowercase() {
            _ if !value.is_finite() => ((if value.is_nan() { "nan" } else { "inf" }).to_owned(), String::new()),
            b'f' => (format!("{magnitude:.precision$}"), String::new()),
            b'e' => with_exponent(scientific(magnitude, precision)),
            b'g' => self.general(magnitude, precision.max(1)),
            _ => {
                prefix += "0x";
                hexadecimal(magnitude, self.precision)
            }
        };
        if self.has(b'#') && value.is_finite() && !digits.contains('.') {
            digits.push('.');
        }
        let [prefix, body] = [prefix, digits + &exponent]
            .map(|it| if self.letter.is_ascii_uppercase() { it.to_uppercase() } else { it });
        self.pad(&prefix, body.as_bytes(), value.is_finite(), text);
    }

    fn general(&self, magnitude: f64, precision: usize) -> (String, String) {
        let (digits, exponent) = match scientific(magnitude, precision - 1) {
            (_, power) if (-4..precision as i32).contains(&power) => {
                (format!("{magnitude:.*}", ((precision as i32 - 1 - power) as usize).min(MAX_FIELD - 1)), String::new())
            }
            parts => with_exponent(parts),
        };
        let trims = !self.has(b'#') && digits.contains('.');
        (if trims { digits.trim_end_matches('0').trim_end_matches('.').to_owned() } else { digits }, exponent)
    }
}

fn scientific(magnitude: f64, precision: usize) -> (String, i32) {
    let written = format!("{magnitude:.*e}", precision.min(MAX_FIELD - 2));
    let (digits, power) = written.split_once('e').unwrap_or_default();
    (digits.to_owned(), power.parse().unwrap_or(0))
}

fn with_exponent((digits, power): (String, i32)) -> (String, String) {
    (digits, format!("e{power:+03}"))
}

fn hexadecimal(magnitude: f64, precision: Option<usize>) -> (String, String) {
    const DIGITS: usize = 13;
    let biased = (magnitude.to_bits() >> 52) as i32;
    let mut significand = (magnitude.to_bits() & ((1 << 52) - 1)) | (u64::from(biased != 0) << 52);
    if let Some(kept @ ..DIGITS) = precision {
        let unit = 1u64 << (4 * (DIGITS - kept));
        significand = (significand + unit / 2 - 1 + significand / unit % 2) / unit * unit;
    }
    let fraction = format!("{:013x}", significand & ((1 << 52) - 1));
    let fraction =
        precision.map_or(fraction.trim_end_matches('0').to_owned(), |kept| format!("{fraction:0<kept$.kept$}"));
    let point = if fraction.is_empty() { "" } else { "." };
    let power = if magnitude == 0.0 { 0 } else { biased.max(1) - 1023 };
    (format!("{}{point}{fraction}", significand >> 52), format!("p{power:+}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(format: &str, values: &[&[u8]]) -> Result<String> {
        let mut text = Vec::new();
        write(format.as_bytes(), Arguments::Sized(values), &mut text).map(|()| String::from_utf8(text).unwrap())
    }

    #[test]
    fn numbers_are_written_as_c_writes_them() {
        let integers = [("%+05d", -42, "-0042"), ("%-4u|", 7, "7   |"), ("%#x", 255, "0xff"), ("%hhd", 200, "-56")];
        let more =
            [("%.3d", 5, "005"), ("%.0d", 0, ""), ("%#o", 8, "010"), ("%u", -1, "4294967295"), ("%3c", 65, "  A")];
        for (format, value, text) in integers.into_iter().chain(more) {
            assert_eq!(printed(format, &[&i32::to_le_bytes(value)]).unwrap(), text);
        }
        let floats = [
            ("%f", 1.5, "1.500000"),
            ("%.0f", 2.5, "2"),
            ("%#.0f", 3.0, "3."),
            ("%10.2E", 12345.678, "  1.23E+04"),
            ("%g", 100000.0, "100000"),
            ("%g", 1e6, "1e+06"),
            ("%g", 0.0001234, "0.0001234"),
            ("%#g", 1.0, "1.00000"),
            ("%a", 0.75, "0x1.8p-1"),
            ("%.0a", 1.5, "0x2p+0"),
            ("%A", 0.0, "0X0P+0"),
            ("%06f", f64::NEG_INFINITY, "  -inf"),
        ];
        for (format, value, text) in floats {
            assert_eq!(printed(format, &[&value.to_le_bytes()]).unwrap(), text);
        }
    }

    #[test]
    fn vectors_strings_and_stars() {
        assert_eq!(printed("%v3hhx", &[&[1, 0xfe, 3, 9]]).unwrap(), "1,fe,3");
        assert_eq!(printed("%.*s%%", &[&2i32.to_le_bytes(), b"abc\0"]).unwrap(), "ab%");
    }

    #[test]
    fn a_wrong_format_names_its_fault() {
        for (format, cause) in
            [("%y", "`%y` is no"), ("%d", "more conversions"), ("%", "ends within"), ("%v5d", "vector")]
        {
            assert!(printed(format, &[]).unwrap_err().message.contains(cause), "{format}");
        }
    }
}
