//! The console's source files, joined into one script and one style sheet so that a page needs few requests.

use std::sync::LazyLock;

use sha2::{Digest, Sha256};

macro_rules! sources {
    ($($path:literal),* $(,)?) => {
        &[$(include_str!(concat!("../../console/", $path))),*]
    };
}

/// They share one scope, so their top-level names must differ. What a module uses as it loads must come before it.
const MODULES: &[&str] = sources![
    "lib/api.js",
    "lib/dom.js",
    "lib/numbers.js",
    "lib/storage.js",
    "lib/text.js",
    "lib/time.js",
    "ui/controls.js",
    "ui/cost.js",
    "ui/dialog.js",
    "ui/icons.js",
    "ui/layout.js",
    "ui/notes.js",
    "ui/paging.js",
    "ui/plot.js",
    "ui/refresh.js",
    "ui/sparkline.js",
    "ui/webhook.js",
    "monitors/actions.js",
    "monitors/backtest.js",
    "monitors/changes.js",
    "monitors/chart.js",
    "monitors/deliveries.js",
    "monitors/edit_page.js",
    "monitors/field_picker.js",
    "monitors/finder.js",
    "monitors/list_page.js",
    "monitors/monitor_page.js",
    "monitors/new_page.js",
    "monitors/notices.js",
    "monitors/paste.js",
    "monitors/preview.js",
    "monitors/rule_editor.js",
    "monitors/rule_row.js",
    "monitors/runs.js",
    "monitors/settings.js",
    "monitors/source_page.js",
    "monitors/webhook_card.js",
    "monitors/words.js",
    "watches/events.js",
    "watches/list_page.js",
    "watches/new_page.js",
    "watches/query.js",
    "watches/story.js",
    "watches/watch_page.js",
    "watches/words.js",
    "shell.js",
    "sign_in.js",
    "usage_page.js",
    "main.js",
];

const STYLE_SHEETS: &[&str] = sources![
    "styles/base.css",
    "styles/controls.css",
    "styles/forms.css",
    "styles/notes.css",
    "styles/layout.css",
    "styles/welcome.css",
    "styles/lists.css",
    "styles/runs.css",
    "styles/stories.css",
    "styles/plots.css",
];

pub static SCRIPT: LazyLock<Asset> = LazyLock::new(|| Asset::join(MODULES, "js", "text/javascript; charset=utf-8"));
pub static STYLES: LazyLock<Asset> = LazyLock::new(|| Asset::join(STYLE_SHEETS, "css", "text/css; charset=utf-8"));
pub static PAGE: LazyLock<String> = LazyLock::new(|| {
    include_str!("../../console/index.html").replace("{script}", &SCRIPT.name).replace("{styles}", &STYLES.name)
});

pub struct Asset {
    /// Made from its content, so it can be cached for good.
    pub name: String,
    pub media_type: &'static str,
    pub text: String,
}

impl Asset {
    fn join(sources: &[&str], extension: &str, media_type: &'static str) -> Self {
        let text = String::from_iter(sources.iter().flat_map(|source| code_of(source)).flat_map(|line| [line, "\n"]));
        let digest = String::from_iter(Sha256::digest(&text)[..8].iter().map(|byte| format!("{byte:02x}")));
        Self { name: format!("{digest}.{extension}"), media_type, text }
    }
}

/// Leaves out indentation, imports, `export` and whole lines of comment. It goes by lines, so an import or a string must
/// keep to one.
fn code_of(source: &str) -> impl Iterator<Item = &str> {
    let mut is_in_comment = false;
    let lines = source.lines().map(str::trim).filter_map(move |line| {
        if !is_in_comment && !line.starts_with("/*") {
            return Some(line.strip_prefix("export ").unwrap_or(line));
        }
        let rest = line.split_once("*/").map(|(_, rest)| rest.trim_start());
        is_in_comment = rest.is_none();
        rest
    });
    lines.filter(|line| !line.is_empty() && !line.starts_with("//") && !line.starts_with("import "))
}

#[cfg(test)]
mod tests {
    use super::code_of;

    #[test]
    fn only_code_is_kept() {
        let source = "// Why.\nimport { a } from \"./a.js\";\n\n/**\n * @param {A} a\n */\nexport function b() {\n  \
                      /** @type {B} */ (a).go(\"https://example.com/*\");\n}\n";
        assert_eq!(Vec::from_iter(code_of(source)), ["function b() {", "(a).go(\"https://example.com/*\");", "}"]);
    }
}
