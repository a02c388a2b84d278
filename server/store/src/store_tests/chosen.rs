//! A model's choice in the queue, and its claim.

use std::collections::HashSet;

use r2a_shared::api::{ItemKind, LearnerState, Settings};
use serde_json::json;

use super::{LATER, START, Study, answer};
use crate::{LearnerClaim, Offer, Position, Time};

impl Study {
    async fn in_model_order(items: usize, settings: Settings) -> (Self, LearnerClaim) {
        let study = Self::new(items, settings).await;
        study.set("order", json!("model")).await;
        let claim = study.store.claim_learner(study.project.id, START).await.unwrap().unwrap();
        (study, claim)
    }

    /// As a model that always wants the last texts.
    async fn choose_last(&self, claim: &LearnerClaim, last: i64, count: i64) {
        let chosen: Vec<_> = (0..count).map(|back| Position(last - back)).collect();
        self.store.queue_chosen(claim, &chosen).await.unwrap();
    }
}

#[tokio::test]
async fn one_text_in_four_goes_by_rank_however_often_the_choice_is_renewed() {
    for renew_every in [1, 3, 100] {
        let (study, claim) = Study::in_model_order(400, Settings::default()).await;
        let ann = study.enter("ann").await;
        let mut given = Vec::new();
        for count in 0..80 {
            if count % renew_every == 0 {
                study.choose_last(&claim, 400, 120).await;
            }
            let handed = study.take(&ann, START).await;
            // A skipped text stays open, and must not take the place of the next that is drawn.
            match count % 7 {
                0 => drop(study.store.skip(&ann, &handed.lease, "no").await.unwrap()),
                _ => drop(study.store.answer(&ann, &handed.lease, &answer("neg"), START).await.unwrap()),
            }
            given.push(handed.position);
        }
        let mut texts = study.store.ranked_texts(&study.project).await.unwrap();
        texts.sort_by_key(|text| text.rank);
        let drawn: Vec<_> = texts.iter().filter(|text| text.is_drawn).map(|text| text.position).collect();
        let (by_rank, chosen): (Vec<_>, Vec<Position>) = given.iter().partition(|own| drawn.contains(own));
        assert_eq!((by_rank.len(), &by_rank), (20, &drawn));
        assert!(chosen.iter().all(|own| own.0 > 320) && chosen.is_sorted_by(|a, b| a > b), "{chosen:?}");
        // No text of a lower rank has been passed over, and the drawn ones have no fixed place.
        let reached = texts.iter().take_while(|text| text.position != drawn[19]);
        assert!(reached.into_iter().all(|text| given.contains(&text.position)));
        let places =
            given.iter().enumerate().filter(|(_, own)| drawn.contains(own)).map(|(place, _)| place % 4);
        assert!(places.collect::<HashSet<_>>().len() > 1);
    }
}

#[tokio::test]
async fn overlap_double_coding_and_gold_hold_in_a_models_order() {
    for overlap in [1, 2] {
        let settings = Settings { overlap, double_coding: 50, gold_every: 5, ..Settings::default() };
        let (study, claim) = Study::in_model_order(300, settings).await;
        let gold: Vec<_> =
            (0..20).map(|id| json!({"text": format!("flat gold {id}"), "label": "neg"})).collect();
        study.import(ItemKind::Gold, &gold).await.unwrap();
        let mut first = Vec::new();
        for (name, count) in [("ann", 30), ("bob", 30), ("cy", 30)] {
            let annotator = study.enter(name).await;
            let mut golden = 0;
            for _ in 0..count {
                study.choose_last(&claim, 300, 120).await;
                let handed = study.take(&annotator, START).await;
                study.store.answer(&annotator, &handed.lease, &answer("neg"), START).await.unwrap();
                golden += usize::from(handed.position.0 > 300);
                first.extend((name == "ann" && handed.position.0 <= 300).then_some(handed.item.text));
            }
            assert_eq!(golden, 6);
        }
        let (project, rows) =
            (study.store.project("beer").await.unwrap(), study.rows(crate::Exported::Annotations).await);
        for text in first {
            let own = Position(text.rsplit(' ').next().unwrap().parse().unwrap());
            assert_eq!(rows.iter().filter(|row| row.text == text).count(), project.overlap_of(own), "{text}");
        }
    }
}

#[tokio::test]
async fn the_owners_picks_come_first_and_a_choice_ends_with_its_order_or_its_model() {
    for fails in [false, true] {
        let (study, claim) = Study::in_model_order(300, Settings::default()).await;
        let ann = study.enter("ann").await;
        study.store.put_first(&study.project, &["7".into()]).await.unwrap();
        study.choose_last(&claim, 300, 30).await;
        match fails {
            true => study.store.fail_learner(&claim, "no model", START).await.unwrap(),
            false => study.set("order", json!("random")).await,
        }
        // It has lost its right to choose.
        study.choose_last(&claim, 300, 30).await;
        let given = study.work(&ann).await;
        let ranked = study.store.ranked_texts(&study.project).await.unwrap();
        assert_eq!(given[0].item.id, "7");
        assert!(given[1..].is_sorted_by_key(|own| ranked[own.position.0 as usize - 1].rank));
        assert_eq!(ranked.iter().filter(|text| text.is_drawn).count(), 299);
    }
}

#[tokio::test]
async fn one_server_holds_a_model_until_it_falls_silent_and_an_idle_one_wakes_on_news() {
    let (study, claim) = Study::in_model_order(3, Settings::default()).await;
    let (store, id) = (&study.store, study.project.id);
    assert!(
        store.wanted_learner(START).await.unwrap().is_none()
            && store.claim_learner(id, START).await.unwrap().is_none()
    );
    assert_eq!(store.wanted_learner(LATER).await.unwrap(), Some(id));
    let second = store.claim_learner(id, LATER).await.unwrap().unwrap();
    assert_eq!(
        [store.keep_learner(&claim, LATER).await.unwrap(), store.keep_learner(&second, LATER).await.unwrap()],
        [false, true]
    );

    store.release_learner(&second, Some(store.project_by_id(id).await.unwrap().change)).await.unwrap();
    assert_eq!(
        (store.wanted_learner(LATER).await.unwrap(), store.learner_status(id, LATER).await.unwrap().state),
        (None, LearnerState::Idle)
    );
    store.ask_learner(id, "{}", LATER).await.unwrap();
    let much_later = Time(2 * LATER.0);
    assert_eq!(
        [store.wanted_learner(LATER).await.unwrap(), store.wanted_learner(much_later).await.unwrap()],
        [Some(id), None]
    );
    assert!(matches!(study.next(&study.enter("ann").await, LATER).await, Offer::Item(_)));
    assert_eq!(store.wanted_learner(much_later).await.unwrap(), Some(id));
}
