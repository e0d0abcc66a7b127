//! The arguments `image2d(OPTIONS):BUFFER` and `sampler:OPTIONS`, and pictures in PNG.

use std::fs::File;
use std::io::{BufReader, Write};
use std::path::Path;

use gcnsim_isa::Diagnostic;
use gcnsim_launch::images::{ChannelOrder, ChannelType, ImageLayout, ImageType};
use gcnsim_launch::{Argument, Buffer};
use gcnsim_texture::{Filter, Image, Sampler, Wrap};
use strum::IntoEnumIterator;

use super::element::{Class, Element};
use super::format::Format;
use crate::error::Result;
use crate::files::cannot;

/// What is left out follows from the buffer's type and shape.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImageSpec {
    pub kind: ImageType,
    size: Option<Vec<u32>>,
    order: Option<ChannelOrder>,
    channel: Option<ChannelType>,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|word| !word.is_empty())
}

pub fn sampler(options: &str) -> gcnsim_isa::Result<Argument> {
    const WORDS: &str =
        "none, clamp_to_edge, clamp, repeat, mirrored_repeat, nearest, linear, normalized, unnormalized";
    let mut wrap = Wrap::Border;
    let mut filter = Filter::Nearest;
    let mut is_normalized = false;
    for word in words(options) {
        match word {
            "none" | "clamp" => wrap = Wrap::Border,
            "clamp_to_edge" => wrap = Wrap::Edge,
            "repeat" => wrap = Wrap::Repeat,
            "mirrored_repeat" => wrap = Wrap::Mirror,
            "nearest" => filter = Filter::Nearest,
            "linear" => filter = Filter::Linear,
            "normalized" | "unnormalized" => is_normalized = word == "normalized",
            _ => {
                return Err(
                    Diagnostic::new(format!("`{word}` is no option of a sampler")).help(format!("they are {WORDS}"))
                );
            }
        }
    }
    if matches!(wrap, Wrap::Repeat | Wrap::Mirror) && !is_normalized {
        return Err(Diagnostic::new("a sampler that repeats needs `normalized` coordinates"));
    }
    Ok(Sampler::new(wrap, filter, is_normalized).into())
}

impl ImageSpec {
    /// From what stands before the colon.
    pub fn parse(head: &str) -> gcnsim_isa::Result<ImageSpec> {
        let (name, options) = head.strip_suffix(')').and_then(|head| head.split_once('(')).unwrap_or((head, ""));
        let names: Vec<String> = ImageType::iter().map(|kind| kind.to_string()).collect();
        let unknown =
            || Diagnostic::new(format!("`{name}` is no type of image")).help(format!("they are {}", names.join(", ")));
        let mut spec =
            ImageSpec { kind: name.trim().parse().map_err(|_| unknown())?, size: None, order: None, channel: None };
        for word in words(options) {
            match word.split('x').map(str::parse).collect::<Result<Vec<u32>, _>>() {
                Ok(size) if size.len() == spec.kind.rank() => spec.size = Some(size),
                Ok(_) => {
                    return Err(Diagnostic::new(format!("the size of an {name} has {} numbers", spec.kind.rank())));
                }
                _ if let Ok(order) = word.parse() => spec.order = Some(order),
                _ if let Ok(channel) = word.parse() => spec.channel = Some(channel),
                _ => {
                    let known = ChannelOrder::iter()
                        .map(|it| it.to_string())
                        .chain(ChannelType::iter().map(|it| it.to_string()));
                    let help =
                        format!("write a size such as 64x32, or one of {}", known.collect::<Vec<_>>().join(", "));
                    return Err(Diagnostic::new(format!("`{word}` is no option of an image")).help(help));
                }
            }
        }
        Ok(spec)
    }

