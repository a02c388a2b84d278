//! Keeps one project's model up to date, puts its choice in the queue, and answers what it is asked.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use anyhow::Result;
use r2a_learn::active::{Key, Subject};
use r2a_shared::api::{LearnerStatus, LiveAccuracy, ReviewKind, TEXTS_A_PAGE, TextOrder};
use r2a_store::{LearnerClaim, Position, Project, Store};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::answers::subject;
use super::pool::{Pool, TEXT_CODE_POINTS, lot};
use super::process::{Process, Request, Setup};
use super::{Answered, Ask, Asked, TO_REVIEW, live};
use crate::figures::answered_sample;
use crate::report::AnnotationIndex;

/// How many texts are chosen at a time. It is more while annotators take them quickly.
const CHOSEN: std::ops::RangeInclusive<usize> = 36..=240;
/// Of the answered texts, so many keep others like them from being chosen.
const MAX_COVERED: usize = 3_000;
/// The live view is scored on at most so many of the random sample.
const MAX_SAMPLED: usize = 1_000;
/// While texts are being read, the choice is made again this often.
const WHILE_READING: Duration = Duration::from_secs(10);
/// Work at the server's own priority is followed by a pause so many times as long.
const REST: u32 = 5;
const TEXTS_AT_ONCE: usize = 500;

pub struct Session {
    store: Store,
    claim: LearnerClaim,
    process: Process,
    /// As it was when its answers were last read.
    pub project: Project,
    index: AnnotationIndex,
    pool: Pool,
    /// The texts that the process has, in its order of reading.
    sent: Vec<Position>,
    unread: usize,
    /// By question: the answers, and the texts that need none.
    answers: Vec<(Vec<Answered>, HashSet<Position>)>,
    subjects: Vec<Subject>,
    /// The texts that the live view has needed.
    sampled: HashSet<Position>,
    /// By question: the last one, whether it is current, and when it may be made again.
    accuracies: HashMap<usize, (LiveAccuracy, bool, Instant)>,
    choice: Choice,
    status: Option<LearnerStatus>,
    /// When the answers may be read again.
    rested: Instant,
}

#[derive(Default)]
struct Choice {
    is_current: bool,
    made: Option<Instant>,
    count: usize,
    /// The texts that annotators had open then.
    held: HashSet<Position>,
    /// Those that the queue has refused, such as skipped ones.
    passed_over: HashSet<Position>,
}

fn keys(positions: impl IntoIterator<Item = Position>) -> Vec<Key> {
    positions.into_iter().map(|position| position.0).collect()
}

impl Session {
    pub async fn start(
        store: Store,
        claim: LearnerClaim,
        setup: Setup,
        stopping: CancellationToken,
    ) -> Result<Self> {
        let project = store.project_by_id(claim.project).await?;
        let mut pool = Pool::default();
        pool.follow(&store, &project, &HashSet::new()).await?;
        let mut session = Self {
            process: Process::start(setup, pool.specimens.clone(), stopping)?,
            store,
            claim,
            project,
            index: AnnotationIndex::default(),
            pool,
            sent: Vec::new(),
            unread: 0,
            answers: Vec::new(),
            subjects: Vec::new(),
            sampled: HashSet::new(),
            accuracies: HashMap::new(),
            choice: Choice::default(),
            status: None,
            rested: Instant::now(),
        };
        session.catch_up(session.store.project_by_id(session.claim.project).await?).await?;
        Ok(session)
    }

    /// Does a little of whatever there is to do, and says whether there was anything.
    pub async fn step(&mut self) -> Result<bool> {
        let requests = self.store.learner_requests(&self.claim).await?;
        let project = self.store.project_by_id(self.claim.project).await?;
        let mut is_busy = self.unread > 0 || !requests.is_empty();
        // A request may follow an answer of the asker's own.
        if project.change != self.project.change && (self.rested <= Instant::now() || !requests.is_empty()) {
            self.catch_up(project).await?;
        }
        if self.unread > 0 {
            self.unread = self.process.call(Request::Read)?;
            self.choice.is_current &=
                self.unread > 0 && self.choice.made.is_some_and(|made| made.elapsed() < WHILE_READING);
        }
        if !self.choice.is_current && self.project.settings.order == TextOrder::Model {
            self.choose().await?;
            is_busy = true;
        }
        self.report().await?;
        for (id, request) in requests {
            // Another release's replica may ask in other words.
            let reply = match serde_json::from_str::<Asked>(&request) {
                Ok((study_change, ask)) if study_change == self.project.study_change => {
                    self.answer(ask).await?
                }
                _ => Value::Null,
            };
            self.store.reply_as_learner(&id, &reply.to_string()).await?;
        }
        Ok(is_busy)
    }

