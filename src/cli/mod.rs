//! The `gcnsim` command: one file for each subcommand, and a few for what they share.

mod campaigns;
mod check;
mod check_flags;
mod debug;
mod errors;
mod examples;
mod fuzz;
mod host;
mod info;
mod lds;
mod options;
mod output;
mod profile;
mod progress;
mod report;
mod results;
mod run;
mod source_flags;
mod survey;
mod translate;
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use gcnsim_api::error::{Error, Result};

const AFTER_HELP: &str = "\
run, check, profile and debug also take an unmodified OpenCL or HIP program, after `--`. For their flags there, see
`gcnsim check --help -- PROGRAM`.

Examples:
  gcnsim check -- ./app
  gcnsim verify example:reduce
  gcnsim run saxpy.cl --global 1024 --arg 'f32[1024]' --arg 'f32[1024]=iota' --arg f32:2 --arg u32:1024 --print 0
  gcnsim check example:race

Exit status:
  0  all is well
  1  the program or the compiler under test is at fault
  2  the input or the call is unusable
  3  `verify` cannot judge";

/// Compiles, runs, checks and debugs kernels for AMD's GCN GPUs (gfx6 to gfx9, and CDNA), with no GPU
#[derive(Parser)]
#[command(name = "gcnsim", version, after_help = AFTER_HELP)]
enum Command {
    /// Run a kernel
    Run(run::Run),
    /// Run the IR and its compiled code, and compare every buffer
    Verify(verify::Verify),
    /// Run a kernel and find its races, bad accesses, missing waits and hazards
    Check(check::Check),
    /// Count cycles by instruction, source line and LDS variable, and find bank conflicts
    Profile(profile::Command),
    /// Test compilers on generated programs, and shrink the failures
    Fuzz(fuzz::Fuzz),
    /// Verify every function of many IR files, such as LLVM's tests, with made-up launches
    Survey(survey::Command),
    /// Step through wavefronts, forwards and backwards
    Debug(debug::Debug),
    /// Compile LLVM IR to GCN
    Lower(translate::Lower),
    /// Assemble GCN assembly to a code object
    Asm(translate::Assemble),
    /// List a code object
    Disasm(translate::Translate),
    /// Show a program's entry points and resources, with a launch file to start from
    Info(info::Info),
    /// Cost an LDS access pattern, or find the best layout of a tile
    Lds(lds::Lds),
    /// List or unpack the embedded examples
    Examples(examples::Examples),
    /// Write shell completions to standard output
    Completions { shell: clap_complete::Shell },
    /// Write the man page to standard output
    Man,
}

/// How a command ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Clean,
    Finding,
    Unusable,
    CannotJudge,
    /// As a host program has.
    Program(u8),
}

pub fn main() -> ExitCode {
    let words = source_flags::command_line();
    let ran =
        if host::is_meant(&words) { host::Command::parse_from(words).run() } else { Command::parse_from(words).run() };
    ExitCode::from(match ran.inspect_err(output::print_error).unwrap_or(Status::Unusable) {
        Status::Clean => 0,
        Status::Finding => 1,
        Status::Unusable => 2,
        Status::CannotJudge => 3,
        Status::Program(status) => status,
    })
}

impl Command {
    fn run(self) -> Result<Status> {
        match self {
            Command::Run(command) => command.run(),
            Command::Verify(command) => command.run(),
            Command::Check(command) => command.run(),
            Command::Fuzz(command) => command.run(),
            Command::Survey(command) => command.run(),
            Command::Lower(command) => command.run(),
            Command::Profile(command) => command.run(),
            Command::Debug(command) => command.run(),
            Command::Asm(command) => command.run(),
            Command::Disasm(command) => command.disassemble(),
            Command::Info(command) => command.run(),
            Command::Lds(command) => command.run(),
            Command::Examples(command) => command.run(),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Command::command(), "gcnsim", &mut script);
                output::print_bytes(&script).map(|()| Status::Clean)
            }
            Command::Man => output::print_bytes(&man_page()?).map(|()| Status::Clean),
        }
    }
}

/// One page, with each subcommand's options under a heading of its own.
fn man_page() -> Result<Vec<u8>> {
    let render = || {
        let mut page = Vec::new();
        let command = Command::command();
        clap_mangen::Man::new(command.clone()).render(&mut page)?;
        for subcommand in command.get_subcommands().filter(|subcommand| subcommand.get_arguments().next().is_some()) {
            let mut options = Vec::new();
            clap_mangen::Man::new(subcommand.clone()).render_options_section(&mut options)?;
            let options = String::from_utf8_lossy(&options).replace(".SH ", ".SS ");
            page.extend(format!(".SH \"gcnsim {}\"\n{options}", subcommand.get_name()).bytes());
        }
        Ok(page)
    };
    render().map_err(|error: std::io::Error| Error::new(format!("cannot write the man page: {error}")))
}
