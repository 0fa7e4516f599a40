use jiff::civil::date;
use serde_json::{Value, json};

use super::{EMBEDDED, Row, find_in, update};
use crate::Effort::{High, Low, Max, Medium, Off};
use crate::Usage;
use crate::models::{self, ModelInfo, Thinks};

fn model(id: &str, controls: Value) -> Value {
    json!({
        "id": id, "tool_call": true, "reasoning": true, "reasoning_options": controls,
        "limit": { "context": 500_000, "input": 400_000, "output": 100_000 }, "cost": { "input": 1, "output": 4 },
    })
}

/// Looks `id` up in the catalog that is made of one provider's models and prices.
fn made_of(described: &[Value], priced: Value, id: &str) -> Option<ModelInfo> {
    let described: Value = described.iter().map(|model| (model["id"].as_str().unwrap(), model.clone())).collect();
    let other = json!({ "id": "x-ai", "models": [{ "id": "x", "prices": { "input_mtok": 1, "output_mtok": 1 } }] });
    let prices = json!([{ "id": "openai", "models": priced }, other]);
    let rows = update::merge(&json!({ "openai": { "models": described } }), &prices).unwrap();
    find_in(&update::write(rows, date(2027, 1, 1)).unwrap(), id)
}

fn cents(info: &ModelInfo, usage: Usage, time: &str) -> f64 {
    (info.price.as_ref().unwrap().cost_at(usage, time.parse().unwrap()) * 100.0).round()
}

#[test]
fn the_snapshot_is_small_and_every_line_is_found_by_its_id() {
    assert!(EMBEDDED.len() < 300_000);
    for line in EMBEDDED.lines().skip(1) {
        let row: Row = serde_json::from_str(line).unwrap();
        assert_eq!(find_in(EMBEDDED, &row.id), Some(row.info));
    }
}

#[test]
fn current_models_have_their_limits_and_levels() {
    for name in ["gpt-6.1-sol", "gpt-6.2-sol", "glm-5.3", "glm-5.4", "kimi-k3", "gemini-3.8-flash", "claude-opus-5-6"] {
        let info = models::lookup(name).expect(name);
        assert!(info.window > 900_000 && (60_000..140_000).contains(&info.max_output), "{name}: {info:?}");
        let efforts = info.efforts.unwrap();
        assert!(efforts.contains(&Low) && !efforts.contains(&Off), "{name}");
    }
    assert_eq!(models::lookup("claude-opus-4-5").unwrap().thinks, Some(Thinks::Budget));
    assert_eq!(models::lookup("claude-opus-4-6").unwrap().thinks, Some(Thinks::Adaptive));
}

#[test]
fn each_kind_of_control_gives_its_levels() {
    for (controls, expected) in [
        (json!([{ "type": "effort", "values": ["none", "minimal", null, "high"] }]), Some(vec![Off, High])),
        (json!([{ "type": "toggle" }, { "type": "effort", "values": ["max"] }]), Some(vec![Off, Max])),
        (json!([{ "type": "budget_tokens", "min": 128 }]), Some(vec![Low, Medium, High])),
        (json!([{ "type": "not yet invented" }]), Some(vec![])),
        (Value::Null, None),
    ] {
        assert_eq!(made_of(&[model("m", controls)], json!([]), "m").unwrap().efforts, expected);
    }
}

#[test]
fn a_new_model_that_only_the_price_list_has_follows_its_predecessor() {
    let described = [model("gpt-7-sol", json!([{ "type": "toggle" }])), model("gpt-7.1-luna", json!([]))];
    let found = |id: &str| {
        let priced = json!([{ "id": id, "context_window": 500_000, "prices": { "input_mtok": 3, "output_mtok": 9 } }]);
        made_of(&described, priced, &super::name::id(id))
    };
    let new = found("gpt-7.2-sol").unwrap();
    assert_eq!(cents(&new, Usage { input: 1_000_000, ..Usage::default() }, "2027-01-01T00:00Z"), 300.0);
    assert_eq!((new.window, new.max_output, new.efforts), (400_000, 100_000, Some(vec![Off])));
    for stranger in ["gpt-4-sol", "gpt-oss-120b", "whisper-8"] {
        assert_eq!(found(stranger), None, "{stranger}");
    }
}

#[test]
fn a_price_goes_by_date_hour_and_size() {
    let flat = |input: u64| json!({ "input_mtok": input, "output_mtok": 0 });
    let tiered =
        json!({ "input_mtok": { "base": 2, "tiers": [{ "start": 1_000_000, "price": 6 }] }, "output_mtok": 0 });
    let priced = json!([{ "id": "m", "prices": [
        { "prices": flat(1) },
        { "constraint": { "start_date": "2027-03-01" }, "prices": tiered },
        { "constraint": { "start_time": "23:00:00Z", "end_time": "09:00:00+08:00" }, "prices": flat(9) },
    ] }]);
    let info = made_of(&[model("m", json!([]))], priced, "m").unwrap();
    for (time, input, expected) in [
        ("2027-02-28T22:59Z", 2_000_000, 200.0),
        ("2027-03-01T01:00Z", 1_000_000, 200.0),
        ("2027-03-01T01:00Z", 2_000_000, 1200.0),
        ("2027-03-01T00:59Z", 2_000_000, 1800.0),
        ("2027-03-01T23:00Z", 1_000_000, 900.0),
    ] {
        assert_eq!(cents(&info, Usage { input, ..Usage::default() }, time), expected, "{time}");
    }
}

#[test]
fn the_snapshot_knows_cache_writes_long_prompts_and_cheap_hours() {
    let noon = "2027-01-04T12:00Z";
    let gpt = models::lookup("gpt-6.2-sol").unwrap();
    assert_eq!(cents(&gpt, Usage { cache_write: 200_000, ..Usage::default() }, noon), 50.0);
    assert_eq!(cents(&gpt, Usage { input: 100_000, cache_read: 100_000, ..Usage::default() }, noon), 21.0);
    assert_eq!(cents(&gpt, Usage { input: 100_000, cache_read: 200_000, ..Usage::default() }, noon), 44.0);
    let deepseek = models::lookup("deepseek-v4-pro").unwrap();
    let million = Usage { input: 1_000_000, ..Usage::default() };
    assert_eq!(cents(&deepseek, million, "2027-01-04T02:00Z"), 2.0 * cents(&deepseek, million, noon));
}
