//! GitHub's REST API.
//!
//! The operator's token may see private repositories and draft releases. Neither is ever served.

use std::sync::Arc;

use http::HeaderValue;
use http::header::{ACCEPT, LINK};
use serde_json::{Value, json};
use watchbell_domain::problem::Problem;
use watchbell_domain::served::Served;
use watchbell_outbound::Request;

use crate::endpoint::{Endpoint, Serving};
use crate::exchange::{Exchange, Stop, authorized, platform_request};
use crate::link::{Link, found};
use crate::param::{Form, Param};
use crate::record::{count, distinct, id, required, text, tidy, time};
use crate::response::{header, not_found, read_json, successful, upstream_error};

const TOKEN: &str = "WATCHBELL_GITHUB_TOKEN";
const LOGIN: Form = Form::Name { also: "-_", chars_max: 39 };
/// GitHub asks for few requests at once.
const AT_ONCE: usize = 4;
const ITEMS_SERVED: usize = 30;
/// A list reads on until it has this many, so that an old item that moves up among those served is known to be old.
const ITEMS_WANTED: usize = 40;
const PAGES_MAX: u64 = 3;
/// First steps of github.com paths that are not accounts.
const SITE_PAGES: [&str; 24] = [
    "about",
    "advisories",
    "users",
    "apps",
    "codespaces",
    "collections",
    "enterprise",
    "explore",
    "features",
    "issues",
    "join",
    "login",
    "marketplace",
    "new",
    "notifications",
    "organizations",
    "orgs",
    "pricing",
    "pulls",
    "search",
    "settings",
    "sponsors",
    "topics",
    "trending",
];

pub fn endpoints() -> Vec<Endpoint> {
    let repository = || {
        let name = Form::Name { also: "-_.", chars_max: 100 };
        [
            Param::required("owner", "The user or organisation.", LOGIN),
            Param::required("repo", "The repository's name.", name),
        ]
    };
    vec![
        Endpoint::new("github/repo", "A repository with its stars, forks, watchers and open issues", repo)
            .params(repository())
            .found_at(|link| match repository_page(link)? {
                (_, _, rest)
                    if matches!(
                        rest.first(),
                        Some(&("releases" | "releases.atom" | "issues" | "pull" | "pulls" | "discussions" | "actions"))
                    ) =>
                {
                    None
                }
                (owner, repo, _) => found(&[("owner", owner), ("repo", repo)]),
            }),
        Endpoint::new("github/user", "A user or organisation with its followers and repositories", user)
            .params([Param::required("username", "The login.", LOGIN)])
            .card(super::bare_name)
            .found_at(|link| match link.on("github.com")?[..] {
                ["orgs" | "sponsors", login, ..] => found(&[("username", login)]),
                [login] if !SITE_PAGES.contains(&login) => found(&[("username", login)]),
                _ => None,
            }),
        Endpoint::new("github/releases", "A repository's 30 latest releases", releases)
            .params(repository())
            .params([Param::choice("prereleases", "Whether to include pre-releases.", &["false", "true"])])
            .pages_max(PAGES_MAX)
            .found_at(|link| match repository_page(link)? {
                (owner, repo, rest) if matches!(rest[..], ["releases" | "releases.atom", ..]) => {
                    found(&[("owner", owner), ("repo", repo)])
                }
                _ => None,
            }),
        Endpoint::new("github/issues", "A repository's 30 newest issues, without pull requests", issues)
            .params(repository())
            .params([Param::choice("state", "Which issues.", &["open", "closed", "all"])])
            .pages_max(PAGES_MAX)
            .found_at(|link| {
                let (owner, repo, _) = repository_page(link).filter(|(.., rest)| *rest == ["issues"])?;
                let is_closed = link.query("q").is_some_and(|query| query.contains(":closed"));
                found(&[("owner", owner), ("repo", repo), ("state", "closed")][..2 + usize::from(is_closed)])
            }),
        Endpoint::new("github/issue", "An issue or pull request with its state, comments and reactions", issue)
            .params(repository())
            .params([Param::required("number", "The number in its URL.", Form::Whole)])
            .found_at(|link| {
                let (owner, repo, rest) = repository_page(link)?;
                let ["issues" | "pull", number, ..] = rest[..] else { return None };
                found(&[("owner", owner), ("repo", repo), ("number", number)])
            }),
        Endpoint::new("github/search", "The 50 most recently updated repositories that match a query", search)
            .search()
            .found_at(|link| {
                let is_for_repositories =
                    link.query("type").is_none_or(|kind| kind.eq_ignore_ascii_case("repositories"));
                found(&[(
                    "query",
                    &link
                        .query("q")
                        .filter(|_| is_for_repositories && link.on("github.com") == Some(vec!["search"]))?,
                )])
            }),
    ]
}

