//! Lays the panes out. A small screen has the code, the wavefronts and one pane of choice; a larger one has more.

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length, Min};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Color;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Clear, Paragraph, Widget};

use super::keys::Interface;
use super::text::wrapped;
use super::{Viewport, panel, registers, style, waves};
use crate::session::Pane;

const SMALLEST: (u16, u16) = (40, 12);
/// From this width on the source stands beside the code, and from the next on two panes share the lower half.
const SOURCE_WIDTH: u16 = 120;
const PAIR_WIDTH: u16 = 146;
/// From this many rows for panes on, SGPRs and loads in flight are always shown.
const STRIP_FROM: u16 = 30;
const STRIP_HEIGHT: u16 = 5;
/// From this many on, the heat map has four lanes to a row instead of eight.
const TALL_FROM: u16 = 38;
const PANE_HEIGHTS: [u16; 2] = [11, 19];
/// Eight to a row.
const SGPRS_WIDTH: u16 = 80;
const WAVES_WIDTH: u16 = 27;

/// Where a pane was last drawn.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Placed {
    pub pane: Pane,
    pub area: Rect,
    /// How far its cursor moves for a row.
    pub row_items: usize,
}

/// The panes, with that of the user's choice last, and the row for EXEC.
fn arrange(interface: &Interface, body: Rect) -> (Vec<(Pane, Rect)>, Rect) {
    let chosen = interface.session.pane;
    if interface.is_helping {
        return (vec![(Pane::Help, body)], Rect::ZERO);
    } else if interface.is_zoomed {
        let [pane, exec] = Layout::vertical([Fill(1), Length(1)]).areas(body);
        return (vec![(interface.focus(), pane)], exec);
    }
    let strip = if body.height >= STRIP_FROM { STRIP_HEIGHT } else { 0 };
    let lower = PANE_HEIGHTS[usize::from(body.height >= TALL_FROM)].max(body.height / 5 * 2);
    let [upper, strip, exec, lower] = Layout::vertical([Min(4), Length(strip), Length(1), Length(lower)]).areas(body);
    let has_source = body.width >= SOURCE_WIDTH && !interface.session.debugger.code.object.source_files().is_empty();
    let [text, waves] = Layout::horizontal([Fill(1), Length(WAVES_WIDTH)]).areas(upper);
    let halves = |area| Layout::horizontal([Fill(1), Fill(1)]).areas::<2>(area);
    let [code, source] = if has_source { halves(text) } else { [text, Rect::ZERO] };
    let [scalars, in_flight] = Layout::horizontal([Length(SGPRS_WIDTH.min(body.width / 3 * 2)), Fill(1)]).areas(strip);
    let mut panes = vec![
        (Pane::Code, code),
        (Pane::Source, source),
        (Pane::Waves, waves),
        (Pane::Sgprs, scalars),
        (Pane::InFlight, in_flight),
    ];
    if body.width >= PAIR_WIDTH {
        let [left, right] = halves(lower);
        panes.extend([(Pane::Vgprs, left), (if chosen == Pane::Vgprs { interface.companion } else { chosen }, right)]);
    } else {
        panes.push((chosen, lower));
    }
    panes.retain(|(_, area)| !area.is_empty());
    (panes, exec)
}

pub(crate) fn draw(interface: &mut Interface, frame: &mut Frame) {
    let area = frame.area();
    if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        let text = format!("the window must be at least {} by {}; q quits", SMALLEST.0, SMALLEST.1);
        return frame.render_widget(Paragraph::new(text).wrap(Default::default()), area);
    }
    let console = console(interface, area);
    let [title, body, choices, messages, bar] =
        Layout::vertical([Length(1), Fill(1), Length(1), Length(console.len() as u16), Length(1)]).areas(area);
    let (panes, exec) = arrange(interface, body);
    draw_panes(interface, &panes, frame);
    frame.render_widget(title_line(interface), title);
    frame.render_widget(registers::exec(&interface.session), exec);
    frame.render_widget(tabs(interface.session.pane, area.width.into()), choices);
    frame.render_widget(Paragraph::new(console), messages);
    match &interface.prompt {
        Some(input) => {
            let scroll = input.visual_scroll(usize::from(bar.width) - 2);
            frame.render_widget(Paragraph::new(format!(":{}", input.value())).scroll((0, scroll as u16)), bar);
            frame.set_cursor_position((bar.x + 1 + input.visual_cursor().saturating_sub(scroll) as u16, bar.y));
        }
        None => frame.render_widget(key_bar(interface, bar.width.into()), bar),
    }
    if !interface.has_colour {
        frame.buffer_mut().content.iter_mut().for_each(|cell| (cell.fg, cell.bg) = (Color::Reset, Color::Reset));
    }
}

