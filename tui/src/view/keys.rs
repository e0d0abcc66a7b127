//! The full-screen interface apart from the terminal: keys and the mouse in, frames out.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseEvent, MouseEventKind};
use gcnsim_isa::WAVE_LANES;
use ratatui::Frame;
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;

use super::screen::{self, Placed};
use super::transcript;
use crate::Session;
use crate::command::Reply;
use crate::command::table::COMMANDS;
use crate::model::OnProgress;
use crate::session::Pane;

const WHEEL_ROWS: isize = 3;
const MAX_MAGNIFICATION: usize = 16;

pub struct Interface {
    pub session: Session,
    pub has_colour: bool,
    pub(crate) is_zoomed: bool,
    pub(crate) is_helping: bool,
    is_in_code: bool,
    /// What a wide screen shows beside the VGPRs.
    pub(crate) companion: Pane,
    pub(crate) placed: Vec<Placed>,
    /// What the last command printed.
    pub(crate) messages: Vec<String>,
    pub(crate) has_failed: bool,
    pub(crate) prompt: Option<Input>,
    history: Vec<String>,
    /// The entry of the history that the prompt shows, or its length for a new line.
    recalled: usize,
}

fn nudge(cursor: &mut usize, by: isize, count: usize) {
    *cursor = cursor.saturating_add_signed(by).min(count.saturating_sub(1));
}

impl Interface {
    pub fn new(session: Session) -> Self {
        Interface {
            session,
            has_colour: true,
            is_zoomed: false,
            is_helping: false,
            is_in_code: true,
            companion: Pane::Banks,
            placed: Vec::new(),
            messages: Vec::new(),
            has_failed: false,
            prompt: None,
            history: Vec::new(),
            recalled: 0,
        }
    }

    pub fn draw(&mut self, frame: &mut Frame) {
        screen::draw(self, frame);
    }

    pub(crate) fn focus(&self) -> Pane {
        match () {
            () if self.is_helping => Pane::Help,
            () if self.is_in_code => Pane::Code,
            () => self.session.pane,
        }
    }

    /// Runs a command, and shows what it prints or what is wrong with it.
    pub fn run(&mut self, line: &str, on_progress: OnProgress) {
        let pane = self.session.pane;
        let result = self.session.run_command(line, on_progress);
        if matches!(result, Ok(Reply::Pane(Pane::Help))) {
            self.is_helping = true;
            return;
        }
        self.has_failed = result.is_err();
        // The panes show a finding in full, and where the wavefront stands.
        self.messages = match result {
            Ok(Reply::AtFinding(_)) => vec![self.session.position()],
            Ok(Reply::Moved(lines)) if !lines.is_empty() => lines,
            Ok(reply) => transcript::lines(&mut self.session, reply),
            Err(error) => match &error.help {
                Some(help) => vec![format!("error: {error}; {help}")],
                None => vec![format!("error: {error}")],
            },
        };
        if self.session.pane != pane {
            self.choose(self.session.pane);
        }
    }

    fn choose(&mut self, pane: Pane) {
        self.session.pane = pane;
        self.is_in_code = false;
        self.is_helping = false;
        if pane != Pane::Vgprs {
            self.companion = pane;
        }
    }

    pub fn handle(&mut self, event: &Event, on_progress: OnProgress) {
        let command = match event {
            Event::Key(key) if key.kind == KeyEventKind::Release => None,
            Event::Key(key) if self.prompt.is_some() => self.type_key(*key),
            Event::Key(key) => self.press(*key),
            Event::Mouse(mouse) => {
                self.point(*mouse);
                None
            }
            _ => None,
        };
        if let Some(command) = command {
            self.run(&command, on_progress);
        }
    }

    fn open_prompt(&mut self, text: String) {
        self.prompt = Some(Input::new(text));
        self.recalled = self.history.len();
        self.is_helping = false;
    }

