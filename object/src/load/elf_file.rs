//! From an ELF file to a [`CodeObject`]: the processor, the image, the symbols, then the entry points.

use std::ops::Range;

use gcnsim_isa::{Diagnostic, Features, Hint, Processor, Result};
use rustc_hash::FxHashMap;

use super::image::Image;
use super::pipeline::Pipeline;
use super::{CodeObject, SectionKind, Symbol, SymbolKind, fragment_kernel, lds_symbols};
use crate::address_map::IMAGE;
use crate::debug::Sections;
use crate::format::descriptor::{ENTRY_OFFSET_AT, KERNEL_CODE_BYTES};
use crate::format::elf::{self, Definition, damaged};
use crate::format::lines::LineTable;
use crate::format::{metadata, note};
use crate::{Descriptor, EntryKind, Kernel, Os};

pub(super) fn load(file: &elf::File, wanted: Option<Processor>) -> Result<CodeObject> {
    let processor = processor(file, wanted)?;
    let mut image = Image::load(file, processor)?;
    let symbols = symbols(file, &image);
    let (mut kernels, headers) = header_entries(file, &image, processor)?;
    let printf_formats = metadata::apply(file, &mut kernels)?;
    add_noted(file, &symbols, &mut kernels)?;
    add_pipeline_entries(&Pipeline { file, processor, symbols: &symbols }, &mut kernels)?;

    let code = code_ranges(&image, headers);
    kernels.sort_by_key(|kernel| kernel.entry);
    let ends = kernels.iter().map(|kernel| function_end(kernel, &symbols, &code)).collect::<Result<Vec<_>>>()?;
    for (kernel, &end) in kernels.iter_mut().zip(&ends) {
        kernel.end = (kernel.kind != EntryKind::Kernel).then_some(end);
    }
    let is_library = file.linked && symbols.iter().any(|symbol| symbol.kind == SymbolKind::Function);
    let is_fragment = kernels.is_empty() && !is_library;
    if is_fragment {
        kernels.push(fragment_kernel(processor, code.first().cloned().unwrap_or_default()));
    }
    let lds_ends = lds_symbols::resolve(file, &mut image, &mut kernels, if is_fragment { &[u64::MAX] } else { &ends })?;

    let lines = LineTable::read(|name| image.debug_section(name));
    let dwarf = Sections::of(|name| image.debug_section(name));
    Ok(CodeObject {
        dwarf,
        processor,
        linked: file.linked,
        os: file.os,
        version: file.version,
        xnack: processor.has(Features::XNACK) && file.os == Os::Hsa && may_be_on(file, XNACK, is_fragment),
        sram_ecc: processor.has(Features::SRAM_ECC) && may_be_on(file, SRAM_ECC, is_fragment),
        base: IMAGE,
        image: image.bytes,
        high_halves: image.high_halves,
        sections: image.sections,
        symbols,
        kernels,
        code,
        references: image.references,
        lds_ends,
        printf_formats,
        undefined: image.undefined.into_iter().collect(),
        lines,
    })
}

/// Where the ELF header's flags hold a setting of the hardware.
struct Setting {
    /// The lower of two bits, under HSA from version 4.
    field: u32,
    /// One bit, anywhere else.
    old_bit: u32,
}

const XNACK: Setting = Setting { field: 8, old_bit: 8 };
const SRAM_ECC: Setting = Setting { field: 10, old_bit: 9 };

/// A fragment that says nothing promises nothing, whatever the assembler's default is.
fn may_be_on(file: &elf::File, setting: Setting, is_fragment: bool) -> bool {
    const ANY: u32 = 1;
    const ON: u32 = 3;
    if file.os != Os::Hsa || file.version < 4 {
        return (file.flags >> setting.old_bit) & 1 == 1 && (file.os == Os::Hsa || !is_fragment);
    }
    match (file.flags >> setting.field) & 3 {
        ON => true,
        ANY => !is_fragment,
        _ => false,
    }
}

fn processor(file: &elf::File, wanted: Option<Processor>) -> Result<Processor> {
    const FIRST_GCN_MACH: u8 = 0x20;
    let family = |mach| Processor::all().filter(move |member| member.generic_elf_mach == Some(mach));
    let own = match file.flags as u8 {
        mach if let Some(first) = family(mach).next() => {
            Some(family(mach).find(|&member| Some(member) == wanted).unwrap_or(first))
        }
        mach if mach >= FIRST_GCN_MACH => Some(Processor::from_elf_mach(mach).ok_or_else(|| foreign_processor(file))?),
        _ => noted_processor(file)?,
    };
    match (own, wanted) {
        (Some(own), Some(wanted)) if own != wanted => {
            Err(Diagnostic::new(format!("the code object is for {own}, not {wanted}")).hint(Hint::LeaveProcessorOut))
        }
        _ => own
            .or(wanted)
            .ok_or_else(|| Diagnostic::new("the code object names no processor").hint(Hint::NameProcessor)),
    }
}

