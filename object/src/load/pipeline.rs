//! Entry points that are described by the hardware registers that launch them: `.AMDGPU.config` and PAL's metadata.
//! Neither says anything of arguments.

use std::collections::BTreeMap;

use gcnsim_isa::{Processor, Result, WAVE_LANES};
use rmpv::Value;

use super::{Symbol, SymbolKind};
use crate::format::document::{self, field, list, number, text};
use crate::format::elf::{self, damaged};
use crate::{Descriptor, EntryKind, Kernel, LeadingSgprs, Os, UserSgpr, mode};

/// Values by register number, which is the byte address over four.
type Registers = BTreeMap<u32, u32>;

/// A hardware stage: its key in PAL's metadata, its `PGM_RSRC1`, which `PGM_RSRC2` follows, and the key of its scratch
/// size in PAL's first format.
type Stage = (&'static str, u32, u32);
const COMPUTE: Stage = (".cs", 0x2e12, 0x1000_004a);
const PIXEL: Stage = (".ps", 0x2c0a, 0x1000_0049);
const STAGES: [Stage; 7] = [
    COMPUTE,
    PIXEL,
    (".vs", 0x2c4a, 0x1000_0048),
    (".gs", 0x2c8a, 0x1000_0047),
    (".es", 0x2cca, 0x1000_0046),
    (".hs", 0x2d0a, 0x1000_0045),
    (".ls", 0x2d4a, 0x1000_0044),
];
const COMPUTE_TMPRING_SIZE: u32 = 0x2e18;
const SPI_PS_INPUT_ADDR: u32 = 0xa1b4;
const SPI_TMPRING_SIZE: u32 = 0xa1ba;

pub(super) struct Pipeline<'a> {
    pub file: &'a elf::File<'a>,
    pub processor: Processor,
    pub symbols: &'a [Symbol],
}

fn pairs(bytes: &[u8]) -> impl Iterator<Item = (u32, u32)> {
    bytes.as_chunks().0.iter().map(|&pair| u64::from_le_bytes(pair)).map(|pair| (pair as u32, (pair >> 32) as u32))
}

fn stage_of(registers: &Registers) -> Option<Stage> {
    STAGES.into_iter().find(|(_, rsrc1, _)| registers.contains_key(rsrc1))
}

