//! What each instruction means.
use crate::micro::*;
use crate::{Decoded, SimdLevel, Wave};
use gcnsim_isa::Processor;
#[derive(Clone, Copy, Debug)]
pub(crate) struct Adaptation;
impl Adaptation {
    pub const NONE: Adaptation = Adaptation;
}
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct GlobalShare;
pub(crate) fn alters_operands(_: &Wave) -> bool {
    false
}
pub(crate) fn execute_altered(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
    (op.handler)(wave, op, context)
}
pub(crate) fn translate(processor: Processor, _: SimdLevel, decoded: Decoded) -> MicroOp {
    MicroOp {
        handler: |_, _, context| context.stop(crate::fault::Stop::Unsupported("it is not implemented".into())),
        ..MicroOp::new(processor, decoded)
    }
}
