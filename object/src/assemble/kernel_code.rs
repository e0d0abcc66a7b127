//! `.amd_kernel_code_t` blocks: the 256-byte header that Mesa and code object 2 put before a kernel's code.

use gcnsim_isa::syntax::Cursor;
use gcnsim_isa::{Diagnostic, Result};

use super::{Assembler, fixups::Patch};
use crate::format::descriptor::KERNEL_CODE_BYTES;
use crate::format::elf;

/// Names with a space between them, the byte offset of the word that holds the field, its lowest bit and its width.
type Field = (&'static str, u64, u32, u32);

#[rustfmt::skip]
const FIELDS: &[Field] = &[
    ("amd_code_version_major kernel_code_version_major", 0, 0, 32),
    ("amd_code_version_minor kernel_code_version_minor", 4, 0, 32),
    ("amd_machine_kind machine_kind", 8, 0, 16),
    ("amd_machine_version_major machine_version_major", 10, 0, 16),
    ("amd_machine_version_minor machine_version_minor", 12, 0, 16),
    ("amd_machine_version_stepping machine_version_stepping", 14, 0, 16),
    ("kernel_code_entry_byte_offset", 16, 0, 64),
    ("kernel_code_prefetch_byte_offset", 24, 0, 64),
    ("kernel_code_prefetch_byte_size", 32, 0, 64),
    ("max_scratch_backing_memory_byte_size", 40, 0, 64),
    ("compute_pgm_resource_registers", 48, 0, 64),
    ("granulated_workitem_vgpr_count compute_pgm_rsrc1_vgprs", 48, 0, 6),
    ("granulated_wavefront_sgpr_count compute_pgm_rsrc1_sgprs", 48, 6, 4),
    ("priority compute_pgm_rsrc1_priority", 48, 10, 2),
    ("float_mode compute_pgm_rsrc1_float_mode", 48, 12, 8),
    ("priv compute_pgm_rsrc1_priv", 48, 20, 1),
    ("enable_dx10_clamp compute_pgm_rsrc1_dx10_clamp", 48, 21, 1),
    ("debug_mode compute_pgm_rsrc1_debug_mode", 48, 22, 1),
    ("enable_ieee_mode compute_pgm_rsrc1_ieee_mode", 48, 23, 1),
    ("enable_sgpr_private_segment_wave_byte_offset compute_pgm_rsrc2_scratch_en", 52, 0, 1),
    ("user_sgpr_count compute_pgm_rsrc2_user_sgpr", 52, 1, 5),
    ("enable_trap_handler compute_pgm_rsrc2_trap_handler", 52, 6, 1),
    ("enable_sgpr_workgroup_id_x compute_pgm_rsrc2_tgid_x_en", 52, 7, 1),
    ("enable_sgpr_workgroup_id_y compute_pgm_rsrc2_tgid_y_en", 52, 8, 1),
    ("enable_sgpr_workgroup_id_z compute_pgm_rsrc2_tgid_z_en", 52, 9, 1),
    ("enable_sgpr_workgroup_info compute_pgm_rsrc2_tg_size_en", 52, 10, 1),
    ("enable_vgpr_workitem_id compute_pgm_rsrc2_tidig_comp_cnt", 52, 11, 2),
    ("enable_exception_msb compute_pgm_rsrc2_excp_en_msb", 52, 13, 2),
    ("granulated_lds_size compute_pgm_rsrc2_lds_size", 52, 15, 9),
    ("enable_exception compute_pgm_rsrc2_excp_en", 52, 24, 7),
    ("enable_sgpr_private_segment_buffer", 56, 0, 1),
    ("enable_sgpr_dispatch_ptr", 56, 1, 1),
    ("enable_sgpr_queue_ptr", 56, 2, 1),
    ("enable_sgpr_kernarg_segment_ptr", 56, 3, 1),
    ("enable_sgpr_dispatch_id", 56, 4, 1),
    ("enable_sgpr_flat_scratch_init", 56, 5, 1),
    ("enable_sgpr_private_segment_size", 56, 6, 1),
    ("enable_sgpr_grid_workgroup_count_x", 56, 7, 1),
    ("enable_sgpr_grid_workgroup_count_y", 56, 8, 1),
    ("enable_sgpr_grid_workgroup_count_z", 56, 9, 1),
    ("enable_ordered_append_gds", 56, 16, 1),
    ("private_element_size", 56, 17, 2),
    ("is_ptr64", 56, 19, 1),
    ("is_dynamic_callstack", 56, 20, 1),
    ("is_debug_enabled", 56, 21, 1),
    ("is_xnack_enabled", 56, 22, 1),
    ("workitem_private_segment_byte_size", 60, 0, 32),
    ("workgroup_group_segment_byte_size", 64, 0, 32),
    ("gds_segment_byte_size", 68, 0, 32),
    ("kernarg_segment_byte_size", 72, 0, 64),
    ("workgroup_fbarrier_count", 80, 0, 32),
    ("wavefront_sgpr_count", 84, 0, 16),
    ("workitem_vgpr_count", 86, 0, 16),
    ("reserved_vgpr_first", 88, 0, 16),
    ("reserved_vgpr_count", 90, 0, 16),
    ("reserved_sgpr_first", 92, 0, 16),
    ("reserved_sgpr_count", 94, 0, 16),
    ("debug_wavefront_private_segment_offset_sgpr", 96, 0, 16),
    ("debug_private_segment_buffer_sgpr", 98, 0, 16),
    ("kernarg_segment_alignment", 100, 0, 8),
    ("group_segment_alignment", 101, 0, 8),
    ("private_segment_alignment", 102, 0, 8),
    ("wavefront_size", 103, 0, 8),
    ("call_convention", 104, 0, 32),
    ("runtime_loader_kernel_symbol", 120, 0, 64),
];

/// LLVM prints these for every processor, though only later ones can set them.
const ALWAYS_ZERO: [&str; 4] =
    ["enable_wgp_mode", "enable_mem_ordered", "enable_fwd_progress", "enable_wavefront_size32"];

fn field(name: &str) -> Result<(Patch, u64)> {
    let found = FIELDS.iter().find(|field| field.0.split(' ').any(|known| known == name));
    found.map(|&(_, offset, low, width)| (Patch::Bits { low, width }, offset)).ok_or_else(|| {
        let known = FIELDS.iter().flat_map(|field| field.0.split(' '));
        Diagnostic::new(format!("`amd_kernel_code_t` has no field `{}`", name.escape_debug())).suggest(name, known)
    })
}

impl Assembler {
    pub(super) fn kernel_code(&mut self) -> Result<()> {
        self.sections.refuse_unless_code()?;
        let start = self.sections.here();
        self.mark_kernel()?;
        self.target.has_kernel_code = true;
        self.sections.append(&[0; KERNEL_CODE_BYTES])?;
        let (major, minor, stepping) = self.cpu.version();
        for (name, value) in [
            ("amd_code_version_major", 1),
            ("amd_code_version_minor", 2),
            ("amd_machine_kind", 1),
            ("amd_machine_version_major", major.into()),
            ("amd_machine_version_minor", minor.into()),
            ("amd_machine_version_stepping", stepping.into()),
            ("kernel_code_entry_byte_offset", KERNEL_CODE_BYTES as i64),
            ("kernarg_segment_alignment", 4),
            ("group_segment_alignment", 4),
            ("private_segment_alignment", 4),
            ("wavefront_size", 6),
            ("call_convention", -1),
        ] {
            let (patch, offset) = field(name)?;
            self.patch(patch, start.after(offset), value)?;
        }
        self.block(".end_amd_kernel_code_t", |this, cursor: &mut Cursor| {
            let name = cursor.name()?;
            cursor.expect("=")?;
            if ALWAYS_ZERO.contains(&&name[..]) {
                return this.reader(cursor).integer_in(0..=0, "on gfx6 to gfx9 this").map(drop);
            }
            let ((patch, offset), expression) = (field(&name)?, this.reader(cursor).expression()?);
            this.defer(patch, start.after(offset), expression)
        })
    }

    /// The loader finds a header by the type of its symbol, which `.amdgpu_hsa_kernel` may have set already.
    fn mark_kernel(&mut self) -> Result<()> {
        let labels = self.symbols.labels_at(self.sections.here());
        let rank = |id: &_| {
            let symbol = &self.symbols[*id];
            (symbol.kind != elf::STT_AMDGPU_HSA_KERNEL, symbol.binding.is_none(), symbol.name.starts_with(".L"))
        };
        let label = labels.iter().copied().min_by_key(rank);
        let label = label.ok_or_else(|| Diagnostic::new("the kernel's label must come just before its header"))?;
        self.symbols[label].kind = elf::STT_AMDGPU_HSA_KERNEL;
        Ok(())
    }
}
