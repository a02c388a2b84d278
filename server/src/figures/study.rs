//! A project's figures: from its latest classifier's predictions, or else from people's answers alone.

use std::collections::{BTreeSet, HashSet};

use r2a_formats::{Groups, Names, find_column, fold};
use r2a_shared::api::{ConfusionCell, Figures, Job, JobKind, JobResult, QuestionFigures, SampleSize, Shares};
use r2a_statistics::sample::{CERTAIN, State};
use r2a_store::{Error, Position, Project, RankedText, Result, Store};
use serde::Deserialize;

use super::drawing::{MAX_POOL, state};
use super::shares::{RowCounter, RowCounts};
use super::{CrossFit, QuestionSample, charts};
use crate::report::{Majority, Standings};
use crate::search::is_context;

/// How to divide the rows.
#[derive(Clone, Default, Deserialize, clap::Args, utoipa::IntoParams)]
#[serde(default)]
#[into_params(parameter_in = Query)]
pub struct Grouping {
    /// Give the shares within each of this column's values. A date stands for its month
    #[arg(long, value_name = "COLUMN")]
    pub by: Option<String>,
    /// Make a group of each date, and not of each month
    #[arg(long, requires = "by")]
    pub each_date: bool,
}

impl Grouping {
    pub fn counter(&self) -> RowCounter {
        RowCounter::new(self.by.as_ref().map(|_| Groups::new(!self.each_date)))
    }
}

pub struct Study<'a> {
    store: &'a Store,
    pub(super) project: &'a Project,
    pub(super) standings: &'a Standings<'a>,
    ranked: Vec<RankedText>,
    /// The latest classifier's, if it has predictions for some question.
    pub(super) job: Option<Job>,
    questions: Vec<Sampled>,
    /// Whether it leaves out the columns that are named after workers, and refuses to group by one that has their ids or singles rows out.
    pub hides_workers: bool,
}

/// One question's sample, with people's answers as they stand now.
struct Sampled {
    sample: QuestionSample,
    answers: Vec<Option<Majority>>,
    size: SampleSize,
    /// Whose labels its predictions are, if not the classifier's.
    proposer: Option<String>,
}

/// Rows that have been counted by one column, or by none.
pub struct Counted {
    by: Option<String>,
    counts: RowCounts,
}

async fn latest_cross_fit(store: &Store, project: &Project) -> Result<Option<(Job, CrossFit)>> {
    let Some(job) = store.latest_job(project, JobKind::Classifier).await? else { return Ok(None) };
    let bytes = store.cross_fit(&job.id).await?;
    Ok((!bytes.is_empty())
        .then(|| CrossFit::from_bytes(&bytes))
        .transpose()?
        .map(|cross_fit| (job, cross_fit)))
}

/// The texts in one cell of a question's confusion matrix.
pub async fn confused_texts(
    store: &Store,
    project: &Project,
    standings: &Standings<'_>,
    place: usize,
    cell: &ConfusionCell,
) -> Result<HashSet<Position>> {
    let question = &project.codebook().questions[place];
    let names = Names::new(project.codebook());
    let label = |name: &Option<String>| {
        name.as_ref().map(|name| names.label(place, name)).transpose().map_err(Error::invalid)
    };
    let wanted = (label(&cell.people)?, label(&cell.classifier)?);
    let sample = latest_cross_fit(store, project).await?.and_then(|(_, mut all)| all.take(question));
    let Some(sample) = sample else { return Ok(HashSet::new()) };
    let answers = sample.answers(standings, place);
    let cases = sample.cases(&answers, question.is_any_of()).into_iter();
    Ok(cases
        .filter(|(_, case)| case.cells(question.is_any_of()).contains(&wanted))
        .map(|(position, _)| Position(position))
        .collect())
}

impl Sampled {
    fn new(sample: QuestionSample, ranked: &[RankedText], standings: &Standings, place: usize) -> Self {
        let answers = sample.answers(standings, place);
        let drawn = sample.texts.iter().zip(&answers).filter(|(text, _)| text.drawn.is_some());
        let answered = drawn.clone().filter(|(_, answer)| answer.is_some()).count() as u64;
        let in_full = drawn
            .clone()
            .filter(|(text, answer)| answer.is_some() && text.drawn.is_some_and(|draw| draw.is_in_full))
            .count() as u64;
        let later_texts = ranked.iter().filter(|text| !sample.cohorts.contains(&text.cohort)).count() as u64;
        let size = match answered {
            0 => SampleSize::default(),
            _ => SampleSize {
                in_full,
                answered,
                skipped: drawn.count() as u64 - answered,
                later_texts,
                answered_since: 0,
            },
        };
        Self { sample, answers, size, proposer: None }
    }
}

impl<'a> Study<'a> {
    pub async fn read(store: &'a Store, project: &'a Project, standings: &'a Standings<'a>) -> Result<Self> {
        let ranked = store.ranked_texts(project).await?;
        let (job, mut cross_fit) = latest_cross_fit(store, project).await?.unzip();
        let mut questions = Vec::new();
        for (place, question) in project.codebook().questions.iter().enumerate() {
            let present = QuestionSample::of_project(project, &ranked, standings, place, |_| 0);
            let present = Sampled::new(present, &ranked, standings, place);
            let trained = cross_fit.as_mut().and_then(|all| all.take(question)).map(|mut sample| {
                sample.texts.retain(|text| {
                    let Some(own) =
                        find(&ranked, Position(text.position)).filter(|own| own.cohort == text.cohort)
                    else {
                        return false;
                    };
                    // An answer that has been excluded or erased since is not a skip.
                    text.drawn.is_none_or(|draw| draw.variance < CERTAIN)
                        || state(own, standings, place) != State::Open
                });
                let mut trained = Sampled::new(sample, &ranked, standings, place);
                trained.size.answered_since = present.size.answered.saturating_sub(trained.size.answered);
                trained
            });
            questions.push(trained.filter(|trained| trained.size.answered > 0).unwrap_or(present));
        }
        let job = job.filter(|_| questions.iter().any(|own| own.sample.is_predicted()));
        Ok(Self { store, project, standings, ranked, job, questions, hides_workers: false })
    }

