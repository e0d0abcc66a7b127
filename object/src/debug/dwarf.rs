//! Reads scopes, variables and types from DWARF.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use gcnsim_isa::{Register, SourceLine};
use gimli::{AttributeValue, EndianSlice, LittleEndian, UnitOffset};

use super::locations::{self, Writes};
use super::{DebugInfo, Home, Member, Piece, RawKind, RawType, Scope, Variable};
use crate::CodeObject;

pub(super) type Slice<'a> = EndianSlice<'a, LittleEndian>;
pub(super) type Unit<'a> = gimli::UnitRef<'a, Slice<'a>>;
type Entry<'a> = gimli::DebuggingInformationEntry<Slice<'a>>;

/// How far the declarations that an entry refers to are followed.
const MAX_HOPS: usize = 4;
const DW_AT_LLVM_ADDRESS_SPACE: gimli::DwAt = gimli::DwAt(0x3e15);

/// With their relocations applied. They are read only when a debugger asks.
#[derive(Clone, Debug)]
pub(crate) struct Sections(Arc<gimli::DwarfSections<Vec<u8>>>);

impl Sections {
    pub fn of(section: impl Fn(&str) -> Vec<u8>) -> Option<Sections> {
        let load = |id: gimli::SectionId| Ok::<_, ()>(section(id.name()));
        let has_entries = !section(gimli::SectionId::DebugInfo.name()).is_empty();
        has_entries.then(|| gimli::DwarfSections::load(load).ok())?.map(|sections| Sections(sections.into()))
    }
}

impl CodeObject {
    /// What cannot be read is left out, and [`DebugInfo::damage`] says so.
    pub fn read_debug_info(&self) -> DebugInfo {
        let mut info = DebugInfo::default();
        let Some(Sections(sections)) = &self.dwarf else { return info };
        let dwarf = sections.borrow(|bytes| Slice::new(bytes, LittleEndian));
        let writes = Writes::of(self);
        let mut read = || {
            let mut headers = dwarf.units();
            while let Some(header) = headers.next()? {
                let unit = dwarf.unit(header)?;
                let unit = unit.unit_ref(&dwarf);
                Reader { unit, writes: &writes, prologue_ends: prologue_ends(unit)?, info: &mut info }.read()?;
            }
            gimli::Result::Ok(())
        };
        match read() {
            Ok(()) => info,
            Err(error) => DebugInfo { damage: Some(error.to_string()), ..DebugInfo::default() },
        }
    }
}

fn prologue_ends(unit: Unit) -> gimli::Result<Vec<u64>> {
    let mut ends = Vec::new();
    let Some(program) = unit.line_program.clone() else { return Ok(ends) };
    let mut rows = program.rows();
    while let Some((_, row)) = rows.next_row()? {
        ends.extend(row.prologue_end().then(|| row.address()));
    }
    ends.sort_unstable();
    Ok(ends)
}

/// The function that an entry's code is part of, once inlining is done.
#[derive(Clone, Default)]
struct Holder {
    frame_base: Option<Register>,
    /// Where its frame is set up.
    body: Range<u64>,
}

struct Reader<'a, 'b> {
    unit: Unit<'a>,
    writes: &'b Writes,
    prologue_ends: Vec<u64>,
    info: &'b mut DebugInfo,
}

