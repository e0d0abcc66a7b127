//! One row for each operation of gfx6 to gfx9 and CDNA, from which everything else is derived.
//!
//! A row has two opcode numbers, one for gfx6 and gfx7 and one for gfx8 and gfx9, since AMD renumbered only once.
//! `build.rs` compiles this folder too, to make a variant of `Op` from each row's name, so nothing here may use `Op`.

mod cdna;
mod compare;
mod data_flow;
mod ds;
mod element;
mod image;
mod matrix;
mod memory;
mod narrowing;
mod row;
mod scalar;
mod vector;

pub use data_flow::{DataFlow, Logic};
pub use element::Element;
pub use image::{ImageKind, ImageOperation, Level};
pub use matrix::{Matrix, MatrixKind};
pub use narrowing::Conversion;
pub use row::*;

use crate::processor::{Features, Generation};

/// In place of an opcode number: these two generations lack the operation.
const NO: u16 = u16::MAX;

pub(crate) fn all() -> Vec<Row> {
    let mut table = Table(Vec::new());
    let gcn = [scalar::add, vector::add, compare::add, ds::add, memory::add, image::add];
    for family in gcn.into_iter().chain([cdna::add, matrix::add, narrowing::add]) {
        family(&mut table);
    }
    table.0
}

struct Table(Vec<Row>);

impl Table {
    /// Adds a row with what is usual for its format; the methods of `Row` below say what is not.
    fn add(&mut self, format: Format, name: impl Into<String>, old: u16, new: u16) -> &mut Row {
        let (cost, counters) = match format {
            Format::Smem => (Cost::ScalarMemory, Counters::LGKM),
            Format::Ds => (Cost::Lds, Counters::LGKM),
            Format::Flat => (Cost::VectorMemory, Counters::VM | Counters::LGKM),
            Format::Exp => (Cost::Export, Counters::EXP),
            Format::Sopp => (Cost::Internal, Counters::empty()),
            _ if format.is_vector_memory() => (Cost::VectorMemory, Counters::VM),
            _ if format.is_valu() => (Cost::Valu, Counters::empty()),
            _ => (Cost::Salu, Counters::empty()),
        };
        let is_scalar = format.is_salu() || format == Format::Smem;
        self.0.push_mut(Row {
            name: name.into(),
            opcodes: [old, old, new, new].map(|number| (number != NO).then_some(Opcode { format, number })),
            older_names: [None; 4],
            needs: Features::empty(),
            dropped_by: Features::empty(),
            revision: None,
            dst: None,
            sdst: false,
            src: [None; SOURCES],
            immediate: Immediate::None,
            reads: if is_scalar { Implicit::empty() } else { Implicit::EXEC },
            writes: Implicit::empty(),
            traits: Traits::empty(),
            cost,
            counters,
            flow: Flow::Next,
            data_flow: DataFlow::Whole,
            compare: None,
            image: None,
            access: None,
            matrix: None,
            conversion: None,
        })
    }
}

/// The number `by` places after `first`, which may be [`NO`].
fn after(first: u16, by: usize) -> u16 {
    first.saturating_add(by as u16)
}

/// Plain bits of this size, in whole registers.
fn sized(bytes: u8) -> Type {
    match bytes {
        ..=4 => Type::B32,
        5..=8 => Type::B64,
        9..=12 => Type::B96,
        13..=16 => Type::B128,
        17..=24 => Type::B192,
        25..=32 => Type::B256,
        33..=64 => Type::B512,
        _ => Type::B1024,
    }
}

impl Access {
    fn new(action: Action, bytes: u8) -> Access {
        Access { action, bytes, signed: false, half: None, components: 0, addressing: Addressing::Plain }
    }
}

impl Row {
    fn types(&mut self, dst: impl Into<Option<Type>>, sources: &[Type]) -> &mut Row {
        self.dst = dst.into();
        self.src = std::array::from_fn(|index| sources.get(index).copied());
        self
    }

    fn source(&mut self, index: usize, ty: Type) -> &mut Row {
        self.src[index] = Some(ty);
        self
    }

    fn mask_out(&mut self) -> &mut Row {
        self.sdst = true;
        self
    }

    fn imm(&mut self, immediate: Immediate) -> &mut Row {
        self.immediate = immediate;
        self
    }

    fn reading(&mut self, state: Implicit) -> &mut Row {
        self.reads |= state;
        self
    }

    fn writing(&mut self, state: Implicit) -> &mut Row {
        self.writes |= state;
        self
    }

    fn with(&mut self, traits: Traits) -> &mut Row {
        self.traits |= traits;
        self
    }

    fn passes(&mut self, data_flow: DataFlow) -> &mut Row {
        self.data_flow = data_flow;
        self
    }

    fn bitwise(&mut self, logic: Logic) -> &mut Row {
        let traits = match logic {
            Logic::Xor | Logic::Xnor => Traits::CANCELS,
            Logic::Andn2 => Traits::CANCELS | Traits::PICKS_BYTES,
            Logic::Not | Logic::Nand | Logic::Nor => Traits::empty(),
            Logic::And | Logic::Or | Logic::Andn1 | Logic::Orn1 | Logic::Orn2 => Traits::PICKS_BYTES,
        };
        self.passes(DataFlow::Bitwise(logic)).with(traits)
    }

    fn shifts(&mut self) -> &mut Row {
        self.passes(DataFlow::ByDword).with(Traits::PICKS_BYTES)
    }

    /// For the rows of a family that subtract.
    fn cancels_if(&mut self, subtracts: bool) -> &mut Row {
        self.traits.set(Traits::CANCELS, subtracts);
        self
    }

    fn costs(&mut self, cost: Cost) -> &mut Row {
        self.cost = cost;
        self
    }

    fn since(&mut self, generation: Generation) -> &mut Row {
        self.opcodes[..generation as usize].fill(None);
        self
    }

    fn until(&mut self, generation: Generation) -> &mut Row {
        self.opcodes[generation as usize + 1..].fill(None);
        self
    }

    fn needing(&mut self, features: Features) -> &mut Row {
        self.needs = features;
        self
    }

    fn dropped_by(&mut self, features: Features) -> &mut Row {
        self.dropped_by = features;
        self
    }

    fn revised(&mut self, with: Features, name: String, format: Format, number: u16) -> &mut Row {
        self.revision = Some(Revision { with, name, opcode: Opcode { format, number } });
        self
    }

    /// Gives the mnemonic of `generation`, and of earlier ones that have no other yet.
    fn called(&mut self, generation: Generation, name: &'static str) -> &mut Row {
        for older in &mut self.older_names[..=generation as usize] {
            older.get_or_insert(name);
        }
        self
    }

    /// Gives it the destination or data operand that the access needs.
    fn accessing(&mut self, access: Access) -> &mut Row {
        self.access = Some(access);
        let size = access.bytes.max(4 * access.components);
        match access.action {
            Action::Load if access.half.is_some() && access.components <= 1 => {
                self.dst = Some(Type::B32);
                self.with(Traits::READS_DST)
            }
            Action::Load => {
                self.dst = Some(sized(size));
                self
            }
            Action::Store => self.source(1, sized(size)),
            Action::Atomic(atomic) => {
                self.dst = Some(sized(size));
                self.source(1, sized(if atomic.is_binary() { 2 * size } else { size }))
            }
        }
    }
}
