//! A program before it is written out. Every recipe renders as a valid program, whatever is taken out of it.
//!
//! Parts refer to each other by [`Id`]. A reference to a part that is gone, or out of scope, becomes a fresh input.

use gcnsim_isa::{Features as Hardware, Processor};

use super::construct::Construct;
use super::feature::Features;
use super::types::Type;

/// Names a part, and seeds the choices made in rendering it.
pub(super) type Id = u64;

/// As an operand: a constant.
pub(super) const LITERAL: Id = 0;

#[derive(Clone, Debug)]
pub struct Recipe {
    pub(super) setup: Setup,
    pub(super) regions: Vec<Region>,
    /// A function calls only those before it, and itself.
    pub(super) functions: Vec<Function>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Setup {
    pub processor: Processor,
    pub triple: Option<&'static str>,
    pub strategy: Option<&'static str>,
    pub local: [u32; 3],
    pub groups: u32,
    /// How many rows the workgroups stand in. It divides their number.
    pub group_rows: u32,
    /// Work-items that the last workgroup lacks.
    pub missing: u32,
    pub flush_denormals: bool,
    /// Another compiler must take the program too, and is free where the IR leaves it free.
    pub portable: bool,
    /// Floats whose last bits are the compiler's choice are used like any other value.
    pub inexact_values_spread: bool,
    pub features: Features,
    pub data: Id,
}

impl Setup {
    pub fn items(&self) -> u32 {
        self.local.iter().product()
    }

    pub fn is_hsa(&self) -> bool {
        self.triple.is_none() && self.processor.has(Hardware::FLAT_ADDRESS_SPACE)
    }

    /// Work-items that every workgroup has.
    pub fn fewest_items(&self) -> u32 {
        self.items() - self.missing
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Home {
    Lds,
    DynamicLds,
    LdsArgument,
    GlobalVariable,
    Buffer,
    Private,
}

/// Memory in which each work-item owns one cell of each row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Region {
    pub id: Id,
    pub home: Home,
    pub cell: u32,
    pub rows: u32,
    /// Unused bytes before the first row.
    pub lead: u32,
    /// The least distance between rows.
    pub pitch: u32,
    pub align: u32,
    /// The last work-item owns the first cell, so that addresses are a constant minus a variable.
    pub reversed: bool,
}

/// Which work-items are sure to run a statement together. Each level allows all that the lower ones do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Flow {
    /// It is up to the compiler.
    Tangled,
    /// Those of a wavefront that took the same path.
    Divergent,
    /// The whole workgroup.
    Uniform,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Signature {
    /// Empty, or with a space after it.
    pub convention: &'static str,
    pub result: Type,
    /// The result is a struct, with this as its second field.
    pub second_result: Option<Type>,
    pub parameters: Vec<Type>,
    /// The caller passes its cell of this region, as a flat pointer or not.
    pub cell: Option<(Id, bool)>,
    /// The caller passes a depth.
    pub recursive: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Role {
    Kernel,
    /// With its calling convention.
    Shader(&'static str),
    Callee(Signature),
}

#[derive(Clone, Debug)]
pub(super) struct Function {
    pub id: Id,
    pub role: Role,
    /// The most that its body may ask of its callers.
    pub flow: Flow,
    pub body: Vec<Statement>,
}

#[derive(Clone, Debug)]
pub(super) struct Statement {
    pub id: Id,
    pub construct: Construct,
    pub ty: Type,
    /// Takes only operands that are the same in all work-items, which leads to scalar code.
    pub uniform: bool,
    pub operands: [Id; 3],
    /// Two regions and two functions, for the constructs that need them.
    pub regions: [Id; 2],
    pub callees: [Id; 2],
    pub bodies: Vec<Vec<Statement>>,
}

impl Statement {
    /// What the bodies of a loop call its counter. They call the value that it carries by the loop's own id.
    pub fn counter(&self) -> Id {
        self.id ^ 1
    }
}

/// Whether any of these statements, at any depth, is this construct.
pub(super) fn contains(body: &[Statement], construct: Construct) -> bool {
    body.iter().any(|it| it.construct == construct || it.bodies.iter().any(|body| contains(body, construct)))
}
