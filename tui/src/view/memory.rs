//! LDS by variable, and the global buffers.

use std::ops::Range;

use gcnsim_launch::BufferId;
use gcnsim_object::LdsVariable;
use ratatui::text::{Line, Span};

use super::style::{self, Cell, cell_width};
use super::{Panel, Viewport, paged};
use crate::Session;
use crate::command::place_name;
use crate::model::Place;

const HEAD_COLUMNS: usize = 7;

enum Row {
    Heading(String),
    /// What stands before these dwords.
    Words(String, Range<usize>),
}

/// The widest table that fits. `rows` gives the rows in view for a number of columns.
fn table(title: String, viewport: Viewport, rows: impl Fn(usize) -> Vec<Row>, cell: impl Fn(usize) -> Cell) -> Panel {
    let layouts = [32, 16, 8, 4, 2, 1].into_iter().map(|columns| {
        let rows = rows(columns);
        let words = |row: &Row| if let Row::Words(_, words) = row { words.clone() } else { 0..0 };
        let head = |row: &Row| if let Row::Words(head, _) = row { head.len() + 1 } else { 0 };
        let width = cell_width(&rows.iter().flat_map(words).map(&cell).collect::<Vec<_>>());
        (columns, rows.iter().map(head).fold(HEAD_COLUMNS, usize::max), width, rows)
    });
    let mut fitting =
        layouts.filter(|(columns, head, width, _)| *columns == 1 || head + columns * (width + 1) <= viewport.width);
    let (columns, head_width, width, rows) = fitting.next().unwrap_or_default();
    let lines = rows.into_iter().map(|row| match row {
        Row::Heading(text) => Line::styled(text, style::NAME),
        Row::Words(head, words) => {
            let head = Span::styled(format!("{head:<head_width$}"), style::FAINT);
            [head].into_iter().chain(words.map(|index| cell(index).span(width))).collect()
        }
    });
    Panel { row_items: columns, ..Panel::new(title, lines.collect()) }
}

fn word(bytes: &[u8], index: usize) -> u32 {
    bytes.iter().skip(4 * index).take(4).rev().fold(0, |word, &byte| (word << 8) | u32::from(byte))
}

/// The variables in order, with what lies between them.
fn regions(named: &[LdsVariable], size: u32) -> Vec<LdsVariable> {
    let mut named = named.to_vec();
    named.sort_by_key(|region| region.offset);
    let mut regions = Vec::new();
    let mut end = 0;
    for region in named.into_iter().chain([LdsVariable { name: String::new(), offset: size, size: 0 }]) {
        regions.push(LdsVariable {
            name: "unnamed".into(),
            offset: end,
            size: region.offset.min(size).saturating_sub(end),
        });
        end = end.max(region.offset.saturating_add(region.size));
        regions.push(LdsVariable { size: region.size.min(size.saturating_sub(region.offset)), ..region });
    }
    regions.retain(|region| region.size > 0);
    regions
}

pub(super) fn lds(session: &mut Session, viewport: Viewport) -> Panel {
    let accessed = session.debugger.lds_access().map(|access| access.dwords()).unwrap_or_default();
    let debugger = &session.debugger;
    let prepared = session.debugger.launch().prepared();
    if prepared.lds_bytes == 0 {
        return Panel::empty("LDS", "this kernel has no LDS");
    }
    let bytes = debugger.group().lds.bytes();
    let old = session.previous_group().map(|group| group.lds.bytes());
    let cursor = session.cursors.lds.min(prepared.lds_bytes.div_ceil(4) as usize - 1);
    let regions = regions(&prepared.lds_regions, prepared.lds_bytes);
    let rows = |columns: usize| {
        let mut rows = Vec::new();
        for region in &regions {
            let words = region.offset as usize / 4..(region.offset + region.size).div_ceil(4) as usize;
            rows.push(Row::Heading(format!("{}: {} bytes at {:#x}", region.name, region.size, region.offset)));
            rows.extend(
                words
                    .clone()
                    .step_by(columns)
                    .map(|first| Row::Words(format!("{:#06x}", 4 * first), first..words.end.min(first + columns))),
            );
        }
        let own = rows.iter().position(|row| matches!(row, Row::Words(_, words) if words.contains(&cursor)));
        let top = paged(own.unwrap_or(0), rows.len(), viewport.height);
        rows.into_iter().skip(top).take(viewport.height).collect()
    };
    let cell = |index| Cell {
        text: session.radix.show(word(bytes, index)),
        is_changed: old.is_some_and(|old| word(old, index) != word(bytes, index)),
        is_accessed: accessed.contains(&(4 * index as u32)),
        is_cursor: index == cursor,
        ..Cell::default()
    };
    let place = Place::Lds { group: debugger.selected().group, address: 4 * cursor as u32, bytes: 4 };
    table(format!("{}, {}", place_name(debugger, place), session.radix.name()), viewport, rows, cell)
}

pub(super) fn buffer(session: &Session, viewport: Viewport) -> Panel {
    let buffers = session.debugger.buffers();
    let cursors = &session.cursors;
    let Some(buffer) = buffers.get(cursors.buffer) else {
        return Panel::empty("buffers", "this launch has no buffers");
    };
    let bytes = buffer.bytes();
    let radix = session.buffer_radices[cursors.buffer];
    let address = BufferId(cursors.buffer).address();
    let count = bytes.len().div_ceil(4);
    let height = viewport.height.saturating_sub(1).max(1);
    let heading = format!(
        "{}: {} bytes at {address:#x} (buffer {} of {})",
        buffer.name,
        bytes.len(),
        cursors.buffer + 1,
        buffers.len()
    );
    let rows = |columns: usize| {
        let top = paged(cursors.word / columns, count.div_ceil(columns), height);
        let firsts = (top * columns..count).step_by(columns).take(height);
        let rows = firsts.map(|first| Row::Words(format!("[{first}]"), first..count.min(first + columns)));
        [Row::Heading(heading.clone())].into_iter().chain(rows).collect()
    };
    let cell = |index| Cell {
        text: radix.show(word(bytes, index)),
        is_changed: session.previous_word(address + 4 * index as u64).is_some_and(|old| old != word(bytes, index)),
        is_cursor: index == cursors.word,
        ..Cell::default()
    };
    table(format!("{}[{}], {}", buffer.name, cursors.word, radix.name()), viewport, rows, cell)
}
