//! Contexts. All of them share the one device.

use opencl_sys::*;

use super::answer::{Result, create, query, require, value};
use super::handle::{Kind, Object, find};
use super::platform::{DEVICE, PLATFORM, check_device_type, check_devices};
use crate::c::{Bytes, Ptr};

pub struct Context {
    /// With the zero that ends them, if any were given.
    properties: Vec<usize>,
}

impl Kind for Context {
    const INVALID: cl_int = CL_INVALID_CONTEXT;
}

/// The keys and values of a list that ends with a zero.
pub fn pairs(list: Ptr<usize>) -> Vec<[usize; 2]> {
    let pair = |index: usize| Some([list.at(2 * index).get().filter(|&key| key != 0)?, list.at(2 * index + 1).get()?]);
    (0..).map_while(pair).collect()
}

fn new(list: Ptr<usize>, callback: usize, data: usize, devices: Result) -> Result<usize> {
    let properties = pairs(list);
    for (index, &[key, setting]) in properties.iter().enumerate() {
        require(properties[..index].iter().all(|earlier| earlier[0] != key), CL_INVALID_PROPERTY)?;
        match key {
            _ if key == CL_CONTEXT_PLATFORM as usize => require(setting == *PLATFORM, CL_INVALID_PLATFORM)?,
            _ => require(key == CL_CONTEXT_INTEROP_USER_SYNC as usize && setting <= 1, CL_INVALID_PROPERTY)?,
        }
    }
    require(callback != 0 || data == 0, CL_INVALID_VALUE).and(devices)?;
    let properties = properties.into_iter().flatten().chain((!list.is_null()).then_some(0)).collect();
    Ok(Object::new(Context { properties }).hand_out())
}

pub extern "C" fn clCreateContext(
    properties: Ptr<usize>,
    count: cl_uint,
    devices: Ptr<usize>,
    callback: usize,
    data: usize,
    error: Ptr<cl_int>,
) -> usize {
    create(error, || {
        new(properties, callback, data, require(count > 0, CL_INVALID_VALUE).and(check_devices(count, devices)))
    })
}

pub extern "C" fn clCreateContextFromType(
    properties: Ptr<usize>,
    kinds: u64,
    callback: usize,
    data: usize,
    error: Ptr<cl_int>,
) -> usize {
    create(error, || new(properties, callback, data, check_device_type(kinds)))
}

pub extern "C" fn clGetContextInfo(handle: usize, name: cl_uint, room: usize, out: Bytes, size: Ptr<usize>) -> cl_int {
    query(room, out, size, || {
        let context = find::<Context>(handle)?;
        Ok(match name {
            CL_CONTEXT_REFERENCE_COUNT => value(&context.references()),
            CL_CONTEXT_NUM_DEVICES => value(&1u32),
            CL_CONTEXT_DEVICES => value(&*DEVICE),
            CL_CONTEXT_PROPERTIES => value(&context.properties[..]),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}
