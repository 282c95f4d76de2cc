//! The `spritecast-server` program.

fn main() -> std::process::ExitCode {
    spritecast_server::main()
}
