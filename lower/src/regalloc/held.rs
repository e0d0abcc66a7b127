//! For the debugger: before each instruction, which registers still hold the values of the source's variables.
//!
//! A register holds a cell from its write until another's, on every path: a lane's for a VGPR, the wavefront's for an SGPR.

use gcnsim_ir::{EntitySet, SecondaryMap};
use gcnsim_isa::Register;

use crate::mir::{Bank, BlockId, Cell, Function, Inst, Kind, Slice, Tracked, VCC};

/// With the depth of the cycle that wrote it.
type State = Vec<(Cell, Register, u32)>;

struct Follower<'a> {
    bank: Bank,
    wanted: EntitySet<Cell>,
    writes: SecondaryMap<Cell, u32>,
    home: &'a dyn Fn(Slice) -> u16,
}

impl Follower<'_> {
    fn pass(&self, inst: &Inst, depth: u32, state: &mut State) {
        let register = |slice: Slice| self.bank.register((self.home)(slice), 1);
        let is_idle = inst.as_copy().is_some_and(|(to, from)| to.bank == self.bank && register(to) == register(from));
        let written = || inst.written().filter(|slice| slice.bank == self.bank).flat_map(Slice::singles);
        let fixed = inst.asm.writes();
        state.retain(|&(cell, held, _)| {
            !matches!(inst.kind, Kind::Call | Kind::InlineAssembly(_))
                && !fixed.iter().any(|written| written.overlaps(held))
                && written().all(|slice| slice.first != cell && (is_idle || register(slice) != held))
        });
        let is_numbered = |slice: &Slice| self.bank == Bank::Vector || (self.home)(*slice) < VCC;
        let gained = written().filter(|slice| self.wanted.contains(slice.first)).filter(is_numbered);
        state.extend(gained.map(|slice| (slice.first, register(slice), depth)));
    }
}

/// `home` gives the register of a virtual one.
pub fn follow(code: &mut Function, bank: Bank, home: &dyn Fn(Slice) -> u16) {
    let mut follower = Follower { bank, wanted: EntitySet::new(), writes: SecondaryMap::new(), home };
    for tracked in &code.tracked {
        if let Tracked::Dwords(dwords) = tracked {
            follower.wanted.extend(dwords.iter().flatten().copied());
        }
    }
    code.insts().flat_map(Inst::written).flat_map(Slice::cells).for_each(|cell| follower.writes[cell] += 1);
    let predecessors = code.predecessors(bank);
    let mut at_exit = SecondaryMap::<BlockId, Option<State>>::new();
    let at_entry = |at_exit: &SecondaryMap<BlockId, Option<State>>, block: BlockId, depth: u32| {
        let mut known = predecessors[block].iter().filter_map(|&from| at_exit[from].as_ref());
        let mut state = known.next().cloned().or((block == Function::ENTRY).then(State::new))?;
        known.for_each(|other| state.retain(|own| other.iter().any(|theirs| (own.0, own.1) == (theirs.0, theirs.1))));
        // Lanes leave a cycle at different times, and an SGPR has only the last one's value.
        state.retain(|&(.., written_at)| bank == Bank::Vector || written_at <= depth);
        Some(state)
    };
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (id, block) in &code.blocks {
            let Some(mut state) = at_entry(&at_exit, id, block.depth) else { continue };
            block.insts.iter().for_each(|inst| follower.pass(inst, block.depth, &mut state));
            has_changed |= at_exit[id].as_ref().map(Vec::len) != Some(state.len());
            at_exit[id] = Some(state);
        }
    }
    for (id, block) in &mut code.blocks {
        let Some(mut state) = at_entry(&at_exit, id, block.depth) else { continue };
        // An edge writes a phi's cell early, with the value that it is to have in the next block.
        let mut early = EntitySet::new();
        let mut note = |state: &State, early: &EntitySet<Cell>| {
            let held = state.iter().filter(|held| !early.contains(held.0)).map(|&(cell, register, _)| (cell, register));
            code.held.push(held.collect());
            Some(code.held.len() as u32 - 1)
        };
        for inst in &mut block.insts {
            inst.notes.held[bank as usize] = note(&state, &early);
            follower.pass(inst, block.depth, &mut state);
            early.extend(inst.written().flat_map(Slice::cells).filter(|&cell| follower.writes[cell] > 1));
        }
        block.held[bank as usize] = note(&state, &early);
    }
}
