//! Constants, and the first content of global variables.

use gcnsim_ir::*;
use gcnsim_isa::{Diagnostic, Result};

use super::{Parts, Translator, unsupported};
use crate::launch::Launch;
use crate::mark::Mark;
use crate::memory::Memory;
use crate::routine::Operand;
use crate::value::{Cause, Definedness, Place, Scalar, ones};

/// Notes in the image each variable whose content cannot be made.
pub fn initialize_globals(launch: &Launch) {
    let mut translator = Translator::new(launch, launch.entry);
    for (id, global) in launch.module.live_globals() {
        let Some((offset, initializer)) = launch.image.offsets[id].zip(global.initializer) else { continue };
        let written = match lds_variable_in(launch.module, initializer) {
            Some(variable) => Err(Diagnostic::new(format!(
                "the initializer of `{}` holds the address of the LDS variable `{}`",
                global.name, variable.name
            ))),
            None => translator.write_constant(launch.image.storage.memory(), offset as usize, initializer),
        };
        if let Err(error) = written {
            launch.image.faults[id].get_or_init(|| error.or_at(global.origin.span));
        }
        let changes = launch.options.changed_variables.iter().filter(|(name, ..)| *name == global.name);
        for (_, first, now) in changes.filter(|(_, first, _)| first.len() as u64 == launch.module.types.size(global.ty))
        {
            for (index, (_, &byte)) in first.iter().zip(now).enumerate().filter(|(_, (first, now))| first != now) {
                let at = offset as usize + index;
                launch.image.storage.memory().fill(at..at + 1, byte, Mark::EXACT);
            }
        }
    }
}

/// One whose address depends on the entry point.
fn lds_variable_in(module: &Module, constant: ConstId) -> Option<&Global> {
    let mut pending = vec![constant];
    let mut seen = rustc_hash::FxHashSet::default();
    while let Some(id) = pending.pop() {
        match module.as_global(id.into()).map(|global| &module[global]) {
            Some(global) if global.space == Space::LDS && global.absolute_address.is_none() => return Some(global),
            _ => module.constants.for_each_part(id, |part| pending.extend(seen.insert(part).then_some(part))),
        }
    }
    None
}

impl Translator<'_> {
    fn write_constant(&mut self, memory: Memory, offset: usize, id: ConstId) -> Result<()> {
        let types = &self.module.types;
        let ty = self.module.constants.type_of(id);
        let range = offset..offset + types.store_size(ty) as usize;
        match &self.module.constants[id] {
            Constant::Zero => {}
            Constant::Undef => memory.fill(range, 0, Mark::PADDING),
            Constant::Poison => memory.fill(range, 0, Mark::POISON),
            Constant::Bytes(bytes) => memory.write(offset, bytes),
            Constant::Aggregate(members) if types.is_aggregate(ty) => {
                for (&member, (_, within)) in members.iter().zip((0..).map_while(|index| types.member(ty, index))) {
                    self.write_constant(memory, offset + within as usize, member)?;
                }
            }
            _ => {
                let parts = self.constant_parts(id)?;
                for (part, shape, within) in self.stored_pieces(ty, &parts)? {
                    let value = self.as_constant(part).ok_or_else(|| unsupported("expression in an initializer"))?;
                    memory.store(offset + within as usize, shape, value);
                }
                // LLVM repeats a vector's bytes through its padding, where they are all the same.
                if self.launch.is_foreign() {
                    memory.fill(range.end..offset + types.size(ty) as usize, 0, Mark::PADDING);
                }
            }
        }
        Ok(())
    }

    pub(super) fn poison(&mut self, origin: Place) -> Operand {
        self.constant(Scalar { bits: 0, state: Definedness::Poison(origin) })
    }

    pub(super) fn constant_parts(&mut self, id: ConstId) -> Result<Parts> {
        let ty = self.module.constants.type_of(id);
        let widths = self.widths(ty)?.into_iter();
        Ok(match self.module.constants[id] {
            Constant::Int(bits) => widths.map(|_| self.number(bits)).collect(),
            Constant::Wide(ref words) => words.iter().map(|&word| self.number(word)).collect(),
            Constant::Float(bits) => widths.map(|_| self.number(bits)).collect(),
            Constant::Zero => widths.map(|_| self.number(0u8)).collect(),
            Constant::Undef => {
                widths.map(|width| self.constant(Scalar::open(0, width, Cause::Undef(Place::LITERAL)))).collect()
            }
            Constant::Poison => widths.map(|_| self.poison(Place::LITERAL)).collect(),
            Constant::Bytes(ref bytes) => bytes.iter().map(|&byte| self.number(byte)).collect(),
            Constant::Aggregate(ref members) => {
                let members = members.iter().map(|&member| self.value(member.into()));
                members.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect()
            }
            Constant::Global(global) => {
                let pointer = self.global_pointer(global)?;
                widths.map(|_| self.number(pointer)).collect()
            }
            Constant::Function(func) => widths.map(|_| self.number(Launch::function_pointer(func))).collect(),
            Constant::Expr(ref op, _) => {
                // A constant has one value wherever it is used, so it may add no step to the block that uses it first.
                let steps = self.routine.steps.len();
                let parts = self.instruction(op, ty, Flags::NONE, true)?;
                if self.routine.steps.len() > steps {
                    return Err(unsupported(format!("constant expression `{}`", op.name())));
                }
                parts
            }
            Constant::Other(ref text) => return Err(unsupported(format!("constant `{text}`"))),
        })
    }

    fn global_pointer(&self, id: GlobalId) -> Result<u128> {
        let global = &self.module[id];
        match &self.launch.variables[id.index()] {
            Some(variable) => Ok(variable.tag.at(variable.address & ones(global.space.pointer_bits()) as u64)),
            // The layout says that this entry point never uses it; an access will be a finding.
            None if global.space == Space::LDS => Ok(crate::value::Tag::variable(id.index()).at(0)),
            None if global.linkage == Linkage::ExternWeak => Ok(0),
            None if global.initializer.is_none() => {
                Err(Diagnostic::new(format!("the variable `{}` is not defined in this module", global.name)))
            }
            None => Err(unsupported(format!("address space {} of the variable `{}`", global.space.0, global.name))),
        }
    }
}
