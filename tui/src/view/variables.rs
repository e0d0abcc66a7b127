//! The source's variables, in the selected lane.

use ratatui::text::{Line, Span};

use super::{Panel, Viewport, style};
use crate::Session;
use crate::model::Listed;

pub(super) fn list(session: &mut Session, viewport: Viewport) -> Panel {
    let title = format!("Variables, lane {}", session.debugger.lane);
    let rows = match session.debugger.variables(Listed::All) {
        Ok(rows) if rows.is_empty() => return Panel::empty(&title, "there are none here"),
        Ok(rows) => rows,
        Err(why) => return Panel::empty(&title, &why),
    };
    session.cursors.variable = session.cursors.variable.min(rows.len().saturating_sub(viewport.height));
    let width = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    let line = |(name, value): (String, String)| {
        let is_changed =
            session.previous.as_ref().is_some_and(|old| old.has_another(&name, &value, session.debugger.lane));
        let look = match () {
            () if value.starts_with('<') => style::FAINT,
            () if is_changed => style::CHANGED,
            () => style::PLAIN,
        };
        Line::from(vec![Span::styled(format!(" {name:>width$}"), style::NAME), " = ".into(), Span::styled(value, look)])
    };
    Panel::new(title, rows.into_iter().skip(session.cursors.variable).take(viewport.height).map(line).collect())
}