fn foreign_processor(file: &elf::File) -> Diagnostic {
    const LATER: [(u8, &str); 18] = [
        (0x40, "gfx940"),
        (0x4b, "gfx941"),
        (0x33, "gfx1010"),
        (0x34, "gfx1011"),
        (0x35, "gfx1012"),
        (0x36, "gfx1030"),
        (0x37, "gfx1031"),
        (0x38, "gfx1032"),
        (0x39, "gfx1033"),
        (0x3e, "gfx1034"),
        (0x3d, "gfx1035"),
        (0x45, "gfx1036"),
        (0x41, "gfx1100"),
        (0x46, "gfx1101"),
        (0x47, "gfx1102"),
        (0x44, "gfx1103"),
        (0x48, "gfx1200"),
        (0x4e, "gfx1201"),
    ];
    let mach = file.flags as u8;
    let name = LATER
        .iter()
        .find(|(known, _)| *known == mach)
        .map_or(format!("number {mach:#x}"), |(_, name)| name.to_string());
    Diagnostic::new(format!("unsupported processor {name}, in the code object's flags at offset 0x30"))
        .help("the processors are those of gfx6 to gfx9, with gfx908, gfx90a, gfx942 and gfx950")
}

/// The oldest code objects name their processor only in a note.
fn noted_processor(file: &elf::File) -> Result<Option<Processor>> {
    let Some(&note) = file.notes(elf::NOTE_ISA_VERSION)?.first() else { return Ok(None) };
    let [_, major, minor, stepping, ..] = note.data.as_chunks().0 else {
        return Err(damaged(note.file_offset, "the ISA version note is cut short"));
    };
    let [major, minor, stepping] = [major, minor, stepping].map(|&word| u32::from_le_bytes(word));
    Processor::from_version(major, minor, stepping).map(Some)
}

fn symbols(file: &elf::File, image: &Image) -> Vec<Symbol> {
    let placed = file.symbols.iter().enumerate().filter_map(|(index, symbol)| {
        let kind = match symbol.kind {
            elf::STT_FUNC | elf::STT_AMDGPU_HSA_KERNEL => SymbolKind::Function,
            elf::STT_OBJECT => SymbolKind::Object,
            elf::STT_NOTYPE => SymbolKind::Label,
            _ => return None,
        };
        let address = image.address_of(index).filter(|&address| address <= image.bytes.len() as u64)?;
        (!symbol.name.is_empty()).then(|| Symbol { name: symbol.name.to_string(), kind, address, size: symbol.size })
    });
    let mut symbols: Vec<_> = placed.collect();
    symbols.sort_by(|a, b| (a.address, a.kind, &a.name).cmp(&(b.address, b.kind, &b.name)));
    symbols.dedup();
    symbols
}

/// The kernels that have a kernel descriptor or an `amd_kernel_code_t`, and where those headers lie.
fn header_entries(file: &elf::File, image: &Image, processor: Processor) -> Result<(Vec<Kernel>, Vec<Range<u64>>)> {
    let mut kernels = FxHashMap::default();
    let mut headers = Vec::new();
    for (index, symbol) in file.symbols.iter().enumerate() {
        let (Some(address), Definition::Section(home)) = (image.address_of(index), symbol.definition) else { continue };
        let bytes = image.bytes.get(address as usize..).unwrap_or_default();
        let (name, descriptor, size) = match symbol.name.strip_suffix(".kd") {
            _ if symbol.kind == elf::STT_AMDGPU_HSA_KERNEL => (
                &*symbol.name,
                bytes.first_chunk().map(|header| Descriptor::from_kernel_code(processor, header)),
                KERNEL_CODE_BYTES,
            ),
            Some(name) if symbol.kind != elf::STT_FUNC => (
                name,
                bytes.first_chunk().map(|header| Descriptor::from_kernel_descriptor(processor, header)),
                crate::format::descriptor::KERNEL_DESCRIPTOR_BYTES,
            ),
            _ => continue,
        };
        let offset = bytes.get(ENTRY_OFFSET_AT..).and_then(<[u8]>::first_chunk).map(|&field| i64::from_le_bytes(field));
        let (Some(descriptor), Some(offset)) = (descriptor, offset) else {
            return Err(damaged(file.sections[home].file_offset, format!("the header of `{name}` is cut short")));
        };
        if offset == 0 && image.undefined.contains(name) {
            return Err(Diagnostic::new(format!(
                "undefined symbol `{name}`: there is a kernel descriptor, but no code"
            )));
        }
        headers.push(address..address + size as u64);
        let entry = address.wrapping_add_signed(offset);
        kernels.insert(name, Kernel { name: name.into(), entry, descriptor, ..Kernel::default() });
    }
    let mut kernels: Vec<_> = kernels.into_values().collect();
    kernels.sort_by(|a, b| a.name.cmp(&b.name));
    Ok((kernels, headers))
}

