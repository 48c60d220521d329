//! The `web` platform: any URL that the user names.

mod json;
mod request;
mod selection;
pub mod text;

use crate::endpoint::{Endpoint, Owner};

pub fn endpoints() -> Vec<Endpoint> {
    [json::endpoint()].map(|endpoint| endpoint.params(request::private_params()).owner(Owner::User)).into()
}