    async fn columns(&self) -> Result<Vec<String>> {
        let mut seen = self.hidden_workers().await?;
        let columns =
            self.store.uploads(self.project).await?.into_iter().flat_map(|upload| upload.other_columns);
        Ok(columns.filter(|name| seen.insert(fold(name))).collect())
    }

    /// Their folded ids.
    async fn hidden_workers(&self) -> Result<BTreeSet<String>> {
        match self.hides_workers {
            true => Ok(self.store.annotator_keys(self.project).await?.into_iter().collect()),
            false => Ok(BTreeSet::new()),
        }
    }

    pub async fn figures(&self) -> Result<Figures> {
        let mut questions = Vec::new();
        for (place, (own, question)) in
            self.questions.iter().zip(&self.project.codebook().questions).enumerate()
        {
            let evaluation = own.sample.evaluation(&own.answers, question.is_any_of());
            questions.push(QuestionFigures {
                question: question.name.clone(),
                sample: own.size.clone(),
                calibration_plot: evaluation
                    .as_ref()
                    .map(|own| charts::calibration(&own.calibration).into_string()),
                evaluation,
                proposals: own.sample.score_proposals(self.store, self.project, place, &own.answers).await?,
            });
        }
        let is_undeclared = |text: &&RankedText| !text.history.undeclared.is_empty();
        Ok(Figures {
            method: match self.job.as_ref().and_then(|job| job.result.as_ref()) {
                Some(JobResult::Classifier { method, .. }) => Some(method.clone()),
                _ => None,
            },
            has_declared_sample: self.project.declared_change > 0,
            undeclared_texts: self.ranked.iter().filter(is_undeclared).count() as u64,
            columns: self.columns().await?,
            questions,
        })
    }

    /// With a proposer, one question's shares come from their labels, in the place of the classifier's.
    pub async fn use_proposals(&mut self, place: usize, proposer: Option<&str>) -> Result<()> {
        if proposer.is_some() {
            let proposer = self.store.proposer(self.project, place, proposer).await?;
            let mut sample =
                QuestionSample::of_project(self.project, &self.ranked, self.standings, place, |_| MAX_POOL);
            sample.predict_by(&proposer, self.store, self.project, place).await?;
            let sampled = Sampled::new(sample, &self.ranked, self.standings, place);
            self.questions[place] = Sampled { proposer: Some(proposer), ..sampled };
        }
        Ok(())
    }

    pub async fn count_rows(&self, grouping: &Grouping) -> Result<Counted> {
        let columns = self.columns().await?;
        let by = grouping.by.as_ref().map(|by| find_column(&columns, by).map(|place| columns[place].clone()));
        let by = by.transpose().map_err(Error::invalid)?;
        let sampled: HashSet<_> =
            self.questions.iter().flat_map(|own| &own.sample.texts).map(|text| text.position).collect();
        let mut counter = grouping.counter();
        let count = |position: Position, cell: Option<&_>| {
            // An import may have added texts meanwhile.
            let cohort = find(&self.ranked, position).map_or(i64::MAX, |text| text.cohort);
            counter.add(sampled.get(&position.0).copied(), Some(cohort), cell)
        };
        self.store.counted_rows(self.project, by.as_deref(), count).await?;
        let counts = counter.finish().map_err(Error::invalid)?;
        let workers = self.hidden_workers().await?;
        if counts.groups.iter().flatten().any(|group| workers.contains(&fold(group))) {
            return Err(Error::Forbidden("that column has workers' ids, which only the owner sees"));
        }
        if self.hides_workers
            && by.as_ref().is_some_and(|by| !is_context(self.project, by))
            && counts.singles_rows_out()
        {
            return Err(Error::Forbidden(
                "that column's values single rows out, so only the owner can group by it",
            ));
        }
        Ok(Counted { by, counts })
    }

    /// Of the question at this place: all its labels, or one.
    pub fn shares(&self, place: usize, label: Option<&str>, counted: &Counted) -> Result<Shares> {
        let Sampled { sample, answers, size, proposer } = &self.questions[place];
        let label = label
            .map(|name| Names::new(self.project.codebook()).label(place, name))
            .transpose()
            .map_err(Error::invalid)?;
        let mut lines = if size.answered > 0 { counted.counts.shares(sample, answers) } else { Vec::new() };
        lines.retain(|line| label.is_none_or(|label| line.label == sample.labels[label]));
        Ok(Shares {
            question: sample.question.clone(),
            by: counted.by.clone(),
            sample: size.clone(),
            uses_classifier: sample.is_predicted() && proposer.is_none(),
            proposer: proposer.clone(),
            chart: charts::shares(&sample.question, &lines).into_string(),
            lines,
        })
    }
}

fn find(ranked: &[RankedText], position: Position) -> Option<&RankedText> {
    ranked.binary_search_by_key(&position, |text| text.position).ok().map(|place| &ranked[place])
}
