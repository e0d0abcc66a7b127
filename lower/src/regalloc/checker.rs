//! Proves an allocation right for every input, by the method of regalloc2's checker. It shares nothing with the
//! allocator, and sees only the code before and after.
//!
//! Each register and slot holds a set of *names*: the cells whose current value is there. The two versions of a block
//! are walked side by side. A virtual copy adds a name, a physical move carries a set, and every other instruction must
//! find the cells that it reads where its operands now point. Where paths meet, a name stays if it holds on all of them.
//! Scalars are followed along the wavefront's graph and vectors along a lane's, until nothing changes.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use bitvec::prelude::*;
use gcnsim_ir::{EntityRef, Module, SecondaryMap};
use gcnsim_isa::{Features, Instruction, Operand, Processor, Register, RegisterFile, WAVE_LANES};
use smallvec::SmallVec;

use crate::mir::convention::{self, FAR_OFFSET, MAX_BUFFER_OFFSET, SCRATCH_DESCRIPTOR, SET_ASIDE, STACK_POINTER};
use crate::mir::{Bank, Block, BlockId, Cell, Function, Inst, Kind, Role, Slice, Used, print};

pub struct Allocation<'a> {
    pub module: &'a Module,
    pub cpu: Processor,
    pub before: &'a Function,
    pub after: &'a Function,
    pub used: Used,
    pub vgpr_budget: u16,
    pub is_entry: bool,
}

/// One dword.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Location {
    Register(Register),
    Slot(u32),
}

impl Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Location::Register(register) => register.fmt(f),
            Location::Slot(slot) => write!(f, "slot {slot}"),
        }
    }
}

/// A cell or, numbered after the cells, what a register with a fixed job was last set to.
type Name = Cell;

#[derive(Clone, PartialEq)]
struct State {
    contents: BTreeMap<Location, SmallVec<[Name; 2]>>,
    /// The names that have a value on some path to here. Any location will do for the others, and none lists them.
    defined: BitVec,
}

impl State {
    fn is_defined(&self, name: Name) -> bool {
        self.defined[name.index()]
    }

    fn names(&self, location: Location) -> &[Name] {
        self.contents.get(&location).map_or(&[], |names| names)
    }

    fn holds(&self, location: Location, name: Name) -> bool {
        !self.is_defined(name) || self.names(location).contains(&name)
    }

    fn retain(&mut self, mut keep: impl FnMut(Location, Name) -> bool) {
        self.contents.retain(|&location, names| {
            names.retain(|name| keep(location, *name));
            !names.is_empty()
        });
    }

    /// The copies of the name's old value no longer count.
    fn redefine(&mut self, name: Name, is_defined: bool) {
        if self.defined.replace(name.index(), is_defined) {
            self.retain(|_, other| other != name);
        }
    }

    fn copy_name(&mut self, to: Name, from: Name) {
        if to == from {
            return;
        }
        self.redefine(to, self.is_defined(from));
        for names in self.contents.values_mut().filter(|names| names.contains(&from)) {
            names.push(to);
        }
    }

    fn copy_contents(&mut self, to: Location, from: Location) {
        match self.contents.get(&from).cloned() {
            Some(names) => self.contents.insert(to, names),
            None => self.contents.remove(&to),
        };
    }

    /// Keeps what holds in `other` too, and says whether anything changed.
    fn meet(&mut self, other: &State) -> bool {
        let mut changed = false;
        self.retain(|location, name| {
            let holds = other.holds(location, name);
            changed |= !holds;
            holds
        });
        for (&location, names) in &other.contents {
            for &name in names.iter().filter(|name| !self.defined[name.index()]) {
                self.contents.entry(location).or_default().push(name);
            }
        }
        for (own, &theirs) in self.defined.as_raw_mut_slice().iter_mut().zip(other.defined.as_raw_slice()) {
            changed |= theirs & !*own != 0;
            *own |= theirs;
        }
        changed
    }
}

fn bank_of(register: Register) -> Option<Bank> {
    match register.file {
        RegisterFile::Sgpr | RegisterFile::Vcc => Some(Bank::Scalar),
        RegisterFile::Vgpr => Some(Bank::Vector),
        _ => None,
    }
}

