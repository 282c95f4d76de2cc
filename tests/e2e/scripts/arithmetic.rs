//! Pins the results of the operations in which Luau's C++ depends on the processor. `.ci/arm64-check` runs these on ARM64.
//!
//! The pinned values are those of the released server on x86-64.

use serde_json::{Value, json};

use super::{emitted, serve, update_script};

/// Asserts the values of a list of expressions, first in the interpreter and then in native code. They may use `one`,
/// which is no constant to the compiler.
#[track_caller]
fn assert_values(expressions: &str, expected: Value) {
    let body = format!(
        "local one = self.x + 1 local values = {{ {expressions} }}
         if self.id == 'a' and world.tick == 30 then world.emit('values', values) end"
    );
    // Only a script that does much work is compiled to native code.
    for count in [1, 300] {
        let mut objects = vec![json!({ "script": "s" }); count];
        objects[0]["id"] = "a".into();
        let server = serve(&update_script(&body), objects.into());
        server.step(31);
        assert_eq!(emitted(&server), json!([["values", expected]]), "with {count} objects");
    }
}

#[test]
fn a_product_is_rounded_before_it_is_added() {
    assert_values(
        "one * 123456.789 % (one * 0.1), one * 123456.789 % 0.7, tostring(one * 123456.789) % 0.3, 98765.4321 % 0.1",
        json!([0.08899999999266583, 0.5890000000072177, 0.18900000001303852, 0.03209999999671709]),
    );
}

#[test]
fn interpolation_and_noise_round_each_step() {
    assert_values(
        "math.lerp(one * 0.1, 0.7, 0.3), math.lerp(one * 0.3, 0.9, 0.7), math.noise(one * 0.37, 1.91, 5.53)",
        json!([0.28, 0.72, -0.11982299387454987]),
    );
}

#[test]
fn a_number_that_no_integer_holds_is_converted_alike_everywhere() {
    assert_values(
        "bit32.band(one * 1e19, 255), bit32.bxor(one / 0, 1), bit32.band(-one, 255), bit32.lrotate(1, one * 3e9),
         bit32.rshift(8, 0 / (one - 1)), math.ldexp(1, one / 0),
         string.sub('hello', 1, one / 0), string.sub('hello', one * 3e9), string.find('hello', 'l', one / 0) or 'none'",
        json!([0, 1, 255, 1, 0, 0, "", "hello", 3]),
    );
}
