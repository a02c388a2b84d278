//! Verifies Prolific's signed links, by the rules of its API reference under "Retrieve JSON Web Key Set".

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use jsonwebtoken::jwk::JwkSet;
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use r2a_learn::download::agent;
use r2a_shared::api::{NewSession, SignedLinks};
use serde_json::Value;
use tokio::sync::Mutex;
use url::Url;

pub const KEYS_URL: &str = "https://api.prolific.com/.well-known/study/jwks.json";
/// Prolific asks that its keys be fetched at least daily.
const KEYS_LAST: Duration = Duration::from_secs(12 * 3600);
/// An unknown key may be a new one, but anyone can name one, so it causes a fetch only so often.
const FETCH_EVERY: Duration = Duration::from_secs(60);
const FETCH_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Verifier {
    url: String,
    keys: Mutex<Option<(Instant, JwkSet)>>,
}

impl Verifier {
    pub fn new(url: String) -> Self {
        Self { url, keys: Mutex::default() }
    }

    /// Whether Prolific signed the request's ids for this study. It fails only if the keys cannot be had.
    pub async fn verify(&self, request: &NewSession, expected: &SignedLinks) -> Result<bool> {
        let token = request.signature.as_deref().unwrap_or_default();
        let Some(id) = jsonwebtoken::decode_header(token).ok().and_then(|header| header.kid) else {
            return Ok(false);
        };
        let outcome = check(token, self.key(&id).await?, request, expected);
        Ok(outcome.inspect_err(|cause| tracing::warn!("a link's signature was refused: {cause}")).is_ok())
    }

    async fn key(&self, id: &str) -> Result<Option<DecodingKey>> {
        let mut keys = self.keys.lock().await;
        let is_fresh = |(fetched, set): &(Instant, JwkSet)| {
            fetched.elapsed() < if set.find(id).is_some() { KEYS_LAST } else { FETCH_EVERY }
        };
        if !keys.as_ref().is_some_and(is_fresh) {
            let url = self.url.clone();
            let fetch = move || -> Result<JwkSet> {
                Ok(serde_json::from_slice(
                    &agent(FETCH_TIMEOUT)
                        .get(&url)
                        .config()
                        .timeout_global(Some(FETCH_TIMEOUT))
                        .build()
                        .call()?
                        .body_mut()
                        .read_to_vec()?,
                )?)
            };
            let set = tokio::task::spawn_blocking(fetch).await?.context("cannot fetch Prolific's keys")?;
            *keys = Some((Instant::now(), set));
        }
        Ok(keys.as_ref().and_then(|(_, set)| set.find(id)).map(DecodingKey::from_jwk).transpose()?)
    }
}

fn check(token: &str, key: Option<DecodingKey>, request: &NewSession, expected: &SignedLinks) -> Result<()> {
    let mut validation = Validation::new(Algorithm::RS256);
    // The library would compare it whole, and only its domain is ours to know.
    validation.validate_aud = false;
    let key = key.context("its key is not one of Prolific's")?;
    let claims = jsonwebtoken::decode::<Value>(token, &key, &validation)?.claims;
    let is_ours = |audience: &Value| {
        let audience = audience.as_str().unwrap_or_default();
        audience == expected.domain
            || Url::parse(audience).is_ok_and(|url| url.host_str() == Some(&expected.domain))
    };
    let audiences = claims["aud"].as_array().map_or(std::slice::from_ref(&claims["aud"]), Vec::as_slice);
    ensure!(audiences.iter().any(is_ours), "it is for another domain than {}", expected.domain);
    let signed = &claims["prolific"];
    ensure!(
        signed["workspace_id"] == *expected.workspace,
        "it is from another workspace than {}",
        expected.workspace
    );
    ensure!(
        signed["PROLIFIC_PID"] == request.worker.trim()
            && request.session.as_deref().is_some_and(|id| signed["SESSION_ID"] == id),
        "it is not for the link's PROLIFIC_PID and SESSION_ID"
    );
    Ok(())
}
