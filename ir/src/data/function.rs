//! Functions. Instructions and blocks live in arenas; only those that `order` and its blocks list are in the function.

use std::ops::{Index, IndexMut};

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use super::{Annotations, Inst, InstId, MemoryEffects, ModRef, Op, Origin, Promises, Type, Value, keywords};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(u32);
entity_impl!(BlockId, "block");

keywords! {
    #[derive(Default)]
    Convention {
        #[default]
        C "ccc",
        Fast "fastcc", Cold "coldcc", SpirFunc "spir_func", Gfx "amdgpu_gfx",
        Kernel "amdgpu_kernel", SpirKernel "spir_kernel",
        Vs "amdgpu_vs", Gs "amdgpu_gs", Ps "amdgpu_ps", Cs "amdgpu_cs", Hs "amdgpu_hs", Es "amdgpu_es", Ls "amdgpu_ls",
        CsChain "amdgpu_cs_chain", CsChainPreserve "amdgpu_cs_chain_preserve",
    }
}

impl Convention {
    pub fn is_kernel(self) -> bool {
        matches!(self, Convention::Kernel | Convention::SpirKernel)
    }

    pub fn is_shader(self) -> bool {
        (Convention::Vs..=Convention::Ls).contains(&self)
    }

    /// The one test of whether a function can be launched, and so owns an LDS frame.
    pub fn is_entry(self) -> bool {
        self.is_kernel() || self.is_shader()
    }
}

keywords! {
    #[derive(Default)]
    Linkage {
        #[default]
        External "external",
        Private "private", Internal "internal", AvailableExternally "available_externally",
        LinkOnce "linkonce", LinkOnceOdr "linkonce_odr", Weak "weak", WeakOdr "weak_odr",
        Common "common", Appending "appending", ExternWeak "extern_weak",
    }
}

impl Linkage {
    pub fn is_local(self) -> bool {
        matches!(self, Linkage::Private | Linkage::Internal)
    }
}

/// The attributes of a parameter or a result that bear on its meaning or on how it is passed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ParamAttrs {
    pub inreg: bool,
    pub zeroext: bool,
    pub signext: bool,
    pub noalias: bool,
    pub noundef: bool,
    /// `readonly` or `readnone`.
    pub readonly: bool,
    /// The callee gets a pointer to its own copy of a value of this type. A kernel's is made `byref` by the parser.
    pub byval: Option<Type>,
    /// In a kernel, a value of this type lies in the argument segment and the parameter points at it.
    pub byref: Option<Type>,
    pub sret: Option<Type>,
    pub align: Option<u32>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Param {
    pub ty: Type,
    pub attrs: ParamAttrs,
    pub promises: Promises,
    /// Its name in the text, unless that is a number.
    pub name: Option<String>,
    /// From `!kernel_arg_name`.
    pub source_name: Option<String>,
    /// From `!kernel_arg_type`, such as `float4*`.
    pub source_type: Option<String>,
    /// From `!kernel_arg_base_type`: the same, with typedefs resolved.
    pub base_type: Option<String>,
}

impl Param {
    pub fn new(ty: Type) -> Self {
        Param {
            ty,
            attrs: ParamAttrs::default(),
            promises: Promises::default(),
            name: None,
            source_name: None,
            source_type: None,
            base_type: None,
        }
    }
}

/// Function attributes: keywords such as `noinline`, and `"key"="value"` strings.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attributes {
    /// Only those that take no argument are kept.
    pub keywords: Vec<String>,
    pub strings: Vec<(String, String)>,
    pub memory: MemoryEffects,
}

