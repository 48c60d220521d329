//! `watchbell ingest`, against the real server.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use reqwest::Method;
use serde_json::{Value, json};

use crate::process::Server;

/// Its exit code, and all that it printed.
fn ingest(folder: &Path, arguments: &[&str]) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_watchbell"));
    let output =
        command.env_clear().current_dir(folder).args(["ingest", "--data", "data"]).args(arguments).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stderr, output.stdout].concat()).unwrap())
}

async fn search(server: &Server, query: &str) -> Value {
    serde_json::from_slice(
        &server.request(Method::GET, &format!("/stories?{query}")).send().await.unwrap().bytes().await.unwrap(),
    )
    .unwrap()
}

#[tokio::test]
async fn gkg_and_json_lines_files_reach_the_index_and_outlast_a_kill() {
    let scratch = tempfile::tempdir().unwrap();
    let (folder, settings) = (scratch.path(), [("WATCHBELL_GDELT", "off")]);
    let mut server = Server::start(&folder.join("data"), &settings);

    let mut row = [""; 27];
    (row[0], row[1], row[4], row[13], row[15]) =
        ("20230702153000-0", "20230702153000", "https://a.com/1", "tesla inc", "-3.1,1");
    (row[9], row[16], row[24]) =
        ("4#Berlin, Berlin, Germany#GM#GM16#52.5#13.4#-1746443", "3#7#4#2023#1", "300,robots,9;");
    row[26] = "<PAGE_TITLE>Robots weld cars in Berlin</PAGE_TITLE>";
    let mut archive = zip::ZipWriter::new(std::fs::File::create(folder.join("slot.zip")).unwrap());
    archive.start_file("slot.gkg.csv", zip::write::SimpleFileOptions::default()).unwrap();
    writeln!(archive, "a bad row\n{}", row.join("\t")).unwrap();
    archive.finish().unwrap();
    let line = |n: usize| json!({"url": format!("https://o{n}.com/"), "title": "Robots weld cars in Berlin", "note": "x".repeat(9_000)});
    let lines = String::from_iter(
        (0..600).map(|n| if n == 500 { "{\"url\": 1}\r\n".into() } else { format!("{}\r\n", line(n)) }),
    );
    std::fs::write(
        folder.join("many.jsonl"),
        Vec::from_iter(format!("\u{feff}\r\n{lines}").encode_utf16().flat_map(u16::to_le_bytes)),
    )
    .unwrap();

    let (code, printed) = ingest(folder, &["slot.zip", "many.jsonl", "slot.zip"]);
    assert_eq!(code, 0, "{printed}");
    for expected in [
        "slot.zip:1: a GKG row has 27 columns",
        "slot.zip: 1 added, 0 already indexed, 1 skipped",
        "many.jsonl:502: url must be",
        "not indexed: note",
        "many.jsonl: 599 added, 0 already indexed, 1 skipped",
        "slot.zip: 0 added, 1 already indexed",
    ] {
        assert!(printed.contains(expected), "{printed}");
    }

    server.kill();
    assert!(ingest(folder, &["slot.zip"]).1.contains("cannot reach"));
    let server = Server::start(&folder.join("data"), &settings);
    let query = "organization=tesla&country=DE&near=52.5,13.4&mentioned_date=2023-07&amount_object=robot&signals=tone:-3.1:-3.1";
    assert_eq!(search(&server, query).await["stories"][0]["outlets"], 600);

    std::fs::write(folder.join("table.csv"), "url,title\n").unwrap();
    let (code, printed) = ingest(folder, &["table.csv"]);
    assert!(code == 1 && printed.contains("no usable article"), "{printed}");
    assert!(ingest(folder, &["absent"]).1.contains("cannot read absent"));
    // The saved token is for the saved URL alone.
    let elsewhere = server.credential("url").replace("127.0.0.1", "localhost");
    assert!(ingest(folder, &["slot.zip", "--url", &elsewhere]).1.contains("send the admin token"));
}
