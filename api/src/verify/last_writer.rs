//! Runs a launch again to see which instruction last wrote each wrong byte.

use std::sync::{Mutex, PoisonError};

use gcnsim_isa::{Result, WAVE_LANES};
use gcnsim_launch::{AddressSpace, Dispatch, Site};
use gcnsim_sim::{AccessKind, Device, MemoryAccess, Observer, RunOptions, Space, View, lanes_of};

use crate::launch::Run;

#[derive(Clone)]
pub(super) struct Writer {
    pub site: Site,
    /// The global id, in as many dimensions as the grid has.
    pub work_item: Vec<u64>,
    pub dispatch: usize,
}

struct Watcher<'a> {
    dispatch: usize,
    addresses: &'a [Option<u64>],
    writers: &'a Mutex<Vec<Option<Writer>>>,
}

impl Observer for Watcher<'_> {
    fn access(&mut self, view: &View, access: &MemoryAccess) {
        if access.kind == AccessKind::Read || !matches!(access.space, Space::Global | Space::Scalar) {
            return;
        }
        for (index, address) in self.addresses.iter().enumerate().filter_map(|(index, &it)| Some((index, it?))) {
            let hits =
                lanes_of(access.lanes).filter(|&lane| address.wrapping_sub(access.address(lane)) < access.bytes.into());
            if let Some(lane) = hits.last() {
                self.writers.lock().unwrap_or_else(PoisonError::into_inner)[index] =
                    Some(writer(view, lane, self.dispatch));
            }
        }
    }
}

fn writer(view: &View, lane: usize, dispatch: usize) -> Writer {
    let wave = view.wave;
    let grid = view.environment.grid();
    let group = grid.group_id(wave.group());
    let size = grid.group_size(group);
    let item = wave.index() * WAVE_LANES as u32 + lane as u32;
    let local = [item % size[0], item / size[0] % size[1], item / size[0] / size[1]];
    let global = |axis: usize| {
        grid.offset[axis].wrapping_add(u64::from(group[axis] * grid.local[axis]) + u64::from(local[axis]))
    };
    let site = view.environment.program().site("last written", view.decoded.pc, wave.group(), wave.index());
    Writer {
        dispatch,
        site: Site { lane: Some(lane as u32), step: Some(wave.steps()), ..site },
        work_item: (0..grid.dimensions.into()).map(global).collect(),
    }
}

pub(super) fn find(
    fresh: &Device,
    dispatches: &[Dispatch],
    mut buffers: AddressSpace,
    options: &RunOptions,
    addresses: &[Option<u64>],
) -> Result<Vec<Option<Writer>>> {
    let (device, writers) = (fresh.clone(), Mutex::new(vec![None; addresses.len()]));
    let mut begun = 0;
    Run::of(dispatches, &mut buffers, |dispatch, buffers| {
        begun += 1;
        let in_order = Dispatch { threads: 1, ..dispatch.clone() };
        let watcher = || Watcher { dispatch: begun - 1, addresses, writers: &writers };
        device.run_observed(&in_order, buffers, options, watcher).map(|(outcome, _)| outcome)
    })?;
    Ok(writers.into_inner().unwrap_or_else(PoisonError::into_inner))
}