impl Attributes {
    /// Whether there is this keyword, or a string attribute with this key.
    pub fn has(&self, name: &str) -> bool {
        self.keywords.iter().any(|keyword| keyword == name) || self.get(name).is_some()
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.strings.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    /// Those of `memory(..)`, and of the keywords that it replaced.
    pub fn memory_effects(&self) -> MemoryEffects {
        let both = |access| MemoryEffects { arguments: access, other: access };
        self.keywords.iter().fold(self.memory, |effects, keyword| match keyword.as_str() {
            "readnone" | "inaccessiblememonly" => both(ModRef::NONE),
            "readonly" => effects & both(ModRef::READ),
            "writeonly" => effects & both(ModRef::WRITE),
            "argmemonly" | "inaccessiblemem_or_argmemonly" => MemoryEffects { other: ModRef::NONE, ..effects },
            _ => effects,
        })
    }

    pub fn set(&mut self, key: &str, value: impl Into<String>) {
        self.remove(key);
        self.strings.push((key.to_owned(), value.into()));
    }

    pub fn remove(&mut self, name: &str) {
        self.keywords.retain(|keyword| keyword != name);
        self.strings.retain(|(key, _)| key != name);
    }
}

/// Which denormals become zeros of the same sign.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flush {
    pub inputs: bool,
    pub outputs: bool,
}

impl Flush {
    /// As a field of the MODE register.
    pub fn kept(self) -> u32 {
        u32::from(!self.inputs) | (u32::from(!self.outputs) << 1)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    pub name: Option<String>,
    /// Phis, then the rest, then one terminator.
    pub insts: Vec<InstId>,
}

#[derive(Clone, Debug)]
pub struct Function {
    /// Without `@`.
    pub name: String,
    pub convention: Convention,
    pub linkage: Linkage,
    pub params: Vec<Param>,
    pub variadic: bool,
    pub result: Type,
    pub result_attrs: ParamAttrs,
    pub result_promises: Promises,
    pub attributes: Attributes,
    pub reqd_work_group_size: Option<[u32; 3]>,
    /// Of its name in the `define` or `declare`.
    pub origin: Origin,
    /// Set by a pass in place of deleting it, which would renumber the others.
    pub removed: bool,
    pub insts: PrimaryMap<InstId, Inst>,
    pub blocks: PrimaryMap<BlockId, Block>,
    /// The blocks in use, the entry first. Empty in a declaration.
    pub order: Vec<BlockId>,
    /// The names or numbers of results in the text. They need not be distinct.
    pub names: SecondaryMap<InstId, Option<Box<str>>>,
    /// As the parser read them. A pass leaves them stale.
    pub annotations: SecondaryMap<InstId, Option<Box<Annotations>>>,
    /// The values of the source's variables. They keep nothing alive, so an instruction among them may have gone.
    pub tracked: Vec<Value>,
}

impl Index<InstId> for Function {
    type Output = Inst;

    fn index(&self, id: InstId) -> &Inst {
        &self.insts[id]
    }
}

impl IndexMut<InstId> for Function {
    fn index_mut(&mut self, id: InstId) -> &mut Inst {
        &mut self.insts[id]
    }
}

impl Index<BlockId> for Function {
    type Output = Block;

    fn index(&self, id: BlockId) -> &Block {
        &self.blocks[id]
    }
}

impl IndexMut<BlockId> for Function {
    fn index_mut(&mut self, id: BlockId) -> &mut Block {
        &mut self.blocks[id]
    }
}

impl Function {
    /// A declaration, which becomes a definition with its first block.
    pub fn new(name: impl Into<String>, params: &[Type], result: Type) -> Self {
        Function {
            name: name.into(),
            convention: Convention::C,
            linkage: Linkage::External,
            params: params.iter().copied().map(Param::new).collect(),
            variadic: false,
            result,
            result_attrs: ParamAttrs::default(),
            result_promises: Promises::default(),
            attributes: Attributes::default(),
            reqd_work_group_size: None,
            origin: Origin::default(),
            removed: false,
            insts: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            order: Vec::new(),
            names: SecondaryMap::new(),
            annotations: SecondaryMap::new(),
            tracked: Vec::new(),
        }
    }

    pub fn has_body(&self) -> bool {
        !self.order.is_empty()
    }

