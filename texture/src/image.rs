//! Image descriptors, and where a texel lies in a linear image.

use gcnsim_isa::{Dimension, Features, Processor};

use crate::{ElementFormat, Problem, Selects, field};

const FIRST_TYPE: u32 = 8;
/// Before gfx9 a descriptor has an index into the driver's table, in which these two are linear.
const LINEAR_TILING_INDICES: [u32; 2] = [8, 31];
const LEVEL_ALIGN: u64 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    /// A multiple of 256.
    pub base: u64,
    pub dimension: Dimension,
    pub format: ElementFormat,
    /// Of level 0. The third is the depth, or the count of all layers.
    pub size: [u32; 3],
    /// The elements from one row to the next.
    pub pitch: u32,
    /// The first and the last that the descriptor shows.
    pub levels: [u32; 2],
    pub layers: [u32; 2],
    /// In 256ths of a level.
    pub min_lod: u32,
}

impl Image {
    /// The most texels along a row or a column, and the most slices or layers.
    pub const MAX_EXTENT: u32 = 1 << 14;
    pub const MAX_DEPTH: u32 = 1 << 13;

    /// One level, with no gaps.
    pub fn plain(base: u64, dimension: Dimension, format: ElementFormat, size: [u32; 3]) -> Image {
        let layers = [0, if dimension.is_layered() { size[2] - 1 } else { 0 }];
        Image { base, dimension, format, size, pitch: size[0], levels: [0, 0], layers, min_lod: 0 }
    }

    pub fn base_of(words: [u32; 8]) -> u64 {
        (u64::from(field(words[1], 0, 8)) << 40) | (u64::from(words[0]) << 8)
    }

    /// None for an unbound image, which reads as zero and drops writes.
    pub fn decode(words: [u32; 8], cpu: Processor) -> Result<Option<Image>, Problem> {
        let kind = field(words[3], 28, 4);
        let data = field(words[1], 20, 6);
        if words[..4] == [0; 4] || (kind >= FIRST_TYPE && data == 0) {
            return Ok(None);
        }
        let Some(&dimension) = Dimension::ALL.get(kind.wrapping_sub(FIRST_TYPE) as usize) else {
            return Err(Problem::Invalid(format!("the descriptor has type {kind}, which is no image's")));
        };
        let has_modes = cpu.has(Features::SWIZZLE_MODES);
        let tiling = field(words[3], 20, 5);
        if dimension.is_multisampled()
            || !(if has_modes { tiling == 0 } else { LINEAR_TILING_INDICES.contains(&tiling) })
        {
            return Err(Problem::Unsupported("tiled and multisampled images"));
        }
        let depth = field(words[4], 0, 13);
        let last_layer = if has_modes { depth } else { field(words[5], 13, 13) };
        let has_slices = dimension == Dimension::Three;
        let image = Image {
            base: Image::base_of(words),
            dimension,
            format: ElementFormat::new(data, field(words[1], 26, 4), Selects::of(words[3]))?,
            size: [
                field(words[2], 0, 14) + 1,
                if dimension.axes() > 1 { field(words[2], 14, 14) + 1 } else { 1 },
                if has_slices { depth + 1 } else { depth.max(last_layer) + 1 },
            ],
            pitch: field(words[4], 13, if has_modes { 16 } else { 14 }) + 1,
            levels: [field(words[3], 12, 4), field(words[3], 16, 4)],
            layers: if has_slices { [0, 0] } else { [field(words[5], 0, 13), last_layer] },
            min_lod: field(words[1], 8, 12),
        };
        if image.levels[0] > image.levels[1] || image.layers[0] > image.layers[1] {
            return Err(Problem::Invalid("the descriptor's first level or layer lies after its last".into()));
        }
        Ok(Some(image))
    }

    pub fn encode(&self, cpu: Processor) -> [u32; 8] {
        let has_modes = cpu.has(Features::SWIZZLE_MODES);
        let tiling = if has_modes { 0 } else { LINEAR_TILING_INDICES[0] };
        let format = self.format;
        [
            (self.base >> 8) as u32,
            (self.base >> 40) as u32 | (self.min_lod << 8) | (format.data << 20) | ((format.number as u32) << 26),
            (self.size[0] - 1) | ((self.size[1] - 1) << 14),
            format.selects.bits()
                | (self.levels[0] << 12)
                | (self.levels[1] << 16)
                | (tiling << 20)
                | ((FIRST_TYPE + self.dimension as u32) << 28),
            (self.size[2] - 1) | ((self.pitch - 1) << 13),
            self.layers[0] | if has_modes { 0 } else { self.layers[1] << 13 },
            0,
            0,
        ]
    }

    /// What an instruction's coordinates mean: it gives a layer only with `da`.
    pub fn addressed_as(&self, da: bool) -> Dimension {
        match (self.dimension, da) {
            (Dimension::One, true) => Dimension::OneArray,
            (Dimension::Two, true) => Dimension::TwoArray,
            (Dimension::OneArray, false) => Dimension::One,
            (Dimension::TwoArray, false) => Dimension::Two,
            (dimension, _) => dimension,
        }
    }

    pub(crate) fn last_level(&self) -> u32 {
        self.levels[1] - self.levels[0]
    }

    /// The third is the depth, or the count of layers that the descriptor shows. `level` counts from its first.
    pub(crate) fn extent(&self, level: u32) -> [u32; 3] {
        let [width, height, depth] = self.size.map(|size| (size >> (self.levels[0] + level)).max(1));
        let layers = if self.dimension.is_layered() { self.layers[1] - self.layers[0] + 1 } else { 1 };
        [width, height, if self.dimension == Dimension::Three { depth } else { layers }]
    }

    /// The bytes of a row, of a slice, and of all slices, at a level that counts from 0.
    fn strides(&self, level: u32) -> [u64; 3] {
        let shrunk = |size: u32| u64::from((size >> level).max(1));
        let row = shrunk(self.pitch) * u64::from(self.format.bytes());
        let slice = row * shrunk(self.size[1]);
        let slices = if self.dimension == Dimension::Three { shrunk(self.size[2]) } else { self.size[2].into() };
        [row, slice, slice * slices]
    }

    /// Of all levels. Each follows the one before, at the next multiple of 256 bytes.
    pub fn bytes(&self) -> u64 {
        self.level_start(self.levels[1]) + self.strides(self.levels[1])[2]
    }

    fn level_start(&self, level: u32) -> u64 {
        (0..level).map(|before| self.strides(before)[2].next_multiple_of(LEVEL_ALIGN)).sum()
    }

    /// None outside the image.
    pub(crate) fn texel(&self, level: u32, at: [u32; 3]) -> Option<u64> {
        if level > self.last_level() || at.into_iter().zip(self.extent(level)).any(|(at, extent)| at >= extent) {
            return None;
        }
        let level = self.levels[0] + level;
        let [row, slice, _] = self.strides(level);
        let [x, y, z] = [at[0], at[1], at[2] + self.layers[0]].map(u64::from);
        Some(self.base + self.level_start(level) + z * slice + y * row + x * u64::from(self.format.bytes()))
    }
}
