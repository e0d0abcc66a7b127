//! The directives that become notes: HSA's and PAL's metadata.

use gcnsim_isa::syntax::{Cursor, either_sign};
use gcnsim_isa::{Diagnostic, Result};
use rmpv::Value;

use super::{Assembler, each_item, past_limit};
use crate::Os;
use crate::format::{document, elf};

const MAX_METADATA_BYTES: usize = 16 << 20;

impl Assembler {
    pub(super) fn metadata_directive(&mut self, name: &str, cursor: &mut Cursor) -> Result<bool> {
        let (kind, bytes) = match name {
            ".amdgpu_metadata" => {
                self.target.imply(Os::Hsa, name)?;
                let (_, metadata) = self.yaml(name)?;
                let minor = document::list(&metadata, &["amdhsa.version"]).get(1).and_then(Value::as_u64);
                self.target.metadata_version = minor.map(|minor| 3 + minor.min(2) as u8);
                (elf::NOTE_METADATA, document::to_message_pack(&metadata))
            }
            ".amd_amdgpu_hsa_metadata" => {
                self.target.imply(Os::Hsa, name)?;
                (elf::NOTE_YAML_METADATA, self.yaml(name)?.0.into())
            }
            ".amdgpu_pal_metadata" => {
                self.target.imply(Os::Pal, name)?;
                let (_, mut metadata) = self.yaml(name)?;
                number_registers(&mut metadata);
                (elf::NOTE_METADATA, document::to_message_pack(&metadata))
            }
            ".amd_amdgpu_pal_metadata" => {
                self.target.imply(Os::Pal, name)?;
                let mut words = Vec::new();
                each_item(cursor, |cursor| {
                    words.push(self.reader(cursor).integer_in(either_sign(32), "a register or its value")? as u32);
                    Ok(())
                })?;
                if words.len() % 2 != 0 {
                    return Err(Diagnostic::new("each register needs a value"));
                }
                (elf::NOTE_PAL_REGISTERS, words.into_iter().flat_map(u32::to_le_bytes).collect())
            }
            _ => return Ok(false),
        };
        let notes = self.sections.find_or_add(".note", None, elf::SHF_ALLOC.0)?;
        self.sections.inside(notes, |sections| {
            sections.align(4, None, u64::MAX)?;
            sections.append(&elf::note_bytes(kind, &bytes)).map(|()| true)
        })
    }

    /// The text up to the end of the block that `directive` opens, and the document that it holds.
    fn yaml(&mut self, directive: &str) -> Result<(String, Value)> {
        let lines = self.source.body(&[], &[&format!(".end_{}", &directive[1..])])?;
        let text: String = lines.iter().flat_map(|line| [&line.text, "\n"]).collect();
        if text.len() > MAX_METADATA_BYTES {
            return Err(past_limit("the metadata's size", MAX_METADATA_BYTES));
        }
        match document::from_yaml(&text) {
            Ok(value) if value.is_map() => Ok((text, value)),
            Ok(_) => Err(Diagnostic::new("the metadata must be a YAML map")),
            Err(error) => {
                if let Some(line) = lines.get(error.line.saturating_sub(1)).or(lines.last()) {
                    self.source.site.line = line.clone();
                }
                Err(Diagnostic::new(format!("the metadata is not YAML: {}", error.message)))
            }
        }
    }
}

/// LLVM writes a register's key as `0x2e12 (COMPUTE_PGM_RSRC1)`, and means the number.
fn number_registers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(number_registers),
        Value::Map(pairs) => {
            for (key, value) in pairs {
                let digits = key.as_str().and_then(|key| key.strip_prefix("0x")?.split(' ').next());
                if let Some(number) = digits.and_then(|digits| u64::from_str_radix(digits, 16).ok()) {
                    *key = number.into();
                }
                number_registers(value);
            }
        }
        _ => {}
    }
}
