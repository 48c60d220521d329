//! A record as bytes: a format version, a packing, and MessagePack.
//!
//! Structs are written as arrays. Within one format version, add fields only at the end and with `#[serde(default)]`,
//! and never rename an enum's variant. The golden records in the tests hold this.

use std::cell::RefCell;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use zstd::bulk::{Compressor, Decompressor};

use crate::ports::BoxError;

const FORMAT_VERSION: u8 = 1;
const PLAIN: u8 = 0;
const COMPRESSED: u8 = 1;
const IN_PARTS: u8 = 2;
/// Below this an item costs one write unit anyway.
const COMPRESS_FROM_BYTES: usize = 850;

thread_local! {
    // Setting these up costs more than packing a typical record.
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::new(Compressor::new(1).expect("level 1 exists"));
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

/// Stands in for a record too large for one item. Part `n` is in the same partition, at `prefix` followed by `n`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Parts {
    pub prefix: String,
    pub count: usize,
}

pub fn encode<T: Serialize>(record: &T) -> Vec<u8> {
    let plain = pack(PLAIN, record);
    if plain.len() < COMPRESS_FROM_BYTES {
        return plain;
    }
    let packed = COMPRESSOR.with_borrow_mut(|zstd| zstd.compress(&plain[2..])).expect("the buffer is sized to fit");
    [&[FORMAT_VERSION, COMPRESSED], packed.as_slice()].concat()
}

pub fn encode_pointer(parts: &Parts) -> Vec<u8> {
    pack(IN_PARTS, parts)
}

fn pack<T: Serialize>(packing: u8, record: &T) -> Vec<u8> {
    let mut body = Vec::with_capacity(512);
    body.extend([FORMAT_VERSION, packing]);
    rmp_serde::encode::write(&mut body, record).expect("records hold nothing that MessagePack cannot");
    body
}

pub fn decode_pointer(body: &[u8]) -> Result<Option<Parts>, BoxError> {
    Ok(body.strip_prefix(&[FORMAT_VERSION, IN_PARTS]).map(rmp_serde::from_slice).transpose()?)
}

pub fn decode<T: DeserializeOwned>(body: &[u8]) -> Result<T, BoxError> {
    match body {
        [FORMAT_VERSION, PLAIN, plain @ ..] => Ok(rmp_serde::from_slice(plain)?),
        [FORMAT_VERSION, COMPRESSED, packed @ ..] => {
            let size = zstd::zstd_safe::get_frame_content_size(packed).ok().flatten().ok_or("it is damaged")?;
            let plain = DECOMPRESSOR.with_borrow_mut(|zstd| zstd.decompress(packed, size.min(1 << 28) as usize))?;
            Ok(rmp_serde::from_slice(&plain)?)
        }
        [version, ..] if *version > FORMAT_VERSION => {
            Err(format!("its format, {version}, is from a later release").into())
        }
        _ => Err("it is damaged".into()),
    }
}
