//! The commands: their names, their keys, and a line of help for each.

use gcnsim_isa::{Diagnostic, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verb {
    Step,
    Next,
    StepLine,
    NextLine,
    StepAll,
    Finish,
    Continue,
    Until,
    Barrier,
    ToFinding,
    ToConflict,
    End,
    ReverseStep,
    ReverseContinue,
    Goto,
    Time,
    Restart,
    Run,
    Dispatch,
    Finding,
    Wave,
    Lane,
    Break,
    Watch,
    Delete,
    Print,
    Across,
    Backtrace,
    Examine,
    Matrix,
    Who,
    Set,
    Info,
    View,
    Format,
    Help,
    Quit,
}

pub(crate) struct Command {
    pub verb: Verb,
    /// The name, then its short forms.
    pub names: &'static [&'static str],
    pub operands: &'static str,
    /// The key that runs it as it stands.
    pub key: Option<char>,
    pub help: &'static str,
}

const fn command(
    verb: Verb,
    names: &'static [&'static str],
    operands: &'static str,
    key: char,
    help: &'static str,
) -> Command {
    Command { verb, names, operands, key: if key == ' ' { None } else { Some(key) }, help }
}

#[rustfmt::skip]
pub(crate) static COMMANDS: [Command; 37] = {
    use Verb::*;
    [
        command(Step, &["step", "s", "stepi", "si"], "[N]", 's', "one instruction of this wavefront"),
        command(Next, &["next", "n", "nexti", "ni"], "[N]", 'n', "the same, over a call"),
        command(StepLine, &["step-line", "sl"], "[N]", 'l', "to its next source line"),
        command(NextLine, &["next-line", "nl"], "[N]", 'L', "the same, over calls"),
        command(StepAll, &["step-all", "sa"], "[N]", 'a', "one instruction of each in the workgroup"),
        command(Finish, &["finish"], "", ' ', "until it returns from this function"),
        command(Continue, &["continue", "c", "cont"], "", 'c', "run all, to a breakpoint or a watchpoint"),
        command(Until, &["until", "u", "advance"], "WHERE", ' ', "until this wavefront is there"),
        command(Barrier, &["continue-to-barrier", "barrier"], "", 'B', "until it waits at a barrier"),
        command(ToFinding, &["continue-to-finding", "cf"], "", 'f', "to the next race or other finding"),
        command(ToConflict, &["continue-to-conflict", "cc"], "", 'x', "to the next LDS bank conflict"),
        command(End, &["continue-to-end", "end"], "", 'E', "to the end, past every breakpoint"),
        command(ReverseStep, &["reverse-step", "rs", "reverse-stepi", "rsi"], "[N]", 'S', "undo an instruction of this wavefront"),
        command(ReverseContinue, &["reverse-continue", "rc"], "", 'C', "back to a breakpoint or a watchpoint"),
        command(Goto, &["goto"], "[GROUP.WAVE] STEP", ' ', "to where it has executed STEP instructions"),
        command(Time, &["time"], "TIME", ' ', "to a time that `who` names"),
        command(Restart, &["restart"], "", 'R', "start afresh, without your changes"),
        command(Run, &["run", "r"], "", ' ', "restart and continue"),
        command(Dispatch, &["dispatch"], "N", ' ', "to the start of a launch file's dispatch"),
        command(Finding, &["finding"], "N", ' ', "to where a finding was made"),
        command(Wave, &["wave", "thread"], "GROUP.WAVE", ' ', "select a wavefront"),
        command(Lane, &["lane"], "N", ' ', "select a lane"),
        command(Break, &["break", "b"], "[WHERE] [if COND]", ' ', "stop at a pc, a label or FILE:LINE"),
        command(Watch, &["watch"], "PLACE|EXPR", ' ', "stop just after a write or a change"),
        command(Delete, &["delete", "d"], "[N]", ' ', "remove a breakpoint or watchpoint, or all"),
        command(Print, &["print", "p"], "[/d|u|f|h] EXPR", ' ', "a value: a variable, s4, v1[LANE], lds[0] ..."),
        command(Across, &["across"], "EXPR", ' ', "its value in every lane"),
        command(Backtrace, &["backtrace", "bt", "where"], "", ' ', "the calls that led here, inlined ones too"),
        command(Examine, &["x"], "[/N] PLACE", ' ', "N dwords of LDS or memory"),
        command(Matrix, &["matrix"], "A|B|C|D", ' ', "an operand of this MFMA, or of the last"),
        command(Who, &["who"], "PLACE", ' ', "find the last write to it"),
        command(Set, &["set"], "PLACE = EXPR", ' ', "change a value"),
        command(Info, &["info", "i"], "PANE|TOPIC", ' ', "or locals, args, breakpoints, history, printed"),
        command(View, &["view"], "PANE|PLACE", ' ', "show it"),
        command(Format, &["format"], "[hex|integer|float|half]", 't', "how the pane shows values"),
        command(Help, &["help", "h"], "", ' ', "list the commands"),
        command(Quit, &["quit", "q", "exit"], "", 'q', "leave"),
    ]
};

impl Command {
    pub fn usage(&self) -> String {
        format!("{} {}", self.names[0], self.operands).trim_end().into()
    }
}

/// The item with this name, or the only one with a name that starts with it.
pub(crate) fn choose<'a, T: Copy>(
    what: &str,
    word: &str,
    known: impl Iterator<Item = (&'a str, T)> + Clone,
) -> Result<T> {
    let mut begun = known.clone().filter(|(name, _)| name.starts_with(word));
    match (known.clone().find(|(name, _)| *name == word), begun.next(), begun.next()) {
        (Some((_, item)), ..) | (None, Some((_, item)), None) => Ok(item),
        (None, Some((first, _)), Some((second, _))) => {
            let names: Vec<_> = [first, second].into_iter().chain(begun.map(|(name, _)| name)).collect();
            Err(Diagnostic::new(format!("which {what}? {}", names.join(", "))))
        }
        (None, None, _) => {
            let error = Diagnostic::new(format!("unknown {what} `{word}`")).help("`help` lists them");
            Err(error.suggest(word, known.map(|(name, _)| name)))
        }
    }
}

pub(crate) fn find(word: &str) -> Result<&'static Command> {
    let exact = COMMANDS.iter().find(|command| command.names.contains(&word));
    exact.map_or_else(|| choose("command", word, COMMANDS.iter().map(|command| (command.names[0], command))), Ok)
}
