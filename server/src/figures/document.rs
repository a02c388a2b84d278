//! A study's report, as one page. It names no annotator, and quotes no text.

use chrono::DateTime;
use maud::{Markup, PreEscaped, html};
use r2a_shared::api::{
    AttentionExperiment, CoderAgreement, Job, JobRequest, JobResult, Question, QuestionFigures, QuestionKind,
    QuestionReport, Report, Shares, TextOrder,
};
use r2a_shared::tables::Table;
use r2a_store::{Result, Time};

use super::{Grouping, Study, methods};
use crate::html::{page, table};
use crate::report::coders;

/// How the page's title starts, by which an earlier report is known.
pub const TITLE: &str = "r2a report: ";
/// The precision for which it says how many more texts are needed.
const MARGIN: f64 = 0.03;

/// With a column, each question's shares are given overall and by that.
pub async fn write(study: &Study<'_>, report: &Report, grouping: &Grouping, now: Time) -> Result<String> {
    let figures = study.figures().await?;
    let mut counts = vec![study.count_rows(&Grouping::default()).await?];
    if grouping.by.is_some() {
        counts.push(study.count_rows(grouping).await?);
    }
    let mut sections = Vec::new();
    let mut rows = 0;
    for (place, question) in study.project.codebook().questions.iter().enumerate() {
        let shares =
            counts.iter().map(|counted| study.shares(place, None, counted)).collect::<Result<Vec<_>>>()?;
        rows = rows.max(shares[0].rows());
        let agreement =
            coders::agreement(study.standings, place, question, |coder| format!("Coder {}", coder + 1));
        sections.push(html! {
            section {
                h2 { bdi { (question.name) } }
                (codebook(question, &report.questions[place]))
                (agreement_part(&report.questions[place], &agreement))
                (figures_part(&figures.questions[place], &shares))
            }
        });
    }
    let body = html! {
        header {
            h1 { bdi { (report.name) } }
            p {
                "Texts: " (report.items) ". Complete: " (report.complete_items) ". Annotations: " (report.annotations) ". "
                "In brackets are 95% intervals."
            }
        }
        main {
            section { h2 { "Methods" } p { (methods::paragraph(report, &figures, rows, &design(study))) } }
            @for section in sections { (section) }
            @if let Some(experiment) = &report.attention_experiment {
                section { h2 { (AttentionExperiment::TITLE) } (table(&experiment.table())) }
            }
            section { h2 { "Versions" } (table(&versions(study, now))) }
        }
    };
    Ok(page(&format!("{TITLE}{}", report.name), body))
}

fn codebook(question: &Question, report: &QuestionReport) -> Markup {
    let caption =
        "A disputed text counts under each of its labels. These counts are not shares of all the texts.";
    let mut labels = Table::new(caption, "Label", ["Texts that people gave it", "Definition", "Examples"]);
    for (label, count) in question.labels.iter().zip(&report.labels) {
        labels.push(
            &label.name,
            [count.texts.to_string(), label.definition.clone(), label.examples.join(" | ")],
        );
    }
    html! {
        h3 { "Codebook" }
        @if !question.prompt.is_empty() { p dir="auto" { (question.prompt) } }
        p {
            @match question.kind {
                QuestionKind::One => "It takes one label.",
                QuestionKind::Many => "It takes any of its labels, or none.",
                QuestionKind::Scale => "It takes one label of a scale.",
            }
            @if let Some(condition) = &question.only_if {
                " It is asked only if “" (condition.question) "” is “" (condition.labels.join("” or “")) "”."
            }
            @if question.retired { " It is no longer asked." }
        }
        (table(&labels))
    }
}

fn agreement_part(report: &QuestionReport, agreement: &CoderAgreement) -> Markup {
    let by_pair = agreement.pairs_label_tables();
    html! {
        h3 { "Agreement" }
        @if let Some(alpha) = methods::alpha(report) {
            p { "Krippendorff's alpha is " (alpha) ", over " (report.compared_items) " texts with several answers." }
            (table(&agreement.label_table()))
            (table(&agreement.pair_table()))
            @if !by_pair.is_empty() {
                details { summary { "Each pair of coders, by label" } @for own in &by_pair { (table(own)) } }
            }
        } @else {
            p { "It cannot be measured: that needs texts with several answers, and more than one label among those." }
        }
    }
}

fn figures_part(figures: &QuestionFigures, shares: &[Shares]) -> Markup {
    html! {
        @if figures.sample.answered == 0 {
            p.note { "No texts were drawn at random, so there are no shares and there is no accuracy." }
        } @else {
            @for caution in figures.sample.cautions() { p.note { (caution) } }
            @for own in shares {
                h3 { "Shares" @if let Some(by) = &own.by { " by " bdi { (by) } } }
                div.figure { (PreEscaped(&own.chart)) }
                (table(&own.table(MARGIN)))
            }
        }
        @if let Some((evaluation, plot)) = figures.evaluation.as_ref().zip(figures.calibration_plot.as_ref()) {
            h3 { "The classifier" }
            p { b { (evaluation.headline) } " " (evaluation.summary()) }
            (table(&evaluation.class_table()))
            (table(&evaluation.confusion_table().0))
            (table(&evaluation.threshold_table()))
            p.caption { "If its confidence can be taken at its word, the points lie on the diagonal." }
            div.figure { (PreEscaped(plot)) }
        }
        @if let Some(proposals) = figures.proposal_table() { h3 { "Other models' proposals" } (table(&proposals)) }
    }
}

fn design(study: &Study) -> methods::Design {
    let distils = |job: &Job| matches!(job.request, JobRequest::Classifier { distil: true, .. });
    methods::Design {
        is_distilled: study.job.as_ref().is_some_and(distils),
        is_model_order: study.project.settings.order == TextOrder::Model,
        reviews: study.standings.settlements.values().filter(|own| own.reviewed_in.is_some()).count(),
    }
}

fn versions(study: &Study, now: Time) -> Table {
    let time = |seconds: i64| {
        DateTime::from_timestamp(seconds, 0).unwrap_or_default().format("%Y-%m-%d %H:%M UTC").to_string()
    };
    let mut table = Table::new("What made these figures.", "Part", ["Version"]);
    table.push("r2a", [env!("CARGO_PKG_VERSION").into()]);
    table.push("This report", [time(now.0 / 1000)]);
    table.push(
        "The project's attention model",
        [study.project.model.clone().unwrap_or("the server's own".into())],
    );
    if let Some(job) = &study.job
        && let JobRequest::Classifier { seed, .. } = job.request
        && let Some(JobResult::Classifier { method, annotations, explanation, agreement, .. }) = &job.result
    {
        let trained = format!(
            "{method}, job {} of {}: {annotations} annotations, seed {seed}, on {}",
            job.id,
            time(job.created as i64),
            job.progress.device
        );
        table.push("The classifier", [trained]);
        if let [_, parts @ ..] = &explanation[..] {
            table.push(
                if agreement.is_empty() { "Its parts" } else { "Its teacher's parts" },
                [parts.join("; ")],
            );
        }
        for (heading, lines) in agreement.iter().filter_map(|lines| lines.split_first()) {
            table.push("Its distilling", [format!("{heading} {}", lines.join("; "))]);
        }
    }
    table
}
