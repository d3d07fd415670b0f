//! The providers that Hermes 0.19 knows by name and Baton reaches by address.

pub struct Known {
    /// Its own first, then its aliases.
    pub names: &'static [&'static str],
    /// Empty where each user has their own.
    pub url: &'static str,
    pub url_variable: &'static str,
    pub key_variables: &'static [&'static str],
}

const fn known(
    names: &'static [&'static str],
    url: &'static str,
    url_variable: &'static str,
    key_variables: &'static [&'static str],
) -> Known {
    Known { names, url, url_variable, key_variables }
}

#[rustfmt::skip]
pub const KNOWN: &[Known] = &[
    known(&["zai", "glm", "z-ai", "z.ai", "zhipu"], "https://api.z.ai/api/paas/v4", "GLM_BASE_URL", &["GLM_API_KEY", "ZAI_API_KEY", "Z_AI_API_KEY"]),
    known(&["kimi-coding", "kimi", "kimi-for-coding", "moonshot"], "https://api.moonshot.ai/v1", "KIMI_BASE_URL", &["KIMI_API_KEY", "KIMI_CODING_API_KEY"]),
    known(&["kimi-coding-cn", "kimi-cn", "moonshot-cn"], "https://api.moonshot.cn/v1", "", &["KIMI_CN_API_KEY"]),
    known(&["stepfun", "step", "stepfun-coding-plan"], "https://api.stepfun.ai/step_plan/v1", "STEPFUN_BASE_URL", &["STEPFUN_API_KEY"]),
    known(&["arcee", "arcee-ai", "arceeai"], "https://api.arcee.ai/api/v1", "ARCEE_BASE_URL", &["ARCEEAI_API_KEY"]),
    known(&["gmi", "gmi-cloud", "gmicloud"], "https://api.gmi-serving.com/v1", "GMI_BASE_URL", &["GMI_API_KEY"]),
    known(&["minimax"], "https://api.minimax.io/anthropic", "MINIMAX_BASE_URL", &["MINIMAX_API_KEY"]),
    known(&["minimax-cn", "minimax-china"], "https://api.minimaxi.com/anthropic", "MINIMAX_CN_BASE_URL", &["MINIMAX_CN_API_KEY"]),
    known(&["alibaba", "dashscope", "alibaba-cloud"], "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_BASE_URL", &["DASHSCOPE_API_KEY"]),
    known(&["alibaba-coding-plan", "alibaba-coding"], "https://coding-intl.dashscope.aliyuncs.com/v1", "ALIBABA_CODING_PLAN_BASE_URL", &["ALIBABA_CODING_PLAN_API_KEY", "DASHSCOPE_API_KEY"]),
    known(&["deepseek"], "https://api.deepseek.com/v1", "DEEPSEEK_BASE_URL", &["DEEPSEEK_API_KEY"]),
    known(&["xai", "x-ai", "x.ai", "grok"], "https://api.x.ai/v1", "XAI_BASE_URL", &["XAI_API_KEY"]),
    known(&["nvidia", "nvidia-nim"], "https://integrate.api.nvidia.com/v1", "NVIDIA_BASE_URL", &["NVIDIA_API_KEY"]),
    known(&["opencode-zen", "opencode", "zen"], "https://opencode.ai/zen/v1", "OPENCODE_ZEN_BASE_URL", &["OPENCODE_ZEN_API_KEY"]),
    known(&["opencode-go", "go", "opencode-go-sub"], "https://opencode.ai/zen/go/v1", "OPENCODE_GO_BASE_URL", &["OPENCODE_GO_API_KEY"]),
    known(&["kilocode", "kilo", "kilo-code", "kilo-gateway"], "https://api.kilo.ai/api/gateway", "KILOCODE_BASE_URL", &["KILOCODE_API_KEY"]),
    known(&["huggingface", "hf", "hugging-face", "huggingface-hub"], "https://router.huggingface.co/v1", "HF_BASE_URL", &["HF_TOKEN"]),
    known(&["xiaomi", "mimo", "xiaomi-mimo"], "https://api.xiaomimimo.com/v1", "XIAOMI_BASE_URL", &["XIAOMI_API_KEY"]),
    known(&["tencent-tokenhub", "tencent", "tokenhub", "tencent-cloud"], "https://tokenhub.tencentmaas.com/v1", "TOKENHUB_BASE_URL", &["TOKENHUB_API_KEY"]),
    known(&["ollama-cloud"], "https://ollama.com/v1", "OLLAMA_BASE_URL", &["OLLAMA_API_KEY"]),
    known(&["azure-foundry", "azure", "azure-ai"], "", "AZURE_FOUNDRY_BASE_URL", &["AZURE_FOUNDRY_API_KEY"]),
    known(&["lmstudio", "lm-studio"], "http://127.0.0.1:1234/v1", "LM_BASE_URL", &["LM_API_KEY"]),
    known(&["deepinfra", "deep-infra"], "https://api.deepinfra.com/v1/openai", "DEEPINFRA_BASE_URL", &["DEEPINFRA_API_KEY"]),
    known(&["fireworks", "fireworks-ai", "fw"], "https://api.fireworks.ai/inference/v1", "", &["FIREWORKS_API_KEY"]),
    known(&["novita", "novita-ai", "novitaai"], "https://api.novita.ai/openai/v1", "NOVITA_BASE_URL", &["NOVITA_API_KEY"]),
    known(&["upstage", "solar"], "https://api.upstage.ai/v1", "UPSTAGE_BASE_URL", &["UPSTAGE_API_KEY"]),
];

pub fn named(name: &str) -> Option<&'static Known> {
    KNOWN.iter().find(|known| known.names.contains(&name.replace('_', "-").as_str()))
}
