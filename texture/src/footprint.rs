//! From an address to the texels that it touches, and from those to a result.

use gcnsim_isa::{AddressField, AddressPart, Dimension, ImageKind, ImageOperation, Level};
use half::f16;
use smallvec::{SmallVec, smallvec};

use crate::{Filter, Image, Problem, Sampler, signed_field};

/// One lane's address. Where the operation samples, all but the offsets are the bits of floats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Address {
    pub offsets: u32,
    pub bias: u32,
    pub reference: u32,
    pub gradients: [[u32; 3]; 2],
    pub coordinates: [u32; 4],
    pub level: u32,
    pub clamp: u32,
}

fn real(bits: u32) -> f64 {
    let value = f32::from_bits(bits);
    if value.is_nan() { 0.0 } else { value.into() }
}

impl Address {
    /// `bits` is the field alone, with 16 bits if it has only those.
    pub fn set(&mut self, operation: ImageOperation, field: AddressField, bits: u32) {
        let is_half = field.half.is_some() && operation.samples();
        *match field.part {
            AddressPart::Offset => &mut self.offsets,
            AddressPart::Bias => &mut self.bias,
            AddressPart::Reference => &mut self.reference,
            AddressPart::Gradient(direction, axis) => &mut self.gradients[usize::from(direction)][usize::from(axis)],
            AddressPart::Coordinate(index) => &mut self.coordinates[usize::from(index)],
            AddressPart::Level => &mut self.level,
            AddressPart::Clamp => &mut self.clamp,
        } = if is_half { f16::from_bits(bits as u16).to_f32().to_bits() } else { bits };
    }

    /// Takes the gradients from the first three lanes of a quad: top left, top right and bottom left.
    pub fn derive(&mut self, [corner, right, below]: [&Address; 3]) {
        let difference = |other: &Address| {
            let along = |axis: usize| (real(other.coordinates[axis]) - real(corner.coordinates[axis])) as f32;
            std::array::from_fn(|axis| along(axis).to_bits())
        };
        self.gradients = [difference(right), difference(below)];
    }
}

/// What all lanes of an access share.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub operation: ImageOperation,
    pub image: Image,
    /// How the coordinates are to be read.
    pub dimension: Dimension,
    pub sampler: Sampler,
    pub is_unnormalized: bool,
    pub dmask: u8,
}

/// The texels that one lane's access touches.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Footprint {
    /// Each one's address and weight. It has no address if it is outside the image.
    pub taps: SmallVec<[(Option<u64>, f64); 4]>,
    /// Of a query.
    answer: [u32; 4],
    reference: u32,
}

/// The indices along one axis, with their weights.
type Span = SmallVec<[(Option<u32>, f64); 2]>;

impl Request {
    pub fn check(&self) -> Result<(), Problem> {
        match self.operation.kind {
            ImageKind::GatherRow => Err(Problem::Unsupported("gathers along a row")),
            ImageKind::Gather if self.dimension.axes() != 2 => {
                Err(Problem::Invalid("a gather needs an image of two dimensions".into()))
            }
            _ if self.needs_level() && self.operation.level != Level::Explicit && self.sampler.is_anisotropic() => {
                Err(Problem::Unsupported("anisotropic filters"))
            }
            _ if self.operation.samples() => self.sampler.check(),
            _ => Ok(()),
        }
    }

    fn needs_level(&self) -> bool {
        let has_levels = self.image.last_level() > 0 && self.sampler.mip_filter().is_some();
        let has_two_filters = self.sampler.filter(0, true) != self.sampler.filter(0, false);
        let matters = has_levels || has_two_filters || self.sampler.is_anisotropic();
        self.operation.samples()
            && self.operation.level != Level::Zero
            && (matters || self.operation.kind == ImageKind::Lod)
    }

    /// Whether the result hangs on the coordinates of the lane's neighbours, which [`Address::derive`] brings in.
    pub fn needs_quad(&self) -> bool {
        matches!(self.operation.level, Level::Implicit | Level::Biased) && self.needs_level()
    }