    /// Gives the line, once it is whole. An empty one repeats the last.
    fn type_key(&mut self, key: KeyEvent) -> Option<String> {
        let mut input = self.prompt.take()?;
        match key.code {
            KeyCode::Esc => return None,
            KeyCode::Char('c') if key.modifiers == KeyModifiers::CONTROL => return None,
            KeyCode::Backspace if input.value().is_empty() => return None,
            KeyCode::Enter => {
                let line = input.value().trim();
                if !line.is_empty() && self.history.last().is_none_or(|last| last != line) {
                    self.history.push(line.into());
                }
                return self.history.last().cloned();
            }
            KeyCode::Up | KeyCode::Down => {
                nudge(&mut self.recalled, if key.code == KeyCode::Up { -1 } else { 1 }, self.history.len() + 1);
                input = Input::new(self.history.get(self.recalled).cloned().unwrap_or_default());
            }
            KeyCode::Tab => input = self.complete(input),
            _ => drop(input.handle_event(&Event::Key(key))),
        }
        self.prompt = Some(input);
        None
    }

    fn complete(&mut self, input: Input) -> Input {
        let names: Vec<_> =
            COMMANDS.iter().map(|command| command.names[0]).filter(|name| name.starts_with(input.value())).collect();
        let Some(first) = names.first() else { return input };
        let shared = (0..=first.len()).rev().find(|&end| names.iter().all(|name| name.starts_with(&first[..end])));
        self.messages = vec![names.join(" ")];
        self.has_failed = false;
        Input::new(format!("{}{}", &first[..shared.unwrap_or(0)], if names.len() == 1 { " " } else { "" }))
    }

