//! Loads a sprite from an atlas: finds its documents and their images, and joins several pages into one.

use std::{borrow::Cow, sync::Arc};

use serde::{Deserialize, de::value::StrDeserializer};
use spritecast_protocol::Pixel;
use spritecast_values::{Base64, Error};

use super::{
    builder::collect_frames,
    frame::FrameImage,
    source::{self, LoadContext, ReserveFrames},
    spec::SpriteSpec,
};
use crate::{
    formats::{
        atlas::{AtlasDocument, AtlasSource, AtlasSpec},
        delay::Delay,
        metadata::Metadata,
        pixels::Rows,
        svg::source::decode as decode_text,
    },
    limits::{ATLAS_BYTES, ATLAS_PAGES, SPRITE_FRAMES, SPRITE_SIDE},
};

/// The duration of a frame that has none, in an atlas where others have one.
const DEFAULT_MILLISECONDS: u16 = 100;

/// The one page of an atlas's sprite, with its frames and animations. `first_image` is the sprite's own file, if any.
pub(super) fn decode(
    spec: &SpriteSpec,
    atlas: &AtlasSpec,
    mut first_image: Option<&[u8]>,
    context: &LoadContext<'_>,
    reserve: ReserveFrames<'_>,
) -> Result<(Vec<FrameImage>, Metadata), Error> {
    let files = Files { spec, context, reserve };
    let (mut images, mut all, mut durations) = (Vec::<FrameImage>::new(), Metadata::default(), Vec::new());
    for (document, path) in files.documents(atlas)? {
        all.tags.extend(document.tags(all.regions.len() as u32));
        for page in document.pages() {
            if images.len() == ATLAS_PAGES {
                return Err(too_many_pages());
            }
            let bytes = match first_image.take() {
                Some(bytes) => Cow::Borrowed(bytes),
                None => Cow::Owned(files.image(page.image, path.as_deref())?.to_vec()),
            };
            let (held, top) =
                images.iter().fold((0, 0), |(held, top), page| (held + page.memory(), top + page.size()[1]));
            let (mut decoded, file) =
                source::decode(spec, Some(&bytes), context.fonts, &|frames, cost| reserve(held + frames, cost))
                    .map_err(|error| {
                        if images.is_empty() { error } else { error.at(format_args!("page {}", images.len() + 1)) }
                    })?;
            if decoded.len() > 1 {
                return Err(Error::invalid("an animation has its frames already; leave the atlas out"));
            }
            let image = decoded.remove(0);
            for frame in page.frames {
                let mut region = frame.region();
                region.check(image.size())?;
                region.corner[1] += top;
                all.regions.push(region);
                durations.push(frame.milliseconds());
            }
            if all.regions.len() > SPRITE_FRAMES {
                return Err(Error::limit(format!(
                    "it is past the limit of {SPRITE_FRAMES} frames for a sprite; split it"
                )));
            }
            all.warnings.extend(file.warnings);
            images.push(image);
        }
    }
    if all.regions.is_empty() {
        return Err(Error::invalid(
            "it has no frames; use the JSON of Aseprite or TexturePacker, or XML with SubTexture",
        ));
    }
    if durations.iter().any(Option::is_some) {
        all.delays = durations.iter().map(|given| Delay::exact(given.unwrap_or(DEFAULT_MILLISECONDS))).collect();
    }
    Ok((if images.len() == 1 { images } else { stacked(&images, reserve)? }, all))
}

fn too_many_pages() -> Error {
    Error::limit(format!("it is past the limit of {ATLAS_PAGES} pages; split it into several sprites"))
}

/// One page that has all these, each below the last.
fn stacked(images: &[FrameImage], reserve: ReserveFrames<'_>) -> Result<Vec<FrameImage>, Error> {
    let size @ [width, height] =
        images.iter().map(FrameImage::size).fold([0; 2], |all, page| [all[0].max(page[0]), all[1] + page[1]]);
    if height > SPRITE_SIDE {
        return Err(Error::limit(format!(
            "its pages are {height} pixels high together, past the limit of {SPRITE_SIDE}; split it into several sprites"
        )));
    }
    let held = images.iter().map(|image| image.memory() + image.reading_cost()).sum();
    let (pages, ()) = collect_frames(&|frame_bytes| reserve(frame_bytes, held), |sink| {
        images.iter().try_for_each(|image| {
            let mut padded = vec![Pixel::TRANSPARENT; width as usize];
            image.for_each_row(&mut |row| {
                padded[..row.len()].copy_from_slice(row);
                sink(size, &padded)
            })
        })
    })?;
    Ok(pages)
}