impl<'a> Reader<'a, '_> {
    fn read(&mut self) -> gimli::Result<()> {
        let unit = self.unit;
        let mut entries = unit.entries();
        let mut open: Vec<(isize, usize, Holder)> = Vec::new();
        let mut undescribed = BTreeSet::new();
        while let Some(entry) = entries.next_dfs()? {
            open.retain(|&(depth, ..)| depth < entry.depth());
            let parent = open.last().map(|&(_, scope, _)| scope);
            let holder = open.last().map(|(.., holder)| holder.clone()).unwrap_or_default();
            match entry.tag() {
                tag @ (gimli::DW_TAG_subprogram | gimli::DW_TAG_inlined_subroutine | gimli::DW_TAG_lexical_block) => {
                    let pcs = self.ranges(entry)?;
                    let is_whole = tag == gimli::DW_TAG_subprogram;
                    let holder =
                        if is_whole { self.holder(entry, pcs.first().cloned().unwrap_or_default()) } else { holder };
                    let function = (tag != gimli::DW_TAG_lexical_block).then(|| name(unit, entry));
                    let parent = parent.filter(|_| !is_whole);
                    let declared = origin(entry).map(|origin| variables_of(unit, origin)).transpose()?;
                    undescribed.extend(declared.into_iter().flatten().map(|it| (Some(self.info.scopes.len()), it)));
                    open.push((entry.depth(), self.info.scopes.len(), holder));
                    self.info.scopes.push(Scope { parent, function, call: self.call(entry), pcs });
                }
                tag if tag == gimli::DW_TAG_variable || (tag == gimli::DW_TAG_formal_parameter && parent.is_some()) => {
                    if let Some(origin) = origin(entry) {
                        undescribed.remove(&(parent, origin));
                    }
                    self.variable(entry, parent, &holder)?;
                }
                _ => {}
            }
        }
        // An inlined call may leave out a variable that is gone, which must still hide any other of its name.
        for (scope, declaration) in undescribed {
            self.variable(&unit.entry(declaration)?, scope, &Holder::default())?;
        }
        Ok(())
    }

    fn ranges(&self, entry: &Entry<'a>) -> gimli::Result<Vec<Range<u64>>> {
        let mut ranges = self.unit.die_ranges(entry)?;
        let mut pcs = Vec::new();
        while let Some(range) = ranges.next()? {
            pcs.push(range.begin..range.end);
        }
        Ok(pcs)
    }

    fn holder(&self, entry: &Entry<'a>, pcs: Range<u64>) -> Holder {
        let base = entry.attr_value(gimli::DW_AT_frame_base).and_then(|value| value.exprloc_value());
        let frame_base = base.and_then(|base| locations::frame_base(self.unit, base));
        let start = self.prologue_ends.iter().copied().find(|end| pcs.contains(end)).unwrap_or(pcs.end);
        let end = frame_base.and_then(|base| self.writes.first_change(base, start..pcs.end)).unwrap_or(pcs.end);
        Holder { frame_base, body: start..end }
    }

    fn call(&self, entry: &Entry<'a>) -> Option<SourceLine> {
        let AttributeValue::FileIndex(index) = entry.attr_value(gimli::DW_AT_call_file)? else { return None };
        let file = self.unit.line_program.as_ref()?.header().file(index)?.path_name();
        let line = entry.attr_value(gimli::DW_AT_call_line)?.udata_value()?.try_into().ok()?;
        Some(SourceLine { file: self.unit.attr_string(file).ok()?.to_string_lossy().into(), line })
    }

    fn variable(&mut self, entry: &Entry<'a>, scope: Option<usize>, holder: &Holder) -> gimli::Result<()> {
        let unit = self.unit;
        let argument =
            (entry.tag() == gimli::DW_TAG_formal_parameter).then(|| origin(entry).unwrap_or(entry.offset()).0 as u32);
        let ty = self.info.types.intern(type_key(unit, entry), &mut |key| raw_type(unit, key));
        let described = &self.info.types[ty];
        let pieces = |expression| locations::pieces(unit, expression, described, holder.frame_base);
        let mut listed: Vec<(Range<u64>, Vec<Piece>)> = Vec::new();
        let mut may_be_static = false;
        match entry.attr_value(gimli::DW_AT_location) {
            None => may_be_static = entry.attr_value(gimli::DW_AT_abstract_origin).is_none(),
            Some(value) if let Some(expression) = value.exprloc_value() => {
                may_be_static = locations::is_static(unit, expression);
                let pcs = scope.iter().flat_map(|&scope| &self.info.scopes[scope].pcs);
                listed.extend(pcs.map(|pcs| (pcs.clone(), pieces(expression))));
            }
            Some(value) => {
                let mut list = unit.attr_locations(value)?;
                while let Some(row) = list.as_mut().map(|list| list.next()).transpose()?.flatten() {
                    // In a list, LLVM spells the address of a frame's slot and its contents alike.
                    let mut pieces = pieces(row.data);
                    pieces.retain(|piece| !matches!(piece.home, Home::Frame(..)));
                    listed.push((row.range.begin..row.range.end, pieces));
                }
            }
        }
        for (pcs, pieces) in &mut listed {
            *pcs = match pieces.first() {
                Some(Piece { home: Home::Frame(..), .. }) => {
                    pcs.start.max(holder.body.start)..pcs.end.min(holder.body.end)
                }
                _ => pcs.start..self.writes.end_of_truth(pieces, pcs.clone()),
            };
        }
        let line =
            inherited(unit, entry, gimli::DW_AT_decl_line).and_then(|line| line.udata_value()).unwrap_or(0) as u32;
        let may_be_static = may_be_static && argument.is_none();
        self.info.variables.push(Variable {
            name: name(unit, entry),
            scope,
            ty,
            line,
            argument,
            may_be_static,
            locations: listed,
        });
        Ok(())
    }
}

