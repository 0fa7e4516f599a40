//! One model in the `api.json` of models.dev.

use serde::Deserialize;
use serde_json::Value;

use crate::Effort;
use crate::models::{ModelInfo, Thinks};
use crate::price::{Price, Rates, Tariff};

/// Asked of a model whose reply may fill most of its window. Providers count what is asked against rate limits.
const LONGEST_REPLY: u64 = 128_000;

#[derive(Deserialize)]
pub struct Model {
    pub id: String,
    pub tool_call: bool,
    pub limit: Limit,
    #[serde(default)]
    reasoning: bool,
    reasoning_options: Option<Vec<Control>>,
    cost: Option<Cost>,
}

#[derive(Deserialize)]
pub struct Limit {
    pub context: u64,
    input: Option<u64>,
    pub output: u64,
}

#[derive(Deserialize, PartialEq)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Control {
    Toggle,
    BudgetTokens,
    Effort {
        values: Vec<Value>,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Cost {
    input: f64,
    output: f64,
    cache_read: Option<f64>,
    cache_write: Option<f64>,
    #[serde(default)]
    tiers: Vec<Cost>,
    tier: Option<Tier>,
}

#[derive(Deserialize)]
struct Tier {
    size: u64,
}

impl Model {
    pub fn info(&self) -> ModelInfo {
        let Limit { context, input, output } = self.limit;
        let thinks = self.thinks();
        ModelInfo {
            window: input.filter(|input| *input > 0).unwrap_or(context),
            max_output: if output <= context / 2 { output } else { LONGEST_REPLY.min(context / 4) },
            thinks,
            efforts: self.efforts(thinks),
            price: self.cost.as_ref().map(Cost::price),
        }
    }

    fn has(&self, control: &Control) -> bool {
        self.reasoning_options.iter().flatten().any(|offered| offered == control)
    }

    /// The levels that it names, as far as Tine has them.
    fn levels(&self) -> Vec<Effort> {
        let mut levels = Vec::new();
        for control in self.reasoning_options.iter().flatten() {
            if let Control::Effort { values } = control {
                levels.extend(Effort::ALL.into_iter().filter(|effort| values.contains(&effort.wire_name().into())));
            }
        }
        levels
    }

    fn thinks(&self) -> Option<Thinks> {
        if !self.reasoning {
            None
        } else if !self.id.contains("claude") {
            Some(Thinks::Effort)
        } else if self.has(&Control::BudgetTokens) && !self.levels().contains(&Effort::Max) {
            // The catalog does not name adaptive thinking, but that came together with the level `max`.
            Some(Thinks::Budget)
        } else {
            Some(Thinks::Adaptive)
        }
    }

    fn efforts(&self, thinks: Option<Thinks>) -> Option<Vec<Effort>> {
        let Some(thinks) = thinks else { return Some(Vec::new()) };
        if thinks == Thinks::Budget {
            return Some(Effort::ALL.into());
        }
        self.reasoning_options.as_ref()?;
        let has_budget = self.has(&Control::BudgetTokens);
        let mut efforts = self.levels();
        if efforts.is_empty() && has_budget {
            // The provider turns these into budgets.
            efforts = vec![Effort::Low, Effort::Medium, Effort::High];
        }
        let may_be_off = self.has(&Control::Toggle) || (has_budget && thinks == Thinks::Adaptive);
        if may_be_off && !efforts.contains(&Effort::Off) {
            efforts.insert(0, Effort::Off);
        }
        Some(efforts)
    }
}

impl Cost {
    fn price(&self) -> Price {
        let mut tariffs: Vec<_> = std::iter::once(self).chain(&self.tiers).map(Self::tariff).collect();
        tariffs.sort_by_key(|tariff| tariff.above);
        Price(tariffs)
    }

    fn tariff(&self) -> Tariff {
        let rates = Rates {
            input: self.input,
            output: self.output,
            cache_read: self.cache_read.unwrap_or(self.input),
            // A zero means that writing costs nothing on top of the input.
            cache_write: self.cache_write.unwrap_or_default().max(self.input),
        };
        Tariff { above: self.tier.as_ref().map(|tier| tier.size), rates, ..Tariff::default() }
    }
}
