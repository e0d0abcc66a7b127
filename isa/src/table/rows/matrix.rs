//! The matrix cores: dense, sparse and scaled products, and the moves of accumulator registers.

use super::Element::{self, *};
use super::{Cost, DataFlow, Format::*, Row, Table, Traits, Type, sized};
use crate::processor::Features;

/// D = C + A × B for each block, where A is `size` × `depth` and B is `depth` × `size`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Matrix {
    /// The manuals' M, which is also N.
    pub size: usize,
    /// K.
    pub depth: usize,
    pub blocks: usize,
    pub a: Element,
    pub b: Element,
    pub kind: MatrixKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MatrixKind {
    Dense,
    /// A holds two of every four elements, and `src[2]` says which. C is `dst`.
    Sparse,
    /// `f8f6f4`: `cbsz` and `blgp` give the elements of A and B.
    Mixed,
    /// The same, with a power of two for every 32 elements of a row of A in `src[3]`, and of a column of B in `src[4]`.
    Scaled,
}

impl Matrix {
    /// The element of C and D.
    pub fn result(self) -> Element {
        match self.a {
            F64 => F64,
            I8 => I32,
            _ => F32,
        }
    }

    /// How many elements of A, B and D each lane holds.
    #[inline]
    pub fn per_lane(self) -> [usize; 3] {
        let b = self.depth * self.size * self.blocks / 64;
        [if self.kind == MatrixKind::Sparse { b / 2 } else { b }, b, self.size * self.size * self.blocks / 64]
    }

    /// The registers of A, B and D.
    #[inline]
    pub fn dwords(self) -> [u8; 3] {
        let [a, b, d] = self.per_lane();
        [a * self.a.bits(), b * self.b.bits(), d * self.result().bits()].map(|bits| (bits / 32) as u8)
    }

    pub fn chooses_elements(self) -> bool {
        matches!(self.kind, MatrixKind::Mixed | MatrixKind::Scaled)
    }
}

/// No word has this number: a scaled product is `v_mfma_ld_scale_b32` and then the unscaled one.
const SCALED: u16 = 128;

pub(super) fn add(t: &mut Table) {
    for (name, number) in [("v_accvgpr_read_b32", 88), ("v_accvgpr_write_b32", 89)] {
        t.cdna(Vop3p, name, number, Features::MAI_INSTS).moves_accumulator();
    }
    t.cdna(Vop1, "v_accvgpr_mov_b32", 82, Features::GFX90A_INSTS).moves_accumulator().with(Traits::ONE_FORM);
    first_shapes(t);
    deeper_shapes(t);
    t.cdna(Vop3p, "v_mfma_ld_scale_b32", 44, Features::GFX950_INSTS).types(None, &[Type::B32; 2]);
    for (size, depth, number) in [(16, 128, 45), (32, 64, 46)] {
        let shape = format!("f32_{size}x{size}x{depth}_f8f6f4");
        let mixed = Matrix { size, depth, blocks: 1, a: Fp8, b: Fp8, kind: MatrixKind::Mixed };
        t.cdna(Vop3p, format!("v_mfma_{shape}"), number, Features::GFX950_INSTS).multiplies(mixed);
        t.cdna(Vop3p, format!("v_mfma_scale_{shape}"), SCALED + number, Features::GFX950_INSTS)
            .multiplies(Matrix { kind: MatrixKind::Scaled, ..mixed })
            .source(3, Type::B32)
            .source(4, Type::B32);
    }
}

/// What gfx908 and gfx90a have. gfx942 respells those that it keeps.
fn first_shapes(t: &mut Table) {
    let [gfx908, gfx90a] = [Features::MAI_INSTS, Features::GFX90A_INSTS];
    // Each family has these sizes, blocks and multiples of its least depth, at these distances from its first number.
    let shapes = [(32, 2, 1, 0), (16, 4, 1, 1), (4, 16, 1, 2), (32, 1, 2, 4), (16, 1, 4, 5)];
    for (index, (size, blocks, deeper, at)) in (0..).zip(shapes) {
        for (element, suffix, depth, needs, number, on_gfx942) in [
            (F32, "f32", 1, gfx908, 64 + at, Some(64 + at)),
            (F16, "f16", 4, gfx908, 72 + at, Some(72 + at)),
            (I8, "i8", 4, gfx908, 80 + at, (blocks > 1).then_some(80 + at)),
            (Bf16, "bf16", 2, gfx908, 104 + at + u16::from(size == 4), None),
            (Bf16, "bf16_1k", 4, gfx90a, 99 + index, Some(93 + index)),
        ] {
            t.first_shape(dense(size, depth * deeper, blocks, element), suffix, needs, number, on_gfx942);
        }
    }
    t.first_shape(dense(16, 4, 1, F64), "f64", gfx90a, 110, Some(110));
    t.first_shape(dense(4, 4, 4, F64), "f64", gfx90a, 111, Some(111));
}

