fn main() -> std::process::ExitCode {
    filecell::cli::main()
}
