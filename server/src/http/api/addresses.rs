//! Where other devices can reach this server. A page opened at localhost cannot tell.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::Json;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::auth::Owner;
use super::error::{ApiError, ApiResult};
use super::{App, Shared};

pub(super) fn routes() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new().routes(routes!(list_addresses))
}

/// The server's root at each network address that it listens on. There are none if it listens on loopback.
#[utoipa::path(get, path = "/addresses", tag = "about", security(("owner" = [])), responses((status = OK, body = Vec<String>)))]
async fn list_addresses(app: Shared, _: Owner) -> ApiResult<Json<Vec<String>>> {
    let interfaces = if_addrs::get_if_addrs().map_err(ApiError::internal)?;
    let usable = interfaces.iter().filter(|interface| !interface.is_link_local());
    Ok(Json(roots(app.listening, usable.map(if_addrs::Interface::ip))))
}

fn roots(listening: SocketAddr, own: impl Iterator<Item = IpAddr>) -> Vec<String> {
    let is_heard = |ip: &IpAddr| match listening.ip() {
        IpAddr::V4(any) if any.is_unspecified() => ip.is_ipv4(),
        one => one.is_unspecified() || one == *ip,
    };
    let mut heard: Vec<_> = own.filter(|ip| !ip.is_loopback()).filter(is_heard).collect();
    // Home and school networks are mostly 192.168 or 10, and containers' bridges 172.
    heard.sort_by_key(|ip| (ip.is_ipv6(), matches!(ip, IpAddr::V4(ip) if ip.octets()[0] == 172)));
    heard.into_iter().map(|ip| format!("http://{}/", SocketAddr::new(ip, listening.port()))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_addresses_that_a_phone_could_reach_are_offered() {
        let own = ["127.0.0.1", "fd00::7", "172.17.0.1", "192.168.1.7"].map(|ip| ip.parse().unwrap());
        let offered = |listening: &str| roots(listening.parse().unwrap(), own.into_iter()).join(" ");
        assert_eq!(offered("127.0.0.1:80"), "");
        assert_eq!(offered("192.168.1.7:81"), "http://192.168.1.7:81/");
        assert_eq!(offered("0.0.0.0:81"), "http://192.168.1.7:81/ http://172.17.0.1:81/");
        assert!(offered("[::]:81").ends_with(" http://[fd00::7]:81/"));
    }
}
