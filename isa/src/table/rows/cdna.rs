//! What CDNA adds to the vector ALU and to memory, but for matrices and narrow floats.

use super::{Access, Action, Addressing, Atomic, Cost::*, DataFlow, Format, Format::*, Generation, NO, Row, Table};
use super::{Traits, Type::*};
use crate::processor::Features;

const GFX908: Features = Features::MAI_INSTS;
const GFX90A: Features = Features::GFX90A_INSTS;
const GFX942: Features = Features::GFX940_INSTS;
const GFX950: Features = Features::GFX950_INSTS;
const ACCUMULATES: Traits = Traits::READS_DST.union(Traits::ACCUMULATES);

pub(super) fn add(t: &mut Table) {
    floats(t);
    integers(t);
    atomics(t);
    transfers(t);
}

fn floats(t: &mut Table) {
    t.cdna(Vop2, "v_dot2c_f32_f16", 55, GFX908).types(F32, &[F16x2; 2]).with(ACCUMULATES | Traits::DOT);
    t.cdna(Vop2, "v_dot2c_f32_bf16", 22, GFX950).types(F32, &[Bf16x2; 2]).with(ACCUMULATES | Traits::DOT);
    t.cdna(Vop3p, "v_dot2_f32_bf16", 26, GFX950).types(F32, &[Bf16x2, Bf16x2, F32]).with(Traits::DOT);
    t.cdna(Vop2, "v_pk_fmac_f16", 60, GFX908).types(F16x2, &[F16x2; 2]).with(ACCUMULATES);
    t.cdna(Vop2, "v_fmac_f64", 4, GFX90A).types(F64, &[F64; 2]).with(ACCUMULATES).costs(Mul64);
    t.cdna(Vop2, "v_fmamk_f32", 23, GFX942).types(F32, &[F32; 3]).with(Traits::ONE_FORM).costs(Fma32);
    t.cdna(Vop2, "v_fmaak_f32", 24, GFX942).types(F32, &[F32; 3]).with(Traits::ONE_FORM).costs(Fma32);
    t.cdna(Vop3p, "v_pk_fma_f32", 48, GFX90A).types(F32x2, &[F32x2; 3]);
    for (number, name) in (49..).zip(["v_pk_mul_f32", "v_pk_add_f32", "v_pk_mov_b32"]) {
        t.cdna(Vop3p, name, number, GFX90A).types(F32x2, &[F32x2; 2]);
    }
    for (n, name) in (0..).zip(["minimum3", "maximum3"]) {
        t.cdna(Vop3, format!("v_{name}_f32"), 680 + n, GFX950).types(F32, &[F32; 3]);
        t.cdna(Vop3p, format!("v_pk_{name}_f16"), 27 + n, GFX950).types(F16x2, &[F16x2; 3]);
    }
    t.cdna(Vop1, "v_cvt_f32_bf16", 91, GFX950).types(F32, &[Bf16]);
    t.cdna(Vop3, "v_cvt_pk_f16_f32", 615, GFX950).types(F16x2, &[F32; 2]).passes(DataFlow::Blend(2));
    t.cdna(Vop3, "v_cvt_pk_bf16_f32", 616, GFX950).types(Bf16x2, &[F32; 2]).passes(DataFlow::Blend(2));
}

fn integers(t: &mut Table) {
    for (number, (name, ty)) in (56..).zip([("2c_i32_i16", B16x2), ("4c_i32_i8", B32), ("8c_i32_i4", B32)]) {
        let traits = ACCUMULATES | Traits::DOT | Traits::SATURATES | Traits::PICKS_BYTES;
        t.cdna(Vop2, format!("v_dot{name}"), number, GFX908).types(B32, &[ty; 2]).with(traits);
    }
    t.cdna(Vop1, "v_mov_b64", 56, GFX942).types(B64, &[B64]).passes(DataFlow::Move);
    t.cdna(Vop3, "v_lshl_add_u64", 520, GFX942).types(B64, &[B64, B32, B64]).passes(DataFlow::ByDword);
    t.cdna(Vop1, "v_prng_b32", 88, GFX950).types(B32, &[B32]);
    t.cdna(Vop3, "v_bitop3_b16", 563, GFX950).types(B16, &[B16; 3]).with(Traits::TRUTH_TABLE | Traits::OP_SEL);
    t.cdna(Vop3, "v_bitop3_b32", 564, GFX950)
        .types(B32, &[B32; 3])
        .with(Traits::TRUTH_TABLE | Traits::PICKS_BYTES)
        .passes(DataFlow::Blend(3));
    for (number, name) in (613..).zip(["v_ashr_pk_i8_i32", "v_ashr_pk_u8_i32"]) {
        t.cdna(Vop3, name, number, GFX950).types(B16, &[B32; 3]).with(Traits::OP_SEL);
    }
    for (number, name) in (89..).zip(["v_permlane16_swap_b32", "v_permlane32_swap_b32"]) {
        let traits = Traits::SWAPS | Traits::READS_DST | Traits::REGISTER_SRC | Traits::CROSS_LANE;
        t.cdna(Vop1, name, number, GFX950).types(B32, &[B32]).with(traits).costs(ValuHalf);
    }
}

