//! Finds a project's texts by their words, cells and answers.

mod index;

pub use index::TextIndex;
use index::{Wanted, normalized};
use r2a_formats::{Names, fold};
use r2a_shared::api::{FoundText, FoundTexts, TEXTS_A_PAGE, TextSearch};
use r2a_store::{Error, Project, Result, Store};

use crate::figures::confused_texts;
use crate::report::Standings;

const MAX_PHRASES: usize = 20;
const EXCERPT_CODE_POINTS: usize = 200;
/// How many words stand before the one that was found.
const LEADING_WORDS: usize = 6;

/// Whether annotators see this column. Any other may hold workers' ids, and is for the owner alone.
pub fn is_context(project: &Project, column: &str) -> bool {
    project.settings.context.iter().any(|own| fold(own) == fold(column))
}

pub async fn find(
    search: &TextSearch,
    is_owner: bool,
    index: &TextIndex,
    standings: &Standings<'_>,
    store: &Store,
    project: &Project,
) -> Result<FoundTexts> {
    let phrases = phrases(&search.words);
    if phrases.len().max(search.cells.len()) > MAX_PHRASES {
        return Err(Error::Invalid(format!(
            "a search may have up to {MAX_PHRASES} words, and as many cells"
        )));
    }
    let columns: Vec<_> =
        index.columns.values().filter(|name| is_owner || is_context(project, name)).cloned().collect();
    if let Some(name) = search.cells.keys().find(|name| columns.iter().all(|own| fold(own) != fold(name))) {
        return Err(Error::Invalid(format!("no row has a cell in the column {name:.80?}")));
    }
    let label = |name: &str| {
        let question = project.question(search.question.as_deref())?;
        Result::<_>::Ok((
            question,
            Names::new(project.codebook()).label(question, name).map_err(Error::invalid)?,
        ))
    };
    let label = search.label.as_deref().map(label).transpose()?;
    let mut found = index.find(&Wanted::new(&phrases, is_owner, &search.cells))?;
    if let Some(state) = search.state {
        found.retain(|&position| standings.state(position) == state);
    }
    if let Some((question, label)) = label {
        found.retain(|&position| standings.has_label(position, question, label));
    }
    if let Some(cell) = &search.confusion {
        let confused =
            confused_texts(store, project, standings, project.question(search.question.as_deref())?, cell)
                .await?;
        found.retain(|position| confused.contains(position));
    }
    if search.with_note {
        let noted = store.with_notes(project).await?;
        found.retain(|position| noted.contains(position));
    }
    let mut texts = Vec::new();
    for &position in found.iter().skip(search.skip as usize).take(TEXTS_A_PAGE) {
        if let Some(item) = store.text_at(project, position).await? {
            let excerpt = excerpt(&item.text, phrases.first());
            texts.push(FoundText { id: item.name, excerpt, standing: standings.of(position) });
        }
    }
    Ok(FoundTexts { total: found.len() as u64, columns, texts })
}

/// Each word, or what stands between quotation marks. A phone types curly ones.
fn phrases(words: &str) -> Vec<String> {
    let parts = words.split(['"', '“', '”']).zip([false, true].into_iter().cycle());
    let phrases = parts
        .flat_map(|(part, is_quoted)| if is_quoted { vec![part] } else { part.split_whitespace().collect() });
    phrases.map(normalized).filter(|phrase| !phrase.is_empty()).collect()
}

fn excerpt(text: &str, phrase: Option<&String>) -> String {
    let words: Vec<_> = text.split_whitespace().collect();
    let folded = normalized(text);
    let before = &folded[..phrase.and_then(|phrase| folded.find(phrase)).unwrap_or(0)];
    let is_near_start = before.chars().count() < EXCERPT_CODE_POINTS / 2;
    let skipped = if is_near_start { 0 } else { before.matches(' ').count().saturating_sub(LEADING_WORDS) };
    let rest = words[skipped..].join(" ");
    let start = if skipped > 0 { "… " } else { "" };
    let end = if rest.chars().count() > EXCERPT_CODE_POINTS { "…" } else { "" };
    format!("{start}{rest:.EXCERPT_CODE_POINTS$}{end}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotation_marks_make_a_phrase_even_if_they_are_not_closed() {
        assert_eq!(phrases(" Rude “front\n desk” \"\" É \"so  slow"), ["rude", "front desk", "é", "so slow"]);
    }

    #[test]
    fn an_excerpt_shows_what_was_found() {
        let text = format!("{}one two three four five six\nSEVEN{}", "İyi ".repeat(50), " x".repeat(200));
        let shown = excerpt(&text, Some(&"seven".into()));
        assert!(
            shown.starts_with("… one two three four five six SEVEN x") && shown.ends_with('…'),
            "{shown}"
        );
        assert_eq!(excerpt("so flat", Some(&"flat".into())), "so flat");
    }
}
