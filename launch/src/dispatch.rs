//! Plain launch data: what every engine is asked to do. It says nothing of how arguments reach a kernel.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use gcnsim_isa::{Diagnostic, MAX_GROUP_ITEMS, Result};

use crate::BufferId;
use crate::images::Descriptor;

pub const DEFAULT_MAX_STEPS: u64 = 100_000_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// A value's little-endian bytes. `align` matters only where the program has no argument metadata.
    Value {
        bytes: Vec<u8>,
        align: Option<u32>,
    },
    Buffer(BufferId),
    /// Any address in global memory, such as one inside a buffer or that of a global variable.
    Address(u64),
    /// A pointer to this many bytes of LDS.
    Local(u32),
    /// A pointer to LDS that starts as a copy of a buffer, and is copied back when the only workgroup ends.
    LocalCopy(BufferId, u32),
    Descriptor(Box<Descriptor>),
    Null,
    /// Each work-item's index in its workgroup, for a shader's per-lane argument or a VGPR.
    Lane,
}

impl Argument {
    /// Where it points, in global memory.
    pub fn address(&self) -> Option<u64> {
        match *self {
            Argument::Buffer(id) => Some(id.address()),
            Argument::Address(address) => Some(address),
            _ => None,
        }
    }

    /// The buffer that it points into, or that holds its texels.
    pub fn buffer(&self) -> Option<BufferId> {
        if let Argument::LocalCopy(id, _) = *self {
            return Some(id);
        }
        BufferId::near(if let Argument::Descriptor(descriptor) = self { descriptor.image?.1 } else { self.address()? })
    }
}

/// A valid grid: no extent is zero, and a workgroup has at most [`MAX_GROUP_ITEMS`] work-items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Grid {
    pub dimensions: u8,
    /// In work-items. The last workgroup of a dimension is partial where `local` does not divide it.
    pub global: [u32; 3],
    pub local: [u32; 3],
    pub offset: [u64; 3],
}

impl Grid {
    /// The dimension count is that of `global`; `local` and `offset` may be shorter.
    pub fn new(global: &[u32], local: &[u32], offset: &[u64]) -> Result<Self> {
        fn padded<T: Copy>(given: &[T], rest: T) -> [T; 3] {
            std::array::from_fn(|axis| given.get(axis).copied().unwrap_or(rest))
        }
        let dimensions = global.len();
        if !(1..=3).contains(&dimensions) {
            return Err(Diagnostic::new(format!("a grid has 1 to 3 dimensions, not {dimensions}")));
        }
        if local.len() > 3 || local.iter().skip(dimensions).any(|&extent| extent != 1) || offset.len() > dimensions {
            return Err(Diagnostic::new(format!(
                "the workgroup size or the offset has more dimensions than the grid, which has {dimensions}"
            )));
        }
        if global.contains(&0) || local.contains(&0) {
            return Err(Diagnostic::new("a grid or workgroup size is zero"));
        }
        let items: u128 = local.iter().map(|&extent| u128::from(extent)).product();
        if items > MAX_GROUP_ITEMS.into() {
            return Err(Diagnostic::new(format!("a workgroup of {items} work-items exceeds limit {MAX_GROUP_ITEMS}")));
        }
        let global = padded(global, 1);
        let local = padded(local, 1);
        let offset = padded(offset, 0);
        let grid = Grid { dimensions: dimensions as u8, global, local, offset };
        let groups: u128 = grid.groups().iter().map(|&count| u128::from(count)).product();
        if groups > u32::MAX.into() {
            return Err(Diagnostic::new(format!("a grid of {groups} workgroups exceeds limit {}", u32::MAX)));
        }
        Ok(grid)
    }

    /// Workgroups along each dimension, partial ones included.
    pub fn groups(&self) -> [u32; 3] {
        std::array::from_fn(|axis| self.global[axis].div_ceil(self.local[axis]))
    }

    pub fn group_count(&self) -> u32 {
        self.groups().iter().product()
    }

    /// The id of the workgroup with this index; x runs fastest.
    #[inline]
    pub fn group_id(&self, index: u32) -> [u32; 3] {
        // Most grids are one row, and then need no division.
        if u64::from(index) * u64::from(self.local[0]) < self.global[0].into() {
            return [index, 0, 0];
        }
        let [x, y, _] = self.groups();
        [index % x, index / x % y, index / x / y]
    }

    /// The size of one workgroup, whose work-items fill wavefronts in order with x fastest.
    #[inline]
    pub fn group_size(&self, id: [u32; 3]) -> [u32; 3] {
        std::array::from_fn(|axis| self.local[axis].min(self.global[axis] - id[axis] * self.local[axis]))
    }

    /// Work-items in a full workgroup.
    pub fn group_items(&self) -> u32 {
        self.local.iter().product()
    }
}

/// What interpolation reads for one channel of one attribute.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Attribute {
    pub index: u8,
    pub channel: u8,
    /// P0, P10 and P20.
    pub parameters: [f32; 3],
}

/// Lets another thread watch a run, and stop it.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    finished: Arc<AtomicU64>,
    is_interrupted: Arc<AtomicBool>,
}

impl Progress {
    pub fn add_finished_groups(&self, count: u64) {
        self.finished.fetch_add(count, Ordering::Relaxed);
    }

    pub fn finished_groups(&self) -> u64 {
        self.finished.load(Ordering::Relaxed)
    }

    /// For a run that starts again.
    pub fn rewind_to(&self, finished_groups: u64) {
        self.finished.store(finished_groups, Ordering::Relaxed);
    }

    /// For a further run, which stops with this one and is not counted in it.
    pub fn uncounted(&self) -> Progress {
        Progress { finished: Arc::default(), ..self.clone() }
    }

    pub fn interrupt(&self) {
        self.is_interrupted.store(true, Ordering::Relaxed);
    }

    /// The error with which an engine ends, once it has been interrupted.
    #[inline]
    pub fn interruption(&self) -> Option<Diagnostic> {
        self.is_interrupted.load(Ordering::Relaxed).then(|| Diagnostic::new("the run was interrupted"))
    }
}

#[derive(Clone, Debug)]
pub struct Dispatch {
    /// The entry point's name, as the program spells it.
    pub kernel: String,
    pub grid: Grid,
    pub dynamic_lds: u32,
    pub arguments: Vec<Argument>,
    pub attributes: Vec<Attribute>,
    /// Starting values of registers, by their names in assembly: `s4`, `s[0:3]`, `v1`, `exec`, `m0`.
    pub presets: Vec<(String, Argument)>,
    /// Registers of the first wavefront to report at its end.
    pub dumps: Vec<String>,
    /// Instructions that one wavefront may execute; `u64::MAX` for no limit.
    pub max_steps: u64,
    /// Host threads, at least 1. With 1 the run stays on the calling thread.
    pub threads: usize,
    pub progress: Progress,
}

impl Dispatch {
    pub fn new(kernel: impl Into<String>, grid: Grid, arguments: Vec<Argument>) -> Self {
        Dispatch {
            kernel: kernel.into(),
            grid,
            dynamic_lds: 0,
            arguments,
            attributes: Vec::new(),
            presets: Vec::new(),
            dumps: Vec::new(),
            max_steps: DEFAULT_MAX_STEPS,
            threads: 1,
            progress: Progress::default(),
        }
    }
}
