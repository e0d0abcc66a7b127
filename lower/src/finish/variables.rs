//! For the debugger: the scope of each instruction, and where the source's variables are before it.

use std::collections::BTreeMap;

use gcnsim_ir::{Binding, Bound, Variables};
use gcnsim_isa::Op;
use gcnsim_object::CodeObject;
use gcnsim_object::debug::{DebugInfo, Home, Piece};

use crate::mir::convention::STACK_POINTER;
use crate::mir::{Function, Kind, Notes, Tracked};

/// For each instruction of a function, its scope and the pieces of its variables.
pub type Spots = Vec<Option<(usize, BTreeMap<usize, Vec<Piece>>)>>;

/// In the order in which `emit` gives the instructions.
pub fn spots(variables: &Variables, code: &Function, is_entry: bool) -> Spots {
    let mut spots = Spots::new();
    let mut moves = 0;
    let spot = |notes: Notes, is_frame_moved: bool| {
        let point = &variables.points[notes.origin.point? as usize];
        let mut pieces = BTreeMap::<_, Vec<_>>::new();
        for binding in point.bindings.iter() {
            // Around a call the stack pointer is past the frame, by a distance that is known unless the frame grows.
            let moved = |piece: Piece| match piece.home {
                Home::Frame(base @ Some(_), offset) if is_frame_moved => (!code.grows)
                    .then(|| Piece { home: Home::Frame(base, offset - i64::from(code.frame_bytes)), ..piece }),
                _ => Some(piece),
            };
            let own = pieces_of(code, notes, binding, is_entry).into_iter().filter_map(moved);
            pieces.entry(binding.variable).or_default().extend(own);
        }
        Some((point.scope, pieces))
    };
    for (id, block) in &code.blocks {
        let at_exit = Notes { origin: block.origin, held: block.held, ..Notes::default() };
        for (index, inst) in block.insts.iter().enumerate() {
            // A wait changes nothing, and stands for the instruction that it is for.
            let acting = block.insts[index..].iter().find(|inst| !matches!(inst.asm.op, Op::SWaitcnt | Op::SNop));
            let count = if matches!(inst.kind, Kind::Address(_)) { 3 } else { 1 };
            spots.extend(std::iter::repeat_n(spot(acting.map_or(at_exit, |inst| inst.notes), moves > 0), count));
            if inst.asm.dst == STACK_POINTER.into() {
                moves += i32::from(inst.asm.op == Op::SAddU32) - i32::from(inst.asm.op == Op::SSubU32);
            }
        }
        spots.extend(code.branches(id).map(|_| spot(at_exit, moves > 0)));
    }
    spots
}

fn pieces_of(code: &Function, notes: Notes, binding: &Binding, is_entry: bool) -> Vec<Piece> {
    let Binding { offset, bytes, bound, .. } = *binding;
    let held = || notes.held.into_iter().flatten().flat_map(|index| &code.held[index as usize]);
    match bound {
        Bound::Constant(bits) => vec![Piece { offset, bytes, home: Home::Constant(bits) }],
        Bound::Memory(index) if let Some(&Tracked::Slot(start)) = code.tracked.get(index) => {
            vec![Piece { offset, bytes, home: Home::Frame((!is_entry).then_some(STACK_POINTER), start.into()) }]
        }
        Bound::Value(index, addend) if let Some(Tracked::Dwords(dwords)) = code.tracked.get(index) => {
            let piece = |(dword, start): (&Result<_, u32>, u32)| {
                let home = match *dword {
                    Ok(cell) => Home::Register(held().find(|held| held.0 == cell)?.1, addend),
                    Err(bits) => Home::Constant(u64::from(bits).wrapping_add_signed(addend)),
                };
                Some(Piece { offset: offset + start, bytes: (bytes - start).min(4), home })
            };
            let is_whole = dwords.len() as u32 == bytes.div_ceil(4);
            dwords.iter().zip((0..bytes).step_by(4)).filter(|_| is_whole).filter_map(piece).collect()
        }
        _ => Vec::new(),
    }
}

/// Gives the scopes and variables their addresses. A function so large that its branches needed islands gets none.
pub fn place(mut info: DebugInfo, functions: &[(String, Spots)], object: &CodeObject) -> DebugInfo {
    let listed = object.instructions();
    for (name, spots) in functions {
        let Some(symbol) = object.symbol(name) else { continue };
        let own = &listed[listed.partition_point(|it| it.pc < symbol.address)..];
        let own = &own[..own.partition_point(|it| it.pc < symbol.address + symbol.size)];
        for (instruction, spot) in own.iter().zip(spots).filter(|_| own.len() == spots.len()) {
            let Some((scope, variables)) = spot else { continue };
            let pcs = instruction.pc..instruction.pc + instruction.size;
            match info.scopes[*scope].pcs.last_mut() {
                Some(last) if last.end == pcs.start => last.end = pcs.end,
                _ => info.scopes[*scope].pcs.push(pcs.clone()),
            }
            for (&variable, pieces) in variables {
                let locations = &mut info.variables[variable].locations;
                match locations.last_mut() {
                    Some((last, same)) if last.end == pcs.start && same == pieces => last.end = pcs.end,
                    _ => locations.push((pcs.clone(), pieces.clone())),
                }
            }
        }
    }
    info
}
