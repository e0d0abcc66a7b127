//! The argument and result lists of an opcode's function, whose types say how its operands are read and written.

use crate::host::lanes::{Lane, LaneShape};

/// A tuple of up to four arguments. The places that it lacks have type `()`.
pub(super) trait Arguments: Sized {
    type A: Lane;
    type B: Lane;
    type C: Lane;
    type D: Lane;
    const SHAPES: [LaneShape; 4] = [Self::A::SHAPE, Self::B::SHAPE, Self::C::SHAPE, Self::D::SHAPE];

    fn gather(a: Self::A, b: Self::B, c: Self::C, d: Self::D) -> Self;

    #[inline(always)]
    fn from_raw([a, b, c, d]: [u64; 4]) -> Self {
        Self::gather(Lane::from_raw(a), Lane::from_raw(b), Lane::from_raw(c), Lane::from_raw(d))
    }
}

macro_rules! arguments {
    ($(($($name:ident: $type:ident),*) as [$a:ty, $b:ty, $c:ty, $d:ty] without [$($absent:ty),*];)*) => {$(
        impl<$($type: Lane),*> Arguments for ($($type,)*) {
            type A = $a;
            type B = $b;
            type C = $c;
            type D = $d;

            #[inline(always)]
            fn gather($($name: $type,)* $(_: $absent),*) -> Self {
                ($($name,)*)
            }
        }
    )*};
}

arguments! {
    (a: A) as [A, (), (), ()] without [(), (), ()];
    (a: A, b: B) as [A, B, (), ()] without [(), ()];
    (a: A, b: B, c: C) as [A, B, C, ()] without [()];
    (a: A, b: B, c: C, d: D) as [A, B, C, D] without [];
}

/// A value, or a value and a flag. The flag is SCC for a scalar operation, and a lane's bit of `sdst` for a vector one.
pub(super) trait Results {
    type Value: Lane;
    const HAS_FLAG: bool;

    fn parts(self) -> (Self::Value, bool);
}

impl<T: Lane> Results for T {
    type Value = T;
    const HAS_FLAG: bool = false;

    #[inline(always)]
    fn parts(self) -> (T, bool) {
        (self, false)
    }
}

impl<T: Lane> Results for (T, bool) {
    type Value = T;
    const HAS_FLAG: bool = true;

    #[inline(always)]
    fn parts(self) -> (T, bool) {
        self
    }
}