    /// Steps until there is nothing left to do.
    pub async fn finish(&mut self) -> Result<()> {
        self.rested = Instant::now();
        while self.step().await? {}
        Ok(())
    }

    pub fn call<T: serde::de::DeserializeOwned>(&mut self, request: Request) -> Result<T> {
        self.process.call(request)
    }

    async fn catch_up(&mut self, project: Project) -> Result<()> {
        let start = Instant::now();
        let gone = self.pool.follow(&self.store, &project, &self.sent.iter().copied().collect()).await?;
        let standings = self.index.standings(&self.store, &project).await?;
        let codebook = project.codebook();
        self.answers =
            (0..codebook.questions.len()).map(|question| Answered::all(&standings, question)).collect();
        let subjects: Vec<_> = self
            .answers
            .iter()
            .enumerate()
            .map(|(place, (answers, _))| subject(codebook, place, answers))
            .collect();
        let held = self.store.held_items(&self.claim).await?;
        let newly_held = held.iter().filter(|position| !self.choice.held.contains(position)).count();
        self.choice.is_current &= gone.is_none()
            && project.settings.order == self.project.settings.order
            && 2 * newly_held < self.choice.count.max(1);
        if project.study_change != self.project.study_change {
            self.accuracies.clear();
        }
        self.project = project;
        // A new file's texts are listed only once.
        self.rested = Instant::now() + if gone.is_none() { start.elapsed() * REST } else { Duration::ZERO };
        if let Some(gone) = gone {
            let gone: HashSet<_> = gone.into_iter().collect();
            self.sent.retain(|position| !gone.contains(position));
            self.choice.passed_over.clear();
            self.process.call::<()>(Request::Remove(keys(gone)))?;
        }
        let is_news = subjects != self.subjects;
        self.subjects = subjects;
        self.send_texts().await?;
        if is_news {
            self.process.call::<()>(Request::Teach(self.subjects.clone()))?;
            self.choice.is_current = false;
            self.accuracies.values_mut().for_each(|own| own.1 = false);
        }
        Ok(())
    }

    /// The texts that need no more answers.
    fn is_complete(&self, position: Position) -> bool {
        self.project.codebook().asked().all(|question| self.answers[question].1.contains(&position))
    }

    fn answered_texts(&self) -> usize {
        self.answers.iter().map(|(answers, _)| answers.len()).max().unwrap_or(0)
    }

    /// Gives the process the texts that it needs now, and takes the others away.
    async fn send_texts(&mut self) -> Result<()> {
        let lessons = self.subjects.iter().flat_map(|own| &own.lessons).map(|lesson| Position(lesson.key));
        let wanted =
            lessons.chain(self.sampled.iter().copied()).chain(self.pool.sample(self.answered_texts()));
        let mut is_wanted = HashSet::new();
        let wanted: Vec<_> =
            wanted.filter(|&position| self.pool.has(position) && is_wanted.insert(position)).collect();
        let dropped: Vec<_> = self.sent.extract_if(.., |position| !is_wanted.remove(position)).collect();
        let new: Vec<_> = wanted.into_iter().filter(|position| is_wanted.contains(position)).collect();
        if !dropped.is_empty() {
            self.process.call::<()>(Request::Remove(keys(dropped)))?;
        }
        for positions in new.chunks(TEXTS_AT_ONCE) {
            let mut texts = self.store.starts_of(&self.project, positions, TEXT_CODE_POINTS).await?;
            let texts = positions.iter().filter_map(|position| Some((position.0, texts.remove(position)?)));
            self.process.call::<()>(Request::Add(texts.collect()))?;
        }
        self.unread += new.len();
        self.sent.extend(new);
        Ok(())
    }

