//! For each register, the positions at which it is taken.

use bitvec::prelude::*;

use super::webs::Web;

pub struct Occupancy {
    positions: usize,
    taken: Vec<BitVec>,
}

impl Occupancy {
    pub fn new(positions: u32) -> Self {
        Occupancy { positions: positions as usize, taken: Vec::new() }
    }

    pub fn is_free(&self, web: &Web, first: usize) -> bool {
        let rows = self.taken.iter().skip(first).zip(&web.columns).filter(|(taken, _)| !taken.is_empty());
        // Most registers that are tried are taken where the web starts or ends, and one bit shows that.
        rows.clone().all(|(taken, column)| {
            column
                .first()
                .is_none_or(|first| !taken[first.start as usize] && !taken[column[column.len() - 1].end as usize - 1])
        }) && rows.into_iter().all(|(taken, column)| {
            column.iter().all(|segment| taken[segment.start as usize..segment.end as usize].not_any())
        })
    }

    pub fn take(&mut self, web: &Web, first: usize) {
        self.taken.resize_with(self.taken.len().max(first + web.columns.len()), BitVec::new);
        for (taken, column) in self.taken[first..].iter_mut().zip(&web.columns) {
            if taken.is_empty() {
                *taken = bitvec![0; self.positions];
            }
            column.iter().for_each(|segment| taken[segment.start as usize..segment.end as usize].fill(true));
        }
    }
}
