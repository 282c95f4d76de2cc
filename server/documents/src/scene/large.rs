//! Parses a large scene in parts, each of which is freed once it is read, so that its text and its objects are never both in
//! memory whole.

use std::ops::Range;

use serde::Deserialize;
use serde_json::value::RawValue;
use spritecast_engine::spec::{Scene, json};

const OBJECTS_PER_PART: usize = 16_384;

/// A scene in JSON, cut into texts that are valid by themselves.
pub(super) struct Parts {
    /// The scene with an empty list of objects.
    rest: String,
    /// Scenes that have only objects.
    lists: Vec<String>,
    object_count: usize,
}

impl Parts {
    /// `None` if the text is not a JSON object with a list of several parts of objects.
    pub fn of(text: &str) -> Option<Self> {
        #[derive(Deserialize)]
        struct Outline<'a> {
            #[serde(borrow)]
            objects: Vec<&'a RawValue>,
        }

        let Outline { objects } = serde_json::from_str(text).ok()?;
        let offset = |object: &RawValue| object.get().as_ptr().addr() - text.as_ptr().addr();
        let span = |part: &[&RawValue]| -> Range<usize> {
            let last = part[part.len() - 1];
            offset(part[0])..offset(last) + last.get().len()
        };
        let all = (objects.len() > OBJECTS_PER_PART).then(|| span(&objects))?;
        Some(Self {
            rest: [&text[..all.start], &text[all.end..]].concat(),
            lists: objects
                .chunks(OBJECTS_PER_PART)
                .map(|part| [r#"{"objects": ["#, &text[span(part)], "]}"].concat())
                .collect(),
            object_count: objects.len(),
        })
    }

    /// `None` if a part is wrong. Only the whole text gives the place of the mistake.
    pub fn parse(self) -> Option<Scene> {
        let mut scene: Scene = json::from_str(&self.rest).ok()?;
        scene.objects.reserve_exact(self.object_count);
        for list in self.lists {
            scene.objects.append(&mut json::from_str::<Scene>(&list).ok()?.objects);
        }
        Some(scene)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scene_in_parts_equals_the_whole_and_a_mistake_in_any_part_gives_none() {
        let objects: Vec<_> = (0..2 * OBJECTS_PER_PART + 1).map(|n| format!(r#"{{"id": "é{n}", "x": {n}}}"#)).collect();
        let text = format!(r#"{{"width": 77, "objects": [ {} ], "seed": 3}}"#, objects.join(" ,\n"));
        let (whole, parts) =
            (serde_json::from_str::<Scene>(&text).unwrap(), Parts::of(&text).unwrap().parse().unwrap());
        assert_eq!(serde_json::to_value(parts).unwrap(), serde_json::to_value(whole).unwrap());
        for (right, wrong) in [("seed", "sed"), (r#""x": 32768"#, r#""x": true"#)] {
            assert!(Parts::of(&text.replace(right, wrong)).unwrap().parse().is_none());
        }
        assert!(Parts::of(r#"{"objects": [{}]}"#).is_none());
    }
}
