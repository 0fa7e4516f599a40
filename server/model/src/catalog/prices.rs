//! One model in the data of genai-prices.

use std::collections::BTreeSet;

use jiff::civil::{Date, Time};
use serde::Deserialize;

use crate::price::{Price, Rates, Tariff};

#[derive(Deserialize)]
pub struct Model {
    pub id: String,
    pub context_window: Option<u64>,
    prices: Schedule,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Schedule {
    Changing(Vec<Period>),
    Fixed(Prices),
}

#[derive(Deserialize)]
struct Period {
    constraint: Option<Constraint>,
    prices: Prices,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Constraint {
    Since { start_date: Date },
    Hours { start_time: String, end_time: String },
}

#[derive(Deserialize)]
struct Prices {
    input_mtok: Rate,
    output_mtok: Rate,
    cache_read_mtok: Option<Rate>,
    cache_write_mtok: Option<Rate>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Rate {
    Flat(f64),
    Tiered { base: f64, tiers: Vec<Tier> },
}

#[derive(Deserialize)]
struct Tier {
    start: u64,
    price: f64,
}

impl Model {
    /// `None` if a price holds under a condition that Tine cannot read.
    pub fn price(&self) -> Option<Price> {
        let periods = match &self.prices {
            Schedule::Fixed(prices) => return Some(Price(prices.tariffs(Tariff::default()))),
            Schedule::Changing(periods) => periods,
        };
        let mut tariffs = Vec::new();
        for period in periods {
            let mut when = Tariff::default();
            match &period.constraint {
                None => {}
                Some(Constraint::Since { start_date }) => when.since = Some(*start_date),
                Some(Constraint::Hours { start_time, end_time }) => {
                    when.hours = Some((utc(start_time)?, utc(end_time)?));
                }
            }
            tariffs.extend(period.prices.tariffs(when));
        }
        (!tariffs.is_empty()).then_some(Price(tariffs))
    }
}

/// Reads a time of day with its offset, such as `01:00:00Z`.
fn utc(time: &str) -> Option<Time> {
    let instant = format!("2000-01-01T{time}").parse().ok()?;
    Some(jiff::tz::Offset::UTC.to_datetime(instant).time())
}

impl Prices {
    /// One for short prompts, and one for each size above which some rate changes.
    fn tariffs(&self, when: Tariff) -> Vec<Tariff> {
        let input = &self.input_mtok;
        let cache_read = self.cache_read_mtok.as_ref().unwrap_or(input);
        let cache_write = self.cache_write_mtok.as_ref().unwrap_or(input);
        let tiers = [input, &self.output_mtok, cache_read, cache_write].into_iter().flat_map(Rate::tiers);
        let sizes: BTreeSet<_> = tiers.map(|tier| Some(tier.start)).chain([None]).collect();
        let tariff = |above| {
            let rates = Rates {
                input: input.above(above),
                output: self.output_mtok.above(above),
                cache_read: cache_read.above(above),
                cache_write: cache_write.above(above),
            };
            Tariff { above, rates, ..when }
        };
        sizes.into_iter().map(tariff).collect()
    }
}

impl Rate {
    fn tiers(&self) -> &[Tier] {
        match self {
            Self::Flat(_) => &[],
            Self::Tiered { tiers, .. } => tiers,
        }
    }

    fn above(&self, size: Option<u64>) -> f64 {
        let (Self::Flat(base) | Self::Tiered { base, .. }) = self;
        let reached = self.tiers().iter().filter(|tier| Some(tier.start) <= size);
        reached.max_by_key(|tier| tier.start).map_or(*base, |tier| tier.price)
    }
}
