//! The directives that define symbols or say what they are.

use gcnsim_isa::syntax::{Cursor, Expression, SymbolId, within};
use gcnsim_isa::{Diagnostic, Result};

use super::symbols::Meaning;
use super::{Assembler, each_item, source::Site};
use crate::MAX_IMAGE_BYTES;
use crate::format::elf::{self, Definition};

/// A `.size`, which may come before the labels that it measures.
pub(super) struct Size(SymbolId, Expression, Site);

impl Assembler {
    pub(super) fn symbol_directive(&mut self, directive: &str, cursor: &mut Cursor) -> Result<bool> {
        let (binding, visibility) = match directive {
            ".globl" | ".global" | ".amdgpu_hsa_program_global" => (Some(elf::STB_GLOBAL), None),
            ".local" | ".amdgpu_hsa_module_global" => (Some(elf::STB_LOCAL), None),
            ".weak" => (Some(elf::STB_WEAK), None),
            ".hidden" => (None, Some(elf::STV_HIDDEN)),
            ".protected" => (None, Some(elf::STV_PROTECTED)),
            ".internal" => (None, Some(elf::STV_INTERNAL)),
            ".amdgpu_hsa_kernel" => {
                let id = self.symbols.id(&cursor.name()?)?;
                self.symbols[id].kind = elf::STT_AMDGPU_HSA_KERNEL;
                self.target.has_kernel_code = true;
                return self.restart_register_counts().map(|()| true);
            }
            ".set" | ".equ" | ".equiv" | ".type" | ".size" | ".comm" | ".lcomm" | ".amdgpu_lds" => {
                let name = cursor.name()?;
                cursor.eat(",");
                return self.describe(directive, &name, cursor).map(|()| true);
            }
            _ => return Ok(false),
        };
        each_item(cursor, |cursor| {
            let id = self.symbols.id(&cursor.name()?)?;
            let symbol = &mut self.symbols[id];
            (symbol.binding, symbol.visibility) = (binding.or(symbol.binding), visibility.unwrap_or(symbol.visibility));
            Ok(())
        })
        .map(|()| true)
    }

    fn describe(&mut self, directive: &str, name: &str, cursor: &mut Cursor) -> Result<()> {
        let id = self.symbols.id(name)?;
        match directive {
            ".equiv" if self.symbols.is_defined(name) => self.symbols.define(name, Meaning::Undefined).map(drop),
            ".set" | ".equ" | ".equiv" => self.assign(name, cursor),
            ".type" => {
                let _ = cursor.eat("@") || cursor.eat("%");
                let names = ["function", "STT_FUNC", "object", "STT_OBJECT", "notype", "STT_NOTYPE"];
                let kind = [elf::STT_FUNC, elf::STT_OBJECT, elf::STT_NOTYPE][cursor.one_of(&names)? / 2];
                if self.symbols[id].kind != elf::STT_AMDGPU_HSA_KERNEL {
                    self.symbols[id].kind = kind;
                }
                Ok(())
            }
            ".size" => {
                let expression = self.reader(cursor).expression()?;
                self.sizes.push(Size(id, self.symbols.keep(expression)?, self.site()));
                Ok(())
            }
            _ => self.allocate(directive, id, cursor),
        }
    }

    pub(super) fn assign(&mut self, name: &str, cursor: &mut Cursor) -> Result<()> {
        if name == "." {
            return self.origin(cursor);
        }
        let expression = match cursor.float() {
            // LLVM gives such a symbol the double's bits, which no 32-bit operand would then take for the number.
            Some(_) => return Err(Diagnostic::new("a symbol holds an integer").help("write the float's bits in hex")),
            None => self.reader(cursor).expression()?,
        };
        self.symbols.assign(name, expression)
    }

    /// `.amdgpu_lds` takes an alignment in bytes, `.comm` and `.lcomm` its logarithm.
    fn allocate(&mut self, directive: &str, id: SymbolId, cursor: &mut Cursor) -> Result<()> {
        let is_lds = directive == ".amdgpu_lds";
        let most = if is_lds { self.cpu.lds_limit().into() } else { MAX_IMAGE_BYTES };
        let size = self.reader(cursor).integer_in(0..=most as i64, "the size")? as u64;
        let align = match cursor.eat(",") {
            true => self.alignment(cursor, !is_lds)?,
            false if is_lds => 4,
            false => 1,
        };
        let meaning = if is_lds {
            Meaning::Allocated(Definition::Lds, align)
        } else if directive == ".lcomm" || self.symbols[id].binding == Some(elf::STB_LOCAL) {
            Meaning::Label(self.sections.reserve_zeros(size, align)?)
        } else {
            Meaning::Allocated(Definition::Common, align)
        };
        self.symbols.define(&self.symbols[id].name.clone(), meaning)?;
        (self.symbols[id].kind, self.symbols[id].size) = (elf::STT_OBJECT, size);
        Ok(())
    }

    pub(super) fn settle_sizes(&mut self) -> Result<()> {
        for Size(id, expression, site) in std::mem::take(&mut self.sizes) {
            let size = self.symbols.final_number(&expression).and_then(|size| within(size, 0..=i64::MAX, "a size"));
            self.symbols[id].size = size.map_err(|error| self.source.locate(&site, error))? as u64;
        }
        Ok(())
    }
}
