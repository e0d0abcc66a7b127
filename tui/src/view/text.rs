//! The panes of prose: findings and help.

use ratatui::text::{Line, Span};

use super::{Panel, Viewport, style};
use crate::Session;
use crate::command::finding_lines;
use crate::command::table::COMMANDS;
use crate::session::Pane;

/// Breaks a line at spaces, and indents what follows the first break.
pub(super) fn wrapped(text: &str, width: usize) -> Vec<String> {
    let options = textwrap::Options::new(width.max(8)).subsequent_indent("    ");
    textwrap::wrap(text, options.word_splitter(textwrap::WordSplitter::NoHyphenation))
        .into_iter()
        .map(String::from)
        .collect()
}

pub(super) fn findings(session: &Session, viewport: Viewport) -> Panel {
    let findings = session.debugger.findings();
    if findings.is_empty() {
        return Panel::empty("findings", "none so far; f runs to the next");
    }
    let mut lines = Vec::new();
    let mut top = 0;
    for (index, found) in findings.iter().enumerate() {
        let is_cursor = index == session.cursors.finding.min(findings.len() - 1);
        top = if is_cursor { lines.len() } else { top };
        for (row, text) in finding_lines(index, &found.finding).iter().enumerate() {
            let look = if row == 0 { style::BAD } else { style::PLAIN };
            for (part, text) in wrapped(text, viewport.width.saturating_sub(1)).into_iter().enumerate() {
                let arrow = if is_cursor && row + part == 0 { "▶" } else { " " };
                lines.push(Line::from(vec![Span::styled(arrow, style::CURRENT), Span::styled(text, look)]));
            }
        }
    }
    let top = top.min(lines.len().saturating_sub(viewport.height));
    Panel::new(
        format!("findings so far: {}", findings.len()),
        lines.into_iter().skip(top).take(viewport.height).collect(),
    )
}

const KEYS: [(&str, &str); 11] = [
    (":", "type a command; Up and Down recall one, Tab completes"),
    ("Esc", "interrupt a run, or close this help"),
    ("0-9 z", "pick a pane; give it the whole screen"),
    ("Tab", "move the focus between the code and that pane"),
    ("arrows", "move the cursor; so do PgUp, PgDn, Home, End and the wheel"),
    ("[ ] { }", "the previous or next wavefront; workgroup"),
    ("< >", "the previous or next buffer, or VGPR"),
    ("b u", "set or clear a breakpoint at the code's cursor; run to it"),
    ("w o e", "for the value under the cursor: watch, who wrote it, edit"),
    ("Enter", "show one VGPR in all lanes; go to a finding"),
    ("marks", "* changed   · idle lane   < about to be accessed   r w read, written"),
];

pub(super) fn help(session: &mut Session, viewport: Viewport) -> Panel {
    let keys = KEYS
        .iter()
        .map(|(keys, text)| Line::from(vec![Span::styled(format!(" {keys:<8}"), style::CHANGED), Span::raw(*text)]));
    let commands = COMMANDS.iter().map(|command| {
        let key = Span::styled(format!(" {}  ", command.key.unwrap_or(' ')), style::CHANGED);
        Line::from(vec![key, Span::styled(format!("{:<32}", command.usage()), style::NAME), Span::raw(command.help)])
    });
    let notes = [
        "PLACE is s4, s[4:5], exec, vcc, scc, m0, pc, v1, v1[LANE], lds[ADDRESS], mem[ADDRESS], or dword N of a buffer \
         or variable: arg0[N], NAME[N].",
        "EXPR and COND are C's integer expressions of those, and of lane, wave, group, steps and time. A COND with \
         lane or a bare VGPR in it holds if it does for any active lane.",
        &format!("PANE is {}.", Pane::ALL.map(Pane::name).join(", ")),
    ];
    let notes = notes.into_iter().flat_map(|note| wrapped(&format!(" {note}"), viewport.width)).map(Line::from);
    let gap = || [Line::default()];
    let lines: Vec<_> = keys.chain(gap()).chain(commands).chain(gap()).chain(notes).collect();
    session.cursors.help = session.cursors.help.min(lines.len().saturating_sub(viewport.height));
    let title = if lines.len() > viewport.height { "help (arrows scroll)" } else { "help" };
    Panel::new(title, lines.into_iter().skip(session.cursors.help).take(viewport.height).collect())
}
