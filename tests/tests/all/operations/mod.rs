//! What an operator uses, through the real binary.

mod browser;
mod commands;
mod dashboard;
mod deploy;
mod quarantine;
mod retries;
mod running;
mod sizes;
mod storage;

fn http() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().tls_built_in_root_certs(false).build().unwrap()
}