/// A document, and the path of its file if it has one.
type Located<'a> = (Cow<'a, AtlasDocument>, Option<String>);

/// Finds files in a spec's `files`, and else through the caller.
struct Files<'a> {
    spec: &'a SpriteSpec,
    context: &'a LoadContext<'a>,
    reserve: ReserveFrames<'a>,
}

impl Files<'_> {
    /// The documents of a list, or a single one and those that it names as its other pages.
    fn documents<'s>(&self, AtlasSpec(sources): &'s AtlasSpec) -> Result<Vec<Located<'s>>, Error> {
        let (mut documents, mut length) = (Vec::<Located<'s>>::new(), 0);
        let mut parse = |text: &str| {
            length += text.len();
            if length > ATLAS_BYTES {
                return Err(Error::limit(format!("it is past the limit of {} MiB; split it", ATLAS_BYTES >> 20)));
            }
            (self.reserve)(0, AtlasDocument::parsing_cost(length))?;
            AtlasDocument::parse(text).map(Cow::Owned)
        };
        let load = |path: String, parse: &mut dyn FnMut(&str) -> Result<Cow<'s, AtlasDocument>, Error>| {
            let document = parse(&decode_text(&self.read(&path)?));
            let document = document.map_err(|error| Error::new(error.kind(), format!("{path}: {error}")))?;
            Ok::<_, Error>((document, Some(path)))
        };
        for source in sources.iter() {
            documents.push(match source {
                AtlasSource::Document(document) => (Cow::Borrowed(&**document), None),
                AtlasSource::Text(text) if AtlasDocument::is_text(text) => (parse(text)?, None),
                AtlasSource::Text(path) => load(path.clone(), &mut parse)?,
            });
        }
        if let [(first, path)] = &documents[..] {
            let related: Vec<_> = first.related().iter().map(|name| beside(path.as_deref(), name)).collect();
            if related.len() >= ATLAS_PAGES {
                return Err(too_many_pages());
            }
            for path in related {
                documents.push(load(path, &mut parse)?);
            }
        }
        Ok(documents)
    }

    /// The image that a document names, or else the PNG of the document's own name. Many name none, or an old one.
    fn image(&self, name: Option<&str>, document: Option<&str>) -> Result<Arc<[u8]>, Error> {
        if let Some(url) = name.filter(|name| name.starts_with("data:")) {
            let bytes = Base64::deserialize(StrDeserializer::<serde::de::value::Error>::new(url));
            return bytes.map(|bytes| bytes.0).map_err(|error| Error::invalid(error.to_string()).at("meta.image"));
        }
        let namesake = document.map(|path| format!("{}.png", path.rsplit_once('.').map_or(path, |(stem, _)| stem)));
        // Aseprite can write the whole path that the image had on the artist's machine.
        let named = name.into_iter().flat_map(|name| [name, file_name(name)]).map(|name| beside(document, name));
        let mut first_error = None;
        for path in named.chain(namesake) {
            match self.read(&path) {
                Ok(bytes) => return Ok(bytes),
                Err(error) => _ = first_error.get_or_insert(error),
            }
        }
        Err(first_error.unwrap_or_else(|| Error::invalid("it names no image; give the sprite a file or base64")))
    }

    fn read(&self, path: &str) -> Result<Arc<[u8]>, Error> {
        if let Some(given) = self.spec.files.get(path).or_else(|| self.spec.files.get(file_name(path))) {
            return Ok(given.0.clone());
        }
        (self.context.read)(path).map_err(|error| {
            let path: String = path.chars().take(200).collect();
            Error::new(error.kind(), format!("it needs {path:?}, which is not in the sprite's \"files\", and {error}"))
        })
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The path of a file that `document` names.
fn beside(document: Option<&str>, name: &str) -> String {
    let folder = document.map_or("", |path| &path[..path.len() - file_name(path).len()]);
    format!("{folder}{name}")
}