fn is_move(inst: &Inst) -> bool {
    matches!(inst.kind, Kind::Copy | Kind::Spill(..) | Kind::Reload(..))
}

/// What an access to the frame needs, and a call keeps.
fn stack_registers(cpu: Processor) -> impl Iterator<Item = Register> {
    SCRATCH_DESCRIPTOR.dwords().filter(move |_| !cpu.has(Features::ARCHITECTED_FLAT_SCRATCH)).chain([STACK_POINTER])
}

impl Allocation<'_> {
    /// The error explains the first fault found.
    pub fn check(&self) -> Result<(), String> {
        let same_edges = |(old, new): (&Block, &Block)| {
            old.branch == new.branch && old.next == new.next && old.lane_successors == new.lane_successors
        };
        let mut blocks = self.before.blocks.values().zip(self.after.blocks.values());
        if self.before.blocks.len() != self.after.blocks.len() || !blocks.all(same_edges) {
            return Err("the allocation has changed the graph".into());
        }
        let vgprs = u32::from(self.used.vgprs) + self.used.lanes.div_ceil(WAVE_LANES as u32);
        if vgprs > self.vgpr_budget.into() || self.used.sgprs > convention::sgpr_budget(self.cpu) {
            return Err(format!("{} SGPRs and {vgprs} VGPRs are more than the function may have", self.used.sgprs));
        }
        self.check_bank(Bank::Scalar)?;
        self.check_bank(Bank::Vector)
    }

    fn check_bank(&self, bank: Bank) -> Result<(), String> {
        let blocks = &self.before.blocks;
        let mut first_writer = SecondaryMap::<Name, Option<BlockId>>::new();
        for (id, block) in blocks {
            for cell in block.insts.iter().flat_map(Inst::written).flat_map(Slice::cells) {
                first_writer[cell].get_or_insert(id);
            }
        }
        let unknown =
            State { contents: BTreeMap::new(), defined: bitvec![0; self.before.cells.len() + SET_ASIDE.len()] };
        let mut entering = SecondaryMap::<BlockId, Option<State>>::new();
        let mut work: BTreeSet<BlockId> = blocks.keys().collect();
        while let Some(id) = work.pop_first() {
            let state = entering[id].as_ref().unwrap_or(&unknown).clone();
            let mut walk = BlockChecker { allocation: self, bank, block: id, state };
            walk.run()?;
            for target in blocks[id].successors(bank) {
                let mut state = walk.state.clone();
                if target <= id {
                    // By the rule of `Function::blocks`, these values do not come along.
                    let ends = |name: Name| first_writer[name].is_some_and(|writer| writer >= target);
                    state.retain(|_, name| !ends(name));
                    for index in walk.state.defined.iter_ones().filter(|&index| ends(Name::new(index))) {
                        state.defined.set(index, false);
                    }
                }
                let changed = match &mut entering[target] {
                    Some(known) => known.meet(&state),
                    unreached => {
                        *unreached = Some(state);
                        true
                    }
                };
                if changed {
                    work.insert(target);
                }
            }
        }
        Ok(())
    }

    fn fixed_name(&self, register: Register) -> Option<Name> {
        let is_fixed = register.file == RegisterFile::Sgpr && SET_ASIDE.contains(&register.first);
        is_fixed.then(|| Name::new(self.before.cells.len() + usize::from(register.first - SET_ASIDE.start)))
    }

    fn describe(&self, name: Name) -> String {
        match self.before.cells.get(name) {
            Some(register) => Slice { first: name, dwords: 1, bank: register.whole.bank }.to_string(),
            None => {
                format!("the value set for s{}", name.index() - self.before.cells.len() + usize::from(SET_ASIDE.start))
            }
        }
    }

    fn text(&self, inst: &Inst) -> String {
        print::instruction(self.module, self.cpu, self.before, inst)
    }
}

/// One pass through a block, for one bank.
struct BlockChecker<'a> {
    allocation: &'a Allocation<'a>,
    bank: Bank,
    block: BlockId,
    state: State,
}

