//! The panes. Each turns the session into lines for a given size, and keeps no state of its own.

mod banks;
mod code;
mod memory;
mod registers;
mod screen;
mod style;
mod text;
mod waves;

use ratatui::layout::Size;
use ratatui::text::Line;

pub(crate) use self::screen::{Placed, draw, draw_progress};
use crate::Session;
use crate::session::Pane;

struct Panel {
    title: String,
    lines: Vec<Line<'static>>,
    /// How far its cursor moves for a row.
    row_items: usize,
}

impl Panel {
    fn new(title: impl Into<String>, lines: Vec<Line<'static>>) -> Self {
        Panel { title: title.into(), lines, row_items: 1 }
    }

    /// One that has nothing to show, and says why.
    fn empty(title: &str, reason: &str) -> Self {
        Panel::new(title, vec![Line::styled(format!(" {reason}"), style::FAINT)])
    }
}

#[derive(Clone, Copy)]
struct Room {
    width: usize,
    height: usize,
    /// The pane that goes with this one is not in view: the source for the code, loads in flight for the timeline.
    is_alone: bool,
}

impl Room {
    fn of(size: Size, is_alone: bool) -> Self {
        Room { width: size.width.into(), height: usize::from(size.height).max(1), is_alone }
    }
}

fn panel(session: &mut Session, pane: Pane, room: Room) -> Panel {
    match pane {
        Pane::Code => code::instructions(session, room),
        Pane::Source => code::source(session, room),
        Pane::Vgprs => registers::vectors(session, room),
        Pane::Sgprs => registers::scalars(session, room),
        Pane::Lds => memory::lds(session, room),
        Pane::Buffers => memory::buffer(session, room),
        Pane::Banks => banks::heat_map(session, room),
        Pane::Waves => waves::list(session, room),
        Pane::Timeline => waves::timeline(session, room),
        Pane::InFlight => waves::in_flight(session),
        Pane::Findings => text::findings(session, room),
        Pane::Help => text::help(session, room),
    }
}

/// A pane as plain text.
pub(crate) fn text(session: &mut Session, pane: Pane) -> Vec<String> {
    let height = match pane {
        Pane::Help | Pane::Findings | Pane::Waves | Pane::Sgprs | Pane::Timeline => 1 << 16,
        _ => 12,
    };
    let Panel { title, lines, .. } = panel(session, pane, Room { width: 80, height, is_alone: true });
    [title].into_iter().chain(lines.iter().map(|line| line.to_string().trim_end().into())).collect()
}

/// The first of `count` rows to show, so that the cursor's is a third of the way down where it can be.
fn scrolled(cursor: usize, count: usize, height: usize) -> usize {
    cursor.saturating_sub(height / 3).min(count.saturating_sub(height))
}

/// The same, a page at a time, so that a table stands still while the cursor moves in it.
fn paged(cursor: usize, count: usize, height: usize) -> usize {
    (cursor - cursor % height.max(1)).min(count.saturating_sub(height))
}
