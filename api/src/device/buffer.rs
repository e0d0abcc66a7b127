//! A handle on global memory, and the types that it can hold.

use std::marker::PhantomData;
use std::sync::Arc;

use gcnsim_launch::BufferId;

use crate::launch::element::{Class, Element};

/// An integer of 8 to 64 bits, `f32` or `f64`. Pass halves as `u16` and structs as `u8`.
pub trait Scalar: sealed::Scalar {}

mod sealed {
    use zerocopy::{FromBytes, Immutable, IntoBytes};

    pub trait Scalar: Copy + FromBytes + IntoBytes + Immutable {
        const CLASS: super::Class;
    }
}

macro_rules! scalars {
    ($class:ident: $($type:ident),*) => {$(
        impl Scalar for $type {}

        impl sealed::Scalar for $type {
            const CLASS: Class = Class::$class;
        }
    )*};
}

scalars!(Signed: i8, i16, i32, i64);
scalars!(Unsigned: u8, u16, u32, u64);
scalars!(Float: f32, f64);

pub(super) fn element_of<T: Scalar>() -> Element {
    Element { class: T::CLASS, bytes: size_of::<T>() }
}

/// Names a buffer in the global memory of the [`Device`](crate::Device) that made it. Dropping it frees nothing.
#[derive(Clone, Debug)]
pub struct Buffer<T> {
    pub(super) allocation: Arc<Allocation>,
    element: PhantomData<T>,
}

/// A slot is used again after a free, so an allocation is known by the identity of its `Arc`.
#[derive(Debug)]
pub(super) struct Allocation {
    pub name: String,
    pub id: BufferId,
    /// In elements.
    pub len: usize,
}

impl<T> Buffer<T> {
    pub(super) fn new(allocation: Arc<Allocation>) -> Self {
        Buffer { allocation, element: PhantomData }
    }

    /// How many elements it has.
    pub fn len(&self) -> usize {
        self.allocation.len
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Where kernels see its first element. Store it in another buffer to link the two.
    pub fn address(&self) -> u64 {
        self.allocation.id.address()
    }
}
