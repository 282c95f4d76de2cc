//! Connects to a server, and does without a session or a zoom if that server has none.

use spritecast_protocol::Area;

use crate::{Error, client::Client, options::Options};

/// Without a zoom, [`Client::scale`] is `None`, and the view is the default one unless `options` name a rectangle.
pub(super) async fn connect(mut options: Options) -> Result<Client, Error> {
    loop {
        let outcome = Client::connect(&options).await;
        let Err(Error::Refused { status: 422, detail }) = &outcome else { return outcome };
        let is_unknown = |name: &str| detail.starts_with(&format!("?{name}: unknown query name"));
        if is_unknown("session") && options.session.is_some() {
            options.session = None;
        } else if (is_unknown("zoom") || is_unknown("fit")) && options.scale.is_some() {
            options.scale = None;
            options.area.take_if(|area| !matches!(area, Area::Rect(_)));
        } else {
            return outcome;
        }
    }
}
