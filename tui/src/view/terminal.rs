//! Runs an [`Interface`] on the real terminal, and leaves that as it found it, however it ends.
//!
//! A long command looks at the keyboard between slices of work, and so does the timed run that
//! counts cycles while the user thinks.

use std::collections::VecDeque;
use std::io::{self, stdout};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use crossterm::cursor::Show;
use crossterm::event::{self, DisableMouseCapture, EnableMouseCapture, Event, KeyCode, KeyModifiers};
use crossterm::execute;
use ratatui::DefaultTerminal;
use ratatui::buffer::Buffer;

use super::keys::Interface;
use super::screen;
use crate::session::Pane;

/// How long work may go on without a look at the keyboard.
const SLICE: Duration = Duration::from_millis(40);
/// Counting cycles takes a copy of the buffers. For larger ones it waits until the timeline is asked for.
const FREELY_COPIED_BYTES: usize = 128 << 20;

struct Screen {
    terminal: DefaultTerminal,
    /// The last whole frame.
    frame: Buffer,
    /// What was typed while a command ran.
    pending: VecDeque<Event>,
    /// Set by `q` during a command.
    must_quit: bool,
}

fn restore() {
    // A terminal that has gone needs no restoring.
    let _ = execute!(stdout(), DisableMouseCapture, Show);
    let _ = ratatui::try_restore();
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore();
    }
}

/// It takes a thread: after a hang-up, crossterm's wait for a key never returns.
#[cfg(unix)]
fn restore_on_signal() -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM])?;
    std::thread::spawn(move || {
        signals.forever().try_for_each(|signal| {
            let _nothing_more_is_drawn = stdout().lock();
            restore();
            signal_hook::low_level::emulate_default_handler(signal)
        })
    });
    Ok(())
}

/// Runs `commands`, and then does as the user says until they quit.
pub fn interact(interface: &mut Interface, commands: &[String]) -> io::Result<()> {
    #[cfg(unix)]
    restore_on_signal()?;
    let mut screen =
        Screen { terminal: ratatui::try_init()?, frame: Buffer::default(), pending: VecDeque::new(), must_quit: false };
    execute!(stdout(), EnableMouseCapture)?;
    screen.draw(interface)?;
    for command in commands {
        interface.run(command, &mut screen.on_progress());
        if interface.has_failed || screen.must_quit {
            break;
        }
    }
    while !interface.session.has_quit() && !screen.must_quit {
        if screen.pending.is_empty() && !event::poll(Duration::ZERO)? {
            count_cycles(interface);
            screen.draw(interface)?;
        }
        if let Some(event) = screen.next_event(interface)? {
            interface.handle(&event, &mut screen.on_progress());
        }
    }
    Ok(())
}

fn wants_cycles(interface: &Interface) -> bool {
    let debugger = &interface.session.debugger;
    let bytes: usize = debugger.buffers().iter().map(|buffer| buffer.bytes().len()).sum();
    debugger.clocks().is_none() && (bytes <= FREELY_COPIED_BYTES || interface.session.pane == Pane::Timeline)
}

/// For one slice at most.
fn count_cycles(interface: &mut Interface) {
    let start = Instant::now();
    while wants_cycles(interface) && start.elapsed() < SLICE {
        interface.session.debugger.advance_clock();
    }
}

impl Screen {
    fn draw(&mut self, interface: &mut Interface) -> io::Result<()> {
        self.frame = self.terminal.draw(|frame| interface.draw(frame))?.buffer.clone();
        Ok(())
    }

    /// None if there is work to get on with.
    fn next_event(&mut self, interface: &Interface) -> io::Result<Option<Event>> {
        match self.pending.pop_front() {
            None if !wants_cycles(interface) || event::poll(Duration::ZERO)? => event::read().map(Some),
            pending => Ok(pending),
        }
    }

    fn on_progress(&mut self) -> impl FnMut(u64) -> ControlFlow<()> {
        let mut last = Instant::now();
        move |time| {
            if last.elapsed() < SLICE {
                return ControlFlow::Continue(());
            }
            last = Instant::now();
            // The main loop meets a terminal's failure again, and reports it.
            if self.show_progress(time).unwrap_or(false) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        }
    }

    /// Tells whether the command may go on.
    fn show_progress(&mut self, time: u64) -> io::Result<bool> {
        while event::poll(Duration::ZERO)? {
            match event::read()? {
                Event::Key(key)
                    if key.code == KeyCode::Esc
                        || (key.code, key.modifiers) == (KeyCode::Char('c'), KeyModifiers::CONTROL) =>
                {
                    self.pending.clear();
                    return Ok(false);
                }
                Event::Key(key) if key.code == KeyCode::Char('q') && !self.is_typing_ahead() => self.must_quit = true,
                event @ Event::Key(_) => self.pending.push_back(event),
                _ => {}
            }
        }
        self.terminal.draw(|frame| {
            let buffer = frame.buffer_mut();
            buffer.area.intersection(self.frame.area).positions().for_each(|at| buffer[at] = self.frame[at].clone());
            screen::draw_progress(buffer, time);
        })?;
        Ok(!self.must_quit)
    }

    /// Whether the pending keys have opened the prompt, where `q` is a letter.
    fn is_typing_ahead(&self) -> bool {
        let codes = self.pending.iter().filter_map(|event| Some(event.as_key_event()?.code));
        codes.rev().take_while(|&code| code != KeyCode::Enter).any(|code| code == KeyCode::Char(':'))
    }
}
