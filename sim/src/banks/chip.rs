//! The chips that the bank model knows: every processor, and the later relatives on which much of it was measured.

use gcnsim_isa::{Diagnostic, Features, Format, Op, Processor, Result, Traits};

use super::{Banks, Kind, Shape};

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
        let mut relatives = Processor::all()
            .flat_map(|processor| processor.lds_relatives.iter().map(move |&name| Chip { name, processor }));
        match relatives.find(|relative| relative.name.eq_ignore_ascii_case(name)) {
            Some(relative) => Ok(relative),
            None => Processor::from_name(name).map(Chip::from),
        }
    }

    pub fn banks(self) -> Banks {
        if self.processor.lds.banks == 16 { Banks::Sixteen } else { Banks::ThirtyTwo }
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
        if is_plain && self.processor.has(Features::UNALIGNED_DS_ACCESS) { 1 } else { shape.alignment() }
    }
}
