//! What a function, or a call of it, promises about all that happens until it returns.

use gcnsim_ir::{Attributes, Intrinsic, MemoryEffects, ModRef, Promises};

/// What a pointer may be based on, within one function: a set of its parameters, and other things.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Roots(u64);

impl Roots {
    /// As for the function's own allocas.
    pub const NONE: Roots = Roots(0);
    /// A variable, or a pointer that came from elsewhere.
    pub const OTHER: Roots = Roots(1 << 63);
    /// The parameters past the first 62, which are not told apart and promise nothing.
    const LAST: usize = 62;

    pub fn parameter(index: usize) -> Roots {
        Roots(1 << index.min(Roots::LAST))
    }

    pub fn union(self, other: Roots) -> Roots {
        Roots(self.0 | other.0)
    }

    pub fn common(self, other: Roots) -> Roots {
        Roots(self.0 & other.0)
    }

    pub fn meets(self, other: Roots) -> bool {
        self.0 & other.0 != 0
    }

    pub fn parameters(self) -> impl Iterator<Item = usize> {
        crate::value::lanes(self.0 & !Roots::OTHER.0)
    }

    /// The parameters that pass a test.
    pub fn of<'p>(params: impl Iterator<Item = &'p Promises>, test: impl Fn(&Promises) -> bool) -> Roots {
        let found = params.take(Roots::LAST).enumerate().filter(|(_, promises)| test(promises));
        found.fold(Roots::NONE, |roots, (index, _)| roots.union(Roots::parameter(index)))
    }
}

/// What a kernel is given at its start, and the attributes that promise not to use it.
const INPUTS: [(Intrinsic, &str); 10] = [
    (Intrinsic::WorkitemIdX, "amdgpu-no-workitem-id-x"),
    (Intrinsic::WorkitemIdY, "amdgpu-no-workitem-id-y"),
    (Intrinsic::WorkitemIdZ, "amdgpu-no-workitem-id-z"),
    (Intrinsic::WorkgroupIdX, "amdgpu-no-workgroup-id-x"),
    (Intrinsic::WorkgroupIdY, "amdgpu-no-workgroup-id-y"),
    (Intrinsic::WorkgroupIdZ, "amdgpu-no-workgroup-id-z"),
    (Intrinsic::DispatchPtr, "amdgpu-no-dispatch-ptr"),
    (Intrinsic::ImplicitArgPtr, "amdgpu-no-implicitarg-ptr"),
    (Intrinsic::DispatchId, "amdgpu-no-dispatch-id"),
    (Intrinsic::QueuePtr, "amdgpu-no-queue-ptr"),
];

/// An index into [`INPUTS`].
#[derive(Clone, Copy, Debug)]
pub struct Input(usize);

impl Input {
    pub fn of(intrinsic: Intrinsic) -> Option<Input> {
        INPUTS.iter().position(|input| input.0 == intrinsic).map(Input)
    }

    /// A kernel gets these whatever it says, and LLVM leaves their attributes on one that uses them.
    pub fn is_always_given(self) -> bool {
        matches!(INPUTS[self.0].0, Intrinsic::WorkitemIdX | Intrinsic::WorkgroupIdX)
    }

    pub fn attribute(self) -> &'static str {
        INPUTS[self.0].1
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Contract {
    effects: MemoryEffects,
    unread: Roots,
    unwritten: Roots,
    pub noalias: Roots,
    /// A bit for each [`Input`].
    forgone: u16,
    pub noreturn: bool,
    pub norecurse: bool,
    pub nosync: bool,
}

impl Contract {
    pub fn new<'p>(attributes: &Attributes, params: impl Iterator<Item = &'p Promises> + Clone) -> Contract {
        let forgone = INPUTS.iter().enumerate().map(|(index, input)| u16::from(attributes.has(input.1)) << index);
        Contract {
            effects: attributes.memory_effects(),
            unread: Roots::of(params.clone(), |promises| !promises.access.reads),
            unwritten: Roots::of(params.clone(), |promises| !promises.access.writes),
            noalias: Roots::of(params, |promises| promises.noalias),
            forgone: forgone.sum(),
            noreturn: attributes.has("noreturn"),
            norecurse: attributes.has("norecurse"),
            nosync: attributes.has("nosync"),
        }
    }

    /// The promises of both.
    pub fn and(self, other: Contract) -> Contract {
        Contract {
            effects: self.effects & other.effects,
            unread: self.unread.union(other.unread),
            unwritten: self.unwritten.union(other.unwritten),
            noalias: self.noalias.union(other.noalias),
            forgone: self.forgone | other.forgone,
            noreturn: self.noreturn || other.noreturn,
            norecurse: self.norecurse || other.norecurse,
            nosync: self.nosync || other.nosync,
        }
    }

    pub fn forgoes(&self, input: Input) -> bool {
        (self.forgone >> input.0) & 1 != 0
    }

    /// What is allowed through a pointer, for each thing that it may be based on.
    pub fn allowed(&self, roots: Roots) -> impl Iterator<Item = ModRef> {
        let through = |index: usize| {
            let root = Roots::parameter(index);
            self.effects.arguments & ModRef { reads: !self.unread.meets(root), writes: !self.unwritten.meets(root) }
        };
        roots.parameters().map(through).chain(roots.meets(Roots::OTHER).then_some(self.effects.other))
    }
}
