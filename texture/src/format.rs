//! Between an element in memory and four 32-bit channels. Conversions round to nearest and keep denormals.

use half::f16;

use crate::{Problem, field, signed_field};

/// The bits of each component of each data format, lowest first. Format 0 is that of an unbound resource, and those
/// from 16 are for images only.
const COMPONENTS: [&[u32]; 20] = [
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
    &[],
    &[5, 6, 5],
    &[5, 5, 5, 1],
    &[1, 5, 5, 5],
    &[4, 4, 4, 4],
];
const FORMAT_2_10_10_10: u32 = 9;

/// By the numbers in a descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Unorm,
    Snorm,
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    /// OpenGL's older rule, in which no value is zero.
    SnormOgl,
    Float,
    Srgb = 9,
}

impl Number {
    const ALL: [Number; 9] = {
        use Number::*;
        [Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, SnormOgl, Float, Srgb]
    };

    pub fn is_integer(self) -> bool {
        matches!(self, Number::Uint | Number::Sint)
    }

    pub(crate) fn one(self) -> u32 {
        if self.is_integer() { 1 } else { 1f32.to_bits() }
    }

    fn unsigned(self) -> Number {
        match self {
            Number::Snorm | Number::SnormOgl | Number::Srgb => Number::Unorm,
            Number::Sscaled => Number::Uscaled,
            Number::Sint => Number::Uint,
            other => other,
        }
    }

    /// From a component to a channel. A float of 10 or 11 bits is a half without its sign and lowest bits.
    fn unpack(self, raw: u32, bits: u32) -> u32 {
        let signed = signed_field(raw, 0, bits);
        let largest = f64::from(field(u32::MAX, 0, bits));
        let value = match self {
            Number::Uint => return raw,
            Number::Sint => return signed as u32,
            Number::Float if bits == 32 => return raw,
            Number::Float => return f16::from_bits((raw << 15u32.saturating_sub(bits)) as u16).to_f32().to_bits(),
            Number::Unorm => f64::from(raw) / largest,
            Number::Snorm => (f64::from(signed) / (largest / 2.0).floor()).max(-1.0),
            Number::SnormOgl => (2.0 * f64::from(signed) + 1.0) / largest,
            Number::Uscaled => raw.into(),
            Number::Sscaled => signed.into(),
            Number::Srgb => match f64::from(raw) / largest {
                dark @ ..=0.04045 => dark / 12.92,
                light => libm::pow((light + 0.055) / 1.055, 2.4),
            },
        };
        (value as f32).to_bits()
    }

    /// From a channel to a component, saturating.
    fn pack(self, channel: u32, bits: u32) -> u32 {
        let float = f32::from_bits(channel);
        let largest = f64::from(field(u32::MAX, 0, bits));
        let value = f64::from(float);
        let positive = (largest / 2.0).floor();
        let unsigned = (0.0, largest);
        let signed = (-positive - 1.0, positive);
        let (number, (least, most)) = match self {
            Number::Float if bits == 32 => return channel,
            Number::Float if bits == 16 => return f16::from_f32(float).to_bits().into(),
            Number::Float if float.is_nan() => return field(u32::MAX, 0, bits),
            Number::Float if float.is_sign_negative() => return 0,
            Number::Float => {
                let nearest = f16::from_f32(float);
                return (u32::from(nearest.to_bits()) - u32::from(nearest.to_f32() > float)) >> (15 - bits);
            }
            Number::Uint => (channel.into(), unsigned),
            Number::Sint => ((channel as i32).into(), signed),
            Number::Unorm => (value * largest, unsigned),
            Number::Snorm => (value * positive, (-positive, positive)),
            Number::SnormOgl => ((value * largest - 1.0) / 2.0, signed),
            Number::Uscaled => (value.trunc(), unsigned),
            Number::Sscaled => (value.trunc(), signed),
            Number::Srgb if value <= 0.003_130_8 => (value * 12.92 * largest, unsigned),
            Number::Srgb => ((1.055 * libm::pow(value, 2.4f64.recip()) - 0.055) * largest, unsigned),
        };
        field(number.clamp(least, most).round_ties_even() as i64 as u32, 0, bits)
    }

    /// A channel as an instruction with `d16` gives it.
    pub fn narrow(self, channel: u32) -> u32 {
        if self.is_integer() { channel & 0xffff } else { Number::Float.pack(channel, 16) }
    }

    pub fn widen(self, half: u32) -> u32 {
        if self.is_integer() { self.unpack(half, 16) } else { Number::Float.unpack(half, 16) }
    }
}

