//! The LDS instruction that a user names.

use gcnsim_isa::{Diagnostic, Format, Op, Processor, Result, Traits};

pub fn lds_op(processor: Processor, mnemonic: &str) -> Result<Op> {
    let is_lds = |op: &Op| op.info().format() == Format::Ds && !op.info().is(Traits::GDS_ONLY);
    let lower = mnemonic.to_ascii_lowercase();
    match Op::ever_called(&lower).first() {
        Some(op) if !is_lds(op) => Err(Diagnostic::new(format!("`{mnemonic}` is not an LDS instruction"))),
        Some(_) => Op::from_mnemonic(processor, &lower)
            .ok_or_else(|| Diagnostic::new(format!("{processor} has no `{mnemonic}`"))),
        None => {
            let known = Op::all().filter(is_lds).filter(|op| op.exists_on(processor));
            let error = Diagnostic::new(format!("unknown LDS instruction `{mnemonic}`"));
            // Later manuals say load and store.
            let likely = lower.replace("load", "read").replace("store", "write").replace("_2addr", "2");
            Err(error.suggest(&likely, known.map(|op| op.mnemonic(processor))))
        }
    }
}
