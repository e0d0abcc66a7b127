//! Completes what a code object says of an entry point from the IR that it was compiled from, by LLVM's conventions.
//!
//! Outside HSA, LLVM records only the hardware's registers. Its users' drivers know the signature, and so do we.

use gcnsim_ir::{Convention, Function, Module, Op, Space, Type};
use gcnsim_isa::{Diagnostic, Features, Result};
use gcnsim_launch::{Argument, Dispatch};
use gcnsim_object::{CodeObject, EntryKind, Kernel, LeadingSgprs, Os, Parameter, Place, UserSgpr, mode};

use super::ir_text;
use super::registers::{self, Halves};

/// LLVM may align an LDS variable to this, whatever the IR asks for.
const WIDEST_LDS_ACCESS: u64 = 16;

pub(super) struct Signature<'a> {
    pub module: &'a Module,
    pub text: &'a str,
    pub func: &'a Function,
    /// With offsets for the IR's own triple.
    pub parameters: &'a [Parameter],
    pub os: Os,
}

impl Signature<'_> {
    pub fn complete_kernel(&self, object: &CodeObject, kernel: &mut Kernel, dispatches: &[Dispatch]) -> Result<()> {
        if let Some(described) = &mut kernel.parameters {
            // The metadata says where an argument lies, and the IR what a launch may give for it.
            if described.len() == self.parameters.len() {
                described.iter_mut().zip(self.parameters).for_each(|(it, own)| it.kind = own.kind.clone());
            }
            return Ok(());
        }
        let moved = |parameter: &Parameter| match parameter.place {
            Place::Offset(offset) => Parameter {
                place: Place::Offset(offset - self.os.first_argument_offset() + object.os.first_argument_offset()),
                ..parameter.clone()
            },
            Place::Sgpr(_) | Place::Vgpr(_) => parameter.clone(),
        };
        kernel.parameters = Some(self.parameters.iter().map(moved).collect());
        kernel.kind = EntryKind::Kernel;
        if matches!(object.os, Os::Bare | Os::Pal) {
            kernel.descriptor.user_sgprs = self.user_sgprs(kernel.descriptor.user_sgpr_count)?;
            if object.os == Os::Pal && kernel.descriptor.user_sgpr_count == 0 && kernel.descriptor.wave_offset {
                return Err(self.unsupported("under PAL, a kernel with private memory and no user SGPRs"));
            }
            kernel.needs_flat_scratch_set = !kernel.descriptor.user_sgprs.contains(&UserSgpr::FlatScratchInit);
            self.make_room_in_lds(object, kernel, dispatches);
        }
        Ok(())
    }

    /// A kernel gets each value that its attributes do not decline. Only their count is recorded.
    fn user_sgprs(&self, count: u16) -> Result<Vec<UserSgpr>> {
        let wants = |attribute| !self.func.attributes.has(attribute);
        let has_arguments = !self.func.params.is_empty();
        let candidates = [
            (UserSgpr::DispatchPtr, wants("amdgpu-no-dispatch-ptr")),
            (UserSgpr::QueuePtr, wants("amdgpu-no-queue-ptr")),
            (UserSgpr::KernargSegmentPtr, has_arguments || wants("amdgpu-no-implicitarg-ptr")),
            (UserSgpr::DispatchId, wants("amdgpu-no-dispatch-id")),
        ];
        let mut enabled: Vec<_> = candidates.into_iter().filter(|(_, is_on)| *is_on).map(|(sgpr, _)| sgpr).collect();
        let dwords: u16 = enabled.iter().map(|sgpr| sgpr.dwords()).sum();
        match count {
            _ if count == dwords => {}
            _ if count == dwords + UserSgpr::FlatScratchInit.dwords() => enabled.push(UserSgpr::FlatScratchInit),
            // The compiler has found for itself that the rest is not used.
            0 => enabled.clear(),
            2 if has_arguments => enabled = vec![UserSgpr::KernargSegmentPtr],
            _ => {
                let what = format!("code with {count} user SGPRs, where the IR's attributes ask for {dwords},");
                return Err(self.unsupported(&what).help("use --mtriple amdgcn-amd-amdhsa, which records them"));
            }
        }
        Ok(enabled)
    }

    pub fn complete_shader(
        &self,
        object: &CodeObject,
        kernel: &mut Kernel,
        halves: Halves,
        dispatches: &[Dispatch],
    ) -> Result<()> {
        let at_function = |error: Diagnostic| error.or_at(self.func.origin.span);
        kernel.results = registers::results(&self.module.types, self.func, halves).map_err(at_function)?;
        if kernel.parameters.is_some() {
            return Ok(());
        }
        let is_compute = self.func.convention == Convention::Cs;
        let scratch = if is_compute { LeadingSgprs::ScratchDescriptor } else { LeadingSgprs::ScratchPointer };
        kernel.kind = EntryKind::Shader;
        kernel.needs_flat_scratch_set = true;
        kernel.leading_sgprs = (object.os == Os::Mesa).then_some(scratch);
        kernel.parameters = Some(self.parameters.into());
        let first_sgpr = if kernel.leading_sgprs.is_some() { 2 } else { 0 };
        let pixel_inputs = kernel.descriptor.pixel_inputs;
        let arguments = registers::arguments(self.module, self.func, halves, first_sgpr, pixel_inputs);
        kernel.split_arguments = Some(arguments.map_err(at_function)?);

        let descriptor = &mut kernel.descriptor;
        descriptor.user_sgprs.clear();
        // For a graphics stage, only PAL's metadata has the mode. Elsewhere the driver sets the one that it asked for.
        if !is_compute && object.os != Os::Pal {
            for (ty, field) in [(Type::FLOAT, mode::KEEP_F32_DENORMALS), (Type::DOUBLE, mode::KEEP_F64_F16_DENORMALS)] {
                descriptor.mode = (descriptor.mode & !field) | (self.func.flush(ty).kept() << field.trailing_zeros());
            }
        }
        descriptor.item_id_vgprs = 0;
        // A shader that makes calls sets up private memory even if nothing uses it.
        descriptor.wave_offset |= self.func.inst_ids().any(|id| matches!(self.func[id].op, Op::Call { .. }));
        if descriptor.wave_offset {
            let is_merged = object.processor.has(Features::MERGED_SHADERS)
                && matches!(self.func.convention, Convention::Hs | Convention::Gs);
            if is_merged {
                kernel.scratch_sgprs.push(5);
            }
            if object.os == Os::Pal {
                kernel.scratch_sgprs.push(if is_merged { 8 } else { 0 });
            }
        }
        self.make_room_in_lds(object, kernel, dispatches);
        Ok(())
    }

    /// The registers give static LDS in whole granules. Where the launch needs the rest of the last one, the IR's
    /// variables say how much of it is free.
    fn make_room_in_lds(&self, object: &CodeObject, kernel: &mut Kernel, dispatches: &[Dispatch]) {
        let added = |dispatch: &Dispatch| {
            let locals = dispatch.arguments.iter().map(|argument| match argument {
                Argument::Local(bytes) | Argument::LocalCopy(_, bytes) => u64::from(*bytes) + WIDEST_LDS_ACCESS,
                _ => 0,
            });
            u64::from(dispatch.dynamic_lds) + locals.sum::<u64>()
        };
        let rounded = u64::from(kernel.descriptor.lds_bytes);
        let own = dispatches.iter().filter(|dispatch| dispatch.kernel == kernel.name);
        if rounded + own.map(added).max().unwrap_or(0) <= object.processor.lds_limit().into() {
            return;
        }
        let bound = self.static_lds_bound();
        if bound.next_multiple_of(object.processor.lds_register_granule().into()) == rounded {
            kernel.descriptor.lds_bytes = bound as u32;
        }
    }

    /// No packing of the variables that LLVM may give this entry point is larger.
    fn static_lds_bound(&self) -> u64 {
        let module = self.module;
        let callees = module.functions.values().filter(|func| !func.convention.is_entry());
        let reached = ir_text::reached(self.text, callees.chain([self.func]).map(|func| func.name.clone()));
        let mut total = 0u64;
        let mut least_padding = None;
        let mut dynamic_align = 1;
        for (id, global) in module.globals.iter() {
            if global.space != Space::LDS || !reached.contains(&global.name) {
                continue;
            }
            if module.is_dynamic_lds(id) {
                dynamic_align = module.global_align(id).max(dynamic_align);
                continue;
            }
            let size = module.types.size(global.ty).min(u32::MAX.into());
            let padded = size.next_multiple_of(module.global_align(id).max(WIDEST_LDS_ACCESS));
            total += padded;
            least_padding = Some(least_padding.unwrap_or(u64::MAX).min(padded - size));
        }
        (total - least_padding.unwrap_or(0)).next_multiple_of(dynamic_align)
    }

    pub fn unsupported(&self, what: &str) -> Diagnostic {
        Diagnostic::at(self.func.origin.span, format!("{what} cannot be launched: this is not supported"))
    }
}
