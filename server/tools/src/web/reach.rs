//! The HTTP client for pages and MCP servers, and which addresses it may reach.

use std::error::Error;
use std::net::IpAddr;
use std::time::Duration;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// A client for `url`'s host. A proxy is not used for this machine, which it could not reach.
pub fn client(url: &Url) -> reqwest::ClientBuilder {
    let builder = reqwest::Client::builder()
        .user_agent(concat!("tine/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
        .dns_resolver(WithoutLinkLocal);
    let local = url.host_str() == Some("localhost") || address(url).is_some_and(|address| address.is_loopback());
    if local { builder.no_proxy() } else { builder }
}

/// The host, if it is written as an address.
pub fn address(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Domain(_) => None,
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.into()),
    }
}

pub fn is_link_local(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

/// An approved name must not be a way to a cloud machine's credentials.
struct WithoutLinkLocal;

impl Resolve for WithoutLinkLocal {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let allowed: Vec<_> = found.filter(|found| !is_link_local(found.ip())).collect();
            if allowed.is_empty() {
                return Err(format!("{} has only link-local addresses", name.as_str()).into());
            }
            Ok(Box::new(allowed.into_iter()) as Addrs)
        })
    }
}

/// An error with its causes, since a network error's own text seldom says what went wrong.
pub fn causes(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(error.source(), |cause| (*cause).source()).map(ToString::to_string);
    chain.fold(error.to_string(), |text, cause| if text.contains(&cause) { text } else { format!("{text}: {cause}") })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn link_local_addresses_are_known_in_every_spelling() {
        let link_local = |text: &str| is_link_local(text.parse().unwrap());
        assert!(link_local("169.254.7.7") && link_local("::ffff:169.254.7.7") && link_local("fe80::7"));
        assert!(!link_local("127.0.0.1") && !link_local("192.0.2.7"));
    }
}
