//! Values that are written and then read or exported again.

use serde_json::json;
use spritecast_engine::ObjectQuery;

use crate::fixture::{Fixture, square};

#[test]
fn a_colour_is_read_back_as_it_was_written() {
    let same = ["red", "gray", "grey", "white", "transparent", "#f80", "#f808", "#000000", "#FF8800", "#ff8800ff"];
    let others = [("Teal", "teal"), ("rgb(255 0 0)", "#ff0000"), ("rgb(0 0 0 / 50%)", "#00000080")];
    for (written, read) in same.map(|color| (color, color)).into_iter().chain(others) {
        assert_eq!(Fixture::of([square("a", 1, json!({"fill": written}))]).get("a")["fill"], read);
    }
}

#[test]
fn the_word_none_restores_a_default() {
    let mut fixture = Fixture::of([square("a", 1, json!({"fill": "red", "stroke": "red", "on_collision": "stop"}))]);
    fixture.patch("a", json!({"fill": "none", "stroke": "none", "on_collision": "none"}));
    assert_eq!(fixture.get("a"), Fixture::of([square("a", 1, json!({}))]).get("a"));
}

#[test]
fn a_cursor_of_0_starts_at_the_first_object() {
    let mut fixture = Fixture::of([square("a", 1, json!({})), square("b", 1, json!({}))]);
    let page = fixture.world.objects(&ObjectQuery { after: Some(0), limit: 1, ..ObjectQuery::default() });
    assert_eq!((&json!(page.objects)[0]["id"], page.next), (&json!("a"), Some(1)));
}

#[test]
fn an_export_survives_a_library_that_sorts_keys_and_drops_zero_fractions() {
    let mut fixture = Fixture::of([square("a", 1, json!({"data": {"list": [1.0]}}))]);
    fixture.apply(json!({"put_screen": ["z", {}]})).apply(json!({"put_screen": ["b", {}]}));
    let mut export = fixture.export();
    export.sort_all_objects();
    export["objects"][0]["data"]["list"][0] = 1.into();
    assert_eq!(Fixture::new(export).hash(), fixture.hash());
}
