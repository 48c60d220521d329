//! A rule as callers write and see it.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Serialize;
use serde_json::{Map, Value, json};
use watchbell_domain::field::PATH_BYTES_MAX;
use watchbell_domain::rule::Rule;
use watchbell_domain::text::PATTERN_BYTES_MAX;

#[derive(Debug, Clone, Serialize)]
pub struct RuleView(Value);

impl From<&Rule> for RuleView {
    fn from(rule: &Rule) -> Self {
        Self(rule.to_json())
    }
}

impl JsonSchema for RuleView {
    fn schema_name() -> Cow<'static, str> {
        "Rule".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let form = |on: &str, description: &str, mut properties: Value| {
            properties["on"] = json!({"const": on});
            let keys = properties.as_object().into_iter().flat_map(Map::keys);
            let required: Vec<_> = keys.filter(|key| ["on", "field", "op", "value"].contains(&key.as_str())).collect();
            json!({
                "type": "object", "description": description, "properties": properties,
                "required": required, "additionalProperties": false,
            })
        };
        let field = json!({
            "type": "string", "minLength": 1, "maxLength": PATH_BYTES_MAX, "examples": ["entity.stats.stars"],
            "description": "A dotted path to a number within an item, or $count for the number of items.",
        });
        let since = json!({"const": "last_alert", "description": "Compare with the value at this rule's last alert."});
        let (op, number) = (json!({"enum": ["gt", "lt", "gte", "lte"]}), json!({"type": "number"}));
        let moved_by = json!({"field": field, "op": op, "value": number, "since": since});
        let by_percent = json!({"field": field, "op": {"const": "changed_by_pct"}, "value": {"type": "number", "minimum": 0}, "since": since});
        let min_count = json!({"type": "integer", "minimum": 1, "maximum": u32::MAX, "default": 1});
        let days = json!({"type": "integer", "minimum": 1, "maximum": 365, "description": "An id seen within this time is not new."});
        let test = |description| json!({"type": "string", "minLength": 1, "maxLength": PATTERN_BYTES_MAX, "description": description});
        let text = json!({
            "field": {"type": "string", "minLength": 1, "maxLength": PATH_BYTES_MAX, "examples": ["offer.in_stock"]},
            "contains": test("The new text holds this, in any case."),
            "matches": test("In place of contains: the new text matches this regular expression."),
        });
        json_schema!({"oneOf": [
            form("any_change", "The content hash differs from the previous run's.", json!({})),
            form("new_items", "At least min_count item ids appeared.", json!({"min_count": min_count, "remember_days": days})),
            form("removed_items", "At least min_count item ids went.", json!({"min_count": min_count})),
            form("field_change", "The field moved on any item.", json!({"field": field, "since": since})),
            form("field_change", "The field moved, and new minus old satisfies op against value.", moved_by),
            form("field_change", "The field moved by at least value percent, up or down, or from 0.", by_percent),
            form("threshold", "The new value satisfies op against value, and the previous one did not.", json!({"field": field, "op": op, "value": number})),
            form("text_change", "The text or boolean changed on any item.", text),
        ]})
    }
}
