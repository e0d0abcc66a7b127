//! The commands that read, trace and change values.

use gcnsim_isa::expr::Expr;
use gcnsim_isa::{Diagnostic, Result};

use super::report::{lanes_text, place_name};
use crate::model::{OnProgress, Place, Scope, Value, Writer};
use crate::{Radix, Session};

const PER_LINE: usize = 8;
const MAX_EXAMINED: u64 = 1 << 16;

/// The suffix after `/`, and the rest.
fn split_suffix(operands: &str) -> (&str, &str) {
    let Some(rest) = operands.strip_prefix('/') else { return ("", operands) };
    rest.split_once(char::is_whitespace).map_or((rest, ""), |(suffix, rest)| (suffix, rest.trim()))
}

/// A value of 64 bits counts as one integer or one double.
fn shown(suffix: &str, value: u64, is_wide: bool) -> Result<String> {
    Ok(match suffix {
        "" | "x" => format!("{value:#x}"),
        "u" => value.to_string(),
        "d" if is_wide => (value as i64).to_string(),
        "d" => Radix::Integer.show(value as u32),
        "f" if is_wide => format!("{:?}", f64::from_bits(value)),
        "f" => format!("{:?}", f32::from_bits(value as u32)),
        "h" => Radix::Half.show(value as u32),
        _ => return Err(Diagnostic::new(format!("unknown format `/{suffix}`")).help("they are x, d, u, f and h")),
    })
}

fn table(suffix: &str, values: &[u64], heading: impl Fn(usize) -> String) -> Result<Vec<String>> {
    let cells = values.iter().map(|&value| shown(suffix, value, false)).collect::<Result<Vec<_>>>()?;
    Ok(cells
        .chunks(PER_LINE)
        .enumerate()
        .map(|(row, cells)| format!("{}: {}", heading(row * PER_LINE), cells.join(" ")))
        .collect())
}

impl Session {
    pub(super) fn print(&mut self, operands: &str) -> Result<Vec<String>> {
        let (suffix, text) = split_suffix(operands);
        if let Some(value) = self.debugger.in_scope(|scope| super::source::typed(scope, suffix, text))? {
            return Ok(vec![format!("{text} = {value}")]);
        }
        let place = self.debugger.in_scope(|scope| scope.place(text))?;
        let values = match place {
            Some(place) => self.debugger.values(place)?,
            None => vec![self.debugger.evaluate(text)?],
        };
        match values[..] {
            [value] => {
                let is_wide = place.map_or(value > u32::MAX.into(), |place| place.bits() > 32);
                Ok(vec![format!("{text} = {}", shown(suffix, value, is_wide)?)])
            }
            _ => table(suffix, &values, |lane| format!("{text}[{lane}..{}]", lane + PER_LINE - 1)),
        }
    }

    pub(super) fn examine(&mut self, operands: &str) -> Result<Vec<String>> {
        let (suffix, text) = split_suffix(operands);
        let (digits, suffix) = suffix.split_at(suffix.find(|c: char| !c.is_ascii_digit()).unwrap_or(suffix.len()));
        let count = if digits.is_empty() { PER_LINE as u64 } else { digits.parse().unwrap_or(u64::MAX) };
        if count > MAX_EXAMINED {
            return Err(Diagnostic::new(format!("{digits} dwords exceeds limit {MAX_EXAMINED}")));
        }
        let first = self.debugger.place(text)?;
        let nth = |index: u64| match first {
            Place::Lds { group, address, .. } => {
                Some(Place::Lds { group, address: address + 4 * index as u32, bytes: 4 })
            }
            Place::Memory(address, _) => Some(Place::Memory(address + 4 * index, 4)),
            _ => None,
        };
        nth(0).ok_or_else(|| Diagnostic::new("`x` shows LDS and memory").help("`print` shows a register"))?;
        let values: Vec<_> = (0..count).map_while(|index| Some(self.debugger.values(nth(index)?).ok()?[0])).collect();
        table(suffix, &values, |index| place_name(&self.debugger, nth(index as u64).unwrap_or(first)))
    }

    pub(super) fn who(&mut self, text: &str, on_progress: OnProgress) -> Result<String> {
        let place = self.debugger.place(text)?;
        if matches!(place, Place::Pc(_)) {
            return Err(Diagnostic::new("every instruction changes pc").help("`reverse-step` undoes the last"));
        }
        let name = place_name(&self.debugger, place);
        Ok(match self.debugger.writer(place, on_progress) {
            Some(Writer::Wave { time, wave, pc, lanes }) => {
                let lanes = lanes_text(lanes);
                let instruction = self.debugger.code.describe(pc);
                format!(
                    "{name} was last written by wave {wave}{lanes} at {instruction}; `time {}` goes there",
                    time - 1
                )
            }
            Some(Writer::User { time }) => format!("{name} was last changed with `set`, at time {time}"),
            Some(Writer::Nobody) => format!("nothing has written {name} yet"),
            None => "interrupted".into(),
        })
    }

    pub(super) fn set(&mut self, operands: &str) -> Result<()> {
        let usage = || Diagnostic::new("usage: set PLACE = EXPR");
        let (place, text) = operands.strip_prefix("var ").unwrap_or(operands).split_once('=').ok_or_else(usage)?;
        let is_float = |scope: &Scope| {
            matches!(Expr::parse(place).and_then(|it| scope.number(scope.evaluate(&it)?)), Ok(Value::Float(_)))
        };
        let is_float = self.debugger.in_scope(is_float);
        let place = self.debugger.place(place.trim())?;
        let text = text.trim();
        let is_integer = !is_float && text.chars().all(|c| c.is_ascii_digit() || "+-".contains(c));
        let float = if is_integer { None } else { text.parse::<f64>().ok() };
        let value = match float {
            Some(float) if place.bits() == 64 => float.to_bits(),
            Some(float) if place.bits() == 16 => half::f16::from_f64(float).to_bits().into(),
            Some(_) => text.parse::<f32>().map_err(|_| usage())?.to_bits().into(),
            None if is_float => return Err(Diagnostic::new("a float takes a plain number")),
            None => self.debugger.evaluate(text)?,
        };
        let before = self.present();
        self.debugger.set(place, value)?;
        self.previous = Some(before);
        self.follow();
        Ok(())
    }
}
