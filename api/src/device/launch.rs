//! What a device is asked to run.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use gcnsim_launch::Argument;
use zerocopy::IntoBytes;

use super::buffer::{Allocation, Buffer, Scalar, element_of};
use crate::error::Error;
use crate::launch::image::{self, ImageSpec};
use crate::launch::spec::Spec;
use crate::launch::{DispatchRequest, Written};

/// Names a program that a [`Device`](crate::Device) has loaded. It has global variables of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Module(u64);

impl Module {
    /// No other in this process is equal, on any device.
    pub(super) fn unique() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Module(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    /// As [`Launch::new`], for a kernel of this module.
    pub fn launch(self, kernel: &str, global: &[u32], local: &[u32]) -> Launch {
        Launch { module: Some(self), ..Launch::new(kernel, global, local) }
    }
}

/// A kernel, a grid and the arguments, in order.
///
/// Where the program records a parameter's type, the argument must suit it, so an `i32` is refused for a `float`. The
/// sign is free, `u16` stands for a half, and `u8` for anything.
#[derive(Clone, Debug)]
#[must_use]
pub struct Launch {
    pub(super) module: Option<Module>,
    pub(super) dispatch: DispatchRequest,
    pub(super) max_steps: Option<u64>,
    /// The buffer of each pointer among the arguments, and the index that it points to.
    pub(super) pointers: Vec<(Arc<Allocation>, usize)>,
}

impl Launch {
    /// A kernel of the program that [`Device::new`](crate::Device::new) was given. `global` is the grid in work-items
    /// and `local` the workgroup size, each in one to three dimensions.
    pub fn new(kernel: &str, global: &[u32], local: &[u32]) -> Self {
        let dispatch = DispatchRequest {
            kernel: Some(kernel.into()),
            global: Some(global.into()),
            local: Some(local.into()),
            ..DispatchRequest::default()
        };
        Launch { module: None, dispatch, max_steps: None, pointers: Vec::new() }
    }

    /// Adds a pointer to a buffer.
    pub fn buffer<T>(self, buffer: &Buffer<T>) -> Self {
        self.buffer_at(buffer, 0)
    }

    /// Adds a pointer to an element of a buffer, or to its end. The kernel may still reach all of the buffer.
    pub fn buffer_at<T>(mut self, buffer: &Buffer<T>, index: usize) -> Self {
        self.pointers.push((buffer.allocation.clone(), index));
        // The device refuses an index past the end before it uses this.
        let offset = (index.min(buffer.len()) * size_of::<T>()) as u64;
        let pointer = match offset {
            0 => Argument::Buffer(buffer.allocation.id),
            _ => Argument::Address(buffer.address() + offset),
        };
        self.argument(Spec::Plain(pointer))
    }

    /// Adds an image whose texels are a buffer. `kind` is spelt as in a launch file: `image2d(64x32,rgba,float)`.
    pub fn image<T>(mut self, kind: &str, texels: &Buffer<T>) -> Result<Self, Error> {
        self.pointers.push((texels.allocation.clone(), 0));
        let texels = Spec::Plain(Argument::Buffer(texels.allocation.id));
        Ok(self.argument(Spec::Image(ImageSpec::parse(kind)?, texels.into())))
    }

    /// Adds a sampler, with options as in a launch file: `repeat,linear,normalized`.
    pub fn sampler(self, options: &str) -> Result<Self, Error> {
        Ok(self.argument(Spec::Plain(image::sampler(options)?)))
    }

    /// Adds a null pointer.
    pub fn null(self) -> Self {
        self.argument(Spec::Plain(Argument::Null))
    }

    /// Adds a scalar.
    pub fn value<T: Scalar>(self, value: T) -> Self {
        self.values(&[value])
    }

    /// Adds a vector or a struct, by value.
    pub fn values<T: Scalar>(self, values: &[T]) -> Self {
        self.argument(Spec::Value { element: element_of::<T>(), bytes: values.as_bytes().into(), align: None })
    }

    /// As [`values`](Self::values), for a code object that does not describe its arguments. `align` is in bytes.
    pub fn aligned_values<T: Scalar>(self, values: &[T], align: u32) -> Self {
        self.argument(Spec::Value { element: element_of::<T>(), bytes: values.as_bytes().into(), align: Some(align) })
    }

    /// Adds a pointer to this many bytes of LDS.
    pub fn local_memory(self, bytes: u32) -> Self {
        self.argument(Spec::Plain(Argument::Local(bytes)))
    }

    /// Sets the size of `extern __shared__` memory.
    pub fn dynamic_lds(mut self, bytes: u32) -> Self {
        self.dispatch.dynamic_lds = Some(bytes);
        self
    }

    /// Sets the global id of the first work-item, in up to as many dimensions as the grid has.
    pub fn global_offset(mut self, offset: &[u64]) -> Self {
        self.dispatch.offset = Some(offset.into());
        self
    }

    /// Sets how many instructions one wavefront may execute: 100 million by default, and 0 for no limit.
    pub fn max_steps(self, steps: u64) -> Self {
        Launch { max_steps: Some(steps), ..self }
    }

    fn argument(mut self, value: Spec) -> Self {
        self.dispatch.args.push(Written { text: String::new(), value });
        self
    }
}
