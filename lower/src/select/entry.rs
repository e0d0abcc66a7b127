//! How an entry point starts and ends: its descriptor, its first registers, and what it reads of the launch's memory.

use gcnsim_ir::{Type, Value};
use gcnsim_isa::Op::*;
use gcnsim_isa::{Counters, Features, Instruction, Register, Result};
use gcnsim_launch::abi::{DISPATCH_PACKET_BYTES, EntryRegisters};
use gcnsim_object::{Descriptor, HiddenBlock, Kernel, ParameterKind, Place, UserSgpr};

use super::builder::{ONES, Pair, Part, Part::Const, Parts, ZERO, pair, parts_of, wide};
use super::plan::Input;
use super::selector::{Selector, unsupported};
use super::signature;
use crate::lds::KERNEL_ID_ATTRIBUTE;
use crate::mir::convention::{SCRATCH_DESCRIPTOR, SET_ASIDE, STACK_POINTER};
use crate::mir::{Bank, Function, Inst, Kind, Role, Slice};

/// The launch's memory is read in aligned pieces of this many dwords, of which dead code removal keeps what is used.
const PIECE: u32 = 8;
/// Pieces within this many dwords of their pointer are read once, at the start.
const PRELOADED: u32 = 128;
const MAX_RESULT_VGPRS: usize = 48;

#[derive(Default)]
struct ShaderResults {
    scalars: Parts,
    vectors: Parts,
}

fn user_sgpr(input: Input) -> Option<UserSgpr> {
    match input {
        Input::DispatchPtr => Some(UserSgpr::DispatchPtr),
        Input::QueuePtr => Some(UserSgpr::QueuePtr),
        Input::KernargPtr | Input::ImplicitArgPtr => Some(UserSgpr::KernargSegmentPtr),
        Input::DispatchId => Some(UserSgpr::DispatchId),
        _ => None,
    }
}