fn repository_page(link: &Link) -> Option<(&str, &str, Vec<&str>)> {
    match &link.on("github.com")?[..] {
        [owner, repo, rest @ ..] if !SITE_PAGES.contains(owner) => {
            Some((owner, repo.strip_suffix(".git").unwrap_or(repo), rest.to_vec()))
        }
        _ => None,
    }
}

async fn repo(call: Arc<Exchange>) -> Serving {
    let repo = call.watch_json(request(&call, &repository_path(&call, &[]), &[]).await?).await?;
    if is_private(&repo) { Err(not_found().into()) } else { Ok(Served::record(repository(&repo)?)) }
}

async fn user(call: Arc<Exchange>) -> Serving {
    let user = call.watch_json(request(&call, &["users", call.args.text("username")], &[]).await?).await?;
    let id = required(id(&user["id"]), "user id")?;
    Ok(Served::record(tidy(json!({
        "entity": {
            "id": id,
            "name": text(&user["name"]).or(text(&user["login"])),
            "url": text(&user["html_url"]),
            "description": text(&user["bio"]).or(text(&user["description"])),
            "stats": {"followers": count(&user["followers"]), "following": count(&user["following"]), "repos": count(&user["public_repos"])},
        },
        "author": {"id": id, "username": text(&user["login"]), "followers": count(&user["followers"])},
    }))))
}

async fn releases(call: Arc<Exchange>) -> Serving {
    let with_prereleases = call.args.text("prereleases") == "true";
    let wanted = |release: &Value| release["draft"] != true && (with_prereleases || release["prerelease"] != true);
    list(&call, "releases", &[], wanted, release).await
}

async fn issues(call: Arc<Exchange>) -> Serving {
    list(
        &call,
        "issues",
        &[("state", call.args.text("state"))],
        |issue| issue.get("pull_request").is_none(),
        issue_record,
    )
    .await
}

async fn issue(call: Arc<Exchange>) -> Serving {
    require_public(&call).await?;
    let request = request(&call, &repository_path(&call, &["issues", call.args.text("number")]), &[]).await?;
    let moved_from = request.url.clone();
    let response = successful(call.watch(request).await?)?;
    let issue = read_json(&response)?;
    // An issue that was transferred redirects to its new repository, which may be a private one.
    if response.url != moved_from && call.setting(TOKEN).await?.is_some() {
        let home = text(&issue["repository_url"])
            .and_then(|url| url.strip_prefix("https://api.github.com/"))
            .ok_or_else(not_found)?;
        require_public_at(&call, &home.split('/').collect::<Vec<_>>()).await?;
    }
    Ok(Served::record(issue_record(&issue)?))
}

async fn search(call: Arc<Exchange>) -> Serving {
    let only_public = if call.setting(TOKEN).await?.is_some() { " is:public" } else { "" };
    let query = [
        ("q", &*format!("{}{only_public}", call.args.text("query"))),
        ("sort", "updated"),
        ("order", "desc"),
        ("per_page", "50"),
    ];
    let mut request = request(&call, &["search", "repositories"], &query).await?;
    // GitHub refuses a `repo:` that it cannot see, which with the token would tell a private one from none.
    if call.args.text("query").to_lowercase().contains("repo:") {
        request.private_headers.clear();
    }
    let answer = call.watch_json(request).await?;
    if answer["incomplete_results"] == true {
        return Err(upstream_error("GitHub's search timed out, and found only some of the matches").into());
    }
    let public = required(answer["items"].as_array(), "list of repositories")?.iter().filter(|repo| !is_private(repo));
    Ok(Served::list(public.map(repository).collect::<Result<_, _>>()?))
}