/// What gfx942 and gfx950 add: the numbers of the 16 × 16 and of the 32 × 32 shape, which is half as deep.
fn deeper_shapes(t: &mut Table) {
    use MatrixKind::{Dense, Sparse};
    let [gfx942, gfx950] = [Features::GFX940_INSTS, Features::GFX950_INSTS];
    let mut families = vec![
        (Dense, Xf32, Xf32, 8, Features::XF32_INSTS, [62, 63]),
        (Dense, I8, I8, 32, gfx942, [87, 86]),
        (Dense, F16, F16, 32, gfx950, [84, 85]),
        (Dense, Bf16, Bf16, 32, gfx950, [53, 55]),
        (Dense, I8, I8, 64, gfx950, [54, 56]),
        (Sparse, F16, F16, 32, gfx942, [98, 100]),
        (Sparse, Bf16, Bf16, 32, gfx942, [102, 104]),
        (Sparse, I8, I8, 64, gfx942, [106, 108]),
        (Sparse, F16, F16, 64, gfx950, [90, 91]),
        (Sparse, Bf16, Bf16, 64, gfx950, [57, 70]),
        (Sparse, I8, I8, 128, gfx950, [58, 71]),
    ];
    let pairs = [(Bf8, Bf8, [59, 75]), (Bf8, Fp8, [60, 78]), (Fp8, Bf8, [61, 79]), (Fp8, Fp8, [67, 83])];
    for (n, (a, b, deepest)) in (0..).zip(pairs) {
        families.push((Dense, a, b, 32, gfx942, [112 + n, 116 + n]));
        families.push((Sparse, a, b, 64, gfx942, [120 + n, 124 + n]));
        families.push((Sparse, a, b, 128, gfx950, deepest));
    }
    for (kind, a, b, depth, needs, [small, large]) in families {
        for (size, depth, number) in [(16, depth, small), (32, depth / 2, large)] {
            let matrix = Matrix { size, depth, blocks: 1, a, b, kind };
            t.cdna(Vop3p, newer_name(matrix), number, needs).multiplies(matrix);
        }
    }
}

fn dense(size: usize, depth: usize, blocks: usize, element: Element) -> Matrix {
    Matrix { size, depth, blocks, a: element, b: element, kind: MatrixKind::Dense }
}

fn stem(matrix: Matrix) -> String {
    let family = if matrix.kind == MatrixKind::Sparse { "smfmac" } else { "mfma" };
    format!("v_{family}_{}_{size}x{size}x{}", matrix.result().name(), matrix.depth, size = matrix.size)
}

fn newer_name(matrix: Matrix) -> String {
    let blocks = if matrix.blocks > 1 { format!("_{}b", matrix.blocks) } else { String::new() };
    let second = if matches!(matrix.b, Fp8 | Bf8) { format!("_{}", matrix.b.name()) } else { String::new() };
    format!("{}{blocks}_{}{second}", stem(matrix), matrix.a.name())
}

impl Table {
    fn first_shape(&mut self, matrix: Matrix, suffix: &str, needs: Features, number: u16, on_gfx942: Option<u16>) {
        let row = self.cdna(Vop3p, stem(matrix) + suffix, number, needs).multiplies(matrix);
        match on_gfx942 {
            Some(number) => row.revised(Features::GFX940_INSTS, newer_name(matrix), Vop3p, number),
            None => row.dropped_by(Features::GFX940_INSTS),
        };
    }
}

impl Row {
    fn moves_accumulator(&mut self) -> &mut Row {
        self.types(Type::B32, &[Type::B32]).passes(DataFlow::Move).with(Traits::MOVES_ACCUMULATOR)
    }

    fn multiplies(&mut self, matrix: Matrix) -> &mut Row {
        let [a, b, d] = matrix.dwords().map(|dwords| sized(4 * dwords));
        let d = match (matrix.a, d) {
            (F64, Type::B64) => Type::F64,
            (F64, _) => Type::F64x4,
            _ => d,
        };
        self.matrix = Some(matrix);
        self.costs(Cost::Matrix);
        if matrix.kind == MatrixKind::Sparse {
            return self.types(d, &[a, b, Type::B32]).with(Traits::READS_DST | Traits::ACCUMULATES);
        }
        self.types(d, &[a, b, d])
    }
}