impl BlockChecker<'_> {
    fn run(&mut self) -> Result<(), String> {
        let Allocation { before, after, is_entry, .. } = *self.allocation;
        if self.block == Function::ENTRY && !is_entry {
            stack_registers(self.allocation.cpu).for_each(|register| self.set_fixed(register));
        }
        let mut old = before.blocks[self.block].insts.iter().peekable();
        let mut new = after.blocks[self.block].insts.iter().peekable();
        loop {
            // Copies change names and moves change locations, so the order between the two kinds does not matter.
            while let Some(copy) = old.next_if(|inst| inst.kind == Kind::Copy) {
                if let Some((to, from)) = copy.as_copy().filter(|(to, _)| to.bank == self.bank) {
                    self.state.copy_name(to.first, from.first);
                }
            }
            while let Some(moved) = new.next_if(|inst| is_move(inst)) {
                let result = self.physical_move(moved);
                result.map_err(|what| format!("{what}: `{}` in {}", self.allocation.text(moved), self.block))?;
            }
            match (old.next(), new.next()) {
                (None, None) => return Ok(()),
                (Some(old), Some(new)) => self.instruction(old, new).map_err(|what| {
                    let [old, new] = [old, new].map(|inst| self.allocation.text(inst));
                    format!("{what}: `{old}` in {} became `{new}`", self.block)
                })?,
                _ => return Err(format!("the allocation has added or lost an instruction of {}", self.block)),
            }
        }
    }

    fn physical_move(&mut self, inst: &Inst) -> Result<(), String> {
        let (bank, to, from) = match inst.kind {
            Kind::Spill(bank, slot) => (bank, self.slot(bank, slot)?, self.dword(bank, inst.asm.src[0])?),
            Kind::Reload(bank, slot) => (bank, self.dword(bank, inst.asm.dst)?, self.slot(bank, slot)?),
            _ => {
                let bank = inst.asm.dst.register().and_then(bank_of).ok_or("a copy has no destination")?;
                if inst.asm != Instruction::new(bank.mov()).with_dst(inst.asm.dst).with_src(0, inst.asm.src[0]) {
                    return Err("a copy is no plain move".into());
                }
                (bank, self.dword(bank, inst.asm.dst)?, self.dword(bank, inst.asm.src[0])?)
            }
        };
        if bank == self.bank {
            self.state.copy_contents(to, from);
        }
        if let Kind::Spill(Bank::Vector, slot) | Kind::Reload(Bank::Vector, slot) = inst.kind {
            stack_registers(self.allocation.cpu).try_for_each(|register| self.expect_fixed(register))?;
            if slot > MAX_BUFFER_OFFSET {
                self.clobber(FAR_OFFSET);
            }
        }
        Ok(())
    }

    /// A scalar slot is a lane. A vector slot is a dword of the part of the frame that the allocation has added.
    fn slot(&self, bank: Bank, slot: u32) -> Result<Location, String> {
        let Allocation { before, after, used, .. } = self.allocation;
        let exists = match bank {
            Bank::Scalar => slot < used.lanes,
            // A frame whose size has saturated is refused later.
            Bank::Vector if after.frame_bytes == u32::MAX => true,
            Bank::Vector => {
                slot.is_multiple_of(4) && slot >= before.frame_bytes && slot.saturating_add(4) <= after.frame_bytes
            }
        };
        if exists { Ok(Location::Slot(slot)) } else { Err(format!("slot {slot} is not reserved for spills")) }
    }

    fn dword(&self, bank: Bank, operand: Operand) -> Result<Location, String> {
        self.register(bank, 1, operand).map(Location::Register)
    }

    /// The operand, if it is so many registers of the bank, all of which the function will ask for.
    fn register(&self, bank: Bank, dwords: u8, operand: Operand) -> Result<Register, String> {
        let fits = |register: &Register| bank_of(*register) == Some(bank) && register.count == dwords;
        let register =
            operand.register().filter(fits).ok_or_else(|| format!("{operand} has the wrong bank or size"))?;
        let Used { sgprs, vgprs, .. } = self.allocation.used;
        let count = match register.file {
            RegisterFile::Sgpr => sgprs,
            RegisterFile::Vgpr => vgprs,
            _ => Register::VCC.count.into(),
        };
        if register.first + u16::from(dwords) > count {
            return Err(format!("{register} is past the {count} registers that are counted as used"));
        }
        Ok(register)
    }

    /// Where an operand of the old instruction is now. Nothing constrains one that only a marker keeps alive.
    fn place(&self, new: &Inst, role: Role, slice: Slice) -> Result<Option<Register>, String> {
        let pin = self.allocation.before.pin_of(slice);
        let operand = match pin {
            _ if role.is_named() => new.fixed(role),
            Some(pin) => pin.into(),
            None if new.kind == Kind::Marker => return Ok(None),
            None => new.asm.dst,
        };
        let register = self.register(slice.bank, slice.dwords, operand)?;
        match pin {
            Some(pin) if pin != register => Err(format!("{slice} must be in {pin}, and is in {register}")),
            _ => Ok(Some(register)),
        }
    }

    fn instruction(&mut self, old: &Inst, new: &Inst) -> Result<(), String> {
        let mut expected = Inst::from(old.asm);
        let mut placed = SmallVec::<[(Role, Cell, Location); 8]>::new();
        for &(role, slice) in &old.virtuals {
            expected.fix(role, new.fixed(role));
            if slice.bank == self.bank
                && let Some(register) = self.place(new, role, slice)?
            {
                let locations = register.dwords().map(Location::Register);
                placed.extend(slice.cells().zip(locations).map(|(cell, location)| (role, cell, location)));
            }
        }
        if old.kind != new.kind || expected.asm != new.asm {
            return Err("more than its registers has changed".into());
        }

        for &(_, cell, location) in placed.iter().filter(|(role, ..)| !role.writes()) {
            self.expect(location, cell)?;
        }
        for register in old.asm.src.iter().filter_map(|source| source.register()).flat_map(Register::dwords) {
            self.expect_fixed(register)?;
        }
        if matches!(old.kind, Kind::Call | Kind::Return | Kind::FrameEnd) {
            stack_registers(self.allocation.cpu).try_for_each(|register| self.expect_fixed(register))?;
        }

        // The table knows the registers that are written without being named, such as VCC.
        new.asm.writes().into_iter().for_each(|register| self.clobber(register));
        if old.kind == Kind::Call {
            self.clobber(FAR_OFFSET);
        }
        old.asm.writes().into_iter().flat_map(Register::dwords).for_each(|register| self.set_fixed(register));
        for &(_, cell, location) in placed.iter().filter(|(role, ..)| role.writes()) {
            self.define(location, cell);
        }
        Ok(())
    }

    fn clobber(&mut self, register: Register) {
        for dword in register.dwords() {
            self.state.contents.remove(&Location::Register(dword));
        }
    }

    fn define(&mut self, location: Location, name: Name) {
        self.state.redefine(name, true);
        self.state.contents.insert(location, SmallVec::from_slice(&[name]));
    }

    fn set_fixed(&mut self, register: Register) {
        if let (Bank::Scalar, Some(name)) = (self.bank, self.allocation.fixed_name(register)) {
            self.define(Location::Register(register), name);
        }
    }

    fn expect_fixed(&self, register: Register) -> Result<(), String> {
        let (Bank::Scalar, Some(name)) = (self.bank, self.allocation.fixed_name(register)) else { return Ok(()) };
        if self.block == Function::ENTRY && !self.state.is_defined(name) {
            return Err(format!("{register} is needed before it is set"));
        }
        self.expect(Location::Register(register), name)
    }

    fn expect(&self, location: Location, name: Name) -> Result<(), String> {
        if self.state.holds(location, name) {
            return Ok(());
        }
        let describe = |name: &Name| self.allocation.describe(*name);
        let held = match self.state.names(location) {
            [] => "no one value on all paths".into(),
            names => Vec::from_iter(names.iter().map(describe)).join(" = "),
        };
        let holders = self.state.contents.iter().filter(|(_, names)| names.contains(&name));
        let now = match &Vec::from_iter(holders.map(|(location, _)| location.to_string()))[..] {
            [] => "has been overwritten".into(),
            holders => format!("is in {}", holders.join(" and ")),
        };
        Err(format!("a value is not in its register: {location} holds {held}, and {} {now}", describe(&name)))
    }
}
