//! The paragraph that says how a study's figures were made, for its owner to paste.

use r2a_learn::cross_fit::FOLDS;
use r2a_shared::api::{Figures, QuestionKind, QuestionReport, Report};
use r2a_shared::tables::with_interval;

/// Such as "0.72 (0.61 to 0.80)".
pub fn alpha(question: &QuestionReport) -> Option<String> {
    let (alpha, [low, high]) = question.label_alpha.zip(question.label_alpha_interval)?;
    let digits = if high - low < 0.02 { 4 } else { 2 };
    Some(format!("{alpha:.digits$} ({low:.digits$} to {high:.digits$})"))
}

/// How a study was run.
pub struct Design {
    pub is_distilled: bool,
    pub is_model_order: bool,
    pub reviews: usize,
}

/// `rows` is how many the shares are of.
pub fn paragraph(report: &Report, figures: &Figures, rows: u64, design: &Design) -> String {
    let coders = report.workers.iter().filter(|own| own.summary.answered > 0);
    let excluded = coders.clone().filter(|own| own.summary.excluded).count();
    let mut sentences = vec![format!(
        "The texts (N = {}) were coded with r2a {}. Coders (n = {}) gave {} annotations.",
        report.items,
        env!("CARGO_PKG_VERSION"),
        coders.count(),
        report.annotations
    )];
    sentences.extend((excluded > 0).then(|| format!("The answers of {excluded} of them were excluded.")));
    sentences.extend(report.attention_experiment.as_ref().map(|experiment| {
        format!(
            "Coders were randomised, in pairs by arrival, to see a model's attention as they highlighted (n = {}) or not (n = {}).",
            experiment.live_workers, experiment.off_workers
        )
    }));
    if design.is_model_order {
        sentences.push("Texts were chosen for coding by active learning, but for one in four that was drawn at random. Accuracies and shares rest on the random sample alone.".into());
    }
    if design.reviews > 0 {
        sentences.push(format!(
            "The study's owner gave further answers (n = {}) in sight of a model's, which serve for training and enter no accuracy or share.",
            design.reviews
        ));
    }
    let is_sampled = figures.questions.iter().any(|own| own.sample.answered > 0);
    if is_sampled {
        sentences.push("A text's label was the one that the study's owner settled on, or else its coders' majority, with ties broken at random.".into());
    }
    if is_sampled && rows != report.items {
        sentences.push(format!(
            "Shares are of the {rows} rows that have a text, in which a repeated text counts each time."
        ));
    }
    if figures.has_declared_sample {
        sentences.push(
            "Texts that had been coded beforehand were declared by the study's owner to be a random sample."
                .into(),
        );
    }
    if let Some(method) = &figures.method {
        let distilling = match design.is_distilled {
            true => {
                ", and its answers to a random sample of all the texts then trained a smaller network, which is the classifier reported here"
            }
            false => "",
        };
        sentences.push(format!(
            "A classifier (r2a's method “{method}”) was trained on the coded texts{distilling}. It was evaluated by {FOLDS}-fold cross-fitting: each randomly \
             drawn text was predicted by a model that was fitted, chosen and calibrated without it. Shares were corrected for its errors by \
             prediction-powered inference (Angelopoulos et al., 2023) with power tuning and cross-fitting (Zrnic and Candès, 2024)."
        ));
    }
    if is_sampled {
        sentences.push("Intervals, in brackets, are 95% ones; those for shares and accuracies are Clopper-Pearson intervals at the effective sample size.".into());
    }
    for (question, own) in report.questions.iter().zip(&figures.questions) {
        let sample = &own.sample;
        let metric = match question.question_kind {
            QuestionKind::One => "nominal",
            QuestionKind::Scale => "ordinal",
            QuestionKind::Many => "over all labels",
        };
        let parts = [
            Some(match sample.answered {
                0 => "no texts were drawn at random, so no accuracy or share is estimated".into(),
                _ => format!("{} were coded", sample.in_words()),
            }),
            (sample.skipped > 0).then(|| {
                format!(
                    "{} more were skipped, and the intervals of shares allow them any label",
                    sample.skipped
                )
            }),
            (sample.later_texts > 0).then(|| {
                format!(
                    "{} texts came after the draw, and the intervals of shares allow them any label",
                    sample.later_texts
                )
            }),
            alpha(question).map(|alpha| {
                format!(
                    "Krippendorff's alpha ({metric}) was {alpha} over the {} texts with several coders",
                    question.compared_items
                )
            }),
            own.evaluation.as_ref().map(|own| {
                format!(
                    "over the {} texts that it was evaluated on, the classifier's accuracy was {}, against {:.0}% for always giving the commonest answer",
                    own.texts, with_interval(own.accuracy, own.accuracy_interval),
                    100.0 * own.baseline
                )
            }),
        ];
        sentences.push(format!(
            "For “{}”, {}.",
            question.question,
            parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
        ));
    }
    sentences.join(" ")
}
