//! Replies as plain text, for scripts and for the screen's lines of messages.

use gcnsim_isa::Result;

use super::{Panel, Viewport, panel};
use crate::command::Reply;
use crate::model::OnProgress;
use crate::session::{Pane, Session};

impl Session {
    /// Runs a command, and gives the lines that it prints. `#` starts a comment.
    pub fn execute(&mut self, line: &str, on_progress: OnProgress) -> Result<Vec<String>> {
        let reply = self.run_command(line, on_progress)?;
        Ok(lines(self, reply))
    }
}

pub(super) fn lines(session: &mut Session, reply: Reply) -> Vec<String> {
    match reply {
        Reply::Lines(lines) => lines,
        Reply::Pane(pane) => pane_lines(session, pane),
        Reply::AtFinding(mut lines) | Reply::Moved(mut lines) => {
            lines.push(session.position());
            lines
        }
    }
}

fn pane_lines(session: &mut Session, pane: Pane) -> Vec<String> {
    let height = match pane {
        Pane::Help | Pane::Findings | Pane::Waves | Pane::Sgprs | Pane::Timeline | Pane::Variables => 1 << 16,
        _ => 12,
    };
    let Panel { title, lines, .. } = panel(session, pane, Viewport { width: 80, height, is_alone: true });
    [title].into_iter().chain(lines.iter().map(|line| line.to_string().trim_end().into())).collect()
}
