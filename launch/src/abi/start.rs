//! The recipe for a wavefront's first registers: worked out once for a launch, and replayed for each wavefront.

use std::collections::BTreeMap;

use gcnsim_isa::{Diagnostic, Features, Register, Result, WAVE_LANES};
use gcnsim_object::address_map::SCRATCH;
use gcnsim_object::{
    CodeObject, EntryKind, Kernel, LeadingSgprs, Parameter, Place, RegisterScalar, UserSgpr, scratch_descriptor,
};

use super::arguments::Value;
use super::{
    DISPATCH_PACKET_ADDRESS, Driver, EntryRegisters, KERNARG_ADDRESS, QUEUE_ADDRESS, SCRATCH_DESCRIPTOR_ADDRESS,
};
use crate::Grid;

/// EXEC's operand code. Its high half is the next.
pub const EXEC_LO: u16 = 126;
const VGPRS: u16 = 256;
/// Those that every processor has.
const SGPRS: u16 = 102;

pub(super) type Lanes = [u32; WAVE_LANES];

/// Receives a wavefront's first registers. A later value for a register replaces an earlier one.
pub trait FirstRegisters {
    /// `code` is below 128, and is the register's operand code on this processor: an SGPR's number, 106 for
    /// `vcc_lo`, 124 for `m0`, 126 for `exec_lo`.
    fn set_scalar(&mut self, code: u16, value: u32);
    /// `index` is a VGPR's number, or 256 more than an AGPR's.
    fn set_vector(&mut self, index: u16, lanes: &[u32; WAVE_LANES]);
    fn set_scc(&mut self, value: bool);
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Scalar {
    Constant(u32),
    GroupId(usize),
    GroupInfo,
}

#[derive(Clone, Debug)]
pub(super) enum Vector {
    Constant(Box<Lanes>),
    ItemId(usize),
    /// So many ids, in ten bits each.
    PackedIds(usize),
    /// The work-item's index in its workgroup.
    Index,
    /// A value for each such index.
    ByIndex(Box<[Lanes]>),
}

#[derive(Clone, Debug)]
pub(super) struct Recipe {
    pub scalars: Vec<(u16, Scalar)>,
    pub vectors: Vec<(u16, Vector)>,
    pub scc: Option<bool>,
    /// Lanes that start, where they have a work-item.
    pub exec: u64,
    /// The ids of each wavefront of a full workgroup.
    full_group: Vec<[Lanes; 3]>,
}

fn halves(value: u64) -> Vec<u32> {
    vec![value as u32, (value >> 32) as u32]
}

pub(super) fn dwords(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.chunks(4).map(|chunk| chunk.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte)))
}

fn user_value(value: UserSgpr, object: &CodeObject, kernel: &Kernel, driver: &Driver) -> Vec<u32> {
    let processor = object.processor;
    match value {
        UserSgpr::PrivateSegmentBuffer => {
            scratch_descriptor(processor, kernel.descriptor.private_element_bytes.unwrap_or(4)).into()
        }
        UserSgpr::DispatchPtr => halves(DISPATCH_PACKET_ADDRESS),
        UserSgpr::QueuePtr => halves(QUEUE_ADDRESS),
        UserSgpr::KernargSegmentPtr => halves(KERNARG_ADDRESS),
        UserSgpr::DispatchId => halves(0),
        UserSgpr::FlatScratchInit if processor.has(Features::FLAT_SCRATCH_IS_POINTER) => halves(SCRATCH),
        // An offset from a base that the hardware holds, then the size.
        UserSgpr::FlatScratchInit => vec![0, driver.scratch_bytes],
        UserSgpr::PrivateSegmentSize => vec![driver.scratch_bytes],
        UserSgpr::GroupCountX => vec![driver.grid.groups()[0]],
        UserSgpr::GroupCountY => vec![driver.grid.groups()[1]],
        UserSgpr::GroupCountZ => vec![driver.grid.groups()[2]],
    }
}

/// Lanes past the end of the workgroup go on counting in z.
fn item_ids([width, height, _]: [u32; 3], wave: u32) -> [Lanes; 3] {
    let first = wave * WAVE_LANES as u32;
    let mut x = first % width;
    let mut y = first / width % height;
    let mut z = first / width / height;
    let mut ids = [[0; WAVE_LANES]; 3];
    for lane in 0..WAVE_LANES {
        for (axis, id) in ids.iter_mut().zip([x, y, z]) {
            axis[lane] = id;
        }
        (x, y, z) = match () {
            () if x + 1 < width => (x + 1, y, z),
            () if y + 1 < height => (0, y + 1, z),
            () => (0, 0, z + 1),
        };
    }
    ids
}

