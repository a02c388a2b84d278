//! What a load balancer and Prometheus ask for. None of it names a project or a person, so it needs no token.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::{MatchedPath, Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{Method, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use prometheus_client::encoding::{EncodeLabelSet, text};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::{Registry, Unit};
use r2a_shared::api::JobState;
use r2a_store::Store;

const DATABASE_WAIT: Duration = Duration::from_secs(2);
const BUCKETS: [f64; 10] = [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0, 30.0];
const METHODS: [Method; 5] = [Method::GET, Method::HEAD, Method::POST, Method::PUT, Method::DELETE];

struct Monitor {
    store: Store,
    registry: Registry,
    requests: Family<RequestKind, Histogram, fn() -> Histogram>,
    jobs: Family<[(&'static str, &'static str); 1], Gauge>,
    database_up: Gauge,
}

/// A client can invent none of these, so their number is bounded.
#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct RequestKind {
    method: String,
    route: String,
    status: u16,
}

/// Adds the routes, and counts the requests to all.
pub fn watch(router: Router, store: Store) -> Router {
    let monitor = Arc::new(Monitor::new(store));
    let own = Router::new()
        .route("/healthz", get(async || "ok"))
        .route("/readyz", get(check_ready))
        .route("/metrics", get(show_metrics));
    router.merge(own.with_state(monitor.clone())).layer(from_fn_with_state(monitor, record))
}

impl Monitor {
    fn new(store: Store) -> Self {
        let mut monitor = Self {
            store,
            registry: Registry::with_prefix("r2a"),
            requests: Family::new_with_constructor(|| Histogram::new(BUCKETS)),
            jobs: Family::default(),
            database_up: Gauge::default(),
        };
        let Self { registry, requests, jobs, database_up, .. } = &mut monitor;
        registry.register_with_unit(
            "request_duration",
            "Until the answer's head",
            Unit::Seconds,
            requests.clone(),
        );
        registry.register("jobs", "Unfinished jobs in the database", jobs.clone());
        registry.register("database_up", "Whether the database answers", database_up.clone());
        monitor
    }

    /// Whether the database answered.
    async fn count_jobs(&self) -> bool {
        let Ok(Ok(active)) = tokio::time::timeout(DATABASE_WAIT, self.store.active_jobs()).await else {
            self.jobs.clear();
            return false;
        };
        for (state, name) in [(JobState::Queued, "queued"), (JobState::Running, "running")] {
            let count = active.iter().filter(|job| job.state == state).count();
            self.jobs.get_or_create(&[("state", name)]).set(count as i64);
        }
        true
    }
}

async fn check_ready(monitor: State<Arc<Monitor>>) -> (StatusCode, &'static str) {
    match monitor.count_jobs().await {
        true => (StatusCode::OK, "ok"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "the database does not answer"),
    }
}

async fn show_metrics(monitor: State<Arc<Monitor>>) -> impl IntoResponse {
    monitor.database_up.set(monitor.count_jobs().await.into());
    let mut metrics = String::new();
    text::encode(&mut metrics, &monitor.registry).expect("a string can be written");
    ([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], metrics)
}

/// It takes the route's pattern, for a path or a query may hold a name or an invite.
async fn record(monitor: State<Arc<Monitor>>, request: Request, next: Next) -> Response {
    let method =
        if METHODS.contains(request.method()) { request.method().as_str() } else { "other" }.to_owned();
    let route = request.extensions().get::<MatchedPath>().map_or("other", MatchedPath::as_str).to_owned();
    let start = Instant::now();
    let response = next.run(request).await;
    let status = response.status().as_u16();
    let seconds = start.elapsed().as_secs_f64();
    tracing::debug!(method, route, status, seconds, "answered");
    monitor.requests.get_or_create(&RequestKind { method, route, status }).observe(seconds);
    response
}
