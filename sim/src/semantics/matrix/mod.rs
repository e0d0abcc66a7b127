//! Matrix instructions. They ignore EXEC and the rounding mode.
//!
//! A row of D is consecutive lanes of one register, and so is a row of B. So each element of A is multiplied with a
//! whole row of B in the host's vector unit, and [`sums`] adds the products as the chip does.

mod elements;
mod singles;
mod sums;
#[cfg(test)]
mod tests;

use gcnsim_isa::{Element, Features, Matrix, MatrixKind, Processor, Product, Seat};
use smallvec::SmallVec;

use self::elements::{Codes, Elements};
use self::sums::{Rule, Term};
use super::field;
use super::float::Mode;
use super::micro_op::{Context, Flow, Handler, MicroOp};
use super::routine::Routine;
use crate::host::lanes::{ALL_LANES, Lanes, join};
use crate::host::simd::{Simd, SimdLevel};
use crate::state::fault::FaultCause;
use crate::state::wave::Wave;

pub(super) fn handler(simd: SimdLevel, matrix: Matrix) -> Handler {
    match matrix.size {
        4 => simd.handler::<Multiply<4>>(),
        16 => simd.handler::<Multiply<16>>(),
        _ => simd.handler::<Multiply<32>>(),
    }
}

fn rule(matrix: Matrix, cpu: Processor, mode: Mode) -> Rule {
    let group = matrix.per_lane()[0];
    match matrix.a {
        Element::I8 => Rule::Integers,
        Element::F64 => Rule::FusedDoubles,
        Element::F32 => Rule::FusedSingles(mode),
        _ if !cpu.has(Features::GFX90A_INSTS) => Rule::Exact { group },
        _ if !cpu.has(Features::GFX940_INSTS) => Rule::Pairwise { group },
        Element::F16 | Element::Bf16 => Rule::Aligned { group: matrix.depth.min(8) },
        Element::Xf32 => Rule::Aligned { group: 4 },
        _ => Rule::AlignedApart,
    }
}

struct Multiply<const N: usize>;

impl<const N: usize> Routine for Multiply<N> {
    #[inline(always)]
    fn run<S: Simd>(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
        let cpu = context.environment.processor;
        let Some(product) = op.instruction().product(cpu).filter(|product| product.is_defined()) else {
            let why = "`cbsz` and `abid` name a block that the product does not have";
            return context.stop(FaultCause::Unsupported(why.into()));
        };
        let matrix = product.matrix;
        let rule = rule(matrix, cpu, Mode(wave.mode));
        let mut codes = [Codes::new(), Codes::new()];
        elements::read::<S>(wave, op, (product, 0), &mut codes[0]);
        elements::read::<S>(wave, op, (product, 1), &mut codes[1]);
        let mut results: SmallVec<[Lanes; 32]> = SmallVec::new();
        for dword in 0..matrix.dwords()[2] {
            results.push(match op.src[2] {
                _ if matrix.kind == MatrixKind::Sparse => *wave.row(op.dst + u16::from(dword)),
                source if source.is_vector() => *wave.row(source.row + u16::from(dword)),
                constant => Lanes::splat(constant.dword(wave, if matrix.a == Element::F64 { dword % 2 } else { 0 })),
            });
        }
        let indices = (matrix.kind == MatrixKind::Sparse).then(|| wave.row(op.src[2].row));
        if matches!(matrix.kind, MatrixKind::Sparse | MatrixKind::Scaled)
            || !singles::multiply::<N>(product, (cpu, rule), &codes, &mut results)
        {
            let mut both = [Elements::new(), Elements::new()];
            for (operand, elements) in both.iter_mut().enumerate() {
                elements::unpack(&codes[operand], (product, operand), (cpu, rule), elements);
                if matrix.kind == MatrixKind::Scaled {
                    elements::scale(wave, op, (product, operand), cpu, elements);
                }
            }
            for block in 0..matrix.blocks {
                multiply_block::<N>(product, block, rule, &both, indices, &mut results);
            }
        }
        for (row, result) in (op.dst..).zip(&results) {
            wave.write_row::<S>(row, result, ALL_LANES);
        }
        Flow::Next
    }
}

#[inline(always)]
fn multiply_block<const N: usize>(
    product: Product,
    block: usize,
    rule: Rule,
    [a, b]: &[Elements; 2],
    indices: Option<&Lanes>,
    results: &mut [Lanes],
) {
    let depth = product.matrix.depth;
    let stored = if indices.is_some() { depth / 2 } else { depth };
    let columns: SmallVec<[Seat; 128]> = (0..stored).map(|k| product.unmoved(0, block, 0, k)).collect();
    let rows: SmallVec<[Term<N>; 128]> = (0..depth).map(|k| Term::of(b, product.unmoved(1, block, 0, k))).collect();
    let mut terms: SmallVec<[Term<N>; 128]> = SmallVec::from_slice(&rows[..stored]);
    for row in 0..N {
        for (k, (term, column)) in terms.iter_mut().zip(&columns).enumerate() {
            if let Some(indices) = indices {
                let Seat { lane, element } = product.index(row, k);
                *term = rows[k / 2 * 4 + field(indices[lane], 2 * element as u32, 2) as usize];
            }
            term.a = a[column.element].values[column.lane + row];
            term.a_exponent = a[column.element].exponents[column.lane + row];
        }
        let Seat { lane, element } = product.d(block, row, 0);
        if rule == Rule::FusedDoubles {
            let sign = u64::from(product.negated >> 2) << 63;
            let [low, high] = [2 * element, 2 * element + 1];
            for at in 0..N {
                let c = join(results[low][lane + at], results[high][lane + at]) ^ sign;
                let d = sums::fused_doubles(&terms, at, f64::from_bits(c)).to_bits();
                results[low][lane + at] = d as u32;
                results[high][lane + at] = (d >> 32) as u32;
            }
        } else if let Some(sums) = results[element][lane..].first_chunk_mut() {
            sums::add(rule, &terms, sums);
        }
    }
}