/// Our note names the LDS variables of a kernel that has a header, and describes any other entry point in full.
fn add_noted(file: &elf::File, symbols: &[Symbol], kernels: &mut Vec<Kernel>) -> Result<()> {
    let known: FxHashMap<_, _> =
        kernels.iter().enumerate().map(|(index, kernel)| (kernel.name.clone(), index)).collect();
    let addresses: FxHashMap<_, _> = symbols.iter().map(|symbol| (symbol.name.as_str(), symbol.address)).collect();
    for noted in note::read(file)? {
        if let Some(&index) = known.get(&noted.name) {
            let kernel = &mut kernels[index];
            kernel.lds_variables = noted.lds_variables;
            kernel.descriptor.lds_bytes = kernel.descriptor.lds_bytes.max(noted.descriptor.lds_bytes);
        } else if file.os != Os::Hsa {
            let undefined = || Diagnostic::new(format!("undefined symbol `{}`, which is an entry point", noted.name));
            kernels.push(Kernel { entry: *addresses.get(noted.name.as_str()).ok_or_else(undefined)?, ..noted });
        }
    }
    Ok(())
}

fn add_pipeline_entries(pipeline: &Pipeline, kernels: &mut Vec<Kernel>) -> Result<()> {
    let mut entries = match pipeline.file.os {
        Os::Hsa => return Ok(()),
        Os::Pal => pipeline.pal_entries()?,
        Os::Mesa | Os::Bare => pipeline.config_entries()?,
    };
    lds_symbols::refine_sizes(pipeline.file, pipeline.processor.lds_register_granule(), &mut entries);
    let known: rustc_hash::FxHashSet<_> = kernels.iter().map(|kernel| kernel.name.clone()).collect();
    kernels.extend(entries.into_iter().filter(|entry| !known.contains(&entry.name)));
    Ok(())
}

/// The code sections, less the headers in them.
fn code_ranges(image: &Image, mut headers: Vec<Range<u64>>) -> Vec<Range<u64>> {
    headers.sort_by_key(|header| header.start);
    let mut headers = headers.into_iter().peekable();
    let mut code = Vec::new();
    for section in image.sections.iter().filter(|section| section.kind == SectionKind::Code) {
        let mut start = section.range.start;
        while let Some(header) = headers.next_if(|header| header.start < section.range.end) {
            code.push(start..header.start);
            start = start.max(header.end);
        }
        code.push(start..section.range.end);
    }
    code.retain(|range| !range.is_empty());
    code
}

/// The end of the entry point's symbol, or where it has no size, of the code that holds it.
fn function_end(kernel: &Kernel, symbols: &[Symbol], code: &[Range<u64>]) -> Result<u64> {
    let entry = kernel.entry;
    let holder = code.get(code.partition_point(|range| range.end <= entry)).filter(|range| range.contains(&entry));
    let symbol = symbols[..symbols.partition_point(|symbol| symbol.address <= entry)]
        .iter()
        .rev()
        .take(16)
        .find(|symbol| symbol.name == kernel.name);
    let sized = symbol
        .filter(|symbol| symbol.kind == SymbolKind::Function)
        .map(|symbol| (symbol.address.saturating_add(symbol.size), symbol.size));
    match (holder, sized) {
        // A shader that only returns its arguments has no instructions.
        (None, Some((end, 0))) if kernel.kind == EntryKind::Shader => Ok(end),
        (Some(range), _) if entry.is_multiple_of(4) => {
            Ok(sized.filter(|(_, size)| *size > 0).map_or(range.end, |(end, _)| end.min(range.end)))
        }
        _ => Err(Diagnostic::new(format!(
            "damaged code object: `{}` starts at offset {entry:#x} of the image, where no instruction does",
            kernel.name
        ))),
    }
}
