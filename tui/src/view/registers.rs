//! The selected wavefront's registers.

use gcnsim_isa::{Register, WAVE_LANES};
use gcnsim_launch::RegisterValue;
use gcnsim_sim::Wave;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::style::{self, Cell, cell_width};
use super::{Panel, Viewport, paged};
use crate::Session;

const NAME_COLUMNS: usize = 7;

fn lanes(session: &Session, registers: &[Register], index: usize) -> Vec<Cell> {
    let row = Wave::row_of(registers[index]);
    let wave = session.debugger.wave();
    let old = session.previous_wave();
    let cell = |lane: usize| Cell {
        text: session.radix.show(wave.vgprs()[row][lane]),
        is_changed: old.is_some_and(|old| old.vgprs()[row][lane] != wave.vgprs()[row][lane]),
        is_idle: (wave.exec() >> lane) & 1 == 0,
        is_cursor: (index, lane) == (session.cursors.vgpr, session.debugger.lane),
        ..Cell::default()
    };
    (0..WAVE_LANES).map(cell).collect()
}

/// `r` and `w` for what the next instruction does with a register.
fn uses(session: &Session, register: Register) -> String {
    let program = session.debugger.launch().program();
    let wave = session.debugger.wave();
    let next = program.get(wave.position()).map(|decoded| decoded.instruction);
    let is_among = |registers: &[Register]| registers.iter().any(|used| used.overlaps(register));
    let (reads, writes) =
        next.map_or((false, false), |next| (is_among(&next.reads(program.processor())), is_among(&next.writes())));
    format!("{}{}", if reads { 'r' } else { ' ' }, if writes { 'w' } else { ' ' })
}

pub(super) fn vectors(session: &Session, viewport: Viewport) -> Panel {
    let registers = session.vector_registers();
    let count = registers.len();
    if session.is_grid {
        let index = session.cursors.vgpr.min(count - 1);
        let title = format!("{} by lane, {}", registers[index], session.radix.name());
        let head = |first| (format!("[{first}]"), style::FAINT);
        return grid(title, &lanes(session, &registers, index), session.debugger.lane, (viewport, 8), head);
    }
    let height = viewport.height.saturating_sub(1).max(1);
    let top = paged(session.cursors.vgpr, count, height);
    let rows: Vec<_> = (top..count.min(top + height)).map(|index| (index, lanes(session, &registers, index))).collect();
    let width = cell_width(rows.iter().flat_map(|(_, cells)| cells));
    let columns = (viewport.width.saturating_sub(NAME_COLUMNS) / (width + 1)).clamp(1, WAVE_LANES);
    let left = paged(session.debugger.lane, WAVE_LANES, columns);
    let numbers: String = (left..left + columns).map(|lane| format!("{lane:>width$} ")).collect();
    let mut lines = vec![Line::styled(format!("{:NAME_COLUMNS$}{numbers}", "lane"), style::FAINT)];
    for (index, cells) in rows {
        let name = Span::styled(format!("{:<5}", registers[index].to_string()), style::NAME);
        let head = [name, Span::styled(uses(session, registers[index]), style::GOOD)];
        lines.push(head.into_iter().chain(cells[left..][..columns].iter().map(|cell| cell.span(width))).collect());
    }
    Panel::new(format!("VGPRs, {}", session.radix.name()), lines)
}

/// Cells in rows of a power of two, `most` at most. `head` names a row by its first cell.
fn grid(
    title: String,
    cells: &[Cell],
    cursor: usize,
    (viewport, most): (Viewport, usize),
    head: impl Fn(usize) -> (String, Style),
) -> Panel {
    let width = cell_width(cells);
    let columns = 1 << (viewport.width.saturating_sub(NAME_COLUMNS) / (width + 1)).clamp(1, most).ilog2();
    let top = paged(cursor / columns, cells.len().div_ceil(columns), viewport.height);
    let lines = cells.chunks(columns).enumerate().skip(top).take(viewport.height).map(|(row, cells)| {
        let (name, look) = head(row * columns);
        [Span::styled(format!("{name:<NAME_COLUMNS$}"), look)]
            .into_iter()
            .chain(cells.iter().map(|cell| cell.span(width)))
            .collect()
    });
    Panel { row_items: columns, ..Panel::new(title, lines.collect()) }
}

pub(super) fn scalars(session: &Session, viewport: Viewport) -> Panel {
    let wave = session.debugger.wave();
    let old = session.previous_wave();
    let processor = session.debugger.launch().program().processor();
    let read = |wave: &Wave, register| match wave.read(processor, register) {
        Some(RegisterValue::Scalar(value)) => value,
        _ => 0,
    };
    let cell = |register, text| Cell {
        text,
        is_changed: old.is_some_and(|old| read(old, register) != read(wave, register)),
        is_cursor: register == Register::sgpr(session.cursors.sgpr as u16),
        ..Cell::default()
    };
    let flags = [Register::SCC, Register::VCC, Register::EXEC, Register::M0].into_iter().flat_map(|register| {
        [
            Span::styled(format!("{register} "), style::NAME),
            cell(register, format!("{:x}", read(wave, register))).span(1),
            " ".into(),
        ]
    });
    let mode = [Span::styled("mode ", style::NAME), Span::raw(format!("{:x}", wave.mode))];
    let registers = session.scalar_registers().into_iter();
    let cells: Vec<_> =
        registers.map(|register| cell(register, session.radix.show(read(wave, register) as u32))).collect();
    let title = format!("SGPRs, {}", session.radix.name());
    let viewport = Viewport { height: viewport.height.saturating_sub(1).max(1), ..viewport };
    let mut panel =
        grid(title, &cells, session.cursors.sgpr, (viewport, 16), |first| (format!("s{first}"), style::NAME));
    panel.lines.insert(0, flags.chain(mode).collect());
    panel
}

/// A column for each lane, lane 0 on the left.
pub(super) fn exec(session: &Session) -> Line<'static> {
    let exec = session.debugger.wave().exec();
    let selected = session.debugger.lane;
    let lanes = (0..WAVE_LANES).map(|lane| {
        let (glyph, look) = match ((exec >> lane) & 1 == 1, lane == selected) {
            (true, false) => ("■", style::GOOD),
            (false, false) => ("·", style::FAINT),
            (true, true) => ("◆", style::CHANGED),
            (false, true) => ("◇", style::CHANGED),
        };
        Span::styled(format!("{glyph}{}", if lane % 16 == 15 { " " } else { "" }), look)
    });
    let count = Span::raw(format!("{} on", exec.count_ones()));
    [Span::styled("EXEC ", style::HEADING)].into_iter().chain(lanes).chain([count]).collect()
}
