//! Arguments as the package describes them. It is unsafe code because Python lends an array as a bare address.

#![allow(unsafe_code)]

use std::ptr::NonNull;

use gcnsim_api::error::{Error, Result};
use gcnsim_api::launch::data::Format;
use gcnsim_api::launch::element::Element;
use gcnsim_api::launch::image::{self, ImageSpec};
use gcnsim_api::launch::spec::Spec;
use gcnsim_api::launch::{Memory, Written};
use gcnsim_launch::{Argument, Buffer, BufferId, HostMemory};
use pyo3::prelude::*;

/// Host memory that becomes one buffer.
#[derive(FromPyObject)]
pub struct Region {
    name: String,
    address: usize,
    size: usize,
    is_writable: bool,
    element: Option<String>,
    shape: Vec<u64>,
}

/// A region goes by its index, which is also its buffer's.
#[derive(FromPyObject)]
pub enum Given {
    Image { region: usize, image: String },
    Pointer { region: usize, offset: u64 },
    Value { data: Vec<u8> },
    Local { nbytes: u32 },
    Sampler { options: String },
}

impl Region {
    pub fn lend_to(&self, memory: &mut Memory) -> Result<()> {
        let unusable = || Error::new(format!("{}: its address is null or misaligned", self.name));
        let start = NonNull::new(std::ptr::with_exposed_provenance_mut(self.address)).ok_or_else(unusable)?;
        // SAFETY: the package keeps the array alive until the launch returns, by when its buffer is gone. The bytes up to
        // a multiple of 8 share a word with it. It merges regions that overlap, unless all but one are read-only.
        let lent = unsafe { HostMemory::new(NonNull::slice_from_raw_parts(start, self.size)) }.ok_or_else(unusable)?;
        let buffer = Buffer::mapping(&self.name, if self.is_writable { lent } else { lent.read_only() })?;
        let element = self.element.as_deref().map(str::parse).transpose()?;
        let format =
            Format { element: element.unwrap_or(Element::U8), shape: self.shape.clone(), is_typed: element.is_some() };
        memory.push(buffer, format).map(drop)
    }
}

pub fn spec(given: &Option<Given>) -> Result<Written<Spec>> {
    let buffer = |region: &usize| Spec::Plain(Argument::Buffer(BufferId(*region)));
    let value = match given {
        None => Spec::Plain(Argument::Null),
        Some(Given::Image { region, image }) => Spec::Image(ImageSpec::parse(image)?, buffer(region).into()),
        Some(Given::Pointer { region, offset: 0 }) => buffer(region),
        Some(Given::Pointer { region, offset }) => Spec::Plain(Argument::Address(BufferId(*region).address() + offset)),
        Some(Given::Value { data }) => Spec::Plain(Argument::Value { bytes: data.clone(), align: None }),
        Some(Given::Local { nbytes }) => Spec::Plain(Argument::Local(*nbytes)),
        Some(Given::Sampler { options }) => Spec::Plain(image::sampler(options)?),
    };
    Ok(Written { text: String::new(), value })
}
