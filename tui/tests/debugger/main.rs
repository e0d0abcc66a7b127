//! The debugger, on one small kernel that has a loop, barriers, a call, a race and a bank conflict.

mod commands;
mod history;
mod screens;

use std::ops::ControlFlow;

use gcnsim_launch::*;
use gcnsim_object::*;
use gcnsim_tui::model::Subject;
use gcnsim_tui::{Radix, Session};

fn object(text: &str) -> CodeObject {
    CodeObject::parse(&assemble(text, None, None).unwrap(), None).unwrap()
}

/// `groups` workgroups of two wavefronts each run `rounds` rounds.
fn subject(groups: u32, rounds: u32) -> Subject {
    let mut object = object(include_str!("swap.s"));
    object.kernels[0].lds_variables = vec![LdsVariable { name: "swap.words".into(), offset: 0, size: 512 }];
    let data: Vec<u8> = (0..128 * groups).flat_map(|index| (10 * index).to_le_bytes()).collect();
    let arguments =
        vec![Argument::Buffer(BufferId(0)), Argument::Value { bytes: rounds.to_le_bytes().into(), align: None }];
    let dispatch = Dispatch::new("swap", Grid::new(&[128 * groups], &[128], &[]).unwrap(), arguments);
    let sources = vec![("swap.cl".into(), include_str!("swap.cl").into())];
    Subject {
        sources,
        ..Subject::new(object, vec![dispatch], AddressSpace::from([Buffer::from_bytes("data", &data).unwrap()]))
    }
}

fn open(subject: Subject) -> Session {
    Session::new(subject, vec![Radix::Integer]).unwrap()
}

fn patient(_time: u64) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

/// Runs commands that `;` separates, and gives what the last one prints.
#[track_caller]
fn run(session: &mut Session, commands: &str) -> String {
    let printed = commands
        .split(';')
        .map(|line| session.execute(line, &mut patient).unwrap_or_else(|error| panic!("{line}: {error}")));
    printed.fold(String::new(), |_, lines| lines.join("\n"))
}

#[track_caller]
fn value(session: &mut Session, expression: &str) -> u64 {
    session.debugger.evaluate(expression).unwrap()
}
