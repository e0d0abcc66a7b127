//! The chips that the bank model knows: every processor, and the later relatives on which much of it was measured.

use gcnsim_isa::{Diagnostic, Format, Generation, Op, Processor, Result, Traits};

use super::{Banks, Kind, Shape};

const RELATIVES: [&str; 3] = ["gfx908", "gfx90a", "gfx942"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chip {
    pub name: &'static str,
    /// For a relative, the processor whose LDS it has.
    pub processor: Processor,
}

impl From<Processor> for Chip {
    fn from(processor: Processor) -> Self {
        Chip { name: processor.name, processor }
    }
}

impl Chip {
    pub fn from_name(name: &str) -> Result<Chip> {
        match RELATIVES.into_iter().find(|relative| relative.eq_ignore_ascii_case(name)) {
            Some(name) => Ok(Chip { name, processor: Processor::GFX906 }),
            None => Processor::from_name(name).map(Chip::from),
        }
    }

    pub fn banks(self) -> Banks {
        // LLVM gives gfx702 16 banks, but it is the same die as gfx701, and AMD's guide gives it 32.
        if self.processor.lds_banks == 16 && self.name != "gfx702" { Banks::Sixteen } else { Banks::ThirtyTwo }
    }

    /// The LDS instruction with this mnemonic, if the chip has it.
    pub fn op(self, mnemonic: &str) -> Result<Op> {
        let is_lds = |op: &Op| op.info().format() == Format::Ds && !op.info().is(Traits::GDS_ONLY);
        let lower = mnemonic.to_ascii_lowercase();
        match Op::ever_called(&lower).first() {
            Some(op) if !is_lds(op) => Err(Diagnostic::new(format!("`{mnemonic}` is not an LDS instruction"))),
            Some(_) => Op::from_mnemonic(self.processor, &lower)
                .ok_or_else(|| Diagnostic::new(format!("{} has no `{mnemonic}`", self.name))),
            None => {
                let known = Op::all().filter(is_lds).filter(|op| op.exists_on(self.processor));
                let error = Diagnostic::new(format!("unknown LDS instruction `{mnemonic}`"));
                // Later manuals say load and store.
                let likely = lower.replace("load", "read").replace("store", "write").replace("_2addr", "2");
                Err(error.suggest(&likely, known.map(|op| op.mnemonic(self.processor))))
            }
        }
    }

    /// The multiple to which the chip rounds an address down. gfx9 makes plain reads and writes where they point.
    pub fn forced_alignment(self, shape: Shape) -> u32 {
        let is_plain = shape.kind != Kind::Atomic && shape.parts == 1;
        if is_plain && self.processor.generation >= Generation::Gfx9 { 1 } else { shape.alignment() }
    }
}
