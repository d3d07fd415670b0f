//! How senders prove themselves, and how Baton signs. Every comparison takes constant time.

use axum::http::HeaderMap;
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use baton_bot_core::time::Time;
use ring::{digest, hmac};
use subtle::ConstantTimeEq;

const TOLERANCE_SECONDS: u64 = 300;

pub(crate) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    Some(headers.get(name)?.to_str().ok()?.trim()).filter(|value| !value.is_empty())
}

pub(crate) fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = header(headers, "authorization")?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// A secret is compared by its digest, so that not even its length shows.
pub(crate) struct Digest([u64; 4]);

impl Digest {
    pub fn of(secret: &[u8]) -> Self {
        let digest = digest::digest(&digest::SHA256, secret);
        let (words, _) = digest.as_ref().as_chunks();
        Digest(std::array::from_fn(|nth| u64::from_le_bytes(words[nth])))
    }

    pub fn is_same(&self, other: &Digest) -> bool {
        self.0.ct_eq(&other.0).into()
    }
}

pub(crate) fn is_same(given: &[u8], secret: &[u8]) -> bool {
    Digest::of(given).is_same(&Digest::of(secret))
}

fn mac(key: &[u8], parts: &[&[u8]]) -> hmac::Tag {
    let mut context = hmac::Context::with_key(&hmac::Key::new(hmac::HMAC_SHA256, key));
    parts.iter().for_each(|part| context.update(part));
    context.sign()
}

pub(crate) fn is_from_github(key: &[u8], headers: &HeaderMap, body: &[u8]) -> bool {
    let hex = String::from_iter(mac(key, &[body]).as_ref().iter().map(|byte| format!("{byte:02x}")));
    header(headers, "x-hub-signature-256")
        .is_some_and(|given| is_same(given.as_bytes(), format!("sha256={hex}").as_bytes()))
}

/// A Standard Webhooks secret is base64, usually after `whsec_`.
pub fn key_of_standard_secret(secret: &str) -> Option<Vec<u8>> {
    let encoded = secret.strip_prefix("whsec_").unwrap_or(secret).trim_end_matches('=');
    STANDARD_NO_PAD.decode(encoded).ok().filter(|key| !key.is_empty())
}

pub(crate) fn standard_signature(key: &[u8], id: &str, timestamp: &str, body: &[u8]) -> String {
    format!("v1,{}", STANDARD.encode(mac(key, &[id.as_bytes(), b".", timestamp.as_bytes(), b".", body])))
}

pub(crate) fn is_standard(key: &[u8], headers: &HeaderMap, body: &[u8], now: Time) -> bool {
    let [Some(id), Some(timestamp), Some(given)] =
        ["webhook-id", "webhook-timestamp", "webhook-signature"].map(|name| header(headers, name))
    else {
        return false;
    };
    let expected = standard_signature(key, id, timestamp, body);
    timestamp.parse::<u64>().is_ok_and(|sent| sent.abs_diff(now.0 / 1000) <= TOLERANCE_SECONDS)
        && given.split(' ').any(|given| is_same(given.as_bytes(), expected.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_standard_signature_covers_its_id_time_and_body_and_may_be_one_of_several() {
        let key = key_of_standard_secret("whsec_c2VjcmV0IQ==").unwrap();
        assert_eq!(key, b"secret!");
        let signatures = format!("v1,old {}", standard_signature(&key, "m1", "1000", b"{}"));
        let holds = |id: &str, timestamp: &str, body: &str, now: u64| {
            let pairs = [("webhook-id", id), ("webhook-timestamp", timestamp), ("webhook-signature", &signatures)];
            let headers = pairs.into_iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
            is_standard(&key, &HeaderMap::from_iter(headers), body.as_bytes(), Time(now * 1000))
        };
        assert!(holds("m1", "1000", "{}", 1300));
        assert!(!holds("m1", "1000", "{}", 1301) && !holds("m1", "1000", "{}", 699));
        assert!(
            !holds("m2", "1000", "{}", 1000) && !holds("m1", "1001", "{}", 1000) && !holds("m1", "1000", "[]", 1000)
        );
    }
}
