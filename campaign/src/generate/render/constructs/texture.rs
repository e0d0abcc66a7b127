//! Reads through descriptors that the program makes itself: fat pointers, typed buffers and images.

use gcnsim_isa::{Dimension, Features as Hardware};
use gcnsim_texture::{ElementFormat, Filter, Image, Number, Sampler, Selects, Wrap};

use crate::generate::recipe::Statement;
use crate::generate::render::body::Body;
use crate::generate::types::{I1, I32, I64, Type, Value};

const BYTES: u32 = 4096;

/// The address of a buffer that nothing writes.
fn texels(body: &mut Body) -> Option<Value> {
    body.is_entry().then(|| {
        body.varying = true;
        let pointer = body.buffer(Type::pointer(1), "texels", || format!("u32[{}]=random", BYTES / 4));
        body.cast("ptrtoint", &pointer, I64)
    })
}

/// Constant words, whose first two also hold `base`.
fn descriptor(body: &mut Body, words: &[u32], base: &Value) -> Value {
    let ty = I32.times(words.len() as u32);
    let mut given = words.iter();
    let mut vector = ty.constant_by_lane(|| given.next().copied().unwrap_or(0).into());
    let high = body.with_constant("lshr", base, 32);
    for (index, half) in [base, &high].into_iter().enumerate() {
        let half = body.resize(half, I32);
        let word = body.with_constant("or", &half, words[index]);
        vector = body.emit(ty, format_args!("insertelement {vector}, {word}, i32 {index}"));
    }
    vector
}

fn format(body: &mut Body) -> Option<ElementFormat> {
    let components: &[u32] = body.rng.pick(&[&[8; 4][..], &[16; 2], &[16; 4], &[8], &[11, 11, 10], &[32], &[32; 4]]);
    let numbers = [Number::Uint, Number::Sint, Number::Unorm, Number::Snorm];
    let number = body.rng.pick(&numbers[..if components[0] == 32 { 2 } else { 4 }]);
    let selects = Selects(body.rng.pick(&[[4, 5, 6, 7], [6, 5, 4, 1], [4, 0, 4, 7]]));
    ElementFormat::with_components(components, number, selects)
}

/// A vector of floats, as the integers that have its bits.
fn channels(body: &mut Body, count: u32, name: &str, operands: &[&Value]) -> Value {
    let ty = Type::float(32).times(count);
    let types: Vec<String> = operands.iter().map(ToString::to_string).collect();
    let loaded = body.emit(ty, format_args!("call {ty} @llvm.amdgcn.{name}({})", types.join(", ")));
    body.cast("bitcast", &loaded, I32.times(count))
}

pub(super) fn fat_pointer(body: &mut Body, statement: &Statement) -> Option<Value> {
    const FAT: &str = "ptr addrspace(7)";
    let address = texels(body)?;
    let base = body.cast("inttoptr", &address, Type::pointer(1));
    let [first, second] = [BYTES, 16 * body.rng.below(BYTES / 16)].map(|size| {
        body.assign(format_args!(
            "call {FAT} @llvm.amdgcn.make.buffer.rsrc.p7.p1({base}, i16 0, i64 {size}, i32 159744)"
        ))
    });
    let [index, choice] = body.operands(statement, I32);
    let choice = body.truth(&choice);
    let chosen = body.assign(format_args!("select {choice}, {FAT} {first}, {FAT} {second}"));
    let ty = body.rng.pick(&[I32, I64, I32.times(4)]);
    let index = body.bounded(&index, 2 * BYTES / ty.bytes());
    let element = body.assign(format_args!("getelementptr {ty}, {FAT} {chosen}, {index}"));
    Some(body.emit(ty, format_args!("load {ty}, {FAT} {element}, align {}", ty.bytes())))
}

