//! Every route.

mod account;
mod admin;
pub mod catalogue;
mod history;
mod monitor_input;
mod monitors;
mod service;

use crate::route::Route;

pub fn all() -> Vec<Route> {
    let groups = [
        monitors::routes(),
        history::routes(),
        catalogue::routes(),
        account::routes(),
        admin::routes(),
        service::routes(),
    ];
    groups.into_iter().flatten().collect()
}
