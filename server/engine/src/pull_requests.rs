//! Linking a session to the pull requests that it made.

use std::fmt;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use async_trait::async_trait;
use tine_session::{Error, Result, text};
use tine_store::record::Fact;

use crate::Turn;
use crate::tools::{Done, ToolCall};
use crate::turn_hooks::TurnHook;

/// The most links taken from one call's output.
const MAX_LINKS: usize = 20;

/// The page of a pull request on GitHub, GitLab or Bitbucket, at any host.
static URL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"(?i-u)https?://(?:www\.)?([\w.:-]+/[\w./~%-]+?)/(?:pull|(?:-/)?merge_requests|pull-requests)/(\d{1,18})\b";
    Regex::new(pattern).expect("the pattern is valid")
});

static CREATES: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?-u)\b(?:pr|mr)\s+(?:create|new)\b|\bhub\s+pull-request\b|merge_request\.create|create_(?:pull|merge)_request";
    Regex::new(pattern).expect("the pattern is valid")
});

pub struct PullRequest {
    number: u64,
    /// Its page, and its repository's host and path in lower case. Absent when only its number is known.
    page: Option<(String, String)>,
}

impl PullRequest {
    pub fn parse(text: &str) -> Result<Self> {
        let number = text.trim().trim_start_matches(['#', '!']).parse().ok().map(|number| Self { number, page: None });
        number.or_else(|| Self::all_in(text).next()).ok_or_else(|| {
            Error::usage(format!(
                "\"{}\" is not a pull request. Give its number, or its GitHub, GitLab or Bitbucket URL.",
                text::line(text, 200)
            ))
        })
    }

    fn all_in(text: &str) -> impl Iterator<Item = Self> {
        URL.captures_iter(text).filter_map(|found| {
            Some(Self { number: found[2].parse().ok()?, page: Some((found[0].to_owned(), found[1].to_lowercase())) })
        })
    }

    fn repository(&self) -> Option<&String> {
        self.page.as_ref().map(|(_, repository)| repository)
    }

    pub fn has_url(&self) -> bool {
        self.page.is_some()
    }

    pub fn is(&self, other: &Self) -> bool {
        self.number == other.number && self.repository() == other.repository()
    }

    /// Within one project, a number is enough.
    pub fn may_be(&self, other: &Self) -> bool {
        self.is(other) || self.number == other.number && !(self.has_url() && other.has_url())
    }
}

impl fmt::Display for PullRequest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.page {
            Some((url, _)) => url.fmt(formatter),
            None => self.number.fmt(formatter),
        }
    }
}

pub(crate) struct Hook;

#[async_trait]
impl TurnHook for Hook {
    /// Links the pull requests that the call created.
    async fn after_call(&self, turn: &Arc<Turn>, call: &ToolCall, done: &mut Done) -> Result<()> {
        let printed = &done.output.text;
        if !printed.contains("://") || !CREATES.is_match(call.command().unwrap_or(&call.name)) {
            return Ok(());
        }
        let made: Vec<_> = PullRequest::all_in(printed).take(MAX_LINKS).collect();
        for link in made {
            turn.root().set(Fact::PullRequest(link.to_string())).await?;
        }
        Ok(())
    }
}
