//! What the screen shows, and that no key or size breaks it.

use crossterm::event::{Event, KeyCode, KeyModifiers, MouseEvent, MouseEventKind};
use gcnsim_tui::Interface;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::style::Color;

use crate::{open, patient, subject};

const SMALL: (u16, u16) = (80, 24);
const LARGE: (u16, u16) = (150, 42);

fn draw(interface: &mut Interface, (width, height): (u16, u16)) -> TestBackend {
    while interface.session.debugger.clocks().is_none() {
        interface.session.debugger.advance_clock();
    }
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    terminal.draw(|frame| interface.draw(frame)).unwrap();
    terminal.backend().clone()
}

fn key(letter: char) -> Event {
    let code = match letter {
        '\n' => KeyCode::Enter,
        '\t' => KeyCode::Tab,
        '⎋' => KeyCode::Esc,
        '↑' => KeyCode::Up,
        '↓' => KeyCode::Down,
        '←' => KeyCode::Left,
        '→' => KeyCode::Right,
        '⇞' => KeyCode::PageUp,
        '⇟' => KeyCode::PageDown,
        '⇱' => KeyCode::Home,
        '⇲' => KeyCode::End,
        _ => KeyCode::Char(letter),
    };
    Event::Key(code.into())
}

fn typed(keys: &str) -> Interface {
    let mut interface = Interface::new(open(subject(2, 2)));
    keys.chars().for_each(|letter| interface.handle(&key(letter), &mut patient));
    interface
}

#[test]
fn each_view_at_two_sizes() {
    for (name, keys) in [
        ("vgprs", ":until scatter\nSs1→→"),
        ("vgpr_grid", ":until scatter\nSs1t\n"),
        ("sgprs", "ssss2"),
        ("lds", ":until read\n]B:step 2\nS3"),
        ("buffers", ":watch data[66]\nc"),
        ("banks", "x"),
        ("timeline", ":step 7\n6"),
        ("findings", "f"),
        ("source", "ll8"),
        ("code", "↓↓↓↓↓↓↓↓bcz"),
        ("help", "?"),
        ("mistake", ":print v1[\n:wa\t"),
    ] {
        let mut interface = typed(keys);
        insta::assert_snapshot!(name, format!("{}\n{}", draw(&mut interface, SMALL), draw(&mut interface, LARGE)));
    }
}

#[test]
fn without_colour_the_text_is_the_same() {
    let mut interface = typed("x");
    let coloured = draw(&mut interface, LARGE);
    interface.has_colour = false;
    let plain = draw(&mut interface, LARGE);
    let has_colour = |screen: &TestBackend| screen.buffer().content.iter().any(|cell| cell.fg != Color::Reset);
    assert_eq!((has_colour(&coloured), has_colour(&plain)), (true, false));
    assert_eq!(coloured.to_string(), plain.to_string());
}

#[test]
fn the_prompt_recalls_earlier_lines() {
    assert_eq!(typed(":step 2\n:step 5\n:↑↑\n:\n").session.debugger.wave().steps(), 11);
}

#[test]
fn the_wheel_scrolls_the_pane_under_the_pointer() {
    let mut interface = typed("");
    draw(&mut interface, SMALL);
    let wheel = MouseEvent { kind: MouseEventKind::ScrollDown, column: 5, row: 4, modifiers: KeyModifiers::NONE };
    [Event::Mouse(wheel), key('u')].iter().for_each(|event| interface.handle(event, &mut patient));
    assert_eq!(interface.session.debugger.wave().steps(), 3);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_keys_and_no_size_break_it(
        keys in r"[sSnlLacCBfxERtz1-9<>wobue:?\[\]{}\n\t⎋↑↓←→⇞⇟⇱⇲é]{40}",
        sizes in prop::collection::vec((0..170_u16, 0..50_u16), 8),
    ) {
        let mut interface = typed("");
        for (keys, size) in keys.chars().collect::<Vec<_>>().chunks(5).zip(sizes) {
            keys.iter().for_each(|&letter| interface.handle(&key(letter), &mut patient));
            let screen = draw(&mut interface, size).to_string();
            prop_assert!(size.0 < 40 || size.1 < 12 || screen.contains(" swap  wave "), "{}", screen);
        }
    }
}
