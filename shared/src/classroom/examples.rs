//! An instructor's examples: JSON Lines, or lines of `question | text with [highlights]`.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Question, check_length};
use crate::text::{Span, from_brackets, validate};

const MAX_ROWS: usize = 1_000;
const MAX_QUESTIONS: usize = 2;
const MAX_HEADING_LINES: usize = 3;
const SEPARATORS: [char; 2] = ['|', '\t'];

/// A text, with a question for each of its rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Example {
    pub text: String,
    pub questions: Vec<Question>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ExamplesError {
    #[error("examples are read from a .txt or .jsonl file; `r2a convert` turns other formats into .jsonl")]
    Format,
    #[error("the file has no examples")]
    Empty,
    #[error("the file has over {MAX_ROWS} rows")]
    TooMany,
    #[error("line {0}: {1}")]
    Line(usize, String),
}

#[derive(Deserialize)]
struct Row {
    text: String,
    question: Option<String>,
    rationales: Option<Vec<Span>>,
    /// An export's unit.
    offsets: Option<String>,
}

pub fn read_examples(file_name: &str, contents: &str) -> Result<Vec<Example>, ExamplesError> {
    let read = match file_name.rsplit('.').next().map(str::to_lowercase).as_deref() {
        Some("txt") => bracketed,
        Some("jsonl") => json,
        _ => return Err(ExamplesError::Format),
    };
    let contents = contents.replace("\r\n", "\n");
    let is_filled = |line: &str| !line.trim().is_empty() && !line.starts_with("```");
    let lines = contents.split(['\n', '\r']).zip(1..).filter(|(line, _)| is_filled(line));
    if lines.clone().nth(MAX_ROWS).is_some() {
        return Err(ExamplesError::TooMany);
    }
    let heading = heading_lines(lines.clone())?;
    let mut examples = Vec::<Example>::new();
    for (line, number) in lines.skip(heading) {
        let checked = read(line.trim()).and_then(|(text, question)| {
            check_length(&text).map_err(|fault| fault.to_string())?;
            validate(&text, &question.highlights).map_err(|fault| fault.to_string())?;
            Ok((text, question))
        });
        let (text, question) = checked.map_err(|cause| ExamplesError::Line(number, cause))?;
        match examples.iter_mut().find(|example| example.text == text) {
            Some(example) if example.questions.len() == MAX_QUESTIONS => {
                let cause = "its text has two questions already, and the tour shows no more than two";
                return Err(ExamplesError::Line(number, cause.into()));
            }
            Some(example) => example.questions.push(question),
            None => examples.push(Example { text, questions: vec![question] }),
        }
    }
    if examples.is_empty() { Err(ExamplesError::Empty) } else { Ok(examples) }
}

/// How many of the numbered lines are a table's header and the title above it.
fn heading_lines<'a>(lines: impl Iterator<Item = (&'a str, usize)>) -> Result<usize, ExamplesError> {
    for (place, (line, number)) in lines.take(MAX_HEADING_LINES).enumerate() {
        let names: Vec<_> =
            line.split(|c: char| !c.is_alphanumeric()).filter(|name| !name.is_empty()).collect();
        let is_in_order = match names.join("|").to_lowercase().as_str() {
            _ if line.starts_with('{') => continue,
            "question|text" | "text" => true,
            "text|question" => false,
            _ => continue,
        };
        if !is_in_order || line.contains([',', ';', '"']) {
            let cause =
                "the columns must be the question and then the text, unquoted, with a tab or | between them";
            return Err(ExamplesError::Line(number, cause.into()));
        }
        return Ok(place + 1);
    }
    Ok(0)
}

fn bracketed(line: &str) -> Result<(String, Question), String> {
    let (name, marked) = line.split_once(SEPARATORS).unwrap_or(("", line));
    if marked.contains('\t') {
        return Err("it has more columns than a question and a text".into());
    }
    let brackets: String = marked.matches(['[', ']']).collect();
    if brackets != "[]".repeat(brackets.len() / 2) || name.contains(['[', ']']) {
        return Err("each highlight needs one [ and then one ], after any question and its |".into());
    }
    let (text, highlights) = from_brackets(marked.trim());
    Ok((text, Question { name: name.trim().into(), highlights }))
}

fn json(line: &str) -> Result<(String, Question), String> {
    let object: Map<_, _> = serde_json::from_str(line).map_err(|_| "it is not one JSON object")?;
    let object = object.into_iter().map(|(key, value)| (key.trim().to_lowercase(), value)).collect();
    let row: Row = serde_json::from_value(Value::Object(object)).map_err(
        |_| "it needs a \"text\", and any \"rationales\" must be [start, end] pairs of whole numbers",
    )?;
    if row.offsets.is_some_and(|unit| unit != "code-points") {
        return Err("its offsets are not code points; pass the file through `r2a convert`".into());
    }
    let name = row.question.unwrap_or_default();
    let highlights = row.rationales.unwrap_or_default();
    Ok((row.text, Question { name: name.trim().into(), highlights }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_in_another_form_is_refused_and_other_line_ends_are_read() {
        for header in
            ["question;text", "Question,Text", "\"question\"\t\"text\"", "text\tquestion", "text|question|"]
        {
            let fault = read_examples("a.txt", &format!("{header}\nfood;[Good]")).unwrap_err();
            assert!(fault.to_string().starts_with("line 1: the columns must be"), "{header}");
        }
        assert_eq!(read_examples("a.txt", "```\r[Good]\rBad\r```"), read_examples("a.txt", "[Good]\nBad"));
    }

    #[test]
    fn both_formats_give_a_text_its_questions() {
        let question =
            |name: &str, start, end| Question { name: name.into(), highlights: vec![Span::new(start, end)] };
        let questions = vec![question("food", 0, 4), question("", 6, 10)];
        let expected = Ok(vec![Example { text: "Good, rude".into(), questions }]);
        assert_eq!(read_examples("a.TXT", "food |[Good], rude \r\n\r\nGood, [rude]\r\n"), expected);
        let table = "Week 3\nQuestion\tText\nfood\t[Good], rude\n\tGood, [rude]\t";
        assert_eq!(read_examples("a.txt", table), expected);
        let rows = r#"{"Text": "Good, rude", "question": "food", "Rationales": [[0, 4]], "label": 1}

                      {"text": "Good, rude", "rationales": [[6, 10]], "question": null}"#;
        assert_eq!(read_examples("a.jsonl", rows), expected);
    }

    #[test]
    fn each_built_in_example_has_two_questions() {
        let examples = read_examples("lesson.txt", include_str!("../../../static/lesson.txt")).unwrap();
        assert!(examples.iter().all(|example| example.questions.len() == 2));
    }

    #[test]
    fn a_bad_line_is_named() {
        for (name, contents, cause) in [
            ("a.txt", "fine\n\nso [rude", "line 3: each highlight"),
            ("a.txt", "so [good | rude]", "line 1: each highlight"),
            ("a.txt", &"so ".repeat(301), "at most 300 words"),
            ("a.txt", &"so\n".repeat(1001), "over 1000 rows"),
            ("a.txt", "1\tfood\tso good", "more columns"),
            ("a.txt", "a | [so] good\nb | so [good]\nc | so good", "line 3: its text has two questions"),
            ("a.txt", " \n", "no examples"),
            ("a.jsonl", r#"{"text": "so", "rationales": [[0, 3]]}"#, "outside the text"),
            ("a.jsonl", r#"{"text": "so", "offsets": "utf16"}"#, "not code points"),
            ("a.csv", "text\nso", "r2a convert"),
        ] {
            let message = read_examples(name, contents).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
