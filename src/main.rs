//! The `gcnsim` command, the first client of the library: it parses, calls and prints.

mod cli;

/// The linker names no dynamic loader in a shared object. It is unsafe code because it chooses a section.
#[cfg(shared_command)]
#[allow(unsafe_code)]
#[unsafe(link_section = ".interp")]
#[used]
static INTERPRETER: [u8; 28] = *b"/lib64/ld-linux-x86-64.so.2\0";

fn main() -> std::process::ExitCode {
    cli::main()
}
