//! All that knows a terminal: the keys, the screen and its panes. A pane turns the session into lines for a given size,
//! and keeps no state of its own.

mod banks;
mod code;
mod keys;
mod memory;
mod registers;
mod screen;
mod style;
mod terminal;
mod text;
mod transcript;
mod variables;
mod waves;

use ratatui::layout::Size;
use ratatui::text::Line;

pub use self::keys::Interface;
pub use self::terminal::interact;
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
struct Viewport {
    width: usize,
    height: usize,
    /// The pane that goes with this one is not in view: the source for the code, loads in flight for the timeline.
    is_alone: bool,
}

impl Viewport {
    fn of(size: Size, is_alone: bool) -> Self {
        Viewport { width: size.width.into(), height: usize::from(size.height).max(1), is_alone }
    }
}

fn panel(session: &mut Session, pane: Pane, viewport: Viewport) -> Panel {
    match pane {
        Pane::Code => code::instructions(session, viewport),
        Pane::Source => code::source(session, viewport),
        Pane::Variables => variables::list(session, viewport),
        Pane::Vgprs => registers::vectors(session, viewport),
        Pane::Sgprs => registers::scalars(session, viewport),
        Pane::Lds => memory::lds(session, viewport),
        Pane::Buffers => memory::buffer(session, viewport),
        Pane::Banks => banks::heat_map(session, viewport),
        Pane::Waves => waves::list(session, viewport),
        Pane::Timeline => waves::timeline(session, viewport),
        Pane::InFlight => waves::in_flight(session),
        Pane::Findings => text::findings(session, viewport),
        Pane::Help => text::help(session, viewport),
    }
}

/// The first of `count` rows to show, so that the cursor's is a third of the way down where it can be.
fn scrolled(cursor: usize, count: usize, height: usize) -> usize {
    cursor.saturating_sub(height / 3).min(count.saturating_sub(height))
}

/// The same, a page at a time, so that a table stands still while the cursor moves in it.
fn paged(cursor: usize, count: usize, height: usize) -> usize {
    (cursor - cursor % height.max(1)).min(count.saturating_sub(height))
}
