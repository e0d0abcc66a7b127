//! The parts of an assembly file that are not instructions, as both the compiler's output and a listing spell them.

use std::borrow::Cow;
use std::fmt::Display;

use gcnsim_isa::{Features, Processor, Register};

use crate::format::descriptor::DESCRIPTOR_FIELDS;
use crate::format::elf::{self, RelocationKind};
use crate::format::{document, metadata, note};
use crate::{Kernel, Os};

/// Assembly text under construction.
#[derive(Default)]
pub(crate) struct Assembly {
    pub text: String,
}

fn string(bytes: &[u8]) -> String {
    let spelled = bytes.iter().map(|&byte| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", spelled.collect::<String>())
}

/// A symbol's name, in quotes unless it is a plain word that no operand could be.
pub(crate) fn symbol(name: &str) -> Cow<'_, str> {
    let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || "_.$".contains(c));
    if is_word
        && name != "."
        && name.starts_with(|c: char| !c.is_ascii_digit() && c != '$')
        && name.parse::<Register>().is_err()
    {
        return name.into();
    }
    // A quoted name has no escapes but these two, and a control character must not reach a terminal.
    format!("\"{}\"", printable(name).replace('\\', "\\\\").replace('"', "\\\"")).into()
}

/// The text with its control characters spelled out, so that it stays on its line.
pub(crate) fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() }).collect()
}

/// The expression that makes an assembler emit this relocation. `target` is spelt already.
pub(crate) fn relocated(target: &str, kind: RelocationKind, addend: i64) -> String {
    use RelocationKind::*;
    let modifier = match kind {
        Abs32Lo => "@abs32@lo",
        Abs32Hi => "@abs32@hi",
        Rel32 | Rel32Lo => "@rel32@lo",
        Rel32Hi => "@rel32@hi",
        Rel64 => "@rel64",
        GotPcRel => "@gotpcrel",
        GotPcRel32Lo => "@gotpcrel32@lo",
        GotPcRel32Hi => "@gotpcrel32@hi",
        Abs32 | Abs64 | Relative64 | Rel16 => "",
    };
    if addend == 0 { format!("{target}{modifier}") } else { format!("{target}{modifier}{addend:+}") }
}

impl Assembly {
    pub fn new(processor: Processor, os: Os, version: u8) -> Self {
        let mut assembly = Assembly::default();
        assembly.line(format_args!(".amdgcn_target \"{}\"", os.target_id(processor)));
        if os == Os::Hsa {
            assembly.line(format_args!(".amdhsa_code_object_version {version}"));
        }
        assembly
    }

    /// An indented line.
    pub fn line(&mut self, text: impl Display) {
        self.margin(format_args!("\t{text}"));
    }

    pub fn margin(&mut self, text: impl Display) {
        self.text += &format!("{text}\n");
    }

    pub fn gap(&mut self) {
        self.text.push('\n');
    }

    pub fn label(&mut self, name: &str) {
        self.margin(format_args!("{name}:"));
    }

    pub fn align(&mut self, bytes: u64) {
        if bytes > 1 {
            self.line(format_args!(".p2align {}", bytes.ilog2()));
        }
    }

    /// Makes an entry point visible to a runtime.
    pub fn export(&mut self, name: &str) {
        self.line(format_args!(".globl {name}"));
        self.line(format_args!(".protected {name}"));
    }

    pub fn file(&mut self, index: usize, name: &str) {
        self.line(format_args!(".file {} {}", index + 1, string(name.as_bytes())));
    }

    pub fn zeros(&mut self, count: u64) {
        if count > 0 {
            self.line(format_args!(".zero {count}"));
        }
    }

    pub fn data(&mut self, mut bytes: &[u8]) {
        const PER_LINE: usize = 16;
        while !bytes.is_empty() {
            let zeros = bytes.iter().take_while(|&&byte| byte == 0).count();
            let count = if zeros >= PER_LINE {
                let count = if zeros == bytes.len() { zeros } else { zeros - zeros % 4 };
                self.zeros(count as u64);
                count
            } else {
                let row = &bytes[..bytes.len().min(PER_LINE)];
                let (directive, items): (_, Vec<_>) = match row.as_chunks() {
                    (words, []) => {
                        (".long", words.iter().map(|&word| format!("{:#010x}", u32::from_le_bytes(word))).collect())
                    }
                    _ => (".byte", row.iter().map(|byte| format!("{byte:#04x}")).collect()),
                };
                self.line(format_args!("{directive} {}", items.join(", ")));
                row.len()
            };
            bytes = &bytes[count..];
        }
    }

    /// An `.amdhsa_kernel` block, without the directives that only repeat a default.
    pub fn kernel_descriptor(&mut self, processor: Processor, kernel: &Kernel) {
        let descriptor = &kernel.descriptor;
        let header = descriptor.to_kernel_descriptor(processor);
        self.line(format_args!(".amdhsa_kernel {}", symbol(&kernel.name)));
        let mut directive = |name: &str, value: u32| self.line(format_args!("\t.amdhsa_{name} {value}"));
        let fields = DESCRIPTOR_FIELDS.iter().filter(|field| field.exists_on(processor));
        for field in fields.filter(|field| field.width == 32 || field.get(&header) != field.default) {
            directive(field.name, field.get(&header));
        }
        // The assembler adds the reserved registers to the numbered ones, of which there are only so many.
        let numbered = |flat_scratch| {
            let reserved = processor.reserved_sgprs(true, flat_scratch, processor.has(Features::XNACK));
            u32::from(descriptor.sgprs.saturating_sub(reserved))
        };
        // gfx6 and gfx942 have no directive for FLAT_SCRATCH, and LLVM reserves it all the same.
        let is_fixed =
            !processor.has(Features::FLAT_ADDRESS_SPACE) || processor.has(Features::ARCHITECTED_FLAT_SCRATCH);
        let flat_scratch = is_fixed || numbered(false) > processor.sgprs();
        directive("next_free_vgpr", descriptor.vector_registers(processor).into());
        if processor.has(Features::GFX90A_INSTS) {
            directive("accum_offset", descriptor.accum_offset().into());
        }
        directive("next_free_sgpr", numbered(flat_scratch).min(processor.sgprs()));
        if !flat_scratch {
            directive("reserve_flat_scratch", 0);
        }
        self.line(".end_amdhsa_kernel");
    }

    /// HSA's metadata and our own note, as far as they have anything to say.
    pub fn notes(&mut self, processor: Processor, os: Os, version: u8, kernels: &[Kernel], formats: &[String]) {
        if os == Os::Hsa && !kernels.is_empty() {
            self.gap();
            self.line(".amdgpu_metadata");
            self.margin("---");
            document::to_yaml(&metadata::document(processor, version, kernels, formats))
                .iter()
                .for_each(|line| self.margin(line));
            self.margin("...");
            self.line(".end_amdgpu_metadata");
        }
        let Some(text) = note::write(os, kernels) else { return };
        let (owner, kind) = elf::NOTE_GCNSIM;
        self.gap();
        self.line(format_args!(".section {},\"a\",@note", note::SECTION));
        self.align(4);
        self.line(format_args!(".long {}, .Lgcnsim_note_end-.Lgcnsim_note, {kind:#x}", owner.len() + 1));
        self.line(format_args!(".asciz \"{owner}\""));
        self.align(4);
        self.label(".Lgcnsim_note");
        text.split_inclusive("},").for_each(|part| self.line(format_args!(".ascii {}", string(part.as_bytes()))));
        self.label(".Lgcnsim_note_end");
        self.align(4);
    }
}
