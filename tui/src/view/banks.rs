//! The heat map of the next instruction's LDS access: lanes down, banks across.
//!
//! A cell counts the lanes of its row that ask that bank. A column of them is a conflict, unless they all ask for one
//! dword. The last row gives the cycles that each bank is busy for in its worst phase.

use gcnsim_isa::WAVE_LANES;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{Panel, Viewport, style};
use crate::Session;
use crate::model::LdsAccess;

const HEAD_COLUMNS: usize = 7;

fn heat(cycles: usize) -> Style {
    match cycles {
        0 | 1 => style::GOOD,
        2 | 3 => style::CHANGED.patch(style::CURSOR),
        _ => style::BAD.patch(style::CURSOR),
    }
}

/// How many of `lanes` ask the bank, and the most cycles that it takes in a phase in which they do.
fn load(access: &LdsAccess, bank: usize, lanes: u64) -> (u32, usize) {
    access.phases.iter().map(|phase| &phase.banks[bank]).fold((0, 0), |(count, cycles), requests| {
        let asking: u32 = requests.iter().map(|request| (request.lanes & lanes).count_ones()).sum();
        (count + asking, if asking > 0 { cycles.max(requests.len()) } else { cycles })
    })
}

pub(super) fn heat_map(session: &mut Session, viewport: Viewport) -> Panel {
    let Some(access) = session.debugger.lds_access() else {
        return Panel::empty("LDS banks", "the next instruction is no LDS access; x runs to a conflict");
    };
    let banks = access.banks.count() as usize;
    let width = (viewport.width.saturating_sub(HEAD_COLUMNS) / banks).clamp(2, 4);
    let rows = 1 << viewport.height.saturating_sub(2).clamp(1, WAVE_LANES).ilog2();
    let per_row = WAVE_LANES / rows;
    let row = |head: String, cell: &dyn Fn(usize) -> Span<'static>| -> Line {
        [Span::styled(format!("{head:<HEAD_COLUMNS$}"), style::FAINT)].into_iter().chain((0..banks).map(cell)).collect()
    };
    let number = |bank: usize| if width > 2 || bank.is_multiple_of(4) { bank.to_string() } else { String::new() };
    let mut lines = vec![row("bank".into(), &|bank| Span::styled(format!("{:>width$}", number(bank)), style::FAINT))];
    let cell = |(count, cycles): (u32, usize)| match count {
        0 => Span::styled(format!("{:>width$}", '·'), style::FAINT),
        _ => Span::styled(format!("{:>width$}", count.min(99)), heat(cycles)),
    };
    for first in (0..WAVE_LANES).step_by(per_row) {
        let head = if per_row == 1 { format!("{first}") } else { format!("{first}-{}", first + per_row - 1) };
        lines.push(row(head, &|bank| cell(load(&access, bank, u64::MAX >> (WAVE_LANES - per_row) << first))));
    }
    lines.push(row("cycles".into(), &|bank| {
        let (_, cycles) = load(&access, bank, u64::MAX);
        let cell = cell((cycles as u32, cycles));
        // Two digits fill a narrow cell, so neighbours are told apart by their look.
        if cycles >= 10 && width == 2 && bank % 2 == 1 { cell.style(style::BAD) } else { cell }
    }));
    let cost = access.cost;
    let verdict = match cost.degree {
        0 | 1 => format!("no conflict, {} cycles", cost.cycles),
        degree => format!("{degree}-way conflict, {} cycles, not {}", cost.cycles, cost.cycles - cost.conflict_cycles),
    };
    Panel::new(format!("lanes by bank: {verdict}"), lines)
}
