use gcnsim_ir::{BinOp::*, CastOp::*, Flags, FloatPredicate, Flush, IntPredicate, Intrinsic::*};
use proptest::prelude::*;
use proptest::sample::select;

use crate::arithmetic::{Compute, FloatMode, Floats, Operation};
use crate::slot::Slot;
use crate::value::{Mask, Place, Scalar, Tag, lanes, ones};

fn operations() -> Vec<Compute> {
    let mut all = Vec::new();
    let widths = [1, 5, 8, 16, 32, 33, 64];
    for width in widths {
        let binary = [Add, Sub, Mul, And, Or, Xor, Shl, LShr, AShr, UDiv, URem, SDiv, SRem].map(Operation::Binary);
        let intrinsics = [SMax, SMin, UMax, UMin, Abs, Ctpop, Ctlz, Fshl, Fshr].map(Operation::Intrinsic);
        all.extend(binary.into_iter().chain(intrinsics).map(|operation| Compute::new(operation, width)));
        let predicates = {
            use IntPredicate::*;
            [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge]
        };
        all.extend(predicates.map(|predicate| Compute::new(Operation::ICmp(predicate), width).giving(1)));
        for wider in widths.into_iter().filter(|&wider| wider > width) {
            all.extend([ZExt, SExt].map(|op| Compute::new(Operation::Cast(op), width).giving(wider)));
            all.push(Compute::new(Operation::Cast(gcnsim_ir::CastOp::Trunc), wider).giving(width));
        }
        for size in [32, 64] {
            all.push(Compute::new(Operation::Offset(12), width).giving(size));
            let floats = Floats { result: true, ..Floats::default() };
            all.extend(
                [SiToFp, UiToFp].map(|op| Compute { floats, ..Compute::new(Operation::Cast(op), width).giving(size) }),
            );
        }
    }
    for width in [32, 64] {
        let float = |operation| Compute { floats: Floats::all(1), ..Compute::new(operation, width) };
        all.extend([Rcp, Rsq, AmdSqrt, Exp2, AmdExp2, Log2, AmdLog, Ldexp].map(Operation::Intrinsic).map(float));
        all.push(float(Operation::Intrinsic(IsFpClass)).giving(1));
        let whole = [Floor, gcnsim_ir::Intrinsic::Trunc, Rint];
        let intrinsics = [Fma, Fabs, Copysign, Sqrt, MinNum, MaxNum].into_iter().chain(whole).map(Operation::Intrinsic);
        let binary = [FAdd, FSub, FMul, FDiv].map(Operation::Binary);
        all.extend(intrinsics.chain(binary).chain([Operation::FNeg]).map(float));
        let predicates = [FloatPredicate::Oeq, FloatPredicate::Olt, FloatPredicate::Uge, FloatPredicate::Une];
        all.extend(predicates.map(|predicate| float(Operation::FCmp(predicate)).giving(1)));
        all.extend([FpToSi, FpToUi].map(|op| float(Operation::Cast(op)).giving(32)));
        all.push(float(Operation::Cast(if width == 32 { FpExt } else { FpTrunc })).giving(96 - width));
    }
    all
}

fn corner() -> impl Strategy<Value = u64> {
    let floats =
        [0.0, -0.0, 1.0, -0.5, 2.5, 1e-39, 1.2e-38, 1e-310, 2.1e9, -2.2e9, 4.3e9, 3e38, f64::INFINITY, f64::NAN];
    prop_oneof![
        any::<u64>(),
        0..70u64,
        (0..64u32, -1..2i64).prop_map(|(bit, step)| (1u64 << bit).wrapping_add_signed(step)),
        (0..64u32).prop_map(|bit| u64::MAX << bit),
        select(floats.to_vec()).prop_map(f64::to_bits),
        select(floats.to_vec()).prop_map(|value| (value as f32).to_bits().into()),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn all_lanes_at_once_agree_with_one_at_a_time(
        values in prop::collection::vec(corner(), 3 * 64),
        mask in prop_oneof![Just(Mask::MAX), 1..Mask::MAX],
        flags in select(vec![Flags::NONE, Flags::NUW | Flags::EXACT | Flags::SAMESIGN, Flags::NSW | Flags::DISJOINT, Flags::NNEG]),
        (inputs, outputs) in any::<(bool, bool)>(),
    ) {
        for compute in operations() {
            let compute = Compute { flags, mode: FloatMode::PLAIN.flushing(Flush { inputs, outputs }), ..compute };
            let slots: [Slot; 3] = std::array::from_fn(|place| {
                let mut slot = Slot::default();
                for (lane, &value) in values[64 * place..][..64].iter().enumerate() {
                    let bits = match compute.operation {
                        Operation::Offset(_) if place == 0 => Tag(lane as u32).at(value & ones(compute.width) as u64),
                        _ => u128::from(value) & ones(compute.from),
                    };
                    slot.set(lane, Scalar::exact(bits));
                }
                slot
            });
            let mut output = Slot::default();
            let left = super::compute(&compute, mask, slots.each_ref(), &mut output);
            for lane in lanes(mask & !left) {
                let operands = slots.each_ref().map(|slot| slot.get(lane));
                prop_assert_eq!(Some(output.get(lane)), compute.on_scalars(operands, Place(1)).ok(), "{:?} of {:?}", compute, operands);
            }
        }
    }
}
