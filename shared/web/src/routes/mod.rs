//! Every route.

mod account;
mod admin;
mod admin_endpoints;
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
        admin_endpoints::routes(),
        service::routes(),
    ];
    groups.into_iter().flatten().collect()
}
