//! Webhook signatures.

use std::fmt;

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

    /// The key is the whole secret as text, `whsec_` included.
    fn mac(&self, prefix: &str, body: &[u8]) -> String {
        let mac = Hmac::<Sha256>::new_from_slice(self.0.as_bytes()).expect("HMAC takes a key of any length");
        hex::encode(mac.chain_update(prefix).chain_update(body).finalize().into_bytes())
    }
}

impl fmt::Debug for SigningSecret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SigningSecret(…)")
    }
}