async fn list(
    call: &Exchange,
    name: &str,
    query: &[(&str, &str)],
    wanted: impl Fn(&Value) -> bool,
    map: fn(&Value) -> Result<Value, Problem>,
) -> Serving {
    require_public(call).await?;
    let first = request(call, &repository_path(call, &[name]), &[query, &[("per_page", "100")]].concat()).await?;
    let (mut response, mut items) = (successful(call.watch(first.clone()).await?)?, vec![]);
    for page in 2..=PAGES_MAX + 1 {
        let entries = read_json(&response)?;
        for entry in required(entries.as_array(), "list")?.iter().filter(|entry| wanted(entry)) {
            items.push(map(entry)?);
        }
        if page > PAGES_MAX
            || items.len() >= ITEMS_WANTED
            || !header(&response, LINK).is_some_and(|links| links.contains("rel=\"next\""))
        {
            break;
        }
        // Built here and not taken from the header, so that the token goes nowhere else.
        let mut next = first.clone();
        next.url.query_pairs_mut().append_pair("page", &page.to_string());
        response = call.next_page(next).await?;
    }
    let mut items = distinct(items);
    Ok(Served { beyond: items.split_off(items.len().min(ITEMS_SERVED)), ..Served::list(items) })
}

/// Issues and releases do not say whether their repository is private, so with a token it is asked first.
async fn require_public(call: &Exchange) -> Result<(), Stop> {
    if call.setting(TOKEN).await?.is_none() {
        Ok(())
    } else {
        require_public_at(call, &repository_path(call, &[])).await
    }
}

async fn require_public_at(call: &Exchange, path: &[&str]) -> Result<(), Stop> {
    let repo = call.json(request(call, path, &[]).await?).await?;
    required(repo.get("id"), "repository id")?;
    if is_private(&repo) { Err(not_found().into()) } else { Ok(()) }
}

fn is_private(repo: &Value) -> bool {
    repo["private"] == true || text(&repo["visibility"]).is_some_and(|visibility| visibility != "public")
}

fn repository_path<'a>(call: &'a Exchange, rest: &[&'a str]) -> Vec<&'a str> {
    [&["repos", call.args.text("owner"), call.args.text("repo")], rest].concat()
}

async fn request(call: &Exchange, path: &[&str], query: &[(&str, &str)]) -> Result<Request, Stop> {
    let mut request = Request { at_once_per_host: AT_ONCE, ..platform_request("https://api.github.com", path, query) };
    request.headers.insert(ACCEPT, HeaderValue::from_static("application/vnd.github+json"));
    request.headers.insert("x-github-api-version", HeaderValue::from_static("2022-11-28"));
    match call.setting(TOKEN).await? {
        Some(token) => Ok(authorized(request, "Bearer", &token)?),
        None => Ok(request),
    }
}

fn author(user: &Value) -> Value {
    json!({"id": id(&user["id"]), "username": text(&user["login"])})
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
        "author": author(&repo["owner"]),
    })))
}

/// Download counts are left out, since they would make every old release change on every run.
fn release(release: &Value) -> Result<Value, Problem> {
    Ok(tidy(json!({
        "content": {
            "id": required(id(&release["id"]), "release id")?,
            "title": text(&release["name"]).or(text(&release["tag_name"])),
            "tag": text(&release["tag_name"]),
            "text": text(&release["body"]),
            "url": text(&release["html_url"]),
            "published_at": time(&release["published_at"]),
            "prerelease": release["prerelease"].as_bool(),
        },
        "author": author(&release["author"]),
    })))
}

fn issue_record(issue: &Value) -> Result<Value, Problem> {
    let mut labels: Vec<&str> =
        issue["labels"].as_array().into_iter().flatten().filter_map(|label| text(&label["name"])).collect();
    labels.sort_unstable();
    Ok(tidy(json!({
        "content": {
            "id": required(id(&issue["id"]), "issue id")?,
            "number": id(&issue["number"]),
            "title": text(&issue["title"]),
            "text": text(&issue["body"]),
            "url": text(&issue["html_url"]),
            "published_at": time(&issue["created_at"]),
            "state": text(&issue["state"]),
            "labels": labels,
        },
        "author": author(&issue["user"]),
        "engagement": {"likes": count(&issue["reactions"]["+1"]), "comments": count(&issue["comments"])},
    })))
}
