//! Runs a launch of shaders again, to see what every lane exports and returns.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Mutex, PoisonError};

use gcnsim_isa::{Result, WAVE_LANES};
use gcnsim_launch::{AddressSpace, Dispatch, Export};
use gcnsim_object::{RegisterScalar, Widening};
use gcnsim_reference::Sink;
use gcnsim_sim::{Device, Environment, Observer, RunOptions, View, Workgroup, lanes_of};

/// The dispatch, the workgroup, the wavefront and the lane.
pub(super) type Lane = (usize, u32, usize, usize);

#[derive(Default)]
pub(super) struct Given {
    /// In the order in which the lane gave them.
    pub values: BTreeMap<(Lane, Sink), VecDeque<u128>>,
    /// The return values of each dispatch that lie in SGPRs.
    pub scalars: BTreeSet<(usize, Sink)>,
    /// The halves that are returned as floats, which quiets a NaN.
    pub widened: BTreeSet<(usize, Sink)>,
}

struct Collector<'a> {
    dispatch: usize,
    results: &'a [RegisterScalar],
    given: &'a Mutex<Given>,
}

impl Collector<'_> {
    fn add(&self, group: u32, wave: u32, lane: usize, sink: Sink, value: u128) {
        let mut given = self.given.lock().unwrap_or_else(PoisonError::into_inner);
        given.values.entry(((self.dispatch, group, wave as usize, lane), sink)).or_default().push_back(value);
    }
}

impl Observer for Collector<'_> {
    fn export(&mut self, view: &View, export: &Export) {
        for (channel, values) in export.values.iter().enumerate() {
            for (lane, values) in lanes_of(export.exec).filter_map(|lane| Some((lane, values.as_ref()?))) {
                let sink = Sink::Export { target: export.target.clone(), channel };
                self.add(view.wave.group(), view.wave.index(), lane, sink, values[lane].into());
            }
        }
    }

    fn end_group(&mut self, _: &Environment, group: &Workgroup) {
        for wave in &group.waves {
            for (position, scalar) in self.results.iter().enumerate() {
                for lane in 0..WAVE_LANES {
                    self.add(wave.group(), wave.index(), lane, Sink::Return(position), wave.result(scalar, lane));
                }
            }
        }
    }
}

pub(super) fn collect(
    fresh: &Device,
    dispatches: &[Dispatch],
    mut buffers: AddressSpace,
    options: &RunOptions,
) -> Result<Given> {
    let device = fresh.clone();
    let code = fresh.program().object();
    let given = Mutex::new(Given::default());
    let mut scalars = BTreeSet::new();
    let mut widened = BTreeSet::new();
    for (index, dispatch) in dispatches.iter().enumerate() {
        let results = &code.kernel(&dispatch.kernel)?.results;
        let in_sgprs = (0..results.len()).filter(|&position| !results[position].registers.is_vector());
        scalars.extend(in_sgprs.map(|position| (index, Sink::Return(position))));
        let as_floats = (0..results.len()).filter(|&position| results[position].widening == Widening::Float);
        widened.extend(as_floats.map(|position| (index, Sink::Return(position))));
        device.run_observed(dispatch, &mut buffers, options, || Collector {
            dispatch: index,
            results,
            given: &given,
        })?;
    }
    Ok(Given { scalars, widened, ..given.into_inner().unwrap_or_else(PoisonError::into_inner) })
}
