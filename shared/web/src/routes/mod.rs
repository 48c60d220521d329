//! Every route.

mod account;
mod admin;
mod admin_endpoints;
mod admin_news;
pub mod catalogue;
mod events;
mod history;
mod monitor_input;
mod monitors;
mod service;
mod stories;
mod trials;
mod watches;

use crate::route::Route;

pub fn all() -> Vec<Route> {
    let groups = [
        monitors::routes(),
        trials::routes(),
        history::routes(),
        events::routes(),
        catalogue::routes(),
        watches::routes(),
        stories::routes(),
        account::routes(),
        admin::routes(),
        admin_endpoints::routes(),
        admin_news::routes(),
        service::routes(),
    ];
    groups.into_iter().flatten().collect()
}
