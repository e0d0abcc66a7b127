//! The checker takes what the allocator makes, and explains each way in which that can be spoiled.

use gcnsim_ir::Module;
use gcnsim_isa::{Op, Operand, Processor, Register};

use super::checker::Allocation;
use super::{Limits, run};
use crate::mir::convention::{SCRATCH_DESCRIPTOR, STACK_POINTER};
use crate::mir::{Bank, Block, Function, Inst, Kind, Slice, Used};

const VGPRS: u16 = 64;

/// Sets `count` values, changes the first in a loop, and then reads them all.
fn program(bank: Bank, count: u32) -> Function {
    let mut code = Function::default();
    let values: Vec<Slice> = (0..count).map(|_| code.register(bank, 1, None)).collect();
    let xor = if bank == Bank::Scalar { Op::SXorB32 } else { Op::VXorB32 };
    let fold = |into: Slice, value: Slice| Inst::new(xor).dst(into).src(0, into).src(1, value);

    let stack = SCRATCH_DESCRIPTOR.dwords().chain([STACK_POINTER]);
    let mut start: Vec<_> = stack.map(|it| Inst::new(Op::SMovB32).dst(it).src(0, Operand::Integer(0))).collect();
    start.extend((100..).zip(&values).map(|(bits, &it)| Inst::new(bank.mov()).dst(it).src(0, Operand::Literal(bits))));
    let temporary = code.register(bank, 1, None);
    let body = vec![fold(values[0], values[1]), Inst::new(bank.mov()).dst(temporary).src(0, Operand::Integer(7))];
    let end = values[2..].iter().map(|&value| fold(values[0], value)).collect();

    let [first, repeated, last] = [start, body, end].map(|insts| code.blocks.push(Block { insts, ..Block::default() }));
    code.blocks[first].next = Some(repeated);
    code.blocks[repeated].branch = Some((Op::SCbranchExecnz, repeated));
    code.blocks[repeated].next = Some(last);
    for block in code.blocks.values_mut() {
        block.lane_successors = block.wave_successors().collect();
    }
    code
}

/// Why the checker rejects the allocation of [`program`] after `spoil`. It must take it before.
fn objection(bank: Bank, count: u32, spoil: impl FnOnce(&mut Vec<&mut Inst>, &mut Used)) -> String {
    let cpu = Processor::GFX900;
    let module = &Module::default();
    let before = &program(bank, count);
    let check = |after: &Function, used| {
        Allocation { module, cpu, before, after, used, vgpr_budget: VGPRS, is_entry: true }.check()
    };
    let mut after = before.clone();
    let limits = Limits { cpu, vgprs: VGPRS, has_stack: true, may_spill_vgprs: true };
    let mut used = run(&mut after, &limits).unwrap().unwrap();
    assert_eq!(check(&after, used), Ok(()));
    spoil(&mut after.blocks.values_mut().flat_map(|block| &mut block.insts).collect(), &mut used);
    check(&after, used).unwrap_err()
}

fn temporary<'a>(insts: &'a mut [&mut Inst]) -> &'a mut Inst {
    insts.iter_mut().find(|inst| inst.asm.src[0] == Operand::Integer(7)).unwrap()
}

#[test]
fn an_overlap_that_only_the_second_iteration_sees_is_explained() {
    assert_eq!(
        objection(Bank::Vector, 3, |insts, _| temporary(insts).asm.dst = Register::vgpr(1).into()),
        "a value is not in its register: v1 holds no one value on all paths, and %v1 has been overwritten: \
         `%v0 = v_xor_b32 %v0, %v1` in bb1 became `v_xor_b32_e32 v0, v0, v1`"
    );
}

#[test]
fn a_read_of_the_wrong_register_names_the_right_one() {
    let text = objection(Bank::Scalar, 3, |insts, _| insts.last_mut().unwrap().asm.src[1] = Register::sgpr(1).into());
    assert!(text.contains("s1 holds %s1, and %s2 is in s2"), "{text}");
}

#[test]
fn two_values_may_not_share_a_slot() {
    for bank in [Bank::Scalar, Bank::Vector] {
        let text = objection(bank, 120, |insts, _| {
            let mut spills = insts.iter_mut().filter(|inst| matches!(inst.kind, Kind::Spill(..)));
            let first = spills.next().unwrap().kind;
            spills.next().unwrap().kind = first;
        });
        assert!(text.contains("is not in its register"), "{text}");
    }
}

#[test]
fn the_stack_pointer_outlives_scalars_where_vectors_spill() {
    let text = objection(Bank::Vector, 120, |insts, _| insts[4].asm.dst = Register::sgpr(0).into());
    assert!(text.contains("more than its registers has changed"), "{text}");
    let text = objection(Bank::Vector, 120, |insts, _| {
        let spill = insts.iter_mut().find(|inst| matches!(inst.kind, Kind::Spill(..))).unwrap();
        **spill = Inst { kind: Kind::Copy, ..Inst::new(Op::SMovB32).dst(STACK_POINTER).src(0, Register::sgpr(0)) };
    });
    assert!(text.contains("the value set for s36 has been overwritten"), "{text}");
}

#[test]
fn every_register_and_slot_is_counted() {
    assert!(objection(Bank::Vector, 3, |_, used| used.vgprs -= 1).contains("counted as used"));
    assert!(objection(Bank::Scalar, 120, |_, used| used.lanes -= 1).contains("not reserved"));
    assert!(objection(Bank::Vector, 3, |_, used| used.vgprs = VGPRS + 1).contains("more than the function may have"));
}

#[test]
fn a_value_that_is_live_in_many_blocks_keeps_its_register_to_the_end_of_their_loop() {
    let mut code = Function::default();
    let [kept, sum, temporary] = [(); 3].map(|()| code.register(Bank::Vector, 1, None));
    let set = |into: Slice, bits| Inst::new(Op::VMovB32).dst(into).src(0, Operand::Literal(bits));
    let fold = |value: Slice| Inst::new(Op::VXorB32).dst(sum).src(0, sum).src(1, value);
    let bodies = [vec![set(kept, 100), set(sum, 101)], vec![fold(kept)], vec![set(temporary, 102), fold(temporary)]];
    let bodies = bodies.into_iter().chain(std::iter::repeat_n(vec![fold(sum)], 300));
    let blocks: Vec<_> = bodies.map(|insts| code.blocks.push(Block { insts, ..Block::default() })).collect();
    blocks.windows(2).for_each(|pair| code.blocks[pair[0]].next = Some(pair[1]));
    code.blocks[blocks[300]].branch = Some((Op::SCbranchExecnz, blocks[1]));
    for block in code.blocks.values_mut() {
        block.lane_successors = block.wave_successors().collect();
    }
    let limits = Limits { cpu: Processor::GFX900, vgprs: VGPRS, has_stack: false, may_spill_vgprs: false };
    assert_eq!(run(&mut code, &limits).unwrap().unwrap().vgprs, 3);
}
