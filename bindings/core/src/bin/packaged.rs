fn main() -> std::process::ExitCode {
    filecell_bindings::run_command_line(std::env::args_os()).into()
}
