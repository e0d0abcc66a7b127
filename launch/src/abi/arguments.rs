//! Checks a launch's arguments against the kernel's parameters, and turns them into bytes.

use std::collections::BTreeSet;

use gcnsim_isa::{Diagnostic, Hint, Result};
use gcnsim_object::address_map::{SHORT_POINTER_BYTES, short_pointer};
use gcnsim_object::{CodeObject, EntryKind, HiddenBlock, Kernel, Os, Parameter, ParameterKind, Place, explicit_end};

use super::{Driver, LaunchLds, MAX_KERNARG_BYTES, buffer_descriptor};
use crate::{Argument, Buffer, BufferId};

/// A Mesa header gives the size of all arguments, with or without these hidden ones.
const MESA_HIDDEN_BYTES: u64 = 16;

pub(super) enum Value {
    /// As many bytes as the parameter has.
    Bytes(Vec<u8>),
    /// The address of these bytes, once they have a place in the driver's data.
    Descriptor(Vec<u8>),
    Lane,
}

pub(super) struct Bound {
    /// The kernel's own, or where it has no metadata, those that the arguments imply.
    pub parameters: Vec<Parameter>,
    pub values: Vec<Value>,
}

pub(super) fn bind(
    object: &CodeObject,
    kernel: &Kernel,
    arguments: &[Argument],
    buffers: &[Buffer],
    lds: &mut LaunchLds,
) -> Result<Bound> {
    let parameters = match &kernel.parameters {
        Some(parameters) => parameters.clone(),
        None => implied_parameters(object.os, kernel, arguments)?,
    };
    check_against(kernel, &parameters, arguments)?;
    let pairs = parameters.iter().zip(arguments).enumerate();
    let values = pairs.map(|(index, (parameter, argument))| value(index, parameter, argument, buffers, lds));
    Ok(Bound { values: values.collect::<Result<_>>()?, parameters })
}

/// Checks the count, kinds and sizes of the arguments, where the kernel has argument metadata.
pub fn check_arguments(kernel: &Kernel, arguments: &[Argument]) -> Result<()> {
    kernel.parameters.as_ref().map_or(Ok(()), |parameters| check_against(kernel, parameters, arguments))
}

fn check_against(kernel: &Kernel, parameters: &[Parameter], arguments: &[Argument]) -> Result<()> {
    if kernel.kind == EntryKind::Fragment && !arguments.is_empty() {
        return Err(Diagnostic::new("a fragment takes no arguments").hint(Hint::SetRegisters));
    }
    let refuse = |message: String| match kernel.signature() {
        Some(signature) => Err(Diagnostic::new(message).help(format!("the signature is {signature}"))),
        None => Err(Diagnostic::new(message)),
    };
    let name = &kernel.name;
    let wanted = parameters.len();
    let given = arguments.len();
    if wanted != given {
        let plural = if wanted == 1 { "" } else { "s" };
        return refuse(format!("`{name}` takes {wanted} argument{plural}, but the launch gives {given}"));
    }
    for (index, (parameter, argument)) in parameters.iter().zip(arguments).enumerate() {
        check_segment_size(parameter.size.into())?;
        if !suits(parameter, argument) {
            let wanted = describe_parameter(parameter);
            let given = describe_argument(argument);
            return refuse(format!(
                "argument {index} of `{name}` ({parameter}) {wanted}, but the launch gives {given}"
            ));
        }
    }
    Ok(())
}

fn suits(parameter: &Parameter, argument: &Argument) -> bool {
    let size = parameter.size as usize;
    match (&parameter.kind, argument) {
        // A vector of three takes the room of four.
        (ParameterKind::Value, Argument::Value { bytes, .. }) => {
            [bytes.len(), bytes.len().next_power_of_two()].contains(&size)
        }
        (ParameterKind::Value, Argument::Lane) => matches!(parameter.place, Place::Vgpr(_)),
        (ParameterKind::Value, Argument::Buffer(_) | Argument::Address(_) | Argument::Null) => {
            takes_descriptor(parameter)
        }
        (ParameterKind::Global, Argument::Buffer(_) | Argument::Address(_)) => matches!(size, 4 | 8),
        (ParameterKind::Value, Argument::Descriptor(descriptor)) => size == 4 * descriptor.own_dwords,
        (ParameterKind::Global, Argument::Descriptor(_)) => size == 8 && !parameter.type_name.ends_with('*'),
        (ParameterKind::Image, Argument::Descriptor(descriptor)) => descriptor.image.is_some_and(|(kind, _)| {
            let own = parameter.type_name.replace("_depth", "");
            size == 8 && (!own.starts_with("image") || own == format!("{kind}_t"))
        }),
        (ParameterKind::Sampler, Argument::Descriptor(descriptor)) => size == 8 && descriptor.image.is_none(),
        (ParameterKind::Global, Argument::Null) => true,
        (ParameterKind::Local { .. }, Argument::Local(_) | Argument::LocalCopy(..) | Argument::Null) => true,
        _ => false,
    }
}

