//! The `tracelane` command.

fn main() -> std::process::ExitCode {
    tracelane::cli::main()
}
