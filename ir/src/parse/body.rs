//! A function's blocks and local names. A name that is used before its definition reserves its entity at once.

use gcnsim_isa::{Diagnostic, Result, Span};
use rustc_hash::FxHashMap;

use super::bindings::{RecordKind, Records};
use super::lexer::{Kind, unescape_text};
use super::metadata::Node;
use super::{Parser, bare};
use crate::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name<'t> {
    Number(u32),
    Text(&'t str),
}

impl<'t> Name<'t> {
    fn new(text: &'t str) -> Self {
        let digits = text.starts_with(|c: char| c.is_ascii_digit());
        text.parse().ok().filter(|_| digits).map_or(Name::Text(text), Name::Number)
    }

    fn text(self) -> String {
        match self {
            Name::Number(number) => number.to_string(),
            Name::Text(text) => unescape_text(text),
        }
    }
}

/// An entity, and where it was first used if it is not yet defined.
type Local<T> = (T, Option<Span>);

#[derive(Default)]
pub struct Body<'t> {
    /// The function and block being read.
    place: Option<(FuncId, BlockId)>,
    values: FxHashMap<Name<'t>, Local<Value>>,
    blocks: FxHashMap<Name<'t>, Local<BlockId>>,
    /// The number of the next value or block that has no name.
    next_number: u32,
    pub in_constant: bool,
    /// Of the instruction being read.
    pub notes: Annotations,
    pub records: Records,
    /// Where each is in [`Function::tracked`].
    pub tracked: FxHashMap<Value, usize>,
}

impl<'t> Body<'t> {
    fn name_definition(&mut self, name: Option<&'t str>) -> Name<'t> {
        let name = name.map_or(Name::Number(self.next_number), Name::new);
        if let Name::Number(number) = name {
            self.next_number = number.saturating_add(1);
        }
        name
    }
}

impl<'t> Parser<'t> {
    fn defined_twice(&self, name: Name, position: usize) -> Diagnostic {
        Diagnostic::at(self.token_at(position).span, format!("`%{}` is defined twice", name.text().escape_debug()))
    }

    pub(super) fn define_parameter(&mut self, name: Option<&'t str>, index: u32, start: usize) -> Result<()> {
        let name = self.body.name_definition(name);
        match self.body.values.insert(name, (Value::Arg(index), None)) {
            Some(_) => Err(self.defined_twice(name, start)),
            None => Ok(()),
        }
    }

    pub(super) fn current(&self) -> Result<(FuncId, BlockId)> {
        self.body.place.filter(|_| !self.body.in_constant).ok_or_else(|| self.expected("a constant"))
    }

    /// A builder at the end of the block being read.
    pub(super) fn builder(&mut self, start: usize) -> Result<Builder<'_>> {
        let ((func, block), origin) = (self.current()?, self.origin_from(start));
        Ok(Builder { module: &mut self.module, func, block, origin })
    }

    pub(super) fn value(&mut self, ty: Type) -> Result<Value> {
        if self.kind() != Kind::Local {
            return self.constant(ty).map(Value::Const);
        }
        let (func, _) = self.current()?;
        let span = self.token_at(self.position).span;
        let name = Name::new(bare(self.advance()));
        let reserve = || (self.module[func].insts.push(Inst::new(Op::Unreachable, ty)).into(), Some(span));
        let value = self.body.values.entry(name).or_insert_with(reserve).0;
        self.check_type(self.module.type_of(&self.module[func], value), ty, self.position - 1)?;
        Ok(value)
    }

    /// The value that the token at a position names, if it has been defined.
    pub(super) fn defined_value(&self, position: usize) -> Option<Value> {
        let name = (self.token_at(position).kind == Kind::Local).then(|| Name::new(bare(self.text_at(position))))?;
        self.body.values.get(&name).filter(|local| local.1.is_none()).map(|local| local.0)
    }

    pub(super) fn typed_value(&mut self) -> Result<(Type, Value)> {
        let ty = self.ty()?;
        Ok((ty, self.value(ty)?))
    }

    pub(super) fn block_name(&mut self) -> Result<BlockId> {
        let (func, _) = self.current()?;
        let span = self.token_at(self.position).span;
        let name = Name::new(bare(self.expect_kind(Kind::Local, "a block's name")?));
        let reserve = || (self.module[func].blocks.push(Block::default()), Some(span));
        Ok(self.body.blocks.entry(name).or_insert_with(reserve).0)
    }

    pub(super) fn label(&mut self) -> Result<BlockId> {
        self.expect("label")?;
        self.block_name()
    }