impl Recipe {
    pub fn new(object: &CodeObject, kernel: &Kernel, driver: &Driver, arguments: &[u8]) -> Result<Self> {
        let layout = EntryRegisters::of(kernel, object.processor);
        if layout.sgprs > SGPRS || layout.vgprs > VGPRS {
            return Err(Diagnostic::new(format!(
                "`{}` starts with {} SGPRs and {} VGPRs, which exceeds limit {SGPRS} or {VGPRS}",
                kernel.name, layout.sgprs, layout.vgprs
            )));
        }
        let waves = driver.grid.group_items().div_ceil(WAVE_LANES as u32);
        let mut recipe = Recipe {
            scalars: Vec::new(),
            vectors: Vec::new(),
            scc: None,
            exec: u64::MAX,
            full_group: (0..waves).map(|wave| item_ids(driver.grid.local, wave)).collect(),
        };
        if kernel.kind == EntryKind::Kernel && layout.user.is_empty() && kernel.descriptor.preloaded.is_empty() {
            // Outside HSA and Mesa only the count of user SGPRs is recorded, and only this pointer is of any use.
            for pair in 0..kernel.descriptor.user_sgpr_count / 2 {
                recipe.set_scalars(2 * pair, halves(KERNARG_ADDRESS));
            }
        }
        match kernel.leading_sgprs {
            Some(LeadingSgprs::ScratchDescriptor) => {
                recipe.set_scalars(0, scratch_descriptor(object.processor, 4).into_iter().take(2));
            }
            Some(LeadingSgprs::ScratchPointer) => recipe.set_scalars(0, halves(SCRATCH_DESCRIPTOR_ADDRESS)),
            None => {}
        }
        if (kernel.needs_flat_scratch_set || object.processor.has(Features::ARCHITECTED_FLAT_SCRATCH))
            && let Some(first) = Register::FLAT_SCRATCH.number(object.processor)
        {
            let is_pointer = object.processor.has(Features::FLAT_SCRATCH_IS_POINTER);
            recipe.set_scalars(first, if is_pointer { halves(SCRATCH) } else { vec![driver.scratch_bytes, 0] });
        }
        for &(value, first) in &layout.user {
            recipe.set_scalars(first, user_value(value, object, kernel, driver));
        }
        let preloaded = kernel.descriptor.preloaded.clone();
        let padded = dwords(arguments).chain(std::iter::repeat(0));
        recipe.set_scalars(layout.preloaded, padded.skip(preloaded.start.into()).take(preloaded.len()));
        for axis in 0..3 {
            recipe.scalars.extend(layout.group_id[axis].map(|code| (code, Scalar::GroupId(axis))));
            let id = if layout.are_ids_packed && axis > 0 { Vector::PackedIds(axis + 1) } else { Vector::ItemId(axis) };
            recipe.vectors.extend(layout.item_id[axis].map(|index| (index, id)));
        }
        recipe.scalars.extend(layout.group_info.map(|code| (code, Scalar::GroupInfo)));
        recipe.scalars.extend(layout.wave_offset.map(|code| (code, Scalar::Constant(0))));
        Ok(recipe)
    }

    pub fn set_scalars(&mut self, first: u16, values: impl IntoIterator<Item = u32>) {
        self.scalars.extend((first..).zip(values.into_iter().map(Scalar::Constant)));
    }

    pub fn set_vectors(&mut self, first: u16, values: impl IntoIterator<Item = u32>) {
        self.vectors.extend((first..).zip(values.into_iter().map(|value| Vector::Constant(Box::new([value; _])))));
    }

    /// Gives `count` VGPRs the work-item's index, as one wide number.
    pub fn set_index(&mut self, first: u16, count: u16) {
        self.set_vectors(first, (0..count).map(|_| 0));
        self.vectors.push((first, Vector::Index));
    }

