//! Webhook signatures.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use crate::time::Timestamp;

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SigningSecret(String);

impl SigningSecret {
    pub fn new(random: [u8; 24]) -> Self {
        Self(format!("whsec_{}", hex::encode(random)))
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    /// A monitor's `Onekey-Signature`.
    pub fn sign(&self, body: &[u8], at: Timestamp) -> String {
        format!("t={},v1={}", at.seconds(), self.mac(&format!("{}.", at.seconds()), body))
    }

    /// A watch's `x-unzoi-signature`.
    pub fn sign_body(&self, body: &[u8]) -> String {
        format!("sha256={}", self.mac("", body))
    }

    /// Standard Webhooks, whose key is the bytes that the secret spells in base64.
    pub fn sign_standard(&self, id: &str, body: &[u8], at: Timestamp) -> String {
        let key = STANDARD.decode(self.0.trim_start_matches("whsec_")).expect("48 hex digits are valid base64");
        format!("v1,{}", STANDARD.encode(hmac(&key, &format!("{id}.{}.", at.seconds()), body)))
    }

    /// The key is the whole secret as text, `whsec_` included.
    fn mac(&self, prefix: &str, body: &[u8]) -> String {
        hex::encode(hmac(self.0.as_bytes(), prefix, body))
    }
}

fn hmac(key: &[u8], prefix: &str, body: &[u8]) -> [u8; 32] {
    let mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    mac.chain_update(prefix).chain_update(body).finalize().into_bytes().into()
}

impl fmt::Debug for SigningSecret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SigningSecret(…)")
    }
}
