//! The user's own copy of the catalog of models.

use tine_config::Home;
use tine_model::catalog;
use tine_platform::private;
use tine_session::model::catalog_file;
use tine_session::{Error, Result, text};

/// Downloads the newest catalog, and returns a receipt. If that fails, the present one stays.
pub async fn update(home: &Home) -> Result<String> {
    let models_url = home.env.get("TINE_MODELS_URL").unwrap_or(catalog::MODELS_URL);
    let prices_url = home.env.get("TINE_PRICES_URL").unwrap_or(catalog::PRICES_URL);
    let downloaded = catalog::download(models_url, prices_url).await;
    let (catalog, models) =
        downloaded.map_err(|error| Error::failed(format!("The catalog of models was not changed. {error}")))?;
    let path = catalog_file(home);
    let written = private::create_dir(&home.data_dir).and_then(|()| private::write(&path, catalog.as_bytes()));
    written.map_err(|cause| tine_config::Error::Write { path: path.clone(), cause })?;
    Ok(format!(
        "{} now holds {} from models.dev and genai-prices. A Tine that is running uses it after a restart.",
        path.display(),
        text::count(models, "model")
    ))
}
