//! The wavefronts: what each is doing, what it has in flight, and how it spends its cycles.

use gcnsim_sim::timing::Activity;
use gcnsim_sim::{Wave, WaveState};
use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span};

use super::{Panel, Viewport, scrolled, style};
use crate::Session;
use crate::model::{WaveClock, WaveId};

const HEAD_COLUMNS: usize = 7;
const COUNTING: &str = "cycles are not counted yet";

fn clock<'a>(session: &'a Session, wave: &Wave) -> Option<&'a WaveClock> {
    if wave.group() != session.debugger.selected().group {
        return None;
    }
    session.debugger.clocks()?.get(wave.index() as usize)
}

pub(super) fn cycle(session: &Session) -> Option<u64> {
    let wave = session.debugger.wave();
    Some(clock(session, wave)?.moment(wave)?.cycle)
}

fn counter(activity: Activity) -> &'static str {
    match activity {
        Activity::VectorMemory => "vmcnt",
        Activity::Export => "expcnt",
        _ => "lgkmcnt",
    }
}

fn status(session: &Session, wave: &Wave) -> Span<'static> {
    match (wave.state(), clock(session, wave).and_then(|clock| clock.wait(wave))) {
        (WaveState::Ended, _) => Span::styled("ended", style::FAINT),
        (WaveState::AtBarrier, _) => Span::styled("at barrier", style::CHANGED),
        (WaveState::Running, Some(wait)) => Span::styled(format!("waits {}", counter(wait.activity)), style::NAME),
        (WaveState::Running, None) => Span::styled("running", style::GOOD),
    }
}

fn name(session: &Session, wave: &Wave, width: usize) -> Span<'static> {
    let id = WaveId::of(wave);
    let (arrow, look) = if id == session.debugger.selected() { ('▶', style::CURRENT) } else { (' ', style::PLAIN) };
    Span::styled(format!("{arrow}{id:<width$} "), look)
}

pub(super) fn list(session: &Session, viewport: Viewport) -> Panel {
    let state = session.debugger.state();
    let selected = session.debugger.selected();
    let waves: Vec<&Wave> = state.groups().iter().flat_map(|group| &group.waves).collect();
    let own = waves.iter().position(|wave| WaveId::of(wave) == selected).unwrap_or(0);
    let lines = waves.iter().skip(scrolled(own, waves.len(), viewport.height)).take(viewport.height).map(|wave| {
        let pc = Span::styled(format!("{:#06x} ", wave.pc()), style::FAINT);
        Line::from(vec![name(session, wave, 4), pc, status(session, wave)])
    });
    let groups = session.debugger.launch().prepared().grid.group_count();
    Panel::new(format!("groups done: {}/{groups}", state.ended_groups()), lines.collect())
}

fn in_flight_lines(session: &Session) -> Result<Vec<Line<'static>>, &'static str> {
    let debugger = &session.debugger;
    let wave = session.debugger.wave();
    let moment = clock(session, wave).ok_or(COUNTING)?.moment(wave).ok_or("the timed run does not come this way")?;
    let lines = moment.in_flight.iter().filter_map(|operation| {
        let pc = debugger.launch().program().get(operation.instruction)?.pc;
        let due = format!(" {:<7} {:>4} to go  ", counter(operation.wait), operation.done.saturating_sub(moment.cycle));
        Some(Line::from(vec![Span::styled(due, style::NAME), Span::raw(debugger.code.describe(pc))]))
    });
    Some(lines.collect::<Vec<_>>()).filter(|lines| !lines.is_empty()).ok_or("nothing is in flight")
}

pub(super) fn in_flight(session: &Session) -> Panel {
    let title = cycle(session).map_or("in flight".into(), |cycle| format!("in flight at cycle {cycle}"));
    in_flight_lines(session).map_or_else(|reason| Panel::empty(&title, reason), |lines| Panel::new(&title, lines))
}

/// By [`Activity`].
const GLYPHS: [(char, Color, &str); 8] = [
    ('█', Color::Green, "run"),
    ('░', Color::Green, "queue"),
    ('▒', Color::Green, "depend"),
    ('L', Color::Magenta, "LDS"),
    ('s', Color::Cyan, "smem"),
    ('v', Color::Blue, "vmem"),
    ('e', Color::Red, "export"),
    ('─', Color::Yellow, "barrier"),
];

fn glyph(activity: Activity) -> Span<'static> {
    let (glyph, colour, _) = GLYPHS[activity as usize];
    Span::styled(glyph.to_string(), Style::new().fg(colour))
}

/// Each column shows what the wavefront did for most of its cycles.
fn strip(clock: &WaveClock, start: u64, scale: u64, columns: usize) -> Vec<Span<'static>> {
    let column = |index: u64| {
        let from = start + index * scale;
        let to = start + (index + 1) * scale;
        let mut cycles = [0; Activity::ALL.len()];
        for span in clock.spans[clock.spans.partition_point(|span| span.end <= from)..]
            .iter()
            .take_while(|span| span.start < to)
        {
            cycles[span.activity as usize] += span.end.min(to) - span.start.max(from);
        }
        let longest = Activity::ALL.into_iter().max_by_key(|&activity| cycles[activity as usize]);
        longest.filter(|&activity| cycles[activity as usize] > 0).map_or(Span::raw(" "), glyph)
    };
    (0..columns as u64).map(column).collect()
}

pub(super) fn timeline(session: &Session, viewport: Viewport) -> Panel {
    let Some(clocks) = session.debugger.clocks() else { return Panel::empty("timeline", COUNTING) };
    let start = clocks.iter().filter_map(|clock| Some(clock.spans.first()?.start)).min().unwrap_or(0);
    let end = clocks.iter().filter_map(|clock| Some(clock.spans.last()?.end)).max().unwrap_or(0);
    let columns = viewport.width.saturating_sub(HEAD_COLUMNS).max(1);
    let scale = ((end - start).div_ceil(columns as u64) >> session.cursors.magnification).max(1);
    let shown = scale * columns as u64;
    let start = cycle(session).unwrap_or(start).saturating_sub(shown / 2).min(end.saturating_sub(shown)).max(start);
    let row = |(wave, clock): (&Wave, &WaveClock)| {
        let mut cells = strip(clock, start, scale, columns);
        let now = clock.moment(wave).and_then(|moment| moment.cycle.min(end.saturating_sub(1)).checked_sub(start));
        if let Some(cell) = now.and_then(|now| cells.get_mut((now / scale) as usize)) {
            *cell = Span::raw("◆");
        }
        [name(session, wave, HEAD_COLUMNS - 2)].into_iter().chain(cells).collect()
    };
    let waves = &session.debugger.group().waves;
    let height = viewport.height.saturating_sub(2).max(1);
    let top = scrolled(session.debugger.selected().wave as usize, waves.len(), height);
    let mut lines: Vec<Line> = waves.iter().zip(clocks).skip(top).take(height).map(row).collect();
    let legend = Activity::ALL.into_iter().flat_map(|activity| {
        [glyph(activity), Span::styled(format!(" {} ", GLYPHS[activity as usize].2), style::FAINT)]
    });
    lines.push([Span::raw(" ◆"), Span::styled(" now ", style::FAINT)].into_iter().chain(legend).collect());
    if viewport.is_alone {
        lines.extend(in_flight(session).lines);
    }
    Panel::new(format!("cycles {start} to {}", end.min(start + shown)), lines)
}
