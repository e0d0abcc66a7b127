//! `.amdhsa_kernel` blocks. Their values may use symbols that are set later, so they are worked out at the end.

use gcnsim_isa::syntax::{Cursor, Expression, SymbolId, Term, within};
use gcnsim_isa::{Diagnostic, Features, Processor, Result};
use rustc_hash::FxHashMap;

use super::symbols::Meaning;
use super::{Assembler, fixups::Patch, sections::Position, source::Site};
use crate::format::descriptor::{DESCRIPTOR_FIELDS, ENTRY_OFFSET_AT, KERNEL_DESCRIPTOR_BYTES, register_blocks};
use crate::format::elf;
use crate::{Os, UserSgpr};

/// The directives that together give the counts of registers.
const COUNTS: [&str; 6] =
    ["next_free_vgpr", "next_free_sgpr", "accum_offset", "reserve_vcc", "reserve_flat_scratch", "reserve_xnack_mask"];
const RSRC3_AT: u64 = 44;
const RSRC1_AT: u64 = 48;
const MAX_USER_SGPRS: i64 = 16;

pub(super) struct Block {
    code: SymbolId,
    header: SymbolId,
    position: Position,
    opening: Site,
    values: FxHashMap<&'static str, (Expression, Site)>,
}

impl Assembler {
    pub(super) fn kernel_descriptor(&mut self, cursor: &mut Cursor) -> Result<()> {
        self.target.imply(Os::Hsa, ".amdhsa_kernel")?;
        let name = cursor.name()?;
        let position = self.sections.here();
        let opening = self.site();
        cursor.expect_end()?;
        if !self.sections.all[position.section].has(elf::SHF_ALLOC) {
            return Err(Diagnostic::new("a kernel descriptor belongs in a section that is loaded, such as `.rodata`"));
        }
        let code = self.symbols.id(&name)?;
        let header = self.symbols.define(&format!("{name}.kd"), Meaning::Label(position))?;
        let distance = [Term::Symbol(code, None), Term::Symbol(header, None), Term::Apply("-", 2)];
        self.defer(Patch::Data(8), position.after(ENTRY_OFFSET_AT as u64), Expression(distance[..].into()))?;
        self.sections.append(&[0; KERNEL_DESCRIPTOR_BYTES])?;
        let mut values = FxHashMap::default();
        self.block(".end_amdhsa_kernel", |this, cursor| {
            let name = field_name(this.cpu, cursor)?;
            let expression = this.reader(cursor).expression()?;
            let value = (this.symbols.keep(expression)?, this.site());
            values
                .insert(name, value)
                .map_or(Ok(()), |_| Err(Diagnostic::new(format!("`.amdhsa_{name}` is given twice"))))
        })?;
        let required = if self.cpu.has(Features::GFX90A_INSTS) { 3 } else { 2 };
        if let Some(missing) = COUNTS[..required].iter().find(|name| !values.contains_key(*name)) {
            return Err(Diagnostic::new(format!("the block needs `.amdhsa_{missing}`")));
        }
        self.descriptors.push(Block { code, header, position, opening, values });
        Ok(())
    }

    pub(super) fn write_descriptors(&mut self) -> Result<()> {
        std::mem::take(&mut self.descriptors).iter().try_for_each(|block| self.write_descriptor(block))
    }

