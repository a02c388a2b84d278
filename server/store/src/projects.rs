//! Projects and their settings.

use r2a_formats::Names;
use r2a_shared::api::{
    Attention, AttentionGroup, AttentionMode, Codebook, Condition, DEFAULT_QUESTION, ItemKind, Practice,
    ProjectState, ProjectSummary, Question, Settings, SettingsPatch, ShownCell, Study, TextOrder,
};

use sha2::{Digest, Sha256};
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, AnyExecutor, FromRow, Row};

use super::codebook::InUse;
use super::long_write::Unfinished;
use super::right_answers::RightAnswers;
use super::stored::Stored;
use super::texts::context_of;
use super::{Error, Lock, Position, ProjectId, Result, Store, Time, markdown, rules};

/// A project's row, as it was when it was read.
#[derive(Clone, Debug)]
pub struct Project {
    pub id: ProjectId,
    pub name: String,
    pub settings: Settings,
    /// The published bundle, which its pages run.
    pub model: Option<String>,
    /// The latest published one that is not for display only. Its classifiers start from that.
    pub training_model: Option<String>,
    /// It changes when annotations have been deleted, or right answers changed.
    pub erasures: i64,
    /// It changes when items or their rows come or go.
    pub text_changes: i64,
    /// It changes with what annotators are shown, such as the codebook.
    pub study_change: i64,
    pub work_items: i64,
    /// The change up to which the owner says that imported annotations are a random sample, or 0.
    pub declared_change: i64,
    /// It rises with every write.
    pub change: i64,
    pub(super) created_at: i64,
    pub(super) gold_items: i64,
    pub(super) consent_version: i64,
    pub(super) unfinished: Option<Unfinished>,
    /// Whether its instructions were written before they were Markdown.
    has_plain_instructions: bool,
}

impl FromRow<'_, AnyRow> for Project {
    fn from_row(row: &AnyRow) -> sqlx::Result<Self> {
        let unfinished = row.try_get::<Option<String>, _>("unfinished")?;
        Ok(Self {
            unfinished: unfinished
                .as_deref()
                .map(serde_json::from_str)
                .transpose()
                .map_err(sqlx::Error::decode)?,
            id: row.try_get("id")?,
            name: row.try_get("name")?,
            settings: Settings::from_column(&row.try_get::<String, _>("settings")?)?,
            model: row.try_get("model")?,
            training_model: row.try_get("training_model")?,
            erasures: row.try_get("erasures")?,
            text_changes: row.try_get("text_changes")?,
            created_at: row.try_get("created_at")?,
            change: row.try_get("change")?,
            study_change: row.try_get("study_change")?,
            work_items: row.try_get("work_items")?,
            declared_change: row.try_get("declared_change")?,
            gold_items: row.try_get("gold_items")?,
            consent_version: row.try_get("consent_version")?,
            has_plain_instructions: row.try_get::<i64, _>("plain_instructions")? != 0,
        })
    }
}

pub(super) fn gone() -> Error {
    Error::NotFound("the project is gone".into())
}

pub(super) async fn with_id(database: impl AnyExecutor<'_>, id: ProjectId) -> Result<Project> {
    let found = sqlx::query_as("SELECT * FROM projects WHERE id = $1").bind(id);
    found.fetch_optional(database).await?.filter(Project::exists).ok_or_else(gone)
}

impl Store {
    pub async fn create_project(&self, name: &str, patch: &SettingsPatch, now: Time) -> Result<Project> {
        let name = rules::name("the project's name", name).map_err(Error::invalid)?;
        if name.chars().all(|c| c == '.') {
            return Err(Error::Invalid("a name of dots alone cannot stand in a URL".into()));
        }
        let settings = rules::changed_settings(&Settings::default(), patch, false).map_err(Error::invalid)?;
        let id = (getrandom::u64().expect("the system has random numbers") >> 33) as i64;
        let created = sqlx::query_as(
            "INSERT INTO projects (id, name, settings, created_at, is_model_order) VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (name) DO NOTHING RETURNING *",
        );
        // Read to its end, which is when SQLite commits a statement that returns rows.
        let mut created = created
            .bind(id)
            .bind(name)
            .bind(settings.to_column())
            .bind(now.0)
            .bind(i64::from(settings.order == TextOrder::Model))
            .fetch_all(&self.writers)
            .await?;
        created.pop().ok_or_else(|| Error::Conflict(format!("there is already a project \"{name}\"")))
    }

    pub async fn projects(&self) -> Result<Vec<Project>> {
        let projects = sqlx::query_as("SELECT * FROM projects ORDER BY created_at, name");
        Ok(projects.fetch_all(&self.readers).await?.into_iter().filter(Project::exists).collect())
    }