    async fn choose(&mut self) -> Result<()> {
        let held: HashSet<_> = self.store.held_items(&self.claim).await?.into_iter().collect();
        let is_covered = |position: &Position| {
            self.is_complete(*position)
                || held.contains(position)
                || self.choice.passed_over.contains(position)
        };
        let (mut covered, open): (Vec<_>, Vec<_>) = self.sent.iter().copied().partition(is_covered);
        covered.truncate(MAX_COVERED);
        let count = self.choice.count.clamp(*CHOSEN.start(), *CHOSEN.end());
        let chosen: Vec<Key> =
            self.process.call(Request::Choose { open: keys(open), covered: keys(covered), count })?;
        let queued = self
            .store
            .queue_chosen(&self.claim, &chosen.into_iter().map(Position).collect::<Vec<_>>())
            .await?;
        self.choice.is_current = 2 * queued.started.len() < count;
        self.choice.passed_over.extend(queued.started);
        self.choice.made = Some(Instant::now());
        self.choice.count = (3 * queued.used).clamp(*CHOSEN.start(), *CHOSEN.end());
        self.choice.held = held;
        Ok(())
    }

    async fn report(&mut self) -> Result<()> {
        let ranked = self.pool.size() as u64;
        let status = LearnerStatus {
            ranked,
            read: (self.sent.len().saturating_sub(self.unread) as u64).min(ranked),
            learnt: self.answered_texts() as u64,
            ..LearnerStatus::default()
        };
        if self.status.as_ref() != Some(&status) {
            self.store.report_learner(&self.claim, &status).await?;
            self.status = Some(status);
        }
        Ok(())
    }

    async fn answer(&mut self, ask: Ask) -> Result<Value> {
        let request = match ask {
            Ask::Accuracy { question } => return Ok(json!(self.accuracy(question).await?)),
            Ask::Search { phrases } => {
                let among = keys(self.sent.iter().copied().filter(|&position| !self.is_complete(position)));
                Request::Search { phrases, among, count: TEXTS_A_PAGE }
            }
            Ask::Review { kind, question: subject, label, passed } => {
                let passed: HashSet<_> = passed.into_iter().map(Position).collect();
                let (answers, closed) = &self.answers[subject];
                if kind == ReviewKind::Doubts {
                    let among = answers.iter().filter(|own| !own.is_ruled && !passed.contains(&own.position));
                    Request::Doubts {
                        subject,
                        label,
                        among: keys(among.map(|own| own.position)),
                        count: TO_REVIEW,
                    }
                } else {
                    // A question with a condition is asked only where people's answers have opened it.
                    let parent = self.project.codebook().conditions().parent(subject);
                    let applies = |position: &Position| {
                        parent.is_none_or(|parent| self.answers[parent].1.contains(position))
                    };
                    let among = self
                        .sent
                        .iter()
                        .copied()
                        .filter(|own| !closed.contains(own) && !passed.contains(own));
                    Request::Predictions {
                        subject,
                        label,
                        among: keys(among.filter(applies)),
                        count: TO_REVIEW,
                    }
                }
            }
        };
        self.process.call(request)
    }

    /// `None` until the texts that it needs have been read.
    async fn accuracy(&mut self, question: usize) -> Result<Option<LiveAccuracy>> {
        let start = Instant::now();
        let earlier = self.accuracies.get(&question).cloned();
        if let Some((accuracy, ..)) =
            earlier.as_ref().filter(|(_, is_current, due)| *is_current || start < *due)
        {
            return Ok(Some(accuracy.clone()));
        }
        let standings = self.index.standings(&self.store, &self.project).await?;
        let mut sample = answered_sample(&self.store, &self.project, &standings, question).await?;
        sample.retain(|text| self.pool.has(text.0));
        sample.sort_by_cached_key(|text| lot(text.0));
        let (positions, sample): (Vec<_>, Vec<_>) = sample
            .into_iter()
            .take(MAX_SAMPLED)
            .map(|(position, labels, weight)| (position, (labels, weight)))
            .unzip();
        self.sampled = positions.iter().copied().collect();
        self.send_texts().await?;
        let answers = &self.answers[question].0;
        let sizes = live::sizes(answers)
            .into_iter()
            .filter(|_| !sample.is_empty())
            .map(|(_, lessons)| lessons)
            .collect();
        let Some(predicted) =
            self.process.call(Request::CrossFit { subject: question, sizes, keys: keys(positions) })?
        else {
            return Ok(earlier.map(|own| own.0));
        };
        let accuracy =
            live::accuracy(&self.project.codebook().questions[question], answers, &sample, predicted);
        self.accuracies.insert(question, (accuracy.clone(), true, Instant::now() + start.elapsed() * REST));
        Ok(Some(accuracy))
    }
}