    /// Gives the command that the key stands for, if it does more than change the view.
    fn press(&mut self, key: KeyEvent) -> Option<String> {
        let focus = self.focus();
        let page = self.placed_at(self.focus()).map_or(1, |placed| placed.area.height as isize - 2).max(1);
        match key.code {
            KeyCode::Char('c' | 'd') if key.modifiers == KeyModifiers::CONTROL => return Some("quit".into()),
            KeyCode::Char(_) if key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) => {}
            KeyCode::Char(letter) => return self.press_letter(letter),
            KeyCode::Esc => {
                self.is_zoomed &= self.is_helping;
                self.is_helping = false;
                self.messages.clear();
            }
            KeyCode::Tab | KeyCode::BackTab => self.is_in_code = !self.is_in_code,
            KeyCode::Enter if self.session.pane == Pane::Findings => {
                return Some(format!("finding {}", self.session.cursors.finding + 1));
            }
            KeyCode::Enter if self.session.pane == Pane::Vgprs => self.session.is_grid = !self.session.is_grid,
            KeyCode::Up => self.scroll(focus, -1),
            KeyCode::Down => self.scroll(focus, 1),
            KeyCode::PageUp => self.scroll(focus, -page),
            KeyCode::PageDown => self.scroll(focus, page),
            KeyCode::Home => self.scroll(focus, isize::MIN),
            KeyCode::End => self.scroll(focus, isize::MAX),
            KeyCode::Left => self.shift(focus, -1),
            KeyCode::Right => self.shift(focus, 1),
            _ => {}
        }
        None
    }

    fn press_letter(&mut self, letter: char) -> Option<String> {
        let debugger = &self.session.debugger;
        let place = self.session.place_under_cursor();
        let id = debugger.selected();
        let pc = debugger.code.instructions.get(self.session.cursors.instruction).map(|listed| listed.pc);
        let waves = debugger.group().waves.len() as u32;
        let groups = debugger.launch().prepared().grid.group_count();
        let round = |index: u32, count: u32, is_back: bool| {
            if is_back { index.checked_sub(1).unwrap_or(count - 1) } else { (index + 1) % count }
        };
        self.is_helping = !self.is_helping && letter == '?';
        match letter {
            '?' => {}
            ':' => self.open_prompt(String::new()),
            'e' => self.open_prompt(format!("set {} = ", place?)),
            'z' => self.is_zoomed = !self.is_zoomed,
            '0'..='9' => self.choose(Pane::ALL[(letter as usize - '0' as usize + Pane::NUMBERED - 1) % Pane::NUMBERED]),
            '<' | '>' => self.leaf(if letter == '<' { -1 } else { 1 }),
            'w' => return Some(format!("watch {}", place?)),
            'o' => return Some(format!("who {}", place?)),
            'u' => return Some(format!("until {:#x}", pc?)),
            'b' => {
                let pc = pc?;
                let stops = debugger.stops();
                let existing = stops.iter().find(|stop| stop.trigger.breaks_at(pc));
                return Some(existing.map_or(format!("break {pc:#x}"), |stop| format!("delete {}", stop.number)));
            }
            '[' | ']' => return Some(format!("wave {}.{}", id.group, round(id.wave, waves, letter == '['))),
            '{' | '}' => return Some(format!("wave {}.0", round(id.group, groups, letter == '{'))),
            _ => {
                return COMMANDS
                    .iter()
                    .find(|command| command.key == Some(letter))
                    .map(|command| command.names[0].into());
            }
        }
        None
    }

    fn placed_at(&self, pane: Pane) -> Option<&Placed> {
        self.placed.iter().rfind(|placed| placed.pane == pane)
    }

    fn point(&mut self, mouse: MouseEvent) {
        let under = self.placed.iter().find(|placed| placed.area.contains((mouse.column, mouse.row).into()));
        let Some(pane) = under.map(|placed| placed.pane) else { return };
        match mouse.kind {
            MouseEventKind::ScrollUp => self.scroll(pane, -WHEEL_ROWS),
            MouseEventKind::ScrollDown => self.scroll(pane, WHEEL_ROWS),
            MouseEventKind::ScrollLeft => self.shift(pane, -1),
            MouseEventKind::ScrollRight => self.shift(pane, 1),
            MouseEventKind::Down(_) if pane == Pane::Code => self.is_in_code = true,
            MouseEventKind::Down(_) if pane == Pane::Vgprs || pane == self.companion => self.choose(pane),
            _ => {}
        }
    }

    /// Moves a pane's cursor by rows.
    fn scroll(&mut self, pane: Pane, rows: isize) {
        let items = rows.saturating_mul(self.placed_at(pane).map_or(1, |placed| placed.row_items) as isize);
        let vectors = self.session.vector_registers().len();
        let debugger = &mut self.session.debugger;
        let cursors = &mut self.session.cursors;
        match pane {
            Pane::Code => {
                nudge(&mut cursors.instruction, rows, debugger.code.instructions.len());
                cursors.source = 0;
            }
            Pane::Source => cursors.source = cursors.source.saturating_add(rows),
            Pane::Vgprs if !self.session.is_grid => nudge(&mut cursors.vgpr, rows, vectors),
            Pane::Findings => nudge(&mut cursors.finding, rows, debugger.findings().len()),
            Pane::Variables => nudge(&mut cursors.variable, rows, usize::MAX),
            Pane::Help => nudge(&mut cursors.help, rows, usize::MAX),
            Pane::Vgprs | Pane::Sgprs | Pane::Lds | Pane::Buffers => self.shift(pane, items),
            Pane::Banks | Pane::Timeline | Pane::Waves | Pane::InFlight => {}
        }
    }

    /// Moves a pane's cursor along its row.
    fn shift(&mut self, pane: Pane, by: isize) {
        let sgprs = self.session.scalar_registers().len();
        let debugger = &mut self.session.debugger;
        let cursors = &mut self.session.cursors;
        match pane {
            Pane::Sgprs => nudge(&mut cursors.sgpr, by, sgprs),
            Pane::Lds => nudge(&mut cursors.lds, by, debugger.launch().prepared().lds_bytes.div_ceil(4) as usize),
            Pane::Buffers => {
                let words = debugger.buffers().get(cursors.buffer).map_or(0, |buffer| buffer.bytes().len().div_ceil(4));
                nudge(&mut cursors.word, by, words);
            }
            Pane::Timeline => nudge(&mut cursors.magnification, by, MAX_MAGNIFICATION),
            _ => nudge(&mut debugger.lane, by, WAVE_LANES),
        }
    }

    /// Turns to another buffer or VGPR.
    fn leaf(&mut self, by: isize) {
        let vectors = self.session.vector_registers().len();
        let debugger = &self.session.debugger;
        let cursors = &mut self.session.cursors;
        if self.session.pane == Pane::Buffers {
            nudge(&mut cursors.buffer, by, debugger.buffers().len());
            cursors.word = 0;
        } else {
            nudge(&mut cursors.vgpr, by, vectors);
        }
    }
}
