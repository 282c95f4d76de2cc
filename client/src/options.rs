//! A connection's options: parses them from a URL, and builds the URL of the stream from them.

use std::fmt;

use serde_json::json;
use spritecast_connection::{Endpoint, Error, ServerUrl, escape};
use spritecast_protocol::{Area, Fit, Scale, ScaleError, WorldRect, Zoom};

use crate::codec::Codec;

/// A server that does not know `vector` chooses among the others.
const OFFER_VECTOR: &str = "vector,sprites,pixels";

/// Where to connect, what to watch, and as whom.
///
/// ```
/// # use spritecast_client::{Options, WorldRect};
/// let options = Options::new("https://example.com/board/")?.world("map").view(WorldRect::new(0, 0, 640, 360));
/// # Ok::<(), spritecast_client::Error>(())
/// ```
#[derive(Clone)]
pub struct Options {
    pub(crate) endpoint: Endpoint,
    pub(crate) world: String,
    /// `None` leaves the view to the server.
    pub(crate) area: Option<Area>,
    pub(crate) follow: Option<String>,
    name: Option<String>,
    /// The query parameter `session`.
    pub(crate) session: Option<String>,
    /// The query parameter `codec`.
    pub(crate) offer: &'static str,
    /// `None` names no scale, which every server accepts. An error here is reported by the attempt to connect.
    pub(crate) scale: Option<Result<Scale, ScaleError>>,
    fps: Option<u32>,
    pub(crate) decode: bool,
}

impl Options {
    /// The default view of the world `main`, with the best codec that both sides have.
    ///
    /// `url` is the server's: `http`, `https`, `ws`, `wss` or a bare `host:port`, with any path prefix. The address of
    /// a world, or of a page of the browser viewer, works too, and sets the world, view and token that it names.
    pub fn new(url: &str) -> Result<Self, Error> {
        let ServerUrl { endpoint, world, parameters } = ServerUrl::parse(url)?;
        let options = Self {
            endpoint,
            world,
            area: None,
            follow: None,
            name: None,
            session: None,
            offer: Codec::OFFER_ALL,
            scale: None,
            fps: None,
            decode: true,
        };
        parameters.iter().try_fold(options, |options, (name, value)| options.with_parameter(name, value))
    }

    /// Applies one parameter of a URL's query or fragment.
    fn with_parameter(self, name: &str, value: &str) -> Result<Self, Error> {
        let invalid = |cause: &dyn fmt::Display| Error::Options(format!("{name:.40} in the URL: {cause}"));
        Ok(match name {
            "bare" => self,
            "world" => self.world(value),
            "view" => self.view(parse_view(value).map_err(|cause| invalid(&cause))?),
            "follow" => self.follow(value),
            "name" => self.name(value),
            "codec" if matches!(value, "auto" | "vector") => self,
            "codec" => self.codec(Codec::negotiate(Some(value)).map_err(|cause| invalid(&cause))?),
            "zoom" => self.with_scale(Scale::Zoom(value.parse().map_err(|cause| invalid(&cause))?)),
            "fit" => self.with_scale(Scale::Fit(value.parse().map_err(|cause| invalid(&cause))?)),
            _ => return Err(invalid(&"unknown name; use world, view, follow, zoom, fit, name, codec or token")),
        })
    }

    /// Watch this world.
    pub fn world(self, name: impl Into<String>) -> Self {
        Self { world: name.into(), ..self }
    }

    /// Watch this part of the world.
    pub fn view(self, view: WorldRect) -> Self {
        Self { area: Some(Area::Rect(view)), ..self }
    }

    /// Keep the object of this id in the middle of the view.
    pub fn follow(self, id: impl Into<String>) -> Self {
        Self { follow: Some(id.into()), ..self }
    }

    /// Use this name for the viewer in the world's events.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Send this token, in the `Authorization` header.
    pub fn token(mut self, secret: impl Into<String>) -> Self {
        self.endpoint.token = Some(secret.into());
        self
    }

    /// Start a session, or continue the one of an earlier connection's [`Client::secret`](crate::Client::secret), which
    /// brings the viewer's id back within a minute. A server that has no sessions refuses with 422.
    pub fn session(self, secret: Option<&str>) -> Self {
        Self { session: Some(secret.unwrap_or("new").into()), ..self }
    }

    /// Accept only this codec.
    pub fn codec(self, codec: Codec) -> Self {
        Self { offer: codec.name(), ..self }
    }

    /// Ask for the `vector` codec, with which the client draws text, shapes and turned images itself, at its own zoom.
    /// It takes far fewer bytes for those. A server that lacks it chooses another codec.
    pub fn vector(self) -> Self {
        Self { offer: OFFER_VECTOR, ..self }
    }

    /// Draw the view at this many pixels of the picture for each pixel of the world, from 1/1024 to 64. Fixed screens
    /// are not zoomed. This replaces [`Options::fit`].
    pub fn zoom(self, zoom: f64) -> Self {
        Self { scale: Some(Zoom::new(zoom).map(Scale::Zoom)), ..self }
    }

    /// Draw the view and the fixed screens at the largest zoom that fits this size. Without [`Options::view`] that
    /// shows the whole world. This replaces [`Options::zoom`].
    pub fn fit(self, width: u32, height: u32) -> Self {
        Self { scale: Some(Fit::new(width, height).map(Scale::Fit)), ..self }
    }

