//! Named tokens for one project, each with a role.

use r2a_formats::fold;
use r2a_shared::api::{Member, MemberToken, Role};
use sha2::{Digest, Sha256};

use super::access::{hash, issue};
use super::states::TokenKind;
use super::{Error, Project, ProjectId, Result, Store, random_hex, rules};

const MAX_MEMBERS: usize = 100;
/// Leaves room for the rest of the name under which a reviewer annotates.
const MAX_NAME_CODE_POINTS: usize = 100;

/// Whom the token of the owner or of a member stands for.
#[derive(Clone, Debug)]
pub struct Access {
    pub member: Member,
    /// The only one that it opens. The owner's opens all.
    pub project: Option<ProjectId>,
    secret: Option<String>,
}

impl Access {
    pub fn is_owner(&self) -> bool {
        self.member.role == Role::Owner
    }

    /// The same for all of a project's members. None of them has the secret, so none can test a guess at an id.
    pub fn pseudonym(&self, worker: &str) -> String {
        let hash = Sha256::digest(format!("{:?} {}", self.secret, fold(worker)));
        format!("Worker {}", hex::encode(&hash[..4]))
    }
}

fn role_of(kind: TokenKind) -> Option<Role> {
    match kind {
        TokenKind::Owner => Some(Role::Owner),
        TokenKind::Reviewer => Some(Role::Reviewer),
        TokenKind::Viewer => Some(Role::Viewer),
        TokenKind::Predictor => Some(Role::Predictor),
        TokenKind::Invite | TokenKind::Annotator => None,
    }
}

async fn members(connection: impl sqlx::AnyExecutor<'_>, project: ProjectId) -> Result<Vec<Member>> {
    let found =
        sqlx::query_as("SELECT name, kind FROM tokens WHERE project = $1 AND name IS NOT NULL ORDER BY name");
    let found: Vec<(String, TokenKind)> = found.bind(project).fetch_all(connection).await?;
    Ok(found.into_iter().filter_map(|(name, kind)| Some(Member { name, role: role_of(kind)? })).collect())
}

impl Store {
    /// Refuses a token that may do less than `least`.
    pub async fn access(&self, token: &str, least: Role) -> Result<Access> {
        let found = sqlx::query_as::<_, (TokenKind, Option<String>, Option<ProjectId>, Option<String>)>(
            "SELECT kind, tokens.name, project, team_secret
             FROM tokens LEFT JOIN projects ON projects.id = tokens.project WHERE hash = $1",
        );
        let (kind, name, project, secret) =
            found.bind(hash(token)).fetch_optional(&self.readers).await?.ok_or(Error::NotOwner)?;
        let role = role_of(kind).filter(|role| *role >= least).ok_or(Error::Forbidden(match least {
            Role::Owner => "this needs the owner's token",
            Role::Reviewer => "this needs a reviewer's token, or the owner's",
            Role::Viewer => "this needs a viewer's or a reviewer's token, or the owner's",
            Role::Predictor => "this needs a token of the project's team, or the owner's",
        }))?;
        Ok(Access { member: Member { name: name.unwrap_or(role.name().into()), role }, project, secret })
    }

    pub async fn members(&self, project: &Project) -> Result<Vec<Member>> {
        members(&self.readers, project.id).await
    }

    pub async fn add_member(&self, project: &Project, member: &Member) -> Result<MemberToken> {
        let name = rules::name("the name", &member.name).map_err(Error::invalid)?;
        if name.chars().count() > MAX_NAME_CODE_POINTS {
            return Err(Error::Invalid(format!("the name may have up to {MAX_NAME_CODE_POINTS} characters")));
        }
        let kind = match member.role {
            Role::Reviewer => TokenKind::Reviewer,
            Role::Viewer => TokenKind::Viewer,
            Role::Predictor => TokenKind::Predictor,
            Role::Owner => return Err(Error::Invalid("a server has one owner; choose another role".into())),
        };
        let mut lock = self.lock(project.id).await?;
        let others = members(lock.connection(), project.id).await?;
        if others.iter().any(|other| fold(&other.name) == fold(name)) {
            return Err(Error::Conflict(format!(
                "{name:?} has a token already; revoke it to make a new one"
            )));
        }
        if others.len() >= MAX_MEMBERS {
            return Err(Error::Conflict(format!("a project's team may have up to {MAX_MEMBERS} tokens")));
        }
        let token = issue(lock.connection(), kind, Some(project.id), None).await?;
        let named = sqlx::query("UPDATE tokens SET name = $2 WHERE hash = $1").bind(hash(&token)).bind(name);
        named.execute(lock.connection()).await?;
        let secret = sqlx::query("UPDATE projects SET team_secret = COALESCE(team_secret, $2) WHERE id = $1");
        secret.bind(project.id).bind(random_hex::<24>()).execute(lock.connection()).await?;
        lock.commit().await?;
        Ok(MemberToken {
            url: (member.role > Role::Predictor).then(|| format!("console#member={token}")),
            token,
        })
    }

    /// What they have settled and annotated stays.
    pub async fn revoke_member(&self, project: &Project, name: &str) -> Result<()> {
        let mut lock = self.lock(project.id).await?;
        let all = members(lock.connection(), project.id).await?;
        let member = all.iter().find(|member| fold(&member.name) == fold(name));
        let member =
            member.ok_or_else(|| Error::NotFound(format!("nobody on the team is named {name:.80?}")))?;
        let revoked = sqlx::query("DELETE FROM tokens WHERE project = $1 AND name = $2");
        revoked.bind(project.id).bind(&member.name).execute(lock.connection()).await?;
        lock.commit().await
    }

    /// Folded.
    pub async fn annotator_keys(&self, project: &Project) -> Result<Vec<String>> {
        let keys = sqlx::query_scalar("SELECT worker FROM workers WHERE project = $1");
        Ok(keys.bind(project.id).fetch_all(&self.readers).await?)
    }
}
