//! The syntax of each instruction. The rules for its types are the verifier's.

use gcnsim_isa::Result;
use rustc_hash::FxHashMap;

use super::lexer::Kind;
use super::upgrade::{self, Known, OldCall};
use super::{Parser, Symbol, bare};
use crate::*;

const OPCODES: &str = "add sub mul udiv sdiv urem srem shl lshr ashr and or xor fadd fsub fmul fdiv frem fneg icmp fcmp \
    select phi freeze trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint inttoptr bitcast addrspacecast \
    extractelement insertelement shufflevector extractvalue insertvalue alloca getelementptr load store atomicrmw \
    cmpxchg fence call br switch ret unreachable";

fn with_flags(op: Op, ty: Type, flags: Flags) -> Inst {
    Inst { flags, ..Inst::new(op, ty) }
}

impl Parser<'_> {
    /// `None` for a call that means nothing here, such as one for a debugger.
    pub(super) fn instruction(&mut self) -> Result<Option<Inst>> {
        let start = self.position;
        let void = |op| Ok(Inst::new(op, Type::VOID));
        let inst = match self.advance() {
            "call" => return self.call(start),
            "tail" | "musttail" | "notail" => return self.expect("call").and_then(|()| self.call(start)),
            "load" => self.load(),
            "store" => self.store(),
            "alloca" => self.alloca(),
            "atomicrmw" => self.atomic_rmw(),
            "cmpxchg" => self.cmpxchg(),
            "fence" => void(Op::Fence(self.atomic()?)),
            "phi" => self.phi(),
            "br" => void(self.branch()?),
            "switch" => void(self.switch()?),
            "ret" => {
                let ty = self.ty()?;
                void(Op::Ret(if ty == Type::VOID { None } else { Some(self.value(ty)?) }))
            }
            "unreachable" => void(Op::Unreachable),
            word @ ("invoke" | "resume" | "landingpad" | "indirectbr" | "callbr" | "va_arg" | "catchswitch") => {
                Err(self.error_from(start, format!("the instruction `{word}` is not supported")))
            }
            _ => {
                self.position = start;
                self.operation()
            }
        };
        inst.map(Some)
    }

    fn flags(&mut self) -> Flags {
        let mut flags = Flags::NONE;
        while let Some(flag) = self.eat_with(Flags::from_keyword) {
            flags |= flag;
        }
        flags
    }

    /// `, type value`.
    fn next_operand(&mut self) -> Result<Value> {
        self.expect(",")?;
        Ok(self.typed_value()?.1)
    }

    /// Takes a comma that leads to another operand, and leaves one that leads to metadata or an alignment.
    fn more_operands(&mut self) -> bool {
        let attribute = self.token_at(self.position + 1).kind == Kind::MetaName;
        !attribute && !matches!(self.peek_second(), "align" | "addrspace") && self.eat(",")
    }

    /// An operation that can also be a constant expression, whose operands stand in parentheses.
    pub(super) fn operation(&mut self) -> Result<Inst> {
        let start = self.position;
        let word = self.advance();
        let flags = self.flags();
        let predicate = self.position;
        self.position += usize::from(matches!(word, "icmp" | "fcmp"));
        if self.eat("inrange") {
            self.skip_arguments()?;
        }
        let (op, ty) = if self.body.in_constant {
            self.parenthesized(|p| p.operands(start, predicate))?
        } else {
            self.operands(start, predicate)?
        };
        Ok(with_flags(op, ty, flags))
    }

    /// The arguments are the positions of the opcode and, in a comparison, the predicate.
    fn operands(&mut self, opcode: usize, predicate: usize) -> Result<(Op, Type)> {
        let word = self.text_at(opcode);
        if let Some(op) = BinOp::from_name(word) {
            let (ty, lhs, rhs) = self.operand_pair()?;
            return Ok((Op::Binary { op, lhs, rhs }, ty));
        }
        if let Some(op) = CastOp::from_name(word).or((word == "ptrtoaddr").then_some(CastOp::PtrToInt)) {
            let (_, value) = self.typed_value()?;
            self.expect("to")?;
            return Ok((Op::Cast { op, value }, self.ty()?));
        }
        match word {
            "getelementptr" => self.gep(),
            "icmp" | "fcmp" => self.compare(word == "fcmp", predicate),
            "fneg" => self.typed_value().map(|(ty, value)| (Op::FNeg(value), ty)),
            "freeze" => self.typed_value().map(|(ty, value)| (Op::Freeze(value), ty)),
            "select" => {
                let (_, condition) = self.typed_value()?;
                self.expect(",")?;
                let (ty, if_true) = self.typed_value()?;
                Ok((Op::Select { condition, if_true, if_false: self.next_operand()? }, ty))
            }
            "extractelement" => {
                let (ty, vector) = self.typed_value()?;
                Ok((Op::ExtractElement { vector, index: self.next_operand()? }, self.module.types.scalar(ty)))
            }
            "insertelement" => {
                let (ty, vector) = self.typed_value()?;
                Ok((Op::InsertElement { vector, element: self.next_operand()?, index: self.next_operand()? }, ty))
            }
            "shufflevector" => self.shuffle(),
            "extractvalue" => {
                let (ty, aggregate) = self.typed_value()?;
                let (indices, member) = self.member_indices(ty)?;
                Ok((Op::ExtractValue { aggregate, indices }, member))
            }
            "insertvalue" => {
                let (ty, aggregate) = self.typed_value()?;
                let element = self.next_operand()?;
                Ok((Op::InsertValue { aggregate, element, indices: self.member_indices(ty)?.0 }, ty))
            }
            _ => Err(self.detour(opcode, |p| p.expected("an instruction")).suggest(word, OPCODES.split(' '))),
        }
    }

    fn operand_pair(&mut self) -> Result<(Type, Value, Value)> {
        let (ty, lhs) = self.typed_value()?;
        self.expect(",")?;
        let rhs = if self.body.in_constant { self.typed_value()?.1 } else { self.value(ty)? };
        Ok((ty, lhs, rhs))
    }

    fn compare(&mut self, float: bool, predicate: usize) -> Result<(Op, Type)> {
        let word = self.text_at(predicate);
        let int_predicate = IntPredicate::from_name(word);
        let float_predicate = FloatPredicate::from_name(word);
        let operands = self.operand_pair();
        let (ty, op) = match (float, int_predicate, float_predicate) {
            (false, Some(predicate), _) => operands.map(|(ty, lhs, rhs)| (ty, Op::ICmp { predicate, lhs, rhs }))?,
            (true, _, Some(predicate)) => operands.map(|(ty, lhs, rhs)| (ty, Op::FCmp { predicate, lhs, rhs }))?,
            _ => return Err(self.detour(predicate, |p| p.expected("a predicate of this comparison"))),
        };
        Ok((op, self.module.types.shaped_like(ty, Type::I1)))
    }

    fn gep(&mut self) -> Result<(Op, Type)> {
        let source = self.ty()?;
        self.expect(",")?;
        let (mut ty, base) = self.typed_value()?;
        let mut indices = Vec::new();
        while self.more_operands() {
            self.eat("inrange");
            let (index_type, index) = self.typed_value()?;
            if self.module.types.vector_len(ty).is_none() && self.module.types.space(ty).is_some() {
                ty = self.module.types.shaped_like(index_type, ty);
            }
            indices.push(index);
        }
        Ok((Op::Gep { source, base, indices }, ty))
    }

    fn shuffle(&mut self) -> Result<(Op, Type)> {
        let (ty, lhs) = self.typed_value()?;
        let rhs = self.next_operand()?;
        self.expect(",")?;
        let start = self.position;
        let constant = self.typed_constant()?;
        let Module { types, constants, .. } = &mut self.module;
        let mask_type = constants.type_of(constant);
        let len = types.vector_len(mask_type).filter(|_| types.scalar(mask_type) == Type::I32);
        let entry = |index: u32| match constants.member(types, constant, index.into()).map(|id| &constants[id])? {
            Constant::Int(source) => Some(Some(*source as u32)),
            Constant::Undef | Constant::Poison => Some(None),
            _ => None,
        };
        let Some(mask) = len.and_then(|len| (0..len).map(entry).collect::<Option<Vec<_>>>()) else {
            return Err(self.error_from(start, "a shuffle's mask is a vector of `i32` numbers"));
        };
        let result = types.vector(types.scalar(ty), mask.len() as u32);
        Ok((Op::ShuffleVector { lhs, rhs, mask }, result))
    }

    fn member_indices(&mut self, aggregate: Type) -> Result<(Vec<u32>, Type)> {
        self.expect(",")?;
        let start = self.position;
        let mut indices = vec![self.number("an index")?];
        while self.more_operands() {
            indices.push(self.number("an index")?);
        }
        let types = &self.module.types;
        let missing = || self.error_from(start, format!("`{}` has no such member", types.display(aggregate)));
        let member = types.member_at(aggregate, &indices).ok_or_else(missing)?;
        Ok((indices, member))
    }

    fn phi(&mut self) -> Result<Inst> {
        let flags = self.flags();
        let ty = self.ty()?;
        let mut incoming = Vec::new();
        let mut seen = FxHashMap::default();
        while self.peek() == "[" && incoming.is_empty() || self.more_operands() {
            let start = self.position;
            self.expect("[")?;
            let value = self.value(ty)?;
            self.expect(",")?;
            let block = self.block_name()?;
            self.expect("]")?;
            match seen.insert(block, value) {
                None => incoming.push((block, value)),
                Some(earlier) if earlier == value => {}
                Some(_) => return Err(self.error_from(start, "this phi has another value for the same block")),
            }
        }
        Ok(with_flags(Op::Phi(incoming), ty, flags))
    }

    /// An optional `, align N`.
    fn align_or(&mut self, default: u64) -> Result<u32> {
        if self.peek_second() == "align" && self.eat(",") {
            self.advance();
            return self.alignment();
        }
        Ok(default.next_power_of_two().min(1 << 31) as u32)
    }

    fn atomic(&mut self) -> Result<Atomic> {
        let start = self.position;
        let scope = if self.eat("syncscope") {
            let name = self.parenthesized(Self::string)?;
            let scope = match name.trim_end_matches("one-as").trim_end_matches('-') {
                "cluster" => Some(Scope::Agent),
                plain => Scope::from_name(plain),
            };
            scope.ok_or_else(|| self.error_from(start, "unknown synchronisation scope"))?
        } else if self.eat("singlethread") {
            Scope::SingleThread
        } else {
            Scope::System
        };
        Ok(Atomic { ordering: self.ordering()?, scope })
    }

    fn ordering(&mut self) -> Result<Ordering> {
        self.expect_with("an ordering, such as `monotonic`", Ordering::from_name)
    }

    fn load(&mut self) -> Result<Inst> {
        let is_atomic = self.eat("atomic");
        let flags = self.flags();
        let ty = self.ty()?;
        let pointer = self.next_operand()?;
        let atomic = is_atomic.then(|| self.atomic()).transpose()?;
        Ok(with_flags(Op::Load { pointer, atomic, align: self.align_or(self.module.types.align(ty))? }, ty, flags))
    }

    fn store(&mut self) -> Result<Inst> {
        let is_atomic = self.eat("atomic");
        let flags = self.flags();
        let (ty, value) = self.typed_value()?;
        let pointer = self.next_operand()?;
        let atomic = is_atomic.then(|| self.atomic()).transpose()?;
        let align = self.align_or(self.module.types.align(ty))?;
        Ok(with_flags(Op::Store { value, pointer, atomic, align }, Type::VOID, flags))
    }

    fn alloca(&mut self) -> Result<Inst> {
        let allocated = self.ty()?;
        let count = if self.more_operands() { self.typed_value()?.1 } else { self.module.int(Type::I32, 1) };
        let align = self.align_or(self.module.types.align(allocated))?;
        self.position += usize::from(self.peek_second() == "addrspace" && self.peek() == ",");
        let space = self.address_space()?;
        Ok(Inst::new(Op::Alloca { allocated, count, align }, self.module.types.ptr(space)))
    }

    fn atomic_rmw(&mut self) -> Result<Inst> {
        let flags = self.flags();
        let op = self.expect_with("an atomic operation, such as `add`", RmwOp::from_name)?;
        let (_, pointer) = self.typed_value()?;
        self.expect(",")?;
        let (ty, value) = self.typed_value()?;
        let atomic = self.atomic()?;
        let align = self.align_or(self.module.types.store_size(ty))?;
        Ok(with_flags(Op::AtomicRmw { op, pointer, value, atomic, align }, ty, flags))
    }

    fn cmpxchg(&mut self) -> Result<Inst> {
        let flags = self.flags();
        let (_, pointer) = self.typed_value()?;
        self.expect(",")?;
        let (ty, expected) = self.typed_value()?;
        let new = self.next_operand()?;
        let atomic = self.atomic()?;
        let failure = self.ordering()?;
        let align = self.align_or(self.module.types.store_size(ty))?;
        let result = self.module.types.structure(&[ty, Type::I1]);
        Ok(with_flags(Op::CmpXchg { pointer, expected, new, atomic, failure, align }, result, flags))
    }

    fn branch(&mut self) -> Result<Op> {
        if self.peek() == "label" {
            return self.label().map(Op::Br);
        }
        let (_, condition) = self.typed_value()?;
        Ok(Op::CondBr { condition, if_true: self.next_label()?, if_false: self.next_label()? })
    }

    fn next_label(&mut self) -> Result<BlockId> {
        self.expect(",")?;
        self.label()
    }

    fn switch(&mut self) -> Result<Op> {
        let (ty, value) = self.typed_value()?;
        let default = self.next_label()?;
        self.expect("[")?;
        let mut cases = Vec::new();
        while !self.eat("]") {
            let start = self.position;
            let case = self.typed_constant()?;
            self.check_type(self.module.constants.type_of(case), ty, start)?;
            let case = self.module.as_int(case.into()).ok_or_else(|| self.error_from(start, "a case is an integer"))?;
            cases.push((case, self.next_label()?));
        }
        Ok(Op::Switch { value, default, cases })
    }

    fn call(&mut self, start: usize) -> Result<Option<Inst>> {
        let flags = self.flags();
        let convention = self.convention()?;
        self.body.notes.result = self.param_attributes(None)?.1;
        let space = if self.peek() == "addrspace" { self.address_space()? } else { Space::FLAT };
        let (ty, signature) = self.type_or_signature()?;
        if self.peek() == "asm" {
            return self.inline_asm().map(|op| Some(Inst::new(op, ty)));
        }
        let name = self.peek();
        if let Some(known) = self.intrinsic_name() {
            let (args, params) = self.arguments()?;
            self.call_suffix(known == Known::Plain(Intrinsic::Assume))?;
            if !known.keeps_operands() {
                self.body.notes.args.clear();
            }
            self.body.notes.is_chosen =
                matches!(known, Known::Zero | Known::ObjectSize) && self.module.types.bits(ty) > 0;
            if name.starts_with("@llvm.invariant.start") {
                self.body.notes.unknown = Some("llvm.invariant.start");
            }
            if known == Known::ReadRegister && !upgrade::names_exec(&self.module, &args) {
                return Ok(Some(self.unknown_intrinsic(bare(name), ty)));
            }
            let call = OldCall { args, params, ty, flags };
            let span = self.span_from(start);
            return upgrade::upgrade(&mut self.builder(start)?, known, call).map_err(|error| error.or_at(span));
        }
        let pointer_type = self.module.types.ptr(space);
        let is_undeclared = name.starts_with("@llvm.") && !self.symbols.contains_key(bare(name));
        let mut callee = self.value(pointer_type)?;
        // C++ keeps virtual functions as global pointers.
        if space != Space::FLAT {
            callee = self.builder(start)?.cast(CastOp::AddrSpaceCast, callee, Type::PTR_FLAT);
        }
        let (args, params) = self.arguments()?;
        if let Some(id) = self.module.as_function(callee)
            && is_undeclared
        {
            let (func, _) = self.current()?;
            let types: Vec<Type> = args.iter().map(|&arg| self.module.type_of(&self.module[func], arg)).collect();
            self.module[id] = Function::new(&self.module[id].name, &types, ty);
        }
        let fixed_args = signature.filter(|signature| signature.variadic).map(|signature| signature.fixed);
        self.call_suffix(false)?;
        let site = CallSite { convention, params, noinline: self.body.notes.attributes.has("noinline"), fixed_args };
        Ok(Some(with_flags(Op::Call { callee, args, site: Box::new(site) }, ty, flags)))
    }

    /// A call that stops only what reaches it.
    fn unknown_intrinsic(&mut self, name: &str, ty: Type) -> Inst {
        let id = self.module.find_function(name).unwrap_or_else(|| self.declare(name));
        self.module[id].result = ty;
        let callee = self.module.function_address(id);
        Inst::new(Op::Call { callee, args: Vec::new(), site: Box::default() }, ty)
    }

    /// As in LLVM, an intrinsic need not be declared.
    fn intrinsic_name(&mut self) -> Option<Known> {
        let name = bare(Some(self.peek()).filter(|name| name.starts_with('@'))?);
        let known = match self.symbols.get(name) {
            Some(&Symbol::Intrinsic(known)) => known,
            Some(_) => return None,
            None => upgrade::recognize(name)?,
        };
        self.advance();
        Some(known)
    }

    fn inline_asm(&mut self) -> Result<Op> {
        while self.kind() == Kind::Word {
            self.advance();
        }
        let template = self.string()?;
        self.expect(",")?;
        let asm = Box::new(InlineAsm { template, constraints: self.string()? });
        let (args, _) = self.arguments()?;
        self.call_suffix(false)?;
        Ok(Op::InlineAsm { asm, args })
    }

    fn arguments(&mut self) -> Result<(Vec<Value>, Vec<ParamAttrs>)> {
        self.expect("(")?;
        let arguments = self.list(")", |p| {
            let start = p.position;
            let ty = p.ty()?;
            let (attrs, promises) = p.param_attributes(Some(start))?;
            p.body.notes.args.push(promises);
            Ok((if p.text_at(start) == "metadata" { p.metadata_argument(ty)? } else { p.value(ty)? }, attrs))
        })?;
        Ok(arguments.into_iter().unzip())
    }

    /// Keeps a string, and the first string of a node; any other metadata becomes an empty node.
    fn metadata_argument(&mut self, ty: Type) -> Result<Value> {
        let text = if self.peek() == "!" && self.peek_second().starts_with('"') {
            format!("!{}", self.peek_second())
        } else {
            let strings = self.node_strings(self.node_at(self.position));
            strings.first().map_or("!{}".to_owned(), |first| format!("!{{!{}}}", quoted(first.as_bytes())))
        };
        while self.peek() != "," && self.kind() != Kind::Close {
            self.skip_tree()?;
        }
        Ok(self.module.constants.intern(ty, Constant::Other(text)).into())
    }

    /// Attributes and operand bundles.
    fn call_suffix(&mut self, keeps_bundles: bool) -> Result<()> {
        let mut attributes = Attributes::default();
        self.function_attributes(&mut attributes)?;
        self.body.notes.attributes = attributes;
        match self.peek() {
            "[" if keeps_bundles => self.body.notes.bundles = self.operand_bundles()?,
            "[" => self.skip_tree()?,
            _ => {}
        }
        Ok(())
    }
}
