//! The test request of a login, and the variants of a profile that are tried when it fails.

use secrecy::SecretString;
use tine_config::{Config, ProfileSettings};
use tine_engine::model::Connection;
use tine_model::{Api, presets};
use tine_session::{Error, Result, text};

use crate::login::{PATIENCE, is_auth};

/// A profile that is not saved yet.
pub(crate) struct Trial<'a> {
    pub config: &'a Config,
    pub name: &'a str,
    pub key: Option<&'a SecretString>,
}

impl Trial<'_> {
    /// The settings under which a model answered, and a sentence that says so. An error is that of `settings`.
    pub async fn first_that_works(&self, settings: ProfileSettings) -> Result<(ProfileSettings, String)> {
        let answered = self.test(&settings).await;
        if answered.is_err()
            && let Some(variant) = self.variant(&settings, is_auth(&answered))
            && let Ok(receipt) = self.test(&variant).await
        {
            return Ok((variant, receipt));
        }
        Ok((settings, answered?))
    }

    fn variant(&self, settings: &ProfileSettings, key_was_refused: bool) -> Option<ProfileSettings> {
        let Some(preset) = settings.preset.as_deref().and_then(presets::find) else {
            // Many Anthropic-style gateways take a key only as a bearer token.
            let has_api_key = settings.api == Some(Api::Anthropic) && self.key.is_some() && settings.bearer.is_none();
            return (key_was_refused && has_api_key)
                .then(|| ProfileSettings { bearer: Some(true), ..settings.clone() });
        };
        // Another port may be another program's, which is no place for a key or for an address that the user chose.
        let is_local = preset.key_variable.is_none();
        if is_local && (self.key.is_some() || settings.url.is_some()) {
            return None;
        }
        let url = preset.other_url(settings.url.as_deref().unwrap_or(preset.url))?;
        Some(ProfileSettings { url: Some(url), ..settings.clone() })
    }

    async fn test(&self, settings: &ProfileSettings) -> Result<String> {
        let mut connection = Connection::impatient(self.config.trial_profile(self.name, settings, self.key)?);
        connection.settle_model().await?;
        let endpoint = &connection.profile.endpoint;
        let request = Connection::plain(connection.name(), "Be brief.", "Reply with OK.".to_owned(), 256);
        let silent = |_| Error::failed(format!("{} did not answer in time. Try again.", endpoint.host()));
        tokio::time::timeout(PATIENCE, connection.client.stream(&request, &mut |_| {})).await.map_err(silent)??;
        Ok(format!("{} answered at {}. ", text::code(connection.name()), text::code(endpoint.display_url())))
    }
}
