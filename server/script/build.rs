//! Compiles Luau for every processor but x86-64, so that it computes what it does on x86-64.
//!
//! Where the processor has a fused multiply-add, C++ compilers use it by default. Luau's `%`, `math.lerp` and
//! `math.noise` would then round differently than on x86-64, whose baseline has none. Conversions to integers differ as
//! well, which `include/x86_conversions.h` mends.
//!
//! `mlua-sys` takes compiler flags only from the environment, which a package cannot set for its dependencies. So on those
//! processors `Cargo.toml` gives it the feature `external`, and this script compiles the same sources in its place.

use std::{
    env,
    process::{Command, Stdio},
};

/// The argument with which this script runs itself to do the compiling.
const COMPILE: &str = "--compile";

fn main() {
    println!("cargo:rerun-if-changed=include");
    if env::args().any(|argument| argument == COMPILE) {
        // The same options as in the build script of `mlua-sys`.
        let mut luau = luau0_src::Build::new();
        luau.enable_codegen(true).set_max_cstack_size(1_000_000).set_vector_size(3).build().print_cargo_metadata();
    } else if env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|processor| processor != "x86_64") {
        compile_with_flags();
    }
}

/// Compiles in a child process, because a process cannot safely change its own environment.
fn compile_with_flags() {
    // MSVC contracts only when it is asked to.
    let is_msvc = env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|toolchain| toolchain == "msvc");
    let own_flags = if is_msvc { " -FIx86_conversions.h" } else { " -include x86_conversions.h -ffp-contract=off" };
    let flags = env::var("LUAU_CXXFLAGS").unwrap_or_default() + own_flags;
    let include = env::current_dir().expect("a build script runs in its package's folder").join("include");
    let mut child = Command::new(env::current_exe().expect("the build script has a path"));
    child.arg(COMPILE).env("LUAU_CXXFLAGS", flags).env("LUAU_INCLUDE_DIRS", include).stderr(Stdio::inherit());
    let output = child.output().expect("the build script can run itself");
    // The linker reads this crate before `mlua`, so it would leave out the parts of Luau that only `mlua` calls.
    let directives = String::from_utf8_lossy(&output.stdout);
    print!("{}", directives.replace("rustc-link-lib=static=", "rustc-link-lib=static:+whole-archive="));
    assert!(output.status.success(), "Luau could not be compiled");
}
