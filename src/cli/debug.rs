//! `gcnsim debug`.

use std::io::{self, BufRead, IsTerminal, Read};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use gcnsim_api::error::{Error, Result, Source};
use gcnsim_api::launch::data::Format;
use gcnsim_api::launch::element::Class;
use gcnsim_api::launch::{Job, JobRequest};
use gcnsim_api::text::counted;
use gcnsim_api::{check, files, verify};
use gcnsim_sim::Fault;
use gcnsim_tui::model::{DEFAULT_HISTORY_BYTES, Subject};
use gcnsim_tui::{Interface, Radix, Session};

use super::check_flags::CheckFlags;
use super::options::{CompilerFlag, LaunchOptions};
use super::verify::JudgedFlags;
use super::{Status, output};

const ADVICE: &str = "run it in one, or give it commands with --script PATH (- for standard input)";

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gcnsim debug example:race --ex continue-to-finding
  gcnsim debug example:conflict --ex continue-to-conflict
  printf 'watch lds[0]\\ncontinue\\nprint lds[0]\\n' | gcnsim debug example:race --script -

In the debugger, ? lists the keys and commands.")]
pub(super) struct Debug {
    #[command(flatten)]
    controls: Controls,
    #[command(flatten)]
    launch: LaunchOptions,
    #[command(flatten)]
    compiler: CompilerFlag,
    #[command(flatten, next_help_heading = "The code that `verify` judges")]
    judged: JudgedFlags,
}

#[derive(clap::Args)]
pub(super) struct Controls {
    /// Run the commands in this file (- for standard input) with no terminal, and end
    #[arg(long, value_name = "PATH")]
    script: Option<PathBuf>,
    /// Run this command first; may be repeated
    #[arg(long = "ex", value_name = "COMMAND")]
    commands: Vec<String>,
    /// The memory that going backwards may take
    #[arg(long, value_name = "MIB", default_value_t = (DEFAULT_HISTORY_BYTES >> 20) as u32)]
    history: u32,
    #[command(flatten)]
    checks: CheckFlags,
}

impl Debug {
    pub fn run(self) -> Result<Status> {
        let (mut request, threads) = self.launch.request()?;
        request.clang.with_variables = true;
        if self.judged.is_given() && self.compiler.compiler.is_some() {
            return Err(Error::new("--compiler and --against each choose the code").help("give one of them"));
        }
        let judged = self.judged.is_given().then(|| self.judged.compiler(&mut request)).transpose()?;
        let mut job = self.compiler.apply(Job::open(request, threads)?)?;
        judged.iter().try_for_each(|judged| verify::run_code_of(&mut job, judged))?;
        self.controls.debug(job)
    }
}

impl Controls {
    fn debug(&self, mut job: Job) -> Result<Status> {
        job.request.check.override_with(self.checks.clone().into());
        let mut session = open(job, (self.history as usize).saturating_mul(1 << 20))?;
        self.check_usable()?;
        let Some(script) = &self.script else { return interact(session, &self.commands) };
        let first = self.commands.iter().map(|command| Ok((format!("--ex '{command}'"), command.clone())));
        run_script(&mut session, first.chain(script_lines(script)?))
    }

    pub fn debug_file(&self, launch: &Path) -> Result<()> {
        self.debug(Job::open(JobRequest::open(launch)?, 1)?).map(drop)
    }

    pub fn check_usable(&self) -> Result<()> {
        let has_terminal = io::stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|name| name != "dumb");
        if has_terminal || self.script.is_some() {
            Ok(())
        } else {
            Err(Error::new("the debugger needs a terminal").help(ADVICE))
        }
    }
}

fn open(job: Job, history_bytes: usize) -> Result<Session> {
    let object = job.code()?;
    let variables = job.debug_info()?;
    let element_bytes =
        job.memory.formats.iter().map(|it| if it.is_typed { it.element.bytes as u8 } else { 4 }).collect();
    let checks = check::options(&job);
    let text = |file: &String| Some((file.clone(), job.program.source_text(file)?.to_string()));
    let sources = object.source_files().iter().filter_map(text).collect();
    let radices = job.memory.formats.iter().map(radix).collect();
    let plain = Subject::new(object, job.dispatches, job.memory.buffers);
    let subject =
        Subject { checks, timing: job.request.timing, sources, variables, element_bytes, history_bytes, ..plain };
    Session::new(subject, radices).map_err(|error| job.program.source.blame(error))
}

fn radix(format: &Format) -> Radix {
    match (format.is_typed, format.element.class, format.element.bytes) {
        (true, Class::Float, 2) => Radix::Half,
        (true, Class::Float, 4) => Radix::Float,
        (true, Class::Signed | Class::Unsigned, 4) => Radix::Integer,
        _ => Radix::Hex,
    }
}

fn interact(session: Session, commands: &[String]) -> Result<Status> {
    let mut interface = Interface::new(session);
    interface.has_colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let ended = gcnsim_tui::interact(&mut interface, commands);
    ended.map(|()| Status::Clean).map_err(|error| Error::new(format!("cannot use the terminal: {error}")).help(ADVICE))
}

/// Each line with its place. Standard input is read as the commands run, so that another program can converse.
fn script_lines(path: &Path) -> Result<impl Iterator<Item = Result<(String, String)>>> {
    let (name, reader): (String, Box<dyn BufRead>) = match path.to_str() {
        Some("-") => ("<stdin>".into(), Box::new(io::stdin().lock().take(files::MAX_FILE_BYTES))),
        _ => {
            let source = Source::from_utf8(&path.to_string_lossy(), &files::read(path)?)?;
            (source.name.to_string(), Box::new(io::Cursor::new(source.text.to_string())))
        }
    };
    Ok(reader.lines().zip(1..).map(move |(line, number): (_, u64)| {
        let line = line.map_err(|error| Error::new(format!("{name}:{number}: {error}")))?;
        Ok((format!("{name}:{number}"), line.trim_start_matches('\u{feff}').into()))
    }))
}

/// A command that is refused changes nothing, so the script goes on, and fails at its end.
fn run_script(session: &mut Session, lines: impl Iterator<Item = Result<(String, String)>>) -> Result<Status> {
    let mut refused = 0;
    for line in lines {
        let (place, command) = line?;
        match session.execute(&command, &mut |_| ControlFlow::Continue(())) {
            Ok(printed) => output::print(&printed.into_iter().map(|line| line + "\n").collect::<String>())?,
            Err(error) => {
                refused += 1;
                let placed = gcnsim_isa::Diagnostic { message: format!("{place}: {error}"), span: None, ..error };
                output::print_error(&placed.into());
            }
        }
        if session.has_quit() {
            break;
        }
    }
    match session.debugger.fault() {
        _ if refused > 0 => Err(Error::new(format!("{} failed", counted(refused, "command")))),
        Some(Fault::Error(error)) => Err(error.clone().into()),
        Some(Fault::Finding(_)) => Ok(Status::Finding),
        None => Ok(Status::Clean),
    }
}
