//! [`Op`] names a row of the opcode table. This module finds rows by mnemonic, by number and by what they do.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::rows::{self, Access, Compare, Format, Opcode, Row};
use crate::processor::{Generation, Processor};

include!(concat!(env!("OUT_DIR"), "/op.rs"));

static ROWS: LazyLock<Vec<Row>> = LazyLock::new(rows::all);

/// The few operations that share a key; which is meant depends on the processor.
type Index<Key> = LazyLock<FxHashMap<Key, SmallVec<[Op; 4]>>>;

fn index<Key: std::hash::Hash + Eq>(key: fn(Op, Generation, Opcode) -> Key) -> FxHashMap<Key, SmallVec<[Op; 4]>> {
    let mut index: FxHashMap<Key, SmallVec<[Op; 4]>> = FxHashMap::default();
    for op in Op::all() {
        for generation in Generation::ALL {
            let Some(opcode) = op.info().opcode(generation) else { continue };
            let ops = index.entry(key(op, generation, opcode)).or_default();
            if ops.last() != Some(&op) {
                ops.push(op);
            }
        }
    }
    index
}

static BY_MNEMONIC: Index<&str> = LazyLock::new(|| index(|op, generation, _| op.mnemonic_in(generation)));
static BY_OPCODE: Index<Opcode> = LazyLock::new(|| index(|_, _, opcode| opcode));
static BY_ACCESS: Index<Option<(Format, Access)>> =
    LazyLock::new(|| index(|op, _, _| Some((op.info().format(), op.info().access?))));
static BY_COMPARE: Index<Option<(Format, Compare)>> =
    LazyLock::new(|| index(|op, _, _| Some((op.info().format(), op.info().compare?))));

impl Op {
    pub fn all() -> impl Iterator<Item = Op> + Clone {
        ALL.iter().copied()
    }

    pub fn info(self) -> &'static Row {
        &ROWS[self as usize]
    }

    /// Its newest mnemonic. What a user reads should have [`Op::mnemonic`].
    pub fn name(self) -> &'static str {
        &self.info().name
    }

    pub fn mnemonic(self, cpu: Processor) -> &'static str {
        self.mnemonic_in(cpu.generation)
    }

    pub(crate) fn mnemonic_in(self, generation: Generation) -> &'static str {
        self.info().older_names[generation as usize].unwrap_or(self.name())
    }

    /// Its shortest format and its number there, if the processor has it.
    pub fn opcode(self, cpu: Processor) -> Option<Opcode> {
        let row = self.info();
        if cpu.has(row.needs) { row.opcode(cpu.generation) } else { None }
    }

    pub fn exists_on(self, cpu: Processor) -> bool {
        self.opcode(cpu).is_some()
    }

    /// What this processor means by a mnemonic that has no encoding suffix.
    pub fn from_mnemonic(cpu: Processor, mnemonic: &str) -> Option<Op> {
        Op::ever_called(mnemonic).iter().copied().find(|op| op.exists_on(cpu) && op.mnemonic(cpu) == mnemonic)
    }

    /// What any processor means by a mnemonic.
    pub fn ever_called(mnemonic: &str) -> &'static [Op] {
        BY_MNEMONIC.get(mnemonic).map_or(&[], |ops| ops)
    }

    pub fn from_opcode(cpu: Processor, opcode: Opcode) -> Option<Op> {
        BY_OPCODE.get(&opcode)?.iter().copied().find(|op| op.opcode(cpu) == Some(opcode))
    }

    /// The compare of a format (`Vopc`, `Sopc` or `Sopk`) that has these parts.
    pub fn from_compare(format: Format, compare: Compare) -> Option<Op> {
        BY_COMPARE.get(&Some((format, compare)))?.first().copied()
    }

    /// The first operation of a format that makes this access. `returns` tells apart the two forms of a DS atomic.
    pub fn from_access(format: Format, access: Access, returns: bool) -> Option<Op> {
        BY_ACCESS.get(&Some((format, access)))?.iter().copied().min_by_key(|op| op.info().dst.is_some() != returns)
    }
}