    pub(crate) fn with_scale(self, scale: Scale) -> Self {
        Self { scale: Some(Ok(scale)), ..self }
    }

    /// Asks for at most so many frames a second, from 1 to 240. A server of the first release refuses that.
    pub fn fps(self, fps: u32) -> Self {
        Self { fps: Some(fps), ..self }
    }

    /// With `false`, frames are counted and acknowledged but not decoded, and there is never a picture. One process can
    /// then simulate thousands of viewers.
    pub fn decode(self, decode: bool) -> Self {
        Self { decode, ..self }
    }

    /// Pauses or resumes the world, which needs the role `control`.
    pub async fn set_paused(&self, paused: bool) -> Result<(), Error> {
        let changes = json!({"paused": paused}).to_string();
        self.endpoint.with_timeout(self.endpoint.call("PATCH", Some(&self.world), "", changes.into())).await.map(drop)
    }

    pub(crate) fn stream_url(&self) -> String {
        let mut url = format!("{}?codec={}", self.endpoint.stream_url(&self.world), self.offer);
        match self.scale {
            Some(Ok(Scale::Fit(fit))) => url += &format!("&fit={fit}"),
            Some(Ok(Scale::Zoom(zoom))) => url += &format!("&zoom={}", zoom.get()),
            Some(Err(_)) | None => {}
        }
        if let Some(fps) = self.fps {
            url += &format!("&fps={fps}");
        }
        let view = self.area.and_then(|area| match area {
            Area::Rect(view) => Some(format!("{},{},{},{}", view.x(), view.y(), view.width(), view.height())),
            Area::Corner => Some("corner".into()),
            Area::Auto => Some("auto".into()),
            // `fit` without a view asks for this.
            Area::World => None,
        });
        for (name, value) in
            [("view", &view), ("follow", &self.follow), ("name", &self.name), ("session", &self.session)]
        {
            if let Some(value) = value {
                url += &format!("&{name}={}", escape(value));
            }
        }
        url
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options")
            .field("stream", &Self { session: None, ..self.clone() }.stream_url())
            .finish_non_exhaustive()
    }
}

pub(crate) fn parse_view(text: &str) -> Result<WorldRect, &'static str> {
    let numbers: Option<Vec<i32>> = text.split(',').map(|number| number.trim().parse().ok()).collect();
    match numbers.as_deref() {
        Some(&[x, y, width, height]) if width > 0 && height > 0 => {
            Ok(WorldRect::new(x, y, width as u32, height as u32))
        }
        _ => Err("a view is x,y,w,h in whole pixels, with a size above 0; write one as in 0,0,640,360"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_url_finds_the_stream() {
        for (url, stream) in [
            ("localhost", "ws://localhost:7878/v1/worlds/main"),
            (" 10.0.0.1:81/a ", "ws://10.0.0.1:81/a/v1/worlds/main"),
            ("HTTP://example.com/", "ws://example.com/v1/worlds/main"),
            ("https://example.com/board/", "wss://example.com/board/v1/worlds/main"),
            ("wss://[::1]:8443/a b/é", "wss://[::1]:8443/a%20b/%C3%A9/v1/worlds/main"),
            ("ws://h/p/v1/worlds/a%3Fb/stream", "ws://h/p/v1/worlds/a%3Fb"),
            ("h:1/v1/worlds/stream", "ws://h:1/v1/worlds/stream"),
            ("http://h/?world=a+b&view=&bare#token=secret", "ws://h/v1/worlds/a%20b"),
        ] {
            assert_eq!(Options::new(url).unwrap().stream_url(), format!("{stream}/stream?codec=sprites,pixels"));
        }
    }

    #[test]
    fn names_are_escaped_and_the_token_is_only_in_the_header() {
        let options = Options::new("h:1#token=secret").unwrap().follow("a&b=c").name("Zoë #1").codec(Codec::Pixels);
        assert!(options.stream_url().ends_with("?codec=pixels&follow=a%26b%3Dc&name=Zo%C3%AB%20%231"));
        assert_eq!(options.endpoint.authorization().unwrap().unwrap(), "Bearer secret");
        assert!(!format!("{options:?}").contains("secret"));
        assert!(options.token("a\r\nHost: b").endpoint.authorization().is_err());
    }

    #[test]
    fn only_the_method_asks_for_the_vector_codec() {
        let query = |options: Options| options.stream_url().split_once('?').unwrap().1.to_owned();
        assert_eq!(query(Options::new("h?codec=vector&zoom=1/4").unwrap()), "codec=sprites,pixels&zoom=0.25");
        assert_eq!(query(Options::new("h?codec=vector,pixels").unwrap()), "codec=pixels");
        assert_eq!(query(Options::new("h").unwrap().vector().fit(4, 3)), "codec=vector,sprites,pixels&fit=4x3");
    }

    #[test]
    fn an_invalid_url_is_refused() {
        for url in
            ["", "ftp://h", "http://", ":80", "h:port", "h:70000", "http://me:pw@h", "h?wrld=a", "h?view=1,2,0,4"]
        {
            assert!(matches!(Options::new(url), Err(Error::Options(_))), "{url}");
        }
    }
}
