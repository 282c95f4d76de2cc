//! The client, built where the tests can find it.

fn main() -> std::process::ExitCode {
    spritecast_client::main()
}
