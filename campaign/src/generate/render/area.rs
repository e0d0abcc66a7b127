//! The size and shape of each region of memory.

use crate::generate::recipe::{Home, Region, Setup};
use crate::generate::types::{GLOBAL, LDS, PRIVATE};

/// What all work-items may do to any cell of a region during a barrier phase.
#[derive(Clone, Copy)]
pub(super) enum Sharing {
    Read,
    Atomic(&'static str),
}

/// A region, sized for the launch.
#[derive(Clone, Copy)]
pub(super) struct Area {
    pub region: Region,
    pub index: usize,
    /// Cells in a row.
    pub cells: u32,
}

/// The alignment that is left after moving by any multiple of `step`.
pub(super) fn aligned(align: u32, step: u32) -> u32 {
    1 << (align | step).trailing_zeros()
}

impl Area {
    /// The regions that fit, cut down where they would not, and the bytes of LDS that are left.
    pub fn lay_out(regions: &[Region], setup: &Setup) -> (Vec<Area>, u32) {
        let mut left = setup.processor.lds_limit();
        let mut areas: Vec<Area> = Vec::new();
        for (index, &region) in regions.iter().enumerate() {
            let cells = if region.home == Home::Private { 1 } else { setup.items() };
            let mut area = Area { region, index, cells };
            let wanted = area.region;
            area.region.pitch = wanted.pitch.max(cells * wanted.cell);
            match wanted.home {
                // All dynamic variables alias.
                Home::DynamicLds if areas.iter().any(|other| other.region.home == Home::DynamicLds) => {
                    area.region.home = Home::Lds
                }
                Home::LdsArgument | Home::Buffer => {
                    area.region.align = wanted.align.min(if wanted.home == Home::Buffer { 16 } else { 4 })
                }
                _ => {}
            }
            if area.space() == LDS {
                let room = left.saturating_sub(wanted.align.max(16));
                if area.bytes() - wanted.lead > room {
                    area.region.pitch = cells * wanted.cell;
                }
                let Some(spare) = room.checked_sub(area.bytes() - wanted.lead) else { continue };
                area.region.lead = wanted.lead.min(spare / 16 * 16);
                left = room - area.bytes();
            }
            areas.push(area);
        }
        (areas, left)
    }

    pub fn space(&self) -> u32 {
        match self.region.home {
            Home::Lds | Home::DynamicLds | Home::LdsArgument => LDS,
            Home::GlobalVariable | Home::Buffer => GLOBAL,
            Home::Private => PRIVATE,
        }
    }

    pub fn bytes(&self) -> u32 {
        self.region.lead + (self.region.rows - 1) * self.region.pitch + self.cells * self.region.cell
    }

    /// The alignment of every cell.
    pub fn cell_align(&self) -> u32 {
        let Region { align, lead, pitch, cell, .. } = self.region;
        aligned(align, lead | pitch | cell)
    }

    /// From the part of a cell's address that is no constant to the cell in the first row.
    pub fn first_row(&self) -> u32 {
        self.region.lead + if self.region.reversed { (self.cells - 1) * self.region.cell } else { 0 }
    }
}
