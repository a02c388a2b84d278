//! Removing rows.

use r2a_shared::api::{ItemKind, Withdrawn};

use crate::erasure::unused;
use crate::{Error, Lock, Project, Result, Store};

/// That no upload but `$2` has a row at this position in the project `$1`. An index answers each of the two
/// ranges at once, however often a text is repeated.
macro_rules! in_no_other_upload {
    ($position:literal, $condition:literal) => {
        concat!(
            " NOT EXISTS (SELECT 1 FROM sheet_rows WHERE project = $1 AND upload < $2 AND position = ",
            $position,
            $condition,
            ") AND NOT EXISTS (SELECT 1 FROM sheet_rows WHERE project = $1 AND upload > $2 AND position = ",
            $position,
            $condition,
            ")"
        )
    };
}

/// The items that the project `$1` has from the upload `$2` alone.
macro_rules! own_items {
    () => {
        concat!(
            " FROM items WHERE project = $1 AND is_uploaded = 1
              AND position IN (SELECT position FROM sheet_rows WHERE project = $1 AND upload = $2 AND number > 0) AND",
            in_no_other_upload!("items.position", "")
        )
    };
}

impl Store {
    /// Removes one upload's rows, and the items that no other has. An item that is in use stays, with no row.
    pub async fn undo_upload(&self, project: &Project, upload: i64) -> Result<Withdrawn> {
        let mut lock = self.lock(project.id).await?;
        let query = |statement| sqlx::query(statement).bind(project.id).bind(upload);
        let found = query("SELECT id FROM uploads WHERE project = $1 AND id = $2");
        if found.fetch_optional(lock.connection()).await?.is_none() {
            return Err(Error::NotFound(format!("the project has no upload {upload}")));
        }
        for statement in [
            concat!("DELETE FROM imported_labels WHERE project = $1 AND position IN (SELECT position", own_items!(), unused!(), ")"),
            concat!(
                "DELETE FROM imported_labels WHERE project = $1 AND worker IS NULL AND (position, digest) IN (
                    SELECT position, label_digest FROM sheet_rows own
                    WHERE project = $1 AND upload = $2 AND number > 0 AND label_digest IS NOT NULL
                    AND EXISTS (SELECT 1 FROM items WHERE project = $1 AND position = own.position AND is_uploaded = 1) AND",
                in_no_other_upload!("own.position", " AND label_digest = own.label_digest"),
                ")"
            ),
        ] {
            query(statement).execute(lock.connection()).await?;
        }
        let items = query(concat!("DELETE", own_items!(), unused!()));
        let removed = items.execute(lock.connection()).await?.rows_affected();
        let kept = sqlx::query_scalar(concat!("SELECT COUNT(*)", own_items!()));
        let kept: i64 = kept.bind(project.id).bind(upload).fetch_one(lock.connection()).await?;
        lock.count_items(ItemKind::Work, -(removed as i64)).await?;
        lock.delete_upload(upload).await?;
        for later in super::uploads(lock.connection(), project.id).await? {
            if later.id > upload && later.repeats > 0 {
                lock.mark_repeats(later.id).await?;
            }
        }
        lock.commit().await?;
        self.engine.empty_log().await;
        Ok(Withdrawn { removed, kept: kept as u64 })
    }
}

impl Lock<'_> {
    /// After rows have been removed. Rows with no text go with the last of their upload's texts.
    pub(crate) async fn recount_uploads(&mut self) -> Result<()> {
        let project = self.project.id;
        for upload in super::uploads(self.connection(), project).await? {
            let counts = sqlx::query_as(
                "SELECT COUNT(*), COUNT(*) FILTER (WHERE position <> 0), COUNT(*) FILTER (WHERE is_repeat = 1)
                 FROM sheet_rows WHERE project = $1 AND upload = $2 AND number > 0",
            );
            let (rows, texts, repeats): (i64, i64, i64) =
                counts.bind(project).bind(upload.id).fetch_one(self.connection()).await?;
            if texts == 0 {
                self.delete_upload(upload.id).await?;
            } else if rows as u64 != upload.rows {
                let update = sqlx::query(
                    "UPDATE uploads SET row_count = $3, repeat_count = $4, digest = NULL WHERE project = $1 AND id = $2",
                );
                update
                    .bind(project)
                    .bind(upload.id)
                    .bind(rows)
                    .bind(repeats)
                    .execute(self.connection())
                    .await?;
            }
        }
        Ok(())
    }

    async fn delete_upload(&mut self, upload: i64) -> Result<()> {
        for statement in [
            "DELETE FROM sheet_rows WHERE project = $1 AND upload = $2 AND number > 0",
            "DELETE FROM uploads WHERE project = $1 AND id = $2",
        ] {
            sqlx::query(statement).bind(self.project.id).bind(upload).execute(self.connection()).await?;
        }
        Ok(())
    }
}
