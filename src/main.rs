fn main() -> std::process::ExitCode {
    recheck::run(std::env::args_os())
}
