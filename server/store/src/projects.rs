//! Projects and their settings.

use r2a_formats::Label;
use r2a_shared::api::{
    Attention, AttentionMode, ItemKind, Practice, ProjectSummary, Settings, SettingsPatch, ShownCell, Study,
};
use r2a_shared::text::Span;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use sqlx::any::AnyRow;
use sqlx::{FromRow, Row};

use super::rules::{self, Labels};
use super::stored::Stored;
use super::texts::context_of;
use super::{Error, Position, ProjectId, Result, Store, Time, markdown, to_json};

/// A project's row, as it was when it was read.
#[derive(Clone, Debug)]
pub struct Project {
    pub id: ProjectId,
    pub name: String,
    pub settings: Settings,
    /// The published bundle.
    pub model: Option<String>,
    /// It changes when annotations have been deleted, or right answers changed.
    pub erasures: i64,
    /// It changes when items or their rows come or go.
    pub text_changes: i64,
    pub work_items: i64,
    pub(super) change: i64,
    pub(super) gold_items: i64,
    pub(super) consent_version: i64,
    /// Whether its instructions were written before they were Markdown.
    has_plain_instructions: bool,
}

impl FromRow<'_, AnyRow> for Project {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: row.try_get("id")?,
            name: row.try_get("name")?,
            settings: Settings::from_column(&row.try_get::<String, _>("settings")?)?,
            model: row.try_get("model")?,
            erasures: row.try_get("erasures")?,
            text_changes: row.try_get("text_changes")?,
            change: row.try_get("change")?,
            work_items: row.try_get("work_items")?,
            gold_items: row.try_get("gold_items")?,
            consent_version: row.try_get("consent_version")?,
            has_plain_instructions: row.try_get::<i64, _>("plain_instructions")? != 0,
        })
    }
}

/// What a gold or practice item should get.
#[derive(Serialize, Deserialize)]
pub struct RightAnswer {
    pub label: String,
    pub rationales: Vec<Span>,
    pub explanation: Option<String>,
}

impl Store {
    pub async fn create_project(&self, name: &str, patch: &SettingsPatch, now: Time) -> Result<Project> {
        let name = rules::name("the project's name", name).map_err(Error::invalid)?;
        if name.chars().all(|c| c == '.') {
            return Err(Error::Invalid("a name of dots alone cannot stand in a URL".into()));
        }
        let settings = rules::changed_settings(&Settings::default(), patch).map_err(Error::invalid)?;
        let id = (getrandom::u64().expect("the system has random numbers") >> 33) as i64;
        let created = sqlx::query_as(
            "INSERT INTO projects (id, name, settings, created_at) VALUES ($1, $2, $3, $4)
             ON CONFLICT (name) DO NOTHING RETURNING *",
        );
        // Read to its end, which is when SQLite commits a statement that returns rows.
        let mut created = created
            .bind(id)
            .bind(name)
            .bind(settings.to_column())
            .bind(now.0)
            .fetch_all(&self.writers)
            .await?;
        created.pop().ok_or_else(|| Error::Conflict(format!("there is already a project \"{name}\"")))
    }

    pub async fn projects(&self) -> Result<Vec<Project>> {
        Ok(sqlx::query_as("SELECT * FROM projects ORDER BY created_at, name")
            .fetch_all(&self.readers)
            .await?)
    }

    pub async fn project(&self, name: &str) -> Result<Project> {
        let found = sqlx::query_as("SELECT * FROM projects WHERE name = $1").bind(name.trim());
        if let Some(project) = found.fetch_optional(&self.readers).await? {
            return Ok(project);
        }
        let names: Vec<_> = self.projects().await?.into_iter().take(20).map(|project| project.name).collect();
        Err(Error::NotFound(format!("there is no project {name:?} in this database, which has {names:?}")))
    }

    pub async fn project_by_id(&self, id: ProjectId) -> Result<Project> {
        let found =
            sqlx::query_as("SELECT * FROM projects WHERE id = $1").bind(id).fetch_optional(&self.readers);
        found.await?.ok_or_else(|| Error::NotFound("the project is gone".into()))
    }

    /// Each with its context.
    pub async fn first_texts(&self, project: &Project) -> Result<Vec<(String, Vec<ShownCell>)>> {
        let mut connection = self.readers.acquire().await?;
        let first = sqlx::query_as::<_, (Position, String)>(
            "SELECT position, text FROM items WHERE project = $1 AND answer IS NULL ORDER BY position LIMIT 3",
        );
        let mut texts = Vec::new();
        for (position, text) in first.bind(project.id).fetch_all(&mut *connection).await? {
            texts.push((text, context_of(&mut connection, project, position).await?));
        }
        Ok(texts)
    }