    pub async fn project(&self, name: &str) -> Result<Project> {
        let found = sqlx::query_as::<_, Project>("SELECT * FROM projects WHERE name = $1").bind(name.trim());
        if let Some(project) = found.fetch_optional(&self.readers).await? {
            if project.unfinished.is_some() && self.finish_interrupted().await? {
                return self.project_by_id(project.id).await;
            }
            return Ok(project);
        }
        let names: Vec<_> = self.projects().await?.into_iter().take(20).map(|project| project.name).collect();
        Err(Error::NotFound(format!("there is no project {name:?} in this database, which has {names:?}")))
    }

    pub async fn project_by_id(&self, id: ProjectId) -> Result<Project> {
        with_id(&self.readers, id).await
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
        // Only a guess, so that pausing a study does not wait for another project's import.
        let guess = rules::changed_settings(&project.settings, patch, true);
        let mut lock = match guess.is_ok_and(|guess| changes_items(&project.settings, &guess)) {
            true => self.lock_for_long(project.id).await?,
            false => self.lock(project.id).await?,
        };
        let is_in_use = lock.is_in_use().await?;
        let settings = rules::changed_settings(&lock.project.settings, patch, is_in_use);
        let settings = settings.map_err(|cause| match cause.is::<InUse>() {
            true => Error::Conflict(cause.to_string()),
            false => Error::invalid(cause),
        })?;
        let consent_version = match settings.consent == lock.project.settings.consent {
            true => lock.project.consent_version,
            false => lock.replace_consent_text(&settings.consent).await?,
        };
        lock.check_context(&settings.context).await?;
        if settings.codebook != lock.project.settings.codebook {
            lock.check_unattributed(&settings.codebook).await?;
        }
        let has_plain_instructions = lock.project.has_plain_instructions
            && settings.instructions == lock.project.settings.instructions;
        let before = lock.project.settings.clone();
        let is_shown_alike = (&before.codebook, &before.instructions, before.require_highlight)
            == (&settings.codebook, &settings.instructions, settings.require_highlight);
        let study_change = if is_shown_alike { lock.project.study_change } else { lock.project.change };
        let changed = sqlx::query(
            "UPDATE projects SET settings = $1, consent_version = $2, plain_instructions = $3, study_change = $4, is_model_order = $6
             WHERE id = $5",
        );
        changed
            .bind(settings.to_column())
            .bind(consent_version)
            .bind(i64::from(has_plain_instructions))
            .bind(study_change)
            .bind(project.id)
            .bind(i64::from(settings.order == TextOrder::Model))
            .execute(lock.connection())
            .await?;
        lock.project = Project {
            settings,
            consent_version,
            has_plain_instructions,
            study_change,
            ..lock.project.clone()
        };
        lock.follow_settings(&before).await?;
        lock.commit_with_project().await
    }

    /// Whether a project has the settings that `patch` would give a new one.
    pub fn has_settings(project: &Project, patch: &SettingsPatch) -> bool {
        rules::changed_settings(&Settings::default(), patch, false)
            .is_ok_and(|settings| settings == project.settings)
    }

    pub async fn summary(&self, project: Project) -> Result<ProjectSummary> {
        let (annotations, unattributed): (i64, i64) = sqlx::query_as(
            "SELECT (SELECT COUNT(*) FROM (SELECT DISTINCT position, worker FROM annotations WHERE project = $1
                     AND position NOT IN (SELECT position FROM items WHERE project = $1 AND kind = 'gold')) AS work),
                 (SELECT COUNT(*) FROM imported_labels
                     WHERE project = $1 AND COALESCE(label, question) IS NOT NULL AND worker IS NULL)",
        )
        .bind(project.id)
        .fetch_one(&self.readers)
        .await?;
        Ok(ProjectSummary {
            practice_items: practice(&mut *self.readers.acquire().await?, &project).await?.len() as u64,
            model: project.model,
            training_model: project.training_model,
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
            state: settings.state,
            no_work: (settings.state == ProjectState::Closed).then_some(settings.no_work),
            language: settings.language,
            codebook: settings.codebook,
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
        self.study_change.to_string()
    }

    pub fn codebook(&self) -> &Codebook {
        &self.settings.codebook
    }

    /// Whether an item is one of those, chosen at random, that get extra annotators.
    pub fn is_double_coded(&self, position: Position) -> bool {
        let lot = || {
            Sha256::digest(format!("{} {}", self.id.0, position.0))
                .iter()
                .fold(0, |lot, &byte| (256 * lot + u32::from(byte)) % 100)
        };
        self.settings.double_coding > 0 && lot() < self.settings.double_coding
    }

    /// How many annotators an item should get.
    pub fn overlap_of(&self, position: Position) -> usize {
        (self.settings.overlap + self.settings.extra_overlap * u32::from(self.is_double_coded(position)))
            as usize
    }

    /// A question's place in the codebook. Without a name, it is the only one.
    pub fn question(&self, name: Option<&str>) -> Result<usize> {
        Names::new(self.codebook()).question(name).map_err(Error::invalid)
    }

    fn exists(&self) -> bool {
        self.unfinished != Some(Unfinished::Deletion)
    }

    /// The bundle that this group's pages run, if they show attention. `own` is the server's.
    pub fn shown_model(&self, group: AttentionGroup, own: &str) -> Option<String> {
        (self.settings.attention.mode(group) != AttentionMode::Off)
            .then(|| self.model.as_deref().unwrap_or(own).into())
    }
}

