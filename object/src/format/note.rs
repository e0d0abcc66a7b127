//! Our own note, which says what LLVM's formats cannot: the names of LDS variables, and outside HSA all that a launch
//! needs to know of a kernel or a shader. It is JSON. Later releases read every earlier version.

use gcnsim_isa::{Diagnostic, Result};
use serde::{Deserialize, Serialize};

use crate::format::elf::{self, damaged};
use crate::{Kernel, Os};

pub(crate) const SECTION: &str = ".note.gcnsim";
const VERSION: u32 = 1;

#[derive(Deserialize)]
struct Version {
    version: u32,
}

#[derive(Serialize, Deserialize)]
struct Note {
    version: u32,
    entry_points: Vec<Kernel>,
}

pub(crate) fn read(file: &elf::File) -> Result<Vec<Kernel>> {
    let mut kernels = Vec::new();
    for note in file.notes(elf::NOTE_GCNSIM)? {
        let bad = |error| damaged(note.file_offset, format!("its gcnsim note is invalid: {error}"));
        let Version { version } = serde_json::from_slice(note.data).map_err(bad)?;
        if version > VERSION {
            return Err(Diagnostic::new(format!(
                "the code object was made by a later gcnsim: its note has version {version}, and this one reads up to {VERSION}"
            )));
        }
        kernels.extend(serde_json::from_slice::<Note>(note.data).map_err(bad)?.entry_points);
    }
    Ok(kernels)
}

/// The note's text, unless it would say nothing. Under HSA, LLVM's formats hold all but the LDS variables.
pub(crate) fn write(os: Os, kernels: &[Kernel]) -> Option<String> {
    let entry_points: Vec<_> = match os {
        Os::Hsa => (kernels.iter().filter(|kernel| !kernel.lds_variables.is_empty()))
            .map(|Kernel { name, lds_variables, .. }| Kernel {
                name: name.clone(),
                lds_variables: lds_variables.clone(),
                ..Kernel::default()
            })
            .collect(),
        _ => kernels.into(),
    };
    let note = Some(Note { version: VERSION, entry_points }).filter(|note| !note.entry_points.is_empty())?;
    serde_json::to_string(&note).ok()
}