/// What each of four channels gets: 0 and 1 are constants, and 4 to 7 the components in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Selects(pub [u32; 4]);

impl Selects {
    pub const IN_ORDER: Selects = Selects([4, 5, 6, 7]);

    /// From the fourth dword of a descriptor.
    pub fn of(word: u32) -> Selects {
        Selects([0, 3, 6, 9].map(|first| field(word, first, 3)))
    }

    pub fn bits(self) -> u32 {
        self.0.iter().rev().fold(0, |bits, select| (bits << 3) | select)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ElementFormat {
    pub data: u32,
    pub number: Number,
    pub selects: Selects,
    /// How a load takes a fourth component.
    alpha: Number,
}

impl ElementFormat {
    pub fn new(data: u32, number: u32, selects: Selects) -> Result<ElementFormat, Problem> {
        let components = COMPONENTS.get(data as usize).copied().unwrap_or_default();
        let suits = |kind: &Number| match kind {
            Number::Float => components.iter().all(|&bits| bits >= 10),
            Number::Srgb => components.iter().all(|&bits| bits == 8),
            _ => true,
        };
        match Number::ALL.into_iter().find(|&kind| kind as u32 == number).filter(suits) {
            Some(number) if !components.is_empty() => {
                let alpha = if number == Number::Srgb { Number::Unorm } else { number };
                Ok(ElementFormat { data, number, selects, alpha })
            }
            _ if data as usize >= COMPONENTS.len() => {
                Err(Problem::Unsupported("compressed, subsampled and depth-stencil formats"))
            }
            _ => Err(Problem::Invalid(format!("data format {data} with number format {number} is no valid format"))),
        }
    }

    /// That of `tbuffer_load_format_x` and its kin, which cannot be unbound.
    pub fn of_instruction(data: u32, number: u32) -> Result<ElementFormat, Problem> {
        if data == 0 {
            return Err(Problem::Invalid(format!("data format 0 with number format {number} is no valid format")));
        }
        ElementFormat::new(data, number, Selects::IN_ORDER)
    }

    /// The format whose components have these bits, lowest first.
    pub fn with_components(bits: &[u32], number: Number, selects: Selects) -> Option<ElementFormat> {
        let data = (1..COMPONENTS.len()).find(|&data| COMPONENTS[data] == bits)?;
        ElementFormat::new(data as u32, number as u32, selects).ok()
    }

    /// For the processors whose buffer loads take a 2-bit alpha as unsigned.
    pub fn with_unsigned_alpha(self) -> ElementFormat {
        if self.data == FORMAT_2_10_10_10 { ElementFormat { alpha: self.number.unsigned(), ..self } } else { self }
    }

    pub fn components(self) -> &'static [u32] {
        COMPONENTS[self.data as usize]
    }

    pub fn bytes(self) -> u32 {
        self.components().iter().sum::<u32>() / 8
    }

    /// Each component's first bit, size and kind.
    fn places(self) -> impl Iterator<Item = (u32, u32, Number)> {
        self.components().iter().enumerate().scan(0, move |next, (index, &bits)| {
            let first = std::mem::replace(next, *next + bits);
            Some((first, bits, if index == 3 { self.alpha } else { self.number }))
        })
    }

    /// The components in the order of memory. One that the format lacks is zero.
    pub(crate) fn unpack(self, element: u128) -> [u32; 4] {
        let mut components = [0; 4];
        for (component, (first, bits, number)) in components.iter_mut().zip(self.places()) {
            *component = number.unpack(field((element >> first) as u32, 0, bits), bits);
        }
        components
    }

    pub(crate) fn select(self, [x, y, z, w]: [u32; 4]) -> [u32; 4] {
        let selectable = [0, self.number.one(), 0, 0, x, y, z, w];
        self.selects.0.map(|select| selectable[select as usize])
    }

    pub fn decode(self, element: u128) -> [u32; 4] {
        self.select(self.unpack(element))
    }

    /// A component that no given channel selects is zero.
    pub fn encode(self, channels: [Option<u32>; 4]) -> u128 {
        let component = |((first, bits, number), select): ((u32, u32, Number), u32)| {
            // Only loads have the fault of the alpha's sign.
            let number = if self.number == Number::Srgb { number } else { self.number };
            let mut given = channels.into_iter().zip(self.selects.0).filter(|&(_, own)| own == select);
            given.find_map(|(channel, _)| channel).map_or(0, |value| u128::from(number.pack(value, bits)) << first)
        };
        self.places().zip(4..).map(component).sum()
    }
}
