//! The intrinsics through which the lanes of a wavefront see each other.

use gcnsim_ir::{BinOp, Intrinsic};
use gcnsim_isa::{Features, Processor, WAVE_LANES};

use super::Executor;
use crate::arithmetic::{Compute, Operation};
use crate::report::Stop;
use crate::routine::{ActiveLanes, Step};
use crate::slot::Slot;
use crate::value::{Cause, Definedness, Mask, Scalar, lanes, ones};

const ZERO: Scalar = Scalar { bits: 0, state: Definedness::Exact };

/// The lane that a DPP control makes `lane` read, if any. The outer None is a control that the processor lacks.
fn dpp_source(control: usize, lane: usize, cpu: Processor) -> Option<Option<usize>> {
    let row = lane & !15;
    let column = lane & 15;
    let count = control & 15;
    Some(match control {
        0..=0xff => Some(lane & !3 | control >> (2 * (lane & 3)) & 3),
        0x101..=0x10f => (column + count < 16).then_some(lane + count),
        0x111..=0x11f => column.checked_sub(count).map(|column| row + column),
        0x121..=0x12f => Some(row + (column + 16 - count) % 16),
        0x130 => (lane + 1 < WAVE_LANES).then_some(lane + 1),
        0x134 => Some((lane + 1) % WAVE_LANES),
        0x138 => lane.checked_sub(1),
        0x13c => Some((lane + WAVE_LANES - 1) % WAVE_LANES),
        0x140 => Some(lane ^ 15),
        0x141 => Some(lane ^ 7),
        0x142 => row.checked_sub(1),
        0x143 => (lane >= 32).then_some(31),
        0x150..=0x15f if cpu.has(Features::GFX90A_INSTS) => Some(row + count),
        _ => return None,
    })
}

/// Within each 32 lanes. A pattern that rotates or reverses a lane's number keeps the bits of a mask.
fn swizzle_source(pattern: usize, lane: usize, rotates: bool) -> usize {
    let [mask, middle, top] = [0, 5, 10].map(|shift| pattern >> shift & 31);
    let source = match pattern & 0xffff {
        0..0x8000 => (lane & mask | middle) ^ top,
        0xe000.. if rotates => ((lane as u8).reverse_bits() >> 3 >> mask.count_ones()) as usize | lane & mask,
        0xc000.. if rotates => lane & mask | (lane + if top % 2 == 0 { middle } else { 32 - middle }) & !mask,
        _ => lane & !3 | pattern >> (2 * (lane & 3)) & 3,
    };
    lane & 32 | source & 31
}

/// A value that was chosen by `choice`.
fn chosen_by(choice: Definedness, value: Scalar, width: u32) -> Scalar {
    match choice {
        Definedness::Exact => value,
        Definedness::Poison(_) => Scalar { state: choice, ..value },
        _ => Scalar::open(value.bits, width, choice.cause().unwrap_or(Cause::Choice)),
    }
}

/// A bit for each of some lanes that is not exact.
fn open_lanes(slot: &Slot, mask: Mask) -> Definedness {
    let causes = lanes(mask & slot.inexact).filter_map(|lane| slot.get(lane).state.cause());
    Definedness::unspecified((mask & slot.inexact).into(), causes.max().unwrap_or(Cause::Choice))
}

impl Executor<'_, '_> {
    pub(super) fn cross_lanes(&mut self, step: &Step, intrinsic: Intrinsic, width: u32) -> Result<(), Stop> {
        self.converge()?;
        let active = self.frame.active;
        if let Some(value) = self.wave_value(step, intrinsic, width) {
            self.output(step).fill(active, value);
            return Ok(());
        }
        for lane in lanes(active) {
            let Some(value) = self.lane_value(step, intrinsic, width, lane) else {
                return Err(self.unsupported(format!("unsupported pattern for `llvm.{}`", intrinsic.name())));
            };
            self.output(step).set(lane, value);
        }
        Ok(())
    }

    pub(super) fn activate(&mut self, which: ActiveLanes) -> Result<(), Stop> {
        self.converge()?;
        let own = std::mem::replace(&mut self.wave.state.own_lanes, self.frame.active);
        self.frame.active = match which {
            ActiveLanes::All => Mask::MAX,
            ActiveLanes::WholeQuads => lanes(self.frame.active).fold(0, |quads, lane| quads | (15 << (lane & !3))),
            ActiveLanes::Own => own,
        };
        Ok(())
    }

    pub(super) fn set_inactive(&mut self, step: &Step) {
        for lane in lanes(self.frame.active) {
            let value = self.input(step, usize::from((self.wave.state.own_lanes >> lane) & 1 == 0), lane);
            self.output(step).set(lane, value);
        }
    }

    /// An operand that must be the same in all lanes.
    fn uniform_input(&self, step: &Step, position: usize, width: u32) -> Scalar {
        let first = self.input(step, position, self.first_lane());
        let differs = lanes(self.frame.active).any(|lane| self.input(step, position, lane) != first);
        if differs { Scalar::unspecified(first.bits, width) } else { first }
    }

