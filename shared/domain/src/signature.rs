//! The `Onekey-Signature` header.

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

    /// The key is the whole secret as text, prefix included.
    pub fn sign(&self, body: &[u8], at: Timestamp) -> String {
        let mut mac = Hmac::<Sha256>::new_from_slice(self.0.as_bytes()).expect("HMAC takes a key of any length");
        mac.update(format!("{}.", at.seconds()).as_bytes());
        mac.update(body);
        format!("t={},v1={}", at.seconds(), hex::encode(mac.finalize().into_bytes()))
    }
}

impl fmt::Debug for SigningSecret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SigningSecret(…)")
    }
}
