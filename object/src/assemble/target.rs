//! Which processor, system and code object version a file is for.

use gcnsim_isa::syntax::Cursor;
use gcnsim_isa::{Diagnostic, Features, Hint, Processor, Result};

use super::Assembler;
use super::source::{Line, Source};
use crate::format::elf;
use crate::{Os, Triple};

pub(super) struct Target {
    pub processor: Processor,
    /// The caller chose the processor, so the file's may be another of its generation.
    is_chosen: bool,
    /// What the caller or a directive has said so far.
    os: Option<Os>,
    version: Option<u8>,
    pub metadata_version: Option<u8>,
    pub has_kernel_code: bool,
    /// `None` where the code suits both.
    pub xnack: Option<bool>,
    sram_ecc: Option<bool>,
}

/// The processor that a line names, if it is one of the kinds that do. `lines` starts with it.
fn named_processor(lines: &[Line]) -> Result<Option<Processor>> {
    let cursor = &mut Cursor::new(&lines[0].text);
    let numbers: Vec<Option<u32>> = match cursor.word() {
        ".amdgcn_target" | ".amd_amdgpu_isa" if let Ok(id) = cursor.name() => {
            // One that a macro completes is read when it is reached.
            return if id.contains('\\') { Ok(None) } else { id.parse().map(|triple: Triple| triple.processor) };
        }
        ".hsa_code_object_isa" => cursor.rest().split(',').take(3).map(|number| number.trim().parse().ok()).collect(),
        "amd_machine_version_major" => {
            lines.iter().take(3).map(|line| line.text.split_once('=')?.1.trim().parse().ok()).collect()
        }
        _ => return Ok(None),
    };
    let [Some(major), Some(minor), Some(stepping)] = numbers[..] else { return Ok(None) };
    Processor::from_version(major, minor, stepping).map(Some)
}

/// LLVM may name the processor on a file's last line, so this looks ahead for it.
pub(super) fn own_processor(lines: &[Line]) -> Result<Option<Processor>> {
    for (index, line) in lines.iter().enumerate() {
        if let Some(processor) = named_processor(&lines[index..]).map_err(|error| error.or_at(line.span))? {
            return Ok(Some(processor));
        }
    }
    Ok(None)
}

impl Target {
    pub fn choose(source: &Source, processor: Option<Processor>, triple: Option<Triple>) -> Result<Target> {
        let chosen = processor.or(triple.and_then(|triple| triple.processor));
        let processor = if chosen.is_some() { chosen } else { own_processor(source.ahead())? };
        Ok(Target {
            processor: processor.unwrap_or_default(),
            is_chosen: chosen.is_some(),
            os: triple.map(|triple| triple.os),
            version: None,
            metadata_version: None,
            has_kernel_code: false,
            xnack: None,
            sram_ecc: None,
        })
    }

    /// Notes that a directive is for one system only.
    pub fn imply(&mut self, os: Os, directive: &str) -> Result<()> {
        match *self.os.get_or_insert(os) {
            known if known == os => Ok(()),
            known => Err(Diagnostic::new(format!("`{directive}` is for {os}, and the file is assembled for {known}"))),
        }
    }

    fn name(&mut self, directive: &str, id: &str) -> Result<()> {
        let (triple, ours): (Triple, _) = (id.parse()?, self.processor);
        match triple.processor {
            Some(theirs) if theirs != ours && !(self.is_chosen && theirs.encodes_like(ours)) => {
                let hint = if self.is_chosen { Hint::LeaveProcessorOut } else { Hint::NameProcessor };
                return Err(
                    Diagnostic::new(format!("the file is for {theirs}, and is assembled for {ours}")).hint(hint)
                );
            }
            _ => self.imply(triple.os, directive)?,
        }
        // Version 3 wrote `+xnack`, and later ones write `:xnack+` or `:xnack-`.
        let setting = |name: &str| {
            let is_on = id.contains(&format!("{name}+")) || id.contains(&format!("+{name}"));
            (is_on || id.contains(&format!("{name}-"))).then_some(is_on)
        };
        (self.xnack, self.sram_ecc) = (setting("xnack"), setting("sramecc"));
        Ok(())
    }

    /// An empty object for the target. Only the systems without HSA have `.AMDGPU.config`.
    pub fn file(&self, has_config: bool) -> elf::File<'static> {
        let os = self.os.unwrap_or(match (has_config, self.has_kernel_code) {
            (true, true) => Os::Mesa,
            (true, false) => Os::Bare,
            (false, false) if !self.processor.has(Features::FLAT_ADDRESS_SPACE) => Os::Bare,
            (false, _) => Os::Hsa,
        });
        let version = self.version.or(self.metadata_version).unwrap_or(if self.has_kernel_code { 2 } else { 5 });
        let mut file = elf::File::new(self.processor, os, version);
        for (setting, low, old_bit) in [(self.xnack, 8, 0x100), (self.sram_ecc, 10, 0x200)] {
            file.flags |= match setting {
                Some(is_on) if os == Os::Hsa && version >= 4 => {
                    file.flags &= !(3 << low);
                    (2 + u32::from(is_on)) << low
                }
                Some(true) => old_bit,
                _ => 0,
            };
        }
        file
    }
}

impl Assembler {
    pub(super) fn target_directive(&mut self, name: &str, cursor: &mut Cursor) -> Result<bool> {
        match name {
            ".amdgcn_target" | ".amd_amdgpu_isa" => self.target.name(name, &cursor.name()?)?,
            ".amdhsa_code_object_version" => {
                self.target.version = Some(self.reader(cursor).integer_in(2..=6, "the version")? as u8);
            }
            ".hsa_code_object_version" | ".hsa_code_object_isa" => {
                cursor.take_rest();
                self.target.version = Some(2);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
