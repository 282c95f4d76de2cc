//! The desktop viewer of spritecast.

fn main() -> std::process::ExitCode {
    spritecast_client::main()
}
