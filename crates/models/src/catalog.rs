//! Published windows and prices, as listed in LiteLLM 1.115.1 (December 2026).

use baton_bot_core::settings::{LongPrompt, Price, PriceBasis};

pub struct Published {
    id: &'static str,
    pub context_tokens: u64,
    pub output_tokens: u64,
    pub price: Price,
}

const fn model(id: &'static str, context_tokens: u64, output_tokens: u64, price: [f64; 3]) -> Published {
    Published { id, context_tokens, output_tokens, price: Price { basis: PriceBasis::Published, ..Price::of(price) } }
}

impl Published {
    /// Writing to the cache costs a quarter more than reading.
    const fn dear_cache(mut self) -> Self {
        self.price.cache_write = self.price.input * 1.25;
        self
    }

    const fn above(mut self, above_tokens: u64, input_factor: f64, output_factor: f64) -> Self {
        self.price.long_prompt = Some(LongPrompt { above_tokens, input_factor, output_factor });
        self
    }

    const fn search(mut self, dollars: f64) -> Self {
        self.price.search = dollars;
        self
    }
}

const MODELS: &[Published] = &[
    model("claude-fable-5-1", 1_000_000, 128_000, [10.0, 0.25, 50.0]).dear_cache(),
    model("claude-haiku-4-5", 200_000, 64_000, [1.0, 0.1, 5.0]).dear_cache(),
    model("claude-haiku-5-5", 1_000_000, 128_000, [0.1, 0.01, 0.5]).dear_cache().above(100_000, 5.0, 5.0),
    model("claude-opus-4-6", 1_000_000, 128_000, [5.0, 0.5, 25.0]).dear_cache(),
    model("claude-opus-4-7", 1_000_000, 128_000, [5.0, 0.5, 25.0]).dear_cache(),
    model("claude-opus-4-8", 1_000_000, 128_000, [5.0, 0.5, 25.0]).dear_cache(),
    model("claude-opus-5", 1_000_000, 128_000, [5.0, 0.5, 25.0]).dear_cache(),
    model("claude-opus-5-5", 1_000_000, 128_000, [4.0, 0.2, 20.0]).dear_cache(),
    model("claude-sonnet-4-6", 1_000_000, 128_000, [3.0, 0.3, 15.0]).dear_cache(),
    model("claude-sonnet-5", 1_000_000, 128_000, [2.0, 0.2, 10.0]).dear_cache(),
    model("claude-sonnet-5-5", 1_000_000, 128_000, [2.0, 0.1, 10.0]).dear_cache(),
    model("gemini-3.1-pro-preview", 1_048_576, 65_536, [2.0, 0.2, 12.0]).above(200_000, 2.0, 1.5).search(0.014),
    model("gemini-3.5-flash", 1_048_576, 65_536, [1.5, 0.15, 9.0]).search(0.014),
    model("gemini-3.5-flash-lite", 1_048_576, 65_536, [0.3, 0.03, 2.5]).search(0.014),
    model("gemini-3.8-flash", 1_048_576, 65_536, [0.75, 0.075, 3.75]).search(0.014),
    model("gpt-4.1", 1_047_576, 32_768, [2.0, 0.5, 8.0]).search(0.025),
    model("gpt-4.1-mini", 1_047_576, 32_768, [0.4, 0.1, 1.6]).search(0.025),
    model("gpt-4o", 128_000, 16_384, [2.5, 1.25, 10.0]).search(0.025),
    model("gpt-4o-mini", 128_000, 16_384, [0.15, 0.075, 0.6]).search(0.025),
    model("gpt-5.2", 272_000, 128_000, [1.75, 0.175, 14.0]),
    model("gpt-5.4", 1_050_000, 128_000, [2.5, 0.25, 15.0]).above(272_000, 2.0, 1.5),
    model("gpt-5.4-mini", 272_000, 128_000, [0.75, 0.075, 4.5]),
    model("gpt-5.5", 1_050_000, 128_000, [5.0, 0.5, 30.0]).above(272_000, 2.0, 1.5),
    model("gpt-5.6-luna", 922_000, 128_000, [0.2, 0.02, 1.2]).dear_cache().above(272_000, 2.0, 1.5),
    model("gpt-5.6-sol", 922_000, 128_000, [5.0, 0.5, 30.0]).dear_cache().above(272_000, 2.0, 1.5),
    model("gpt-5.6-terra", 922_000, 128_000, [2.0, 0.2, 12.0]).dear_cache().above(272_000, 2.0, 1.5),
    model("gpt-6-astra", 922_000, 128_000, [10.0, 1.0, 50.0]).dear_cache().above(272_000, 2.0, 1.5),
    model("gpt-6-luna", 922_000, 128_000, [0.1, 0.01, 0.5]).dear_cache().above(272_000, 2.0, 1.5),
    model("gpt-6-sol", 922_000, 128_000, [2.0, 0.2, 10.0]).dear_cache().above(272_000, 2.0, 1.5),
    model("gpt-6.1-sol", 922_000, 128_000, [2.0, 0.1, 10.0]).dear_cache().above(272_000, 2.0, 1.5),
    model("gpt-6.1-terra", 922_000, 128_000, [1.0, 0.05, 5.0]).dear_cache().above(272_000, 2.0, 1.5),
];

/// Also finds `vendor/ID`, a dated snapshot, and OpenRouter's dots for Anthropic's dashes.
pub fn find(id: &str) -> Option<&'static Published> {
    let id = id.rsplit('/').next()?.replace('.', "-");
    let is_date = |rest: &str| rest.starts_with("-20") && rest.chars().all(|c| c == '-' || c.is_ascii_digit());
    MODELS
        .iter()
        .find(|model| id.strip_prefix(&model.id.replace('.', "-")).is_some_and(|rest| rest.is_empty() || is_date(rest)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_model_is_found_by_its_aliases_but_never_by_a_relative() {
        let found = |id| super::find(id).map(|model| model.id);
        assert_eq!(found("claude-haiku-4-5-20251001"), Some("claude-haiku-4-5"));
        assert_eq!(found("anthropic/claude-opus-5.5"), Some("claude-opus-5-5"));
        assert_eq!(found("gpt-4o-mini-2024-07-18"), Some("gpt-4o-mini"));
        assert_eq!(found("gpt-5.4-pro"), None);
    }
}