    /// Changes only what `patch` names, so that two changes at once both stand.
    pub async fn change_settings(&self, project: &Project, patch: &SettingsPatch) -> Result<Project> {
        let mut lock = self.lock(project.id).await?;
        let settings = rules::changed_settings(&lock.project.settings, patch).map_err(Error::invalid)?;
        let has_items = lock.project.work_items + lock.project.gold_items > 0
            || !practice(lock.connection(), project).await?.is_empty();
        // A browser may be holding an answer with it, even if none is stored.
        let dropped = lock.project.settings.labels.iter().find(|label| !settings.labels.contains(label));
        if let Some(label) = dropped.filter(|_| has_items) {
            let cause = format!("the project has items, so labels can be added, but \"{label}\" must stay");
            return Err(Error::Conflict(cause));
        }
        let consent_version = match settings.consent == lock.project.settings.consent {
            true => lock.project.consent_version,
            false => lock.replace_consent_text(&settings.consent).await?,
        };
        lock.check_context(&settings.context).await?;
        let has_plain_instructions = lock.project.has_plain_instructions
            && settings.instructions == lock.project.settings.instructions;
        let changed = sqlx::query(
            "UPDATE projects SET settings = $1, consent_version = $2, plain_instructions = $3 WHERE id = $4",
        );
        changed
            .bind(settings.to_column())
            .bind(consent_version)
            .bind(i64::from(has_plain_instructions))
            .bind(project.id)
            .execute(lock.connection())
            .await?;
        let project = Project { settings, consent_version, has_plain_instructions, ..lock.project.clone() };
        lock.commit().await?;
        Ok(project)
    }

    pub async fn summary(&self, project: Project) -> Result<ProjectSummary> {
        let (annotations, unattributed): (i64, i64) = sqlx::query_as(
            "SELECT (SELECT COUNT(*) FROM annotations WHERE project = $1)
                - (SELECT COUNT(*) FROM items JOIN annotations USING (project, position)
                   WHERE project = $1 AND kind = 'gold'),
                (SELECT COUNT(*) FROM imported_labels WHERE project = $1 AND label IS NOT NULL AND worker IS NULL)",
        )
        .bind(project.id)
        .fetch_one(&self.readers)
        .await?;
        Ok(ProjectSummary {
            practice_items: practice(&mut *self.readers.acquire().await?, &project).await?.len() as u64,
            model: project.model,
            name: project.name,
            settings: project.settings,
            items: project.work_items as u64,
            gold_items: project.gold_items as u64,
            annotations: annotations as u64,
            unattributed_labels: unattributed as u64,
        })
    }

    pub async fn study(&self, project: Project, attention: Attention) -> Result<Study> {
        let practice = practice(&mut *self.readers.acquire().await?, &project).await?;
        let version = project.study_version();
        let settings = project.settings;
        Ok(Study {
            version,
            id: format!("{:08x}", project.id.0),
            name: project.name,
            labels: settings.labels,
            instructions_html: (!project.has_plain_instructions)
                .then(|| markdown::to_html(&settings.instructions)),
            instructions: settings.instructions,
            consent: settings.consent,
            consent_version: project.consent_version as u32,
            signed_links: settings.signed_links.is_some(),
            require_highlight: settings.require_highlight,
            worker_limit: settings.worker_limit,
            id_parameter: settings.id_parameter,
            session_parameter: settings.session_parameter,
            attention,
            practice,
        })
    }
}

impl Project {
    pub(super) fn study_version(&self) -> String {
        let Settings { labels, instructions, require_highlight, .. } = &self.settings;
        hex::encode(&Sha256::digest(to_json(&(labels, instructions, require_highlight)))[..4])
    }

    /// The bundle that its pages run, if they show attention. `own` is the server's.
    pub fn shown_model(&self, own: &str) -> Option<String> {
        (self.settings.attention != AttentionMode::Off).then(|| self.model.as_deref().unwrap_or(own).into())
    }

    /// The project's own spelling of a label.
    pub fn label(&self, label: &str) -> Result<String> {
        Labels::new(&self.settings.labels).find(&Label::Text(label.into())).map_err(Error::invalid)
    }
}

pub(super) async fn practice(
    connection: &mut sqlx::AnyConnection,
    project: &Project,
) -> Result<Vec<Practice>> {
    // In the order of the index, so that the project's other items are not read.
    let rows: Vec<(Position, String, String)> = sqlx::query_as(
        "SELECT position, text, answer FROM items WHERE project = $1 AND kind = $2 ORDER BY taken DESC, position",
    )
    .bind(project.id)
    .bind(ItemKind::Practice.name())
    .fetch_all(&mut *connection)
    .await?;
    let mut practice = Vec::new();
    for (position, text, answer) in rows {
        let RightAnswer { label, rationales, explanation } = serde_json::from_str(&answer)?;
        let context = context_of(connection, project, position).await?;
        practice.push(Practice { text, context, label, rationales, explanation });
    }
    Ok(practice)
}