    pub fn footprint(&self, address: &Address) -> Result<Footprint, Problem> {
        let mut footprint = Footprint { reference: address.reference, ..Footprint::default() };
        match self.operation.kind {
            ImageKind::Size => footprint.answer = self.size(address.level),
            ImageKind::Lod => {
                let (wanted, clamped) = self.lod(address);
                let [wanted, level] = [wanted, clamped.clamp(0.0, self.image.last_level().into())];
                footprint.answer = [level as f32, wanted as f32, 0.0, 0.0].map(f32::to_bits);
            }
            _ if self.operation.samples() => self.filter(address, &mut footprint)?,
            _ => {
                let axes = usize::from(self.dimension.axes());
                let mut at = [0; 3];
                at[..axes].copy_from_slice(&address.coordinates[..axes]);
                if self.dimension.is_layered() && self.image.dimension.is_layered() {
                    at[2] = address.coordinates[axes];
                }
                footprint.taps.push((self.image.texel(address.level, at), 1.0));
            }
        }
        Ok(footprint)
    }

    fn size(&self, level: u32) -> [u32; 4] {
        let levels = self.image.last_level() + 1;
        let [width, height, depth] = if level < levels { self.image.extent(level) } else { [0; 3] };
        match self.image.dimension {
            Dimension::OneArray => [width, depth, height, levels],
            _ => [width, height, depth, levels],
        }
    }

    fn is_normalized(&self) -> bool {
        self.sampler.is_normalized() && !self.is_unnormalized
    }

    /// The level of detail, before and after it is clamped.
    fn lod(&self, address: &Address) -> (f64, f64) {
        let extent = self.image.extent(0);
        let length = |gradient: [u32; 3]| {
            let scale = |axis: usize| if self.is_normalized() { f64::from(extent[axis]) } else { 1.0 };
            let squares = (0..self.dimension.axes().into()).map(|axis| (real(gradient[axis]) * scale(axis)).powi(2));
            squares.sum::<f64>()
        };
        let wanted = match self.operation.level {
            Level::Zero => 0.0,
            Level::Explicit => real(address.level),
            _ => libm::log2(length(address.gradients[0]).max(length(address.gradients[1]))) / 2.0 + real(address.bias),
        };
        let wanted = if wanted.is_nan() { 0.0 } else { wanted + self.sampler.lod_bias() };
        let [least, most] = self.sampler.lod_range();
        let of_image = f64::from(self.image.min_lod) / 256.0 - f64::from(self.image.levels[0]);
        let of_address = if self.operation.has_clamp { real(address.clamp) } else { least };
        (wanted, wanted.min(most).max(least).max(of_image).max(of_address))
    }

    fn filter(&self, address: &Address, footprint: &mut Footprint) -> Result<(), Problem> {
        let (_, lod) = self.lod(address);
        let minifies = lod > 0.0;
        let lod = lod.clamp(0.0, self.image.last_level().into());
        let blends = self.operation.kind == ImageKind::Sample && !self.image.format.number.is_integer();
        let levels: SmallVec<[(f64, f64); 2]> = match self.sampler.mip_filter() {
            None => smallvec![(0.0, 1.0)],
            Some(Filter::Linear) if blends && lod.fract() > 0.0 => {
                smallvec![(lod.floor(), 1.0 - lod.fract()), (lod.ceil(), lod.fract())]
            }
            Some(_) => smallvec![((lod + 0.5).floor(), 1.0)],
        };
        for (level, share) in levels {
            let level = level as u32;
            let span = |axis: usize| {
                let is_linear = blends && self.sampler.filter(axis, minifies) == Filter::Linear;
                self.span(address, level, axis, is_linear || self.operation.kind == ImageKind::Gather)
            };
            let [xs, ys, zs] = [span(0)?, span(1)?, span(2)?];
            for (z, z_weight) in zs {
                for &(y, y_weight) in &ys {
                    for &(x, x_weight) in &xs {
                        let texel = (|| self.image.texel(level, [x?, y?, z?]))();
                        footprint.taps.push((texel, share * x_weight * y_weight * z_weight));
                    }
                }
            }
        }
        // A texel of no weight is not fetched, so that a NaN in it does not spread.
        footprint.taps.retain(|&mut (_, weight)| weight > 0.0 || self.operation.kind == ImageKind::Gather);
        Ok(())
    }

    fn layer(&self, address: &Address) -> u32 {
        if !self.dimension.is_layered() {
            return 0;
        }
        let given = real(address.coordinates[usize::from(self.dimension.axes())]).round_ties_even() as u32;
        // A cube's coordinate counts eight for each cube, of which six are faces.
        let layer = if self.dimension == Dimension::Cube { given / 8 * 6 + (given % 8).min(5) } else { given };
        layer.min(self.image.extent(0)[2] - 1)
    }

