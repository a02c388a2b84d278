//! What only the owner sees: workers' ids, and the completion codes that they are paid by.

use axum::Json;
use r2a_shared::api::{
    CoderAgreement, Disagreement, Disagreements, Job, JobKind, JobProgress, Opinion, ProjectSummary, Report,
    TextDetails, ToReview, is_team_name,
};
use r2a_store::Access;

/// A shorter id could be an ordinary word of a note.
const SHORTEST_PLATFORM_ID: usize = 8;

pub trait Redact {
    fn redact(&mut self, access: &Access);
}

/// The reply, as this token may see it.
pub fn shown<T: Redact>(mut reply: T, access: &Access) -> Json<T> {
    if !access.is_owner() {
        reply.redact(access);
    }
    Json(reply)
}

fn rename(worker: &mut String, access: &Access) {
    if !is_team_name(worker) {
        *worker = access.pseudonym(worker);
    }
}

impl<T: Redact> Redact for Vec<T> {
    fn redact(&mut self, access: &Access) {
        self.iter_mut().for_each(|own| own.redact(access));
    }
}

impl Redact for Opinion {
    fn redact(&mut self, access: &Access) {
        let id = self.worker.clone();
        rename(&mut self.worker, access);
        // Crowdworkers sign their notes.
        if let Some(note) = self.note.as_mut().filter(|_| id.len() >= SHORTEST_PLATFORM_ID) {
            *note = note.replace(&id, &self.worker);
        }
    }
}

impl Redact for Disagreement {
    fn redact(&mut self, access: &Access) {
        self.opinions.redact(access);
    }
}

impl Redact for Disagreements {
    fn redact(&mut self, access: &Access) {
        self.items.redact(access);
    }
}

impl Redact for TextDetails {
    fn redact(&mut self, access: &Access) {
        self.opinions.redact(access);
    }
}

impl Redact for ToReview {
    fn redact(&mut self, access: &Access) {
        self.items.iter_mut().flatten().for_each(|item| item.opinions.redact(access));
    }
}

impl Redact for CoderAgreement {
    fn redact(&mut self, access: &Access) {
        self.pairs.iter_mut().flat_map(|pair| &mut pair.workers).for_each(|worker| rename(worker, access));
    }
}

impl Redact for Report {
    fn redact(&mut self, access: &Access) {
        for worker in &mut self.workers {
            rename(&mut worker.summary.worker, access);
            worker.summary.batches.clear();
        }
        self.workers.sort_by(|a, b| a.summary.worker.cmp(&b.summary.worker));
    }
}

impl Redact for ProjectSummary {
    fn redact(&mut self, _: &Access) {
        let settings = &mut self.settings;
        (settings.finished, settings.no_consent, settings.no_work, settings.signed_links) =
            Default::default();
    }
}

/// Other kinds of job, and any job's notes and errors, can name workers.
pub fn shown_jobs(mut jobs: Vec<Job>, access: &Access) -> Json<Vec<Job>> {
    if !access.is_owner() {
        jobs.retain(|job| job.request.kind() == JobKind::Classifier);
        jobs.iter_mut().for_each(|job| (job.progress, job.error) = (JobProgress::default(), None));
    }
    Json(jobs)
}
