//! The `hanpipe` command.

fn main() -> std::process::ExitCode {
    hanpipe::cli::main(std::env::args_os(), &hanpipe::Registry::default()).into()
}
