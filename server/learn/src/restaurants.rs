//! The CEBaB restaurant reviews, as four source tasks.

use std::collections::HashMap;
use std::fs;
use std::io::{BufReader, Cursor};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use r2a_files as files;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::download::download;
use crate::progress::Progress;

pub const URL: &str = "https://raw.githubusercontent.com/CEBaBing/CEBaB/40e68518fe66a3b5e53b52741c5b180c8a096295/CEBaB-v1.1.zip";
pub const SHA256: &str = "afe8ebcb5d18f33297512cd5c7e05f1590b82fb0683367042454c3eda7d5c6ae";
/// A source folder's credit, which `r2a train` copies into the bundle.
pub const CREDIT_FILE: &str = "CREDIT.txt";

const CREDIT: &str = "Restaurant reviews: CEBaB v1.1 (Abraham et al. 2022), OpenTable reviews edited and labelled by crowdworkers, github.com/CEBaBing/CEBaB, CC BY 4.0.\n";
const ASPECTS: [&str; 4] = ["food", "service", "ambiance", "noise"];
const SPLITS: [(&str, &str); 3] = [("train", "train_inclusive"), ("dev", "dev"), ("test", "test")];
const MAX_BYTES: u64 = 64 << 20;

#[derive(Deserialize)]
struct Review {
    id: String,
    description: String,
    #[serde(flatten)]
    votes: HashMap<String, Value>,
}

/// Downloads the corpus, checks it against `sha256`, and returns the task folders written.
pub fn fetch(url: &str, sha256: &str, out: &Path, progress: &dyn Progress) -> Result<Vec<PathBuf>> {
    let bytes = download(url, MAX_BYTES, progress)?;
    let found = hex::encode(Sha256::digest(&bytes));
    ensure!(
        found == sha256,
        "{url} is not the expected corpus: its SHA-256 is {found}, not {sha256}; nothing was written"
    );
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    let folders = ASPECTS.map(|aspect| out.join(format!("restaurant-{aspect}")));
    let mut outputs: Vec<_> =
        folders.iter().map(|folder| (folder.join(CREDIT_FILE), CREDIT.to_owned())).collect();
    for (split, member) in SPLITS {
        let member = archive.by_name(&format!("CEBaB-v1.1/{member}.json"))?;
        let reviews: Vec<Review> = serde_json::from_reader(BufReader::new(member))?;
        for (aspect, folder) in ASPECTS.iter().zip(&folders) {
            outputs.push((folder.join(format!("{split}.jsonl")), task_rows(&reviews, aspect)));
        }
    }
    for folder in &folders {
        fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    }
    for (path, contents) in &outputs {
        let is_same = |path: &Path| Ok(files::read(path)? == contents.as_bytes());
        files::check_output(path, None::<&Path>, "this corpus's own file", is_same)?;
    }
    for (path, contents) in &outputs {
        files::write_whole(path, contents.as_bytes())?;
    }
    Ok(folders.into())
}

/// The reviews on whose `aspect` most of the crowdworkers agreed, as JSON Lines.
fn task_rows(reviews: &[Review], aspect: &str) -> String {
    let key = format!("{aspect}_aspect_majority");
    let row = |review: &Review| {
        let vote = review.votes.get(&key)?.as_str().filter(|vote| ["Positive", "Negative"].contains(vote))?;
        Some(format!(
            "{}\n",
            json!({"id": review.id, "text": review.description, "label": vote.to_lowercase()})
        ))
    };
    reviews.iter().filter_map(row).collect()
}
