//! Generated news, shaped like GDELT's: Zipf-like words and names, a few large stories and many lone articles.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use watchbell_domain::news::moment::Moment;
use watchbell_domain::time::Timestamp;

const RECENT_STORIES: usize = 3_000;

pub struct Headlines {
    rng: StdRng,
    /// Each recent story's words and names.
    stories: Vec<(Vec<String>, Vec<String>)>,
    made: u64,
}

/// The word of this rank, where 1 is the commonest.
pub fn word(mut rank: u64) -> String {
    let mut word = String::from("k");
    while rank > 0 {
        word.extend([b"bdfgklmnprtvz"[(rank % 13) as usize] as char, b"aiou"[(rank / 13 % 4) as usize] as char]);
        rank /= 52;
    }
    word + "k"
}

impl Headlines {
    pub fn new() -> Self {
        Self { rng: StdRng::seed_from_u64(1), stories: vec![], made: 0 }
    }

    /// Rows of a GKG file, without the columns that the index does not read.
    pub fn rows(&mut self, count: usize, slot: Timestamp) -> String {
        (0..count).map(|_| self.row(&Moment(slot).to_string())).collect()
    }

    /// A fifth are copies of a recent story's headline, and another fifth are other words for one.
    fn row(&mut self, slot: &str) -> String {
        let kind = if self.stories.is_empty() { 4 } else { self.rng.random_range(0..5) };
        let (mut words, names) = if kind < 2 {
            let story = self.rank(self.stories.len() as u64) as usize - 1;
            self.stories[story].clone()
        } else {
            let story = (
                self.list(10, 200_000, word),
                self.list(4, 300_000, |rank| format!("{} {}", word(rank % 999), word(rank))),
            );
            match self.stories.len() < RECENT_STORIES {
                true => self.stories.push(story.clone()),
                false => self.stories[self.rng.random_range(0..RECENT_STORIES)] = story.clone(),
            }
            story
        };
        if kind == 1 {
            words.splice(..3, self.list(3, 200_000, word));
        }
        self.made += 1;
        let place = |rank: u64| {
            let (latitude, longitude) =
                ((rank * 37 % 1_400) as f32 / 10.0 - 70.0, (rank * 91 % 3_600) as f32 / 10.0 - 180.0);
            let country = ["US", "UK", "IN", "AS", "FR"][rank as usize % 5];
            format!(
                "4#{}, {}#{country}#{country}{:02}#{latitude}#{longitude}#{rank}",
                word(rank),
                word(rank % 300),
                rank % 50
            )
        };
        let mut row = vec![String::new(); 27];
        (row[0], row[1]) = (format!("{slot}-{}", self.made), slot.into());
        row[4] = format!("https://{}.com/news/{}/{}", word(self.rank(8_000)), self.made, words.join("-"));
        row[7] = self.list(24, 5_000, |rank| format!("THEME_{}", word(rank))).join(";");
        row[9] = self.list(4, 40_000, place).join(";");
        (row[11], row[13]) = (names[..2].join(";"), names[2..].join(";"));
        row[15] = Vec::from_iter((0..7).map(|_| self.rng.random_range(0.0..10.0_f64).to_string())).join(",");
        row[16] = format!("1#0#0#{}#1", 2_027 - self.rank(80));
        row[23] = self.list(12, 1_000_000, |rank| format!("{} {},1", word(rank % 999), word(rank))).join(";");
        row[24] = self.list(4, 30_000, |rank| format!("{},of the {},1", rank * 7 % 1_000, word(rank))).join(";");
        row[26] = format!(
            "<PAGE_AUTHORS>{}</PAGE_AUTHORS><PAGE_TITLE>{}</PAGE_TITLE>\n",
            word(self.rank(50_000)),
            words.join(" ")
        );
        row.join("\t")
    }

    fn list(&mut self, count: usize, ranks: u64, name: impl Fn(u64) -> String) -> Vec<String> {
        (0..count).map(|_| name(self.rank(ranks))).collect()
    }

    /// From 1 to `most`, each about as likely as its inverse.
    fn rank(&mut self, most: u64) -> u64 {
        ((most as f64 + 1.0).powf(self.rng.random()) as u64).min(most)
    }
}
