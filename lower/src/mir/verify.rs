//! The verifier of machine IR: what the passes after selection take for granted.

use gcnsim_ir::{EntitySet, Module};
use gcnsim_isa::{Diagnostic, Implicit, Instruction, Op, Processor};
use smallvec::SmallVec;

use super::{Block, Cell, Function, Inst, Kind, Role, Slice, print};

/// How far a function has come. Each form lacks something that the one before may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    Virtual,
    /// No virtual registers.
    Allocated,
    /// No copies, markers, spills or reloads.
    Expanded,
    /// No drains.
    Final,
}

#[derive(Debug, thiserror::Error)]
pub enum Violation {
    #[error("{0}")]
    Malformed(String),
    /// No choice of registers would give an instruction an encoding.
    #[error("an instruction has no encoding: {0}")]
    Unencodable(Diagnostic),
}

/// Where stand-ins for virtual registers start: above all that are pinned for a call, or set aside.
const FIRST_STAND_IN: u16 = 40;

pub fn function(module: &Module, cpu: Processor, code: &Function, form: Form) -> Result<(), Violation> {
    let mut verifier = Verifier { code, cpu, form, ever_written: EntitySet::new(), written: EntitySet::new() };
    let writes = code.insts().flat_map(Inst::written).flat_map(Slice::cells);
    for cell in writes.filter(|&cell| code.cells.is_valid(cell)) {
        verifier.ever_written.insert(cell);
    }
    for (id, block) in &code.blocks {
        let mut has_scc = false;
        for inst in &block.insts {
            let malformed = |what: &str| {
                Violation::Malformed(format!("{what}: `{}` in {id}", print::instruction(module, cpu, code, inst)))
            };
            verifier.instruction(inst).map_err(malformed)?;
            let row = inst.asm.info();
            if row.reads.contains(Implicit::SCC) && !has_scc && inst.kind != Kind::Verbatim {
                return Err(malformed("nothing in the block has set SCC"));
            }
            has_scc = row.writes.contains(Implicit::SCC) || (has_scc && inst.kind != Kind::Call);
            if inst.kind == Kind::Plain {
                let encoded = with_stand_ins(code, inst).shortest(cpu);
                encoded.map_err(|error| Violation::Unencodable(error.or_at(inst.notes.origin.span)))?;
            }
        }
        verifier.edges(block, has_scc).map_err(|what| Violation::Malformed(format!("{what}: {id}")))?;
        if block.next.is_none() && code.blocks.keys().next_back() != Some(id) && !leaves(block) {
            return Err(Violation::Malformed(format!("a block runs into the next without an edge to it: {id}")));
        }
    }
    Ok(())
}

fn leaves(block: &Block) -> bool {
    block.insts.last().is_some_and(|last| last.kind == Kind::Return || last.asm.op == Op::SEndpgm)
}

/// The instruction with a register of its own for each virtual one.
fn with_stand_ins(code: &Function, inst: &Inst) -> Instruction {
    let mut filled = Inst::from(inst.asm);
    let mut starts = SmallVec::<[(Slice, u16); 4]>::new();
    for &(role, slice) in inst.virtuals.iter().filter(|(role, _)| role.is_named()) {
        let whole = code.cells[slice.first].whole;
        let known = starts.iter().find(|(other, _)| *other == whole).map(|&(_, start)| start);
        let ends =
            starts.iter().filter(|(it, _)| it.bank == slice.bank).map(|(it, start)| start + u16::from(it.dwords));
        let start = known.unwrap_or(ends.max().unwrap_or(FIRST_STAND_IN).next_multiple_of(4));
        starts.push((whole, start));
        let stand_in = slice.bank.register(start + slice.offset_in(whole), slice.dwords);
        filled.fix(role, code.pin_of(slice).unwrap_or(stand_in).into());
    }
    filled.asm
}

struct Verifier<'a> {
    code: &'a Function,
    cpu: Processor,
    form: Form,
    ever_written: EntitySet<Cell>,
    /// So far, in the order of the code.
    written: EntitySet<Cell>,
}

