//! Typed buffer accesses: between an element in memory and up to four channels in registers.

use gcnsim_isa::{Action, Features, Format, Half as Part, Instruction};

use super::descriptor::Descriptor;
use super::transfer::{STAGING_ROW, Transfer};
use crate::host::lanes::lanes_of;
use crate::semantics::float::{Half, Mode};
use crate::semantics::micro_op::{Context, MicroOp};
use crate::semantics::{field, signed_field};
use crate::state::fault::FaultCause;
use crate::state::wave::Wave;

/// The bits of each component of each data format, lowest first. Format 0 is that of an unbound buffer.
const COMPONENTS: [&[u32]; 15] = [
    &[32],
    &[8],
    &[16],
    &[8, 8],
    &[32],
    &[16, 16],
    &[11, 11, 10],
    &[10, 11, 11],
    &[2, 10, 10, 10],
    &[10, 10, 10, 2],
    &[8, 8, 8, 8],
    &[32, 32],
    &[16, 16, 16, 16],
    &[32, 32, 32],
    &[32, 32, 32, 32],
];

const FORMAT_2_10_10_10: u32 = 9;

/// Conversions round to nearest and keep denormals, whatever MODE says.
const EXACT: Mode = Mode(0xf0);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Number {
    Unorm,
    Snorm,
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    /// OpenGL's older rule, in which no value is zero.
    SnormOgl,
    Float,
}

impl Number {
    const ALL: [Number; 8] = {
        use Number::*;
        [Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, SnormOgl, Float]
    };

    fn is_integer(self) -> bool {
        matches!(self, Number::Uint | Number::Sint)
    }

    fn unsigned(self) -> Number {
        match self {
            Number::Snorm | Number::SnormOgl => Number::Unorm,
            Number::Sscaled => Number::Uscaled,
            Number::Sint => Number::Uint,
            other => other,
        }
    }

    /// From a component to a 32-bit channel. A float of 10 or 11 bits is a half without its sign and lowest bits.
    fn unpack(self, raw: u32, bits: u32) -> u32 {
        let signed = signed_field(raw as i32, 0, bits);
        let largest = f64::from(field(u32::MAX, 0, bits));
        let value = match self {
            Number::Uint => return raw,
            Number::Sint => return signed as u32,
            Number::Float if bits == 32 => return raw,
            Number::Float => {
                let half = Half::from_bits((raw << 15u32.saturating_sub(bits)) as u16);
                return EXACT.convert::<_, f32>(half).to_bits();
            }
            Number::Unorm => f64::from(raw) / largest,
            Number::Snorm => (f64::from(signed) / (largest / 2.0).floor()).max(-1.0),
            Number::SnormOgl => (2.0 * f64::from(signed) + 1.0) / largest,
            Number::Uscaled => raw.into(),
            Number::Sscaled => signed.into(),
        };
        (value as f32).to_bits()
    }

    /// From a 32-bit channel to a component, saturating.
    fn pack(self, channel: u32, bits: u32) -> u32 {
        let float = f32::from_bits(channel);
        let largest = f64::from(field(u32::MAX, 0, bits));
        let value = f64::from(float);
        let positive = (largest / 2.0).floor();
        let unsigned = (0.0, largest);
        let signed = (-positive - 1.0, positive);
        let (number, (least, most)) = match self {
            Number::Float if bits == 32 => return channel,
            Number::Float if bits == 16 => return EXACT.convert::<_, Half>(float).to_bits().into(),
            Number::Float if float.is_nan() => return field(u32::MAX, 0, bits),
            Number::Float if float.is_sign_negative() => return 0,
            Number::Float => return u32::from(EXACT.toward_zero().convert::<_, Half>(float).to_bits()) >> (15 - bits),
            Number::Uint => (channel.into(), unsigned),
            Number::Sint => ((channel as i32).into(), signed),
            Number::Unorm => (value * largest, unsigned),
            Number::Snorm => (value * positive, (-positive, positive)),
            Number::SnormOgl => ((value * largest - 1.0) / 2.0, signed),
            Number::Uscaled => (value.trunc(), unsigned),
            Number::Sscaled => (value.trunc(), signed),
        };
        field(number.clamp(least, most).round_ties_even() as i64 as u32, 0, bits)
    }

    fn narrow(self, channel: u32) -> u32 {
        if self.is_integer() { channel & 0xffff } else { Number::Float.pack(channel, 16) }
    }

