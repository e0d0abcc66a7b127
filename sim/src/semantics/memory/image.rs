//! MIMG. The texture unit says which texels each lane touches; they then move like any other global data.

use gcnsim_isa::{Action, Features, Flags, ImageKind, ImageOperation, Instruction, Processor, Register};
use gcnsim_texture::{Address, Footprint, Image, Problem, Request, Sampler};

use super::Attempt;
use super::format::{ChannelRegisters, stage_element, staged_element};
use super::transfer::{STAGING_ROW, Targets, Transfer};
use crate::host::lanes::{Lanes, lanes_of};
use crate::host::simd::Portable;
use crate::semantics::field;
use crate::semantics::micro_op::{Context, Flow, MicroOp};
use crate::state::fault::FaultCause;
use crate::state::observer::Space;
use crate::state::wave::Wave;

impl From<Problem> for Box<FaultCause> {
    fn from(problem: Problem) -> Self {
        Box::new(FaultCause::Unsupported(problem.to_string()))
    }
}

pub(super) fn execute(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Flow {
    let attempt = if wave.exec() == 0 { Ok(()) } else { access(wave, op, context) };
    context.finish(attempt)
}

fn words<const N: usize>(wave: &Wave, instruction: &Instruction, source: usize, cpu: Processor) -> [u32; N] {
    let first = instruction.src[source].register().and_then(|register| register.number(cpu));
    std::array::from_fn(|dword| first.map_or(0, |first| wave.scalar((usize::from(first) + dword) as u8)))
}

/// None for an unbound image.
fn request(
    wave: &Wave,
    instruction: &Instruction,
    operation: ImageOperation,
    cpu: Processor,
) -> Result<Option<Request>, Problem> {
    if instruction.has(Flags::R128) {
        return Err(Problem::Unsupported("image descriptors of 128 bits"));
    }
    let Some(image) = Image::decode(words(wave, instruction, Instruction::BASE, cpu), cpu)? else { return Ok(None) };
    let request = Request {
        operation,
        image,
        dimension: image.addressed_as(instruction.has(Flags::DA)),
        sampler: Sampler(words(wave, instruction, Instruction::SOFFSET, cpu)),
        is_unnormalized: instruction.has(Flags::UNORM),
        dmask: instruction.modifiers.dmask,
    };
    request.check().map(|()| Some(request))
}

/// The instruction with all the address registers that it is about to read. Only the descriptor tells how many.
pub(crate) fn with_whole_address(wave: &Wave, instruction: &Instruction, cpu: Processor) -> Option<Instruction> {
    let request = request(wave, instruction, instruction.info().image?, cpu).ok()??;
    let fields = request.operation.address(request.dimension, instruction.has(Flags::A16));
    let first = instruction.src[Instruction::ADDRESS].register()?.first;
    let count = u16::from(fields.last()?.register + 1).min(Processor::VGPRS as u16 - first);
    Some(instruction.with_src(Instruction::ADDRESS, Register::vgprs(first, count as u8)))
}

fn address(wave: &Wave, instruction: &Instruction, request: &Request, lane: usize) -> Address {
    let first = instruction.src[Instruction::ADDRESS].register().map_or(0, |register| usize::from(register.first));
    let mut address = Address::default();
    for place in request.operation.address(request.dimension, instruction.has(Flags::A16)) {
        let dword = wave.vgprs().get(first + usize::from(place.register)).map_or(0, |row| row[lane]);
        address.set(request.operation, place, place.half.map_or(dword, |half| field(dword, half.into(), 16)));
    }
    address
}

/// Moves one texel of each lane.
fn transfer_tap(
    transfer: Transfer,
    footprints: &[(usize, Footprint)],
    tap: usize,
    wave: &mut Wave,
    op: &MicroOp,
    context: &mut Context,
) -> Attempt {
    let [mut low, mut high] = [Lanes::ZERO; 2];
    let mut lanes = 0;
    for (lane, footprint) in footprints {
        if let Some(&(Some(address), _)) = footprint.taps.get(tap) {
            low[*lane] = address as u32;
            high[*lane] = (address >> 32) as u32;
            lanes |= 1 << lane;
        }
    }
    // Reading the border is what a sampler is for. Any other access outside the image is reported.
    let samples = op.instruction().info().image.is_some_and(ImageOperation::samples);
    let out_of_range = if samples { 0 } else { wave.exec() & !lanes };
    let targets = Targets { space: Space::Global, lanes, out_of_range, low: &low, high: &high };
    transfer.perform::<Portable>(&targets, wave, op, context)
}

fn access(wave: &mut Wave, op: &MicroOp, context: &mut Context) -> Attempt {
    let instruction = op.instruction();
    let cpu = context.environment.processor;
    let Some(operation) = instruction.info().image else { return Ok(()) };
    let request = request(wave, instruction, operation, cpu)?;
    // An unbound image gives zeros, and every page is resident. The address may lie in the same registers.
    let clear_results = |wave: &mut Wave| {
        for register in 0..instruction.dst.register().map_or(0, |result| result.count) {
            wave.write_row::<Portable>(op.dst + u16::from(register), &Lanes::ZERO, wave.exec());
        }
    };
    let Some(request) = request else {
        clear_results(wave);
        return Ok(());
    };
    let mut footprints = Vec::new();
    for lane in lanes_of(wave.exec()) {
        let mut own = address(wave, instruction, &request, lane);
        if request.needs_quad() {
            own.derive([0, 1, 2].map(|index| address(wave, instruction, &request, (lane & !3) + index)).each_ref());
        }
        footprints.push((lane, request.footprint(&own)?));
    }

    let format = request.image.format;
    let half = instruction.has(Flags::D16).then_some(gcnsim_isa::Half::Low);
    let number = if operation.kind == ImageKind::Size { gcnsim_texture::Number::Uint } else { format.number };
    let registers = ChannelRegisters { half, packs: cpu.has(Features::PACKED_D16), number };
    let staged = Transfer { action: op.access.action, bytes: format.bytes(), from: STAGING_ROW, into: STAGING_ROW };
    match op.access.action {
        Action::Load => {
            let taps = footprints.iter().map(|(_, footprint)| footprint.taps.len()).max().unwrap_or(0);
            let mut elements = vec![0; footprints.len() * taps];
            for tap in 0..taps {
                transfer_tap(staged, &footprints, tap, wave, op, context)?;
                for (index, &(lane, _)) in footprints.iter().enumerate() {
                    elements[index * taps + tap] = staged_element(wave, lane, format.bytes());
                }
            }
            clear_results(wave);
            for (index, (lane, footprint)) in footprints.iter().enumerate() {
                registers.write(wave, op, *lane, &request.resolve(footprint, &elements[index * taps..][..taps]));
            }
            Ok(())
        }
        Action::Store => {
            for lane in lanes_of(wave.exec()) {
                let data = registers.read(wave, op, lane, request.dmask.count_ones() as u8);
                stage_element(wave, lane, request.element(&data.map(Option::unwrap_or_default)));
            }
            transfer_tap(staged, &footprints, 0, wave, op, context)
        }
        Action::Atomic(atomic) => {
            let operands = if atomic.compares() { 2 } else { 1 };
            let dwords = request.dmask.count_ones();
            if 4 * dwords != operands * format.bytes() || format.bytes() > 8 {
                let problem =
                    format!("an atomic with {dwords} dwords of data meets texels of {} bytes", format.bytes());
                return Err(Problem::Invalid(problem).into());
            }
            for dword in 0..dwords as u8 {
                let data = Lanes::from_fn(|lane| op.src[Instruction::DATA].lane(wave, dword, lane));
                // The value to compare comes second in the registers.
                let row = if atomic.compares() { u16::from(dword) ^ staged.dwords() } else { dword.into() };
                wave.rows[usize::from(STAGING_ROW + row)] = data;
            }
            transfer_tap(staged, &footprints, 0, wave, op, context)?;
            for dword in (0..staged.dwords()).filter(|_| op.has(Flags::GLC)) {
                let old = *wave.row(STAGING_ROW + dword);
                wave.write_row::<Portable>(op.dst + dword, &old, wave.exec());
            }
            Ok(())
        }
    }
}