    /// Whether it is a kernel or a shader that can be launched.
    pub fn is_entry(&self) -> bool {
        self.convention.is_entry() && self.has_body() && !self.removed
    }

    /// The function must have a body.
    pub fn entry_block(&self) -> BlockId {
        self.order[0]
    }

    /// Adds an empty block at the end.
    pub fn add_block(&mut self) -> BlockId {
        let block = self.blocks.push(Block::default());
        self.order.push(block);
        block
    }

    /// Every instruction in the function, block by block.
    pub fn inst_ids(&self) -> impl Iterator<Item = InstId> {
        self.order.iter().flat_map(|&block| self[block].insts.iter().copied())
    }

    pub fn phis(&self, block: BlockId) -> impl Iterator<Item = InstId> {
        self[block].insts.iter().copied().take_while(|&id| self[id].op.is_phi())
    }

    pub fn terminator(&self, block: BlockId) -> Option<InstId> {
        self[block].insts.last().copied().filter(|&id| self[id].op.is_terminator())
    }

    /// One for each edge, so a block may come twice.
    pub fn successors(&self, block: BlockId) -> smallvec::SmallVec<[BlockId; 2]> {
        self.terminator(block).map(|id| self[id].op.successors()).unwrap_or_default()
    }

    /// The block that holds each instruction.
    pub fn inst_blocks(&self) -> SecondaryMap<InstId, Option<BlockId>> {
        let mut blocks = SecondaryMap::with_capacity(self.insts.len());
        for &block in &self.order {
            self[block].insts.iter().for_each(|&id| blocks[id] = Some(block));
        }
        blocks
    }

    /// How many operands name each instruction.
    pub fn use_counts(&self) -> SecondaryMap<InstId, u32> {
        let mut counts = SecondaryMap::with_capacity(self.insts.len());
        for id in self.inst_ids() {
            self[id].op.for_each_operand(|operand| {
                if let Value::Inst(used) = operand {
                    counts[used] += 1;
                }
            });
        }
        counts
    }

    /// Maps every operand in the function, and the tracked values.
    pub fn map_operands(&mut self, mut map: impl FnMut(Value) -> Value) {
        for &block in &self.order {
            self.blocks[block].insts.iter().for_each(|&id| self.insts[id].op.map_operands(&mut map));
        }
        self.tracked.iter_mut().for_each(|value| *value = map(*value));
    }

    /// Tells the phis of `block` that what came from `old` now comes from `new`.
    pub fn rename_predecessor(&mut self, block: BlockId, old: BlockId, new: BlockId) {
        for &id in &self.blocks[block].insts {
            let op @ Op::Phi(_) = &mut self.insts[id].op else { break };
            op.map_blocks(|from| if from == old { new } else { from });
        }
    }

    /// The modes that the function expects for denormals of a float type: that of outputs, and that of inputs.
    pub fn denormal_modes(&self, ty: Type) -> [&str; 2] {
        let own = if ty == Type::FLOAT { self.attributes.get("denormal-fp-math-f32") } else { None };
        let mode = own.or(self.attributes.get("denormal-fp-math")).unwrap_or("ieee");
        let (outputs, inputs) = mode.split_once(',').unwrap_or((mode, mode));
        [outputs.trim(), inputs.trim()]
    }

    /// How denormals of a float type are treated when this function is the entry point.
    pub fn flush(&self, ty: Type) -> Flush {
        let [outputs, inputs] = self.denormal_modes(ty);
        let flushes = |mode: &str| matches!(mode, "preserve-sign" | "positive-zero");
        Flush { inputs: flushes(inputs), outputs: flushes(outputs) }
    }

    /// The largest workgroup that the function says it is launched with.
    pub fn max_group_items(&self) -> Option<u32> {
        let required = self.reqd_work_group_size.map(|size| size.into_iter().fold(1, u32::saturating_mul));
        required.or_else(|| self.attributes.get("amdgpu-flat-work-group-size")?.split_once(',')?.1.trim().parse().ok())
    }
}
