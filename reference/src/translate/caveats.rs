//! What a compiler may take differently without being wrong. A run that enters such a function blames no one.

use gcnsim_ir::*;

use super::Translator;

/// What Mesa has LLVM put above a 32-bit pointer. Like zero, it leads to the buffers.
const MESA_HIGH_BITS: &str = "0xffff8000";

impl Translator<'_> {
    pub(super) fn note_caveats(&mut self) {
        if !self.launch.verifies() {
            return;
        }
        let other_high_bits = self.high_bits().filter(|&bits| bits != MESA_HIGH_BITS);
        let caveat = other_high_bits.map(|_| "32-bit pointers have a high half at which there is no memory");
        if let Some(reason) = caveat.or_else(|| self.func.inst_ids().find_map(|id| self.caveat(&self.func[id]))) {
            self.give_up(reason);
        }
    }

    fn high_bits(&self) -> Option<&str> {
        self.func.attributes.get("amdgpu-32bit-address-high-bits").filter(|&bits| bits != "0")
    }

    fn caveat(&self, inst: &Inst) -> Option<&'static str> {
        let space = |value: Value| self.module.types.space(self.module.types.scalar(self.type_of(value)));
        let entry = &self.module[self.launch.entry];
        Some(match inst.op {
            Op::Store { pointer, .. } if space(pointer) == Some(Space::CONSTANT_32) => "constant memory is written",
            _ if !self.launch.is_foreign() => return None,
            Op::Cast { op: CastOp::AddrSpaceCast, .. }
                if self.module.types.space(inst.ty) == Some(Space::CONSTANT_32) =>
            {
                "a pointer loses its high half"
            }
            Op::Cast { value, .. } if space(value) == Some(Space::CONSTANT_32) && self.high_bits().is_some() => {
                "a 32-bit pointer is widened with a high half of its own"
            }
            Op::ICmp { lhs, .. } if space(lhs) == Some(Space::BUFFER_FAT) => {
                "versions of LLVM differ in whether a comparison of fat pointers includes their descriptors"
            }
            Op::Intrinsic { intrinsic: Intrinsic::KernargSegmentPtr, .. }
                if !self.func.convention.is_kernel() || self.func.params.is_empty() =>
            {
                "only a kernel with arguments has a pointer to them"
            }
            Op::Intrinsic { intrinsic: Intrinsic::ImplicitArgPtr, .. }
                if entry.attributes.get("amdgpu-implicitarg-num-bytes") == Some("0") =>
            {
                "the kernel has declined its implicit arguments"
            }
            Op::Intrinsic { intrinsic: Intrinsic::ExportCompr, ref args }
                if self.module.as_int(args[1]).is_some_and(|mask| (mask >> 1) & !mask & 0b0101 != 0) =>
            {
                "a compressed export enables only the high half of a register"
            }
            _ => return None,
        })
    }
}