/// The value of an argument that suits its parameter.
fn value(
    index: usize,
    parameter: &Parameter,
    argument: &Argument,
    buffers: &[Buffer],
    lds: &mut LaunchLds,
) -> Result<Value> {
    let mut bytes = match (&parameter.kind, argument) {
        (_, Argument::Lane) => return Ok(Value::Lane),
        (_, Argument::Value { bytes, .. }) => bytes.clone(),
        (ParameterKind::Value, Argument::Descriptor(descriptor)) => descriptor.bytes(),
        (_, Argument::Descriptor(descriptor)) => return Ok(Value::Descriptor(descriptor.bytes())),
        (ParameterKind::Value, Argument::Buffer(_) | Argument::Address(_)) => {
            descriptor_bytes(argument, buffers)?.into()
        }
        (_, Argument::Buffer(_) | Argument::Address(_)) if parameter.size == 4 => {
            short_address_bytes(argument, buffers)?.into()
        }
        (_, Argument::Buffer(_) | Argument::Address(_)) => address_bytes(argument, buffers)?.into(),
        (ParameterKind::Local { align }, Argument::Local(bytes) | Argument::LocalCopy(_, bytes)) => {
            let name = if parameter.name.is_empty() { format!("argument {index}") } else { parameter.name.clone() };
            lds.place_argument(name, argument, *bytes, *align).to_le_bytes().into()
        }
        // Address 0 is valid in LDS.
        (ParameterKind::Local { .. }, Argument::Null) => vec![0xff; 4],
        (_, Argument::Null | Argument::Local(_) | Argument::LocalCopy(..)) => Vec::new(),
    };
    bytes.resize(parameter.size as usize, 0);
    Ok(Value::Bytes(bytes))
}

fn takes_descriptor(parameter: &Parameter) -> bool {
    parameter.size == 16 && !matches!(parameter.place, Place::Offset(_))
}

/// Of an argument that points to global memory.
pub fn address_bytes(argument: &Argument, buffers: &[Buffer]) -> Result<[u8; 8]> {
    match argument {
        Argument::Buffer(BufferId(number)) if *number >= buffers.len() => {
            Err(Diagnostic::new(format!("the launch names buffer {number}, which does not exist")))
        }
        _ => Ok(argument.address().unwrap_or(0).to_le_bytes()),
    }
}

/// The same as a 32-bit constant pointer.
pub fn short_address_bytes(argument: &Argument, buffers: &[Buffer]) -> Result<[u8; 4]> {
    let address = u64::from_le_bytes(address_bytes(argument, buffers)?);
    let size = argument.buffer().and_then(|id| buffers.get(id.0)).map_or(0, |buffer| buffer.bytes().len() as u64);
    match short_pointer(address) {
        Some(pointer) if size <= SHORT_POINTER_BYTES => Ok(pointer.to_le_bytes()),
        _ => Err(Diagnostic::new("a 32-bit pointer reaches only the first 127 buffers, of up to 16 MiB each")),
    }
}

/// The descriptor of what lies between an argument's address and the end of its buffer.
pub fn descriptor_bytes(argument: &Argument, buffers: &[Buffer]) -> Result<[u8; 16]> {
    let address = u64::from_le_bytes(address_bytes(argument, buffers)?);
    let holder = BufferId::at(address).and_then(|(id, offset)| Some((buffers.get(id.0)?, offset)));
    let bytes = match holder {
        // A range of nothing would hide the use after free.
        Some((buffer, _)) if buffer.is_freed() => u64::MAX,
        Some((buffer, offset)) => (buffer.bytes().len() as u64).saturating_sub(offset),
        None => return Err(Diagnostic::new(format!("a descriptor needs a buffer, and {address:#x} lies in none"))),
    };
    Ok(zerocopy::transmute!(buffer_descriptor(address, bytes).map(u32::to_le_bytes)))
}

fn describe_parameter(parameter: &Parameter) -> String {
    match &parameter.kind {
        ParameterKind::Value if takes_descriptor(parameter) => "takes a buffer or a value of 16 bytes".into(),
        ParameterKind::Value => format!("takes a value of {} bytes", parameter.size),
        ParameterKind::Global if matches!(parameter.size, 4 | 8) => "takes a buffer or `null`".into(),
        ParameterKind::Global => format!("is a {}-byte pointer, which cannot reach a buffer", parameter.size),
        ParameterKind::Local { .. } => "takes `local:BYTES`".into(),
        ParameterKind::Image => "takes an image of that type, such as `image2d:file:a.png`".into(),
        ParameterKind::Sampler => "takes a sampler, such as `sampler:clamp_to_edge,linear`".into(),
        ParameterKind::Unsupported(what) => format!("is of kind `{what}`, which is not supported"),
    }
}

