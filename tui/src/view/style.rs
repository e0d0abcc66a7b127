//! The terminal's own sixteen colours, so that any theme works. Whatever a colour says, a mark says too.

use ratatui::style::{Color, Modifier, Style};
use ratatui::text::Span;

pub(super) const PLAIN: Style = Style::new();
pub(super) const FAINT: Style = Style::new().add_modifier(Modifier::DIM);
pub(super) const HEADING: Style = Style::new().fg(Color::Cyan).add_modifier(Modifier::BOLD);
pub(super) const NAME: Style = Style::new().fg(Color::Cyan);
pub(super) const CURRENT: Style = Style::new().fg(Color::Green).add_modifier(Modifier::BOLD);
pub(super) const GOOD: Style = Style::new().fg(Color::Green);
pub(super) const CHANGED: Style = Style::new().fg(Color::Yellow).add_modifier(Modifier::BOLD);
pub(super) const BAD: Style = Style::new().fg(Color::Red).add_modifier(Modifier::BOLD);
pub(super) const CURSOR: Style = Style::new().add_modifier(Modifier::REVERSED);

/// A value in a table.
#[derive(Clone, Default)]
pub(super) struct Cell {
    pub text: String,
    pub is_changed: bool,
    /// Its lane is off in EXEC.
    pub is_idle: bool,
    /// The next instruction accesses it.
    pub is_accessed: bool,
    pub is_cursor: bool,
}

impl Cell {
    /// The text, then a mark, in `width + 1` columns.
    pub fn span(&self, width: usize) -> Span<'static> {
        let (mark, style) = match self {
            Cell { is_changed: true, .. } => ('*', CHANGED),
            Cell { is_accessed: true, .. } => ('<', GOOD),
            Cell { is_idle: true, .. } => ('·', FAINT),
            _ => (' ', PLAIN),
        };
        Span::styled(format!("{:>width$}{mark}", self.text), if self.is_cursor { style.patch(CURSOR) } else { style })
    }
}

/// The columns that the widest needs, with a gap before it unless that takes a tenth column.
pub(super) fn cell_width<'a>(cells: impl IntoIterator<Item = &'a Cell>) -> usize {
    const DWORD_DIGITS: usize = 8;
    let widest = cells.into_iter().map(|cell| cell.text.len()).fold(2, usize::max);
    widest + usize::from(widest != DWORD_DIGITS)
}
