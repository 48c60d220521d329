//! Articles, GKG files and a stand-in for GDELT.

use std::io::{Cursor, Write};

use md5::{Digest, Md5};
use watchbell_domain::news::moment::Moment;
use watchbell_domain::time::Timestamp;

use super::*;

pub const GDELT: &str = "/data.gdeltproject.org/gdeltv2/";
pub const SLOT: Duration = Duration::from_mins(15);

pub fn article(outlet: &str, title: &str) -> Value {
    json!({"url": format!("https://{outlet}/{}", hex::encode(&Md5::digest(title)[..6])), "title": title})
}

pub fn with(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

/// The same headline at each of these outlets.
pub fn copies(title: &str, outlets: std::ops::Range<usize>) -> Vec<Value> {
    outlets.map(|outlet| article(&format!("outlet{outlet}.com"), title)).collect()
}

/// A headline that shares only its first word with that of any other number.
pub fn headline(number: usize) -> String {
    let word = |salt: u8| -> String {
        Md5::digest(format!("{number} {salt}"))[..9].iter().map(|byte| (b'a' + byte % 26) as char).collect()
    };
    format!("Harbour {} {} {} {}", word(0), word(1), word(2), word(3))
}

pub fn moment(time: Timestamp) -> String {
    Moment(time).to_string()
}

/// Columns are numbered from 1.
pub fn gkg_row(slot: Timestamp, url: &str, title: &str, columns: &[(usize, &str)]) -> String {
    let mut row = vec![String::new(); 27];
    (row[0], row[1], row[2], row[4]) = (format!("{}-0", moment(slot)), moment(slot), "1".into(), url.into());
    columns.iter().for_each(|(column, value)| row[column - 1] = (*value).into());
    format!("{}<PAGE_TITLE>{title}</PAGE_TITLE>\n", row.join("\t"))
}

pub fn zipped(text: impl AsRef<[u8]>) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(vec![]));
    archive.start_file("rows.gkg.csv", zip::write::SimpleFileOptions::default()).unwrap();
    archive.write_all(text.as_ref()).unwrap();
    archive.finish().unwrap().into_inner()
}

pub fn gkg_path(slot: Timestamp) -> String {
    format!("{GDELT}{}.gkg.csv.zip", moment(slot))
}

/// A slot's three lines in one of GDELT's lists.
pub fn listing(path: &str, archive: &[u8]) -> String {
    let line = |path: &str| format!("{} {} http:/{path}\n", archive.len(), hex::encode(Md5::digest(archive)));
    ["export.CSV", "mentions.CSV", "gkg.csv"].map(|kind| line(&path.replace("gkg.csv", kind))).concat()
}

impl World {
    /// Returns the articles' stories.
    pub async fn index(&self, articles: &[Value]) -> Vec<String> {
        let lines: String = articles.iter().map(|article| format!("{article}\n")).collect();
        let added = self.admin.send("POST", "/admin/articles", lines).await.data();
        assert_eq!(added["errors"], json!([]));
        serde_json::from_value(each(&added["articles"], "/story_id")).unwrap()
    }

    pub async fn search(&self, query: &str) -> Value {
        self.user.get(&format!("/stories?{}", query.replace(' ', "%20").replace('"', "%22"))).await.bare()
    }

    /// The titles of the articles that met the query, in alphabetical order.
    pub async fn titles(&self, query: &str) -> Vec<String> {
        let found = self.search(&format!("limit=100&{query}")).await;
        let mut titles: Vec<String> = serde_json::from_value(each(&found["stories"], "/match/title")).unwrap();
        titles.sort();
        titles
    }

    /// Serves a file, and names it as GDELT's newest.
    pub fn publish_gkg(&self, slot: Timestamp, archive: Vec<u8>) {
        self.source.set(&format!("{GDELT}lastupdate.txt"), &*listing(&gkg_path(slot), &archive));
        self.source.set(&gkg_path(slot), Reply::ok(archive));
    }

    pub async fn index_round(&self) {
        self.indexer().tick().await.unwrap();
    }

    pub fn segment_files(&self) -> Vec<std::path::PathBuf> {
        let mut files =
            Vec::from_iter(std::fs::read_dir(self.segment_folder()).unwrap().map(|file| file.unwrap().path()));
        files.sort();
        files
    }
}

impl Answer {
    /// The body of a success that has no envelope.
    #[track_caller]
    pub fn bare(&self) -> Value {
        assert!(self.status < 300, "{} {}", self.status, self.text());
        self.json()
    }

    /// Asserts a problem document whose detail holds every one of `words`.
    #[track_caller]
    pub fn problem(&self, status: u16, code: &str, words: &[&str]) {
        let body = self.json();
        assert_eq!((self.status, &body["status"], &body["code"]), (status, &json!(status), &json!(code)), "{body}");
        assert_eq!(self.headers["content-type"], "application/problem+json");
        let detail = body["detail"].as_str().unwrap();
        assert!(words.iter().all(|word| detail.contains(word)), "{detail:?} lacks one of {words:?}");
    }
}

pub const REAL_GKG: &str = "gkg/20230702153000.gkg.csv.zip";

pub fn recorded_news(file: &str) -> Vec<u8> {
    let folder = std::env::var("WATCHBELL_TEST_DATA").expect("WATCHBELL_TEST_DATA must name the data folder");
    std::fs::read(format!("{folder}/news/{file}")).unwrap()
}
