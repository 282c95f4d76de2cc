//! Connects to a server, and falls back to a plain view if that server cannot zoom.

use spritecast_protocol::Area;

use crate::{client::Client, error::Error, options::Options};

/// How a server that cannot zoom begins its refusal. Other servers refuse a scale only for its value.
const REFUSALS: [&str; 2] = ["?zoom: unknown query name", "?fit: unknown query name"];

/// After a fallback, [`Client::scale`] is `None`, and the view is the default one unless `options` name a rectangle.
pub(super) async fn connect(mut options: Options) -> Result<Client, Error> {
    match Client::connect(&options).await {
        Err(Error::Refused { status: 422, detail }) if REFUSALS.iter().any(|start| detail.starts_with(start)) => {
            options.scale = None;
            options.area.take_if(|area| !matches!(area, Area::Rect(_)));
            Client::connect(&options).await
        }
        outcome => outcome,
    }
}
