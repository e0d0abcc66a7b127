//! Starting values that a launch gives to registers by name.

use gcnsim_isa::{Diagnostic, Processor, Register, RegisterFile, Result, WAVE_LANES};
use gcnsim_object::{EntryKind, Kernel};

use super::arguments::{address_bytes, describe_argument, descriptor_bytes};
use super::start::{Recipe, Vector, dwords};
use crate::{Argument, Buffer};

/// The MODE register, which all but a fragment take from their header.
pub(super) fn mode(kernel: &Kernel, argument: &Argument) -> Result<u32> {
    match argument {
        _ if kernel.kind != EntryKind::Fragment => {
            Err(Diagnostic::new(format!("only a fragment's `mode` can be set: `{}` declares its own", kernel.name)))
        }
        Argument::Value { bytes, .. } if bytes.len() <= 4 => Ok(dwords(bytes).next().unwrap_or_default()),
        _ => Err(Diagnostic::new(format!("`mode` has 4 bytes, and cannot be set to {}", describe_argument(argument)))),
    }
}

pub(super) fn apply(
    recipe: &mut Recipe,
    processor: Processor,
    name: &str,
    argument: &Argument,
    buffers: &[Buffer],
) -> Result<()> {
    let register: Register = name.parse()?;
    if register.is_vector() && register.number(processor).is_none() {
        return Err(Diagnostic::new(format!("{processor} has no register {register}")));
    }
    let row = register.first + if register.file == RegisterFile::Agpr { Processor::VGPRS as u16 } else { 0 };
    let size = 4 * usize::from(register.count);
    let mut bytes = match argument {
        Argument::Value { bytes, .. } if bytes.len() <= size => bytes.clone(),
        Argument::Value { bytes, .. } if register.is_vector() && size == 4 && bytes.len() == 4 * WAVE_LANES => {
            let mut values = dwords(bytes);
            let lanes = std::array::from_fn(|_| values.next().unwrap_or_default());
            recipe.vectors.push((row, Vector::Constant(Box::new(lanes))));
            return Ok(());
        }
        Argument::Lane if register.is_vector() => {
            recipe.set_index(row, register.count.into());
            return Ok(());
        }
        Argument::Buffer(_) | Argument::Address(_) if size == 8 => address_bytes(argument, buffers)?.into(),
        Argument::Buffer(_) | Argument::Address(_) if size == 16 => descriptor_bytes(argument, buffers)?.into(),
        Argument::Null => Vec::new(),
        _ => {
            let message = format!("{register} has {size} bytes, and cannot be set to {}", describe_argument(argument));
            return Err(Diagnostic::new(message).help(
                "a buffer needs two registers (its address) or four (a descriptor); `lane` or 64 dwords need a VGPR",
            ));
        }
    };
    bytes.resize(size, 0);
    match register.file {
        RegisterFile::Scc => recipe.scc = Some(bytes.iter().any(|&byte| byte != 0)),
        RegisterFile::Vgpr | RegisterFile::Agpr => recipe.set_vectors(row, dwords(&bytes)),
        RegisterFile::Exec => {
            let mut mask = recipe.exec.to_le_bytes();
            mask[4 * usize::from(register.first)..][..size].copy_from_slice(&bytes);
            recipe.exec = u64::from_le_bytes(mask);
        }
        _ => {
            let first = register.number(processor);
            let first = first.ok_or_else(|| Diagnostic::new(format!("{processor} has no register {register}")))?;
            recipe.set_scalars(first, dwords(&bytes));
        }
    }
    Ok(())
}