fn origin(entry: &Entry) -> Option<UnitOffset> {
    let AttributeValue::UnitRef(offset) = entry.attr_value(gimli::DW_AT_abstract_origin)? else { return None };
    Some(offset)
}

/// Those that a scope itself declares.
fn variables_of(unit: Unit, scope: UnitOffset) -> gimli::Result<Vec<UnitOffset>> {
    let mut tree = unit.entries_tree(Some(scope))?;
    let mut children = tree.root()?.children();
    let mut found = Vec::new();
    while let Some(child) = children.next()? {
        let is_variable = matches!(child.entry().tag(), gimli::DW_TAG_variable | gimli::DW_TAG_formal_parameter);
        found.extend(is_variable.then(|| child.entry().offset()));
    }
    Ok(found)
}

/// An attribute of the entry, or of the declaration that it is an instance of.
fn inherited<'a>(unit: Unit<'a>, entry: &Entry<'a>, attribute: gimli::DwAt) -> Option<AttributeValue<Slice<'a>>> {
    let declaration = |entry: &Entry<'a>| {
        let link = entry.attr_value(gimli::DW_AT_abstract_origin).or(entry.attr_value(gimli::DW_AT_specification))?;
        let AttributeValue::UnitRef(offset) = link else { return None };
        unit.entry(offset).ok()
    };
    std::iter::successors(Some(entry.clone()), declaration).take(MAX_HOPS).find_map(|entry| entry.attr_value(attribute))
}

fn name<'a>(unit: Unit<'a>, entry: &Entry<'a>) -> String {
    let text = inherited(unit, entry, gimli::DW_AT_name).and_then(|name| unit.attr_string(name).ok());
    text.map(|text| text.to_string_lossy().into()).unwrap_or_default()
}

/// A type's key is its offset in the section.
fn type_key<'a>(unit: Unit<'a>, entry: &Entry<'a>) -> Option<usize> {
    let AttributeValue::UnitRef(offset) = inherited(unit, entry, gimli::DW_AT_type)? else { return None };
    Some(unit.header.offset().0 + offset.0)
}

fn raw_type(unit: Unit, key: usize) -> Option<RawType> {
    let mut tree = unit.entries_tree(Some(UnitOffset(key - unit.header.offset().0))).ok()?;
    let node = tree.root().ok()?;
    let entry = node.entry().clone();
    let mut children = Vec::new();
    let mut nodes = node.children();
    while let Some(child) = nodes.next().ok()? {
        children.push(child.entry().clone());
    }
    let number = |entry: &Entry, attribute| entry.attr(attribute)?.raw_value().udata_value();
    let kind = match entry.tag() {
        gimli::DW_TAG_base_type => {
            RawKind::Base { encoding: number(&entry, gimli::DW_AT_encoding)?, name: name(unit, &entry) }
        }
        gimli::DW_TAG_pointer_type | gimli::DW_TAG_reference_type | gimli::DW_TAG_rvalue_reference_type => {
            RawKind::Pointer(number(&entry, gimli::DW_AT_address_class).or(number(&entry, DW_AT_LLVM_ADDRESS_SPACE)))
        }
        gimli::DW_TAG_array_type => RawKind::Array {
            counts: children.iter().map(|child| number(child, gimli::DW_AT_count).unwrap_or(0)).collect(),
            is_vector: entry.attr(gimli::DW_AT_GNU_vector).is_some(),
        },
        gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type | gimli::DW_TAG_union_type => {
            // A bit field has no such offset, and is left out.
            let member = |child| {
                let offset = number(child, gimli::DW_AT_data_member_location)?;
                Some(Member { name: name(unit, child), offset, ty: type_key(unit, child)? })
            };
            RawKind::Struct(
                children
                    .iter()
                    .filter(|child| child.attr(gimli::DW_AT_bit_size).is_none())
                    .filter_map(member)
                    .collect(),
            )
        }
        _ => RawKind::Alias,
    };
    Some(RawType { bytes: number(&entry, gimli::DW_AT_byte_size).unwrap_or(0), base: type_key(unit, &entry), kind })
}
