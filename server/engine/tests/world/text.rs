//! What text means for earlier releases: their journals' rules, and the feature level.

use serde_json::json;
use spritecast_engine::{FeatureLevel, Rules, Tuning};

use crate::fixture::Fixture;

#[test]
fn the_first_rules_have_no_emoji_and_text_is_set_again_when_they_end() {
    let scene = |text: &str| {
        let after = json!({"id": "after", "parent": "row", "text": "."});
        json!({"objects": [{"id": "row", "layout": {}}, {"parent": "row", "text": text}, after]})
    };
    let first = |text| Fixture::with_tuning(scene(text), Tuning { rules: Rules::FIRST, ..Tuning::default() });
    let (mut replayed, present) = (first("🔥🔥"), Fixture::new(scene("🔥🔥")));
    assert_eq!(replayed.position("after"), first("漢漢").position("after"), "both are boxes");
    assert_ne!(replayed.position("after"), present.position("after"));
    replayed.world.retune(Tuning::default());
    assert_eq!(replayed.hash(), present.hash());
}

#[test]
fn only_the_newer_forms_of_text_take_the_second_level() {
    let level = |fields| Fixture::of([fields]).world.feature_level();
    for fields in [json!({"text": "🔥"}), json!({"text": 21.5}), json!({"text": "a", "italic": false, "weight": null})]
    {
        assert_eq!(level(fields), FeatureLevel::V1);
    }
    let newer = json!({
        "text": ["a"], "weight": 400, "italic": true, "line_height": 1, "letter_spacing": 1, "max_width": 9,
        "max_lines": 1, "tabular_digits": true,
    });
    for (field, value) in newer.as_object().unwrap() {
        assert_eq!(level(json!({field: value})), FeatureLevel::V2, "{field}");
    }
    assert_eq!(level(json!({"text": "W".repeat(600)})), FeatureLevel::V2, "it is wider than 8,192 pixels");
}
