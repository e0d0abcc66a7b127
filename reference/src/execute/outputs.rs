//! What a shader exports and returns.

use gcnsim_isa::WAVE_LANES;
use gcnsim_launch::Export;

use super::Executor;
use crate::report::{Output, Sink, Stop};
use crate::routine::Step;
use crate::value::{Scalar, lanes};

fn target_name(target: u128) -> String {
    match target {
        0..8 => format!("mrt{target}"),
        8 => "mrtz".into(),
        9 => "null".into(),
        12..16 => format!("pos{}", target - 12),
        32..64 => format!("param{}", target - 32),
        _ => format!("invalid_target_{target}"),
    }
}

impl Executor<'_, '_> {
    fn give(&mut self, lane: usize, sink: &Sink, value: Scalar, width: u32) -> Result<(), Stop> {
        if self.launch.checks() {
            self.published(value, width, lane, "a shader's result")?;
        } else if self.launch.verifies() {
            let group = self.group.index;
            let wave = self.wave.number;
            self.group.report.outputs.push(Output { dispatch: 0, group, wave, lane, sink: sink.clone(), value, width });
        }
        Ok(())
    }

    pub(super) fn return_to_launch(&mut self, step: &Step) -> Result<(), Stop> {
        for (position, shape) in self.frame.routine.results.iter().enumerate() {
            self.refuse_forks(self.frame.active)?;
            for lane in lanes(self.writers()) {
                self.give(lane, &Sink::Return(position), self.input(step, position, lane), shape.width)?;
            }
        }
        Ok(())
    }

    pub(super) fn export(&mut self, step: &Step) -> Result<(), Stop> {
        self.refuse_forks(self.frame.active)?;
        let active = self.writers();
        let [target, channels] = [0, 1].map(|position| self.input(step, position, 0).bits);
        let target = target_name(target);
        let is_on = |channel: &usize| (channels >> channel) & 1 != 0;
        for channel in (0..4).filter(is_on) {
            let sink = Sink::Export { target: target.clone(), channel };
            lanes(active).try_for_each(|lane| self.give(lane, &sink, self.input(step, 2 + channel, lane), 32))?;
        }
        if (self.group.index, self.wave.number) != (0, 0) || active == 0 {
            return Ok(());
        }
        let values = std::array::from_fn(|channel| {
            let slot = self.slot(step.operands[2 + channel]);
            let values = (0..WAVE_LANES).map(|lane| if (active >> lane) & 1 == 0 { 0 } else { slot.bits(lane) as u32 });
            is_on(&channel).then(|| values.collect())
        });
        self.group.report.exports.push(Export { target, exec: active, values });
        Ok(())
    }
}