pub(super) fn typed_buffer(body: &mut Body, statement: &Statement) -> Option<Value> {
    let base = texels(body)?;
    let format = format(body)?;
    let options = format.selects.bits() | ((format.number as u32) << 12) | (format.data << 15);
    let descriptor = descriptor(body, &[0, 16 << 16, 160, options], &base);
    let index = body.operand(statement, 0, I32);
    let index = body.bounded(&index, BYTES / 16);
    let zero = I32.constant(0u32);
    let count = body.rng.between(1, 4);
    let suffix = Type::float(32).times(count).suffix();
    Some(if body.rng.percent(50) {
        channels(
            body,
            count,
            &format!("struct.buffer.load.format.{suffix}"),
            &[&descriptor, &index, &zero, &zero, &zero],
        )
    } else {
        let own = I32.constant(format.data | ((format.number as u32) << 4));
        channels(
            body,
            count,
            &format!("struct.tbuffer.load.{suffix}"),
            &[&descriptor, &index, &zero, &zero, &own, &zero],
        )
    })
}

pub(super) fn image(body: &mut Body, statement: &Statement) -> Option<Value> {
    use Dimension::*;
    let address = texels(body)?;
    let base = body.with_constant("lshr", &address, 8);
    let cpu = body.module.setup.processor;
    let dimension = body.rng.pick(&[One, Two, Two, Three, OneArray, TwoArray]);
    let has_depth = dimension.is_layered() || dimension == Three;
    let size = [body.rng.between(1, 6), if dimension.axes() > 1 { 4 } else { 1 }, if has_depth { 3 } else { 1 }];
    let image = Image { levels: [0, body.rng.below(2)], ..Image::plain(0, dimension, format(body)?, size) };
    let descriptor = descriptor(body, &image.encode(cpu), &base);
    let wrap = body.rng.pick(&[Wrap::Repeat, Wrap::Mirror, Wrap::Edge, Wrap::Border]);
    let mut sampler = Sampler::new(wrap, body.rng.pick(&[Filter::Nearest, Filter::Linear]), true).0;
    sampler[2] |= body.rng.below(3) << 26;
    let mut words = sampler.into_iter();
    let sampler = I32.times(4).constant_by_lane(|| words.next().unwrap_or(0).into());

    let actions = ["load", "load.mip", "sample.lz", "sample.l", "sample.lz.o", "sample.c.lz", "sample.d", "gather4.lz"];
    let action = body.rng.pick(&actions[..actions.len() - usize::from(dimension.axes() != 2)]);
    let mnemonic = format!("image_{}", action.replace('.', "_"));
    let operation = gcnsim_isa::Op::from_mnemonic(cpu, &mnemonic)?.info().image?;
    let a16 = cpu.has(Hardware::A16) && body.rng.percent(30);
    let is_gather = action.starts_with("gather");
    let dmask = if is_gather { 1 << body.rng.below(4) } else { body.rng.between(1, 15) };
    let mut operands = vec![I32.constant(dmask)];
    for (index, field) in operation.address(dimension, a16).into_iter().enumerate() {
        let bits = body.operand(statement, index % 3, I32);
        let bits = body.with_constant("lshr", &bits, 3 * (index as u32 / 3));
        let width = if field.half.is_some() { 16 } else { 32 };
        operands.push(if field.part == gcnsim_isa::AddressPart::Offset {
            bits
        } else if operation.samples() {
            let steps = body.bounded(&bits, 48);
            let steps = body.with_constant("sub", &steps, 12);
            let ty = Type::float(width);
            let steps = body.cast("sitofp", &steps, ty);
            body.binary("fmul", &steps, &ty.number(1.0 / 16.0))
        } else {
            let texel = body.bounded(&bits, 4);
            body.resize(&texel, Type::int(width))
        });
    }
    operands.push(descriptor);
    operands.extend(operation.samples().then(|| [sampler, I1.constant(false)]).into_iter().flatten());
    operands.extend([0u32, 0].map(|flags| I32.constant(flags)));
    let count = if is_gather { 4 } else { dmask.count_ones() };
    // LLVM takes the types from the call, but needs a name of its own for each signature.
    let name = format!(
        "image.{action}.{}.{}.i{}",
        dimension.name(),
        Type::float(32).times(count).suffix(),
        32 >> u32::from(a16)
    );
    Some(channels(body, count, &name, &operands.iter().collect::<Vec<_>>()))
}
