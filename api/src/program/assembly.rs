//! Assembly that goes through the C preprocessor.

use super::options::LoadOptions;
use crate::error::Result;
use crate::toolchain::{Preprocessed, TranslationUnit};

/// The preprocessor defines macros such as `__gfx803__`, so where the file names its own processor it runs again.
pub(super) fn preprocess(unit: TranslationUnit, options: &LoadOptions) -> Result<Preprocessed> {
    let output = unit.preprocess()?;
    match (options.processor()?, gcnsim_object::assembly_processor(&output.text)) {
        (None, Some(processor)) if processor != unit.processor => TranslationUnit { processor, ..unit }.preprocess(),
        _ => Ok(output),
    }
}
