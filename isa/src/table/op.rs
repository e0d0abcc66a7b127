//! [`Op`] names a row of the opcode table. This module finds rows by mnemonic, by number and by what they do.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::rows::{self, Access, Compare, Format, Opcode, Revision, Row};
use crate::processor::Processor;

include!(concat!(env!("OUT_DIR"), "/op.rs"));

static ROWS: LazyLock<Vec<Row>> = LazyLock::new(rows::all);

/// The few operations that share a key; which is meant depends on the processor.
type Index<Key> = LazyLock<FxHashMap<Key, SmallVec<[Op; 4]>>>;

fn index<Key: std::hash::Hash + Eq, Keys: IntoIterator<Item = Key>>(
    keys: fn(&'static Row) -> Keys,
) -> FxHashMap<Key, SmallVec<[Op; 4]>> {
    let mut index: FxHashMap<Key, SmallVec<[Op; 4]>> = FxHashMap::default();
    for op in Op::all() {
        for key in keys(op.info()) {
            let ops = index.entry(key).or_default();
            if ops.last() != Some(&op) {
                ops.push(op);
            }
        }
    }
    index
}

static BY_MNEMONIC: Index<&str> = LazyLock::new(|| {
    index(|row| {
        let revised = row.revision.as_ref().map(|revision| revision.name.as_str());
        row.older_names.into_iter().flatten().chain([row.name.as_str()]).chain(revised)
    })
});
static BY_OPCODE: Index<Opcode> = LazyLock::new(|| {
    index(|row| row.opcodes.into_iter().flatten().chain(row.revision.as_ref().map(|revision| revision.opcode)))
});
static BY_ACCESS: Index<(Format, Access)> = LazyLock::new(|| index(|row| Some((row.format(), row.access?))));
static BY_COMPARE: Index<(Format, Compare)> = LazyLock::new(|| index(|row| Some((row.format(), row.compare?))));

impl Op {
    pub fn all() -> impl Iterator<Item = Op> + Clone {
        ALL.iter().copied()
    }

    #[inline]
    pub fn info(self) -> &'static Row {
        &ROWS[self as usize]
    }

    /// Its mnemonic on the first gfx9 processor that has it, or else its newest. What a user reads should have [`Op::mnemonic`].
    pub fn name(self) -> &'static str {
        &self.info().name
    }

    pub fn mnemonic(self, cpu: Processor) -> &'static str {
        match self.revision(cpu) {
            Some(revision) => &revision.name,
            None => self.info().older_names[cpu.generation as usize].unwrap_or(self.name()),
        }
    }

    fn revision(self, cpu: Processor) -> Option<&'static Revision> {
        self.info().revision.as_ref().filter(|revision| cpu.has(revision.with))
    }

    /// Its shortest format and its number there, if the processor has it.
    pub fn opcode(self, cpu: Processor) -> Option<Opcode> {
        let row = self.info();
        if !cpu.has(row.needs) || cpu.features.intersects(row.dropped_by) {
            return None;
        }
        self.revision(cpu).map_or(row.opcode(cpu.generation), |revision| Some(revision.opcode))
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
        BY_COMPARE.get(&(format, compare))?.first().copied()
    }

    /// The first operation of a format that makes this access. `returns` tells apart the two forms of a DS atomic.
    pub fn from_access(format: Format, access: Access, returns: bool) -> Option<Op> {
        BY_ACCESS.get(&(format, access))?.iter().copied().min_by_key(|op| op.info().dst.is_some() != returns)
    }
}