    fn span(&self, address: &Address, level: u32, axis: usize, is_linear: bool) -> Result<Span, Problem> {
        /// Past this, a float has no fraction left, and an index would overflow.
        const FAR: f64 = (1u64 << 40) as f64;
        if axis >= self.dimension.axes().into() {
            return Ok(smallvec![(Some(if axis == 2 { self.layer(address) } else { 0 }), 1.0)]);
        }
        let size = self.image.extent(level)[axis];
        let is_cube = self.dimension == Dimension::Cube;
        // The coordinates on a face run from 1 to 2.
        let given = real(address.coordinates[axis]) - f64::from(is_cube);
        let scaled = if self.is_normalized() { given * f64::from(size) } else { given };
        let offset = signed_field(address.offsets, 8 * axis as u32, 6);
        let wrap = if is_cube { crate::Wrap::Edge } else { self.sampler.wrap(axis) };
        let position = wrap.position((scaled + f64::from(offset)).clamp(-FAR, FAR), size);
        if !is_linear {
            let snapped = if self.sampler.truncates() { position } else { (position * 256.0).round() / 256.0 };
            return Ok(smallvec![(wrap.index(snapped.floor() as i64, size), 1.0)]);
        }
        if is_cube && self.sampler.crosses_faces() && !(0.5..=f64::from(size) - 0.5).contains(&position) {
            return Err(Problem::Unsupported("filters across the edge of a cube's face"));
        }
        let first = (position - 0.5).floor();
        let weight = position - 0.5 - first;
        Ok(smallvec![(wrap.index(first as i64, size), 1.0 - weight), (wrap.index(first as i64 + 1, size), weight)])
    }

    /// The channels that `dmask` picks, in order. `elements` has what lies at each tap that has an address.
    pub fn resolve(&self, footprint: &Footprint, elements: &[u128]) -> SmallVec<[u32; 4]> {
        let format = self.image.format;
        let components = |tap: usize| {
            let mut components = match footprint.taps[tap].0 {
                Some(_) => format.unpack(elements[tap]),
                None => self.sampler.border().map(|is_one| if is_one { format.number.one() } else { 0 }),
            };
            if self.operation.has_compare {
                let [reference, depth] = [footprint.reference, components[0]].map(f32::from_bits);
                components = [f32::from(self.sampler.passes(reference, depth)).to_bits(); 4];
            }
            components
        };
        let channels = match self.operation.kind {
            ImageKind::Size | ImageKind::Lod => footprint.answer,
            ImageKind::Gather => {
                let channel = self.dmask.trailing_zeros() as usize % 4;
                return [2, 3, 1, 0].into_iter().map(|tap| format.select(components(tap))[channel]).collect();
            }
            ImageKind::Sample if footprint.taps.len() > 1 => format.select(std::array::from_fn(|component| {
                let taps = footprint.taps.iter().enumerate();
                let terms =
                    taps.map(|(tap, (_, weight))| weight * f64::from(f32::from_bits(components(tap)[component])));
                let sum = terms.sum::<f64>() as f32;
                (if sum.is_nan() { f32::NAN } else { sum }).to_bits()
            })),
            ImageKind::Sample => format.select(components(0)),
            kind => {
                let element = if footprint.taps[0].0.is_some() { elements[0] } else { 0 };
                match kind {
                    ImageKind::LoadPacked { signed: true } if format.bytes() < 4 => {
                        [signed_field(element as u32, 0, 8 * format.bytes()) as u32, 0, 0, 0]
                    }
                    ImageKind::LoadPacked { .. } => [0, 32, 64, 96].map(|first| (element >> first) as u32),
                    _ => format.decode(element),
                }
            }
        };
        self.enabled().map(|channel| channels[channel]).collect()
    }

    fn enabled(&self) -> impl Iterator<Item = usize> {
        (0..4).filter(|channel| (self.dmask >> channel) & 1 != 0)
    }

    /// The element that a store makes of the channels that `dmask` picks.
    pub fn element(&self, data: &[u32]) -> u128 {
        let mut channels = [None; 4];
        self.enabled().zip(data).for_each(|(channel, &value)| channels[channel] = Some(value));
        if self.operation.kind == ImageKind::StorePacked {
            return channels.iter().rev().fold(0, |bits, dword| (bits << 32) | u128::from(dword.unwrap_or(0)));
        }
        self.image.format.encode(channels)
    }
}
