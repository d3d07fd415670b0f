//! What an operator uses, through the real binary.

mod browser;
mod commands;
mod dashboard;
mod quarantine;
mod running;
mod storage;

fn http() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().tls_built_in_root_certs(false).build().unwrap()
}
