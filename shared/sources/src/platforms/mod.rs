//! The built-in platforms. Adding one takes a file here and a line in the list.

mod github;
mod hackernews;

use crate::endpoint::Endpoint;
use crate::web;

pub fn endpoints() -> Vec<Endpoint> {
    [github::endpoints(), hackernews::endpoints(), web::endpoints()].concat()
}
