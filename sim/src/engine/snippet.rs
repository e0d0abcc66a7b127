//! Runs a few instructions on given registers, outside any kernel. The reference has no other meaning for inline
//! assembly.

use gcnsim_isa::{Diagnostic, Register, Result, WAVE_LANES};
use gcnsim_launch::{AddressSpace, Dispatch, Finding, Grid, Snippet};
use gcnsim_object::CodeObject;

use super::device::Device;
use super::launch::RunOptions;
use super::machine::Step;
use crate::host::lanes::Lanes;
use crate::state::fault::Fault;
use crate::state::wave::Wave;

const MAX_STEPS: u64 = 1 << 20;

pub fn run_snippet(snippet: &mut Snippet) -> Result<()> {
    let cpu = snippet.processor;
    let mut bytes = Vec::new();
    snippet.code.iter().try_for_each(|instruction| gcnsim_isa::encode(cpu, instruction, &mut bytes))?;
    let object = CodeObject::fragment(cpu, &bytes)?;
    let lanes = [WAVE_LANES as u32];
    let dispatch = Dispatch::new(&object.kernels[0].name, Grid::new(&lanes, &lanes, &[])?, Vec::new());
    let launch = Device::new(object).launch(&dispatch, &[], &RunOptions::default())?;
    let mut space = AddressSpace::default();
    let machine = launch.attach(&mut space);
    let mut group = machine.start_group(0, None);

    let wave = &mut group.waves[0];
    wave.mode = snippet.mode;
    for (register, values) in &snippet.registers {
        match register.number(cpu) {
            _ if *register == Register::SCC => wave.scc = values[0] != 0,
            Some(number @ ..256) => wave.set_scalar(number as u8, values[0]),
            _ => wave.vgprs_mut()[Wave::row_of(*register)] = Lanes::from_fn(|lane| values[lane]),
        }
    }
    match machine.run_wave(&mut group, 0, MAX_STEPS, None) {
        Step::Ended => {}
        Step::Fault(fault) => {
            let (Fault::Finding(Finding { message, .. }) | Fault::Error(Diagnostic { message, .. })) = *fault;
            return Err(Diagnostic::new(format!("inline assembly: {message}")));
        }
        _ => return Err(Diagnostic::new(format!("inline assembly has not ended after {MAX_STEPS} instructions"))),
    }
    let wave = &group.waves[0];
    for (register, values) in &mut snippet.registers {
        *values = match register.number(cpu) {
            _ if *register == Register::SCC => [wave.scc.into(); WAVE_LANES],
            Some(number @ ..256) => [wave.scalar(number as u8); WAVE_LANES],
            _ => std::array::from_fn(|lane| wave.vgprs()[Wave::row_of(*register)][lane]),
        };
    }
    Ok(())
}
