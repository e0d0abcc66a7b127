//! Handlers that are worth compiling for each of the host's vector units.

use std::marker::PhantomData;

use super::micro_op::{Context, Flow, Handler, MicroOp};
use crate::host::simd::{Multiversioned, Simd, SimdLevel};
use crate::state::wave::Wave;

/// `run` must be `#[inline(always)]`: see [`Multiversioned`].
pub(crate) trait Routine {
    fn run<S: Simd>(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow;
}

struct AsHandler<R>(PhantomData<R>);

impl<R: Routine> Multiversioned for AsHandler<R> {
    type State = Wave;
    type Input = MicroOp;
    type Context<'a> = Context<'a>;
    type Output = Flow;

    #[inline(always)]
    fn run<S: Simd>(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
        R::run::<S>(wave, op, context)
    }
}

impl SimdLevel {
    pub(crate) fn handler<R: Routine>(self) -> Handler {
        self.entry_point::<AsHandler<R>>()
    }
}
