//! Figures, causes and lists, as people read and type them.

/// The notice for a text in which the model knows few words.
pub const UNFAMILIAR: &str =
    "The model knows few of these words, and may not know this language. Its attention means little here.";

/// A word's share of the attention.
pub fn percent(weight: f32) -> String {
    format!("{:.1}%", 100.0 * weight)
}

/// A cause from the server, as a sentence of its own.
pub fn sentence(cause: &str) -> String {
    let mut characters = cause.trim_end_matches('.').chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).chain(['.']).collect()
}

/// A count, with a comma between thousands.
pub fn number(count: u64) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", number(count / 1000), count % 1000) }
}

/// A count with its noun, such as "1 text" or "2 texts".
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or_default();
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

/// A share as a whole percentage, or a dash.
pub fn share(share: Option<f64>) -> String {
    share.map_or("–".into(), |share| format!("{:.0}%", 100.0 * share))
}

/// A time to a tenth of a second, or a dash.
pub fn seconds(seconds: Option<f64>) -> String {
    seconds.map_or("–".into(), |seconds| format!("{seconds:.1} s"))
}

/// The entries of a typed list, without the blank ones.
pub fn entries(list: &str, separator: char) -> Vec<String> {
    list.split(separator).map(str::trim).filter(|entry| !entry.is_empty()).map(Into::into).collect()
}