impl Pipeline<'_> {
    fn functions(&self) -> Vec<&Symbol> {
        let mut functions: Vec<_> = self.symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Function).collect();
        functions.dedup_by_key(|symbol| symbol.address);
        functions
    }

    /// The section has a record for each function, in their order; that of a mere callee is all zeros.
    pub fn config_entries(&self) -> Result<Vec<Kernel>> {
        let Some(section) = self.file.section(".AMDGPU.config") else { return Ok(Vec::new()) };
        let mut records: Vec<Registers> = Vec::new();
        for (address, value) in pairs(&section.data) {
            if STAGES.iter().any(|&(_, rsrc1, _)| rsrc1 == address / 4) {
                records.push(Registers::new());
            }
            records.last_mut().map(|record| record.insert(address / 4, value));
        }
        let is_entry =
            |record: &Registers| stage_of(record) != Some(COMPUTE) || record.values().any(|&value| value != 0);
        let mut functions = self.functions();
        // A private function has no symbol. Entry points are aligned to 256 bytes.
        if functions.len() != records.len() {
            records.retain(is_entry);
            functions.retain(|function| function.address.is_multiple_of(256));
        }
        if functions.len() != records.len() {
            return Err(damaged(section.file_offset, "the records of .AMDGPU.config do not match the functions"));
        }
        let entries = functions.into_iter().zip(&records).filter(|(_, record)| is_entry(record));
        Ok(entries
            .filter_map(|(function, record)| {
                let ring = record.get(&COMPUTE_TMPRING_SIZE).or(record.get(&SPI_TMPRING_SIZE)).unwrap_or(&0);
                let scratch_bytes = (ring >> 12 & 0x1fff) * 1024 / WAVE_LANES as u32;
                Some(self.entry_point(function, stage_of(record)?, record, scratch_bytes))
            })
            .collect())
    }

    pub fn pal_entries(&self) -> Result<Vec<Kernel>> {
        let mut kernels = Vec::new();
        for note in self.file.notes(elf::NOTE_METADATA)? {
            for pipeline in list(&document::from_message_pack(note)?, &["amdpal.pipelines"]) {
                kernels.extend(self.pal_stages(pipeline, note.file_offset)?);
            }
        }
        for note in self.file.notes(elf::NOTE_PAL_REGISTERS)? {
            let registers: Registers = pairs(note.data).collect();
            for stage in STAGES.into_iter().filter(|(_, rsrc1, _)| registers.contains_key(rsrc1)) {
                let function = self.stage_function(stage, None, note.file_offset)?;
                kernels.push(self.entry_point(function, stage, &registers, *registers.get(&stage.2).unwrap_or(&0)));
            }
        }
        Ok(kernels)
    }

    fn pal_stages(&self, pipeline: &Value, offset: u64) -> Result<Vec<Kernel>> {
        let listed = field(pipeline, &[".registers"]).and_then(Value::as_map).into_iter().flatten();
        let registers: Registers =
            listed.filter_map(|(key, value)| Some((key.as_u64()? as u32, value.as_u64()? as u32))).collect();
        let mut kernels = Vec::new();
        for stage in STAGES {
            let Some(about) = field(pipeline, &[".hardware_stages"]).and_then(|all| field(all, &[stage.0])) else {
                continue;
            };
            if !registers.contains_key(&stage.1) {
                return Err(gcnsim_isa::Diagnostic::new(format!(
                    "PAL metadata without `.registers` (version 3, at offset {offset:#x}) is not supported"
                )));
            }
            let name = text(about, &[".entry_point_symbol"]).or(text(about, &[".entry_point"]));
            let scratch_bytes = number(about, &[".scratch_memory_size"]).unwrap_or(0);
            let mut kernel =
                self.entry_point(self.stage_function(stage, name, offset)?, stage, &registers, scratch_bytes);
            kernel.descriptor.lds_bytes = number(about, &[".lds_size"]).unwrap_or(kernel.descriptor.lds_bytes);
            kernels.push(kernel);
        }
        Ok(kernels)
    }

    /// The function that the metadata names, else that with PAL's name for the stage, else the only one.
    fn stage_function(&self, stage: Stage, name: Option<&str>, offset: u64) -> Result<&Symbol> {
        let usual = format!("_amdgpu_{}_main", &stage.0[1..]);
        let named = self.symbols.iter().find(|symbol| symbol.name == name.unwrap_or(&usual));
        named
            .or_else(|| <[_; 1]>::try_from(self.functions()).ok().map(|[only]| only))
            .ok_or_else(|| damaged(offset, format!("PAL's metadata names no function for stage {}", stage.0)))
    }

    fn entry_point(&self, function: &Symbol, stage: Stage, registers: &Registers, scratch_bytes: u32) -> Kernel {
        let [rsrc1, rsrc2] = [stage.1, stage.1 + 1].map(|number| registers.get(&number).copied().unwrap_or(0));
        let os = self.file.os;
        let granule = self.processor.lds_register_granule();
        let mut descriptor = match stage {
            COMPUTE => Descriptor::from_compute_registers(self.processor, rsrc1, rsrc2),
            _ => Descriptor { wave_offset: scratch_bytes > 0, ..Descriptor::from_rsrc1(self.processor, rsrc1) },
        };
        let may_use_lds =
            os == Os::Pal || self.file.symbols.iter().any(|symbol| symbol.definition == elf::Definition::Lds);
        descriptor.lds_bytes = match stage {
            COMPUTE if granule > self.processor.lds_granule() => {
                ((rsrc2 >> 15 & 0x1ff) * granule).min(self.processor.lds_limit())
            }
            COMPUTE => (rsrc2 >> 15 & 0x1ff) * granule,
            PIXEL => (rsrc2 >> 8 & 0xff) * granule,
            // Nothing records what the other stages use.
            _ if may_use_lds => self.processor.lds_limit(),
            _ => 0,
        };
        if stage == PIXEL {
            descriptor.pixel_inputs = registers.get(&SPI_PS_INPUT_ADDR).copied();
        }
        // Nor does anything say whether the stack is bounded.
        (descriptor.scratch_bytes, descriptor.dynamic_stack) = (scratch_bytes, descriptor.wave_offset);
        // LLVM always gives a kernel its workgroup id, and a shader never; PAL's own shaders get it, but not IEEE mode.
        let is_kernel = descriptor.group_id[0] && (os != Os::Pal || descriptor.mode & mode::IEEE != 0);
        if is_kernel && descriptor.user_sgpr_count >= 8 {
            descriptor.user_sgprs =
                UserSgpr::ALL[UserSgpr::DispatchPtr as usize..=UserSgpr::DispatchId as usize].into();
        }
        let scratch = if stage == COMPUTE { LeadingSgprs::ScratchDescriptor } else { LeadingSgprs::ScratchPointer };
        Kernel {
            name: function.name.clone(),
            kind: if is_kernel { EntryKind::Kernel } else { EntryKind::Shader },
            entry: function.address,
            leading_sgprs: (os == Os::Mesa && !is_kernel).then_some(scratch),
            descriptor,
            ..Kernel::default()
        }
    }
}