fn atomics(t: &mut Table) {
    // The first processors to have each as a buffer, a global and a flat instruction.
    for (name, number, atomic, bytes, firsts) in [
        ("add_f32", 77, Atomic::FloatAdd, 4, [GFX908, GFX908, GFX942]),
        ("pk_add_f16", 78, Atomic::HalfPairAdd, 4, [GFX908, GFX908, GFX942]),
        ("add_f64", 79, Atomic::FloatAdd, 8, [GFX90A; 3]),
        ("min_f64", 80, Atomic::FloatMin, 8, [GFX90A; 3]),
        ("max_f64", 81, Atomic::FloatMax, 8, [GFX90A; 3]),
        ("pk_add_bf16", 82, Atomic::BfloatPairAdd, 4, [GFX950, GFX942, GFX942]),
    ] {
        for ((prefix, format), needs) in [("buffer", Mubuf), ("global", Global), ("flat", Flat)].into_iter().zip(firsts)
        {
            t.cdna(format, format!("{prefix}_atomic_{name}"), number, needs)
                .accessing(Access::new(Action::Atomic(atomic), bytes))
                .vector_addressed(format);
        }
    }
    for (stem, suffix, number, returning, atomic, bytes, needs) in [
        ("add", "f64", 92, 124, Atomic::FloatAdd, 8, GFX90A),
        ("pk_add", "f16", 23, 183, Atomic::HalfPairAdd, 4, GFX942),
        ("pk_add", "bf16", 24, 184, Atomic::BfloatPairAdd, 4, GFX942),
    ] {
        let access = Access::new(Action::Atomic(atomic), bytes);
        t.ds(format!("ds_{stem}_{suffix}"), number, Generation::Gfx9, access).needing(needs).dst = None;
        t.ds(format!("ds_{stem}_rtn_{suffix}"), returning, Generation::Gfx9, access).needing(needs);
    }
}

fn transfers(t: &mut Table) {
    t.cdna(Mubuf, "buffer_wbl2", 40, GFX90A);
    t.cdna(Mubuf, "buffer_invl2", 41, GFX90A).dropped_by(GFX942);
    t.cdna(Mubuf, "buffer_inv", 41, GFX942);
    let mut to_lds = |prefix, format, name, number, needs, access| {
        let row = t.cdna(format, format!("{prefix}_load_lds_{name}"), number, needs);
        row.accessing(access).vector_addressed(format).with(Traits::LDS_ONLY);
    };
    let load = |bytes| Access::new(Action::Load, bytes);
    for (number, (name, bytes)) in (38..).zip([("ubyte", 1), ("sbyte", 1), ("ushort", 2), ("sshort", 2), ("dword", 4)])
    {
        for (prefix, format) in [("global", Global), ("scratch", Scratch)] {
            to_lds(prefix, format, name, number, GFX942, Access { signed: name.starts_with('s'), ..load(bytes) });
        }
    }
    to_lds("global", Global, "dwordx4", 125, GFX950, load(16));
    to_lds("global", Global, "dwordx3", 126, GFX950, load(12));
    for (number, (bytes, bits)) in (224..).zip([(8, 4), (12, 6), (8, 8), (8, 16)]) {
        let access = Access { addressing: Addressing::Transposed { bits }, ..load(bytes) };
        t.ds(format!("ds_read_b{}_tr_b{bits}", 8 * bytes), number, Generation::Gfx9, access).needing(GFX950);
    }
}

impl Table {
    pub(super) fn cdna(&mut self, format: Format, name: impl Into<String>, number: u16, needs: Features) -> &mut Row {
        self.add(format, name, NO, number).since(Generation::Gfx9).needing(needs)
    }
}