    pub fn layout(&self, format: &Format) -> gcnsim_isa::Result<ImageLayout> {
        let kind = self.kind;
        let missing = |what: &str| Diagnostic::new(format!("an {kind} of {} needs {what}", format.describe()));
        let Element { class, bytes } = format.element;
        let usual = match (class, bytes) {
            (Class::Float, 2) => Some(ChannelType::HalfFloat),
            (Class::Float, 4) => Some(ChannelType::Float),
            (Class::Unsigned, 1) => Some(ChannelType::UnormInt8),
            (Class::Unsigned, 2) => Some(ChannelType::UnormInt16),
            (Class::Unsigned, 4) => Some(ChannelType::UnsignedInt32),
            (Class::Signed, 1) => Some(ChannelType::SignedInt8),
            (Class::Signed, 2) => Some(ChannelType::SignedInt16),
            (Class::Signed, 4) => Some(ChannelType::SignedInt32),
            _ => None,
        };
        let channel = self.channel.or(usual.filter(|_| format.is_typed)).ok_or_else(|| missing("a channel type"))?;
        // An array's last axes are the height, the width, and the channels if there are several.
        let size: Vec<u32> = match (&self.size, format.shape.len().checked_sub(kind.rank()), self.order) {
            (Some(size), ..) => size.clone(),
            (None, Some(0), Some(order)) if kind.rank() == 1 => {
                vec![(format.shape[0] / order.channels() as u64) as u32]
            }
            (None, Some(0 | 1), _) => {
                format.shape[..kind.rank()].iter().rev().map(|&it| it.try_into().unwrap_or(0)).collect()
            }
            _ => {
                return Err(missing(&format!("a size, as in {kind}({})", ["64", "64x32", "64x32x6"][kind.rank() - 1])));
            }
        };
        let size = match size[..] {
            [width, layers] if kind == ImageType::OneArray => [width, 1, layers],
            _ => std::array::from_fn(|axis| size.get(axis).copied().unwrap_or(1)),
        };
        let with = |order| ImageLayout { kind, order, channel, size, pitch: size[0] };
        let fits = |layout: &ImageLayout| layout.bytes().is_ok_and(|bytes| bytes == format.bytes());
        let orders =
            self.order.map_or(vec![ChannelOrder::R, ChannelOrder::Rg, ChannelOrder::Rgba], |order| vec![order]);
        let first = with(orders[0]);
        first.format()?;
        orders.into_iter().map(with).find(fits).ok_or_else(|| {
            let [width, height, depth] = size;
            let channels = self.order.map_or("1, 2 or 4 channels".into(), |order| order.to_string());
            let error = format!(
                "{} does not fill {width}x{height}x{depth} texels of {channels} in {channel}",
                format.describe()
            );
            Diagnostic::new(error).help("no image has three channels")
        })
    }
}

/// Grey is one channel. Any other picture gets four.
pub fn read_png(name: &str, path: &Path) -> Result<(Buffer, Format)> {
    let failed = |error: png::DecodingError| cannot("read", path, error);
    let mut decoder = png::Decoder::new(BufReader::new(File::open(path).map_err(|error| cannot("read", path, error))?));
    let header = decoder.read_header_info().map_err(failed)?;
    if header.width.max(header.height) > Image::MAX_EXTENT {
        return Err(cannot("read", path, format!("its size exceeds limit {} texels each way", Image::MAX_EXTENT)));
    }
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().map_err(failed)?;
    let mut stored = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let frame = reader.next_frame(&mut stored).map_err(failed)?;
    let size = if frame.bit_depth == png::BitDepth::Sixteen { 2 } else { 1 };
    let sources: &[Option<usize>] = match frame.color_type.samples() {
        1 => &[Some(0)],
        2 => &[Some(0), Some(0), Some(0), Some(1)],
        3 => &[Some(0), Some(1), Some(2), None],
        _ => &[Some(0), Some(1), Some(2), Some(3)],
    };
    let shape = vec![frame.height.into(), frame.width.into(), sources.len() as u64];
    let format = Format { element: Element { class: Class::Unsigned, bytes: size }, shape, is_typed: true };
    let mut buffer = Buffer::zeroed(name, format.bytes())?;
    let texels =
        buffer.bytes_mut().chunks_mut(size * sources.len()).zip(stored.chunks(size * frame.color_type.samples()));
    for (texel, pixel) in texels {
        for (channel, source) in texel.chunks_mut(size).zip(sources) {
            channel.copy_from_slice(source.map_or(&[0xff; 2][..size], |source| &pixel[source * size..][..size]));
            channel.reverse();
        }
    }
    Ok((buffer, format))
}

/// Whether it has the type and the shape of a picture.
pub fn is_picture(format: &Format) -> bool {
    let is_channel = format.element.class == Class::Unsigned && format.element.bytes <= 2;
    is_channel && matches!(format.shape[..], [1..=0xffff, 1..=0xffff, 1 | 4])
}

pub fn write_png(out: &mut dyn Write, buffer: &Buffer, format: &Format) -> std::io::Result<()> {
    let mut encoder = png::Encoder::new(out, format.shape[1] as u32, format.shape[0] as u32);
    encoder.set_color(if format.shape[2] == 1 { png::ColorType::Grayscale } else { png::ColorType::Rgba });
    encoder.set_depth(if format.element.bytes == 1 { png::BitDepth::Eight } else { png::BitDepth::Sixteen });
    let samples = buffer.bytes().chunks(format.element.bytes).flat_map(|sample| sample.iter().rev().copied());
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&samples.collect::<Vec<u8>>())?;
    Ok(writer.finish()?)
}
