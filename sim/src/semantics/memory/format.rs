//! Typed accesses: between an element in the staging rows and up to four channels in registers.

use gcnsim_isa::{Action, Features, Format, Half, Instruction};
use gcnsim_texture::{ElementFormat, Number, Selects};

use super::descriptor::Descriptor;
use super::transfer::{STAGING_ROW, Transfer};
use crate::host::lanes::lanes_of;
use crate::semantics::field;
use crate::semantics::micro_op::{Context, MicroOp};
use crate::state::fault::FaultCause;
use crate::state::wave::Wave;

pub(super) fn staged_element(wave: &Wave, lane: usize, bytes: u32) -> u128 {
    let rows = wave.rows[usize::from(STAGING_ROW)..][..4].iter().rev();
    rows.fold(0, |element, row| (element << 32) | u128::from(row[lane])) & (u128::MAX >> (128 - 8 * bytes))
}

pub(super) fn stage_element(wave: &mut Wave, lane: usize, element: u128) {
    for (row, first) in wave.rows[usize::from(STAGING_ROW)..].iter_mut().zip([0, 32, 64, 96]) {
        row[lane] = (element >> first) as u32;
    }
}

/// How channels lie in an instruction's data registers.
#[derive(Clone, Copy)]
pub(super) struct ChannelRegisters {
    pub half: Option<Half>,
    /// Whether two 16-bit channels share a register.
    pub packs: bool,
    pub number: Number,
}

impl ChannelRegisters {
    /// A channel's register, counted from the first, and the first bit of its half if it has only 16.
    fn place(self, channel: u8) -> (u8, Option<u32>) {
        match self.half {
            None => (channel, None),
            Some(Half::High) => (0, Some(16)),
            Some(Half::Low) if self.packs => (channel / 2, Some(u32::from(channel % 2) * 16)),
            Some(Half::Low) => (channel, Some(0)),
        }
    }

    pub fn read(self, wave: &Wave, op: &MicroOp, lane: usize, count: u8) -> [Option<u32>; 4] {
        [0, 1, 2, 3].map(|channel| {
            let (register, half) = (channel < count).then(|| self.place(channel))?;
            let value = op.src[Instruction::DATA].lane(wave, register, lane);
            Some(half.map_or(value, |half| self.number.widen(field(value, half, 16))))
        })
    }

    pub fn write(self, wave: &mut Wave, op: &MicroOp, lane: usize, channels: &[u32]) {
        for (&value, channel) in channels.iter().zip(0..) {
            let (register, half) = self.place(channel);
            let Some(row) = wave.rows.get_mut(usize::from(op.dst) + usize::from(register)) else { continue };
            row[lane] = match half {
                None => value,
                Some(half) if self.packs => {
                    let is_second = channel % 2 == 1;
                    let kept = if op.keeps_other_half || is_second { row[lane] & !(0xffff << half) } else { 0 };
                    kept | (self.number.narrow(value) << half)
                }
                Some(_) => self.number.narrow(value),
            };
        }
    }
}

/// That of a buffer access.
#[derive(Clone, Copy)]
pub(super) struct Conversion {
    format: ElementFormat,
    registers: ChannelRegisters,
}

impl Conversion {
    pub fn new(descriptor: Descriptor, op: &MicroOp, context: &Context) -> Result<Conversion, Box<FaultCause>> {
        let modifiers = op.instruction().modifiers;
        let format = match op.format {
            Format::Mtbuf => ElementFormat::of_instruction(modifiers.dfmt.into(), modifiers.nfmt.into()),
            _ => ElementFormat::new(
                descriptor.data_format(),
                descriptor.number_format(),
                Selects::of(descriptor.options()),
            ),
        }?;
        let has = |feature| context.environment.has(feature);
        Ok(Conversion {
            format: if has(Features::UNSIGNED_ALPHA_BUG) { format.with_unsigned_alpha() } else { format },
            registers: ChannelRegisters {
                half: op.access.half,
                packs: has(Features::PACKED_D16),
                number: format.number,
            },
        })
    }

    /// The transfer of the whole element.
    pub fn prepare(self, wave: &mut Wave, op: &MicroOp) -> Transfer {
        let action = op.access.action;
        for lane in lanes_of(if action == Action::Store { wave.exec() } else { 0 }) {
            stage_element(wave, lane, self.format.encode(self.registers.read(wave, op, lane, op.access.components)));
        }
        Transfer { action, bytes: self.format.bytes(), from: STAGING_ROW, into: STAGING_ROW }
    }

    pub fn finish_load(self, wave: &mut Wave, op: &MicroOp) {
        for lane in lanes_of(wave.exec()) {
            let channels = self.format.decode(staged_element(wave, lane, self.format.bytes()));
            self.registers.write(wave, op, lane, &channels[..op.access.components.into()]);
        }
    }
}