    pub(super) fn function_body(&mut self, func: FuncId) -> Result<()> {
        self.expect("{")?;
        loop {
            let block = self.start_block(func)?;
            while self.module[func].terminator(block).is_none() {
                self.statement(func, block)?;
            }
            if self.eat("}") {
                break;
            }
        }
        let is_whole = self.body.blocks.values().all(|block| block.1.is_none());
        if self.module.variables.is_some() && is_whole {
            self.bind_variables(func);
        }
        let body = std::mem::take(&mut self.body);
        let values = body.values.iter().filter_map(|(name, local)| Some((local.1?, name, "value")));
        let blocks = body.blocks.iter().filter_map(|(name, local)| Some((local.1?, name, "block")));
        match values.chain(blocks).min_by_key(|missing| missing.0.start) {
            Some((span, name, what)) => {
                Err(Diagnostic::at(span, format!("no {what} `%{}` is defined", name.text().escape_debug())))
            }
            None => Ok(()),
        }
    }

    fn start_block(&mut self, func: FuncId) -> Result<BlockId> {
        let start = self.position;
        let label = (self.kind() == Kind::Label).then(|| self.advance().trim_end_matches(':').trim_matches('"'));
        let name = self.body.name_definition(label);
        let block = match self.body.blocks.get(&name) {
            Some((_, None)) => return Err(self.defined_twice(name, start)),
            Some(&(block, _)) => block,
            None => self.module[func].blocks.push(Block::default()),
        };
        self.body.blocks.insert(name, (block, None));
        self.body.place = Some((func, block));
        self.module[func][block].name = Some(name.text());
        self.module[func].order.push(block);
        Ok(block)
    }

    fn statement(&mut self, func: FuncId, block: BlockId) -> Result<()> {
        let start = self.position;
        if self.module.variables.is_some() {
            // Before LLVM 19 a record was a call: `tail call void @llvm.dbg.value(`.
            let is_call = matches!(self.peek(), "tail" | "call");
            let name = start + usize::from(self.peek() == "tail") + 2 * usize::from(is_call);
            let before = self.module[func][block].insts.len();
            self.body
                .records
                .variables
                .extend(RecordKind::named(self.text_at(name)).map(|kind| (block, before, name + 1, kind)));
        }
        match (self.kind(), self.peek()) {
            (Kind::DebugRecord, _) => {
                self.advance();
                return self.skip_arguments();
            }
            (Kind::Label, _) | (_, "}") => {
                return Err(self.error("the block before this has no terminator, such as `br` or `ret`"));
            }
            _ => {}
        }
        let name = (self.kind() == Kind::Local).then(|| bare(self.advance()));
        if name.is_some() {
            self.expect("=")?;
        }
        let first = self.module[func][block].insts.len();
        let inst = self.instruction()?;
        let mut origin = self.origin_from(start);
        let mut notes = std::mem::take(&mut self.body.notes);
        let (flags, location) = self.instruction_attachments(&mut origin, &mut notes)?;
        if name.is_some() && inst.as_ref().is_none_or(|inst| inst.ty == Type::VOID) {
            return Err(Diagnostic::at(origin.span, "this instruction has no result to name"));
        }
        if let Some(mut inst) = inst {
            inst.flags |= flags;
            let id = self.define(func, name, inst, start)?;
            self.module[func][block].insts.push(id);
            if self.module.variables.is_some() {
                self.body.records.locations[id] = location;
            }
            if notes != Annotations::default() {
                self.module[func].annotations[id] = Some(Box::new(notes));
            }
        }
        // An old intrinsic may have become several instructions.
        let Function { insts, blocks, .. } = &mut self.module[func];
        blocks[block].insts[first..].iter().for_each(|&id| insts[id].origin = origin);
        Ok(())
    }

    fn instruction_attachments(&mut self, origin: &mut Origin, notes: &mut Annotations) -> Result<(Flags, Node)> {
        let mut location = None;
        let mut flags = Flags::NONE;
        while self.eat(",") {
            if self.kind() != Kind::MetaName {
                return Err(self.expected("metadata after this comma"));
            }
            let (name, node) = self.attachment()?;
            self.annotate(name, node, notes);
            match name {
                "!dbg" => (origin.source, location) = (self.source_line(node), node),
                "!fpmath" => flags |= Flags::FPMATH,
                "!invariant.load" => flags |= Flags::INVARIANT,
                _ => {}
            }
        }
        Ok((flags, location))
    }

    fn define(&mut self, func: FuncId, name: Option<&'t str>, inst: Inst, start: usize) -> Result<InstId> {
        if inst.ty == Type::VOID {
            return Ok(self.module[func].insts.push(inst));
        }
        let name = self.body.name_definition(name);
        let id = match self.body.values.get(&name) {
            Some(&(Value::Inst(id), Some(used))) => {
                let checked = self.check_type(inst.ty, self.module[func][id].ty, start);
                checked.map_err(|error| Diagnostic::at(used, error.message))?;
                self.module[func][id] = inst;
                id
            }
            Some(_) => return Err(self.defined_twice(name, start)),
            None => self.module[func].insts.push(inst),
        };
        self.body.values.insert(name, (id.into(), None));
        self.module[func].names[id] = Some(name.text().into());
        Ok(id)
    }
}