pub(super) fn describe_argument(argument: &Argument) -> String {
    match argument {
        Argument::Value { bytes, .. } => format!("a value of {} bytes", bytes.len()),
        Argument::Buffer(_) | Argument::Address(_) => "a buffer".into(),
        Argument::Local(bytes) | Argument::LocalCopy(_, bytes) => format!("`local:{bytes}`"),
        Argument::Descriptor(descriptor) => {
            descriptor.image.map_or("a sampler".into(), |(kind, _)| format!("an {kind}"))
        }
        Argument::Null => "`null`".into(),
        Argument::Lane => "`lane`".into(),
    }
}

/// Lays out the arguments of an entry point that has no metadata. A shader gets `lane` in its next VGPR, and
/// anything else in its next SGPRs.
fn implied_parameters(os: Os, kernel: &Kernel, arguments: &[Argument]) -> Result<Vec<Parameter>> {
    // Alignment counts from the first argument, wherever that lies.
    let first = u64::from(os.first_argument_offset());
    let mut offset = 0u64;
    let (mut sgpr, mut vgpr): (u16, u16) = (if kernel.leading_sgprs.is_some() { 2 } else { 0 }, 0);
    let mut parameters = Vec::new();
    for argument in arguments {
        let (kind, size, align) = match argument {
            Argument::Value { bytes, align } => (ParameterKind::Value, bytes.len() as u64, *align),
            Argument::Buffer(_) | Argument::Address(_) | Argument::Null => (ParameterKind::Global, 8, None),
            Argument::Descriptor(it) if kernel.kind == EntryKind::Shader => {
                (ParameterKind::Value, 4 * it.own_dwords as u64, None)
            }
            Argument::Descriptor(_) => (ParameterKind::Global, 8, None),
            Argument::Local(_) | Argument::LocalCopy(..) => (ParameterKind::Local { align: 1 }, 4, None),
            Argument::Lane => (ParameterKind::Value, 4, None),
        };
        if let Some(align) = align.filter(|align| !align.is_power_of_two()) {
            return Err(Diagnostic::new(format!("alignment {align} is not a power of two")));
        }
        let (align, room) =
            align.map_or((size.next_power_of_two(), size.next_power_of_two()), |align| (align.into(), size));
        let start = offset.next_multiple_of(align);
        offset = start + room;
        check_segment_size(offset)?;
        let next = |counter: &mut u16| std::mem::replace(counter, counter.saturating_add(size.div_ceil(4) as u16));
        let (place, size) = match (kernel.kind, argument) {
            (EntryKind::Shader, Argument::Lane) => (Place::Vgpr(next(&mut vgpr)), size),
            (EntryKind::Shader, _) => (Place::Sgpr(next(&mut sgpr)), size),
            _ => (Place::Offset((first + start) as u32), room),
        };
        parameters.push(Parameter { name: String::new(), type_name: String::new(), kind, size: size as u32, place });
    }
    Ok(parameters)
}

/// Where a kernel does not describe its arguments, a value of several elements may be a vector, an array or a struct,
/// which align differently. That is refused if it would move any argument, the hidden ones included. `element_bytes`
/// has the size of each value's elements, where it is known.
pub fn check_layout_is_certain(
    os: Os,
    kernel: &Kernel,
    arguments: &[Argument],
    element_bytes: &[Option<u32>],
) -> Result<()> {
    if kernel.parameters.is_some() || kernel.kind != EntryKind::Kernel {
        return Ok(());
    }
    if os == Os::Mesa && size_settles_layout(kernel, arguments, element_bytes)? {
        return Ok(());
    }
    let starts = |arguments: &[Argument]| -> Result<Vec<Place>> {
        let parameters = implied_parameters(os, kernel, arguments)?;
        let hidden_align = if os == Os::Hsa { 8 } else { 4 };
        let hidden = Place::Offset(explicit_end(os, &parameters).next_multiple_of(hidden_align) as u32);
        Ok(parameters.iter().map(|parameter| parameter.place).chain([hidden]).collect())
    };
    let as_vectors = starts(arguments)?;
    let mut as_arrays = arguments.to_vec();
    for (index, &element) in element_bytes.iter().enumerate() {
        let Some(Argument::Value { bytes, align: align @ None }) = as_arrays.get_mut(index) else { continue };
        let least = element.unwrap_or(1);
        let most = bytes.len().next_power_of_two();
        *align = Some(least);
        if starts(&as_arrays)? != as_vectors {
            let name = &kernel.name;
            let message = format!(
                "the code object does not describe the arguments of `{name}`, and their layout depends on the \
                 alignment of argument {index}: {least} as an array, {most} as a vector"
            );
            return Err(Diagnostic::new(message).hint(Hint::GiveAlignment));
        }
    }
    check_none_is_missing(os, kernel, &implied_parameters(os, kernel, arguments)?)
}

