//! Images and samplers as OpenCL has them, and the objects that ROCm's device libraries read for them.

use gcnsim_isa::{Diagnostic, Dimension, Processor, Result};
use gcnsim_texture::{ElementFormat, Image, Number, Sampler, Selects};
use strum::{Display, EnumIter, EnumString};

use crate::Argument;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumIter, EnumString)]
pub enum ImageType {
    #[strum(serialize = "image1d")]
    One,
    #[strum(serialize = "image1d_buffer")]
    Buffer,
    #[strum(serialize = "image1d_array")]
    OneArray,
    #[strum(serialize = "image2d")]
    Two,
    #[strum(serialize = "image2d_array")]
    TwoArray,
    #[strum(serialize = "image3d")]
    Three,
    #[strum(serialize = "image_cube")]
    Cube,
}

impl ImageType {
    /// How many numbers its size has: the width, any height, and any depth or count of layers.
    pub fn rank(self) -> usize {
        match self {
            ImageType::One | ImageType::Buffer => 1,
            ImageType::OneArray | ImageType::Two => 2,
            ImageType::TwoArray | ImageType::Three | ImageType::Cube => 3,
        }
    }

    fn dimension(self) -> Dimension {
        match self {
            ImageType::One | ImageType::Buffer => Dimension::One,
            ImageType::OneArray => Dimension::OneArray,
            ImageType::Two => Dimension::Two,
            ImageType::TwoArray => Dimension::TwoArray,
            ImageType::Three => Dimension::Three,
            ImageType::Cube => Dimension::Cube,
        }
    }
}

/// By HSA's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumIter, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum ChannelOrder {
    A = 0,
    R = 1,
    Rg = 3,
    Ra = 5,
    Rgba = 8,
    Bgra = 9,
    Argb = 10,
    Abgr = 11,
    Srgba = 14,
    Sbgra = 15,
    Intensity = 16,
    Luminance = 17,
    Depth = 18,
}

impl ChannelOrder {
    fn selects(self) -> [u32; 4] {
        match self {
            ChannelOrder::A => [0, 0, 0, 4],
            ChannelOrder::R | ChannelOrder::Depth => [4, 0, 0, 1],
            ChannelOrder::Rg => [4, 5, 0, 1],
            ChannelOrder::Ra => [4, 0, 0, 5],
            ChannelOrder::Rgba | ChannelOrder::Srgba => [4, 5, 6, 7],
            ChannelOrder::Bgra | ChannelOrder::Sbgra => [6, 5, 4, 7],
            ChannelOrder::Argb => [5, 6, 7, 4],
            ChannelOrder::Abgr => [7, 6, 5, 4],
            ChannelOrder::Intensity => [4; 4],
            ChannelOrder::Luminance => [4, 4, 4, 1],
        }
    }

    pub fn channels(self) -> usize {
        self.selects().into_iter().max().map_or(0, |last| last as usize - 3)
    }
}

/// By HSA's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumIter, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum ChannelType {
    SnormInt8 = 0,
    SnormInt16 = 1,
    UnormInt8 = 2,
    UnormInt16 = 3,
    SignedInt8 = 8,
    SignedInt16 = 9,
    SignedInt32 = 10,
    UnsignedInt8 = 11,
    UnsignedInt16 = 12,
    UnsignedInt32 = 13,
    HalfFloat = 14,
    Float = 15,
}

