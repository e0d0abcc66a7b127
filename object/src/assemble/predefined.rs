//! The symbols that a file starts with. As in `llvm-mc` there are two sets, and files test for them to tell which kind
//! of code object they are being assembled to.

use gcnsim_isa::syntax::Cursor;
use gcnsim_isa::{Processor, RegisterFile};

use super::source::Line;
use crate::{Os, Triple};

pub(super) struct Predefined {
    /// Major, minor and stepping.
    version: [&'static str; 3],
    /// They follow the highest register used so far.
    pub register_counts: [(RegisterFile, &'static str); 2],
    /// Otherwise a file may set them back itself.
    pub counts_each_kernel: bool,
}

/// For HSA, from code object version 3 on.
const AMDHSA: Predefined = Predefined {
    version: [".amdgcn.gfx_generation_number", ".amdgcn.gfx_generation_minor", ".amdgcn.gfx_generation_stepping"],
    register_counts: [(RegisterFile::Vgpr, ".amdgcn.next_free_vgpr"), (RegisterFile::Sgpr, ".amdgcn.next_free_sgpr")],
    counts_each_kernel: false,
};

/// For version 2, and for the other systems.
const LEGACY: Predefined = Predefined {
    version: [".option.machine_version_major", ".option.machine_version_minor", ".option.machine_version_stepping"],
    register_counts: [(RegisterFile::Vgpr, ".kernel.vgpr_count"), (RegisterFile::Sgpr, ".kernel.sgpr_count")],
    counts_each_kernel: true,
};

impl Predefined {
    /// The set is needed before the first line, so this looks ahead. A file with headers of both kinds gets today's.
    pub fn of(lines: &[Line], triple: Option<Triple>) -> &'static Predefined {
        if triple.is_some_and(|triple| triple.os != Os::Hsa) {
            return &LEGACY;
        }
        let mut chosen = &AMDHSA;
        for line in lines {
            let cursor = &mut Cursor::new(&line.text);
            match cursor.word() {
                ".amdhsa_kernel" | ".amdgpu_metadata" => return &AMDHSA,
                ".amdgcn_target" if cursor.rest().contains("amdhsa") => return &AMDHSA,
                ".amdgcn_target" | ".amd_amdgpu_isa" | ".hsa_code_object_version" | ".hsa_code_object_isa" => {
                    chosen = &LEGACY;
                }
                ".amd_kernel_code_t" | ".amdgpu_pal_metadata" | ".amd_amdgpu_pal_metadata" => chosen = &LEGACY,
                ".section" if cursor.rest().contains(".AMDGPU.config") => chosen = &LEGACY,
                _ => {}
            }
        }
        chosen
    }

    pub fn values(&self, processor: Processor) -> impl Iterator<Item = (&'static str, i64)> {
        let (major, minor, stepping) = processor.version();
        let version = self.version.into_iter().zip([major, minor, stepping].map(i64::from));
        version.chain(self.register_counts.map(|(_, name)| (name, 0)))
    }
}