/// Whether a Mesa header's size fits the implied layout, and none in which an argument lies elsewhere.
fn size_settles_layout(kernel: &Kernel, arguments: &[Argument], element_bytes: &[Option<u32>]) -> Result<bool> {
    let declared = u64::from(kernel.descriptor.kernarg_bytes);
    let fits = |end: u64| [0, MESA_HIDDEN_BYTES].map(|hidden| end.next_multiple_of(4) + hidden).contains(&declared);
    let mut implied_end = 0;
    // Where the arguments so far may end, and whether any of them has then moved.
    let mut ends = BTreeSet::from([(0u64, false)]);
    let parameters = implied_parameters(Os::Mesa, kernel, arguments)?;
    for (index, (argument, parameter)) in arguments.iter().zip(parameters).enumerate() {
        let room = u64::from(parameter.size);
        let (size, least, most) = match *argument {
            Argument::Value { align: Some(align), .. } => (room, align.into(), align.into()),
            Argument::Value { ref bytes, .. } => {
                (bytes.len() as u64, element_bytes.get(index).copied().flatten().unwrap_or(1).into(), room)
            }
            _ => (room, room, room),
        };
        let implied_start = u64::next_multiple_of(implied_end, most);
        implied_end = implied_start + room;
        let aligns = std::iter::successors(Some(least), |align| Some(2 * align)).take_while(|&align| align < most);
        let shapes: Vec<(u64, u64)> = aligns.map(|align| (align, size)).chain([(most, room)]).collect();
        let place = |&(end, has_moved): &(u64, bool), &(align, size): &(u64, u64)| {
            let start = end.next_multiple_of(align);
            (start + size, has_moved || start != implied_start)
        };
        ends = ends.iter().flat_map(|end| shapes.iter().map(move |shape| place(end, shape))).collect();
    }
    let is_rival = |&(end, has_moved): &(u64, bool)| {
        fits(end) && (has_moved || end.next_multiple_of(4) != implied_end.next_multiple_of(4))
    };
    Ok(fits(implied_end) && !ends.iter().any(is_rival))
}

/// A missing argument would read as zero.
fn check_none_is_missing(os: Os, kernel: &Kernel, parameters: &[Parameter]) -> Result<()> {
    let given = explicit_end(os, parameters).next_multiple_of(4);
    let declared = u64::from(kernel.descriptor.kernarg_bytes);
    if os == Os::Mesa && declared > given && declared != given + MESA_HIDDEN_BYTES {
        let name = &kernel.name;
        return Err(Diagnostic::new(format!(
            "the arguments take {given} bytes, which does not fit the {declared}-byte argument segment of `{name}`, \
             with or without {MESA_HIDDEN_BYTES} bytes of hidden ones"
        )));
    }
    Ok(())
}

fn check_segment_size(bytes: u64) -> Result<()> {
    if bytes > MAX_KERNARG_BYTES.into() {
        return Err(Diagnostic::new(format!("an argument segment of {bytes} bytes exceeds limit {MAX_KERNARG_BYTES}")));
    }
    Ok(())
}

/// The argument segment of a kernel whose parameters are known.
pub(super) fn segment(object: &CodeObject, kernel: &Kernel, driver: &Driver, values: &[Value]) -> Result<Vec<u8>> {
    let parameters = kernel.parameters.as_deref().unwrap_or_default();
    let end = explicit_end(object.os, parameters);
    let declared = u64::from(kernel.descriptor.kernarg_bytes);
    check_segment_size(end.max(declared))?;
    if declared != 0 && end > declared {
        let name = &kernel.name;
        return Err(Diagnostic::new(format!(
            "the arguments take {end} bytes, which overflows the {declared}-byte argument segment of `{name}`"
        )));
    }
    let block = HiddenBlock::of(object.os, object.version);
    let with_hidden = end.next_multiple_of(block.align.into()) + u64::from(block.bytes);
    let mut segment = vec![0; with_hidden.max(declared) as usize];
    driver.write_hidden(&kernel.hidden.clone().unwrap_or_else(|| block.slots_after(end as u32)), &mut segment);
    if object.os == Os::Bare {
        let prefix = driver.bare_prefix();
        segment[..prefix.len()].copy_from_slice(&prefix);
    }
    for (parameter, value) in parameters.iter().zip(values) {
        if let (Place::Offset(offset), Value::Bytes(bytes)) = (parameter.place, value) {
            segment[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        }
    }
    Ok(segment)
}
