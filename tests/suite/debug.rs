//! `gcnsim debug`: scripts, and the real binary in a pseudo-terminal.

use crate::support::{Ran, Sandbox};

fn script(sandbox: &Sandbox, launch: &str, commands: &str) -> Ran {
    Ran::of(sandbox.command().arg("debug").args(launch.split(' ')).args(["--script", "-"]).write_stdin(commands))
}

#[test]
fn a_script_runs_with_no_terminal() {
    let commands = "\u{feff}# Comments are skipped.\r\nwave 1.0\r\nwatch lds[8]\ncontinue\nprint lds[8]\nreverse-step\nprint lds[8]";
    let ran = script(&Sandbox::new(), "example:race", commands).exits(0);
    let values: Vec<_> = ran.stdout.lines().filter(|line| line.contains(" = 0x")).collect();
    assert_eq!(values, ["lds[8] = 0x82", "lds[8] = 0x0"]);
}

#[test]
fn a_script_goes_on_past_a_mistake_and_then_fails() {
    script(&Sandbox::new(), "example:race", "step\nstpe\nprint steps\n")
        .prints("steps = 0x1")
        .refuses("<stdin>:2: unknown command `stpe`");
}

#[test]
fn a_fault_gives_status_1() {
    let sandbox = Sandbox::with("k.s", "v_mov_b32 v1, 0\nflat_load_dword v2, v[0:1]\n");
    script(&sandbox, "k.s --mcpu gfx803", "continue\nprint pc").prints("memory-fault").prints("pc = 0x4").exits(1);
}

#[test]
fn with_neither_terminal_nor_script_it_says_what_to_do() {
    Sandbox::new().run("debug example:race").refuses("--script");
}

#[test]
fn the_command_that_check_prints_opens_at_the_finding() {
    let sandbox = Sandbox::new();
    let finding = &sandbox.run("check example:race --json").json()["findings"][0];
    let quoted = finding["debug"].as_str().unwrap().split('\'').skip(1).step_by(2);
    let mut command = sandbox.command();
    command.args(["debug", "example:race", "--script", "-"]).args(quoted.flat_map(|line| ["--ex", line]));
    let pc = finding["pc"].as_u64().unwrap();
    Ran::of(command.write_stdin("print pc")).prints("finding 1, lds-race").prints(&format!("pc = {pc:#x}")).exits(0);
}

#[test]
fn a_race_is_not_mistaken_for_a_read_of_unwritten_lds() {
    script(&Sandbox::new(), "example:race", "continue-to-finding").prints("finding 1, lds-race");
}

#[cfg(unix)]
mod terminal {
    use std::io::{Read, Write};
    use std::os::unix::process::ExitStatusExt;
    use std::process::Child;
    use std::sync::mpsc::{Receiver, channel};
    use std::time::Duration;

    use pty_process::Size;
    use pty_process::blocking::{Command, Pty, open};

    use super::*;

    /// Only a failing test waits this long.
    const PATIENCE: Duration = Duration::from_secs(60);

    struct Terminal {
        pty: Pty,
        child: Child,
        output: Receiver<Vec<u8>>,
        parser: vt100::Parser,
    }

    impl Terminal {
        fn start(arguments: &[&str]) -> Self {
            let (pty, pts) = open().unwrap();
            pty.resize(Size::new(24, 80)).unwrap();
            let command = Command::new(env!("CARGO_BIN_EXE_gcnsim")).arg("debug").args(arguments).env("TERM", "xterm");
            let child = command.spawn(pts).unwrap();
            let mut reader = std::fs::File::from(std::os::fd::AsFd::as_fd(&pty).try_clone_to_owned().unwrap());
            let (sender, output) = channel();
            std::thread::spawn(move || {
                let mut bytes = [0; 4096];
                while reader.read(&mut bytes).is_ok_and(|count| count > 0 && sender.send(bytes[..count].into()).is_ok())
                {
                }
            });
            Terminal {
                pty,
                child,
                output,
                parser: vt100::Parser::new(24.try_into().unwrap(), 80.try_into().unwrap(), 0),
            }
        }

        #[track_caller]
        fn expect(&mut self, keys: &str, text: &str) {
            self.pty.write_all(keys.as_bytes()).unwrap();
            while !self.parser.screen().contents().contains(text) {
                let bytes = self.output.recv_timeout(PATIENCE);
                self.parser
                    .process(&bytes.unwrap_or_else(|_| panic!("no {text:?} in:\n{}", self.parser.screen().contents())));
            }
        }

        #[track_caller]
        fn expect_restored(&mut self, signal: Option<i32>) {
            assert!(self.parser.screen().alternate_screen());
            while let Ok(bytes) = self.output.recv_timeout(PATIENCE) {
                self.parser.process(&bytes);
            }
            let screen = self.parser.screen();
            assert!(!screen.alternate_screen() && !screen.hide_cursor());
            assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
            let status = self.child.wait().unwrap();
            assert_eq!((status.success(), status.signal()), (signal.is_none(), signal));
        }
    }

    impl Drop for Terminal {
        fn drop(&mut self) {
            self.child.kill().and_then(|()| self.child.wait()).unwrap();
        }
    }

    #[test]
    fn a_session_from_start_to_quit() {
        let mut terminal = Terminal::start(&["example:race", "--ex", "step 2"]);
        terminal.expect("", "step 2");
        terminal.expect("S", "step 1");
        terminal.expect("f", "lds-race");
        terminal.expect(":print wrods[1]\r", "did you mean `words`?");
        terminal.expect(":print words[1]\r", "words[1] = 0x1");
        terminal.parser.set_size(40.try_into().unwrap(), 150.try_into().unwrap());
        terminal.pty.resize(Size::new(40, 150)).unwrap();
        terminal.expect("", "in flight");
        terminal.expect("q", "");
        terminal.expect_restored(None);
    }

    #[test]
    fn an_endless_run_can_be_interrupted_quit_or_terminated() {
        let sandbox = Sandbox::with("k.s", "again: s_branch again\n");
        const HANG_UP: i32 = 1;
        const TERMINATE: i32 = 15;
        for signal in [None, Some(HANG_UP), Some(TERMINATE)] {
            let mut terminal = Terminal::start(&[sandbox.path("k.s").to_str().unwrap(), "--max-steps", "0"]);
            terminal.expect("", "q quit");
            terminal.expect("c", "Esc interrupts");
            terminal.expect("\x03", "q quit");
            terminal.expect("c", "Esc interrupts");
            if let Some(signal) = signal {
                let kill = format!("kill -{signal} {}", terminal.child.id());
                assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
            } else {
                terminal.expect("q", "");
            }
            terminal.expect_restored(signal);
        }
    }
}