impl Lock<'_> {
    /// Whether the codebook's names are stored anywhere. A browser may be holding an answer to any lease.
    async fn is_in_use(&mut self) -> Result<bool> {
        let any = sqlx::query(
            "SELECT 1 WHERE EXISTS (SELECT 1 FROM leases WHERE project = $1)
                 OR EXISTS (SELECT 1 FROM annotations WHERE project = $1)
                 OR EXISTS (SELECT 1 FROM settlements WHERE project = $1)
                 OR EXISTS (SELECT 1 FROM proposals WHERE project = $1)
                 OR EXISTS (SELECT 1 FROM items WHERE project = $1 AND kind IN ('gold', 'practice'))",
        );
        Ok(any.bind(self.project.id).fetch_optional(self.connection()).await?.is_some())
    }

    /// Refuses a codebook that lacks the question of some labels which wait for their annotator's name.
    async fn check_unattributed(&mut self, codebook: &Codebook) -> Result<()> {
        let named = sqlx::query_scalar::<_, Option<String>>(
            "SELECT DISTINCT question FROM imported_labels
             WHERE project = $1 AND worker IS NULL AND COALESCE(label, question) IS NOT NULL",
        );
        for name in named.bind(self.project.id).fetch_all(self.connection()).await? {
            let is_only = name.is_none() && codebook.questions.len() == 1;
            let name = name.as_deref().unwrap_or(DEFAULT_QUESTION);
            if !is_only && codebook.question(name).is_none() {
                return Err(Error::Conflict(format!(
                    "imported labels answer the question {name:?}. Keep it, rename it with \"was\", or undo their upload"
                )));
            }
        }
        Ok(())
    }

    /// Brings the items' places and order, and the unfinished jobs, up to date with new settings.
    async fn follow_settings(&mut self, before: &Settings) -> Result<()> {
        let outline = |codebook: &Codebook| {
            let outline = |question: &Question| {
                (
                    question.name.clone(),
                    question.kind,
                    question.retired,
                    question.only_if.clone(),
                    question.label_names(),
                )
            };
            codebook.questions.iter().map(outline).collect::<Vec<_>>()
        };
        if outline(&before.codebook) != outline(self.project.codebook()) {
            self.restart_jobs().await?;
        }
        let is_reordered = before.order != self.project.settings.order;
        self.begin_long_write(if is_reordered { Unfinished::Reorder } else { Unfinished::Recount }).await?;
        if changes_places(before, &self.project.settings) {
            self.recount_all().await?;
        } else if before.overlap != self.project.settings.overlap {
            self.recount_found("SELECT position FROM items WHERE project = $1 AND is_uneven = 1").await?;
        }
        if is_reordered { self.reorder().await } else { Ok(()) }
    }
}

/// Whether many of a project's items may have to be written.
fn changes_items(before: &Settings, after: &Settings) -> bool {
    changes_places(before, after) || (before.overlap, before.order) != (after.overlap, after.order)
}

/// Whether any item's count of taken places may change.
fn changes_places(before: &Settings, after: &Settings) -> bool {
    let double_coding = |own: &Settings| {
        (own.double_coding > 0).then_some((own.double_coding, own.overlap, own.extra_overlap))
    };
    what_is_asked(&before.codebook) != what_is_asked(&after.codebook)
        || double_coding(before) != double_coding(after)
}

/// All of a codebook that decides which items need more answers: each question's id, and what opens it.
fn what_is_asked(codebook: &Codebook) -> Vec<(&str, Vec<&String>)> {
    let opening = |condition: &Condition| {
        let parent = &codebook.questions[codebook.question(&condition.question)?];
        let labels = condition.labels.iter().filter_map(|label| parent.label(label));
        Some(parent.names().chain(labels.flat_map(|label| parent.labels[label].names())).collect())
    };
    let asked = codebook.asked().map(|place| &codebook.questions[place]);
    asked.map(|own| (own.id(), own.only_if.as_ref().and_then(opening).unwrap_or_default())).collect()
}

pub(super) async fn practice(connection: &mut AnyConnection, project: &Project) -> Result<Vec<Practice>> {
    // In the order of the index, so that the project's other items are not read.
    let rows: Vec<(Position, String, String)> = sqlx::query_as(
        "SELECT position, text, answer FROM items WHERE project = $1 AND kind = $2 ORDER BY taken DESC, turn",
    )
    .bind(project.id)
    .bind(ItemKind::Practice.name())
    .fetch_all(&mut *connection)
    .await?;
    let mut practice = Vec::new();
    for (position, text, answer) in rows {
        let right = RightAnswers::read(&answer)?;
        let context = context_of(connection, project, position).await?;
        practice.push(Practice {
            text,
            context,
            answers: right.answers(project.codebook()),
            explanation: right.explanation(),
        });
    }
    Ok(practice)
}
