//! Has the simulator run the arithmetic of inline assembly.

use gcnsim_isa::{Register, WAVE_LANES};
use gcnsim_launch::Snippet;

use super::Executor;
use crate::report::Stop;
use crate::routine::{MachineCode, Step};
use crate::value::{Cause, Scalar, lanes};

impl Executor<'_, '_> {
    /// The registers after a run in which all that is not known holds `junk`.
    fn run_with(&self, step: &Step, code: &MachineCode, junk: u32) -> Result<Vec<[u32; WAVE_LANES]>, Stop> {
        let active = self.frame.active;
        let exec = [
            (Register::EXEC_LO, [active as u32; WAVE_LANES]),
            (Register::EXEC_HI, [(active >> 32) as u32; WAVE_LANES]),
        ];
        let given = code.inputs.iter().enumerate().map(|(position, &register)| {
            let value = |lane: usize| match lane {
                _ if !register.is_vector() => self.input(step, position, self.first_lane()).bits as u32,
                _ if (active >> lane) & 1 != 0 => self.input(step, position, lane).bits as u32,
                _ => junk,
            };
            (register, std::array::from_fn(value))
        });
        let unset = code.unset.iter().map(|&register| (register, [junk; WAVE_LANES]));
        let mut snippet = Snippet {
            processor: self.launch.options.target.processor,
            mode: self.launch.float_mode.register(),
            code: &code.instructions,
            registers: exec.into_iter().chain(given).chain(unset).collect(),
        };
        let Some(run) = self.launch.options.simulator else {
            return Err(self.unsupported("unsupported inline assembly: there is no simulator to run it".into()));
        };
        run(&mut snippet).map_err(|error| self.unsupported(error.message))?;
        if snippet.registers[..2] != exec {
            return Err(self.unsupported("unsupported inline assembly that leaves EXEC changed".into()));
        }
        let value =
            |output: &Register| snippet.registers.iter().find(|(register, _)| register == output).map(|it| it.1);
        Ok(code.outputs.iter().filter_map(value).collect())
    }

    /// What differs with other junk in the inactive lanes and the unset registers is unspecified.
    pub(super) fn machine_code(&mut self, step: &Step, code: &MachineCode) -> Result<(), Stop> {
        self.converge()?;
        let active = self.frame.active;
        let inputs = (0..step.operands.len()).flat_map(|position| lanes(active).map(move |lane| (position, lane)));
        let inexact = inputs.map(|(position, lane)| self.input(step, position, lane)).filter(|value| !value.is_exact());
        let doubt = inexact.map(|value| value.state.cause().unwrap_or(Cause::Choice)).max();
        let first = self.run_with(step, code, 0)?;
        let others = [self.run_with(step, code, u32::MAX)?, self.run_with(step, code, 0x4b5a_7f13)?];
        for (index, values) in first.iter().enumerate() {
            for lane in lanes(active) {
                let differs = others.iter().any(|other| other[index][lane] != values[lane]);
                let bits = values[lane].into();
                let cause = doubt.max(differs.then_some(Cause::Choice));
                self.result(step, index)
                    .set(lane, cause.map_or(Scalar::exact(bits), |cause| Scalar::open(bits, 32, cause)));
            }
        }
        Ok(())
    }
}
