//! The JSON Schema of a settings document, made from the table.

use super::table::{ALIASES, DEFINITIONS};
use super::{FORMAT_KEY, Kind, PRESET_KEY, Preset};
use crate::model::{Format, PartitionId, SettingsData};
use alloc::vec::Vec;
use serde_json::json;

impl schemars::JsonSchema for SettingsData {
    fn schema_name() -> alloc::borrow::Cow<'static, str> {
        "Settings".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let presets: Vec<_> = Preset::ALL.iter().map(|preset| preset.name()).collect();
        let mut properties = serde_json::Map::new();
        properties.insert(FORMAT_KEY.into(), generator.subschema_for::<Format>().into());
        properties.insert(
            PRESET_KEY.into(),
            json!({
                "description": "The settings to start from: a preset, or a release of StarRocks.",
                "anyOf": [
                    {"enum": presets},
                    {"type": "string", "pattern": r"^starrocks-\d+\.\d+(\.\d+)?$"},
                ],
            }),
        );
        for setting in DEFINITIONS {
            let mut schema = match setting.kind {
                Kind::Flag => json!({"type": "boolean"}),
                Kind::Integer(min, max) => {
                    json!({"type": "integer", "minimum": min, "maximum": max})
                }
                Kind::Number => json!({"type": "number", "minimum": 0}),
                Kind::Choice(words) => json!({"enum": words}),
                Kind::Windows => json!({"type": "string"}),
                Kind::Ids => json!({"anyOf": [
                    {"type": "string"},
                    {"type": "array", "items": generator.subschema_for::<PartitionId>()},
                ]}),
            };
            schema["description"] = setting.meaning.into();
            for (alias, _) in ALIASES.iter().filter(|(_, key)| *key == setting.key) {
                properties.insert((*alias).into(), schema.clone());
            }
            properties.insert(setting.key.into(), schema);
        }
        schemars::json_schema!({
            "description": "A preset and its overrides.",
            "type": "object",
            "properties": properties,
            "additionalProperties": false,
        })
    }
}
