//! Makes a catalog from its two public sources.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::name::{self, Lineage};
use super::{EMBEDDED, Header, Row, made, models_dev, prices};
use crate::discover::read_json;
use crate::failure::{Attempt, Fault};
use crate::models::ModelInfo;
use crate::transport::Transport;
use crate::{Api, Endpoint, Error};

pub const MODELS_URL: &str = "https://models.dev/api.json";
pub const PRICES_URL: &str = "https://genai-prices.pydantic.dev/v1/prices";

const TIMEOUT: Duration = Duration::from_secs(120);
const MAX_SOURCE_BYTES: usize = 64 << 20;

/// The providers that are kept, by their ids at models.dev and at genai-prices. All but the last make their own
/// models. The ids of OpenRouter, which has prices of its own, hold a slash and so do not clash with theirs.
const PROVIDERS: [(&str, &str); 10] = [
    ("anthropic", "anthropic"),
    ("openai", "openai"),
    ("google", "google"),
    ("deepseek", "deepseek"),
    ("zai", "zai"),
    ("moonshotai", "moonshotai"),
    ("xai", "x-ai"),
    ("mistral", "mistral"),
    ("minimax", "minimax"),
    ("openrouter", "openrouter"),
];

/// The text of a new catalog, and the number of models in it.
pub async fn download(models_url: &str, prices_url: &str) -> Result<(String, usize), Error> {
    let (models, prices) = tokio::try_join!(fetch(models_url), fetch(prices_url))?;
    let rows = merge(&models, &prices)?;
    // A clock that is behind must not make the download look older than the snapshot.
    let today = Offset::UTC.to_datetime(Timestamp::now()).date();
    let count = rows.len();
    let text = write(rows, today.max(made(EMBEDDED).unwrap_or(today)));
    Ok((text.map_err(|error| Error::other(format!("The catalog could not be written as JSON: {error}.")))?, count))
}

async fn fetch(url: &str) -> Result<Value, Error> {
    let transport = Transport::new(Endpoint::new(Api::Chat, url), None);
    let fetched = async {
        let response = transport.get(transport.endpoint.base()?, TIMEOUT).await?;
        read_json(response, MAX_SOURCE_BYTES).await
    };
    fetched.await.map_err(|fault| match fault {
        Fault::Status { status, .. } => {
            Error::other(format!("{} answered {status}. Try again later.", transport.endpoint.display_url()))
        }
        other => Attempt::at(&transport, "").explain(other).error,
    })
}

pub(super) fn write(rows: BTreeMap<String, ModelInfo>, made: Date) -> serde_json::Result<String> {
    let mut text = serde_json::to_string(&Header { made })? + "\n";
    for (id, info) in rows {
        text += &serde_json::to_string(&Row { id, info })?;
        text.push('\n');
    }
    Ok(text)
}

pub(super) fn merge(models: &Value, prices: &Value) -> Result<BTreeMap<String, ModelInfo>, Error> {
    let unreadable = |source: &str| Error::other(format!("The data of {source} holds no model that Tine can read."));
    let price_lists = prices.get("providers").unwrap_or(prices).as_array().map(Vec::as_slice).unwrap_or_default();
    let mut rows = BTreeMap::new();
    let mut has_prices = false;
    for (models_id, prices_id) in PROVIDERS {
        let described = models[models_id]["models"].as_object().into_iter().flat_map(|models| models.values());
        let mut described: Vec<models_dev::Model> = readable(described);
        described.retain(|model| model.tool_call && model.limit.context > 0 && model.limit.output > 0);
        let price_list = price_lists.iter().find(|provider| provider["id"] == prices_id);
        let priced: Vec<prices::Model> =
            readable(price_list.and_then(|provider| provider["models"].as_array()).into_iter().flatten());
        has_prices |= !priced.is_empty();
        for (id, info) in provider_rows(&described, &priced) {
            rows.entry(id).or_insert(info);
        }
    }
    if rows.is_empty() {
        return Err(unreadable("models.dev"));
    }
    if !has_prices {
        return Err(unreadable("genai-prices"));
    }
    Ok(rows)
}

/// An entry of an odd shape, such as a model that is priced by the minute, must not spoil the rest.
fn readable<'a, T: DeserializeOwned>(entries: impl Iterator<Item = &'a Value>) -> Vec<T> {
    entries.filter_map(|entry| T::deserialize(entry).ok()).collect()
}

fn provider_rows(described: &[models_dev::Model], priced: &[prices::Model]) -> BTreeMap<String, ModelInfo> {
    let mut rows: BTreeMap<_, _> = described.iter().map(|model| (name::id(&model.id), model.info())).collect();
    for model in priced {
        let id = name::id(&model.id);
        if let Some(mut info) = rows.remove(&id).or_else(|| successor(model, described)) {
            info.price = model.price().or(info.price);
            rows.insert(id, info);
        }
    }
    rows
}

/// A new model that so far only the price list has. It is taken to work as the model before it does.
fn successor(model: &prices::Model, described: &[models_dev::Model]) -> Option<ModelInfo> {
    let window = model.context_window?;
    if model.id.contains(':') {
        // A variant such as `:batch` is another way to buy a model, and no new one.
        return None;
    }
    let new = Lineage::of(&model.id);
    let relatives = described.iter().map(|old| (Lineage::of(&old.id), old));
    let family: Vec<_> = relatives.filter(|(old, _)| old.line.first() == new.line.first()).collect();
    let generation = *new.version.first()?;
    let newest_generation = family.iter().filter_map(|(old, _)| old.version.first().copied()).max()?;
    // A lower number is a retired model, and a much higher one is no version but a size, as in `gpt-oss-120b`.
    if generation.checked_sub(newest_generation)? > 1 {
        return None;
    }
    let earlier = family.iter().filter(|(old, _)| old.version < new.version);
    let (lineage, before) = earlier.max_by_key(|(old, _)| (old.line == new.line, &old.version))?;
    let mut info = before.info();
    if lineage.line != new.line {
        // The first of a new line may think in another way.
        info.efforts = None;
        info.max_output = info.max_output.min(window / 8);
    }
    // The price list counts the reply into the window, where some models take a shorter prompt.
    let window = if window == before.limit.context { info.window } else { window };
    Some(ModelInfo { window, price: None, ..info })
}
