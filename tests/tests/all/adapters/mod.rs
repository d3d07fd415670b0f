//! Each adapter by itself, against its platform's stand-in.

/// Runs each of these functions, which take a [`bench::Bench`], as a test on each platform.
macro_rules! on_every_platform {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use crate::adapters::bench::Bench;

            #[tokio::test]
            async fn telegram() {
                super::$test(Bench::telegram(None).await.0).await;
            }

            #[tokio::test]
            async fn discord() {
                super::$test(Bench::discord(None).await.0).await;
            }

            #[tokio::test]
            async fn slack() {
                super::$test(Bench::slack(None).await.0).await;
            }
        }
    )*};
}

mod bench;
mod discord;
mod history;
mod interactions;
mod limits;
mod proxies;
mod reading;
mod receiving;
mod rendering;
mod sending;
mod slack;
mod streaming;
mod telegram;
mod tls;
mod webhooks;
