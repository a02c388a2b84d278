//! The random order, double coding, and texts that are put first.

use r2a_shared::api::{ItemKind, Settings};
use serde_json::json;

use super::{START, Study, answer};
use crate::Annotator;

impl Study {
    /// The ids of the next so many texts, which it answers.
    async fn answer_some(&self, annotator: &Annotator, count: usize) -> Vec<i64> {
        let mut ids = Vec::new();
        for _ in 0..count {
            let handed = self.take(annotator, START).await;
            self.store.answer(annotator, &handed.lease, &answer("neg"), START).await.unwrap();
            ids.push(handed.item.id.parse().unwrap());
        }
        ids
    }

    /// The texts' positions by rank, each with whether it is drawn.
    async fn by_rank(&self) -> Vec<(i64, bool)> {
        let mut texts = self.store.ranked_texts(&self.project).await.unwrap();
        texts.sort_by_key(|text| text.rank);
        texts.iter().map(|text| (text.position.0, text.is_drawn)).collect()
    }
}

#[tokio::test]
async fn only_texts_that_go_out_by_rank_are_drawn() {
    let study = Study::new(60, Settings::default()).await;
    let ann = study.enter("ann").await;
    assert_eq!(study.answer_some(&ann, 3).await, [1, 2, 3]);
    study.set("order", json!("random")).await;
    let mut lock = study.store.lock(study.project.id).await.unwrap();
    lock.put_unsure_first(&["60".into()]).await.unwrap();
    lock.commit().await.unwrap();
    assert_eq!(study.answer_some(&ann, 1).await, [60]);

    let given = study.answer_some(&ann, 20).await;
    let ranked = study.by_rank().await;
    let open: Vec<_> =
        ranked.iter().map(|text| text.0).filter(|position| (4..60).contains(position)).collect();
    assert!(given == open[..20] && !given.is_sorted(), "{given:?}");
    assert_eq!(ranked.iter().filter(|text| text.1).map(|text| text.0).collect::<Vec<_>>(), given);

    study.set("order", json!("import")).await;
    assert_eq!(study.answer_some(&ann, 1).await[0], *open[20..].iter().min().unwrap());
}

#[tokio::test]
async fn a_text_draws_once_for_each_row_that_a_share_counts() {
    let study = Study::new(0, Settings::default()).await;
    let rows = [
        vec![json!({"text": "no comment"}); 400],
        vec![json!({"id": "a", "text": "flat"}); 3],
        vec![json!({"text": "warm"})],
    ];
    study.import(ItemKind::Work, &rows.concat()).await.unwrap();
    let texts = study.store.ranked_texts(&study.project).await.unwrap();
    assert_eq!(texts.iter().map(|text| text.draws).collect::<Vec<_>>(), [400, 1, 1]);
    assert!(texts[0].rank < 1 << 48);
    let mut counted = 0;
    let count = |_, _: Option<&_>| {
        counted += 1;
        Ok(())
    };
    study.store.counted_rows(&study.project, None, count).await.unwrap();
    assert_eq!(counted, 402);

    let later: Vec<_> = (0..50).map(|day| json!({"text": "warm", "day": day})).collect();
    study.import(ItemKind::Work, &later).await.unwrap();
    let texts = study.store.ranked_texts(&study.project).await.unwrap();
    assert!(texts[2].draws >= 50 && texts[2].cohort > texts[0].cohort);
}

#[tokio::test]
async fn double_coded_texts_get_their_extra_annotators_and_no_more() {
    let study = Study::new(100, Settings { double_coding: 30, ..Settings::default() }).await;
    let texts = study.store.ranked_texts(&study.project).await.unwrap();
    let chosen: Vec<_> =
        texts.iter().map(|text| text.position).filter(|&text| study.project.is_double_coded(text)).collect();
    assert!((8..56).contains(&chosen.len()), "{}", chosen.len());
    assert_eq!(study.work(&study.enter("ann").await).await.len(), 100);
    let second = study.work(&study.enter("bob").await).await;
    assert_eq!(second.iter().map(|handed| handed.position).collect::<Vec<_>>(), chosen);
    assert!(study.work(&study.enter("cy").await).await.is_empty());

    study.set("double_coding", json!(100)).await;
    assert_eq!(study.work(&study.enter("dee").await).await.len(), 100 - chosen.len());
}
