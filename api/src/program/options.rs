//! What a program is loaded for.

use gcnsim_isa::Processor;
use gcnsim_object::Triple;
use serde::{Deserialize, Serialize};

use super::entry_points::EntryPoints;
use crate::error::{Error, Result};
use crate::toolchain::ClangOptions;

/// A choice that is made here beats the program's own.
#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    pub mcpu: Option<String>,
    pub mtriple: Option<String>,
    pub lds_strategy: Option<String>,
    pub clang: ClangOptions,
    pub assembler: AssemblerOptions,
    pub entry_points: EntryPoints,
}

/// The `[assembler]` table of a launch file.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct AssemblerOptions {
    /// Each is `NAME=VALUE`.
    pub defsyms: Vec<String>,
}

impl LoadOptions {
    fn triple(&self) -> Result<Option<Triple>> {
        let named = self.named_processor()?;
        Ok(self.mtriple.as_deref().map(|text| Triple::parse(text, named)).transpose()?)
    }

    fn named_processor(&self) -> Result<Option<Processor>> {
        Ok(self.mcpu.as_deref().map(Processor::from_name).transpose()?)
    }

    pub(super) fn processor(&self) -> Result<Option<Processor>> {
        Ok(self.named_processor()?.or(self.triple()?.and_then(|triple| triple.processor)))
    }

    pub(super) fn for_assembler(&self) -> Result<gcnsim_object::AssemblyOptions> {
        let symbol = |text: &String| text.parse().map_err(Error::from);
        Ok(gcnsim_object::AssemblyOptions {
            processor: self.processor()?,
            triple: self.triple()?,
            symbols: self.assembler.defsyms.iter().map(symbol).collect::<Result<_>>()?,
            include_folders: self.clang.includes.clone(),
        })
    }
}
