//! The report as one page that loads nothing and runs no script.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{Findings, Table};

const STYLE: &str = include_str!("report.css");

pub fn page(findings: &[Findings]) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "r2a compare" }
                style { (PreEscaped(STYLE)) }
            }
            body {
                header {
                    h1 { "r2a compare" }
                    p {
                        "Made by r2a " (env!("CARGO_PKG_VERSION")) ". Each method's settings are chosen on the dev set, or by "
                        "cross-validation, and never on the test set. Every run, with its setting and device, is in results.json."
                    }
                    @if findings.len() > 1 {
                        nav { ul { @for (place, one) in findings.iter().enumerate() {
                            li { a href={ "#experiment-" (place + 1) } { (one.title) } }
                        } } }
                    }
                }
                main { @for (place, one) in findings.iter().enumerate() { (section(place + 1, one)) } }
            }
        }
    };
    page.into_string()
}

fn section(number: usize, findings: &Findings) -> Markup {
    html! {
        section id={ "experiment-" (number) } {
            h2 { (findings.title) }
            @if !findings.about.is_empty() { p { (findings.about) } }
            @for note in &findings.notes { p.note { (note) } }
            div.plots { @for plot in &findings.plots { (plot.draw()) } }
            @for one in &findings.tables { (table(one)) }
        }
    }
}

fn table(table: &Table) -> Markup {
    html! {
        p.caption { (table.caption) }
        div.scroll tabindex="0" role="region" aria-label=(table.caption) {
            table {
                thead { tr { @for name in &table.header { th scope="col" { (name) } } } }
                tbody { @for row in &table.rows {
                    tr {
                        th scope="row" { (row[0]) }
                        @for cell in &row[1..] { td.prose[cell.len() > 40] { (cell) } }
                    }
                } }
            }
        }
    }
}
