//! Samplers.

use gcnsim_api::launch::image;
use gcnsim_launch::Argument;
use opencl_sys::*;

use super::answer::{create, query, require, value};
use super::contexts::Context;
use super::handle::{Kind, Object, Ref, find};
use crate::c::{Bytes, Ptr};

pub struct Sampler {
    context: Ref<Context>,
    is_normalized: cl_bool,
    addressing: cl_uint,
    filter: cl_uint,
    pub argument: Argument,
    /// As in a launch file.
    pub spelling: String,
}

impl Kind for Sampler {
    const INVALID: cl_int = CL_INVALID_SAMPLER;
}

pub extern "C" fn clCreateSampler(
    context: usize,
    is_normalized: cl_bool,
    addressing: cl_uint,
    filter: cl_uint,
    error: Ptr<cl_int>,
) -> usize {
    create(error, || {
        let context = find(context)?;
        let word = |words: &[&'static str], index: cl_uint| words.get(index as usize).copied().ok_or(CL_INVALID_VALUE);
        let wraps = ["none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat"];
        let mut wrap = word(&wraps, addressing.wrapping_sub(CL_ADDRESS_NONE))?;
        require(is_normalized <= CL_TRUE, CL_INVALID_VALUE)?;
        // It may be made, and what it reads is undefined.
        if is_normalized == CL_FALSE && wrap.ends_with("repeat") {
            wrap = "none";
        }
        let filtering = word(&["nearest", "linear"], filter.wrapping_sub(CL_FILTER_NEAREST))?;
        let options = format!("{wrap},{filtering},{}", word(&["unnormalized", "normalized"], is_normalized)?);
        let argument = image::sampler(&options).map_err(|_| CL_INVALID_VALUE)?;
        Ok(Object::new(Sampler {
            context,
            is_normalized,
            addressing,
            filter,
            argument,
            spelling: format!("sampler:{options}"),
        })
        .hand_out())
    })
}

pub extern "C" fn clGetSamplerInfo(handle: usize, name: cl_uint, room: usize, out: Bytes, size: Ptr<usize>) -> cl_int {
    query(room, out, size, || {
        let sampler = find::<Sampler>(handle)?;
        Ok(match name {
            CL_SAMPLER_REFERENCE_COUNT => value(&sampler.references()),
            CL_SAMPLER_CONTEXT => value(&sampler.context.handle),
            CL_SAMPLER_NORMALIZED_COORDS => value(&sampler.is_normalized),
            CL_SAMPLER_ADDRESSING_MODE => value(&sampler.addressing),
            CL_SAMPLER_FILTER_MODE => value(&sampler.filter),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}