    fn active_input(&self, step: &Step, position: usize, lane: usize) -> Option<Scalar> {
        (self.frame.active >> lane & 1 != 0).then(|| self.input(step, position, lane))
    }

    /// For the intrinsics that give all lanes one result.
    fn wave_value(&self, step: &Step, intrinsic: Intrinsic, width: u32) -> Option<Scalar> {
        use Intrinsic::*;
        let active = self.frame.active;
        let operation = match intrinsic {
            Ballot => {
                let votes = self.slot(step.operands[0]);
                let state = open_lanes(votes, active & ones(width) as Mask);
                return Some(Scalar { bits: u128::from(votes.select(active, |bits| bits != 0)) & ones(width), state });
            }
            ReadFirstLane => return Some(self.input(step, 0, self.first_lane())),
            ReadLane => {
                let lane = self.uniform_input(step, 1, 32);
                let value = self.active_input(step, 0, lane.bits as usize % WAVE_LANES);
                return Some(chosen_by(lane.state, value.unwrap_or(Scalar::unspecified(0, width)), width));
            }
            WaveReduceUMin => Operation::Intrinsic(UMin),
            WaveReduceUMax => Operation::Intrinsic(UMax),
            WaveReduceMin => Operation::Intrinsic(SMin),
            WaveReduceMax => Operation::Intrinsic(SMax),
            WaveReduceAdd => Operation::Binary(BinOp::Add),
            WaveReduceAnd => Operation::Binary(BinOp::And),
            WaveReduceOr => Operation::Binary(BinOp::Or),
            WaveReduceXor => Operation::Binary(BinOp::Xor),
            _ => return None,
        };
        let combine = |a, b| Compute::new(operation, width).on_scalars([a, b, b], self.place).unwrap_or_default();
        lanes(active).map(|lane| self.input(step, 0, lane)).reduce(combine)
    }

    fn lane_value(&self, step: &Step, intrinsic: Intrinsic, width: u32, lane: usize) -> Option<Scalar> {
        let input = |position| self.input(step, position, lane);
        let number = |position| input(position).bits as usize;
        Some(match intrinsic {
            Intrinsic::InverseBallot => {
                let mask = self.uniform_input(step, 0, 64);
                chosen_by(mask.state, Scalar::exact(mask.bits >> lane & 1), 1)
            }
            Intrinsic::WriteLane => {
                let target = self.uniform_input(step, 1, 32);
                let is_target = target.bits as usize % WAVE_LANES == lane;
                chosen_by(target.state, if is_target { self.uniform_input(step, 0, width) } else { input(2) }, width)
            }
            Intrinsic::UpdateDpp => {
                let source = dpp_source(number(2), lane, self.launch.options.target.processor)?;
                let source = source.and_then(|source| self.active_input(step, 1, source));
                let is_enabled = (number(3) >> (lane / 16)) & (number(4) >> (lane / 4 % 4)) & 1 != 0;
                let written = source.or((number(5) != 0).then_some(ZERO));
                if is_enabled { written.unwrap_or(input(0)) } else { input(0) }
            }
            Intrinsic::DsReadTr8 | Intrinsic::DsReadTr16 => self.transposed(step, lane)?,
            Intrinsic::Permlane16Swap | Intrinsic::Permlane32Swap => {
                let distance = if intrinsic == Intrinsic::Permlane16Swap { 16 } else { 32 };
                let is_swapped = (lane & distance == 0) == (number(4) == 1);
                let absent = match (number(2), number(3)) {
                    (0, 0) => input(0),
                    (0, _) => ZERO,
                    _ => Scalar::unspecified(0, width),
                };
                if is_swapped { self.active_input(step, 1, lane ^ distance).unwrap_or(absent) } else { input(0) }
            }
            Intrinsic::DsSwizzle => {
                let source = swizzle_source(
                    number(1),
                    lane,
                    self.launch.options.target.processor.has(Features::DS_SWIZZLE_ROTATE_FFT),
                );
                self.active_input(step, 0, source).unwrap_or(ZERO)
            }
            Intrinsic::DsBpermute => {
                let value = self.active_input(step, 1, number(0) / 4 % WAVE_LANES).unwrap_or(ZERO);
                let state = input(0).state;
                chosen_by(if state.unknown(32) & 0xfc == 0 { Definedness::Exact } else { state }, value, width)
            }
            Intrinsic::DsPermute => {
                let addresses = self.slot(step.operands[0]);
                let senders = addresses.select(self.frame.active, |bits| bits as usize / 4 % WAVE_LANES == lane);
                let value = lanes(senders).last().map_or(ZERO, |sender| self.input(step, 1, sender));
                chosen_by(open_lanes(addresses, self.frame.active), value, width)
            }
            _ => {
                let votes = self.slot(step.operands[0]);
                let quad = self.frame.active & 15 << (lane & !3);
                let vote = Scalar::exact((votes.select(quad, |bits| bits != 0) != 0).into());
                chosen_by(open_lanes(votes, quad), vote, 1)
            }
        })
    }
}