    pub fn set_argument(&mut self, parameter: &Parameter, value: &Value) {
        match (parameter.place, value) {
            (Place::Sgpr(first), Value::Bytes(bytes)) => self.set_scalars(first, dwords(bytes)),
            (Place::Vgpr(first), Value::Bytes(bytes)) => self.set_vectors(first, dwords(bytes)),
            (Place::Vgpr(first), Value::Lane) if parameter.size > 0 => {
                self.set_index(first, parameter.size.div_ceil(4) as u16);
            }
            _ => {}
        }
    }

    /// For an argument whose scalars have registers of their own.
    pub fn set_split_argument(&mut self, scalars: &[RegisterScalar], value: &Value) {
        let dwords = |bytes: &[u8]| {
            let mut dwords = BTreeMap::<Register, u32>::new();
            for (register, bits) in scalars.iter().flat_map(|scalar| scalar.write(bytes)) {
                *dwords.entry(register).or_default() |= bits;
            }
            dwords
        };
        let Value::Bytes(bytes) = value else {
            let items = (self.full_group.len() * WAVE_LANES) as u32;
            let by_item: Vec<_> = (0..items).map(|item| dwords(&item.to_le_bytes())).collect();
            for register in by_item[0].keys() {
                let waves = by_item.chunks(WAVE_LANES).map(|wave| std::array::from_fn(|lane| wave[lane][register]));
                self.vectors.push((register.first, Vector::ByIndex(waves.collect())));
            }
            return;
        };
        for (register, dword) in dwords(bytes) {
            if register.is_vector() {
                self.set_vectors(register.first, [dword]);
            } else {
                self.set_scalars(register.first, [dword]);
            }
        }
    }

    /// Gives a zero to an SGPR through which `kernel` finds its private memory. An argument there must be one too.
    pub fn set_scratch_sgpr(&mut self, kernel: &Kernel, sgpr: u16) -> Result<()> {
        if let Some((_, Scalar::Constant(value @ 1..))) = self.scalars.iter().rfind(|(code, _)| *code == sgpr) {
            let name = &kernel.name;
            let message =
                format!("`{name}` finds its private memory through s{sgpr}, where an argument puts {value:#x}");
            return Err(Diagnostic::new(message).help("give that argument the value 0"));
        }
        self.set_scalars(sgpr, [0]);
        Ok(())
    }

    pub fn group_id_axis(&self, code: u16) -> Option<usize> {
        match self.scalars.iter().rfind(|&&(other, _)| other == code)? {
            &(_, Scalar::GroupId(axis)) => Some(axis),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn start(&self, grid: &Grid, group_id: [u32; 3], wave: u32, registers: &mut impl FirstRegisters) {
        let size = grid.group_size(group_id);
        let items = size.iter().product::<u32>();
        let first = wave * WAVE_LANES as u32;
        for &(code, scalar) in &self.scalars {
            let value = match scalar {
                Scalar::Constant(value) => value,
                Scalar::GroupId(axis) => group_id[axis],
                Scalar::GroupInfo => u32::from(wave == 0) << 31 | wave << 6 | items.div_ceil(WAVE_LANES as u32),
            };
            registers.set_scalar(code, value);
        }
        let live = u64::MAX.unbounded_shr(64 - items.saturating_sub(first).min(64));
        registers.set_scalar(EXEC_LO, (self.exec & live) as u32);
        registers.set_scalar(EXEC_LO + 1, ((self.exec & live) >> 32) as u32);
        if let Some(value) = self.scc {
            registers.set_scc(value);
        }
        let partial;
        let ids = match self.full_group.get(wave as usize) {
            Some(ids) if size == grid.local => ids,
            _ => {
                partial = item_ids(size, wave);
                &partial
            }
        };
        for (index, vector) in &self.vectors {
            match vector {
                Vector::Constant(lanes) => registers.set_vector(*index, lanes),
                Vector::ItemId(axis) => registers.set_vector(*index, &ids[*axis]),
                Vector::PackedIds(count) => {
                    let packed = |lane: usize| ids[..*count].iter().rfold(0, |all, id| all << 10 | id[lane] & 0x3ff);
                    registers.set_vector(*index, &std::array::from_fn(packed));
                }
                Vector::ByIndex(waves) => registers.set_vector(*index, &waves[wave as usize]),
                Vector::Index => registers.set_vector(*index, &std::array::from_fn(|lane| first + lane as u32)),
            }
        }
    }
}