impl ChannelType {
    fn describe(self) -> (u32, Number) {
        match self {
            ChannelType::SnormInt8 => (8, Number::Snorm),
            ChannelType::SnormInt16 => (16, Number::Snorm),
            ChannelType::UnormInt8 => (8, Number::Unorm),
            ChannelType::UnormInt16 => (16, Number::Unorm),
            ChannelType::SignedInt8 => (8, Number::Sint),
            ChannelType::SignedInt16 => (16, Number::Sint),
            ChannelType::SignedInt32 => (32, Number::Sint),
            ChannelType::UnsignedInt8 => (8, Number::Uint),
            ChannelType::UnsignedInt16 => (16, Number::Uint),
            ChannelType::UnsignedInt32 => (32, Number::Uint),
            ChannelType::HalfFloat => (16, Number::Float),
            ChannelType::Float => (32, Number::Float),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageLayout {
    pub kind: ImageType,
    pub order: ChannelOrder,
    pub channel: ChannelType,
    /// The width, the height, and the depth or the count of layers.
    pub size: [u32; 3],
    /// The texels from one row to the next.
    pub pitch: u32,
}

impl ImageLayout {
    pub fn format(&self) -> Result<ElementFormat> {
        let (bits, number) = self.channel.describe();
        let is_srgb = matches!(self.order, ChannelOrder::Srgba | ChannelOrder::Sbgra);
        let number = if is_srgb { (number == Number::Unorm).then_some(Number::Srgb) } else { Some(number) };
        let selects = Selects(self.order.selects());
        let format =
            number.and_then(|it| ElementFormat::with_components(&vec![bits; self.order.channels()], it, selects));
        format
            .filter(|_| !(is_srgb && self.kind == ImageType::Buffer))
            .ok_or_else(|| Diagnostic::new(format!("no {} has the format {},{}", self.kind, self.order, self.channel)))
    }

    pub fn bytes(&self) -> Result<u64> {
        let texels = [self.pitch, self.size[1], self.size[2]].into_iter().map(u64::from).fold(1, u64::saturating_mul);
        Ok(texels.saturating_mul(self.format()?.bytes().into()))
    }

    /// The hardware's descriptor in eight dwords, then the channel type, the order and the width.
    pub fn argument(&self, address: u64, cpu: Processor) -> Result<Argument> {
        let format = self.format()?;
        let [width, height, depth] = self.size;
        let most = if self.kind == ImageType::Buffer { u32::MAX / format.bytes() } else { Image::MAX_EXTENT };
        if self.size.contains(&0)
            || width.max(self.pitch) > most
            || height > Image::MAX_EXTENT
            || depth > Image::MAX_DEPTH
        {
            let limits = format!("{most}x{}x{}", Image::MAX_EXTENT, Image::MAX_DEPTH);
            return Err(Diagnostic::new(format!(
                "an image of {width}x{height}x{depth} is empty or exceeds limit {limits}"
            )));
        }
        let mut words = vec![0; 12];
        if self.kind == ImageType::Buffer {
            // gfx8 alone counts the records of an indexed buffer in bytes.
            let counts_bytes = cpu.buffer_range_check == gcnsim_isa::BufferRangeCheck::Swizzled;
            let records = if counts_bytes { width * format.bytes() } else { width };
            let options = format.selects.bits() | ((format.number as u32) << 12) | (format.data << 15);
            words[..4].copy_from_slice(&[
                address as u32,
                (address >> 32) as u32 | (format.bytes() << 16),
                records,
                options,
            ]);
        } else if address.is_multiple_of(256) {
            let image = Image { pitch: self.pitch, ..Image::plain(address, self.kind.dimension(), format, self.size) };
            words[..8].copy_from_slice(&image.encode(cpu));
        } else {
            return Err(Diagnostic::new("an image must start at a multiple of 256 bytes"));
        }
        words[8..11].copy_from_slice(&[self.channel as u32, self.order as u32, width]);
        let own_dwords = if self.kind == ImageType::Buffer { 4 } else { 8 };
        Ok(Argument::Descriptor(Box::new(Descriptor { words, own_dwords, image: Some((self.kind, address)) })))
    }
}

/// An image or a sampler. A parameter that is a pointer gets the address of these words, and one that is a vector the
/// hardware's own part of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Descriptor {
    pub words: Vec<u32>,
    pub own_dwords: usize,
    /// With the address of its texels.
    pub image: Option<(ImageType, u64)>,
}

impl Descriptor {
    /// The room that each takes in the driver's data.
    pub const BYTES: usize = 64;

    pub fn bytes(&self) -> Vec<u8> {
        self.words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }
}

impl From<Sampler> for Argument {
    fn from(sampler: Sampler) -> Argument {
        Argument::Descriptor(Box::new(Descriptor { words: [sampler.0, [0; 4]].concat(), own_dwords: 4, image: None }))
    }
}