fn require(condition: bool, otherwise: &'static str) -> Result<(), &'static str> {
    if condition { Ok(()) } else { Err(otherwise) }
}

impl Verifier<'_> {
    fn edges(&self, block: &Block, has_scc: bool) -> Result<(), &'static str> {
        for target in block.wave_successors().chain(block.lane_successors.iter().copied()) {
            require(self.code.blocks.is_valid(target), "an edge leads to no block")?;
            require(target != Function::ENTRY, "an edge leads to the first block")?;
        }
        if let Some((op, _)) = block.branch {
            require(block.next.is_some(), "a conditional branch has only one way on")?;
            require(has_scc || !op.info().reads.contains(Implicit::SCC), "nothing has set SCC for the branch")?;
        }
        Ok(())
    }

    fn instruction(&mut self, inst: &Inst) -> Result<(), &'static str> {
        let forms = match inst.kind {
            Kind::Verbatim => Form::Expanded..=Form::Final,
            Kind::InlineAssembly(_) => Form::Virtual..=Form::Expanded,
            Kind::Copy | Kind::Marker | Kind::FrameEnd => Form::Virtual..=Form::Allocated,
            Kind::Spill(..) | Kind::Reload(..) => Form::Allocated..=Form::Allocated,
            Kind::Drain(_) => Form::Virtual..=Form::Expanded,
            Kind::Plain | Kind::Address(_) | Kind::Indexed | Kind::Call | Kind::Return => Form::Virtual..=Form::Final,
        };
        require(forms.contains(&self.form), "a pseudo-instruction stands where it may not")?;
        if self.form > Form::Virtual {
            return require(inst.virtuals.is_empty(), "a virtual register is left");
        }
        for (index, &(role, slice)) in inst.virtuals.iter().enumerate() {
            self.slice(slice)?;
            if role.is_named() {
                let is_repeated = inst.virtuals[..index].iter().any(|(other, _)| *other == role);
                require(inst.fixed(role).is_none() && !is_repeated, "an operand is given twice")?;
            } else if self.code.pin_of(slice).is_none() {
                let is_placed =
                    role == Role::Reads && (inst.kind == Kind::Marker || inst.get(Role::Dst) == Some(slice));
                require(is_placed, "an implicit operand is neither pinned nor the destination")?;
            }
        }
        if inst.kind == Kind::Copy {
            let is_dword = |(to, from): (Slice, Slice)| to.bank == from.bank && to.dwords == 1 && from.dwords == 1;
            require(inst.as_copy().is_some_and(is_dword), "a copy is not of one dword within a bank")?;
        }
        for cell in inst.read().flat_map(Slice::cells) {
            let is_early = self.ever_written.contains(cell) && !self.written.contains(cell);
            require(!is_early, "a register is read before its first write")?;
        }
        for cell in inst.written().flat_map(Slice::cells) {
            self.written.insert(cell);
        }
        Ok(())
    }

    fn slice(&self, slice: Slice) -> Result<(), &'static str> {
        let whole = self.code.cells.get(slice.first).ok_or("a virtual register does not exist")?.whole;
        require(slice.dwords > 0 && whole.contains(slice), "an operand is not part of one virtual register")?;
        require(slice.bank == whole.bank, "an operand is in another bank than its register")?;
        let alignment = slice.bank.alignment(slice.dwords, self.cpu);
        require(slice.offset_in(whole).is_multiple_of(alignment), "an operand is misaligned")
    }
}

#[cfg(test)]
mod tests {
    use gcnsim_isa::{Operand, Register};

    use super::*;
    use crate::mir::Bank;

    /// What the verifier says of one block, which `write` fills.
    fn verdict(form: Form, write: impl FnOnce(&mut Function) -> Vec<Inst>) -> String {
        let mut code = Function::default();
        let insts = write(&mut code);
        code.blocks.push(Block { insts, ..Block::default() });
        function(&Module::default(), Processor::GFX900, &code, form).map_or_else(|it| it.to_string(), |()| "ok".into())
    }

    fn zero(register: Slice) -> Inst {
        Inst::new(register.bank.mov()).dst(register).src(0, Operand::Integer(0))
    }

    #[test]
    fn a_value_is_written_before_it_is_read() {
        let copy_of_zero = |is_swapped: bool| {
            verdict(Form::Virtual, |code| {
                let [from, to] = [(); 2].map(|()| code.register(Bank::Vector, 1, None));
                let mut insts = vec![zero(from), Inst::copy(to, from)];
                insts.rotate_left(is_swapped.into());
                insts
            })
        };
        assert_eq!(copy_of_zero(false), "ok");
        assert_eq!(copy_of_zero(true), "a register is read before its first write: `%v1 = COPY %v0` in bb0");
    }

    #[test]
    fn some_registers_must_give_an_encoding() {
        let two_scalars = verdict(Form::Virtual, |code| {
            let [a, b] = [(); 2].map(|()| code.register(Bank::Scalar, 1, None));
            vec![Inst::new(Op::VAddF32).dst(code.register(Bank::Vector, 1, None)).src(0, a).src(1, b)]
        });
        assert!(two_scalars.contains("no encoding"), "{two_scalars}");
    }

    #[test]
    fn a_pair_of_sgprs_is_aligned() {
        let odd_pair = verdict(Form::Virtual, |code| {
            let pair = code.register(Bank::Scalar, 4, None).part(1, 2);
            vec![Inst::new(Op::SMovB64).dst(pair).src(0, Register::EXEC)]
        });
        assert!(odd_pair.contains("misaligned"), "{odd_pair}");
    }

    #[test]
    fn scc_is_set_in_the_block_that_reads_it() {
        let select = Instruction::new(Op::SCselectB32).with_dst(Register::sgpr(0));
        let select = select.with_sources(&[Operand::Integer(0), Operand::Integer(1)]);
        assert!(verdict(Form::Final, |_| vec![select.into()]).contains("SCC"));
    }

    #[test]
    fn a_later_form_has_lost_what_it_must() {
        assert!(verdict(Form::Allocated, |code| vec![zero(code.register(Bank::Scalar, 1, None))]).contains("is left"));
        assert!(verdict(Form::Expanded, |_| vec![Inst::pseudo(Kind::Marker)]).contains("pseudo-instruction"));
    }
}
