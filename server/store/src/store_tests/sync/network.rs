//! The annotator's routes, without HTTP.

use r2a_shared::api::{Assignment, Attention, Next, Receipt};
use r2a_shared::sync::{Failure, Reply, Request, Submission};

use crate::{Annotator, Error, LeaseId, Offer, Store, Time};

/// What the page would get for a request. `model` is the server's bundle.
pub async fn serve(
    store: &Store,
    annotator: &Annotator,
    request: &Request,
    model: &str,
    now: Time,
) -> Result<Reply, Failure> {
    let (lease, project) = match request {
        Request::Submit { lease, submission: Submission::Answer(answer) } => {
            (lease, store.answer(annotator, &LeaseId(lease.clone()), answer, now).await)
        }
        Request::Submit { lease, submission: Submission::Skip(skip) } => {
            (lease, store.skip(annotator, &LeaseId(lease.clone()), &skip.reason).await)
        }
        Request::Renew { lease } => (lease, store.renew(annotator, &LeaseId(lease.clone()), now).await),
        Request::Next(request) => {
            let offer = store.next(annotator, request, model, now).await.unwrap();
            return Ok(Reply::Next(next(offer).into()));
        }
        Request::Terms => unreachable!("no fetch is refused"),
    };
    match project {
        Ok(project) => Ok(Reply::Receipt(Receipt {
            lease: lease.clone(),
            model: project.shown_model(annotator.attention_group(), model),
        })),
        Err(Error::Conflict(cause)) => Err(Failure::Refused(cause)),
        Err(error) => panic!("the page sent {request:?}, and got: {error}"),
    }
}

fn next(offer: Offer) -> Next {
    match offer {
        Offer::Wait | Offer::Paused => Next::Wait { retry_seconds: 3, paused: offer == Offer::Paused },
        Offer::Done(outcome, completion) => Next::Done { outcome, completion },
        Offer::Item(handed) => Next::Item(Assignment {
            lease: handed.lease.0,
            item: handed.item,
            questions: handed.questions.into_iter().map(|(_, name)| name).collect(),
            number: handed.number,
            lease_seconds: handed.lease_seconds,
            study_version: handed.study_version,
            progress: handed.progress,
            attention: Attention {
                mode: handed.attention,
                model: handed.model,
                counts: Vec::new(),
                further_counts: Vec::new(),
            },
        }),
    }
}
