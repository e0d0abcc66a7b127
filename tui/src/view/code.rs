//! The instructions, and the source or IR that they come from.

use gcnsim_object::{ListedInstruction, demangle};
use gcnsim_sim::WaveState;
use ratatui::text::{Line, Span};

use super::{Panel, Viewport, scrolled, style};
use crate::Session;
use crate::model::file_name;

/// An instruction with no line of its own is shown with one that is at most so many instructions away.
const NEARBY: usize = 64;

pub(super) fn instructions(session: &Session, viewport: Viewport) -> Panel {
    let code = &session.debugger.code;
    let cursor = session.cursors.instruction;
    let near = cursor.saturating_sub(viewport.height)..code.instructions.len().min(cursor + viewport.height + 1);
    let mut lines = Vec::new();
    let mut cursor_row = 0;
    let mut last_line = None;
    let findings = session.debugger.findings();
    for index in near {
        let listed = &code.instructions[index];
        let line = code.object.line_at(listed.pc);
        lines.extend(listed.labels.iter().map(|label| Line::styled(format!("{}:", demangle(label)), style::NAME)));
        // Assembly is its own source.
        if let Some(at) = line.as_ref().filter(|at| viewport.is_alone && line != last_line && !at.file.ends_with(".s"))
        {
            let text = code.source_text(at).map_or(file_name(&at.file), str::trim);
            lines.push(Line::styled(format!("{:>8}: {text}", at.line), style::NAME));
        }
        if index == cursor {
            cursor_row = lines.len();
        }
        let number = match viewport.is_alone {
            true => String::new(),
            false => format!("{:>4}", line.as_ref().map(|line| line.line.to_string()).unwrap_or_default()),
        };
        let is_blamed = findings.iter().flat_map(|found| &found.finding.sites).any(|site| site.pc == Some(listed.pc));
        lines.push(instruction_line(session, listed, &number, is_blamed, index == cursor));
        last_line = line.or(last_line);
    }
    let top = scrolled(cursor_row, lines.len(), viewport.height);
    let line = match code.instructions.get(cursor) {
        Some(listed) if viewport.is_alone => code.object.line_at(listed.pc),
        _ => None,
    };
    let title = line.map_or("code".into(), |at| {
        format!("{}:{}  {}", file_name(&at.file), at.line, code.source_text(&at).unwrap_or_default().trim())
    });
    Panel::new(title.trim_end(), lines.into_iter().skip(top).take(viewport.height).collect())
}

fn instruction_line(
    session: &Session,
    listed: &ListedInstruction,
    number: &str,
    is_blamed: bool,
    is_cursor: bool,
) -> Line<'static> {
    let debugger = &session.debugger;
    let mut here =
        debugger.group().waves.iter().filter(|wave| wave.pc() == listed.pc && wave.state() != WaveState::Ended);
    let is_current = here.clone().any(|wave| wave.index() == debugger.selected().wave);
    let (arrow, look) = match here.next() {
        _ if is_current => ('▶', style::CURRENT),
        Some(_) => ('▷', style::PLAIN),
        None => (' ', style::PLAIN),
    };
    let has_break = debugger.stops().iter().any(|stop| stop.trigger.breaks_at(listed.pc));
    Line::from(vec![
        Span::styled(if has_break { "●" } else { " " }, style::BAD),
        Span::styled(arrow.to_string(), look),
        Span::styled(if is_blamed { "!" } else { " " }, style::BAD),
        Span::styled(format!("{:#06x}", listed.pc), if is_cursor { style::CURSOR } else { style::FAINT }),
        Span::styled(format!("{number} "), style::NAME),
        Span::styled(listed.text.clone(), look),
    ])
}

pub(super) fn source(session: &mut Session, viewport: Viewport) -> Panel {
    let debugger = &session.debugger;
    let cursors = &mut session.cursors;
    let code = &debugger.code;
    let (before, after) = code.instructions.split_at(cursors.instruction);
    let mut nearby = after.iter().take(NEARBY).chain(before.iter().rev().take(NEARBY));
    let Some(near) = nearby.find_map(|listed| code.object.line_at(listed.pc)) else {
        return Panel::empty("source", "this code has no line table; build it with -g");
    };
    let Some(text) = code.source(&near.file) else {
        return Panel::empty("source", &format!("cannot read {}", near.file));
    };
    let current = code
        .object
        .line_at(debugger.wave().pc())
        .filter(|at| at.file == near.file && debugger.wave().state() != WaveState::Ended);
    let usual = scrolled(near.line as usize - 1, text.len(), viewport.height);
    let top = usual.saturating_add_signed(cursors.source).min(text.len().saturating_sub(viewport.height));
    cursors.source = top as isize - usual as isize;
    let lines = text.iter().zip(1..).skip(top).take(viewport.height).map(|(text, number)| {
        let is_current = current.as_ref().is_some_and(|at| at.line == number);
        let (arrow, look) = if is_current { ('▶', style::CURRENT) } else { (' ', style::PLAIN) };
        Line::from(vec![
            Span::styled(arrow.to_string(), look),
            Span::styled(format!("{number:>4}"), if number == near.line { style::CURSOR } else { style::NAME }),
            Span::styled(format!(" {text}"), look),
        ])
    });
    Panel::new(file_name(&near.file), lines.collect())
}