    fn write_descriptor(&mut self, block: &Block) -> Result<()> {
        let code = self.symbols[block.code].clone();
        if matches!(code.meaning, Meaning::Undefined) {
            return Err(self.source.locate(&block.opening, self.symbols.undefined(&code.name)));
        }
        let header = &mut self.symbols[block.header];
        (header.kind, header.size) = (elf::STT_OBJECT, KERNEL_DESCRIPTOR_BYTES as u64);
        (header.binding, header.visibility) = (code.binding, code.visibility);
        if code.visibility == elf::STV_DEFAULT {
            self.symbols[block.code].visibility = elf::STV_PROTECTED;
        }
        let enabled = DESCRIPTOR_FIELDS.iter().filter(|field| field.name.starts_with("user_sgpr_") && field.width == 1);
        let mut user_sgprs = self.field(block, "user_sgpr_kernarg_preload_length", 0, 0..=MAX_USER_SGPRS)?;
        for (field, sgpr) in enabled.zip(UserSgpr::ALL) {
            user_sgprs += self.field(block, field.name, 0, 0..=1)? * i64::from(sgpr.dwords());
        }
        let mut fields = vec![(RSRC1_AT, 0, 10, self.register_counts(block)?)];
        let cpu = self.cpu;
        if cpu.has(Features::GFX90A_INSTS) {
            fields.push((RSRC3_AT, 0, 6, self.accum_offset(block)? / 4 - 1));
        }
        if user_sgprs > MAX_USER_SGPRS {
            let error = Diagnostic::new(format!("{user_sgprs} user SGPRs exceeds limit {MAX_USER_SGPRS}"));
            return Err(self.source.locate(&block.opening, error));
        }
        for field in DESCRIPTOR_FIELDS.iter().filter(|field| field.exists_on(cpu)) {
            let value = match field.name {
                "user_sgpr_count" => self.field(block, field.name, user_sgprs, user_sgprs..=MAX_USER_SGPRS),
                _ => self.field(block, field.name, field.default.into(), 0..=(1 << field.width) - 1),
            };
            fields.push((field.offset as u64, field.low, field.width, value?));
        }
        fields.into_iter().try_for_each(|(offset, low, width, value)| {
            let patched = self.patch(Patch::Bits { low, width }, block.position.after(offset), value);
            patched.map_err(|error| self.source.locate(&block.opening, error))
        })
    }

    fn accum_offset(&mut self, block: &Block) -> Result<i64> {
        let all = self.field(block, COUNTS[0], 0, 0..=i64::MAX)?.max(1);
        let offset = self.field(block, COUNTS[2], 4, 4..=(all + 3).min(Processor::VGPRS.into()))?;
        let misaligned = || Diagnostic::new(format!("`.amdhsa_accum_offset` must be a multiple of 4, not {offset}"));
        if offset % 4 == 0 { Ok(offset) } else { Err(self.source.locate(&block.opening, misaligned())) }
    }

    fn register_counts(&mut self, block: &Block) -> Result<i64> {
        let [vgprs, sgprs, _, vcc, flat_scratch, xnack] = COUNTS;
        let vgprs = self.field(block, vgprs, 0, 0..=self.cpu.registers.vgprs_per_simd.into())?;
        let sgprs = self.field(block, sgprs, 0, 0..=self.cpu.sgprs().into())?;
        let has_xnack = self.cpu.has(Features::XNACK) && self.target.xnack != Some(false);
        let mut is_reserved =
            |name, default: bool| self.field(block, name, default.into(), 0..=1).map(|value| value != 0);
        let vcc = is_reserved(vcc, true)?;
        let flat_scratch = is_reserved(flat_scratch, true)?;
        let xnack = is_reserved(xnack, has_xnack)?;
        let reserved = self.cpu.reserved_sgprs(vcc, flat_scratch, xnack);
        Ok(register_blocks(self.cpu, vgprs as u16, sgprs as u16 + reserved).into())
    }

    fn field(&mut self, block: &Block, name: &str, default: i64, range: std::ops::RangeInclusive<i64>) -> Result<i64> {
        let Some((expression, site)) = block.values.get(name) else { return Ok(default) };
        let value =
            self.symbols.final_number(expression).and_then(|value| within(value, range, &format!("`.amdhsa_{name}`")));
        value.map_err(|error| self.source.locate(site, error))
    }
}

fn field_name(cpu: Processor, cursor: &mut Cursor) -> Result<&'static str> {
    let names = DESCRIPTOR_FIELDS.iter().map(|field| field.name).chain(COUNTS);
    let Some(typed) = cursor.peek_word().strip_prefix(".amdhsa_") else {
        return Err(cursor.expected("an `.amdhsa_` directive or `.end_amdhsa_kernel`"));
    };
    let Some(name) = names.clone().find(|&name| name == typed) else {
        let known: Vec<_> = names.map(|name| format!(".amdhsa_{name}")).collect();
        let error = cursor.expected("a field of the kernel descriptor of gfx6 to gfx9");
        return Err(error.suggest(cursor.peek_word(), known.iter().map(String::as_str)));
    };
    let exists = match DESCRIPTOR_FIELDS.iter().find(|field| field.name == name) {
        Some(field) => field.exists_on(cpu),
        None => name != "accum_offset" || cpu.has(Features::GFX90A_INSTS),
    };
    if !exists {
        return Err(Diagnostic::new(format!("{cpu} has no `.amdhsa_{name}`")));
    }
    cursor.word();
    Ok(name)
}
