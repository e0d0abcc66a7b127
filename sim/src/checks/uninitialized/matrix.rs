//! What a matrix instruction makes of uninitialised elements. A row of A spoils only that row of D, and a column of B
//! that column, so padding that nobody wrote is harmless where its results go unused.

use gcnsim_isa::{MatrixKind, Operand, Product, Seat};

use super::registers::{Registers, Taint};
use crate::checks::Execution;

pub(super) fn multiply(step: &Execution, product: Product, registers: &mut Registers) {
    let instruction = &step.facts.instruction;
    let matrix = product.matrix;
    let is_sparse = matrix.kind == MatrixKind::Sparse;
    let taint = |operand: Operand, bits: usize, Seat { lane, element }: Seat| {
        let first = operand.register().and_then(|register| register.number(step.view.environment.processor));
        let number = first.map(|first| first + (element * bits / 32) as u16);
        let taint = number.map_or_else(Taint::default, |number| registers.read_lanes(number, 1 << lane, step.facts.pc));
        if taint.is_partial() { Taint::default() } else { taint }
    };
    let mut results = vec![Taint::default(); step.facts.outputs.len()];
    let result_bits = matrix.result().bits();
    let c = if is_sparse { instruction.dst } else { instruction.src[2] };
    for block in 0..matrix.blocks {
        let row_taint = |row| {
            let all = (0..matrix.depth >> u32::from(is_sparse)).map(|k| product.a(block, row, k));
            all.fold(Taint::default(), |all, place| all.or(taint(instruction.src[0], matrix.a.bits(), place)))
        };
        // A sparse product uses only some of each column, and in doubt a value counts as set.
        let column_taint = |column| {
            let all = (0..if is_sparse { 0 } else { matrix.depth }).map(|k| product.b(block, k, column));
            all.fold(Taint::default(), |all, place| all.or(taint(instruction.src[1], matrix.b.bits(), place)))
        };
        let columns: Vec<Taint> = (0..matrix.size).map(column_taint).collect();
        for (row, of_row) in (0..matrix.size).map(|row| (row, row_taint(row))) {
            for (column, &of_column) in columns.iter().enumerate() {
                let place = product.d(block, row, column);
                let spoilt = taint(c, result_bits, place).or(of_row).or(of_column).spread(1 << place.lane).computed();
                for result in &mut results[place.element * result_bits / 32..][..result_bits / 32] {
                    *result = result.or(spoilt);
                }
            }
        }
    }
    step.facts.outputs.iter().zip(results).for_each(|(&number, taint)| registers.write(number, u64::MAX, taint));
}
