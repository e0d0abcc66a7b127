//! The command that shows an operand of a matrix instruction by rows and columns.

use gcnsim_isa::{Diagnostic, Element, Instruction, MatrixKind, Processor, Product, Result, Seat};
use gcnsim_sim::Wave;

use super::table::choose;
use crate::Session;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    A,
    B,
    C,
    D,
}

/// What a wavefront's registers hold for one instruction.
struct Operands<'a> {
    wave: &'a Wave,
    cpu: Processor,
    instruction: Instruction,
    product: Product,
}

impl Operands<'_> {
    /// A constant stands in every element.
    fn bits(&self, source: usize, Seat { lane, element }: Seat, width: usize) -> u64 {
        let operand = self.instruction.src.get(source).unwrap_or(&self.instruction.dst);
        let Some(register) = operand.register().filter(|register| register.is_vector()) else {
            return self.instruction.constant(source).unwrap_or(0);
        };
        let first = Wave::row_of(register) + element * width / 32;
        let [low, high] =
            [first, first + 1].map(|row| self.wave.vgprs().get(row).map_or(0, |row| u64::from(row[lane])));
        ((low | (high << 32)) >> (element * width % 32)) & (u64::MAX >> (64 - width))
    }

    fn number(&self, source: usize, place: Seat, element: Element) -> String {
        let bits = self.bits(source, place, element.bits());
        match element {
            _ if let Some(format) = element.format(self.cpu) => format!("{:?}", format.decode(bits as u32) as f32),
            Element::F64 => format!("{:?}", f64::from_bits(bits)),
            Element::I8 => (bits as i8).to_string(),
            _ => (bits as i32).to_string(),
        }
    }

    fn cell(&self, side: Side, block: usize, row: usize, column: usize) -> String {
        const DST: usize = usize::MAX;
        let product = self.product;
        let matrix = product.matrix;
        let is_sparse = matrix.kind == MatrixKind::Sparse;
        match side {
            Side::A if is_sparse => {
                let is_here = |&k: &usize| self.bits(2, product.index(row, k), 2) as usize == column % 4;
                let stored = (column / 4 * 2..).take(2).find(is_here);
                stored.map_or_else(|| ".".into(), |k| self.number(0, product.a(block, row, k), matrix.a))
            }
            Side::A => self.number(0, product.a(block, row, column), matrix.a),
            Side::B => self.number(1, product.b(block, row, column), matrix.b),
            Side::C if !is_sparse => self.number(2, product.d(block, row, column), matrix.result()),
            _ => self.number(DST, product.d(block, row, column), matrix.result()),
        }
    }
}

impl Session {
    /// Of the next instruction, or else of the nearest product before it.
    pub(super) fn matrix(&self, name: &str) -> Result<Vec<String>> {
        let sides = [("A", Side::A), ("B", Side::B), ("C", Side::C), ("D", Side::D)];
        let name = name.to_ascii_uppercase();
        let side = choose("operand", &name, sides.into_iter()).map_err(|error| error.help("they are A, B, C and D"))?;
        let wave = self.debugger.wave();
        let program = self.debugger.launch().program();
        let cpu = program.processor();
        let mut earlier = (0..=wave.position()).rev().filter_map(|position| program.get(position));
        let found = earlier.find_map(|decoded| Some((decoded, decoded.instruction.product(cpu)?)));
        let (decoded, product) =
            found.ok_or_else(|| Diagnostic::new("there is no matrix instruction here or before"))?;
        let operands = Operands { wave, cpu, instruction: decoded.instruction, product };
        let matrix = product.matrix;
        let [rows, columns] = [Side::B, Side::A].map(|deep| if side == deep { matrix.depth } else { matrix.size });
        let mut lines = vec![format!("{name}, {rows} by {columns}, of {}", self.debugger.code.describe(decoded.pc))];
        for block in 0..matrix.blocks {
            let cells: Vec<String> =
                (0..rows * columns).map(|at| operands.cell(side, block, at / columns, at % columns)).collect();
            let width = cells.iter().map(String::len).fold(2, usize::max);
            let line = |head: String, cells: &[String]| {
                cells.iter().fold(format!("{head:>3}"), |line, cell| format!("{line} {cell:>width$}"))
            };
            lines.extend((matrix.blocks > 1).then(|| format!("block {block}")));
            lines.push(line(String::new(), &Vec::from_iter((0..columns).map(|column| column.to_string()))));
            lines.extend(cells.chunks(columns).enumerate().map(|(row, cells)| line(format!("{row}:"), cells)));
        }
        Ok(lines)
    }
}
