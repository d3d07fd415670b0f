//! Renders Markdown without holding up other chats.

use std::sync::Arc;

use baton_bot_core::ports::adapter::{Adapter, Part};

/// Shorter text takes less than a trip to another thread is worth.
const LONG_BYTES: usize = 4_000;

pub(super) async fn render_first(adapter: &Arc<dyn Adapter>, markdown: &str, most: usize) -> Vec<Part> {
    if markdown.len() < LONG_BYTES {
        return adapter.render_first(markdown, most);
    }
    let adapter = adapter.clone();
    let markdown = markdown.to_owned();
    match tokio::task::spawn_blocking(move || adapter.render_first(&markdown, most)).await {
        Ok(parts) => parts,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // The runtime is ending, and the post must stay recorded.
        Err(_) => std::future::pending().await,
    }
}
