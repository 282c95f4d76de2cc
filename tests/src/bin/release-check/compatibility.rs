//! Finds the differences that would break a program which was written against the release. Additions are none.

use std::collections::BTreeSet;

use serde_json::Value;

/// Something that the present server has removed or changed.
#[derive(Debug)]
pub struct Change {
    /// The part of the answer, as in `status`, `header allow` or `.objects[0].x`.
    pub place: String,
    pub released: String,
    pub present: String,
}

impl Change {
    pub fn new(place: &str, released: impl ToString, present: impl ToString) -> Self {
        Self { place: place.into(), released: released.to_string(), present: present.to_string() }
    }

    /// Panics with the part of both values in which they begin to differ. `what` is what was compared.
    pub fn fail(&self, what: &str) -> ! {
        let Self { place, released, present } = self;
        let common = released.chars().zip(present.chars()).take_while(|(one, other)| one == other).count();
        let [released, present] =
            [released, present].map(|text| text.chars().skip(common.saturating_sub(250)).take(500).collect::<String>());
        panic!("change in {what}\n  at {place}, character {common}\n  released: {released}\n  present:  {present}");
    }
}

const MISSING: &str = "(missing)";
/// Fields whose keys are chosen by users, so that one more key is no new feature.
const USER_KEYED: [&str; 4] = ["fonts", "screens", "scripts", "sprites"];
/// Headers whose value is a list that may grow.
const LIST_HEADERS: [&str; 5] =
    ["access-control-allow-headers", "access-control-allow-methods", "access-control-expose-headers", "allow", "vary"];
/// The keywords of a JSON schema that refuse more values when they are added.
const CONSTRAINTS: [&str; 10] = [
    "const",
    "enum",
    "exclusiveMaximum",
    "exclusiveMinimum",
    "maxItems",
    "maxLength",
    "maximum",
    "minItems",
    "minLength",
    "minimum",
];

/// Compares two answers. An object may gain fields, and the text of an error may gain words.
pub fn in_json(place: &str, released: &Value, present: &Value) -> Vec<Change> {
    if released == present {
        return Vec::new();
    }
    let key = place.rsplit('.').next().unwrap_or_default();
    match (released, present) {
        _ if key == "data" => vec![Change::new(place, released, present)],
        (Value::Object(old), Value::Object(new)) if !USER_KEYED.contains(&key) || old.len() == new.len() => {
            let of_field = |(key, old): (&String, &Value)| match new.get(key) {
                Some(new) => in_json(&format!("{place}.{key}"), old, new),
                None => vec![Change::new(&format!("{place}.{key}"), old, MISSING)],
            };
            old.iter().flat_map(of_field).collect()
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            let items = old.iter().zip(new).enumerate();
            items.flat_map(|(index, (old, new))| in_json(&format!("{place}[{index}]"), old, new)).collect()
        }
        (Value::String(old), Value::String(new)) if matches!(key, "detail" | "message") => in_message(place, old, new),
        _ => vec![Change::new(place, released, present)],
    }
}

/// Compares two messages for people. The present one has to have the released one's words, in their order.
pub fn in_message(place: &str, released: &str, present: &str) -> Vec<Change> {
    fn words(text: &str) -> impl Iterator<Item = &str> {
        // When a list grows, its conjunction moves.
        text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !matches!(*word, "" | "and" | "or"))
    }
    let mut rest = words(present);
    let is_kept = words(released).all(|word| rest.any(|other| other == word));
    if is_kept { Vec::new() } else { vec![Change::new(place, released, present)] }
}

/// Compares one header, which the present answer may lack.
pub fn in_header(name: &str, released: &str, present: Option<&str>) -> Vec<Change> {
    let items = |list: &str| list.split(',').map(|item| item.trim().to_owned()).collect::<BTreeSet<_>>();
    let is_kept =
        |present| present == released || (LIST_HEADERS.contains(&name) && items(released).is_subset(&items(present)));
    if present.is_some_and(is_kept) {
        return Vec::new();
    }
    vec![Change::new(&format!("header {name}"), released, present.unwrap_or(MISSING))]
}

/// Compares two sets, such as those of flags or of metrics. The present one may have more.
pub fn in_set(released: &BTreeSet<String>, present: &BTreeSet<String>) -> Vec<Change> {
    released.difference(present).map(|item| Change::new("an item", item, MISSING)).collect()
}

/// Compares two OpenAPI documents, apart from their prose. Lists may grow, but a request may not have to meet more.
pub fn in_description(place: &str, released: &Value, present: &Value) -> Vec<Change> {
    match (released, present) {
        (Value::Object(old), Value::Object(new)) => {
            let mut changes = Vec::new();
            for (key, old) in old {
                let place = format!("{place}.{key}");
                match new.get(key) {
                    _ if old.is_string() && matches!(key.as_str(), "description" | "summary") => {}
                    Some(new) => changes.extend(in_description(&place, old, new)),
                    None => changes.push(Change::new(&place, old, MISSING)),
                }
            }
            // The schemas of requests are those that refuse unknown fields.
            let is_request = released["additionalProperties"] == false;
            let demands = new.iter().filter(|(key, value)| match key.as_str() {
                "required" => (is_request || **value == true) && released["required"] != **value,
                key => CONSTRAINTS.contains(&key) && !value.is_object() && !old.contains_key(key),
            });
            changes.extend(demands.map(|(key, value)| Change::new(&format!("{place}.{key}"), &released[key], value)));
            changes
        }
        (Value::Array(old), Value::Array(new)) => {
            let is_kept = |old: &Value, new: &Value| in_description(place, old, new).is_empty();
            let removed = old.iter().filter(|old| !new.iter().any(|new| is_kept(old, new)));
            let demanded = new.iter().filter(|new| new["required"] == true && !old.iter().any(|old| is_kept(old, new)));
            let removed = removed.map(|old| Change::new(place, old, present));
            removed.chain(demanded.map(|new| Change::new(place, MISSING, new))).collect()
        }
        _ if released == present => Vec::new(),
        _ => vec![Change::new(place, released, present)],
    }
}