    fn widen(self, half: u32) -> u32 {
        if self.is_integer() { self.unpack(half, 16) } else { Number::Float.unpack(half, 16) }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Conversion {
    components: &'static [u32],
    number: Number,
    /// As [`Descriptor::selects`].
    selects: [u32; 4],
    /// Whether two 16-bit channels share a register.
    packs: bool,
    /// How a load takes the last component.
    last: Number,
}

impl Conversion {
    pub fn new(descriptor: Descriptor, op: &MicroOp, context: &Context) -> Result<Conversion, Box<FaultCause>> {
        let modifiers = op.instruction().modifiers;
        let (data, number, selects) = match op.format {
            Format::Mtbuf => (modifiers.dfmt.into(), modifiers.nfmt.into(), [4, 5, 6, 7]),
            _ => (descriptor.data_format(), descriptor.number_format(), descriptor.selects()),
        };
        let is_invalid = data == 0 && op.format == Format::Mtbuf;
        let number = Number::ALL[number as usize % Number::ALL.len()];
        let has_floats = |components: &[u32]| components.iter().all(|&bits| bits >= 10);
        let has_unsigned_alpha = data == FORMAT_2_10_10_10 && context.environment.has(Features::UNSIGNED_ALPHA_BUG);
        match COMPONENTS.get(data as usize) {
            Some(components) if !is_invalid && (number != Number::Float || has_floats(components)) => Ok(Conversion {
                components,
                number,
                selects,
                packs: context.environment.has(Features::PACKED_D16),
                last: if has_unsigned_alpha { number.unsigned() } else { number },
            }),
            _ => {
                let problem = format!("data format {data} with number format {} is no valid format", number as u8);
                Err(Box::new(FaultCause::Unsupported(problem)))
            }
        }
    }

    /// Each component's staging row, first bit and size.
    fn places(self) -> impl Iterator<Item = (usize, u32, u32)> {
        self.components.iter().scan(0, |next, &bits| {
            let first = std::mem::replace(next, *next + bits);
            Some((usize::from(STAGING_ROW) + first as usize / 32, first % 32, bits))
        })
    }

    /// A channel's register, counted from the first, and the first bit of its half if it has only 16.
    fn register(self, op: &MicroOp, channel: u8) -> (u8, Option<u32>) {
        match op.access.half {
            None => (channel, None),
            Some(Part::High) => (0, Some(16)),
            Some(Part::Low) if self.packs => (channel / 2, Some(u32::from(channel % 2) * 16)),
            Some(Part::Low) => (channel, Some(0)),
        }
    }

    /// The transfer of the whole element. A store writes zero to a component that no channel selects.
    pub fn prepare(self, wave: &mut Wave, op: &MicroOp) -> Transfer {
        let action = op.access.action;
        let bytes = self.components.iter().sum::<u32>() / 8;
        for lane in lanes_of(if action == Action::Store { wave.exec() } else { 0 }) {
            let mut element = [0; 4];
            for ((row, first, bits), select) in self.places().zip(4..) {
                let channel = (0..op.access.components).find(|&channel| self.selects[usize::from(channel)] == select);
                let Some((register, half)) = channel.map(|channel| self.register(op, channel)) else { continue };
                let value = op.src[Instruction::DATA].lane(wave, register, lane);
                let value = half.map_or(value, |half| self.number.widen(field(value, half, 16)));
                element[row] |= self.number.pack(value, bits) << first;
            }
            wave.rows.iter_mut().zip(element).for_each(|(row, dword)| row[lane] = dword);
        }
        Transfer { action, bytes, from: STAGING_ROW, into: STAGING_ROW }
    }

    /// A component that the format lacks is zero.
    pub fn finish_load(self, wave: &mut Wave, op: &MicroOp) {
        let one = if self.number.is_integer() { 1 } else { 1f32.to_bits() };
        for lane in lanes_of(wave.exec()) {
            let mut selectable = [0, one, 0, 0, 0, 0, 0, 0];
            for (index, (row, first, bits)) in self.places().enumerate() {
                let number = if index + 1 == self.components.len() { self.last } else { self.number };
                selectable[4 + index] = number.unpack(field(wave.rows[row][lane], first, bits), bits);
            }
            for channel in 0..op.access.components {
                let value = selectable[self.selects[usize::from(channel)] as usize];
                let (register, half) = self.register(op, channel);
                let Some(row) = wave.rows.get_mut(usize::from(op.dst) + usize::from(register)) else { continue };
                row[lane] = match half {
                    None => value,
                    Some(half) if self.packs => {
                        let is_second = channel % 2 == 1;
                        let kept = if op.keeps_other_half || is_second { row[lane] & !(0xffff << half) } else { 0 };
                        kept | (self.number.narrow(value) << half)
                    }
                    Some(_) => self.number.narrow(value),
                };
            }
        }
    }
}
