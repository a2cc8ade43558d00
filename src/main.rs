fn main() -> std::process::ExitCode {
    strictplay::cli::main().code().into()
}