impl Selector<'_> {
    /// Takes over registers that hold something at the start. Copy them before anything else is written.
    pub(super) fn incoming(&mut self, bank: Bank, first: u16, dwords: usize) -> Slice {
        let slice = self.b.pinned(bank, dwords, first);
        let insts = &mut self.b.code.blocks[Function::ENTRY].insts;
        if insts.is_empty() {
            insts.push(Inst::pseudo(Kind::Marker));
        }
        insts[0].virtuals.push((Role::Writes, slice));
        slice
    }

    pub(super) fn receive(&mut self, bank: Bank, first: u16, dwords: usize) -> Parts {
        let pieces = (0..dwords).step_by(4).flat_map(|at| {
            let pinned = self.incoming(bank, first + at as u16, (dwords - at).min(4));
            parts_of(self.b.copied(bank, &parts_of(pinned)))
        });
        pieces.collect()
    }

    fn describe(&mut self, inputs: &[Input], stack: bool) -> Result<Kernel> {
        let os = self.plan.target.os;
        let needs = &self.plan.needs[self.id];
        let mut kernel = signature::describe(self.module, self.func, os)?;
        let end = signature::explicit_end(&kernel, os);
        let hidden = HiddenBlock::of(os, self.plan.version);
        self.preloads.hidden = end.next_multiple_of(hidden.align);
        self.preloads.segment_bytes =
            if inputs.contains(&Input::ImplicitArgPtr) { self.preloads.hidden + hidden.bytes } else { end };
        let sets_up_scratch = stack && !self.b.has(Features::ARCHITECTED_FLAT_SCRATCH);
        let is_wanted = |&sgpr: &UserSgpr| match sgpr {
            UserSgpr::PrivateSegmentBuffer => sets_up_scratch,
            UserSgpr::FlatScratchInit => sets_up_scratch && needs.flat_scratch,
            _ => inputs.iter().any(|&input| user_sgpr(input) == Some(sgpr)),
        };
        let is_kernel = self.func.convention.is_kernel();
        let item_ids = (0..3).rfind(|&axis| inputs.contains(&Input::ItemId(axis))).map_or(0, |axis| axis + 1);
        kernel.descriptor = Descriptor {
            kernarg_bytes: if is_kernel { self.preloads.segment_bytes } else { 0 },
            mode: self.plan.mode(self.id),
            user_sgprs: UserSgpr::ALL.into_iter().filter(is_wanted).collect(),
            group_id: [0, 1, 2].map(|axis| inputs.contains(&Input::GroupId(axis))),
            wave_offset: stack,
            item_id_vgprs: (item_ids as u8).max(is_kernel.into()),
            ..Descriptor::default()
        };
        Ok(kernel)
    }

    pub(super) fn enter_from_launch(&mut self, stack: bool) -> Result<Kernel> {
        let needs = &self.plan.needs[self.id];
        let mut inputs = needs.inputs.clone();
        if self.func.convention.is_kernel() && (!self.func.params.is_empty() || inputs.contains(&Input::ImplicitArgPtr))
        {
            inputs.insert(Input::KernargPtr);
        }
        let inputs = Vec::from_iter(inputs);
        let kernel = self.describe(&inputs, stack)?;
        let registers = EntryRegisters::of(&kernel, self.b.cpu);
        let parameters = kernel.parameters.as_deref().unwrap_or_default();
        let mut received = vec![Parts::new(); parameters.len()];
        // Scalars come first, as a vector may be spilled at once, and private memory is set up from them.
        for bank in [Bank::Scalar, Bank::Vector] {
            for (dwords, parameter) in received.iter_mut().zip(parameters) {
                if let (Bank::Scalar, Place::Sgpr(first)) | (Bank::Vector, Place::Vgpr(first)) = (bank, parameter.place)
                {
                    *dwords = self.receive(bank, first, parameter.size.div_ceil(4) as usize);
                }
            }
            for &input in inputs.iter().filter(|input| input.bank() == bank) {
                let parts = self.launch_input(input, &registers);
                self.inputs.insert(input, parts);
            }
            if bank == Bank::Scalar {
                self.set_up(&registers, stack);
            }
        }
        for (index, (dwords, parameter)) in received.into_iter().zip(parameters).enumerate() {
            let param = &self.func.params[index];
            let parts = match (parameter.place, self.inputs.get(&Input::KernargPtr).map(|parts| pair(parts))) {
                (Place::Offset(offset), Some(segment)) if param.attrs.byref.is_some() => {
                    if let ParameterKind::Unsupported(what) = &parameter.kind {
                        return unsupported(format!("an argument passed {what}"));
                    }
                    self.b.add64(segment, wide(offset.into()))[..].into()
                }
                (Place::Offset(offset), Some(segment)) => {
                    let dwords = self.bytes_at(segment, offset, self.module.types.store_size(param.ty) as u32);
                    self.unpack(param.ty, &dwords)
                }
                _ => self.unpack(param.ty, &dwords),
            };
            self.args.push(parts);
        }
        Ok(kernel)
    }

    fn launch_input(&mut self, input: Input, registers: &EntryRegisters) -> Parts {
        let first = match input {
            // A shader has no argument segment.
            Input::KernargPtr | Input::ImplicitArgPtr if !self.func.convention.is_kernel() => None,
            Input::ImplicitArgPtr => {
                return self.b.add64(pair(&self.inputs[&Input::KernargPtr]), wide(self.preloads.hidden.into()))[..]
                    .into();
            }
            Input::KernelId => {
                let id = self.func.attributes.get(KERNEL_ID_ATTRIBUTE).and_then(|id| id.parse().ok());
                return Parts::from_elem(Const(id.unwrap_or(0)), 1);
            }
            Input::GroupId(axis) => registers.group_id[axis],
            Input::ItemId(axis) if self.largest_item_id(axis) == 0 => None,
            Input::ItemId(axis) if let Some(first) = registers.item_id[1].filter(|_| registers.are_ids_packed) => {
                let packed = self.preloads.packed_ids.unwrap_or_else(|| self.receive(Bank::Vector, first, 1)[0]);
                self.preloads.packed_ids = Some(packed);
                let id = self.b.field(packed, 10 * axis as u32, 10, false);
                return Parts::from_elem(self.b.bounded(id, self.largest_item_id(axis).into()), 1);
            }
            Input::ItemId(axis) => registers.item_id[axis],
            _ => user_sgpr(input).and_then(|sgpr| registers.user_sgpr(sgpr)),
        };
        first.map_or(Parts::from_elem(ZERO, input.dwords()), |first| self.receive_input(input, first))
    }

    pub(super) fn receive_input(&mut self, input: Input, first: u16) -> Parts {
        let parts = self.receive(input.bank(), first, input.dwords());
        if let Input::ItemId(axis) = input {
            self.b.bounded(parts[0], self.largest_item_id(axis).into());
        }
        parts
    }

    fn largest_item_id(&self, axis: usize) -> u32 {
        let required = if self.func.is_entry() { self.func.reqd_work_group_size } else { None };
        let size = required.map_or(self.plan.group_items(self.id), |size| size[axis]);
        // Helper lanes lie past the end of the workgroup.
        if self.plan.needs[self.id].whole_quads { u16::MAX.into() } else { size.saturating_sub(1) }
    }

    /// Sets the registers that have a fixed job.
    fn set_up(&mut self, registers: &EntryRegisters, stack: bool) {
        let needs = &self.plan.needs[self.id];
        if let (Some(descriptor), Some(offset)) =
            (registers.user_sgpr(UserSgpr::PrivateSegmentBuffer), registers.wave_offset)
        {
            let descriptor = self.receive(Bank::Scalar, descriptor, 4);
            let offset = self.receive(Bank::Scalar, offset, 1)[0];
            if let Some(first) = registers.user_sgpr(UserSgpr::FlatScratchInit) {
                let init = pair(&self.receive(Bank::Scalar, first, 2));
                let value = if self.b.has(Features::FLAT_SCRATCH_IS_POINTER) {
                    self.b.add64(init, [offset, ZERO])
                } else {
                    let start = self.b.add(init[0], offset);
                    [init[1], self.b.field(start, 8, 24, false)]
                };
                self.set_fixed(Register::FLAT_SCRATCH, &value);
            }
            let base = self.b.add64(pair(&descriptor), [offset, ZERO]);
            self.set_fixed(SCRATCH_DESCRIPTOR, &[base[0], base[1], descriptor[2], descriptor[3]]);
        }
        if stack {
            self.set_fixed(STACK_POINTER, &[ZERO]);
        }
        if needs.lds && self.b.has(Features::LDS_REQUIRES_M0_INIT) {
            self.set_m0(ONES);
        }
        if needs.whole_quads {
            self.live = Some(pair(&parts_of(self.saved_exec())));
            self.b.push(Inst::new(SWqmB64).dst(Register::EXEC).src(0, Register::EXEC));
        }
    }

    fn set_fixed(&mut self, register: Register, parts: &[Part]) {
        for (dword, part) in register.dwords().zip(parts) {
            let mov = self.b.scalar_inst(SMovB32, &[&[*part]]);
            self.b.push(mov.dst(dword));
        }
    }

    /// A dword of the launch's memory, which never changes and is padded to whole pieces.
    pub(super) fn preloaded(&mut self, pointer: Pair, dword: u32) -> Part {
        let start = dword - dword % PIECE;
        let within = (dword % PIECE) as u8;
        let load =
            |base: Slice, offset: u32| Inst::new(SLoadDwordx8).src(Instruction::BASE, base).imm(4 * offset as i32);
        let base = self.b.sgprs(&pointer);
        if start >= PRELOADED {
            let address = self.b.add64(pointer, wide(4 * u64::from(start)));
            let address = self.b.sgprs(&address);
            return self.b.define(Bank::Scalar, PIECE as usize, load(address, 0))[usize::from(within)];
        }
        let piece = *self.preloads.pieces.entry((base.first, start)).or_insert_with(|| {
            let piece = self.b.fresh(Bank::Scalar, PIECE as usize);
            self.preloads.loads.push(load(base, start).dst(piece).at(self.func.origin));
            piece
        });
        Part::Cell(piece.part(within, 1))
    }

    fn bytes_at(&mut self, pointer: Pair, offset: u32, bytes: u32) -> Parts {
        let dwords: Parts =
            (offset / 4..(offset + bytes).div_ceil(4)).map(|dword| self.preloaded(pointer, dword)).collect();
        (0..bytes)
            .step_by(4)
            .map(|at| self.b.bits_at(&dwords, 8 * (offset % 4 + at), 8 * (bytes - at).min(4)))
            .collect()
    }

    /// The bytes at a pointer, if it is a constant place in the argument segment or the dispatch packet.
    pub(super) fn launch_bytes(&mut self, pointer: Value, bytes: u32) -> Option<Parts> {
        let (base, offset) = self.peel(pointer);
        let parts = self.value(base);
        let is = |input| self.inputs.get(&input) == Some(&parts) && self.func.convention.is_kernel();
        let (input, start, size) = match () {
            () if is(Input::DispatchPtr) => (Input::DispatchPtr, 0, DISPATCH_PACKET_BYTES as u32),
            () if is(Input::KernargPtr) => (Input::KernargPtr, 0, self.preloads.segment_bytes),
            () if is(Input::ImplicitArgPtr) => (Input::KernargPtr, self.preloads.hidden, self.preloads.segment_bytes),
            () => return None,
        };
        let offset =
            u32::try_from(offset).ok()?.checked_add(start).filter(|offset| offset.saturating_add(bytes) <= size)?;
        Some(self.bytes_at(pair(&self.inputs[&input]), offset, bytes))
    }

    /// Puts each load from the launch's memory straight after the last copy of an incoming pointer.
    pub(super) fn place_preloads(&mut self) {
        let bases: Vec<_> = self.preloads.loads.iter().flat_map(Inst::read).collect();
        let insts = &mut self.b.code.blocks[Function::ENTRY].insts;
        let writes_base = |inst: &Inst| inst.written().any(|own| bases.iter().any(|base| base.has_cell(own.first)));
        let after = insts.iter().rposition(writes_base).map_or(0, |last| last + 1);
        insts.splice(after..after, self.preloads.loads.drain(..));
    }

    /// Takes the dwords of a result of type `ty`, and appends them to their bank as LLVM's `RetCC_SI_Shader` does.
    fn place_result(&mut self, ty: Type, dwords: &mut impl Iterator<Item = Part>, results: &mut ShaderResults) {
        let types = &self.module.types;
        if types.is_aggregate(ty) {
            for (member, _) in (0..).map_while(|index| types.member(ty, index)) {
                self.place_result(member, dwords, results);
            }
            return;
        }
        let element = types.scalar(ty);
        let bits = types.bits(element) as u32;
        let mut parts: Parts = dwords.take(self.fields(ty).len()).collect();
        let has_16_bit_registers = self.b.has(Features::INSTS_16_BIT);
        let attrs = self.func.result_attrs;
        if element == Type::HALF && !has_16_bit_registers {
            parts = parts.into_iter().map(|half| self.b.vector_of(VCvtF32F16, &[half])).collect();
        } else if bits == 16 && has_16_bit_registers && parts.len() > 1 {
            parts = self.pack(ty, &parts);
        } else if bits < 32 && ty == element && (attrs.zeroext || attrs.signext) {
            parts[0] = self.b.field(parts[0], 0, bits, attrs.signext);
        }
        if matches!(element, Type::HALF | Type::FLOAT) {
            results.vectors.extend(parts);
        } else {
            results.scalars.extend(parts.into_iter().map(|part| self.first_lane(part)));
        }
    }

    /// Leaves the results in the first registers of each bank, for an epilogue that would follow the code.
    pub(super) fn return_from_shader(&mut self) -> Result<()> {
        let mut dwords = self.results.clone().into_iter().flat_map(parts_of);
        let mut results = ShaderResults::default();
        if self.module.types.bits(self.func.result) > 0 {
            self.place_result(self.func.result, &mut dwords, &mut results);
        }
        let ShaderResults { scalars, vectors } = results;
        if scalars.len() > 2 * usize::from(SET_ASIDE.start) || vectors.len() > MAX_RESULT_VGPRS {
            return unsupported("a shader with so many results");
        }
        let mut end = Inst::pseudo(Kind::Marker);
        self.pass(&mut end, Bank::Vector, &vectors);
        self.pass(&mut end, Bank::Scalar, &scalars);
        self.b.push(end);
        self.b.push(Inst::pseudo(Kind::Drain(Counters::all())));
        // The function is then never empty.
        self.b.push(Inst::new(SNop));
        Ok(())
    }
}
