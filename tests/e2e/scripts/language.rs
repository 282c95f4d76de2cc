//! Luau means in a script what it means anywhere, although the source is rewritten and the library is wrapped.

use serde_json::json;
use spritecast_tests::Server;

use super::{result_of, run};

#[test]
fn operators_and_statements_keep_their_meaning() {
    let server = Server::empty();
    for (body, expected) in [
        (
            "return { -2 ^ 2, 2 ^ 3 ^ 2, 2 ^ -1, 3 * 2 ^ 2 + 1, '2' ^ 3, 7 // 2, -7 % 3 }",
            json!([-4, 512, 0.5, 13, 8, 3, 2]),
        ),
        ("return { 1 .. 2 + 3 .. 'x', 'a' .. 'b' == 'ab', #'abc' .. '' }", json!(["15x", true, "3"])),
        (
            "local n, t = 0, { 'a', k = 3 } local function one() n += 1 return 1 end t[one()] ..= 'b' .. 'c' t.k ^= 1 + 1 n ^= 3 return { t[1], t.k, n }",
            json!(["abc", 9, 1]),
        ),
        (
            "local function f(it) local x = it.x it = { x = 5, vx = 1 } it.vx += it.x return { x, it.vx, self.vx } end return f(self)",
            json!([0, 6, 0]),
        ),
        ("local s = 'a' s ..= 1; (function() s ..= 2 end)() return s", json!("a12")),
        ("local n = 0 repeat local m = n n += 1 if m < 2 then continue end until m > 3 return n", json!(5)),
        ("local continue, type = 1, { a = 1 } continue += 1 type.a = continue return type.a", json!(2)),
        ("return if false then 1 elseif nil then 2 else if true then 3 else 4", json!(3)),
        ("if false then else if true then return 1 end end", json!(1)),
        ("local a = 2 return `{a ^ 2} \\{ {`{a}` .. '}'} \\u{41} {#{ 1 }}`", json!("4 { 2} A 1")),
        ("--[==[ ]] ]==] return [[a]] .. [=[]]]=] .. '--' .. \"\\\"\" -- end", json!("a]]--\"")),
        ("return { 0x1F, 1e+2, 1_000, .5, 0b11, 5e-1 }", json!([31, 100, 1000, 0.5, 3, 0.5])),
        ("local function f(...) return select('#', ...), ... end return { f(1, 2) }", json!([2, 1, 2])),
        (
            "local o = { n = 1 } function o:add(k) return function() return self.n + k end end return o:add(2)()",
            json!(3),
        ),
        ("const k = 2 @native local function f() return k end return f()", json!(2)),
        (
            "type P<T = number> = { x: T } | (a: number) -> ...string
          local function f<T>(a: T, b: { T }?, ...: number): (T, typeof(1 < 2)) return a, true end
          local g: (number) -> () = f :: any
          return (f<<number>>(1) :: number) + 1",
            json!(2),
        ),
        (
            "local v = setmetatable({}, { __pow = function() return 'p' end, __concat = function() return 'c' end,
            __iter = function() return next, { k = 1 } end, __tostring = function() return 't' end })
          for key in v do return { v ^ 2, v .. 1, key, `{v}` } end",
            json!(["p", "c", "k", "t"]),
        ),
    ] {
        assert_eq!(result_of(&server, body), expected, "{body}");
    }
}

/// A parser that replaces the rewriter's own has to accept all of these.
#[test]
fn rare_syntax_and_deep_nesting_are_accepted() {
    let server = Server::empty();
    let nested =
        |open: &str, inner: &str, close: &str, depth| [&open.repeat(depth), inner, &close.repeat(depth)].concat();
    for (body, expected) in [
        ("@[native] local function f() return 1 end return f()", json!(1)),
        ("@[deprecated { use = 'g' }] local function f() return 1 end return f()", json!(1)),
        ("const k = 2 local function f<T>(a: T) return a end return f<<number>>(k)", json!(2)),
        ("return { 0_x1F, 1e_1 }", json!([31, 10])),
        ("return 'a\\z\n\n  b'", json!("ab")),
        ("return\x0c1", json!(1)),
        (&format!("return {}", nested("(", "1", ")", 140)), json!(1)),
        (&format!("type T = {} return 1", nested("{", "number", "}", 400)), json!(1)),
    ] {
        assert_eq!(result_of(&server, body), expected, "{body}");
    }
}

/// A script can store these messages, so they must not depend on how the sandbox is written.
#[test]
fn caught_errors_name_the_line_of_the_script() {
    let server = Server::empty();
    for call in ["table.insert, nil, 1", "table.freeze, 1", "utf8.len, {}", "setmetatable, 1, {}", "world.random, {}"] {
        let message = result_of(&server, &format!("\nreturn (select(2, pcall({call})))"));
        assert!(message.as_str().unwrap().starts_with("script:3: invalid argument"), "{call}: {message}");
    }
}

#[test]
fn the_library_gives_luau_s_answers() {
    let server = Server::empty();
    for (body, expected) in [
        (
            "return { ('a,b'):split(','), ('%5.1f %s'):format(1.25, 'x'), ('ab'):rep(2):upper(), ('abc'):sub(-2), ('a'):byte() }",
            json!([["a", "b"], "  1.2 x", "ABAB", "bc", 97]),
        ),
        ("return { string.find('a.b', '.', 1, true) }", json!([2, 2])),
        ("return { string.find('key=12', '(%a+)=(%d+)') }", json!([1, 6, "key", "12"])),
        (
            "return { (('a b'):gsub('%a', '<%0>')), (('a b'):gsub('%a', { a = 1 })), ('a b'):gsub('%a', string.upper) }",
            json!(["<a> <b>", "1 b", "A B", 2]),
        ),
        (
            "local all = {} for word in ('a b'):gmatch('%a') do table.insert(all, 1, word) end return all",
            json!(["b", "a"]),
        ),
        (
            "local t = { 3, 1, 2 } table.sort(t) return { table.remove(t), table.concat(t, '-'), table.find(t, 2), unpack(t) }",
            json!([3, "1-2", 2, 1, 2]),
        ),
        (
            "return { utf8.len('héé'), utf8.char(233), bit32.band(6, 3), math.log(8, 2), math.clamp(5, 0, 1) }",
            json!([3, "é", 2, 3, 1]),
        ),
        ("return { pcall(error, 'a', 0) }", json!([false, "a"])),
        (
            "return { xpcall(function() error({ n = 4 }) end, function(problem) return problem.n end) }",
            json!([false, 4]),
        ),
        (
            "return { (pcall(string.find, 'a', '(')), (pcall(function() self.x = {} end)), next({}) == nil }",
            json!([false, false, true]),
        ),
        ("local sum = 0 for i = 1, 1e6 do sum += i end return sum", json!(500_000_500_000_u64)),
        ("return #string.rep('x', 8e6)", json!(8_000_000)),
    ] {
        assert_eq!(result_of(&server, body), expected, "{body}");
    }
}

#[test]
fn handlers_can_be_inherited() {
    let source = "local Base = {} Base.__index = Base function Base:update() world.emit(self.id) end return setmetatable({}, Base)";
    assert_eq!(run(&Server::empty(), source, 1)[0]["name"], "a");
}