/// What a help text promises: each subcommand, argument, flag and built-in scene, with its variable, default and values.
pub fn promises_of_help(help: &str) -> BTreeSet<String> {
    let (mut promises, mut entry) = (BTreeSet::new(), "");
    for line in help.lines() {
        let text = line.trim_start();
        // clap indents an entry by two or six columns, and its description by ten or more.
        if (1..10).contains(&(line.len() - text.len())) && !text.is_empty() {
            entry = text.split("  ").next().unwrap_or_default();
            entry = if entry.starts_with('-') { entry } else { entry.split(' ').next().unwrap_or_default() };
            promises.insert(entry.to_owned());
        } else if let Some((value, _)) = text.strip_prefix("- ").and_then(|item| item.split_once(':')) {
            promises.insert(format!("{entry} takes {value}"));
        }
        for (label, value) in text.split('[').filter_map(|note| note.split_once(']')?.0.split_once(": ")) {
            match label {
                "possible values" => promises.extend(value.split(", ").map(|value| format!("{entry} takes {value}"))),
                "default" | "env" => drop(promises.insert(format!("{entry} has the {label} {value}"))),
                _ => {}
            }
        }
    }
    promises
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn places(changes: Vec<Change>) -> String {
        changes.into_iter().map(|change| change.place).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn an_answer_may_gain_fields_and_nothing_else() {
        let released = json!({ "list": [{ "x": 1, "data": { "a": 1 } }], "sprites": {} });
        for (present, expected) in [
            (json!({ "list": [{ "x": 1, "data": { "a": 1 }, "new": 2 }], "sprites": {}, "new": 3 }), ""),
            (json!({ "list": [{ "x": 2, "data": { "a": 1 } }], "sprites": {} }), ".list[0].x"),
            (json!({ "list": [{ "data": { "a": 1, "b": 2 } }], "sprites": {} }), ".list[0].data .list[0].x"),
            (json!({ "list": [{ "x": 1, "data": { "a": 1 } }, {}], "sprites": { "a": {} } }), ".list .sprites"),
        ] {
            assert_eq!(places(in_json("", &released, &present)), expected);
        }
    }

    #[test]
    fn a_message_and_a_list_header_may_grow() {
        let released = "x: unknown field; use a, b or c";
        assert!(in_message("", released, "x: unknown field; use a, new, b, c or d").is_empty());
        assert!(!in_message("", released, "x: unknown field; use a or c").is_empty());
        assert!(!in_message("", released, "y: unknown field; use a, b or c").is_empty());
        assert!(in_header("allow", "GET, PUT", Some("GET, HEAD, PUT")).is_empty());
        assert!(!in_header("allow", "GET, PUT", Some("GET, HEAD")).is_empty());
        assert!(!in_header("cache-control", "no-store", Some("no-store, private")).is_empty());
        assert!(!in_header("cache-control", "no-store", None).is_empty());
    }

    #[test]
    fn a_description_may_offer_more_but_not_demand_more() {
        let released = json!({ "additionalProperties": false, "description": "a", "enum": [1, 2], "parameters": [] });
        for (key, value, expected) in [
            ("description", json!("b"), ""),
            ("enum", json!([2, 3, 1]), ""),
            ("parameters", json!([{ "name": "new", "required": false }]), ""),
            ("enum", json!([1]), ".enum"),
            ("parameters", json!([{ "name": "new", "required": true }]), ".parameters"),
            ("required", json!(["new"]), ".required"),
            ("maximum", json!(1), ".maximum"),
        ] {
            let mut present = released.clone();
            present[key] = value;
            assert_eq!(places(in_description("", &released, &present)), expected);
        }
    }

    #[test]
    fn a_help_text_promises_the_same_in_either_layout() {
        let short = "Commands:\n  check  Loads\nOptions:\n      --role <R>  Who [env: ROLE=] [default: a] [possible values: a, b]";
        let long = "Commands:\n  check    Other words\nOptions:\n      --role <R>\n          Who\n\n          Possible values:\n          \
                    - a: One\n          - b: Two\n\n          [env: ROLE=]\n          [default: a]";
        let expected = [
            "--role <R>",
            "--role <R> has the default a",
            "--role <R> has the env ROLE=",
            "--role <R> takes a",
            "--role <R> takes b",
            "check",
        ];
        assert_eq!([short, long].map(promises_of_help), [expected; 2].map(|set| BTreeSet::from(set.map(String::from))));
    }
}
