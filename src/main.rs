//! The `gcnsim` command, the first client of the library: it parses, calls and prints.

mod cli;

fn main() -> std::process::ExitCode {
    cli::main()
}
