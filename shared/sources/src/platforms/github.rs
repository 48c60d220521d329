//! GitHub's REST API.

use std::sync::Arc;

use http::HeaderValue;
use http::header::ACCEPT;
use serde_json::{Value, json};
use watchbell_domain::problem::Problem;
use watchbell_domain::served::Served;

use crate::endpoint::{Endpoint, Serving};
use crate::exchange::{Exchange, Stop, platform_request, read_json};
use crate::param::{Form, Param};
use crate::record::{count, id, required, text, tidy, time};

pub fn endpoints() -> Vec<Endpoint> {
    let repository = || {
        [
            Param::required("owner", "The user or organisation.", Form::Name { also: "-_", chars_max: 39 }),
            Param::required("repo", "The repository's name.", Form::Name { also: "-_.", chars_max: 100 }),
        ]
    };
    vec![
        Endpoint::new("github/repo", "A repository with its stars, forks, watchers and open issues", repo)
            .params(repository()),
    ]
}

async fn repo(call: Arc<Exchange>) -> Serving {
    let answer = get(&call, &["repos", call.args.text("owner"), call.args.text("repo")]).await?;
    Ok(Served::record(repository(&answer)?))
}

async fn get(call: &Exchange, path: &[&str]) -> Result<Value, Stop> {
    let mut request = platform_request("https://api.github.com", path, &[]);
    request.headers.insert(ACCEPT, HeaderValue::from_static("application/vnd.github+json"));
    request.headers.insert("x-github-api-version", HeaderValue::from_static("2022-11-28"));
    Ok(read_json(&call.watch(request).await?)?)
}

fn repository(repo: &Value) -> Result<Value, Problem> {
    Ok(tidy(json!({
        "entity": {
            "id": required(id(&repo["id"]), "repository id")?,
            "name": text(&repo["full_name"]),
            "url": text(&repo["html_url"]),
            "description": text(&repo["description"]),
            "language": text(&repo["language"]),
            "archived": repo["archived"].as_bool(),
            "created_at": time(&repo["created_at"]),
            "stats": {
                "stars": count(&repo["stargazers_count"]),
                "forks": count(&repo["forks_count"]),
                // `watchers_count` only repeats the stars.
                "watchers": count(&repo["subscribers_count"]),
                "open_issues": count(&repo["open_issues_count"]),
            },
        },
        "author": {"id": id(&repo["owner"]["id"]), "username": text(&repo["owner"]["login"])},
    })))
}
