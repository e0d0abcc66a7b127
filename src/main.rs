fn main() -> std::process::ExitCode {
    gcnsim::command_main()
}