fn draw_panes(interface: &mut Interface, panes: &[(Pane, Rect)], frame: &mut Frame) {
    let place_of = |wanted| panes.iter().rposition(|(pane, _)| *pane == wanted);
    interface.placed.clear();
    for (index, &(pane, area)) in panes.iter().enumerate() {
        let borders = if area.x > 0 { Borders::TOP | Borders::LEFT } else { Borders::TOP };
        let block = Block::new().borders(borders).border_style(style::FAINT);
        let is_alone = place_of(if pane == Pane::Timeline { Pane::InFlight } else { Pane::Source }).is_none();
        let panel = panel(&mut interface.session, pane, Viewport::of(block.inner(area).as_size(), is_alone));
        let look = if place_of(interface.focus()) == Some(index) {
            style::HEADING.patch(style::CURSOR)
        } else {
            style::HEADING
        };
        let heading = Line::from(Span::styled(format!(" {} ", panel.title), look.not_dim()));
        frame.render_widget(Paragraph::new(panel.lines).block(block.title(heading)), area);
        interface.placed.push(Placed { pane, area, row_items: panel.row_items });
    }
}

/// Replaces the key bar of a screen that stands still while a command runs.
pub(crate) fn draw_progress(buffer: &mut Buffer, time: u64) {
    let bar = buffer.area.rows().next_back().unwrap_or_default();
    Clear.render(bar, buffer);
    Line::styled(format!(" running, at time {time}; Esc interrupts "), style::CURSOR).render(bar, buffer);
}

/// What the last command printed, in as many lines as it needs.
fn console(interface: &Interface, area: Rect) -> Vec<Line<'static>> {
    let look = if interface.has_failed { style::BAD } else { style::PLAIN };
    let mut lines: Vec<_> =
        interface.messages.iter().take(area.height.into()).flat_map(|text| wrapped(text, area.width.into())).collect();
    let most = usize::from(area.height).saturating_sub(10).max(2);
    if lines.len() > most {
        lines.truncate(most - 1);
        lines.push("... (the rest does not fit)".into());
    }
    lines.resize(lines.len().max(1), String::new());
    lines.into_iter().map(|text| Line::styled(text, look)).collect()
}

fn title_line(interface: &Interface) -> Line<'static> {
    let session = &interface.session;
    let debugger = &interface.session.debugger;
    let state = debugger.state();
    let launch = debugger.launch();
    let wave = debugger.wave();
    let kernel = gcnsim_object::demangle(&launch.dispatch().kernel);
    let kernel: String = kernel.split('(').next().unwrap_or_default().chars().take(20).collect();
    let findings = debugger.findings().len();
    let future = if state.time < debugger.frontier() { format!("/{}", debugger.frontier()) } else { String::new() };
    let parts = [
        Some(format!("wave {} lane {}", debugger.selected(), debugger.lane)),
        Some(format!("step {}", wave.steps())),
        waves::cycle(session).map(|cycle| format!("cycle {cycle}")),
        Some(format!("time {}{future}", state.time)),
        (findings > 0).then(|| format!("{findings} found")),
        (debugger.dispatches() > 1).then(|| format!("dispatch {}", state.dispatch)),
        Some(launch.program().processor().to_string()),
    ];
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    Line::from(format!(" {kernel}  {}", parts.join("  "))).style(style::CURSOR)
}

/// Each pane's key and name, on a rule that ends the panes.
fn tabs(chosen: Pane, width: usize) -> Line<'static> {
    /// From this width on every name fits.
    const WHOLE_NAMES: usize = 92;
    let name = |pane: Pane| match pane {
        Pane::Timeline | Pane::Findings if width < WHOLE_NAMES => &pane.name()[..4],
        Pane::Variables if width < WHOLE_NAMES => "vars",
        _ => pane.name(),
    };
    let tab = |(&pane, key): (&Pane, u8)| match pane == chosen {
        true => Span::styled(format!("[{} {}]", key % 10, name(pane)), style::HEADING),
        false => Span::styled(format!("{} {}", key % 10, name(pane)), style::FAINT),
    };
    let rule = |count| Span::styled("─".repeat(count), style::FAINT);
    let tabs = Pane::ALL[..Pane::NUMBERED].iter().zip(1..).map(tab);
    tabs.flat_map(|tab| [tab, rule(1)]).chain([rule(width)]).collect()
}

fn key_bar(interface: &Interface, width: usize) -> Line<'static> {
    let own: &[_] = match interface.focus() {
        Pane::Code => &[("b", "break"), ("u", "run here")],
        Pane::Findings => &[("Enter", "go there")],
        Pane::Timeline => &[("←→", "scale")],
        Pane::Buffers => &[("<>", "buffer"), ("o", "who"), ("w", "watch"), ("t", "format"), ("e", "edit")],
        Pane::Vgprs | Pane::Sgprs | Pane::Lds => &[("o", "who"), ("w", "watch"), ("t", "format"), ("e", "edit")],
        _ => &[],
    };
    let first = [("s", "step"), ("S", "back"), ("c", "run"), ("f", "finding"), ("x", "conflict")];
    let rest = [("[]", "wave"), ("C", "run back"), ("l", "line"), ("a", "all"), ("Tab", "focus"), ("z", "zoom")];
    let last = [(":", "cmd"), ("?", "help"), ("q", "quit")];
    let size = |(key, text): &(&str, &str)| key.chars().count() + text.len() + 2;
    let mut viewport = width.saturating_sub(last.iter().map(size).sum());
    let fitting = first
        .iter()
        .chain(own)
        .chain(&rest)
        .take_while(|item| viewport.checked_sub(size(item)).map(|left| viewport = left).is_some());
    fitting
        .chain(&last)
        .flat_map(|(key, text)| [Span::styled(*key, style::CHANGED), Span::raw(format!(" {text} "))])
        .collect()
}
